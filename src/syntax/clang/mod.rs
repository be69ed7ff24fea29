//! The C front end, on libclang.

mod api;
mod dialect;
mod layout;
mod linkage;
mod lower;
mod outline;
mod shape;

pub use dialect::{Dialect, preprocessor_flags};
pub use outline::outline_c;

use super::tree::{Head, Kind, SourceFile, Tree, token_range};
use crate::error::{Error, Result};
use crate::model::Language;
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
    let replaced: Vec<_> = disguised.filter(|(_, new, old)| new != *old).map(|(path, new, _)| (path, new)).collect();
    let parsed = Unit::parse(crate::toolchain::libclang()?, &args, &replaced);
    let parsed = parsed.ok_or_else(|| {
        Error::Setup(format!("libclang cannot parse {}; it may not know one of the `cflags`", unit.as_bstr()))
    })?;
    let top = parsed.root().children();
    let (errors, has_weak_symbols) = (parsed.errors(), project.values().any(|text| linkage::mentions_weak(text)));
    let mut result = Parsed { files: Vec::new(), complaints: Vec::new() };
    for (path, text) in project {
        let file = parsed.file(&absolute(path));
        let first_error = errors.iter().find(|error| error.file == file);
        result.complaints.extend(first_error.map(|error| format!("{path}:{}: {}", error.line, error.message)));
        if wanted.contains(path) {
            let (declarations, heads) =
                trees(&parsed, file, &top, path.to_string(), text, dialect.language(), has_weak_symbols)?;
            let (path, text, keepers_of_state) = (path.clone(), text.clone().into(), linkage::keepers_of_state(&top));
            result.files.push(SourceFile { path, text, declarations, heads, keepers_of_state });
        }
    }
    Ok(result)
}

fn trees(
    unit: &Unit,
    file: File,
    top: &[Cursor],
    name: String,
    text: &[u8],
    language: Language,
    has_weak_symbols: bool,
) -> Result<(Vec<Tree>, Vec<Head>)> {
    let own: Vec<Cursor> = top.iter().copied().filter(|cursor| cursor.file() == file).collect();
    let invocation = |cursor: &Cursor| {
        let definition = cursor.referenced();
        let in_a_file = definition.kind() == CXCursor_MacroDefinition && definition.file().exists();
        Some(Invocation { span: cursor.span_in(file)?, is_projects: in_a_file && !definition.is_in_system_header() })
    };
    let invocations =
        own.iter().filter(|cursor| cursor.kind() == CXCursor_MacroExpansion).filter_map(invocation).collect();
    if own.is_empty() {
        return Ok(Default::default());
    }
    let layout = Layout::new(language, text, &unit.skipped(file), invocations);
    let lowering = Lowering { file, name, layout: &layout, depth: 0.into(), returning: Default::default() };
    let mut shaper = Shaper { layout: &layout, seen: Default::default() };
    let mut trees = Vec::new();
    for cursor in own.iter().filter(|cursor| cursor.is_declaration()) {
        let mut nodes = shaper.flatten(lowering.declaration(*cursor)?);
        let span = nodes[0].span;
        // A node outside its declaration comes from text that is included in the middle of it.
        for node in &mut nodes {
            node.whole &= span.contains(node.span);
            node.line = if node.whole { unit.presumed_line(file, node.span.start) } else { 0 };
        }
        if !span.is_empty() && nodes.iter().any(|node| node.kind == Kind::Block || node.value.is_some()) {
            let directives = layout.directives[token_range(&layout.directives, span)].to_vec();
            trees.push(Tree {
                name: cursor.name(),
                language,
                nodes,
                tokens: layout.tokens_in(span).to_vec(),
                directives,
            });
        }
    }
    Ok((trees, linkage::heads(&own, file, &layout, text, has_weak_symbols)))
}
