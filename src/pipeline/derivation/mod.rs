//! `derive-tests`: finds cases for the mutants that the tests miss, tries them, and keeps the fewest that do as well.

mod targets;
mod trial;

use super::Study;
use super::properties::Effort;
use crate::analysis::cover::{Problem, solve};
use crate::derive::replay::{self, Candidate, Draft, Room};
use crate::derive::{Entry, Proposal};
use crate::error::Result;
use crate::manifest::Subject;
use crate::model::Mutant;
use crate::wording::{around_difference, count};
use bstr::BString;
use fixedbitset::FixedBitSet;
use serde::Serialize;
use std::collections::BTreeSet;
use targets::Target;
use trial::{Trials, Tried};

/// Of the search for the fewest tests.
const BUDGET: u64 = 20_000_000;
/// That a case's comment names.
const MOST_REMARKS: usize = 6;

pub struct Request<'a> {
    pub room: Room<'a>,
    /// Earlier derived files, which are to be replaced or removed.
    pub outdated: &'a [BString],
    /// Nothing unless survivors are to be settled.
    pub survivors: Option<Effort>,
}

pub struct Derivation {
    pub proposal: Proposal,
    /// By their paths from the subject's `dir`.
    pub files: Vec<(BString, Vec<u8>)>,
    pub mutants: Vec<Derived>,
    pub warnings: Vec<String>,
}

pub struct Derived {
    pub mutant: Mutant,
    /// The ids of the properties that kill it, of which a survivor has none.
    pub killed_by: Vec<String>,
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub enum Outcome {
    Killed {
        test: String,
    },
    /// A monitor sees the violation while the test runs.
    Watched {
        test: String,
        monitor: String,
    },
    Equivalent {
        reason: String,
    },
    Unsettled {
        reason: String,
    },
}

impl Study<'_> {
    pub fn derive_tests(&self, subject: &Subject, request: &Request) -> Result<Derivation> {
        let mut trials = Trials { study: self, subject, request, warnings: Vec::new() };
        let mut targets = trials.targets()?;
        let mut tried: Vec<(Candidate, Tried)> = Vec::new();
        loop {
            let mut batch: Vec<Candidate> = Vec::new();
            for target in targets.iter().filter(|it| !tried.iter().any(|(_, result)| result.kills(&it.mutant.id))) {
                let is_new = |next: &&Candidate| !tried.iter().any(|(earlier, _)| earlier.is_like(next));
                let next = target.attempts.iter().find(is_new).filter(|next| !batch.iter().any(|it| it.is_like(next)));
                batch.extend(next.cloned());
            }
            if batch.is_empty() {
                break;
            }
            let results = trials.try_all(&batch, false)?;
            tried.extend(batch.into_iter().zip(results));
        }
        // What is promised is what the final files do.
        let mut kept = fewest(&targets, &tried);
        let results = loop {
            let results = trials.try_all(&kept, true)?;
            let sees =
                |it: &Entry| results.iter().flat_map(|it| it.watched.values()).any(|(_, seen)| seen.keys == it.keys);
            if results.iter().all(|it| it.failure.is_none()) && kept.iter().flat_map(|it| &it.monitors).all(sees) {
                break results;
            }
            kept = kept.into_iter().zip(&results).filter(|(_, it)| it.failure.is_none()).map(|(it, _)| it).collect();
            kept.iter_mut().for_each(|it| it.monitors.retain(sees));
        };
        let Draft { files, mut entries, ids, .. } = replay::draft(&kept, &request.room);
        let (mut mutants, mut proved) = (Vec::new(), BTreeSet::new());
        for target in targets.drain(..) {
            let outcome = outcome(&target, &tried, &results, &ids);
            match &outcome {
                Outcome::Equivalent { reason } if proved.insert(target.mutant.row) => {
                    let entry = Entry::new("equivalent").remark(in_words(&target.mutant));
                    entries.push(entry.with("mutant", &target.mutant.id[..]).with("reason", &reason[..]));
                }
                _ => {}
            }
            mutants.push(Derived { mutant: target.mutant, killed_by: target.killed_by, outcome });
        }
        Ok(Derivation {
            proposal: Proposal { remarks: Vec::new(), entries },
            files,
            mutants,
            warnings: trials.warnings,
        })
    }
}

/// Its id, its place and its change.
pub fn in_words(mutant: &Mutant) -> String {
    let [original, replacement] =
        [&mutant.original, &mutant.replacement].map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    let [original, replacement] = around_difference([&original, &replacement], 50);
    format!("{} {}:{}: `{original}` to `{replacement}`", mutant.id, mutant.file, mutant.line)
}

/// Those that kill all the targets that any does, with their remarks. A monitor stays only where no test does without.
fn fewest(targets: &[Target], tried: &[(Candidate, Tried)]) -> Vec<Candidate> {
    let having = |has: &dyn Fn(&Tried) -> bool| {
        let mut set = FixedBitSet::with_capacity(tried.len());
        set.extend((0..tried.len()).filter(|&index| has(&tried[index].1)));
        set
    };
    let killers = |Target { mutant, .. }: &Target| match having(&|it| it.killed.contains(&mutant.id)) {
        none if none.is_clear() => (having(&|it| it.watched.contains_key(&mutant.id)), true),
        some => (some, false),
    };
    let killers = Vec::from_iter(targets.iter().map(killers));
    // Of equally few, those that need the least to run.
    let offers = Vec::from_iter(tried.iter().enumerate().map(|(index, (it, _))| (index, 1000 + it.setting as u64)));
    let rows = Vec::from_iter(killers.iter().map(|(killers, _)| killers));
    let cover = solve(Problem { killers: &rows, offers: &offers, need: None, budget: BUDGET }).unwrap_or_default();
    let kept = |index: usize| {
        let own = Vec::from_iter(targets.iter().zip(&killers).filter(|(_, (killers, _))| killers[index]));
        let mut remarks = vec![format!("For {} that the other suites miss:", count(own.len(), "mutant"))];
        remarks.extend(own.iter().take(MOST_REMARKS).map(|(target, _)| in_words(&target.mutant)));
        remarks.extend((own.len() > MOST_REMARKS).then(|| "...".to_owned()));
        let (candidate, result) = &tried[index];
        let watched = own.iter().filter(|(_, (_, is_watched))| *is_watched);
        let monitors = watched.map(|(target, _)| result.watched[&target.mutant.id].1.clone()).collect();
        Candidate { remarks, monitors, ..candidate.clone() }
    };
    cover.chosen.into_iter().map(kept).collect()
}

/// `results` and `ids` are those of the final tests. A kill outweighs a proof.
fn outcome(target: &Target, tried: &[(Candidate, Tried)], results: &[Tried], ids: &[String]) -> Outcome {
    let (id, last) = (&target.mutant.id, || results.iter().zip(ids));
    if let Some((_, test)) = last().find(|(result, _)| result.killed.contains(id)) {
        return Outcome::Killed { test: test.clone() };
    } else if let Some(((monitor, _), test)) = last().find_map(|(result, test)| Some((result.watched.get(id)?, test))) {
        return Outcome::Watched { test: test.clone(), monitor: monitor.clone() };
    }
    let own = tried.iter().filter(|(candidate, _)| target.attempts.iter().any(|it| it.is_like(candidate)));
    let failure =
        own.clone().map(|(_, it)| it.failure.as_ref()).collect::<Option<Vec<_>>>().and_then(|all| all.first().copied());
    let reason = match (&target.proof, failure) {
        _ if tried.iter().any(|(_, it)| it.kills(id)) => "a test killed it once, and not again".to_owned(),
        (Some(reason), _) => return Outcome::Equivalent { reason: reason.clone() },
        (None, Some(failure)) => failure.clone(),
        (None, None) => target.excuse.clone(),
    };
    Outcome::Unsettled { reason }
}
