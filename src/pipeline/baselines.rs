//! How each test stands with the original: its oracle, its cost, its coverage, and how the schemata can serve it.

use super::batches::work_in_pool;
use super::bench::Bench;
use super::measuring::{self, Measuring};
use super::programs::Programs;

use super::stages;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe, State};
use crate::model::{Baseline, Reach};
use crate::sandbox::Start;
use crate::suite::{Behaviour, Test};
use crate::wording::some_of;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::sync::Mutex;
use std::time::Duration;

/// Shared among the tests, for more runs that show whether they are flaky.
const TIME_FOR_REPEATS: Duration = Duration::from_secs(1);

/// How a test stands with the original.
#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub baseline: Baseline,
    pub behaviour: Behaviour,
    /// The least CPU time of a plain run.
    pub cost: Duration,
    /// The most that any run of the original computed, and waited.
    pub slowest: Duration,
    pub blocked: Duration,
    pub runs_the_program: bool,
    pub reach: Reach,
    /// Nothing if the schemata did not behave as the original, or could not be switched.
    pub switching: Option<Switching>,
}

#[derive(Serialize, Deserialize)]
pub struct Switching {
    /// That the original takes, and the functions that it enters, in order of their numbers.
    pub steps: u64,
    pub functions: Vec<u32>,
    /// Whether its runs can do without a process of their own, and the quickest way to start one.
    pub is_resident: bool,
    pub start: Start,
}

/// The first of the tests that run alike, with their standing.
pub struct Entrant<'a> {
    pub test: &'a Test,
    pub standing: Item<Standing>,
}

impl Entrant<'_> {
    pub fn runs_the_program(&self) -> bool {
        self.standing.value.runs_the_program
    }
}

/// The tests that have a standing, by key, and why the others have none. Only a dry run leaves any.
pub fn establish<'a>(
    bench: &Bench,
    programs: &Programs,
    tests: &'a [Test],
) -> Result<(HashMap<Digest, Entrant<'a>>, Missing<'a>)> {
    if tests.is_empty() {
        return Ok((HashMap::new(), Missing(Vec::new())));
    }
    let by_key: HashMap<Digest, &Test> = tests.iter().rev().map(|test| (test.key, test)).collect();
    let known = Mutex::new(HashMap::new());
    let found = |standing: Item<Standing>| {
        known.lock().unwrap().entry(standing.key).or_insert(Entrant { test: by_key[&standing.key], standing });
    };
    let recipe = Recipe::new("baseline", 2).including(&programs.recipe);
    let ledger = Ledger::open(bench.make, stages::BASELINE, recipe, |key| by_key.contains_key(&key), found);
    let mut seen: HashSet<Digest> = known.lock().unwrap().keys().copied().collect();
    let to_run: Vec<&Test> = tests.iter().filter(|test| seen.insert(test.key)).collect();
    let missing = Missing(to_run.iter().map(|&test| (test, ledger.why_missing(test.key))).collect());
    missing.mark(bench, stages::BASELINE, "a new or edited test", |_| true);
    if !bench.make.dry {
        bench.begin("tests on the original", to_run.len());
        let spare_time = TIME_FOR_REPEATS / to_run.len().max(1) as u32;
        let begin = |&test| Measuring::begin(bench, programs, test, spare_time).inspect(|_| bench.advance(1));
        work_in_pool(&ledger, &to_run, usize::MAX, begin, |begun| measuring::finish(bench, programs, begun), found)?;
    }
    Ok((known.into_inner().unwrap(), missing))
}

/// Tests whose results are not in the cache, each with what changed.
pub struct Missing<'a>(pub Vec<(&'a Test, Vec<String>)>);

impl Missing<'_> {
    /// Sets a task's state from those of the tests that belong to it.
    pub fn mark(&self, bench: &Bench, task: &str, otherwise: &str, belongs: impl Fn(&Test) -> bool) {
        let own = self.0.iter().filter(|(test, _)| belongs(test));
        mark_missing(bench, task, otherwise, own.map(|(test, changes)| (&test.id, changes)));
    }
}

/// Sets a task's state from the detectors that lack results, grouped by what changed, or `otherwise`.
pub fn mark_missing(
    bench: &Bench,
    task: &str,
    otherwise: &str,
    missing: impl IntoIterator<Item = (impl Display, impl AsRef<[String]>)>,
) {
    let missing = Vec::from_iter(missing);
    let mut by_reason: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (id, changes) in missing.iter().map(|(id, changes)| (id, changes.as_ref())) {
        for reason in changes.iter().map(String::as_str).chain(changes.is_empty().then_some(otherwise)) {
            by_reason.entry(reason).or_default().push(id);
        }
    }
    let state = match (by_reason.is_empty(), bench.make.dry) {
        (true, _) => State::Cached,
        (false, true) => State::Stale,
        (false, false) => State::Computed,
    };
    bench.make.mark(
        task,
        state,
        by_reason.iter().map(|(reason, ids)| format!("{reason} ({})", some_of(ids))).collect(),
    );
}

/// Those that pass on the original, in order, each with how many tests run alike.
pub fn passing<'e>(tests: &[Test], entrants: &'e HashMap<Digest, Entrant<'e>>) -> Vec<(&'e Entrant<'e>, u32)> {
    let mut alike: HashMap<Digest, u32> = HashMap::new();
    tests.iter().for_each(|test| *alike.entry(test.key).or_default() += 1);
    let firsts = tests.iter().filter_map(|test| entrants.get(&test.key).zip(alike.remove(&test.key)));
    firsts.filter(|(entrant, _)| entrant.standing.value.baseline == Baseline::Pass).collect()
}
