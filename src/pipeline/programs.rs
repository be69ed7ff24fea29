//! Compile, for one target: the original, its probed form, the schemata, and mutants with builds of their own.

use super::bench::Bench;
use super::edition::{Edition, Heritage};
use super::fleet::{Fleet, Target};
use super::reach::Probes;
use super::sources::{Sources, does_not_build};
use super::stages;
use crate::compile::{Anatomy, Builder, Flavour, Instrumenter, Output, Schemata, Variant, first_error, start_up};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Recipe;
use crate::sandbox::{Job, temporary_path};
use crate::sandbox::{Place, path_in_tree};
use crate::store::Read;
use crate::suite::shown_program;
use bstr::BString;
use fixedbitset::FixedBitSet;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

pub struct Programs<'a> {
    /// Empty for the whole.
    pub name: BString,
    pub sources: &'a Sources<'a>,
    pub instrumenter: Arc<Instrumenter<'a>>,
    pub anatomy: Arc<Anatomy>,
    pub builder: Builder<'a>,
    pub original: Digest,
    /// Those that change any of its code.
    pub rows: FixedBitSet,
    /// What a run of the original depends on, beyond its test.
    pub original_recipe: Recipe,
    /// The same for a run of a mutant.
    pub recipe: Recipe,
    pub edition: Edition,
    /// What holds of the results of the last run, if that was on other code.
    pub heritage: Option<Heritage>,
    /// The paths in the tree of the programs and libraries that it lacks.
    foreign: HashSet<BString>,
    /// With the flags in the functions of tests and support.
    marking: Builder<'a>,
    instruments: OnceLock<Instruments>,
    noise: OnceLock<Result<Option<Vec<u8>>>>,
}

struct Instruments {
    probes: Option<Probes>,
    schemata: Option<Schemata>,
    has_marks: bool,
}

impl<'a> Programs<'a> {
    /// The original alone.
    pub fn build(bench: &Bench, fleet: &Fleet<'a>, target: Target, builder: Builder<'a>) -> Result<Programs<'a>> {
        let (sources, anatomy) = (fleet.sources, &fleet.anatomy);
        // The runtimes come early, or each build that needs them would make them too.
        let (runtimes, original) = rayon::join(
            || (!bench.subject.suites.is_empty()).then(|| builder.runtimes(stages::PROBES)).transpose(),
            || builder.program_with_reads(stages::ORIGINAL, &Variant::default()),
        );
        let (original, reads) = original?;
        let original = original.map_err(|messages| does_not_build(bench, &messages))?;
        runtimes?;
        let files = builder.project_files();
        let mut rows = FixedBitSet::with_capacity(sources.catalogue.rows.len());
        rows.extend(
            sources.catalogue.mutants.iter().filter(|it| it.files().any(|it| files.contains(it))).map(|it| it.row),
        );

        let setting =
            Recipe::new("runs", 1).with("the limits", &bench.subject.allowance).with("the path", &bench.reference());
        let setting = setting.with("mutmake's runtime", &Builder::instruments());
        let is_seeded = bench.subject.repeats_a_suite();
        let setting = setting.with("`seed`", &Some(bench.study.experiment.seed).filter(|&seed| is_seeded && seed != 1));
        let original_recipe = builder.recipe().with("the original program", &original).including(&setting);
        let functions = anatomy.functions_in(&builder);
        let keys = Vec::from_iter(sources.catalogue.rows.iter().map(|row| row.key));
        let names = Vec::from_iter(functions.iter().map(|function| function.map(|it| &it.name)));
        let recipe = original_recipe.clone().with("the set of mutants", &(&keys, names));
        let reads = BTreeMap::from_iter(reads.iter().map(|read| (&read.access, read)));
        let start_up = (!builder.products.is_empty()).then(|| start_up(bench.make.store, original)).transpose()?;
        let context = (anatomy.context(&builder), bench.compiler.recipe.key(), setting.key(), reads, start_up);
        let functions = functions.iter().map(|function| function.map(|it| it.digest)).collect();
        let edition = Edition { recipe: recipe.clone(), context: Digest::of(&context), rows: keys, functions };

        let others =
            sources.builder.products.iter().filter(|it| builder.products.iter().all(|own| own.path != it.path));
        let foreign = others.filter(|it| it.output != Output::Archive).flat_map(|it| it.paths());
        let name = target.cloned().unwrap_or_default();
        Ok(Programs {
            heritage: fleet
                .editions
                .get(&name)
                .and_then(|last| Heritage::between(last, &edition))
                .filter(|_| !bench.reference()),
            foreign: foreign.filter_map(|path| path_in_tree(path)).collect(),
            marking: Builder { marked: anatomy.marked.clone(), ..builder.clone() },
            instrumenter: fleet.instrumenter.clone(),
            anatomy: anatomy.clone(),
            instruments: OnceLock::new(),
            noise: OnceLock::new(),
            name,
            sources,
            builder,
            original,
            rows,
            original_recipe,
            recipe,
            edition,
        })
    }

    /// No two threads may call it at once.
    pub fn instrument(&self, bench: &Bench) -> Result<()> {
        if self.is_instrumented() {
            return Ok(());
        }
        let has_tests = !bench.subject.suites.is_empty();
        let schemata = || -> Result<_> {
            let build = |builder| Schemata::build(builder, &self.instrumenter, stages::SCHEMATA);
            match (has_tests && !self.marking.marked.is_empty()).then(|| build(&self.marking)).transpose()? {
                Some(Ok(schemata)) => Ok((Ok(schemata), true)),
                _ => Ok((build(&self.builder)?, false)),
            }
        };
        let (schemata, probes) = rayon::join(
            || (!bench.reference()).then(schemata).transpose(),
            || has_tests.then(|| Probes::build(&self.builder, &self.instrumenter)).transpose(),
        );
        let or_warn = |consequence: &str, messages: String| {
            bench.warn(format!("the instrumented sources do not build, so {consequence}: {}", first_error(&messages)));
        };
        let probes = probes?.and_then(|built| {
            built.map_err(|messages| or_warn("every test counts as reaching every mutant", messages)).ok()
        });
        let (schemata, has_marks) = schemata?.unzip();
        let schemata = schemata
            .and_then(|built| built.map_err(|messages| or_warn("each mutant gets a build of its own", messages)).ok());
        _ = self.instruments.set(Instruments { probes, schemata, has_marks: has_marks == Some(true) });
        Ok(())
    }

    /// Makes a job's threads meet delays. Instrumented Java needs nothing more for that.
    pub fn preload_noise(&self, job: &mut Job) -> Result<()> {
        let library = self.noise.get_or_init(|| self.builder.noise(stages::SCHEMATA));
        if let Some(library) = library.clone()? {
            job.placed.push((temporary_path("noise.so"), library));
            let own =
                job.launch.env.iter().filter(|(name, _)| name == "LD_PRELOAD").map(|(_, value)| format!("{value}:"));
            let value = own.collect::<String>() + &temporary_path("noise.so").to_string();
            job.launch.env.push(("LD_PRELOAD".to_owned(), value));
        }
        Ok(())
    }

    pub fn is_instrumented(&self) -> bool {
        self.instruments.get().is_some()
    }

    pub fn probes(&self) -> Option<&Probes> {
        self.instruments.get()?.probes.as_ref()
    }

    pub fn schemata(&self) -> Option<&Schemata> {
        self.instruments.get()?.schemata.as_ref()
    }

    pub fn switches(&self, row: usize) -> bool {
        self.schemata().is_some_and(|schemata| schemata.rows.contains(row))
    }

    /// How many a counted run may set.
    pub fn flags(&self) -> usize {
        self.anatomy.functions.len()
    }

    /// The functions that any run may have entered without setting their flags.
    pub fn unmarked(&self) -> impl Iterator<Item = u32> {
        let lacks_marks = self.instruments.get().is_none_or(|it| !it.has_marks);
        let flags = self.anatomy.first_mark..self.edition.functions.len();
        flags.filter(move |&flag| lacks_marks && self.edition.functions[flag].is_some()).map(|flag| flag as u32)
    }

    /// One mutant, or nothing if it does not build. With `counted`, its steps are counted if it builds that way.
    pub fn build_singly(&self, row: usize, counted: bool) -> Result<Option<Digest>> {
        let marking =
            if self.instruments.get().is_some_and(|it| !it.has_marks) { &self.builder } else { &self.marking };
        match counted.then(|| marking.program(stages::SINGLES, &self.instrumenter.counted(row))).transpose()? {
            Some(Ok(program)) => Ok(Some(program)),
            _ => self.builder.program(stages::SINGLES, &self.instrumenter.plain(row, Flavour::Plain)).map(Result::ok),
        }
    }

    /// Whether a run has looked for a program or a library that this target lacks, and so found an empty file.
    pub fn is_too_narrow_for(&self, reads: &[Arc<Read>]) -> bool {
        let snapshot = &self.builder.compiler.make.inputs.snapshot;
        let in_tree = reads.iter().filter(|read| !self.foreign.is_empty() && read.access.place == Place::Tree);
        in_tree.filter_map(|read| snapshot.find(&read.access.path)).any(|(real, _)| self.foreign.contains(&real))
    }

    /// The name of its share of a task.
    pub fn share_of(&self, task: &str) -> String {
        let snapshot = &self.builder.compiler.make.inputs.snapshot;
        let program =
            path_in_tree(&self.name).map_or_else(|| self.name.clone(), |_| shown_program(&self.name, snapshot));
        if self.name.is_empty() {
            task.to_owned()
        } else {
            format!("{task}: {}", program.to_string().replace('\0', ""))
        }
    }
}
