//! All that a run learns about one subject.

use super::{Answer, Check, Column, Extent, Form, Mutant, Subset, Verdict, spelling};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Killed,
    #[default]
    Survived,
    Unreached,
    Equivalent,
    Invalid,
    Ignored,
}

impl Status {
    pub fn has_cells(self) -> bool {
        !matches!(self, Status::Invalid | Status::Ignored)
    }
}

/// How a detector does on the original program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Baseline {
    Pass,
    /// With the reason.
    Fail(String),
    Flaky,
    Checked(Answer),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Test,
    Property { checker: &'static str, pattern: Option<Form> },
}

impl Kind {
    pub fn watches_tests(self) -> bool {
        matches!(self, Kind::Property { checker: "monitor", .. })
    }
}

impl Baseline {
    /// Whether the detector has a column.
    pub fn is_usable(&self) -> bool {
        matches!(self, Baseline::Pass | Baseline::Checked(Answer::Holds | Answer::Violated))
    }

    pub fn name(&self) -> String {
        match self {
            Baseline::Pass => "pass".to_owned(),
            Baseline::Fail(_) => "fail".to_owned(),
            Baseline::Flaky => "flaky".to_owned(),
            Baseline::Checked(answer) => spelling(answer),
        }
    }
}

pub struct MutantResult {
    pub mutant: Mutant,
    pub status: Status,
    pub duplicate_of: Option<String>,
}

pub struct Detector {
    /// Of a property.
    pub check: Option<Check>,
    /// `<set>/<name>`.
    pub id: String,
    /// A short hash of its own definition.
    pub key: String,
    pub kind: Kind,
    pub set: String,
    pub baseline: Baseline,
    /// The CPU time of one run on the plain original.
    pub cost: Duration,
    /// That measured it.
    pub machine: String,
    /// By row. Empty unless the baseline is usable.
    pub verdicts: Arc<Column>,
    /// The rows that it kills.
    pub kills: Arc<FixedBitSet>,
    /// Empty for a property.
    pub reach: Arc<Reach>,
    /// Its runs have threads or are repeated, so that another run may give other cells.
    pub may_vary: bool,
    /// Of a repeated test, for the rows that it kills.
    pub rates: Arc<Vec<Rate>>,
}

/// How many of a repeated test's runs have killed a row.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rate {
    pub row: u32,
    pub kills: u32,
    pub runs: u32,
}

/// What a test's run of the original shows of the mutants: sets of rows, each within the one before.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reach {
    pub reached: FixedBitSet,
    /// Only these can make a run differ from the original's.
    pub suspected: FixedBitSet,
    pub infected: FixedBitSet,
}

impl Reach {
    pub fn nothing(rows: usize) -> Reach {
        let none = FixedBitSet::with_capacity(rows);
        Reach { reached: none.clone(), suspected: none.clone(), infected: none }
    }

    /// For a test under which the probed program does not behave as the original.
    pub fn unknown(rows: usize) -> Reach {
        let mut reach = Reach::nothing(rows);
        reach.reached.insert_range(..);
        reach.suspected.insert_range(..);
        reach
    }

    pub fn sets_mut(&mut self) -> [&mut FixedBitSet; 3] {
        [&mut self.reached, &mut self.suspected, &mut self.infected]
    }

    /// A test that kills a mutant is infected by it, whatever the probes say.
    pub fn with_kills(mut self, kills: &FixedBitSet) -> Reach {
        self.sets_mut().into_iter().for_each(|set| set.union_with(kills));
        self
    }
}

pub struct FaultResult {
    pub name: String,
    /// For each detector that has a column.
    pub verdicts: Vec<Verdict>,
}

pub struct Matrix {
    pub extent: Extent,
    /// Of all operators, chosen or not.
    pub row_count: usize,
    pub mutants: Vec<MutantResult>,
    pub detectors: Vec<Detector>,
    pub faults: Vec<FaultResult>,
    pub subsets: Vec<Subset>,
}

impl Matrix {
    /// The detectors that have cells.
    pub fn columns(&self) -> impl Iterator<Item = &Detector> {
        self.detectors.iter().filter(|detector| detector.baseline.is_usable())
    }

    /// The tests that have cells.
    pub fn tests(&self) -> impl Iterator<Item = &Detector> {
        self.columns().filter(|detector| detector.kind == Kind::Test)
    }

    /// The properties that have cells.
    pub fn properties(&self) -> impl Iterator<Item = &Detector> {
        self.columns().filter(|detector| detector.kind != Kind::Test)
    }

    /// The mutants that have cells.
    pub fn rows(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants.iter().filter(|result| result.status.has_cells())
    }
}
