//! A universe: one test a line, each a list of arguments and perhaps a standard input.

use super::words::{self, Word};
use super::{Oracle, Test, environment, launch};
use crate::bounds::{TESTS, UNIVERSE_BYTES};
use crate::error::{Error, Result};
use crate::manifest::{Compared, Subject, Suite, hint};
use crate::paths::join;
use crate::sandbox::{Access, Stdin, shell_pattern_matches, temporary_path};
use crate::store::{Inputs, Part};
use crate::text;
use crate::wording::printable;
use bstr::{BString, ByteSlice};
use std::collections::BTreeSet;

pub fn tests(
    subject: &Subject,
    suite: &Suite,
    program: &BString,
    file: &BString,
    compare: &BTreeSet<Compared>,
    inputs: &Inputs,
) -> Result<Vec<Test>> {
    let snapshot = &inputs.snapshot;
    if !snapshot.is_file(&snapshot.in_dir(file)) {
        return Err(suite.origin.key("universe").error(format!("there is no file `{file}`"), hint(snapshot, file)));
    }
    UNIVERSE_BYTES.check(inputs.size(file), file)?;
    let content = text::plain_bytes(&inputs.read(file)?);
    let mut env = environment(subject, suite, None);
    let base = launch(subject, suite, program, env.clone(), inputs);
    // The sandbox sets these two itself.
    for name in ["HOME", "TMPDIR"] {
        env.entry(name.to_owned()).or_insert_with(|| temporary_path("").to_string().trim_end_matches('/').to_owned());
    }
    let mut tests = Vec::new();
    for (index, line) in content.split_str("\n").enumerate() {
        let refuse = |column: usize, problem: &str| {
            let (before, shown) = (printable(&text::decode(&line[..column])), printable(&text::decode(line)));
            let (column, caret) = (before.chars().count() + 1, before.replace(|c| c != '\t', " "));
            Error::Input(format!("{file}:{}:{column}: {problem}\n  {shown}\n  {caret}^", index + 1))
        };
        let Some(parsed) = words::split(line, &env).map_err(|(column, problem)| refuse(column, &problem))? else {
            continue;
        };
        let expand = |word: &Word| expand(word, &base.cwd, inputs);
        let mut launch = base.clone();
        launch.args = [format!("./{}", subject.name).into()]
            .into_iter()
            .chain(parsed.arguments.iter().flat_map(expand))
            .collect();
        launch.stdin = match parsed.stdin.as_ref().map(expand).as_deref() {
            None => None,
            Some([only]) => Some(Stdin::File(only.clone())),
            Some(_) => return Err(refuse(0, "the pattern after `<` matches several files")),
        };
        tests.push(Test::new(suite, index + 1, &parsed, launch, Oracle::SameAsOriginal(compare.clone())));
        TESTS.check(tests.len() as u64, file)?;
    }
    if tests.is_empty() {
        return Err(Error::Setup(format!(
            "the suite `{}` has no usable test: {file} has no line with a test",
            suite.name
        )));
    }
    Ok(tests)
}

/// The files that a word matches from `cwd`, or the word itself if there are none.
fn expand(word: &Word, cwd: &[u8], inputs: &Inputs) -> Vec<BString> {
    let snapshot = &inputs.snapshot;
    let Some(pattern) = word.pattern().filter(|pattern| !pattern.starts_with(b"/")) else { return vec![word.text()] };
    let part = |name: &[u8]| {
        let name = name.to_vec();
        if name == b"." || name == b".." {
            Part::Name(name.into())
        } else {
            Part::Wildcard(Box::new(move |other| shell_pattern_matches(&name, other)))
        }
    };
    let parts: Vec<Part> = pattern.split_str("/").filter(|name| !name.is_empty()).map(part).collect();
    let names = pattern.split_str("/").filter(|name| !name.is_empty());
    for (depth, name) in names.enumerate() {
        for folder in snapshot.matching(cwd, &parts[..depth]).iter().map(|path| join(cwd, path)) {
            match name.find_byteset("*?[\\") {
                Some(_) => inputs.lists(&folder),
                None => inputs.uses([&Access::presence(join(&folder, name))]),
            }
        }
    }
    let mut found = snapshot.matching(cwd, &parts);
    if pattern.ends_with(b"/") {
        found.retain(|path| snapshot.is_folder(&join(cwd, path)));
        found.iter_mut().for_each(|path| path.push(b'/'));
    }
    if found.is_empty() { vec![word.text()] } else { found }
}
