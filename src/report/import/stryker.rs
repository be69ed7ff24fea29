//! A report in the Mutation Testing Elements format, as Stryker writes it.

use super::{Tests, read_text, settled};
use crate::error::{Error, Result};
use crate::model::{Dataset, Extent, MutantRecord, Patch, Status};
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    files: BTreeMap<String, SourceFile>,
    #[serde(default)]
    test_files: BTreeMap<String, TestFile>,
}

#[derive(Deserialize)]
struct SourceFile {
    #[serde(default)]
    source: String,
    mutants: Vec<Mutant>,
}

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    id: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutant {
    id: String,
    mutator_name: String,
    replacement: Option<String>,
    status: Outcome,
    location: Location,
    killed_by: Option<Vec<String>>,
    covered_by: Option<Vec<String>>,
    #[serde(rename = "static")]
    is_static: Option<bool>,
    tests_completed: Option<usize>,
}

#[derive(Deserialize)]
enum Outcome {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    RuntimeError,
    Ignored,
    Pending,
}

#[derive(Deserialize)]
struct Location {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    column: u32,
}

pub fn read(path: &Path) -> Result<Dataset> {
    let report: Report = serde_json::from_str(&read_text(path)?).map_err(|cause| {
        Error::Input(format!("{}:{}: not a mutation report: {cause}", path.display(), cause.line()))
    })?;
    let (mut dataset, mut tests, mut everywhere) = (Dataset::default(), Tests::default(), Vec::new());
    let (mut ids, mut stopped_early, mut has_two_killers) = (HashSet::new(), false, false);
    report
        .test_files
        .values()
        .flat_map(|file| &file.tests)
        .for_each(|test| tests.named(&test.id).key = test.name.clone());
    for (file, SourceFile { source, mutants }) in report.files {
        for mutant in mutants {
            if !ids.insert((file.clone(), mutant.id.clone())) {
                return Err(Error::Input(format!("{}: the mutant `{}` is there twice", path.display(), mutant.id)));
            }
            let (record, position) = (record_of(&mutant, &file), dataset.mutants.len());
            if record.status == Status::Invalid {
                dataset.without_cells.push(record);
                continue;
            }
            let (killers, reaching) =
                (mutant.killed_by.as_deref().unwrap_or_default(), mutant.covered_by.as_deref().unwrap_or_default());
            killers.iter().for_each(|id| tests.named(id).kills.grow_and_insert(position));
            reaching.iter().for_each(|id| tests.named(id).reaches.grow_and_insert(position));
            everywhere.extend((mutant.is_static == Some(true) && reaching.is_empty()).then_some(position));
            dataset.has_coverage |= !reaching.is_empty();
            stopped_early |= !killers.is_empty() && mutant.tests_completed.is_some_and(|done| done < reaching.len());
            has_two_killers |= killers.len() > 1;
            dataset.mutants.push(record);
        }
        dataset.sources.extend((!source.is_empty()).then_some((file, source)));
    }
    let mut names = HashSet::new();
    for test in &mut tests.records {
        test.reaches.extend(everywhere.iter().copied().filter(|_| dataset.has_coverage));
        match std::mem::take(&mut test.key) {
            name if name.is_empty() => {}
            name => test.id = if names.insert(name.clone()) { name } else { format!("{name} #{}", test.id) },
        }
    }
    let names_no_killer = tests.records.iter().all(|test| test.kills.is_clear())
        && dataset.mutants.iter().any(|it| it.status == Status::Killed);
    Ok(settled(Dataset {
        detectors: tests.records,
        extent: Extent {
            stops_at_first_kill: names_no_killer || stopped_early && !has_two_killers,
            ..Extent::default()
        },
        ..dataset
    }))
}

fn record_of(mutant: &Mutant, file: &str) -> MutantRecord {
    let (Location { start, end }, text) = (&mutant.location, mutant.replacement.clone().unwrap_or_default());
    MutantRecord {
        id: mutant.id.clone(),
        operator: mutant.mutator_name.clone(),
        status: match mutant.status {
            Outcome::Killed | Outcome::Timeout => Status::Killed,
            Outcome::Survived => Status::Survived,
            Outcome::NoCoverage => Status::Unreached,
            Outcome::CompileError | Outcome::RuntimeError | Outcome::Ignored | Outcome::Pending => Status::Invalid,
        },
        file: file.to_owned(),
        line: start.line,
        replacement: text.clone(),
        patch: Some(Patch { start: (start.line, start.column), end: (end.line, end.column), text }),
        ..MutantRecord::default()
    }
}
