//! Finds the tests of a suite, and judges their runs.

mod command;
mod oracle;
mod universe;
mod words;

pub use oracle::{Behaviour, Oracle};

use crate::bounds::TESTS;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::{Compared, Subject, Suite, SuiteKind, hint};
use crate::sandbox::{self, Job, Launch, Run};
use crate::store::Inputs;
use crate::toolchain;
use serde::Serialize;
use std::collections::BTreeMap;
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
}

impl Test {
    fn new(suite: &Suite, name: impl Display, written: &impl Serialize, launch: Launch, oracle: Oracle) -> Test {
        Test {
            id: format!("{}/{name}", suite.name),
            suite: suite.name.clone(),
            definition: Digest::of(&(written, &suite.cwd, &suite.env, &oracle)),
            key: Digest::of(&(&launch, &oracle, suite.network)),
            launch,
            oracle,
            network: suite.network,
        }
    }

    /// Whether its process is the program itself, which can then be forked and not started.
    pub fn starts_the_program(&self) -> bool {
        self.launch.executable == sandbox::program_path(&self.launch.program_name)
    }

    pub fn job(&self, runs: Vec<Run>) -> Job {
        Job { launch: self.launch.clone(), runs, digest_files: self.oracle.compares(Compared::Files), ..Job::default() }
    }
}

pub fn find_tests(subject: &Subject, inputs: &Inputs) -> Result<Vec<Test>> {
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
        tests.extend(match &suite.kind {
            SuiteKind::Universe { file, compare } => universe::tests(subject, suite, file, compare, inputs)?,
            SuiteKind::Command { words, cases } => command::tests(subject, suite, words, cases.as_ref(), inputs)?,
        });
        TESTS.check(tests.len() as u64, format_args!("the subject `{}`", subject.name))?;
    }
    Ok(tests)
}

/// The programs of this machine that a subject's suites start.
pub fn tools(subject: &Subject) -> impl Iterator<Item = Result<PathBuf>> {
    subject.suites.iter().filter_map(|suite| command::tool(subject, suite).transpose())
}

/// The small fixed environment, and the suite's own.
fn environment(suite: &Suite, tool: Option<&Path>) -> BTreeMap<String, String> {
    let fixed = [("PATH", toolchain::search_path(tool)), ("LANG", "C".into()), ("TZ", "UTC".into())];
    fixed.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(suite.env.clone()).collect()
}

/// A launch of the subject's program, with no arguments yet.
fn launch(subject: &Subject, suite: &Suite, env: BTreeMap<String, String>, inputs: &Inputs) -> Launch {
    Launch {
        executable: sandbox::program_path(&subject.name).into(),
        args: Vec::new(),
        env: env.into_iter().collect(),
        cwd: inputs.snapshot.in_dir(&suite.cwd),
        stdin: None,
        program_name: subject.name.clone(),
    }
}
