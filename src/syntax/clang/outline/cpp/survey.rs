//! One pass over a unit's declarations: what is to be read, and what may be called without being named.

use super::Reader;
use super::names::{is_dependent, is_instance};
use crate::syntax::clang::api::{Cursor, Entity};
use clang_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A range's loop and a structured binding call these.
const UNNAMED: [&str; 5] = ["end", "operator!=", "operator==", "operator++", "get"];

#[derive(Default)]
pub struct Survey<'a> {
    /// For each class, the instances of its members and of its member templates.
    pub members: FxHashMap<Entity<'a>, Vec<Entity<'a>>>,
    /// By their qualified names: the definitions of class templates, and the instances that have such members.
    pub templates: FxHashMap<String, Vec<Entity<'a>>>,
    pub instances: FxHashMap<String, Vec<Entity<'a>>>,
    /// Those outside classes that have one of the names above.
    pub free: FxHashMap<String, Vec<Entity<'a>>>,
    /// What the project's `typedef`s call each class.
    pub aliases: FxHashMap<Entity<'a>, Vec<String>>,
    /// The project's global variables, in their order.
    pub globals: Vec<Entity<'a>>,
    pub is_listed: FxHashSet<Entity<'a>>,
    /// The project's classes and functions that are still to be read.
    pub ahead: Vec<Entity<'a>>,
}

impl<'a> Reader<'a> {
    pub(super) fn survey(&mut self, cursor: Cursor<'a>, in_template: bool) {
        let entity = Entity(cursor);
        let within = |reader: &mut Self, in_template| {
            cursor.children().into_iter().for_each(|child| reader.survey(child, in_template));
        };
        match cursor.kind() {
            CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_FriendDecl => within(self, in_template),
            // `extern "C"`, and a structured binding.
            CXCursor_UnexposedDecl if cursor.name().is_empty() => within(self, in_template),
            CXCursor_UnexposedDecl if cursor.name().starts_with('[') => self.survey_variable(entity, in_template),
            CXCursor_VarDecl | CXCursor_FieldDecl => self.survey_variable(entity, in_template),
            CXCursor_TypedefDecl if self.is_projects(cursor) => {
                let (class, name) = (cursor.aliased_record(), self.qualified(entity));
                class.into_iter().for_each(|it| self.survey.aliases.entry(Entity(it)).or_default().push(name.clone()));
            }
            CXCursor_FunctionTemplate => self.declare_function(entity),
            _ if entity.is_function() => self.survey_function(entity, in_template),
            _ if entity.is_class() || entity.is_class_template() => {
                let is_template = in_template || is_dependent(entity);
                if is_template || entity.pattern().is_some() {
                    self.survey.templates.entry(self.qualified(entity)).or_default().push(entity);
                } else if self.is_projects(cursor) {
                    self.survey.ahead.push(entity);
                }
                within(self, is_template);
            }
            _ => {}
        }
    }

    fn survey_variable(&mut self, variable: Entity<'a>, in_template: bool) {
        let is_projects = self.is_projects(variable.0);
        let names = match variable.kind() {
            CXCursor_FieldDecl if is_projects => self.field_names(variable),
            CXCursor_VarDecl if is_projects || variable.owner().is_none_or(|owner| !owner.is_class_template()) => {
                vec![self.qualified(variable)]
            }
            _ => Vec::new(),
        };
        self.outline.declared.objects.extend(names);
        if is_projects && !in_template && variable.kind() != CXCursor_FieldDecl && !is_dependent(variable) {
            self.survey.globals.push(variable);
            self.survey.is_listed.insert(variable);
        }
    }

    fn survey_function(&mut self, function: Entity<'a>, in_template: bool) {
        self.declare_function(function);
        if in_template || is_dependent(function) {
            return;
        }
        match function.owner().filter(|owner| owner.is_class()) {
            Some(class) if is_instance(function) => {
                if !self.survey.members.contains_key(&class) && is_instance(class) {
                    self.survey.instances.entry(self.qualified(class)).or_default().push(class);
                }
                self.survey.members.entry(class).or_default().push(function);
            }
            None if UNNAMED.contains(&function.0.name().as_str()) => {
                self.survey.free.entry(function.0.name()).or_default().push(function);
            }
            _ => {}
        }
        if self.is_projects(function.0) {
            self.survey.ahead.push(function);
        }
    }

    /// Leaves out what a library keeps to itself, and what has no events.
    fn declare_function(&mut self, function: Entity<'a>) {
        let is_projects = self.is_projects(function.0);
        let is_hidden = |entity: Entity| entity.0.name().starts_with('_');
        let is_inner = || function.owner().is_some_and(|it| !it.0.name().is_empty() && is_hidden(function));
        if (is_projects || !is_inner()) && !function.is_defaulted() {
            let name = self.qualified(function);
            if is_projects || !name.contains("::_") {
                self.outline.declared.functions.insert(name);
            }
        }
    }
}
