//! The comments by which a source asks that mutants be ignored.

use super::lines::Lines;
use crate::manifest::operators_named;
use crate::model::{Operator, UsersOperator};
use crate::syntax::{SourceFile, lex};
use crate::text;
use regex::bytes::Regex;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

/// The verb, and the rest of its line or comment.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)\bmutmake[ \t]*:[ \t]*(ignore[\w-]*)(.*?)(?:\*/|$)").expect("it is a regular expression")
});

pub struct Ignored {
    pub lines: RangeInclusive<usize>,
    /// With none, all are meant.
    pub operators: Vec<Operator>,
}

/// A comment that is not understood ignores nothing, and `complain` is told its line and why.
pub fn read(
    file: &SourceFile,
    lines: &Lines,
    defined: &[UsersOperator],
    complain: impl Fn(usize, String),
) -> Vec<Ignored> {
    if !DIRECTIVE.is_match(&file.text) {
        return Vec::new();
    }
    let (tokens, line_at) = (lex::tokens(&file.text), |offset| lines.at(&file.path, offset));
    let (mut found, mut open) = (Vec::new(), Vec::new());
    for directive in DIRECTIVE.captures_iter(&file.text) {
        let (start, line) = (directive.get_match().start(), line_at(directive.get_match().start()));
        let next = tokens.partition_point(|token| token.span.start as usize <= start);
        let ended = next.checked_sub(1).map(|before| tokens[before].span.end as usize);
        if ended.is_some_and(|end| end > start) {
            continue; // It is in a string.
        }
        let operators = operators_in(&text::decode(&directive[2]), defined).map_err(|why| complain(line, why)).ok();
        match &directive[1] {
            b"ignore" => {
                let follows_code = ended.is_some_and(|end| line_at(end - 1) == line);
                let next = tokens.get(next).filter(|_| !follows_code);
                let line = next.map_or(line, |token| line_at(token.span.start as usize));
                found.extend(operators.map(|operators| Ignored { lines: line..=line, operators }));
            }
            b"ignore-begin" => open.push((line, operators)),
            b"ignore-end" => match open.pop() {
                Some((first, own)) => found.extend(own.map(|operators| Ignored { lines: first..=line, operators })),
                None => complain(line, "no `ignore-begin` comes before it".to_owned()),
            },
            _ => complain(line, "it may be `ignore`, `ignore-begin` or `ignore-end`".to_owned()),
        }
    }
    open.into_iter().for_each(|(line, _)| complain(line, "no `ignore-end` follows it".to_owned()));
    found
}

fn operators_in(rest: &str, defined: &[UsersOperator]) -> Result<Vec<Operator>, String> {
    let names = rest.split("--").next().unwrap_or_default().split([',', ' ', '\t', '\r']);
    let named = |name: &str| {
        operators_named(name, defined).ok_or_else(|| format!("`{name}` is no operator; a reason goes after `--`"))
    };
    Ok(names.filter(|name| !name.is_empty()).map(named).collect::<Result<Vec<_>, _>>()?.concat())
}
