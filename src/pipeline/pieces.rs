//! Cuts the lacking cells of one target into pieces of work, and runs them.

use super::baselines::Entrant;
use super::batches::{cells_at_once, in_sweeps, shuffle_if_asked};
use super::bench::Bench;
use super::cells::Cells;
use super::programs::Programs;
use super::resident::{self, Errand};
use super::singles::Singles;
use super::trial::{Trial, plain};
use crate::compile::{Control, ORIGINAL_SLOT, row_of, slot_of};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Item;
use crate::model::{Column, Verdict};
use crate::sandbox::{Run, Start};
use fixedbitset::FixedBitSet;
use std::collections::HashMap;
use std::ops::Range;

/// A sweep starts a process for each program, which is worth it only for many tests at once.
const SINGLES_AT_ONCE: usize = 64;

/// The cells that a test lacks among some rows.
pub struct Piece<'a> {
    pub entrant: &'a Entrant<'a>,
    lacked: &'a FixedBitSet,
    among: &'a FixedBitSet,
    stretch: Range<usize>,
}

impl Piece<'_> {
    pub fn rows(&self) -> FixedBitSet {
        let mut rows = self.lacked.clone();
        rows.intersect_with(self.among);
        rows.remove_range(..self.stretch.start);
        rows.remove_range(self.stretch.end..);
        rows
    }
}

/// The rows that go together in a sweep: a few with builds of their own at a time, and all of the schemata.
pub fn sets_of_rows(programs: &Programs, wanted: &FixedBitSet) -> Vec<FixedBitSet> {
    let (switched, alone): (Vec<usize>, Vec<usize>) = wanted.ones().partition(|&row| programs.switches(row));
    let set = |rows: &[usize]| {
        let mut set = FixedBitSet::with_capacity(wanted.len());
        set.extend(rows.iter().copied());
        set
    };
    alone.chunks(SINGLES_AT_ONCE).chain([&switched[..]]).map(set).collect()
}

/// Cuts the work into sweeps, or single pieces where a test is not resident.
pub fn cut<'a>(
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

pub fn try_pieces(bench: &Bench, singles: &Singles, pieces: &[&Piece]) -> Result<Vec<Item<Cells>>> {
    let mut trials = Vec::from_iter(pieces.iter().map(|piece| Trial::new(bench, piece.entrant)));
    let (mut columns, mut to_run) = (Vec::new(), Vec::new());
    for piece in pieces {
        let (mut rows, mut verdicts) = (piece.rows(), Column::undecided(piece.among.len()));
        let worth_running = piece.entrant.worth_running(bench);
        rows.difference(worth_running).for_each(|row| verdicts.set(row, Verdict::Survived));
        rows.intersect_with(worth_running);
        let mut rows = Vec::from_iter(rows.ones());
        shuffle_if_asked(&mut rows);
        columns.push(verdicts);
        to_run.push(rows);
    }
    let errands = |(piece, rows): (&&Piece, &Vec<usize>)| {
        if piece.entrant.is_resident() { errands(piece.entrant, singles, rows) } else { Vec::new() }
    };
    let judged = resident::judge(bench, &mut trials, &Vec::from_iter(pieces.iter().zip(&to_run).map(errands)))?;
    let mut items = Vec::new();
    for (((mut trial, mut verdicts), rows), judged) in trials.into_iter().zip(columns).zip(to_run).zip(judged) {
        let mut left = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            match judged.get(index) {
                Some(&Some(verdict)) => verdicts.set(row, verdict),
                _ => left.push(row),
            }
        }
        run_in_processes(bench, singles, &mut trial, &left, &mut verdicts)?;
        let detours =
            trial.detours.iter().filter_map(|&(slot, function)| Some((row_of(slot)? as u32, function))).collect();
        let value = Cells { verdicts, detours, rates: std::mem::take(&mut trial.rates), flaky: trial.flaky };
        items.push(Item { key: trial.entrant.test.key, value, reads: trial.reads() });
    }
    Ok(items)
}

/// For rows that are all in the schemata, or all outside it.
fn errands(entrant: &Entrant, singles: &Singles, rows: &[usize]) -> Vec<Errand> {
    let programs = entrant.programs;
    match (programs.schemata(), rows.first()) {
        (Some(schemata), Some(&row)) if programs.switches(row) => {
            vec![(schemata.program, rows.iter().map(|&row| slot_of(row)).collect())]
        }
        _ => rows.iter().map(|&row| (singles.program(row, entrant), vec![slot_of(row)])).collect(),
    }
}

fn run_in_processes(
    bench: &Bench,
    singles: &Singles,
    trial: &mut Trial,
    rows: &[usize],
    verdicts: &mut Column,
) -> Result<()> {
    let entrant = trial.entrant;
    let (programs, standing) = (entrant.programs, &entrant.standing.value);
    let (limits, steps) = (standing.limits_of_mutant(bench), standing.step_limit(bench.subject));
    let control = |row| Control::mutant(row, steps, programs.flags());
    let schemata = programs.schemata().zip(standing.switching.as_ref());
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
        let flags = programs.flags();
        judge(switched, &|row| with(control(row)), with(Control::unlimited(ORIGINAL_SLOT, flags)))?;
    }
    let warm = schemata.filter(|(_, switching)| switching.start == Start::Warm).map(|(schemata, _)| schemata.program);
    let start = warm.map_or(Start::Afresh, |_| Start::Warm);
    let run = |row| Run { program: Some(singles.program(row, entrant)), control: control(row), start, limits };
    let witness =
        |program| Run { start, control: Control::unlimited(ORIGINAL_SLOT, programs.flags()), ..plain(program, limits) };
    judge(alone, &run, warm.map_or_else(|| plain(programs.original, limits), witness))
}
