//! Scores, straight from a run's matrix.

use super::statistics::wilson_interval;
use crate::model::{Detector, Extent, Matrix, MutantResult, Status};
use fixedbitset::FixedBitSet;

/// Whether a mutant is part of scores: it builds, and is not known to be equivalent.
fn counts(result: &MutantResult) -> bool {
    matches!(result.status, Status::Killed | Status::Survived | Status::Unreached)
}

/// Kills among the mutants that count.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub killed: u64,
    pub of: u64,
}

impl Score {
    /// Of all detectors together.
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a MutantResult>) -> Score {
        let add = |score: Score, result: &MutantResult| Score {
            killed: score.killed + u64::from(result.status == Status::Killed),
            of: score.of + 1,
        };
        mutants.into_iter().filter(|result| counts(result)).fold(Score::default(), add)
    }

    /// Nothing where no mutant counts.
    pub fn ratio(self) -> Option<f64> {
        (self.of > 0).then(|| self.killed as f64 / self.of as f64)
    }

    /// Where the score of all the mutants lies, if this is a sample's.
    pub fn interval(self, extent: &Extent) -> Option<(f64, f64)> {
        extent.sample.and(wilson_interval(self.killed, self.of))
    }
}

/// Some mutants, for counting those that are among a set of rows. Several may share a row.
struct Tally {
    rows: FixedBitSet,
    repeats: Vec<usize>,
}

impl Tally {
    fn of<'a>(mutants: impl Iterator<Item = &'a MutantResult>, matrix: &Matrix) -> Tally {
        let mut rows = FixedBitSet::with_capacity(matrix.row_count);
        let repeats = mutants.map(|result| result.mutant.row).filter(|&row| rows.put(row)).collect();
        Tally { rows, repeats }
    }

    fn among(&self, rows: &FixedBitSet) -> u64 {
        (self.rows.intersection_count(rows) + self.repeats.iter().filter(|&&row| rows[row]).count()) as u64
    }
}

/// Gives the score of any set of detectors that have columns.
pub fn scorer(matrix: &Matrix) -> impl Fn(&[&Detector]) -> Score + use<> {
    let killed = Tally::of(matrix.mutants.iter().filter(|result| result.status == Status::Killed), matrix);
    let whole = Score::of(&matrix.mutants);
    move |set| {
        let mut kills = FixedBitSet::new();
        set.iter().for_each(|detector| kills.union_with(&detector.kills));
        Score { killed: killed.among(&kills), ..whole }
    }
}

pub fn undecided_cells<'a>(matrix: &Matrix, columns: impl Iterator<Item = &'a Detector>) -> u64 {
    let mutants = Tally::of(matrix.rows(), matrix);
    columns.map(|detector| mutants.among(&detector.verdicts.undecided_rows(matrix.row_count))).sum()
}
