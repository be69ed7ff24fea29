//! Score against cost: detectors in the order of most new kills for their cost.

use super::Grid;
use crate::model::DetectorRecord;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Serialize, Deserialize)]
pub struct Curve {
    /// `tests`, `properties` or `both`.
    pub technique: String,
    pub points: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
pub struct Point {
    /// The one that is added.
    pub detector: String,
    /// So far: in seconds, or in detectors where costs are not known.
    pub cost: f64,
    pub score: f64,
}

/// The positions of offers, each time of the one that gains most of what is still `open` for its cost.
///
/// Gains only fall, so an offer is rated again only when it comes to the top.
pub fn greedy<'a>(
    offers: &'a [(&FixedBitSet, f64)],
    mut open: FixedBitSet,
    gain: impl Fn(&FixedBitSet, &FixedBitSet) -> f64 + 'a,
) -> impl Iterator<Item = usize> + 'a {
    // Numbers that are not negative sort as their bits do.
    let rate = move |position: usize, open: &FixedBitSet| {
        let (gain, cost) = (gain(offers[position].0, open), offers[position].1);
        (gain > 0.0).then(|| ((gain / cost).to_bits(), gain.to_bits(), Reverse(position)))
    };
    let mut ahead: BinaryHeap<_> = (0..offers.len()).filter_map(|position| rate(position, &open)).collect();
    std::iter::from_fn(move || {
        loop {
            let top @ (.., Reverse(position)) = ahead.pop()?;
            match rate(position, &open) {
                Some(now) if now == top => {
                    open.difference_with(offers[position].0);
                    return Some(position);
                }
                now => ahead.extend(now),
            }
        }
    })
}

pub(super) fn curves(grid: &Grid) -> Vec<Curve> {
    let both = if grid.tests > 0 && !grid.properties().is_empty() { &grid.detectors[..] } else { &[] };
    let techniques = [("tests", grid.tests()), ("properties", grid.properties()), ("both", both)];
    let present = techniques.into_iter().filter(|(_, detectors)| !detectors.is_empty());
    present
        .map(|(technique, detectors)| Curve { technique: technique.to_owned(), points: points(grid, detectors) })
        .collect()
}

/// The monitors are one offer, which costs all the tests.
fn points(grid: &Grid, detectors: &[&DetectorRecord]) -> Vec<Point> {
    let (monitors, others): (Vec<&DetectorRecord>, Vec<&DetectorRecord>) =
        detectors.iter().partition(|it| it.watches_tests);
    let price = |it: &DetectorRecord| if grid.data.has_costs { it.cost } else { 1.0 };
    let (watched, mut offers) =
        (grid.kills_of(&monitors), Vec::from_iter(others.iter().map(|it| (&it.kills, price(it)))));
    offers.push((&watched, grid.tests().iter().map(|it| price(it)).sum()));
    let (mut chosen, mut points) = (Vec::new(), Vec::new());
    let mut open = FixedBitSet::from_iter(0..grid.data.mutants.len());
    for position in greedy(&offers, open.clone(), |kills, open| kills.intersection_count(open) as f64) {
        let paid_for = monitors.iter().chain(others.iter().filter(|it| !it.is_property));
        for &detector in others.get(position).map_or_else(|| Vec::from_iter(paid_for), |one| vec![one]) {
            if !detector.kills.is_disjoint(&open) {
                chosen.push(detector);
                open.difference_with(&detector.kills);
                let cost = grid.cost_of(&chosen).unwrap_or(chosen.len() as f64);
                points.push(Point { detector: detector.id.clone(), cost, score: grid.score(open.count_zeroes(..)) });
            }
        }
    }
    points
}
