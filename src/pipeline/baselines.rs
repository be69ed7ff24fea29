//! Runs each test on the original: its oracle, its cost, its coverage, and whether the schemata can serve it.

use super::batches::work_through;
use super::bench::Bench;
use super::programs::{Probes, Programs};
use super::stages;
use super::trial::{limits_of_original, plain};
use crate::compile::Control;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Item, Ledger, Recipe, State};
use crate::model::{Baseline, Verdict};
use crate::sandbox::{Access, Ending, Job, Outcome, Run, Start};
use crate::suite::{Behaviour, Oracle, Test};
use crate::wording::some_of;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How often the original runs again, to show whether a test is flaky: more where that is quick.
const REPEATS: RangeInclusive<usize> = 2..=12;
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
    pub reach: Reach,
    /// Nothing if the schemata did not behave as the original, or could not be switched.
    pub switching: Option<Switching>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Switching {
    /// That the original takes.
    pub steps: u64,
    /// The quickest way to start a run that has been seen to work.
    pub start: Start,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Reach {
    /// The test never touches the program.
    Nothing,
    /// The probes that it hits, in order.
    Probes(Vec<u32>),
    /// The probed program did not behave as the original, so any mutant may matter.
    Unknown,
}

/// The first of the tests that run alike, with their standing.
pub struct Entrant<'a> {
    pub test: &'a Test,
    pub standing: Item<Standing>,
}

impl Entrant<'_> {
    pub fn runs_the_program(&self) -> bool {
        self.standing.value.reach != Reach::Nothing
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
    let recipe = Recipe::new("baseline", 1).including(&programs.recipe);
    let ledger = Ledger::open(bench.make, stages::BASELINE, recipe, |key| by_key.contains_key(&key), found);
    let mut seen: HashSet<Digest> = known.lock().unwrap().keys().copied().collect();
    let to_run: Vec<&Test> = tests.iter().filter(|test| seen.insert(test.key)).collect();
    let missing = Missing(to_run.iter().map(|&test| (test, ledger.why_missing(test.key))).collect());
    missing.mark(bench, stages::BASELINE, "a new or edited test", |_| true);
    if !bench.make.dry {
        bench.begin("tests on the original", to_run.len());
        let spare_time = TIME_FOR_REPEATS / to_run.len().max(1) as u32;
        let work = |test: &&Test| measure(bench, programs, test, spare_time).inspect(|_| bench.advance(1));
        work_through(&ledger, &to_run, work, found)?;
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

fn measure(bench: &Bench, programs: &Programs, test: &Test, spare_time: Duration) -> Result<Item<Standing>> {
    let original = plain(programs.original, limits_of_original(bench.subject));
    let job = Job { keep_output: test.oracle == Oracle::ExitsZero, ..test.job(vec![original.clone()]) };
    let mut report = bench.run(test, &job)?;
    let first = report.outcomes.remove(0);
    let standing = Standing {
        baseline: Baseline::Pass,
        behaviour: test.oracle.learn(&first).unwrap_or_default(),
        cost: first.cpu,
        slowest: first.cpu,
        blocked: first.blocked,
        reach: if report.used_program { Reach::Unknown } else { Reach::Nothing },
        switching: None,
    };
    let mut it = Measuring {
        bench,
        test,
        original,
        standing,
        accesses: report.accesses.into_iter().collect(),
        has_differed: false,
    };
    let affordable = spare_time.div_duration_f64(first.cpu + first.blocked) as usize;
    let repeats = affordable.clamp(*REPEATS.start(), *REPEATS.end());
    if test.oracle.learn(&first).is_none() {
        it.standing.baseline = it.confirm_failure(&first, repeats)?;
    } else if !it.repeats_itself(repeats)? || !it.is_steady_under_instruments(programs)? {
        it.standing.baseline = Baseline::Flaky;
    }
    let reads = bench.make.inputs.record(it.accesses).into_iter().map(Arc::new).collect();
    Ok(Item { key: test.key, reads, value: it.standing })
}

struct Measuring<'a> {
    bench: &'a Bench<'a>,
    test: &'a Test,
    original: Run,
    standing: Standing,
    accesses: BTreeSet<Access>,
    has_differed: bool,
}

impl Measuring<'_> {
    fn confirm_failure(&mut self, first: &Outcome, repeats: usize) -> Result<Baseline> {
        let is_quick = matches!(first.ending, Ending::Exit(_) | Ending::Signal(_));
        let again = if is_quick { self.run(vec![self.original.clone(); repeats])? } else { Vec::new() };
        let sometimes_passes = again.iter().any(|outcome| self.test.oracle.learn(outcome).is_some());
        if sometimes_passes && first.ending == Ending::Signal(libc::SIGKILL) {
            let id = &self.test.id;
            return Err(Error::Setup(format!("the test {id} was killed from outside; is the machine out of memory?")));
        }
        Ok(if sometimes_passes { Baseline::Flaky } else { Baseline::Fail(failure(first)) })
    }

    fn repeats_itself(&mut self, repeats: usize) -> Result<bool> {
        let again = self.run(vec![self.original.clone(); repeats])?;
        self.standing.cost = again.iter().map(|run| run.cpu).fold(self.standing.cost, Duration::min);
        Ok(again.iter().all(|run| self.agrees(run)))
    }

    /// An instrumented run that differs is held against the instruments only if the plain original never does.
    fn is_steady_under_instruments(&mut self, programs: &Programs) -> Result<bool> {
        programs.probes.iter().try_for_each(|probes| self.find_reach(probes))?;
        programs.schemata.iter().try_for_each(|schemata| self.try_switching(schemata.program))?;
        if self.has_differed { self.repeats_itself(*REPEATS.end()) } else { Ok(true) }
    }

    fn find_reach(&mut self, probes: &Probes) -> Result<()> {
        let probed = Run { program: Some(probes.program), control: Control::original(probes.count), ..self.original };
        let run = self.run(vec![probed])?.remove(0);
        if self.standing.reach == Reach::Unknown && self.works_instrumented(&run) {
            self.standing.reach = Reach::Probes(Control(&run.control).probes_hit().map(|probe| probe as u32).collect());
        }
        Ok(())
    }

    /// With nothing on, the schemata must behave as the original; and the sentinel must go off.
    fn try_switching(&mut self, schemata: Digest) -> Result<()> {
        let starts = [Start::Rewound, Start::Forked, Start::Afresh];
        for start in starts.into_iter().filter(|&start| start == Start::Afresh || self.test.starts_the_program()) {
            let with = |control| Run { program: Some(schemata), control, start, ..self.original };
            // The sentinel ends the program, and a script may then wait for ever.
            let sentinel =
                Run { limits: self.standing.limits_of_mutant(self.bench.subject), ..with(Control::sentinel()) };
            // A later run shows what a server fails to put back, such as the offset of a file that it holds open.
            let runs = self.run(vec![with(Control::original(0)), sentinel, with(Control::original(0))])?;
            let (off, on, again) = (&runs[0], Control(&runs[1].control), &runs[2]);
            let steps = Control(&off.control).steps();
            let is_faithful = self.works_instrumented(off) && self.works_instrumented(again);
            if off.start == start && is_faithful && (steps == 0 || on.met_sentinel()) {
                self.standing.switching = Some(Switching { steps, start });
                break;
            }
        }
        Ok(())
    }

    fn agrees(&self, run: &Outcome) -> bool {
        self.test.oracle.judge(&self.standing.behaviour, run) == Verdict::Survived
    }

    fn works_instrumented(&mut self, run: &Outcome) -> bool {
        self.has_differed |= !self.agrees(run);
        self.agrees(run) && (Control(&run.control).attached() || self.standing.reach == Reach::Nothing)
    }

    fn run(&mut self, runs: Vec<Run>) -> Result<Vec<Outcome>> {
        let report = self.bench.run(self.test, &self.test.job(runs))?;
        self.accesses.extend(report.accesses);
        for run in &report.outcomes {
            if self.agrees(run) {
                self.standing.slowest = self.standing.slowest.max(run.cpu);
                self.standing.blocked = self.standing.blocked.max(run.blocked);
            }
        }
        Ok(report.outcomes)
    }
}

fn failure(outcome: &Outcome) -> String {
    let said = [&outcome.stderr, &outcome.stdout]
        .into_iter()
        .find_map(|stream| stream.bytes.lines().rfind(|line| !line.trim().is_empty()));
    match (&outcome.ending, said) {
        (Ending::NotStarted(reason), _) => reason.clone(),
        (ending, Some(line)) => format!("it {ending}: {}", line.chars().take(200).collect::<String>()),
        (ending, None) => format!("it {ending}"),
    }
}
