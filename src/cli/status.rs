//! `mutmake status`, `explain` and `run --dry-run`: three views of one dry run. `status` can also go by the lock.

use super::Context;
use super::args::{Scope, Status};
use super::console::complain;
use crate::error::Result;
use crate::graph::State;
use crate::manifest::Subject;
use crate::pipeline::{CellCounts, Compared, Plan, Study};
use crate::wording::{count, listed, number, some_of};
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Which tasks would run.
    Work,
    /// And why.
    Reasons,
}

/// How a subject stands. It has at least one of the two.
struct Standing {
    plan: Option<Plan>,
    /// From the lock.
    differences: Option<Vec<String>>,
}

impl Standing {
    fn is_stale(&self) -> bool {
        self.plan.iter().any(|plan| plan.graph.is_stale()) || self.differences.iter().any(|it| !it.is_empty())
    }
}

pub fn status(context: &Context, Status { scope, locked, ignore_tools }: &Status) -> Result<u8> {
    let (study, by_lock_alone) = (context.open(scope, false)?, *locked || *ignore_tools);

    let subjects = study.subjects(&scope.subjects.names)?;
    let lock = match by_lock_alone {
        true => Some(study.require_lock()?),
        false if study.is_whole() && !subjects.iter().all(|it| study.has_made_results(it)) => study.read_lock()?,
        false => None,
    };
    let tools = lock.iter().filter(|_| !ignore_tools).flat_map(|lock| match &lock.tools.missing()[..] {
        [] => study.differing_tools(lock),
        missing => {
            complain(&format!("note: the tools are not compared, since this machine lacks {}", some_of(missing)));
            Vec::new()
        }
    });
    let dropped = lock.iter().flat_map(|lock| study.dropped_subjects(lock, &scope.subjects.names));
    let common = Vec::from_iter(dropped.chain(tools));
    let standing = |subject: &Subject| {
        let lock = lock
            .as_ref()
            .filter(|it| by_lock_alone || it.subject(&subject.name).is_some() && !study.has_made_results(subject));
        let differences = lock.map(|lock| study.differences(lock, subject, Compared::InputsAndResults)).transpose()?;
        let differences = differences.map(|own| [own, common.clone()].concat());
        let needs_plan =
            differences.as_ref().is_none_or(|it| !it.is_empty() && !by_lock_alone && study.has_run(subject));
        Ok(Standing { plan: needs_plan.then(|| study.plan(subject)).transpose()?, differences })
    };
    let (errors, is_stale) = report(context, &study, scope, Detail::Work, standing)?;
    Ok(errors.max(u8::from(is_stale)))
}

pub fn foresee(context: &Context, study: &Study, scope: &Scope, detail: Detail) -> Result<u8> {
    let standing = |subject: &Subject| Ok(Standing { plan: Some(study.plan(subject)?), differences: None });
    report(context, study, scope, detail, standing).map(|(errors, _)| errors)
}

/// The exit status that the subjects' errors call for, and whether any is stale.
fn report(
    context: &Context,
    study: &Study,
    scope: &Scope,
    detail: Detail,
    standing: impl Fn(&Subject) -> Result<Standing>,
) -> Result<(u8, bool)> {
    let tell = |name: &str, Standing { plan, differences }: &Standing| {
        match differences.as_deref() {
            Some([]) => context.console.say(format!("{name}: up to date, by mutmake.lock")),
            Some(some) => context.console.say(format!("{name}: stale, by mutmake.lock{}", listed(some))),
            None => {}
        }
        let news = plan.iter().filter(|plan| differences.is_none() || plan.graph.is_stale());
        news.for_each(|plan| context.console.say(describe(name, plan, detail)));
    };
    let outcomes =
        context.for_each_subject(study, scope, |subject| standing(subject).inspect(|it| tell(&subject.name, it)))?;
    let stale = outcomes.successes().any(|(_, it)| it.is_stale());
    let mut cells = CellCounts::default();
    outcomes.successes().flat_map(|(_, it)| &it.plan).for_each(|plan| cells += plan.cells);
    let subject = |it: &Standing| {
        let (cells, tasks) = it.plan.as_ref().map(|plan| (plan.cells, plan.graph.in_order().0)).unzip();
        json!({ "stale": it.is_stale(), "cells": cells, "tasks": tasks.unwrap_or_default(), "differences": it.differences })
    };
    let compiles = study.compiles.load(std::sync::atomic::Ordering::Relaxed);
    context.console.answer(|| json!({ "dry_run": true, "stale": stale, "compiles": compiles, "cells": cells, "subjects": outcomes.to_json(subject) }));
    Ok((outcomes.exit_status(false), stale))
}

fn describe(name: &str, plan: &Plan, detail: Detail) -> String {
    const MOST_REASONS: usize = 20;
    let (tasks, cells) = (plan.graph.in_order().0, plan.cells);
    let mut lines = vec![match plan.graph.is_stale() {
        true if cells.computed == 0 && cells.total > 0 => format!("{name}: stale, although the cache has every cell"),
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
