//! Which tests are of no use: an error where a whole suite is, and else a warning.

use super::baselines::Entrant;
use super::bench::Bench;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::model::Baseline;
use crate::paths::as_path;
use crate::sandbox::{Depth, Place};
use crate::suite::Test;
use crate::wording::{count, some_of};
use std::collections::{BTreeSet, HashMap};

impl Bench<'_> {
    /// A test without a baseline yet may still turn out usable.
    pub(super) fn check_suites(&self, tests: &[Test], baseline: impl Fn(&Test) -> Option<Baseline>) -> Result<()> {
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
    pub(super) fn check_reach(&self, tests: &[Test], entrants: &HashMap<Digest, Entrant>) -> Result<()> {
        let is_idle = |test: &Test| {
            entrants
                .get(&test.key)
                .map(|it| &it.standing.value)
                .is_some_and(|it| !it.runs_the_program || it.baseline != Baseline::Pass)
        };
        match tests.chunk_by(|a, b| a.suite == b.suite).find(|suite| suite.iter().all(is_idle)) {
            Some(suite) => Err(Error::Setup(format!(
                "the suite `{}` has no usable test: none runs the program, so none could kill a mutant; a test must start `{{program}}`, which a script also finds in $MUTMAKE_PROGRAM",
                suite[0].suite
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn warn_of_tests_left_out(&self, tests: &[Test], baselines: &[Baseline]) {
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

    pub(super) fn warn_of_idle_tests(&self, passing: &[&Entrant]) {
        let idle = passing.iter().filter(|entrant| !entrant.runs_the_program());
        let idle: Vec<&String> = idle.map(|entrant| &entrant.test.id).collect();
        if !idle.is_empty() {
            self.warn(format!("a test that never starts `{{program}}` kills nothing: {}", some_of(&idle)));
        }
    }

    /// A test that misses a file for want of `inputs` fails in the same way on every mutant.
    pub(super) fn warn_of_unseen_files(&self, entrants: &[&Entrant]) {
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
