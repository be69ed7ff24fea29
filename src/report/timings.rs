//! `timings.json`: what it took to make the results, which a cached run could no longer say.

use super::ResultsFolder;
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Timings {
    version: u32,
    /// Of each one's latest run that computed most of its cells.
    pub subjects: BTreeMap<String, Timing>,
    /// For the analysis and the reports that followed the latest of those.
    pub report_seconds: Option<f64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub machine: String,
    pub cores: usize,
    /// On a cluster, of all the jobs together.
    pub seconds: f64,
    pub computed_cells: u64,
    pub cache_bytes: u64,
}

impl Timings {
    pub const FILE: &str = "timings.json";
}

impl ResultsFolder {
    pub fn read_timings(&self) -> Timings {
        let read = std::fs::read(self.path.join(Timings::FILE)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let known = read.filter(|it: &Timings| it.version == VERSION);
        known.unwrap_or(Timings { version: VERSION, subjects: BTreeMap::new(), report_seconds: None })
    }

    pub fn change_timings(&self, change: impl FnOnce(&mut Timings)) -> Result<()> {
        let old = self.read_timings();
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            self.write_file(Timings::FILE, |out| writeln!(out, "{:#}", serde_json::json!(new)))?;
        }
        Ok(())
    }
}
