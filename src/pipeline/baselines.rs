//! Runs each test on the original: its oracle, its cost, its coverage, and whether the schemata can serve it.

use super::batches::work_through;
use super::bench::Bench;
use super::programs::Programs;
use super::stages;
use super::trial::{limits_of_original, plain};
use crate::compile::Control;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Item, Ledger, Recipe, State};
use crate::model::{Baseline, Verdict};
use crate::sandbox::{Ending, Job, Outcome, Run};
use crate::suite::{Behaviour, Oracle, Test};
use crate::wording::some_of;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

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
    pub steps: Option<u64>,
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

/// The tests that have a standing, by key, and why the others have none. Only a dry run leaves any.
pub fn establish<'a>(
    bench: &Bench,
    programs: &Programs,
    tests: &'a [Test],
) -> Result<(HashMap<Digest, Entrant<'a>>, Missing<'a>)> {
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
        work_through(&ledger, &to_run, |test| measure(bench, programs, test).inspect(|_| bench.advance(1)), found)?;
    }
    Ok((known.into_inner().unwrap(), missing))
}

/// Tests whose results are not in the cache, each with what changed.
pub struct Missing<'a>(pub Vec<(&'a Test, Vec<String>)>);

impl Missing<'_> {
    /// Sets a task's state, with the tests grouped by reason. `otherwise` is the reason where nothing changed.
    pub fn mark(&self, bench: &Bench, task: &str, otherwise: &str, belongs: impl Fn(&Test) -> bool) {
        let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (test, changes) in self.0.iter().filter(|(test, _)| belongs(test)) {
            for reason in changes.iter().map(String::as_str).chain(changes.is_empty().then_some(otherwise)) {
                by_reason.entry(reason).or_default().push(&test.id);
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
            by_reason.iter().map(|(reason, tests)| format!("{reason} ({})", some_of(tests))).collect(),
        );
    }
}

fn measure(bench: &Bench, programs: &Programs, test: &Test) -> Result<Item<Standing>> {
    let limits = limits_of_original(bench.subject);
    let original = plain(programs.original, limits);
    let mut report =
        bench.run(test, &Job { keep_output: test.oracle == Oracle::ExitsZero, ..test.job(vec![original.clone()]) })?;
    let first = report.outcomes.remove(0);
    let mut standing = Standing {
        baseline: Baseline::Pass,
        behaviour: Behaviour::default(),
        cost: first.cpu,
        slowest: first.cpu,
        blocked: first.blocked,
        reach: Reach::Unknown,
        steps: None,
    };
    match test.oracle.learn(&first) {
        None if first.ending == Ending::Signal(libc::SIGKILL) => {
            return Err(Error::Setup(format!(
                "something outside mutmake killed the test {}; is the machine out of memory?",
                test.id
            )));
        }
        None if matches!(first.ending, Ending::Exit(_) | Ending::Signal(_)) => {
            let again = bench.run(test, &test.job(vec![original; 2]))?;
            let sometimes_passes = again.outcomes.iter().any(|outcome| test.oracle.learn(outcome).is_some());
            standing.baseline = if sometimes_passes { Baseline::Flaky } else { Baseline::Fail(failure(&first)) };
            report.accesses.extend(again.accesses);
        }
        None => standing.baseline = Baseline::Fail(failure(&first)),
        Some(behaviour) => {
            standing.behaviour = behaviour;
            let instrumented = |program, control, forked| Run { program: Some(program), control, forked, limits };
            let forked = test.starts_the_program();
            let mut runs = vec![original; 2];
            runs.extend(
                programs
                    .probes
                    .iter()
                    .map(|probes| instrumented(probes.program, Control::original(probes.count), false)),
            );
            if let Some(schemata) = &programs.schemata {
                runs.extend(
                    [Control::original(0), Control::sentinel()]
                        .map(|control| instrumented(schemata.program, control, forked)),
                );
            }
            let again = bench.run(test, &test.job(runs))?;
            standing.check(test, programs, &again.outcomes, report.used_program);
            report.accesses.extend(again.accesses);
        }
    }
    report.accesses.sort();
    report.accesses.dedup();
    Ok(Item {
        key: test.key,
        reads: bench.make.inputs.record(report.accesses).into_iter().map(Arc::new).collect(),
        value: standing,
    })
}

impl Standing {
    /// Takes in two more plain runs, the probed run, and the schemata's with nothing and with the sentinel on.
    fn check(&mut self, test: &Test, programs: &Programs, outcomes: &[Outcome], used_program: bool) {
        let behaviour = self.behaviour.clone();
        let agrees = |outcome: &Outcome| test.oracle.judge(&behaviour, outcome) == Verdict::Survived;
        let (repeats, rest) = outcomes.split_at(2);
        let (probed, switched) = rest.split_at(usize::from(programs.probes.is_some()));
        if !repeats.iter().all(agrees) {
            self.baseline = Baseline::Flaky;
        }
        self.cost = repeats.iter().map(|run| run.cpu).fold(self.cost, Duration::min);
        for run in repeats.iter().chain(probed).chain(switched.first()).filter(|run| agrees(run)) {
            (self.slowest, self.blocked) = (self.slowest.max(run.cpu), self.blocked.max(run.blocked));
        }
        let works = |run: &Outcome| agrees(run) && (Control(&run.control).attached() || !used_program);
        self.reach = match probed {
            _ if !used_program => Reach::Nothing,
            [run] if works(run) => {
                Reach::Probes(Control(&run.control).probes_hit().map(|probe| probe as u32).collect())
            }
            _ => Reach::Unknown,
        };
        if let [off, on] = switched {
            let steps = Control(&off.control).steps();
            self.steps = (works(off) && (steps == 0 || Control(&on.control).met_sentinel())).then_some(steps);
        }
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
