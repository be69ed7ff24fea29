//! Reads results folders and other tools' matrices.

mod folder;
mod major;
mod matrix;
mod pit;
mod spreadsheet;
mod stryker;
mod subsets;

use crate::error::{Error, Result};
use crate::model::{Dataset, DetectorRecord, Status};
use crate::text;
use fixedbitset::FixedBitSet;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Fewer kills than this can each have one killer by chance.
const TELLING_KILLS: usize = 20;

#[derive(Default)]
pub struct ImportOptions {
    /// Whether a CSV matrix has a row for each detector, not for each mutant.
    pub transposed: bool,
    pub coverage: Option<PathBuf>,
    /// Whether to take the matrix as complete, however it looks.
    pub complete: bool,
}

/// A dataset for each subject.
pub fn import(path: &Path, options: &ImportOptions) -> Result<Vec<Dataset>> {
    let has = |name: &str| path.join(name).is_file();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let mut datasets = match fs::metadata(path).map_err(|cause| Error::unreadable(path, cause))?.is_dir() {
        false if extension == "json" => vec![stryker::read(path)?],
        false if extension == "xml" => vec![pit::read(path)?],
        false if path.ends_with("killMap.csv") => vec![major::read(path.parent().unwrap_or(path))?],
        false => vec![folder::read_matrices(path, options.coverage.as_deref(), options)?],
        true if has("kills.csv") => vec![folder::read_subject(path, options)?],
        true if has("killMap.csv") => vec![major::read(path)?],
        true if has("mutations.xml") => vec![pit::read(&path.join("mutations.xml"))?],
        true => match (
            folder::subjects_in(path),
            ["mutation-report.json", "mutation.json"].into_iter().find(|name| has(name)),
        ) {
            (subjects, _) if !subjects.is_empty() => {
                subjects.iter().map(|it| folder::read_subject(it, options)).collect::<Result<_>>()?
            }
            (_, Some(report)) => vec![stryker::read(&path.join(report))?],
            _ => {
                let known = "kills.csv, Major's killMap.csv, PIT's mutations.xml or Stryker's mutation-report.json";
                return Err(Error::Input(format!("{} holds no results: no {known}", path.display())));
            }
        },
    };
    let is_csv = path.is_file() && !["json", "xml"].iter().any(|it| extension == *it) && !path.ends_with("killMap.csv")
        || has("kills.csv");
    if options.coverage.is_some() && !is_csv {
        return Err(Error::Input("--coverage goes with one matrix in CSV".to_owned()));
    }
    for dataset in &mut datasets {
        if dataset.name.is_empty() {
            dataset.name = name_of(path);
        }
        dataset.extent.stops_at_first_kill &= !options.complete;
    }
    Ok(datasets)
}

fn name_of(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.is_dir() { path.file_name() } else { path.file_stem() }.unwrap_or_default().to_string_lossy().into_owned()
}

fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&text::plain_bytes(&fs::read(path).map_err(|cause| Error::unreadable(path, cause))?)))
}

/// Tests by their ids, for formats that list a mutant's tests.
#[derive(Default)]
struct Tests {
    records: Vec<DetectorRecord>,
    positions: HashMap<String, usize>,
}

impl Tests {
    fn named(&mut self, id: &str) -> &mut DetectorRecord {
        let position = *self.positions.entry(id.to_owned()).or_insert_with(|| {
            self.records.push(test_named(id));
            self.records.len() - 1
        });
        &mut self.records[position]
    }
}

fn test_named(id: &str) -> DetectorRecord {
    DetectorRecord {
        id: id.to_owned(),
        set: "tests".to_owned(),
        baseline: "pass".to_owned(),
        ..DetectorRecord::default()
    }
}

/// Makes statuses and coverage agree with the kills, and notices a matrix that stops at the first killer.
fn settled(mut dataset: Dataset) -> Dataset {
    let size = dataset.mutants.len();
    let [mut killed, mut killed_twice, mut reached, mut reached_twice] =
        [(); 4].map(|()| FixedBitSet::with_capacity(size));
    for detector in &mut dataset.detectors {
        detector.kills.grow(size);
        if dataset.has_coverage && !detector.is_property {
            detector.reaches.union_with(&detector.kills);
        }
        for (once, twice, own) in
            [(&mut killed, &mut killed_twice, &detector.kills), (&mut reached, &mut reached_twice, &detector.reaches)]
        {
            let mut again = own.clone();
            again.intersect_with(once);
            twice.union_with(&again);
            once.union_with(own);
        }
    }
    for (position, mutant) in dataset.mutants.iter_mut().enumerate() {
        mutant.status = match mutant.status {
            _ if killed[position] => Status::Killed,
            Status::Survived if dataset.has_coverage && !reached[position] => Status::Unreached,
            other => other,
        };
    }
    let could_be_shared =
        if dataset.has_coverage { killed.intersection_count(&reached_twice) } else { killed.count_ones(..) };
    dataset.extent.stops_at_first_kill |=
        killed_twice.is_clear() && could_be_shared >= TELLING_KILLS && dataset.detectors.len() > 1;
    dataset
}
