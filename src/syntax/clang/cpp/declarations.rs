//! Lowers functions, variables, members and enums.

use super::Lowering;
use super::cursors::{self, entity, is_function, is_record};
use crate::error::Result;
use crate::model::Span;
use crate::syntax::clang::api::Cursor;
use crate::syntax::clang::lower::Draft;
use crate::syntax::entities::{Entity, Passing};
use crate::syntax::lex;
use crate::syntax::tree::{Emission, Kind, Role, Storage, Symbol};
use clang_sys::*;

impl<'l, 'a> Lowering<'l, 'a> {
    pub fn declaration(self, cursor: Cursor<'a>) -> Result<Draft> {
        let span = Some(self.common.span(cursor)).filter(|span| !span.is_empty());
        let span = span.or_else(|| self.span_of_abbreviated_template(cursor)).unwrap_or_default();
        let mut draft = match cursor.kind() {
            // An unexposed one binds several names.
            CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl | CXCursor_UnexposedDecl => {
                self.variable(cursor, span)?
            }
            CXCursor_EnumDecl => self.enumeration(cursor, span)?,
            _ if is_function(cursor) => self.function(cursor, span)?,
            _ if is_record(cursor) => self.class(cursor, span)?,
            _ => Draft::new(Kind::OtherDeclaration, span, Vec::new()),
        };
        (draft.node.facts.entity, draft.node.facts.name) = (entity(cursor), self.name_of(cursor));
        Ok(draft)
    }

    /// libclang knows no start for `void f(auto a) {}`.
    fn span_of_abbreviated_template(self, cursor: Cursor) -> Option<Span> {
        let (layout, name) = (self.common.layout, self.name_of(cursor));
        let body =
            cursor.children().pop().filter(|it| cursor.kind() == CXCursor_FunctionTemplate && it.is_statement())?;
        let before = layout.tokens_in(Span::new(0, name.end)).iter().rev();
        let first = before.take_while(|&&token| !matches!(layout.word(token), b";" | b"{" | b"}" | b":")).last()?;
        Some(Span::new(first.start, self.common.span(body).end)).filter(|span| !span.is_empty())
    }

    pub(super) fn name_of(self, cursor: Cursor) -> Span {
        self.common.name_of(cursor)
    }

    pub(super) fn nested_declaration(self, cursor: Cursor<'a>) -> Result<Draft> {
        self.common.nested(|| self.declaration(cursor))
    }

    /// Only a local class holds its members.
    fn class(self, cursor: Cursor<'a>, span: Span) -> Result<Draft> {
        if cursors::is_local(cursor) {
            let members = cursor.children().into_iter().filter(|it| it.is_declaration());
            let members = members.map(|member| self.nested_declaration(member)).collect::<Result<_>>()?;
            return Ok(Draft::new(Kind::OtherDeclaration, span, members));
        }
        let body = self.common.layout.brackets_to(span.end).filter(|body| span.start < body.start);
        let head = body.map_or(Span::default(), |body| Span::new(span.start, body.start + 1));
        Ok(Draft::new(Kind::OtherDeclaration, head, Vec::new()))
    }

    fn enumeration(self, cursor: Cursor<'a>, span: Span) -> Result<Draft> {
        let layout = self.common.layout;
        let mut head = layout.tokens_in(span).iter().map(|&token| layout.word(token)).take_while(|&word| word != b"{");
        let has_fixed_type = head.any(|word| matches!(word, b":" | b"class" | b"struct"));
        let mut enumerators = Vec::new();
        for own in cursor.children().into_iter().filter(|it| it.kind() == CXCursor_EnumConstantDecl) {
            let span = self.common.span(own);
            let value = own.children().into_iter().find(|it| it.is_expression());
            let mut value = value.map(|value| self.common.operand(value, span)).transpose()?;
            value.take_if(|value| layout.word_before(value.node.span) != b"=");
            value.iter_mut().for_each(|value| value.node.facts.cannot_narrow = has_fixed_type);
            let kind = Kind::Enumerator(Symbol { id: own.identity(), storage: Storage::None });
            let mut draft = Draft::new(kind, span, value.map(|it| it.with_role(Role::EnumValue)).into_iter().collect());
            (draft.node.value, draft.node.facts.entity) = (own.value(), entity(own));
            enumerators.push(draft);
        }
        Ok(Draft::new(Kind::Enum, span, enumerators))
    }

    fn variable(self, cursor: Cursor<'a>, span: Span) -> Result<Draft> {
        let (layout, slot) = (self.common.layout, cursors::slot(cursor.exact_type()));
        let is_static = cursor.kind() == CXCursor_VarDecl && cursors::is_static(cursor);
        let is_constexpr = self.is_constant(cursor);
        let cursors::Declarator { sizes, initialiser, .. } = cursors::declarator(cursor);
        let mut children = Vec::new();
        for size in sizes.into_iter().filter(|_| cursor.kind() != CXCursor_ParmDecl) {
            let size = self.common.operand(size, span)?;
            match layout.word_before(size.node.span) {
                b"[" => children.push(size.with_role(Role::Bound)),
                b":" => children.push(size.with_role(Role::Width)),
                _ => {}
            }
        }
        // Each declaration of a function has the default arguments of those before it.
        let initialiser =
            initialiser.filter(|it| it.span_in(self.common.file).is_some_and(|it| span.start <= it.start));
        if let Some(mut initialiser) = initialiser.map(|it| self.initialiser(it, span)).transpose()?.flatten() {
            let deduction = self.deduction(span, self.name_of(cursor));
            // `decltype(auto)` would see the parentheses of a switch.
            let role = match deduction {
                _ if is_static || is_constexpr => Role::StaticInitialiser,
                Some(b"decltype") => Role::Operand,
                _ => Role::Initialiser,
            };
            initialiser.node.facts.type_matters |= deduction.is_some() || slot.passing != Passing::Value;
            children.push(initialiser.with_role(role));
        }
        children.sort_by_key(|child| child.node.span.start);
        // libclang ends `int n(3)` before its parenthesis.
        let end =
            children.last().filter(|_| !span.is_empty()).map_or(span.end, |last| last.node.span.end.max(span.end));
        let mut draft = Draft::new(Kind::Variable { is_static }, Span::new(span.start, end), children);
        draft.node.ty = slot.ty;
        (draft.node.facts.is_constexpr, draft.node.facts.is_reference) = (is_constexpr, slot.passing != Passing::Value);
        Ok(draft)
    }

    fn is_constant(self, variable: Cursor) -> bool {
        let is_demanded = |it: Cursor| self.survey.entities.demands.contains_key(&entity(it));
        match variable.kind() {
            CXCursor_FieldDecl => variable.owner().is_some_and(is_demanded),
            CXCursor_ParmDecl => false,
            // A lambda can be called in a constant expression without being a constant.
            _ => {
                let may_be = variable.ty().is_const || variable.exact_type().spelling().starts_with("(lambda");
                may_be && is_demanded(variable) || cursors::is_constexpr(variable)
            }
        }
    }

    /// The word by which a declaration takes its type from what it is given.
    fn deduction(self, declaration: Span, name: Span) -> Option<&'l [u8]> {
        let layout = self.common.layout;
        // A later declarator starts at its name.
        let before = layout.tokens_in(Span::new(0, name.start.max(declaration.start))).iter().rev();
        let words = before.map(|&token| layout.word(token)).take_while(|word| !matches!(*word, b";" | b"{" | b"}"));
        words.filter(|word| matches!(*word, b"auto" | b"decltype")).last()
    }

    /// What follows `=`, or a list in braces or parentheses. Nothing if none of it is written.
    fn initialiser(self, cursor: Cursor<'a>, context: Span) -> Result<Option<Draft>> {
        let layout = self.common.layout;
        let draft = self.common.operand(cursor, context)?;
        let before = layout.tokens_in(Span::new(0, draft.node.span.start)).last().copied().unwrap_or_default();
        Ok(match layout.word(before) {
            _ if draft.node.span.is_empty() => None,
            b"=" => Some(draft),
            b"(" => layout.brackets_from(before.start).map(|brackets| Draft::new(Kind::List, brackets, vec![draft])),
            _ => (draft.node.kind == Kind::List).then_some(draft),
        })
    }

    fn function(self, cursor: Cursor<'a>, span: Span) -> Result<Draft> {
        let is_constructor = cursor.kind_of_instances() == CXCursor_Constructor;
        let (mut children, mut initialised) = (Vec::new(), None);
        for child in cursor.children() {
            match child.kind() {
                CXCursor_ParmDecl => children.push(self.nested_declaration(child)?),
                CXCursor_MemberRef | CXCursor_TypeRef | CXCursor_TemplateRef => initialised = Some(child),
                CXCursor_CompoundStmt => children.extend(self.body(child, span)?),
                CXCursor_CXXTryStmt => {
                    for part in child.children() {
                        children.extend(self.body(part, span)?);
                    }
                }
                _ if is_constructor && child.is_expression() => {
                    children.extend(self.member_initialiser(initialised, child, span)?);
                }
                _ => {}
            }
        }
        children.sort_by_key(|child| child.node.span.start);
        let mut draft = Draft::new(Kind::Function { returns_value: cursor.returns_value() }, span, children);
        let (head, facts) = (cursor.head(), &mut draft.node.facts);
        let is_deduced = lex::words(head.as_bytes()).contains(&&b"auto"[..]);
        facts.type_matters = is_deduced || self.deduction(span, self.name_of(cursor)).is_some();
        (facts.is_constexpr, facts.never_returns) = (cursors::is_constexpr(cursor), !cursor.may_return());
        let is_generic = cursors::is_in_template(cursor) || cursors::scopes(cursor).any(|it| it.pattern().is_some());
        if !is_generic && !facts.is_constexpr && !facts.type_matters && !head.contains("gnu_inline") {
            let is_on_demand = cursor.is_inline() || cursors::is_private_to_its_unit(cursor);
            facts.emission = if is_on_demand { Emission::OnDemand } else { Emission::Always };
        }
        Ok(draft)
    }

    /// Nothing for that of a coroutine, or one that the compiler has written.
    pub(super) fn body(self, cursor: Cursor<'a>, context: Span) -> Result<Option<Draft>> {
        let layout = self.common.layout;
        let words = || layout.tokens_in(self.common.span(cursor)).iter().map(|&token| layout.word(token));
        let is_left_alone = words().any(|word| matches!(word, b"co_await" | b"co_yield" | b"co_return"))
            || words().next().is_some_and(|word| matches!(word, b"default" | b")"));
        (!is_left_alone).then(|| self.common.nested(|| self.common.statement(cursor, context))).transpose()
    }

    fn member_initialiser(self, named: Option<Cursor>, value: Cursor<'a>, context: Span) -> Result<Option<Draft>> {
        let layout = self.common.layout;
        let Some(list) = self.initialiser(value, context)?.filter(|it| it.node.kind == Kind::List) else {
            return Ok(None);
        };
        let mut angles = 0;
        let before = layout.tokens_in(Span::new(context.start, list.node.span.start)).iter().rev();
        let name = before.take_while(|&&token| {
            angles += match layout.word(token) {
                b">" => 1,
                b">>" => 2,
                b"<" => -1,
                _ => 0,
            };
            angles > 0 || !matches!(layout.word(token), b"," | b":" | b")")
        });
        let Some(span) = name.last().map(|first| Span::new(first.start, list.node.span.end)) else { return Ok(None) };
        if !matches!(layout.word_before(span), b"," | b":") {
            return Ok(None);
        }
        let mut draft = Draft::new(Kind::MemberInitialiser, span, vec![list.with_role(Role::Initialiser)]);
        draft.node.facts.entity = named.map_or(Entity::NONE, |named| entity(named.referenced()));
        Ok(Some(draft))
    }
}
