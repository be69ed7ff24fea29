//! The languages of sources, told by their files' extensions.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Language {
    #[default]
    C,
    Cpp,
    Java,
}

impl Language {
    /// Of a file of C or C++ that is compiled by itself.
    pub fn of(path: &[u8]) -> Option<Language> {
        match path.rsplit_once_str(".")?.1 {
            b"c" => Some(Language::C),
            b"cc" | b"cpp" | b"cxx" | b"c++" | b"C" => Some(Language::Cpp),
            _ => None,
        }
    }

    /// As a compiler's `-x` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cpp => "c++",
            Language::Java => "java",
        }
    }
}

pub fn is_java(path: &[u8]) -> bool {
    path.ends_with(b".java")
}
