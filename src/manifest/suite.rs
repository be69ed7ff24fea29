//! A subject's suites, as they are written and once they are checked.

use super::files::from_dir;
use super::format::OneOrMore;
use super::generator::{Generator, TestGeneration};
use super::subset::Covered;
use super::validate::{flags, refuse_nul, within};
use super::{Origin, PathList, Property, Subject};
use crate::error::Result;
use crate::paths::{components, split};
use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// One test suite, with one of `universe`, `generate`, `framework`, `command` and `subset_of`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Suite")]
pub struct WrittenSuite {
    /// The first part of each test's id.
    pub name: String,
    /// A file with one test a line: arguments and `< file`, quoted as in bash.
    pub universe: Option<String>,
    /// Draws a universe from `arguments` and `input`.
    pub generate: Option<TestGeneration>,
    /// How many tests to generate, or to draw at random for a subset.
    pub count: Option<u32>,
    /// A regular expression for each argument of a generated test.
    pub arguments: Option<Vec<String>>,
    /// A regular expression for its standard input.
    pub input: Option<String>,
    /// Makes this a named subset of that suite, with one of `listed_in`, `count` and `cover`. It costs no run of mutants.
    pub subset_of: Option<String>,
    /// Globs of files that name the subset's tests, one a line. Each file is one draw.
    pub listed_in: Option<OneOrMore<String>>,
    /// Draws tests at random until the subset covers all that its pool does.
    pub cover: Option<Covered>,
    /// How many independent subsets to draw. Default: 1.
    pub draws: Option<u32>,
    /// The names of the tests to run. Default: all.
    pub only: Option<Vec<TestName>>,
    /// A command that passes when it exits 0. `{program}` and `{case}` are filled in.
    pub command: Option<Vec<String>>,
    /// Globs of files, each of which is one test of `command`.
    pub cases: Option<Vec<String>>,
    /// The framework that the tests are written for. Each of its cases is one test.
    pub framework: Option<Framework>,
    /// Globs of the framework's test files, which are built with the subject's. Each `main` makes a program.
    pub sources: Option<Vec<String>>,
    /// More flags for compiling those files.
    pub cflags: Option<Vec<String>>,
    /// More flags for linking their programs. Default: those of the framework's installed library.
    pub ldflags: Option<Vec<String>>,
    /// Globs of the programs to test, among those that `build` makes.
    pub program: Option<OneOrMore<String>>,
    /// The class whose `main` a Java universe or command runs. Default: the only one that has a `main`.
    pub main: Option<String>,
    /// How often each test runs on each mutant, with seeded delays if it has threads. Any kill counts. Default: 1.
    pub repeat: Option<u32>,
    /// The sanitizer that the suite's program is built with. Whatever it finds is a kill.
    pub sanitize: Option<Sanitizer>,
    /// The folder in which tests run. Default: the subject's. For ctest it is the build folder.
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

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a test's name in quotes, or its number")]
pub enum TestName {
    Number(u32),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compared {
    Stdout,
    Stderr,
    Exit,
    Files,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    Gtest,
    Catch2,
    Doctest,
    Cmocka,
    Unity,
    Ctest,
    Junit,
    /// A `main` that prints its cases' names for `--list`, and runs those that its arguments name.
    Plain,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    Thread,
    Address,
    Undefined,
}

impl Sanitizer {
    /// For compiling and for linking.
    pub fn flags(self) -> Vec<String> {
        vec![format!("-fsanitize={}", crate::model::spelling(&self)), "-fno-sanitize-recover=all".to_owned()]
    }

    /// The variable that makes its first finding end the run as a crash does, whatever the suite compares.
    pub fn options(self) -> (&'static str, String) {
        let name = match self {
            Sanitizer::Thread => "TSAN_OPTIONS",
            Sanitizer::Address => "ASAN_OPTIONS",
            Sanitizer::Undefined => "UBSAN_OPTIONS",
        };
        (name, "halt_on_error=1:abort_on_error=1:symbolize=0:atexit_sleep_ms=0".to_owned())
    }
}

impl Framework {
    /// The framework that a file belongs to, by its path.
    pub fn owning(path: &[u8]) -> Option<Framework> {
        let (folder, name) = split(path);
        let is_in = |names: &[&str]| components(folder).any(|it| names.iter().any(|name| it == name.as_bytes()));
        Some(match name {
            _ if is_in(&["gtest", "gmock"]) && (name.starts_with(b"gtest") || name.starts_with(b"gmock")) => {
                Framework::Gtest
            }
            b"catch.hpp" | b"catch_amalgamated.hpp" | b"catch_amalgamated.cpp" => Framework::Catch2,
            _ if is_in(&["catch2"]) && name.starts_with(b"catch_") => Framework::Catch2,
            b"doctest.h" => Framework::Doctest,
            b"cmocka.h" | b"cmocka.c" => Framework::Cmocka,
            b"unity.h" | b"unity.c" | b"unity_internals.h" => Framework::Unity,
            _ if name.starts_with(b"unity_fixture") || name.starts_with(b"unity_memory") => Framework::Unity,
            _ => return None,
        })
    }
}

/// Test files that mutmake builds.
#[derive(Clone, Serialize)]
pub struct TestSources {
    pub files: PathList,
    pub cflags: Vec<String>,
    pub ldflags: Option<Vec<String>>,
    /// With the original, in place of passing by exit status.
    pub compare: Option<BTreeSet<Compared>>,
}

#[derive(Clone, Serialize)]
pub struct Suite {
    pub name: String,
    pub kind: SuiteKind,
    pub only: Option<Vec<String>>,
    /// Among those of the project's own build.
    pub program: Option<PathList>,
    pub main: Option<String>,
    pub repeat: u32,
    pub sanitizer: Option<Sanitizer>,
    /// From the subject's `dir`.
    pub cwd: BString,
    pub env: BTreeMap<String, String>,
    pub network: bool,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Serialize)]
pub enum SuiteKind {
    Universe { file: BString, compare: BTreeSet<Compared> },
    Generated { generator: Generator, compare: BTreeSet<Compared> },
    Command { words: Vec<String>, cases: Option<PathList> },
    Framework { framework: Framework, sources: Option<TestSources> },
}

impl Suite {
    /// What its tests compare with the original, if that is their oracle.
    pub fn compared(&self) -> Option<&BTreeSet<Compared>> {
        match &self.kind {
            SuiteKind::Universe { compare, .. } | SuiteKind::Generated { compare, .. } => Some(compare),
            _ => self.sources()?.compare.as_ref(),
        }
    }

    pub fn framework(&self) -> Option<Framework> {
        if let SuiteKind::Framework { framework, .. } = self.kind { Some(framework) } else { None }
    }

    pub fn is_plain(&self) -> bool {
        self.framework() == Some(Framework::Plain)
    }

    pub fn sources(&self) -> Option<&TestSources> {
        if let SuiteKind::Framework { sources, .. } = &self.kind { sources.as_ref() } else { None }
    }
}

impl Subject {
    /// With those of the subsets.
    pub fn names_of_suites(&self) -> impl Iterator<Item = &String> {
        self.suites.iter().map(|it| &it.name).chain(self.subsets.iter().map(|it| &it.name))
    }

    pub fn repeats_a_suite(&self) -> bool {
        self.suites.iter().any(|suite| suite.repeat > 1)
    }

    /// Whether the sources and their support make a program, and not only a part of the frameworks' programs.
    pub fn has_own_program(&self) -> bool {
        self.suites.iter().any(|suite| suite.framework().is_none() && suite.sanitizer.is_none())
            || self.properties.iter().any(Property::needs_program)
    }

    /// Whether some test's process is the program itself.
    pub fn starts_the_program(&self) -> bool {
        self.suites
            .iter()
            .any(|suite| !matches!(&suite.kind, SuiteKind::Command { words, .. } if words[0] != "{program}"))
    }

    /// Whether some test would see a change in the line numbers that `assert` prints.
    pub fn compares_stderr(&self) -> bool {
        self.suites.iter().filter_map(Suite::compared).any(|compare| compare.contains(&Compared::Stderr))
    }
}

fn framework_suite(
    framework: Framework,
    written: &WrittenSuite,
    subject: &Subject,
    origin: &Origin,
) -> Result<SuiteKind> {
    let refuse = |key, problem: &str, help: &str| Err(origin.key(key).error(problem, help));
    let sources = match (&written.sources, subject.build.commands.is_empty()) {
        _ if written.cases.is_some() => {
            return refuse("cases", "`cases` goes with `command`", "a framework lists its own");
        }
        (None, _) if framework == Framework::Plain => {
            return refuse("framework", "the suite has no `sources`", "name the files that have its `main`");
        }
        _ if framework == Framework::Plain && written.compare.as_ref().is_some_and(Vec::is_empty) => {
            return refuse("compare", "the suite compares nothing", "without the key, a case passes when it exits 0");
        }
        _ if framework != Framework::Plain && written.compare.is_some() => {
            return refuse("compare", "`compare` goes with `universe`", "a framework's test passes or fails by itself");
        }
        _ if framework != Framework::Plain && (framework == Framework::Junit) != subject.java.is_some() => {
            return refuse(
                "framework",
                "the framework is for another language than the subject's `sources`",
                "Java's is \"junit\"",
            );
        }
        (None, _) if framework == Framework::Junit => {
            return refuse(
                "framework",
                "the suite has no `sources`",
                "name the test files: sources = [\"src/test/java/**/*.java\"]",
            );
        }
        (_, true) if framework == Framework::Ctest => {
            let help = "add build = [[\"cmake\", \"-B\", \"out\"], [\"cmake\", \"--build\", \"out\"]] to the subject";
            return refuse("framework", "ctest needs the project's own build", help);
        }
        _ if framework == Framework::Ctest && written.program.is_some() => {
            return refuse("program", "ctest knows its programs itself", "give the build folder in `cwd`");
        }
        (None, true) => {
            let help = "name the test files: sources = [\"tests/*_test.cpp\"]; or give the subject a `build`";
            return refuse("framework", "the suite has no `sources`", help);
        }
        (Some(_), false) => {
            return refuse("sources", "`build` compiles the tests too", "name the programs that it makes in `program`");
        }
        (None, false) => None,
        (Some(globs), true) => Some(TestSources {
            files: PathList::new(globs, &subject.dir, origin.key("sources"))?,
            cflags: flags(written.cflags.as_deref(), &subject.dir, &origin.key("cflags"))?,
            ldflags: (written.ldflags.as_deref())
                .map(|own| flags(Some(own), &subject.dir, &origin.key("ldflags")))
                .transpose()?,
            compare: written.compare.as_ref().map(|parts| parts.iter().copied().collect()),
        }),
    };
    Ok(SuiteKind::Framework { framework, sources })
}

pub(super) fn suite(written: WrittenSuite, subject: &Subject, origin: Origin) -> Result<Suite> {
    let dir: &Path = &subject.dir;
    let framework = written.framework.map(|it| framework_suite(it, &written, subject, &origin)).transpose()?;
    let generator = Generator::checked(&written, &origin)?;
    let of_sources = [("sources", &written.sources), ("cflags", &written.cflags), ("ldflags", &written.ldflags)];
    if let Some((key, _)) = of_sources.iter().find(|(_, value)| value.is_some())
        && !matches!(framework, Some(SuiteKind::Framework { sources: Some(_), .. }))
    {
        let help = "the subject's own key goes above its [[subject.tests]] tables";
        return Err(origin
            .key(key)
            .error(format!("a suite's `{key}` goes with a `framework` whose tests mutmake builds"), help));
    }
    if written.program.is_some() && subject.build.commands.is_empty() {
        return Err(origin
            .key("program")
            .error("`program` goes with the subject's `build`", "mutmake builds the program itself"));
    }
    if written.main.is_some() && (subject.java.is_none() || written.framework.is_some_and(|it| it != Framework::Plain))
    {
        return Err(origin.key("main").error("`main` goes with a universe, a command or plain tests in Java", ""));
    }
    if written.sanitize.is_some() && (subject.java.is_some() || !subject.build.commands.is_empty()) {
        let help = if subject.java.is_some() { "`repeat` disturbs Java's threads" } else { "give the flag to `build`" };
        return Err(origin.key("sanitize").error("`sanitize` is for C and C++ that mutmake builds itself", help));
    }
    refuse_nul(&written.main, &origin.key("main"))?;
    let program = written.program.map(|it| PathList::new(it.as_slice(), dir, origin.key("program"))).transpose()?;
    let repeat = within(&origin, "repeat", written.repeat.unwrap_or(1).into(), 1.0, 1e5)? as u32;
    let compare =
        written.compare.clone().unwrap_or_else(|| vec![Compared::Stdout, Compared::Exit]).into_iter().collect();
    let not_one = || {
        let problem = "a suite needs exactly one of `universe`, `generate`, `framework`, `command` and `subset_of`";
        origin.error(problem, "for example: universe = \"tests/universe\"")
    };
    let universe = match (&written.universe, generator) {
        (Some(_), Some(_)) => return Err(not_one()),
        (Some(file), None) => Some(SuiteKind::Universe { file: from_dir(dir, file), compare }),
        (None, generator) => generator.map(|generator| SuiteKind::Generated { generator, compare }),
    };
    let kind = match (universe, written.command, framework) {
        (None, None, Some(framework)) => framework,
        (Some(_), None, None) if written.cases.is_some() => {
            return Err(origin.key("cases").error("`cases` goes with `command`", "a universe has one test a line"));
        }
        (Some(_), None, None) if written.compare.as_ref().is_some_and(Vec::is_empty) => {
            return Err(origin
                .key("compare")
                .error("the suite compares nothing", "leave the key out to compare stdout and exit"));
        }
        (Some(universe), None, None) => universe,
        (None, Some(_), None) if written.compare.is_some() => {
            return Err(origin
                .key("compare")
                .error("`compare` goes with `universe`", "a command passes when it exits 0"));
        }
        (None, Some(words), None) => {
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
        _ => return Err(not_one()),
    };
    if written.only.as_ref().is_some_and(Vec::is_empty) {
        return Err(origin.key("only").error("`only` names no test", "leave the key out to run all"));
    }
    let name_of = |name| match name {
        TestName::Number(number) => number.to_string(),
        TestName::Text(text) => text,
    };
    let only = written.only.map(|names| names.into_iter().map(name_of).collect());
    refuse_nul(written.env.keys().chain(written.env.values()).chain(&written.cwd), &origin.key("env"))?;
    if let Some(name) =
        written.env.keys().find(|name| name.is_empty() || name.contains('=') || *name == "MUTMAKE_CONTROL")
    {
        return Err(origin.key("env").error(format!("{name:?} cannot name a variable"), ""));
    }
    let cwd = from_dir(dir, written.cwd.as_deref().unwrap_or("."));
    let (name, main, sanitizer, env, network) =
        (written.name, written.main, written.sanitize, written.env, written.network);
    Ok(Suite { name, kind, only, program, main, repeat, sanitizer, cwd, env, network, origin })
}
