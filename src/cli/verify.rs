//! `mutmake verify`.

use super::args::Subjects;
use super::console::complain;
use super::{Context, GATE_FAILED};
use crate::error::Result;
use crate::model::SampleSize;
use crate::pipeline::{Differences, Reproducing, Rerun, reproduce};
use crate::wording::{count, listed, some_of};
use clap::Args;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Args)]
pub struct Verify {
    /// What `mutmake pack` wrote
    #[arg(value_name = "FILE")]
    archive: PathBuf,
    /// Only remake the tables and figures from the packed matrices, which needs no compiler and runs nothing
    #[arg(long, conflicts_with_all = ["sample", "names"])]
    tables_only: bool,
    /// Rerun only a seeded sample of each subject's mutants: a number, or a share such as 10%
    #[arg(long, value_name = "SIZE")]
    sample: Option<SampleSize>,
    #[command(flatten)]
    subjects: Subjects,
    /// Leave the unpacked artifact and all that is made in this empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Refuse an artifact that unpacks to more than this many MiB
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    max_size: u64,
}

pub fn verify(context: &Context, args: Verify) -> Result<u8> {
    let Verify { archive, tables_only, sample, subjects, out, max_size } = args;
    let most_bytes = max_size.saturating_mul(1 << 20);
    let effort = Reproducing { reruns: !tables_only, sample, subjects: subjects.names, most_bytes, out };
    let it = reproduce(&archive, &effort, &context.progress)?;
    let made = format!("tables and figures: {} remade from the packed matrices", count(it.exhibits, "file"));
    context.console.say(verdict(&made, &it.differences));
    for (name, rerun) in &it.reruns {
        match rerun {
            Ok(rerun) => context.console.say(describe(name, rerun)),
            Err(error) => complain(&format!("error: {name}: {error}")),
        }
    }
    let error = it.reruns.iter().find_map(|(_, rerun)| rerun.as_ref().err());
    let differences =
        it.differences.count + it.reruns.iter().flat_map(|it| &it.1).map(|it| it.differences.count).sum::<u64>();
    let is_reproduced = differences == 0 && error.is_none();
    if !it.tools.is_empty() {
        context.console.say(format!("These tools differ from the recorded ones:{}", listed(&it.tools)));
    } else if !tables_only {
        context.console.say("The tools are the recorded ones.");
    }
    context.console.say(match (is_reproduced, tables_only, sample) {
        (false, ..) => "The artifact is not reproduced.",
        (true, true, _) => "The tables and figures are reproduced. No verdict was checked.",
        (true, false, Some(_)) => "The sample is reproduced.",
        (true, false, None) if !effort.subjects.is_empty() => "These subjects are reproduced.",
        (true, false, None) => "The artifact is reproduced.",
    });
    effort.out.inspect(|out| context.console.say(format!("All that was made is in {}.", out.display())));
    let subject = |(name, rerun): &(String, Result<Rerun>)| match rerun {
        Err(error) => json!({ "name": name, "error": error.to_string() }),
        Ok(Rerun { cells, differences, varying, seconds, machines, costs }) => json!({
            "name": name, "cells": cells, "differences": to_json(differences), "may_vary": varying,
            "seconds": seconds, "machines": machines, "costs": costs,
        }),
    };
    context.console.answer(|| {
        let subjects = Vec::from_iter(it.reruns.iter().map(subject));
        let tables = json!({ "files": it.exhibits, "differences": to_json(&it.differences) });
        json!({ "reproduced": is_reproduced, "tables": tables, "subjects": subjects, "differing_tools": it.tools })
    });
    Ok(error.map_or(if is_reproduced { 0 } else { GATE_FAILED }, |error| error.exit_status()))
}

fn to_json(differences: &Differences) -> Value {
    json!({ "count": differences.count, "first": differences.first })
}

fn verdict(what: &str, differences: &Differences) -> String {
    match differences.count {
        0 => format!("{what}; all match"),
        some => format!("{what}; {}:{}", count(some, "difference"), listed(&differences.first)),
    }
}

fn describe(name: &str, it: &Rerun) -> String {
    let mut lines = vec![verdict(&format!("{name}: {} computed again", count(it.cells, "cell")), &it.differences)];
    if !it.varying.is_empty() {
        lines.push(format!(
            "  these have threads or are repeated, so that their cells may vary: {}",
            some_of(&it.varying)
        ));
    }
    let seconds = |time: Option<f64>| time.map_or_else(|| "-".to_owned(), |time| format!("{time:.3} s"));
    let costs = it.costs.iter().map(|(set, cost)| (format!("cost of {set}"), Some(cost.recorded), Some(cost.found)));
    let times =
        Vec::from_iter([("the run".to_owned(), it.seconds.recorded, it.seconds.found)].into_iter().chain(costs));
    let width = times.iter().map(|(label, ..)| label.chars().count()).max().unwrap_or(0);
    lines.push(format!("  {:width$}  {:>12}  {:>12}", "", "recorded", "now"));
    lines.extend(
        times.iter().map(|(label, old, new)| format!("  {label:width$}  {:>12}  {:>12}", seconds(*old), seconds(*new))),
    );
    if it.machines.recorded != it.machines.found {
        let [recorded, found] = [&it.machines.recorded, &it.machines.found].map(|names| some_of(names));
        lines.push(format!("  the times are from different machines: {recorded}, and now {found}"));
    }
    lines.join("\n")
}
