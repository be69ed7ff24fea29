//! CBMC: a program's assertions and safety, or a pattern woven in as assertions, within a bound.

pub mod miter;
pub(super) mod report;
mod threads;
mod witness;

pub use report::read;
pub use threads::Threads;
pub use witness::is_nondet;
pub(super) use witness::witness;

use super::events::Meaning;
use super::formulas::Formulas;
use super::tool::{Invocation, Setting};
use super::values::{Guard, ORDER};
use super::weave::{HOOKS, Numbering};
use crate::model::Temporal;
use crate::syntax::outline::Event;
use bstr::ByteSlice;

/// For the subject's compiler, which preprocesses. The C library's optimised inline forms only hinder CBMC.
pub const PREPROCESSING: &[&str] = &["-D__CPROVER__", "-O0", "-U_FORTIFY_SOURCE"];

pub fn is_wanted(property: &Temporal, event: &Event) -> bool {
    Meaning::of(property, event).matters()
}

/// The entry's hooks start and end the run.
pub fn is_woven(property: &Temporal, entry: &str, event: &Event) -> bool {
    is_wanted(property, event) || matches!(event, Event::Call(names) if names.iter().any(|it| **it == *entry))
}

/// `texts` are the preprocessed units. With a numbering they are woven.
pub fn invoke(
    setting: &Setting,
    texts: Vec<Vec<u8>>,
    threads: Threads,
    woven: Option<&Numbering>,
    unwind: Option<u32>,
    checks: bool,
) -> Invocation {
    let (property, mut invocation) = (setting.property, Invocation::default());
    invocation.add([&setting.tool]);
    for (index, text) in texts.into_iter().enumerate() {
        // After clang the C library has typedefs of what CBMC takes for gcc's keywords.
        let text =
            if text.contains_str("typedef float _Float32;") { text.replace("_Float", "__mutmake_Float") } else { text };
        let unit = invocation.place(&format!("{index}.i"), threads.simplify(text));
        invocation.add([unit]);
    }
    if threads.are_started {
        let models = invocation.place("cbmc/threads.c", include_str!("threads.c"));
        invocation.add([models]);
        // It misses races within an array that it does not split into elements.
        invocation.add(["--max-field-sensitivity-array-size", "1024"]);
    }
    if let Some((temporal, numbering)) = property.temporal.as_ref().zip(woven) {
        invocation.place("hooks.h", HOOKS);
        invocation.place("order.h", ORDER);
        let pattern = invocation
            .place("cbmc/pattern.c", definitions(temporal, property.entry(), numbering) + include_str!("pattern.c"));
        invocation.add([pattern]);
    }
    invocation.add([
        "--json-ui",
        "--trace",
        "--verbosity",
        "2",
        "--unwinding-assertions",
        "--function",
        property.entry(),
    ]);
    invocation.add(unwind.into_iter().flat_map(|bound| ["--unwind".to_owned(), bound.to_string()]));
    invocation.add((!checks).then_some("--no-standard-checks"));
    let target = |flag: &String| match flag.as_str() {
        "-m32" => Some("--32"),
        "-funsigned-char" => Some("--unsigned-char"),
        _ => None,
    };
    invocation.add(setting.subject.cflags.iter().filter_map(target));
    invocation.add(&property.flags);
    invocation
}

/// The automaton as macros without tables, which CBMC folds away where the event is a constant.
fn definitions(property: &Temporal, entry: &str, numbering: &Numbering) -> String {
    let Formulas { symbol, next, owes } = Formulas::of(property, numbering);
    let entry = numbering.functions().find(|(name, _)| *name == entry).map_or(-1, |(_, number)| i64::from(number));
    let guard = Guard::of(property, numbering).ok().flatten();
    let (guarded, holds) = guard.map_or((-1, "1".to_owned()), |guard| (i64::from(guard.event), guard.formula()));
    format!("#define ENTRY {entry}\n#define SYMBOL(e, f) ({symbol}0)\n#define NEXT(x, y) ({next}(x))\n")
        + &format!("#define OWES(x) ({owes}0)\n#define GUARDED ({guarded})\n#define HOLDS(v) ({holds})\n")
}
