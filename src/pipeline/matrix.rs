//! Takes one subject through all the stages, and aggregates what they give.

use super::baselines::{self, Entrant, Reach};
use super::bench::Bench;
use super::cells::{self, CellCounts, Decided};
use super::faults::{self, Faults};
use super::programs::Programs;
use super::sources::Sources;
use super::statuses;
use crate::bounds::CELLS;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::model::{Baseline, Column, Detector, FaultResult, Matrix};
use crate::paths::as_path;
use crate::sandbox::{Depth, Place};
use crate::suite::{self, Test};
use crate::wording::{count, some_of};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A finished subject, with what an audit needs to run its cells again.
pub struct Finished<'a> {
    pub matrix: Matrix,
    pub programs: &'a Programs<'a>,
    /// For each of the matrix's detectors.
    pub entrants: Vec<&'a Entrant<'a>>,
}

impl Bench<'_> {
    pub fn find_tests(&self) -> Result<Vec<Test>> {
        if self.subject.suites.is_empty() {
            let help = "add a [[subject.tests]] table with `name`, and `universe` or `command`";
            return Err(self.subject.origin.error(format!("the subject `{}` has no tests", self.subject.name), help));
        }
        suite::find_tests(self.subject, self.make.inputs)
    }

    /// `counts` is kept as well as it is known, also when a dry run ends early with [`Error::Pending`].
    pub fn work_out<T>(
        &self,
        sources: &Sources,
        tests: &[Test],
        counts: &mut CellCounts,
        then: impl FnOnce(Finished) -> Result<T>,
    ) -> Result<T> {
        let most = (sources.chosen().count() as u64).saturating_mul(tests.len() as u64);
        CELLS.check(most, format_args!("the subject `{}`", self.subject.name))?;
        *counts = CellCounts { total: most, cached: 0, computed: most };
        let programs = Programs::build(self, sources)?;
        let (entrants, new) = baselines::establish(self, &programs, tests)?;
        let mut seen = HashSet::new();
        let passing = tests.iter().filter(|test| seen.insert(test.key)).filter_map(|test| entrants.get(&test.key));
        let passing: Vec<&Entrant> =
            passing.filter(|entrant| entrant.standing.value.baseline == Baseline::Pass).collect();
        self.check_suites(tests, |test| {
            entrants.get(&test.key).map(|entrant| entrant.standing.value.baseline.clone())
        })?;
        self.check_reach(tests, &entrants)?;
        let decided = cells::decide(self, &programs, &passing, &new)?;
        let faults = faults::try_faults(self, &programs, &passing);
        let baseline = |test: &Test| {
            let drifted = decided.cells.get(&test.key).is_some_and(|cells| cells.flaky);
            let drifted = drifted
                || faults.as_ref().is_ok_and(|faults| faults.cells.get(&test.key).is_some_and(|cells| cells.flaky));
            entrants
                .get(&test.key)
                .map(|entrant| if drifted { Baseline::Flaky } else { entrant.standing.value.baseline.clone() })
        };
        let baselines: Vec<Option<Baseline>> = tests.iter().map(baseline).collect();
        *counts = count_cells(sources, tests, &baselines, &decided);
        self.check_suites(tests, baseline)?;
        let faults = faults?;
        if self.make.graph().is_stale() {
            return Err(Error::Pending);
        }
        let entrants: Vec<&Entrant> = tests.iter().map(|test| &entrants[&test.key]).collect();
        let baselines: Vec<Baseline> = baselines.into_iter().flatten().collect();
        self.warn_of_tests_left_out(tests, &baselines);
        self.warn_of_unseen_files(&entrants);
        self.warn_of_idle_tests(&passing);
        let matrix = self.aggregate(&programs, tests, &entrants, baselines, decided, faults)?;
        then(Finished { matrix, programs: &programs, entrants })
    }

    fn aggregate(
        &self,
        programs: &Programs,
        tests: &[Test],
        entrants: &[&Entrant],
        baselines: Vec<Baseline>,
        decided: Decided,
        faults: Faults,
    ) -> Result<Matrix> {
        let by_key: HashMap<Digest, &Entrant> = entrants.iter().map(|&entrant| (entrant.test.key, entrant)).collect();
        let with_reach = |(key, cells): (Digest, cells::Cells)| {
            // A test that kills a mutant reaches it, whatever the probes say.
            let mut reaches = programs.reached_by(by_key[&key]);
            let killed: Vec<usize> = reaches.zeroes().filter(|&row| cells.verdicts.get(row).is_kill()).collect();
            reaches.extend(killed);
            (key, (Arc::new(cells.verdicts), Arc::new(reaches)))
        };
        let columns: HashMap<Digest, (Arc<Column>, Arc<FixedBitSet>)> =
            decided.cells.into_par_iter().map(with_reach).collect();
        let detector = |((test, entrant), baseline): ((&Test, &&Entrant), Baseline)| {
            let (verdicts, reaches) =
                columns.get(&test.key).filter(|_| baseline == Baseline::Pass).cloned().unwrap_or_default();
            let (id, key, set) = (test.id.clone(), test.definition.short(), test.suite.clone());
            Detector { id, key, set, baseline, cost: entrant.standing.value.cost, verdicts, reaches }
        };
        let detectors: Vec<Detector> = tests.iter().zip(entrants).zip(baselines).map(detector).collect();
        let usable = || tests.iter().zip(&detectors).filter(|(_, detector)| detector.baseline == Baseline::Pass);
        let fault = |(name, program): &(String, Digest)| FaultResult {
            name: name.clone(),
            verdicts: usable().map(|(test, _)| faults.cells[&test.key].verdicts[program]).collect(),
        };
        let faults = faults.built.iter().map(fault).collect();
        let mutants = statuses::settle(
            self,
            programs,
            &usable().map(|(_, detector)| detector).collect::<Vec<_>>(),
            &decided.invalid,
        )?;
        Ok(Matrix { mutants, detectors, faults })
    }

    /// A test without a baseline yet may still turn out usable.
    fn check_suites(&self, tests: &[Test], baseline: impl Fn(&Test) -> Option<Baseline>) -> Result<()> {
        for suite in tests.chunk_by(|a, b| a.suite == b.suite) {
            if suite.iter().all(|test| baseline(test).is_some_and(|baseline| baseline != Baseline::Pass)) {
                let why = if let Some(Baseline::Fail(reason)) = baseline(&suite[0]) {
                    format!("fails on the original: {reason}")
                } else {
                    "is flaky".to_owned()
                };
                return Err(Error::Setup(format!(
                    "the suite `{}` has no usable test; {} {why}",
                    suite[0].suite, suite[0].id
                )));
            }
        }
        Ok(())
    }

    /// A suite that builds its own program, or runs an installed one, would let every mutant survive.
    fn check_reach(&self, tests: &[Test], entrants: &HashMap<Digest, Entrant>) -> Result<()> {
        let is_idle = |test: &Test| {
            entrants
                .get(&test.key)
                .map(|it| &it.standing.value)
                .is_some_and(|it| it.reach == Reach::Nothing || it.baseline != Baseline::Pass)
        };
        match tests.chunk_by(|a, b| a.suite == b.suite).find(|suite| suite.iter().all(is_idle)) {
            Some(suite) => Err(Error::Setup(format!(
                "the suite `{}` has no usable test: none runs the program, so none could kill a mutant; a test must start `{{program}}`, which a script also finds in $MUTMAKE_PROGRAM",
                suite[0].suite
            ))),
            None => Ok(()),
        }
    }

    fn warn_of_tests_left_out(&self, tests: &[Test], baselines: &[Baseline]) {
        let with = |wanted: fn(&Baseline) -> bool| -> Vec<&String> {
            tests.iter().zip(baselines).filter(|(_, it)| wanted(it)).map(|(test, _)| &test.id).collect()
        };
        let (failing, flaky) = (with(|it| matches!(it, Baseline::Fail(_))), with(|it| *it == Baseline::Flaky));
        if let Some(Baseline::Fail(reason)) = baselines.iter().find(|it| matches!(it, Baseline::Fail(_))) {
            self.warn(format!(
                "{} left out for failing on the original: {} ({}{reason})",
                count(failing.len(), "test"),
                some_of(&failing),
                if failing.len() > 1 { "the first: " } else { "" }
            ));
        }
        if !flaky.is_empty() {
            self.warn(format!(
                "{} left out as flaky, since the original's outcome varies: {}",
                count(flaky.len(), "test"),
                some_of(&flaky)
            ));
        }
    }

    fn warn_of_idle_tests(&self, passing: &[&Entrant]) {
        let idle = passing.iter().filter(|entrant| entrant.standing.value.reach == Reach::Nothing);
        let idle: Vec<&String> = idle.map(|entrant| &entrant.test.id).collect();
        if !idle.is_empty() {
            self.warn(format!("a test that never starts `{{program}}` kills nothing: {}", some_of(&idle)));
        }
    }

    /// A test that misses a file for want of `inputs` fails in the same way on every mutant.
    fn warn_of_unseen_files(&self, entrants: &[&Entrant]) {
        let snapshot = &self.make.inputs.snapshot;
        let accesses = entrants.iter().flat_map(|entrant| &entrant.standing.reads).map(|read| &read.access);
        let paths: BTreeSet<_> =
            accesses.filter(|it| it.place == Place::Tree && it.depth == Depth::Lookup).map(|it| &it.path).collect();
        let missed = paths.into_iter().filter(|path| snapshot.find(path).is_none()).map(|path| snapshot.shown(path));
        let unseen: Vec<_> = missed.filter(|path| self.subject.dir.join(as_path(path)).is_file()).collect();
        if !unseen.is_empty() {
            self.warn(format!(
                "tests looked for files that exist but are not among `inputs`, and did not find them: {}",
                some_of(&unseen)
            ));
        }
    }
}

/// A test without a baseline is taken to pass.
fn count_cells(sources: &Sources, tests: &[Test], baselines: &[Option<Baseline>], decided: &Decided) -> CellCounts {
    let rows: Vec<usize> =
        sources.chosen().map(|mutant| mutant.row).filter(|row| !decided.invalid.contains(row)).collect();
    let mut counts = CellCounts::default();
    for (test, _) in tests.iter().zip(baselines).filter(|(_, baseline)| matches!(baseline, None | Some(Baseline::Pass)))
    {
        let computed = match decided.lacked.get(&test.key) {
            Some(lacked) if lacked.is_clear() => 0,
            Some(lacked) => rows.iter().filter(|&&row| lacked[row]).count(),
            None => rows.len(),
        };
        counts +=
            CellCounts { total: rows.len() as u64, cached: (rows.len() - computed) as u64, computed: computed as u64 };
    }
    counts
}
