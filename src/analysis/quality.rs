//! The quality of mutants and operators: Q, and the coverage-based QC. `docs/analysis.md` has the formulas.

use super::bits::{each_common, minimal, set_of};
use super::cover::{Problem, solve};
use super::{Grid, MutantFigures};
use crate::model::{DetectorRecord, Reading, Status, SuiteChoice};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// As the metric's authors tabulated it.
pub const MCOV_RANGE: RangeInclusive<u32> = 2..=6;
/// How many other minimal suites show the spread.
const OTHER_SUITES: u32 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OperatorQuality {
    pub operator: String,
    /// That build, the equivalent among them.
    pub mutants: usize,
    pub killed: usize,
    pub score: Option<f64>,
    pub quality: Option<f64>,
    pub coverage_quality: Option<f64>,
    /// By the coverage-based quality if there is one, from 1.
    pub rank: Option<usize>,
    /// The best and worst rank over different minimal suites.
    pub rank_range: Option<(usize, usize)>,
    /// What it is ranked by, on each of those suites.
    pub on_other_suites: Vec<f64>,
    pub shown_equivalent: usize,
    /// No test kills them, so they score 0 as the equivalent do.
    pub presumed_equivalent: usize,
    pub difficult_to_reach: usize,
    /// For each MCOV from 2 to 6: the coverage-based quality, and how many mutants are difficult to reach.
    pub by_mcov: Vec<(f64, usize)>,
    pub suite_size: usize,
    /// Whether that suite is proved to be a smallest one.
    pub suite_is_minimal: bool,
}

/// The sums that the formulas need, for one operator and one suite.
struct Sums {
    /// For each mutant: of |C(t)| over its killers, and of |N(t)| over the tests that reach it.
    kills: Vec<u64>,
    reach: Vec<u64>,
    /// What MCOV is compared with.
    measure: Vec<u64>,
    /// |D| × |T|, and the sum of |N(t)| over T.
    cells: u64,
    whole_reach: u64,
}

impl OperatorQuality {
    pub fn merit(&self) -> Option<f64> {
        self.coverage_quality.or(self.quality)
    }
}

fn by_operator<'a>(grid: &Grid<'a>) -> BTreeMap<&'a str, Vec<usize>> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    grid.data
        .mutants
        .iter()
        .enumerate()
        .for_each(|(position, it)| groups.entry(&it.operator).or_default().push(position));
    groups
}

/// With their counts and scores alone.
pub(super) fn operators(grid: &Grid) -> Vec<OperatorQuality> {
    let counts = |(operator, mutants): (&str, Vec<usize>)| {
        let with = |status| mutants.iter().filter(|&&it| grid.data.mutants[it].status == status).count();
        let (killed, shown_equivalent) = (with(Status::Killed), with(Status::Equivalent));
        let score =
            (mutants.len() > shown_equivalent).then(|| killed as f64 / (mutants.len() - shown_equivalent) as f64);
        OperatorQuality {
            operator: operator.to_owned(),
            mutants: mutants.len(),
            killed,
            score,
            shown_equivalent,
            ..Default::default()
        }
    };
    by_operator(grid).into_iter().map(counts).collect()
}

pub(super) fn measure(grid: &Grid, operators: &mut [OperatorQuality], figures: &mut [MutantFigures]) {
    if grid.tests == 0 {
        return;
    }
    let (by_tests, groups) = (grid.kills_of(grid.tests()), Vec::from_iter(by_operator(grid).into_values()));
    let measured = operators.par_iter_mut().zip(groups).map(|(operator, mut mutants)| {
        // Nothing is known of a mutant whose killer has no name.
        mutants.retain(|&it| grid.data.mutants[it].status != Status::Killed || !grid.killers[it].is_clear());
        let killed = set_of(by_tests.len(), mutants.iter().copied().filter(|&it| by_tests[it]));
        let sums = measure_operator(grid, operator, &mutants, &killed);
        Vec::from_iter(mutants.into_iter().map(|it| {
            (
                it,
                sums.quality(it),
                sums.coverage_quality(it, grid.settings.mcov),
                sums.is_difficult(it, grid.settings.mcov),
            )
        }))
    });
    for (mutant, quality, coverage_quality, is_difficult) in measured.collect::<Vec<_>>().concat() {
        figures[mutant].quality = Some(quality);
        figures[mutant].coverage_quality = grid.data.has_coverage.then_some(coverage_quality);
        figures[mutant].is_difficult_to_reach = is_difficult && grid.data.has_coverage;
    }
    rank(operators);
}

fn measure_operator(grid: &Grid, operator: &mut OperatorQuality, mutants: &[usize], killed: &FixedBitSet) -> Sums {
    let killers: Vec<&FixedBitSet> = killed.ones().map(|mutant| &grid.killers[mutant]).collect();
    let killers: Vec<&FixedBitSet> = minimal(&killers).into_iter().map(|position| killers[position]).collect();
    let budget = u64::from(grid.settings.budget) * 1_000_000;
    let minimal_suite = |offers: &[(usize, u64)], budget| {
        solve(Problem { killers: &killers, offers, need: None, budget }).unwrap_or_default()
    };
    let sums_on =
        |suite: &[usize]| Sums::of(grid, killed, &Vec::from_iter(suite.iter().map(|&test| grid.detectors[test])));
    let mean = |of: &dyn Fn(usize) -> f64| mutants.iter().map(|&it| of(it)).sum::<f64>() / mutants.len().max(1) as f64;
    let (mut offers, mcov) = (Vec::from_iter((0..grid.tests).map(|test| (test, 1))), grid.settings.mcov);
    let mut suite = Vec::from_iter(0..grid.tests);
    if grid.settings.suite == SuiteChoice::Minimal {
        let cover = minimal_suite(&offers, budget / 4);
        (operator.suite_is_minimal, suite) = (cover.cost == cover.lower_bound, cover.chosen);
        for sample in 0..OTHER_SUITES {
            grid.random("minimal suite", sample).shuffle(&mut offers);
            let other = minimal_suite(&offers, budget / 50).chosen;
            let sums = sums_on(if other.len() <= suite.len() { &other } else { &suite });
            operator.on_other_suites.push(mean(&|it| {
                if grid.data.has_coverage { sums.coverage_quality(it, mcov) } else { sums.quality(it) }
            }));
        }
    }
    let sums = sums_on(&suite);
    let at = |mcov| {
        (mean(&|it| sums.coverage_quality(it, mcov)), killed.ones().filter(|&it| sums.is_difficult(it, mcov)).count())
    };
    operator.suite_size = suite.len();
    operator.presumed_equivalent = mutants.len() - killed.count_ones(..) - operator.shown_equivalent;
    operator.quality = (!mutants.is_empty()).then(|| mean(&|it| sums.quality(it)));
    if grid.data.has_coverage && !mutants.is_empty() {
        (operator.coverage_quality, operator.difficult_to_reach) = (Some(at(mcov).0), at(mcov).1);
        operator.by_mcov = MCOV_RANGE.map(at).collect();
    }
    sums
}

impl Sums {
    fn of(grid: &Grid, killed: &FixedBitSet, suite: &[&DetectorRecord]) -> Sums {
        let (mut kills, mut reach, mut whole_reach) = (vec![0; killed.len()], vec![0; killed.len()], 0);
        for test in suite {
            let (own_kills, own_reach) =
                (test.kills.intersection_count(killed) as u64, test.reaches.intersection_count(killed) as u64);
            each_common(&test.kills, killed, |mutant| kills[mutant] += own_kills);
            each_common(&test.reaches, killed, |mutant| reach[mutant] += own_reach);
            whole_reach += own_reach;
        }
        let mut measure = reach.clone();
        if grid.settings.mcov_reading == Reading::Union && grid.data.has_coverage {
            let enough = grid.settings.mcov.max(*MCOV_RANGE.end()) as usize + 1;
            for mutant in killed.ones() {
                let reaching = Vec::from_iter(suite.iter().filter(|test| test.reaches[mutant]).take(enough));
                let mut reached = FixedBitSet::new();
                reaching.iter().for_each(|test| reached.union_with(&test.reaches));
                measure[mutant] = (reaching.len() + reached.intersection_count(killed)) as u64;
            }
        }
        Sums { kills, reach, measure, cells: (killed.count_ones(..) * suite.len()) as u64, whole_reach }
    }

    fn share(&self, mutant: usize, of: u64) -> f64 {
        if self.kills[mutant] == 0 || of == 0 { 0.0 } else { 1.0 - self.kills[mutant] as f64 / of as f64 }
    }

    fn quality(&self, mutant: usize) -> f64 {
        self.share(mutant, self.cells)
    }

    fn is_difficult(&self, mutant: usize, mcov: u32) -> bool {
        self.kills[mutant] > 0 && self.measure[mutant] <= mcov.into()
    }

    fn coverage_quality(&self, mutant: usize, mcov: u32) -> f64 {
        self.share(mutant, if self.is_difficult(mutant, mcov) { self.whole_reach } else { self.reach[mutant] })
    }
}

/// Gives each its rank, and puts the best first.
pub(super) fn rank(operators: &mut [OperatorQuality]) {
    let merit = |it: &OperatorQuality, suite: Option<usize>| {
        suite.map_or(it.merit(), |suite| it.on_other_suites.get(suite).copied())
    };
    for index in 0..operators.len() {
        let rank_on = |suite| {
            merit(&operators[index], suite)
                .map(|own| 1 + operators.iter().filter(|it| merit(it, suite) > Some(own + 1e-12)).count())
        };
        let others =
            Vec::from_iter((0..operators[index].on_other_suites.len()).filter_map(|suite| rank_on(Some(suite))));
        let rank = rank_on(None);
        operators[index].rank_range = rank
            .filter(|_| !others.is_empty())
            .map(|own| others.iter().fold((own, own), |(low, high), &it| (low.min(it), high.max(it))));
        operators[index].rank = rank;
    }
    operators.sort_by_key(|it| it.rank.unwrap_or(usize::MAX));
}
