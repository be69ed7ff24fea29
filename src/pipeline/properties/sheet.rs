//! One property's findings in the cache, a version at a time.

use super::{Checked, Verifier, Version};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::manifest::Property;
use crate::pipeline::baselines::mark_missing;
use crate::pipeline::stages;
use crate::sandbox::Access;
use crate::verify::Finding;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

#[derive(Serialize, Deserialize)]
pub struct Findings {
    /// Of the time and memory that they had. A check that was cut short counts only under the same.
    limits: Digest,
    machine: String,
    by_version: Vec<(Version, Finding)>,
}

pub struct Sheet<'a, 'p> {
    pub property: &'p Property,
    pub ledger: Ledger<'a>,
    verifier: &'a Verifier<'a>,
    findings: Mutex<FxHashMap<Version, Finding>>,
    accesses_of_original: Mutex<Vec<Access>>,
    /// That checked the original.
    machine: Mutex<String>,
    /// The original first, if it is among them.
    pub lacking: Vec<Version>,
}

fn limits_of(property: &Property) -> Digest {
    Digest::of(&(property.timeout, property.memory_bytes))
}

fn reads_of_original(item: &Item<Findings>) -> impl Iterator<Item = Access> {
    let is_original = matches!(item.value.by_version[..], [(Version::Original, _)]);
    item.reads.iter().filter(move |_| is_original).map(|read| read.access.clone())
}

impl<'a, 'p> Sheet<'a, 'p> {
    pub fn open(verifier: &'a Verifier<'a>, property: &'p Property, recipe: Recipe, versions: &[Version]) -> Self {
        let (bench, mut findings) = (verifier.bench, FxHashMap::<Version, Finding>::default());
        let (mut accesses_of_original, mut machine) = (Vec::new(), String::new());
        let found = |item: Item<Findings>| {
            accesses_of_original.extend(reads_of_original(&item));
            let keeps_cut_short = item.value.limits == limits_of(property) && !bench.study.retry;
            for (version, finding) in item.value.by_version {
                if !finding.is_cut_short() || keeps_cut_short && !findings.contains_key(&version) {
                    findings.insert(version, finding);
                    if version == Version::Original {
                        machine.clone_from(&item.value.machine);
                    }
                }
            }
        };
        let name = format!("the property {}{}", property.id(), if verifier.plain { ", plainly" } else { "" });
        let ledger = Ledger::open(
            bench.make,
            &name,
            recipe.including(&Recipe::new("findings", 1)).with("the path", &verifier.plain),
            |_| true,
            found,
        );
        let is_left_out = findings.get(&Version::Original).is_some_and(|it| it.reason().is_some());
        let wanted = [Version::Original].into_iter().chain(versions.iter().copied().filter(|_| !is_left_out));
        let lacking: Vec<Version> = wanted.filter(|version| !findings.contains_key(version)).collect();
        let missing = (!lacking.is_empty()).then(|| (property.id(), ledger.why_missing(Digest::default())));
        mark_missing(bench, &stages::verify(&property.set), "some mutants have not met it yet", missing);
        Sheet {
            property,
            ledger,
            verifier,
            findings: Mutex::new(findings),
            accesses_of_original: accesses_of_original.into(),
            machine: machine.into(),
            lacking,
        }
    }

    pub fn lacks_original(&self) -> bool {
        self.lacking.first() == Some(&Version::Original)
    }

    pub fn original(&self) -> Option<Finding> {
        self.findings.lock().unwrap().get(&Version::Original).cloned()
    }

    pub fn accesses_of_original(&self) -> Vec<Access> {
        self.accesses_of_original.lock().unwrap().clone()
    }

    /// None, once the property has turned out to be unknown on the original.
    pub fn others(&self) -> &[Version] {
        let is_left_out = self.original().is_some_and(|finding| finding.reason().is_some());
        if is_left_out { &[] } else { &self.lacking[usize::from(self.lacks_original())..] }
    }

    pub fn item(&self, by_version: Vec<(Version, Finding)>, accesses: Vec<Access>) -> Item<Findings> {
        let reads = self.verifier.bench.make.inputs.record(accesses).into_iter().map(Arc::new).collect();
        let value =
            Findings { limits: limits_of(self.property), machine: crate::toolchain::machine().to_owned(), by_version };
        Item { key: Digest::default(), reads, value }
    }

    /// For an item that is stored already.
    pub fn note(&self, item: Item<Findings>) {
        self.accesses_of_original.lock().unwrap().extend(reads_of_original(&item));
        if item.value.by_version.iter().any(|(version, _)| *version == Version::Original) {
            *self.machine.lock().unwrap() = item.value.machine;
        }
        self.findings.lock().unwrap().extend(item.value.by_version);
    }

    pub fn add(&self, by_version: Vec<(Version, Finding)>, accesses: Vec<Access>) -> Result<()> {
        if by_version.is_empty() {
            return Ok(());
        }
        let item = self.item(by_version, accesses);
        self.ledger.add(std::slice::from_ref(&item)).map(|()| self.note(item))
    }

    pub fn close(self) -> Checked<'p> {
        Checked {
            property: self.property,
            findings: self.findings.into_inner().unwrap(),
            lacked: self.lacking.into_iter().collect(),
            machine: self.machine.into_inner().unwrap(),
        }
    }
}
