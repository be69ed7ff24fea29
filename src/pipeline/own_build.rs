//! Runs a project's own build once, on a copy, and gives the tree as that leaves it.

use super::bench::visible_paths;
use super::{Study, ages, stages};
use crate::compile::{self, Capture};
use crate::error::{Error, Result};
use crate::graph::{Make, Name, Recipe};
use crate::manifest::Subject;

use crate::paths::{as_path, bytes_of};
use crate::sandbox::{Access, Build, Built, Job, Launch, Place, Sandbox, Setup, Sockets};
use crate::store::{Entry, Inputs, Snapshot};
use crate::toolchain;
use crate::wording::{printable, some_of};
use bstr::{BString, ByteSlice};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

const MOST_LINES: usize = 30;

struct Outcome {
    built: Built,
    /// The files by whose age it has gone. An edit to one must run it again.
    asked: Vec<Access>,
    warning: Option<String>,
}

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
        let recipe = Recipe::new("own build", 4).with("the sandbox", &sandbox.means().map(|means| means.namespaces));
        make.task(Name::Survey(stages::BUILD), recipe.with("`build`", &launches), || {
            let Outcome { built, asked, warning } = self.build(subject, snapshot, sandbox)?;
            let mut made = Capture::of(built, snapshot, &self.store)?;
            made.accesses.extend(asked);
            made.value.warnings.extend(warning);
            Ok(made)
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
        Ok(built?.built.commands.into_iter().flat_map(|command| command.accesses).collect())
    }

    fn build(&self, subject: &Subject, snapshot: &Snapshot, sandbox: &Sandbox) -> Result<Outcome> {
        let attempt = |touched: Vec<Vec<BString>>| {
            let launches = launches(subject, snapshot)?;
            self.observer.begin(&subject.name, "the project's own build", 1);
            self.compiles.fetch_add(launches.len() as u64, Ordering::Relaxed);
            let built = sandbox.build(&Build { launches, touched, limits: compile::LIMITS })?.ok_or_else(|| {
                let help = "without them, give the files in `sources` and their flags in `compile_commands`";
                Error::Setup(format!("`build` needs a kernel with seccomp notifications; {help}"))
            })?;
            self.observer.advance(1);
            failure(subject, &built).map_or(Ok(built), Err)
        };
        let first = attempt(vec![ages::code_in(snapshot)])?;
        let rewritten = ages::rewritten(&first, snapshot);
        let mut asked = ages::asked_about(&first, snapshot, &rewritten);
        if rewritten.is_empty() || asked.is_empty() {
            return Ok(Outcome { built: first, asked: Vec::new(), warning: None });
        }
        let own = ages::code_in(snapshot).into_iter().chain(asked.clone()).filter(|path| !rewritten.contains(path));
        let (built, warning) = match attempt(ages::by_real_age(&self.selection(subject).top, own)) {
            Ok(second) if ages::rewritten(&second, snapshot).is_superset(&rewritten) => (second, None),
            Ok(_) => (first, Some("it then builds less".to_owned())),
            Err(Error::Setup(cause)) => (first, cause.lines().next().map(String::from)),
            Err(other) => return Err(other),
        };
        let remade = ages::rewritten(&built, snapshot);
        asked.retain(|path| !remade.contains(path));
        let warning = warning.map(|cause| {
            format!("generated files are used as they are, and may be out of date; with the files' real ages, {cause}")
        });
        Ok(Outcome { built, asked: asked.into_iter().map(|path| Access::lookup(Place::Tree, path)).collect(), warning })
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
