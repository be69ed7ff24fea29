//! `mutmake reduce`.

use super::Context;
use super::args::score;
use super::console::complain;
use super::proposal::Proposing;
use crate::analysis::Goal;
use crate::derive::{File, KeptTests, Placement, Proposal, Reduced};
use crate::error::{Error, Result};
use crate::manifest::{Subject, from_dir};
use crate::paths::as_path;
use crate::pipeline::Offer;
use serde_json::json;
use std::fs;

const NAME: &str = "reduced";

#[derive(clap::Args)]
pub struct Reduce {
    /// Reduce the tests alone [default: tests and properties together]
    #[arg(long, conflicts_with = "properties")]
    tests: bool,
    /// Reduce the properties alone
    #[arg(long)]
    properties: bool,
    /// Only this suite or set of properties; may be repeated
    #[arg(long = "set", value_name = "NAME")]
    sets: Vec<String>,
    /// Keep the fewest detectors; this is the default
    #[arg(long, conflicts_with = "cheapest")]
    smallest: bool,
    /// Keep those that take the least time together
    #[arg(long)]
    cheapest: bool,
    /// Settle for this score, given as 0.8 or 80% [default: the score that they have]
    #[arg(long, value_name = "X", value_parser = score)]
    target: Option<f64>,
    /// The name of the new set, with which the new suites' names end [default: reduced]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// The folder for universe files, from the subject's `dir` [default: reduced]
    #[arg(long, value_name = "DIR")]
    into: Option<String>,
    #[command(flatten)]
    proposing: Proposing,
}

pub fn reduce(context: &Context, args: Reduce) -> Result<u8> {
    let study = args.proposing.open(context)?;
    let subject = args.proposing.subject(&study)?;
    let offer = Offer { tests: !args.properties, properties: !args.tests, sets: args.sets.clone() };
    let nothing = |why: &str, facts: serde_json::Value| {
        complain(&format!("nothing to reduce: {why}"));
        args.proposing.deliver(context, &Proposal::default(), facts).map(|()| 0)
    };
    let reduced = match study.reduce(&subject, &offer, Goal { is_cheapest: args.cheapest, target: args.target })? {
        Ok(reduced) => reduced,
        Err(why) => return nothing(&why, json!({ "why_nothing": why })),
    };
    let mut facts = json!(reduced.reduction);
    facts["warnings"] = json!(reduced.caveats);
    if reduced.reduction.dropped.is_empty() {
        let why = match reduced.reduction.kept.iter().any(|it| it.new_kills == 0) {
            true => "the score needs the monitors, and they watch all the tests",
            false => "the score needs each of these detectors",
        };
        facts["why_nothing"] = json!(why);
        return nothing(&format!("{why}\n{}", reduced.order().join("\n")), facts);
    }
    let (proposal, files) = args.settled(&reduced, &subject)?;
    for (path, content) in &files {
        let path = subject.dir.join(as_path(path));
        let written = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        let written = if path.exists() { Ok(()) } else { written() };
        written.map_err(|cause| Error::Input(format!("cannot write {}: {cause}", path.display())))?;
    }
    complain(&reduced.headline());
    files
        .iter()
        .filter(|(path, _)| path.ends_with(b".universe"))
        .for_each(|(path, _)| complain(&format!("wrote {path}")));
    let filters = reduced.suites.iter().flat_map(|(suite, kept)| match kept {
        KeptTests::Named { filters, .. } => Vec::from_iter(
            filters.iter().map(|it| json!({ "suite": suite.name, "command": it.command, "arguments": it.arguments })),
        ),
        _ => Vec::new(),
    });
    (facts["filters"], facts["files"]) = (filters.collect(), files.iter().map(|(path, _)| path.to_string()).collect());
    args.proposing.deliver(context, &proposal, facts).map(|()| 0)
}

impl Reduce {
    /// With a name that the manifest lacks, and a folder in which no file would change.
    fn settled(&self, reduced: &Reduced, subject: &Subject) -> Result<(Proposal, Vec<File>)> {
        let numbered = || [NAME.to_owned()].into_iter().chain((2..1000).map(|number| format!("{NAME}-{number}")));
        let is_taken = |name: &String| {
            subject.names_of_suites().chain(subject.properties.iter().map(|it| &it.set)).any(|other| {
                other == name || reduced.suites.iter().any(|(suite, _)| *other == format!("{}-{name}", suite.name))
            })
        };
        let name = self.name.clone().or_else(|| numbered().find(|name| !is_taken(name))).unwrap_or_default();
        let would_change = |(path, content): &File| {
            let path = subject.dir.join(as_path(path));
            path.symlink_metadata().is_ok() && fs::read(&path).ok().is_none_or(|old| old != *content)
                || path.ancestors().skip(1).any(|above| above.is_file())
        };
        let folders = self.into.clone().map_or_else(|| Vec::from_iter(numbered()), |folder| vec![folder]);
        let mut offers = folders.iter().map(|folder| reduced.proposal(&name, &from_dir(&subject.dir, folder)));
        let (proposal, files) = offers.find(|(_, files)| !files.iter().any(would_change)).ok_or_else(|| {
            Error::Input(format!("other files are in the way in `{}`; choose a folder with --into", folders[0]))
        })?;
        subject.with_entries(proposal.text(Placement::Included)).map(|_| (proposal, files))
    }
}
