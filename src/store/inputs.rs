//! What tasks read: the frozen tree and the machine's own files, and whether those have changed.

use super::Store;
use super::snapshot::Snapshot;
use super::stamps::change_time;
use crate::digest::Digest;
use crate::error::{Doing, Result};
use crate::paths::{as_path, bytes_of};
use crate::sandbox::{Access, Depth, Place};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, RwLock};
use std::time::SystemTime;

/// An access, and what it found.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Read {
    pub access: Access,
    state: Digest,
}

pub struct Inputs<'a> {
    store: &'a Store,
    pub snapshot: Snapshot,
    /// The copy that matches the snapshot.
    pub frozen: PathBuf,
    started: SystemTime,
    states: RwLock<HashMap<Access, Digest>>,
    /// What the results of this run depend on, whether they were computed or found.
    used: Mutex<HashSet<Access>>,
}

impl<'a> Inputs<'a> {
    pub fn new(store: &'a Store, snapshot: Snapshot, frozen: PathBuf) -> Inputs<'a> {
        Inputs {
            store,
            snapshot,
            frozen,
            started: SystemTime::now(),
            states: RwLock::default(),
            used: Mutex::default(),
        }
    }

    /// Another tree, such as what a build has made of this one. What is known of the machine stays.
    pub fn followed_by(&self, snapshot: Snapshot, frozen: PathBuf) -> Inputs<'a> {
        let states = self.host_reads().into_iter().map(|read| (read.access, read.state)).collect();
        let used = Mutex::new(self.used());
        Inputs { store: self.store, snapshot, frozen, started: self.started, states: RwLock::new(states), used }
    }

    /// Where a path given from the subject's `dir` is in the frozen copy.
    pub fn frozen_path(&self, path: &[u8]) -> PathBuf {
        self.frozen.join(as_path(&self.snapshot.in_dir(path)))
    }

    /// The content of a file given from the subject's `dir`.
    pub fn read(&self, path: &[u8]) -> Result<Vec<u8>> {
        self.uses([&Access::lookup(Place::Tree, self.snapshot.in_dir(path))]);
        fs::read(self.frozen_path(path)).doing(|| format!("read {}", BString::from(path)))
    }

    pub fn size(&self, path: &[u8]) -> u64 {
        fs::metadata(self.frozen_path(path)).map_or(0, |metadata| metadata.len())
    }

    /// Notes what a task's accesses found.
    pub fn record(&self, accesses: impl IntoIterator<Item = Access>) -> Vec<Read> {
        let record = |access: Access| {
            // The machine's files are not frozen. If one changed under us, nobody knows what was read.
            let changed_meanwhile =
                |it: fs::Metadata| it.is_file() && (self.started..SystemTime::now()).contains(&change_time(&it));
            let unknown =
                access.place == Place::Host && fs::metadata(as_path(&access.path)).is_ok_and(changed_meanwhile);
            if unknown {
                self.states.write().unwrap().insert(access.clone(), Digest::of(&self.started));
            }
            Read { state: self.state(&access), access }
        };
        accesses.into_iter().map(record).collect()
    }

    pub fn uses<'r>(&self, accesses: impl IntoIterator<Item = &'r Access>) {
        let mut used = self.used.lock().unwrap();
        for access in accesses {
            if !used.contains(access) {
                used.insert(access.clone());
            }
        }
    }

    /// Says that the names in a folder of the tree matter.
    pub fn lists(&self, folder: &[u8]) {
        self.uses([&Access { place: Place::Tree, path: folder.into(), depth: Depth::Listing }]);
    }

    pub fn used(&self) -> HashSet<Access> {
        self.used.lock().unwrap().clone()
    }

    pub fn still_holds(&self, read: &Read) -> bool {
        self.state(&read.access) == read.state
    }

    /// All of the machine's files that this run has depended on so far.
    pub fn host_reads(&self) -> Vec<Read> {
        let states = self.states.read().unwrap();
        let on_host = states.iter().filter(|(access, _)| access.place == Place::Host);
        on_host.map(|(access, state)| Read { access: access.clone(), state: *state }).collect()
    }

    /// An access in the user's terms.
    pub fn describe(&self, access: &Access) -> String {
        let path = if access.place == Place::Tree { self.snapshot.shown(&access.path) } else { access.path.clone() };
        let folder = if path.is_empty() { "the subject's folder".to_owned() } else { path.to_string() };
        match access.depth {
            Depth::Listing => format!("the list of files in {folder}"),
            Depth::Subtree if self.snapshot.is_folder(&access.path) => format!("something in {folder}"),
            _ => folder,
        }
    }

    fn state(&self, access: &Access) -> Digest {
        if let Some(state) = self.states.read().unwrap().get(access) {
            return *state;
        }
        let state = match access.place {
            Place::Tree => self.snapshot.state(&access.path, access.depth),
            Place::Host => self.store.host_state(as_path(&access.path), access.depth),
        };
        *self.states.write().unwrap().entry(access.clone()).or_insert(state)
    }
}

impl Store {
    pub fn host_reads_hold(&self, reads: &[Read]) -> bool {
        reads.iter().all(|read| self.host_state(as_path(&read.access.path), read.access.depth) == read.state)
    }

    fn host_state(&self, path: &Path, depth: Depth) -> Digest {
        match fs::metadata(path) {
            Err(_) => Digest::of("missing"),
            Ok(it) if depth == Depth::Presence => Digest::of(&(it.is_dir(), it.permissions().mode() & 0o100)),
            Ok(it) if it.is_file() => {
                Digest::of(&(self.stamps.digest(path, &it).ok(), it.permissions().mode() & 0o100))
            }
            Ok(it) if it.is_dir() && depth != Depth::Lookup => {
                let mut names: Vec<_> = fs::read_dir(path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| bytes_of(entry.file_name()))
                    .collect();
                names.sort();
                Digest::of(&names)
            }
            Ok(it) => Digest::of(&it.is_dir()),
        }
    }
}
