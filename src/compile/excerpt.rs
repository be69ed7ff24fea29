//! A source of which the compiler makes code for one function alone, which is several times quicker.
//!
//! The other functions stay, to be inlined and to be reasoned about, but as if they were defined elsewhere. Whatever
//! keeps state is made to look shared, or the compiler would drop a write that only those functions read.

use super::builder::Variant;
use crate::model::{Edit, Span, apply_edits};
use crate::syntax::SourceFile;

const DEFINED_ELSEWHERE: &str = "extern __inline__ __attribute__((__gnu_inline__)) ";

/// The file, perhaps with an edit inside that function.
pub fn excerpt(file: &SourceFile, function: &str, edit: Option<&Edit>) -> Variant {
    let kept = || file.keepers_of_state.iter().map(String::as_str).chain([function]);
    let mut edits = Vec::from_iter(edit.cloned());
    for head in file.heads.iter().filter(|head| kept().all(|name| name != head.name)) {
        edits.extend(
            head.is_definition
                .then(|| Edit { span: Span::new(head.start, head.start), text: DEFINED_ELSEWHERE.into() }),
        );
        edits.extend(head.linkage.iter().map(|&span| Edit { span, text: "".into() }));
    }
    edits.sort_by_key(|edit| edit.span);
    let shared: String = kept().map(|name| format!(" __mutmake_share((const volatile void *)&{name});")).collect();
    let ending = format!("\n\nvoid __mutmake_keep(void (*__mutmake_share)(const volatile void *)) {{{shared} }}\n");
    let text = [apply_edits(&file.text, Span::new(0, file.text.len() as u32), &edits), ending.into_bytes()].concat();
    // Without `static`, a function of the program's own could be taken for the library's of that name.
    let own = file.heads.iter().filter(|head| head.is_internal && head.is_definition);
    let mut flags = Vec::from_iter(own.map(|head| format!("-fno-builtin-{}", head.name).into()));
    // gcc makes code for `main` whatever is said of it.
    flags.extend((function != "main").then(|| "-Dmain=__mutmake_main".into()));
    Variant { files: vec![(file.path.clone(), text)], flags, ..Variant::default() }
}
