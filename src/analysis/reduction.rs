//! The fewest or the cheapest of some detectors that keep their score, in the best order, and why the rest can go.

use super::Grid;
use super::curve::greedy;
use super::hybrid::{Tariff, optimum};
use crate::model::{Dataset, DetectorRecord, Settings};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub struct Goal {
    /// Or else the smallest.
    pub is_cheapest: bool,
    /// Nothing for the score that all of them have.
    pub target: Option<f64>,
}

#[derive(Serialize)]
pub struct Reduction {
    pub before: Totals,
    pub after: Totals,
    /// Whether it is proved that no set does better.
    pub optimal: bool,
    /// In the order in which to run them.
    pub kept: Vec<Kept>,
    pub dropped: Vec<Dropped>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Totals {
    pub tests: usize,
    pub properties: usize,
    pub kills: usize,
    pub score: f64,
    pub cost_seconds: f64,
}

#[derive(Serialize)]
pub struct Kept {
    pub id: String,
    /// That none before it kills. A test without any is there for the monitors.
    pub new_kills: usize,
    /// So far.
    pub score: f64,
}

#[derive(Serialize)]
pub struct Dropped {
    pub id: String,
    pub kills: usize,
    /// Kept detectors that together kill all that it does, but for the lost.
    pub needless_by: Vec<String>,
    /// What it kills and the kept do not, for a lower target.
    pub lost: usize,
}

impl Reduction {
    /// The error has what all the `offered` achieve, which is nothing or less than the target.
    pub fn of(
        data: &Dataset,
        offered: Vec<&DetectorRecord>,
        goal: Goal,
        settings: Settings,
    ) -> Result<Reduction, Totals> {
        let grid = Grid::over(data, offered.clone(), settings, 0);
        let before = Totals::of(&grid, &offered);
        let need = goal.target.map_or(before.kills, |target| grid.kills_for(target)).max(1);
        let tariff = if goal.is_cheapest { Tariff::by_cost(&grid) } else { Tariff::by_count(&grid) };
        let best = optimum(&grid, need, &tariff).ok_or(before)?;
        let ids = HashSet::<&String>::from_iter(&best.detectors);
        let chosen =
            without_needless(&grid, grid.detectors.iter().copied().filter(|it| ids.contains(&it.id)).collect(), need);
        let (ids, killed) = (HashSet::<&String>::from_iter(chosen.iter().map(|it| &it.id)), grid.kills_of(&chosen));
        let offers = Vec::from_iter(chosen.iter().map(|it| (&it.kills, 1.0)));
        let dropped = |it: &&DetectorRecord| Dropped {
            id: it.id.clone(),
            kills: it.kills.count_ones(..),
            needless_by: greedy(&offers, it.kills.clone(), gain).map(|by| chosen[by].id.clone()).collect(),
            lost: it.kills.difference_count(&killed),
        };
        Ok(Reduction {
            before,
            after: Totals::of(&grid, &chosen),
            optimal: best.optimal,
            kept: in_order(&grid, &chosen),
            dropped: offered.par_iter().filter(|it| !ids.contains(&it.id)).map(dropped).collect(),
        })
    }
}

impl Totals {
    fn of(grid: &Grid, set: &[&DetectorRecord]) -> Totals {
        let (kills, properties) = (grid.kills_of(set).count_ones(..), set.iter().filter(|it| it.is_property).count());
        let cost_seconds = grid.cost_of(set).unwrap_or(0.0);
        Totals { tests: set.len() - properties, properties, kills, score: grid.score(kills), cost_seconds }
    }
}

fn gain(kills: &FixedBitSet, open: &FixedBitSet) -> f64 {
    kills.intersection_count(open) as f64
}

/// A cheapest set may hold what is free and of no use, as a second monitor is. The tests stay while a monitor does.
fn without_needless<'a>(grid: &Grid<'a>, mut set: Vec<&'a DetectorRecord>, need: usize) -> Vec<&'a DetectorRecord> {
    let mut killers = vec![0u32; grid.killers.len()];
    set.iter().flat_map(|it| it.kills.ones()).for_each(|mutant| killers[mutant] += 1);
    let mut killed = killers.iter().filter(|&&count| count > 0).count();
    let mut monitors = set.iter().filter(|it| it.watches_tests).count();
    set.sort_by_cached_key(|it| (!it.watches_tests, it.kills.count_ones(..)));
    set.retain(|it| {
        let its_own = it.kills.ones().filter(|&mutant| killers[mutant] == 1).count();
        let stays = killed - its_own < need || !it.is_property && monitors > 0;
        if !stays {
            it.kills.ones().for_each(|mutant| killers[mutant] -= 1);
            (killed, monitors) = (killed - its_own, monitors - usize::from(it.watches_tests));
        }
        stays
    });
    set
}

/// Each time the one with the most new kills for its cost. Monitors come last, since they need all the tests.
fn in_order(grid: &Grid, set: &[&DetectorRecord]) -> Vec<Kept> {
    let (monitors, others): (Vec<&DetectorRecord>, Vec<&DetectorRecord>) = set.iter().partition(|it| it.watches_tests);
    let (mut open, mut kept) = (FixedBitSet::from_iter(0..grid.killers.len()), Vec::new());
    for part in [others, monitors] {
        let offers = Vec::from_iter(part.iter().map(|it| (&it.kills, it.cost)));
        let mut order = Vec::from_iter(greedy(&offers, open.clone(), gain));
        let gaining = HashSet::<usize>::from_iter(order.iter().copied());
        order.extend((0..part.len()).filter(|it| !gaining.contains(it)));
        for detector in order.into_iter().map(|position| part[position]) {
            let new_kills = detector.kills.intersection_count(&open);
            open.difference_with(&detector.kills);
            kept.push(Kept { id: detector.id.clone(), new_kills, score: grid.score(open.count_zeroes(..)) });
        }
    }
    kept
}
