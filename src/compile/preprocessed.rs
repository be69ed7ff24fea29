//! Reads what `cc -E -dD` prints.

use super::macros::{Definition, Home};
use crate::digest::Digest;
use crate::manifest::Framework;
use crate::paths::split;
use crate::syntax::lex;
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The fields of the same names in [`super::Unit`] say what they are.
pub struct Preprocessed<'t> {
    pub code: Digest,
    pub code_and_lines: Digest,
    pub outside: Digest,
    pub views: BTreeMap<BString, Digest>,
    pub system_files: BTreeSet<BString>,
    pub defines_main: bool,
    pub definitions: Vec<Definition<'t>>,
    /// By the compiler and its flags, each with its value.
    pub predefined: Vec<(&'t [u8], &'t [u8])>,
}

impl<'t> Preprocessed<'t> {
    /// `real` gives the subject's file that a line marker names.
    pub fn read(text: &'t [u8], real: impl Fn(&[u8]) -> Option<BString>) -> Preprocessed<'t> {
        let (mut code, mut outside, mut main) = (Fingerprint::default(), blake3::Hasher::new(), MainFinder::default());
        let (mut views, mut system_files) = (BTreeMap::<BString, blake3::Hasher>::new(), BTreeSet::new());
        let (mut definitions, mut predefined, mut reals) = (Vec::new(), Vec::new(), HashMap::new());
        // `#line` may give any name, so only entering and leaving a file counts.
        let (mut open, mut is_in_a_file) = (Vec::<(Option<BString>, Home)>::new(), false);
        for line in lex::lines(text) {
            let (file, home) = open.last().map_or((None, Home::Project), |(file, home)| (file.as_ref(), *home));
            match lex::words(line)[..] {
                [b"#", number, name, ref flags @ ..] if number[0].is_ascii_digit() => {
                    is_in_a_file = !name.starts_with(b"\"<");
                    if flags.contains(&&b"2"[..]) {
                        open.pop();
                    } else if flags.contains(&&b"1"[..]) || open.is_empty() {
                        let name = lex::unquoted(name);
                        let own: Option<BString> = reals.entry(name.clone()).or_insert_with(|| real(&name)).clone();
                        own.iter().for_each(|own| _ = views.entry(own.clone()).or_default());
                        open.push((own.clone(), home_of(&name, own.is_some() || !is_in_a_file)));
                        system_files.extend((own.is_none() && name.starts_with(b"/")).then_some(name));
                    }
                }
                // Frameworks' assertions expand to these.
                [b"#", b"pragma", b"GCC" | b"clang", b"diagnostic", ..] => {}
                [b"#", ref words @ ..] => {
                    if let [b"define", words @ ..] = words
                        && !words.is_empty()
                    {
                        definitions.push(Definition { home, words: words.to_vec() });
                    }
                    let definition = line.strip_prefix(b"#define ").filter(|_| !is_in_a_file);
                    predefined.extend(definition.map(|it| it.split_once_str(" ").unwrap_or((it, b""))));
                    code.add(line.trim());
                    outside.update(line.trim()).update(b"\n");
                }
                ref words => {
                    let hasher = file.and_then(|file| views.get_mut(file)).unwrap_or(&mut outside);
                    for word in words {
                        code.add(word);
                        main.add(word);
                        hasher.update(word).update(b"\n");
                    }
                }
            }
        }
        Preprocessed {
            code: code.without_lines.finalize().into(),
            code_and_lines: code.with_lines.finalize().into(),
            outside: outside.finalize().into(),
            views: views.into_iter().map(|(file, hasher)| (file, hasher.finalize().into())).collect(),
            defines_main: main.is_found,
            system_files,
            definitions,
            predefined,
        }
    }
}

fn home_of(file: &[u8], is_projects: bool) -> Home {
    match Framework::owning(file) {
        Some(_) => Home::Framework,
        None if is_projects => Home::Project,
        None if split(file).1 == b"assert.h" => Home::Assert,
        None => Home::System,
    }
}

#[derive(Default)]
struct MainFinder {
    depth: i32,
    /// Whether the last word was `main`, and whether a head with it has begun.
    is_after_name: bool,
    is_in_head: bool,
    is_found: bool,
}

impl MainFinder {
    fn add(&mut self, word: &[u8]) {
        // An old-style head goes on with declarations, and a prototype with `;`.
        if std::mem::replace(&mut self.is_after_name, word == b"main" && self.depth == 0) && word == b"(" {
            self.is_in_head = true;
        } else if self.is_in_head && self.depth == 0 {
            self.is_found |= !matches!(word, b";" | b"," | b"__attribute__");
            self.is_in_head = false;
        }
        self.depth += i32::from(matches!(word, b"(" | b"{")) - i32::from(matches!(word, b")" | b"}"));
    }
}

#[derive(Default)]
struct Fingerprint {
    with_lines: blake3::Hasher,
    without_lines: blake3::Hasher,
    /// Within a call that reports a failed assertion: how many commas have passed.
    in_assertion: Option<u32>,
}

impl Fingerprint {
    fn add(&mut self, word: &[u8]) {
        let is_line_number = self.in_assertion == Some(2) && word[0].is_ascii_digit();
        self.in_assertion = match word {
            b"__assert_fail" => Some(0),
            b"," => self.in_assertion.map(|commas| commas + 1),
            b")" => None,
            _ => self.in_assertion,
        };
        self.with_lines.update(word).update(b"\n");
        self.without_lines.update(if is_line_number { b"" } else { word }).update(b"\n");
    }
}
