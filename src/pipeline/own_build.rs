//! Runs a project's own build once, on a copy, and gives the tree as that leaves it.

use super::bench::visible_paths;
use super::{Study, stages};
use crate::compile::{self, Capture};
use crate::error::{Error, Result};
use crate::graph::{Make, Name, Recipe};
use crate::manifest::{Subject, is_header};
use crate::model::Language;
use crate::paths::{as_path, bytes_of};
use crate::sandbox::{Access, Build, Built, Change, Depth, Job, Launch, Place, Sandbox, Setup, Sockets};
use crate::store::{Entry, Inputs, Snapshot};
use crate::toolchain;
use crate::wording::{printable, some_of};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

const MOST_LINES: usize = 30;

/// The program of this machine that each command starts with, if it does.
pub fn tools(subject: &Subject) -> impl Iterator<Item = Result<Option<PathBuf>>> {
    subject.build.commands.iter().map(|words| match &words[0] {
        name if name.contains('/') && !name.starts_with('/') => Ok(None),
        name if name.contains(' ') && toolchain::find_program(name, &subject.dir).is_none() => {
            let help = "write each word of a command as a string of its own";
            Err(subject.origin.key("build").error(format!("there is no program `{name}`"), help))
        }
        name => toolchain::require_program("build tool", name, &subject.dir).map(Some),
    })
}

impl Study<'_> {
    /// Even a dry run does it, since nothing can be read without the flags.
    pub(super) fn capture(&self, subject: &Subject, make: &Make, sandbox: &Sandbox) -> Result<Capture> {
        let (snapshot, launches) = (&make.inputs.snapshot, launches(subject, &make.inputs.snapshot)?);
        // What the build leaves names the sandbox's folder, in one way with namespaces and in another without.
        sandbox.run(&Job::default())?;
        let recipe = Recipe::new("own build", 3).with("the sandbox", &sandbox.means().map(|means| means.namespaces));
        make.task(Name::Survey(stages::BUILD), recipe.with("`build`", &launches), || {
            Capture::of(self.build(subject, snapshot, sandbox)?, snapshot, &self.store)
        })
    }

    /// Builds afresh, and gives all that any command looked at. The cache knows only what can change a verdict.
    pub(super) fn accesses_of_build(&self, subject: &Subject) -> Result<Vec<Access>> {
        let mut survey = self.survey(subject)?;
        let top = self.selection(subject).top;
        let frozen = self.store.freeze(&subject.name, |path| top.join(as_path(path)), &mut survey.snapshot)?;
        let (tree, programs) = (bytes_of(frozen), bytes_of(self.store.blobs()));
        let sandbox =
            Sandbox::new(Setup { tree, programs, visible: visible_paths(subject, &survey), sockets: Sockets::None });
        let built = self.build(subject, &survey.snapshot, &sandbox);
        self.observer.end();
        Ok(built?.commands.into_iter().flat_map(|command| command.accesses).collect())
    }

    fn build(&self, subject: &Subject, snapshot: &Snapshot, sandbox: &Sandbox) -> Result<Built> {
        // Whatever the user has built already must look out of date.
        let code = snapshot.below(b"").filter(|(path, entry)| matches!(entry, Entry::File { .. }) && is_code(path));
        let code = Vec::from_iter(code.map(|(path, _)| BString::from(path)));
        let attempt = |newest: Vec<BString>| {
            let (launches, touched) = (launches(subject, snapshot)?, [code.clone(), newest]);
            self.observer.begin(&subject.name, "the project's own build", 1);
            self.compiles.fetch_add(launches.len() as u64, Ordering::Relaxed);
            let built = sandbox.build(&Build { launches, touched, limits: compile::LIMITS })?.ok_or_else(|| {
                let help = "without them, give the files in `sources` and their flags in `compile_commands`";
                Error::Setup(format!("`build` needs a kernel with seccomp notifications; {help}"))
            })?;
            self.observer.advance(1);
            failure(subject, &built).map_or(Ok(built), Err)
        };
        let built = attempt(Vec::new())?;
        let passed_over = passed_over(&built, snapshot);
        if passed_over.is_empty() {
            return Ok(built);
        }
        match attempt(passed_over.clone()) {
            Err(Error::Setup(_)) => {
                let inputs = Vec::from_iter(passed_over.iter().map(|path| snapshot.shown(path)));
                self.observer.say(&format!(
                    "warning: {}: what is made from {} cannot be made again, so your own copies are used as they are",
                    subject.name,
                    some_of(&inputs)
                ));
                Ok(built)
            }
            other => other,
        }
    }

    pub(super) fn built_inputs<'a>(
        &self,
        subject: &Subject,
        given: &Inputs<'a>,
        capture: &Capture,
    ) -> Result<Inputs<'a>> {
        let mut snapshot = given.snapshot.changed(&capture.changes);
        let made: HashMap<&BString, &Option<Entry>> =
            capture.changes.iter().map(|(path, entry)| (path, entry)).collect();
        let origin = |path: &BString| match made.get(path) {
            Some(Some(Entry::File { digest, .. })) => self.store.blobs().join(digest.to_string()),
            _ => given.frozen.join(as_path(path)),
        };
        // No subject's name starts with a dot.
        let frozen = self.store.freeze(&format!(".{}", subject.name), origin, &mut snapshot)?;
        Ok(given.followed_by(snapshot, frozen))
    }
}

fn failure(subject: &Subject, built: &Built) -> Option<Error> {
    let (command, ending, printed) = built.failure.as_ref()?;
    let printed = printable(&printed.to_str_lossy());
    let lines = Vec::from_iter(printed.lines());
    let mut message =
        format!("`{}` does not build: `{}` {ending}", subject.name, subject.build.commands[*command].join(" "));
    // The first error is the cause, and what follows it may be long.
    let is_error = |line: &&str| line.to_lowercase().contains("error");
    let first = lines.iter().position(is_error).map_or(usize::MAX, |at| at.saturating_sub(3));
    let shown = lines.iter().skip(first.min(lines.len().saturating_sub(MOST_LINES))).take(MOST_LINES);
    message.extend(shown.map(|line| format!("\n{line}")));
    if !built.trespasses.is_empty() {
        let paths = printable(&some_of(&built.trespasses));
        message += &format!("\nhelp: it was stopped from writing outside its copy of the project: {paths}");
    }
    Some(Error::Setup(message))
}

fn launches(subject: &Subject, snapshot: &Snapshot) -> Result<Vec<Launch>> {
    let launch = |(words, tool): (&Vec<String>, Result<Option<PathBuf>>)| {
        let tool = tool?;
        let mut env = compile::environment(tool.as_deref());
        let variable = if subject.compiler.contains("++") { "CXX" } else { "CC" };
        env.extend((!subject.build.has_default_compiler).then(|| (variable.to_owned(), subject.compiler.clone())));
        let executable = tool.map_or_else(|| words[0].as_str().into(), bytes_of);
        let args = [executable.clone()].into_iter().chain(words[1..].iter().map(|it| it.as_str().into())).collect();
        Ok(Launch { executable, args, env, cwd: snapshot.in_dir(b""), ..Launch::default() })
    };

    subject.build.commands.iter().zip(tools(subject)).map(launch).collect()
}

fn is_code(path: &[u8]) -> bool {
    Language::of(path).is_some() || is_header(path)
}

/// In a tree that was built before, the files of which the build has only asked the age. They may be the inputs of a
/// generator whose old output has looked newer.
fn passed_over(built: &Built, snapshot: &Snapshot) -> Vec<BString> {
    let is_compiled =
        |change: &Change| matches!(change, Change::File { content, .. } if content.starts_with(b"\x7fELF"));
    let accesses = || built.commands.iter().flat_map(|it| &it.accesses).filter(|it| it.place == Place::Tree);
    let real =
        |access: &Access| snapshot.find(&access.path).filter(|it| matches!(it.1, Entry::File { .. })).map(|it| it.0);
    let was_built = built.changes.iter().any(|(path, change)| is_compiled(change) && snapshot.is_file(path))
        || accesses().filter_map(real).any(|path| path.ends_with(b".o"));
    let (asked, read): (Vec<_>, Vec<_>) = accesses().filter(|_| was_built).partition(|it| it.depth == Depth::Presence);
    let mut paths = BTreeSet::from_iter(asked.into_iter().filter_map(real).filter(|path| !is_code(path)));
    read.into_iter()
        .filter_map(real)
        .chain(built.changes.iter().map(|it| it.0.clone()))
        .for_each(|it| _ = paths.remove(&it));
    Vec::from_iter(paths)
}
