//! What the named subsets of a pool achieve, over their draws.

use super::Grid;
use super::breakdown::Group;
use super::statistics::{Estimate, estimate};
use crate::model::{DetectorRecord, Subset};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct SubsetFigures {
    pub name: String,
    pub draws: usize,
    pub size: Estimate,
    pub score: Estimate,
    pub dominator_score: Option<Estimate>,
    pub cost: Option<Estimate>,
    /// The share of the known faults.
    pub faults_found: Option<Estimate>,
}

impl SubsetFigures {
    pub(super) fn of(grid: &Grid, subset: &Subset, dominators: &FixedBitSet) -> SubsetFigures {
        let (data, dominating) = (grid.data, dominators.count_ones(..));
        let members = |draw: &Vec<usize>| Vec::<&DetectorRecord>::from_iter(draw.iter().map(|&it| &data.detectors[it]));
        let killed = Vec::from_iter(subset.draws.iter().map(|draw| grid.kills_of(&members(draw))));
        let over_draws = |of: &dyn Fn(&Vec<usize>, &FixedBitSet) -> f64| {
            estimate(&Vec::from_iter(subset.draws.iter().zip(&killed).map(|(draw, killed)| of(draw, killed))))
        };
        let found =
            |draw: &Vec<usize>| data.faults.iter().filter(|(_, by)| draw.iter().any(|&it| by.contains(it))).count();
        SubsetFigures {
            name: subset.name.clone(),
            draws: subset.draws.len(),
            size: over_draws(&|draw, _| draw.len() as f64),
            score: over_draws(&|_, killed| grid.score(killed.count_ones(..))),
            dominator_score: (dominating > 0)
                .then(|| over_draws(&|_, killed| killed.intersection_count(dominators) as f64 / dominating as f64)),
            cost: data.has_costs.then(|| over_draws(&|draw, _| members(draw).iter().map(|it| it.cost).sum())),
            faults_found: (!data.faults.is_empty())
                .then(|| over_draws(&|draw, _| found(draw) as f64 / data.faults.len() as f64)),
        }
    }

    /// For its size, score and cost: the mean, and the ends of its interval as far as such values can be.
    pub fn with_intervals(&self) -> [[Option<f64>; 3]; 3] {
        [(Some(self.size), f64::MAX), (Some(self.score), 1.0), (self.cost, f64::MAX)].map(|(figure, most)| {
            let (low, high) = figure.and_then(|it| it.interval).unzip();
            [figure.map(|it| it.mean), low.map(|it| it.max(0.0)), high.map(|it| it.min(most))]
        })
    }

    /// Its means, as a set among the others. Counts are rounded.
    pub(super) fn as_group(&self, grid: &Grid) -> Group {
        let (kills, cost) = (self.score.mean * grid.counted as f64, self.cost.map(|it| it.mean));
        Group {
            name: self.name.clone(),
            kind: "test".to_owned(),
            size: self.size.mean.round() as usize,
            kills: kills.round() as usize,
            score: self.score.mean,
            dominator_score: self.dominator_score.map(|it| it.mean),
            cost,
            cost_per_kill: cost.filter(|_| kills > 0.0).map(|cost| cost / kills),
            by_operator: Default::default(),
        }
    }
}
