//! Compile: the original, its probed form, the schemata, and the mutants that need builds of their own.

use super::bench::Bench;
use super::reach::Probes;
use super::sources::{Sources, does_not_build};
use super::stages;
use crate::compile::{Builder, Flavour, Infection, Instrumenter, Probed, Schemata, Variant, first_error};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Recipe;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// A program for each of some rows, or nothing where the mutant does not build.
pub type Singles = BTreeMap<usize, Option<Digest>>;

pub struct Programs<'a> {
    pub sources: &'a Sources<'a>,
    pub instrumenter: Instrumenter<'a>,
    pub original: Digest,
    pub probes: Option<Probes>,
    pub schemata: Option<Schemata>,
    /// The chosen rows that are not in the schemata.
    pub singles: Singles,
    /// What a run of the original depends on, beyond its test.
    pub original_recipe: Recipe,
    /// The same for a run of a mutant.
    pub recipe: Recipe,
}

impl<'a> Programs<'a> {
    pub fn build(bench: &Bench, sources: &'a Sources<'a>) -> Result<Programs<'a>> {
        let programs = Programs::for_the_original(bench, sources)?;
        let alone = sources.chosen().map(|mutant| mutant.row).filter(|&row| !programs.switches(row)).collect();
        let counted = programs.schemata.is_some() && !bench.subject.suites.is_empty();
        Ok(Programs { singles: programs.build_singly(bench, &alone, counted)?, ..programs })
    }

    /// All that the tests need to run on the original, and no single mutant.
    pub fn for_the_original(bench: &Bench, sources: &'a Sources<'a>) -> Result<Programs<'a>> {
        let builder = &sources.builder;
        let instrumenter = Instrumenter::new(&sources.files, &sources.catalogue.rows);
        for stage in [stages::ORIGINAL, stages::PROBES, stages::SCHEMATA, stages::SINGLES, stages::EQUIVALENCE] {
            bench.make.remember(stage, builder.recipe());
        }
        let has_tests = !bench.subject.suites.is_empty();
        // The runtimes come first, or each build that needs them would make them too.
        let (runtimes, original) = rayon::join(
            || has_tests.then(|| builder.runtimes(stages::PROBES)).transpose(),
            || builder.program(stages::ORIGINAL, &Variant::default()),
        );
        let original = original?.map_err(|messages| does_not_build(bench, &messages))?;
        let schemata =
            || (!bench.reference()).then(|| Schemata::build(builder, &instrumenter, stages::SCHEMATA)).transpose();
        let (schemata, probes) =
            rayon::join(schemata, || has_tests.then(|| build_probes(builder, &instrumenter)).transpose());
        runtimes?;
        let or_warn = |consequence: &str, messages: String| {
            bench.warn(format!("the instrumented sources do not build, so {consequence}: {}", first_error(&messages)));
        };
        let probes = probes?.and_then(|built| {
            built.map_err(|messages| or_warn("every test counts as reaching every mutant", messages)).ok()
        });

        let schemata = schemata?
            .and_then(|built| built.map_err(|messages| or_warn("each mutant gets a build of its own", messages)).ok());
        let original_recipe =
            builder.recipe().with("the original program", &original).with("the limits", &bench.subject.allowance);
        let original_recipe = original_recipe.with("the path", &bench.reference());
        let rows: Vec<Digest> = sources.catalogue.rows.iter().map(|row| row.key).collect();
        let instrumented = (&probes, schemata.as_ref().map(|schemata| schemata.program));
        let recipe = original_recipe.clone().with("the set of mutants", &(rows, instrumented));
        Ok(Programs {
            sources,
            instrumenter,
            original,
            probes,
            schemata,
            singles: Singles::new(),
            original_recipe,
            recipe,
        })
    }

    pub fn switches(&self, row: usize) -> bool {
        self.schemata.as_ref().is_some_and(|schemata| schemata.rows.contains(row))
    }

    /// With `counted`, their steps are counted if they build that way.
    pub fn build_singly(&self, bench: &Bench, rows: &BTreeSet<usize>, counted: bool) -> Result<Singles> {
        bench.begin("building mutants", rows.len());
        let build = |variant: Variant| self.sources.builder.program(stages::SINGLES, &variant).map(Result::ok);
        let single = |&row: &usize| {
            let program = match if counted { build(self.instrumenter.counted(row))? } else { None } {
                None => build(self.instrumenter.plain(row, Flavour::Plain))?,
                program => program,
            };
            bench.advance(1);
            Ok((row, program))
        };
        rows.par_iter().map(single).collect()
    }
}

/// With observers of infection if they build. The inner error is the compiler's.
fn build_probes(builder: &Builder, instrumenter: &Instrumenter) -> Result<Result<Probes, String>> {
    // Code that never runs still takes its turn of `__COUNTER__`.
    let counts_expansions = builder.units.iter().any(|unit| unit.counts_expansions);
    let build = |with_observers| {
        let Probed { variant, probes, mut probe_of, mut infection_of } = instrumenter.probed(with_observers);
        if counts_expansions {
            probe_of.fill(None);
            infection_of.fill(Infection::Unknown);
        }
        let built = builder.program(stages::PROBES, &variant)?;
        Ok(built.map(|program| Probes { program, count: probes, of_rows: probe_of, infection_of }))
    };
    match build(!counts_expansions)? {
        Err(_) => build(false),
        built => Ok(built),
    }
}
