//! MXT, MXC, MSF and MBR: other arguments for a time-out, a count, fairness and a barrier's action.

use super::Proposal;
use super::call::Call;
use super::splice::{Splice, insertion, removal, spliced};
use super::vocabulary::{Act, FAIRNESS, Library, TIME_UNIT, Tool, is_among, is_class_among};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::{Class, Kind, Precedence};

pub fn changes<'a>(call: &Call<'a>) -> Vec<Proposal<'a>> {
    let mut edits = Vec::new();
    if let Some(time) = time_out(call).and_then(|it| call.argument(it)) {
        // Half of `seconds(1)` must not be nothing.
        let half = if call.library == Library::Cpp { " / 2.0" } else { " / 2" };
        edits.extend([" * 2", half].map(|it| (Operator::Mxt, followed(time, Precedence::Product, it))));
    }
    if let Some(count) = count(call).and_then(|it| call.argument(it)).filter(|it| it.used_as.class.is_integral()) {
        let steps = [" + 1", " - 1"].into_iter().take(if count.integer() == Some(0) { 1 } else { 2 });
        edits.extend(steps.map(|it| (Operator::Mxc, followed(count, Precedence::Sum, it))));
    }
    edits.extend(other_fairness(call).map(|it| (Operator::Msf, it)));
    edits.extend(without_action(call).map(|it| (Operator::Mbr, it)));
    edits.into_iter().map(|(operator, splices)| proposal(call, operator, splices)).collect()
}

/// A list of C++ is no expression, so that only its elements can be switched.
fn proposal<'a>(call: &Call<'a>, operator: Operator, splices: Vec<Splice>) -> Proposal<'a> {
    let holds_them = |argument: &Site| splices.iter().all(|(span, _)| argument.span.contains(*span));
    let element = (0..call.arguments.len()).filter_map(|it| call.argument(it)).find(holds_them);
    let site = element.filter(|_| call.site.kind == Kind::List).unwrap_or(call.site);
    let (site, change) = spliced(operator, site, call.site.span, splices);
    (site, change.retyping(operator == Operator::Mbr))
}

fn followed(operand: Site, precedence: Precedence, text: &str) -> Vec<Splice> {
    match operand.precedence() < precedence {
        true => vec![insertion(operand.span.start, "("), insertion(operand.span.end, format!("){text}"))],
        false => vec![insertion(operand.span.end, text)],
    }
}

/// The position of the argument that is a length of time.
fn time_out(call: &Call) -> Option<usize> {
    match call.library {
        Library::C => is_among(call.word(), "sleep usleep").then_some(0),
        Library::Cpp => call.word().ends_with(b"_for").then_some(usize::from(call.tool == Tool::Condition)),
        Library::Java if is_among(call.word(), "wait sleep join awaitNanos") => Some(0),
        Library::Java => {
            (0..call.arguments.len()).find(|it| call.argument(it + 1).is_some_and(|it| it.ty.target == TIME_UNIT))
        }
    }
}

/// The position of the argument that is a number of permits or threads.
fn count(call: &Call) -> Option<usize> {
    match (call.tool, call.act) {
        (Tool::Semaphore | Tool::Barrier, Act::Create) if call.library == Library::C => Some(2),
        _ if call.library == Library::C || time_out(call) == Some(0) => None,
        (Tool::Semaphore | Tool::Latch | Tool::Barrier, _) => Some(0),
        (Tool::Service, Act::Create) if !call.name.is_empty() => Some(0),
        _ => None,
    }
}

fn other_fairness(call: &Call) -> Option<Vec<Splice>> {
    let is_made =
        |(class, _): &&(&str, usize)| call.site.kind == Kind::New && is_class_among(call.site.ty.target, class);
    let &(_, position) = FAIRNESS.iter().find(is_made)?;
    Some(match call.argument(position) {
        Some(flag) if flag.kind == Kind::Boolean => vec![(flag.span, (flag.bytes() != b"true").to_string())],
        Some(flag) if flag.precedence() >= Precedence::Prefix => vec![insertion(flag.span.start, "!")],
        Some(flag) => vec![insertion(flag.span.start, "!("), insertion(flag.span.end, ")")],
        None if position == 0 => vec![insertion(call.site.span.end - 1, "true")],
        None => vec![insertion(call.arguments.last()?.end, ", true")],
    })
}

fn without_action(call: &Call) -> Option<Vec<Splice>> {
    let (Tool::Barrier, Act::Create, &[count, action]) = (call.tool, call.act, &call.arguments[..]) else {
        return None;
    };
    // In C++ the action is part of the barrier's type, which must then be deduced.
    let is_deduced = |it: Site| {
        matches!(it.kind, Kind::Variable { .. })
            && !it.text[it.span.start as usize..count.start as usize].contains(&b'<')
    };
    let can_go = match call.library {
        Library::Java => call.argument(1)?.ty.class == Class::Other,
        _ => call.site.above().is_some_and(is_deduced),
    };
    can_go.then(|| vec![removal(Span::new(count.end, action.end))])
}
