//! A subject's CSV files.

use crate::analysis::{Score, scorer, transpose};
use crate::model::{Detector, Kind, Matrix, Verdict};
use crate::text;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::collections::HashMap;
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Table {
    Mutants,
    Detectors,
    Kills,
    Coverage,
    Weak,
    Faults,
    Rates,
    Subsets,
}

impl Table {
    pub const ALL: [Table; 8] = [
        Table::Mutants,
        Table::Detectors,
        Table::Kills,
        Table::Coverage,
        Table::Weak,
        Table::Faults,
        Table::Rates,
        Table::Subsets,
    ];

    /// Those that a lock and a reproduction hold to the byte.
    pub const LOCKED: [Table; 4] = [Table::Mutants, Table::Kills, Table::Coverage, Table::Faults];

    pub fn file_name(self) -> &'static str {
        match self {
            Table::Mutants => "mutants.csv",
            Table::Detectors => "detectors.csv",
            Table::Kills => "kills.csv",
            Table::Coverage => "coverage.csv",
            Table::Weak => "weak.csv",
            Table::Faults => "faults.csv",
            Table::Rates => "rates.csv",
            Table::Subsets => "subsets.csv",
        }
    }

    pub fn write(self, matrix: &Matrix, mut out: &mut dyn Write) -> io::Result<()> {
        match self {
            Table::Mutants => mutants(matrix, &mut out),
            Table::Detectors => detectors(matrix, &mut out),
            Table::Kills => {
                let undecided = |it: &Detector| it.verdicts.undecided_rows(matrix.row_count);
                cells(matrix, matrix.columns().collect(), out, |it| &it.kills, undecided)
            }
            Table::Coverage => {
                cells(matrix, matrix.tests().collect(), out, |it| &it.reach.reached, |_| FixedBitSet::new())
            }
            Table::Weak => {
                let unsure = |it: &Detector| {
                    let mut rows = it.reach.suspected.clone();
                    rows.difference_with(&it.reach.infected);
                    rows
                };
                cells(matrix, matrix.tests().collect(), out, |it| &it.reach.infected, unsure)
            }
            Table::Faults => faults(matrix, &mut out),
            Table::Rates => rates(matrix, &mut out),
            Table::Subsets => subsets(matrix, &mut out),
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
        [
            "id",
            "key",
            "kind",
            "set",
            "pattern",
            "baseline",
            "kills",
            "score",
            "cost_seconds",
            "cost_per_kill",
            "machine",
        ],
    )?;
    let score_of = scorer(matrix);
    for detector in &matrix.detectors {
        let cost = detector.baseline.is_usable().then_some(detector.cost.as_secs_f64());
        // First kills say little of what one detector can kill.
        let score = cost.filter(|_| !matrix.extent.stops_at_first_kill).map(|_| score_of(&[detector]));
        let (kind, pattern) = match detector.kind {
            Kind::Test => ("test", None),
            Kind::Property { pattern, .. } => ("property", pattern),
        };
        let kills = score.map(|score| score.killed);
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
            cost.map(|_| &detector.machine),
        ))?;
    }
    table.flush()
}

fn header<'a>(first: &'a str, columns: impl IntoIterator<Item = &'a Detector>) -> impl Iterator<Item = &'a str> {
    [first].into_iter().chain(columns.into_iter().map(|detector| detector.id.as_str()))
}

/// A cell is `1` in the first of a detector's two sets of rows, `NA` in the second, and else `0`.
fn cells(
    matrix: &Matrix,
    columns: Vec<&Detector>,
    out: &mut dyn Write,
    ones: impl Fn(&Detector) -> &FixedBitSet,
    unknown: impl Fn(&Detector) -> FixedBitSet,
) -> io::Result<()> {
    with_header(&mut *out, header("mutant", columns.iter().copied()))?.flush()?;
    let ones = transpose(&Vec::from_iter(columns.iter().map(|it| ones(it))), matrix.row_count);
    let unknown = Vec::from_iter(columns.iter().map(|it| unknown(it)));
    let unknown = transpose(&Vec::from_iter(&unknown), matrix.row_count);
    let eight_cells: [[u8; 16]; 256] =
        from_fn(|bits| from_fn(|at| if at % 2 == 0 { b',' } else { b'0' + (bits >> (at / 2) & 1) as u8 }));
    let mut line = Vec::new();
    for mutant in matrix.rows().map(|result| &result.mutant) {
        line.clear();
        line.extend(mutant.id.bytes());
        let [ones, unknown] =
            [&ones, &unknown].map(|sets| sets[mutant.row].as_slice().iter().flat_map(|word| word.to_le_bytes()));
        let mut end = line.len() + 2 * columns.len();
        for (ones, unknown) in ones.zip(unknown) {
            if unknown == 0 {
                line.extend_from_slice(&eight_cells[usize::from(ones)]);
                continue;
            }
            for (bit, cell) in eight_cells[usize::from(ones)].chunks(2).enumerate() {
                line.extend_from_slice(if unknown >> bit & 1 == 1 { b",NA" } else { cell });
            }
            end += unknown.count_ones() as usize;
        }
        line.truncate(end);
        line.push(b'\n');
        out.write_all(&line)?;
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

fn subsets(matrix: &Matrix, out: impl Write) -> io::Result<()> {
    let (mut table, columns) = (with_header(out, ["subset", "draw", "detector"])?, Vec::from_iter(matrix.columns()));
    for subset in &matrix.subsets {
        for (members, draw) in subset.draws.iter().zip(1..) {
            members.iter().try_for_each(|&test| table.serialize((&subset.name, draw, &columns[test].id)))?;
        }
    }
    table.flush()
}

fn rates(matrix: &Matrix, out: impl Write) -> io::Result<()> {
    let mut table = with_header(out, ["mutant", "detector", "kills", "runs"])?;
    for test in matrix.tests().filter(|test| !test.rates.is_empty()) {
        let by_row = HashMap::<usize, _>::from_iter(test.rates.iter().map(|rate| (rate.row as usize, rate)));
        for mutant in matrix.rows().map(|result| &result.mutant).filter(|it| test.kills[it.row]) {
            if let Some(rate) = by_row.get(&mutant.row) {
                table.serialize((&mutant.id, &test.id, rate.kills, rate.runs))?;
            }
        }
    }
    table.flush()
}
