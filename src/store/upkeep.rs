//! Checking the cache, and removing what is no longer used.

use super::{RecordId, Store, Stored, checked_note, digests_in, names_in};
use crate::digest::Digest;
use crate::error::{Doing, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The part of the cache that some run needed.
#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    pub records: BTreeSet<RecordId>,
    pub blobs: BTreeSet<Digest>,
}

impl Usage {
    /// Blobs first, since a record is of no use without its own.
    pub fn entries(&self) -> impl Iterator<Item = Stored> {
        self.blobs.iter().copied().map(Stored::Blob).chain(self.records.iter().copied().map(Stored::Record))
    }
}

#[derive(Default, Serialize)]
pub struct Sweep {
    pub kept: u64,
    pub removed: u64,
    pub removed_bytes: u64,
}

impl Sweep {
    fn keep_if(&mut self, keep: bool, path: &Path) -> Result<()> {
        if keep {
            self.kept += 1;
            return Ok(());
        }
        self.removed += 1;
        self.remove(path)
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        let sizes = WalkDir::new(path).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
        self.removed_bytes += sizes.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len()).sum::<u64>();
        fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).doing(|| format!("remove {}", path.display()))
    }
}

impl Store {
    /// Removes all but `used`, and the frozen copies of the inputs, which are quick to make again.
    pub fn collect_garbage(&self, used: &Usage) -> Result<Sweep> {
        let mut sweep = self.sweep(|id| used.records.contains(&id), |blob, _| used.blobs.contains(&blob))?;
        for folder in ["trees", "indexes"].map(|name| self.root.join(name)) {
            names_in(&folder).iter().try_for_each(|name| sweep.remove(&folder.join(name)))?;
        }
        Ok(sweep)
    }

    /// Reads everything again, and removes what does not match its hash.
    pub fn remove_damaged(&self) -> Result<Sweep> {
        let intact = |blob, path: &Path| File::open(path).and_then(Digest::of_reader).is_ok_and(|found| found == blob);
        let mut sweep = self.sweep(|id| self.local(Stored::Record(id)).is_some(), intact)?;
        for path in self.note_paths() {
            sweep.keep_if(checked_note(&path).is_some(), &path)?;
        }
        Ok(sweep)
    }

    pub fn remove_note(&self, name: &str) -> Result<()> {
        fs::remove_file(self.root.join("notes").join(name)).doing(|| self.writing())
    }

    fn note_paths(&self) -> Vec<PathBuf> {
        self.note_names().iter().map(|name| self.root.join("notes").join(name)).collect()
    }

    fn sweep(
        &self,
        keep_record: impl Fn(RecordId) -> bool,
        keep_blob: impl Fn(Digest, &Path) -> bool,
    ) -> Result<Sweep> {
        let mut sweep = Sweep::default();
        for key in digests_in(&self.root.join("tasks")) {
            for id in self.record_ids(key) {
                sweep.keep_if(keep_record(id), &self.record_path(id))?;
            }
            // Succeeds only when the folder is empty.
            let _ = fs::remove_dir(self.key_folder(key));
        }
        for blob in digests_in(&self.blobs()) {
            let path = self.blobs().join(blob.to_string());
            sweep.keep_if(keep_blob(blob, &path), &path)?;
        }
        Ok(sweep)
    }
}
