//! Verify: every property on the original, and then on each mutant and known fault.

mod by_monitor;
mod by_paths;
mod by_tool;
mod bytecode;
mod check;
mod explain;
mod ground;
mod mining;
mod observing;
mod replays;
mod screening;
mod sheet;
mod survivors;
mod warnings;
mod woven;

pub use check::Checkup;
pub use ground::Grounds;
pub use mining::{Mined, Mining, Ranked};
pub use survivors::Effort;

use super::baselines::Entrant;
use super::bench::Bench;
use super::programs::Programs;
use super::sources::Sources;
use crate::compile::{Fault, Flavour, Form, Instrumenter, Variant};
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::{Checker, Property};
use crate::model::{Answer, Verdict};
use crate::verify::Finding;
use crate::verify::paths::{Budget, Claim};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A form of the subject that a property is checked on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Version {
    Original,
    Row(usize),
    /// By the hash of its files and its program.
    Fault(Digest),
}

pub struct Verifier<'a> {
    pub bench: &'a Bench<'a>,
    pub sources: &'a Sources<'a>,
    pub grounds: &'a Grounds<'a>,
    pub instrumenter: &'a Instrumenter<'a>,
    /// Nothing when only the original is wanted, and no test.
    pub programs: Option<&'a Programs<'a>>,
    /// The usable tests, each with how many tests run alike.
    pub tests: Vec<(&'a Entrant<'a>, u32)>,
    /// Each with its program.
    pub faults: Vec<&'a (Fault, Digest)>,
    /// Whether to take the reference path, on which every version is built and checked by itself.
    pub plain: bool,
}

/// All that is known of one property. Only a dry run leaves gaps.
pub struct Checked<'a> {
    pub property: &'a Property,
    pub findings: FxHashMap<Version, Finding>,
    /// The versions that the cache lacked.
    pub lacked: FxHashSet<Version>,
    /// That measured its cost.
    pub machine: String,
}

impl Version {
    pub fn of_fault((fault, program): &(Fault, Digest)) -> Version {
        Version::Fault(Digest::of(&(&fault.files, program)))
    }
}

impl Checked<'_> {
    pub fn baseline(&self) -> Option<&Finding> {
        self.findings.get(&Version::Original)
    }

    /// It is taken to be so until the original is checked.
    pub fn is_usable(&self) -> bool {
        self.baseline().is_none_or(|finding| finding.answer != Answer::Unknown)
    }

    pub fn cost(&self) -> Duration {
        self.baseline().map_or(Duration::ZERO, |finding| finding.cpu)
    }

    pub fn verdict(&self, version: Version) -> Verdict {
        match (self.baseline().map(|it| it.answer), self.findings.get(&version).map(|it| it.answer)) {
            (Some(Answer::Holds), Some(Answer::Violated)) => Verdict::Refuted,
            (Some(Answer::Violated), Some(Answer::Holds)) => Verdict::Mended,
            (Some(original), Some(own)) if original == own && own != Answer::Unknown => Verdict::Survived,
            _ => Verdict::Undecided,
        }
    }
}

impl<'a> Verifier<'a> {
    /// On the original, and on these other versions. The answers are in the order of the properties.
    pub fn decide<'p>(&self, properties: &[&'p Property], versions: &[Version]) -> Result<Vec<Checked<'p>>> {
        let of =
            |wanted: fn(&Checker) -> bool| Vec::from_iter(properties.iter().copied().filter(|it| wanted(&it.checker)));
        let mut checked = self.by_tools(&of(|it| !matches!(it, Checker::Paths | Checker::Monitor)), versions)?;
        checked.extend(self.by_paths(&of(|it| matches!(it, Checker::Paths)), versions)?);
        for monitors in of(|it| matches!(it, Checker::Monitor)).chunks(crate::verify::monitor::MOST_PROPERTIES) {
            checked.extend(self.by_monitor(monitors, versions)?);
        }
        checked.sort_by_cached_key(|it| properties.iter().position(|property| std::ptr::eq(*property, it.property)));
        Ok(checked)
    }

    /// The sources as a version has them.
    fn variant(&self, version: Version) -> Variant {
        match version {
            Version::Original => Variant::default(),
            Version::Row(row) => self.instrumenter.plain(row, Flavour::Plain),
            Version::Fault(_) => Variant {
                files: self.fault(version).map_or_else(Vec::new, |(fault, _)| fault.files.clone()),
                ..Variant::default()
            },
        }
    }

    fn fault(&self, version: Version) -> Option<&'a (Fault, Digest)> {
        self.faults.iter().copied().find(|fault| Version::of_fault(fault) == version)
    }

    /// The row of a version that the schemata can switch on.
    fn switched(&self, version: Version) -> Option<usize> {
        let Version::Row(row) = version else { return None };
        (!self.plain && self.programs?.switches(row) && self.instrumenter.is_copied(row)).then_some(row)
    }

    fn schemata(&self) -> Variant {
        let rows = self.programs.and_then(|it| it.schemata()).into_iter().flat_map(|it| it.rows.ones());
        self.instrumenter.schemata(&Vec::from_iter(rows.filter(|&row| self.instrumenter.is_copied(row))), Form::Simple)
    }
}

/// Nothing for a property without a pattern.
fn claim_of(property: &Property) -> Option<Claim> {
    Some(Claim { temporal: property.temporal.clone()?, entry: property.entry().to_owned() })
}

fn budget_of(property: &Property) -> Budget {
    Budget { cpu: property.timeout, memory_bytes: property.memory_bytes }
}
