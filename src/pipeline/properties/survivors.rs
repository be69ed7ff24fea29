//! Settles survivors by giving CBMC each one's function beside the original's.

use super::{Verifier, Version};
use crate::compile::{Unit, Variant, first_error};
use crate::derive::{Entry, Placement, Proposal};
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{Property, Subject};
use crate::model::{Language, Mutant};
use crate::paths::bytes_of;
use crate::pipeline::sources::libclang_access;
use crate::pipeline::stages;
use crate::sandbox::{Access, Ending, Sockets};
use crate::syntax::inventory::Inventory;
use crate::syntax::take_inventory;
use crate::verify::cbmc::miter::{self, Miter, Settlement};
use crate::verify::{self, Setting};
use bstr::BString;
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::OnceLock;

/// What one comparison may take.
#[derive(Clone, Copy)]
pub struct Effort {
    pub unwind: u32,
    pub seconds: f64,
}

struct Comparer<'a> {
    verifier: &'a Verifier<'a>,
    /// It holds the comparison's limits, as the checker's other runs have them.
    property: Property,
    tool: Option<PathBuf>,
    unwind: u32,
    units: Vec<&'a Unit>,
    /// Of each unit, with what was read for them. A run that finds all in the cache does not need them.
    originals: OnceLock<Result<(Vec<Inventory>, Vec<Access>)>>,
}

impl Effort {
    pub fn as_property(self, subject: &Subject) -> Result<Property> {
        let entry = Entry::new("properties").with("name", "survivors").with("checker", "cbmc");
        let entries = vec![entry.with("entry", miter::ENTRY).with("timeout", self.seconds)];
        let mut bare = subject.clone();
        (bare.suites, bare.subsets, bare.properties) = Default::default();
        Ok(bare.with_entries(Proposal { entries, remarks: Vec::new() }.text(Placement::Included))?.properties.remove(0))
    }
}

impl Verifier<'_> {
    /// For each mutant, with the unit in which its function was compared.
    pub fn settle(&self, mutants: &[&Mutant], effort: Effort) -> Result<Vec<(Settlement, BString)>> {
        let subject = self.bench.subject;
        if subject.java.is_some() {
            return Ok(mutants.iter().map(|_| out_of_reach("only functions in C can be compared")).collect());
        }
        let property = effort.as_property(subject)?;
        let units =
            self.sources.builder.own_units().into_iter().filter(|it| it.dialect.language() == Language::C).collect();
        let tool = verify::tool_of(subject, &property)?;
        let comparer =
            Comparer { verifier: self, property, tool, unwind: effort.unwind, units, originals: OnceLock::new() };
        self.bench.begin("comparing survivors with the original", mutants.len());
        mutants.par_iter().with_max_len(1).map(|it| comparer.settle(it).inspect(|_| self.bench.advance(1))).collect()
    }
}

fn out_of_reach(why: &str) -> (Settlement, BString) {
    (Settlement::OutOfReach(why.to_owned()), BString::default())
}

impl Comparer<'_> {
    fn settle(&self, mutant: &Mutant) -> Result<(Settlement, BString)> {
        let Verifier { bench, sources, .. } = self.verifier;
        let variant = self.verifier.variant(Version::Row(mutant.row));
        let home = match self.units.iter().position(|unit| variant.touches(unit)) {
            None => return Ok(out_of_reach("only functions in C can be compared")),
            Some(_) if mutant.function.is_empty() => return Ok(out_of_reach("it is not in the body of a function")),
            Some(home) => home,
        };
        let is_own = |unit: &Unit| unit.suite.is_none() && unit.frameworks.is_empty();
        let Unit { code, views, .. } = self.units[home];
        // A test may include the source under other macros.
        let sees_otherwise =
            |unit: &Unit| views.iter().any(|(file, view)| unit.views.get(file).is_some_and(|it| it != view));
        let is_other = |unit: &Unit| if is_own(unit) { unit.code != *code } else { sees_otherwise(unit) };
        let is_shared = sources.builder.units.iter().any(|unit| variant.touches(unit) && is_other(unit));
        let code = Vec::from_iter(self.units.iter().map(|unit| (unit.code_and_lines, &unit.command)));
        let recipe = Recipe::new("compare with the original", 2).including(&bench.compiler.recipe);
        let recipe =
            recipe.with("the code", &(code, is_shared, &bench.subject.ldflags)).with("the mutant", &variant.files);
        let checker = (Miter::logic(), self.tool.as_ref().map(bytes_of), self.unwind, self.property.timeout);
        let compare = || self.compare(home, &variant, &mutant.function, is_shared);
        let settlement =
            bench.make.task(Name::Member(stages::COMPARISONS), recipe.with("the checker", &checker), compare)?;
        Ok((settlement, self.units[home].path.clone()))
    }

    fn compare(&self, home: usize, variant: &Variant, function: &str, is_shared: bool) -> Result<Made<Settlement>> {
        let bench = self.verifier.bench;
        let read_originals = || {
            let mut accesses = vec![libclang_access()?];
            let units = self.units.iter().map(|unit| self.inventory(unit, &Variant::default(), &mut accesses));
            Ok((units.collect::<Result<_>>()?, accesses))
        };
        let (originals, accesses) = self.originals.get_or_init(read_originals).as_ref().map_err(Clone::clone)?;
        let mut accesses = accesses.clone();
        let mutated = self.inventory(self.units[home], variant, &mut accesses)?;
        let value = match Miter::of(originals, home, &mutated, function, self.unwind) {
            Err(why) => Settlement::OutOfReach(why),
            Ok(mut miter) => {
                miter.doubt(is_shared.then(|| format!("`{function}` is compiled in several ways")));
                let tool = self.tool.as_ref().map(bytes_of).unwrap_or_default();
                let setting = Setting { subject: bench.subject, property: &self.property, tool, units: Vec::new() };
                let flags = self.units.iter().flat_map(|unit| &unit.command.flags).map(|flag| &flag[..]);
                let invocation =
                    miter.invoke(&setting, flags.chain(bench.subject.ldflags.iter().map(String::as_bytes)));
                let job =
                    self.verifier.job(&self.property, self.tool.as_deref(), invocation, &Variant::default(), None);
                let report = bench.run_with(Sockets::None, &job)?;
                accesses.extend(report.accesses);
                match &report.outcomes[0].ending {
                    Ending::Exit(status) => miter.read(*status, &report.outcomes[0]),
                    other => Settlement::OutOfReach(format!("CBMC {other}")),
                }
            }
        };
        Ok(Made { value, accesses, blobs: Vec::new() })
    }

    fn inventory(&self, unit: &Unit, variant: &Variant, accesses: &mut Vec<Access>) -> Result<Inventory> {
        let bench = self.verifier.bench;
        let made = bench.compiler.preprocess(unit, variant, miter::PREPROCESSING)?;
        accesses.extend(made.accesses);
        let flags = unit.command.flags_from_dir(&bench.make.inputs.snapshot);
        match made.value {
            Ok(text) => take_inventory(&unit.path.to_string(), text, &flags, &unit.dialect),
            Err(messages) => {
                Ok(Inventory { complaint: Some(first_error(&messages).to_owned()), ..Inventory::default() })
            }
        }
    }
}
