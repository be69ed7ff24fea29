//! Tells test frameworks by their headers.

use super::Table;
use super::files::regex;
use crate::manifest::Framework;
use crate::model::spelling;
use regex::Regex;
use std::sync::LazyLock;

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)"#));

pub fn includes(text: &str) -> impl Iterator<Item = &str> {
    INCLUDE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

pub fn used_in(text: &str) -> Option<Framework> {
    includes(text).find_map(|header| Framework::owning(header.as_bytes()))
}

/// Whether the text has a framework write `main`.
pub fn asks_for_main(text: &str) -> bool {
    ["CATCH_CONFIG_MAIN", "DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN"].iter().any(|it| text.contains(it))
}

/// The files that must be compiled with tests that include this header, if the project has a copy.
pub fn implementation(header: &str) -> &'static [&'static str] {
    match header.rsplit('/').next() {
        Some("unity.h") => &["unity.c"],
        Some("unity_fixture.h") => &["unity.c", "unity_fixture.c", "unity_memory.c"],
        Some("catch_amalgamated.hpp") => &["catch_amalgamated.cpp"],
        _ => &[],
    }
}

/// The first keys of its suite.
pub fn suite(framework: Framework) -> Table {
    vec![("name", spelling(&framework).into()), ("framework", spelling(&framework).into())]
}
