//! Mines properties: observes candidates, has them proved, drops the implied ones and ranks the rest.

use super::{Verifier, Version};
use crate::derive::implication::irredundant;
use crate::derive::{Candidate, Entry, Placement, Proposal};
use crate::error::Result;
use crate::manifest::{Checker, Property, Subject};
use crate::model::{Answer, Matrix, Pattern, Scope, Status, Temporal};
use crate::pipeline::Study;
use crate::verify::monitor::MOST_PROPERTIES;
use crate::verify::paths::witnesses;
use crate::wording::count;
use fixedbitset::FixedBitSet;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::HashSet;

/// Of the events, whose pairs are the candidates.
const MOST_EVENTS: usize = 600;
/// Of each checker's, the best supported ones. One run of the monitors serves so many.
const MOST_RANKED: usize = MOST_PROPERTIES;

pub struct Mining {
    /// The keys of the checker that is to prove the candidates.
    pub prover: Entry,
    pub set: String,
    pub count: usize,
}

#[derive(Default, Serialize)]
pub struct Mined {
    /// The tests that were watched, and the events that occurred under them.
    pub tests: usize,
    pub events: usize,
    pub candidates: usize,
    pub implied: usize,
    /// Those that were not put to the mutants, for their number.
    pub unranked: usize,
    pub mutants: usize,
    #[serde(skip)]
    pub properties: Vec<Ranked>,
    pub warnings: Vec<String>,
}

pub struct Ranked {
    pub property: Property,
    /// The rows of the mutants.
    pub kills: FixedBitSet,
    /// How many of them none before it kills, and how many no test does.
    pub new_kills: usize,
    pub missed_by_tests: usize,
}

impl Ranked {
    pub fn is_proved(&self) -> bool {
        !matches!(self.property.checker, Checker::Monitor)
    }
}

struct Miner<'m> {
    verifier: &'m Verifier<'m>,
    matrix: &'m Matrix,
    watcher: &'m Property,
    prover: &'m Property,
}

impl Study<'_> {
    pub fn mine(&self, subject: &Subject, mining: &Mining) -> Result<Mined> {
        if subject.suites.is_empty() {
            return Ok(Mined::default());
        }
        let bare = with_checkers(subject, mining)?;
        self.with_matrix(&bare, |finished| {
            let (verifier, [watcher, prover]) = (&finished.verifier, [0, 1].map(|it| &bare.properties[it]));
            let mut mined =
                Miner { verifier, matrix: &finished.matrix, watcher, prover }.mine(subject, mining.count)?;
            mined.warnings = verifier.bench.warnings();
            Ok(mined)
        })
    }
}

/// In place of its properties: a monitor and the prover, each standing for no property yet.
fn with_checkers(subject: &Subject, mining: &Mining) -> Result<Subject> {
    let given = |key: &str| mining.prover.keys.iter().find(|(name, _)| name == key).map(|(_, value)| value.clone());
    let mut watcher = Entry::new("properties").with("checker", "monitor");
    watcher.keys.extend(given("entry").filter(|_| given("harness").is_none()).map(|entry| ("entry".to_owned(), entry)));
    let entries = [("observed", watcher), ("proved", mining.prover.clone())].map(|(name, entry)| {
        entry.with("name", name).with("set", mining.set.as_str()).with("generate", "random").with("count", 1)
    });
    let text = Proposal { remarks: Vec::new(), entries: entries.into() }.text(Placement::Included);
    let mut bare = Subject { properties: Vec::new(), ..subject.clone() }.with_entries(text)?;
    bare.properties.iter_mut().flat_map(|it| &mut it.draw).for_each(|draw| draw.count = 0);
    Ok(bare)
}

impl Miner<'_> {
    fn mine(&self, subject: &Subject, count: usize) -> Result<Mined> {
        let (verifier, by_paths) = (self.verifier, matches!(self.prover.checker, Checker::Paths));
        let mut events = verifier.events_that_occur(self.watcher)?;
        if events.len() > MOST_EVENTS {
            verifier.bench.warn(format!("orderings are mined among {MOST_EVENTS} of the {} events", events.len()));
            events.sort_by_key(|event| !verifier.sources.chosen().any(|mutant| mutant.function == event.name));
            events.truncate(MOST_EVENTS);
        }
        let orderings = self.confirmed(verifier.observe_orderings(self.watcher, &events)?)?;
        let invariants = self.confirmed(verifier.observe_invariants(self.watcher)?)?;
        if verifier.grounds.of(self.watcher).original.is_cpp {
            verifier.bench.warn("value invariants are mined only of C".to_owned());
        }
        let candidates = orderings.len() + invariants.len();
        // A model checker is too dear for all of them, so it gets those that are best as monitors.
        let proved = if by_paths {
            self.proved(&Vec::from_iter(orderings.iter().map(|it| &it.temporal)))?
        } else {
            vec![false; orderings.len()]
        };
        let temporals = Vec::from_iter(orderings.iter().map(|it| &it.temporal));
        let is_kept = irredundant(&temporals, |premise, goal| proved[premise] || !proved[goal]);
        let orderings =
            orderings.into_iter().zip(proved).zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(it, _)| it);
        let mut left = Vec::from_iter(invariants.into_iter().map(|it| (it, false)).chain(orderings));
        let implied = candidates - left.len();
        left.retain(|(it, _)| {
            !subject
                .properties
                .iter()
                .any(|own| own.set == self.prover.set && own.temporal.as_ref() == Some(&it.temporal))
        });
        left.sort_by_key(|(it, _)| (it.temporal.unless.is_none(), Reverse(it.support)));
        let (properties, unranked) = self.named(subject, left);
        let mut properties = self.ranked(&properties, count)?;
        if !by_paths {
            let proved = self.proved(&Vec::from_iter(properties.iter().flat_map(|it| &it.property.temporal)))?;
            let checked = |(Ranked { property, .. }, is_proved): (Ranked, bool)| match property.temporal.clone() {
                Some(temporal) if is_proved => self.prover.claiming(property.name, temporal),
                _ => property,
            };
            properties = self.ranked(&Vec::from_iter(properties.into_iter().zip(proved).map(checked)), count)?;
        }
        let (tests, events, mutants) = (verifier.tests.len(), events.len(), self.rows().count());
        Ok(Mined { tests, events, candidates, implied, unranked, mutants, properties, warnings: Vec::new() })
    }

    /// Those that hold on the whole of every run.
    fn confirmed(&self, candidates: Vec<Candidate>) -> Result<Vec<Candidate>> {
        let answers =
            self.verifier.screen(self.watcher, &Vec::from_iter(candidates.iter().map(|it| it.temporal.clone())))?;
        Ok(candidates.into_iter().zip(answers).filter(|(_, it)| *it == Answer::Holds).map(|(it, _)| it).collect())
    }

    /// Whether each holds for the prover, and not merely because its harness never gets there.
    fn proved(&self, candidates: &[&Temporal]) -> Result<Vec<bool>> {
        let answers = self.verifier.screen(self.prover, &Vec::from_iter(candidates.iter().copied().cloned()))?;
        if let unknown @ 1.. = answers.iter().filter(|it| **it == Answer::Unknown).count() {
            let (checker, some) = (self.prover.checker.name(), count(unknown, "candidate"));
            self.verifier
                .bench
                .warn(format!("{checker} could not decide {some}; a larger --unwind or --timeout may prove more"));
        }
        let needed = |(candidate, answer): (&&Temporal, &Answer)| {
            let events =
                candidate.events.iter().map(|(_, it)| Temporal::of(Pattern::Absence, Scope::Globally, [it.clone()]));
            let all = events.chain(witnesses(candidate).into_iter().map(|(witness, _)| witness));
            Vec::from_iter(all.filter(|_| *answer == Answer::Holds && self.prover.harness.is_some()))
        };
        let needed = Vec::from_iter(candidates.iter().zip(&answers).map(needed));
        let mut distinct = HashSet::new();
        let asked = Vec::from_iter(needed.iter().flatten().filter(|it| distinct.insert(it.to_string())).cloned());
        let seen =
            asked.iter().zip(self.verifier.screen(self.prover, &asked)?).filter(|(_, it)| *it == Answer::Violated);
        let seen = HashSet::<String>::from_iter(seen.map(|(witness, _)| witness.to_string()));
        let is_proved = |(answer, needed): (Answer, Vec<Temporal>)| {
            answer == Answer::Holds && needed.iter().all(|it| seen.contains(&it.to_string()))
        };
        Ok(answers.into_iter().zip(needed).map(is_proved).collect())
    }

    /// Under names that the subject has room for, and how many were too many.
    fn named(&self, subject: &Subject, candidates: Vec<(Candidate, bool)>) -> (Vec<Property>, usize) {
        let mut taken = HashSet::<String>::from_iter(
            subject.properties.iter().filter(|it| it.set == self.prover.set).map(|it| it.name.clone()),
        );
        let (mut properties, mut counts, all) = (Vec::new(), [0; 2], candidates.len());
        for (Candidate { name, temporal, .. }, is_proved) in candidates {
            counts[usize::from(is_proved)] += 1;
            let name = name[..name.floor_char_boundary(150)].replace('/', "divide");
            let mut names = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
            if let Some(name) =
                names.find(|it| taken.insert(it.clone())).filter(|_| counts[usize::from(is_proved)] <= MOST_RANKED)
            {
                properties.push(if is_proved { self.prover } else { self.watcher }.claiming(name, temporal));
            }
        }
        let unranked = all - properties.len();
        (properties, unranked)
    }

    /// The best so many. Each kills the most that those before it leave; among equals, the most in all.
    fn ranked(&self, properties: &[Property], count: usize) -> Result<Vec<Ranked>> {
        let versions = Vec::from_iter(self.rows().map(Version::Row));
        let by_tests = self.matrix.rows().filter(|it| it.status == Status::Killed).map(|it| it.mutant.row);
        let (by_tests, mut left) = (FixedBitSet::from_iter(by_tests), Vec::new());
        for checked in self.verifier.decide(&Vec::from_iter(properties), &versions)? {
            let kills = FixedBitSet::from_iter(self.rows().filter(|&row| checked.verdict(Version::Row(row)).is_kill()));
            let (missed_by_tests, property) = (kills.difference_count(&by_tests), checked.property.clone());
            if checked.baseline().is_some_and(|it| it.answer == Answer::Holds) {
                left.push(Ranked { property, kills, new_kills: 0, missed_by_tests });
            }
        }
        let (mut ranked, mut killed) = (Vec::new(), FixedBitSet::new());
        while ranked.len() < count && !left.is_empty() {
            let worth = |it: &Ranked| (it.kills.difference_count(&killed), it.kills.count_ones(..), it.is_proved());
            let best = (0..left.len()).min_by_key(|&it| Reverse(worth(&left[it]))).unwrap_or(0);
            let new_kills = worth(&left[best]).0;
            killed.union_with(&left[best].kills);
            ranked.push(Ranked { new_kills, ..left.remove(best) });
        }
        Ok(ranked)
    }

    /// Of the mutants that count.
    fn rows(&self) -> impl Iterator<Item = usize> {
        self.matrix.rows().filter(|it| it.status != Status::Equivalent).map(|it| it.mutant.row)
    }
}
