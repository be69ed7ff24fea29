//! The three hybrid sets, drawn from tests and properties alike.

use super::Grid;
use super::cover::{Cover, Problem, solve};
use crate::model::DetectorRecord;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Hybrid {
    pub target: f64,
    /// The highest score there is, at the lowest cost.
    pub best: Option<HybridSet>,
    /// The target at the lowest cost. Nothing if no set reaches it.
    pub cheapest: Option<HybridSet>,
    /// The target with the fewest detectors.
    pub smallest: Option<HybridSet>,
}

#[derive(Serialize, Deserialize)]
pub struct HybridSet {
    pub detectors: Vec<String>,
    pub score: f64,
    pub cost: Option<f64>,
    pub optimal: bool,
    /// On what is minimised: seconds, or detectors for the smallest set and where costs are not known.
    pub lower_bound: f64,
}

/// Whole numbers in which detectors are priced, and what one of them stands for.
pub(super) struct Tariff {
    prices: Vec<u64>,
    unit: f64,
}

impl Tariff {
    /// A monitor adds nothing to the tests that it brings with it.
    pub(super) fn by_cost(grid: &Grid) -> Tariff {
        let dearest = grid.detectors.iter().map(|it| it.cost).fold(0.0, f64::max);
        let tick = 10f64.powf(dearest.max(1e-3).log10().ceil() - 11.0);
        let ticks = Vec::from_iter(
            grid.detectors.iter().map(|it| if it.watches_tests { 0 } else { (it.cost / tick).round() as u64 }),
        );
        // A coarse unit lets a bound be rounded up further.
        let common = ticks.iter().copied().fold(0, greatest_common_divisor).max(1);
        Tariff { prices: ticks.into_iter().map(|it| it / common).collect(), unit: tick * common as f64 }
    }

    pub(super) fn by_count(grid: &Grid) -> Tariff {
        Tariff { prices: vec![1; grid.detectors.len()], unit: 1.0 }
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Hybrid {
    pub fn sets(&self) -> [(&'static str, Option<&HybridSet>); 3] {
        [("best", self.best.as_ref()), ("cheapest", self.cheapest.as_ref()), ("smallest", self.smallest.as_ref())]
    }

    pub(super) fn of(grid: &Grid) -> Hybrid {
        let target = grid.settings.target;
        let (all, enough) = (grid.kills_of(&grid.detectors).count_ones(..), grid.kills_for(target));
        let by_cost = || if grid.data.has_costs { Tariff::by_cost(grid) } else { Tariff::by_count(grid) };
        let wanted = vec![(all, by_cost()), (enough, by_cost()), (enough, Tariff::by_count(grid))];
        let mut sets: Vec<Option<HybridSet>> =
            wanted.into_par_iter().map(|(need, tariff)| optimum(grid, need, &tariff)).collect();
        let (smallest, cheapest, best) = (sets.pop().flatten(), sets.pop().flatten(), sets.pop().flatten());
        Hybrid { target, best, cheapest, smallest }
    }
}

/// A set has either no monitor, or all the tests.
pub(super) fn optimum(grid: &Grid, need: usize, tariff: &Tariff) -> Option<HybridSet> {
    let cheapest = |killers: &[&FixedBitSet], need, may_choose: fn(&DetectorRecord) -> bool| {
        let mut offers =
            Vec::from_iter(tariff.prices.iter().copied().enumerate().filter(|(it, _)| may_choose(grid.detectors[*it])));
        offers.sort_by(|a, b| grid.detectors[a.0].cost.total_cmp(&grid.detectors[b.0].cost));
        solve(Problem {
            killers,
            offers: &offers,
            need: Some(need),
            budget: u64::from(grid.settings.budget) * 1_000_000,
        })
    };
    let unwatched = cheapest(&Vec::from_iter(&grid.killers), need, |it| !it.watches_tests);
    let watched = grid.detectors.iter().any(|it| it.watches_tests).then(|| {
        let (by_tests, paid) = (grid.kills_of(grid.tests()), tariff.prices[..grid.tests].iter().sum::<u64>());
        let rest = Vec::from_iter(by_tests.zeroes().map(|mutant| &grid.killers[mutant]));
        let Cover { chosen, cost, lower_bound } =
            cheapest(&rest, need.saturating_sub(by_tests.count_ones(..)), |it| it.is_property)?;
        Some(Cover {
            chosen: (0..grid.tests).chain(chosen).collect(),
            cost: paid + cost,
            lower_bound: paid + lower_bound,
        })
    });
    let covers = Vec::from_iter(unwatched.into_iter().chain(watched.flatten()));
    let (cover, lower_bound) = (covers.iter().min_by_key(|it| it.cost)?, covers.iter().map(|it| it.lower_bound).min()?);
    let mut members: Vec<&DetectorRecord> = cover.chosen.iter().map(|&position| grid.detectors[position]).collect();
    members.sort_by_key(|it| (it.is_property, &it.set, it.id.len(), &it.id));
    Some(HybridSet {
        detectors: members.iter().map(|it| it.id.clone()).collect(),
        score: grid.score(grid.kills_of(&members).count_ones(..)),
        cost: grid.cost_of(&members),
        optimal: lower_bound == cover.cost,
        lower_bound: lower_bound as f64 * tariff.unit,
    })
}
