//! What mutmake asks of resident programs: many tests on many mutants, with one process for each program.

use super::protocol::{Access, Launch, Limits, Outcome};
use crate::digest::Digest;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Sweep {
    pub visits: Vec<Visit>,
    pub passes: Vec<Pass>,
    /// Its times do not apply: each visit has its own.
    pub limits: Limits,
}

/// One test.
#[derive(Serialize, Deserialize)]
pub struct Visit {
    pub launch: Launch,
    /// Standard output and standard error.
    pub streams: [Treatment; 2],
    /// Whether each run's whole outcome is wanted.
    pub keeps_runs: bool,
    /// The flags that the original sets, and the steps that it takes.
    pub usual_flags: Vec<u32>,
    pub usual_steps: u64,
    /// A run that takes more steps hangs, and one that takes more time is declined.
    pub steps: u64,
    pub cpu: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Treatment {
    Ignored,
    /// A run ends as soon as it writes anything else.
    Compared(BString),
    Kept,
}

/// One program.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub program: Digest,
    /// How many its control has.
    pub flags: usize,
    /// Positions among the visits, each with the slots to run.
    pub stays: Vec<(usize, Vec<u32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    /// The run needs a process of its own.
    Declined,
    Hangs,
    OtherStdout,
    OtherStderr,
    /// With all compared output as expected.
    Exit(u8),
    Signal(u8),
}

/// What one program did under one test.
#[derive(Default, Serialize, Deserialize)]
pub struct Stay {
    pub ends: Vec<End>,
    /// Each a position among the runs, and a flag that is not among the usual ones.
    pub detours: Vec<(u32, u32)>,
    /// For each run that was not declined, if they are kept.
    pub outcomes: Vec<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub struct Swept {
    /// For each pass, in the order of its stays.
    pub stays: Vec<Vec<Stay>>,
    /// For each visit.
    pub accesses: Vec<Vec<Access>>,
    /// Those that belong to all the visits, such as the loader's.
    pub common_accesses: Vec<Access>,
}
