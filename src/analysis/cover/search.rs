//! Branch and bound with Lagrangian bounds.
//!
//! Each row gets a price. Choosing every detector that costs less than its rows are worth, and paying
//! for the cheapest rows that make up the need, bounds the optimum from below whatever the prices.

use super::Cover;
use crate::analysis::bits::{each_common, sum_over_common};
use crate::analysis::curve::greedy;
use fixedbitset::FixedBitSet;

const ROUNDS_AT_ROOT: usize = 300;
const ROUNDS_BELOW: usize = 20;

pub struct Candidate {
    pub detector: usize,
    pub cost: u64,
    pub rows: FixedBitSet,
}

pub struct Search<'a> {
    candidates: &'a [Candidate],
    weights: Vec<f64>,
    best: Option<(u64, Vec<usize>)>,
    budget: u64,
}

/// Some choices made, and what is left to choose from.
#[derive(Clone)]
struct Branch {
    chosen: Vec<usize>,
    spent: u64,
    live: Vec<usize>,
    open: FixedBitSet,
    need: f64,
    prices: Vec<f64>,
}

impl<'a> Search<'a> {
    /// The candidates together must meet the need.
    pub fn run(candidates: &'a [Candidate], weights: &[usize], need: usize, budget: u64) -> Cover {
        let mut search =
            Search { candidates, weights: weights.iter().map(|&it| it as f64).collect(), best: None, budget };
        let (open, live) = (FixedBitSet::from_iter(0..weights.len()), (0..candidates.len()).collect());
        let mut root = Branch {
            chosen: Vec::new(),
            spent: 0,
            live,
            open,
            need: need as f64,
            prices: vec![f64::MAX; weights.len()],
        };
        for candidate in candidates {
            let rate = candidate.cost as f64 / sum_over_common(&candidate.rows, &root.open, &search.weights);
            candidate.rows.ones().for_each(|row| root.prices[row] = root.prices[row].min(rate * search.weights[row]));
        }
        search.complete_greedily(&root, &search.weights.clone());
        let unproved = search.explore(root, ROUNDS_AT_ROOT);
        let (cost, chosen) = search.best.unwrap_or_default();
        let chosen = chosen.into_iter().map(|position| candidates[position].detector).collect();
        Cover { chosen, cost, lower_bound: unproved.map_or(cost, |bound| bound.min(cost)) }
    }

    /// Nothing if the branch was searched whole, and else a bound on what is left of it.
    fn explore(&mut self, mut branch: Branch, mut rounds: usize) -> Option<u64> {
        if branch.need <= 0.0 {
            self.offer(branch.chosen);
            return None;
        }
        let mut known = branch.spent;
        loop {
            let mut coverable = FixedBitSet::with_capacity(branch.open.len());
            branch.live.retain(|&it| !self.candidates[it].rows.is_disjoint(&branch.open));
            branch.live.iter().for_each(|&it| coverable.union_with(&self.candidates[it].rows));
            branch.open.intersect_with(&coverable);
            if sum_over_common(&branch.open, &coverable, &self.weights) < branch.need {
                return None;
            }
            let (bound, reduced) = self.raise_bound(&mut branch, std::mem::replace(&mut rounds, ROUNDS_BELOW));
            known = known.max(branch.spent + rounded_up(bound));
            if known >= self.best_cost() {
                return None;
            }
            if self.budget == 0 {
                return Some(known);
            }
            // Choosing a detector raises the bound by its reduced cost.
            let could_help =
                |(_, reduced): &(usize, f64)| branch.spent + rounded_up(bound + reduced.max(0.0)) < self.best_cost();
            let rated: Vec<(usize, f64)> = branch.live.iter().copied().zip(reduced).filter(could_help).collect();
            let &(pick, _) = rated.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
            branch.live = rated.iter().map(|(it, _)| *it).filter(|&it| it != pick).collect();
            if self.explore(self.choosing(&branch, pick), ROUNDS_BELOW).is_some() {
                return Some(known);
            }
        }
    }

    fn choosing(&self, branch: &Branch, pick: usize) -> Branch {
        let (mut next, Candidate { cost, rows, .. }) = (branch.clone(), &self.candidates[pick]);
        next.need -= sum_over_common(rows, &branch.open, &self.weights);
        next.open.difference_with(rows);
        next.spent += cost;
        next.chosen.push(pick);
        next
    }

    /// Moves the prices along the subgradient. Gives the best bound on the rest, and the reduced costs that go with it.
    fn raise_bound(&mut self, branch: &mut Branch, rounds: usize) -> (f64, Vec<f64>) {
        let size =
            |&it: &usize| self.candidates[it].rows.intersection_count(&branch.open) + branch.open.as_slice().len() + 8;
        let work = branch.live.iter().map(size).sum::<usize>() + 16 * branch.open.len();
        let (mut best, mut prices) = ((f64::MIN, Vec::new()), branch.prices.clone());
        let (mut pace, mut idle_rounds) = (0.5, 0);
        for round in 0..rounds {
            self.budget = self.budget.saturating_sub(work as u64);
            let (bound, reduced, slopes) = self.relax(branch, &prices);
            idle_rounds += 1;
            if bound > best.0 {
                (best, idle_rounds) = ((bound, reduced), 0);
                branch.prices.clone_from(&prices);
            } else if idle_rounds % 4 == 0 {
                pace /= 2.0;
            }
            if round % ROUNDS_BELOW == ROUNDS_BELOW - 1 {
                self.budget = self.budget.saturating_sub(2 * work as u64);
                self.complete_greedily(
                    branch,
                    &Vec::from_iter(
                        branch.prices.iter().zip(&self.weights).map(|(price, weight)| price + 1e-6 * weight),
                    ),
                );
            }
            let steepness: f64 = slopes.iter().map(|slope| slope * slope).sum();
            if self.budget == 0
                || steepness == 0.0
                || pace < 1e-3
                || branch.spent + rounded_up(best.0) >= self.best_cost()
            {
                break;
            }
            let step = pace * ((self.best_cost() - branch.spent) as f64 - bound) / steepness;
            prices.iter_mut().zip(slopes).for_each(|(price, slope)| *price = (*price + step * slope).max(0.0));
        }
        best
    }

    /// The bound at these prices, each live detector's reduced cost, and how the bound changes with each price.
    fn relax(&self, branch: &Branch, prices: &[f64]) -> (f64, Vec<f64>, Vec<f64>) {
        let (mut bound, mut slopes, mut need) = (0.0, vec![0.0; prices.len()], branch.need);
        let mut rows: Vec<(f64, usize)> =
            branch.open.ones().map(|row| (prices[row] / self.weights[row], row)).collect();
        if rows.iter().map(|(_, row)| self.weights[*row]).sum::<f64>() > need {
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        for (_, row) in rows {
            slopes[row] = (need / self.weights[row]).clamp(0.0, 1.0);
            bound += slopes[row] * prices[row];
            need -= self.weights[row];
        }
        let reduced_cost = |&position: &usize| {
            let Candidate { cost, rows, .. } = &self.candidates[position];
            let reduced = *cost as f64 - sum_over_common(rows, &branch.open, prices);
            if reduced < 0.0 {
                bound += reduced;
                each_common(rows, &branch.open, |row| slopes[row] -= 1.0);
            }
            reduced
        };
        let reduced = branch.live.iter().map(reduced_cost).collect();
        slopes
            .iter_mut()
            .zip(prices)
            .filter(|(_, price)| **price == 0.0)
            .for_each(|(slope, _)| *slope = slope.max(0.0));
        (bound, reduced, slopes)
    }

    /// Takes whatever gives most of `values` for its cost, until the need is met, and then drops the needless.
    fn complete_greedily(&mut self, branch: &Branch, values: &[f64]) {
        let offers =
            Vec::from_iter(branch.live.iter().map(|&it| (&self.candidates[it].rows, self.candidates[it].cost as f64)));
        let mut order = greedy(&offers, branch.open.clone(), |rows, open| sum_over_common(rows, open, values));
        let (mut picks, mut holders, mut spare) = (Vec::new(), vec![0u32; values.len()], -branch.need);
        while spare < 0.0 {
            let Some(pick) = order.next().map(|position| branch.live[position]) else { return };
            each_common(&self.candidates[pick].rows, &branch.open, |row| {
                spare += if holders[row] == 0 { self.weights[row] } else { 0.0 };
                holders[row] += 1;
            });
            picks.push(pick);
        }
        picks.sort_by_key(|&pick| u64::MAX - self.candidates[pick].cost);
        picks.retain(|&pick| {
            let (rows, mut own) = (&self.candidates[pick].rows, 0.0);
            each_common(rows, &branch.open, |row| own += if holders[row] == 1 { self.weights[row] } else { 0.0 });
            let is_needed = own > spare;
            if !is_needed {
                spare -= own;
                each_common(rows, &branch.open, |row| holders[row] -= 1);
            }
            is_needed
        });
        self.offer([&branch.chosen[..], &picks].concat());
    }

    fn offer(&mut self, chosen: Vec<usize>) {
        let cost = chosen.iter().map(|&it| self.candidates[it].cost).sum();
        if cost < self.best_cost() {
            self.best = Some((cost, chosen));
        }
    }

    fn best_cost(&self) -> u64 {
        self.best.as_ref().map_or(u64::MAX, |(cost, _)| *cost)
    }
}

/// Costs are whole numbers. The margin is for rounding errors.
fn rounded_up(bound: f64) -> u64 {
    (bound * (1.0 - 1e-11) - 1e-6).ceil().max(0.0) as u64
}
