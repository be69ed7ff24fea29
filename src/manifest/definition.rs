//! What a manifest says of one subject, whatever its comments, its layout and the place where it runs.

use super::{Experiment, Subject};
use crate::digest::Digest;

/// These change no result. A lock has the seed by itself.
const APART: [&str; 5] = ["subject", "seed", "shared_cache", "shared_cache_read_only", "slurm"];

impl Experiment {
    /// The hash of JSON with sorted keys, so that every release gives the same.
    pub fn definition_of(&self, subject: &Subject) -> Digest {
        let mut common = self.origin.table();
        common.retain(|key, _| !APART.contains(&key));
        let included = Vec::from_iter(subject.included.iter().map(|(_, origin)| origin.table()));
        let mut all = serde_json::json!([common, subject.origin.table(), included]);
        all.sort_all_objects();
        Digest::of_bytes(all.to_string().as_bytes())
    }
}
