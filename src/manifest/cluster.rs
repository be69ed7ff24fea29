//! `[slurm]`: what each job asks of the cluster.

use super::Origin;
use super::validate::{refuse_nul, within};
use crate::error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

/// Those that mutmake needs for itself, or that would keep it from following its jobs.
const OWN_OPTIONS: [&str; 12] =
    ["--array", "-a", "--job-name", "-J", "--comment", "--wait", "-W", "--wrap", "--clusters", "-M", "--output", "-o"];

/// For `run --executor slurm`. What is left out is the cluster's default.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slurm {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// Each job's limit, as sbatch takes it: "30" for minutes, "2:00:00" or "1-00".
    pub time: Option<String>,
    /// Each job's memory, as sbatch takes it: "4G".
    pub memory: Option<String>,
    /// Each job's cores. Default: 1.
    pub cpus: Option<u32>,
    /// Into how many jobs the cells are shared out. Default: by the sizes of the partition and the study.
    pub shards: Option<u32>,
    /// More options for sbatch, one argument each.
    #[serde(default)]
    pub flags: Vec<String>,
}

impl Slurm {
    pub(super) fn check(&self, origin: &Origin) -> Result<()> {
        within(origin, "cpus", self.cpus().into(), 1.0, 1024.0)?;
        within(origin, "shards", self.shards.unwrap_or(1).into(), 1.0, 1e6)?;
        refuse_nul(&self.options(), origin)?;
        let is_own = |flag: &String| OWN_OPTIONS.contains(&flag.split('=').next().unwrap_or_default());
        match self.flags.iter().position(is_own) {
            Some(index) => {
                Err(origin.key("flags").item(index).error("mutmake cannot follow jobs with this option", ""))
            }
            None => Ok(()),
        }
    }

    pub fn cpus(&self) -> u32 {
        self.cpus.unwrap_or(1)
    }

    /// For sbatch.
    pub fn options(&self) -> Vec<String> {
        let cpus = Some(self.cpus().to_string());
        let named = [
            ("partition", &self.partition),
            ("account", &self.account),
            ("time", &self.time),
            ("mem", &self.memory),
            ("cpus-per-task", &cpus),
        ];
        let given = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        given.chain(self.flags.iter().cloned()).collect()
    }
}
