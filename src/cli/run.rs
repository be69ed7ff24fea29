//! `mutmake run`, and its closing summary.

use super::Context;
use super::args::Run;
use super::console::complain;
use crate::error::{Error, Result};
use crate::pipeline::{CellCounts, Observer, Update};
use crate::profile;
use crate::report::{SubjectState, Summary, Survivor};
use crate::wording::{around_difference, count, detectors, number, percent, some_of};
use serde_json::json;
use std::fs::File;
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
    let study = context.open_with(&run.scope, true, run.retry)?;
    study.subjects(&run.scope.subjects.names)?;
    let _lock = study.results.claim(|| {
        context.progress.say(&format!("waiting for another mutmake that is writing {}", study.results.path.display()))
    })?;
    let outcomes = context.for_each_subject(&study, &run.scope, |subject| {
        let update = study.update(subject)?;
        update.summary.warnings.iter().for_each(|warning| complain(&format!("warning: {}: {warning}", subject.name)));
        context.console.say(describe(&subject.name, &update.summary));
        Ok(update)
    })?;
    let state = |(subject, outcome): &(&crate::manifest::Subject, Result<Update>)| SubjectState {
        name: subject.name.clone(),
        error: outcome.as_ref().err().map(ToString::to_string),
        summary: outcome.as_ref().ok().map(|update| update.summary.clone()),
    };
    let whole = study.summarise(&outcomes.0.iter().map(state).collect::<Vec<_>>())?;
    study.publish(&whole)?;
    let mut cells = CellCounts::default();
    outcomes.successes().for_each(|(_, update)| cells += update.cells);
    let compiles = study.compiles.load(Ordering::Relaxed);
    if outcomes.successes().next().is_some() {
        context.console.say(format!(
            "{}: {} from the cache, {} computed. {}, {:.1} s. Results are in {}; open report.html",
            count(cells.total, "cell"),
            number(cells.cached),
            number(cells.computed),
            count(compiles, "compile"),
            began.elapsed().as_secs_f64(),
            study.results.path.display()
        ));
    }
    let shortfall = |name: &str, score: Option<f64>, least: f64| match score {
        None => Some(format!("{name} has no mutants to score, so it cannot meet --min-score")),
        Some(score) => (score < least)
            .then(|| format!("{name} scores {}, which is below --min-score {}", percent(score), percent(least))),
    };
    let shortfalls: Vec<String> = outcomes
        .successes()
        .filter_map(|(subject, update)| shortfall(&subject.name, update.summary.score, run.min_score?))
        .collect();
    shortfalls.iter().for_each(|shortfall| complain(shortfall));
    let subject = |Update { summary, cells }: &Update| json!({ "score": summary.score, "mutants": summary.mutants, "tests": summary.tests, "properties": summary.properties, "undecided_cells": summary.undecided_cells, "cells": cells, "warnings": summary.warnings });
    let [resident, in_processes] = [&study.resident_runs, &study.process_runs].map(|runs| runs.load(Ordering::Relaxed));
    let runs = json!({ "resident": resident, "in_processes": in_processes });
    context.console.answer(
        || json!({ "compiles": compiles, "cells": cells, "runs": runs, "score": whole.score, "subjects": outcomes.to_json(subject) }),
    );
    Ok(outcomes.exit_status(!shortfalls.is_empty()))
}

fn describe(name: &str, summary: &Summary) -> String {
    let (mutants, score) = (&summary.mutants, summary.mutants.score());
    let mut lines = vec![match summary.score {
        Some(ratio) => format!(
            "{name}: score {}, {} of {} killed by {}",
            percent(ratio),
            number(score.killed),
            count(score.of, "mutant"),
            detectors(summary.tests.pass, summary.properties.holds + summary.properties.violated)
        ),
        None if mutants.total == 0 => {
            format!("{name}: no mutants; the chosen operators find nothing to change in its sources")
        }
        None => format!("{name}: no mutants that count; each is equivalent or does not build"),
    }];
    let others = [
        (mutants.survived, "survived"),
        (mutants.unreached, "unreached"),
        (mutants.equivalent, "equivalent (not counted)"),
        (mutants.invalid, "invalid (not counted)"),
        (summary.undecided_cells, "cells undecided (NA)"),
    ];
    let others: Vec<String> = others
        .iter()
        .filter(|(amount, _)| *amount > 0)
        .map(|(amount, what)| format!("{} {what}", number(*amount)))
        .collect();
    lines.extend((!others.is_empty()).then(|| format!("  {}", others.join(", "))));
    if summary.tests.pass > 0 && !summary.property_sets.is_empty() {
        let by = &summary.killed_by;
        let [tests, properties, both] = [by.tests_only, by.properties_only, by.both].map(number);
        lines.push(format!("  {tests} killed only by tests, {properties} only by properties, {both} by both"));
    }
    if let (total @ 1.., missed) = (summary.faults.total, &summary.faults.undetected) {
        let rest = if missed.is_empty() { String::new() } else { format!("; not {}", some_of(missed)) };
        lines.push(format!("  {} of {} found{rest}", number(total - missed.len() as u64), count(total, "known fault")));
    }
    if !summary.first_survivors.is_empty() {
        lines.push("  First survivors (mutants.csv has all, and `mutmake show ID` explains one):".to_owned());
        let place = |survivor: &Survivor| format!("{}:{}", survivor.file, survivor.line);
        let width = summary.first_survivors.iter().map(|survivor| place(survivor).chars().count()).max().unwrap_or(0);
        lines.extend(summary.first_survivors.iter().map(|it| {
            let note = if it.reached { "" } else { "  (unreached)" };
            let [original, replacement] = around_difference([&it.original, &it.replacement], 45);
            format!("    {:width$}  {} {}  {original} → {replacement}{note}", place(it), it.id, it.operator)
        }));
    }
    lines.join("\n") + "\n"
}
