//! How each test stands with the original: its oracle, its cost, its coverage, and how the schemata can serve it.

use super::batches::{MOST_INHERITED, work_in_pool};
use super::bench::Bench;
use super::fleet::{self, Fleet};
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
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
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
    /// That measured it.
    pub machine: String,
    /// The most that any run of the original computed, and waited.
    pub slowest: Duration,
    pub blocked: Duration,
    pub runs_the_program: bool,
    /// Its next run may then go another way, and take any number of steps.
    pub has_threads: bool,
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
    pub programs: &'a Programs<'a>,
    pub standing: Item<Standing>,
}

impl Entrant<'_> {
    /// Whether two runs of it on one mutant may differ.
    pub fn may_vary(&self) -> bool {
        self.standing.value.has_threads || self.test.repeat > 1
    }

    pub fn runs_the_program(&self) -> bool {
        self.standing.value.runs_the_program
    }
}

/// The tests that have a standing, by key, and why the others have none. Only a dry run leaves any.
/// `strays` are the keys of the tests that need more than their own program; those found here are added.
pub fn establish<'a>(
    bench: &Bench,
    fleet: &'a Fleet,
    tests: &'a [Test],
    strays: &mut HashSet<Digest>,
) -> Result<(HashMap<Digest, Entrant<'a>>, Missing<'a>)> {
    let target = |test: &'a Test| test.program.as_ref().filter(|_| !strays.contains(&test.key));
    fleet.ready(bench, BTreeSet::from_iter(tests.iter().map(target)))?;
    let (mut seen, mut groups) = (HashSet::new(), BTreeMap::<_, (&Programs, Vec<&Test>)>::new());
    for (test, programs) in
        tests.iter().filter(|test| seen.insert(test.key)).map(|test| (test, fleet.get(target(test))))
    {
        groups.entry(&programs.name).or_insert((programs, Vec::new())).1.push(test);
    }
    let known = Mutex::new(HashMap::new());
    let enter = |test: &'a Test, programs: &'a Programs, standing: Item<Standing>| {
        known.lock().unwrap().entry(test.key).or_insert(Entrant { test, programs, standing });
    };
    let mut unmeasured = Vec::new();
    for (programs, tests) in groups.into_values() {
        let by_key: HashMap<Digest, &Test> = tests.iter().map(|&test| (test.key, test)).collect();
        let found = move |standing: Item<Standing>| enter(by_key[&standing.key], programs, standing);
        let lacking =
            || Vec::from_iter(tests.iter().copied().filter(|test| !known.lock().unwrap().contains_key(&test.key)));
        let (keys, name) =
            (HashSet::<Digest>::from_iter(tests.iter().map(|test| test.key)), programs.share_of(stages::BASELINE));
        let ledger = Ledger::open(bench.make, &name, recipe(&programs.recipe), |key| keys.contains(&key), &found);
        let inherited = inherit(bench, programs, &lacking());
        if !bench.make.dry {
            inherited.chunks(MOST_INHERITED).try_for_each(|items| ledger.add(items))?;
        }
        inherited.into_iter().for_each(&found);
        unmeasured.push((programs, lacking(), ledger, found));
    }
    let whys =
        unmeasured.iter().flat_map(|(_, tests, ledger, _)| tests.iter().map(|&it| (it, ledger.why_missing(it.key))));
    let missing = Missing(whys.collect());
    missing.mark(bench, stages::BASELINE, "a new or edited test", |_| true);
    unmeasured.retain(|(_, tests, ..)| !bench.make.dry && !tests.is_empty());
    fleet::instrument(bench, unmeasured.iter().map(|(programs, ..)| *programs))?;
    bench.begin("tests on the original", missing.0.len());
    let spare_time = TIME_FOR_REPEATS / missing.0.len().max(1) as u32;
    for (programs, tests, ledger, found) in unmeasured {
        let begin = |&test| Measuring::begin(bench, programs, test, spare_time).inspect(|_| bench.advance(1));
        work_in_pool(&ledger, &tests, usize::MAX, begin, |begun| measuring::finish(bench, programs, begun), found)?;
    }
    let known = known.into_inner().unwrap();
    let before = strays.len();
    strays.extend(known.values().filter(|it| it.programs.is_too_narrow_for(&it.standing.reads)).map(|it| it.test.key));
    if strays.len() > before { establish(bench, fleet, tests, strays) } else { Ok((known, missing)) }
}

fn recipe(of_programs: &Recipe) -> Recipe {
    Recipe::new("baseline", 5).including(of_programs)
}

/// The standings of these tests that follow from those under the last run's code.
fn inherit(bench: &Bench, programs: &Programs, tests: &[&Test]) -> Vec<Item<Standing>> {
    let Some(heritage) = programs.heritage.as_ref().filter(|_| !tests.is_empty()) else { return Vec::new() };
    let (by_key, mut items) = (HashMap::<Digest, &Test>::from_iter(tests.iter().map(|&it| (it.key, it))), Vec::new());
    Ledger::read(
        bench.make,
        recipe(&heritage.recipe).key(),
        |key| by_key.contains_key(&key),
        |Item { key, reads, value }| {
            items.extend(heritage.standing(programs, by_key[&key], value).map(|value| Item { key, reads, value }));
        },
    );
    items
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
