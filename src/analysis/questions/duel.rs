//! Two techniques on the same mutants: two checkers of the same claims, or two forms of property under one checker.

use super::interval::{Pooled, Tally, geometric_mean, paired_difference, share};
use super::side::{Side, checker_of, grouped};
use super::{FEWEST_SUBJECTS, mean};
use crate::analysis::Grid;
use crate::model::DetectorRecord;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Each pair is the one's and the other's.
#[derive(Serialize)]
pub struct Duel {
    pub names: [String; 2],
    /// Those that have both.
    pub subjects: usize,
    pub sizes: [f64; 2],
    pub scores: [Option<Pooled>; 2],
    /// The share of the mutants that it kills and its rival misses: what it adds to that in a hybrid.
    pub alone: [Option<Pooled>; 2],
    pub difference: Option<Pooled>,
    pub cost_ratio: Option<Pooled>,
}

pub(super) type Round<'r> = (&'r Grid<'r>, [&'r Side; 2]);

impl Duel {
    pub(super) fn of(names: [String; 2], rounds: &[Round]) -> Option<Duel> {
        let tallies = |of: fn(&Grid, &Side, &Side) -> Tally| {
            [0, 1].map(|it| Vec::from_iter(rounds.iter().map(|(grid, sides)| of(grid, sides[it], sides[1 - it]))))
        };
        let alone = tallies(|grid, own, rival| own.tally_beyond(grid, rival));
        (rounds.len() >= FEWEST_SUBJECTS).then(|| Duel {
            names,
            subjects: rounds.len(),
            sizes: [0, 1].map(|it| mean(rounds.iter().map(|(_, sides)| sides[it].size))),
            scores: tallies(|grid, own, _| own.tally(grid)).map(|it| share(&it)),
            alone: alone.each_ref().map(|it| share(it)),
            // The mutants on which they agree say nothing of it.
            difference: paired_difference(&alone[0], &alone[1]),
            cost_ratio: geometric_mean(rounds.iter().map(|(_, [one, other])| Some(one.cost? / other.cost?))),
        })
    }
}

type Pairing<'d> = ([String; 2], [Vec<&'d DetectorRecord>; 2]);

fn duels<'d>(grids: &[Grid<'d>], pairings: impl Fn(&Grid<'d>) -> Vec<Pairing<'d>>) -> Vec<Duel> {
    let mut by_names: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for grid in grids {
        for (names, members) in pairings(grid) {
            by_names.entry(names).or_default().push((grid, members.map(|it| Side::of(grid, &it))));
        }
    }
    let duel = |(names, rounds): ([String; 2], Vec<(&Grid, [Side; 2])>)| {
        Duel::of(names, &Vec::from_iter(rounds.iter().map(|(grid, sides)| (*grid, sides.each_ref()))))
    };
    by_names.into_iter().filter_map(duel).collect()
}

fn pairs<K, V>(groups: &BTreeMap<K, V>) -> impl Iterator<Item = [(&K, &V); 2]> {
    groups.iter().enumerate().flat_map(|(at, one)| groups.iter().skip(at + 1).map(move |other| [one, other]))
}

/// Each checker has only the claims that the other has too, and each of those once.
pub(super) fn of_checkers(grids: &[Grid]) -> Vec<Duel> {
    duels(grids, |grid| {
        let by_claim = |(checker, members): (&str, Vec<_>)| {
            (checker.to_owned(), grouped(&members, |it| it.check.as_ref()?.claim.as_deref()))
        };
        let checkers = BTreeMap::from_iter(grouped(grid.properties(), checker_of).into_iter().map(by_claim));
        let pairings = pairs(&checkers).filter_map(|pair| {
            let shared = BTreeSet::from_iter(pair[0].1.keys().filter(|claim| pair[1].1.contains_key(*claim)));
            let members = pair.map(|(_, claims)| Vec::from_iter(shared.iter().map(|&claim| claims[claim][0])));
            (!shared.is_empty()).then(|| (pair.map(|(checker, _)| checker.clone()), members))
        });
        pairings.collect()
    })
}

pub(super) fn of_forms(grids: &[Grid]) -> Vec<Duel> {
    let form_of = |property: &DetectorRecord| match property.pattern.as_deref() {
        None => Some("assertions"),
        Some("invariant") => Some("invariants"),
        Some(_) => Some("temporal"),
    };
    duels(grids, |grid| {
        let mut pairings = Vec::new();
        for (checker, members) in grouped(grid.properties(), checker_of) {
            let forms = grouped(&members, form_of);
            pairings.extend(pairs(&forms).map(|pair| {
                (pair.map(|(form, _)| format!("{form} ({checker})")), pair.map(|(_, members)| members.clone()))
            }));
        }
        pairings
    })
}
