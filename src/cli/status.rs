//! `mutmake status`, `explain` and `run --dry-run`: three views of one dry run.

use super::Context;
use super::args::Scope;
use crate::error::Result;
use crate::graph::State;
use crate::pipeline::{CellCounts, Plan};
use crate::wording::{count, number};
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Which tasks would run.
    Work,
    /// And why.
    Reasons,
}

pub struct Findings {
    pub stale: bool,
    /// The exit status that the subjects' errors call for.
    pub errors: u8,
}

pub fn report(context: &Context, scope: &Scope, detail: Detail) -> Result<Findings> {
    let study = context.open(scope, false)?;
    let outcomes = context.for_each_subject(&study, scope, |subject| {
        study.plan(subject).inspect(|plan| context.console.say(describe(&subject.name, plan, detail)))
    })?;
    let stale = outcomes.successes().any(|(_, plan)| plan.graph.is_stale());
    let mut cells = CellCounts::default();
    outcomes.successes().for_each(|(_, plan)| cells += plan.cells);
    let subject =
        |plan: &Plan| json!({ "stale": plan.graph.is_stale(), "cells": plan.cells, "tasks": plan.graph.in_order().0 });
    let compiles = study.compiles.load(std::sync::atomic::Ordering::Relaxed);
    context.console.answer(|| json!({ "dry_run": true, "stale": stale, "compiles": compiles, "cells": cells, "subjects": outcomes.to_json(subject) }));
    Ok(Findings { stale, errors: outcomes.exit_status(false) })
}

fn describe(name: &str, plan: &Plan, detail: Detail) -> String {
    const MOST_REASONS: usize = 20;
    let (tasks, cells) = (plan.graph.in_order().0, plan.cells);
    let mut lines = vec![match plan.graph.is_stale() {
        true => format!("{name}: stale; up to {} of {} to compute", number(cells.computed), count(cells.total, "cell")),
        false => format!("{name}: up to date"),
    }];
    for task in &tasks {
        match (detail, task.state) {
            (Detail::Work, State::Stale) => lines.push(format!("  to do: {}", task.name)),
            (Detail::Reasons, State::Stale | State::Computed) => {
                lines.extend(task.reasons.iter().take(MOST_REASONS).map(|reason| format!("  {}: {reason}", task.name)));
                let more = task.reasons.len().saturating_sub(MOST_REASONS);
                lines.extend((more > 0).then(|| format!("  {}: and {}", task.name, count(more, "more change"))));
            }
            _ => {}
        }
    }
    let waiting: Vec<&str> =
        tasks.iter().filter(|task| task.state == State::Waiting).map(|task| task.name.as_str()).collect();
    lines.extend((!waiting.is_empty()).then(|| format!("  then, as needed: {}", waiting.join(", "))));
    lines.join("\n")
}
