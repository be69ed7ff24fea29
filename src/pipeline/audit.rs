//! Decides a sample of the fast path's cells again on the reference path.

use super::Study;
use super::bench::Bench;
use super::cells::CellCounts;
use super::diagnosis::undefined_behaviour;
use super::matrix::Finished;
use super::properties::{Checked, Verifier, Version};
use super::trial::{Trial, plain};
use crate::error::Result;
use crate::manifest::{Checker, Subject};
use crate::model::{Mutant, Verdict};
use crate::verify::Detail;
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
    /// Or a property.
    #[serde(rename = "detector")]
    pub test: String,
    pub fast: Verdict,
    pub reference: Verdict,
    /// Nothing if it is unexplained, which fails the audit.
    pub explanation: Option<String>,
}

const VARIES: &str = "may vary: the test has threads or is repeated";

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
    let Finished { matrix, entrants, .. } = finished;
    let mutants: Vec<&Mutant> = matrix.rows().map(|result| &result.mutant).collect();
    let columns: Vec<usize> =
        (0..matrix.detectors.len()).filter(|&index| matrix.detectors[index].baseline.is_usable()).collect();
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
    let cells = sample.values().map(BTreeSet::len).sum();
    let mut disagreements = audit_properties(finished, &mutants, sample.split_off(&entrants.len()))?;
    let order = |test: usize, mutant: usize| (mutants[mutant].row, &entrants[test].programs.name);
    let orders = sample
        .iter()
        .flat_map(|(&test, chosen)| chosen.iter().map(move |&it| (order(test, it), entrants[test].programs)));
    let orders = BTreeMap::from_iter(orders);
    bench.begin("building mutants", orders.len());
    let builds = orders.par_iter().map(|(&order, programs)| Ok((order, programs.build_singly(order.0, false)?)));
    let builds: BTreeMap<_, _> = builds.inspect(|_| bench.advance(1)).collect::<Result<_>>()?;
    bench.begin("cells on the reference path", sample.values().map(BTreeSet::len).sum());
    let try_test = |(&test, chosen): (&usize, &BTreeSet<usize>)| {
        let limits = entrants[test].standing.value.limits_of_mutant(bench);
        let program = |&mutant: &usize| builds[&order(test, mutant)];
        let runs: Vec<_> = chosen.iter().filter_map(program).map(|program| plain(program, limits)).collect();
        let mut trial = Trial::new(bench, entrants[test]);
        let mut judged = trial.judge(&runs, &plain(entrants[test].programs.original, limits))?.into_iter();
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
        let explanation = match undefined_behaviour(bench, entrants[test], mutants[mutant].row)? {
            Some(report) => Some(format!("undefined behaviour: {report}")),
            None if entrants[test].may_vary() => Some(VARIES.to_owned()),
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
    disagreements.extend(differing.par_iter().map(explain).collect::<Result<Vec<_>>>()?);
    Ok(Audit { cells, killed_only_by_hangs, disagreements })
}

/// The built-in checkers take each mutant for all their properties at once, as its build is the main cost.
fn audit_properties(finished: &Finished, mutants: &[&Mutant], sample: Sample) -> Result<Vec<Disagreement>> {
    let Finished { entrants, verifier, checked, .. } = finished;
    let plain = Verifier { plain: true, tests: verifier.tests.clone(), faults: Vec::new(), ..*verifier };
    let mut groups: BTreeMap<_, Vec<(&Checked, BTreeSet<usize>)>> = BTreeMap::new();
    for (column, chosen) in sample {
        let fast = &checked[column - entrants.len()];
        let is_built_in = matches!(fast.property.checker, Checker::Paths | Checker::Monitor);
        groups
            .entry((fast.property.checker.name(), if is_built_in { 0 } else { column }))
            .or_default()
            .push((fast, chosen));
    }
    let mut disagreements = Vec::new();
    for group in groups.values() {
        let versions: BTreeSet<Version> =
            group.iter().flat_map(|(_, chosen)| chosen).map(|&it| Version::Row(mutants[it].row)).collect();
        let again =
            plain.decide(&Vec::from_iter(group.iter().map(|(fast, _)| fast.property)), &Vec::from_iter(versions))?;
        for ((fast, chosen), again) in group.iter().zip(&again) {
            for (mutant, version) in chosen.iter().map(|&it| (mutants[it], Version::Row(mutants[it].row))) {
                if fast.verdict(version) == again.verdict(version) {
                    continue;
                }
                let findings = [*fast, again].map(|it| it.findings.get(&version));
                let watched = findings.iter().flatten().find_map(|it| match it.detail.as_deref()? {
                    Detail::Test(id) => entrants.iter().position(|entrant| entrant.test.id == *id),
                    _ => None,
                });
                let explanation = match watched {
                    Some(test) => match undefined_behaviour(verifier.bench, entrants[test], mutant.row)? {
                        Some(report) => Some(format!("undefined behaviour: {report}")),
                        None if entrants[test].may_vary() => Some(VARIES.to_owned()),
                        None if finished.matrix.detectors[test].verdicts.get(mutant.row).is_cut_off() => {
                            Some("limit: the two paths cut the watched run off at different points".to_owned())
                        }
                        None => None,
                    },
                    None => findings
                        .iter()
                        .flatten()
                        .any(|it| it.is_cut_short())
                        .then(|| "limit: one check was cut short".to_owned()),
                };
                let (mutant, test) = (mutant.id.clone(), fast.property.id());
                disagreements.push(Disagreement {
                    mutant,
                    test,
                    fast: fast.verdict(version),
                    reference: again.verdict(version),
                    explanation,
                });
            }
        }
    }
    Ok(disagreements)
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
