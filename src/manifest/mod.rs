//! Reads `mutmake.toml` into a checked [`Experiment`], and drafts one for a new project.

mod build;
mod claim;
mod cluster;
mod definition;
mod draft;
mod exclusion;
mod expression;
mod files;
mod format;
mod generator;
mod java;
mod operators;
mod origin;
mod property;
mod subset;
mod suite;
mod validate;

pub use build::OwnBuild;
pub use cluster::Slurm;
pub use draft::draft;
pub use exclusion::{Exclusion, files_matching, functions_matching};
pub use expression::Expression;
pub use files::*;
pub use format::{Alarms, Analysis, Equivalence, json_schema};
pub use generator::Generator;
pub use java::{Java, class_path_entry};
pub use operators::operators_named;
pub use origin::Origin;
pub use property::{Checker, Property, Sign};
pub use subset::{Members, SubsetRule};
pub use suite::*;

use crate::error::{Doing, Error, Result};
use crate::model::{Operator, SampleSize, Settings, UsersOperator};
use crate::wording::did_you_mean;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const FILE_NAME: &str = "mutmake.toml";

/// What errors call entries that are in no file.
pub const PROPOSED: &str = "the proposed entries";

pub struct Experiment {
    pub name: Option<String>,
    pub seed: u64,
    pub settings: Settings,
    pub shared_cache: Option<crate::store::Location>,
    pub shared_cache_read_only: bool,
    pub slurm: Slurm,
    /// The manifest itself.
    pub file: PathBuf,
    /// The manifest's folder.
    pub folder: PathBuf,
    /// At least one.
    pub subjects: Vec<Subject>,
    pub origin: Origin,
}

impl Experiment {
    pub fn real_folder(&self) -> Result<PathBuf> {
        Path::new(".").join(&self.folder).canonicalize().doing(|| "find the manifest's folder")
    }

    /// All if there are no names.
    pub fn subjects_named(&self, names: &[String]) -> Result<Vec<&Subject>> {
        let all = &self.subjects;
        if let Some(unknown) = names.iter().find(|name| all.iter().all(|subject| subject.name != **name)) {
            let hint = did_you_mean(unknown, all.iter().map(|subject| &subject.name));
            return Err(Error::Input(format!("the manifest has no subject `{unknown}`{hint}")));
        }
        Ok(all.iter().filter(|subject| names.is_empty() || names.contains(&subject.name)).collect())
    }
}

/// Serialises to all that it says and nothing of where it is, for use in keys.
#[derive(Clone, Serialize)]
pub struct Subject {
    pub name: String,
    /// A canonical path.
    #[serde(skip)]
    pub dir: PathBuf,
    /// The same as it is written, and the files of `include` from there.
    #[serde(skip)]
    pub written_dir: String,
    #[serde(skip)]
    pub included: Vec<(String, Origin)>,
    pub sources: PathList,
    pub support: PathList,
    pub faults: PathList,
    pub inputs: PathList,
    pub operators: BTreeSet<Operator>,
    /// Those that the manifest defines, chosen or not.
    pub users_operators: Vec<UsersOperator>,
    pub exclude: Exclusion,
    pub sample: Option<SampleSize>,
    pub build: OwnBuild,
    pub java: Option<Java>,
    pub compiler: String,
    pub cflags: Vec<String>,
    pub ldflags: Vec<String>,
    pub equivalence: Equivalence,
    pub allowance: Allowance,
    pub suites: Vec<Suite>,
    pub subsets: Vec<SubsetRule>,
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
