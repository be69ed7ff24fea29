//! Compares drafts with the file's tokens, to learn which nodes are really written where they seem.
//!
//! Macros make spans lie: all of a macro's body claims the text of its use, and a macro that expands
//! to a fragment gives two nodes the same text. Only a node whose text is its own may be edited.
#![allow(non_upper_case_globals)]

use super::layout::{Layout, bracket_step};
use super::lower::Draft;
use crate::model::{Language, Span};
use crate::syntax::operators::{BinaryOp, UnaryOp};
use crate::syntax::tree::{Kind, Node, NodeId, Role};
use clang_sys::{CXCursor_BinaryOperator, CXCursor_CompoundAssignOperator, CXCursor_UnaryOperator};
use std::collections::HashSet;

pub struct Shaper<'a> {
    pub layout: &'a Layout<'a>,
    /// A macro that uses its argument twice gives two nodes for one text, of which the first counts.
    pub seen: HashSet<(Span, std::mem::Discriminant<Kind>)>,
}

impl Shaper<'_> {
    /// The nodes of a declaration, parents first.
    pub fn flatten(&mut self, root: Draft) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.add(root, None, false, &mut nodes);
        nodes
    }

    fn add(&mut self, mut draft: Draft, parent: Option<NodeId>, vouched_for: bool, nodes: &mut Vec<Node>) -> NodeId {
        let layout = self.layout;
        let span = draft.node.span;
        let is_declaration = draft.node.kind.is_declaration();
        let is_expression = !is_declaration && !draft.node.is_statement() && draft.node.kind != Kind::Declarations;
        let above = parent.map(|parent| &nodes[parent.0 as usize]);
        let plain = !layout.starts_with_macro(span) && !layout.ends_with_macro(layout.without_semicolon(span));
        let complete =
            !draft.node.is_statement() || matches!(layout.last_word(span), b";" | b"}") || layout.ends_with_macro(span);
        let claimed = layout.is_token_aligned(span)
            && complete
            && (vouched_for || (plain || layout.is_argument(span)) && self.is_balanced(span));
        let whole = claimed && self.seen.insert((span, std::mem::discriminant(&draft.node.kind)));
        let written = if is_expression {
            whole && self.settle_expression(&mut draft)
        } else {
            is_declaration || self.has_own_keyword(&draft, whole)
        };
        let in_expression = above.is_some_and(|above| above.kind == Kind::OtherExpression);
        draft.node.enclosed = above.is_some_and(|above| above.enclosed)
            || in_expression
            || layout.is_in_argument(span)
            || is_expression && !vouched_for;
        draft.node.follows_pragma = draft.node.is_statement() && layout.follows_pragma(span);
        (draft.node.whole, draft.node.written, draft.node.parent) = (whole, written, parent);
        let vouched: Vec<bool> =
            (0..draft.children.len()).map(|index| written && self.vouches_for(&draft, index)).collect();
        let id = NodeId(nodes.len() as u32);
        nodes.push(draft.node);
        let children = draft
            .children
            .into_iter()
            .zip(vouched)
            .map(|(child, vouched)| self.add(child, Some(id), vouched, nodes))
            .collect();
        nodes[id.0 as usize].children = children;
        id
    }

    /// Whether a written parent shows that its child has its text to itself.
    fn vouches_for(&self, parent: &Draft, index: usize) -> bool {
        let Node { span, role, .. } = parent.children[index].node;
        // A macro may bring its own semicolon, and then the user's is an empty statement.
        let counts = |other: &&Draft| other.node.kind != Kind::Empty;
        let before = parent.children[..index].iter().rfind(counts);
        let after = parent.children[index + 1..].iter().find(counts);
        let around = (self.layout.word_before(span), self.layout.word_after(span));
        let delimited = match (role, &parent.node.kind) {
            (Role::Condition | Role::Selector | Role::Clause, _) => matches!(around, (b"(" | b";", b")" | b";")),
            (Role::Initialiser | Role::StaticInitialiser | Role::EnumValue | Role::Width, _) => {
                matches!(around.1, b"," | b";" | b"}")
                    || self.is_cpp() && (around.1 == b")" || parent.children[index].node.kind == Kind::List)
            }
            (Role::Bound, _) => around.1 == b"]",
            (Role::CaseLabel, _) => matches!(around, (b"case" | b"...", b":" | b"...")),
            (_, Kind::List) if self.is_cpp() => matches!(around, (b"{" | b"(" | b"," | b"=", b"," | b"}" | b")")),
            (_, Kind::NamedCast) => around == (b"(", b")"),
            (_, Kind::List) => matches!(around, (b"{" | b"," | b"=", b"," | b"}")),
            (_, Kind::Return) => around == (b"return", b";"),
            (_, Kind::Evaluate) => span.start == parent.node.span.start,
            _ => true,
        };
        // A macro of several statements ends this one, and goes on after it.
        let ends_in_doubt = parent.node.is_statement() && !parent.node.whole && span.end == parent.node.span.end;
        delimited && !ends_in_doubt && !before.into_iter().chain(after).any(|other| other.node.span.overlaps(span))
    }

    fn has_own_keyword(&self, draft: &Draft, whole: bool) -> bool {
        let span = draft.node.span;
        let keyword: &[u8] = match &draft.node.kind {
            Kind::Evaluate => return whole,
            Kind::Declarations | Kind::Empty | Kind::OtherStatement => return !self.layout.starts_with_macro(span),
            Kind::Block if self.layout.last_word(span) != b"}" => return false,
            Kind::Block => b"{",
            Kind::If => b"if",
            Kind::While => b"while",
            Kind::DoWhile => b"do",
            Kind::For | Kind::RangeFor => b"for",
            Kind::Try => b"try",
            Kind::Catch => b"catch",
            Kind::Switch => b"switch",
            Kind::Case => b"case",
            Kind::Default => b"default",
            Kind::Goto(_) => b"goto",
            Kind::Break => b"break",
            Kind::Continue => b"continue",
            Kind::Return => b"return",
            Kind::Label(name) => name.as_bytes(),
            _ => return false,
        };
        self.layout.first_word(span) == keyword && !self.layout.starts_with_macro(span)
    }

    /// Whether the tokens around the children are those of this kind of expression. Names its operator too.
    fn settle_expression(&self, draft: &mut Draft) -> bool {
        let span = draft.node.span;
        let edges: Vec<u32> =
            draft.children.iter().flat_map(|child| [child.node.span.start, child.node.span.end]).collect();
        let edges = [&[span.start], &edges[..], &[span.end]].concat();
        let gaps: Option<Vec<Vec<&[u8]>>> =
            edges.chunks(2).map(|gap| self.layout.few_between(gap[0], gap[1])).collect();
        let gaps: Vec<&[&[u8]]> = gaps.iter().flatten().map(Vec::as_slice).collect();
        if let Some(kind) = self.operator(draft, &gaps) {
            match &mut draft.node.kind {
                Kind::Overloaded { like, .. } => **like = kind,
                own => *own = kind,
            }
            return true;
        }
        if let Some(written) = self.is_cpp().then(|| self.is_written_as_cpp(draft)).flatten() {
            return written;
        }
        match (&draft.node.kind, &gaps[..]) {
            (Kind::Name(_) | Kind::Number | Kind::Character, [[_]]) => !self.layout.starts_with_macro(span),
            (Kind::Conditional, [[], [b"?"], [b":"], []]) => true,
            (Kind::Index, [[], [b"["], [b"]"]]) => true,
            (Kind::Member, [[], [b"." | b"->", _]]) => true,
            (Kind::Parentheses, [[b"("], [b")"]]) => true,
            (Kind::Call { .. }, [[], [b"(", b")"]]) => true,
            (Kind::Call { .. }, [[], [b"("], commas @ .., [b")"]]) => commas.iter().all(|gap| *gap == [b","]),
            (Kind::Cast, _) => {
                let is_operand =
                    |child: &Draft| child.node.span.end == span.end && self.layout.word_before(child.node.span) == b")";
                self.layout.first_word(span) == b"(" && draft.children.iter().all(is_operand)
            }
            (Kind::List, _) => self.layout.first_word(span) == b"{" && self.layout.last_word(span) == b"}",
            _ => false,
        }
    }

    /// `gaps` are the words before, between and behind the children.
    fn operator(&self, draft: &Draft, gaps: &[&[&[u8]]]) -> Option<Kind> {
        let is_overloaded = matches!(draft.node.kind, Kind::Overloaded { .. });
        let is = |kind| draft.cursor_kind == kind || is_overloaded;
        let usual = |word| if self.is_cpp() { without_alternative(word) } else { word };
        match gaps {
            [[], [b"="], []] if is(CXCursor_BinaryOperator) => Some(Kind::Assign(None)),
            [[], [b","], []] if is(CXCursor_BinaryOperator) => Some(Kind::Comma),
            [[], [b"["], [b"]"]] if is_overloaded => Some(Kind::Index),
            [[], [op], []] => {
                let binary = BinaryOp::spelled(usual(op)).filter(|_| is(CXCursor_BinaryOperator));
                let compound = usual(op).strip_suffix(b"=").filter(|_| is(CXCursor_CompoundAssignOperator));
                binary.map(Kind::Binary).or_else(|| Some(Kind::Assign(Some(BinaryOp::spelled(compound?)?))))
            }
            [[op], []] if is(CXCursor_UnaryOperator) => UnaryOp::spelled(usual(op), false).map(Kind::Unary),
            [[], [op]] if is(CXCursor_UnaryOperator) => UnaryOp::spelled(op, true).map(Kind::Unary),
            _ => None,
        }
    }

    fn is_cpp(&self) -> bool {
        self.layout.language == Language::Cpp
    }

    /// Nothing for what is written as in C.
    fn is_written_as_cpp(&self, draft: &Draft) -> Option<bool> {
        let (layout, span) = (self.layout, draft.node.span);
        let (first, last, is_own) = (layout.first_word(span), layout.last_word(span), !layout.starts_with_macro(span));
        Some(match draft.node.kind {
            Kind::Conversion => true,
            // The compiler makes up numbers, which it puts at the operator that needs them.
            Kind::Number if !matches!(first, [b'0'..=b'9', ..] | [b'.', _, ..]) => false,
            Kind::Name(_) | Kind::This | Kind::Null | Kind::Boolean => is_own && !layout.ends_with_macro(span),
            Kind::Member => draft.children.first().is_some_and(|object| {
                object.node.span.start == span.start && matches!(layout.word_after(object.node.span), b"." | b"->")
            }),
            Kind::List => matches!((first, last), (b"{", b"}") | (b"(", b")")),
            Kind::Construct | Kind::NamedCast => matches!(last, b")" | b"}") && !layout.ends_with_macro(span),
            Kind::Lambda => first == b"[",
            Kind::New | Kind::Delete | Kind::Throw => is_own,
            _ => return None,
        })
    }

    fn is_balanced(&self, span: Span) -> bool {
        let mut depth = 0;
        let never_negative = self.layout.tokens_in(span).iter().all(|&token| {
            depth += bracket_step(self.layout.word(token));
            depth >= 0
        });
        never_negative && depth == 0
    }
}

/// `&&` for `and`, and so on.
fn without_alternative(word: &[u8]) -> &[u8] {
    match word {
        b"and" => b"&&",
        b"or" => b"||",
        b"not" => b"!",
        b"not_eq" => b"!=",
        b"bitand" => b"&",
        b"bitor" => b"|",
        b"xor" => b"^",
        b"compl" => b"~",
        b"and_eq" => b"&=",
        b"or_eq" => b"|=",
        b"xor_eq" => b"^=",
        usual => usual,
    }
}
