//! Runs the subject's own compiler in the sandbox.

use crate::error::{Doing, Error, Result};
use crate::graph::{Made, Make, Name, Recipe};
use crate::manifest::Subject;
use crate::paths::bytes_of;
use crate::sandbox::{self, Access, Ending, Job, Launch, Limits, Run, Sandbox, Start};
use crate::store::Store;
use crate::toolchain;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const LIMITS: Limits = Limits {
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

#[derive(Default, Serialize, Deserialize)]
pub struct Abilities {
    /// Flags that only save time.
    shortcuts: Vec<String>,
    /// The flags that set uninitialised locals to zero, if it has any.
    pub zero_locals: Vec<String>,
    pub include_folders: Vec<String>,
}

pub struct Compiler<'a> {
    pub make: &'a Make<'a>,
    pub subject: &'a Subject,
    /// What every use of it depends on.
    pub recipe: Recipe,
    pub abilities: Abilities,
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
        let content = store.digest_file(path).doing(|| format!("read {}", path.display()))?;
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
        let mut env = toolchain::compiler_environment();
        env.push(("PATH".into(), toolchain::search_path((!in_tree).then_some(path))));
        env.extend(
            [("LC_ALL", "C"), ("SOURCE_DATE_EPOCH", "946684800")].map(|(name, value)| (name.into(), value.into())),
        );
        let launch = Launch { args: vec![BString::clone(&executable)], executable, env, cwd: dir, ..Launch::default() };
        let recipe = Compiler::identify(make.store, subject, path)?;
        let mut compiler =
            Compiler { make, subject, recipe, abilities: Abilities::default(), sandbox, launch, started };
        let recipe = Recipe::new("abilities", 2).including(&compiler.recipe);
        compiler.abilities = make.task(Name::Survey(Compiler::TASK), recipe, || compiler.find_abilities())?;
        Ok(compiler)
    }

    /// Runs it with these arguments, `-o` and a file, after placing files from the subject's `dir`.
    pub fn run(&self, args: Vec<BString>, placed: Vec<(BString, Vec<u8>)>) -> Result<Finished> {
        let product = sandbox::temporary_path(PRODUCT);
        let mut launch = self.launch.clone();
        let shortcuts = self.abilities.shortcuts.iter().map(|flag| flag.as_str().into());
        launch.args.extend(["-o".into(), product.clone()].into_iter().chain(shortcuts).chain(args));
        let runs = vec![Run { program: None, control: Vec::new(), start: Start::Afresh, limits: LIMITS }];
        let job = Job { launch, placed, collect: Some(product), runs, keep_output: true, ..Job::default() };
        self.started.fetch_add(1, Ordering::Relaxed);
        let mut report = self.sandbox.run(&job)?;
        let outcome = report.outcomes.remove(0);
        let messages = [outcome.stdout.bytes, outcome.stderr.bytes].concat().trim_end().to_str_lossy().into_owned();
        let name = &self.subject.compiler;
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

    /// As a run in the subject's `dir` names it.
    pub fn executable(&self) -> &BString {
        &self.launch.executable
    }

    pub fn cflags(&self) -> impl Iterator<Item = BString> {
        // A warning never makes a build fail, even under -Werror.
        self.subject.cflags.iter().map(|flag| flag.as_str().into()).chain(["-w".into()])
    }

    fn find_abilities(&self) -> Result<Made<Abilities>> {
        let mut made = Made::from(Abilities::default());
        let (gcc, old_gcc) = (&[ZERO_LOCALS, PLAIN_HEADER_PATHS][..], &[PLAIN_HEADER_PATHS]);
        for flags in [gcc, &[ZERO_LOCALS], &[ZERO_LOCALS, OLD_CLANG_CONSENT], old_gcc, &[]] {
            let language = if self.subject.compiler.contains("++") { "-xc++" } else { "-xc" };
            let args =
                self.cflags().chain([flags, &["-E", "-v", language, "/dev/null"]].concat().into_iter().map(Into::into));
            let finished = self.run(args.collect(), Vec::new())?;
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

/// The line of a compiler's messages that says most.
pub fn first_error(messages: &str) -> &str {
    let mut lines = messages.lines();
    lines
        .clone()
        .find(|line| line.contains("error") || line.contains("undefined reference"))
        .or_else(|| lines.next())
        .unwrap_or_default()
}
