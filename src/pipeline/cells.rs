//! Test: decides every cell that the cache lacks.

use super::baselines::{Entrant, Missing, Reach, Switching};
use super::batches::{at_once, work_through};
use super::bench::Bench;
use super::programs::{Programs, Singles};
use super::stages;
use super::trial::{Trial, plain};
use crate::compile::Control;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::model::{Column, Verdict};
use crate::sandbox::{Run, Start};
use crate::wording::{count, some_of};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Mutex;

#[derive(Clone, Copy, Default, Serialize)]
pub struct CellCounts {
    pub total: u64,
    pub cached: u64,
    pub computed: u64,
}

impl std::ops::AddAssign for CellCounts {
    fn add_assign(&mut self, other: CellCounts) {
        *self = CellCounts {
            total: self.total + other.total,
            cached: self.cached + other.cached,
            computed: self.computed + other.computed,
        };
    }
}

/// Some or all of one test's verdicts.
#[derive(Serialize, Deserialize)]
pub struct Cells {
    pub verdicts: Column,
    pub flaky: bool,
}

pub struct Decided {
    /// By the test's key.
    pub cells: HashMap<Digest, Cells>,
    /// For each test, the rows that the cache lacked.
    pub lacked: HashMap<Digest, FixedBitSet>,
    /// The chosen rows that do not build.
    pub invalid: BTreeSet<usize>,
}

impl Programs<'_> {
    /// The rows that a test reaches on the original.
    pub fn reached_by(&self, entrant: &Entrant) -> FixedBitSet {
        let mut reached = FixedBitSet::with_capacity(self.sources.catalogue.rows.len());
        match (&entrant.standing.value.reach, &self.probes) {
            (Reach::Nothing, _) => {}
            (Reach::Probes(hit), Some(probes)) => {
                let mut is_hit = FixedBitSet::with_capacity(probes.count);
                is_hit.extend(hit.iter().map(|&probe| probe as usize));
                reached.extend(
                    probes
                        .of_rows
                        .iter()
                        .enumerate()
                        .filter(|(_, probe)| probe.is_none_or(|probe| is_hit[probe]))
                        .map(|(row, _)| row),
                );
            }
            _ => reached.insert_range(..),
        }
        reached
    }
}

/// A dry run only finds what is lacking. `new` are the tests that had no standing.
pub fn decide(bench: &Bench, programs: &Programs, entrants: &[&Entrant], new: &Missing) -> Result<Decided> {
    let row_count = programs.sources.catalogue.rows.len();
    let cells: HashMap<Digest, Mutex<Cells>> = entrants
        .iter()
        .map(|entrant| (entrant.test.key, Mutex::new(Cells { verdicts: Column::undecided(row_count), flaky: false })))
        .collect();
    let found = |item: Item<Cells>| {
        let mut known = cells[&item.key].lock().unwrap();
        known.verdicts.fill_from(&item.value.verdicts);
        known.flaky |= item.value.flaky;
    };
    let ledger = Ledger::open(
        bench.make,
        "cells",
        Recipe::new("cells", 1).including(&programs.recipe),
        |key| cells.contains_key(&key),
        found,
    );
    let fallbacks = plain_builds_for_unswitchable(bench, programs, entrants)?;
    let invalid: BTreeSet<usize> = programs
        .singles
        .iter()
        .chain(&fallbacks)
        .filter(|(_, program)| program.is_none())
        .map(|(&row, _)| row)
        .collect();
    let wanted: Vec<usize> =
        programs.sources.chosen().map(|mutant| mutant.row).filter(|row| !invalid.contains(row)).collect();
    let lacking = |entrant: &&Entrant| {
        let (known, mut rows) = (cells[&entrant.test.key].lock().unwrap(), FixedBitSet::with_capacity(row_count));
        rows.extend(
            wanted.iter().copied().filter(|&row| !known.flaky && known.verdicts.get(row) == Verdict::Undecided),
        );
        (entrant.test.key, rows)
    };
    let lacked: HashMap<Digest, FixedBitSet> = entrants.iter().map(lacking).collect();
    let unfinished: Vec<&Entrant> =
        entrants.iter().copied().filter(|entrant| !lacked[&entrant.test.key].is_clear()).collect();
    let old = unfinished
        .iter()
        .filter(|entrant| !bench.make.dry || new.0.iter().all(|(test, _)| test.key != entrant.test.key));
    let missing = Missing(old.map(|entrant| (entrant.test, ledger.why_missing(entrant.test.key))).collect());
    for suite in &bench.subject.suites {
        let task = stages::test(&suite.name);
        new.mark(bench, &task, "a new or edited test", |test| bench.make.dry && test.suite == suite.name);
        missing.mark(bench, &task, "some mutants have not met it yet", |test| test.suite == suite.name);
    }
    if !bench.make.dry {
        let pieces: Vec<(&Entrant, Range<usize>)> = unfinished
            .iter()
            .flat_map(|&entrant| {
                stretches(entrant, &lacked[&entrant.test.key]).into_iter().map(move |rows| (entrant, rows))
            })
            .collect();
        bench.begin("cells", lacked.values().map(|rows| rows.count_ones(..)).sum());
        let work = |(entrant, stretch): &(&Entrant, Range<usize>)| {
            let rows: Vec<usize> = stretch.clone().filter(|&row| lacked[&entrant.test.key][row]).collect();
            let gave_up = cells[&entrant.test.key].lock().unwrap().flaky;
            try_rows(bench, programs, &fallbacks, entrant, if gave_up { &[] } else { &rows })
                .inspect(|_| bench.advance(rows.len()))
        };
        work_through(&ledger, &pieces, work, found)?;
    }
    Ok(Decided {
        cells: cells.into_iter().map(|(key, cells)| (key, cells.into_inner().unwrap())).collect(),
        lacked,
        invalid,
    })
}

/// Where the schemata does not behave as the original under some test, that test gets the reference path.
fn plain_builds_for_unswitchable(bench: &Bench, programs: &Programs, entrants: &[&Entrant]) -> Result<Singles> {
    let unswitchable: Vec<&&Entrant> = entrants
        .iter()
        .filter(|entrant| programs.schemata.is_some() && entrant.standing.value.switching.is_none())
        .collect();
    if unswitchable.is_empty() {
        return Ok(Singles::new());
    }
    let ids: Vec<&String> = unswitchable.iter().map(|entrant| &entrant.test.id).collect();
    bench.warn(format!(
        "under {} the instrumented program does not behave as the original, so plain builds of each mutant run there, which is slower: {}",
        count(ids.len(), "test"),
        some_of(&ids)
    ));
    let mut reached = FixedBitSet::new();
    unswitchable.iter().for_each(|entrant| reached.union_with(&programs.reached_by(entrant)));
    programs.build_singly(
        bench,
        &programs.sources.chosen().map(|mutant| mutant.row).filter(|&row| reached[row]).collect(),
        false,
    )
}

/// Cuts a test's rows into pieces that each take about a batch's time.
fn stretches(entrant: &Entrant, rows: &FixedBitSet) -> Vec<Range<usize>> {
    let rows: Vec<usize> = rows.ones().collect();
    rows.chunks(at_once(entrant)).map(|some| some[0]..some[some.len() - 1] + 1).collect()
}

fn try_rows(
    bench: &Bench,
    programs: &Programs,
    fallbacks: &Singles,
    entrant: &Entrant,
    rows: &[usize],
) -> Result<Item<Cells>> {
    let standing = &entrant.standing.value;
    let (limits, steps) = (standing.limits_of_mutant(bench.subject), standing.step_limit(bench.subject));
    let mut verdicts = Column::undecided(programs.sources.catalogue.rows.len());
    let reached = programs.reached_by(entrant);
    let (to_run, unreached): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| bench.reference() || reached[row]);
    unreached.into_iter().for_each(|row| verdicts.set(row, Verdict::Survived));
    let schemata = programs.schemata.as_ref().zip(standing.switching);
    let (switched, alone): (Vec<usize>, Vec<usize>) =
        to_run.iter().partition(|&&row| schemata.is_some() && programs.switches(row));
    let mut trial = Trial::new(bench, entrant);
    let mut judge = |rows: Vec<usize>, run: &dyn Fn(usize) -> Run, witness: Run| {
        let judged = trial.judge(&rows.iter().map(|&row| run(row)).collect::<Vec<_>>(), &witness)?;
        rows.into_iter().zip(judged).for_each(|(row, verdict)| verdicts.set(row, verdict));
        Ok(())
    };
    if let Some((schemata, Switching { start, .. })) = schemata {
        let with = |control| Run { program: Some(schemata.program), control, start, limits };
        judge(switched, &|row| with(Control::mutant(row, steps)), with(Control::original(0)))?;
    }
    let builds = if schemata.is_none() && programs.schemata.is_some() { fallbacks } else { &programs.singles };
    judge(
        alone,
        &|row| Run { program: builds[&row], control: Control::mutant(row, steps), start: Start::Afresh, limits },
        plain(programs.original, limits),
    )?;
    Ok(Item { key: entrant.test.key, value: Cells { verdicts, flaky: trial.flaky }, reads: trial.reads() })
}
