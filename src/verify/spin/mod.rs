//! SPIN, on a Promela model that calls the subject's C. It exits 0 whatever it finds.

use super::Finding;
use super::tool::{Invocation, Setting, excerpt, printed};
use crate::compile::as_argument;
use crate::model::{Answer, Counterexample};
use crate::sandbox::Outcome;
use bstr::BString;

/// As `check.sh` has them.
const DOES_NOT_BUILD: i32 = 97;
const TRAIL: &str = "mutmake: the trail";

/// SPIN counts its own troubles as errors too, so only these are violations.
const VIOLATIONS: [&str; 6] = [
    "assertion violated",
    "acceptance cycle",
    "non-progress cycle",
    "invalid end state",
    "end state in claim reached",
    "accept stutter",
];
const GAPS: [&str; 4] = ["max search depth too small", "Search not completed", "out of memory", "reached -DMEMLIM"];

pub fn invoke(
    setting: &Setting,
    compiler: &BString,
    model: &BString,
    claim: Option<&String>,
    depth: u32,
) -> Invocation {
    let mut invocation = Invocation::of_script(include_str!("check.sh"));
    let cflags = invocation.place_flags("cflags", &setting.subject.cflags);
    let ldflags = invocation.place_flags("ldflags", &setting.subject.ldflags);
    invocation.add([&setting.tool, compiler, &cflags, &ldflags, &as_argument(model)]);
    invocation.add(["-a", "-n", "-w20", &format!("-m{depth}")]);
    invocation.add(claim.into_iter().flat_map(|claim| ["-N", claim]));
    invocation.add(&setting.property.flags);
    invocation.add(["--"]);
    invocation.add(&setting.units);
    invocation
}

pub fn read(status: i32, outcome: &Outcome) -> Finding {
    let printed = printed(outcome);
    let (search, trail) = printed.split_once(TRAIL).unwrap_or((&printed, ""));
    let error = search.lines().find_map(|line| line.strip_prefix("pan:1: "));
    match (error, GAPS.iter().find(|gap| search.contains(**gap))) {
        _ if status == DOES_NOT_BUILD => Finding::refused(format!("the model does not build:\n{}", excerpt(search))),
        _ if status > 128 => Finding::cut_short(format!("the verifier died of signal {}", status - 128)),
        (Some(error), _) if VIOLATIONS.iter().any(|violation| error.starts_with(violation)) => {
            Finding::violated(Counterexample {
                violation: error.to_owned(),
                output: excerpt(trail),
                ..Default::default()
            })
        }
        (Some(trouble), _) => Finding::unknown(format!("SPIN stopped: {trouble}")),
        (None, Some(gap)) => Finding::unknown(format!("SPIN's search is incomplete: {gap}")),
        (None, None) if search.lines().any(|line| line.ends_with("errors: 0")) => Answer::Holds.into(),
        (None, None) => Finding::refused(format!("SPIN gave no verdict:\n{}", excerpt(search))),
    }
}
