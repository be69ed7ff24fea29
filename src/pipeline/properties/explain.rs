//! The counterexample behind a violation. Those of the built-in checkers are quicker to find again than to keep.

use super::{Checked, Verifier, Version, budget_of, claim_of};
use crate::compile::{Variant, slot_of};
use crate::error::Result;
use crate::manifest::{Checker, Property};
use crate::model::{Answer, Counterexample, Step, Verdict};
use crate::pipeline::trial::Trial;
use crate::text;
use crate::verify::monitor::{self, Notes, Results};
use crate::verify::{Detail, MOST_STEPS, paths};
use crate::wording::shortened;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

impl Verifier<'_> {
    /// Nothing unless the version violates the property.
    pub fn explain(&self, checked: &Checked, version: Version) -> Result<Option<Counterexample>> {
        let Some(finding) = checked.findings.get(&version).filter(|it| it.answer == Answer::Violated) else {
            return Ok(None);
        };
        let (property, variant) = (checked.property, self.variant(version));
        let quoted = |mut found: Counterexample| {
            self.quote_sources(&mut found, &variant);
            found
        };
        match (&property.checker, finding.detail.as_deref(), claim_of(property)) {
            (Checker::Paths, _, Some(claim)) => {
                let program = self.grounds.of(property).program(&variant, false)?.ok();
                Ok(program
                    .and_then(|it| paths::Checker::new(&claim, budget_of(property)).counterexample(&it))
                    .map(quoted))
            }
            (Checker::Monitor, Some(Detail::Test(test)), _) => Ok(self.replay(property, version, test)?.map(quoted)),
            // A comment may have moved its lines since it was found.
            (_, Some(Detail::Counterexample(kept)), _) if quoted(kept.clone()).steps == kept.steps => {
                Ok(Some(kept.clone()))
            }
            _ => Ok(match self.run_tool(property, version)?.0.detail.map(|detail| *detail) {
                Some(Detail::Counterexample(found)) => Some(found),
                _ => None,
            }),
        }
    }

    /// For each row that a property refutes, the first such property's id and its counterexample in words.
    ///
    /// It runs nothing, so a monitor only names its test.
    pub fn first_counterexamples(&self, all: &[Checked]) -> Result<HashMap<usize, (String, String)>> {
        let (mut taken, mut found, mut schemata) = (HashSet::new(), HashMap::new(), BTreeMap::new());
        let (monitors, others): (Vec<&Checked>, Vec<&Checked>) =
            all.iter().partition(|it| matches!(it.property.checker, Checker::Monitor));
        for checked in others.into_iter().chain(monitors) {
            let is_refuted = |row: &usize| checked.verdict(Version::Row(*row)) == Verdict::Refuted;
            let rows = BTreeSet::from_iter(
                self.sources.chosen().map(|mutant| mutant.row).filter(|row| !taken.contains(row)).filter(is_refuted),
            );
            let (property, ground) = (checked.property, self.grounds.of(checked.property));
            let claim = claim_of(property).filter(|_| matches!(property.checker, Checker::Paths));
            if claim.is_some()
                && !schemata.contains_key(&property.harness)
                && rows.iter().any(|&row| self.switched(Version::Row(row)).is_some())
            {
                schemata.insert(
                    &property.harness,
                    ground.program(&self.schemata(), true)?.ok().filter(|it| it.gap().is_none()),
                );
            }
            let checker = claim.as_ref().map(|claim| paths::Checker::new(claim, budget_of(property)));
            let explain = |&row: &usize| {
                let (version, switching) =
                    (Version::Row(row), schemata.get(&property.harness).and_then(Option::as_ref));
                let variant = self.variant(version);
                let mut counterexample = match (
                    &checker,
                    checked.findings[&version].detail.as_deref(),
                    switching.filter(|_| ground.can_switch(&Vec::from_iter(&claim))).zip(self.switched(version)),
                ) {
                    (Some(checker), _, Some((program, _))) => checker.counterexample_under(program, slot_of(row)),
                    (Some(checker), ..) => {
                        ground.program(&variant, !self.plain)?.ok().and_then(|it| checker.counterexample(&it))
                    }
                    (_, Some(Detail::Counterexample(kept)), _) => {
                        return Ok(Some((row, (property.id(), kept.in_words()))));
                    }
                    (_, Some(Detail::Test(test)), _) => {
                        return Ok(Some((row, (property.id(), format!("violated under {test}")))));
                    }
                    _ => None,
                };
                counterexample.iter_mut().for_each(|it| self.quote_sources(it, &variant));
                Ok(counterexample.map(|it| (row, (property.id(), it.in_words()))))
            };
            found.extend(rows.par_iter().map(explain).collect::<Result<Vec<_>>>()?.into_iter().flatten());
            taken.extend(rows);
        }
        Ok(found)
    }

    fn replay(&self, property: &Property, version: Version, test: &str) -> Result<Option<Counterexample>> {
        let entrant = self.tests.iter().map(|(entrant, _)| *entrant).find(|entrant| entrant.test.id == test);
        let Some((entrant, claim)) = entrant.zip(claim_of(property)) else { return Ok(None) };
        let ground = self.grounds.of(property);
        let vehicle = self.vehicle(version, entrant, self.schemata_serves(ground, std::slice::from_ref(&claim))?);
        let Ok(woven) = self.weave(ground, vehicle)? else { return Ok(None) };
        let (run, tables) = (
            self.woven_run(entrant, &woven, vehicle, version, Notes::Log(MOST_STEPS)),
            monitor::tables(&[&claim], &woven.numbering, Notes::Log(MOST_STEPS)),
        );
        let outcome = Trial::new(self.bench, entrant).outcomes(vec![run], &tables)?.remove(0);
        let results = Results::of(&outcome.control);
        Ok(results.was_violated(0).then(|| results.counterexample(&claim, &woven.numbering, test)))
    }

    /// Gives each step its line's text, as the variant has it.
    pub(super) fn quote_sources(&self, counterexample: &mut Counterexample, variant: &Variant) {
        let (inputs, mut files) = (self.bench.make.inputs, HashMap::new());
        for Step { file, line, source, .. } in &mut counterexample.steps {
            let lines: &Vec<String> = files.entry(file.clone()).or_insert_with(|| {
                let real = inputs
                    .snapshot
                    .find(&inputs.snapshot.in_dir(file.as_bytes()))
                    .map(|(real, _)| inputs.snapshot.shown(&real));
                let changed =
                    variant.files.iter().find(|(path, _)| Some(path) == real.as_ref()).map(|(_, text)| text.clone());
                let bytes = changed.or_else(|| inputs.read(&real?).ok()).unwrap_or_default();
                text::decode(&text::plain_bytes(&bytes)).lines().map(|line| shortened(line.trim(), 200)).collect()
            });
            *source = lines.get((*line as usize).wrapping_sub(1)).cloned().unwrap_or_default();
        }
    }
}
