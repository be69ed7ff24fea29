//! Takes exact values from a trace of CBMC or JBMC.

use super::report::{Check, TraceStep};
use crate::model::{Cause, Datum, Witness};
use bstr::BString;
use serde_json::Value;

/// Of pointers that lead to pointers.
const MOST_DEPTH: u32 = 6;

pub fn is_nondet(function: &str) -> bool {
    function.starts_with("nondet_") || function.starts_with("__VERIFIER_nondet_")
}

pub fn witness(check: &Check, harness: Option<&BString>) -> Witness {
    let has_threads = check.trace.iter().any(|step| step.thread != 0);
    let mut found = Witness { cause: cause(check), has_threads, ..Witness::default() };
    for (position, step) in check.trace.iter().enumerate() {
        let value = |value| datum(value, &check.trace[..position], 0);
        if let Some(input) = step.values.first().filter(|_| step.step_type == "input") {
            found.inputs.push((step.input_id.clone(), value(input)));
        } else if step.assignment_type == "variable" && !step.hidden && !step.lhs.contains(['.', '[']) {
            let called = step.lhs.strip_prefix("return_value_").and_then(|it| it.split('$').next());
            let is_in_harness = harness.is_some_and(|harness| *harness == step.source_location.file);
            match (called, step.source_location.line.parse()) {
                (Some(name), _) if is_nondet(name) && !is_in_harness => {
                    found.results.push((name.to_owned(), value(&step.value)))
                }
                (None, Ok(line)) if is_in_harness => found.variables.push((line, step.lhs.clone(), value(&step.value))),
                _ => {}
            }
        }
    }
    found
}

fn cause(check: &Check) -> Cause {
    let class = check.property.rsplit('.').find(|part| part.parse::<u32>().is_err());
    match class.unwrap_or_default() {
        "overflow" | "division-by-zero" | "undefined-shift" => Cause::Arithmetic,
        "memory-leak" | "memory-cleanup" => Cause::Leak,
        "unwind" | "recursion" => Cause::Bound,
        class if ["pointer", "array_bounds", "precondition"].iter().any(|it| class.starts_with(it)) => Cause::Memory,
        _ => Cause::Assertion,
    }
}

/// A pointer leads to what the steps `before` have put into its object.
fn datum(value: &Value, before: &[TraceStep], depth: u32) -> Datum {
    let data = value["data"].as_str().unwrap_or_default();
    let bits = value["binary"].as_str().and_then(|it| Some((u128::from_str_radix(it, 2).ok()?, it.len() as u32)));
    let members = value["members"].as_array().map(Vec::as_slice);
    let members = members.or(value.get("member").map(std::slice::from_ref));
    match (value["name"].as_str().unwrap_or_default(), bits) {
        ("array", _) => {
            let elements = value["elements"].as_array().into_iter().flatten();
            Datum::Array(elements.map(|it| datum(&it["value"], before, depth)).collect())
        }
        ("struct" | "union", _) => {
            let member = |member: &Value| {
                let name = member["name"].as_str()?;
                let name = if name.starts_with("$anon") { "" } else { name };
                (!name.starts_with(['$', '@'])).then(|| (name.to_owned(), datum(&member["value"], before, depth)))
            };
            Datum::Record(members.into_iter().flatten().filter_map(member).collect())
        }
        ("pointer", _) if data == "null" || data.ends_with("NULL)") || data == "NULL" => Datum::Null,
        ("pointer", _) if depth < MOST_DEPTH => {
            let name = data.split('!').next().unwrap_or(data);
            object(name, before, depth + 1).map_or(Datum::Unknown, |it| Datum::Pointer(Box::new(it)))
        }
        ("float", Some((bits, 32))) => Datum::Float(f32::from_bits(bits as u32).into()),
        ("float", Some((bits, 64))) => Datum::Float(f64::from_bits(bits as u64)),
        ("float", _) => data.trim_end_matches('l').parse().map_or(Datum::Unknown, Datum::Float),
        ("integer" | "boolean", Some((bits, width @ 1..=64))) => {
            let is_negative = data.contains('-') && bits >> (width - 1) == 1;
            Datum::Integer(bits as i128 - if is_negative { 1 << width } else { 0 })
        }
        _ => Datum::Unknown,
    }
}

/// Its last value as a whole, with the members and elements that were assigned after that.
fn object(name: &str, before: &[TraceStep], depth: u32) -> Option<Datum> {
    let whole = before.iter().rposition(|step| step.lhs == name && !name.is_empty())?;
    let mut object = datum(&before[whole].value, before, depth);
    for step in &before[whole + 1..] {
        let Some(path) = step.lhs.strip_prefix(name).filter(|it| it.starts_with(['.', '['])) else { continue };
        let mut names = path.split(['.', '[', ']']).filter(|it| !it.is_empty());
        let part = names.try_fold(&mut object, |part, name| match part {
            Datum::Array(elements) => elements.get_mut(name.trim_end_matches(['l', 'L']).parse::<usize>().ok()?),
            Datum::Record(members) => members.iter_mut().find(|(own, _)| own == name).map(|(_, member)| member),
            _ => None,
        });
        if let Some(part) = part {
            *part = datum(&step.value, before, depth);
        }
    }
    Some(object)
}
