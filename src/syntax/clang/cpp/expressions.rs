//! Lowers expressions other than calls.

use super::Lowering;
use super::cursors::{self, entity, type_of};
use crate::error::Result;
use crate::model::Span;
use crate::syntax::clang::api::Cursor;
use crate::syntax::clang::lower::{Draft, is_special_builtin};
use crate::syntax::entities::Passing;
use crate::syntax::tree::{Kind, Storage, Symbol, Typing};
use crate::syntax::types::{Class, Type};
use clang_sys::*;

impl<'a> Lowering<'_, 'a> {
    pub fn expression(self, cursor: Cursor<'a>) -> Result<Draft> {
        let span = self.common.span(cursor);
        let (operands, _) = cursors::operands(cursor);
        let first_word = self.common.layout.first_word(span);
        let mut draft = match (cursor.kind(), &operands[..]) {
            (CXCursor_UnexposedExpr, _) if cursor.exact_type().kind() == CXType_Invalid && first_word == b"(" => {
                self.list(span, &operands, None)?
            }
            (CXCursor_UnexposedExpr, &[only]) if cursor.has_extent_of(only) => {
                return Ok(converted(self.nested_expression(only)?, type_of(cursor)));
            }
            // A designator, or the way through an anonymous struct.
            (CXCursor_UnexposedExpr, &[.., value]) if first_word == b"." => return self.nested_expression(value),
            (CXCursor_MemberRefExpr, &[only]) if cursor.name().is_empty() && cursor.has_extent_of(only) => {
                return self.nested_expression(only);
            }
            _ if is_special_builtin(first_word) && self.common.is_one_call(span) => {
                Draft::new(Kind::OtherExpression, span, Vec::new())
            }
            (CXCursor_UnexposedExpr, &[meaning]) => self.rewritten_comparison(meaning, span)?,
            (CXCursor_CallExpr, _) => self.call(cursor, span, &operands)?,
            (CXCursor_InitListExpr, _) => self.list(span, &operands, None)?,
            (CXCursor_LambdaExpr, _) => self.lambda(cursor, span)?,
            (CXCursor_CXXNewExpr, _) => self.allocation(span, &operands)?,
            (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr, _) => self.name(cursor, span, &operands)?,
            _ if cursors::is_cast(cursor) => self.cast(cursor, span, &operands)?,
            _ => self.plain(cursor, span, operands)?,
        };
        draft.cursor_kind = cursor.kind();
        draft.node.ty = type_of(cursor);
        draft.node.used_as = draft.node.ty;
        let could_be_constant = draft.children.is_empty() || draft.children.iter().any(|it| it.node.value.is_some());
        let class = draft.node.ty.class;
        if (class.is_arithmetic() || class == Class::ScopedEnum) && could_be_constant {
            draft.node.value = cursor.value();
        }
        Ok(draft)
    }

    pub(super) fn nested_expression(self, cursor: Cursor<'a>) -> Result<Draft> {
        self.common.nested(|| self.expression(cursor))
    }

    /// Those that are written, which default arguments and the like are not.
    pub(super) fn operands(self, cursors: &[Cursor<'a>], context: Span) -> Result<Vec<Draft>> {
        let written = cursors.iter().filter(|it| it.written_at().is_some());
        written.map(|&operand| self.common.operand(operand, context)).collect()
    }

    fn plain(self, cursor: Cursor<'a>, span: Span, operands: Vec<Cursor<'a>>) -> Result<Draft> {
        let kind = match cursor.kind() {
            CXCursor_ConditionalOperator => Kind::Conditional,
            CXCursor_ArraySubscriptExpr => Kind::Index,
            CXCursor_IntegerLiteral | CXCursor_FloatingLiteral => Kind::Number,
            CXCursor_CharacterLiteral => Kind::Character,
            CXCursor_CXXBoolLiteralExpr => Kind::Boolean,
            CXCursor_CXXNullPtrLiteralExpr | CXCursor_GNUNullExpr => Kind::Null,
            CXCursor_CXXThisExpr => Kind::This,
            CXCursor_CXXThrowExpr => Kind::Throw,
            CXCursor_CXXDeleteExpr => Kind::Delete,
            CXCursor_ParenExpr => Kind::Parentheses,
            CXCursor_UnaryExpr | CXCursor_StringLiteral | CXCursor_SizeOfPackExpr => Kind::Inert,
            _ => Kind::OtherExpression,
        };
        let mut children = match cursor.kind() {
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator | CXCursor_UnaryOperator => {
                self.operands(&operands, span)?
            }
            CXCursor_StmtExpr => {
                let block = |it: Cursor<'a>| self.common.nested(|| self.common.statement(it, span));
                cursor.children().into_iter().map(block).collect::<Result<_>>()?
            }
            // `typeid`, `requires`, a fold, a pack: its operands are not evaluated, or stand for several.
            _ if matches!(kind, Kind::OtherExpression | Kind::Inert) => Vec::new(),
            _ => self.operands(&operands, span)?,
        };
        let is_unknown = |it: &Draft| it.node.ty.class == Class::Other && kind == Kind::OtherExpression;
        let type_matters = kind == Kind::Throw || children.iter().any(is_unknown);
        children.iter_mut().for_each(|child| child.node.facts.type_matters |= type_matters);
        Ok(Draft::new(kind, span, children))
    }

    /// A member of `*this` is a name, unless `this` is written.
    fn name(self, cursor: Cursor<'a>, span: Span, object: &[Cursor<'a>]) -> Result<Draft> {
        let named = cursor.referenced();
        let is_reference = || cursors::slot(named.exact_type()).passing != Passing::Value;
        let storage = match named.kind() {
            CXCursor_VarDecl | CXCursor_ParmDecl if is_reference() => Storage::Indirect,
            CXCursor_VarDecl if cursors::is_static(named) => Storage::Static,
            CXCursor_VarDecl | CXCursor_ParmDecl => Storage::Local,
            // The second is a structured binding.
            CXCursor_FieldDecl | CXCursor_UnexposedDecl => Storage::Indirect,
            _ => Storage::None,
        };
        let mut object = self.operands(object, span)?;
        object.retain(|object| object.node.span != span || self.common.layout.starts_with_macro(span));
        let kind = if object.is_empty() { Kind::Name(Symbol { id: named.identity(), storage }) } else { Kind::Member };
        let mut draft = Draft::new(kind, span, object);
        (draft.node.facts.entity, draft.node.facts.name) = (entity(named), self.name_of(cursor));
        Ok(draft)
    }

    fn cast(self, cursor: Cursor<'a>, span: Span, operand: &[Cursor<'a>]) -> Result<Draft> {
        let mut children = self.operands(operand, span)?;
        let kind = match cursor.kind() {
            CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr => Kind::Cast,
            _ if children.iter().any(|it| it.node.kind == Kind::List) => Kind::Construct,
            _ => Kind::NamedCast,
        };
        let converts_numbers = cursor.ty().class.is_arithmetic() && cursor.kind() != CXCursor_CXXReinterpretCastExpr;
        children.iter_mut().for_each(|child| child.node.facts.type_matters |= !converts_numbers);
        Ok(Draft::new(kind, span, children))
    }

    fn allocation(self, span: Span, operands: &[Cursor<'a>]) -> Result<Draft> {
        let layout = self.common.layout;
        let mut children = self.operands(operands, span)?;
        let is_written =
            |it: &Draft| it.node.kind == Kind::List || matches!(layout.word_before(it.node.span), b"(" | b"[");
        children.retain(|it| !it.node.span.is_empty() && is_written(it));
        for child in &mut children {
            child.node.facts.cannot_narrow = layout.word_before(child.node.span) == b"[";
        }
        children.sort_by_key(|child| child.node.span.start);
        let mut draft = Draft::new(Kind::New, span, children);
        let constructor = operands.iter().map(|it| it.referenced()).rfind(|it| it.kind() == CXCursor_Constructor);
        draft.node.facts.entity = constructor.map(entity).unwrap_or_default();
        Ok(draft)
    }

    /// libclang gives only parts of what initialises a capture, so that is left out.
    fn lambda(self, cursor: Cursor<'a>, span: Span) -> Result<Draft> {
        let layout = self.common.layout;
        let mut children = Vec::new();
        for child in cursor.children() {
            match child.kind() {
                CXCursor_ParmDecl => children.push(self.nested_declaration(child)?),
                CXCursor_CompoundStmt => children.extend(self.body(child, span)?),
                _ => {}
            }
        }
        let head = Span::new(span.start, children.last().map_or(span.end, |body| body.node.span.start));
        let words = Vec::from_iter(layout.tokens_in(head).iter().map(|&token| layout.word(token)));
        let mut draft = Draft::new(Kind::Lambda, span, children);
        draft.node.facts.type_matters = true;
        draft.node.facts.copies_what_it_names = words.get(1).is_some_and(|&word| word == b"=");
        draft.node.facts.is_constexpr = words.iter().any(|&word| matches!(word, b"constexpr" | b"consteval"));
        if words.contains(&&b"auto"[..]) || words.windows(2).any(|pair| pair == [b"]", b"<"]) {
            mark_as_pattern(&mut draft);
        }
        Ok(draft)
    }
}

fn mark_as_pattern(draft: &mut Draft) {
    draft.node.facts.typing = Typing::Pattern;
    draft.children.iter_mut().for_each(mark_as_pattern);
}

/// An implicit conversion. The first one reads an object, unless it only adds `const` to bind a reference to it.
fn converted(mut draft: Draft, to: Type) -> Draft {
    let is_first = draft.node.used_as == draft.node.ty;
    if is_first && !to.is_const && !to.is_volatile && to.class != Class::Other {
        mark_as_read(&mut draft);
    }
    let mut inner = &mut draft;
    loop {
        inner.node.used_as = to;
        match (&inner.node.kind, &mut inner.children[..]) {
            (Kind::Parentheses | Kind::Macro { .. }, [child]) => inner = child,
            _ => return draft,
        }
    }
}

fn mark_as_read(draft: &mut Draft) {
    draft.node.is_read = true;
    match (&draft.node.kind, &mut draft.children[..]) {
        (Kind::Parentheses | Kind::Macro { .. }, inner) | (Kind::Conditional, [_, inner @ ..]) => {
            inner.iter_mut().for_each(mark_as_read);
        }
        _ => {}
    }
}
