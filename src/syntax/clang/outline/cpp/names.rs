//! The names by which properties know functions, variables and fields. None has a template's arguments.

use super::{Author, Reader, operands};
use crate::model::function_name;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::lex;
use crate::syntax::outline::Origin;
use bstr::ByteSlice;
use clang_sys::*;

const STANDARD_NAMESPACES: [&str; 3] = ["std", "__gnu_cxx", "__cxxabiv1"];

/// Itself, and all to which it belongs.
pub fn lineage(entity: Entity<'_>) -> impl Iterator<Item = Entity<'_>> {
    std::iter::successors(Some(entity), |it| it.owner())
}

/// Whether it is a template or a part of one.
pub fn is_dependent(entity: Entity) -> bool {
    lineage(entity).any(|it| it.is_class_template() || it.kind() == CXCursor_FunctionTemplate)
}

/// Whether it is a template's instance or a part of one.
pub fn is_instance(entity: Entity) -> bool {
    lineage(entity).any(|it| it.pattern().is_some())
}

pub fn is_standard(entity: Entity) -> bool {
    let outermost = lineage(entity).filter(|it| it.kind() == CXCursor_Namespace).last();
    outermost.is_some_and(|it| STANDARD_NAMESPACES.contains(&it.0.name().as_str()))
}

/// `operator new` or `operator delete`, outside any class.
pub fn is_allocator(function: Entity) -> bool {
    let name = function.0.name();
    function.kind() == CXCursor_FunctionDecl
        && ["operator new", "operator delete"].contains(&name.trim_end_matches("[]"))
}

pub fn has_c_linkage(function: Entity) -> bool {
    function.kind() == CXCursor_FunctionDecl && function.is_external() && !function.symbol().starts_with("_Z")
}

/// What a pointer must agree on with the function that it leads to.
pub fn signature(function: Ty) -> String {
    Vec::from_iter([function.result()].into_iter().chain(function.parameters()).map(Ty::spelling)).join(", ")
}

/// Directly or not.
pub fn overridden(function: Entity<'_>) -> Vec<Entity<'_>> {
    function.overridden().into_iter().flat_map(|it| [it].into_iter().chain(overridden(it))).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn qualified(&self, entity: Entity) -> String {
        let mut parts = Vec::from_iter(lineage(entity).map(|it| self.own_name(it)).filter(|name| !name.is_empty()));
        parts.reverse();
        parts.join("::")
    }

    /// Empty for what is left out of a qualified name.
    pub(super) fn own_name(&self, entity: Entity) -> String {
        let of_class = || entity.owner().map(|class| self.own_name(class)).unwrap_or_default();
        match (entity.kind(), entity.0.name()) {
            (CXCursor_Namespace, _) if entity.is_inline_namespace() => String::new(),
            (CXCursor_Constructor, _) => of_class(),
            (CXCursor_Destructor, _) => format!("~{}", of_class()),
            (_, name) if name == "operator()" && entity.owner().is_some_and(|it| self.is_closure(it)) => {
                "lambda".into()
            }
            // It may have its name from a `typedef`.
            (_, name) if entity.is_class() && (name.is_empty() || name.contains('(')) => {
                let spelling = entity.ty().spelling();
                spelling.rsplit("::").next().filter(|_| !spelling.ends_with(')')).unwrap_or_default().to_owned()
            }
            (CXCursor_FunctionTemplate, name) if !name.starts_with("operator") => {
                name.split('<').next().unwrap_or_default().to_owned()
            }
            (_, name) if name.contains(' ') => function_name(&name),
            (_, name) => name,
        }
    }

    pub(super) fn is_closure(&self, class: Entity) -> bool {
        class.is_class() && self.markers.code.get(class.offset() as usize) == Some(&b'[')
    }

    /// The name of a pure virtual function stands for its overrides.
    pub(super) fn function_names(&self, function: Entity) -> Vec<String> {
        let pure = overridden(function).into_iter().filter(|it| it.is_pure() && it.kind() != CXCursor_Destructor);
        let mut names = vec![self.qualified(function)];
        names.extend(pure.filter(|it| !is_standard(*it)).map(|it| self.qualified(it)));
        if !self.owns(function) && has_c_linkage(function) {
            names.push(format!("std::{}", function.0.name()));
        }
        names
    }

    pub(super) fn origin(&self, function: Entity) -> Origin {
        match () {
            () if has_c_linkage(function) => Origin::C,
            () if is_standard(function) || is_allocator(function) => Origin::Standard,
            () if self.owns(function) => Origin::Missing,
            () => Origin::Other,
        }
    }

    /// Whether a declaration has this word before its name.
    pub(super) fn is_declared(&self, entity: Entity, word: &str) -> bool {
        let head = self.between(self.span(entity.0).start, entity.offset());
        head.contains_str(word) && lex::words(head).contains(&word.as_bytes())
    }

    /// Whether the compiler may have to run it.
    pub(super) fn is_constexpr(&self, function: Entity) -> bool {
        let Some(closure) = function.owner().filter(|&class| self.is_closure(class)) else {
            return self.is_declared(function, "constexpr") || self.is_declared(function, "consteval");
        };
        let (code, start) = (&self.markers.code, closure.offset() as usize);
        let from = code[..start].rfind_byteset(b";{}").unwrap_or(0);
        let head = &code[from..code[start..].find_byte(b'{').map_or(start, |length| start + length)];
        let around = closure.owner().filter(|it| it.is_function());
        lex::words(head).iter().any(|&word| word == b"constexpr" || word == b"consteval")
            || around.is_some_and(|it| self.is_constexpr(it))
    }

    pub(super) fn field_names(&self, field: Entity) -> Vec<String> {
        let (class, name) = (Entity(field.0.record()), field.0.name());
        let aliases = self.survey.aliases.get(&class).into_iter().flatten().cloned();
        let own = Some(self.qualified(class)).filter(|_| !self.own_name(class).is_empty());
        own.into_iter().chain(aliases).map(|class| format!("{class}::{name}")).collect()
    }

    /// None for a local variable or a constant, and for what is reached through a plain pointer.
    pub(super) fn object_names(&self, cursor: Cursor) -> Vec<String> {
        if self.frame.author != Author::Project {
            return Vec::new();
        }
        let cursor = core(cursor);
        let is_array = |it: &Cursor| core(*it).is_array();
        match (cursor.kind(), Entity::behind(cursor)) {
            (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr, Some(variable)) if variable.0.is_global() => {
                let is_constant = variable.ty().is_const() && cursor.value().is_some();
                let has_events = !is_constant && !self.is_declared(variable, "constexpr");
                has_events.then(|| self.qualified(variable)).into_iter().collect()
            }
            (CXCursor_MemberRefExpr, Some(field)) if field.kind() == CXCursor_FieldDecl => {
                let whole = operands(cursor).into_iter().find(|it| Ty::of(*it).class().is_some() || is_array(it));
                let (around, name) = (whole.map(|it| self.object_names(it)).unwrap_or_default(), cursor.name());
                if name.is_empty() {
                    return around;
                }
                // A write to `a.b.c` is a write to `a.b` and to `a` too.
                let last = whole.map(|it| core(it).name());
                let direct = around.iter().filter(|it| it.rsplit(['.', ':']).next() == last.as_deref());
                let direct: Vec<String> = direct.map(|it| format!("{it}.{name}")).collect();
                [direct, self.field_names(field), around].concat()
            }
            (CXCursor_UnaryOperator, _) if !self.text(cursor).starts_with(b"*") => Vec::new(),
            (CXCursor_UnaryOperator | CXCursor_ArraySubscriptExpr, _) => {
                operands(cursor).into_iter().find(is_array).map(|it| self.object_names(it)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }
}
