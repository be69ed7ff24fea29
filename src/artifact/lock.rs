//! `mutmake.lock`: what the results were made from, and their hashes.

use super::{Footprint, Tools};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const VERSION: u32 = 1;
const HEADER: &str = "# `mutmake run` writes this file. Check it in with the results. Hashes are BLAKE3.\n";

#[derive(Clone, Serialize, Deserialize)]
pub struct Lock {
    version: u32,
    pub seed: u64,
    #[serde(default, rename = "subject")]
    pub subjects: Vec<LockedSubject>,
    pub tools: Tools,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LockedSubject {
    pub name: String,
    /// Of what the manifest says of it.
    pub definition: String,
    /// By their files' names.
    pub results: BTreeMap<String, String>,
    pub inputs: Footprint,
}

/// What one subject's run has to say in a lock.
#[derive(Clone, Serialize, Deserialize)]
pub struct Locked {
    pub subject: LockedSubject,
    pub tools: Tools,
}

impl Lock {
    pub const FILE: &str = "mutmake.lock";

    /// Nothing if there is none.
    pub fn read(path: &Path) -> Result<Option<Lock>> {
        path.exists().then(|| super::read_versioned(path, VERSION, Lock::FILE)).transpose()
    }

    /// Fails only on one of a newer format. A lock can be long, so it is read only if it does not start as ours do.
    pub fn check_format(path: &Path) -> Result<()> {
        let own = format!("{HEADER}version = {VERSION}\n");
        let mut start = vec![0; own.len()];
        let is_ours = File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok() && start == own.as_bytes();
        match (!is_ours).then(|| Lock::read(path)) {
            Some(Err(newer @ Error::Newer(_))) => Err(newer),
            _ => Ok(()),
        }
    }

    /// In the order of `names`. A subject that is not `fresh` keeps its old entry, if the seed and the tools allow.
    pub fn of(seed: u64, names: &[&String], fresh: &[&Locked], old: Option<&Lock>) -> Lock {
        let mut tools = Tools::none();
        fresh.iter().for_each(|it| tools.add(&it.tools));
        let is_left =
            |it: &LockedSubject| names.contains(&&it.name) && fresh.iter().all(|new| new.subject.name != it.name);
        let old =
            old.filter(|old| old.seed == seed && old.subjects.iter().any(is_left) && old.tools.agree_with(&tools));
        old.inspect(|old| tools.add(&old.tools));
        let entry = |name: &&String| {
            let new = fresh.iter().map(|it| &it.subject).find(|it| it.name == **name);
            new.or_else(|| old?.subject(name)).cloned()
        };
        Lock { version: VERSION, seed, subjects: names.iter().filter_map(entry).collect(), tools }
    }

    pub fn subject(&self, name: &str) -> Option<&LockedSubject> {
        self.subjects.iter().find(|it| it.name == name)
    }

    pub fn text(&self) -> String {
        format!("{HEADER}{}", toml::to_string(self).expect("a lock is text, and a seed that TOML gave"))
    }
}
