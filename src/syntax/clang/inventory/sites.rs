//! Finds the expressions that may be undefined, and the calls.

use super::body::{Use, Walk, is_pointer, variable_of};
use super::type_of;
use crate::syntax::Class;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::inventory::{Argument, Arithmetic, Shape, Site};
use clang_sys::*;

impl<'a> Walk<'a> {
    pub fn site(&mut self, cursor: Cursor<'a>, operator: &[u8], usage: Use) -> Option<Site> {
        let (children, span) = (cursor.children(), |it| self.source.span(it));
        let is_named = |pointer: Cursor| is_pointer(pointer) && core(pointer).kind() == CXCursor_DeclRefExpr;
        // An address may be one past the end, and so may a row of an array that is used as one.
        let is_accessed = usage == Use::Subscripted || usage == Use::Value && !cursor.is_array();
        match (cursor.kind(), &children[..]) {
            (CXCursor_ArraySubscriptExpr, &[base, index]) if is_accessed && is_named(base) => {
                Some(Site::Offset(span(index), core(base).name()))
            }
            (CXCursor_ArraySubscriptExpr, &[base, index]) if is_accessed && core(base).is_array() => {
                if is_last_member(core(base)) && variable_of(base).is_none() {
                    self.function.doubt = Some("indexes a struct's last array, behind which more may be allocated");
                }
                // Old programs allocate more behind a struct's last array of one element.
                let is_true = |&length: &u64| length > 1 || core(base).kind() != CXCursor_MemberRefExpr;
                Some(Site::Below(span(index), Ty::of(core(base)).elements()?.1.filter(is_true)?))
            }
            (CXCursor_MemberRefExpr, &[base]) if is_accessed && is_named(base) => {
                Some(Site::Followed(span(core(base))))
            }
            (CXCursor_UnaryOperator, &[base]) if operator == b"*" && is_accessed && is_named(base) => {
                Some(Site::Followed(span(core(base))))
            }
            (CXCursor_UnexposedExpr | CXCursor_CStyleCastExpr, &[.., from])
                if from.is_expression() && from.ty().class == Class::Enum =>
            {
                match cursor.ty().class {
                    Class::Integer { bits: ..=32, .. } => {
                        Some(Site::Converted(span(from), type_of(Ty::of(cursor)).spelling))
                    }
                    Class::Integer { .. } => self.doubt("widens an enum"),
                    _ => None,
                }
            }
            (CXCursor_CallExpr, &[callee, ref arguments @ ..]) => self.call(cursor, callee, arguments),
            (_, &[left, distance]) if matches!(operator, b"<<" | b">>" | b"<<=" | b">>=") => match left.ty().class {
                Class::Integer { bits, signed } => {
                    if operator.starts_with(b"<<") && (signed || bits < 32) && cursor.value().is_none() {
                        self.function.doubt = Some("shifts a signed number left, which may overflow");
                    }
                    Some(Site::Below(span(distance), bits.max(32).into()))
                }
                _ => self.doubt("shifts an enum or a truth value"),
            },
            _ => self.arithmetic(cursor, operator, &children).map(Site::Arithmetic),
        }
    }

    fn doubt<T>(&mut self, why: &'static str) -> Option<T> {
        self.function.doubt = Some(why);
        None
    }

    fn arithmetic(&mut self, cursor: Cursor, operator: &[u8], operands: &[Cursor]) -> Option<Arithmetic> {
        let (whole, place, first) = (self.source.span(cursor), self.source.operator(cursor).1, *operands.first()?);
        let spelling = |cursor| type_of(Ty::of(cursor)).spelling;
        let (shape, typed) = match (operator, operands) {
            (b"+" | b"-" | b"*" | b"/" | b"%", [_, _]) if !Ty::of(first).is_pointer() && !is_pointer(first) => {
                (Shape::Binary, cursor)
            }
            (b"-", [_]) => (Shape::Negation, cursor),
            (b"+=" | b"-=" | b"*=" | b"/=" | b"%=", &[_, value]) if !is_pointer(first) => {
                (Shape::Assignment(spelling(first)), value)
            }
            (b"++" | b"--", _) => (Shape::Step(place.start == whole.start), cursor),
            _ => return None,
        };
        let target = core(first);
        let is_bit_field = target.kind() == CXCursor_MemberRefExpr && Entity(target.referenced()).is_bit_field();
        if matches!(shape, Shape::Assignment(_) | Shape::Step(_)) && (is_bit_field || first.ty().class == Class::Enum) {
            return self.doubt("updates an enum or a bit-field");
        }
        let (Class::Integer { bits: 32..=64, signed }, operation) = (typed.ty().class, char::from(operator[0])) else {
            return None;
        };
        let found = Arithmetic { whole, operator: place, operation, ty: spelling(typed), is_signed: signed, shape };
        (signed || matches!(operation, '/' | '%')).then_some(found)
    }

    fn call(&mut self, cursor: Cursor, callee: Cursor, arguments: &[Cursor]) -> Option<Site> {
        let declaration = core(callee).referenced();
        let is_plain = |it: &Cursor| {
            matches!(it.ty().class, Class::Integer { bits: 32, .. } | Class::Enum | Class::Pointer { .. })
        };
        if !Ty::of(declaration).is_function() && !arguments.iter().all(is_plain) {
            self.doubt::<()>("passes more than an `int` without a prototype");
        }
        let span = |it: Cursor| self.source.span(it);
        let argument = |&it: &Cursor| Argument { span: span(it), ty: type_of(Ty::of(it)), is_fixed: is_fixed(it) };
        Some(Site::Call {
            whole: span(cursor),
            callee: span(callee),
            name: declaration.name(),
            result: type_of(Ty::of(cursor)),
            arguments: arguments.iter().map(argument).collect(),
        })
    }
}

fn is_last_member(cursor: Cursor) -> bool {
    let members = cursor.referenced().owner().into_iter().flat_map(Cursor::children);
    let last = members.into_iter().rfind(|it| it.kind() == CXCursor_FieldDecl);
    cursor.kind() == CXCursor_MemberRefExpr && last.is_none_or(|last| last.name() == cursor.name())
}

pub fn is_a_stream(variable: Cursor) -> bool {
    variable.is_global() && ["stdin", "stdout", "stderr"].contains(&variable.name().as_str())
}

fn is_fixed(cursor: Cursor) -> bool {
    let inner = core(cursor);
    match (inner.kind(), &inner.children()[..]) {
        (CXCursor_StringLiteral, _) => true,
        (CXCursor_ConditionalOperator, &[_, one, other]) => is_fixed(one) && is_fixed(other),
        (CXCursor_DeclRefExpr, _) => is_a_stream(inner.referenced()),
        _ => false,
    }
}
