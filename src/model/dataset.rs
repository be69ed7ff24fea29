//! One subject's results in the form that analyses and reports take, whichever tool made them.

use super::{Column, Extent, Status};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub struct Dataset {
    pub name: String,
    /// Those that have cells. Every bit set here is over their positions.
    pub mutants: Vec<MutantRecord>,
    /// The invalid and the ignored.
    pub without_cells: Vec<MutantRecord>,
    /// Those that have cells.
    pub detectors: Vec<DetectorRecord>,
    pub left_out: Vec<DetectorRecord>,
    pub subsets: Vec<Subset>,
    /// Each known fault's name, and the positions of the detectors that find it.
    pub faults: Vec<(String, FixedBitSet)>,
    /// Each mutated file's path and text.
    pub sources: Vec<(String, String)>,
    pub undecided_cells: u64,
    pub has_coverage: bool,
    pub has_costs: bool,
    pub extent: Extent,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MutantRecord {
    pub id: String,
    pub operator: String,
    /// It may be killed although no detector is known to kill it.
    pub status: Status,
    pub duplicate_of: Option<String>,
    pub file: String,
    pub line: u32,
    pub function: String,
    pub original: String,
    pub replacement: String,
    pub patch: Option<Patch>,
    /// Of the first property that kills it: that property's id, and the counterexample in words.
    pub counterexample: Option<(String, String)>,
}

/// The text that takes the place of a stretch of the source. Lines and columns count from 1, in characters.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    pub start: (u32, u32),
    pub end: (u32, u32),
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct DetectorRecord {
    pub id: String,
    pub key: String,
    pub set: String,
    pub is_property: bool,
    /// A monitor: it costs what the tests do, and a set that holds it holds them.
    pub watches_tests: bool,
    /// Another run may give other cells.
    pub may_vary: bool,
    pub pattern: Option<String>,
    /// Of a property, where it is known.
    pub check: Option<Check>,
    pub baseline: String,
    /// In seconds.
    pub cost: f64,
    /// That measured it. Empty where that is not known.
    pub machine: String,
    pub kills: FixedBitSet,
    /// With its kills. Empty for a property, or without coverage.
    pub reaches: FixedBitSet,
    /// Its `NA` cells, where it has no `verdicts`.
    pub undecided: FixedBitSet,
    /// Only in a run's own results.
    pub verdicts: Option<Column>,
}

/// Who decides a property, and what.
#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    pub checker: String,
    /// A hash of its pattern or invariant, entry and harness, which is the same under every checker.
    pub claim: Option<String>,
}

/// A named part of a suite. It has no columns of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subset {
    pub name: String,
    /// For each independent draw, the rising positions of its tests among the detectors that have cells.
    pub draws: Vec<Vec<usize>>,
}

impl Dataset {
    /// How many mutants are part of scores.
    pub fn counted(&self) -> usize {
        self.mutants.iter().filter(|mutant| mutant.status != Status::Equivalent).count()
    }

    /// Each that measured costs, with how many.
    pub fn machines(&self) -> BTreeMap<&str, usize> {
        let mut machines = BTreeMap::new();
        let known = self.detectors.iter().filter(|it| !it.machine.is_empty());
        known.for_each(|it| *machines.entry(it.machine.as_str()).or_default() += 1);
        machines
    }

    /// Nothing where no mutant counts.
    pub fn score(&self) -> Option<f64> {
        score_of(self.mutants.iter())
    }

    pub fn score_without_duplicates(&self) -> Option<f64> {
        score_of(self.mutants.iter().filter(|mutant| mutant.duplicate_of.is_none()))
    }
}

fn score_of<'a>(mutants: impl Iterator<Item = &'a MutantRecord> + Clone) -> Option<f64> {
    let (killed, alive) =
        (mutants.clone().filter(|it| it.status == Status::Killed).count(), mutants.filter(|it| it.is_alive()).count());
    (killed + alive > 0).then(|| killed as f64 / (killed + alive) as f64)
}

impl MutantRecord {
    /// Of a matrix that does not name operators.
    pub const UNKNOWN_OPERATOR: &str = "(unknown)";

    pub fn is_alive(&self) -> bool {
        matches!(self.status, Status::Survived | Status::Unreached)
    }

    pub fn place(&self) -> String {
        if self.file.is_empty() { String::new() } else { format!("{}:{}", self.file, self.line) }
    }
}

impl DetectorRecord {
    pub fn kind(&self) -> &'static str {
        if self.is_property { "property" } else { "test" }
    }
}
