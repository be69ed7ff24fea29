//! The names of a subject's tasks, and which needs which.

use crate::compile::Compiler;
use crate::compile::java::Project;
use crate::graph::Make;
use crate::manifest::{Checker, Equivalence, Subject};
use bstr::BString;

pub const BUILD: &str = "run the project's own build";
pub const CASES: &str = "list the cases";
pub const MUTATE: &str = "mutate";
pub const ORIGINAL: &str = "compile the original";
pub const PROBES: &str = "compile the coverage probes";
pub const SCHEMATA: &str = "compile the schemata";
pub const SINGLES: &str = "compile single mutants";
pub const BASELINE: &str = "run the tests on the original";
pub const BRANCHES: &str = "find the branches that tests take";
pub const FAULT_BUILDS: &str = "compile the faults";
pub const FAULT_TESTS: &str = "test the faults";
pub const OUTLINES: &str = "outline the control flow";
pub const WOVEN: &str = "compile for the monitors";
pub const EQUIVALENCE: &str = "compare compiled code";
pub const WITNESSES: &str = "ask for the inputs of counterexamples";
pub const COMPARISONS: &str = "compare survivors with the original";
pub const AGGREGATE: &str = "aggregate";
pub const REPORT: &str = "analyse and report";

pub fn scan(unit: &BString) -> String {
    format!("scan {unit}")
}

pub fn parse(unit: &BString) -> String {
    format!("parse {unit}")
}

pub fn test(suite: &str) -> String {
    format!("test {suite}")
}

pub fn verify(set: &str) -> String {
    format!("verify {set}")
}

/// Declares every task that may be needed, so that a dry run can show what waits behind a stale one.
pub fn declare(
    make: &Make,
    subject: &Subject,
    reference: bool,
    units: &[BString],
    parsed: &[&BString],
    has_faults: bool,
) {
    make.declare(Compiler::TASK, &Vec::from_iter((!subject.build.commands.is_empty()).then_some(BUILD)));
    let of_java = subject.java.as_ref().map(|_| Project::TASK.to_owned());
    let scans: Vec<String> = units.iter().map(scan).chain(of_java.clone()).collect();
    scans.iter().for_each(|scan| make.declare(scan, &[Compiler::TASK]));
    parsed.iter().for_each(|unit| make.declare(&parse(unit), &[scan(unit)]));
    make.declare(MUTATE, &parsed.iter().map(|unit| parse(unit)).chain(of_java).collect::<Vec<_>>());
    make.declare(ORIGINAL, &scans);
    let has_tests = !subject.suites.is_empty();
    let instrumented = Vec::from_iter(has_tests.then_some(PROBES).into_iter().chain((!reference).then_some(SCHEMATA)));
    instrumented.iter().chain(&[SINGLES]).for_each(|build| make.declare(build, &[MUTATE]));
    let built = [&[ORIGINAL], &instrumented[..]].concat();
    let mut last: Vec<String> = subject.suites.iter().map(|suite| test(&suite.name)).collect();
    if has_tests {
        make.declare(BASELINE, &built);
    }
    if subject.suites.iter().any(|suite| suite.framework().is_some()) {
        make.declare(CASES, &[ORIGINAL]);
        make.declare(BASELINE, &[CASES]);
    }
    last.iter().for_each(|test| make.declare(test, &[BASELINE, SINGLES]));
    for property in &subject.properties {
        make.declare(OUTLINES, &[MUTATE]);
        make.declare(&verify(&property.set), &[&built[..], &[OUTLINES, SINGLES]].concat());
        if matches!(property.checker, Checker::Monitor) {
            make.declare(WOVEN, &[OUTLINES, BASELINE]);
            make.declare(&verify(&property.set), &[WOVEN]);
        }
        last.push(verify(&property.set));
    }
    if subject.equivalence != Equivalence::Off {
        make.declare(EQUIVALENCE, &last);
        last = vec![EQUIVALENCE.to_owned()];
    }
    if has_faults {
        make.declare(FAULT_BUILDS, &scans);
        subject.properties.iter().for_each(|property| make.declare(&verify(&property.set), &[FAULT_BUILDS]));
    }
    if has_faults && has_tests {
        make.declare(FAULT_TESTS, &[FAULT_BUILDS, BASELINE]);
        last.push(FAULT_TESTS.to_owned());
    }
    if subject.subsets.iter().any(|it| it.covers_branches()) {
        make.declare(BRANCHES, &[BASELINE]);
        last.push(BRANCHES.to_owned());
    }
    make.declare(AGGREGATE, &last);
    make.declare(REPORT, &[AGGREGATE]);
}
