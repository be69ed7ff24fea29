//! Figures across the subjects of a study. Each mutant counts once, so a large subject weighs more.

use super::Analysis;
use super::breakdown::{Group, KilledBy};
use super::quality::{OperatorQuality, rank};
use super::selective::{Selection, select};
use crate::model::Settings;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct StudyAnalysis {
    pub score: Option<f64>,
    pub killed_by: KilledBy,
    pub techniques: Vec<Group>,
    pub sets: Vec<Group>,
    pub patterns: Vec<Group>,
    pub operators: Vec<OperatorQuality>,
    pub selective: Vec<Selection>,
}

impl StudyAnalysis {
    pub fn of(subjects: &[Analysis], settings: Settings) -> StudyAnalysis {
        let mut by_operator: BTreeMap<&str, Vec<&OperatorQuality>> = BTreeMap::new();
        subjects
            .iter()
            .flat_map(|it| &it.operators)
            .for_each(|it| by_operator.entry(&it.operator).or_default().push(it));
        let mut operators: Vec<OperatorQuality> = by_operator.values().map(|parts| pooled_operator(parts)).collect();
        rank(&mut operators);
        let (killed, counted) = (operators.iter().map(|it| it.killed).sum::<usize>(), counted(&operators));
        let total = |of: fn(KilledBy) -> usize| subjects.iter().map(|it| of(it.breakdown.killed_by)).sum();
        StudyAnalysis {
            score: (counted > 0).then(|| killed as f64 / counted as f64),
            killed_by: KilledBy {
                tests_only: total(|it| it.tests_only),
                properties_only: total(|it| it.properties_only),
                both: total(|it| it.both),
                neither: total(|it| it.neither),
            },
            techniques: pooled_groups(subjects, |it| &it.breakdown.techniques),
            sets: pooled_groups(subjects, |it| &it.breakdown.sets),
            patterns: pooled_groups(subjects, |it| &it.breakdown.patterns),
            operators,
            selective: select(
                &Vec::from_iter(subjects.iter().map(|it| (it.name.as_str(), &it.suites))),
                settings.selective_target,
            ),
        }
    }
}

fn counted(operators: &[OperatorQuality]) -> usize {
    operators.iter().map(|it| it.mutants - it.shown_equivalent).sum()
}

/// A quality is pooled over the subjects that have one.
fn pooled_operator(parts: &[&OperatorQuality]) -> OperatorQuality {
    let total = |of: &dyn Fn(&OperatorQuality) -> usize| parts.iter().map(|it| of(it)).sum::<usize>();
    let mean = |of: &dyn Fn(&OperatorQuality) -> Option<f64>| {
        let weight = total(&|it| of(it).map_or(0, |_| it.mutants));
        (weight > 0)
            .then(|| parts.iter().filter_map(|it| Some(of(it)? * it.mutants as f64)).sum::<f64>() / weight as f64)
    };
    let (mutants, killed, shown_equivalent) =
        (total(&|it| it.mutants), total(&|it| it.killed), total(&|it| it.shown_equivalent));
    let has_coverage = parts.iter().any(|it| it.coverage_quality.is_some());
    let at_mcov = |at: usize| {
        Some((mean(&|it| Some(it.by_mcov.get(at)?.0))?, total(&|it| it.by_mcov.get(at).map_or(0, |it| it.1))))
    };
    OperatorQuality {
        operator: parts[0].operator.clone(),
        mutants,
        killed,
        score: (mutants > shown_equivalent).then(|| killed as f64 / (mutants - shown_equivalent) as f64),
        quality: mean(&|it| it.quality),
        coverage_quality: mean(&|it| it.coverage_quality),
        rank: None,
        rank_range: None,
        on_other_suites: (0..)
            .map_while(|suite: usize| {
                mean(&|it| {
                    it.on_other_suites.get(suite).copied().filter(|_| it.coverage_quality.is_some() == has_coverage)
                })
            })
            .collect(),
        shown_equivalent,
        presumed_equivalent: total(&|it| it.presumed_equivalent),
        difficult_to_reach: total(&|it| it.difficult_to_reach),
        by_mcov: (0..).map_while(at_mcov).collect(),
        suite_size: total(&|it| it.suite_size),
        suite_is_minimal: parts.iter().all(|it| it.suite_is_minimal),
    }
}

/// A subject without some group counts as one in which that group kills nothing, so that groups compare.
fn pooled_groups(subjects: &[Analysis], of: fn(&Analysis) -> &Vec<Group>) -> Vec<Group> {
    let mut parts: BTreeMap<(bool, &str), Vec<(&Group, &Analysis)>> = BTreeMap::new();
    for subject in subjects {
        of(subject).iter().for_each(|it| parts.entry((it.kind != "test", &it.name)).or_default().push((it, subject)));
    }
    let complete = || subjects.iter().filter(|it| it.dominators.is_some());
    let pooled = |parts: Vec<(&Group, &Analysis)>| {
        let (kills, cost) = (
            parts.iter().map(|(it, _)| it.kills).sum::<usize>(),
            parts.iter().map(|(it, _)| it.cost).sum::<Option<f64>>(),
        );
        let dominators = |subject: &Analysis| subject.dominators.unwrap_or(0) as f64;
        let dominating: f64 =
            parts.iter().map(|(it, subject)| it.dominator_score.unwrap_or(0.0) * dominators(subject)).sum();
        let mut by_operator = BTreeMap::new();
        parts
            .iter()
            .flat_map(|(it, _)| &it.by_operator)
            .for_each(|(name, kills)| *by_operator.entry(name.clone()).or_default() += kills);
        // A subset's `kills` is a rounded mean.
        let mean_kills = |&(it, subject): &(&Group, &Analysis)| match subject.breakdown.subsets.is_empty() {
            true => it.kills as f64,
            false => it.score * counted(&subject.operators) as f64,
        };
        Group {
            size: parts.iter().map(|(it, _)| it.size).sum(),
            kills,
            score: parts.iter().map(mean_kills).sum::<f64>()
                / complete().map(|subject| counted(&subject.operators)).sum::<usize>() as f64,
            dominator_score: Some(dominating / complete().map(dominators).sum::<f64>()).filter(|it| it.is_finite()),
            cost,
            cost_per_kill: cost.filter(|_| kills > 0).map(|cost| cost / kills as f64),
            by_operator,
            ..parts[0].0.clone()
        }
    };
    parts.into_values().map(pooled).collect()
}
