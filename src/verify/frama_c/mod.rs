//! Frama-C's Eva and WP. It exits 0 whatever it finds, so the verdict is read from its report.

use super::Finding;
use super::tool::{Invocation, Setting, excerpt, printed};
use crate::manifest::{Alarms, Analysis};
use crate::model::{Answer, Counterexample, Step};
use crate::sandbox::{Outcome, temporary_path};
use crate::syntax::preprocessor_flags;
use serde::Deserialize;

/// Provers are bounded in steps, so that a loaded machine changes no verdict.
const PROVER_STEPS: &str = "200000";
/// "Partially proven" rests on other rows, which speak for themselves.
const SETTLED: [&str; 5] = ["Valid", "Considered valid", "Partially proven", "Dead", "Unreachable"];

#[derive(Deserialize)]
struct Row {
    directory: String,
    file: String,
    line: u32,
    #[serde(rename = "property kind")]
    kind: String,
    status: String,
    property: String,
}

pub fn invoke(setting: &Setting, analysis: Analysis) -> Invocation {
    let property = setting.property;
    let mut invocation = match analysis {
        Analysis::Eva => Invocation::default(),
        Analysis::Wp => Invocation::of_script(include_str!("prove.sh")),
    };
    let flags = invocation.place_flags("cflags", &preprocessor_flags(&setting.subject.cflags));
    invocation.add([&setting.tool[..], b"-cpp-extra-args", &flags]);
    invocation.add(&setting.units);
    match analysis {
        Analysis::Eva => invocation.add(["-eva", "-main", property.entry()]),
        Analysis::Wp => {
            let seconds = property.timeout.as_secs().max(1).to_string();
            invocation.add(["-wp", "-wp-rte", "-wp-par", "1", "-wp-steps", PROVER_STEPS, "-wp-timeout", &seconds]);
            invocation.add(property.entry.iter().flat_map(|entry| ["-wp-fct", entry]));
        }
    }
    invocation.add(&property.flags);
    invocation.add([&b"-then"[..], b"-report-csv", &temporary_path("report.csv")]);
    Invocation { collect: Some(temporary_path("report.csv")), ..invocation }
}

pub fn read(analysis: Analysis, alarms: Alarms, entry: &str, status: i32, outcome: &Outcome) -> Finding {
    let printed = printed(outcome);
    let parse = |report: &[u8]| -> Option<Vec<Row>> {
        let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).flexible(true).from_reader(report);
        reader.deserialize().collect::<Result<_, _>>().ok()
    };
    let rows = match (status, outcome.collected.as_deref().and_then(parse)) {
        (0, Some(rows)) => rows,
        (0 | 1, _) => return Finding::refused(format!("Frama-C did not finish:\n{}", excerpt(&printed))),
        _ => return Finding::cut_short(format!("Frama-C crashed with status {status}")),
    };
    let open: Vec<&Row> = rows.iter().filter(|row| !SETTLED.iter().any(|it| row.status.starts_with(it))).collect();
    // "Invalid or unreachable" is reached if nothing else can keep the entry from returning.
    let never_returns = open.iter().all(|row| row.status.starts_with("Invalid"))
        && printed.contains(&format!("Values at end of function {entry}:\n  NON TERMINATING FUNCTION"));
    let is_definite = |row: &&&Row| row.status == "Invalid" || row.status.starts_with("Invalid") && never_returns;
    let describe = |row: &Row| format!("{}: {} ({})", row.kind, row.property, row.status.to_lowercase());
    let step = |row: &&Row| Step {
        file: if row.directory == "." { row.file.clone() } else { format!("{}/{}", row.directory, row.file) },
        line: row.line,
        events: vec![describe(row)],
        ..Step::default()
    };
    let violated = |row: &Row| {
        Finding::violated(Counterexample {
            violation: describe(row),
            steps: open.iter().map(step).collect(),
            ..Default::default()
        })
    };
    let prover_failed = printed
        .lines()
        .any(|line| line.starts_with("[wp]") && [": Timeout", ": Failed"].iter().any(|it| line.contains(it)));
    match (open.iter().find(is_definite), open.first()) {
        (Some(row), _) => violated(row),
        (None, None) if analysis == Analysis::Wp && rows.is_empty() => Finding::unknown("WP has nothing to prove"),
        (None, None) => Answer::Holds.into(),
        _ if prover_failed => Finding::cut_short("a prover failed or ran out of time"),
        (None, Some(row)) if alarms == Alarms::Violated => violated(row),
        (None, Some(row)) => Finding::unknown(format!("an alarm at {}:{}, {}", row.file, row.line, describe(row))),
    }
}
