//! The control flow of statements, and the events of their lines and labels.

use super::draft::{DELETED, SWITCH};
use super::{Reader, core};
use crate::error::Result;
use crate::model::Span;
use crate::syntax::clang::api::Cursor;
use crate::syntax::outline::{Code, Event, Hook};
use crate::syntax::{Constant, for_separators, lex};
use clang_sys::*;

impl Reader<'_> {
    pub(super) fn statement(&mut self, cursor: Cursor) -> Result<Code> {
        self.nested(|reader| reader.statement_with_line(cursor, false))
    }

    /// The last statement of `({ ... })` has a value.
    pub(super) fn statement_with_line(&mut self, cursor: Cursor, is_used: bool) -> Result<Code> {
        let start = self.span(cursor).start;
        if cursor.is_expression() {
            return self.expression_statement(cursor, start, is_used);
        }
        let inner = cursor.children();
        let code = match (cursor.kind(), &inner[..]) {
            (CXCursor_NullStmt, _) => return Ok(Code::NOTHING),
            (CXCursor_CompoundStmt, _) => return self.block(&inner, is_used),
            (CXCursor_LabelStmt, &[marked]) => {
                let (code, event) = (self.statement(marked)?, self.event(Event::Label(cursor.name())));
                self.hook_statement(marked, self.span(marked).start, event);
                return Ok(Code::sequence([Code::Label(cursor.name()), Code::Events(event, None), code]));
            }
            (CXCursor_CaseStmt | CXCursor_DefaultStmt, &[ref values @ .., marked]) => {
                let values = values.first().zip(values.last()).map(|(&low, &high)| (low.value(), high.value()));
                let range = values.map(|(low, high)| (low.map_or(i64::MIN, bits), high.map_or(i64::MAX, bits)));
                return Ok(Code::sequence([Code::Case(range), self.statement(marked)?]));
            }
            (CXCursor_IfStmt, &[condition, _, otherwise]) if self.counts_steps(condition) => {
                return self.statement(otherwise);
            }
            (CXCursor_IfStmt, &[condition, then, otherwise]) if self.text(condition).starts_with(SWITCH) => {
                return self.choice(condition, [then, otherwise], Self::statement);
            }
            (CXCursor_IfStmt, &[condition, then, ref otherwise @ ..]) => {
                let (condition, then) = (self.value(condition)?, self.statement(then)?);
                Code::If(Box::new([condition, then, self.block(otherwise, false)?]))
            }
            (CXCursor_WhileStmt, &[condition, body]) | (CXCursor_DoStmt, &[body, condition]) => {
                let parts = Box::new([self.value(condition)?, self.statement(body)?, Code::NOTHING]);
                Code::Loop { tests_first: cursor.kind() == CXCursor_WhileStmt, parts }
            }
            (CXCursor_ForStmt, &[ref clauses @ .., body]) => self.for_loop(start, clauses, body)?,
            (CXCursor_SwitchStmt, &[selector, body]) => {
                Code::Switch(Box::new([self.value(selector)?, self.statement(body)?]))
            }
            (CXCursor_GotoStmt, [label]) => Code::Goto(Some(label.name())),
            (CXCursor_IndirectGotoStmt, &[target]) => Code::sequence([self.value(target)?, Code::Goto(None)]),
            (CXCursor_BreakStmt, _) => Code::Break,
            (CXCursor_ContinueStmt, _) => Code::Continue,
            (CXCursor_ReturnStmt, value) => {
                let code = value.first().map_or(Ok(Code::NOTHING), |&value| self.value(value))?;
                let value = value.first().map(|&it| (self.span(it), it.is_void()));
                self.hooks.push(Hook::Return {
                    at: self.markers.end_before(start),
                    value,
                    has_events: code.may_have_events(),
                });
                Code::sequence([code, Code::Return])
            }
            (CXCursor_DeclStmt, _) => match self.declarations(&inner)? {
                Some(code) => code,
                None => return Ok(Code::NOTHING),
            },
            (CXCursor_AsmStmt, _) if lex::words(self.text(cursor)).contains(&&b"goto"[..]) => {
                Code::If(Box::new([Code::NOTHING, Code::Goto(None), Code::NOTHING]))
            }
            (CXCursor_AsmStmt, _) => Code::NOTHING,
            // A statement with attributes.
            _ => return self.block(&Vec::from_iter(inner.into_iter().filter(|it| it.is_statement())), false),
        };
        let line = self.line(start);
        self.hook_statement(cursor, start, line);
        Ok(Code::sequence([Code::Line(line), code, Code::NOTHING]))
    }

    fn block(&mut self, statements: &[Cursor], is_used: bool) -> Result<Code> {
        let read = |(index, &statement): (usize, &Cursor)| {
            self.nested(|reader| reader.statement_with_line(statement, is_used && index + 1 == statements.len()))
        };
        Ok(Code::sequence(statements.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?))
    }

    /// A mutant may have deleted it, so in a schemata each copy has its own line event.
    fn expression_statement(&mut self, cursor: Cursor, start: u32, is_used: bool) -> Result<Code> {
        let inner = core(cursor);
        match (inner.kind(), &inner.children()[..]) {
            (CXCursor_ConditionalOperator, &[condition, ..]) if self.counts_steps(condition) => Ok(Code::NOTHING),
            (CXCursor_ConditionalOperator, &[condition, then, otherwise]) if self.is_switch(condition) => {
                self.choice(condition, [then, otherwise], |reader, arm| reader.expression_statement(arm, start, false))
            }
            (CXCursor_CStyleCastExpr, &[operand]) if self.text(core(operand)) == DELETED => Ok(Code::NOTHING),
            _ => {
                let (code, event) = (self.expression(cursor, is_used)?, self.line(start));
                self.hooks.push(Hook::Before { span: self.span(cursor), event });
                Ok(Code::sequence([Code::Line(event), code]))
            }
        }
    }

    /// Nothing if none of them has an initialiser or a length that a run works out.
    fn declarations(&mut self, declarations: &[Cursor]) -> Result<Option<Code>> {
        let mut parts = Vec::new();
        for &variable in declarations.iter().filter(|it| matches!(it.kind(), CXCursor_VarDecl | CXCursor_TypedefDecl)) {
            if variable.has_static_storage() {
                self.note_stored_addresses(variable);
                continue;
            }
            if variable.has_attributes() && variable.signature().contains("((cleanup(") {
                let (file, line) = self.markers.place(self.span(variable).start);
                self.outline.hidden_call = Some(format!("the `cleanup` function at {file}:{line} is not followed"));
            }
            for operand in variable.children().into_iter().filter(|child| child.is_expression()) {
                match self.markers.code[..self.span(operand).start as usize].trim_ascii_end().last() {
                    Some(b'=') => parts.push(self.value(operand)?),
                    Some(b'[') if operand.value().is_none() => parts.push(self.value(operand)?),
                    _ => {}
                }
            }
        }
        Ok((!parts.is_empty()).then(|| Code::sequence(parts)))
    }

    fn for_loop(&mut self, start: u32, clauses: &[Cursor], body: Cursor) -> Result<Code> {
        let head = &self.markers.code[Span::new(start, self.span(body).start.max(start)).range()];
        let separators = for_separators(&Vec::from_iter(lex::tokens(head).iter().map(|token| token.span)), head);
        let mut parts = [Code::NOTHING, Code::Value(Some(1)), Code::NOTHING];
        for &clause in clauses {
            let is_before = |separator: &&Span| start + separator.end <= self.span(clause).start;
            let position = separators.iter().flatten().filter(is_before).count().min(2);
            parts[position] = match clause.is_expression() {
                true => self.expression(clause, position == 1)?,
                false => self.declarations(&clause.children())?.unwrap_or(Code::NOTHING),
            };
        }
        let [first, condition, step] = parts;
        let parts = Box::new([condition, self.statement(body)?, step]);
        Ok(Code::sequence([first, Code::Loop { tests_first: true, parts }]))
    }

    fn hook_statement(&mut self, statement: Cursor, start: u32, event: u32) {
        let is_declaration = statement.kind() == CXCursor_DeclStmt;
        self.hooks.push(Hook::Statement { at: self.markers.end_before(start), is_declaration, event });
    }

    pub(super) fn choice(
        &mut self,
        condition: Cursor,
        arms: [Cursor; 2],
        read: impl Fn(&mut Self, Cursor) -> Result<Code>,
    ) -> Result<Code> {
        let arms = Box::new([read(self, arms[0])?, read(self, arms[1])?]);
        Ok(Code::Choice(self.slots(condition), arms))
    }
}

/// Enough of a constant to compare it with another of its type, and to know its truth.
pub(super) fn bits(constant: Constant) -> i64 {
    match constant {
        Constant::Integer(value) => value as i64,
        Constant::Float(_) => (!constant.is_zero()).into(),
    }
}
