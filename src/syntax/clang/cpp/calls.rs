//! Lowers calls. To libclang, so are constructions, overloaded operators and conversions that nobody wrote.

use super::Lowering;
use super::cursors::{self, entity};
use super::overloads::Overloads;
use crate::error::Result;
use crate::model::Span;
use crate::syntax::clang::api::Cursor;
use crate::syntax::clang::lower::Draft;
use crate::syntax::operators::BinaryOp;
use crate::syntax::tree::Kind;
use clang_sys::*;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(self, cursor: Cursor<'a>, span: Span, operands: &[Cursor<'a>]) -> Result<Draft> {
        let (callee, arguments) = (cursor.referenced(), cursor.call_arguments());
        let Some(arguments) = arguments.filter(|_| callee.kind() != CXCursor_Constructor) else {
            return self.construction(cursor, span, operands);
        };
        // An operator's function is listed behind its first operand.
        let is_operator = operands.len() > 1 && arguments.first().is_some_and(|first| first.has_extent_of(operands[0]));
        let name = callee.name();
        let mut draft = match operands {
            _ if name.starts_with("operator\"\"") => Draft::new(Kind::Call { returns: true }, span, Vec::new()),
            [method] if callee.kind() == CXCursor_ConversionFunction && method.has_extent_of(cursor) => {
                match cursors::operands(*method).0[..] {
                    [object] => self.conversion(object)?,
                    _ => Draft::new(Kind::OtherExpression, span, Vec::new()),
                }
            }
            [object, ..] if is_operator && name == "operator->" => self.conversion(*object)?,
            _ if is_operator && name != "operator()" => {
                let written = if matches!(&*name, "operator++" | "operator--") { &arguments[..1] } else { &arguments };
                let mut draft = self.operator(span, written, self.survey.overloads.other_operators(callee, cursor))?;
                let has_object = usize::from(callee.kind() == CXCursor_CXXMethod);
                self.note_arguments(&mut draft.children, has_object, callee);
                draft.children.iter_mut().for_each(|operand| operand.node.facts.type_matters = true);
                draft
            }
            _ => {
                let mut children = self.operands(if is_operator { &arguments } else { operands }, span)?;
                self.note_arguments(&mut children, 1, callee);
                Draft::new(Kind::Call { returns: self.common.returns(callee) }, span, children)
            }
        };
        draft.node.facts.entity = entity(callee);
        Ok(draft)
    }

    /// `a != b` or `a < b` that means something of `a == b` or `a <=> b`.
    pub(super) fn rewritten_comparison(self, meaning: Cursor<'a>, span: Span) -> Result<Draft> {
        let mut ahead = vec![meaning];
        while let Some(cursor) = ahead.pop() {
            match (Overloads::rewritten(&cursor.referenced().name()), cursor.call_arguments()) {
                (Some(others), Some(operands)) => {
                    let mut draft = self.operator(span, &operands, others)?;
                    draft.children.iter_mut().for_each(|operand| operand.node.facts.type_matters = true);
                    return Ok(draft);
                }
                _ => ahead.extend(cursor.children().into_iter().rev()),
            }
        }
        Ok(Draft::new(Kind::OtherExpression, span, Vec::new()))
    }

    /// Braces, or the parentheses of an initialisation.
    pub(super) fn list(self, span: Span, elements: &[Cursor<'a>], constructor: Option<Cursor<'a>>) -> Result<Draft> {
        let mut children = self.operands(elements, span)?;
        let in_braces = self.common.layout.first_word(span) == b"{";
        if let Some(constructor) = constructor {
            self.note_arguments(&mut children, 0, constructor);
        }
        for child in &mut children {
            child.node.facts.cannot_narrow = in_braces;
            child.node.facts.type_matters |= in_braces || constructor.is_none();
        }
        let mut draft = Draft::new(Kind::List, span, children);
        draft.node.facts.entity = constructor.map(entity).unwrap_or_default();
        Ok(draft)
    }

    /// It has no span if nothing of it is written, as in `T object;`.
    fn construction(self, cursor: Cursor<'a>, span: Span, arguments: &[Cursor<'a>]) -> Result<Draft> {
        let constructor = Some(cursor.referenced()).filter(|it| it.kind() == CXCursor_Constructor);
        let brackets = self.common.layout.brackets_to(span.end).filter(|it| span.contains(*it));
        let mut written = Vec::from_iter(arguments.iter().copied().filter(|it| it.written_at().is_some()));
        let list = match (&written[..], brackets) {
            (&[only], _) if self.common.span(only).end == span.end => {
                let mut conversion = self.conversion(only)?;
                constructor.into_iter().for_each(|it| self.note_arguments(&mut conversion.children, 0, it));
                match conversion.children.pop_if(|only| only.node.kind == Kind::List) {
                    Some(list) => list,
                    None => return Ok(conversion),
                }
            }
            (_, Some(brackets)) => {
                written.retain(|&it| constructor.is_some() || self.common.span(it).start > brackets.start);
                self.list(brackets, &written, constructor)?
            }
            // It comes from a macro, whose arguments may be among its own.
            ([_, ..], None) => return Ok(Draft::new(Kind::Construct, span, self.operands(&written, span)?)),
            ([], None) => return Ok(Draft::new(Kind::Construct, Span::default(), Vec::new())),
        };
        let names_its_type =
            cursor.children().iter().any(|it| matches!(it.kind(), CXCursor_TypeRef | CXCursor_TemplateRef));
        Ok(if names_its_type && span.start < list.node.span.start {
            Draft::new(Kind::Construct, span, vec![list])
        } else {
            list
        })
    }

    fn conversion(self, operand: Cursor<'a>) -> Result<Draft> {
        let mut operand = self.nested_expression(operand)?;
        if operand.node.kind == Kind::Conversion {
            return Ok(operand);
        }
        operand.node.facts.type_matters = true;
        Ok(Draft::new(Kind::Conversion, operand.node.span, vec![operand]))
    }

    fn operator(self, span: Span, operands: &[Cursor<'a>], others: Vec<BinaryOp>) -> Result<Draft> {
        let mut children = self.operands(operands, span)?;
        children.sort_by_key(|child| child.node.span.start);
        Ok(Draft::new(Kind::Overloaded { like: Box::new(Kind::OtherExpression), others }, span, children))
    }

    /// The arguments are the children from `first` on.
    fn note_arguments(self, children: &mut [Draft], first: usize, callee: Cursor<'a>) {
        let overloads = &self.survey.overloads;
        if children.len() <= first || !overloads.depends_on_types(callee) {
            return;
        }
        for (position, argument) in children[first..].iter_mut().enumerate() {
            argument.node.facts.type_matters = true;
            argument.node.facts.zero_is_null =
                argument.node.value.is_some() && overloads.takes_pointer(callee, position);
        }
    }
}
