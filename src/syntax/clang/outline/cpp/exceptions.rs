//! `throw`, `try` and `catch`, and the types by which they find each other.

use super::expressions::Use;
use super::functions::{Part, routine_of};
use super::names::is_standard;
use super::statements::scoped;
use super::temporaries::Owner;
use super::{Reader, find_within};
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::outline::{Code, Exception, Thrown};
use clang_sys::*;

impl<'a> Reader<'a> {
    pub(super) fn throw(&mut self, operand: Option<Cursor<'a>>) -> Code {
        let Some(operand) = operand else {
            return Code::Throw(if self.frame.knows_exception { Thrown::Again } else { Thrown::Unknown });
        };
        self.claim(operand, Owner::Object);
        let (code, ty) = (self.expression(operand, Use::Bound), self.exception(Ty::of(operand)));
        Code::sequence([code, Code::Throw(Thrown::Type(ty))])
    }

    pub(super) fn try_block(&mut self, cursor: Cursor<'a>) -> Code {
        let (mut types, mut parts) = (Vec::new(), Vec::new());
        for child in cursor.children() {
            if child.kind() == CXCursor_CXXCatchStmt {
                let variable = child.children().into_iter().find(|it| it.kind() == CXCursor_VarDecl).map(Entity);
                let caught = variable.map(|it| if it.ty().is_reference() { it.ty().target() } else { it.ty() });
                types.push(caught.map(|ty| self.exception(ty)));
                parts.push(self.handler(child, variable));
            } else {
                parts.push(self.statement(child));
            }
        }
        Code::Try(types, parts)
    }

    fn handler(&mut self, cursor: Cursor<'a>, variable: Option<Entity<'a>>) -> Code {
        let is_latest = find_within(cursor, &mut |it| it.kind() == CXCursor_CXXTryStmt).is_none();
        let outer = std::mem::replace(&mut self.frame.knows_exception, is_latest);
        let mut items = Vec::from_iter(variable.and_then(|it| self.implied(|reader| reader.variable(it, None))));
        items.extend(cursor.children().pop().map(|body| self.statement(body).into()));
        self.frame.knows_exception = outer;
        Code::Scope(None, Box::new([scoped(items), Code::Dispose(is_latest), Code::Dispose(false)]))
    }

    fn exception(&mut self, ty: Ty<'a>) -> u32 {
        let id = self.type_id(ty);
        if let Some(known) = self.cpp.exceptions.iter().position(|it| it.id == id) {
            return known as u32;
        }
        let mut exception = Exception { id, is_pointer: ty.is_pointer(), ..Exception::default() };
        if let Some(class) = ty.class() {
            let ancestry = self.ancestry(class);
            let is_alone = |base: Entity<'a>| ancestry.known.iter().filter(|(other, _)| *other == base).count() == 1;
            let base = |&(base, is_public): &(Entity<'a>, bool)| (self.type_id(base.ty()), is_public && is_alone(base));
            exception.bases = ancestry.known.iter().map(base).collect();
            exception.may_have_other_bases = !ancestry.possible.is_empty();
            exception.is_standard = is_standard(class) && self.mentioned(ty).is_empty();
            let disposal = self.hidden(class, Part::Disposal, |reader| reader.destroy_class(class, true));
            exception.destroyer = routine_of(&disposal).filter(|_| self.leads_back(&disposal));
        }
        self.cpp.exceptions.push(exception);
        self.cpp.exceptions.len() as u32 - 1
    }

    /// The same in all units that can mean this type, and without `const`.
    fn type_id(&self, ty: Ty<'a>) -> String {
        match ty.class() {
            Some(class) if class.is_external() => class.ty().spelling(),
            Some(class) => format!("{} at {}", class.ty().spelling(), self.place(class.first().offset())),
            None if ty.is_pointer() => ty.spelling(),
            None => ty.spelling().replace("const ", "").replace("volatile ", ""),
        }
    }
}
