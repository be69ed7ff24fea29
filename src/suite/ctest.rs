//! The tests that CTest knows. One that needs none of its services runs without it.

use super::{Oracle, Test, environment, launch};
use crate::error::Result;
use crate::manifest::{Subject, Suite};
use crate::paths::bytes_of;
use crate::sandbox::{Launch, path_in_tree, tree_path};
use crate::store::Inputs;
use crate::toolchain;
use bstr::BString;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// The properties that mutmake carries out itself, and those that cannot decide whether a test passes.
const UNDERSTOOD: [&str; 11] = [
    "WORKING_DIRECTORY",
    "ENVIRONMENT",
    "DISABLED",
    "LABELS",
    "TIMEOUT",
    "COST",
    "PROCESSORS",
    "RUN_SERIAL",
    "RESOURCE_LOCK",
    "DEPENDS",
    "DEF_SOURCE_LINE",
];
/// What `gtest_discover_tests` sets. A skipped case exits 0 anyway.
const GTEST_SKIPS: &str = r"\[  SKIPPED \]";

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

pub fn tool(subject: &Subject) -> Result<PathBuf> {
    toolchain::require_program("test runner", "ctest", &subject.dir)
}

pub fn listing(subject: &Subject, suite: &Suite, inputs: &Inputs) -> Result<Launch> {
    ctest(subject, suite, &["--show-only=json-v1"], inputs)
}

/// `built` are the programs of the project's own build, by their paths in a job.
pub fn tests(
    subject: &Subject,
    suite: &Suite,
    printed: &[u8],
    inputs: &Inputs,
    built: &[&BString],
) -> Result<Vec<Test>> {
    let mut tests: Vec<Test> = Vec::new();
    for listed in serde_json::from_slice::<Listing>(printed).map_or_else(|_| Vec::new(), |it| it.tests) {
        let id = format!("{}/{}", suite.name, listed.name);
        if listed.property("DISABLED") == Some(&Value::Bool(true)) || tests.iter().any(|test| test.id == id) {
            continue;
        }
        let pattern = format!("^{}$", escaped(&listed.name));
        let launch = match listed.by_itself(subject, suite, inputs) {
            Some(launch) => launch,
            None => ctest(subject, suite, &["--output-on-failure", "--no-tests=error", "-R", &pattern], inputs)?,
        };
        let program = built.contains(&&launch.executable).then(|| launch.executable.clone());
        tests.push(Test { program, ..Test::new(suite, &listed.name, &listed.name, launch, Oracle::ExitsZero) });
    }
    Ok(tests)
}

/// A name as a regular expression of CMake's.
pub fn escaped(name: &str) -> String {
    name.chars().flat_map(|c| r"\^$.[]|()*+?".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

impl Listed {
    fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|it| it.name == name).map(|it| &it.value)
    }

    fn by_itself(&self, subject: &Subject, suite: &Suite, inputs: &Inputs) -> Option<Launch> {
        let is_idle =
            |it: &Property| it.name == "SKIP_REGULAR_EXPRESSION" && it.value == serde_json::json!([GTEST_SKIPS]);
        self.properties.iter().all(|it| UNDERSTOOD.contains(&it.name.as_str()) || is_idle(it)).then_some(())?;
        let (program, args) = self.command.split_first()?;
        // Without namespaces, a path that ctest has made absolute is good in one sandbox only.
        self.command
            .iter()
            .all(|word| !word.contains("/subject/") || path_in_tree(word.as_bytes()).is_some())
            .then_some(())?;
        let program = path_in_tree(program.as_bytes()).map_or_else(|| program.as_str().into(), |path| tree_path(&path));
        let own = self.property("ENVIRONMENT").and_then(Value::as_array).into_iter().flatten();
        let own = own.filter_map(|it| it.as_str()?.split_once('=')).map(|(name, value)| (name.into(), value.into()));
        let mut launch = launch(
            subject,
            suite,
            &program,
            environment(subject, suite, None).into_iter().chain(own).collect(),
            inputs,
        );
        launch.args.extend(args.iter().map(|arg| arg.as_str().into()));
        launch.cwd = path_in_tree(self.property("WORKING_DIRECTORY")?.as_str()?.as_bytes())?;
        Some(launch)
    }
}

fn ctest(subject: &Subject, suite: &Suite, args: &[&str], inputs: &Inputs) -> Result<Launch> {
    let tool = tool(subject)?;
    let mut launch = launch(subject, suite, &bytes_of(&tool), environment(subject, suite, Some(&tool)), inputs);
    launch.args.extend(args.iter().map(|&arg| arg.into()));
    Ok(launch)
}
