//! `contents.toml`: an artifact's version, and every other file in it.

use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u32 = 1;

/// The one folder at the top of the archive.
pub(super) const TOP: &str = "artifact";
/// Within that, it has the user's files as they lay.
pub const STUDY_FOLDER: &str = "study";

#[derive(Serialize, Deserialize)]
pub struct Contents {
    version: u32,
    /// Like all paths here, these start at the top folder.
    pub manifest: String,
    pub results: String,
    pub files: BTreeMap<String, Packed>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Packed {
    Folder,
    File { bytes: u64, hash: String, executable: bool },
    Link { target: String },
}

impl Contents {
    pub(super) const FILE: &str = "contents.toml";

    pub(super) fn new(manifest: String, results: String, files: BTreeMap<String, Packed>) -> Contents {
        Contents { version: VERSION, manifest, results, files }
    }

    pub(super) fn read(top: &Path) -> Result<Contents> {
        super::read_versioned(&top.join(Contents::FILE), VERSION, "the artifact")
    }

    /// With a line for each file.
    pub(super) fn text(&self) -> String {
        let quoted = |text: &String| toml::Value::from(text.as_str()).to_string();
        let line = |(path, packed)| {
            format!("{} = {}\n", quoted(path), toml::Value::try_from(packed).expect("sizes fit into TOML's numbers"))
        };
        format!(
            "# Written by `mutmake pack`. Hashes are BLAKE3.\nversion = {VERSION}\nmanifest = {}\nresults = {}\n\n[files]\n{}",
            quoted(&self.manifest),
            quoted(&self.results),
            String::from_iter(self.files.iter().map(line))
        )
    }
}

impl Packed {
    pub fn bytes(&self) -> u64 {
        if let Packed::File { bytes, .. } = self { *bytes } else { 0 }
    }
}
