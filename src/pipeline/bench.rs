//! All that the stages of one subject share: its frozen inputs, its make and its sandboxes.

use super::class_path::find_jdk;
use super::{Study, own_build, run_name};
use crate::compile::java::Jdk;
use crate::compile::{Capture, Compiler, Output};
use crate::digest::Digest;
use crate::error::{Doing, Result};
use crate::graph::Make;
use crate::manifest::{Checker, Property, Subject, SuiteKind};
use crate::paths::{as_path, bytes_of};
use crate::profile::timed;
use crate::sandbox::Start;
use crate::sandbox::{Job, Report, Sandbox, Setup, Sockets, Sweep, Swept};
use crate::store::{Entry, Inputs, Selection, Snapshot};
use crate::suite::{self, Test};
use crate::{toolchain, verify};
use bstr::{BString, ByteSlice};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

/// A subject's inputs and tools as they are now.
pub struct Survey {
    pub snapshot: Snapshot,
    pub compiler: PathBuf,
    /// Those that its suites and properties start.
    pub tools: Vec<PathBuf>,
    pub jdk: Option<Jdk>,
    selection: Selection,
    /// Where the inputs are that the user's tree does not have.
    added: BTreeMap<BString, PathBuf>,
}

impl Survey {
    /// Makes an input of a text, at a path within `dir`. It is written to `copy` for that.
    pub(super) fn add(&mut self, path: &[u8], text: &[u8], copy: PathBuf) -> Result<()> {
        std::fs::write(&copy, text).doing(|| format!("write {}", copy.display()))?;
        let path = self.snapshot.in_dir(path);
        let folders = path.find_iter("/").map(|end| (path[..end].into(), Some(Entry::Folder)));
        let file = (path.clone(), Some(Entry::File { digest: Digest::of_bytes(text), executable: false }));
        self.snapshot = self.snapshot.changed(&Vec::from_iter(folders.chain([file])));
        self.added.insert(path, copy);
        Ok(())
    }

    pub(super) fn leave_out(&mut self, paths: &[BString]) {
        self.snapshot = self.snapshot.changed(&Vec::from_iter(paths.iter().map(|it| (self.snapshot.in_dir(it), None))));
    }
}

pub struct Bench<'a> {
    pub study: &'a Study<'a>,
    pub subject: &'a Subject,
    pub make: &'a Make<'a>,
    pub compiler: Compiler<'a>,
    /// The inputs as the user has them, and what the project's own build does with them.
    pub given: &'a Snapshot,
    pub capture: Option<&'a Capture>,
    /// The programs that the subject names.
    pub tools: Vec<&'a PathBuf>,
    /// One for each kind of [`Sockets`]. The second three keep warm JVMs, which any other run would end.
    sandboxes: &'a [[Sandbox; 3]; 2],
    /// Keeps a warm javac.
    pub workshop: &'a Sandbox,
    pub jdk: Option<&'a Jdk>,
    warnings: Mutex<Vec<String>>,
}

impl Study<'_> {
    pub(super) fn survey(&self, subject: &Subject) -> Result<Survey> {
        self.survey_with(subject, checkers(subject, &subject.properties))
    }

    pub(super) fn selection(&self, subject: &Subject) -> Selection {
        let own = [&self.cache, &self.results.path].into_iter().chain(&self.other_cache);
        subject.selection(own.filter_map(|it| it.canonicalize().ok()).chain([self.store.folder().to_owned()]).collect())
    }

    /// Only these checkers need be there.
    pub(super) fn survey_with(
        &self,
        subject: &Subject,
        checkers: impl Iterator<Item = Result<PathBuf>>,
    ) -> Result<Survey> {
        let selection = self.selection(subject);
        let snapshot = self.store.snapshot(&selection)?;
        let compiler = toolchain::require_program("compiler", &subject.compiler, &subject.dir);
        // A slip in the manifest is told before a missing tool.
        let compiler = compiler.or_else(|missing| subject.sources.files(&snapshot).and(Err(missing)))?;
        Ok(Survey {
            jdk: subject.java.as_ref().map(|java| find_jdk(subject, java, &compiler)).transpose()?,
            snapshot,
            compiler,
            tools: build_tools(subject).chain(suite::tools(subject)).chain(checkers).collect::<Result<_>>()?,
            selection,
            added: BTreeMap::new(),
        })
    }

    /// Freezes the surveyed inputs, and does some work on them.
    pub(super) fn at_bench<T>(
        &self,
        subject: &Subject,
        mut survey: Survey,
        dry: bool,
        work: impl FnOnce(&Bench) -> Result<T>,
    ) -> Result<T> {
        let origin = |path: &BString| {
            survey.added.get(path).cloned().unwrap_or_else(|| survey.selection.top.join(as_path(path)))
        };
        let frozen = timed("freeze the inputs", || self.store.freeze(&subject.name, origin, &mut survey.snapshot))?;
        let visible = visible_paths(subject, &survey);
        let sandbox = |inputs: &Inputs, sockets| {
            let (tree, programs) = (bytes_of(&inputs.frozen), bytes_of(self.store.blobs()));
            Sandbox::new(Setup { tree, programs, visible: visible.clone(), sockets })
        };
        let given = Inputs::new(&self.store, survey.snapshot, frozen);
        let make = Make::new(&self.store, &given, &run_name(subject, self.reference), dry);
        let capture =
            || self.capture(subject, &make, &sandbox(&given, Sockets::None)).inspect_err(|_| self.observer.end());
        let capture = (!subject.build.commands.is_empty()).then(capture).transpose()?;
        let built = capture.as_ref().map(|capture| self.built_inputs(subject, &given, capture)).transpose()?;
        let make = make.moved_to(built.as_ref().unwrap_or(&given));
        let sandboxes =
            [(); 2].map(|()| [Sockets::None, Sockets::Local, Sockets::All].map(|it| sandbox(make.inputs, it)));
        let mut compiler = Compiler::new(&make, &sandboxes[0][0], subject, &survey.compiler, &self.compiles)?;
        let captured = capture.iter().flat_map(|it| &it.commands).flat_map(|it| &it.flags).map(|flag| flag.as_bytes());
        // Another machine of a shared cache may be unable to run such a program.
        if subject.flags().map(String::as_bytes).chain(captured).any(|flag| flag.ends_with(b"=native")) {
            compiler.recipe = compiler.recipe.with("the processor", &toolchain::instruction_set());
        }
        let result = work(&Bench {
            study: self,
            subject,
            make: &make,
            compiler,
            given: &given.snapshot,
            tools: Vec::from_iter([&survey.compiler].into_iter().chain(&survey.tools)),
            capture: capture.as_ref(),
            sandboxes: &sandboxes,
            jdk: survey.jdk.as_ref(),
            workshop: &sandbox(make.inputs, Sockets::None),
            warnings: Mutex::new(capture.iter().flat_map(|it| it.warnings.clone()).collect()),
        });
        self.observer.end();
        let saved = if dry { Ok(()) } else { make.save_journal() };
        result.and_then(|value| saved.map(|()| value))
    }
}

/// Those of the project's own build, and the default compilers of both languages as far as they are there.
pub fn build_tools(subject: &Subject) -> impl Iterator<Item = Result<PathBuf>> {
    let defaults = ["cc", "c++"]
        .into_iter()
        .filter(|name| subject.build.has_default_compiler && subject.java.is_none() && subject.compiler != *name);
    let defaults = defaults.filter_map(|name| toolchain::find_program(name, &subject.dir));
    own_build::tools(subject).filter_map(Result::transpose).chain(defaults.map(Ok))
}

pub fn checkers<'p>(
    subject: &Subject,
    properties: impl IntoIterator<Item = &'p Property>,
) -> impl Iterator<Item = Result<PathBuf>> {
    properties.into_iter().filter_map(|property| verify::tool_of(subject, property).transpose())
}

/// Whatever the manifest names by an absolute path, in case that lies under `/tmp`.
pub(super) fn visible_paths(subject: &Subject, survey: &Survey) -> Vec<BString> {
    let compiler_env = toolchain::compiler_environment();
    let mut words: Vec<&String> = subject
        .flags()
        .chain(subject.build.commands.iter().flatten())
        .chain(compiler_env.iter().map(|(_, value)| value))
        .collect();
    for suite in &subject.suites {
        words.extend(suite.env.values());
        if let SuiteKind::Command { words: command, .. } = &suite.kind {
            words.extend(command);
        }
    }
    for property in &subject.properties {
        words.extend(&property.flags);
        if let Checker::Command { words: command, .. } = &property.checker {
            words.extend(command);
        }
    }
    let named = words
        .into_iter()
        .flat_map(|word| word.split([':', ',', ' ', '=']).filter_map(|part| Some(&part[part.find("/tmp/")?..])));
    let libraries = survey.jdk.iter().flat_map(|jdk| &jdk.class_path).filter(|entry| entry.starts_with(b"/"));
    let of_java = Vec::from_iter(
        libraries.map(|entry| as_path(entry).to_owned()).chain(survey.jdk.iter().map(|it| it.home.clone())),
    );
    let tools = survey.tools.iter().chain([&survey.compiler, &subject.dir]).chain(&of_java);
    named
        .map(Into::into)
        .chain(tools.flat_map(|path| [Some(path.clone()), path.canonicalize().ok()]).flatten().map(bytes_of))
        .collect()
}

impl Bench<'_> {
    pub fn reference(&self) -> bool {
        self.study.reference
    }

    /// A path from `dir` with its links followed.
    pub fn real(&self, path: &BString) -> BString {
        let snapshot = &self.make.inputs.snapshot;
        snapshot.find(&snapshot.in_dir(path)).map_or_else(|| path.clone(), |(real, _)| snapshot.shown(&real))
    }

    /// The programs that the project's own build makes, by their paths in a job.
    pub fn built_programs(&self) -> Vec<&BString> {
        let products = self.capture.iter().flat_map(|capture| &capture.products);
        products.filter(|product| product.output == Output::Program).flat_map(|product| product.paths()).collect()
    }

    pub fn run(&self, test: &Test, job: &Job) -> Result<Report> {
        self.run_with(if test.network { Sockets::All } else { Sockets::None }, job)
    }

    pub fn run_with(&self, sockets: Sockets, job: &Job) -> Result<Report> {
        let is_warm = job.runs.iter().any(|run| run.start == Start::Warm);
        let sandbox = &self.sandboxes[usize::from(is_warm)][sockets as usize];
        sandbox.run(job).inspect(|_| self.tell_gaps(sandbox))
    }

    /// A resident run opens no socket.
    pub fn run_sweep(&self, sweep: &Sweep) -> Result<Swept> {
        self.sandboxes[0][Sockets::None as usize].sweep(sweep)
    }

    fn tell_gaps(&self, sandbox: &Sandbox) {
        self.study.gaps_told.call_once(|| {
            let gaps = sandbox.means().map_or_else(Vec::new, |means| means.gaps());
            if !gaps.is_empty() {
                self.study
                    .observer
                    .say(&format!("warning: this kernel cannot contain mutants fully: {}", gaps.join("; ")));
            }
        });
    }

    pub fn begin(&self, stage: &str, units: usize) {
        self.study.tell_trouble();
        if units > 0 && !self.make.dry {
            self.study.observer.begin(&self.subject.name, stage, units as u64);
        }
    }

    pub fn advance(&self, units: usize) {
        self.study.observer.advance(units as u64);
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap().clone()
    }
}
