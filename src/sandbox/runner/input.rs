//! A run's standard input, which is always a file.

use super::Runner;
use crate::paths::as_path;
use crate::sandbox::protocol::{Launch, Stdin};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

/// Among the programs, which a run cannot write to. No program's name starts with a dot.
const GIVEN: &str = ".input";

impl Runner<'_> {
    /// The file of the tree that it names.
    pub(super) fn named_stdin(&self, launch: &Launch) -> Option<PathBuf> {
        let Some(Stdin::File(path)) = &launch.stdin else { return None };
        Some(self.in_tree(&launch.cwd).join(as_path(path)))
    }

    /// Bytes are put into a file, which holds them until the next call.
    pub(super) fn ready_stdin(&self, launch: &Launch) -> io::Result<Option<PathBuf>> {
        let Some(Stdin::Bytes(bytes)) = &launch.stdin else { return Ok(self.named_stdin(launch)) };
        let mut file = File::create(self.scratch.bin().join(GIVEN))?;
        file.write_all(bytes)?;
        file.set_modified(UNIX_EPOCH)?;
        Ok(Some(self.scratch.root.join("bin").join(GIVEN)))
    }
}
