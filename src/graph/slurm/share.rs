//! One share of a stage's work, and the files by which its job tells the submitter how it went.

use crate::digest::encode;
use crate::error::{Doing, Error, Result};
use crate::store::replace_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(super) const DONE: &str = "done";
const ADVANCED: &str = "advanced";

pub struct Share<'a> {
    /// The stage's.
    pub folder: &'a Path,
    /// From 0.
    pub number: u32,
}

impl Share<'_> {
    /// That of this process, whose array starts at the share `first`.
    pub fn of_this_job(folder: &Path, first: u32) -> Result<Share<'_>> {
        let index = std::env::var("SLURM_ARRAY_TASK_ID").ok().and_then(|index| index.parse().ok());
        let number = index.and_then(|index| first.checked_add(index));
        Ok(Share {
            folder,
            number: number.ok_or_else(|| Error::Input("only `run --executor slurm` starts this command".into()))?,
        })
    }

    pub fn finish(&self, report: &impl Serialize) -> Result<()> {
        let write = |file: &mut fs::File| file.write_all(&encode(report)).and_then(|()| file.sync_all());
        replace_file(&self.path(DONE), self.folder, write).doing(|| format!("write to {}", self.folder.display()))
    }

    /// Says that the job is not in vain, should it be cut off.
    pub fn note_advance(&self) {
        let _ = fs::write(self.path(ADVANCED), "");
    }

    pub fn take_advance(&self) -> bool {
        fs::remove_file(self.path(ADVANCED)).is_ok()
    }

    pub(super) fn report<T: DeserializeOwned>(&self) -> Option<T> {
        postcard::from_bytes(&fs::read(self.path(DONE)).ok()?).ok()
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.number))
    }
}
