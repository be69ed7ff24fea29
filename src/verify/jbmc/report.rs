//! Reads what `jbmc --json-ui --trace` prints, which has the form of CBMC's answer.

use super::Given;
use crate::manifest::Property;
use crate::model::{Answer, Counterexample, Step, Witness};
use crate::sandbox::Outcome;
use crate::verify::cbmc::report::{Check, Location, Message, shown};
use crate::verify::cbmc::witness;
use crate::verify::events::mark;
use crate::verify::tool::{excerpt, printed};
use crate::verify::{Finding, MOST_STEPS, violation_in_words};

const OURS: &str = "java::mutmake.Pattern.";

/// With a pattern, nothing but the pattern counts.
pub fn read(property: &Property, given: &Given, status: i32, outcome: &Outcome) -> Finding {
    let messages: Vec<Message> = serde_json::from_slice(&outcome.stdout.bytes).unwrap_or_default();
    let Some(results) = messages.iter().find_map(|message| message.result.as_ref()) else {
        return Finding::refused(format!("JBMC exited with status {status}:\n{}", excerpt(&printed(outcome))));
    };
    let failed = || results.iter().filter(|check| check.status == "FAILURE");
    let is_of = |check: &Check, class: &str| check.property.rsplit('.').take(2).any(|part| part == class);
    let is_bound = |check: &&Check| is_of(check, "unwind") || is_of(check, "recursion");
    let is_unmodelled = |check: &&Check| check.property.starts_with(&format!("{OURS}unmodelled"));
    let may_be_caught = |check: &&Check| {
        given.catches_failures
            && !is_of(check, "assertion")
            && !is_bound(check)
            && !check.description.contains("uncaught")
    };
    let counts = |check: &&Check| {
        !is_bound(check)
            && !is_unmodelled(check)
            && !may_be_caught(check)
            && check.property.starts_with(OURS) == property.temporal.is_some()
    };
    // JBMC goes on after a missing model, with any result.
    let is_real = |check: &&Check| {
        check.trace.iter().all(|step| !step.source_location.function.starts_with(&format!("{OURS}unmodelled")))
    };
    if let Some(check) = failed().filter(counts).filter(is_real).min_by_key(|check| check.trace.len()) {
        return Finding::violated(counterexample(check, property, given));
    }
    let doubts = [
        (failed().find(is_unmodelled), "JBMC has no model of the library, the threads or the operation"),
        (failed().find(may_be_caught), "JBMC cannot tell whether a handler takes the exception"),
        (failed().find(is_bound), "`unwind` is too small"),
    ];
    match doubts.iter().find_map(|(check, why)| Some(format!("{why}{}", place_of((*check)?, given)))) {
        Some(reason) => Finding::unknown(reason),
        None if given.takes_objects => {
            Finding::unknown("JBMC tries only some objects for the entry; write a harness that makes them from numbers")
        }
        None if results.iter().filter(counts).all(|check| check.status == "SUCCESS") => Answer::Holds.into(),
        None => Finding::unknown("JBMC left some of its checks undecided"),
    }
}

/// JBMC knows a file only by its package and its name.
fn step_at(Location { function, line, .. }: &Location, given: &Given) -> Option<Step> {
    let method = function.strip_prefix("java::").filter(|_| !function.starts_with(OURS))?;
    let name = method.split(':').next()?.rsplit_once('.')?.0.replace('.', "/");
    let class = given.classes.iter().find(|class| class.name == name)?;
    Some(Step { file: class.source.clone(), line: line.parse().ok()?, ..Step::default() })
}

/// The last of the project's that leads there.
fn place_of(check: &Check, given: &Given) -> String {
    let last = check.trace.iter().rev().find_map(|step| step_at(&step.source_location, given));
    last.map_or_else(String::new, |step| format!(" at {}:{}", step.file, step.line))
}

fn counterexample(check: &Check, property: &Property, given: &Given) -> Counterexample {
    let (mut steps, mut within): (Vec<Step>, _) = (Vec::new(), None);
    for step in check.trace.iter().filter(|step| !step.hidden) {
        let number = || shown(&step.value).parse::<i64>().ok();
        let is_an_event = step.source_location.function.starts_with(&format!("{OURS}happen"));
        match (step.lhs.rsplit('.').next(), property.temporal.as_ref().filter(|_| is_an_event)) {
            (Some("seenIn"), Some(_)) => within = number().and_then(|it| given.numbering.function_name(it)),
            (Some("seen"), Some(temporal)) => {
                let event = number().and_then(|it| given.numbering.events.get(it as usize));
                steps
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.events.extend(event.and_then(|it| mark(temporal, it, within))));
            }
            _ => {
                let is_new =
                    |new: &Step| steps.last().is_none_or(|last| (&last.file, last.line) != (&new.file, new.line));
                steps.extend(step_at(&step.source_location, given).filter(is_new));
            }
        }
    }
    steps.drain(..steps.len().saturating_sub(MOST_STEPS));
    let violation = match &property.temporal {
        Some(temporal) => violation_in_words(temporal, check.property.starts_with(&format!("{OURS}exit"))),
        None if check.description.starts_with("assertion at") => {
            format!("an assertion fails{}", place_of(check, given))
        }
        None => format!("the check \"{}\" fails{}", check.description, place_of(check, given)),
    };
    let inputs = check.trace.iter().filter(|step| step.step_type == "input" && step.input_id != "this").enumerate();
    let inputs = inputs.filter_map(|(position, step)| {
        Some((given.parameters.get(position).unwrap_or(&step.input_id).clone(), shown(step.values.first()?)))
    });
    let witness = Box::new(Witness { method: Some(given.method.clone()), ..witness(check, None) });
    Counterexample { violation, inputs: inputs.collect(), steps, output: String::new(), witness }
}
