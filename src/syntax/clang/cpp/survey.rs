//! One walk through the project's part of a unit, for all that a single declaration does not tell.

use super::cursors::{self, entity, is_function, is_record};
use super::demands::Demands;
use super::overloads::Overloads;
use super::records::Records;
use crate::syntax::clang::api::{Cursor, File, Quality};
use crate::syntax::entities::{Entities, Entity, Passing, Place};
use bstr::BString;
use clang_sys::*;
use std::collections::{BTreeSet, HashSet};

/// Metaprograms can have thousands.
const MOST_INSTANCES: usize = 2_000;

/// The project's files in a unit, each with its path and text.
#[derive(Clone, Copy)]
pub struct Project<'a>(&'a [(File<'a>, &'a BString, &'a [u8])]);

impl<'a> Project<'a> {
    pub fn place(self, file: File, offset: u32) -> Option<Place> {
        self.0.iter().find(|(own, ..)| *own == file).map(|&(_, path, _)| (path.clone(), offset))
    }

    pub fn place_of(self, cursor: Cursor) -> Option<Place> {
        let (file, offset) = cursor.named_at();
        self.place(file, offset)
    }

    pub fn text_of(self, cursor: Cursor) -> Option<&'a [u8]> {
        let (file, span) = cursor.written_at()?;
        self.0.iter().find(|(own, ..)| *own == file)?.2.get(span.range())
    }
}

pub struct Survey<'a> {
    pub entities: Entities,
    pub(super) overloads: Overloads<'a>,
    /// All outside functions that get a tree, in the order in which the compiler meets them.
    declarations: Vec<Cursor<'a>>,
    /// Of the project's templates. Those that only a library's template or the compiler calls are not found.
    instances: Vec<(File<'a>, u32, Cursor<'a>)>,
}

impl<'a> Survey<'a> {
    pub fn of(top: &[Cursor<'a>], files: &[(File, &BString, &[u8])], version: u32) -> Survey<'a> {
        let project = Project(files);
        let (mut entities, mut declarations) = (Entities::default(), Vec::new());
        let (mut records, mut demands) = (Records::new(project), Demands::new(project));
        let mut ahead = Vec::from_iter(top.iter().rev().copied());
        while let Some(cursor) = ahead.pop() {
            if !cursor.is_declaration() || project.place_of(cursor).is_none() {
                continue;
            }
            let is_scope = matches!(cursor.kind(), CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_FriendDecl)
                || cursor.kind() == CXCursor_UnexposedDecl && cursor.name().is_empty();
            if is_scope || is_record(cursor) {
                ahead.extend(cursor.children().into_iter().rev());
            }
            if !is_scope {
                records.note(cursor, &mut entities);
                demands.note(cursor);
                declarations.extend(gets_a_tree(cursor).then_some(cursor));
            }
        }
        demands.settle(&mut entities);
        let overloads = Overloads::new(&entities, version);
        let mut survey = Survey { entities, overloads, declarations, instances: Vec::new() };
        survey.follow_references(project);
        survey
    }

    pub fn declarations_in(&self, file: File) -> Vec<Cursor<'a>> {
        self.declarations.iter().copied().filter(|cursor| cursor.file() == file).collect()
    }

    pub fn classes_before(&self, file: File) -> BTreeSet<Entity> {
        let before = self.declarations.iter().copied().take_while(|cursor| cursor.file() != file);
        before.filter(|&cursor| is_record(cursor)).map(entity).collect()
    }

    pub(super) fn instances_of(&self, pattern: Cursor) -> Vec<Cursor<'a>> {
        let (file, offset) = pattern.named_at();
        self.instances.iter().filter(|it| it.1 == offset && it.0 == file).map(|it| it.2).collect()
    }

    fn follow_references(&mut self, project: Project) {
        let mut ahead = Vec::from_iter(self.declarations.iter().copied().filter(|&cursor| !is_record(cursor)));
        let mut seen = HashSet::new();
        while let Some(cursor) = ahead.pop() {
            ahead.extend(cursor.children());
            if cursor.kind() == CXCursor_VarDecl && is_private_state(cursor) {
                self.entities.private_state.extend(project.place_of(cursor));
            }
            if !matches!(cursor.kind(), CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_CallExpr) {
                continue;
            }
            let named = cursor.referenced();
            if named.kind() == CXCursor_FieldDecl && self.leads_to_class(entity(named)) {
                self.entities.uses.entry(entity(named)).or_default().extend(project.place_of(cursor));
            }
            let is_instance = is_function(named) && !named.is_in_system_header() && named.pattern().is_some();
            if is_instance && self.instances.len() < MOST_INSTANCES && seen.insert(entity(named)) {
                let Some(instance) = named.defined_by().filter(|&it| !cursors::is_in_template(it)) else { continue };
                let (file, offset) = instance.named_at();
                self.instances.push((file, offset, instance));
                ahead.push(instance);
            }
        }
    }

    fn leads_to_class(&self, field: Entity) -> bool {
        self.entities.members.get(&field).map(|member| member.value).is_some_and(|slot| {
            (slot.ty.class.is_pointer() || slot.passing == Passing::Reference)
                && self.entities.records.contains_key(&slot.ty.target)
        })
    }
}

fn is_private_state(variable: Cursor) -> bool {
    let innermost = std::iter::successors(Some(variable.exact_type()), |it| it.element());
    let is_fixed = || {
        let types = Vec::from_iter(innermost);
        let is_const =
            types.iter().any(|it| it.outline().is_const) && types.iter().all(|it| it.kind() != CXType_Record);
        is_const || cursors::is_constexpr(variable)
    };
    cursors::is_static(variable) && cursors::is_private_to_its_unit(variable) && !is_fixed()
}

fn gets_a_tree(cursor: Cursor) -> bool {
    is_function(cursor)
        || matches!(cursor.kind(), CXCursor_VarDecl | CXCursor_FieldDecl | CXCursor_EnumDecl)
        || is_record(cursor) && cursor.is(Quality::Definition)
}
