//! What it takes to compile one function of a file without the others.
#![allow(non_upper_case_globals)]

use super::api::{Cursor, File};
use super::layout::Layout;
use crate::model::Span;
use crate::syntax::lex;
use crate::syntax::tree::Head;
use bstr::ByteSlice;
use clang_sys::*;

const LINKAGE_WORDS: [&[u8]; 5] = [b"static", b"extern", b"inline", b"__inline", b"__inline__"];

/// `own` are the cursors at the top of the file. A head that cannot be rewritten by itself is left out.
pub fn heads(own: &[Cursor], file: File, layout: &Layout, text: &[u8], has_weak_symbols: bool) -> Vec<Head> {
    let starts = |wanted: fn(&Cursor) -> bool| {
        let mut starts =
            Vec::from_iter(own.iter().filter(|it| wanted(it)).filter_map(|it| Some(it.span_in(file)?.start)));
        starts.sort_unstable();
        starts
    };
    let (declarations, macros) = (starts(|it| it.is_declaration()), starts(|it| it.kind() == CXCursor_MacroExpansion));
    let within = |starts: &[u32], span: Span| {
        starts.partition_point(|&it| it < span.end) - starts.partition_point(|&it| it < span.start)
    };
    let head = |cursor: &Cursor| {
        let (span, name) = (cursor.span_in(file)?, cursor.name());
        let tokens = layout.tokens_in(span);
        let named = tokens.iter().position(|token| &text[token.range()] == name.as_bytes())?;
        let linkage =
            Vec::from_iter(tokens[..named].iter().copied().filter(|it| LINKAGE_WORDS.contains(&&text[it.range()])));
        let is_alone = within(&declarations, Span::new(span.start, span.start + 1)) == 1;
        let may_hide_linkage = cursor.is_internal()
            && linkage.iter().all(|word| &text[word.range()] != b"static")
            && within(&macros, Span::new(span.start, tokens[named].end)) > 0;
        let block = cursor.children().into_iter().find(|it| it.kind() == CXCursor_CompoundStmt);
        let body = block.and_then(|block| removable_body(layout, tokens[named], block.span_in(file)?));
        let is_internal = cursor.is_internal();
        // Such a function may have no code of its own, or another unit's.
        let may_be_defined_elsewhere = !is_internal && (cursor.is_inline() || has_weak_symbols);
        (is_alone && !may_hide_linkage && !may_be_defined_elsewhere).then_some(Head {
            name,
            start: span.start,
            is_definition: block.is_some(),
            is_internal,
            linkage,
            body,
            callees: block.map(functions_named_in).unwrap_or_default(),
            tokens: tokens.len(),
        })
    };
    own.iter().filter(|it| it.kind() == CXCursor_FunctionDecl).filter_map(head).collect()
}

fn removable_body(layout: &Layout, name: Span, block: Span) -> Option<(Span, String)> {
    // An old-style definition declares its parameters between its parentheses and its block.
    let (start, text) = if layout.word_before(block) == b";" { (name.end, "();") } else { (block.start, ";") };
    let span = Span::new(start, block.end);
    let is_written = layout.first_word(block) == b"{" && layout.last_word(block) == b"}";
    (is_written && !layout.directives.iter().any(|it| it.overlaps(span))).then(|| (span, text.into()))
}

fn functions_named_in(block: Cursor) -> Vec<String> {
    let (mut ahead, mut names) = (vec![block], Vec::new());
    while let Some(cursor) = ahead.pop() {
        let is_a_function =
            cursor.kind() == CXCursor_DeclRefExpr && cursor.referenced().kind() == CXCursor_FunctionDecl;
        names.extend(is_a_function.then(|| cursor.name()));
        ahead.extend(cursor.children());
    }
    names
}

/// libclang does not tell which symbols are weak.
pub fn mentions_weak(text: &[u8]) -> bool {
    lex::words(text).iter().any(|word| word.trim_with(|c| c == '_') == b"weak")
}

/// `top` are the cursors at the top of the whole unit.
pub fn keepers_of_state(top: &[Cursor]) -> Vec<String> {
    let keeps_state = |cursor: &&Cursor| match cursor.kind() {
        CXCursor_VarDecl => cursor.is_internal(),
        CXCursor_FunctionDecl => !cursor.is_in_system_header() && has_a_static_local(**cursor),
        _ => false,
    };
    top.iter().filter(keeps_state).map(|cursor| cursor.name()).collect()
}

fn has_a_static_local(function: Cursor) -> bool {
    let mut ahead = function.children();
    while let Some(cursor) = ahead.pop() {
        if cursor.kind() == CXCursor_VarDecl && cursor.has_static_storage() && !cursor.ty().is_const {
            return true;
        }
        ahead.extend(cursor.children());
    }
    false
}
