//! The destruction of an object: the destructor's body, and then its members and bases in reverse.

use super::Reader;
use super::calls::Invocation;
use super::classes::Base;
use super::construction::for_elements;
use super::functions::Part;
use super::names::is_standard;
use crate::syntax::clang::api::{Entity, Ty};
use crate::syntax::outline::{Call, Code, Origin, Traits};
use clang_sys::*;

fn is_provided_destructor(function: &&Entity) -> bool {
    function.kind() == CXCursor_Destructor && !function.first().is_defaulted() && !function.is_deleted()
}

/// What stands for the symbol of a class's destructor, which an implicit one lacks.
fn family(class_name: &str) -> String {
    format!("~{class_name}")
}

impl<'a> Reader<'a> {
    /// A complete object whose type is known, or an array of them.
    pub(super) fn destroy(&mut self, ty: Ty<'a>) -> Code {
        ty.innermost().class().map_or(Code::NOTHING, |class| for_elements(ty, self.destroy_class(class, true)))
    }

    pub(super) fn destroy_class(&mut self, class: Entity<'a>, is_complete: bool) -> Code {
        let invocation = self.destruction(class, is_complete);
        self.untapped(invocation)
    }

    pub(super) fn destruction(&mut self, class: Entity<'a>, is_complete: bool) -> Invocation {
        let (members, ruin) = (self.class(class), self.ruin(class, is_complete));
        match (
            members.methods.iter().find(is_provided_destructor),
            members.declared.iter().find(is_provided_destructor),
        ) {
            (Some(&destructor), _) if self.owns(destructor) => {
                let Invocation { code, outside } = self.invoke(destructor, Call::default(), false);
                Invocation { code: code.finally(ruin), outside }
            }
            (Some(&destructor), _) => {
                let code = self.library_code(destructor, Call::default());
                self.as_event(destructor, Code::sequence([code, ruin]))
            }
            // The library has compiled this instance beforehand.
            (None, Some(&declared)) if !self.owns(class) => {
                let code = self.opaque(self.library_of(class), true);
                self.as_event(declared, Code::sequence([code, ruin]))
            }
            _ => ruin.into(),
        }
    }

    pub(super) fn destructor_body(&mut self, class: Entity<'a>) -> Code {
        let Some(&destructor) = self.class(class).methods.iter().find(is_provided_destructor) else {
            return Code::NOTHING;
        };
        let invocation = self.invoke(destructor, Call::default(), false);
        self.untapped(invocation)
    }

    /// An object that is known by a pointer, so that it may be of a derived class.
    pub(super) fn destroy_dynamic(&mut self, class: Entity<'a>) -> Code {
        if !self.has_virtual_destructor(class) {
            return self.destroy_class(class, true);
        }
        self.reports += 1;
        let (name, own) = (family(&self.qualified(class)), self.destroy_class(class, true));
        let is_abstract = class.definition().is_some_and(Entity::is_abstract);
        match self.owns(class) {
            true if is_abstract => Code::Dispatch(name, Box::new(own)),
            true => Code::any_of([own, Code::Dispatch(name, Box::new(Code::Stop))]),
            false => Code::any_of([
                own,
                Code::Dispatch(name, Box::new(Code::Stop)),
                self.opaque(self.library_of(class), true),
            ]),
        }
    }

    /// What follows the destructor's body.
    pub(super) fn ruin(&mut self, class: Entity<'a>, is_complete: bool) -> Code {
        let is_complete = is_complete && !self.virtual_bases(class).is_empty();
        self.hidden(class, Part::Ruin(is_complete), |reader| {
            let (members, mut steps) = (reader.class(class), Vec::new());
            for field in members.fields.iter().rev().filter(|_| class.kind() != CXCursor_UnionDecl) {
                steps.push(reader.destroy(field.ty()));
            }
            for base in members.bases.iter().rev() {
                steps.push(match base {
                    Base::Known { is_virtual: true, .. } => continue,
                    Base::Known { class, .. } => reader.destroy_class(*class, false),
                    Base::Unknown(candidates) => reader.destroy_any(&candidates.classes),
                });
            }
            steps.extend(is_complete.then(|| reader.ruin_of_virtual_bases(class)));
            // The others are destroyed even if one throws.
            steps.into_iter().reduce(Code::finally).unwrap_or(Code::NOTHING)
        })
    }

    pub(super) fn ruin_of_virtual_bases(&mut self, class: Entity<'a>) -> Code {
        let bases = self.virtual_bases(class).into_iter().rev();
        Code::sequence(Vec::from_iter(bases.map(|base| self.destroy_class(base, false))))
    }

    pub(super) fn destroy_any(&mut self, classes: &[Entity<'a>]) -> Code {
        Code::any_of(Vec::from_iter(classes.iter().map(|&class| self.destroy_class(class, true)))).repeated()
    }

    /// Adds the function that a base's virtual destructor leads to, unless the project has written one.
    pub(super) fn destructor_override(&mut self, class: Entity<'a>) -> Code {
        let members = self.class(class);
        let is_written = members.methods.iter().filter(is_provided_destructor).any(|&it| self.owns(it));
        if is_written || members.bases.is_empty() || !self.has_virtual_destructor(class) {
            return Code::NOTHING;
        }
        // It must be there even if it does nothing, or only the other overrides would seem possible.
        if self.owns(class) {
            self.routine(class, Part::Override);
        }
        self.hidden(class, Part::Override, |reader| reader.destroy_class(class, true))
    }

    pub(super) fn as_destructor_override(&mut self, class: Entity<'a>) -> Traits {
        if !self.has_virtual_destructor(class) {
            return Traits::default();
        }
        let ancestry = self.ancestry(class);
        let known = || ancestry.known.iter().map(|(base, _)| *base);
        let names = known().map(|base| self.qualified(base)).chain(ancestry.possible.iter().cloned());
        let overrides = names.map(|name| family(&name)).collect();
        let bases: Vec<Entity> = known().filter(|&base| self.has_virtual_destructor(base)).collect();
        Traits { is_virtual: true, overrides, known_to: self.library_behind(bases.into_iter()), ..Traits::default() }
    }

    fn has_virtual_destructor(&mut self, class: Entity<'a>) -> bool {
        self.may_have(class, |it| it.kind() == CXCursor_Destructor && it.is_virtual())
    }

    pub(super) fn library_of(&self, class: Entity) -> Origin {
        if is_standard(class) { Origin::Standard } else { Origin::Other }
    }
}
