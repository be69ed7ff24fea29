//! Has libclang read preprocessed C++, also where gcc's library leans on gcc.

use crate::syntax::clang::api::Unit;
use crate::syntax::clang::outline::draft::FILE_NAME;
use crate::syntax::lex::is_word_byte;
use bstr::ByteSlice;
use clang_sys::SharedLibrary;
use std::ffi::{CStr, CString};
use std::sync::Arc;

const STAND_INS: &CStr = c"/gcc.hpp";
const PACK: &[u8] = b"__integer_pack(";

pub fn parse(library: Arc<SharedLibrary>, mut args: Vec<CString>, code: &[u8]) -> Option<Unit> {
    let mut code = code.to_vec();
    let packs: Vec<usize> = code.find_iter(PACK).collect();
    if !packs.is_empty() {
        args.extend([c"-include".into(), STAND_INS.into()]);
    }
    for at in packs {
        if let Some((start, text)) = without_pack(&code, at) {
            code[start..start + text.len()].copy_from_slice(&text);
        }
    }
    let files = [(FILE_NAME.into(), code), (STAND_INS.into(), include_bytes!("gcc.hpp").to_vec())];
    Unit::parse_listing(true, library, &args, &files)
}

/// Where `List<Type, __integer_pack(count)...` starts, and the same for clang in as many bytes.
fn without_pack(code: &[u8], at: usize) -> Option<(usize, Vec<u8>)> {
    let (open, close) = (code[..at].rfind_byte(b'<')?, at + code[at..].find(")...")?);
    let start = code[..open].iter().rposition(|&byte| !is_word_byte(byte))? + 1;
    let (list, ty, count) = (&code[start..open], code[open + 1..at].trim(), code.get(at + PACK.len()..close)?);
    let maker: &[u8] = if ty.is_empty() { b"__mutmake_indices<" } else { b"__make_integer_seq<" };
    let (mut text, length) = ([maker, list, b",", ty, count].concat(), close + 4 - start);
    text.resize(length.max(text.len()), b' ');
    (text.len() == length).then_some((start, text))
}
