//! Selective mutation: operators whose adequate suites kill nearly all that the other operators' would.
//!
//! A random adequate suite takes the tests in a random order and keeps each that kills something new,
//! which is each mutant's first killer. So the suite for some operators is the union of their own.

use super::Grid;
use super::bits::each_common;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const MOST_SAMPLES: u32 = 30;
/// With more operators than this, not every choice is tried.
const MOST_FOR_ALL_CHOICES: usize = 12;

#[derive(Default, Serialize, Deserialize)]
pub struct AdequateSuites {
    /// How many mutants the tests kill.
    killable: usize,
    /// Each operator's number of mutants, and for each random order all that its suite kills.
    operators: BTreeMap<String, (usize, Vec<FixedBitSet>)>,
}

#[derive(Clone, Serialize)]
pub struct Selection {
    /// `fewest` operators, or `cheapest` in mutants.
    pub goal: &'static str,
    /// The subject that had no part in the choice, and on which it is measured.
    pub left_out: Option<String>,
    pub operators: Vec<String>,
    /// The mean share of the killed mutants that such suites kill.
    pub score: f64,
    pub mutants_saved: f64,
    /// Whether every choice was tried.
    pub optimal: bool,
}

impl AdequateSuites {
    pub(super) fn draw(grid: &Grid) -> AdequateSuites {
        if !grid.names_operators() {
            return AdequateSuites::default();
        }
        let (killable, mutants) = (grid.kills_of(grid.tests()), &grid.data.mutants);
        let names = Vec::from_iter(BTreeSet::from_iter(mutants.iter().map(|it| &it.operator)));
        let operator_of = Vec::from_iter(mutants.iter().map(|it| names.partition_point(|name| **name < it.operator)));
        let draw = |sample| {
            let (mut order, mut alive) = (grid.tests().to_vec(), killable.clone());
            grid.random("adequate suite", sample).shuffle(&mut order);
            let mut kills = vec![FixedBitSet::with_capacity(mutants.len()); names.len()];
            for test in order {
                let mut served = BTreeSet::new();
                each_common(&test.kills, &alive, |mutant| served.extend([operator_of[mutant]]));
                served.into_iter().for_each(|operator| kills[operator].union_with(&test.kills));
                alive.difference_with(&test.kills);
            }
            kills
        };
        let draws: Vec<Vec<FixedBitSet>> =
            (0..grid.settings.draws.min(MOST_SAMPLES)).into_par_iter().map(draw).collect();
        let of_operator = |(index, name): (usize, &String)| {
            let size = operator_of.iter().filter(|&&it| it == index).count();
            (name.clone(), (size, draws.iter().map(|draw| draw[index].clone()).collect()))
        };
        AdequateSuites {
            killable: killable.count_ones(..),
            operators: names.into_iter().enumerate().map(of_operator).collect(),
        }
    }

    /// The mean score of a choice's suites, and its number of mutants.
    fn rate(&self, choice: &[&str]) -> (f64, usize) {
        let chosen = Vec::from_iter(choice.iter().filter_map(|name| self.operators.get(*name)));
        let (samples, mut kills) = (chosen.first().map_or(0, |(_, draws)| draws.len()), FixedBitSet::new());
        let killed = |sample: usize| {
            kills.clear();
            chosen.iter().for_each(|(_, draws)| kills.union_with(&draws[sample]));
            kills.count_ones(..)
        };
        (
            (0..samples).map(killed).sum::<usize>() as f64 / (samples.max(1) * self.killable) as f64,
            chosen.iter().map(|(size, _)| size).sum(),
        )
    }
}

/// Over all the subjects, and then with each left out in turn. Subjects count alike, whatever their size.
pub fn select(subjects: &[(&str, &AdequateSuites)], target: f64) -> Vec<Selection> {
    let subjects = Vec::from_iter(subjects.iter().filter(|(_, suites)| suites.killable > 0));
    let names = Vec::from_iter(BTreeSet::from_iter(
        subjects.iter().flat_map(|(_, it)| it.operators.keys().map(String::as_str)),
    ));
    let (everyone, optimal) = (Vec::from_iter(0..subjects.len()), names.len() <= MOST_FOR_ALL_CHOICES);
    let rate = |choice: &[&str]| Vec::from_iter(subjects.iter().map(|(_, suites)| suites.rate(choice)));
    let pooled = |rates: &[(f64, usize)], among: &[usize]| {
        (
            among.iter().map(|&it| rates[it].0).sum::<f64>() / among.len() as f64,
            among.iter().map(|&it| rates[it].1).sum::<usize>(),
        )
    };
    let subset =
        |bits: usize| Vec::from_iter((0..names.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| names[bit]));
    let all_choices: Vec<(Vec<&str>, Vec<_>)> = match optimal {
        true => {
            (1..1 << names.len()).into_par_iter().map(subset).map(|choice| (choice.clone(), rate(&choice))).collect()
        }
        false => Vec::new(),
    };
    let grown = |among: &[usize]| {
        let (mut chosen, mut choices) = (Vec::<&str>::new(), Vec::new());
        while chosen.len() < names.len() {
            let longer =
                names.iter().filter(|name| !chosen.contains(name)).map(|name| [&chosen[..], &[*name]].concat());
            let rated = longer.map(|choice| (pooled(&rate(&choice), among).0, choice));
            chosen = rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(|| names.clone(), |(_, choice)| choice);
            choices.push((chosen.clone(), rate(&chosen)));
        }
        choices
    };
    let (whole, mut selections) = (rate(&names), Vec::new());
    let left_out = everyone.iter().filter(|_| everyone.len() > 1).map(|&subject| Some(subject));
    for left_out in (!everyone.is_empty()).then_some(None).into_iter().chain(left_out) {
        let judges = Vec::from_iter(everyone.iter().copied().filter(|&it| Some(it) != left_out));
        let (measured, own) = (
            left_out.map_or_else(|| everyone.clone(), |it| vec![it]),
            if optimal { Vec::new() } else { grown(&judges) },
        );
        let enough = || all_choices.iter().chain(&own).filter(|(_, rates)| pooled(rates, &judges).0 >= target - 1e-12);
        let fewest = enough().min_by_key(|(choice, rates)| (choice.len(), pooled(rates, &judges).1));
        let cheapest = enough().min_by_key(|(choice, rates)| (pooled(rates, &judges).1, choice.len()));
        for (goal, (choice, rates)) in
            [("fewest", fewest), ("cheapest", cheapest)].into_iter().filter_map(|(goal, it)| Some((goal, it?)))
        {
            let (score, mutants) = pooled(rates, &measured);
            selections.push(Selection {
                goal,
                left_out: left_out.map(|it| subjects[it].0.to_owned()),
                operators: choice.iter().map(|name| name.to_string()).collect(),
                score,
                mutants_saved: 1.0 - mutants as f64 / pooled(&whole, &measured).1 as f64,
                optimal,
            });
        }
    }
    selections
}

impl Selection {
    /// To paste into a manifest.
    pub fn line(&self) -> String {
        format!("operators = {}", toml::Value::from(self.operators.clone()))
    }
}
