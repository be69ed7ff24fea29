//! Whether an object can be made from nothing, copied and assigned to. libclang shows only what a class declares.

use super::cursors::{self, is_record, parameters};
use crate::syntax::clang::api::{Cursor, ExactType, Quality};
use crate::syntax::entities::{Abilities, Access, Passing};
use clang_sys::*;

const ALL: Abilities = Abilities { default: true, copy: true, assign: true };

/// How many classes deep members and bases are followed.
const DEPTH: u32 = 3;

pub fn of_type(ty: ExactType) -> Abilities {
    within(ty, DEPTH)
}

fn both(one: Abilities, other: Abilities) -> Abilities {
    Abilities {
        default: one.default && other.default,
        copy: one.copy && other.copy,
        assign: one.assign && other.assign,
    }
}

fn within(ty: ExactType, depth: u32) -> Abilities {
    let is_mutable = !ty.outline().is_const;
    let own = Abilities { default: is_mutable, copy: true, assign: is_mutable };
    match (ty.kind(), ty.element()) {
        (CXType_LValueReference, _) => Abilities { copy: true, ..Abilities::default() },
        (CXType_RValueReference, _) => Abilities::default(),
        (_, Some(element)) => both(own, within(element, depth)),
        _ if depth == 0 || !is_record(ty.declared_by()) => own,
        _ => {
            // A container declares that it can be copied, whatever it holds.
            let mut arguments = ty.template_arguments().into_iter().filter(|it| it.kind() == CXType_Record);
            let held = arguments.all(|it| within(it, depth - 1).copy);
            both(of_class(ty.declared_by(), depth), Abilities { default: true, copy: held, assign: held && is_mutable })
        }
    }
}

fn of_class(class: Cursor, depth: u32) -> Abilities {
    let members = class.pattern().and_then(Cursor::defined_by).unwrap_or(class).children();
    let part = |member: &Cursor| match member.kind() {
        CXCursor_FieldDecl | CXCursor_CXXBaseSpecifier => {
            let own = within(member.exact_type(), depth - 1);
            Some(Abilities { default: own.default || cursors::declarator(*member).initialiser.is_some(), ..own })
        }
        _ => None,
    };
    let implicit = members.iter().filter_map(part).fold(ALL, both);
    let is_usable = |it: &Cursor| !it.is(Quality::Deleted) && it.access() != Access::Private;
    let constructors = || members.iter().filter(|it| it.kind_of_instances() == CXCursor_Constructor);
    let needs_nothing = |it: &&Cursor| parameters(**it).iter().all(|&it| cursors::declarator(it).initialiser.is_some());
    let own_name = |it: Cursor| it.exact_type().pointee().declared_by().name() == class.name();
    let assignment = |passing| {
        let takes_own = |it: Cursor| cursors::slot(it.exact_type()).passing == passing && own_name(it);
        let is_assignment = |it: &&Cursor| it.kind() == CXCursor_CXXMethod && it.name() == "operator=";
        members.iter().filter(is_assignment).find(|it| parameters(**it).into_iter().all(takes_own))
    };
    let only_moves = constructors().any(|it| it.is(Quality::MoveConstructor)) || assignment(Passing::Moved).is_some();
    Abilities {
        default: match constructors().next() {
            Some(_) => constructors().filter(needs_nothing).any(is_usable),
            None => implicit.default,
        },
        copy: constructors().find(|it| it.is(Quality::CopyConstructor)).map_or(implicit.copy && !only_moves, is_usable),
        assign: assignment(Passing::Reference).map_or(implicit.assign && !only_moves, is_usable),
    }
}
