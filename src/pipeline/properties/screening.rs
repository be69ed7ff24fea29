//! Checks many candidate properties on the original alone, and draws random properties with that.

use super::{Verifier, budget_of};
use crate::derive::{events, random_properties};
use crate::dice::Dice;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name};
use crate::manifest::{Checker, Property};
use crate::model::{Answer, Pattern, Scope, Selector, Temporal, spelling};
use crate::paths::bytes_of;
use crate::pipeline::stages;
use crate::verify::paths::{self, Claim};
use crate::verify::tool_of;
use crate::wording::{count, some_of};
use rayon::prelude::*;

/// How many candidates may be checked for each random property: by a built-in checker, and by a tool.
const TRIES: usize = 400;
const TRIES_BY_TOOL: usize = 32;

impl Verifier<'_> {
    /// With random properties in the place of each that stands for some.
    pub fn expand(&self, properties: &[&Property]) -> Result<Vec<Property>> {
        let mut expanded: Vec<Property> = Vec::new();
        for &property in properties {
            let (Some(draw), Some(screen)) = (property.draw, property.screen()) else {
                expanded.push(property.clone());
                continue;
            };
            let prefix = if property.name == property.set { String::new() } else { format!("{}-", property.name) };
            let is_free = |name: &String| {
                !self.bench.subject.properties.iter().any(|other| other.set == property.set && other.name == *name)
            };
            let names = (1..).map(|number| format!("{prefix}{number}")).filter(is_free);
            let drawn = if draw.count == 0 { Vec::new() } else { self.draw(&screen, draw.count)? };
            expanded.extend(drawn.into_iter().zip(names).map(|(temporal, name)| property.claiming(name, temporal)));
        }
        Ok(expanded)
    }

    fn draw(&self, screen: &Property, wanted: usize) -> Result<Vec<Temporal>> {
        let tries = if matches!(screen.checker, Checker::Paths | Checker::Monitor) { TRIES } else { TRIES_BY_TOOL };
        let (events, own) = (self.events_that_occur(screen)?, screen.draw.and_then(|it| it.seed));
        let dice = |pattern| {
            let purpose = format!("{} {}", spelling(&pattern), own.map_or_else(String::new, |it| it.to_string()));
            Dice::new(self.bench.study.experiment.seed, &purpose)
        };
        let drawn = random_properties::draw(&events, wanted, tries, dice, |some| self.screen(screen, some))?;
        let (name, found) = (&screen.name, drawn.properties.len());
        if found < wanted {
            let (events, entry) = (count(events.len(), "event"), screen.entry());
            self.bench.warn(format!(
                "`{name}` has {found} of its {wanted} random properties: {} finds {events} from `{entry}`, and no more of them hold",
                screen.checker.name()
            ));
        } else if !drawn.short.is_empty() {
            let patterns = some_of(&Vec::from_iter(drawn.short.iter().map(spelling)));
            self.bench.warn(format!("`{name}` has more of other patterns, since too few of these hold: {patterns}"));
        }
        Ok(drawn.properties)
    }

    /// Those that a property's checker finds in some run from its entry.
    pub(super) fn events_that_occur(&self, like: &Property) -> Result<Vec<Selector>> {
        let events = events::vocabulary(&self.grounds.of(like).original);
        let never = events.iter().map(|event| Temporal::of(Pattern::Absence, Scope::Globally, [event.clone()]));
        let answers = self.screen(like, &Vec::from_iter(never))?;
        Ok(events.into_iter().zip(answers).filter(|(_, it)| *it == Answer::Violated).map(|(event, _)| event).collect())
    }

    /// What each would give on the original, if it were checked like this property.
    pub(super) fn screen(&self, like: &Property, candidates: &[Temporal]) -> Result<Vec<Answer>> {
        let (ground, make, stage) = (self.grounds.of(like), self.bench.make, stages::verify(&like.set));
        let recipe = ground.recipe("screen", like).with("its limits", &(like.timeout, like.memory_bytes));
        let claim = |temporal: &Temporal| Claim { temporal: temporal.clone(), entry: like.entry().to_owned() };
        match like.checker {
            _ if candidates.is_empty() => Ok(Vec::new()),
            Checker::Monitor => self.screen_by_monitor(like, &Vec::from_iter(candidates.iter().map(claim))),
            Checker::Paths => make.task(Name::Glance(stages::OUTLINES), recipe.with("candidates", &candidates), || {
                let check = |it| paths::Checker::new(&claim(it), budget_of(like)).check(&ground.original).answer;
                let value = candidates.par_iter().map(check).collect();
                Ok(Made { value, accesses: ground.reader()?, blobs: Vec::new() })
            }),
            _ => {
                let recipe = recipe.with("where the checker is", &tool_of(self.bench.subject, like)?.map(bytes_of));
                let check = |temporal: &Temporal| {
                    make.task(Name::Member(&stage), recipe.clone().with("candidate", &Digest::of(temporal)), || {
                        let candidate = like.claiming(like.name.clone(), temporal.clone());
                        let (finding, accesses) = self.run_on_original(&candidate)?;
                        Ok(Made { value: finding.answer, accesses, blobs: Vec::new() })
                    })
                };
                self.bench.begin(&format!("candidates for {}", like.checker.name()), candidates.len());
                candidates.par_iter().map(|it| check(it).inspect(|_| self.bench.advance(1))).collect()
            }
        }
    }
}
