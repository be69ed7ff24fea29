//! Runs programs against one test and judges them, with the checks that keep a verdict honest.

use super::baselines::{Entrant, Standing, Switching};
use super::bench::Bench;
use super::edition::ANY_FUNCTION;
use crate::compile::Control;
use crate::compile::row_of;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Subject;
use crate::model::Rate;
use crate::model::Verdict;
use crate::sandbox::{Access, Ending, Job, Limits, Outcome, Run, Start};
use crate::store::Read;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// A mutant may take this many times the original's steps or time, beyond a floor.
const SLOWDOWN: u32 = 10;
const LEAST_CPU: Duration = Duration::from_millis(250);
const LEAST_BLOCKED: Duration = Duration::from_secs(1);
/// So that the clock leaves room for a raised step limit.
const TIME_PER_STEP: f64 = 50e-9;
/// The original runs again after this many mutants.
const WITNESS_EVERY: usize = 64;
/// What a JVM may need beside its heap.
const JVM_BYTES: u64 = 1 << 30;

pub fn plain(program: Digest, limits: Limits) -> Run {
    Run { program: Some(program), control: Vec::new(), start: Start::Afresh, limits }
}

pub fn limits_of_original(bench: &Bench) -> Limits {
    let allowance = bench.subject.allowance;
    let of_links = bench.capture.iter().flat_map(|it| &it.products).flat_map(|it| it.texts()).map(|it| &it[..]);
    // A sanitizer reserves terabytes of addresses.
    let refuse_memory = bench.subject.java.is_none()
        && !bench.subject.flags().map(|it| it.as_bytes()).chain(of_links).any(|flag| flag.starts_with(b"-fsanitize="));
    let (overhead, output_bytes) = (bench.subject.java.as_ref().map_or(0, |_| JVM_BYTES), allowance.output_bytes);
    let memory_bytes = allowance.memory_bytes + overhead;
    Limits { cpu: allowance.timeout, blocked: allowance.timeout, memory_bytes, refuse_memory, output_bytes }
}

/// From how long the original computed, and waited.
pub fn limits_for_mutant(bench: &Bench, cpu: Duration, blocked: Duration) -> Limits {
    let for_steps = Duration::from_secs_f64(bench.subject.allowance.steps as f64 * TIME_PER_STEP);
    Limits {
        cpu: LEAST_CPU + cpu * SLOWDOWN + for_steps,
        blocked: LEAST_BLOCKED + blocked * SLOWDOWN,
        ..limits_of_original(bench)
    }
}

impl Standing {
    pub fn limits_of_mutant(&self, bench: &Bench) -> Limits {
        limits_for_mutant(bench, self.slowest, self.blocked)
    }

    pub fn step_limit(&self, subject: &Subject) -> u64 {
        // A thread may spin for as long as another is held up.
        if self.has_threads {
            return u64::MAX;
        }
        subject
            .allowance
            .steps
            .max(self.switching.as_ref().map_or(0, |switching| switching.steps).saturating_mul(SLOWDOWN.into()))
    }
}

pub struct Trial<'a> {
    bench: &'a Bench<'a>,
    pub entrant: &'a Entrant<'a>,
    /// Beyond the original's.
    accesses: BTreeSet<Access>,
    /// Each a slot, and a function that its run entered and the original's does not.
    pub detours: Vec<(u32, u32)>,
    /// The original has behaved otherwise than before, so no verdict of this test can be trusted.
    pub flaky: bool,
    /// Of a repeated test, for the rows that it kills.
    pub rates: Vec<Rate>,
    /// The seed of the delays in the runs under way.
    noise: u64,
}

impl<'a> Trial<'a> {
    pub fn new(bench: &'a Bench<'a>, entrant: &'a Entrant<'a>) -> Trial<'a> {
        Trial {
            bench,
            entrant,
            accesses: BTreeSet::new(),
            detours: Vec::new(),
            flaky: false,
            rates: Vec::new(),
            noise: 0,
        }
    }

    /// A verdict for each run. The `witness` is the original, run among them: a test whose outcome
    /// drifts, with the time of day for one, would otherwise kill everything.
    pub fn judge(&mut self, runs: &[Run], witness: &Run) -> Result<Vec<Verdict>> {
        let (mut verdicts, repeat) = (self.judge_once(runs, witness)?, self.entrant.test.repeat);
        let rate = |(run, verdict): (&Run, &Verdict)| {
            row_of(Control(&run.control).slot()).map(|row| Rate {
                row: row as u32,
                kills: verdict.is_kill().into(),
                runs: 1,
            })
        };
        let mut rates = Vec::from_iter(runs.iter().zip(&verdicts).map(rate));
        let mut latest = verdicts.clone();
        for turn in 1..repeat {
            // A kill ends the repeats where no rate is wanted, or where each would take the time limit or a new JVM.
            let is_dear = |it: Verdict| it.is_cut_off() || it == Verdict::Deadlock && self.bench.subject.java.is_some();
            let goes_on = |&it: &usize| latest[it] == Verdict::Survived || rates[it].is_some() && !is_dear(latest[it]);
            let going = Vec::from_iter((0..runs.len()).filter(goes_on).filter(|_| !self.flaky));
            self.noise = (self.bench.study.experiment.seed % (1 << 31)) << 20 | u64::from(turn);
            let again = self.judge_once(&Vec::from_iter(going.iter().map(|&it| runs[it].clone())), witness)?;
            for (index, verdict) in going.into_iter().zip(again) {
                latest[index] = verdict;
                verdicts[index] = if verdicts[index].is_kill() { verdicts[index] } else { verdict };
                if let Some(rate) = &mut rates[index] {
                    (rate.kills, rate.runs) = (rate.kills + u32::from(verdict.is_kill()), rate.runs + 1);
                }
            }
        }
        self.noise = 0;
        self.rates.extend(rates.into_iter().flatten().filter(|it| repeat > 1 && it.kills > 0));
        Ok(verdicts)
    }

    fn judge_once(&mut self, runs: &[Run], witness: &Run) -> Result<Vec<Verdict>> {
        let all: Vec<Run> = runs.chunks(WITNESS_EVERY).flat_map(|some| some.iter().chain([witness])).cloned().collect();
        let entrant = self.entrant;
        self.bench.study.process_runs.fetch_add(runs.len() as u64, Ordering::Relaxed);
        let judge = |outcome: &Outcome| entrant.test.oracle.judge(&entrant.standing.value.behaviour, outcome);
        let outcomes = self.outcomes(all, &[])?;
        for (run, outcome) in
            runs.iter().zip(outcomes.chunks(WITNESS_EVERY + 1).flat_map(|some| &some[..some.len() - 1]))
        {
            let (slot, control) = (Control(&run.control).slot(), Control(&outcome.control));
            match entrant.standing.value.switching.as_ref().filter(|_| control.attached()) {
                Some(Switching { functions, .. }) => {
                    let unusual = control.flags_set().filter(|it| functions.binary_search(it).is_err());
                    self.detours.extend(unusual.map(|function| (slot, function)));
                }
                None if entrant.runs_the_program() => self.detours.push((slot, ANY_FUNCTION)),
                None => {}
            }
        }
        let verdicts: Vec<Verdict> = outcomes.iter().map(judge).collect();
        let groups = verdicts.chunks(WITNESS_EVERY + 1).filter_map(<[Verdict]>::split_last);
        let has_drifted = groups.clone().any(|(witness, _)| *witness != Verdict::Survived);
        // It may be the JVM that has changed, and not the test.
        if has_drifted && witness.start == Start::Warm && self.noise == 0 {
            let afresh = |run: &Run| Run { start: Start::Afresh, ..run.clone() };
            return self.judge_once(&Vec::from_iter(runs.iter().map(afresh)), &afresh(witness));
        }
        self.flaky |= has_drifted;
        Ok(groups.flat_map(|(_, mutants)| mutants).copied().collect())
    }

    /// With whatever a clock has ended run once more. Every run finds the `appendix` in its control file.
    pub fn outcomes(&mut self, runs: Vec<Run>, appendix: &[u8]) -> Result<Vec<Outcome>> {
        let is_counted = |run: &Run| !run.control.is_empty() && !self.bench.reference();
        let firsts = runs.iter().map(|run| if is_counted(run) { with_less_cpu(run.clone()) } else { run.clone() });
        let counted: Vec<bool> = runs.iter().map(is_counted).collect();
        let mut outcomes = self.run(firsts.collect(), appendix)?;
        for ((outcome, run), is_counted) in outcomes.iter_mut().zip(runs).zip(counted) {
            if needs_confirming(outcome, is_counted) {
                *outcome = self.run(vec![with_more_time(run)], appendix)?.remove(0);
            }
        }
        Ok(outcomes)
    }

    /// The CPU time that a run with counted steps gets at first.
    pub fn first_try(&self) -> Duration {
        less_cpu(self.entrant.standing.value.limits_of_mutant(self.bench).cpu)
    }

    pub fn note<'n>(&mut self, accesses: impl IntoIterator<Item = &'n Access>) {
        let known = &self.entrant.standing.reads;
        let is_new = |access: &&Access| known.binary_search_by(|read| read.access.cmp(access)).is_err();
        self.accesses.extend(accesses.into_iter().filter(is_new).cloned());
    }

    /// What the original read, and all that these runs did.
    pub fn reads(self) -> Vec<Arc<Read>> {
        let new = self.bench.make.inputs.record(self.accesses);
        self.entrant.standing.reads.iter().cloned().chain(new.into_iter().map(Arc::new)).collect()
    }

    fn run(&mut self, runs: Vec<Run>, appendix: &[u8]) -> Result<Vec<Outcome>> {
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let test = self.entrant.test;
        let mut job = Job { appendix: appendix.to_vec(), noise: self.noise, ..test.job(runs) };
        if self.noise != 0 && self.entrant.standing.value.has_threads && !test.launch.is_sanitised {
            self.entrant.programs.preload_noise(&mut job)?;
        }
        let report = self.bench.run(test, &job)?;
        self.note(&report.accesses);
        Ok(report.outcomes)
    }
}

/// Most runs that spin without steps do so for ever, so only the second try gets all the time.
fn less_cpu(limit: Duration) -> Duration {
    limit - LEAST_CPU * 4 / 5
}

fn with_less_cpu(run: Run) -> Run {
    Run { limits: Limits { cpu: less_cpu(run.limits.cpu), ..run.limits }, ..run }
}

/// Twice the part that grows with the original's time.
fn with_more_time(run: Run) -> Run {
    Run { limits: Limits { cpu: run.limits.cpu * 2 - LEAST_CPU, blocked: run.limits.blocked * 2, ..run.limits }, ..run }
}

/// A clock has ended the run as a backstop, or perhaps the kernel has when memory ran short.
/// Where no steps are counted, CPU time is the limit itself, and load does not stretch it.
fn needs_confirming(outcome: &Outcome, is_counted: bool) -> bool {
    match outcome.ending {
        Ending::Blocked | Ending::Signal(libc::SIGKILL) => true,
        Ending::OutOfCpu => is_counted,
        _ => false,
    }
}
