//! A project's own build as a warden runs it: which commands it starts, and what it leaves in the tree.

use super::protocol::{Access, Ending, Launch, Limits};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Commands that run one after the other on the same copy, until one fails.
#[derive(Serialize, Deserialize)]
pub struct Build {
    pub launches: Vec<Launch>,
    /// Files of the tree that are to look newer than all others: groups of one age, the newest last.
    pub touched: Vec<Vec<BString>>,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
pub struct Built {
    /// The position of the launch that failed, how it ended, and what it printed.
    pub failure: Option<(usize, Ending, BString)>,
    /// In the order in which they started.
    pub commands: Vec<Started>,
    /// Relative to the tree, parents first.
    pub changes: Vec<(BString, Change)>,
    /// What it wrote in the tree, even if to the same bytes as before.
    pub written: BTreeSet<BString>,
    /// What it tried to write outside its copy.
    pub trespasses: Vec<BString>,
}

/// One program that ran.
#[derive(Serialize, Deserialize)]
pub struct Started {
    /// The position of the command that started it.
    pub parent: Option<usize>,
    /// Absolute, as is `cwd`.
    pub program: BString,
    pub cwd: BString,
    /// After `argv[0]`, with response files read.
    pub args: Vec<BString>,
    /// Each both as it was spelled and with its links followed.
    pub accesses: Vec<Access>,
}

#[derive(Serialize, Deserialize)]
pub enum Change {
    Removed,
    Folder,
    File { content: BString, executable: bool },
    Link(BString),
}
