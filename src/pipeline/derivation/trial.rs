//! Takes candidates through the ordinary pipeline, as suites of a subject whose files are not in the user's tree.

use super::Request;
use crate::compile::first_error;
use crate::derive::replay::{self, Candidate, Draft};
use crate::derive::{Entry, Placement, Proposal};
use crate::error::{Doing, Error, Result};
use crate::manifest::{Checker, Equivalence, Subject};
use crate::model::{Answer, Baseline, Verdict};
use crate::pipeline::matrix::Finished;
use crate::pipeline::properties::Version;
use crate::pipeline::{CellCounts, Study};
use crate::verify::Detail;
use bstr::BString;
use std::collections::{BTreeMap, BTreeSet};

pub struct Trials<'a> {
    pub study: &'a Study<'a>,
    pub subject: &'a Subject,
    pub request: &'a Request<'a>,
    pub warnings: Vec<String>,
}

/// What one candidate did.
#[derive(Clone, Default)]
pub struct Tried {
    /// Why it is no test.
    pub failure: Option<String>,
    /// The ids of the mutants that fail it.
    pub killed: BTreeSet<String>,
    /// Those that violate a monitor under it before any other test, each with that monitor and its id.
    pub watched: BTreeMap<String, (String, Entry)>,
}

impl Tried {
    pub fn kills(&self, mutant: &str) -> bool {
        self.killed.contains(mutant) || self.watched.contains_key(mutant)
    }

    fn failed(why: String) -> Tried {
        Tried { failure: Some(why), ..Tried::default() }
    }
}

impl Trials<'_> {
    /// With `is_final`, the subject's own monitors watch too, as they will once the tests are added.
    pub fn try_all(&mut self, candidates: &[Candidate], is_final: bool) -> Result<Vec<Tried>> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let message = match self.try_together(candidates, is_final) {
            Err(Error::Input(message) | Error::Setup(message)) => message,
            other => return other,
        };
        // One file that does not build, or one suite that fails, must not cost the others.
        let files = replay::groups(&Vec::from_iter(0..candidates.len()), candidates, Candidate::shares_a_file_with);
        let why = message.split_once("no usable test; ").and_then(|(_, rest)| rest.split_once(' '));
        let why = why.map_or_else(|| format!("cannot be run: {}", first_error(&message)), |(_, why)| why.to_owned());
        let mut results = vec![Tried::failed(format!("its test {why}")); candidates.len()];
        for members in files.iter().filter(|_| files.len() > 1) {
            let own =
                self.try_all(&Vec::from_iter(members.iter().map(|&index| candidates[index].clone())), is_final)?;
            members.iter().zip(own).for_each(|(&index, result)| results[index] = result);
        }
        match results.iter().all(|it| it.failure.is_none()) && is_final {
            true => Err(Error::Setup(format!("the derived tests do not run together: {message}"))),
            false => Ok(results),
        }
    }

    fn try_together(&mut self, candidates: &[Candidate], is_final: bool) -> Result<Vec<Tried>> {
        let (Draft { files, entries, ids, monitors }, mut bare) =
            (replay::draft(candidates, &self.request.room), self.subject.clone());
        bare.properties.retain(|it| is_final && it.draw.is_none() && matches!(it.checker, Checker::Monitor));
        (bare.subsets, bare.equivalence) = (Vec::new(), Equivalence::Off);
        // A derived monitor will watch the user's tests too.
        bare.suites.retain(|_| is_final && !monitors.is_empty());
        bare.faults.clear();
        let mut subject = bare.with_entries(Proposal { entries, remarks: Vec::new() }.text(Placement::Included))?;
        // A violation is put down to the first test that shows it.
        subject.suites.rotate_left(bare.suites.len());
        let (results, violated) = self.with_matrix(&subject, &files, |finished| {
            let own = finished.checked.iter().filter(|it| self.request.room.names.contains(&it.property.set));
            let violated = own.filter(|it| it.baseline().is_some_and(|it| it.answer == Answer::Violated));
            Ok((
                ids.iter().map(|test| result(&finished, test, &monitors)).collect(),
                Vec::from_iter(violated.map(|it| it.property.id())),
            ))
        })?;
        for warning in violated.iter().map(|id| format!("the original violates {id} under a derived test")) {
            self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
        }
        Ok(results)
    }

    /// With these files among the subject's inputs, and without the outdated ones.
    pub fn with_matrix<T>(
        &self,
        subject: &Subject,
        files: &[(BString, Vec<u8>)],
        then: impl FnOnce(Finished) -> Result<T>,
    ) -> Result<T> {
        let comparer =
            self.request.survivors.filter(|_| subject.java.is_none()).map(|it| it.as_property(subject)).transpose()?;
        let checkers = crate::pipeline::bench::checkers(subject, subject.properties.iter().chain(&comparer));
        let (mut survey, folder) =
            (self.study.survey_with(subject, checkers)?, tempfile::tempdir().doing(|| "make a temporary folder")?);
        survey.leave_out(self.request.outdated);
        for (number, (path, text)) in files.iter().enumerate() {
            survey.add(path, text, folder.path().join(number.to_string()))?;
        }
        self.study.at_bench(subject, survey, false, |bench| bench.all_stages(&mut CellCounts::default(), then))
    }
}

fn result(Finished { matrix, checked, .. }: &Finished, test: &String, monitors: &[(String, Entry)]) -> Tried {
    let column = match matrix.detectors.iter().find(|it| it.id == *test).map(|it| (it, &it.baseline)) {
        Some((column, Baseline::Pass)) => column,
        Some((_, Baseline::Fail(why))) => return Tried::failed(format!("its test fails on the original: {why}")),
        Some(_) => return Tried::failed("its test is flaky".to_owned()),
        None => return Tried::failed("its test is not listed by its program".to_owned()),
    };
    let sees = |id: &String, version: Version| {
        let refuting = checked.iter().find(|it| it.verdict(version) == Verdict::Refuted && it.property.id() == *id);
        matches!(refuting.and_then(|it| it.findings[&version].detail.as_deref()), Some(Detail::Test(it)) if it == test)
    };
    let watcher = |row: usize| monitors.iter().find(|(id, _)| sees(id, Version::Row(row))).cloned();
    let mutants = || matrix.rows().map(|it| &it.mutant);
    Tried {
        failure: None,
        killed: mutants().filter(|it| column.kills[it.row]).map(|it| it.id.clone()).collect(),
        watched: mutants().filter_map(|it| Some((it.id.clone(), watcher(it.row)?))).collect(),
    }
}
