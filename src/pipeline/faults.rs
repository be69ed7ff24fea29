//! Builds the known faulty versions plainly, and runs every test on each.

use super::baselines::{Entrant, Missing};
use super::batches::work_through;
use super::bench::Bench;
use super::programs::Programs;
use super::stages;
use super::trial::{Trial, plain};
use crate::compile::{Fault, Variant, first_error};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::model::Verdict;
use crate::wording::some_of;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;

/// One test's verdicts, by the faults' programs.
#[derive(Default, Serialize, Deserialize)]
pub struct FaultCells {
    pub verdicts: BTreeMap<Digest, Verdict>,
    pub flaky: bool,
}

#[derive(Default)]
pub struct Faults {
    /// Each that builds, with its program.
    pub built: Vec<(Fault, Digest)>,
    /// By the test's key.
    pub cells: HashMap<Digest, FaultCells>,
}

pub fn try_faults(bench: &Bench, programs: &Programs, entrants: &[&Entrant]) -> Result<Faults> {
    if programs.sources.faults.is_empty() {
        return Ok(Faults::default());
    }
    let built = build(bench, programs)?;
    if bench.subject.suites.is_empty() {
        return Ok(Faults { built, cells: HashMap::new() });
    }
    let cells: HashMap<Digest, Mutex<FaultCells>> =
        entrants.iter().map(|entrant| (entrant.test.key, Mutex::default())).collect();
    let found = |item: Item<FaultCells>| {
        let mut known = cells[&item.key].lock().unwrap();
        known.verdicts.extend(item.value.verdicts);
        known.flaky |= item.value.flaky;
    };
    let recipe = Recipe::new("faults", 1).including(&programs.original_recipe);
    let ledger = Ledger::open(bench.make, stages::FAULT_TESTS, recipe, |key| cells.contains_key(&key), found);
    let distinct: BTreeSet<Digest> = built.iter().map(|(_, program)| *program).collect();
    let lacking = |entrant: &Entrant| {
        let known = cells[&entrant.test.key].lock().unwrap();
        distinct.iter().copied().filter(|program| !known.verdicts.contains_key(program)).collect()
    };
    let pieces: Vec<(&Entrant, Vec<Digest>)> = entrants
        .iter()
        .map(|&entrant| (entrant, lacking(entrant)))
        .filter(|(_, lacking): &(_, Vec<_>)| !lacking.is_empty())
        .collect();
    let missing =
        Missing(pieces.iter().map(|(entrant, _)| (entrant.test, ledger.why_missing(entrant.test.key))).collect());
    missing.mark(bench, stages::FAULT_TESTS, "a new or edited fault or test", |_| true);
    if !bench.make.dry {
        bench.begin("tests on the faults", pieces.len());
        let work = |(entrant, faults): &(&Entrant, Vec<Digest>)| {
            let limits = entrant.standing.value.limits_of_mutant(bench.subject);
            let mut trial = Trial::new(bench, entrant);
            let verdicts = trial.judge(
                &faults.iter().map(|&fault| plain(fault, limits)).collect::<Vec<_>>(),
                &plain(programs.original, limits),
            )?;
            bench.advance(1);
            let value = FaultCells { verdicts: faults.iter().copied().zip(verdicts).collect(), flaky: trial.flaky };
            Ok(Item { key: entrant.test.key, value, reads: trial.reads() })
        };
        work_through(&ledger, &pieces, work, found)?;
    }
    Ok(Faults { built, cells: cells.into_iter().map(|(key, cells)| (key, cells.into_inner().unwrap())).collect() })
}

fn build(bench: &Bench, programs: &Programs) -> Result<Vec<(Fault, Digest)>> {
    let original = &programs.sources.builder;
    let faults = Fault::read_all(&programs.sources.faults, original)?;
    let with_fault = |recipe: Recipe, fault: &Fault| recipe.with(format!("the fault {}", fault.name), &fault.files);
    bench.make.remember(stages::FAULT_BUILDS, faults.iter().fold(original.recipe(), with_fault));
    let build = |fault: &Fault| match fault.builder(original, stages::FAULT_BUILDS)? {
        Ok(builder) => builder.program(stages::FAULT_BUILDS, &Variant::default()),
        Err(messages) => Ok(Err(messages)),
    };
    let builds: Vec<_> = faults.par_iter().map(build).collect::<Result<_>>()?;
    let mut built = Vec::new();
    for (fault, build) in faults.into_iter().zip(builds) {
        match build {
            Ok(program) => built.push((fault, program)),
            Err(messages) => bench.warn(format!(
                "the fault {} does not build, and is left out: {}",
                fault.name,
                first_error(&messages)
            )),
        }
    }
    let idle: Vec<&String> =
        built.iter().filter(|(_, it)| *it == programs.original).map(|(fault, _)| &fault.name).collect();
    if !idle.is_empty() {
        bench.warn(format!("nothing can find a fault that builds to the original program: {}", some_of(&idle)));
    }
    Ok(built)
}
