//! Reads the command line of gcc or clang.

use crate::model::Language;
use bstr::{BString, ByteSlice};

/// Each takes the next word as its value.
const WITH_VALUE: [&str; 28] = [
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-B",
    "-T",
    "-u",
    "-z",
    "-e",
    "-x",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-iprefix",
    "--sysroot",
    "-target",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xclang",
    "-mllvm",
    "--param",
    "-include-pch",
    "-rpath",
];
/// These only serve the build tool, or make a warning fail, or cost time and change no behaviour.
const DROPPED: [&str; 9] = [
    "-M",
    "-Wp,-M",
    "-Werror",
    "-pedantic-errors",
    "-Wl,--dependency-file",
    "-g",
    "-save-temps",
    "-fdiagnostics-",
    "-fcolor-",
];
const DROPPED_WITH_VALUE: [&str; 4] = ["-MF", "-MT", "-MQ", "-MJ"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Link,
    Compile,
    /// Only lists the headers.
    Depend,
    Other,
}

pub enum Argument {
    Flag(BString),
    Source(BString, Language),
    /// An object, a library, or a source in another language.
    File(BString),
}

#[derive(Default)]
pub struct Arguments {
    pub mode: Mode,
    pub output: Option<BString>,
    pub list: Vec<Argument>,
    /// The value of `-x`, if it is C or C++.
    language: Option<Language>,
}

impl Arguments {
    /// A driver of C++ takes `.c` files for C++ too.
    pub fn read(words: &[BString], is_cpp_driver: bool) -> Arguments {
        let (mut read, mut words, mut told) = (Arguments::default(), words.iter(), None::<BString>);
        while let Some(word) = words.next() {
            let is_among = |options: &[&str]| options.iter().any(|option| word == option);
            match &word[..] {
                b"-c" if read.mode == Mode::Link => read.mode = Mode::Compile,
                b"-c" => {}
                b"-M" | b"-MM" => read.mode = Mode::Depend,
                b"-E" | b"-S" | b"-fsyntax-only" | b"-r" if read.mode != Mode::Depend => read.mode = Mode::Other,
                b"-o" => read.output = words.next().cloned(),
                [b'-', b'o', name @ ..] => read.output = Some(name.into()),
                b"-x" => told = words.next().filter(|name| *name != "none").cloned(),
                [b'-', b'x', name @ ..] => told = (name != b"none").then(|| name.into()),
                _ if is_among(&DROPPED_WITH_VALUE) => drop(words.next()),
                _ if is_among(&WITH_VALUE) => {
                    read.list.extend([word].into_iter().chain(words.next()).cloned().map(Argument::Flag));
                }
                _ if DROPPED.iter().any(|start| word.starts_with_str(start)) => {}
                [b'-', ..] => read.list.push(Argument::Flag(word.clone())),
                _ => {
                    let named = |name: &BString| [Language::C, Language::Cpp].into_iter().find(|it| name == it.name());
                    read.language = told.as_ref().and_then(named).or(read.language);
                    let by_extension = Language::of(word).map(|it| if is_cpp_driver { Language::Cpp } else { it });
                    read.list.push(match told.as_ref().map_or(by_extension, named) {
                        Some(language) => Argument::Source(word.clone(), language),
                        None => Argument::File(word.clone()),
                    });
                }
            }
        }
        read
    }

    /// Those that matter to compiling.
    pub fn flags(&self) -> Vec<BString> {
        let mut flags = self.list.iter().filter_map(|it| if let Argument::Flag(flag) = it { Some(flag) } else { None });
        let mut kept = Vec::from_iter(self.language.map(|it| format!("-x{}", it.name()).into()));
        while let Some(flag) = flags.next() {
            match &flag[..] {
                b"-l" | b"-L" | b"-Xlinker" => drop(flags.next()),
                [b'-', b'l' | b'L', ..] | [b'-', b'W', b'l', b',', ..] => {}
                _ => kept.push(flag.clone()),
            }
        }
        kept
    }

    pub fn sources(&self) -> impl Iterator<Item = (&BString, Language)> {
        self.list
            .iter()
            .filter_map(|it| if let Argument::Source(path, language) = it { Some((path, *language)) } else { None })
    }
}
