//! Checks properties on the original alone, for someone who is writing them.

use super::{Grounds, Verifier, Version};
use crate::compile::Instrumenter;
use crate::error::Result;
use crate::manifest::{Property, Subject};
use crate::model::{Answer, Counterexample};
use crate::pipeline::bench::Bench;
use crate::pipeline::fleet::Fleet;
use crate::pipeline::sources::Sources;
use crate::pipeline::{Study, baselines};
use serde::Serialize;

#[derive(Serialize)]
pub struct Checkup {
    pub properties: Vec<Examined>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Examined {
    pub id: String,
    pub checker: &'static str,
    /// What it says, if it was drawn at random.
    pub drawn: Option<String>,
    pub verdict: Answer,
    /// Why it is unknown.
    pub reason: Option<String>,
    pub cost_seconds: f64,
    pub counterexample: Option<Counterexample>,
}

impl Study<'_> {
    pub fn check(&self, subject: &Subject, properties: &[&Property]) -> Result<Checkup> {
        let tools = crate::pipeline::bench::checkers(subject, properties.iter().copied());
        self.at_bench(subject, self.survey_with(subject, tools)?, false, |bench| check(bench, properties))
    }
}

fn check(bench: &Bench, properties: &[&Property]) -> Result<Checkup> {
    let sources = Sources::read(bench)?;
    let grounds = Grounds::lay(bench, &sources, properties)?;
    let watches = properties.iter().any(|property| property.needs_tests());
    let fleet = watches.then(|| Fleet::new(bench, &sources)).transpose()?;
    let tests = fleet.as_ref().map_or(Ok(Vec::new()), |fleet| bench.with_cases(fleet, bench.find_tests()?))?;
    let programs = fleet.as_ref().map(|fleet| fleet.whole(bench)).transpose()?;
    let entrants = fleet.as_ref().map(|fleet| baselines::establish(bench, fleet, &tests, &mut Default::default()));
    let entrants = entrants.transpose()?.map(|(entrants, _)| entrants).unwrap_or_default();
    let verifier = Verifier {
        bench,
        sources: &sources,
        grounds: &grounds,
        instrumenter: &Instrumenter::new(&sources.files, &sources.catalogue.rows),
        programs,
        tests: baselines::passing(&tests, &entrants),
        faults: Vec::new(),
        plain: false,
    };
    let mut examined = Vec::new();
    let expanded = verifier.expand(properties)?;
    for checked in verifier.decide(&Vec::from_iter(&expanded), &[])? {
        let (property, finding) = (checked.property, &checked.findings[&Version::Original]);
        grounds
            .of(property)
            .doubts(property)?
            .iter()
            .for_each(|doubt| bench.warn(format!("the property {} {doubt}", property.id())));
        examined.push(Examined {
            id: property.id(),
            checker: property.checker.name(),
            drawn: property
                .temporal
                .as_ref()
                .filter(|_| properties.iter().all(|it| it.id() != property.id()))
                .map(ToString::to_string),
            verdict: finding.answer,
            reason: finding.reason().map(String::from),
            cost_seconds: finding.cpu.as_secs_f64(),
            counterexample: verifier.explain(&checked, Version::Original)?,
        });
    }
    Ok(Checkup { properties: examined, warnings: bench.warnings() })
}
