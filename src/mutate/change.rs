//! What an operator proposes for a node, and how that becomes an edit that a person might have typed.

use super::site::Site;
use crate::model::{Edit, Language, Operator, Span};
use crate::syntax::{BinaryOp, Precedence, lex};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub enum Piece {
    New(String),
    /// Source text that stays.
    Kept(Span),
    /// Source text written once more, on one line.
    Copied(Span),
    /// Source text that goes, apart from its line breaks.
    Dropped(Span),
}

impl Piece {
    pub fn text(text: impl Into<String>) -> Piece {
        Piece::New(text.into())
    }

    pub fn bracket(pieces: Vec<Piece>, needed: bool) -> Vec<Piece> {
        if needed { [vec![Piece::text("(")], pieces, vec![Piece::text(")")]].concat() } else { pieces }
    }
}

/// How a change can make a run differ from the original's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Impact {
    /// By the node's value. It evaluates nothing that the original does not.
    Value,
    /// The same, with a constant that is sure to be another.
    Constant,
    /// By this operator in place of the node's own, which may trap or evaluate more.
    Operator(BinaryOp),
    /// By the right operand of `&&` or `||`, which is now always evaluated.
    RightOperand,
    /// By a trap where the node's value is zero.
    Trap,
    Deletion,
    /// Whenever it is reached.
    Certain,
    /// In any way, once it is reached.
    Unknown,
}

pub struct Change {
    pub operator: Operator,
    /// The node's new text.
    pub pieces: Vec<Piece>,
    pub precedence: Precedence,
    /// Its new value, if it is a constant.
    pub value: Option<i128>,
    /// Whether its type may differ now, even after promotion.
    pub retypes: bool,
    /// Whether it may differ before promotion, which C++ can tell.
    pub alters_type: bool,
    pub impact: Impact,
    /// The part of the node that the results show, if not all of it.
    pub shown: Option<Span>,
}

impl Change {
    pub fn new(operator: Operator, precedence: Precedence, pieces: Vec<Piece>) -> Change {
        let (impact, shown) = (Impact::Value, None);
        Change { operator, pieces, precedence, value: None, retypes: false, alters_type: false, impact, shown }
    }

    /// All of the node gives way to `text`.
    pub fn replacing(operator: Operator, site: Site, precedence: Precedence, text: impl Into<String>) -> Change {
        Change::new(operator, precedence, vec![Piece::text(text), Piece::Dropped(site.span)])
    }

    pub fn with_value(self, value: Option<i128>) -> Change {
        Change { value, ..self }
    }

    pub fn with_impact(self, impact: Impact) -> Change {
        Change { impact, ..self }
    }

    pub fn retyping(self, retypes: bool) -> Change {
        Change { retypes, ..self }
    }

    pub fn altering_type(self, alters_type: bool) -> Change {
        Change { alters_type, ..self }
    }

    /// Nothing if it would drop or repeat a directive.
    pub fn edit(&self, site: Site) -> Option<Edit> {
        let mut pieces = Piece::bracket(self.pieces.clone(), site.needs_parentheses(self.precedence));
        let mut span = site.span;
        while let Some(&Piece::Kept(kept)) =
            pieces.first().filter(|piece| matches!(piece, Piece::Kept(kept) if kept.start == span.start))
        {
            span.start = kept.end;
            pieces.remove(0);
        }
        while let Some(Piece::Kept(kept)) =
            pieces.pop_if(|piece| matches!(piece, Piece::Kept(kept) if kept.end == span.end))
        {
            span.end = kept.start;
        }
        let mut joined = Joiner::after(site, span.start);
        for piece in &pieces {
            match piece {
                Piece::Copied(span) | Piece::Dropped(span) if site.tree.has_directive_in(*span) => return None,
                // A raw string cannot be put on one line.
                Piece::Copied(span) if site.on_one_line(*span).contains(&b'\n') => return None,
                Piece::New(text) => joined.push(text.as_bytes()),
                Piece::Kept(span) => joined.push(&site.text[span.range()]),
                Piece::Copied(span) => joined.push(&site.on_one_line(*span)),
                Piece::Dropped(span) => joined.push(&line_breaks(&site.text[span.range()])),
            }
        }
        let next = site.tree.tokens_in(Span::new(span.end, span.end + 1)).first();
        joined.part_from(next.map_or(b"", |token| &site.text[token.range()]));
        Some(Edit { span, text: joined.text.into() })
    }
}

/// Puts a space between pieces that would otherwise run together, as in `a - -b`.
struct Joiner {
    text: Vec<u8>,
    /// The token that ends where the next piece starts, if one does.
    touching: Vec<u8>,
    language: Language,
}

impl Joiner {
    fn after(site: Site, offset: u32) -> Joiner {
        let before = site.tree.tokens_in(Span::new(0, offset)).last().filter(|token| token.end == offset);
        let touching = before.map_or_else(Vec::new, |token| site.text[token.range()].to_vec());
        Joiner { text: Vec::new(), touching, language: site.tree.language.max(Language::Cpp) }
    }

    fn push(&mut self, piece: &[u8]) {
        if piece.is_empty() {
            return;
        }
        let tokens = lex::tokens_of(self.language, piece);
        // A comment at the start counts too: `/` must not meet it.
        self.part_from(
            &piece[..tokens.first().filter(|first| first.span.start == 0).map_or(1, |first| first.span.end as usize)],
        );
        self.text.extend_from_slice(piece);
        let last = tokens.last().filter(|last| last.span.end as usize == piece.len());
        self.touching = last.map_or_else(Vec::new, |last| piece[last.span.range()].to_vec());
    }

    fn part_from(&mut self, next: &[u8]) {
        if lex::would_merge(self.language, &self.touching, next) {
            self.text.push(b' ');
        }
    }
}

/// The same tokens without comments or line breaks.
pub fn on_one_line(language: Language, text: &[u8]) -> Vec<u8> {
    let mut line = Vec::new();
    let mut last_end = None;
    for token in lex::tokens_of(language, text) {
        let gap = last_end.map_or(&b""[..], |end| &text[end..token.span.start as usize]);
        line.extend_from_slice(if gap.iter().all(|&byte| byte == b' ') { gap } else { b" " });
        let word = &text[token.span.range()];
        line.extend(match language {
            Language::Java => word.to_vec(),
            _ => word.replace("\\\r\n", "").replace("\\\n", ""),
        });
        last_end = Some(token.span.end as usize);
    }
    line
}

pub fn line_breaks(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| matches!(byte, b'\r' | b'\n')).collect()
}
