//! Scores, straight from a run's matrix.

use crate::model::{Detector, Matrix, MutantResult, Status, Verdict};
use rayon::prelude::*;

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

    /// Of a set of detectors that have columns.
    pub fn of_set(matrix: &Matrix, set: &[&Detector]) -> Score {
        let kills =
            |result: &&MutantResult| set.iter().any(|detector| detector.verdicts.get(result.mutant.row).is_kill());
        let killed = matrix.mutants.iter().filter(|result| result.status == Status::Killed).filter(kills).count();
        Score { killed: killed as u64, ..Score::of(&matrix.mutants) }
    }

    /// Nothing where no mutant counts.
    pub fn ratio(self) -> Option<f64> {
        (self.of > 0).then(|| self.killed as f64 / self.of as f64)
    }
}

pub fn undecided_cells<'a>(matrix: &Matrix, columns: impl Iterator<Item = &'a Detector>) -> u64 {
    let rows: Vec<usize> = matrix.rows().map(|result| result.mutant.row).collect();
    let undecided = |detector: &Detector| {
        rows.iter().filter(|&&row| detector.verdicts.get(row) == Verdict::Undecided).count() as u64
    };
    columns.collect::<Vec<_>>().into_par_iter().map(undecided).sum()
}
