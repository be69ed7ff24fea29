//! A regular expression that texts are drawn from.
//!
//! It is read from the syntax tree, since the simplified form, and so each draw, would change with the library.

use crate::dice::Dice;
use regex_syntax::ast::{self, AssertionKind, Ast, ClassSet, ClassSetItem, RepetitionKind, RepetitionRange};
use regex_syntax::hir::{self, Class, HirKind};
use serde::Serialize;

/// How many more times than its least a repetition without an end may go.
const OPEN_END: u32 = 8;
const PRINTABLE: std::ops::RangeInclusive<u8> = b' '..=b'~';

#[derive(Clone, Serialize)]
pub enum Expression {
    Text(Vec<u8>),
    ByteOf(Vec<u8>),
    Sequence(Vec<Expression>),
    Choice(Vec<Expression>),
    Repeated { part: Box<Expression>, least: u32, most: u32 },
}

impl Expression {
    /// The error says why not.
    pub fn parse(written: &str) -> Result<Expression, String> {
        let tree = ast::parse::Parser::new().parse(written).map_err(|error| error.kind().to_string())?;
        Expression::of(&tree, written)
    }

    fn of(tree: &Ast, written: &str) -> Result<Expression, String> {
        let all = |trees: &[Ast]| trees.iter().map(|it| Expression::of(it, written)).collect::<Result<_, _>>();
        let own = &written[tree.span().start.offset..tree.span().end.offset];
        let only_frees_space = |flags: &ast::Flags| {
            flags.items.iter().all(|it| it.kind == ast::FlagsItemKind::Flag(ast::Flag::IgnoreWhitespace))
        };
        Ok(match tree {
            Ast::Empty(_) => Expression::Text(Vec::new()),
            Ast::Flags(it) if only_frees_space(&it.flags) => Expression::Text(Vec::new()),
            Ast::Group(it) if it.flags().is_none_or(only_frees_space) => Expression::of(&it.ast, written)?,
            Ast::Flags(_) | Ast::Group(_) => return Err(format!("`{own}` has a flag other than `x`")),
            Ast::Assertion(it) if matches!(it.kind, AssertionKind::StartLine | AssertionKind::EndLine) => {
                Expression::Text(Vec::new())
            }
            Ast::Assertion(_) => return Err(format!("`{own}` stands for no text")),
            Ast::Concat(it) => Expression::Sequence(all(&it.asts)?),
            Ast::Alternation(it) => Expression::Choice(all(&it.asts)?),
            Ast::Repetition(it) => {
                let (least, most) = match it.op.kind {
                    RepetitionKind::ZeroOrOne => (0, 1),
                    RepetitionKind::ZeroOrMore => (0, OPEN_END),
                    RepetitionKind::OneOrMore => (1, 1 + OPEN_END),
                    RepetitionKind::Range(RepetitionRange::Exactly(times)) => (times, times),
                    RepetitionKind::Range(RepetitionRange::AtLeast(least)) => (least, least.saturating_add(OPEN_END)),
                    RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, most),
                };
                Expression::Repeated { part: Box::new(Expression::of(&it.ast, written)?), least, most }
            }
            Ast::Dot(_) => Expression::ByteOf(PRINTABLE.collect()),
            _ => Expression::of_leaf(tree, written).map_err(|why| format!("`{own}` {why}"))?,
        })
    }

    /// A literal or a class.
    fn of_leaf(tree: &Ast, written: &str) -> Result<Expression, &'static str> {
        let translated =
            hir::translate::TranslatorBuilder::new().unicode(false).utf8(false).build().translate(written, tree);
        let translated =
            translated.map_err(|_| "goes beyond ASCII, and a class holds bytes; write `é|ü`, or `[\\x80-\\xff]`")?;
        let mut bytes: Vec<u8> = match translated.kind() {
            HirKind::Literal(text) if matches!(tree, Ast::Literal(_)) => return Ok(Expression::Text(text.0.to_vec())),
            HirKind::Literal(byte) => byte.0.to_vec(),
            HirKind::Class(Class::Bytes(class)) => class.iter().flat_map(|it| it.start()..=it.end()).collect(),
            _ => Vec::new(),
        };
        let is_negated = match tree {
            Ast::ClassPerl(it) => it.negated,
            Ast::ClassBracketed(it) => it.negated || has_negation(&it.kind),
            _ => false,
        };
        bytes.retain(|byte| !is_negated || PRINTABLE.contains(byte));
        if bytes.is_empty() { Err("leaves no character to draw") } else { Ok(Expression::ByteOf(bytes)) }
    }

    /// At least the length of its longest text, and of the work of drawing one.
    pub fn size(&self) -> u64 {
        match self {
            Expression::Text(text) => text.len().max(1) as u64,
            Expression::ByteOf(_) => 1,
            Expression::Sequence(parts) => parts.iter().map(Expression::size).fold(0, u64::saturating_add),
            Expression::Choice(parts) => parts.iter().map(Expression::size).fold(0, u64::max),
            Expression::Repeated { part, most, .. } => part.size().saturating_mul((*most).max(1).into()),
        }
    }

    pub fn may_hold(&self, byte: u8) -> bool {
        match self {
            Expression::Text(bytes) | Expression::ByteOf(bytes) => bytes.contains(&byte),
            Expression::Sequence(parts) | Expression::Choice(parts) => parts.iter().any(|it| it.may_hold(byte)),
            Expression::Repeated { part, .. } => part.may_hold(byte),
        }
    }

    /// Users' suites are made of these draws, so their order must never change.
    pub fn draw(&self, dice: &mut Dice, text: &mut Vec<u8>) {
        match self {
            Expression::Text(own) => text.extend(own),
            Expression::ByteOf(bytes) => text.push(bytes[dice.below(bytes.len())]),
            Expression::Sequence(parts) => parts.iter().for_each(|it| it.draw(dice, text)),
            Expression::Choice(parts) => parts[dice.below(parts.len())].draw(dice, text),
            Expression::Repeated { part, least, most } => {
                let times = *least as usize + dice.below((most - least) as usize + 1);
                (0..times).for_each(|_| part.draw(dice, text));
            }
        }
    }
}

fn has_negation(set: &ClassSet) -> bool {
    fn is_in(item: &ClassSetItem) -> bool {
        match item {
            ClassSetItem::Ascii(it) => it.negated,
            ClassSetItem::Perl(it) => it.negated,
            ClassSetItem::Bracketed(it) => it.negated || has_negation(&it.kind),
            ClassSetItem::Union(it) => it.items.iter().any(is_in),
            _ => false,
        }
    }
    match set {
        ClassSet::Item(item) => is_in(item),
        ClassSet::BinaryOp(it) => has_negation(&it.lhs) || has_negation(&it.rhs),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn texts(written: &str) -> BTreeSet<Vec<u8>> {
        let (expression, mut dice) = (Expression::parse(written).unwrap(), Dice::new(1, written));
        let draw = |_| {
            let mut text = Vec::new();
            expression.draw(&mut dice, &mut text);
            text
        };
        (0..3000).map(draw).collect()
    }

    #[test]
    fn every_text_matches_and_every_text_comes() {
        for (written, language) in [
            ("add|remove|", 3),
            ("^-?[0-9]$", 20),
            ("(ab){2,4}é", 3),
            ("a*", 9),
            ("a+", 9),
            (".", 95),
            (r"[^a-z]", 69),
            (r"[\S&&[^a]]", 93),
            (r"[\x00-\xff]", 256),
            (r"(?x) \d \n [[:upper:]] # a comment", 260),
        ] {
            let whole = regex::bytes::Regex::new(&format!("(?-u)^(?:{written}(?x)\n)$")).unwrap();
            let texts = texts(written);
            assert!(texts.iter().all(|text| whole.is_match(text)), "{written}");
            assert_eq!(texts.len(), language, "{written}");
        }
    }
}
