//! Watches the tests' runs of the original: to check candidate properties, and to find some.

use super::woven::{Vehicle, Woven, does_not_build, is_faithful};
use super::{Verifier, Version};
use crate::derive::Candidate;
use crate::derive::invariants::Invariants;
use crate::derive::orderings::Orderings;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::manifest::Property;
use crate::model::{Answer, Happening, Letter, Pattern, Scope, Selector, Temporal};
use crate::pipeline::baselines::Entrant;
use crate::pipeline::stages;
use crate::pipeline::trial::Trial;
use crate::sandbox::Access;
use crate::verify::monitor::{self, MOST_LOGGED, MOST_PROPERTIES, MOST_SURVEYS, Notes, Results};
use crate::verify::paths::Claim;
use crate::verify::selects;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;

/// How many runs' notes are held in memory.
const RUNS_AT_ONCE: usize = 128;
/// Most candidates fail one of the first tests, so the rest are watched for fewer.
const FIRST_TESTS: [usize; 2] = [4, 64];

struct Observation<'o> {
    verifier: &'o Verifier<'o>,
    woven: &'o Woven,
    accesses: BTreeSet<Access>,
}

impl Verifier<'_> {
    pub(super) fn screen_by_monitor(&self, like: &Property, claims: &[Claim]) -> Result<Vec<Answer>> {
        self.observe(like, Recipe::new("screen by monitor", 1).with("candidates", &claims), |observation| {
            let unseen = |claim| if observation.woven.can_decide(claim) { Answer::Holds } else { Answer::Unknown };
            let (mut answers, mut start) = (Vec::from_iter(claims.iter().map(unseen)), 0);
            for end in FIRST_TESTS.into_iter().chain([usize::MAX]).map(|end| end.min(self.tests.len())) {
                let holding = Vec::from_iter((0..claims.len()).filter(|&it| answers[it] == Answer::Holds));
                for some in holding.chunks(MOST_PROPERTIES) {
                    let watched = Vec::from_iter(some.iter().map(|&it| &claims[it]));
                    observation.watch(&self.tests[start..end], &watched, Notes::None, |results| {
                        let violated = (0..some.len()).filter(|&it| results.was_violated(it));
                        violated.for_each(|it| answers[some[it]] = Answer::Violated);
                    })?;
                }
                start = end;
            }
            Ok(answers)
        })
    }

    /// The orderings of these events that the ends of the runs bear out.
    pub(super) fn observe_orderings(&self, like: &Property, events: &[Selector]) -> Result<Vec<Candidate>> {
        self.observe(like, Recipe::new("orderings", 1).with("the events", &events), |observation| {
            let numbered = observation.woven.numbering.events.iter();
            let positions = Vec::from_iter(numbered.map(|event| events.iter().position(|it| selects(it, event))));
            let position = |number: i32| *positions.get(usize::try_from(number).ok()?)?;
            let mut orderings = Orderings::new(events);
            observation.watch(&self.tests, &[&any_of(like, events)], Notes::Log(MOST_LOGGED), |results| {
                let (log, is_whole) = results.log();
                let run =
                    log.into_iter().filter_map(|[event, function, _]| Some((position(event)?, position(function))));
                if results.was_entered(0) {
                    orderings.observe(&Vec::from_iter(run), is_whole);
                }
            })?;
            Ok(orderings.candidates())
        })
    }

    /// Those of the functions that are mutated.
    pub(super) fn observe_invariants(&self, like: &Property) -> Result<Vec<Candidate>> {
        let mutated = BTreeSet::from_iter(self.sources.catalogue.mutants.iter().map(|it| it.function.as_str()));
        self.observe(like, Recipe::new("invariants", 1).with("the functions", &mutated), |observation| {
            let (numbering, mut events, mut all) = (&observation.woven.numbering, Vec::new(), Vec::new());
            for (name, call) in numbering.functions().filter(|(name, _)| mutated.contains(name)) {
                let Some(signature) = numbering.signatures.get(&call) else { continue };
                events.extend([call, call + 1]);
                all.extend([Happening::Call, Happening::Return].map(|moment| Invariants::new(name, signature, moment)));
            }
            for (events, some) in events.chunks(MOST_SURVEYS).zip(all.chunks_mut(MOST_SURVEYS)) {
                observation.watch(&self.tests, &[&any_of(like, &[])], Notes::Surveys(events), |results| {
                    some.iter_mut().zip(results.surveys()).for_each(|(invariants, survey)| invariants.observe(survey));
                })?;
            }
            Ok(all.iter().flat_map(Invariants::candidates).collect())
        })
    }

    fn observe<T: Serialize + DeserializeOwned>(
        &self,
        like: &Property,
        recipe: Recipe,
        work: impl FnOnce(&mut Observation) -> Result<T>,
    ) -> Result<T> {
        let woven = self.weave(self.grounds.of(like), Vehicle::Plain(Version::Original))?;
        let woven = woven.map_err(|messages| does_not_build(self.bench.subject, &messages))?;
        let tests = Vec::from_iter(self.tests.iter().map(|(entrant, _)| entrant.test.key));
        let recipe = recipe.with("the watched program", &(&woven, like.entry())).with("the tests", &tests);
        self.bench.make.task(Name::Member(&stages::verify(&like.set)), recipe, || {
            let mut observation = Observation { verifier: self, woven: &woven, accesses: BTreeSet::new() };
            let value = work(&mut observation)?;
            Ok(Made { value, accesses: observation.accesses.into_iter().collect(), blobs: Vec::new() })
        })
    }
}

/// It reads each of these events, and no event violates it.
fn any_of(like: &Property, events: &[Selector]) -> Claim {
    let events = events.iter().map(|event| (Letter::P, event.clone())).collect();
    Claim {
        temporal: Temporal { events, ..Temporal::of(Pattern::Existence, Scope::Globally, []) },
        entry: like.entry().to_owned(),
    }
}

impl Observation<'_> {
    /// Tells the results in the order of the tests, but for those that behave otherwise while they are watched.
    fn watch(
        &mut self,
        tests: &[(&Entrant, u32)],
        claims: &[&Claim],
        notes: Notes,
        mut tell: impl FnMut(Results),
    ) -> Result<()> {
        let (verifier, woven) = (self.verifier, self.woven);
        let tables = monitor::tables(claims, &woven.numbering, notes);
        let run = |&(entrant, _): &(&Entrant, u32)| {
            let run = verifier.woven_run(entrant, woven, Vehicle::Plain(Version::Original), Version::Original, notes);
            let mut trial = Trial::new(verifier.bench, entrant);
            let outcome = trial.outcomes(vec![run], &tables)?.remove(0);
            verifier.bench.advance(1);
            Ok((is_faithful(entrant, &outcome).then_some(outcome.control), trial.reads()))
        };
        verifier.bench.begin("watching the original", tests.len());
        for some in tests.chunks(RUNS_AT_ONCE) {
            for (control, reads) in some.par_iter().map(run).collect::<Result<Vec<_>>>()? {
                self.accesses.extend(reads.iter().map(|read| read.access.clone()));
                control.iter().for_each(|control| tell(Results::of(control)));
            }
        }
        Ok(())
    }
}
