//! Tells test frameworks by their headers.

use super::Table;
use super::files::{name_of, regex};
use regex::Regex;
use std::sync::LazyLock;

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)"#));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Framework {
    Gtest,
    Catch2,
    Doctest,
    Cmocka,
    Unity,
}

use Framework::*;

pub fn includes(text: &str) -> impl Iterator<Item = &str> {
    INCLUDE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

impl Framework {
    pub fn used_in(text: &str) -> Option<Framework> {
        includes(text).find_map(Framework::of_header)
    }

    pub fn of_header(path: &str) -> Option<Framework> {
        match name_of(path) {
            "gtest.h" | "gmock.h" => Some(Gtest),
            "catch.hpp" | "catch_amalgamated.hpp" => Some(Catch2),
            "doctest.h" => Some(Doctest),
            "cmocka.h" => Some(Cmocka),
            "unity.h" => Some(Unity),
            _ => path.starts_with("catch2/").then_some(Catch2),
        }
    }

    /// Whether a file of this name is part of a framework that the project has copied.
    pub fn has_file(name: &str) -> bool {
        Framework::of_header(name).is_some()
            || matches!(name, "unity.c" | "unity_internals.h" | "catch_amalgamated.cpp")
    }

    /// Whether the text has the framework write `main`.
    pub fn makes_main(text: &str) -> bool {
        ["CATCH_CONFIG_MAIN", "DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN"].iter().any(|it| text.contains(it))
    }

    /// The file that must be compiled with its tests, if the project has a copy.
    pub fn implementation(self) -> Option<&'static str> {
        match self {
            Unity => Some("unity.c"),
            Catch2 => Some("catch_amalgamated.cpp"),
            _ => None,
        }
    }

    /// The start of its suite.
    pub fn suite(self) -> Table {
        let name = format!("{self:?}").to_lowercase();
        vec![("name", name.as_str().into()), ("framework", name.into())]
    }
}
