//! Looks for undefined behaviour in one cell, with the compiler's sanitizers and then with valgrind.

use super::baselines::Entrant;
use super::bench::Bench;
use super::stages;
use super::trial::{limits_of_original, plain};
use crate::compile::Flavour;
use crate::error::Result;
use crate::paths::bytes_of;
use crate::sandbox::{Job, Launch, Limits};
use crate::toolchain;
use bstr::{BString, ByteSlice};
use std::time::Duration;

const VALGRIND_OPTIONS: [&str; 5] =
    ["-q", "--trace-children=yes", "--error-exitcode=99", "--exit-on-first-error=yes", "--vgdb=no"];
const VALGRIND_FINDINGS: [&str; 4] =
    ["uninitialised", "Invalid ", "Source and destination overlap", "Jump to the invalid address"];

/// The first line of the report, if either tool makes one.
pub fn undefined_behaviour(bench: &Bench, entrant: &Entrant, row: usize) -> Result<Option<String>> {
    let Entrant { test, programs, .. } = entrant;
    // Java has none, and one sanitizer does not go with another.
    if bench.subject.java.is_some()
        || bench.subject.suites.iter().any(|it| it.sanitizer.is_some() && it.name == test.suite)
    {
        return Ok(None);
    }
    let limits = Limits {
        cpu: Duration::from_secs(20),
        memory_bytes: 8 << 30,
        refuse_memory: false,
        ..limits_of_original(bench)
    };
    let report = |variant, launch: Launch, finding: &dyn Fn(&str) -> Option<String>| -> Result<Option<String>> {
        let Ok(program) = programs.builder.program(stages::SINGLES, &variant)? else {
            return Ok(None);
        };
        let outcome = bench
            .run(test, &Job { launch, keep_output: true, ..test.job(vec![plain(program, limits)]) })?
            .outcomes
            .remove(0);
        Ok([outcome.stderr, outcome.stdout]
            .iter()
            .find_map(|stream| stream.bytes.lines().find_map(|line| finding(&line.to_str_lossy()))))
    };
    let mut sanitised = test.launch.clone();
    sanitised.env.push(("ASAN_OPTIONS".into(), "detect_leaks=0:symbolize=0:detect_stack_use_after_return=1".into()));
    if let Some(found) = report(programs.instrumenter.plain(row, Flavour::Sanitised), sanitised, &sanitizer_finding)? {
        return Ok(Some(found));
    }
    let Some(valgrind) = toolchain::find_program("valgrind", &bench.subject.dir).map(bytes_of) else { return Ok(None) };
    let words = [valgrind.clone()]
        .into_iter()
        .chain(VALGRIND_OPTIONS.map(BString::from))
        .chain([test.launch.executable.clone()]);
    let args = words.chain(test.launch.args[1..].iter().cloned()).collect();
    report(
        programs.instrumenter.debuggable(row),
        Launch { executable: valgrind, args, ..test.launch.clone() },
        &valgrind_finding,
    )
}

fn sanitizer_finding(line: &str) -> Option<String> {
    if let Some((_, rest)) = line.split_once("ERROR: AddressSanitizer: ") {
        return Some(format!("{} (AddressSanitizer)", rest.split([' ', ':']).next()?));
    }
    let (place, what) = line.split_once(": runtime error: ")?;
    Some(format!("{what} at {} (UndefinedBehaviorSanitizer)", place.rsplit(' ').next()?))
}

fn valgrind_finding(line: &str) -> Option<String> {
    let (_, what) = line.split_once("== ")?;
    VALGRIND_FINDINGS.iter().any(|finding| what.contains(finding)).then(|| format!("{what} (valgrind)"))
}
