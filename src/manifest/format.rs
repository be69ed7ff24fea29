//! `mutmake.toml` as it is written. The JSON Schema and its descriptions are generated from here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A mutation study: programs, their tests, and how to mutate them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "mutmake.toml")]
pub struct Manifest {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "checked before the rest is read")]
    pub version: u32,
    /// The study's name.
    pub name: Option<String>,
    /// Every random choice derives from it. Default: 1.
    pub seed: Option<u64>,
    /// Values for every subject that does not give its own.
    pub defaults: Option<Defaults>,
    /// The programs under study.
    #[serde(default)]
    pub subject: Vec<Subject>,
}

/// Declares the keys that a subject shares with `[defaults]`.
macro_rules! subject_keys {
    ($($(#[$about:meta])* $key:ident: $type:ty,)*) => {
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct Defaults {
            $($(#[$about])* pub $key: Option<$type>,)*
        }

        /// One program under study.
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct Subject {
            /// Names the program and its folder of results.
            pub name: String,
            $($(#[$about])* pub $key: Option<$type>,)*
            /// The test suites.
            #[serde(default)]
            pub tests: Vec<Suite>,
            /// Mutants that a person has judged to be equivalent to the original.
            #[serde(default)]
            pub equivalent: Vec<Equivalent>,
        }

        impl Subject {
            pub fn fill_in(&mut self, defaults: &Defaults) {
                $(self.$key = self.$key.take().or_else(|| defaults.$key.clone());)*
            }
        }
    };
}

subject_keys! {
    /// The subject's folder, from the manifest. Every other path starts here. Default: ".".
    dir: String,
    /// Globs of the files to mutate. Headers may be listed.
    sources: Vec<String>,
    /// Globs of the files that are built with the sources and never mutated.
    support: Vec<String>,
    /// Operators' codes or sets' names, in any letter case. Default: ["traditional"].
    operators: Vec<String>,
    /// A name on PATH, or a path. Default: "cc".
    compiler: String,
    /// The compiler's flags, one argument each.
    cflags: Vec<String>,
    /// The linker's flags, one argument each.
    ldflags: Vec<String>,
    /// Whether surviving mutants are compared with the original by their compiled code. Default: "compiler".
    equivalence: Equivalence,
    /// Globs of known faulty versions: folders of replacement files, or patch files.
    faults: Vec<String>,
    /// Files with more [[tests]] and [[equivalent]] entries for this subject.
    include: Vec<String>,
    /// Globs of what builds and tests may see; one that starts with "!" excludes. Default: ["**"].
    inputs: Vec<String>,
    /// A mutant hangs past this many steps, or ten times the original's if that is more. Default: 100000.
    step_limit: u64,
    /// The seconds that one test may take on the original. Default: 60.
    timeout: f64,
    /// The memory that one run may use, in MiB. Default: 1024.
    memory_mb: u64,
    /// The size of each output stream and each file that a run writes, in MiB. Default: 64.
    output_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Equivalence {
    Compiler,
    Off,
}

/// One test suite, with either `universe` or `command`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suite {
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Equivalent {
    /// The mutant's id.
    pub mutant: String,
    /// Why no test can tell it from the original.
    #[expect(dead_code, reason = "written for the manifest's readers")]
    pub reason: Option<String>,
}

/// A file named by `include`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Included {
    #[serde(default)]
    pub tests: Vec<Suite>,
    #[serde(default)]
    pub equivalent: Vec<Equivalent>,
}

pub fn json_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Manifest).to_value())
}
