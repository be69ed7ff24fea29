//! What `analyze --json` prints.

use super::Report;
use crate::analysis::Analysis;
use crate::model::Dataset;
use serde_json::{Value, json};

impl Report<'_> {
    /// One subject's figures stand at the top. Several stand under `subjects`, below the study's.
    pub fn to_json(&self) -> Value {
        let mut document = match self.subjects[..] {
            [(data, analysis)] => subject(data, analysis),
            _ => json!(self.study),
        };
        if self.subjects.len() != 1 {
            document["questions"] = json!(self.questions);
            document["subjects"] = self.subjects.iter().map(|(data, analysis)| subject(data, analysis)).collect();
        }
        let selection = |it: &crate::analysis::Selection| with(json!(it), "line", it.line().into());
        document["selective"] = self.study.selective.iter().map(selection).collect();
        with(with(document, "settings", json!(self.settings)), "version", 1.into())
    }
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn subject(data: &Dataset, it: &Analysis) -> Value {
    let mutant = |(record, figures): (&crate::model::MutantRecord, _)| {
        with(with(json!(figures), "id", json!(record.id)), "operator", json!(record.operator))
    };
    let is_complete = it.dominators.is_some();
    json!({
        "name": data.name,
        "score": it.score,
        "score_interval": it.score_interval,
        "extent": data.extent,
        "score_without_duplicates": it.score_without_duplicates,
        "undecided_cells": it.undecided_cells,
        "dominators": it.dominators,
        "dominator_score": it.dominator_score,
        "operators": it.operators,
        "hybrid": it.hybrid,
        "killed_by": is_complete.then_some(it.breakdown.killed_by),
        "techniques": it.breakdown.techniques,
        "sets": it.breakdown.sets,
        "subsets": it.breakdown.subsets,
        "patterns": it.breakdown.patterns,
        "detectors": Vec::from_iter(it.breakdown.detectors.iter().map(|it| with(json!(it), "id", json!(it.name)))),
        "mutants": is_complete.then(|| Vec::from_iter(data.mutants.iter().zip(&it.mutants).map(mutant))),
        "survivors": Vec::from_iter(it.survivors.iter().map(|&position| &data.mutants[position].id)),
        "curves": it.curves,
        "statistics": it.statistics,
        "absent": Vec::from_iter(it.absent.iter().map(|(figure, why)| json!({ "figure": figure, "why": why }))),
        "notes": it.notes,
    })
}
