//! Two results of one subject, compared. Mutants are known by their ids, and detectors by their keys.

use crate::model::{Dataset, DetectorRecord, MutantRecord, Status};
use serde::Serialize;
use std::collections::HashMap;

#[derive(Default, Serialize)]
pub struct Difference<'a> {
    pub name: &'a str,
    pub old_score: Option<f64>,
    pub new_score: Option<f64>,
    /// How either falls short of a complete matrix, in words.
    #[serde(rename = "warnings")]
    pub remarks: Vec<String>,
    pub newly_killed: Vec<Changed<'a>>,
    pub no_longer_killed: Vec<Changed<'a>>,
    /// Alive in both, but now equivalent, reached or the reverse.
    pub otherwise_changed: Vec<Changed<'a>>,
    pub added_mutants: Vec<Changed<'a>>,
    pub removed_mutants: Vec<Changed<'a>>,
    pub added_detectors: Vec<&'a str>,
    pub removed_detectors: Vec<&'a str>,
    /// The old id, and the new.
    pub moved_detectors: Vec<(&'a str, &'a str)>,
    /// Among the mutants and detectors that both have.
    pub changed_cells: usize,
}

#[derive(Serialize)]
pub struct Changed<'a> {
    pub id: &'a str,
    pub operator: &'a str,
    #[serde(skip)]
    pub place: String,
    pub file: &'a str,
    pub line: u32,
    pub original: &'a str,
    pub replacement: &'a str,
    pub status: Status,
}

impl<'a> From<&'a MutantRecord> for Changed<'a> {
    fn from(it: &'a MutantRecord) -> Changed<'a> {
        Changed {
            id: &it.id,
            operator: &it.operator,
            place: it.place(),
            file: &it.file,
            line: it.line,
            original: &it.original,
            replacement: &it.replacement,
            status: it.status,
        }
    }
}

impl<'a> Difference<'a> {
    pub fn between(old: &'a Dataset, new: &'a Dataset) -> Difference<'a> {
        let name = if new.name.is_empty() { &old.name } else { &new.name };
        let mut difference =
            Difference { name, old_score: old.score(), new_score: new.score(), ..Difference::default() };
        for (side, data) in [("Old", old), ("New", new)] {
            difference.remarks.extend(data.extent.in_words().iter().map(|remark| format!("{side}: {remark}")));
        }
        let mut unmatched: HashMap<&str, usize> = old.mutants.iter().map(|it| it.id.as_str()).zip(0..).collect();
        let mut shared = Vec::new();
        for (now, mutant) in new.mutants.iter().enumerate() {
            let Some(before) = unmatched.remove(mutant.id.as_str()) else {
                difference.added_mutants.push(mutant.into());
                continue;
            };
            shared.push((before, now));
            match [&old.mutants[before], mutant].map(|it| it.status == Status::Killed) {
                [false, true] => difference.newly_killed.push(mutant.into()),
                [true, false] => difference.no_longer_killed.push(mutant.into()),
                _ if old.mutants[before].status != mutant.status => difference.otherwise_changed.push(mutant.into()),
                _ => {}
            }
        }
        difference.removed_mutants =
            old.mutants.iter().filter(|it| unmatched.contains_key(it.id.as_str())).map(Into::into).collect();
        let identity = |it: &'a DetectorRecord| if it.key.is_empty() { it.id.as_str() } else { it.key.as_str() };
        let cell = |it: &DetectorRecord, mutant: usize| (it.kills[mutant], it.undecided.contains(mutant));
        let is_complete = !old.extent.stops_at_first_kill && !new.extent.stops_at_first_kill;
        // Equal lines of a universe share a key, and are paired in order.
        let mut waiting: HashMap<&str, Vec<usize>> = HashMap::new();
        old.detectors
            .iter()
            .enumerate()
            .rev()
            .for_each(|(position, it)| waiting.entry(identity(it)).or_default().push(position));
        for detector in &new.detectors {
            let Some(before) = waiting.get_mut(identity(detector)).and_then(Vec::pop).map(|it| &old.detectors[it])
            else {
                difference.added_detectors.push(&detector.id);
                continue;
            };
            difference
                .moved_detectors
                .extend((before.id != detector.id).then_some((before.id.as_str(), detector.id.as_str())));
            let cells = shared.iter().map(|&(then, now)| [cell(before, then), cell(detector, now)]);
            let were_tried = |[(_, one), (_, other)]: &[(bool, bool); 2]| is_complete || !one && !other;
            difference.changed_cells += cells.filter(were_tried).filter(|[then, now]| then != now).count();
        }
        let mut removed = Vec::from_iter(waiting.into_values().flatten());
        removed.sort_unstable();
        difference.removed_detectors =
            removed.into_iter().map(|position| old.detectors[position].id.as_str()).collect();
        difference
    }
}
