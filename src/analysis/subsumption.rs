//! Dominators, and which survivors deserve a test first.

use super::bits::{minimal, set_of};
use super::{Analysis, Grid};
use crate::model::MutantRecord;
use fixedbitset::FixedBitSet;
use std::collections::{HashMap, HashSet};

/// One mutant for each distinct set of killers that has no other as a strict subset.
pub(super) fn dominators(grid: &Grid) -> FixedBitSet {
    set_of(grid.killers.len(), minimal(&Vec::from_iter(&grid.killers)))
}

fn is_survivor(mutant: &MutantRecord) -> bool {
    mutant.is_alive() && mutant.duplicate_of.is_none()
}

/// The score once every subsumed mutant is set aside. Nothing is known to subsume a survivor.
pub(super) fn score_on(grid: &Grid, dominators: &FixedBitSet) -> Option<f64> {
    let (killed, alive) = (dominators.count_ones(..), grid.data.mutants.iter().filter(|it| is_survivor(it)).count());
    (killed + alive > 0).then(|| killed as f64 / (killed + alive) as f64)
}

/// A survivor is likely to be killable if its operator's mutants mostly are and few tests have tried,
/// and its test is likely to kill its neighbours. The best of each line come before all the rest.
pub(super) fn rank_survivors(grid: &Grid, analysis: &Analysis) -> Vec<usize> {
    let mutants = &grid.data.mutants;
    let line = |position: usize| (&mutants[position].file, mutants[position].line);
    let mut survivors = Vec::from_iter((0..mutants.len()).filter(|&position| is_survivor(&mutants[position])));
    let mut neighbours = HashMap::new();
    survivors.iter().for_each(|&position| *neighbours.entry(line(position)).or_insert(0.0) += 1.0);
    let rates: HashMap<&String, f64> =
        analysis.operators.iter().map(|it| (&it.operator, (it.killed + 1) as f64 / (it.mutants + 2) as f64)).collect();
    let promise = |position: usize| {
        let tries = analysis.mutants[position].reaching_tests.unwrap_or(0) as f64;
        rates[&mutants[position].operator] * neighbours[&line(position)] / (2.0 + tries).log2()
    };
    survivors.sort_by(|&a, &b| promise(b).total_cmp(&promise(a)));
    let mut seen = HashSet::new();
    let (firsts, rest): (Vec<usize>, Vec<usize>) =
        survivors.into_iter().partition(|&position| seen.insert(line(position)));
    [firsts, rest].concat()
}
