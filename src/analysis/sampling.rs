//! Seeded random suites and property sets of each size and cost, and what they score.

use super::statistics::{Estimate, RankTest, estimate, kendall, rank_test, spearman};
use super::{Grid, breakdown, transpose};
use crate::model::DetectorRecord;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Beyond this many, single suites and sets are not sampled.
const MOST_SETS: usize = 12;
const MOST_COSTS: usize = 40;
/// Kendall's tau takes the square of this.
const MOST_POOLED: usize = 4000;

#[derive(Default, Serialize, Deserialize)]
pub struct Statistics {
    pub by_size: Vec<Sampled>,
    pub by_cost: Vec<Sampled>,
    pub comparisons: Vec<Comparison>,
    pub prediction: Vec<Prediction>,
}

#[derive(Serialize, Deserialize)]
pub struct Sampled {
    pub technique: String,
    /// A number of detectors, or seconds.
    pub limit: f64,
    pub score: Estimate,
}

/// Of two techniques' scores under the same limit.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub one: String,
    pub other: String,
    /// `size` or `cost`.
    pub equal_in: String,
    pub limit: f64,
    pub test: RankTest,
}

/// How a random set's score goes with the share of the known faults that it finds.
#[derive(Serialize, Deserialize)]
pub struct Prediction {
    pub technique: String,
    /// Nothing for all sizes together, where size itself explains much.
    pub size: Option<usize>,
    pub faults_found: f64,
    pub kendall: Option<f64>,
    pub spearman: Option<f64>,
}

/// What the first detectors of one random order achieve.
#[derive(Default)]
struct Draw {
    /// At each size: the score, and the share of the faults.
    by_size: Vec<(f64, f64)>,
    by_cost: Vec<f64>,
}

struct Technique<'a> {
    name: String,
    members: Vec<&'a DetectorRecord>,
    /// Whether it is one suite or set among several.
    is_part: bool,
    sizes: Vec<usize>,
    draws: Vec<Draw>,
}

impl Statistics {
    pub(super) fn of(grid: &Grid) -> Statistics {
        let (costs, mut techniques, mut statistics) = (cost_limits(grid), techniques(grid), Statistics::default());
        let found =
            transpose(&Vec::from_iter(grid.data.faults.iter().map(|(_, finders)| finders)), grid.data.detectors.len());
        let found: HashMap<&str, FixedBitSet> =
            grid.data.detectors.iter().map(|it| it.id.as_str()).zip(found).filter(|it| !it.1.is_clear()).collect();
        for technique in &mut techniques {
            let faults = Vec::from_iter(technique.members.iter().map(|it| found.get(it.id.as_str())));
            let draws =
                (0..grid.settings.draws).into_par_iter().map(|sample| technique.draw(grid, &faults, &costs, sample));
            technique.draws = draws.collect();
            let sampled = |limit: f64, scores: Vec<f64>| Sampled {
                technique: technique.name.clone(),
                limit,
                score: estimate(&scores),
            };
            statistics.by_size.extend(
                technique.sizes.iter().enumerate().map(|(at, &size)| sampled(size as f64, technique.at_size(at))),
            );
            statistics.by_cost.extend(costs.iter().enumerate().map(|(at, &cost)| sampled(cost, technique.at_cost(at))));
            statistics.prediction.extend(if grid.data.faults.is_empty() {
                Vec::new()
            } else {
                technique.predictions()
            });
        }
        for (one, other) in (0..techniques.len())
            .flat_map(|b| (0..b).map(move |a| (a, b)))
            .map(|(a, b)| (&techniques[a], &techniques[b]))
        {
            if !one.is_rival_of(other) {
                continue;
            }
            let compared = |equal_in: &str, limit: f64, scores: [Vec<f64>; 2]| Comparison {
                one: one.name.clone(),
                other: other.name.clone(),
                equal_in: equal_in.to_owned(),
                limit,
                test: rank_test(&scores[0], &scores[1]),
            };
            let sizes = one.sizes.iter().zip(&other.sizes).enumerate().filter(|(_, (a, b))| a == b);
            statistics.comparisons.extend(
                sizes.map(|(at, (&size, _))| compared("size", size as f64, [one.at_size(at), other.at_size(at)])),
            );
            statistics.comparisons.extend(
                costs
                    .iter()
                    .enumerate()
                    .map(|(at, &cost)| compared("cost", cost, [one.at_cost(at), other.at_cost(at)])),
            );
        }
        statistics
    }
}

fn techniques<'a>(grid: &Grid<'a>) -> Vec<Technique<'a>> {
    let technique = |name: &str, members: Vec<&'a DetectorRecord>, is_part| {
        let doublings = std::iter::successors(Some(1), |size| Some(size * 2)).take_while(|&size| size < members.len());
        Technique {
            name: name.to_owned(),
            sizes: doublings.chain([members.len()]).collect(),
            members,
            is_part,
            draws: Vec::new(),
        }
    };
    let mut all = vec![
        technique("tests", grid.tests().to_vec(), false),
        technique("properties", grid.properties().to_vec(), false),
    ];
    let mut sets = breakdown::sets(grid);
    sets.retain(|(is_property, _), members| members.len() < all[usize::from(*is_property)].members.len());
    if sets.len() <= MOST_SETS {
        all.extend(sets.into_iter().map(|((_, name), members)| technique(name, members, true)));
    }
    all.retain(|it| !it.members.is_empty());
    all
}

/// Powers of two, in seconds, from what buys the cheapest detector to what buys all.
fn cost_limits(grid: &Grid) -> Vec<f64> {
    let least = grid.detectors.iter().map(|it| it.cost).filter(|&cost| cost > 0.0).min_by(f64::total_cmp);
    let Some((least, all)) = least.zip(grid.cost_of(&grid.detectors)) else { return Vec::new() };
    let exponents = least.log2().ceil() as i32..=all.log2().ceil() as i32;
    let mut limits = Vec::from_iter(exponents.rev().take(MOST_COSTS).map(|exponent| 2f64.powi(exponent)));
    limits.reverse();
    limits
}

impl Technique<'_> {
    /// A set of a cost is the longest start of the order that keeps within it.
    fn draw(&self, grid: &Grid, faults: &[Option<&FixedBitSet>], costs: &[f64], sample: u32) -> Draw {
        let mut order = Vec::from_iter(0..self.members.len());
        grid.random(&self.name, sample).shuffle(&mut order);
        let (mut kills, mut found, mut draw) = (FixedBitSet::new(), FixedBitSet::new(), Draw::default());
        let (mut spent, mut watches) = (0.0, false);
        for (size, position) in (1..).zip(order) {
            let member = self.members[position];
            spent += if member.watches_tests && watches { 0.0 } else { member.cost };
            watches |= member.watches_tests;
            while costs.get(draw.by_cost.len()).is_some_and(|&limit| spent > limit) {
                draw.by_cost.push(grid.score(kills.count_ones(..)));
            }
            kills.union_with(&member.kills);
            faults[position].into_iter().for_each(|own| found.union_with(own));
            if self.sizes.get(draw.by_size.len()) == Some(&size) {
                draw.by_size.push((
                    grid.score(kills.count_ones(..)),
                    found.count_ones(..) as f64 / grid.data.faults.len().max(1) as f64,
                ));
            }
        }
        draw.by_cost.resize(costs.len(), grid.score(kills.count_ones(..)));
        draw
    }

    /// A set is not compared with the whole that it is part of.
    fn is_rival_of(&self, other: &Technique) -> bool {
        self.members[0].is_property != other.members[0].is_property || self.is_part && other.is_part
    }

    fn at_size(&self, at: usize) -> Vec<f64> {
        self.draws.iter().map(|draw| draw.by_size[at].0).collect()
    }

    fn at_cost(&self, at: usize) -> Vec<f64> {
        self.draws.iter().map(|draw| draw.by_cost[at]).collect()
    }

    fn predictions(&self) -> Vec<Prediction> {
        let predict = |size, pairs: Vec<(f64, f64)>| {
            let (scores, found): (Vec<f64>, Vec<f64>) = pairs.into_iter().take(MOST_POOLED).unzip();
            let (faults_found, technique) = (estimate(&found).mean, self.name.clone());
            Prediction {
                technique,
                size,
                faults_found,
                kendall: kendall(&scores, &found),
                spearman: spearman(&scores, &found),
            }
        };
        let at_size = |(at, &size): (usize, &usize)| {
            predict(Some(size), self.draws.iter().map(|draw| draw.by_size[at]).collect())
        };
        let pooled = predict(None, self.draws.iter().flat_map(|draw| draw.by_size.iter().copied()).collect());
        self.sizes.iter().enumerate().map(at_size).chain([pooled]).collect()
    }
}
