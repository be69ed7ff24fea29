//! `mutmake run`.

use super::args::{Executor, Run};
use super::closing::describe;
use super::console::complain;
use super::{Context, Outcomes, status};
use crate::error::{Error, Result};
use crate::pipeline::{CellCounts, Compared, Delegated, Observer, Study, Update};
use crate::profile;
use crate::report::{Summary, annotations, sarif};
use crate::wording::{count, number, percent};
use serde_json::json;
use std::fs::{self, File};
use std::io::Write;
use std::sync::atomic::Ordering;
use std::time::Instant;

pub fn run(context: &Context, run: &Run) -> Result<u8> {
    let Some(path) = &run.trace else { return update(context, run) };
    let refuse = |cause| Error::Input(format!("cannot write the trace {}: {cause}", path.display()));
    let mut file = File::create(path).map_err(refuse)?;
    profile::start_recording();
    let status = profile::timed("run", || update(context, run));
    let written = file.write_all(profile::recorded().to_string().as_bytes()).map_err(refuse);
    status.and_then(|status| written.map(|()| status))
}

fn update(context: &Context, run: &Run) -> Result<u8> {
    let began = Instant::now();
    let mut study = context.open_with(&run.scope, |options| {
        (options.keep_cache, options.retry, options.narrowing.shard) = (!run.dry_run, run.retry, run.shard);
    })?;
    let names = &run.scope.subjects.names;
    study.subjects(names)?;
    study.check_lock_format()?;
    let lock = run.locked.then(|| study.require_lock()).transpose()?;
    lock.iter().try_for_each(|lock| study.hold_to(lock, names, Compared::Inputs, study.differing_tools(lock)))?;
    if run.dry_run {
        return status::foresee(context, &study, &run.scope, status::Detail::Work);
    } else if run.shard.is_some() {
        return compute_shard(context, run, &study, began);
    }
    let _claim = study.results.claim(|| {
        context.progress.say(&format!("waiting for another mutmake that is writing {}", study.results.path.display()))
    })?;
    let delegated = if run.executor == Executor::Slurm { study.delegate(names)? } else { Delegated::default() };
    let outcomes = context.for_each_subject(&study, &run.scope, |subject| {
        let update = study.merge(subject, &delegated)?;
        update.summary.warnings.iter().for_each(|warning| complain(&format!("warning: {}: {warning}", subject.name)));
        context.console.say(describe(&subject.name, &update.summary));
        Ok(update)
    })?;
    let whole = study.conclude(&outcomes.0)?;
    if lock.is_none() {
        study.write_lock(&outcomes.0);
    }
    tell_reviewers(context, run, &study, &outcomes)?;
    let mut cells = CellCounts::default();
    outcomes.successes().for_each(|(_, update)| cells += update.cells);
    let compiles = study.compiles.load(Ordering::Relaxed);
    if outcomes.successes().next().is_some() {
        context.console.say(format!(
            "{}: {} from the cache{}, {} computed. {}, {:.1} s. Results are in {}; open report.html",
            count(cells.total, "cell"),
            number(cells.cached),
            if run.scope.first_kill { " or not needed" } else { "" },
            number(cells.computed),
            count(compiles, "compile"),
            began.elapsed().as_secs_f64(),
            study.results.path.display()
        ));
    }
    let mut shortfalls: Vec<String> = outcomes
        .successes()
        .filter_map(|(subject, update)| shortfall(&subject.name, &update.summary, run.min_score?))
        .collect();
    shortfalls.extend(lock.iter().flat_map(|lock| study.unlocked_results(lock, &outcomes.0)));
    shortfalls.iter().for_each(|shortfall| complain(shortfall));
    let subject = |Update { summary, cells, .. }: &Update| {
        json!({
            "score": summary.score, "score_interval": summary.score_interval, "extent": summary.extent,
            "mutants": summary.mutants, "tests": summary.tests, "properties": summary.properties,
            "undecided_cells": summary.undecided_cells, "cells": cells, "warnings": summary.warnings,
        })
    };
    let [resident, in_processes] = [&study.resident_runs, &study.process_runs].map(|runs| runs.load(Ordering::Relaxed));
    let runs = json!({ "resident": resident, "in_processes": in_processes });
    context.console.answer(
        || json!({ "compiles": compiles, "cells": cells, "runs": runs, "score": whole.score, "subjects": outcomes.to_json(subject) }),
    );
    Ok(outcomes.exit_status(!shortfalls.is_empty()))
}

fn compute_shard(context: &Context, run: &Run, study: &Study, began: Instant) -> Result<u8> {
    let outcomes = context.for_each_subject(study, &run.scope, |subject| study.compute_shard(subject))?;
    study.finish_sharing();
    let (mut cells, compiles) = (CellCounts::default(), study.compiles.load(Ordering::Relaxed));
    outcomes.successes().for_each(|(_, own)| cells += *own);
    context.console.say(format!(
        "{} in this shard: {} from the cache, {} computed. {}, {:.1} s. A plain `mutmake run` on the same {} merges the shards",
        count(cells.total, "cell"),
        number(cells.cached),
        number(cells.computed),
        count(compiles, "compile"),
        began.elapsed().as_secs_f64(),
        if study.has_shared() { "shared cache" } else { "local cache" },
    ));
    let subjects = || outcomes.to_json(|cells| json!({ "cells": cells }));
    context.console.answer(
        || json!({ "compiles": compiles, "cells": cells, "shared": study.has_shared(), "subjects": subjects() }),
    );
    Ok(outcomes.exit_status(false))
}

/// Why a subject fails `--min-score`. A change that has no mutants passes.
fn shortfall(name: &str, summary: &Summary, least: f64) -> Option<String> {
    match summary.score {
        None if summary.extent.diff.is_some()
            && summary.extent.sample.is_none()
            && summary.extent.unread.is_empty() =>
        {
            None
        }
        None => Some(format!("{name} has no mutants to score, so it cannot meet --min-score")),
        Some(score) => (score < least)
            .then(|| format!("{name} scores {}, which is below --min-score {}", percent(score), percent(least))),
    }
}

fn tell_reviewers(context: &Context, run: &Run, study: &Study, outcomes: &Outcomes<Update>) -> Result<()> {
    let mut findings = Vec::new();
    for (subject, _) in outcomes.successes().filter(|_| run.annotate || run.sarif.is_some()) {
        findings.extend(study.findings(subject)?);
    }
    if run.annotate {
        annotations(&findings).iter().for_each(|line| context.console.say(line));
    }
    let Some(path) = &run.sarif else { return Ok(()) };
    let log = sarif(&findings, outcomes.exit_status(false) == 0);
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, format!("{log:#}\n")));
    written.map_err(|cause| Error::Input(format!("cannot write {}: {cause}", path.display())))
}
