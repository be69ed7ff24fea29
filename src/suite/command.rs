//! A command that passes when it exits 0: one test, or one for each case file.

use super::{Oracle, Test, environment, launch};
use crate::error::{Error, Result};
use crate::manifest::{PathList, Subject, Suite, SuiteKind};
use crate::paths::{bytes_of, normalised, relative};
use crate::store::Inputs;
use crate::{text, toolchain};
use bstr::{BString, ByteSlice};
use std::path::PathBuf;

/// The program of this machine that a suite's command starts with, if it does.
pub fn tool(subject: &Subject, suite: &Suite) -> Result<Option<PathBuf>> {
    let SuiteKind::Command { words, .. } = &suite.kind else { return Ok(None) };
    let name = &words[0];
    if name.contains('{') || name.contains('/') && !name.starts_with('/') {
        return Ok(None);
    }
    let on_own_path =
        suite.env.get("PATH").into_iter().flat_map(std::env::split_paths).find_map(|folder| {
            toolchain::find_program(&format!("./{name}"), &folder).filter(|found| found.is_absolute())
        });
    on_own_path.map_or_else(|| toolchain::require_program("command", name, &subject.dir), Ok).map(Some).map_err(
        |error| match name.contains(' ') {
            true => suite
                .origin
                .key("command")
                .error(format!("there is no program `{name}`"), "write each word of a command as a string of its own"),
            false => Error::Setup(format!("suite `{}`: {error}", suite.name)),
        },
    )
}

pub fn tests(
    subject: &Subject,
    suite: &Suite,
    program: Option<&BString>,
    words: &[String],
    cases: Option<&PathList>,
    inputs: &Inputs,
) -> Result<Vec<Test>> {
    let tool = tool(subject, suite)?;
    let (is_known, program) = (program.is_some(), program.map(ToString::to_string).unwrap_or_default());
    let mut env = environment(subject, suite, tool.as_deref());
    env.values_mut().for_each(|value| *value = value.replace("{program}", &program));
    env.extend(is_known.then(|| ("MUTMAKE_PROGRAM".into(), program.clone())));
    let base = launch(subject, suite, &program.as_str().into(), env, inputs);
    let test = |case: Option<&BString>| {
        let from_cwd = case.map_or_else(BString::default, |case| {
            relative(&normalised(&base.cwd), &normalised(&inputs.snapshot.in_dir(case)))
        });
        let from_cwd = if from_cwd.starts_with(b"-") { [b"./", &from_cwd[..]].concat().into() } else { from_cwd };
        let mut launch = base.clone();
        launch.args = words
            .iter()
            .map(|word| word.replace("{program}", &program).as_bytes().replace("{case}", &from_cwd).into())
            .collect();
        launch.executable = match (&tool, &launch.args[0]) {
            (Some(tool), _) => bytes_of(tool),
            (None, first) if first.contains(&b'/') => first.clone(),
            (None, first) => [b"./", &first[..]].concat().into(),
        };
        Test::new(
            suite,
            case.map_or_else(|| "command".to_owned(), |case| text::decode(case)),
            &(words, case),
            launch,
            Oracle::ExitsZero,
        )
    };
    Ok(match cases {
        Some(cases) => cases.files(&inputs.snapshot)?.iter().map(Some).map(test).collect(),
        None => vec![test(None)],
    })
}
