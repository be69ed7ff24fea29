//! Test: decides every cell that the cache lacks.

use super::baselines::{Entrant, Missing};
use super::batches::{cells_at_once, in_sweeps, shuffle_if_asked, work_through};
use super::bench::Bench;
use super::programs::{Programs, Singles};
use super::resident::{self, Errand};
use super::stages;
use super::trial::{Trial, plain};
use crate::compile::{Control, ORIGINAL_SLOT, row_of, slot_of};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::model::{Column, Verdict};
use crate::sandbox::{Run, Start};
use crate::wording::{count, some_of};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Mutex;

/// A sweep starts a process for each program, which is worth it only for many tests at once.
const SINGLES_AT_ONCE: usize = 64;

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
    /// Each a row, and a function that its run entered and the original's does not.
    pub detours: Vec<(u32, u32)>,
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

/// The cells that a test lacks among some rows.
struct Piece<'a> {
    entrant: &'a Entrant<'a>,
    lacked: &'a FixedBitSet,
    among: &'a FixedBitSet,
    stretch: Range<usize>,
}

impl Piece<'_> {
    fn rows(&self) -> FixedBitSet {
        let mut rows = self.lacked.clone();
        rows.intersect_with(self.among);
        rows.remove_range(..self.stretch.start);
        rows.remove_range(self.stretch.end..);
        rows
    }
}

/// A dry run only finds what is lacking. `new` are the tests that had no standing. Detours are many,
/// so only those of the `watched` row are given back.
pub fn decide(
    bench: &Bench,
    programs: &Programs,
    entrants: &[&Entrant],
    new: &Missing,
    watched: Option<usize>,
) -> Result<Decided> {
    let row_count = programs.sources.catalogue.rows.len();
    let cells: HashMap<Digest, Mutex<Cells>> = entrants
        .iter()
        .map(|entrant| {
            (
                entrant.test.key,
                Mutex::new(Cells { verdicts: Column::undecided(row_count), detours: Vec::new(), flaky: false }),
            )
        })
        .collect();
    let found = |item: Item<Cells>| {
        let mut known = cells[&item.key].lock().unwrap();
        known.verdicts.fill_from(&item.value.verdicts);
        known.detours.extend(item.value.detours.into_iter().filter(|&(row, _)| Some(row as usize) == watched));
        known.flaky |= item.value.flaky;
    };
    let ledger = Ledger::open(
        bench.make,
        "cells",
        Recipe::new("cells", 2).including(&programs.recipe),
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
    let mut wanted = FixedBitSet::with_capacity(row_count);
    wanted.extend(programs.sources.chosen().map(|mutant| mutant.row).filter(|row| !invalid.contains(row)));
    let lacking = |entrant: &&Entrant| {
        let known = cells[&entrant.test.key].lock().unwrap();
        let mut rows =
            if known.flaky { FixedBitSet::with_capacity(row_count) } else { known.verdicts.undecided_rows(row_count) };
        rows.intersect_with(&wanted);
        (entrant.test.key, rows)
    };
    let lacked: HashMap<Digest, FixedBitSet> = entrants.par_iter().map(lacking).collect();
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
        let sets = sets_of_rows(programs, &wanted);
        let sweeps = cut(&unfinished, &lacked, &sets, &wanted);
        bench.begin("cells", lacked.values().map(|rows| rows.count_ones(..)).sum());
        let work = |pieces: &Vec<Piece>| {
            let is_steady = |piece: &&Piece| !cells[&piece.entrant.test.key].lock().unwrap().flaky;
            try_pieces(bench, programs, &fallbacks, &Vec::from_iter(pieces.iter().filter(is_steady)))
                .inspect(|_| bench.advance(pieces.iter().map(|piece| piece.rows().count_ones(..)).sum()))
        };
        work_through(&ledger, &sweeps, work, found)?;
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
    unswitchable.iter().for_each(|entrant| reached.union_with(&entrant.standing.value.reach.suspected));
    programs.build_singly(
        bench,
        &programs.sources.chosen().map(|mutant| mutant.row).filter(|&row| reached[row]).collect(),
        false,
    )
}

/// The rows that go together in a sweep: a few with builds of their own at a time, and all of the schemata.
fn sets_of_rows(programs: &Programs, wanted: &FixedBitSet) -> Vec<FixedBitSet> {
    let (switched, alone): (Vec<usize>, Vec<usize>) = wanted.ones().partition(|&row| programs.switches(row));
    let set = |rows: &[usize]| {
        let mut set = FixedBitSet::with_capacity(wanted.len());
        set.extend(rows.iter().copied());
        set
    };
    alone.chunks(SINGLES_AT_ONCE).chain([&switched[..]]).map(set).collect()
}

/// Cuts the work into sweeps, or single pieces where a test is not resident.
fn cut<'a>(
    entrants: &[&'a Entrant<'a>],
    lacked: &'a HashMap<Digest, FixedBitSet>,
    sets: &'a [FixedBitSet],
    all: &'a FixedBitSet,
) -> Vec<Vec<Piece<'a>>> {
    let pieces = |entrant: &'a Entrant<'a>, among: &'a FixedBitSet| {
        let piece = |stretch| Piece { entrant, lacked: &lacked[&entrant.test.key], among, stretch };
        let rows = piece(0..among.len()).rows();
        let runs = rows.intersection_count(&entrant.standing.value.reach.suspected);
        match runs.div_ceil(cells_at_once(entrant)) {
            _ if rows.is_clear() => Vec::new(),
            0 | 1 if entrant.is_resident() => vec![(piece(0..among.len()), runs)],
            _ => {
                let stretch = |some: &[usize]| (piece(some[0]..some[some.len() - 1] + 1), some.len());
                Vec::from_iter(rows.ones()).chunks(cells_at_once(entrant)).map(stretch).collect()
            }
        }
    };
    let mut entrants = entrants.to_vec();
    shuffle_if_asked(&mut entrants);
    let (residents, others): (Vec<&Entrant>, Vec<&Entrant>) = entrants.iter().partition(|it| it.is_resident());
    let sweeps = |(entrants, among): (&Vec<&'a Entrant<'a>>, &'a FixedBitSet)| {
        in_sweeps(entrants.iter().flat_map(|entrant| pieces(entrant, among)), |(piece, runs)| (piece.entrant, *runs))
    };
    let kinds = [(&others, all)].into_iter().chain(sets.iter().map(|set| (&residents, set)));
    kinds.flat_map(sweeps).map(|sweep| sweep.into_iter().map(|(piece, _)| piece).collect()).collect()
}

fn try_pieces(bench: &Bench, programs: &Programs, fallbacks: &Singles, pieces: &[&Piece]) -> Result<Vec<Item<Cells>>> {
    let mut trials = Vec::from_iter(pieces.iter().map(|piece| Trial::new(bench, piece.entrant)));
    let (mut columns, mut to_run) = (Vec::new(), Vec::new());
    for piece in pieces {
        let (mut rows, mut verdicts) = (piece.rows(), Column::undecided(piece.among.len()));
        if !bench.reference() {
            let suspected = &piece.entrant.standing.value.reach.suspected;
            rows.difference(suspected).for_each(|row| verdicts.set(row, Verdict::Survived));
            rows.intersect_with(suspected);
        }
        let mut rows = Vec::from_iter(rows.ones());
        shuffle_if_asked(&mut rows);
        columns.push(verdicts);
        to_run.push(rows);
    }
    let errands = |(piece, rows): (&&Piece, &Vec<usize>)| {
        if piece.entrant.is_resident() { errands(programs, rows) } else { Vec::new() }
    };
    let judged =
        resident::judge(bench, programs, &mut trials, &Vec::from_iter(pieces.iter().zip(&to_run).map(errands)))?;
    let mut items = Vec::new();
    for (((mut trial, mut verdicts), rows), judged) in trials.into_iter().zip(columns).zip(to_run).zip(judged) {
        let mut left = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            match judged.get(index) {
                Some(&Some(verdict)) => verdicts.set(row, verdict),
                _ => left.push(row),
            }
        }
        run_in_processes(bench, programs, fallbacks, &mut trial, &left, &mut verdicts)?;
        let detours =
            trial.detours.iter().filter_map(|&(slot, function)| Some((row_of(slot)? as u32, function))).collect();
        let value = Cells { verdicts, detours, flaky: trial.flaky };
        items.push(Item { key: trial.entrant.test.key, value, reads: trial.reads() });
    }
    Ok(items)
}

/// For rows that are all in the schemata, or all outside it.
fn errands(programs: &Programs, rows: &[usize]) -> Vec<Errand> {
    match (&programs.schemata, rows.first()) {
        (Some(schemata), Some(&row)) if programs.switches(row) => {
            vec![(schemata.program, rows.iter().map(|&row| slot_of(row)).collect())]
        }
        _ => rows.iter().map(|&row| (programs.singles[&row].expect("it builds"), vec![slot_of(row)])).collect(),
    }
}

fn run_in_processes(
    bench: &Bench,
    programs: &Programs,
    fallbacks: &Singles,
    trial: &mut Trial,
    rows: &[usize],
    verdicts: &mut Column,
) -> Result<()> {
    let standing = &trial.entrant.standing.value;
    let (limits, steps) = (standing.limits_of_mutant(bench.subject), standing.step_limit(bench.subject));
    let control = |row| Control::mutant(row, steps, programs.instrumenter.flags());
    let schemata = programs.schemata.as_ref().zip(standing.switching.as_ref());
    let (switched, alone): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| schemata.is_some() && programs.switches(row));
    let mut judge = |rows: Vec<usize>, run: &dyn Fn(usize) -> Run, witness: Run| {
        let judged = trial.judge(&rows.iter().map(|&row| run(row)).collect::<Vec<_>>(), &witness)?;
        rows.into_iter().zip(judged).for_each(|(row, verdict)| verdicts.set(row, verdict));
        Ok(())
    };
    if let Some((schemata, switching)) = schemata {
        // What a resident program declines, rewinding mostly cannot undo either.
        let start = if switching.is_resident { Start::Forked } else { switching.start };
        let with = |control| Run { program: Some(schemata.program), control, start, limits };
        let flags = programs.instrumenter.flags();
        judge(switched, &|row| with(control(row)), with(Control::unlimited(ORIGINAL_SLOT, flags)))?;
    }
    let builds = if schemata.is_none() && programs.schemata.is_some() { fallbacks } else { &programs.singles };
    let run = |row| Run { program: builds[&row], control: control(row), start: Start::Afresh, limits };
    judge(alone, &run, plain(programs.original, limits))
}
