//! A subject's CSV files.

use crate::analysis::Score;
use crate::model::{Detector, Kind, Matrix, Verdict};
use crate::text;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Table {
    Mutants,
    Detectors,
    Kills,
    Coverage,
    Faults,
}

impl Table {
    pub const ALL: [Table; 5] = [Table::Mutants, Table::Detectors, Table::Kills, Table::Coverage, Table::Faults];

    pub fn file_name(self) -> &'static str {
        match self {
            Table::Mutants => "mutants.csv",
            Table::Detectors => "detectors.csv",
            Table::Kills => "kills.csv",
            Table::Coverage => "coverage.csv",
            Table::Faults => "faults.csv",
        }
    }

    pub fn write(self, matrix: &Matrix, mut out: &mut dyn Write) -> io::Result<()> {
        match self {
            Table::Mutants => mutants(matrix, &mut out),
            Table::Detectors => detectors(matrix, &mut out),
            Table::Kills => {
                cells(matrix, matrix.columns().collect(), &mut out, |detector, row| cell(detector.verdicts.get(row)))
            }
            Table::Coverage => {
                cells(
                    matrix,
                    matrix.tests().collect(),
                    &mut out,
                    |detector, row| if detector.reaches[row] { "1" } else { "0" },
                )
            }
            Table::Faults => faults(matrix, &mut out),
        }
    }
}

fn cell(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Undecided => "NA",
        Verdict::Survived => "0",
        _ => "1",
    }
}

fn with_header<W: Write>(out: W, header: impl IntoIterator<Item = impl AsRef<[u8]>>) -> io::Result<csv::Writer<W>> {
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    table.write_record(header)?;
    Ok(table)
}

fn mutants(matrix: &Matrix, out: impl Write) -> io::Result<()> {
    let mut table = with_header(
        out,
        ["id", "operator", "file", "line", "column", "function", "original", "replacement", "status", "duplicate_of"],
    )?;
    for result in &matrix.mutants {
        let it = &result.mutant;
        let place = (text::decode(&it.file), it.line, it.column, &it.function);
        table.serialize((
            &it.id,
            it.operator,
            place,
            &it.original,
            &it.replacement,
            result.status,
            &result.duplicate_of,
        ))?;
    }
    table.flush()
}

fn detectors(matrix: &Matrix, out: impl Write) -> io::Result<()> {
    let mut table = with_header(
        out,
        ["id", "key", "kind", "set", "pattern", "baseline", "kills", "score", "cost_seconds", "cost_per_kill"],
    )?;
    let score = |detector: &Detector| detector.baseline.is_usable().then(|| Score::of_set(matrix, &[detector]));
    let scores: Vec<Option<Score>> = matrix.detectors.par_iter().map(score).collect();
    for (detector, score) in matrix.detectors.iter().zip(scores) {
        let (kind, pattern) = match detector.kind {
            Kind::Test => ("test", None),
            Kind::Property { pattern, .. } => ("property", pattern),
        };
        let (kills, cost) = (score.map(|score| score.killed), score.map(|_| detector.cost.as_secs_f64()));
        let per_kill = cost.zip(kills.filter(|&kills| kills > 0)).map(|(cost, kills)| cost / kills as f64);
        // `Display` never uses an exponent, which some readers of CSV take for text.
        let figures =
            [score.and_then(Score::ratio), cost, per_kill].map(|figure| figure.map(|figure| figure.to_string()));
        table.serialize((
            &detector.id,
            &detector.key,
            kind,
            &detector.set,
            pattern,
            detector.baseline.name(),
            kills,
            figures,
        ))?;
    }
    table.flush()
}

fn header<'a>(first: &'a str, columns: impl IntoIterator<Item = &'a Detector>) -> impl Iterator<Item = &'a str> {
    [first].into_iter().chain(columns.into_iter().map(|detector| detector.id.as_str()))
}

/// The matrix is held by column and written by row, so rows are made a band at a time.
fn cells(
    matrix: &Matrix,
    columns: Vec<&Detector>,
    out: &mut impl Write,
    cell: impl Fn(&Detector, usize) -> &'static str + Sync,
) -> io::Result<()> {
    const BAND: usize = 64;
    with_header(&mut *out, header("mutant", columns.iter().copied()))?.flush()?;
    let rows: Vec<_> = matrix.rows().map(|result| &result.mutant).collect();
    for bands in rows.chunks(BAND * rayon::current_num_threads()) {
        let lines = bands.par_chunks(BAND).flat_map_iter(|band| {
            let mut lines: Vec<String> =
                band.iter().map(|mutant| String::with_capacity(2 * columns.len() + 16) + &mutant.id).collect();
            for column in &columns {
                for (line, mutant) in lines.iter_mut().zip(band) {
                    line.push(',');
                    line.push_str(cell(column, mutant.row));
                }
            }
            lines.into_iter().map(|line| line + "\n")
        });
        out.write_all(lines.collect::<Vec<String>>().concat().as_bytes())?;
    }
    Ok(())
}

fn faults(matrix: &Matrix, out: impl Write) -> io::Result<()> {
    let mut table = with_header(out, header("fault", matrix.columns()))?;
    for fault in &matrix.faults {
        table.write_record(
            [fault.name.as_str()].into_iter().chain(fault.verdicts.iter().map(|&verdict| cell(verdict))),
        )?;
    }
    table.flush()
}
