//! The C that is linked into instrumented programs.

use crate::manifest::Framework;

/// Files by their names in a build's temporary folder. The first is compiled.
pub type Runtime<'a> = &'a [(&'a str, &'a str)];

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!($name))),*] };
}

pub const PRELUDE: &str = include_str!("prelude.h");

pub const NOISE: &str = include_str!("noise.c");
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

/// What lists and picks a framework's cases, and the linker's flag that puts it in between.
pub fn picker(framework: Framework) -> Option<(Runtime<'static>, &'static str)> {
    match framework {
        Framework::Cmocka => Some((files!("cmocka.c", "cases.h"), "-Wl,--wrap=_cmocka_run_group_tests")),
        Framework::Unity => Some((
            files!("unity.c", "cases.h"),
            "-Wl,--wrap=UnityBegin,--wrap=UnityDefaultTestRun,--wrap=UnityTestRunner,--wrap=setUp,--wrap=tearDown",
        )),
        _ => None,
    }
}
