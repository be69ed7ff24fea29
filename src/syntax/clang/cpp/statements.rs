//! Lowers the heads of statements, where C++ can declare and initialise.

use super::Lowering;
use crate::error::Result;
use crate::model::Span;
use crate::syntax::clang::api::Cursor;
use crate::syntax::clang::lower::Draft;
use crate::syntax::tree::{Kind, Role};
use clang_sys::*;

impl<'a> Lowering<'_, 'a> {
    /// The children in a statement's parentheses, and the cursors that are left.
    pub fn head_of(self, kind: &Kind, span: Span, mut inner: Vec<Cursor<'a>>) -> Result<(Vec<Draft>, Vec<Cursor<'a>>)> {
        let length = match kind {
            // The condition is the first expression. A statement before it can be one too.
            Kind::If => {
                let condition = |it: &Cursor| it.is_expression() && !self.is_initial_statement(*it, span);
                inner.iter().position(condition).map_or(0, |index| index + 1)
            }
            Kind::While | Kind::Switch | Kind::For | Kind::RangeFor | Kind::Catch => inner.len().saturating_sub(1),
            _ => 0,
        };
        let rest = inner.split_off(length);
        let mut head: Vec<Draft> = Vec::new();
        for (index, &cursor) in inner.iter().enumerate() {
            let declared = head.last().filter(|last| last.node.kind.is_declaration());
            let role = match kind {
                _ if cursor.is_declaration() => {
                    head.push(self.nested_declaration(cursor)?);
                    continue;
                }
                Kind::RangeFor => Role::Initialiser,
                // The compiler tests the variable that is declared in place of a condition.
                _ if declared.is_some_and(|last| last.node.span.contains(self.common.span(cursor))) => continue,
                Kind::For => self.common.role_in_for(span, self.common.span(cursor)),
                _ if index + 1 < inner.len() => Role::Clause,
                Kind::Switch => Role::Selector,
                _ if self.is_decided_when_compiling(span) => continue,
                _ => Role::Condition,
            };
            let mut child = match cursor.is_expression() && cursor.kind() != CXCursor_DeclStmt {
                true => self.common.operand(cursor, span)?,
                false => self.common.nested(|| self.common.statement(cursor, span))?,
            };
            child.node.facts.type_matters |= role == Role::Initialiser;
            head.push(child.with_role(role));
        }
        head.sort_by_key(|child| child.node.span.start);
        Ok((head, rest))
    }

    fn is_initial_statement(self, cursor: Cursor, statement: Span) -> bool {
        let layout = self.common.layout;
        let span = layout.widened(self.common.span(cursor), statement);
        !layout.starts_with_macro(statement) && (layout.word_before(span), layout.word_after(span)) == (b"(", b";")
    }

    fn is_decided_when_compiling(self, statement: Span) -> bool {
        let layout = self.common.layout;
        layout.first_word(statement) == b"if"
            && layout.tokens_in(statement).get(1).is_some_and(|&it| layout.word(it) != b"(")
    }
}
