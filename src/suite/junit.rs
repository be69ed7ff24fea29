//! What a JUnit suite's program lists. `Cases.java` has the other side.

use super::Test;
use crate::text;
use std::collections::HashSet;

/// The second takes a parameterised test for one case, and so runs nothing.
pub const LISTINGS: [&str; 2] = ["--list", "--list-methods"];

/// Each case's name, and the argument that runs it. Empty if a test has cut the list short.
pub fn cases(printed: &[u8]) -> Vec<(String, String)> {
    let (printed, mut seen) = (text::decode(printed), HashSet::new());
    let lines = printed.lines().filter(|_| printed.contains("\nmutmake: no more cases\n"));
    let cases = lines.filter_map(|line| line.strip_prefix("mutmake case: ")?.split_once('\t'));
    cases
        .filter(|(name, _)| seen.insert(*name))
        .map(|(name, selector)| (name.to_owned(), selector.to_owned()))
        .collect()
}

/// As Maven and Gradle pick a case. They take all the invocations of a parameterised test.
pub fn class_and_method(test: &Test) -> Option<(String, String)> {
    let (version, selector) = test.case.as_deref()?.split_once(':')?;
    if version == "4" {
        let invocations = if test.name().ends_with(']') { "[*]" } else { "" };
        return Some((selector.split('#').next()?.to_owned(), format!("{}{invocations}", method_of(selector))));
    }
    let class = |part| Some(str::strip_suffix(part, ']')?.split_once("class:")?.1);
    Some((Vec::from_iter(selector.split('/').filter_map(class)).join("$"), method_of(selector).to_owned()))
}

/// The name of the method in the argument that runs a case.
pub fn method_of(selector: &str) -> &str {
    let head = selector.split('(').next().unwrap_or_default();
    head.rsplit([':', '#']).next().unwrap_or_default()
}
