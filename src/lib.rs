//! Make for mutation experiments.
//!
//! The command line is the public interface; `ARCHITECTURE.md` describes the inside.

mod analysis;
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

use std::process::ExitCode;

/// Runs the `mutmake` command with this process's arguments.
///
/// Call it first thing in `main`: mutmake starts its sandboxes by running its own executable again.
pub fn main() -> ExitCode {
    if sandbox::serve_if_warden() || verify::paths::serve_if_asked() { ExitCode::SUCCESS } else { cli::main() }
}
