//! Test: decides every cell that the cache lacks.

use super::baselines::{Entrant, Missing};
use super::batches::{MOST_INHERITED, work_through};
use super::bench::Bench;
use super::edition::Editions;
use super::fleet::Fleet;
use super::pieces::{self, Piece};
use super::programs::Programs;
use super::singles::Singles;
use super::stages;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::model::Rate;
use crate::model::{Column, Verdict};
use bstr::BString;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};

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
    pub rates: Vec<Rate>,
    pub flaky: bool,
}

pub struct Decided {
    /// By the test's key.
    pub cells: HashMap<Digest, Cells>,
    /// For each test, the rows that the cache lacked.
    pub lacked: HashMap<Digest, FixedBitSet>,
    /// The chosen rows that do not build.
    pub invalid: BTreeSet<usize>,
    /// The keys of the tests that need more than their own program under some mutant. Their cells are of no use.
    pub strays: HashSet<Digest>,
}

/// The cells that are known so far.
struct Sheet<'a> {
    bench: &'a Bench<'a>,
    rows: usize,
    /// Detours are many, so only those of this row are kept.
    watched: Option<usize>,
    cells: HashMap<Digest, Mutex<Cells>>,
    strays: Mutex<HashSet<Digest>>,
}

impl Entrant<'_> {
    /// The rows whose cells take a run.
    pub fn worth_running(&self, bench: &Bench) -> &FixedBitSet {
        if bench.reference() { &self.programs.rows } else { &self.standing.value.reach.suspected }
    }
}

/// A dry run only finds what is lacking. `new` are the tests that had no standing.
pub fn decide<'a>(
    bench: &'a Bench,
    fleet: &'a Fleet,
    entrants: &[&'a Entrant<'a>],
    new: &Missing,
    watched: Option<usize>,
) -> Result<Decided> {
    let (rows, mut singles) = (fleet.sources.catalogue.rows.len(), Singles::new(bench, fleet)?);
    let empty = || {
        Mutex::new(Cells { verdicts: Column::undecided(rows), detours: Vec::new(), rates: Vec::new(), flaky: false })
    };
    let cells = entrants.iter().map(|entrant| (entrant.test.key, empty())).collect();
    let sheet = Sheet { bench, rows, watched, cells, strays: Mutex::default() };
    let ledgers: BTreeMap<&BString, Ledger> = by_target(entrants)
        .map(|(programs, own)| Ok((&programs.name, sheet.open(programs, &own)?)))
        .collect::<Result<_>>()?;
    if !bench.make.dry {
        Editions::save(bench, fleet)?;
    }
    singles.warn_of_plain_builds(entrants);
    let mut alive = FixedBitSet::with_capacity(rows);
    alive.extend(fleet.sources.chosen().map(|mutant| mutant.row));
    let mut lacked = HashMap::new();
    let stops_early = fleet.sources.choice.extent.stops_at_first_kill;
    for round in rounds(entrants, stops_early) {
        let mut lacking: Vec<_> = round.par_iter().map(|&entrant| (entrant, sheet.lacking(entrant, &alive))).collect();
        singles.provide(&lacking)?;
        for (_, rows) in &mut lacking {
            singles.invalid.iter().for_each(|&row| rows.remove(row));
        }
        lacked.extend(lacking.into_iter().map(|(entrant, rows)| (entrant.test.key, rows)));
        if !bench.make.dry {
            sheet.fill(round, &lacked, &ledgers, &singles)?;
        }
        round.iter().filter(|_| stops_early).for_each(|entrant| sheet.keep_only(entrant, &mut alive));
    }
    let is_old = |entrant: &&&Entrant| !bench.make.dry || new.0.iter().all(|(test, _)| test.key != entrant.test.key);
    let unfinished = entrants.iter().filter(|entrant| !lacked[&entrant.test.key].is_clear()).filter(is_old);
    let missing =
        Missing(unfinished.map(|it| (it.test, ledgers[&it.programs.name].why_missing(it.test.key))).collect());
    for suite in &bench.subject.suites {
        let task = stages::test(&suite.name);
        new.mark(bench, &task, "a new or edited test", |test| bench.make.dry && test.suite == suite.name);
        missing.mark(bench, &task, "some mutants have not met it yet", |test| test.suite == suite.name);
    }
    if !bench.make.graph().is_stale() {
        singles.check_the_rest()?;
    }
    let cells = sheet.cells.into_iter().map(|(key, cells)| (key, cells.into_inner().unwrap())).collect();
    Ok(Decided { cells, lacked, invalid: singles.invalid, strays: sheet.strays.into_inner().unwrap() })
}

/// All tests at once; or a few and then ever more, where a killed mutant need not meet the rest.
fn rounds<T>(mut tests: &[T], stops_early: bool) -> impl Iterator<Item = &[T]> {
    let mut size = if stops_early { 1 } else { usize::MAX };
    std::iter::from_fn(move || {
        size = size.saturating_mul(2);
        tests.split_off(..size.min(tests.len())).filter(|round| !round.is_empty())
    })
}

fn by_target<'a>(
    entrants: &[&'a Entrant<'a>],
) -> impl Iterator<Item = (&'a Programs<'a>, Vec<&'a Entrant<'a>>)> + use<'a> {
    let mut groups: BTreeMap<&BString, Vec<&Entrant>> = BTreeMap::new();
    entrants.iter().for_each(|&entrant| groups.entry(&entrant.programs.name).or_default().push(entrant));
    groups.into_values().map(|own| (own[0].programs, own))
}

fn recipe(of_programs: &Recipe) -> Recipe {
    Recipe::new("cells", 4).including(of_programs)
}

impl<'a> Sheet<'a> {
    /// Takes in a target's ledger, and what still holds of the one before it.
    fn open(&self, programs: &Programs, entrants: &[&Entrant]) -> Result<Ledger<'a>> {
        let (make, by_key) = (self.bench.make, HashMap::<_, _>::from_iter(entrants.iter().map(|it| (it.test.key, it))));
        let (is_wanted, name) = (|key| by_key.contains_key(&key), programs.share_of("cells"));
        let ledger = Ledger::open(make, &name, recipe(&programs.recipe), is_wanted, |item| self.take(programs, item));
        let Some(heritage) = &programs.heritage else { return Ok(ledger) };
        let (mut old, mut stored) = (Vec::new(), Ok(()));
        let mut carry = |old: Vec<Item<Cells>>| {
            let still_true = |Item { key, reads, value }| {
                let value = heritage.cells(&by_key[&key].standing.value, value)?;
                let unknown = self.cells[&key].lock().unwrap().verdicts.undecided_rows(self.rows);
                (!unknown.is_subset(&value.verdicts.undecided_rows(self.rows))).then_some(Item { key, reads, value })
            };
            let items: Vec<Item<Cells>> = old.into_par_iter().filter_map(still_true).collect();
            if !make.dry && stored.is_ok() {
                stored = ledger.add(&items);
            }
            items.into_iter().for_each(|item| self.take(programs, item));
        };
        Ledger::read(make, recipe(&heritage.recipe).key(), is_wanted, |item| {
            old.push(item);
            if old.len() == MOST_INHERITED {
                carry(std::mem::take(&mut old));
            }
        });
        carry(old);
        stored.map(|()| ledger)
    }

    fn take(&self, programs: &Programs, item: Item<Cells>) {
        if programs.is_too_narrow_for(&item.reads) {
            self.strays.lock().unwrap().insert(item.key);
        }
        let mut known = self.cells[&item.key].lock().unwrap();
        let new = Vec::from_iter(
            item.value.rates.iter().filter(|it| known.verdicts.get(it.row as usize) == Verdict::Undecided),
        );
        known.rates.extend(new);
        known.verdicts.fill_from(&item.value.verdicts);
        known.detours.extend(item.value.detours.into_iter().filter(|&(row, _)| Some(row as usize) == self.watched));
        known.flaky |= item.value.flaky;
    }

    fn of(&self, entrant: &Entrant) -> MutexGuard<'_, Cells> {
        self.cells[&entrant.test.key].lock().unwrap()
    }

    fn lacking(&self, entrant: &Entrant, wanted: &FixedBitSet) -> FixedBitSet {
        let known = self.of(entrant);
        let mut rows =
            if known.flaky { FixedBitSet::with_capacity(self.rows) } else { known.verdicts.undecided_rows(self.rows) };
        rows.intersect_with(wanted);
        rows
    }

    fn fill(
        &self,
        entrants: &[&'a Entrant<'a>],
        lacked: &HashMap<Digest, FixedBitSet>,
        ledgers: &BTreeMap<&BString, Ledger>,
        singles: &Singles,
    ) -> Result<()> {
        let unfinished =
            Vec::from_iter(entrants.iter().copied().filter(|entrant| !lacked[&entrant.test.key].is_clear()));
        self.bench.begin("cells", unfinished.iter().map(|entrant| lacked[&entrant.test.key].count_ones(..)).sum());
        for (programs, own) in by_target(&unfinished) {
            let mut all = FixedBitSet::with_capacity(self.rows);
            own.iter().for_each(|entrant| all.union_with(&lacked[&entrant.test.key]));
            let sets = pieces::sets_of_rows(programs, &all);
            let work = |pieces: &Vec<Piece>| {
                let steady = Vec::from_iter(pieces.iter().filter(|piece| !self.of(piece.entrant).flaky));
                let done = || self.bench.advance(pieces.iter().map(|piece| piece.rows().count_ones(..)).sum());
                pieces::try_pieces(self.bench, singles, &steady).inspect(|_| done())
            };
            let sweeps = pieces::cut(&own, lacked, &sets, &all);
            work_through(&ledgers[&programs.name], &sweeps, work, |item| self.take(programs, item))?;
        }
        Ok(())
    }

    /// Forgets a test's verdicts on the rows that those before it kill, so that no cache shows in the results.
    fn keep_only(&self, entrant: &Entrant, alive: &mut FixedBitSet) {
        let mut known = self.of(entrant);
        alive.zeroes().for_each(|row| known.verdicts.set(row, Verdict::Undecided));
        if !known.flaky {
            alive.difference_with(&known.verdicts.killed_rows(self.rows));
        }
    }
}
