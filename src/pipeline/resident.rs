//! Runs many tests on many versions of a program with one process for each build.
//!
//! The original runs first, which gives the output to expect, and last, which shows that nothing has drifted.

use super::baselines::Entrant;
use super::bench::Bench;
use super::trial::{Trial, limits_for_mutant};
use crate::compile::ORIGINAL_SLOT;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Compared;
use crate::model::Verdict;
use crate::sandbox::{Outcome, Pass, Stay, Sweep, Swept, Treatment, Visit};
use crate::suite::Test;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

const STREAMS: [Compared; 2] = [Compared::Stdout, Compared::Stderr];
/// No resident run pays for starting a process, which takes less than this.
const START_TIME: Duration = Duration::from_millis(2);

/// A program, and the slots to run on it.
pub type Errand = (Digest, Vec<u32>);

/// A stay that is asked for: its visit, where its verdicts start among that visit's, and its slots.
type Booking<'a> = (usize, usize, &'a [u32]);

/// A visit whose runs' outcomes are all wanted.
pub fn keeping(test: &Test, cpu: Duration) -> Visit {
    Visit {
        launch: test.launch.clone(),
        streams: STREAMS.map(|stream| if test.oracle.compares(stream) { Treatment::Kept } else { Treatment::Ignored }),
        keeps_runs: true,
        usual_flags: Vec::new(),
        usual_steps: u64::MAX,
        steps: u64::MAX,
        cpu,
    }
}

impl Entrant<'_> {
    pub fn is_resident(&self) -> bool {
        self.standing.value.switching.as_ref().is_some_and(|switching| switching.is_resident)
    }

    /// Roughly what one run on a mutant takes.
    pub fn time_of_a_run(&self) -> Duration {
        let standing = &self.standing.value;
        match standing.switching.as_ref().filter(|switching| switching.is_resident) {
            Some(it) => {
                Duration::from_nanos(it.steps.saturating_mul(15).saturating_add(3000))
                    + standing.cost.saturating_sub(START_TIME)
            }
            None => standing.cost + standing.blocked,
        }
    }
}

impl Bench<'_> {
    pub fn sweep(&self, visits: Vec<Visit>, passes: Vec<Pass>) -> Result<Swept> {
        let limits = limits_for_mutant(self, Duration::ZERO, Duration::ZERO);
        self.run_sweep(&Sweep { visits, passes, limits })
    }
}

/// For each trial, a verdict for each slot of each of its errands, or nothing where the run needs a process.
/// All are of one target.
pub fn judge(bench: &Bench, trials: &mut [Trial], errands: &[Vec<Errand>]) -> Result<Vec<Vec<Option<Verdict>>>> {
    let undecided = |own: &Vec<Errand>| vec![None; own.iter().map(|(_, slots)| slots.len()).sum()];
    let mut verdicts: Vec<Vec<Option<Verdict>>> = errands.iter().map(undecided).collect();
    let guests =
        Vec::from_iter((0..trials.len()).filter(|&it| trials[it].entrant.is_resident() && !verdicts[it].is_empty()));
    let programs = guests.first().map(|&guest| trials[guest].entrant.programs);
    let Some((schemata, flags)) = programs.and_then(|it| Some((it.schemata()?.program, it.flags()))) else {
        return Ok(verdicts);
    };
    let originals =
        |count| Pass { program: schemata, flags, stays: (0..count).map(|it| (it, vec![ORIGINAL_SLOT])).collect() };
    let visits = guests.iter().map(|&it| keeping(trials[it].entrant.test, trials[it].first_try()));
    let first = bench.sweep(visits.collect(), vec![originals(guests.len())])?.stays.remove(0);
    let admit =
        |(&guest, mut stay): (&usize, Stay)| Some((guest, comparing(&trials[guest], stay.outcomes.pop()?, bench)?));
    let (guests, visits): (Vec<usize>, Vec<Visit>) = guests.iter().zip(first).filter_map(admit).unzip();

    let mut by_program: BTreeMap<Digest, Vec<Booking>> = BTreeMap::new();
    for (visit, &guest) in guests.iter().enumerate() {
        let mut offset = 0;
        for (program, slots) in errands[guest].iter().filter(|(_, slots)| !slots.is_empty()) {
            by_program.entry(*program).or_default().push((visit, offset, slots));
            offset += slots.len();
        }
    }
    let pass = |(&program, stays): (&Digest, &Vec<Booking>)| Pass {
        program,
        flags,
        stays: stays.iter().map(|&(visit, _, slots)| (visit, slots.to_vec())).collect(),
    };
    let mut swept = bench.sweep(visits, by_program.iter().map(pass).chain([originals(guests.len())]).collect())?;
    let witnesses = swept.stays.pop().unwrap_or_default();
    let verdict =
        |trial: &Trial, end| trial.entrant.test.oracle.judge_end(&trial.entrant.standing.value.behaviour, end);
    for (&(visit, offset, slots), stay) in by_program.values().flatten().zip(swept.stays.iter().flatten()) {
        let (trial, own) = (&mut trials[guests[visit]], &mut verdicts[guests[visit]][offset..]);
        if verdict(trial, witnesses[visit].ends[0]) == Some(Verdict::Survived) {
            own.iter_mut().zip(&stay.ends).for_each(|(own, &end)| *own = verdict(trial, end));
            trial.detours.extend(stay.detours.iter().map(|&(run, function)| (slots[run as usize], function)));
        }
    }
    for (&guest, accesses) in guests.iter().zip(swept.accesses) {
        trials[guest].note(accesses.iter().chain(&swept.common_accesses));
    }
    bench.study.resident_runs.fetch_add(verdicts.iter().flatten().flatten().count() as u64, Ordering::Relaxed);
    Ok(verdicts)
}

/// Nothing if the original has not behaved as before.
fn comparing(trial: &Trial, original: Outcome, bench: &Bench) -> Option<Visit> {
    let (test, standing) = (trial.entrant.test, &trial.entrant.standing.value);
    let switching = standing.switching.as_ref()?;
    (test.oracle.judge(&standing.behaviour, &original) == Verdict::Survived).then_some(())?;
    let treatment = |stream, bytes: Vec<u8>| match test.oracle.compares(stream) {
        true => Treatment::Compared(bytes.into()),
        false => Treatment::Ignored,
    };
    Some(Visit {
        launch: test.launch.clone(),
        streams: [treatment(STREAMS[0], original.stdout.bytes), treatment(STREAMS[1], original.stderr.bytes)],
        keeps_runs: false,
        usual_flags: switching.functions.clone(),
        usual_steps: switching.steps,
        steps: standing.step_limit(bench.subject),
        cpu: trial.first_try(),
    })
}
