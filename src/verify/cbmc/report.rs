//! Reads what `cbmc --json-ui --trace` prints.

use super::Threads;
use crate::manifest::Property;
use crate::model::{Answer, Counterexample, Happening, Pattern, Scope, Step, Temporal};
use crate::sandbox::Outcome;
use crate::verify::events::mark;
use crate::verify::tool::{excerpt, printed};
use crate::verify::weave::Numbering;
use crate::verify::{Finding, MOST_STEPS, violation_in_words};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;

/// How `pattern.c` describes its assertions.
const PATTERN: &str = "mutmake: the pattern";
/// How `threads.c` describes a call that it cannot follow.
const UNMODELLED: &str = "mutmake: no model of ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub program: Option<String>,
    pub message_type: Option<String>,
    pub message_text: Option<String>,
    pub source_location: Option<Location>,
    pub result: Option<Vec<Check>>,
    pub c_prover_status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub property: String,
    pub description: String,
    pub status: String,
    pub source_location: Option<Location>,
    #[serde(default)]
    pub trace: Vec<TraceStep>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TraceStep {
    pub step_type: String,
    pub hidden: bool,
    pub thread: u32,
    pub assignment_type: String,
    pub lhs: String,
    pub value: Value,
    #[serde(rename = "inputID")]
    pub input_id: String,
    pub values: Vec<Value>,
    pub source_location: Location,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Location {
    pub file: String,
    pub line: String,
    pub function: String,
}

/// With a pattern and without `checks`, nothing but the pattern counts.
pub fn read(
    property: &Property,
    woven: Option<&Numbering>,
    threads: Threads,
    checks: bool,
    status: i32,
    outcome: &Outcome,
) -> Finding {
    let messages: Vec<Message> = serde_json::from_slice(&outcome.stdout.bytes).unwrap_or_default();
    let version = messages.iter().find_map(|message| message.program.as_ref());
    if let Some(old) = version.filter(|version| version.starts_with("CBMC 5.")) {
        return Finding::refused(format!("{old} is too old; mutmake needs CBMC 6"));
    }
    let Some(results) = messages.iter().find_map(|message| message.result.as_ref()) else {
        return without_results(&messages, status, outcome);
    };
    let failed = || results.iter().filter(|check| check.status == "FAILURE");
    let is_of = |check: &Check, class: &str| check.property.rsplit('.').take(2).any(|part| part == class);
    let is_bound = |check: &&Check| is_of(check, "unwind") || is_of(check, "recursion");
    let counts =
        |check: &&Check| !is_bound(check) && (woven.is_none() || checks || check.description.starts_with(PATTERN));
    if let Some(check) = failed().find(|check| is_of(check, "no-body")) {
        return Finding::unknown(format!("CBMC has {}, so what it finds may be spurious", check.description));
    }
    if failed().any(|check| check.description.starts_with("longjmp requires")) {
        return Finding::unknown("CBMC cannot follow `longjmp`");
    }
    if let Some(function) = failed().find_map(|check| check.description.strip_prefix(UNMODELLED)) {
        return Finding::unknown(format!("CBMC has no faithful model of `{function}`"));
    }
    let has_threads = |check: &Check| check.trace.iter().any(|step| step.thread != 0);
    let doubt = match failed().filter(counts).map(has_threads).min() {
        Some(needs_threads) => {
            threads.against_violations.or_else(|| doubt_of_order(property)).filter(|_| needs_threads)
        }
        None => threads.against_proofs,
    };
    if let Some(doubt) = doubt {
        return Finding::unknown(doubt);
    }
    match (failed().filter(counts).min_by_key(|check| check.trace.len()), failed().find(is_bound)) {
        (Some(check), _) => Finding::violated(counterexample(check, property, woven)),
        (None, Some(check)) => Finding::unknown(format!("`unwind` is too small{}", at(check.source_location.as_ref()))),
        (None, None) if results.iter().filter(counts).all(|check| check.status == "SUCCESS") => Answer::Holds.into(),
        (None, None) => Finding::unknown("CBMC left some of its checks undecided"),
    }
}

/// Another thread can get between an access and the report of it, which matters unless events are only counted.
fn doubt_of_order(property: &Property) -> Option<&'static str> {
    let Temporal { pattern, scope, events, .. } = property.temporal.as_ref()?;
    let only_counts = *scope == Scope::Globally && matches!(pattern, Pattern::Absence | Pattern::BoundedExistence);
    let has_accesses = events.iter().any(|(_, it)| matches!(it.happening, Happening::Read | Happening::Write));
    (has_accesses && !only_counts).then_some("CBMC cannot order one thread's reads and writes among another's events")
}

pub(super) fn without_results(messages: &[Message], status: i32, outcome: &Outcome) -> Finding {
    let errors = messages.iter().filter(|message| message.message_type.as_deref() == Some("ERROR"));
    let errors: String = errors
        .filter_map(|it| Some(format!("{}{}\n", it.message_text.as_ref()?, at(it.source_location.as_ref()))))
        .collect();
    match status {
        0 if messages.iter().any(|it| it.c_prover_status.as_deref() == Some("success")) => Answer::Holds.into(),
        0 | 10 => Finding::refused("CBMC listed no results; leave out `flags` that change what it prints"),
        _ if errors.to_lowercase().contains("out of memory") => Finding::cut_short("CBMC ran out of memory"),
        _ if printed(outcome).contains("pointer handling for concurrency is unsound") => Finding::unknown(
            "CBMC cannot follow a pointer that threads share; its own checks use one, so try `checks = false`",
        ),
        _ if !errors.is_empty() => Finding::refused(format!("it does not compile for CBMC:\n{}", excerpt(&errors))),
        _ => Finding::refused(format!("CBMC exited with status {status}:\n{}", excerpt(&printed(outcome)))),
    }
}

fn at(location: Option<&Location>) -> String {
    let known = location.filter(|it| !it.file.is_empty());
    known.map_or_else(String::new, |it| format!(" at {}:{}", it.file, it.line))
}

fn counterexample(check: &Check, property: &Property, woven: Option<&Numbering>) -> Counterexample {
    let (mut steps, mut within): (Vec<Step>, _) = (Vec::new(), None);
    for step in check.trace.iter().filter(|step| !step.hidden && !step.source_location.function.is_empty()) {
        let Location { file, line, .. } = &step.source_location;
        let number = || shown(&step.value).parse::<i64>().ok();
        match (step.lhs.as_str(), woven.zip(property.temporal.as_ref()), line.parse()) {
            ("__mutmake_seen_in", Some((numbering, _)), _) => {
                within = number().and_then(|it| numbering.function_name(it))
            }
            ("__mutmake_seen", Some((numbering, temporal)), _) => {
                let event = number().and_then(|it| numbering.events.get(it as usize));
                let mark = event.and_then(|event| mark(temporal, event, within));
                steps.last_mut().into_iter().for_each(|last| last.events.extend(mark.clone()));
            }
            (_, _, Ok(line))
                if is_projects(file) && steps.last().is_none_or(|last| (&last.file, last.line) != (file, line)) =>
            {
                steps.push(Step { file: file.clone(), line, ..Step::default() })
            }
            _ => {}
        }
    }
    steps.drain(..steps.len().saturating_sub(MOST_STEPS));
    let violation = match property.temporal.as_ref().zip(check.description.strip_prefix(PATTERN)) {
        Some((temporal, rest)) => violation_in_words(temporal, !rest.is_empty()),
        None => format!("{}{}", check.description, at(check.source_location.as_ref())),
    };
    let witness = Box::new(super::witness(check, property.harness.as_ref()));
    Counterexample { violation, inputs: inputs(&check.trace, property), steps, output: String::new(), witness }
}

fn is_projects(file: &str) -> bool {
    !file.is_empty() && !file.starts_with(['/', '<'])
}

/// The entry's arguments, what `nondet_` functions return, and what the harness leaves uninitialised.
fn inputs(trace: &[TraceStep], property: &Property) -> Vec<(String, String)> {
    let (mut inputs, mut known) = (Vec::new(), HashSet::new());
    let assignments = || trace.iter().enumerate().filter(|(_, step)| step.step_type == "assignment");
    let arguments = trace.iter().filter(|step| step.step_type == "input");
    inputs.extend(arguments.filter_map(|step| Some((step.input_id.clone(), shown(step.values.first()?)))));
    for (position, step) in assignments() {
        let Location { file, function, .. } = &step.source_location;
        // A variable with an initialiser is first assigned in a hidden step.
        let is_new = known.insert((function, step.lhs.split(['.', '[']).next())) && step.assignment_type == "variable";
        let is_in_harness =
            function == property.entry() || property.harness.as_ref().is_some_and(|harness| harness == file);
        let is_ours =
            ["__", "tmp_", "return_value", "goto_symex", "dynamic_object"].iter().any(|it| step.lhs.starts_with(it));
        let source = step
            .lhs
            .strip_prefix("return_value_")
            .filter(|it| it.starts_with("nondet") || it.starts_with("__VERIFIER_nondet"));
        match source {
            _ if step.hidden || !is_projects(file) => {}
            Some(source) => {
                let receiver =
                    trace.get(position + 1).filter(|next| next.value == step.value && !next.lhs.starts_with("__"));
                let name = receiver
                    .map_or_else(|| format!("{}()", source.split('$').next().unwrap_or(source)), |it| it.lhs.clone());
                inputs.push((name.replace("l]", "]"), shown(&step.value)));
            }
            None if is_new && is_in_harness && !is_ours && !step.lhs.contains(['.', '[']) => {
                let is_global = known.contains(&(&String::new(), Some(step.lhs.as_str())));
                inputs.extend((!is_global).then(|| (step.lhs.clone(), shown(&step.value))));
            }
            None => {}
        }
    }
    inputs.truncate(MOST_STEPS);
    inputs
}

/// A value as C would initialise it.
pub fn shown(value: &Value) -> String {
    let is_real = |part: &&Value| part["name"].as_str().is_none_or(|name| !name.starts_with('$'));
    match value["elements"].as_array().or(value["members"].as_array()) {
        Some(parts) => {
            format!("{{{}}}", Vec::from_iter(parts.iter().filter(is_real).map(|it| shown(&it["value"]))).join(", "))
        }
        None => match &value["data"] {
            Value::String(text) => text.clone(),
            Value::Null => "?".to_owned(),
            other => other.to_string(),
        },
    }
}
