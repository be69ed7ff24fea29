//! Reads preprocessed C into an [`Inventory`].
#![allow(non_upper_case_globals)]

mod body;
mod order;
mod sites;

use super::api::{Cursor, Entity, File, Quality, Ty, Unit};
use super::dialect::Dialect;
use super::outline::{FILE_NAME, Markers};
use crate::error::{Error, Result};
use crate::model::Span;
use crate::syntax::Class;
use crate::syntax::inventory::{CType, Definition, Form, Global, Inventory};
use clang_sys::*;
use std::ffi::CString;

/// `text` is what the subject's own compiler made of the unit `name`.
pub fn take_inventory(name: &str, text: Vec<u8>, cflags: &[String], dialect: &Dialect) -> Result<Inventory> {
    let markers = Markers::read(&text);
    let args = dialect.arguments_after_preprocessing(cflags).into_iter().filter_map(|arg| CString::new(arg).ok());
    let args = Vec::from_iter(args.chain([FILE_NAME.into()]));
    let unit = Unit::parse(crate::toolchain::libclang()?, &args, &[(FILE_NAME.into(), markers.code.clone())]);
    let unit = unit.ok_or_else(|| Error::Setup(format!("libclang cannot parse {name} after preprocessing")))?;
    let source = Source { markers: &markers, file: unit.file(FILE_NAME) };
    let mut inventory = Inventory { text: text.into(), ..Inventory::default() };
    unit.root().children().into_iter().for_each(|cursor| source.declare(cursor, &mut inventory));
    inventory.complaint = unit.errors().iter().find(|error| markers.is_projects(error.offset)).map(|error| {
        let (file, line) = markers.place(error.offset);
        format!("libclang cannot read {file}:{line}: {}", error.message)
    });
    Ok(inventory)
}

#[derive(Clone, Copy)]
struct Source<'a> {
    markers: &'a Markers,
    file: File<'a>,
}

impl<'a> Source<'a> {
    fn span(self, cursor: Cursor) -> Span {
        cursor.span_in(self.file).unwrap_or_default()
    }

    /// Of a unary or a binary expression: its text and its place.
    fn operator(self, cursor: Cursor) -> (&'a [u8], Span) {
        let (whole, parts) = (self.span(cursor), Vec::from_iter(cursor.children().into_iter().map(|it| self.span(it))));
        let gap = match parts[..] {
            [left, right] => Span::new(left.end, right.start),
            [only] if whole.start < only.start => Span::new(whole.start, only.start),
            [only] => Span::new(only.end, whole.end),
            _ => Span::default(),
        };
        let text = self.markers.code.get(gap.range()).unwrap_or_default();
        let start = gap.start + (text.len() - text.trim_ascii_start().len()) as u32;
        (text.trim_ascii(), Span::new(start, start + text.trim_ascii().len() as u32))
    }

    fn declare(self, cursor: Cursor<'a>, inventory: &mut Inventory) {
        let (span, name) = (self.span(cursor), cursor.name());
        let is_systems = !self.markers.is_projects(span.end.saturating_sub(1));
        if cursor.kind() == CXCursor_VarDecl {
            let (ty, earlier) = (Ty::of(cursor), inventory.globals.remove(&name));
            let was = |test: fn(&Global) -> bool| earlier.as_ref().is_some_and(test);
            let global = Global {
                ty: type_of(ty),
                is_const: ty.is_const() || ty.innermost().is_const(),
                is_static: cursor.is_internal(),
                is_defined: cursor.is(Quality::Definition) || !cursor.is_extern() || was(|it| it.is_defined),
                is_systems: is_systems || was(|it| it.is_systems),
                has_attributes: cursor.has_attributes() || was(|it| it.has_attributes),
            };
            inventory.globals.insert(name, global);
        } else if cursor.kind() == CXCursor_FunctionDecl {
            let result = type_of(Ty::of(cursor).result());
            inventory.declared.entry(name.clone()).or_insert((result.clone(), is_systems));
            if let Some(body) = cursor.children().pop().filter(|it| it.kind() == CXCursor_CompoundStmt && !is_systems) {
                let head = Definition {
                    file: self.markers.place(span.start).0.to_owned(),
                    is_static: cursor.is_internal(),
                    parameters: cursor.call_arguments().unwrap_or_default().into_iter().map(parameter).collect(),
                    body: self.span(body),
                    span,
                    result,
                    ..Definition::default()
                };
                inventory.functions.insert(name, body::read(self, cursor, body, head));
            }
        }
    }
}

fn parameter(cursor: Cursor) -> (String, CType) {
    let ty = Ty::of(cursor);
    let target = ty.elements().map(|(element, _)| element).or(ty.is_pointer().then(|| ty.target()));
    let form = target.map(|target| Form::Pointer(Some(Box::new(type_of(target)))));
    (cursor.name(), form.map_or_else(|| type_of(ty), |form| CType { spelling: ty.spelling(), form }))
}

fn type_of(ty: Ty) -> CType {
    // An unnamed bit-field is padding.
    let is_real = |field: &Entity| !field.0.name().is_empty() || !field.is_bit_field();
    let member =
        |field: Entity| (Some(field.0.name()).filter(|it| !it.contains(' ')).unwrap_or_default(), type_of(field.ty()));
    let form = match (ty.exact().outline().class, ty.elements(), ty.class()) {
        _ if ty.is_volatile() => Form::Other,
        _ if ty.is_void() => Form::Void,
        (Class::Pointer { .. }, ..) => Form::Pointer(None),
        (Class::Integer { bits: 65.., .. }, ..) => Form::Other,
        (Class::Other, Some((element, length)), _) => Form::Array(Box::new(type_of(element)), length),
        (Class::Other, _, Some(record)) if record.kind() == CXCursor_StructDecl && !ty.fields().is_empty() => {
            Form::Struct(ty.fields().into_iter().filter(is_real).map(member).collect())
        }
        (Class::Other, ..) => Form::Other,
        (class, ..) => Form::Number(class),
    };
    let spelling = ty.spelling();
    let bare = spelling.trim_start_matches("const ").trim_start_matches("volatile ");
    CType { spelling: if ty.is_pointer() { spelling.clone() } else { bare.to_owned() }, form }
}
