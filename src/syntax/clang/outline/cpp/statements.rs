//! The control flow of statements, the scopes of their variables, and the events of their lines and labels.

use super::expressions::Use;
use super::temporaries::Owner;
use super::{Author, Reader, find_within, operands};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::clang::outline::draft::DELETED;
use crate::syntax::clang::outline::statements::bits;
use crate::syntax::lex;
use crate::syntax::outline::{Code, Event, Tap};
use bstr::ByteSlice;
use clang_sys::*;

/// A step of a block.
pub struct Item {
    pub code: Code,
    /// The number of a variable that lives from here to the block's end, and what destroys it.
    pub life: Option<(u32, Code)>,
}

impl From<Code> for Item {
    fn from(code: Code) -> Item {
        Item { code, life: None }
    }
}

pub fn scoped(items: Vec<Item>) -> Code {
    let mut later = Vec::new();
    for Item { code, life } in items.into_iter().rev() {
        if let Some((number, cleanup)) = life {
            let rest = Code::sequence(later.drain(..).rev());
            later.push(Code::Scope(Some(number), Box::new([rest, cleanup.clone(), cleanup])));
        }
        later.push(code);
    }
    Code::sequence(later.into_iter().rev())
}

fn is_variable(cursor: &Cursor) -> bool {
    matches!(cursor.kind(), CXCursor_VarDecl | CXCursor_UnexposedDecl)
}

impl<'a> Reader<'a> {
    /// One that is a scope of its own.
    pub(super) fn statement(&mut self, cursor: Cursor<'a>) -> Code {
        let mut items = Vec::new();
        match cursor.kind() {
            CXCursor_DeclStmt => {
                self.declarations(cursor, None, &mut items);
                let span = self.span(cursor);
                if let Some(event) = self.line_event(span.start).filter(|_| !items.is_empty()) {
                    self.tap(Tap::Block { span, event });
                    items.insert(0, Code::Line(event).into());
                }
            }
            _ => self.add_statement(cursor, Use::Dropped, &mut items),
        }
        scoped(items)
    }

    /// `usage` is that of the last statement, which has a value in `({ ... })`.
    pub(super) fn block(&mut self, block: Cursor<'a>, usage: Use) -> Code {
        let (statements, mut items) = (block.children(), Vec::new());
        for (index, &statement) in statements.iter().enumerate() {
            let is_used = usage != Use::Dropped && index + 1 == statements.len();
            if is_used && statement.is_expression() {
                self.claim(statement, Owner::Object);
            }
            self.add_statement(statement, if is_used { Use::Bound } else { Use::Dropped }, &mut items);
        }
        scoped(items)
    }

    fn add_statement(&mut self, cursor: Cursor<'a>, usage: Use, items: &mut Vec<Item>) {
        let span = self.span(cursor);
        if self.frame.author == Author::Project {
            self.at = span.start;
        }
        match (cursor.kind(), &cursor.children()[..]) {
            _ if cursor.is_expression() => items.push(self.expression_statement(cursor, span.start, usage).into()),
            (CXCursor_LabelStmt, &[marked]) => {
                items.push(Code::Label(cursor.name()).into());
                let (first, at) = (items.len(), self.start_of(marked));
                self.add_statement(marked, usage, items);
                if self.frame.author == Author::Project {
                    let event = self.event(Event::Label(cursor.name()));
                    self.tap(Tap::Statement { at, is_declaration: marked.kind() == CXCursor_DeclStmt, event });
                    items.insert(first, Code::Events(event, None).into());
                }
            }
            (CXCursor_CaseStmt | CXCursor_DefaultStmt, &[ref values @ .., marked]) => {
                let values = values.first().zip(values.last()).map(|(&low, &high)| (low.value(), high.value()));
                let range = values.map(|(low, high)| (low.map_or(i64::MIN, bits), high.map_or(i64::MAX, bits)));
                items.push(Code::Case(range).into());
                self.add_statement(marked, usage, items);
            }
            (CXCursor_DeclStmt, inner) => {
                let (first, whole) = (items.len(), Span::new(self.start_of(cursor), span.end));
                let is_alone = inner.len() == 1 && !self.frame.is_constexpr;
                self.frame.reading.seen.insert(whole);
                self.declarations(cursor, is_alone.then_some(whole), items);
                if items.len() > first {
                    items.insert(first, self.start_statement(cursor).into());
                }
            }
            (_, inner) => items.push(self.nested(|reader| reader.control(cursor, inner)).into()),
        }
    }

    fn control(&mut self, cursor: Cursor<'a>, inner: &[Cursor<'a>]) -> Code {
        let (variable, inner) = match inner.split_first() {
            Some((first, rest)) if is_variable(first) => (Some(Entity(*first)), rest),
            _ => (None, inner),
        };
        let code = match (cursor.kind(), inner) {
            (CXCursor_NullStmt, _) => return Code::NOTHING,
            (CXCursor_CompoundStmt, _) => return self.block(cursor, Use::Dropped),
            (CXCursor_IfStmt, &[condition, _, otherwise]) if self.counts_steps(condition) => {
                return self.statement(otherwise);
            }
            (CXCursor_IfStmt, &[condition, then, otherwise])
                if self.is_switch(condition) && !self.text(condition).starts_with(b"(") =>
            {
                return Code::Choice(self.slots(condition), Box::new([then, otherwise].map(|it| self.statement(it))));
            }
            (CXCursor_IfStmt, _) => self.if_statement(cursor, variable, inner),
            (CXCursor_WhileStmt, &[condition, body]) => self.repetition(variable, Some(condition), body, None),
            (CXCursor_DoStmt, &[body, condition]) => {
                let parts = [self.condition(condition), self.statement(body), Code::NOTHING];
                Code::Loop { tests_first: false, parts: Box::new(parts) }
            }
            (CXCursor_ForStmt, _) => self.for_loop(cursor),
            (CXCursor_CXXForRangeStmt, &[range, body]) if let Some(variable) = variable => {
                self.range_loop(cursor, variable, range, body)
            }
            (CXCursor_SwitchStmt, &[.., selector, body]) => {
                let mut items = self.hidden_declaration(cursor, variable.map_or(selector, |it| it.0));
                items.extend(variable.and_then(|it| self.variable(it, None)));
                items.push(Code::Switch(Box::new([self.condition(selector), self.statement(body)])).into());
                scoped(items)
            }
            (CXCursor_GotoStmt, [label]) => Code::Goto(Some(label.name())),
            (CXCursor_IndirectGotoStmt, &[target]) => Code::sequence([self.condition(target), Code::Goto(None)]),
            (CXCursor_BreakStmt, _) => Code::Break,
            (CXCursor_ContinueStmt, _) => Code::Continue,
            (CXCursor_ReturnStmt, value) => value.first().map_or(Code::Return, |&it| self.result(it)),
            (CXCursor_CXXTryStmt, _) => self.try_block(cursor),
            (CXCursor_AsmStmt, _) if lex::words(self.text(cursor)).contains(&&b"goto"[..]) => {
                Code::Goto(None).optional()
            }
            (CXCursor_AsmStmt, _) => Code::NOTHING,
            // A statement with attributes.
            _ => return inner.last().map_or(Code::NOTHING, |&it| self.statement(it)),
        };
        Code::sequence([self.start_statement(cursor), code, Code::NOTHING])
    }

    fn condition(&mut self, cursor: Cursor<'a>) -> Code {
        self.full_expression(cursor, Use::Bound, false)
    }

    /// A mutant may have deleted it, so in a schemata each copy has its own line event.
    fn expression_statement(&mut self, cursor: Cursor<'a>, start: u32, usage: Use) -> Code {
        let inner = core(cursor);
        match (inner.kind(), &operands(inner)[..]) {
            _ if self.frame.author != Author::Project => self.full_expression(cursor, usage, false),
            (CXCursor_ConditionalOperator, &[condition, ..]) if self.counts_steps(condition) => Code::NOTHING,
            (CXCursor_ConditionalOperator, &[condition, then, otherwise]) if self.is_switch(condition) => {
                let arms = [then, otherwise].map(|arm| self.expression_statement(arm, start, Use::Dropped));
                Code::Choice(self.slots(condition), Box::new(arms))
            }
            (CXCursor_CStyleCastExpr, &[operand]) if self.text(core(operand)) == DELETED => Code::NOTHING,
            _ => {
                let (code, event) = (self.full_expression(cursor, usage, false), self.line(start));
                self.tap(Tap::Before { span: self.span(cursor), event });
                Code::sequence([Code::Line(event), code])
            }
        }
    }

    fn declarations(&mut self, statement: Cursor<'a>, whole: Option<Span>, items: &mut Vec<Item>) {
        for declaration in statement.children() {
            if is_variable(&declaration) {
                items.extend(self.variable(Entity(declaration), whole));
            } else if self.frame.author == Author::Project && Entity(declaration).is_class() {
                self.survey(declaration, false);
            }
        }
    }

    /// What comes before the condition of an `if` or a `for`.
    fn opening(&mut self, cursor: Cursor<'a>, items: &mut Vec<Item>) {
        match cursor.kind() {
            CXCursor_DeclStmt => self.declarations(cursor, None, items),
            _ if cursor.is_expression() => items.push(self.full_expression(cursor, Use::Dropped, false).into()),
            _ => {}
        }
    }

    /// libclang does not show what a `switch` or a range's loop starts with, but it shows the uses of a variable.
    fn hidden_declaration(&mut self, statement: Cursor<'a>, first_shown: Cursor<'a>) -> Vec<Item> {
        let head = Span::new(self.span(statement).start, self.span(first_shown).start);
        let Some(length) = self.markers.code.get(head.range()).and_then(|it| it.rfind_byte(b';')) else {
            return Vec::new();
        };
        let (open, end) =
            (self.markers.code[head.range()].find_byte(b'(').unwrap_or(0) as u32, head.start + length as u32);
        let is_whole = |variable: Entity| {
            let span = self.span(variable.0);
            head.contains(span)
                && self.between(head.start + open + 1, span.start).is_empty()
                && self.between(span.end, end).is_empty()
        };
        let mut names_it =
            |it: Cursor<'a>| it.kind() == CXCursor_DeclRefExpr && Entity::behind(it).is_some_and(is_whole);
        match find_within(statement, &mut names_it).and_then(Entity::behind) {
            Some(variable) => Vec::from_iter(self.variable(variable, None)),
            None => {
                self.give_up("this first clause of a `switch` or a range's loop", head.start);
                Vec::new()
            }
        }
    }

    fn if_statement(&mut self, cursor: Cursor<'a>, variable: Option<Entity<'a>>, inner: &[Cursor<'a>]) -> Code {
        let ends_clause =
            |it: Cursor| self.markers.code[self.span(it).end as usize..].trim_ascii_start().starts_with(b";");
        let (mut items, mut inner) = (Vec::new(), inner);
        if let &[first, _, _, ..] = inner
            && (!first.is_expression() || ends_clause(first))
        {
            self.opening(first, &mut items);
            inner = &inner[1..];
        }
        let &[condition, then, ref otherwise @ ..] = inner else {
            self.give_up("this form of `if`", self.span(cursor).start);
            return Code::NOTHING;
        };
        items.extend(variable.and_then(|it| self.variable(it, None)));
        let is_constant = self.text(cursor).get(2..).is_some_and(|rest| rest.trim_start().starts_with(b"constexpr"));
        let condition = if is_constant { Code::Value(condition.value().map(bits)) } else { self.condition(condition) };
        let (then, otherwise) = (self.statement(then), otherwise.first().map(|&it| self.statement(it)));
        items.push(Code::If(Box::new([condition, then, otherwise.unwrap_or(Code::NOTHING)])).into());
        scoped(items)
    }

    fn repetition(
        &mut self,
        variable: Option<Entity<'a>>,
        condition: Option<Cursor<'a>>,
        body: Cursor<'a>,
        step: Option<Cursor<'a>>,
    ) -> Code {
        let declared = variable.and_then(|it| self.variable(it, None));
        let condition = condition.map_or(Code::Value(Some(1)), |it| self.condition(it));
        let (body, step) =
            (self.statement(body), step.map_or(Code::NOTHING, |it| self.full_expression(it, Use::Dropped, false)));
        let Some(declared) = declared else {
            return Code::Loop { tests_first: true, parts: Box::new([condition, body, step]) };
        };
        if declared.life.is_some() && !step.is_idle() {
            self.lose_track("the variable in the condition of a `for`", self.at);
        }
        let turn = scoped(vec![declared, Code::If(Box::new([condition, body, Code::Break])).into()]);
        Code::Loop { tests_first: true, parts: Box::new([Code::Value(Some(1)), turn, step]) }
    }

    fn for_loop(&mut self, cursor: Cursor<'a>) -> Code {
        let mut clauses = cursor.children();
        let Some(body) = clauses.pop() else { return Code::NOTHING };
        let variable = clauses.iter().position(is_variable).map(|it| Entity(clauses.remove(it)));
        let start = self.span(cursor).start;
        let head = &self.markers.code[Span::new(start, self.span(body).start.max(start)).range()];
        let separators =
            crate::syntax::for_separators(&Vec::from_iter(lex::tokens(head).iter().map(|it| it.span)), head);
        let mut parts = [None; 3];
        for (index, &clause) in clauses.iter().enumerate() {
            let is_before = |separator: &&Span| start + separator.end <= self.span(clause).start;
            // A loop that the compiler has made has all three.
            let position = separators.map_or(index, |all| all.iter().filter(is_before).count());
            parts[position.min(2)] = Some(clause);
        }
        let mut items = Vec::new();
        parts[0].into_iter().for_each(|first| self.opening(first, &mut items));
        items.push(self.repetition(variable, parts[1], body, parts[2]).into());
        scoped(items)
    }

    /// libclang shows `begin` and `*`. The other functions are found by their names.
    fn range_loop(&mut self, cursor: Cursor<'a>, variable: Entity<'a>, range: Cursor<'a>, body: Cursor<'a>) -> Code {
        let mut items = self.hidden_declaration(cursor, variable.0);
        let object = self.claim(range, Owner::Reference);
        let (code, cleanup) = (self.full_expression(range, Use::Bound, true), object.map(|ty| self.destroy(ty)));
        items.push(Item { code, life: cleanup.filter(|it| !it.is_idle()).map(|it| (u32::MAX, it)) });
        let mut is_begin = |it: Cursor| it.kind() == CXCursor_DeclRefExpr && it.name().starts_with("__begin");
        let begin = find_within(variable.0, &mut is_begin).and_then(Entity::behind);
        let (condition, declared, step) = self.implied(|reader| {
            items.extend(begin.and_then(|it| reader.variable(it, None)));
            let iterator = begin.and_then(|it| it.ty().class());
            let mut named =
                |class: Option<Entity<'a>>, name| class.map(|it| reader.functions_for(it, name)).unwrap_or_default();
            let (ends, mut steps) = (named(Ty::of(range).class(), "end"), named(iterator, "operator++"));
            let comparisons = [named(iterator, "operator!="), named(iterator, "operator==")].concat();
            steps.retain(|it| it.ty().parameters().len() == usize::from(it.kind() == CXCursor_FunctionDecl));
            if iterator.is_some_and(|it| reader.owns(it))
                && (ends.is_empty() || steps.is_empty() || comparisons.is_empty())
            {
                reader.lose_track("the iterator of the loop", variable.offset());
            }
            let cleanup = Code::any_of(Vec::from_iter(ends.iter().map(|it| reader.destroy(it.ty().result()))));
            items
                .push(Item { code: reader.call_any(&ends), life: (!cleanup.is_idle()).then_some((u32::MAX, cleanup)) });
            (reader.call_any(&comparisons), reader.variable(variable, None), reader.call_any(&steps))
        });
        let turn = scoped(declared.into_iter().chain([self.statement(body).into()]).collect());
        let parts = Box::new([Code::sequence([condition, Code::NOTHING]), turn, step]);
        items.push(Code::Loop { tests_first: true, parts }.into());
        scoped(items)
    }

    fn result(&mut self, value: Cursor<'a>) -> Code {
        let binds = self.frame.returns_reference;
        if !binds {
            self.claim(value, Owner::Object);
        }
        let code = Code::sequence([self.full_expression(value, Use::Bound, binds), Code::Return]);
        Code::any_of([code].into_iter().chain(self.named_result(value).map(Code::Keep)))
    }

    fn line_event(&mut self, start: u32) -> Option<u32> {
        (self.frame.author == Author::Project).then(|| self.line(start))
    }

    fn start_statement(&mut self, statement: Cursor<'a>) -> Code {
        let Some(event) = self.line_event(self.span(statement).start) else { return Code::NOTHING };
        let is_declaration = statement.kind() == CXCursor_DeclStmt;
        self.tap(Tap::Statement { at: self.start_of(statement), is_declaration, event });
        Code::Line(event)
    }

    /// Where the token before a statement ends. libclang leaves the attributes of a declaration out of its span.
    fn start_of(&self, statement: Cursor) -> u32 {
        let mut at = self.markers.end_before(self.span(statement).start);
        while statement.kind() == CXCursor_DeclStmt {
            let before = &self.markers.code[..at as usize];
            let opening = match before.last() {
                Some(b']') => before.rfind("[["),
                Some(b')') => ["alignas", "__attribute__"].iter().filter_map(|word| before.rfind(word)).max(),
                _ => None,
            };
            let Some(opening) = opening else { break };
            at = self.markers.end_before(opening as u32);
        }
        at
    }
}
