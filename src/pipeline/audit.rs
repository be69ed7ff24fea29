//! Decides a sample of the fast path's cells again on the reference path.

use super::Study;
use super::bench::Bench;
use super::cells::CellCounts;
use super::diagnosis::undefined_behaviour;
use super::matrix::Finished;
use super::trial::{Trial, plain};
use crate::error::Result;
use crate::manifest::Subject;
use crate::model::{Baseline, Mutant, Verdict};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
pub struct Audit {
    pub cells: usize,
    /// How many mutants only hangs kill. One cell of each is among those tried.
    pub killed_only_by_hangs: usize,
    pub disagreements: Vec<Disagreement>,
}

#[derive(Serialize)]
pub struct Disagreement {
    pub mutant: String,
    pub test: String,
    pub fast: Verdict,
    pub reference: Verdict,
    /// Nothing if it is unexplained, which fails the audit.
    pub explanation: Option<String>,
}

/// Positions among the matrix's mutants, for each position among its detectors.
type Sample = BTreeMap<usize, BTreeSet<usize>>;

impl Study<'_> {
    /// Computes whatever the fast path's cache lacks first.
    pub fn audit(&self, subject: &Subject, size: usize) -> Result<Audit> {
        self.at_bench(subject, self.survey(subject)?, false, |bench| {
            bench.all_stages(&mut CellCounts::default(), |finished| audit(bench, &finished, size, self.experiment.seed))
        })
    }
}

fn audit(bench: &Bench, finished: &Finished, size: usize, seed: u64) -> Result<Audit> {
    let Finished { matrix, programs, entrants } = finished;
    let mutants: Vec<&Mutant> = matrix.rows().map(|result| &result.mutant).collect();
    let columns: Vec<usize> =
        (0..matrix.detectors.len()).filter(|&index| matrix.detectors[index].baseline == Baseline::Pass).collect();
    let fast = |test: usize, mutant: usize| matrix.detectors[test].verdicts.get(mutants[mutant].row);
    let mut sample = draw(mutants.len(), &columns, size, seed);
    let mut killed_only_by_hangs = 0;
    for mutant in 0..mutants.len() {
        let killers = || columns.iter().copied().filter(|&test| fast(test, mutant).is_kill());
        if let Some(first) = killers().next().filter(|_| killers().all(|test| fast(test, mutant).is_cut_off())) {
            killed_only_by_hangs += 1;
            sample.entry(first).or_default().insert(mutant);
        }
    }
    let builds =
        programs.build_singly(bench, &sample.values().flatten().map(|&mutant| mutants[mutant].row).collect(), false)?;
    let cells = sample.values().map(BTreeSet::len).sum();
    bench.begin("cells on the reference path", cells);
    let try_test = |(&test, chosen): (&usize, &BTreeSet<usize>)| {
        let limits = entrants[test].standing.value.limits_of_mutant(bench.subject);
        let program = |&mutant: &usize| builds[&mutants[mutant].row];
        let runs: Vec<_> = chosen.iter().filter_map(program).map(|program| plain(program, limits)).collect();
        let mut trial = Trial::new(bench, entrants[test]);
        let mut judged = trial.judge(&runs, &plain(programs.original, limits))?.into_iter();
        bench.advance(chosen.len());
        let verdicts = chosen
            .iter()
            .map(|mutant| (*mutant, program(mutant).and_then(|_| judged.next()).unwrap_or(Verdict::Undecided)));
        let differs = |&(mutant, reference): &(usize, Verdict)| {
            reference == Verdict::Undecided || reference.is_kill() != fast(test, mutant).is_kill()
        };
        Ok(verdicts.filter(differs).map(|(mutant, reference)| (test, mutant, reference, trial.flaky)).collect())
    };
    let differing: Vec<Vec<(usize, usize, Verdict, bool)>> = sample.par_iter().map(try_test).collect::<Result<_>>()?;
    let differing = differing.concat();
    bench.begin("looking into disagreements", differing.len());
    let explain = |&(test, mutant, reference, flaky): &(usize, usize, Verdict, bool)| {
        let fast = fast(test, mutant);
        let explanation = match undefined_behaviour(bench, programs, entrants[test].test, mutants[mutant].row)? {
            Some(report) => Some(format!("undefined behaviour: {report}")),
            None if flaky => Some("flaky: the original's outcome has changed too".to_owned()),
            None if fast.is_cut_off() && reference == Verdict::Survived => {
                Some("limit: the fast path cut off a run that finishes".to_owned())
            }
            None if reference.is_cut_off() => Some("limit: the reference path cut off a run that finishes".to_owned()),
            None => None,
        };
        bench.advance(1);
        Ok(Disagreement {
            mutant: mutants[mutant].id.clone(),
            test: matrix.detectors[test].id.clone(),
            fast,
            reference,
            explanation,
        })
    };
    Ok(Audit { cells, killed_only_by_hangs, disagreements: differing.par_iter().map(explain).collect::<Result<_>>()? })
}

/// `size` different cells, each as likely as any other, by Floyd's method.
fn draw(mutants: usize, columns: &[usize], size: usize, seed: u64) -> Sample {
    let (total, mut random) = (mutants * columns.len(), fastrand::Rng::with_seed(seed));
    let mut sample = Sample::new();
    let mut add = |cell: usize| sample.entry(columns[cell / mutants]).or_default().insert(cell % mutants);
    for last in total.saturating_sub(size)..total {
        if !add(random.u64(..=last as u64) as usize) {
            add(last);
        }
    }
    sample
}
