//! A subject's suites, as they are written and once they are checked.

use super::files::from_dir;
use super::validate::refuse_nul;
use super::{Origin, PathList, Property, Subject};
use crate::error::Result;
use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// One test suite, with either `universe` or `command`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Suite")]
pub struct WrittenSuite {
    /// The first part of each test's id.
    pub name: String,
    /// A file with one test a line: arguments and `< file`, quoted as in bash.
    pub universe: Option<String>,
    /// A command that passes when it exits 0. `{program}` and `{case}` are filled in.
    pub command: Option<Vec<String>>,
    /// Globs of files, each of which is one test of `command`.
    pub cases: Option<Vec<String>>,
    /// The folder in which tests run. Default: the subject's.
    pub cwd: Option<String>,
    /// What a universe test compares with the original. Default: ["stdout", "exit"].
    pub compare: Option<Vec<Compared>>,
    /// Variables added to the tests' small fixed environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Lets tests open sockets. Default: false.
    #[serde(default)]
    pub network: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compared {
    Stdout,
    Stderr,
    Exit,
    Files,
}

#[derive(Serialize)]
pub struct Suite {
    pub name: String,
    pub kind: SuiteKind,
    /// From the subject's `dir`.
    pub cwd: BString,
    pub env: BTreeMap<String, String>,
    pub network: bool,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Serialize)]
pub enum SuiteKind {
    Universe { file: BString, compare: BTreeSet<Compared> },
    Command { words: Vec<String>, cases: Option<PathList> },
}

impl Subject {
    /// Whether anything runs the program. If not, it may be a library.
    pub fn is_linked(&self) -> bool {
        !self.suites.is_empty() || self.properties.iter().any(Property::needs_program)
    }

    /// Whether some test's process is the program itself.
    pub fn starts_the_program(&self) -> bool {
        self.suites
            .iter()
            .any(|suite| !matches!(&suite.kind, SuiteKind::Command { words, .. } if words[0] != "{program}"))
    }

    /// Whether some test would see a change in the line numbers that `assert` prints.
    pub fn compares_stderr(&self) -> bool {
        self.suites.iter().any(
            |suite| matches!(&suite.kind, SuiteKind::Universe { compare, .. } if compare.contains(&Compared::Stderr)),
        )
    }
}

pub(super) fn suite(written: WrittenSuite, dir: &Path, origin: Origin) -> Result<Suite> {
    let kind = match (written.universe, written.command) {
        (Some(_), None) if written.cases.is_some() => {
            return Err(origin.key("cases").error("`cases` goes with `command`", "a universe has one test a line"));
        }
        (Some(_), None) if written.compare.as_ref().is_some_and(Vec::is_empty) => {
            return Err(origin
                .key("compare")
                .error("the suite compares nothing", "leave the key out to compare stdout and exit"));
        }
        (Some(file), None) => {
            let compare = written.compare.unwrap_or_else(|| vec![Compared::Stdout, Compared::Exit]);
            SuiteKind::Universe { file: from_dir(dir, &file), compare: compare.into_iter().collect() }
        }
        (None, Some(_)) if written.compare.is_some() => {
            return Err(origin
                .key("compare")
                .error("`compare` goes with `universe`", "a command passes when it exits 0"));
        }
        (None, Some(words)) => {
            let command = origin.key("command");
            refuse_nul(&words, &command)?;
            if words.is_empty() {
                return Err(
                    command.error("the command is empty", "write it as a list: [\"sh\", \"test.sh\", \"{program}\"]")
                );
            }
            match (words.iter().any(|word| word.contains("{case}")), &written.cases) {
                (true, None) => {
                    return Err(command.error(
                        "the command has `{case}`, and the suite has no `cases`",
                        "add cases = [\"tests/*.sh\"]",
                    ));
                }
                (false, Some(_)) => {
                    return Err(command.error(
                        "the suite has `cases`, and the command has no `{case}`",
                        "put `{case}` where the file's path belongs",
                    ));
                }
                _ => {}
            }
            SuiteKind::Command {
                words,
                cases: written.cases.map(|globs| PathList::new(&globs, dir, origin.key("cases"))).transpose()?,
            }
        }
        _ => {
            return Err(origin.error(
                "a suite needs exactly one of `universe` and `command`",
                "for example: universe = \"tests/universe\"",
            ));
        }
    };
    refuse_nul(written.env.keys().chain(written.env.values()).chain(&written.cwd), &origin.key("env"))?;
    if let Some(name) =
        written.env.keys().find(|name| name.is_empty() || name.contains('=') || *name == "MUTMAKE_CONTROL")
    {
        return Err(origin.key("env").error(format!("{name:?} cannot name a variable"), ""));
    }
    let cwd = from_dir(dir, written.cwd.as_deref().unwrap_or("."));
    Ok(Suite { name: written.name, kind, cwd, env: written.env, network: written.network, origin })
}
