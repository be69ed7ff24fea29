//! `mutmake derive-tests`.

use super::Context;
use super::console::complain;
use super::proposal::Proposing;
use crate::derive::replay::{HEADER, Room, is_marked};
use crate::error::{Error, Result};
use crate::manifest::{Checker, Subject, Suite};
use crate::paths::{as_path, bytes_of, join, normalised};
use crate::pipeline::{Derivation, Derived, Effort, Outcome, Request, Study, in_words};
use crate::wording::count;
use bstr::BString;
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct DeriveTests {
    /// Also compare each surviving function in C with the original, for a test or a proof of equivalence
    #[arg(long)]
    survivors: bool,
    /// The bound on loops and recursion in those comparisons
    #[arg(long, value_name = "N", default_value_t = 8, requires = "survivors", value_parser = clap::value_parser!(u32).range(1..))]
    unwind: u32,
    /// The CPU seconds of one comparison
    #[arg(long, value_name = "SECONDS", default_value_t = 20, requires = "survivors", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    timeout: u32,
    /// The folder for the tests' files, from the subject's folder [default: derived]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    #[command(flatten)]
    proposing: Proposing,
}

pub fn derive_tests(context: &Context, args: &DeriveTests) -> Result<u8> {
    let study = args.proposing.open(context)?;
    let mut subject = args.proposing.subject(&study)?;
    // The file is written anew, so what it has proved must be proved again.
    args.proposing.out.iter().flat_map(|out| equivalents_in(out)).for_each(|id| _ = subject.equivalent.remove(&id));
    if !args.survivors
        && !subject.properties.iter().any(|it| matches!(it.checker, Checker::Cbmc { .. } | Checker::Jbmc { .. }))
    {
        complain("nothing to derive: the subject has no property for `cbmc` or `jbmc`; --survivors needs none");
        return args.proposing.deliver(context, &Default::default(), json!({ "mutants": [], "files": [] })).map(|()| 0);
    }
    let folder = folder(args, &study, &subject)?;
    let on_disk = |path: &BString| subject.dir.join(as_path(path));
    let others = study.experiment.subjects.iter().filter(|it| it.name != subject.name);
    let in_use = BTreeSet::from_iter(
        others.chain([&subject]).flat_map(|it| test_files(it).map(|path| it.dir.join(as_path(&path)))),
    );
    let is_ours = |path: &BString| on_disk(path).symlink_metadata().is_err() || is_derived(&on_disk(path));
    let is_free = |path: &BString| is_ours(path) && !in_use.contains(&on_disk(path));
    let header = join(&folder, HEADER.as_bytes());
    if !is_ours(&header) {
        let problem = format!("{} is there already, and mutmake did not write it", on_disk(&header).display());
        return Err(Error::Input(format!("{problem}; choose another folder with --into")));
    }
    let before = study.experiment.subjects.iter().filter(|it| it.name == subject.name).flat_map(test_files);
    let outdated = Vec::from_iter(before.filter(|path| is_free(path)));
    let names = subject.names_of_suites().cloned().chain(subject.properties.iter().map(|it| it.set.clone()));
    let request = Request {
        room: Room { folder: &folder, is_free: &is_free, names: names.collect() },
        outdated: &outdated,
        survivors: args.survivors.then_some(Effort { unwind: args.unwind, seconds: args.timeout.into() }),
    };
    let Derivation { proposal, files, mutants, warnings } = study.derive_tests(&subject, &request)?;
    warnings.iter().for_each(|warning| complain(&format!("warning: {warning}")));
    report(&mutants, args.survivors);
    let failed = |path: &Path, cause| Error::Input(format!("cannot write {}: {cause}", path.display()));
    if !outdated.is_empty() && (args.proposing.fewer.sample.is_some() || args.proposing.fewer.diff.is_some()) {
        complain("warning: what was derived for other mutants than these is replaced");
    }
    for (path, text) in &files {
        fs::create_dir_all(on_disk(&folder))
            .and_then(|()| fs::write(on_disk(path), text))
            .map_err(|cause| failed(&on_disk(path), cause))?;
    }
    if !files.is_empty() {
        let tests = BTreeSet::from_iter(mutants.iter().filter_map(|it| match &it.outcome {
            Outcome::Killed { test } | Outcome::Watched { test, .. } => Some(test),
            _ => None,
        }));
        let (whole, here) = (on_disk(&folder), std::env::current_dir().unwrap_or_default());
        let shown = whole.strip_prefix(&here).ok().filter(|it| *it != Path::new("")).unwrap_or(&whole);
        complain(&format!("wrote {} into {}", count(tests.len(), "test"), shown.display()));
    }
    // Without entries, the file that names them stays.
    let is_gone = |path: &&BString| !proposal.entries.is_empty() && files.iter().all(|(new, _)| new != *path);
    let gone = Vec::from_iter(outdated.iter().filter(is_gone).map(on_disk).filter(|path| is_derived(path)));
    let files = Vec::from_iter(files.iter().map(|(path, _)| path.to_string()));
    let facts =
        json!({ "folder": folder.to_string(), "files": files, "mutants": Vec::from_iter(mutants.iter().map(to_json)) });
    args.proposing.deliver(context, &proposal, facts)?;
    gone.iter().try_for_each(|path| fs::remove_file(path).map_err(|cause| failed(path, cause))).map(|()| 0)
}

/// From the subject's `dir`.
fn folder(args: &DeriveTests, study: &Study, subject: &Subject) -> Result<BString> {
    let shares_its_dir = study.experiment.subjects.iter().filter(|it| it.dir == subject.dir).count() > 1;
    let default = || subject.dir.join("derived").join(if shares_its_dir { &subject.name } else { "" });
    let whole = subject.dir.join(args.into.clone().unwrap_or_else(default));
    let there = whole.ancestors().find(|it| it.exists()).unwrap_or(&whole);
    let real = there.canonicalize().unwrap_or_default().join(whole.strip_prefix(there).unwrap_or(&whole));
    let from_dir = real.strip_prefix(&subject.dir).map(|path| normalised(&bytes_of(path)));
    match from_dir {
        _ if !there.is_dir() => {
            Err(Error::Input(format!("{} is not a folder; choose one with --into", there.display())))
        }
        Ok(path) if !path.starts_with(b"..") && str::from_utf8(&path).is_ok() => Ok(path),
        _ => Err(Error::Input(format!(
            "--into must name a folder within the subject's, which is {}",
            subject.dir.display()
        ))),
    }
}

fn test_files(subject: &Subject) -> impl Iterator<Item = BString> {
    subject.suites.iter().filter_map(Suite::sources).flat_map(|it| it.files.in_folder(&subject.dir))
}

fn is_derived(path: &Path) -> bool {
    !path.is_symlink() && fs::read(path).is_ok_and(|text| is_marked(&text))
}

fn equivalents_in(file: &Path) -> Vec<String> {
    let text = crate::text::decode(&crate::text::plain_bytes(&fs::read(file).unwrap_or_default()));
    let table: toml::Table = toml::from_str(&text).unwrap_or_default();
    let entries = table.get("equivalent").and_then(toml::Value::as_array).into_iter().flatten();
    entries.filter_map(|entry| Some(entry.get("mutant")?.as_str()?.to_owned())).collect()
}

fn report(mutants: &[Derived], has_survivors: bool) {
    for derived in mutants {
        if let Outcome::Unsettled { reason } = &derived.outcome {
            complain(&format!("no test for {}\n    {reason}", in_words(&derived.mutant)));
        }
    }
    let tally = |is_survivor: bool| {
        let own = Vec::from_iter(mutants.iter().filter(|it| it.killed_by.is_empty() == is_survivor));
        let with = |words: &str, is_it: fn(&Outcome) -> bool| {
            Some(own.iter().filter(|it| is_it(&it.outcome)).count()).filter(|&n| n > 0).map(|n| format!("{n} {words}"))
        };
        let parts = [
            with("killed by derived tests", |it| matches!(it, Outcome::Killed { .. })),
            with("killed by monitors that watch derived tests", |it| matches!(it, Outcome::Watched { .. })),
            with("proved equivalent", |it| matches!(it, Outcome::Equivalent { .. })),
            with("without a test", |it| matches!(it, Outcome::Unsettled { .. })),
        ];
        (own.len(), Vec::from_iter(parts.into_iter().flatten()).join(", "))
    };
    complain(&match tally(false) {
        (0, _) => "nothing to replay: no model checker kills a mutant that the tests miss".to_owned(),
        (missed, parts) => {
            format!("{} that a model checker kills and the tests miss: {parts}", count(missed, "mutant"))
        }
    });
    match tally(true) {
        _ if !has_survivors => {}
        (0, _) => complain("nothing to settle: no mutant survives"),
        (survivors, parts) => complain(&format!("{}: {parts}", count(survivors, "survivor"))),
    }
}

fn to_json(Derived { mutant, killed_by, outcome }: &Derived) -> serde_json::Value {
    let mut json = json!({
        "id": mutant.id,
        "file": mutant.file.to_string(),
        "line": mutant.line,
        "function": mutant.function,
        "original": mutant.original,
        "replacement": mutant.replacement,
        "killers": killed_by,
    });
    json!(outcome).as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    json
}
