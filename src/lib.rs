//! Make for mutation experiments: every mutant against every test and property, and only what changed.
//!
//! [`Run`] brings a study's results up to date, and [`Matrix`] reads them. [`main`] is the whole command.
//!
//! ```no_run
#![doc = include_str!("../examples/sole_killers.rs")]
//! ```

#![warn(missing_docs)]

mod analysis;
mod api;
mod artifact;
mod bounds;
mod cli;
mod compile;
mod derive;
mod dice;
mod digest;
mod error;
mod graph;
mod manifest;
mod model;
mod mutate;
mod paths;
mod pipeline;
mod profile;
mod report;
mod sandbox;
mod store;
mod suite;
mod syntax;
mod text;
mod toolchain;
mod verify;
mod wording;

pub use api::{Detector, Error, Matrix, Mutant, Outcome, Run, enter};

use std::process::ExitCode;

/// Runs the `mutmake` command with this process's arguments. Like [`enter`], it comes first in `main`.
pub fn main() -> ExitCode {
    enter();
    cli::main()
}
