//! Weighted set cover, whole or partial: the cheapest detectors that kill enough mutants.
//!
//! The problem is shrunk first, and then solved by branch and bound. Work is counted, never timed.

mod search;

use super::bits::{distinct, minimal, set_of, transpose};
use fixedbitset::FixedBitSet;
use search::{Candidate, Search};

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// For each mutant, the detectors that kill it.
    pub killers: &'a [&'a FixedBitSet],
    /// The detectors that may be chosen, each with its cost. Of equals, the earlier is preferred.
    pub offers: &'a [(usize, u64)],
    /// How many mutants must be killed. Nothing for all that can be.
    pub need: Option<usize>,
    pub budget: u64,
}

#[derive(Default)]
pub struct Cover {
    /// In order.
    pub chosen: Vec<usize>,
    pub cost: u64,
    /// The cost, where that is proved to be the least.
    pub lower_bound: u64,
}

/// Detectors, each with the rows that it covers. A row stands for some mutants.
struct Shrunk {
    candidates: Vec<Candidate>,
    weights: Vec<usize>,
}

/// Nothing if no set kills enough.
pub fn solve(problem: Problem) -> Option<Cover> {
    let width = problem.offers.iter().map(|(detector, _)| detector + 1).max().unwrap_or(0);
    let offered = set_of(width, problem.offers.iter().map(|(detector, _)| *detector));
    let killable: Vec<&FixedBitSet> = problem.killers.iter().copied().filter(|it| !it.is_disjoint(&offered)).collect();
    let need = problem.need.unwrap_or(killable.len());
    if need > killable.len() {
        return None;
    }
    let is_whole = need == killable.len();
    let (rows, weights) = merge(&killable, is_whole);
    let mut columns = transpose(&rows, rows.first().map_or(0, |row| row.len()).max(width));
    let candidate =
        |&(detector, cost): &(usize, u64)| Candidate { detector, cost, rows: std::mem::take(&mut columns[detector]) };
    let mut shrunk = Shrunk { candidates: problem.offers.iter().map(candidate).collect(), weights };
    let mut forced = Vec::new();
    shrunk.drop_dominated(problem.budget);
    while is_whole && shrunk.take_forced(&mut forced) {
        shrunk.drop_dominated(problem.budget);
    }
    let need = if is_whole { shrunk.weights.iter().sum() } else { need };
    let rest = Search::run(&shrunk.candidates, &shrunk.weights, need, problem.budget);
    let paid: u64 = forced.iter().map(|(_, cost)| cost).sum();
    let mut chosen: Vec<usize> = forced.into_iter().map(|(detector, _)| detector).chain(rest.chosen).collect();
    chosen.sort_unstable();
    Some(Cover { chosen, cost: paid + rest.cost, lower_bound: paid + rest.lower_bound })
}

/// Where all must be killed, a mutant that another subsumes is killed with it.
fn merge<'a>(killers: &[&'a FixedBitSet], is_whole: bool) -> (Vec<&'a FixedBitSet>, Vec<usize>) {
    let kept = if is_whole { minimal(killers).into_iter().map(|row| (row, 1)).collect() } else { distinct(killers) };
    kept.into_iter().map(|(row, weight)| (killers[row], weight)).unzip()
}

impl Shrunk {
    /// Drops each detector that kills no more than another and costs no less.
    fn drop_dominated(&mut self, budget: u64) {
        self.candidates.sort_by_key(|candidate| candidate.cost);
        let mut order: Vec<usize> = distinct(&self.rows_of_candidates()).into_iter().map(|(first, _)| first).collect();
        if (order.len() as u64).pow(2) / 4 <= budget {
            order.sort_by_cached_key(|&it| {
                (self.candidates[it].cost, usize::MAX - self.candidates[it].rows.count_ones(..))
            });
            let mut kept: Vec<usize> = Vec::new();
            for position in order {
                if !kept.iter().any(|&other| self.candidates[position].rows.is_subset(&self.candidates[other].rows)) {
                    kept.push(position);
                }
            }
            order = kept;
        }
        let (kept, mut position) = (set_of(self.candidates.len(), order), 0..);
        self.candidates.retain(|_| position.next().is_some_and(|it| kept[it]));
    }

    /// Takes each detector that alone kills some mutant, and drops the rows that then need no care. False if none goes.
    fn take_forced(&mut self, forced: &mut Vec<(usize, u64)>) -> bool {
        let killers = transpose(&self.rows_of_candidates(), self.weights.len());
        let alone =
            set_of(self.candidates.len(), killers.iter().filter(|it| it.count_ones(..) == 1).flat_map(|it| it.ones()));
        forced.extend(alone.ones().map(|it| (self.candidates[it].detector, self.candidates[it].cost)));
        let (rows, weights) = merge(&Vec::from_iter(killers.iter().filter(|it| it.is_disjoint(&alone))), true);
        let columns = transpose(&rows, self.candidates.len());
        self.candidates.iter_mut().zip(columns).for_each(|(candidate, rows)| candidate.rows = rows);
        std::mem::replace(&mut self.weights, weights).len() > self.weights.len()
    }

    fn rows_of_candidates(&self) -> Vec<&FixedBitSet> {
        self.candidates.iter().map(|candidate| &candidate.rows).collect()
    }
}
