//! Builds the known faulty versions plainly, and runs every test on each.

use super::baselines::{Entrant, Missing};
use super::batches::{in_sweeps, work_through};
use super::bench::Bench;
use super::fleet::{self, Fleet};
use super::programs::Programs;
use super::resident::{self, Errand};
use super::stages;
use super::trial::{Trial, plain};
use crate::compile::{Fault, Flavour, ORIGINAL_SLOT, Variant, first_error};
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

/// A test, and the faults' programs that it has not met.
type Piece<'a> = (&'a Entrant<'a>, Vec<Digest>);

/// A fault's build has all the programs, so that any test can run on it.
pub fn try_faults(bench: &Bench, fleet: &Fleet, entrants: &[&Entrant]) -> Result<Faults> {
    if fleet.sources.faults.is_empty() {
        return Ok(Faults::default());
    }
    fleet.ready(bench, [None])?;
    let programs = fleet.get(None);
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
    let runtimes = programs.sources.builder.runtimes(stages::PROBES)?;
    let recipe = Recipe::new("faults", 2).including(&programs.original_recipe).with("the runtime", &runtimes);
    let ledger = Ledger::open(bench.make, stages::FAULT_TESTS, recipe, |key| cells.contains_key(&key), found);
    let distinct: BTreeSet<Digest> = built.iter().map(|(_, program)| *program).collect();
    let lacking = |entrant: &Entrant| {
        let known = cells[&entrant.test.key].lock().unwrap();
        distinct.iter().copied().filter(|program| !known.verdicts.contains_key(program)).collect()
    };
    let pieces: Vec<Piece> = entrants
        .iter()
        .map(|&entrant| (entrant, lacking(entrant)))
        .filter(|(_, lacking): &(_, Vec<_>)| !lacking.is_empty())
        .collect();
    let missing =
        Missing(pieces.iter().map(|(entrant, _)| (entrant.test, ledger.why_missing(entrant.test.key))).collect());
    missing.mark(bench, stages::FAULT_TESTS, "a new or edited fault or test", |_| true);
    if !bench.make.dry {
        // Where the baselines were cached, nothing has asked for the instruments yet. A shard needs them anyway.
        let is_cheap = Fleet::is_simple(bench) || bench.study.narrowing.shard.is_some();
        let residents = pieces.iter().filter(|(entrant, _)| is_cheap && entrant.is_resident());
        fleet::instrument(bench, residents.map(|(entrant, _)| entrant.programs))?;
        bench.begin("tests on the faults", pieces.len());
        let needed = pieces
            .iter()
            .filter(|(entrant, _)| entrant.is_resident() && entrant.programs.is_instrumented())
            .flat_map(|(_, faults)| faults);
        let twins = build_twins(programs, &built, &needed.copied().collect())?;
        let sweeps = in_sweeps(pieces, |(entrant, faults)| (entrant, faults.len()));
        let work = |pieces: &Vec<Piece>| try_pieces(bench, &twins, pieces).inspect(|_| bench.advance(pieces.len()));
        work_through(&ledger, &sweeps, work, found)?;
    }
    Ok(Faults { built, cells: cells.into_iter().map(|(key, cells)| (key, cells.into_inner().unwrap())).collect() })
}

/// The same objects with the runtime linked in, for each of the `needed` programs.
fn build_twins(
    programs: &Programs,
    built: &[(Fault, Digest)],
    needed: &BTreeSet<Digest>,
) -> Result<BTreeMap<Digest, Digest>> {
    let faults: BTreeMap<Digest, &Fault> = built
        .iter()
        .filter(|(_, program)| needed.contains(program))
        .map(|(fault, program)| (*program, fault))
        .collect();
    let twin = |(program, fault): (Digest, &Fault)| {
        let variant = Variant { flavour: Flavour::Instrumented, ..Variant::default() };
        let builder = fault.builder(&programs.sources.builder, stages::FAULT_BUILDS)?.ok();
        let twin = builder.map(|builder| builder.program(stages::FAULT_BUILDS, &variant)).transpose()?;
        Ok(twin.and_then(Result::ok).map(|twin| (program, twin)))
    };
    faults.into_par_iter().map(twin).filter_map(Result::transpose).collect()
}

fn try_pieces(bench: &Bench, twins: &BTreeMap<Digest, Digest>, pieces: &[Piece]) -> Result<Vec<Item<FaultCells>>> {
    let mut trials = Vec::from_iter(pieces.iter().map(|(entrant, _)| Trial::new(bench, entrant)));
    let errands = |(_, faults): &Piece| -> Vec<Errand> {
        faults.iter().filter_map(|fault| Some((*twins.get(fault)?, vec![ORIGINAL_SLOT]))).collect()
    };
    let judged = resident::judge(bench, &mut trials, &Vec::from_iter(pieces.iter().map(errands)))?;
    let finish = |((mut trial, (entrant, faults)), judged): ((Trial, &Piece), Vec<Option<Verdict>>)| {
        let tried = faults.iter().filter(|fault| twins.contains_key(fault)).zip(judged);
        let mut verdicts: BTreeMap<Digest, Verdict> =
            tried.filter_map(|(fault, verdict)| Some((*fault, verdict?))).collect();
        let left = Vec::from_iter(faults.iter().copied().filter(|fault| !verdicts.contains_key(fault)));
        let limits = entrant.standing.value.limits_of_mutant(bench);
        let runs = Vec::from_iter(left.iter().map(|&fault| plain(fault, limits)));
        verdicts.extend(left.into_iter().zip(trial.judge(&runs, &plain(entrant.programs.original, limits))?));
        Ok(Item { key: entrant.test.key, value: FaultCells { verdicts, flaky: trial.flaky }, reads: trial.reads() })
    };
    trials.into_iter().zip(pieces).zip(judged).map(finish).collect()
}

fn build(bench: &Bench, programs: &Programs) -> Result<Vec<(Fault, Digest)>> {
    let original = &programs.sources.builder;
    let mut faults = Fault::read_all(&programs.sources.faults, original)?;
    if let Some(shard) = bench.study.narrowing.shard {
        let own = shard.share_of(&bench.subject.name, faults.iter().map(|fault| fault.name.clone()));
        faults.retain(|fault| own.contains(&fault.name));
    }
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
