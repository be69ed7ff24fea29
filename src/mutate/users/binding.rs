//! Precedence told from tokens alone, since a replacement is never parsed. Any doubt costs a pair of parentheses.

use super::template::{is_hole, outermost};
use crate::model::Span;
use crate::mutate::site::Site;
use crate::syntax::lex::is_word_byte;
use crate::syntax::{BinaryOp, Kind, Precedence, Role};

/// How tightly the code in a hole binds.
pub fn of_node(site: Site) -> Precedence {
    let has_comma = || outermost(&words_in(site, site.span)).contains(&&b","[..]);
    match site.precedence() {
        Precedence::Comma if !has_comma() => Precedence::Assignment,
        known => known,
    }
}

/// How tightly a replacement binds, if what fills its holes binds as tightly as they [`demand`].
pub fn of_words(words: &[&[u8]], pattern: &[&[u8]], is_java: bool) -> Precedence {
    let outer = outermost(words);
    // A macro may expand to anything.
    let looks_like_a_macro = |word: &[u8]| {
        word[0].is_ascii_uppercase() && !word.iter().any(u8::is_ascii_lowercase) && word != b"NULL" && word.len() > 1
    };
    let of_word = |(index, &word): (usize, &&[u8])| {
        let before = index.checked_sub(1).map(|it| outer[it]);
        let follows_operand = before.is_some_and(ends_operand);
        match word {
            b"," => Precedence::Comma,
            b"?" => Precedence::Conditional,
            b"->" if is_java => Precedence::Assignment,
            b"instanceof" if is_java => Precedence::Relation,
            b"new" if is_java => Precedence::Primary,
            _ if is_java && matches!(before, Some(b"new" | b"instanceof")) => Precedence::Primary,
            b"(" if before == Some(b")") => Precedence::Prefix,
            b"(" | b")" | b"[" | b"]" | b"{" | b"}" | b"." | b"->" | b":" | b"::" => Precedence::Primary,
            b"++" | b"--" if follows_operand => Precedence::Primary,
            b"++" | b"--" | b"!" | b"~" | b"sizeof" | b"new" | b"delete" => Precedence::Prefix,
            b"+" | b"-" | b"*" | b"&" if !follows_operand => Precedence::Prefix,
            _ if !is_java && looks_like_a_macro(word) && !pattern.contains(&word) => Precedence::Assignment,
            b"throw" => Precedence::Assignment,
            _ if is_operand(word) && !follows_operand => Precedence::Primary,
            _ if is_operand(word) && index == 2 && outer[0] == b"(" => Precedence::Prefix,
            _ => BinaryOp::spelled(word).map_or(Precedence::Assignment, BinaryOp::precedence),
        }
    };
    outer.iter().enumerate().map(of_word).min().unwrap_or(Precedence::Primary)
}

/// How tightly an expression must bind to stand in a node's place.
pub fn demand_on(site: Site) -> Precedence {
    let after = site.tree.tokens_in(Span::new(site.span.end, u32::MAX)).first();
    let is_java = site.tree.is_java();
    match site.above().filter(|_| is_java) {
        // Java allows no parentheses around a whole statement.
        Some(parent) if parent.kind == Kind::Evaluate || site.role == Role::Clause => Precedence::Comma,
        // `(Integer) -x` is a subtraction.
        Some(parent) if parent.kind == Kind::Cast && !parent.ty.class.is_arithmetic() => Precedence::Primary,
        _ => demand(&words_in(site, Span::new(0, site.span.start)), after.map(|&token| site.word(token)), is_java),
    }
}

/// How tightly an expression must bind to stand between these words.
pub fn demand(before: &[&[u8]], after: Option<&[u8]>, is_java: bool) -> Precedence {
    let from_the_left = match before {
        [] | [.., b"(" | b"[" | b"{" | b"}" | b";" | b"," | b"?" | b"return" | b"else" | b"do" | b"throw"] => {
            Precedence::Assignment
        }
        [.., b"->" | b"assert" | b"yield"] if is_java => Precedence::Assignment,
        [.., b":" | b"case"] => Precedence::Conditional,
        [.., b")"] if closes_a_head(before) => Precedence::Assignment,
        [.., last] if assigns(last) => Precedence::Assignment,
        // After `)` it may be a unary operator that follows a cast.
        [.., b")", b"+" | b"-" | b"*" | b"&"] => Precedence::Prefix,
        [.., operand, last] if ends_operand(operand) => BinaryOp::spelled(last).map_or(Precedence::Prefix, tighter),
        _ => Precedence::Prefix,
    };
    let from_the_right = match after {
        None | Some(b")" | b"]" | b"}" | b";" | b"," | b":") => Precedence::Assignment,
        Some(b"?") => Precedence::Or,
        Some(b"instanceof") if is_java => Precedence::Relation,
        Some(word) if assigns(word) => Precedence::Prefix,
        Some(word) => BinaryOp::spelled(word).map_or(Precedence::Primary, BinaryOp::precedence),
    };
    from_the_left.max(from_the_right)
}

fn words_in<'s>(site: Site<'s>, span: Span) -> Vec<&'s [u8]> {
    site.tree.tokens_in(span).iter().map(|token| &site.text[token.range()]).collect()
}

/// What an operator demands of its right operand.
fn tighter(op: BinaryOp) -> Precedence {
    use Precedence::*;
    let levels = [And, BitOr, BitXor, BitAnd, Equality, Relation, Shift, Sum, Product];
    levels.into_iter().find(|&level| level > op.precedence()).unwrap_or(Prefix)
}

fn assigns(word: &[u8]) -> bool {
    word.ends_with(b"=") && BinaryOp::spelled(word).is_none()
}

fn is_operand(word: &[u8]) -> bool {
    is_hole(word) || is_word_byte(word[0]) || matches!(word, [b'"' | b'\'', ..] | [b'.', b'0'..=b'9', ..])
}

fn ends_operand(word: &[u8]) -> bool {
    let takes_an_operand = matches!(word, b"return" | b"else" | b"do" | b"case" | b"sizeof" | b"throw" | b"delete");
    is_operand(word) && !takes_an_operand || matches!(word, b")" | b"]" | b"}" | b"++" | b"--")
}

/// Whether the last `)` ends the head of an `if` or a loop, and not a cast.
fn closes_a_head(words: &[&[u8]]) -> bool {
    let mut depth = 0;
    let opening = words.iter().rposition(|&word| {
        depth += i32::from(word == b")") - i32::from(word == b"(");
        depth == 0
    });
    opening.is_some_and(|at| matches!(words[..at], [.., b"if" | b"while" | b"for" | b"switch"]))
}
