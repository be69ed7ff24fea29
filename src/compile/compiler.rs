//! Runs the subject's own compiler in the sandbox.

use super::plan::{Command, Driver, target_flags};
use super::scan::as_argument;
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::graph::{Made, Make, Name, Recipe};
use crate::manifest::Subject;
use crate::model::Language;
use crate::paths::{as_path, bytes_of};
use crate::sandbox::{self, Access, Ending, Job, Launch, Limits, Run, Sandbox, Start};
use crate::store::Store;
use crate::toolchain;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub const LIMITS: Limits = Limits {
    cpu: Duration::from_secs(1800),
    blocked: Duration::from_secs(120),
    memory_bytes: 16 << 30,
    refuse_memory: false,
    output_bytes: 2 << 30,
};

/// A failure with a line that says one of these after a colon says nothing about the source.
const MACHINE_TROUBLE: [&str; 7] = [
    "No space left on device",
    "Cannot allocate memory",
    "out of memory",
    "Killed signal",
    "unable to execute command",
    "Resource temporarily unavailable",
    "Input/output error",
];

/// The name of the file that a compiler is to write.
pub(super) const PRODUCT: &str = "product";

const ZERO_LOCALS: &str = "-ftrivial-auto-var-init=zero";
const OLD_CLANG_CONSENT: &str = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang";

/// Without this, two in three of the calls that gcc makes on paths are to look for links in those of its headers.
const PLAIN_HEADER_PATHS: &str = "-fno-canonical-system-headers";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Abilities {
    /// Flags that only save time.
    pub shortcuts: Vec<String>,
    /// The flags that set uninitialised locals to zero, if it has any.
    pub zero_locals: Vec<String>,
    pub include_folders: Vec<String>,
}

pub struct Compiler<'a> {
    pub make: &'a Make<'a>,
    pub subject: &'a Subject,
    /// What every use of it depends on.
    pub recipe: Recipe,
    /// Of each tool, for each language and target.
    abilities: Mutex<BTreeMap<Digest, Abilities>>,
    sandbox: &'a Sandbox,
    launch: Launch,
    started: &'a AtomicU64,
}

pub struct Finished {
    /// The file that it was to write, or nothing if it failed.
    pub product: Option<Vec<u8>>,
    pub messages: String,
    pub accesses: Vec<Access>,
}

impl<'a> Compiler<'a> {
    pub const TASK: &'static str = "ask the compiler";

    /// Names the compiler by its content. The programs that it calls are traced as it runs.
    pub fn identify(store: &Store, subject: &Subject, path: &Path) -> Result<Recipe> {
        // The project's own build finds its compilers itself, and they are traced.
        let is_used = subject.build.commands.is_empty() || !subject.build.has_default_compiler;
        let content =
            is_used.then(|| store.digest_file(path)).transpose().doing(|| format!("read {}", path.display()))?;
        let compiler = (&subject.compiler, content, toolchain::compiler_environment());
        let recipe = Recipe::new("compiler", 1).with("the compiler", &compiler).with("`cflags`", &subject.cflags);
        // A wrapper on the user's own PATH may read files beside itself.
        let is_apart =
            !subject.compiler.contains('/') && toolchain::search_path(Some(path)) != toolchain::search_path(None);
        Ok(if is_apart { recipe.with("the compiler's folder", &bytes_of(path)) } else { recipe })
    }

    /// `started` counts its commands.
    pub fn new(
        make: &'a Make<'a>,
        sandbox: &'a Sandbox,
        subject: &'a Subject,
        path: &Path,
        started: &'a AtomicU64,
    ) -> Result<Compiler<'a>> {
        let dir = make.inputs.snapshot.in_dir(b"");
        let in_tree = subject.compiler.contains('/') && !subject.compiler.starts_with('/');
        let executable = if in_tree { subject.compiler.as_str().into() } else { bytes_of(path) };
        let env = environment((!in_tree).then_some(path));
        let launch = Launch { args: vec![BString::clone(&executable)], executable, env, cwd: dir, ..Launch::default() };
        let recipe = Compiler::identify(make.store, subject, path)?;
        make.remember(Compiler::TASK, recipe.clone());
        Ok(Compiler { make, subject, recipe, abilities: Mutex::default(), sandbox, launch, started })
    }

    /// The subject's own compiler, in its `dir`.
    pub fn driver(&self) -> Driver {
        Driver { tool: None, cwd: self.launch.cwd.clone() }
    }

    /// The command of mutmake's own build for a file given from `dir`.
    pub fn command(&self, path: &BString, more_flags: &[String]) -> Result<Command> {
        let is_cpp_driver = self.subject.compiler.contains("++");
        let language = Language::of(path).unwrap_or_default();
        let language = if is_cpp_driver && !self.subject.build.has_default_compiler { Language::Cpp } else { language };
        // One list of flags may serve both languages.
        let fits = |flag: &&String| !flag.starts_with("-std=") || flag.contains("++") == (language == Language::Cpp);
        let flags =
            self.subject.cflags.iter().chain(more_flags).filter(fits).map(|flag| flag.as_str().into()).collect();
        Ok(Command { source: as_argument(path), language, driver: self.driver_for(language)?, flags })
    }

    /// Unless the manifest names a compiler, each language has its default.
    pub fn driver_for(&self, language: Language) -> Result<Driver> {
        let name = if language == Language::Cpp { "c++" } else { "cc" };
        let is_other = self.subject.build.has_default_compiler && self.subject.compiler != name;
        let tool = is_other.then(|| toolchain::require_program("compiler", name, &self.subject.dir)).transpose()?;
        Ok(Driver { tool: tool.map(bytes_of), ..self.driver() })
    }

    /// Runs a compiler with these arguments, `-o` and a file, after placing files of the tree.
    pub fn run(&self, driver: &Driver, args: Vec<BString>, placed: Vec<(BString, Vec<u8>)>) -> Result<Finished> {
        self.run_tool(driver, [vec!["-o".into(), sandbox::temporary_path(PRODUCT)], args].concat(), placed)
    }

    /// The arguments must make it write [`PRODUCT`].
    pub(super) fn run_tool(
        &self,
        driver: &Driver,
        args: Vec<BString>,
        placed: Vec<(BString, Vec<u8>)>,
    ) -> Result<Finished> {
        let mut launch = Launch { cwd: driver.cwd.clone(), ..self.launch.clone() };
        if let Some(tool) = &driver.tool {
            (launch.executable, launch.args) = (tool.clone(), vec![tool.clone()]);
            launch.env = environment(Some(as_path(tool)));
        }
        launch.args.extend(args);
        let runs = vec![Run { program: None, control: Vec::new(), start: Start::Afresh, limits: LIMITS }];
        let collect = Some(sandbox::temporary_path(PRODUCT));
        let job = Job { launch, placed, collect, runs, keep_output: true, ..Job::default() };
        self.count_a_command();
        let mut report = self.sandbox.run(&job)?;
        let outcome = report.outcomes.remove(0);
        let messages = [outcome.stdout.bytes, outcome.stderr.bytes].concat().trim_end().to_str_lossy().into_owned();
        let name = driver.tool.as_ref().map_or_else(|| self.subject.compiler.clone(), ToString::to_string);
        // Quoted source lines may say anything.
        let in_trouble = messages
            .lines()
            .filter(|line| !line.starts_with(' '))
            .filter(|line| !line.contains("static assertion") && !line.contains("static_assert"))
            .flat_map(|line| line.split(": ").skip(1))
            .any(|part| MACHINE_TROUBLE.iter().any(|sign| part.trim_start_matches('\'').starts_with(sign)));
        match outcome.ending {
            Ending::Exit(0) if outcome.collected.is_some() => {
                Ok(Finished { product: outcome.collected, messages, accesses: report.accesses })
            }
            Ending::Exit(0) => {
                Err(Error::Setup(format!("the compiler `{name}` succeeded and wrote nothing\n{messages}")))
            }
            Ending::Exit(_) if !in_trouble => Ok(Finished { product: None, messages, accesses: report.accesses }),
            ending => Err(Error::Setup(format!("the compiler `{name}` {ending}\n{messages}"))),
        }
    }

    pub(super) fn count_a_command(&self) {
        self.started.fetch_add(1, Ordering::Relaxed);
    }

    /// As a run in the subject's `dir` names it.
    pub fn executable(&self) -> &BString {
        &self.launch.executable
    }

    pub fn abilities(&self, command: &Command) -> Result<Abilities> {
        let (driver, target) =
            (Driver { tool: command.driver.tool.clone(), ..self.driver() }, target_flags(&command.flags));
        let is_bare = command.flags.iter().any(|flag| flag == "-nostdinc");
        let asked = [
            target,
            vec![format!("-x{}", command.language.name()).into()],
            Vec::from_iter(is_bare.then(|| "-nostdinc".into())),
        ]
        .concat();
        let recipe = Recipe::new("abilities", 3).including(&self.recipe).with("the target", &(&driver, &asked));
        let mut known = self.abilities.lock().unwrap();
        if let Entry::Vacant(entry) = known.entry(recipe.key()) {
            entry.insert(
                self.make
                    .task(Name::Glance(Compiler::TASK), recipe.clone(), || self.find_abilities(&driver, &asked))?,
            );
        }
        Ok(known[&recipe.key()].clone())
    }

    fn find_abilities(&self, driver: &Driver, asked: &[BString]) -> Result<Made<Abilities>> {
        let mut made = Made::from(Abilities::default());
        let (gcc, old_gcc) = (&[ZERO_LOCALS, PLAIN_HEADER_PATHS][..], &[PLAIN_HEADER_PATHS]);
        for flags in [gcc, &[ZERO_LOCALS], &[ZERO_LOCALS, OLD_CLANG_CONSENT], old_gcc, &[]] {
            let own = flags.iter().chain(&["-w", "-E", "-v", "/dev/null"]).map(|&flag| flag.into());
            let finished = self.run(driver, asked.iter().cloned().chain(own).collect(), Vec::new())?;
            made.accesses.extend(finished.accesses);
            if finished.product.is_some() {
                let listed = finished.messages.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
                let folders = listed.map_while(|line| line.strip_prefix(' ')).filter(|folder| folder.starts_with('/'));
                made.value.include_folders = folders.map(String::from).collect();
                (made.value.shortcuts, made.value.zero_locals) =
                    flags.iter().map(|&flag| flag.into()).partition(|flag| flag == PLAIN_HEADER_PATHS);
                break;
            }
        }
        Ok(made)
    }
}

/// Of a compiler or a build tool, which may have helpers beside it.
pub fn environment(tool: Option<&Path>) -> Vec<(String, String)> {
    let fixed =
        [("PATH", toolchain::search_path(tool)), ("LC_ALL", "C".into()), ("SOURCE_DATE_EPOCH", "946684800".into())];
    toolchain::compiler_environment().into_iter().chain(fixed.map(|(name, value)| (name.into(), value))).collect()
}

/// The line of a compiler's messages that says most.
pub fn first_error(messages: &str) -> &str {
    let mut lines = messages.lines();
    lines
        .clone()
        .find(|line| line.contains("error") || line.contains("undefined reference"))
        .or_else(|| lines.next())
        .unwrap_or_default()
}
