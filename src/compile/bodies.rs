//! Finds the bodies of functions among a file's tokens, as far as an edit to one can matter only to runs that enter it.
//!
//! It needs no parser, since to miss a body is safe: that text then counts as context, on which every run depends.

use super::macros::{BINDS, COUNTER, ESCAPES, UNBALANCED, Word};
use std::ops::Range;

const STATEMENTS: [&[u8]; 7] = [b"if", b"else", b"for", b"while", b"switch", b"catch", b"try"];
const QUALIFIERS: [&[u8]; 9] = [b")", b"}", b"const", b"volatile", b"noexcept", b"override", b"final", b"&", b"&&"];

/// Its ranges are positions among the words.
pub struct Body {
    pub head: Range<usize>,
    /// With the braces.
    pub block: Range<usize>,
    /// Whether what it means depends on who uses it.
    pub is_generic: bool,
}

/// Nothing if `#if` or macros hide how the braces pair. `is_entry` tells from a brace's offset whether it opens a
/// function, where a parser has said so.
pub fn bodies(words: &[Word], is_entry: Option<&dyn Fn(u32) -> bool>) -> Option<Vec<Body>> {
    // For each class or namespace that is open, whether it is a template.
    let (mut found, mut scopes, mut head, mut at) = (Vec::new(), Vec::<bool>::new(), Vec::<usize>::new(), 0);
    // An old-style definition declares its parameters between its head and its body.
    let mut last_start = 0;
    while let Some(word) = words.get(at) {
        let texts = || head.iter().map(|&it| words[it].text);
        match word.text {
            _ if word.directive.is_some() => {}
            b"}" => scopes.pop().map(|_| head.clear())?,
            b";" => last_start = head.drain(..).next().unwrap_or(last_start),
            b"{" => {
                let shape = Shape::of(&Vec::from_iter(texts()));
                let is_generic = scopes.contains(&true) || texts().any(|it| it == b"template");
                let is_function = is_entry.map_or(shape == Shape::Function, |is_entry| is_entry(word.token.span.start));
                if !is_function && shape == Shape::Scope {
                    scopes.push(is_generic);
                    head.clear();
                } else {
                    let block = at..end_of_block(words, at)?;
                    at = block.end - 1;
                    let binds = head.iter().any(|&it| words[it].traits & BINDS != 0);
                    let escapes = words[block.clone()].iter().any(|it| it.traits & (ESCAPES | COUNTER) != 0);
                    if is_function && !binds && !escapes {
                        found.push(Body { head: *head.first().unwrap_or(&last_start)..block.start, block, is_generic });
                    }
                    if is_function || shape == Shape::Function { head.clear() } else { head.push(at) }
                }
            }
            _ => head.push(at),
        }
        at += 1;
    }
    scopes.is_empty().then_some(found)
}

#[derive(PartialEq)]
enum Shape {
    Function,
    /// A namespace, a class or `extern "C"`.
    Scope,
    Other,
}

impl Shape {
    /// Of what a brace opens after these words.
    fn of(head: &[&[u8]]) -> Shape {
        let mut depth = 0;
        let outer = Vec::from_iter(head.iter().copied().filter(|word| {
            depth += i32::from(*word == b"(") - i32::from(*word == b")");
            depth == 0
        }));
        let has = |word: &[u8]| outer.contains(&word);
        let last = outer.last().copied().unwrap_or_default();
        let is_function = has(b")") && (QUALIFIERS.contains(&last) || has(b"->"));
        match outer[..] {
            _ if depth != 0 || has(b"=") && !has(b"operator") && !has(b"template") || has(b"enum") && !is_function => {
                Shape::Other
            }
            _ if STATEMENTS.iter().any(|word| has(word)) => Shape::Other,
            [.., b"extern", [b'"', ..]] => Shape::Scope,
            _ if has(b"namespace") => Shape::Scope,
            // Before the brace may also stand the attribute of a class, or a lambda.
            [b"struct" | b"union" | b"class", _, b")"] => Shape::Other,
            _ if is_function && (!has(b"=") || has(b"operator")) => Shape::Function,
            _ if has(b"class") || has(b"struct") || has(b"union") => Shape::Scope,
            _ => Shape::Other,
        }
    }
}

/// The position after the brace that pairs with the one at `open`, in whichever way the `#if`s go.
fn end_of_block(words: &[Word], open: usize) -> Option<usize> {
    let (mut depth, mut conditionals) = (0, Vec::new());
    for (at, word) in words.iter().enumerate().skip(open) {
        match (word.directive, word.text) {
            (Some([b'i', b'f', ..]), _) if word.starts_directive => conditionals.push(depth),
            (Some([b'e', b'l', ..]), _) if word.starts_directive => {
                (conditionals.last() == Some(&depth)).then_some(())?
            }
            (Some(b"endif"), _) if word.starts_directive => (conditionals.pop() == Some(depth)).then_some(())?,
            (Some(_), _) => {}
            _ if word.traits & UNBALANCED != 0 => return None,
            (_, b"{") => depth += 1,
            (_, b"}") if depth == 1 => return conditionals.is_empty().then_some(at + 1),
            (_, b"}") => depth -= 1,
            _ => {}
        }
    }
    None
}
