//! A node as operators see it: its text, its type, and what its surroundings demand.

use super::change::{Piece, on_one_line};
use crate::model::{Language, Span};
use crate::syntax::{Flow, Kind, Node, NodeId, Precedence, Role, Storage, Tree, UnaryOp};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub text: &'a [u8],
    pub tree: &'a Tree,
    pub flow: &'a Flow<'a>,
    pub id: NodeId,
}

impl std::ops::Deref for Site<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.tree[self.id]
    }
}

impl<'a> Site<'a> {
    pub fn at(self, id: NodeId) -> Site<'a> {
        Site { id, ..self }
    }

    pub fn child(self, index: usize) -> Site<'a> {
        self.at(self.children[index])
    }

    pub fn above(self) -> Option<Site<'a>> {
        self.parent.map(|parent| self.at(parent))
    }

    /// What is written, if it is a conversion.
    pub fn unconverted(self) -> Site<'a> {
        if self.kind == Kind::Conversion { self.child(0) } else { self }
    }

    pub fn word(self, token: Span) -> &'a [u8] {
        &self.text[token.range()]
    }

    pub fn bytes(self) -> &'a [u8] {
        &self.text[self.span.range()]
    }

    pub fn on_one_line(self, span: Span) -> Vec<u8> {
        on_one_line(self.tree.language.max(Language::Cpp), &self.text[span.range()])
    }

    /// The token of a written operator.
    pub fn operator(self) -> Span {
        let first = self.child(0).span;
        let from = if first.start == self.span.start { first.end } else { self.span.start };
        self.tree.tokens_in(Span::new(from, self.span.end))[0]
    }

    pub fn precedence(self) -> Precedence {
        match *self.kind.as_written() {
            Kind::Binary(op) => op.precedence(),
            Kind::Unary(op) => op.precedence(),
            Kind::Assign(_) | Kind::Throw => Precedence::Assignment,
            Kind::Conditional => Precedence::Conditional,
            Kind::InstanceOf => Precedence::Relation,
            Kind::New | Kind::Inert if self.tree.is_java() => Precedence::Primary,
            Kind::Cast | Kind::Inert | Kind::New | Kind::Delete => Precedence::Prefix,
            Kind::Macro { .. } | Kind::Conversion => self.child(0).precedence(),
            Kind::Comma | Kind::OtherExpression => Precedence::Comma,
            _ => Precedence::Primary,
        }
    }

    /// Its text, in parentheses unless it binds at least this tightly.
    pub fn as_operand(self, least: Precedence) -> Vec<Piece> {
        Piece::bracket(vec![Piece::Kept(self.span)], self.precedence() < least)
    }

    /// Whether text that binds like this needs parentheses to stand in the node's place.
    pub fn needs_parentheses(self, new: Precedence) -> bool {
        let Some(parent) = self.above().filter(|_| new < self.precedence() && self.role == Role::Operand) else {
            return false;
        };
        let is_first = parent.children[0] == self.id;
        match *parent.kind.as_written() {
            _ if parent.is_statement() => false,
            Kind::Conversion => parent.needs_parentheses(new),
            _ if !parent.written => !self.stands_alone(),
            Kind::Binary(op) => new < op.precedence() || new == op.precedence() && !is_first,
            Kind::Unary(op) => new < op.precedence(),
            // `(Integer) -x` is a subtraction.
            Kind::Cast if self.tree.is_java() && !parent.ty.class.is_arithmetic() => true,
            Kind::Cast | Kind::Delete => new < Precedence::Prefix,
            Kind::Index | Kind::Member | Kind::Call { .. } => is_first,
            _ => false,
        }
    }

    fn stands_alone(self) -> bool {
        let word = |token: Option<&Span>| token.map(|token| &self.text[token.range()]);
        let before = word(self.tree.tokens_in(Span::new(0, self.span.start)).last());
        let after = word(self.tree.tokens_in(Span::new(self.span.end, u32::MAX)).first());
        matches!((before, after), (Some(b"(" | b","), Some(b")" | b",")))
    }

    /// Whether it is the body of a Java `case` that has no colon.
    pub fn follows_arrow(self) -> bool {
        self.tree.tokens_in(Span::new(0, self.span.start)).last().is_some_and(|&token| self.word(token) == b"->")
    }

    pub fn is_condition(self) -> bool {
        self.tree.is_condition(self.id)
    }

    pub fn is_tested(self) -> bool {
        self.tree.is_tested(self.id)
    }

    pub fn is_discarded(self) -> bool {
        self.role == Role::Clause
            || self.above().is_some_and(|parent| match parent.kind {
                // The last statement of a statement expression gives it its value.
                Kind::Evaluate => !parent.enclosed,
                Kind::Comma => parent.children[0] == self.id || parent.is_discarded(),
                Kind::Parentheses => parent.is_discarded(),
                Kind::Cast if !self.tree.is_java() => !parent.ty.class.is_arithmetic() && !parent.ty.class.is_pointer(),
                _ => false,
            })
    }

    /// Whether it is a number that is read from a variable, a member, an element or through a pointer.
    pub fn is_number_read(self) -> bool {
        let is_object = match self.kind {
            Kind::Name(symbol) => symbol.storage != Storage::None,
            Kind::Index | Kind::Member | Kind::Unary(UnaryOp::Dereference) => true,
            _ => false,
        };
        is_object && self.is_read && self.ty.class.is_arithmetic() && !self.is_discarded()
    }

    pub fn is_pure(self) -> bool {
        self.tree.is_pure(self.id)
    }

    /// Whether nothing else in the full expression can touch the variable that this node names.
    pub fn is_only_use(self) -> bool {
        let (tree, Kind::Name(symbol)) = (self.tree, &self.kind) else { return false };
        let same = |id: &NodeId| tree[*id].kind == self.kind;
        let lends_address = |id: NodeId| {
            let mut outside = tree
                .ancestors(id)
                .skip(1)
                .filter(|&above| !matches!(tree[above].kind, Kind::Parentheses | Kind::Macro { .. }));
            let above = outside.next().map(|above| &tree[above]);
            let is_written =
                above.is_some_and(|it| matches!(it.kind, Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. })));
            let is_captured = tree.callable_of(id) != tree.callable_of(self.id);
            !tree[id].is_read && above.is_some_and(|above| above.ty.class.is_pointer())
                || tree.is_cpp() && (!tree[id].is_read && !is_written || is_captured)
        };
        let indirect = |id: NodeId| {
            matches!(
                tree[id].kind,
                Kind::Call { .. }
                    | Kind::Index
                    | Kind::Member
                    | Kind::Unary(UnaryOp::Dereference)
                    | Kind::OtherExpression
                    | Kind::Overloaded { .. }
                    | Kind::Conversion
                    | Kind::Construct
                    | Kind::New
                    | Kind::Delete
            )
        };
        let expression = || tree.subtree(tree.full_expression(self.id));
        let is_shared = || symbol.storage != Storage::Local || tree.ids().filter(same).any(lends_address);
        expression().filter(same).count() == 1 && !(expression().any(indirect) && is_shared())
    }
}
