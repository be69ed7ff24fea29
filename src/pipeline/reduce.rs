//! Reduces some of a subject's detectors, and gathers what it takes to write the kept ones down.

use super::Study;
use super::bench::Bench;
use super::matrix::Finished;
use crate::analysis::{Goal, Reduction, undecided_cells};
use crate::derive::{GeneratedTest, KeptTests, Reduced};
use crate::error::{Error, Result};
use crate::manifest::{Subject, Suite, SuiteKind};
use crate::model::{Dataset, DetectorRecord};
use crate::paths::bytes_of;
use crate::sandbox::Stdin;
use crate::suite::{Filter, Test};
use crate::text;
use crate::wording::{count, did_you_mean, percent, some_of};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Which detectors are reduced. The others have no part in it.
pub struct Offer {
    pub tests: bool,
    pub properties: bool,
    /// The names of suites and of sets of properties. Empty for all.
    pub sets: Vec<String>,
}

impl Offer {
    fn has(&self, detector: &DetectorRecord) -> bool {
        (if detector.is_property { self.properties } else { self.tests })
            && (self.sets.is_empty() || self.sets.contains(&detector.set))
    }

    fn check(&self, subject: &Subject) -> Result<()> {
        let suites = subject.suites.iter().map(|it| &it.name);
        let known = BTreeSet::from_iter(suites.chain(subject.properties.iter().map(|it| &it.set)));
        match self.sets.iter().find(|name| !known.contains(name)) {
            None => Ok(()),
            Some(name) => Err(Error::Input(match subject.subsets.iter().find(|it| it.name == *name) {
                Some(subset) => format!("`{name}` has no tests of its own; reduce its pool `{}`", subset.pool),
                None => format!("there is no suite or set `{name}`{}", did_you_mean(name, &known)),
            })),
        }
    }
}

impl Study<'_> {
    /// The inner error says why there is nothing to reduce.
    pub fn reduce(&self, subject: &Subject, offer: &Offer, goal: Goal) -> Result<Result<Reduced, String>> {
        offer.check(subject)?;
        self.with_matrix(subject, |finished| {
            let data = finished.dataset(undecided_cells(&finished.matrix, finished.matrix.columns()))?;
            let offered = Vec::from_iter(data.detectors.iter().filter(|it| offer.has(it)));
            match Reduction::of(&data, offered, goal, self.experiment.settings) {
                Ok(reduction) => gather(&finished, &data, offer, reduction, goal).map(Ok),
                Err(all) if all.tests + all.properties == 0 => {
                    Ok(Err("the subject has no usable detector of those that are asked for".to_owned()))
                }
                Err(_) if data.counted() == 0 => Ok(Err("the subject has no mutant that counts".to_owned())),
                Err(all) if all.kills == 0 => Ok(Err("none of these detectors kills a mutant".to_owned())),
                Err(all) => Err(Error::Input(format!(
                    "no set reaches the target: all of these detectors together score {}",
                    percent(all.score)
                ))),
            }
        })
    }
}

fn gather(finished: &Finished, data: &Dataset, offer: &Offer, reduction: Reduction, goal: Goal) -> Result<Reduced> {
    let (bench, ids) = (finished.verifier.bench, || reduction.kept.iter().map(|it| &it.id));
    let tests = HashMap::<_, _>::from_iter(finished.tests.iter().map(|it| (&it.id, it)));
    let properties = HashMap::<_, _>::from_iter(finished.checked.iter().map(|it| (it.property.id(), it.property)));
    let mut suites = Vec::new();
    for suite in &bench.subject.suites {
        let kept = Vec::from_iter(ids().filter_map(|id| tests.get(id).copied()).filter(|it| it.suite == suite.name));
        let all = Vec::from_iter(finished.tests.iter().filter(|it| it.suite == suite.name));
        if !kept.is_empty() {
            suites.push((suite.clone(), kept_tests(bench, suite, &kept, &all)?));
        }
    }
    let properties = ids().filter_map(|id| properties.get(id)).map(|&it| it.clone()).collect();
    let caveats = caveats(data, offer, &ids().collect());
    Ok(Reduced { reduction, is_cheapest: goal.is_cheapest, suites, properties, caveats })
}

fn kept_tests(bench: &Bench, suite: &Suite, kept: &[&Test], all: &[&Test]) -> Result<KeptTests> {
    let inputs = bench.make.inputs;
    Ok(match &suite.kind {
        SuiteKind::Universe { file, .. } => {
            let content = text::plain_bytes(&inputs.read(file)?);
            let lines = Vec::from_iter(content.split_str("\n"));
            let line = |test: &&Test| Some(BString::from(lines[test.name().parse::<usize>().ok()? - 1]));
            KeptTests::Lines(kept.iter().filter_map(line).collect())
        }
        SuiteKind::Generated { .. } => {
            let written = |test: &&Test| GeneratedTest {
                name: test.name().to_owned(),
                arguments: test.launch.args[1..].to_vec(),
                input: test.launch.stdin.as_ref().and_then(Stdin::bytes).cloned(),
            };
            KeptTests::Generated { tests: kept.iter().map(written).collect(), dir: bytes_of(&bench.subject.dir) }
        }
        SuiteKind::Command { .. } | SuiteKind::Framework { .. } => KeptTests::Named {
            names: kept.iter().map(|it| it.name().to_owned()).collect(),
            filters: Filter::all_for(bench.subject, suite, kept, all, inputs),
        },
    })
}

fn caveats(data: &Dataset, offer: &Offer, kept: &HashSet<&String>) -> Vec<String> {
    let ids = |among: &[DetectorRecord], test: &dyn Fn(&DetectorRecord) -> bool| {
        Vec::from_iter(among.iter().filter(|it| test(it)).map(|it| it.id.clone()))
    };
    let has = |test: &dyn Fn(&DetectorRecord) -> bool| data.detectors.iter().any(test);
    let mut caveats = data.extent.in_words();
    if has(&|it| it.watches_tests && kept.contains(&it.id)) && has(&|it| !it.is_property && !offer.has(it)) {
        caveats.push("Its monitors need the subject's other tests, which must stay. Their cost is not counted.".into());
    }
    if has(&|it| it.watches_tests && !offer.has(it)) && has(&|it| !it.is_property && offer.has(it)) {
        caveats.push("The subject's monitors are not counted, and may kill less once they watch fewer tests.".into());
    }
    let varying = ids(&data.detectors, &|it| it.may_vary && kept.contains(&it.id));
    if !varying.is_empty() {
        caveats.push(format!("With threads or repeats, another run may give other kills: {}", some_of(&varying)));
    }
    let unusable = ids(&data.left_out, &|it| offer.has(it));
    if !unusable.is_empty() {
        let amount = count(unusable.len(), "detector");
        caveats.push(format!("{amount} left out as failing, flaky or unknown on the original: {}", some_of(&unusable)));
    }
    caveats
}
