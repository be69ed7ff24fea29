//! The mutants that the tests miss, each with the cases that may kill it.

use super::trial::Trials;
use crate::derive::replay::{Candidate, Setting, case_of_example};
use crate::error::Result;
use crate::manifest::Checker;
use crate::model::{Cause, Mutant, Status, Verdict};
use crate::pipeline::matrix::Finished;
use crate::pipeline::properties::{Checked, Effort, Verifier, Version};
use crate::verify::cbmc::miter::{Difference, Settlement};
use bstr::BString;
use std::collections::BTreeMap;
use std::sync::Arc;

const OWN_BUILD: &str = "mutmake cannot add tests to the project's own `build`";

#[derive(Clone)]
pub struct Target {
    pub mutant: Mutant,
    /// The ids of the properties that kill it.
    pub killed_by: Vec<String>,
    /// To be tried in this order.
    pub attempts: Vec<Candidate>,
    /// Why it has no test, if none of those kills it.
    pub excuse: String,
    /// Why it is equivalent.
    pub proof: Option<String>,
}

/// Mutants of the same text share one.
type ByRow = BTreeMap<usize, Target>;

impl Trials<'_> {
    /// In the order of the mutants.
    pub fn targets(&mut self) -> Result<Vec<Target>> {
        let request = self.request;
        let (mut targets, warnings) =
            self.with_matrix(self.subject, &[], |Finished { matrix, verifier, checked, .. }| {
                let (mut missed, mut survivors) = (ByRow::new(), ByRow::new());
                for result in matrix.rows().filter(|it| matrix.tests().all(|test| !test.kills[it.mutant.row])) {
                    let (mutant, row) = (result.mutant.clone(), result.mutant.row);
                    let killed_by = matrix.properties().filter(|it| it.kills[row]).map(|it| it.id.clone()).collect();
                    let target = Target { mutant, killed_by, attempts: Vec::new(), excuse: String::new(), proof: None };
                    match result.status {
                        Status::Killed => missed.insert(row, target),
                        Status::Survived | Status::Unreached if request.survivors.is_some() => {
                            survivors.insert(row, target)
                        }
                        _ => None,
                    };
                }
                replay(&mut missed, &verifier, &checked, request.room.folder)?;
                request
                    .survivors
                    .map_or(Ok(()), |effort| settle(&mut survivors, &verifier, effort, request.room.folder))?;
                missed.append(&mut survivors);
                let own = |mutant: &Mutant| Some(Target { mutant: mutant.clone(), ..missed.get(&mutant.row)?.clone() });
                Ok((Vec::from_iter(matrix.rows().filter_map(|it| own(&it.mutant))), verifier.bench.warnings()))
            })?;
        self.warnings = warnings;
        for target in targets.iter_mut().filter(|it| !it.attempts.is_empty() && !self.subject.build.commands.is_empty())
        {
            (target.attempts, target.excuse) = (Vec::new(), OWN_BUILD.to_owned());
        }
        Ok(targets)
    }
}

/// Keeps those that a model checker kills.
fn replay(missed: &mut ByRow, verifier: &Verifier, checked: &[Checked], folder: &BString) -> Result<()> {
    let refutes = |it: &Checked, row: usize| it.verdict(Version::Row(row)) == Verdict::Refuted;
    let is_watched = |row| checked.iter().any(|it| matches!(it.property.checker, Checker::Monitor) && refutes(it, row));
    let mut checkers = Vec::from_iter(
        checked.iter().filter(|it| matches!(it.property.checker, Checker::Cbmc { .. } | Checker::Jbmc { .. })),
    );
    // A test that fails by itself is better than one that must be watched.
    checkers.sort_by_key(|it| it.property.temporal.is_some());
    for checked in checkers {
        let (id, has_pattern) = (checked.property.id(), checked.property.temporal.is_some());
        for target in missed.values_mut().filter(|it| checked.verdict(Version::Row(it.mutant.row)) == Verdict::Mended) {
            if target.excuse.is_empty() {
                target.excuse = format!("it is the original that violates {id}");
            }
        }
        let rows = Vec::from_iter(
            missed.keys().copied().filter(|&row| refutes(checked, row) && !(has_pattern && is_watched(row))),
        );
        if rows.is_empty() {
            continue;
        }
        for (row, attempts) in rows.iter().zip(verifier.replays(checked.property, &rows, folder)?) {
            let Some(target) = missed.get_mut(row) else { continue };
            let excuse = match &attempts {
                Err(why) => why.clone(),
                Ok(all) if all[0].setting == Setting::Thread => {
                    format!(
                        "it takes the schedule that {id} found, which neither ThreadSanitizer nor repeated runs show"
                    )
                }
                Ok(_) => format!("a real run on the inputs that {id} found does not show the violation"),
            };
            if target.attempts.is_empty() {
                target.excuse = excuse;
            }
            target.attempts.extend(attempts.into_iter().flatten());
        }
    }
    missed.retain(|_, target| !target.excuse.is_empty());
    Ok(())
}

fn settle(survivors: &mut ByRow, verifier: &Verifier, effort: Effort, folder: &BString) -> Result<()> {
    let settled = verifier.settle(&Vec::from_iter(survivors.values().map(|it| &it.mutant)), effort)?;
    for (target, (settlement, unit)) in survivors.values_mut().zip(settled) {
        match settlement {
            Settlement::Equivalent(reason) => target.proof = Some(reason),
            Settlement::OutOfReach(why) => target.excuse = format!("out of reach, because {why}"),
            Settlement::Differs(example, difference) => {
                let case = Arc::new(case_of_example(&example, &unit, folder));
                let candidate =
                    |&setting| Candidate { case: case.clone(), setting, monitors: Vec::new(), remarks: Vec::new() };
                target.attempts = Setting::for_difference(difference).iter().map(candidate).collect();
                target.excuse = match difference {
                    Difference::Values => "CBMC finds other values, which a real run on its input does not show",
                    Difference::Calls => "it makes other calls, which leave no trace that a test could see",
                    Difference::Fault(Cause::Bound) => "it goes past --unwind where the original does not",
                    Difference::Fault(_) => "CBMC finds it undefined on an input, which no sanitizer confirms",
                }
                .to_owned();
            }
        }
    }
    Ok(())
}
