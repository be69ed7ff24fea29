//! A matrix of 0 and 1 in CSV, with ids in its first row and column.

use super::spreadsheet::Spreadsheet;
use crate::analysis::transpose;
use crate::error::{Error, Result};
use fixedbitset::FixedBitSet;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// An id, and the line that has it.
pub type Label = (String, u64);

pub struct BitMatrix {
    pub path: PathBuf,
    /// Mutants, or faults.
    pub rows: Vec<Label>,
    pub detectors: Vec<Label>,
    /// For each detector, over the rows.
    pub columns: Vec<FixedBitSet>,
    /// Each as a row and a detector.
    pub undecided: Vec<(u32, u32)>,
}

impl BitMatrix {
    pub fn read(path: &Path, transposed: bool) -> Result<BitMatrix> {
        let mut sheet = Spreadsheet::open(path)?;
        let across: Vec<Label> = sheet.header[1..].iter().map(|id| (id.clone(), sheet.line())).collect();
        let (mut down, mut lines, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
        while sheet.next_row()? {
            if sheet.width() < sheet.header.len() {
                return Err(sheet.ragged());
            }
            let mut bits = FixedBitSet::with_capacity(across.len());
            for (position, (id, _)) in across.iter().enumerate() {
                match truth(sheet.cell(position + 1)) {
                    Some(Some(is_set)) => bits.set(position, is_set),
                    Some(None) if transposed => undecided.push((position as u32, down.len() as u32)),
                    Some(None) => undecided.push((down.len() as u32, position as u32)),
                    None => {
                        return Err(
                            sheet.error(format!("`{}` under `{id}` is not 1, 0 or NA", sheet.text(position + 1)))
                        );
                    }
                }
            }
            down.push((sheet.text(0), sheet.line()));
            lines.push(bits);
        }
        let (rows, detectors, columns) = match transposed {
            true => (across, down, lines),
            false => {
                let columns = transpose(&Vec::from_iter(&lines), across.len());
                (down, across, columns)
            }
        };
        let matrix = BitMatrix { path: path.to_owned(), rows, detectors, columns, undecided };
        let is_cells = |labels: &[Label]| {
            labels.iter().all(|(id, _)| truth(id.as_bytes()).is_some()) && labels.iter().any(|(id, _)| id != "1")
        };
        if let Some(labels) = [&matrix.rows, &matrix.detectors].into_iter().find(|labels| is_cells(labels)) {
            return Err(matrix.error(&labels[0], "looks like a cell; the first row and the first column must hold ids"));
        }
        for labels in [&matrix.rows, &matrix.detectors] {
            let mut seen = HashSet::new();
            if let Some(label) = labels.iter().find(|(id, _)| id.is_empty() || !seen.insert(id)) {
                return Err(matrix.error(label, if label.0.is_empty() { "is not an id" } else { "is there twice" }));
            }
        }
        Ok(matrix)
    }

    /// `problem` completes a sentence about the id.
    pub fn error(&self, (id, line): &Label, problem: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}:{line}: `{id}` {problem}", self.path.display()))
    }
}

/// The inner `None` is an undecided cell.
fn truth(cell: &[u8]) -> Option<Option<bool>> {
    match cell {
        b"0" => Some(Some(false)),
        b"1" => Some(Some(true)),
        _ => match crate::text::decode(cell).trim().to_lowercase().as_str() {
            "true" => Some(Some(true)),
            "false" => Some(Some(false)),
            "na" | "n/a" | "#n/a" => Some(None),
            number => number
                .replace(',', ".")
                .parse()
                .ok()
                .filter(|it| [0.0, 1.0].contains(it))
                .map(|it: f64| Some(it == 1.0)),
        },
    }
}
