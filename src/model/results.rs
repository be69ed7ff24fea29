//! All that a run learns about one subject.

use super::{Column, Mutant, Verdict};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Killed,
    Survived,
    Unreached,
    Equivalent,
    Invalid,
}

/// How a test does on the original program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Baseline {
    Pass,
    /// With the reason.
    Fail(String),
    Flaky,
}

pub struct MutantResult {
    pub mutant: Mutant,
    pub status: Status,
    pub duplicate_of: Option<String>,
}

pub struct Detector {
    /// `<set>/<name>`.
    pub id: String,
    /// A short hash of its own definition.
    pub key: String,
    pub set: String,
    pub baseline: Baseline,
    /// The CPU time of one run on the plain original.
    pub cost: Duration,
    /// By row. Empty unless the baseline is a pass.
    pub verdicts: Arc<Column>,
    /// By row.
    pub reaches: Arc<FixedBitSet>,
}

pub struct FaultResult {
    pub name: String,
    /// For each detector that has a column.
    pub verdicts: Vec<Verdict>,
}

pub struct Matrix {
    pub mutants: Vec<MutantResult>,
    pub detectors: Vec<Detector>,
    pub faults: Vec<FaultResult>,
}

impl Matrix {
    /// The detectors that have cells.
    pub fn columns(&self) -> impl Iterator<Item = &Detector> {
        self.detectors.iter().filter(|detector| detector.baseline == Baseline::Pass)
    }

    /// The mutants that have cells.
    pub fn rows(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants.iter().filter(|result| result.status != Status::Invalid)
    }
}
