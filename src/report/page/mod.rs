//! `report.html`: the figures as JSON in one page, which `report.js` lays out.

use super::figures::{Figure, escaped};
use super::sheet::Sheet;
use super::{Report, STUDY};
use crate::analysis::{Analysis, transpose};
use crate::model::Dataset;
use serde_json::{Value, json};

/// Of each kind, for each mutant. The database has them all.
const KILLERS_SHOWN: usize = 12;

pub fn of(report: &Report, sheets: &[Sheet], figures: &[Figure]) -> String {
    let study = &report.study;
    let whole = json!({ "name": STUDY, "score": study.score, "killedBy": study.killed_by, "techniques": study.techniques, "operators": study.operators });
    let subjects = Vec::from_iter(report.subjects.iter().map(|(data, analysis)| subject(data, analysis)));
    let selection =
        study.selective.first().map(|it| json!({ "line": it.line(), "saved": it.mutants_saved, "score": it.score }));
    let data = json!({ "study": whole, "subjects": subjects, "selection": selection, "settings": report.settings, "seed": report.seed });
    // In JSON a `<` can only be within a string, where its escape cannot close the element.
    let data =
        format!("[{data},{}]", serde_json::to_string(sheets).expect("sheets are plain data")).replace('<', "\\u003c");
    let figure = |it: &Figure| {
        format!("<template data-subject=\"{}\" data-kind=\"{}\">{}</template>\n", escaped(&it.subject), it.kind, it.svg)
    };
    let parts = [
        &escaped(report.title),
        include_str!("report.css"),
        &figures.iter().map(figure).collect::<String>(),
        &data,
        include_str!("report.js"),
    ];
    include_str!("report.html")
        .split("/*part*/")
        .zip(parts.into_iter().chain([""]))
        .flat_map(|(fixed, part)| [fixed, part])
        .collect()
}

fn subject(data: &Dataset, analysis: &Analysis) -> Value {
    let killers = transpose(&Vec::from_iter(data.detectors.iter().map(|it| &it.kills)), data.mutants.len());
    let mutant = |(position, it): (usize, &crate::model::MutantRecord)| {
        let of_kind = |is_property| {
            killers[position]
                .ones()
                .filter(move |&it| data.detectors[it].is_property == is_property)
                .take(KILLERS_SHOWN)
        };
        let (figures, listed) = (&analysis.mutants[position], Vec::from_iter(of_kind(true).chain(of_kind(false))));
        json!({
            "id": it.id, "operator": it.operator, "status": it.status, "file": it.file, "line": it.line,
            "original": it.original, "replacement": it.replacement, "patch": it.patch, "counterexample": it.counterexample,
            "killers": listed, "kills": figures.killing_tests + figures.killing_properties, "reach": figures.reaching_tests,
        })
    };
    json!({
        "name": data.name,
        "score": analysis.score,
        "interval": analysis.score_interval,
        "extent": data.extent.in_words(),
        "undecided": data.undecided_cells,
        "killedBy": analysis.dominators.map(|_| analysis.breakdown.killed_by),
        "techniques": analysis.breakdown.techniques,
        "operators": analysis.operators,
        "hybrid": analysis.hybrid,
        "heatMap": analysis.heat_map,
        "absent": analysis.absent,
        "notes": analysis.notes,
        "sources": data.sources,
        "detectors": Vec::from_iter(data.detectors.iter().map(|it| &it.id)),
        "mutants": Vec::from_iter(data.mutants.iter().enumerate().map(mutant)),
    })
}
