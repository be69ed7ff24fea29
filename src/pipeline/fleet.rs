//! All of a subject's test programs. Each is built and instrumented only when some test needs it.

use super::bench::Bench;
use super::edition::Editions;
use super::programs::Programs;
use super::sources::Sources;
use super::stages;
use crate::compile::{Anatomy, Builder, Instrumenter, Output, Variant};
use crate::error::Result;
use bstr::BString;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

/// A program by its path in a job, with the libraries that it is linked to; or nothing for all that is built.
pub type Target<'t> = Option<&'t BString>;

pub struct Fleet<'a> {
    pub sources: &'a Sources<'a>,
    pub instrumenter: Arc<Instrumenter<'a>>,
    pub anatomy: Arc<Anatomy>,
    /// Of the latest run.
    pub editions: Editions,
    /// Empty where the one program is all that there is.
    narrow: BTreeMap<&'a BString, OnceLock<Programs<'a>>>,
    whole: OnceLock<Programs<'a>>,
}

impl<'a> Fleet<'a> {
    pub fn new(bench: &Bench, sources: &'a Sources<'a>) -> Result<Fleet<'a>> {
        let builder = &sources.builder;
        for stage in
            [stages::ORIGINAL, stages::PROBES, stages::SCHEMATA, stages::SINGLES, stages::EQUIVALENCE, stages::CASES]
        {
            bench.make.remember(stage, builder.recipe());
        }
        let instrumenter = Instrumenter::new(&sources.files, &sources.catalogue.rows);
        let anatomy = crate::profile::timed("part the code", || Anatomy::of(builder, &instrumenter, &sources.marked))?;
        let programs = builder.products.iter().filter(|it| it.output == Output::Program && !Fleet::is_simple(bench));
        Ok(Fleet {
            sources,
            instrumenter: Arc::new(instrumenter),
            anatomy: Arc::new(anatomy),
            editions: Editions::last(bench),
            narrow: programs.map(|product| (&product.path, OnceLock::new())).collect(),
            whole: OnceLock::new(),
        })
    }

    /// Whether there is one program at most, and the tests are only data to it.
    pub fn is_simple(bench: &Bench) -> bool {
        bench.capture.is_none()
            && bench.subject.suites.iter().all(|suite| suite.framework().is_none() && suite.sanitizer.is_none())
    }

    /// Builds the originals of these targets.
    pub fn ready<'t>(&self, bench: &Bench, targets: impl IntoIterator<Item = Target<'t>>) -> Result<()> {
        let lacking = targets.into_iter().map(|target| self.slot(target)).filter(|(_, slot)| slot.get().is_none());
        let lacking = Vec::from_iter(BTreeMap::from_iter(lacking));
        let builder = |target: Target| {
            target.map_or_else(|| self.sources.builder.clone(), |it| self.sources.builder.narrowed(it))
        };
        let builders: Vec<Builder> = lacking.iter().map(|(target, _)| builder(*target)).collect();
        if builders.len() > 1 {
            // Or each that has a unit would compile it.
            let units: HashSet<_> = builders.iter().flat_map(|it| &it.units).map(|unit| unit.command.key()).collect();
            let all = self.sources.builder.checking(|unit| units.contains(&unit.command.key()));
            _ = all.program(stages::ORIGINAL, &Variant::default())?;
        }
        let build = |((target, slot), builder): (&(Target, &OnceLock<Programs<'a>>), Builder<'a>)| {
            Programs::build(bench, self, *target, builder).map(|programs| _ = slot.set(programs))
        };
        one_and_then_all(lacking.iter().zip(builders).collect(), build)
    }

    /// It must be ready.
    pub fn get(&self, target: Target) -> &Programs<'a> {
        self.slot(target).1.get().expect("a target is made ready before it is used")
    }

    /// Of all that is built, with its instruments.
    pub fn whole(&self, bench: &Bench) -> Result<&Programs<'a>> {
        self.ready(bench, [None])?;
        self.get(None).instrument(bench).map(|()| self.get(None))
    }

    /// Those that are ready.
    pub fn all(&self) -> impl Iterator<Item = &Programs<'a>> {
        self.narrow.values().chain([&self.whole]).filter_map(OnceLock::get)
    }

    fn slot(&self, target: Target) -> (Target<'a>, &OnceLock<Programs<'a>>) {
        let narrow = target.and_then(|path| self.narrow.get_key_value(path));
        narrow.map_or((None, &self.whole), |(path, slot)| (Some(*path), slot))
    }
}

/// Makes the probes and the schemata of each that lacks them.
pub fn instrument<'p>(bench: &Bench, all: impl IntoIterator<Item = &'p Programs<'p>>) -> Result<()> {
    let mut seen = BTreeSet::new();
    let lacking = Vec::from_iter(all.into_iter().filter(|it| !it.is_instrumented() && seen.insert(&it.name)));
    bench.begin("instrumenting programs", if lacking.len() > 1 { lacking.len() } else { 0 });
    let is_shown = lacking.len() > 1;
    one_and_then_all(lacking, |programs| programs.instrument(bench).inspect(|()| bench.advance(is_shown.into())))
}

/// The first makes what they share.
fn one_and_then_all<T: Send>(mut work: Vec<T>, does: impl Fn(T) -> Result<()> + Sync + Send) -> Result<()> {
    let rest = work.split_off(work.len().min(1));
    work.into_iter().try_for_each(&does)?;
    rest.into_par_iter().with_max_len(1).map(does).collect::<Vec<_>>().into_iter().collect()
}
