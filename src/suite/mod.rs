//! Finds the tests of a suite, and judges their runs.

mod command;
pub mod ctest;
mod filter;
pub mod framework;
mod generated;
pub mod junit;
mod oracle;
mod quoting;
mod universe;
mod words;

pub use filter::Filter;
pub use oracle::{Behaviour, Oracle};
pub use quoting::as_line;

use crate::bounds::TESTS;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::{Compared, Framework, PathList, Sanitizer, Subject, Suite, SuiteKind, hint};
use crate::paths::split;
use crate::sandbox::{self, Job, Launch, Run};
use crate::store::{Inputs, Snapshot};
use crate::toolchain;
use crate::wording::{nearest, some_of};
use bstr::BString;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub struct Test {
    /// `<suite>/<name>`.
    pub id: String,
    pub suite: String,
    /// Of what the user wrote for it, wherever in the suite that stands.
    pub definition: Digest,
    /// The same for tests that run alike, whatever their names.
    pub key: Digest,
    pub launch: Launch,
    pub oracle: Oracle,
    pub network: bool,
    pub repeat: u32,
    /// The one that it is known to run, by its path in a job.
    pub program: Option<BString>,
    /// Its name to its framework.
    pub case: Option<String>,
}

impl Test {
    fn new(suite: &Suite, name: impl Display, written: &impl Serialize, launch: Launch, oracle: Oracle) -> Test {
        Test {
            id: format!("{}/{name}", suite.name),
            suite: suite.name.clone(),
            definition: Digest::of(&(written, &suite.cwd, &suite.env, &oracle)),
            key: Digest::of(&(&launch, &oracle, suite.network, suite.repeat)),
            launch,
            oracle,
            network: suite.network,
            repeat: suite.repeat,
            program: None,
            case: None,
        }
    }

    /// Within its suite.
    pub fn name(&self) -> &str {
        &self.id[self.suite.len() + 1..]
    }

    /// Whether its process is the program itself, which can then be forked and not started.
    pub fn starts_the_program(&self) -> bool {
        self.program.as_ref() == Some(&self.launch.executable)
    }

    pub fn job(&self, runs: Vec<Run>) -> Job {
        Job { launch: self.launch.clone(), runs, digest_files: self.oracle.compares(Compared::Files), ..Job::default() }
    }
}

/// Those that can be found without running anything. `built` are the programs of the project's own build.
pub fn find_tests(subject: &Subject, inputs: &Inputs, built: &[&BString], seed: u64) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for suite in &subject.suites {
        if !inputs.snapshot.is_folder(&inputs.snapshot.in_dir(&suite.cwd)) {
            let is_left_out = subject.dir.join(crate::paths::as_path(&suite.cwd)).is_dir();
            let help = if is_left_out { "add it to `inputs`".to_owned() } else { hint(&inputs.snapshot, &suite.cwd) };
            return Err(suite
                .origin
                .key("cwd")
                .error(format!("`{}` is not a folder among the inputs", suite.cwd), help));
        }
        let program = || the_program(subject, suite, inputs, built);
        let (program, own) = match &suite.kind {
            SuiteKind::Universe { file, compare } => {
                (Some(program()?), universe::tests(subject, suite, &program()?, file, compare, inputs)?)
            }
            SuiteKind::Generated { generator, compare } => {
                (Some(program()?), generated::tests(subject, suite, &program()?, (generator, seed), compare, inputs)?)
            }
            SuiteKind::Command { words, cases } => {
                // A script may find the programs of the project's own build by itself.
                let is_named = suite.program.is_some()
                    || words.iter().chain(suite.env.values()).any(|it| it.contains("{program}"));
                let program = if is_named { Some(program()?) } else { program().ok() };
                let own = command::tests(subject, suite, program.as_ref(), words, cases.as_ref(), inputs)?;
                (program, own)
            }
            SuiteKind::Framework { .. } => continue,
        };
        tests.extend(narrowed(suite, own)?.into_iter().map(|test| Test { program: program.clone(), ..test }));
        TESTS.check(tests.len() as u64, format_args!("the subject `{}`", subject.name))?;
    }
    Ok(tests)
}

/// Those of a suite's tests that its `only` names, or all.
pub fn narrowed(suite: &Suite, mut tests: Vec<Test>) -> Result<Vec<Test>> {
    let Some(only) = &suite.only else { return Ok(tests) };
    let known = HashSet::<&str>::from_iter(tests.iter().map(Test::name));
    if let Some((index, name)) = only.iter().enumerate().find(|(_, name)| !known.contains(name.as_str())) {
        let near = nearest(name, tests.iter().map(Test::name)).map(|near| format!("did you mean `{near}`?"));
        let origin = suite.origin.key("only").item(index);
        return Err(origin.error(format!("the suite has no test `{name}`"), near.unwrap_or_default()));
    }
    let wanted = HashSet::<&str>::from_iter(only.iter().map(String::as_str));
    tests.retain(|test| wanted.contains(test.name()));
    Ok(tests)
}

/// Those of the project's own build that a suite's `program` names, by their paths in a job.
pub fn named_programs(globs: &PathList, inputs: &Inputs, built: &[&BString]) -> Result<Vec<BString>> {
    let snapshot = &inputs.snapshot;
    let made = || format!("it makes {}", some_of(&Vec::from_iter(built.iter().map(|it| shown_program(it, snapshot)))));
    let real = |path: &BString| Some(sandbox::tree_path(&snapshot.find(&snapshot.in_dir(path))?.0));
    let found: BTreeSet<BString> = globs.files(snapshot).unwrap_or_default().iter().filter_map(real).collect();
    let programs = Vec::from_iter(found.into_iter().filter(|path| built.contains(&path)));
    if programs.is_empty() {
        Err(globs.origin().error("the build makes no such program", made()))
    } else {
        Ok(programs)
    }
}

/// A path in a job, as the user knows it.
pub fn shown_program(path: &BString, snapshot: &Snapshot) -> BString {
    sandbox::path_in_tree(path).map_or_else(|| split(path).1.into(), |path| snapshot.shown(&path))
}

/// The folder in a job of the programs that mutmake builds for a suite.
pub fn folder_of(suite: &Suite) -> String {
    sandbox::program_path(&format!("{}.suite/", suite.name))
}

/// The subject's program, where a suite has a version of its own.
pub fn own_program(subject: &Subject, suite: &Suite) -> BString {
    (folder_of(suite) + &subject.name).into()
}

/// Of a universe or a command.
fn the_program(subject: &Subject, suite: &Suite, inputs: &Inputs, built: &[&BString]) -> Result<BString> {
    let programs = match &suite.program {
        _ if subject.java.is_some() || suite.sanitizer.is_some() => vec![own_program(subject, suite)],
        _ if subject.build.commands.is_empty() => vec![sandbox::program_path(&subject.name).into()],
        Some(globs) => named_programs(globs, inputs, built)?,
        None => built.iter().map(|&path| path.clone()).collect(),
    };
    let namesake = programs.iter().find(|path| split(path).1 == subject.name.as_bytes() && suite.program.is_none());
    namesake.or(programs.first().filter(|_| programs.len() == 1)).cloned().ok_or_else(|| {
        let shown = Vec::from_iter(programs.iter().map(|it| shown_program(it, &inputs.snapshot)));
        let help = if shown.is_empty() {
            "the build makes none".into()
        } else {
            format!("name one in `program`: {}", some_of(&shown))
        };
        suite.origin.key("program").error("it is not clear which program the suite tests", help)
    })
}

/// The programs of this machine that a subject's suites start.
pub fn tools(subject: &Subject) -> impl Iterator<Item = Result<PathBuf>> {
    let ctest =
        subject.suites.iter().filter(|suite| suite.framework() == Some(Framework::Ctest)).map(|_| ctest::tool(subject));
    subject.suites.iter().filter_map(|suite| command::tool(subject, suite).transpose()).chain(ctest)
}

/// The small fixed environment, and the suite's own.
fn environment(subject: &Subject, suite: &Suite, tool: Option<&Path>) -> BTreeMap<String, String> {
    // A JVM would take every other byte of an argument or a file's name for a question mark.
    let language = if subject.java.is_some() { "C.UTF-8" } else { "C" };
    let fixed = [("PATH", toolchain::search_path(tool)), ("LANG", language.into()), ("TZ", "UTC".into())];
    let fixed = fixed.into_iter().chain(suite.sanitizer.map(Sanitizer::options));
    fixed.map(|(name, value)| (name.to_owned(), value)).chain(suite.env.clone()).collect()
}

/// With no arguments yet.
fn launch(
    subject: &Subject,
    suite: &Suite,
    program: &BString,
    env: BTreeMap<String, String>,
    inputs: &Inputs,
) -> Launch {
    Launch {
        executable: program.clone(),
        args: vec![program.clone()],
        env: env.into_iter().collect(),
        cwd: inputs.snapshot.in_dir(&suite.cwd),
        stdin: None,
        program_name: subject.name.clone(),
        is_sanitised: suite.sanitizer.is_some(),
        has_thread_sanitizer: matches!(suite.sanitizer, Some(Sanitizer::Thread)),
    }
}
