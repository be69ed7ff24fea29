//! Answers about single mutants: which there are, and what one of them does.

use super::Study;
use super::bench::Bench;
use super::cells::CellCounts;
use super::fleet::Fleet;
use super::matrix::Finished;
use super::properties::Version;
use super::sources::{Sources, does_not_build};
use super::stages;
use super::trial::{limits_for_mutant, limits_of_original, plain};
use crate::compile::{Variant, first_error};
use crate::error::{Error, Result};
use crate::manifest::Subject;
use crate::model::{Counterexample, Extent, Mutant, Status, Verdict};
use crate::paths::{bytes_of, join, normalised, relative};
use crate::report::unified_diff;
use crate::sandbox::{Job, Outcome, Stdin};
use crate::suite::{Oracle, Test};
use crate::wording::did_you_mean;
use bstr::BString;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Inspection {
    pub mutant: Mutant,
    /// A unified diff from the subject's `dir`.
    pub diff: Vec<u8>,
    /// Nothing if the cache does not have all of the subject's results.
    pub fate: Option<Fate>,
    pub comparison: Option<Comparison>,
}

pub struct Fate {
    pub status: Status,
    pub duplicate_of: Option<String>,
    pub reached_by: usize,
    /// The functions that it makes runs enter which the original's do not, each with the number of those tests.
    pub detours: Vec<(String, usize)>,
    /// Tests and properties.
    pub killers: Vec<(String, Verdict)>,
    /// Whether some tests have no verdict on it.
    pub is_partial: bool,
    /// By the properties' ids.
    pub counterexamples: Vec<(String, Counterexample)>,
    /// The properties that cannot tell, each with why.
    pub undecided: Vec<(String, String)>,
}

/// One test, run on plain builds of the original and of a mutant.
pub struct Comparison {
    pub test: String,
    /// Of a test in a universe: its arguments, and its standard input where that is in no file.
    pub arguments: Option<Vec<BString>>,
    pub input: Option<BString>,
    pub original: Outcome,
    pub mutant: Outcome,
    /// Nothing if the test fails on the original.
    pub verdict: Option<Verdict>,
}

impl Study<'_> {
    /// The mutants that a run would try, what it would leave out, and any warnings.
    pub fn mutants(&self, subject: &Subject) -> Result<(Vec<Mutant>, Extent, Vec<String>)> {
        self.at_bench(subject, self.survey(subject)?, true, |bench| {
            let sources = Sources::read(bench)?;
            Ok((sources.chosen().cloned().collect(), sources.choice.extent.clone(), bench.warnings()))
        })
    }

    /// Nothing if no mutant's id starts with `id`. Only a `test` or a counterexample makes it run anything.
    pub fn inspect(&self, subject: &Subject, id: &str, test: Option<&str>) -> Result<Option<Inspection>> {
        let found = self.look_at(subject, id, test, test.is_none())?;
        let mut killers = found.iter().flat_map(|found| &found.fate).flat_map(|fate| &fate.killers);
        if killers.any(|(_, how)| *how == Verdict::Refuted) {
            self.look_at(subject, id, None, false)
        } else {
            Ok(found)
        }
    }

    /// A mutant as a patch, with the folder in which that applies: `here`, or the nearest above it that has the files.
    pub fn patch(&self, subject: &Subject, id: &str, here: &Path) -> Result<Option<(PathBuf, Vec<u8>)>> {
        self.at_bench(subject, self.survey(subject)?, true, |bench| {
            let sources = Sources::read(bench)?;
            let Some(mutant) = find(&sources, id)? else { return Ok(None) };
            let from = |folder: &Path, file: &[u8]| {
                relative(&bytes_of(folder), &normalised(&join(&bytes_of(&subject.dir), file)))
            };
            let has_all = |folder: &&Path| mutant.files().all(|file| !from(folder, file).starts_with(b"../"));
            let folder = here.ancestors().find(has_all).unwrap_or(here);
            let changes = sources.changed_by(mutant);
            let patch = changes.flat_map(|(file, new)| unified_diff(&from(folder, &file.path), &file.text, &new));
            Ok(Some((folder.to_owned(), patch.collect())))
        })
    }

    fn look_at(&self, subject: &Subject, id: &str, test: Option<&str>, dry: bool) -> Result<Option<Inspection>> {
        self.at_bench(subject, self.survey(subject)?, dry, |bench| {
            let sources = Sources::read(bench)?;
            let Some(mutant) = find(&sources, id)? else { return Ok(None) };
            let diff = sources.changed_by(mutant).flat_map(|(file, new)| unified_diff(&file.path, &file.text, &new));
            let diff = diff.collect();
            let (fate, comparison) = match test {
                Some(test) => (None, Some(compare(bench, &sources, mutant, test)?)),
                None => (fate(bench, &sources, mutant)?, None),
            };
            Ok(Some(Inspection { mutant: mutant.clone(), diff, fate, comparison }))
        })
    }
}

fn find<'s>(sources: &'s Sources, id: &str) -> Result<Option<&'s Mutant>> {
    match Vec::from_iter(sources.catalogue.mutants.iter().filter(|mutant| mutant.id.starts_with(id)))[..] {
        [] => Ok(None),
        [mutant] => Ok(Some(mutant)),
        [one, other, ..] => Err(Error::Input(format!("`{id}` could be {} or {}; give more of it", one.id, other.id))),
    }
}

fn fate(bench: &Bench, sources: &Sources, mutant: &Mutant) -> Result<Option<Fate>> {
    if bench.subject.suites.is_empty() && bench.subject.properties.is_empty() {
        return Ok(None);
    }
    let found = bench.work_out(
        sources,
        bench.find_tests()?,
        Some(mutant.row),
        &mut CellCounts::default(),
        |Finished { matrix, anatomy, entrants, detours, verifier, checked, .. }| {
            let (names, mut entered) = (Vec::from_iter(anatomy.functions.iter().map(|it| &it.name)), BTreeMap::new());
            for own in entrants.iter().filter_map(|entrant| detours.get(&entrant.test.key)) {
                let functions = own.iter().map(|(_, function)| *function);
                let functions = BTreeSet::from_iter(functions.filter(|&function| (function as usize) < names.len()));
                functions.into_iter().for_each(|function| *entered.entry(function).or_default() += 1);
            }
            let (version, mut counterexamples) = (Version::Row(mutant.row), Vec::new());
            for checked in checked.iter().filter(|it| !bench.make.dry && it.verdict(version) == Verdict::Refuted) {
                counterexamples.extend(verifier.explain(checked, version)?.map(|found| (checked.property.id(), found)));
            }
            let undecided = checked
                .iter()
                .filter_map(|it| Some((it.property.id(), it.findings.get(&version)?.reason()?.to_owned())));
            let verdicts = matrix.columns().map(|test| (test.id.clone(), test.verdicts.get(mutant.row)));
            Ok(matrix.mutants.iter().find(|result| result.mutant.id == mutant.id).map(|result| Fate {
                status: result.status,
                duplicate_of: result.duplicate_of.clone(),
                reached_by: matrix.tests().filter(|test| test.reach.reached[mutant.row]).count(),
                detours: entered
                    .into_iter()
                    .map(|(function, tests)| (names[function as usize].clone(), tests))
                    .collect(),
                killers: verdicts.filter(|(_, verdict)| verdict.is_kill()).collect(),
                is_partial: matrix.tests().any(|test| test.verdicts.get(mutant.row) == Verdict::Undecided),
                counterexamples,
                undecided: undecided.collect(),
            }))
        },
    );
    if let Err(Error::Pending) = found {
        bench.study.break_seal(bench.subject);
        return Ok(None);
    }
    found
}

fn compare(bench: &Bench, sources: &Sources, mutant: &Mutant, name: &str) -> Result<Comparison> {
    let fleet = Fleet::new(bench, sources)?;
    let tests = bench.with_cases(&fleet, bench.find_tests()?)?;
    let is_short_for =
        |test: &&Test| bench.subject.suites.len() == 1 && test.id.split_once('/').is_some_and(|(_, own)| own == name);
    let test = tests.iter().find(|test| test.id == name).or_else(|| tests.iter().find(is_short_for));
    if test.is_none() && bench.subject.properties.iter().any(|it| it.id() == name) {
        return Err(Error::Input(format!("`{name}` is a property; `show` without --test has its counterexample")));
    }
    let test = test.ok_or_else(|| {
        Error::Input(format!("there is no test `{name}`{}", did_you_mean(name, tests.iter().map(|test| &test.id))))
    })?;
    let build =
        |files| sources.builder.program(stages::SINGLES, &Variant { files, by_line: true, ..Variant::default() });
    let (before, after) = sources
        .changed_by(mutant)
        .map(|(file, changed)| ((file.path.clone(), file.text.to_vec()), (file.path.clone(), changed)))
        .unzip();
    let run = |program, limits| {
        Ok(bench.run(test, &Job { keep_output: true, ..test.job(vec![plain(program, limits)]) })?.outcomes.remove(0))
    };
    let original = build(before)?.map_err(|messages| does_not_build(bench, &messages))?;
    let original: Outcome = run(original, limits_of_original(bench))?;
    let mutated = build(after)?
        .map_err(|messages| Error::Setup(format!("the mutant does not build: {}", first_error(&messages))))?;
    let mutant = run(mutated, limits_for_mutant(bench, original.cpu, original.blocked))?;
    let verdict = test.oracle.learn(&original).map(|behaviour| test.oracle.judge(&behaviour, &mutant));
    let arguments = matches!(test.oracle, Oracle::SameAsOriginal(_)).then(|| test.launch.args[1..].to_vec());
    let input = test.launch.stdin.as_ref().and_then(Stdin::bytes).cloned();
    Ok(Comparison { test: test.id.clone(), arguments, input, original, mutant, verdict })
}
