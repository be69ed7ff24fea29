//! The front end for C and C++, on libclang.

mod api;
mod cpp;
mod dialect;
mod inventory;
mod layout;
mod linkage;
mod lower;
mod outline;
mod shape;

pub use dialect::{Dialect, preprocessor_flags};
pub use inventory::take_inventory;
pub use outline::outline_c;

use super::tree::{Kind, SourceFile, Tree, token_range};
use super::{Node, Type};
use crate::error::{Error, Result};
use crate::model::{Language, Span};
use crate::paths::{as_path, bytes_of};
use api::{Cursor, File, Unit};
use bstr::{BString, ByteSlice};
use clang_sys::{CXCursor_MacroDefinition, CXCursor_MacroExpansion};
use layout::{Invocation, Layout};
use lower::Lowering;
use serde::{Deserialize, Serialize};
use shape::Shaper;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub struct Parsed {
    pub files: Vec<SourceFile>,
    /// What libclang could not read although the subject's compiler can.
    pub complaints: Vec<String>,
}

/// Parses one unit in `dir`. `project` holds the project's files that it includes, itself among them,
/// and trees come back for those that are `wanted`.
pub fn parse_c(
    dir: &Path,
    unit: &[u8],
    cflags: &[String],
    dialect: &Dialect,
    project: &BTreeMap<BString, Vec<u8>>,
    wanted: &[BString],
) -> Result<Parsed> {
    let c_string = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let absolute = |path: &[u8]| c_string(&bytes_of(dir.join(as_path(path))));
    let mut args: Vec<CString> = dialect.arguments(cflags).iter().map(|arg| c_string(arg.as_bytes())).collect();
    // Given to the driver, this option would change the directory of our whole process.
    args.extend([c"-Xclang".into(), c_string(&[b"-working-directory=", &bytes_of(dir)[..]].concat()), absolute(unit)]);
    let disguised = project.iter().map(|(path, text)| (absolute(path), Dialect::disguise(text), text));
    let mut replaced: Vec<_> =
        disguised.filter(|(_, new, old)| new != *old).map(|(path, new, _)| (path, new)).collect();
    replaced.extend(dialect.stand_ins().map(|(path, text)| (c_string(path.as_bytes()), text.into())));
    let parsed = Unit::parse(crate::toolchain::libclang()?, &args, &replaced);
    let parsed = parsed.ok_or_else(|| {
        Error::Setup(format!("libclang cannot parse {}; it may not know one of the `cflags`", unit.as_bstr()))
    })?;
    let top = parsed.root().children();
    let (errors, has_weak_symbols) = (parsed.errors(), project.values().any(|text| linkage::mentions_weak(text)));
    let files = Vec::from_iter(project.iter().map(|(path, text)| (parsed.file(&absolute(path)), path, &text[..])));
    let survey = (dialect.language() == Language::Cpp).then(|| cpp::Survey::of(&top, &files, dialect.version()));
    let reading = Reading { unit: &parsed, top: &top, survey: survey.as_ref(), has_weak_symbols };
    let mut result = Parsed { files: Vec::new(), complaints: Vec::new() };
    for &(file, path, text) in &files {
        let first_error = errors.iter().find(|error| error.file == file);
        result.complaints.extend(first_error.map(|error| format!("{path}:{}: {}", error.line, error.message)));
        if wanted.contains(path) {
            result.files.push(reading.file(file, path, text)?);
        }
    }
    if let Some((first, survey)) = result.files.first_mut().zip(survey) {
        first.entities = survey.entities;
    }
    Ok(result)
}

struct Reading<'r, 'a> {
    unit: &'a Unit,
    top: &'r [Cursor<'a>],
    survey: Option<&'r cpp::Survey<'a>>,
    has_weak_symbols: bool,
}

impl<'a> Reading<'_, 'a> {
    fn file(&self, file: File<'a>, path: &BString, text: &[u8]) -> Result<SourceFile> {
        let mut source = SourceFile { path: path.clone(), text: text.into(), ..SourceFile::default() };
        let own: Vec<Cursor> = self.top.iter().copied().filter(|cursor| cursor.file() == file).collect();
        if !file.exists() {
            return Ok(source);
        }
        let inclusions = self.unit.inclusions().into_iter().filter(|&it| it == file).count();
        let layout = self.layout(file, inclusions, &own, text);
        let (name, cpp) = (path.to_string(), self.survey);
        let lowering = Lowering { file, name, layout: &layout, depth: 0.into(), returning: Default::default(), cpp };
        let declarations = match self.survey {
            Some(survey) => survey.declarations_in(file),
            None => own.iter().copied().filter(|cursor| cursor.is_declaration()).collect(),
        };
        let mut shaper = Shaper { layout: &layout, seen: Default::default() };
        for cursor in declarations {
            let declarations = Vec::from_iter(self.tree(cursor, &lowering, &mut shaper)?);
            if inclusions > 1 {
                source.absorb(SourceFile { declarations, ..SourceFile::default() });
                shaper.seen.clear();
            } else {
                source.declarations.extend(declarations);
            }
        }
        match self.survey {
            Some(survey) => source.classes_before = survey.classes_before(file),
            None => {
                source.heads = linkage::heads(&own, file, &layout, text, self.has_weak_symbols);
                source.keepers_of_state = linkage::keepers_of_state(self.top);
            }
        }
        Ok(source)
    }

    /// `own` are the cursors at the top of the file.
    fn layout<'t>(&self, file: File, inclusions: usize, own: &[Cursor], text: &'t [u8]) -> Layout<'t> {
        let invocation = |cursor: &Cursor| {
            let definition = cursor.referenced();
            let in_a_file = definition.kind() == CXCursor_MacroDefinition && definition.file().exists();
            Some(Invocation {
                span: cursor.span_in(file)?,
                is_projects: in_a_file && !definition.is_in_system_header(),
            })
        };
        let invocations = own.iter().filter(|cursor| cursor.kind() == CXCursor_MacroExpansion).filter_map(invocation);
        let language = if self.survey.is_some() { Language::Cpp } else { Language::C };
        let gaps = self.unit.skipped(file);
        let is_skipped = |token: Span| gaps.iter().filter(|gap| gap.contains(token)).count() >= inclusions.max(1);
        Layout::new(language, text, is_skipped, invocations.collect())
    }

    /// Nothing if there is nothing in it to mutate.
    fn tree(&self, cursor: Cursor<'a>, lowering: &Lowering<'_, 'a>, shaper: &mut Shaper) -> Result<Option<Tree>> {
        let layout = lowering.layout;
        let mut nodes = shaper.flatten(lowering.declaration(cursor)?);
        let span = nodes[0].span;
        // A node outside its declaration comes from text that is included in the middle of it.
        for node in &mut nodes {
            node.whole &= span.contains(node.span);
            node.line = if node.whole { self.unit.presumed_line(lowering.file, node.span.start) } else { 0 };
        }
        let is_shared = |node: &Node| node.ty.is_volatile || node.ty.family == Type::ATOMIC;
        let has_code = nodes.iter().any(|node| node.kind == Kind::Block || node.value.is_some() || is_shared(node));
        if span.is_empty() || !has_code && self.survey.is_none() {
            return Ok(None);
        }
        let mut tree = Tree {
            name: if self.survey.is_some() { cpp::qualified_name(cursor) } else { cursor.name() },
            language: layout.language,
            nodes,
            tokens: layout.tokens_in(span).to_vec(),
            directives: layout.directives[token_range(&layout.directives, span)].to_vec(),
        };
        if self.survey.is_some() {
            cpp::type_template(&mut tree, cursor, lowering)?;
        }
        Ok(Some(tree))
    }
}
