//! Reruns by function and by test case: which results of the last run still hold, now that the code has changed.
//!
//! If the context is the same, a run does as before unless it enters a function that has changed. What holds is
//! copied to the ledgers of the new code, so only the last edition is ever needed.

use super::baselines::{Standing, Switching};
use super::bench::Bench;
use super::cells::Cells;
use super::fleet::Fleet;
use super::programs::Programs;
use super::reach::Probes;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Recipe;
use crate::model::Rate;
use crate::model::{Column, Reach};
use crate::suite::Test;
use bstr::BString;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

pub const NOTE: &str = "editions";

/// As a detour, it says that the run may have entered any function.
pub const ANY_FUNCTION: u32 = u32::MAX;

/// One target's code, as its results refer to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edition {
    /// Of its ledgers.
    pub recipe: Recipe,
    /// Of all that every run depends on.
    pub context: Digest,
    pub rows: Vec<Digest>,
    /// By flag.
    pub functions: Vec<Option<Digest>>,
}

/// By the targets' names.
pub struct Editions(BTreeMap<BString, Edition>);

impl Editions {
    pub fn last(bench: &Bench) -> Editions {
        let note: Option<(Digest, _)> = bench.make.note(NOTE);
        Editions(
            note.filter(|(format, _)| *format == Editions::format()).map(|(_, editions)| editions).unwrap_or_default(),
        )
    }

    pub fn get(&self, target: &BString) -> Option<&Edition> {
        self.0.get(target)
    }

    /// Once all that holds has been copied.
    pub fn save(bench: &Bench, fleet: &Fleet) -> Result<()> {
        let editions = BTreeMap::from_iter(fleet.all().map(|programs| (&programs.name, &programs.edition)));
        bench.make.put_note(NOTE, &(Editions::format(), editions))
    }

    fn format() -> Digest {
        Recipe::new(NOTE, 1).key()
    }
}

pub struct Heritage {
    /// Of the old ledgers.
    pub recipe: Recipe,
    /// For each row now, and for each old row and flag, its counterpart.
    old_rows: Vec<Option<usize>>,
    new_rows: Vec<Option<u32>>,
    new_flags: Vec<Option<u32>>,
    /// The flags now of the functions that are as they were.
    unchanged: FixedBitSet,
    /// Whether that is all of the old ones.
    is_intact: bool,
    newcomers: OnceLock<Option<Newcomers>>,
}

/// The rows that the old edition lacks.
struct Newcomers {
    /// The flags of the functions that they lie in.
    homes: FixedBitSet,
    /// How they stand with a test that enters none of those.
    reach: Reach,
}

impl Heritage {
    /// Nothing if nothing holds, or if the code is the same.
    pub fn between(old: &Edition, new: &Edition) -> Option<Heritage> {
        (old.context == new.context && old.recipe.key() != new.recipe.key()).then_some(())?;
        let positions = |keys: &[Digest]| HashMap::<Digest, usize>::from_iter(keys.iter().copied().zip(0..));
        let (old_positions, new_positions) = (positions(&old.rows), positions(&new.rows));
        let flags: HashMap<Digest, u32> =
            new.functions.iter().zip(0..).filter_map(|(it, flag)| Some(((*it)?, flag))).collect();
        let new_flags = Vec::from_iter(old.functions.iter().map(|function| flags.get(function.as_ref()?).copied()));
        let known: HashSet<&Digest> = old.functions.iter().flatten().collect();
        let is_known = |&flag: &usize| new.functions[flag].is_some_and(|it| known.contains(&it));
        Some(Heritage {
            recipe: old.recipe.clone(),
            old_rows: new.rows.iter().map(|key| old_positions.get(key).copied()).collect(),
            new_rows: old.rows.iter().map(|key| new_positions.get(key).map(|&row| row as u32)).collect(),
            unchanged: (0..new.functions.len()).filter(is_known).collect(),
            is_intact: known.iter().all(|function| flags.contains_key(function)),
            newcomers: OnceLock::new(),
            new_flags,
        })
    }

    /// A test's old standing as it is now, if that can be told without a run.
    pub fn standing(&self, programs: &Programs, test: &Test, old: Standing) -> Option<Standing> {
        let Newcomers { homes, reach: of_newcomers } =
            self.newcomers.get_or_init(|| self.newcomers(programs)).as_ref()?;
        let is_steady = test.repeat == 1 && !old.has_threads;
        let switching = match old.switching.filter(|_| is_steady) {
            Some(old) => {
                let mut functions: Vec<u32> =
                    old.functions.iter().map(|&flag| self.flag(flag)).collect::<Option<_>>()?;
                functions.sort_unstable();
                functions.iter().all(|&flag| !homes.contains(flag as usize)).then_some(())?;
                Some(Switching { functions, ..old })
            }
            // In Java, a new class may be all that a failing test lacked.
            None if is_steady && programs.builder.java.is_none() && self.is_intact && homes.is_clear() => None,
            None => return None,
        };
        let mut reach = if old.runs_the_program { of_newcomers.clone() } else { Reach::nothing(self.old_rows.len()) };
        for (now, before) in
            reach.sets_mut().into_iter().zip([old.reach.reached, old.reach.suspected, old.reach.infected])
        {
            now.extend(before.ones().filter_map(|row| Some(self.new_rows[row]? as usize)));
        }
        if test.launch.is_sanitised {
            reach.suspected.union_with(&reach.reached);
        }
        Some(Standing { reach, switching, ..old })
    }

    /// Those of a test's old cells that hold, given how it stands now.
    pub fn cells(&self, standing: &Standing, old: Cells) -> Option<Cells> {
        let is_as_before = |it: &Switching| it.functions.iter().all(|&flag| self.unchanged.contains(flag as usize));
        (!old.flaky
            && standing.switching.as_ref().filter(|_| !standing.has_threads).map_or(self.is_intact, is_as_before))
        .then_some(())?;
        let mut spoiled = FixedBitSet::with_capacity(self.new_rows.len());
        spoiled.extend(old.detours.iter().filter(|(_, flag)| self.flag(*flag).is_none()).map(|(row, _)| *row as usize));
        let mut verdicts = Column::undecided(self.old_rows.len());
        for (row, before) in self.old_rows.iter().enumerate() {
            before.filter(|&before| !spoiled[before]).inspect(|&before| verdicts.set(row, old.verdicts.get(before)));
        }
        let kept = old.detours.iter().filter(|(row, _)| !spoiled[*row as usize]);
        let detours = kept.filter_map(|&(row, flag)| Some((self.new_rows[row as usize]?, self.flag(flag)?))).collect();
        let kept = old.rates.iter().filter(|it| !spoiled[it.row as usize]);
        let rates = kept.filter_map(|&it| Some(Rate { row: self.new_rows[it.row as usize]?, ..it })).collect();
        Some(Cells { verdicts, detours, rates, flaky: false })
    }

    /// Nothing if that function has changed.
    fn flag(&self, old: u32) -> Option<u32> {
        match self.new_flags.get(old as usize) {
            Some(&Some(flag)) => Some(flag),
            // A wild write may set any flag.
            _ => self.is_intact.then_some(ANY_FUNCTION),
        }
    }

    /// Nothing if one of them lies in no function.
    fn newcomers(&self, programs: &Programs) -> Option<Newcomers> {
        let rows = FixedBitSet::from_iter(programs.rows.ones().filter(|&row| self.old_rows[row].is_none()));
        let homes = rows.ones().map(|row| programs.sources.home_of(row, &programs.anatomy)).collect::<Option<_>>()?;
        let mut reach = Reach::nothing(self.old_rows.len());
        if !rows.is_clear() {
            reach = Probes::of_an_empty_run(&programs.builder, &programs.instrumenter);
            reach.sets_mut().into_iter().for_each(|set| set.intersect_with(&rows));
        }
        Some(Newcomers { homes, reach })
    }
}
