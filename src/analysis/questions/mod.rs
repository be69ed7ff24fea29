//! The questions of Bradbury, Cordy and Dingel, answered across a study's subjects: how good properties are at finding
//! bugs, at what cost, and whether a hybrid does better. Sets of the same name are one technique.

mod duel;
mod interval;
mod mixing;
mod side;

pub use duel::Duel;
pub use interval::Pooled;
pub use mixing::Mix;
pub use side::Sort;

use super::Grid;
use crate::model::{Dataset, MutantRecord, Settings};
use interval::{Tally, difference, geometric_mean, share};
use serde::Serialize;
use side::Side;
use std::collections::BTreeMap;

/// An interval needs so many.
const FEWEST_SUBJECTS: usize = 2;
const RELATIONAL: &str = "ROR";

#[derive(Default, Serialize)]
pub struct Questions {
    pub techniques: Vec<Technique>,
    /// The properties, and those of each checker and set, against each suite and subset.
    pub against_tests: Vec<Duel>,
    pub checkers: Vec<Duel>,
    pub forms: Vec<Duel>,
    pub hybrids: Vec<Mix>,
}

/// Over the subjects that have it.
#[derive(Serialize)]
pub struct Technique {
    pub name: String,
    pub sort: Sort,
    pub subjects: usize,
    /// The mean number of its detectors.
    pub size: f64,
    pub score: Option<Pooled>,
    /// The mean score of one of its detectors.
    pub score_of_one: Option<Pooled>,
    pub undecided_cells: usize,
    /// In seconds, for one subject.
    pub cost: Option<Pooled>,
    pub cost_of_one: Option<Pooled>,
    pub cost_per_kill: Option<Pooled>,
    pub relational: Option<Relational>,
}

/// Scores on the mutants of relational operators and on all others.
#[derive(Serialize)]
pub struct Relational {
    pub score: Pooled,
    pub on_others: Pooled,
    pub difference: Pooled,
}

/// A technique on each subject, where that has it, with its `NA` cells.
type Lineup = Vec<Option<(Side, usize)>>;

impl Questions {
    /// Empty unless several subjects have whole matrices.
    pub fn of(datasets: &[Dataset], settings: Settings, seed: u64) -> Questions {
        let complete = Vec::from_iter(datasets.iter().filter(|it| it.counted() > 0 && !it.extent.stops_at_first_kill));
        if complete.len() < FEWEST_SUBJECTS {
            return Questions::default();
        }
        let grids = Vec::from_iter(complete.into_iter().map(|data| Grid::new(data, settings, seed)));
        let lineups = lineups(&grids);
        let of_tests = || lineups.iter().filter(|((sort, _), _)| *sort < Sort::Properties);
        let of_properties = || lineups.iter().filter(|((sort, _), _)| *sort >= Sort::Properties);
        let pairs = of_tests().flat_map(|tests| of_properties().map(move |properties| [properties, tests]));
        let is_fair = |[(_, properties), ((sort, _), _)]: &[(&(Sort, &str), &Lineup); 2]| {
            *sort == Sort::Tests || properties.iter().flatten().all(|(side, _)| !side.has_monitors)
        };
        let against_tests = pairs.filter(is_fair).filter_map(|pair| {
            let rounds = grids.iter().zip(pair[0].1.iter().zip(pair[1].1));
            let rounds = rounds.filter_map(|(grid, (one, other))| Some((grid, [&one.as_ref()?.0, &other.as_ref()?.0])));
            Duel::of(pair.map(|(&(sort, name), _)| label(sort, name)), &Vec::from_iter(rounds))
        });
        Questions {
            against_tests: against_tests.collect(),
            techniques: lineups
                .iter()
                .map(|(&(sort, name), lineup)| Technique::of(sort, name, &grids, lineup))
                .collect(),
            checkers: duel::of_checkers(&grids),
            forms: duel::of_forms(&grids),
            hybrids: mixing::mixes(&grids),
        }
    }
}

/// A set is named after its checker unless the manifest says otherwise, so those two need telling apart.
fn label(sort: Sort, name: &str) -> String {
    if sort == Sort::Checker { format!("all of {name}") } else { name.to_owned() }
}

/// The techniques that several subjects have, without those that are another under a second name.
fn lineups<'d>(grids: &[Grid<'d>]) -> BTreeMap<(Sort, &'d str), Lineup> {
    let mut lineups: BTreeMap<_, Lineup> = BTreeMap::new();
    for (subject, grid) in grids.iter().enumerate() {
        for (key, side, undecided) in side::techniques(grid) {
            lineups.entry(key).or_insert_with(|| grids.iter().map(|_| None).collect())[subject] =
                Some((side, undecided));
        }
    }
    for sort in [Sort::Suite, Sort::Checker, Sort::Set] {
        if lineups.keys().filter(|(own, _)| *own == sort).count() == 1 {
            lineups.retain(|(own, _), _| *own != sort);
        }
    }
    let properties = || grids.iter().flat_map(|grid| grid.properties());
    let is_a_checker = |name: &str| properties().all(|it| (it.set == name) == (side::checker_of(it) == Some(name)));
    lineups.retain(|&(sort, name), lineup| {
        lineup.iter().flatten().count() >= FEWEST_SUBJECTS && !(sort == Sort::Set && is_a_checker(name))
    });
    lineups
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

impl Technique {
    fn of(sort: Sort, name: &str, grids: &[Grid], lineup: &Lineup) -> Technique {
        let sides = Vec::from_iter(grids.iter().zip(lineup).filter_map(|(grid, it)| Some((grid, &it.as_ref()?.0))));
        let tallies = |of: &dyn Fn(&Grid, &Side) -> Tally| Vec::from_iter(sides.iter().map(|(grid, it)| of(grid, it)));
        let costs =
            |divisor: fn(&Side) -> f64| geometric_mean(sides.iter().map(|(_, it)| Some(it.cost? / divisor(it))));
        let scores = tallies(&|grid, it| it.tally(grid));
        let [relational, others] = [true, false].map(|is_relational| {
            let is_wanted = |it: &MutantRecord| (it.operator == RELATIONAL) == is_relational;
            tallies(&|grid, it| it.tally_among(grid, is_wanted))
        });
        // Where it kills nothing, a kill has no price.
        let killing = sides.iter().zip(&scores).filter(|(_, score)| score.part > 0.0);
        Technique {
            name: label(sort, name),
            sort,
            subjects: sides.len(),
            size: mean(sides.iter().map(|(_, it)| it.size)),
            score: share(&scores),
            score_of_one: share(&tallies(&|grid, it| Tally { part: it.kills_of_one, whole: grid.counted as f64 })),
            undecided_cells: lineup.iter().flatten().map(|(_, cells)| cells).sum(),
            cost: costs(|_| 1.0),
            cost_of_one: costs(|it| it.size),
            cost_per_kill: geometric_mean(killing.map(|((_, it), score)| Some(it.cost? / score.part))),
            relational: Relational::of(&relational, &others),
        }
    }
}

impl Relational {
    fn of(relational: &[Tally], others: &[Tally]) -> Option<Relational> {
        let difference = difference(relational, others)?;
        Some(Relational { score: share(relational)?, on_others: share(others)?, difference })
    }
}

#[cfg(test)]
mod tests;
