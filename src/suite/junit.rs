//! What a JUnit suite's program lists. `Cases.java` has the other side.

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

/// The name of the method in the argument that runs a case.
pub fn method_of(selector: &str) -> &str {
    let head = selector.split('(').next().unwrap_or_default();
    head.rsplit([':', '#']).next().unwrap_or_default()
}
