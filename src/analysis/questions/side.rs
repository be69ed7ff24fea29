//! What some detectors do on one subject, and the techniques by which subjects are lined up.

use super::interval::Tally;
use crate::analysis::Grid;
use crate::model::{DetectorRecord, MutantRecord, Status};
use serde::Serialize;
use std::collections::BTreeMap;

/// In the order of the tables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Tests,
    Suite,
    Subset,
    Properties,
    Checker,
    Set,
}

pub(super) struct Side {
    /// For each mutant, the share of the draws that kill it.
    kills: Vec<f64>,
    pub size: f64,
    pub cost: Option<f64>,
    /// The mean of what each member kills alone.
    pub kills_of_one: f64,
    /// Its kills then come from all the tests.
    pub has_monitors: bool,
}

impl Side {
    pub fn of(grid: &Grid, members: &[&DetectorRecord]) -> Side {
        Side::over_draws(grid, &[members])
    }

    fn over_draws<'d>(grid: &Grid, draws: &[impl AsRef<[&'d DetectorRecord]>]) -> Side {
        let (mut kills, count) = (vec![0.0; grid.data.mutants.len()], draws.len() as f64);
        let draws = || draws.iter().map(AsRef::as_ref);
        draws().for_each(|draw| grid.kills_of(draw).ones().for_each(|mutant| kills[mutant] += 1.0));
        let members = draws().flatten().count() as f64;
        Side {
            kills: kills.into_iter().map(|it| it / count).collect(),
            size: members / count,
            has_monitors: draws().flatten().any(|it| it.watches_tests),
            cost: draws().map(|draw| grid.cost_of(draw)).sum::<Option<f64>>().map(|it| it / count),
            kills_of_one: draws().flatten().map(|it| it.kills.count_ones(..)).sum::<usize>() as f64 / members.max(1.0),
        }
    }

    pub fn tally(&self, grid: &Grid) -> Tally {
        self.tally_among(grid, |_| true)
    }

    pub fn tally_among(&self, grid: &Grid, is_wanted: impl Fn(&MutantRecord) -> bool) -> Tally {
        let mutants = grid.data.mutants.iter().zip(&self.kills);
        let counted = mutants.filter(|(it, _)| it.status != Status::Equivalent && is_wanted(it));
        counted.fold(Tally::default(), |sum, (_, kills)| Tally { part: sum.part + kills, whole: sum.whole + 1.0 })
    }

    /// What it kills and the other misses, each on a draw of its own.
    pub fn tally_beyond(&self, grid: &Grid, other: &Side) -> Tally {
        let part = self.kills.iter().zip(&other.kills).map(|(own, others)| own * (1.0 - others)).sum();
        Tally { part, whole: grid.counted as f64 }
    }
}

pub fn grouped<'d, K: Ord>(
    detectors: &[&'d DetectorRecord],
    key: impl Fn(&'d DetectorRecord) -> Option<K>,
) -> BTreeMap<K, Vec<&'d DetectorRecord>> {
    let mut groups: BTreeMap<K, Vec<&DetectorRecord>> = BTreeMap::new();
    let keyed = detectors.iter().filter_map(|&it| Some((key(it)?, it)));
    keyed.for_each(|(key, it)| groups.entry(key).or_default().push(it));
    groups
}

pub fn checker_of(detector: &DetectorRecord) -> Option<&str> {
    detector.check.as_ref().map(|it| it.checker.as_str())
}

/// One subject's techniques, each with its `NA` cells.
pub(super) fn techniques<'d>(grid: &Grid<'d>) -> Vec<((Sort, &'d str), Side, usize)> {
    let groups = [
        (Sort::Tests, grouped(grid.tests(), |_| Some("tests"))),
        (Sort::Suite, grouped(grid.tests(), |it| Some(it.set.as_str()))),
        (Sort::Properties, grouped(grid.properties(), |it| (!it.watches_tests).then_some("properties"))),
        (Sort::Checker, grouped(grid.properties(), checker_of)),
        (Sort::Set, grouped(grid.properties(), |it| Some(it.set.as_str()))),
    ];
    let undecided = |it: &&DetectorRecord| match &it.verdicts {
        _ if grid.data.undecided_cells == 0 => 0,
        Some(verdicts) => verdicts.undecided_rows(grid.data.mutants.len()).count_ones(..),
        None => it.undecided.count_ones(..),
    };
    let whole = groups.into_iter().flat_map(|(sort, groups)| {
        let side = move |(name, members): (&'d str, Vec<&DetectorRecord>)| {
            ((sort, name), Side::of(grid, &members), members.iter().map(undecided).sum())
        };
        groups.into_iter().map(side)
    });
    let drawn = grid.data.subsets.iter().filter(|it| !it.draws.is_empty()).map(|subset| {
        let members = |draw: &Vec<usize>| Vec::from_iter(draw.iter().map(|&it| &grid.data.detectors[it]));
        let draws = Vec::from_iter(subset.draws.iter().map(members));
        ((Sort::Subset, subset.name.as_str()), Side::over_draws(grid, &draws), 0)
    });
    whole.chain(drawn).collect()
}
