//! `mutmake audit`.

use super::Context;
use super::args::Scope;
use crate::error::Result;
use crate::pipeline::Audit;
use crate::wording::{count, number};
use serde_json::json;

pub fn audit(context: &Context, scope: &Scope, sample: usize) -> Result<u8> {
    let study = context.open(scope, true)?;
    let outcomes = context.for_each_subject(&study, scope, |subject| {
        study.audit(subject, sample).inspect(|audit| context.console.say(describe(&subject.name, audit)))
    })?;
    let total = |of: fn(&Audit) -> usize| outcomes.successes().map(|(_, audit)| of(audit)).sum::<usize>();
    context.console.answer(|| {
        let (cells, disagreements) = (total(|audit| audit.cells), total(|audit| audit.disagreements.len()));
        json!({ "cells": cells, "disagreements": disagreements, "unexplained": total(unexplained), "subjects": outcomes.to_json(|audit| json!(audit)) })
    });
    Ok(outcomes.exit_status(total(unexplained) > 0))
}

fn unexplained(audit: &Audit) -> usize {
    audit.disagreements.iter().filter(|it| it.explanation.is_none()).count()
}

fn describe(name: &str, audit: &Audit) -> String {
    let found = match audit.disagreements.len() {
        0 => "no disagreement".to_owned(),
        some => format!("{}, {} unexplained", count(some, "disagreement"), number(unexplained(audit) as u64)),
    };
    let hangs = match audit.killed_only_by_hangs {
        0 => String::new(),
        some => format!(", with {} that only hangs kill", count(some, "mutant")),
    };
    let heading = format!("{name}: {} decided again{hangs}: {found}", count(audit.cells, "cell"));
    let lines = audit.disagreements.iter().map(|it| {
        let explanation = it.explanation.as_deref().unwrap_or("UNEXPLAINED");
        format!(
            "  {} on {}: fast path {}; reference path {}\n    {explanation}",
            it.mutant,
            it.test,
            it.fast.describe(),
            it.reference.describe()
        )
    });
    [heading].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
