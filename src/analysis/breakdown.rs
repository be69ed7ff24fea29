//! Who kills what: each detector, set and pattern type, and tests against properties.

use super::{Grid, MutantFigures, SubsetFigures};
use crate::model::DetectorRecord;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub struct Breakdown {
    pub killed_by: KilledBy,
    /// `tests` and `properties`, where there are any.
    pub techniques: Vec<Group>,
    /// Suites, their subsets, and then sets of properties.
    pub sets: Vec<Group>,
    pub subsets: Vec<SubsetFigures>,
    pub patterns: Vec<Group>,
    /// For each of the dataset's detectors.
    pub detectors: Vec<Group>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct KilledBy {
    pub tests_only: usize,
    pub properties_only: usize,
    pub both: usize,
    pub neither: usize,
}

/// Some detectors, taken together.
#[derive(Clone, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub kind: String,
    pub size: usize,
    pub kills: usize,
    pub score: f64,
    /// Its share of the dominators.
    pub dominator_score: Option<f64>,
    pub cost: Option<f64>,
    pub cost_per_kill: Option<f64>,
    /// Only for a pattern type: how many of each operator's mutants it kills.
    pub by_operator: BTreeMap<String, usize>,
}

pub(super) fn count_killers(grid: &Grid) -> Vec<MutantFigures> {
    let mut reaching = vec![0; grid.killers.len()];
    grid.tests().iter().flat_map(|test| test.reaches.ones()).for_each(|mutant| reaching[mutant] += 1);
    let figures = |(killers, reaching): (&FixedBitSet, usize)| MutantFigures {
        killing_tests: killers.count_ones(..grid.tests),
        killing_properties: killers.count_ones(grid.tests..),
        reaching_tests: grid.data.has_coverage.then_some(reaching),
        ..MutantFigures::default()
    };
    grid.killers.iter().zip(reaching).map(figures).collect()
}

/// The tests of each suite, and then the properties of each set.
pub(super) fn sets<'a>(grid: &Grid<'a>) -> BTreeMap<(bool, &'a str), Vec<&'a DetectorRecord>> {
    let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    grid.detectors.iter().for_each(|&it| sets.entry((it.is_property, it.set.as_str())).or_default().push(it));
    sets
}

impl Breakdown {
    pub(super) fn of(grid: &Grid, dominators: &FixedBitSet) -> Breakdown {
        let group = |name: &str, members: &[&DetectorRecord]| {
            let (killed, cost) = (grid.kills_of(members), grid.cost_of(members));
            let (kills, dominating) = (killed.count_ones(..), dominators.count_ones(..));
            Group {
                name: name.to_owned(),
                kind: members[0].kind().to_owned(),
                size: members.len(),
                kills,
                score: grid.score(kills),
                dominator_score: (dominating > 0)
                    .then(|| killed.intersection_count(dominators) as f64 / dominating as f64),
                cost,
                cost_per_kill: cost.filter(|_| kills > 0).map(|cost| cost / kills as f64),
                by_operator: BTreeMap::new(),
            }
        };
        let mut patterns: BTreeMap<&str, Vec<&DetectorRecord>> = BTreeMap::new();
        grid.properties()
            .iter()
            .for_each(|&it| patterns.entry(it.pattern.as_deref().unwrap_or("no pattern")).or_default().push(it));
        let pattern = |(name, members): (&str, Vec<&DetectorRecord>)| {
            let mut group = group(name, &members);
            grid.kills_of(&members)
                .ones()
                .for_each(|it| *group.by_operator.entry(grid.data.mutants[it].operator.clone()).or_default() += 1);
            group
        };
        let (by_tests, by_properties) = (grid.kills_of(grid.tests()), grid.kills_of(grid.properties()));
        let techniques = [("tests", grid.tests()), ("properties", grid.properties())];
        let subsets = Vec::from_iter(grid.data.subsets.iter().map(|it| SubsetFigures::of(grid, it, dominators)));
        let mut sets = Vec::from_iter(sets(grid).into_iter().map(|((_, name), members)| group(name, &members)));
        let suites = sets.partition_point(|it| it.kind == "test");
        sets.splice(suites..suites, subsets.iter().map(|it| it.as_group(grid)));
        Breakdown {
            killed_by: KilledBy {
                tests_only: by_tests.difference_count(&by_properties),
                properties_only: by_properties.difference_count(&by_tests),
                both: by_tests.intersection_count(&by_properties),
                neither: grid.data.mutants.iter().filter(|it| it.is_alive()).count(),
            },
            techniques: techniques
                .into_iter()
                .filter(|(_, all)| !all.is_empty())
                .map(|(name, all)| group(name, all))
                .collect(),
            sets,
            subsets,
            patterns: patterns.into_iter().map(pattern).collect(),
            detectors: grid.data.detectors.iter().map(|it| group(&it.id, &[it])).collect(),
        }
    }
}
