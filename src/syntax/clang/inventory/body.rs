//! Walks a function's body for what it uses, and for whatever a comparison of two versions could get wrong.

use super::order::{Effects, Place, check_unordered};
use super::sites::is_a_stream;
use super::{Source, type_of};
use crate::syntax::Class;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::inventory::{Definition, Form};
use clang_sys::*;
use std::collections::HashSet;

const MOST_DEPTH: u32 = 1000;

/// What becomes of an expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Value,
    /// Only its address is taken.
    Addressed,
    Subscripted,
}

pub struct Walk<'a> {
    pub source: Source<'a>,
    pub function: Definition,
    /// The variables whose addresses are taken.
    addressed: HashSet<String>,
    depth: u32,
}

pub fn read<'a>(source: Source<'a>, declaration: Cursor<'a>, body: Cursor<'a>, function: Definition) -> Definition {
    let mut walk = Walk { source, function, addressed: HashSet::new(), depth: 0 };
    let mut ahead = vec![body];
    while let Some(cursor) = ahead.pop() {
        if cursor.kind() == CXCursor_UnaryOperator && source.operator(cursor).0 == b"&" {
            walk.addressed.extend(cursor.children().pop().and_then(variable_of).map(Cursor::name));
        }
        ahead.extend(cursor.children());
    }
    let is_shared = |place: &Place| matches!(place, Place::Global(_) | Place::Anywhere);
    walk.function.writes_shared = walk.visit(body, Use::Value).writes.iter().any(is_shared);
    let signature = declaration.signature();
    if signature.contains("...") {
        walk.function.obstacle = Some("takes any number of arguments");
    }
    // CBMC drops the runs that return from a function which is said not to.
    if !declaration.may_return() || ["((weak", "((optimize", "((target"].iter().any(|it| signature.contains(it)) {
        walk.function.doubt = Some("has an attribute that changes its meaning");
    }
    walk.function
}

/// Whether its value is a pointer that is no array's address.
pub fn is_pointer(cursor: Cursor) -> bool {
    let inner = core(cursor);
    !inner.is_array() && (Ty::of(inner).is_pointer() || Ty::of(inner).elements().is_some())
}

/// The declaration of the variable that an lvalue is, or is a part of.
pub fn variable_of(cursor: Cursor) -> Option<Cursor> {
    let cursor = core(cursor);
    match cursor.kind() {
        CXCursor_DeclRefExpr => Some(cursor.referenced()),
        CXCursor_MemberRefExpr => variable_of(cursor.children().pop().filter(|&base| !is_pointer(base))?),
        CXCursor_ArraySubscriptExpr => variable_of(*cursor.children().first().filter(|&&base| core(base).is_array())?),
        _ => None,
    }
}

fn is_null(cursor: Cursor) -> bool {
    match core(cursor) {
        cast if cast.kind() == CXCursor_CStyleCastExpr => cast.children().pop().is_some_and(is_null),
        inner => inner.kind() == CXCursor_IntegerLiteral && inner.value().is_some_and(|it| it.is_zero()),
    }
}

impl<'a> Walk<'a> {
    fn visit(&mut self, cursor: Cursor<'a>, usage: Use) -> Effects {
        self.depth += 1;
        let effects = if self.depth > MOST_DEPTH {
            self.function.obstacle = Some("is nested too deeply");
            Effects::default()
        } else {
            self.look_at(cursor);
            self.effects_of(cursor, usage)
        };
        self.depth -= 1;
        effects
    }

    fn effects_of(&mut self, cursor: Cursor<'a>, usage: Use) -> Effects {
        let (kind, mut children) = (cursor.kind(), cursor.children());
        let is_operator =
            matches!(kind, CXCursor_UnaryOperator | CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator);
        let operator = if is_operator { self.source.operator(cursor).0 } else { b"" };
        let callee = children
            .first()
            .map(|&it| core(it))
            .filter(|it| kind == CXCursor_CallExpr && it.kind() == CXCursor_DeclRefExpr);
        let callee = callee.map(Cursor::referenced).filter(|it| it.kind() == CXCursor_FunctionDecl);
        match kind {
            // The operand of `sizeof` is not evaluated.
            CXCursor_UnaryExpr => children.clear(),
            CXCursor_CallExpr if callee.is_some() => drop(children.remove(0)),
            CXCursor_CallExpr => self.function.obstacle = Some("calls through a pointer"),
            _ => {}
        }
        let (first_site, site) = (self.function.sites.len(), self.site(cursor, operator, usage));
        let has_site = site.is_some();
        self.function.sites.extend(site);
        let use_of = |position: usize, child: Cursor| match (kind, position) {
            (CXCursor_UnaryOperator, _) if operator == b"&" => Use::Addressed,
            (CXCursor_ParenExpr | CXCursor_UnexposedExpr, _) => usage,
            (CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr, 0)
                if usage == Use::Addressed && !is_pointer(child) =>
            {
                usage
            }
            (CXCursor_ArraySubscriptExpr, 0) => Use::Subscripted,
            _ => Use::Value,
        };
        let parts = children.iter().enumerate().map(|(position, &child)| self.visit(child, use_of(position, child)));
        let mut parts = Vec::from_iter(parts);
        let is_assignment = operator == b"=" || kind == CXCursor_CompoundAssignOperator;
        if operator == b"=" && core(children[0]).kind() == CXCursor_DeclRefExpr && parts[1].writes.is_empty() {
            // The store comes after any call.
            parts[0].reads.clear();
        }
        let is_ordered = match kind {
            CXCursor_BinaryOperator => matches!(operator, b"&&" | b"||" | b","),
            CXCursor_ConditionalOperator => true,
            _ => !cursor.is_expression(),
        };
        if !is_ordered {
            check_unordered(&parts, &mut self.function);
        }
        let mut effects = Effects::joined(parts);
        let is_lvalue = matches!(kind, CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr)
            || kind == CXCursor_UnaryOperator && operator == b"*";
        let is_constant = kind == CXCursor_DeclRefExpr && cursor.referenced().kind() == CXCursor_EnumConstantDecl;
        effects.reads.extend((is_lvalue && !is_constant).then(|| self.place_of(cursor)));
        if is_assignment || matches!(operator, b"++" | b"--") {
            effects.writes.insert(self.place_of(children[0]));
            if variable_of(children[0]).is_some_and(is_a_stream) {
                self.function.doubt = Some("replaces a standard stream");
            }
        }
        effects.calls.extend(callee.map(Cursor::name));
        self.function.calls.extend(callee.map(Cursor::name));
        let moves = matches!(operator, b"+" | b"-" | b"+=" | b"-=" | b"++" | b"--" | b"<" | b">" | b"<=" | b">=");
        let compares = matches!(operator, b"==" | b"!=") && !children.iter().any(|&it| is_null(it));
        self.function.computes_with_pointers |= (moves || compares || kind == CXCursor_ArraySubscriptExpr)
            && children
                .iter()
                .any(|&it| if is_operator { Ty::of(it).is_pointer() || is_pointer(it) } else { is_pointer(it) });
        // A constant may stand where only a constant can.
        if has_site && effects.are_none() && cursor.value().is_some() {
            self.function.sites.remove(first_site);
        }
        effects
    }

    fn place_of(&self, lvalue: Cursor) -> Place {
        match variable_of(lvalue) {
            None => Place::Anywhere,
            Some(variable) if variable.is_global() => Place::Global(variable.name()),
            Some(variable) if self.addressed.contains(&variable.name()) || !Ty::of(variable).is_scalar() => {
                Place::Exposed(variable.name())
            }
            Some(variable) => Place::Private(variable.name()),
        }
    }

    /// Notes what one node says by itself.
    fn look_at(&mut self, cursor: Cursor<'a>) {
        let is_designated =
            matches!(self.source.markers.code.get(self.source.span(cursor).start as usize), Some(b'.' | b'['));
        let (function, ty, last) = (&mut self.function, Ty::of(cursor), cursor.children().pop());
        let mut doubt = |why| function.doubt = Some(why);
        match cursor.kind() {
            CXCursor_VarDecl if cursor.is_global() => {}
            CXCursor_VarDecl if cursor.has_static_storage() && !ty.is_const() && !ty.innermost().is_const() => {
                function.obstacle = Some("keeps state in a static variable of its own");
            }
            CXCursor_VarDecl if cursor.has_attributes() => doubt("has a variable with an attribute"),
            CXCursor_VarDecl if cursor.has_static_storage() && type_of(ty).has_pointers() => {
                doubt("has a static variable that holds pointers")
            }
            CXCursor_VarDecl if !cursor.has_static_storage() && !cursor.has_initialiser() => {
                let line = self.source.markers.place(cursor.named_at().1).1;
                function.unset.push((line, cursor.name(), type_of(ty)));
            }
            CXCursor_DeclRefExpr if cursor.referenced().is_global() => drop(function.globals.insert(cursor.name())),
            CXCursor_DeclRefExpr if cursor.referenced().kind() == CXCursor_FunctionDecl => {
                function.obstacle = Some("takes the address of a function");
            }
            CXCursor_ReturnStmt => function.returns_a_value |= last.is_some(),
            CXCursor_AsmStmt | CXCursor_IndirectGotoStmt => doubt("has assembly or a computed jump"),
            // libclang shows the first operand of `a ?: b` three times, and nothing of what such a builtin does.
            CXCursor_UnexposedExpr if cursor.children().len() > 1 && !is_designated => {
                function.obstacle = Some("uses a builtin or an extension that libclang does not show");
            }
            CXCursor_CStyleCastExpr | CXCursor_UnexposedExpr if !ty.is_void() && !last.is_some_and(is_null) => {
                let is_address = |it: Ty| it.is_pointer() || it.elements().is_some();
                let from = last.filter(|it| it.is_expression()).map(Ty::of);
                if from.is_some_and(|from| is_address(from) != is_address(ty)) && cursor.ty().class != Class::Bool {
                    doubt("converts between a pointer and a number");
                }
                function.computes_with_pointers |= cursor.kind() == CXCursor_CStyleCastExpr && ty.is_pointer();
            }
            CXCursor_MemberRefExpr
                if cursor.ty().class == Class::Enum && Entity(cursor.referenced()).is_bit_field() =>
            {
                doubt("has an enum in a bit-field")
            }
            CXCursor_MemberRefExpr
                if matches!(cursor.ty().class, Class::Integer { bits: 33.., .. })
                    && Entity(cursor.referenced()).is_bit_field() =>
            {
                doubt("has a bit-field that may be wider than an `int`")
            }
            CXCursor_UnaryExpr if cursor.value().is_none() => doubt("takes the size of an array of variable length"),
            CXCursor_GenericSelectionExpr => doubt("has `_Generic`"),
            _ => {}
        }
        if cursor.is_expression() || cursor.kind() == CXCursor_VarDecl {
            let class = cursor.ty().class;
            let is_odd = class == Class::Other && !ty.is_void() && !ty.is_compound()
                || matches!(class, Class::Integer { bits: 65.., .. })
                || class == Class::Enum && cursor.exact_type().declared_by().has_attributes()
                || ty.class().is_some_and(|it| it.kind() == CXCursor_UnionDecl)
                || ty.is_volatile();
            let is_variable_length =
                cursor.kind() == CXCursor_VarDecl && matches!(type_of(ty).form, Form::Array(_, None));
            match class {
                Class::Float { .. } => function.doubt = Some("computes with floating point"),
                _ if is_odd => function.doubt = Some("uses a union, or a volatile, atomic or unusual type"),
                _ if is_variable_length => function.doubt = Some("has an array of variable length"),
                _ => {}
            }
        }
    }
}
