//! The C that is linked into instrumented programs.

/// Files by their names in a build's temporary folder. The first is compiled.
pub type Runtime<'a> = &'a [(&'a str, &'a str)];

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!($name))),*] };
}

pub const PRELUDE: &str = include_str!("prelude.h");

/// Switches mutants, counts steps and serves forks.
pub const SERVER: Runtime = files!("runtime.c", "prelude.h", "rewind.h", "server.h");

pub const RESIDENT: Runtime = files!(
    "resident/resident.c",
    "resident/files.h",
    "resident/imports.h",
    "resident/kernel.h",
    "resident/machine.h",
    "resident/memory.h",
    "resident/patches.h",
    "resident/plan.h",
    "resident/printed.h",
    "resident/signals.h",
    "resident/snapshot.h",
    "resident/spin.h",
    "resident/start.h",
    "resident/visitor.h",
    "resident/watch.h",
    "server.h"
);
