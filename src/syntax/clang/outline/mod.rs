//! Reads preprocessed C into an [`Outline`]. `cpp/` does the same for C++.
#![allow(non_upper_case_globals)]

mod cpp;
mod draft;
mod expressions;
mod markers;
mod statements;

use super::api::{Cursor, Unit};
use super::dialect::Dialect;
use crate::bounds::NESTING;
use crate::error::{Error, Result};
use crate::model::{Language, Span};
use crate::syntax::Class;
use crate::syntax::outline::{Code, Function, Hook, Outline, Routine, Signature, Traits};
use clang_sys::*;
use draft::Draft;
pub(super) use draft::FILE_NAME;
pub(super) use markers::Markers;
use std::collections::{HashMap, HashSet};
use std::ffi::CString;

/// `text` is what the subject's own compiler made of the unit `name`.
pub fn outline_c(name: &str, text: Vec<u8>, cflags: &[String], dialect: &Dialect) -> Result<Outline> {
    let markers = Markers::read(&text);
    let args = dialect.arguments_after_preprocessing(cflags).into_iter().filter_map(|arg| CString::new(arg).ok());
    let args: Vec<CString> = args.chain([FILE_NAME.into()]).collect();
    let (library, is_cpp) = (crate::toolchain::libclang()?, dialect.language() == Language::Cpp);
    let unit = match is_cpp {
        true => cpp::parse(library, args, &markers.code),
        false => Unit::parse(library, &args, &[(FILE_NAME.into(), markers.code.clone())]),
    };
    let unit = unit.ok_or_else(|| Error::Setup(format!("libclang cannot parse {name} after preprocessing")))?;
    let draft = Draft::new(name, &markers, &unit);
    let mut outline = if is_cpp { cpp::read(draft, &unit, dialect.version()) } else { read(draft, &unit)? };
    if cflags
        .iter()
        .rfind(|flag| ["-fexceptions", "-fno-exceptions"].contains(&flag.as_str()))
        .is_some_and(|it| it.contains("no-"))
        && is_cpp
    {
        outline.routines.iter_mut().for_each(|routine| routine.is_noexcept = true);
    }
    // gcc's headers have much that clang refuses and no outline needs.
    if let Some(error) = unit.errors().iter().find(|error| markers.is_projects(error.offset)) {
        let (file, line) = markers.place(error.offset);
        outline.complaint = Some(format!("libclang cannot read {file}:{line}: {}", error.message));
    }
    Ok(Outline { text: text.into(), ..outline })
}

fn read<'a>(draft: Draft<'a>, unit: &'a Unit) -> Result<Outline> {
    let (hooks, fragile, literals, routines, at_top, record_names) = Default::default();
    let mut reader = Reader { draft, hooks, fragile, literals, routines, at_top, record_names };
    let top = unit.root().children();
    top.iter().for_each(|&cursor| reader.declare(cursor));
    top.iter().for_each(|&cursor| reader.declare_fields(cursor));
    top.iter().try_for_each(|&cursor| reader.define(cursor))?;
    Ok(reader.draft.outline)
}

struct Reader<'a> {
    draft: Draft<'a>,
    /// Of the function that is being read.
    hooks: Vec<Hook>,
    fragile: Vec<Span>,
    /// How many compound literals have been met.
    literals: u32,
    routines: HashMap<String, u32>,
    at_top: HashSet<String>,
    /// What `typedef`s call each struct and union, by the offset of its first declaration.
    record_names: HashMap<u32, Vec<String>>,
}

draft::extends_draft!(Reader);

impl Reader<'_> {
    fn declare(&mut self, cursor: Cursor) {
        match cursor.kind() {
            CXCursor_FunctionDecl => {
                self.at_top.insert(cursor.name());
                self.outline.declared.functions.insert(cursor.name());
            }
            CXCursor_VarDecl => drop(self.outline.declared.objects.insert(cursor.name())),
            CXCursor_TypedefDecl => {
                let record = cursor.aliased_record().map(Cursor::first_offset);
                record.into_iter().for_each(|record| self.record_names.entry(record).or_default().push(cursor.name()));
            }
            _ => {}
        }
    }

    fn declare_fields(&mut self, cursor: Cursor) {
        match cursor.kind() {
            CXCursor_StructDecl | CXCursor_UnionDecl => {
                cursor.children().into_iter().for_each(|child| self.declare_fields(child))
            }
            CXCursor_FieldDecl => {
                let names = self.field_names(cursor);
                self.outline.declared.objects.extend(names);
            }
            _ => {}
        }
    }

    /// `record.field`, for the record's tag and each of its `typedef`s.
    fn field_names(&self, field: Cursor) -> Vec<String> {
        let (record, name) = (field.record(), field.name());
        let tag = Some(record.name()).filter(|tag| !tag.is_empty() && !tag.contains(' '));
        let aliases = self.record_names.get(&record.first_offset()).into_iter().flatten();
        tag.iter().chain(aliases).map(|record| format!("{record}.{name}")).collect()
    }

    fn define(&mut self, cursor: Cursor) -> Result<()> {
        if !self.markers.is_projects(self.span(cursor).end.saturating_sub(1)) {
            return Ok(());
        }
        let body = cursor.children().pop().filter(|last| last.kind() == CXCursor_CompoundStmt);
        match (cursor.kind(), body) {
            (CXCursor_FunctionDecl, Some(body)) => {
                let (routine, code, signature) = (self.routine(cursor), self.statement(body)?, cursor.signature());
                let runs_unasked = ["((constructor", "((destructor"].iter().any(|mark| signature.contains(mark));
                let (body, hooks) = (self.span(body), std::mem::take(&mut self.hooks));
                let (fragile, traits) = (std::mem::take(&mut self.fragile), Traits::default());
                let parameters =
                    cursor.call_arguments().into_iter().flatten().map(|it| (it.name(), class_of_parameter(it)));
                let result = cursor.exact_result().outline().class;
                self.outline.signatures.insert(routine, Signature { result, parameters: parameters.collect() });
                self.outline.functions.push(Function { routine, runs_unasked, code, body, hooks, fragile, traits });
            }
            (CXCursor_VarDecl, _) => self.note_stored_addresses(cursor),
            _ => {}
        }
        Ok(())
    }

    fn note_stored_addresses(&mut self, variable: Cursor) {
        let mut ahead = variable.children();
        while let Some(cursor) = ahead.pop() {
            if let Some(function) = named_function(cursor) {
                let routine = self.routine(function);
                self.outline.stored.push(routine);
            }
            ahead.extend(cursor.children());
        }
    }

    fn routine(&mut self, declaration: Cursor) -> u32 {
        let name = declaration.name();
        if let Some(&known) = self.routines.get(&name) {
            return known;
        }
        let (call, number) = (self.call_event(vec![name.clone()]), self.outline.routines.len() as u32);
        self.routines.insert(name.clone(), number);
        self.outline.declared.functions.insert(name.clone());
        self.draft.outline.routines.push(Routine {
            is_static: declaration.is_internal(),
            is_weak: declaration.signature().contains("((weak))"),
            returns: declaration.may_return(),
            parameters: declaration.parameter_count(),
            is_at_top: self.at_top.contains(&name),
            symbol: name.clone(),
            name,
            call,
            ..Routine::default()
        });
        number
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Code>) -> Result<Code> {
        self.depth += 1;
        let code = NESTING.check(self.depth, self.name).and_then(|()| read(self));
        self.depth -= 1;
        code
    }
}

/// Whatever a parameter points to, it can be compared with null.
fn class_of_parameter(parameter: Cursor) -> Class {
    let is_a_function = matches!(parameter.exact_type().kind(), CXType_FunctionProto | CXType_FunctionNoProto);
    match parameter.ty().class {
        class if !(parameter.is_array() || is_a_function || matches!(class, Class::Pointer { .. })) => class,
        _ => Class::Pointer { to_object: true },
    }
}

fn named_function(cursor: Cursor) -> Option<Cursor> {
    let named = (cursor.kind() == CXCursor_DeclRefExpr).then(|| cursor.referenced());
    named.filter(|declaration| declaration.kind() == CXCursor_FunctionDecl)
}

/// What is inside any parentheses and implicit conversions.
pub(super) fn core(cursor: Cursor) -> Cursor {
    match (cursor.kind(), &cursor.children()[..]) {
        (CXCursor_ParenExpr, &[inner]) => core(inner),
        (CXCursor_UnexposedExpr, &[inner]) if cursor.has_extent_of(inner) => core(inner),
        _ => cursor,
    }
}
