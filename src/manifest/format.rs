//! `mutmake.toml` as it is written. The JSON Schema and its descriptions are generated from here.

use super::build::Commands;
use super::operators::WrittenOperator;
use super::suite::WrittenSuite as Suite;
use crate::model::{Pattern, Scope, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// A cache that several machines use: a folder from the manifest's, s3://BUCKET/PREFIX or https://SERVER/BUCKET/PREFIX.
    pub shared_cache: Option<String>,
    /// Whether to take from the shared cache and add nothing. Default: false.
    #[serde(default)]
    pub shared_cache_read_only: bool,
    #[serde(default)]
    pub slurm: super::Slurm,
    /// Values for every subject that does not give its own.
    pub defaults: Option<Defaults>,
    /// Choices of the analyses. Changing one reruns no cell.
    #[serde(default)]
    pub analysis: Settings,
    /// Mutation operators of your own, for every subject.
    #[serde(default)]
    pub operator: Vec<WrittenOperator>,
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
            /// The formal properties.
            #[serde(default)]
            pub properties: Vec<Property>,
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
    /// Operators' codes or sets' names, in any letter case. Default: the traditional ones and your own.
    operators: Vec<String>,
    /// Globs of the files and folders whose mutants are ignored.
    exclude: Vec<String>,
    /// Globs of the functions whose mutants are ignored. The start of a qualified name may be left out.
    exclude_functions: Vec<String>,
    /// Only a seeded sample of the mutants: a number such as 200, or a share such as 0.1 or "10%".
    sample: WrittenSample,
    /// A name on PATH, or a path. Default: "cc" for C, "c++" for C++ and "javac" for Java.
    compiler: String,
    /// The compiler's flags, one argument each.
    cflags: Vec<String>,
    /// The linker's flags, one argument each.
    ldflags: Vec<String>,
    /// Java's jars and folders, for the sources and the tests. The last name of each may have a `*`.
    classpath: Vec<String>,
    /// A command whose last line of output is more of the class path. It runs in `dir`, on every run.
    classpath_command: Vec<String>,
    /// More flags for the JVM that runs the tests, one argument each.
    java_flags: Vec<String>,
    /// The project's own build: a command as a list of words, or a list of such commands.
    build: Commands,
    /// A compilation database, which gives each file its flags.
    compile_commands: String,
    /// Whether surviving mutants are compared with the original by their compiled code. Default: "compiler".
    equivalence: Equivalence,
    /// Globs of known faulty versions: folders of replacement files, or patch files.
    faults: Vec<String>,
    /// Files with more [[tests]], [[properties]] and [[equivalent]] entries for this subject.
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
#[serde(rename_all = "kebab-case")]
pub enum Equivalence {
    Compiler,
    WholeFile,
    Off,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of mutants, or a share such as 0.1 or \"10%\"")]
pub enum WrittenSample {
    Count(u64),
    Share(f64),
    Percentage(String),
}

/// One formal property, and the checker that decides it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Property {
    /// The last part of its id.
    pub name: String,
    /// The first part of its id. Default: the checker's name.
    pub set: Option<String>,
    pub checker: CheckerName,
    /// A temporal pattern, for paths, monitor, cbmc and jbmc.
    pub pattern: Option<Pattern>,
    /// The parts of a run on which the pattern must hold. Default: "globally".
    pub scope: Option<Scope>,
    /// An event such as "call lock", or a list meaning any of them.
    pub p: Option<OneOrMore<String>>,
    /// The pattern's second letter.
    pub s: Option<OneOrMore<String>>,
    /// A chain's third letter.
    pub t: Option<OneOrMore<String>>,
    /// What a constrained chain forbids between s and t.
    pub z: Option<OneOrMore<String>>,
    /// What opens a segment of the scope.
    pub q: Option<OneOrMore<String>>,
    /// What closes a segment of the scope.
    pub r: Option<OneOrMore<String>>,
    /// How many p bounded-existence allows. Default: 2.
    pub max: Option<u32>,
    /// The C function of a value invariant, for monitor and cbmc.
    pub function: Option<String>,
    /// What holds of its arguments whenever it is called, such as "n >= 1 && list != NULL".
    pub requires: Option<String>,
    /// What holds of them and of `result` whenever it returns.
    pub ensures: Option<String>,
    /// Makes this entry stand for `count` patterns that are drawn from the program and hold on it.
    pub generate: Option<Generator>,
    /// How many properties to generate.
    pub count: Option<u32>,
    /// "paths", if that and not `checker` is to decide which generated properties are kept.
    pub screen: Option<CheckerName>,
    /// Makes this draw independent of those with another seed, or none.
    pub seed: Option<u64>,
    /// The function at which runs start. Default: "main".
    pub entry: Option<String>,
    /// A file that is checked with the sources and never mutated.
    pub harness: Option<String>,
    /// CBMC's or JBMC's bound on loops and recursion.
    pub unwind: Option<u32>,
    /// Whether CBMC's safety checks are on. Default: true, or false with a pattern.
    pub checks: Option<bool>,
    /// Frama-C's plug-in. Default: "eva".
    pub analysis: Option<Analysis>,
    /// What an alarm of Frama-C counts as. Default: "unknown".
    pub alarms: Option<Alarms>,
    /// The Promela model for SPIN.
    pub model: Option<String>,
    /// The model's LTL claim to check. Default: its first.
    pub claim: Option<String>,
    /// SPIN's search depth. Default: 10000.
    pub depth: Option<u32>,
    /// More arguments for CBMC, JBMC, Frama-C or SPIN's verifier.
    pub flags: Option<Vec<String>>,
    /// Any analyser. `{sources}`, `{cflags}` and `{program}` are filled in.
    pub command: Option<Vec<String>>,
    /// The command's exit statuses, or a regular expression for its output, when the property holds.
    pub holds: Option<WrittenSign>,
    /// The same when it is violated.
    pub violated: Option<WrittenSign>,
    /// The same when the command cannot tell.
    pub unknown: Option<WrittenSign>,
    /// The CPU seconds of one check. Default: 60.
    pub timeout: Option<f64>,
    /// The memory of one check, in MiB. Default: 4096.
    pub memory_mb: Option<u64>,
    /// How many checks of it may run at once. Default: as many as fit in memory.
    pub jobs: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CheckerName {
    Paths,
    Monitor,
    Cbmc,
    Jbmc,
    FramaC,
    Spin,
    Command,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    Random,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Analysis {
    Eva,
    Wp,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Alarms {
    Unknown,
    Violated,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected one value, or a list of them")]
pub enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> OneOrMore<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            OneOrMore::One(one) => std::slice::from_ref(one),
            OneOrMore::More(more) => more,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an exit status, a list of them, or a regular expression in quotes")]
pub enum WrittenSign {
    Status(OneOrMore<i32>),
    Output(String),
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
    pub properties: Vec<Property>,
    #[serde(default)]
    pub equivalent: Vec<Equivalent>,
}

pub fn json_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Manifest).to_value())
}
