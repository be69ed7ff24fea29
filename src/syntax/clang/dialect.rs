//! Makes libclang read a file the way the subject's own compiler does.

use crate::model::Language;
use crate::syntax::lex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Macros that tell compilers apart, each with a stand-in of the same length.
const IDENTITY_MACROS: [(&str, &str); 4] = [
    ("__clang__", "__CLANG_m"),
    ("__GNUC__", "__GNUC_m"),
    ("__GNUC_MINOR__", "__GNUC_MINOR_m"),
    ("__clang_major__", "__CLANG_MAJOR_m"),
];
const GCC_TYPES: [(&str, &str); 5] = [
    ("_Float32", "float"),
    ("_Float64", "double"),
    ("_Float32x", "double"),
    ("_Float64x", "long double"),
    ("_Float128", "long double"),
];
/// gcc's `<stdatomic.h>` applies these to `_Atomic` objects, which clang refuses.
const ATOMIC_BUILTINS: &str = "load store exchange compare_exchange fetch_add fetch_sub fetch_or fetch_xor fetch_and";
/// clang's `<stdatomic.h>` hands over to the next one unless there is no C library. This hands back.
const STDATOMIC: &str = "#include <stdint.h>
#pragma push_macro(\"__STDC_HOSTED__\")
#undef __STDC_HOSTED__
#undef __CLANG_STDATOMIC_H
#include <stdatomic.h>
#pragma pop_macro(\"__STDC_HOSTED__\")
";
const OPTIONS_WITH_VALUE: [&str; 9] =
    ["-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "--sysroot"];
const PLAIN_OPTIONS: [&str; 20] = [
    "-O",
    "-m32",
    "-m64",
    "-march=",
    "-msse",
    "-mavx",
    "-pthread",
    "-funsigned-char",
    "-fsigned-char",
    "-fshort-",
    "-fms-extensions",
    "-ffreestanding",
    "-nostdinc",
    "-trigraphs",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-access-control",
    "-fno-operator-names",
    "-fchar8_t",
    "-fno-char8_t",
];

/// What the subject's compiler has said about itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dialect {
    /// Its predefined macros of interest.
    macros: BTreeMap<String, String>,
    pub include_folders: Vec<String>,
}

impl Dialect {
    /// `is_used`: the project's own files mention it, so libclang must agree on it.
    pub fn predefine(&mut self, name: &str, value: &str, is_used: bool) {
        if is_used
            || matches!(name, "__STDC_VERSION__" | "__STRICT_ANSI__" | "__cplusplus")
            || IDENTITY_MACROS.iter().any(|(known, _)| *known == name)
        {
            self.macros.insert(name.to_owned(), value.to_owned());
        }
    }

    pub fn language(&self) -> Language {
        if self.macros.contains_key("__cplusplus") { Language::Cpp } else { Language::C }
    }

    /// The year and month of the standard, as in 201703, or 0 for C89.
    pub fn version(&self) -> u32 {
        let version = self.macros.get("__cplusplus").or_else(|| self.macros.get("__STDC_VERSION__"));
        version.and_then(|value| value.trim_end_matches('L').parse().ok()).unwrap_or(0)
    }

    /// Of the user's flags, only those that change what the source means are passed on.
    pub(super) fn arguments(&self, cflags: &[String]) -> Vec<String> {
        let mut arguments = [self.language_options(cflags), preprocessor_flags(cflags)].concat();
        // The C++ library must be the compiler's own, and come before the C library, whose headers it wraps.
        let (of_cpp, others): (Vec<&String>, Vec<&String>) =
            self.include_folders.iter().partition(|folder| folder.contains("/c++"));
        if self.language() == Language::Cpp && !of_cpp.is_empty() {
            arguments.push("-nostdinc++".into());
            arguments.extend(of_cpp.iter().map(|folder| format!("-isystem{folder}")));
        }
        arguments.extend(others.iter().map(|folder| format!("-idirafter{folder}")));
        let stand_in = |name: &str| IDENTITY_MACROS.iter().find(|(known, _)| *known == name).map(|(_, other)| *other);
        let told = self.macros.iter().filter(|(name, _)| !name.starts_with("__STDC") && *name != "__cplusplus");
        arguments.extend(told.map(|(name, value)| format!("-D{}={value}", stand_in(name).unwrap_or(name))));
        arguments
    }

    /// For text in which no macro is left, and gcc's own types may be.
    pub(super) fn arguments_after_preprocessing(&self, cflags: &[String]) -> Vec<String> {
        let is_gcc = !self.macros.contains_key("__clang__");
        let types = GCC_TYPES.iter().filter(|_| is_gcc).map(|(name, meaning)| format!("-D{name}={meaning}"));
        let own = ["-undef", "-nostdinc", "-D__malloc__(...)=__malloc__"].map(String::from);
        let atomics = ATOMIC_BUILTINS.split(' ').filter(|_| is_gcc && self.language() == Language::C);
        let atomics = atomics.map(|name| format!("-D__atomic_{name}=__mutmake_atomic_{name}"));
        self.language_options(cflags).into_iter().chain(own).chain(types).chain(atomics).collect()
    }

    /// The compiler's headers that libclang cannot read, each with a text to read instead.
    pub(super) fn stand_ins(&self) -> impl Iterator<Item = (String, &'static str)> {
        let of_gcc = self.include_folders.iter().filter(|it| it.contains("/gcc/") && self.language() == Language::C);
        of_gcc.map(|folder| (format!("{folder}/stdatomic.h"), STDATOMIC))
    }

    fn language_options(&self, cflags: &[String]) -> Vec<String> {
        let year = match (self.language(), self.version()) {
            (Language::C, 0..199_901) => "89",
            (Language::C, 199_901..201_112) => "99",
            (Language::C, 201_112..201_710) => "11",
            (Language::C, 201_710) => "17",
            (Language::C, _) => "2x",
            (Language::Cpp, 0..201_103) => "++98",
            (Language::Cpp, 201_103) => "++11",
            (Language::Cpp, 201_104..=201_402) => "++14",
            (Language::Cpp, 201_403..=201_703) => "++17",
            (Language::Cpp, 201_704..=202_002) => "++2a",
            _ => "++2b",
        };
        let family = if self.macros.contains_key("__STRICT_ANSI__") { "c" } else { "gnu" };
        let mut arguments: Vec<String> =
            ["-Wno-everything", "-ferror-limit=0", "-fbracket-depth=2000"].map(String::from).into();
        arguments.extend([format!("-x{}", self.language().name()), format!("-std={family}{year}")]);
        // gcc has it by default, and older clang has not.
        arguments.extend((self.language() == Language::Cpp).then(|| "-fsized-deallocation".into()));
        arguments
            .extend(cflags.iter().filter(|flag| PLAIN_OPTIONS.iter().any(|option| flag.starts_with(option))).cloned());
        arguments
    }

    /// The text with its `#if`s asking about the subject's compiler, not clang. Offsets stay as they are.
    pub(super) fn disguise(text: &[u8]) -> Vec<u8> {
        let mut disguised = text.to_vec();
        for token in lex::tokens(text).iter().filter(|token| token.directive.is_some()) {
            if let Some((_, stand_in)) =
                IDENTITY_MACROS.iter().find(|(name, _)| name.as_bytes() == &text[token.span.range()])
            {
                disguised[token.span.range()].copy_from_slice(stand_in.as_bytes());
            }
        }
        disguised
    }
}

/// Those of a compiler's flags that find headers and define macros.
pub fn preprocessor_flags(cflags: &[String]) -> Vec<String> {
    let (mut chosen, mut flags) = (Vec::new(), cflags.iter());
    while let Some(flag) = flags.next() {
        if OPTIONS_WITH_VALUE.iter().any(|option| flag.starts_with(option)) {
            chosen.push(flag.clone());
        }
        if OPTIONS_WITH_VALUE.contains(&flag.as_str()) {
            chosen.extend(flags.next().cloned());
        }
    }
    chosen
}
