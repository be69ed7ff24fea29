//! Builds the mutants that need builds of their own, and so learns which do not build at all.

use super::baselines::Entrant;
use super::bench::Bench;
use super::fleet::{self, Fleet};
use super::programs::Programs;
use super::sources::Sources;
use super::stages;
use crate::compile::{Anatomy, Builder, Flavour, Instrumenter, Schemata, Unit};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::model::Language;
use crate::syntax::Role;
use crate::wording::{count, some_of};
use bstr::BString;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A row that is wanted in a target, and whether with its steps counted.
type Order<'a> = (usize, &'a Programs<'a>, bool);

pub struct Singles<'a> {
    bench: &'a Bench<'a>,
    sources: &'a Sources<'a>,
    instrumenter: &'a Instrumenter<'a>,
    anatomy: &'a Anatomy,
    /// The chosen rows that no schemata can hold.
    alone: FixedBitSet,
    /// Those that some test suspects, which its target has therefore built.
    suspected: FixedBitSet,
    /// By row, target, and whether steps are counted.
    programs: HashMap<(usize, &'a BString, bool), Digest>,
    pub invalid: BTreeSet<usize>,
}

impl<'a> Singles<'a> {
    pub fn new(bench: &'a Bench<'a>, fleet: &'a Fleet) -> Result<Singles<'a>> {
        let (sources, instrumenter, anatomy) = (fleet.sources, &*fleet.instrumenter, &*fleet.anatomy);
        let mut alone = FixedBitSet::with_capacity(sources.catalogue.rows.len());
        let suspected = alone.clone();
        alone.extend(sources.chosen().map(|mutant| mutant.row));
        let mut singles = Singles {
            bench,
            sources,
            instrumenter,
            anatomy,
            alone,
            suspected,
            programs: HashMap::new(),
            invalid: BTreeSet::new(),
        };
        if Fleet::is_simple(bench) {
            // All are built at once, so that a new test never costs a compile.
            let programs = fleet.whole(bench)?;
            programs.schemata().inspect(|schemata| singles.alone.difference_with(&schemata.rows));
            let counted = programs.schemata().is_some() && !bench.subject.suites.is_empty();
            singles.build(Vec::from_iter(singles.alone.ones().map(|row| (row, programs, counted))))?;
            singles.suspected.insert_range(..);
        } else if !bench.reference() {
            let schemata = Schemata::build(&singles.checker(), &fleet.instrumenter, stages::SCHEMATA)?;
            schemata.inspect(|schemata| singles.alone.difference_with(&schemata.rows)).ok();
        }
        Ok(singles)
    }

    /// Builds what these tests need for the rows that each lacks. A dry run builds nothing, and goes on.
    pub fn provide(&mut self, lacking: &[(&'a Entrant<'a>, FixedBitSet)]) -> Result<()> {
        match self.try_to_provide(lacking) {
            Err(Error::Pending) => Ok(()),
            result => result,
        }
    }

    fn try_to_provide(&mut self, lacking: &[(&'a Entrant<'a>, FixedBitSet)]) -> Result<()> {
        let (bench, is_simple) = (self.bench, Fleet::is_simple(self.bench));
        // For each target and kind of test: the rows to run, and all that are suspected.
        let mut needs: BTreeMap<(&BString, bool), (&Programs, FixedBitSet, FixedBitSet)> = BTreeMap::new();
        for (entrant, lacked) in lacking {
            let is_switched = entrant.standing.value.switching.is_some();
            let empty = || (entrant.programs, FixedBitSet::new(), FixedBitSet::new());
            let (_, to_run, suspected) = needs.entry((&entrant.programs.name, is_switched)).or_insert_with(empty);
            let mut own = entrant.worth_running(bench).clone();
            suspected.union_with(&own);
            own.intersect_with(lacked);
            to_run.union_with(&own);
        }
        let mut orders = Vec::new();
        for (&(_, is_switched), (programs, to_run, suspected)) in needs.iter().filter(|_| !is_simple) {
            self.suspected.union_with(suspected);
            let wanted = self.alone.intersection(suspected).filter(|&row| to_run.contains(row) || self.is_fragile(row));
            orders.extend(wanted.map(|row| (row, *programs, is_switched)));
        }
        self.build(orders)?;
        needs.retain(|_, (_, to_run, _)| to_run.ones().any(|row| !self.invalid.contains(&row)));
        fleet::instrument(bench, needs.iter().filter(|((_, is_switched), _)| *is_switched).map(|(_, need)| need.0))?;
        let mut orders = Vec::new();
        for (&(_, is_switched), (programs, to_run, _)) in &needs {
            let is_switched = is_switched && programs.schemata().is_some();
            let apart = to_run.ones().filter(|&row| !is_switched || !programs.switches(row));
            orders.extend(apart.map(|row| (row, *programs, is_switched)));
        }
        self.build(orders)
    }

    /// Of those that no test suspects, it is enough to know that they compile.
    pub fn check_the_rest(&mut self) -> Result<()> {
        let (checker, rest) = (self.checker(), Vec::from_iter(self.alone.difference(&self.suspected)));
        self.bench.begin("checking mutants", rest.len());
        let fails = |&row: &usize| {
            let build = checker.program(stages::SINGLES, &self.instrumenter.plain(row, Flavour::Plain))?;
            self.bench.advance(1);
            Ok(build.is_err().then_some(row))
        };
        self.invalid.extend(rest.par_iter().map(fails).filter_map(Result::transpose).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// It must have been provided for.
    pub fn program(&self, row: usize, entrant: &Entrant) -> Digest {
        let counted = entrant.standing.value.switching.is_some() && entrant.programs.schemata().is_some();
        self.programs[&(row, &entrant.programs.name, counted)]
    }

    /// Where the schemata does not behave as the original under some test, that test gets the reference path.
    pub fn warn_of_plain_builds(&self, entrants: &[&Entrant]) {
        let has_none =
            |it: &Entrant| self.bench.reference() || it.programs.is_instrumented() && it.programs.schemata().is_none();
        let unswitchable = entrants.iter().filter(|it| it.standing.value.switching.is_none() && !has_none(it));
        let ids = Vec::from_iter(unswitchable.map(|entrant| &entrant.test.id));
        if !ids.is_empty() {
            self.bench.warn(format!(
                "under {} the instrumented program does not behave as the original, so plain builds of each mutant run there, which is slower: {}",
                count(ids.len(), "test"),
                some_of(&ids)
            ));
        }
    }

    /// Each row goes through its targets in turn, since they share objects, and no further than its first failure.
    fn build(&mut self, mut orders: Vec<Order<'a>>) -> Result<()> {
        orders.retain(|&(row, programs, counted)| {
            !self.invalid.contains(&row) && !self.programs.contains_key(&(row, &programs.name, counted))
        });
        orders.sort_by_key(|(row, ..)| *row);
        self.bench.begin("building mutants", orders.len());
        let of_row = |orders: &[Order<'a>]| {
            let build = |&(row, programs, counted): &Order<'a>| {
                Ok(programs.build_singly(row, counted)?.map(|program| ((row, &programs.name, counted), program)))
            };
            let built: Result<Option<Vec<_>>> = orders.iter().map(build).collect();
            self.bench.advance(orders.len());
            built.map(|built| built.ok_or(orders[0].0))
        };
        let built: Vec<_> = orders.par_chunk_by(|one, other| one.0 == other.0).map(of_row).collect::<Result<_>>()?;
        for built in built {
            match built {
                Ok(programs) => self.programs.extend(programs),
                Err(row) => _ = self.invalid.insert(row),
            }
        }
        Ok(())
    }

    /// Compiles each mutated file in one unit, and links nothing.
    fn checker(&self) -> Builder<'a> {
        let (builder, files) = (&self.sources.builder, &self.sources.files);
        let units = Vec::from_iter(builder.own_units().into_iter().chain(&builder.units));
        let first_with = |path: &BString| units.iter().find(|unit| unit.project_files.contains(path));
        let chosen = BTreeSet::from_iter(files.iter().filter_map(|file| Some(first_with(&file.path)?.command.key())));
        builder.checking(|unit: &Unit| chosen.contains(&unit.command.key()))
    }

    /// Whether an edit to another function can keep it from building, so that its old cells do not show that it builds.
    fn is_fragile(&self, row: usize) -> bool {
        let (sources, anatomy) = (self.sources, &self.anatomy);
        let (file, own) = (&sources.files[sources.catalogue.rows[row].file], &sources.catalogue.rows[row]);
        let tree = &file.declarations[own.tree];
        let is_a_value = tree.constant_around(own.node).is_some_and(|id| tree[id].role == Role::StaticInitialiser);
        let is_c =
            self.bench.jdk.is_none() && sources.builder.units.iter().all(|unit| unit.command.language == Language::C);
        sources.home_of(row, anatomy).map_or(!(is_c && is_a_value), |flag| anatomy.functions[flag].is_generic)
    }
}
