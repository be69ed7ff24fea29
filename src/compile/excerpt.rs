//! A C source of which the compiler makes code for one function alone, which is several times quicker.
//!
//! The functions nearest to it stay, to be inlined and to be reasoned about, but as if they were defined elsewhere.
//! The others are only declared, so that an edit to one of them leaves the excerpt as it was. Whatever keeps state is
//! made to look shared, or the compiler would drop a write that only those functions read.

use super::builder::Variant;
use crate::model::{Edit, Span, apply_edits};
use crate::mutate::line_breaks;
use crate::syntax::{Head, SourceFile};
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const DEFINED_ELSEWHERE: &str = "extern __inline__ __attribute__((__gnu_inline__)) ";

/// gcc inlines every call of such a function, even a recursive one, however large the result.
const MOST_INLINED_TOKENS: usize = 2_000;

/// The file, perhaps with an edit inside that function.
pub fn excerpt(file: &SourceFile, function: &str, edit: Option<&Edit>) -> Variant {
    let reached = near(file, function);
    let kept = || file.keepers_of_state.iter().map(String::as_str).chain([function]);
    let is_removed =
        |name: &str| file.heads.iter().any(|it| it.name == name && it.body.is_some()) && !reached.contains(name);
    let stays_as_it_is = |head: &Head| kept().any(|name| name == head.name) && !is_removed(&head.name);
    let mut edits = Vec::from_iter(edit.cloned());
    for head in file.heads.iter().filter(|head| !stays_as_it_is(head)) {
        match head.body.as_ref().filter(|_| !reached.contains(head.name.as_str())) {
            Some((span, text)) => edits.push(cutting(file, *span, text)),
            None if head.is_definition => {
                edits.push(Edit { span: Span::new(head.start, head.start), text: DEFINED_ELSEWHERE.into() });
            }
            None => {}
        }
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

/// Takes its lines along, unless the file computes with their numbers.
pub(super) fn cutting(file: &SourceFile, span: Span, text: &str) -> Edit {
    let breaks = if file.text.contains_str("__LINE__") { line_breaks(&file.text[span.range()]) } else { Vec::new() };
    Edit { span, text: [text.as_bytes(), &breaks].concat().into() }
}

/// Itself, and as many of the functions that it reaches as can be inlined quickly, the nearest first.
fn near<'f>(file: &'f SourceFile, function: &'f str) -> BTreeSet<&'f str> {
    let definitions = BTreeMap::from_iter(file.heads.iter().filter(|it| it.is_definition).map(|it| (&*it.name, it)));
    let (mut kept, mut seen, mut ahead) = (BTreeMap::new(), BTreeSet::new(), VecDeque::from([function]));
    while let Some(name) = ahead.pop_front() {
        let Some(&head) = definitions.get(name).filter(|_| seen.insert(name)) else { continue };
        kept.insert(name, head);
        if inline(&kept, &mut vec![function], MOST_INLINED_TOKENS).is_some() {
            ahead.extend(head.callees.iter().map(String::as_str));
        } else {
            kept.remove(name);
        }
    }
    kept.into_keys().chain([function]).collect()
}

/// What is left of a number of tokens once the calls in the last of these functions are inlined.
/// Recursion leaves nothing, unless it goes through the first.
fn inline<'f>(kept: &BTreeMap<&'f str, &'f Head>, callers: &mut Vec<&'f str>, mut left: usize) -> Option<usize> {
    for callee in kept[callers.last()?].callees.iter().filter_map(|name| kept.get(name.as_str())) {
        if callee.name != callers[0] {
            (!callers.contains(&callee.name.as_str())).then_some(())?;
            callers.push(&callee.name);
            left = inline(kept, callers, left.checked_sub(callee.tokens)?)?;
            callers.pop();
        }
    }
    Some(left)
}
