//! One subject's folder of CSV files, of which only `kills.csv` must be there.

use super::matrix::{BitMatrix, Label};
use super::spreadsheet::Spreadsheet;
use super::{ImportOptions, name_of, settled, subsets, test_named};
use crate::error::{Error, Result};
use crate::model::{Dataset, DetectorRecord, MutantRecord, Status};
use crate::report::ResultsFolder;
use fixedbitset::FixedBitSet;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The folders in a results folder that hold a matrix.
pub fn subjects_in(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut subjects: Vec<PathBuf> = entries.filter(|folder| folder.join("kills.csv").is_file()).collect();
    subjects.sort();
    subjects
}

pub fn read_matrices(kills: &Path, coverage: Option<&Path>, options: &ImportOptions) -> Result<Dataset> {
    read(kills, coverage, |_| None, options).map(settled)
}

pub fn read_subject(folder: &Path, options: &ImportOptions) -> Result<Dataset> {
    let file = |name: &str| Some(folder.join(name)).filter(|path| path.is_file());
    let coverage = options.coverage.clone().or_else(|| file("coverage.csv"));
    let mut dataset =
        Dataset { name: name_of(folder), ..read(&folder.join("kills.csv"), coverage.as_deref(), file, options)? };
    let summary = ResultsFolder { path: folder.join("..") }.read_summary();
    let state = summary.into_iter().flat_map(|it| it.subjects).find(|it| it.name == dataset.name);
    if let Some(cause) = state.as_ref().and_then(|it| it.error.as_ref()?.lines().next()) {
        return Err(Error::Input(format!(
            "{} is left from an earlier run; the latest failed: {cause}",
            folder.display()
        )));
    }
    let own = state.and_then(|it| it.summary);
    // Without the summary, a monitor is known by its set and by costing just what the tests do.
    let cost_of_tests: f64 = dataset.detectors.iter().filter(|it| !it.is_property).map(|it| it.cost).sum();
    for property in dataset.detectors.iter_mut().filter(|it| it.is_property) {
        let seems_one = property.set == "monitor" && (property.cost - cost_of_tests).abs() < 1e-6;
        property.watches_tests = own.as_ref().map_or(seems_one, |own| own.monitors.contains(&property.id));
        property.check = own.as_ref().and_then(|own| own.checks.get(&property.id).cloned());
    }
    let dataset = settled(dataset);
    // Of mutmake's own matrices it is known whether they are complete, however they look.
    Ok(Dataset { extent: own.map_or(dataset.extent, |own| own.extent), ..dataset })
}

fn read(
    kills: &Path,
    coverage: Option<&Path>,
    file: impl Fn(&str) -> Option<PathBuf>,
    options: &ImportOptions,
) -> Result<Dataset> {
    let mut matrix = BitMatrix::read(kills, options.transposed)?;
    let mutant = |(id, _): &Label| MutantRecord {
        id: id.clone(),
        operator: MutantRecord::UNKNOWN_OPERATOR.to_owned(),
        ..MutantRecord::default()
    };
    let columns = std::mem::take(&mut matrix.columns);
    let mut dataset = Dataset {
        mutants: matrix.rows.iter().map(mutant).collect(),
        detectors: matrix
            .detectors
            .iter()
            .zip(columns)
            .map(|((id, _), kills)| DetectorRecord { kills, ..test_named(id) })
            .collect(),
        undecided_cells: matrix.undecided.len() as u64,
        ..Dataset::default()
    };
    matrix
        .undecided
        .iter()
        .for_each(|&(row, column)| dataset.detectors[column as usize].undecided.grow_and_insert(row as usize));
    file("detectors.csv").map_or(Ok(()), |path| describe_detectors(&mut dataset, &matrix, &path))?;
    file("mutants.csv").map_or(Ok(()), |path| describe_mutants(&mut dataset, &matrix, &path))?;
    if let Some(path) = coverage.filter(|_| dataset.detectors.iter().any(|it| !it.is_property)) {
        add_coverage(&mut dataset, &matrix, BitMatrix::read(path, options.transposed)?)?;
    }
    file("faults.csv")
        .map_or(Ok(()), |path| add_faults(&mut dataset, &matrix, BitMatrix::read(&path, options.transposed)?))?;
    dataset.subsets = file("subsets.csv").map_or(Ok(Vec::new()), |path| subsets::read(&path, &dataset.detectors))?;
    drop_uncounted(&mut dataset);
    Ok(dataset)
}

fn positions(labels: &[Label]) -> HashMap<&str, usize> {
    labels.iter().map(|(id, _)| id.as_str()).zip(0..).collect()
}

/// Gives `describe` each row of a table, with its position in the matrix. All of `labels` must be there.
fn each_described(
    matrix: &BitMatrix,
    labels: &[Label],
    path: &Path,
    mut describe: impl FnMut(&Spreadsheet, Option<usize>) -> Result<()>,
) -> Result<()> {
    let (mut sheet, known, mut seen) = (Spreadsheet::open(path)?, positions(labels), HashSet::new());
    let id_column = sheet.required("id")?;
    while sheet.next_row()? {
        let id = sheet.text(id_column);
        sheet.check_not_short()?;
        if !seen.insert(id.clone()) {
            return Err(sheet.error(format!("`{id}` is there twice")));
        }
        describe(&sheet, known.get(id.as_str()).copied())?;
    }
    let missing = labels.iter().find(|(id, _)| !seen.contains(id));
    missing.map_or(Ok(()), |label| Err(matrix.error(label, format!("is not in {}", path.display()))))
}

fn describe_detectors(dataset: &mut Dataset, matrix: &BitMatrix, path: &Path) -> Result<()> {
    dataset.has_costs = true;
    each_described(matrix, &matrix.detectors, path, |sheet, position| {
        let is_left_out = ["fail", "flaky", "unknown"].contains(&sheet.field("baseline").as_str());
        let detector = match (position, is_left_out) {
            (Some(position), false) => &mut dataset.detectors[position],
            (None, true) => return Ok(()),
            (Some(_), true) => {
                return Err(sheet.error(format!(
                    "`{}` is unusable, yet has a column in {}",
                    sheet.field("id"),
                    matrix.path.display()
                )));
            }
            (None, false) => {
                return Err(sheet.error(format!("`{}` has no column in {}", sheet.field("id"), matrix.path.display())));
            }
        };
        detector.is_property = match sheet.field("kind").to_lowercase().as_str() {
            "" | "test" => false,
            "property" => true,
            other => return Err(sheet.error(format!("the kind `{other}` is neither `test` nor `property`"))),
        };
        let (cost, given) =
            (sheet.amount("cost_seconds")?, |name| Some(sheet.field(name)).filter(|text| !text.is_empty()));
        dataset.has_costs &= cost.is_some();
        let set = given("set").or_else(|| Some(detector.id.split_once('/')?.0.to_owned()));
        detector.set = set.unwrap_or_else(|| if detector.is_property { "properties" } else { "tests" }.to_owned());
        (detector.cost, detector.key, detector.pattern) = (cost.unwrap_or(0.0), sheet.field("key"), given("pattern"));
        (detector.baseline, detector.machine) = (sheet.field("baseline"), sheet.field("machine"));
        Ok(())
    })
}

fn describe_mutants(dataset: &mut Dataset, matrix: &BitMatrix, path: &Path) -> Result<()> {
    each_described(matrix, &matrix.rows, path, |sheet, position| {
        let status = match sheet.field("status").to_lowercase().as_str() {
            "killed" => Status::Killed,
            // Where the matrix has a kill, that stands.
            "" | "survived" => Status::Survived,
            "unreached" => Status::Unreached,
            "equivalent" => Status::Equivalent,
            "ignored" => Status::Ignored,
            "invalid" => Status::Invalid,
            other => return Err(sheet.error(format!("`{other}` is no status of a mutant"))),
        };
        let record = MutantRecord {
            id: sheet.field("id"),
            operator: Some(sheet.field("operator"))
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| MutantRecord::UNKNOWN_OPERATOR.to_owned()),
            status,
            duplicate_of: Some(sheet.field("duplicate_of")).filter(|it| !it.is_empty()),
            file: sheet.field("file"),
            line: sheet.field("line").parse().unwrap_or(0),
            function: sheet.field("function"),
            original: sheet.field("original"),
            replacement: sheet.field("replacement"),
            ..MutantRecord::default()
        };
        match position {
            Some(position) => dataset.mutants[position] = record,
            None if !status.has_cells() => dataset.without_cells.push(record),
            None => return Err(sheet.error(format!("`{}` has no row in {}", record.id, matrix.path.display()))),
        }
        Ok(())
    })
}

/// For each of `other`'s labels its position among the kill matrix's. Every one that is `needed` must be there.
fn matched(
    kills: &BitMatrix,
    other: &BitMatrix,
    labels: fn(&BitMatrix) -> &Vec<Label>,
    needed: impl Fn(usize) -> bool,
) -> Result<Vec<usize>> {
    let (known, given) = (positions(labels(kills)), positions(labels(other)));
    let stray = |from: &BitMatrix, label, to: &BitMatrix| from.error(label, format!("is not in {}", to.path.display()));
    let found = labels(other)
        .iter()
        .map(|label| known.get(label.0.as_str()).copied().ok_or_else(|| stray(other, label, kills)));
    let found = found.collect::<Result<_>>()?;
    let missing = labels(kills)
        .iter()
        .enumerate()
        .find(|(position, (id, _))| needed(*position) && !given.contains_key(id.as_str()));
    missing.map_or(Ok(found), |(_, label)| Err(stray(kills, label, other)))
}

fn add_coverage(dataset: &mut Dataset, kills: &BitMatrix, coverage: BitMatrix) -> Result<()> {
    let rows = matched(kills, &coverage, |it| &it.rows, |_| true)?;
    let tests = matched(kills, &coverage, |it| &it.detectors, |position| !dataset.detectors[position].is_property)?;
    for (test, reaches) in tests.into_iter().zip(coverage.columns) {
        let in_order =
            if rows.is_sorted() { reaches } else { FixedBitSet::from_iter(reaches.ones().map(|row| rows[row])) };
        if !dataset.detectors[test].is_property {
            dataset.detectors[test].reaches = in_order;
        }
    }
    dataset.has_coverage = true;
    Ok(())
}

fn add_faults(dataset: &mut Dataset, kills: &BitMatrix, faults: BitMatrix) -> Result<()> {
    let detectors = matched(kills, &faults, |it| &it.detectors, |_| true)?;
    let finders = |fault: usize| {
        detectors.iter().zip(&faults.columns).filter(|(_, finds)| finds[fault]).map(|(it, _)| *it).collect()
    };
    dataset.faults = faults.rows.iter().enumerate().map(|(fault, (name, _))| (name.clone(), finders(fault))).collect();
    Ok(())
}

/// Another tool may give a row to a mutant that counts nowhere.
fn drop_uncounted(dataset: &mut Dataset) {
    let kept = Vec::from_iter((0..dataset.mutants.len()).filter(|&it| dataset.mutants[it].status.has_cells()));
    if kept.len() < dataset.mutants.len() {
        let narrowed = |set: &FixedBitSet| FixedBitSet::from_iter((0..kept.len()).filter(|&it| set.contains(kept[it])));
        dataset
            .detectors
            .iter_mut()
            .for_each(|it| (it.kills, it.reaches) = (narrowed(&it.kills), narrowed(&it.reaches)));
        dataset.without_cells.extend(dataset.mutants.extract_if(.., |it| !it.status.has_cells()));
    }
}
