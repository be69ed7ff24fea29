//! Asks a model checker again for the exact inputs behind each kill, and makes cases of them.

use super::{Verifier, Version};
use crate::derive::replay::{Candidate, Harness, Setting, case_in_java, monitor_of};
use crate::error::Result;
use crate::graph::{Made, Name};
use crate::manifest::Property;
use crate::model::{Cause, Witness};
use crate::paths::bytes_of;
use crate::pipeline::stages;
use crate::syntax::take_inventory;
use crate::verify::{self, Detail};
use bstr::BString;
use rayon::prelude::*;
use std::sync::Arc;

/// The ways to try one case, or why there is none.
pub type Attempts = Result<Vec<Candidate>, String>;

impl Verifier<'_> {
    /// For each of these rows, which the property refutes. The cases are for files in `folder`.
    pub fn replays(&self, property: &Property, rows: &[usize], folder: &BString) -> Result<Vec<Attempts>> {
        let harness = self.bench.subject.java.is_none().then(|| self.harness(property, folder)).transpose()?;
        let harness = match harness.transpose() {
            Ok(harness) => harness,
            Err(why) => return Ok(vec![Err(why); rows.len()]),
        };
        let is_own =
            |path: &&BString| self.sources.builder.java.iter().flat_map(|it| it.own_paths()).any(|it| it == *path);
        let attempts = |witness: Witness| {
            let (case, entry) = match (&harness, &witness.method) {
                (Some(harness), _) => (harness.case(&witness), &harness.entry[..]),
                (_, Some(method)) => (
                    case_in_java(method, &witness, property.harness.as_ref().filter(|it| !is_own(it)).cloned())?,
                    property.entry(),
                ),
                _ => unreachable!("JBMC's witnesses name their method"),
            };
            let monitor =
                (property.temporal.is_some() && witness.cause == Cause::Assertion).then(|| monitor_of(property, entry));
            let (case, settings) =
                (Arc::new(case), if monitor.is_some() { &[Setting::Plain] } else { Setting::for_witness(&witness) });
            let candidate = |&setting| Candidate {
                case: case.clone(),
                setting,
                monitors: Vec::from_iter(monitor.clone()),
                remarks: Vec::new(),
            };
            Ok(settings.iter().map(candidate).collect())
        };
        self.bench.begin(&format!("replaying {}", property.id()), rows.len());
        let replay = |&row: &usize| {
            let witness = self.witness(property, row, harness.as_ref().and_then(|it| it.recording.as_ref()))?;
            self.bench.advance(1);
            Ok(witness.and_then(attempts))
        };
        rows.par_iter().with_max_len(1).map(replay).collect()
    }

    fn harness(&self, property: &Property, folder: &BString) -> Result<Result<Harness, String>> {
        let (ground, inputs) = (self.grounds.of(property), self.bench.make.inputs);
        let units = ground.units.par_iter().zip(&ground.original.units).map(|(unit, outline)| {
            let flags = unit.command.flags_from_dir(&inputs.snapshot);
            Ok((
                unit.path.clone(),
                take_inventory(&unit.path.to_string(), outline.text.to_vec(), &flags, &unit.dialect)?,
            ))
        });
        let text = property.harness.as_ref().map(|path| inputs.read(path)).transpose()?;
        let is_file = |path: &[u8]| inputs.snapshot.is_file(&inputs.snapshot.in_dir(path));
        let (file, units) = (property.harness.as_ref().zip(text.as_deref()), units.collect::<Result<Vec<_>>>()?);
        Ok(Harness::read(file, &units, property.entry(), folder, &is_file))
    }

    /// `recording` takes the place of the harness.
    fn witness(&self, property: &Property, row: usize, recording: Option<&Vec<u8>>) -> Result<Result<Witness, String>> {
        let (ground, mut variant) = (self.grounds.of(property), self.variant(Version::Row(row)));
        variant.files.extend(property.harness.as_ref().map(|path| self.bench.real(path)).zip(recording.cloned()));
        let tool = verify::tool_of(self.bench.subject, property)?.map(bytes_of);
        let recipe = ground.recipe_of_text("witness", &variant).with("its definition", &property.definition());
        let recipe = recipe.with("the checker", &(tool, property.timeout, property.memory_bytes));
        self.bench.make.task(Name::Member(stages::WITNESSES), recipe, || {
            let (finding, accesses) = self.run_tool_on(property, Version::Row(row), variant.clone())?;
            let why =
                format!("{} gives no counterexample again: {}", property.id(), finding.reason().unwrap_or("it holds"));
            let value = match finding.detail.map(|detail| *detail) {
                Some(Detail::Counterexample(found)) => Ok(*found.witness),
                _ => Err(why),
            };
            Ok(Made { value, accesses, blobs: Vec::new() })
        })
    }
}
