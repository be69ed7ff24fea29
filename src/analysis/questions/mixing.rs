//! Whether a hybrid finds more than tests or properties alone, or finds as much for less.

use super::interval::{Pooled, Tally, geometric_mean, share};
use super::{FEWEST_SUBJECTS, mean};
use crate::analysis::Grid;
use crate::analysis::hybrid::{HybridSet, Tariff, optimum};
use crate::model::DetectorRecord;
use rayon::prelude::*;
use serde::Serialize;

/// Whose score is to be reached, from whom the cheapest set is drawn, and with which row its cost is compared.
const GOALS: [(Pool, Pool, usize); 5] = [
    (Pool::Tests, Pool::Tests, 0),
    (Pool::Tests, Pool::Both, 0),
    (Pool::Properties, Pool::Properties, 2),
    (Pool::Properties, Pool::Both, 2),
    (Pool::Both, Pool::Both, 0),
];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Pool {
    Tests,
    Properties,
    Both,
}

/// Each subject's cheapest set for one goal.
#[derive(Serialize)]
pub struct Mix {
    pub score_of: Pool,
    pub drawn_from: Pool,
    pub subjects: usize,
    /// The mean numbers in a set.
    pub tests: f64,
    pub properties: f64,
    pub score: Option<Pooled>,
    pub cost: Option<Pooled>,
    /// The kind whose own cheapest set is the measure of `cost_ratio`.
    pub beside: Pool,
    pub cost_ratio: Option<Pooled>,
    pub optimal: bool,
}

fn members<'d>(grid: &Grid<'d>, pool: Pool) -> Vec<&'d DetectorRecord> {
    match pool {
        Pool::Tests => grid.tests().to_vec(),
        Pool::Both => grid.detectors.clone(),
        // A monitor is no use without the tests, and so is a hybrid already.
        Pool::Properties => grid.properties().iter().copied().filter(|it| !it.watches_tests).collect(),
    }
}

fn cheapest(grid: &Grid, score_of: Pool, drawn_from: Pool) -> Option<HybridSet> {
    let need = grid.kills_of(&members(grid, score_of)).count_ones(..);
    let grid = Grid::over(grid.data, members(grid, drawn_from), grid.settings, grid.seed);
    optimum(&grid, need, &if grid.data.has_costs { Tariff::by_cost(&grid) } else { Tariff::by_count(&grid) })
}

pub(super) fn mixes(grids: &[Grid]) -> Vec<Mix> {
    let kills_some = |grid: &Grid, pool| members(grid, pool).iter().any(|it| !it.kills.is_clear());
    let grids =
        Vec::from_iter(grids.iter().filter(|it| kills_some(it, Pool::Tests) && kills_some(it, Pool::Properties)));
    if grids.len() < FEWEST_SUBJECTS {
        return Vec::new();
    }
    let solved = |&grid| Some((grid, GOALS.iter().map(|it| cheapest(grid, it.0, it.1)).collect::<Option<_>>()?));
    let solved: Vec<(&Grid, Vec<HybridSet>)> = grids.par_iter().filter_map(solved).collect();
    let mix = |(row, (score_of, drawn_from, beside)): (usize, (Pool, Pool, usize))| {
        let sets = || solved.iter().map(move |(grid, sets)| (*grid, &sets[row]));
        let among = |(grid, set): (&Grid, &HybridSet)| {
            grid.properties().iter().filter(|it| set.detectors.contains(&it.id)).count() as f64
        };
        let tally = |(grid, set): (&Grid, &HybridSet)| Tally {
            part: (set.score * grid.counted as f64).round(),
            whole: grid.counted as f64,
        };
        let ratios = solved.iter().map(|(_, sets)| Some(sets[row].cost? / sets[beside].cost?));
        Mix {
            score_of,
            drawn_from,
            subjects: solved.len(),
            tests: mean(sets().map(|it| it.1.detectors.len() as f64 - among(it))),
            properties: mean(sets().map(among)),
            score: share(&Vec::from_iter(sets().map(tally))),
            cost: geometric_mean(sets().map(|(_, set)| set.cost)),
            beside: GOALS[beside].1,
            cost_ratio: geometric_mean(ratios).filter(|_| row != beside),
            optimal: sets().all(|(_, set)| set.optimal),
        }
    };
    GOALS.into_iter().enumerate().map(mix).collect()
}
