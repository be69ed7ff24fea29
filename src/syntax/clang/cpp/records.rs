//! Describes classes, their members and free functions.

use super::abilities;
use super::cursors::{self, entity, is_function, is_record};
use super::survey::Project;
use crate::syntax::clang::api::{Cursor, Quality};
use crate::syntax::entities::{Access, Base, Entities, Entity, Member, MemberKind, Record, Slot};
use clang_sys::*;

pub struct Records<'a> {
    project: Project<'a>,
}

impl<'a> Records<'a> {
    pub fn new(project: Project<'a>) -> Records<'a> {
        Records { project }
    }

    pub fn note(&mut self, declaration: Cursor, entities: &mut Entities) {
        if is_record(declaration) {
            self.note_class(declaration, entities);
        } else if is_function(declaration) || declaration.kind() == CXCursor_FieldDecl {
            let known = entities.members.entry(entity(declaration)).or_insert_with(|| member(declaration));
            known.declarations.extend(self.project.place_of(declaration));
        }
    }

    fn note_class(&self, class: Cursor, entities: &mut Entities) {
        if !class.is(Quality::Definition) || entities.records.contains_key(&entity(class)) {
            return;
        }
        let (mut bases, mut members) = (Vec::new(), Vec::new());
        for child in class.children() {
            if child.kind() == CXCursor_CXXBaseSpecifier {
                let ty = child.exact_type();
                let (record, abilities) = (entity(ty.declared_by()), abilities::of_type(ty));
                bases.push(Base { record, access: child.access(), abilities });
                // A template can have an instance of itself as its base.
                if ty.kind() == CXType_Record {
                    self.note_class(ty.declared_by(), entities);
                }
            } else if child.is_declaration() && !child.name().is_empty() {
                members.push(entity(child));
                entities.members.entry(entity(child)).or_insert_with(|| member(child));
            }
        }
        let is_open = |scope: Cursor| scope.access() == Access::Public && scope.pattern().is_none();
        let record = Record {
            name: cursors::qualified_name(class),
            package: String::new(),
            end: class.written_at().and_then(|(file, span)| self.project.place(file, span.end.checked_sub(1)?)),
            bases,
            members,
            is_abstract: class.is(Quality::Abstract),
            is_interface: false,
            is_nameable: !class.name().is_empty()
                && !cursors::is_in_template(class)
                && cursors::scopes(class).all(is_open),
            abilities: abilities::of_type(class.exact_type()),
        };
        entities.records.insert(entity(class), record);
    }
}

fn member(declaration: Cursor) -> Member {
    let ty = declaration.exact_type();
    let kind = match declaration.kind_of_instances() {
        CXCursor_FieldDecl => {
            MemberKind::Field { type_name: declaration.type_as_written(), abilities: abilities::of_type(ty) }
        }
        CXCursor_Constructor => MemberKind::Constructor,
        CXCursor_Destructor => MemberKind::Destructor,
        _ if is_function(declaration) => MemberKind::Function,
        _ => MemberKind::Other,
    };
    let with_default = |it: Cursor| Slot {
        has_default: cursors::declarator(it).initialiser.is_some(),
        ..cursors::slot(it.exact_type())
    };
    let owner = declaration.owner().filter(|&owner| is_record(owner));
    let is_odd = matches!(declaration.kind(), CXCursor_FunctionTemplate | CXCursor_UsingDeclaration);
    Member {
        entity: entity(declaration),
        name: if owner.is_some() { declaration.name() } else { cursors::qualified_name(declaration) },
        owner: owner.map_or(Entity::NONE, entity),
        kind,
        access: declaration.access(),
        signature: Entity::named(ty.spelling().trim_end_matches(" noexcept")),
        value: if is_function(declaration) {
            cursors::slot(declaration.exact_result())
        } else {
            with_default(declaration)
        },
        parameters: cursors::parameters(declaration).into_iter().map(with_default).collect(),
        is_const: declaration.is(Quality::Const),
        is_static: declaration.is(Quality::Static),
        is_virtual: declaration.is(Quality::Virtual),
        is_pure: declaration.is(Quality::Pure),
        is_odd: is_odd || ty.is_variadic() || declaration.is(Quality::Deleted),
        declarations: Default::default(),
    }
}
