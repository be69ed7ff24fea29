//! Runs tests on the original, plain and instrumented, to find their standing.

use super::baselines::{Standing, Switching};
use super::bench::Bench;
use super::programs::Programs;
use super::reach::Probes;
use super::resident::keeping;
use super::trial::{limits_of_original, plain};
use crate::compile::{Control, ORIGINAL_SLOT, SENTINEL_SLOT};
use crate::error::{Error, Result};
use crate::graph::Item;
use crate::model::{Baseline, Reach, Verdict};
use crate::sandbox::{Access, Ending, Job, Limits, Outcome, Pass, Run, Start};
use crate::suite::junit;
use crate::suite::{Oracle, Test};
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

/// How often the plain original runs again, to show whether a test is flaky: more where that is quick.
const REPEATS: RangeInclusive<usize> = 2..=12;
/// A later run shows what is not put back, such as the offset of a file that a server holds open.
const SWITCHING_TRIAL: [u32; 3] = [ORIGINAL_SLOT, SENTINEL_SLOT, ORIGINAL_SLOT];
/// The observers of infection are given up if they make a run this many times slower.
const OBSERVERS_SLOWDOWN: u32 = 50;

pub struct Measuring<'a> {
    bench: &'a Bench<'a>,
    programs: &'a Programs<'a>,
    test: &'a Test,
    original: Run,
    standing: Standing,
    accesses: BTreeSet<Access>,
    knows_reach: bool,
    has_differed: bool,
    /// For its turn in a sweep.
    is_waiting: bool,
}

/// Tries those that wait in resident programs, and the usual ways where that fails.
pub fn finish(bench: &Bench, programs: &Programs, mut begun: Vec<Measuring>) -> Result<Vec<Item<Standing>>> {
    let mut waiting = Vec::from_iter(begun.iter_mut().filter(|it| it.is_waiting));
    if let Some(schemata) = programs.schemata().filter(|_| !waiting.is_empty()) {
        let pass = |program, flags, slots: &[u32]| Pass {
            program,
            flags,
            stays: (0..waiting.len()).map(|visit| (visit, slots.to_vec())).collect(),
        };
        let switched = pass(schemata.program, programs.flags(), &SWITCHING_TRIAL);
        let probed = programs.probes().into_iter().map(|probes| pass(probes.program, probes.flags(), &[ORIGINAL_SLOT]));
        let visits = waiting.iter().map(|it| keeping(it.test, it.time_for_observers())).collect();
        let swept = bench.sweep(visits, [switched].into_iter().chain(probed).collect())?;
        for (visit, it) in waiting.iter_mut().enumerate() {
            it.accesses.extend(swept.accesses[visit].iter().chain(&swept.common_accesses).cloned());
            it.take_resident_runs(
                &swept.stays[0][visit].outcomes,
                swept.stays.get(1).map(|it| &it[visit].outcomes[..]),
            );
        }
    }
    waiting.into_iter().try_for_each(Measuring::try_the_instruments)?;
    let item = |mut it: Measuring| {
        let Standing { reach, switching, runs_the_program, has_threads, .. } = &mut it.standing;
        // The next run of such a test may go another way.
        if (it.test.repeat > 1 || *has_threads) && *runs_the_program {
            reach.suspected.insert_range(..);
        }
        // A sanitizer also minds how a value comes about.
        if it.test.launch.is_sanitised {
            reach.suspected.union_with(&reach.reached);
        }
        reach.sets_mut().into_iter().for_each(|set| set.intersect_with(&programs.rows));
        if let Some(Switching { functions, .. }) = switching {
            functions.extend(programs.unmarked());
            if bench.subject.java.is_some() {
                add_the_method_of(it.test, programs, functions);
            }
        }
        let reads = bench.make.inputs.record(it.accesses).into_iter().map(Arc::new).collect();
        Item { key: it.test.key, reads, value: it.standing }
    };
    Ok(begun.into_iter().map(item).collect())
}

/// A case that is skipped has not entered its method, but depends on the annotations there.
fn add_the_method_of(test: &Test, programs: &Programs, entered: &mut Vec<u32>) {
    let Some(method) = test.case.as_deref().map(junit::method_of) else { return };
    let named = (0..).zip(&programs.anatomy.functions).filter(|(_, it)| it.name.rsplit('.').next() == Some(method));
    let named = Vec::from_iter(named.map(|(flag, _)| flag));
    if !named.iter().any(|flag| entered.contains(flag)) {
        entered.extend(named);
        entered.sort_unstable();
    }
}

impl<'a> Measuring<'a> {
    pub fn begin(bench: &'a Bench, programs: &'a Programs, test: &'a Test, spare_time: Duration) -> Result<Self> {
        let original = plain(programs.original, limits_of_original(bench));
        let job = Job { keep_output: test.oracle == Oracle::ExitsZero, ..test.job(vec![original.clone()]) };
        let mut report = bench.run(test, &job)?;
        let (first, rows) = (report.outcomes.remove(0), programs.sources.catalogue.rows.len());
        let standing = Standing {
            baseline: Baseline::Pass,
            behaviour: test.oracle.learn(&first).unwrap_or_default(),
            cost: first.cpu,
            machine: crate::toolchain::machine().to_owned(),
            slowest: first.cpu,
            blocked: first.blocked,
            runs_the_program: report.used_program,
            has_threads: report.has_threads,
            reach: if report.used_program { Reach::unknown(rows) } else { Reach::nothing(rows) },
            switching: None,
        };
        let (accesses, knows_reach) = (report.accesses.into_iter().collect(), !report.used_program);
        let mut it = Measuring {
            bench,
            programs,
            test,
            original,
            standing,
            accesses,
            knows_reach,
            has_differed: false,
            is_waiting: false,
        };
        let affordable = spare_time.div_duration_f64(first.cpu + first.blocked) as usize;
        let repeats = affordable.clamp(*REPEATS.start(), *REPEATS.end());
        let is_java = bench.subject.java.is_some();
        if test.oracle.learn(&first).is_none() {
            it.standing.baseline = it.confirm_failure(&first, repeats)?;
        } else if programs.schemata().is_some() && is_java {
            // The runs in a warm JVM will be its repeats.
            if it.repeats_itself(affordable.min(repeats))? {
                it.try_the_instruments()?;
            }
        } else if programs.schemata().is_some() && it.can_be_served() && !it.standing.has_threads {
            // The resident runs will be its repeats.
            it.is_waiting = it.repeats_itself(affordable.min(repeats))?;
        } else if it.repeats_itself(repeats.max(if is_java { 0 } else { test.repeat as usize }))? {
            it.try_the_instruments()?;
        }
        Ok(it)
    }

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

    /// Marks the test as flaky if not.
    fn repeats_itself(&mut self, repeats: usize) -> Result<bool> {
        let again = if repeats > 0 { self.run(vec![self.original.clone(); repeats])? } else { Vec::new() };
        self.standing.cost = again.iter().map(|run| run.cpu).fold(self.standing.cost, Duration::min);
        if !again.iter().all(|run| self.agrees(run)) {
            self.standing.baseline = Baseline::Flaky;
        }
        Ok(self.standing.baseline == Baseline::Pass)
    }

    fn take_resident_runs(&mut self, switched: &[Outcome], probed: Option<&[Outcome]>) {
        if let [off, on, again] = switched
            && self.agrees(off)
            && self.agrees(again)
        {
            self.standing.switching =
                switching(off, on, Start::Rewound).map(|it| Switching { is_resident: true, ..it });
        }
        if let (Some(probes), Some([run])) = (self.programs.probes(), probed)
            && self.agrees(run)
        {
            (self.standing.reach, self.knows_reach) = (probes.read(&run.control, true), true);
        }
    }

    /// An instrumented run that differs is held against the instruments only if the plain original never does.
    fn try_the_instruments(&mut self) -> Result<()> {
        if let Some(probes) = self.programs.probes().filter(|_| !self.knows_reach) {
            self.find_reach(probes)?;
        }
        if self.standing.switching.is_none() {
            self.try_switching()?;
        }
        if self.has_differed {
            self.repeats_itself(*REPEATS.end())?;
        }
        Ok(())
    }

    /// Whether a waiting copy of the program can start its runs.
    fn can_be_served(&self) -> bool {
        self.test.starts_the_program() && self.test.repeat == 1 && !self.test.launch.is_sanitised
    }

    /// The quickest first.
    fn starts(&self) -> &'static [Start] {
        match self.bench.subject.java {
            Some(_) if self.test.starts_the_program() && !self.bench.reference() => &[Start::Warm, Start::Afresh],
            None if self.can_be_served() => &[Start::Rewound, Start::Forked, Start::Afresh],
            _ => &[Start::Afresh],
        }
    }

    fn time_for_observers(&self) -> Duration {
        self.original.limits.cpu.min(Duration::from_secs(1) + self.standing.slowest * OBSERVERS_SLOWDOWN)
    }

    fn find_reach(&mut self, probes: &Probes) -> Result<()> {
        let first = if self.starts()[0] == Start::Warm { Start::Warm } else { Start::Afresh };
        let tries = [
            (ORIGINAL_SLOT, self.time_for_observers(), first),
            (SENTINEL_SLOT, self.original.limits.cpu, Start::Afresh),
        ];
        for (slot, cpu, start) in tries {
            let (control, limits) = (Control::unlimited(slot, probes.flags()), Limits { cpu, ..self.original.limits });
            // Its time says nothing of what a mutant needs.
            let slowest = self.standing.slowest;
            let run = self.run(vec![Run { program: Some(probes.program), control, limits, start }])?.remove(0);
            self.standing.slowest = slowest;
            if self.works_instrumented(&run) {
                self.standing.reach = probes.read(&run.control, slot == ORIGINAL_SLOT);
                break;
            }
        }
        Ok(())
    }

    fn try_switching(&mut self) -> Result<()> {
        let Some(schemata) = self.programs.schemata() else { return Ok(()) };
        let flags = self.programs.flags();
        for &start in self.starts() {
            let run = |slot| Run {
                program: Some(schemata.program),
                control: Control::unlimited(slot, flags),
                start,
                // The sentinel ends the program, and a script may then wait for ever.
                limits: if slot == SENTINEL_SLOT {
                    self.standing.limits_of_mutant(self.bench)
                } else {
                    self.original.limits
                },
            };
            let runs = self.run(SWITCHING_TRIAL.map(run).into())?;
            if self.works_instrumented(&runs[0]) && self.works_instrumented(&runs[2]) && runs[0].start == start {
                self.standing.switching = switching(&runs[0], &runs[1], start);
            }
            if self.standing.switching.is_some() {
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
        self.agrees(run) && (Control(&run.control).attached() || !self.standing.runs_the_program)
    }

    fn run(&mut self, runs: Vec<Run>) -> Result<Vec<Outcome>> {
        let report = self.bench.run(self.test, &self.test.job(runs))?;
        self.standing.has_threads |=
            report.has_threads || report.outcomes.iter().any(|it| Control(&it.control).has_threads());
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

/// Nothing if the sentinel has not gone off, although the run enters the program's code.
fn switching(off: &Outcome, on: &Outcome, start: Start) -> Option<Switching> {
    let (steps, functions) = (Control(&off.control).steps(), Control(&off.control).flags_set().collect());
    (steps == 0 || Control(&on.control).met_sentinel()).then_some(Switching {
        steps,
        functions,
        is_resident: false,
        start,
    })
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
