//! Arguments in, words and an exit status out. One file a command.

mod analyze;
mod args;
mod audit;
mod cache;
mod check;
mod closing;
mod console;
mod derive_tests;
mod diff;
mod doctor;
mod graph;
mod init;
mod man;
mod mine;
mod mutants;
mod pack;
mod progress;
mod proposal;
mod reduce;
mod run;
mod show;
mod status;
mod verify;

use crate::error::{Error, Result};
use crate::manifest::{self, Experiment, Subject};
use crate::pipeline::{Narrowing, Options, Study};
use crate::sandbox;
use crate::store::{Location, Sharing};
use args::{Cli, Command, Global, Scope};
use clap::{CommandFactory, FromArgMatches};
use console::Console;
use progress::Progress;
use std::path::Path;
use std::process::ExitCode;

const GATE_FAILED: u8 = 1;
const BUG: u8 = 70;

/// What every command is given.
struct Context {
    /// As it was typed.
    command: String,
    global: Global,
    console: Console,
    progress: Progress,
}

pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let Cli { global, command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let name = matches.subcommand_name().unwrap_or_default().to_owned();
    let context = Context { console: Console::new(global.json), progress: Progress::new(), global, command: name };
    let report_bug = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_bug(panic);
        console::complain("this is a bug in mutmake; what was finished is kept");
        std::process::exit(BUG.into());
    }));
    let status = start(&context, command).unwrap_or_else(|error| {
        context.console.fail(&error);
        error.exit_status()
    });
    ExitCode::from(context.console.finish().map_or_else(|error| status.max(error.exit_status()), |()| status))
}

fn start(context: &Context, command: Command) -> Result<u8> {
    for folder in &context.global.directory {
        std::env::set_current_dir(folder)
            .map_err(|cause| Error::Input(format!("cannot change to {}: {cause}", folder.display())))?;
    }
    sandbox::catch_interrupts()?;
    crate::pipeline::with_workers(context.global.jobs, || dispatch(context, command))
}

fn dispatch(context: &Context, command: Command) -> Result<u8> {
    match command {
        Command::Init => init::init(context),
        Command::Run(run) => run::run(context, &run),
        Command::Status(args) => status::status(context, &args),
        Command::Explain(scope) => {
            status::foresee(context, &context.open(&scope, false)?, &scope, status::Detail::Reasons)
        }
        Command::Pack(args) => pack::pack(context, args),
        Command::Verify(args) => verify::verify(context, args),
        Command::Job { folder, first } => crate::pipeline::do_share(&folder, first, &context.progress).map(|()| 0),
        Command::Man => {
            context.console.document(&man::page(), "page");
            Ok(0)
        }
        Command::Graph { scope, format } => graph::graph(context, &scope, format),
        Command::Mutants { subjects, fewer } => mutants::list(context, &Scope { subjects, fewer, ..Scope::default() }),
        Command::Show { id, patch: true, scope, .. } => show::patch(context, &scope, &id),
        Command::Show { id, test, scope, .. } => show::show(context, &scope, &id, test.as_deref()),
        Command::Audit { sample, subjects } => audit::audit(context, &Scope { subjects, ..Scope::default() }, sample),
        Command::Check { name, subjects } => {
            check::check(context, &Scope { subjects, ..Scope::default() }, name.as_deref())
        }
        Command::Mine(args) => mine::mine(context, &args),
        Command::DeriveTests(args) => derive_tests::derive_tests(context, &args),
        Command::Analyze(args) => analyze::analyze(context, args),
        Command::Reduce(args) => reduce::reduce(context, args),
        Command::Diff { old, new } => diff::diff(context, &old, &new),
        Command::Cache(command) => cache::look_after(context, &command),
        Command::Doctor => doctor::examine(context),
        Command::Schema => {
            context.console.print(manifest::json_schema().as_bytes());
            Ok(0)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mutmake", &mut script);
            context.console.document(&String::from_utf8_lossy(&script), "script");
            Ok(0)
        }
    }
}

impl Context {
    fn open(&self, scope: &Scope, keep_cache: bool) -> Result<Study<'_>> {
        self.open_with(scope, |options| options.keep_cache = keep_cache)
    }

    fn open_with(&self, scope: &Scope, adjust: impl FnOnce(&mut Options)) -> Result<Study<'_>> {
        let experiment = Experiment::load(&self.global.file)?;
        let narrowing = Narrowing {
            diff: scope.fewer.diff.clone(),
            sample: scope.fewer.sample,
            seed: experiment.seed,
            first_kill: scope.first_kill,
            ..Narrowing::default()
        };
        let mut options = Options {
            cache: self.global.cache.clone(),
            sharing: self.sharing(&experiment)?,
            out: scope.out.clone(),
            reference: scope.reference,
            narrowing,
            ..Options::default()
        };
        adjust(&mut options);
        Study::open(experiment, options, &self.progress)
    }

    /// The command line's word goes before the manifest's.
    fn sharing(&self, experiment: &Experiment) -> Result<Option<Sharing>> {
        let Global { shared_cache, shared_cache_read_only, no_shared_cache, .. } = &self.global;
        let given = shared_cache.as_ref().map(|text| Location::parse(text, Path::new(""))).transpose();
        let given = given.map_err(|problem| Error::Input(format!("--shared-cache: {problem}")))?;
        let is_read_only = *shared_cache_read_only || given.is_none() && experiment.shared_cache_read_only;
        let location = given.or_else(|| experiment.shared_cache.clone()).filter(|_| !no_shared_cache);
        Ok(location.map(|location| Sharing { location, is_read_only, sibling: None }))
    }

    /// One broken subject does not stop the others. Each error is told at once, and kept.
    fn for_each_subject<'s, T>(
        &self,
        study: &'s Study,
        scope: &Scope,
        mut work: impl FnMut(&Subject) -> Result<T>,
    ) -> Result<Outcomes<'s, T>> {
        let mut outcomes = Vec::new();
        for subject in study.subjects(&scope.subjects.names)? {
            let outcome = work(subject);
            match &outcome {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) if study.experiment.subjects.len() > 1 => {
                    console::complain(&format!("error: {}: {error}", subject.name))
                }
                Err(error) => console::complain(&format!("error: {error}")),
                Ok(_) => {}
            }
            outcomes.push((subject, outcome));
        }
        Ok(Outcomes(outcomes))
    }
}

struct Outcomes<'s, T>(Vec<(&'s Subject, Result<T>)>);

impl<T> Outcomes<'_, T> {
    fn successes(&self) -> impl Iterator<Item = (&Subject, &T)> {
        self.0.iter().filter_map(|(subject, outcome)| Some((*subject, outcome.as_ref().ok()?)))
    }

    /// Of the first error, or else of the gate.
    fn exit_status(&self, gate_failed: bool) -> u8 {
        let first_error = self.0.iter().find_map(|(_, outcome)| outcome.as_ref().err());
        first_error.map_or(if gate_failed { GATE_FAILED } else { 0 }, Error::exit_status)
    }

    /// For each subject its name, and either its error or the object that `describe` gives.
    fn to_json(&self, describe: impl Fn(&T) -> serde_json::Value) -> Vec<serde_json::Value> {
        let entry = |(subject, outcome): &(&Subject, Result<T>)| {
            let mut entry = serde_json::Map::from_iter([("name".to_owned(), subject.name.clone().into())]);
            match outcome.as_ref().map(&describe) {
                Ok(serde_json::Value::Object(fields)) => entry.extend(fields),
                Ok(_) => {}
                Err(error) => drop(entry.insert("error".to_owned(), error.to_string().into())),
            }
            entry.into()
        };
        self.0.iter().map(entry).collect()
    }
}
