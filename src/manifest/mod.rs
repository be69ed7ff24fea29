//! Reads `mutmake.toml` into a checked [`Experiment`], and drafts one for a new project.

mod draft;
mod files;
mod format;
mod origin;
mod property;
mod validate;

pub use draft::draft;
pub use files::{PathList, hint, is_header};
pub use format::{Alarms, Analysis, Compared, Equivalence, json_schema};
pub use origin::Origin;
pub use property::{Checker, Property, Sign};

use crate::model::{Operator, Settings};
use bstr::BString;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

pub const FILE_NAME: &str = "mutmake.toml";

pub struct Experiment {
    pub name: Option<String>,
    pub seed: u64,
    pub settings: Settings,
    /// The manifest's folder.
    pub folder: PathBuf,
    pub subjects: Vec<Subject>,
}

/// Serialises to all that it says and nothing of where it is, for use in keys.
#[derive(Serialize)]
pub struct Subject {
    pub name: String,
    /// A canonical path.
    #[serde(skip)]
    pub dir: PathBuf,
    pub sources: PathList,
    pub support: PathList,
    pub faults: PathList,
    pub inputs: PathList,
    pub operators: BTreeSet<Operator>,
    pub compiler: String,
    pub cflags: Vec<String>,
    pub ldflags: Vec<String>,
    pub equivalence: Equivalence,
    pub allowance: Allowance,
    pub suites: Vec<Suite>,
    pub properties: Vec<Property>,
    /// The ids of mutants declared equivalent.
    pub equivalent: BTreeSet<String>,
    #[serde(skip)]
    pub origin: Origin,
}

/// What one run of a test may use.
#[derive(Clone, Copy, Serialize)]
pub struct Allowance {
    pub steps: u64,
    pub timeout: Duration,
    pub memory_bytes: u64,
    pub output_bytes: u64,
}

#[derive(Serialize)]
pub struct Suite {
    pub name: String,
    pub kind: SuiteKind,
    /// From the subject's `dir`.
    pub cwd: BString,
    pub env: BTreeMap<String, String>,
    pub network: bool,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Serialize)]
pub enum SuiteKind {
    Universe { file: BString, compare: BTreeSet<Compared> },
    Command { words: Vec<String>, cases: Option<PathList> },
}

impl Subject {
    /// Whether anything runs the program. If not, it may be a library.
    pub fn is_linked(&self) -> bool {
        !self.suites.is_empty() || self.properties.iter().any(Property::needs_program)
    }

    /// Whether some test's process is the program itself.
    pub fn starts_the_program(&self) -> bool {
        self.suites
            .iter()
            .any(|suite| !matches!(&suite.kind, SuiteKind::Command { words, .. } if words[0] != "{program}"))
    }

    /// Whether some test would see a change in the line numbers that `assert` prints.
    pub fn compares_stderr(&self) -> bool {
        self.suites.iter().any(
            |suite| matches!(&suite.kind, SuiteKind::Universe { compare, .. } if compare.contains(&Compared::Stderr)),
        )
    }
}
