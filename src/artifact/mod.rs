//! What makes a study reproducible: its lock, the archive that holds it, and the comparison of two runs.

mod archive;
mod comparison;
mod container;
mod contents;
mod inputs;
mod lock;
mod readme;
mod tools;
mod unpacking;

pub use archive::{Content, Packing};
pub use comparison::{Discrepancy, Rows, compare_tables};
pub use container::{Container, container_for};
pub use contents::{Contents, Packed, STUDY_FOLDER};
pub use inputs::Footprint;
pub use lock::{Lock, Locked, LockedSubject};
pub use readme::Readme;
pub use tools::{Tool, Tools};
pub use unpacking::unpack;

use crate::error::{Error, Result};
use crate::manifest::Origin;
use serde::de::DeserializeOwned;
use std::path::Path;

/// Reads TOML of ours, once its `version` shows that we can. A later format may have keys that we would take for slips.
fn read_versioned<T: DeserializeOwned>(path: &Path, known: u32, what: &str) -> Result<T> {
    let origin = Origin::read_up_to(path, &crate::bounds::LIST_BYTES)?;
    match origin.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer) {
        Some(version) if version == i64::from(known) => origin.parse(),
        Some(version) if version > i64::from(known) => Err(Error::Newer(format!(
            "{what} has format {version}, which needs a newer mutmake; this one reads format {known}"
        ))),
        _ => Err(origin.key("version").error(format!("{what} does not say its version"), "")),
    }
}
