//! `mutmake mine`.

use super::Context;
use super::console::complain;
use super::proposal::Proposing;
use crate::derive::{Entry, Proposal};
use crate::error::{Error, Result};
use crate::manifest::PROPOSED;
use crate::model::spelling;
use crate::pipeline::{Mined, Mining, Ranked};
use crate::wording::{count, number};
use serde::Serialize;
use serde_json::json;

/// Without a bound, each candidate would take the whole time limit on a program with a loop.
const UNWIND: u32 = 5;

#[derive(clap::Args)]
pub struct Mine {
    #[command(flatten)]
    proposing: Proposing,
    /// What is to prove the candidates. One that it does not prove goes to `monitor`
    #[arg(long, value_enum, default_value_t = Prover::Paths)]
    checker: Prover,
    /// The function at which runs start; with --harness, only the checker's [default: main]
    #[arg(long, value_name = "FUNCTION")]
    entry: Option<String>,
    /// A file that the checker reads with the sources, from the subject's folder
    #[arg(long, value_name = "FILE")]
    harness: Option<String>,
    /// The model checker's bound on loops and recursion [default: 5]
    #[arg(long, value_name = "N")]
    unwind: Option<u32>,
    /// The CPU seconds of one check [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// How many properties to give at most
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The name of their set
    #[arg(long, value_name = "NAME", default_value = "mined")]
    set: String,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Prover {
    Paths,
    Cbmc,
    Jbmc,
}

pub fn mine(context: &Context, args: &Mine) -> Result<u8> {
    let study = args.proposing.open(context)?;
    let subject = args.proposing.subject(&study)?;
    let keys = [
        ("checker", Some(spelling(&args.checker).into())),
        ("harness", args.harness.as_deref().map(Into::into)),
        ("entry", args.entry.as_deref().map(Into::into)),
        ("unwind", args.unwind.or((!matches!(args.checker, Prover::Paths)).then_some(UNWIND)).map(Into::into)),
        ("timeout", args.timeout.map(Into::into)),
    ];
    let keys = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    let prover = Entry { keys, ..Entry::new("properties") };
    let mined = study
        .mine(&subject, &Mining { prover, set: args.set.clone(), count: args.count as usize })
        .map_err(of_flags)?;
    mined.warnings.iter().for_each(|warning| complain(&format!("warning: {}: {warning}", subject.name)));
    let remarks = summary(&mined);
    complain(&format!("{}: {}", subject.name, remarks.join("\n")));
    let facts = |it: &Ranked| {
        json!({
            "id": it.property.id(), "proved": it.is_proved(), "kills": it.kills.count_ones(..),
            "new_kills": it.new_kills, "missed_by_tests": it.missed_by_tests,
        })
    };
    let mut answer = json!(mined);
    answer["properties"] = mined.properties.iter().map(facts).collect();
    let proposal = Proposal { remarks, entries: mined.properties.iter().map(entry).collect() };
    args.proposing.deliver(context, &proposal, answer).map(|()| 0)
}

/// An error in the entries that stand for the flags shows the flag, and not a file that nobody wrote.
fn of_flags(error: Error) -> Error {
    let text = error.to_string();
    let key = text.lines().find_map(|line| line.split_once(" | ")?.1.split_once(" = "));
    match key.filter(|_| text.contains(PROPOSED)) {
        Some((key, _)) => {
            let help = text.lines().filter_map(|line| line.trim().strip_prefix("= help: "));
            Error::Input(format!("--{key}: {}", Vec::from_iter(text.lines().take(1).chain(help)).join("; ")))
        }
        None => error,
    }
}

fn summary(mined: &Mined) -> Vec<String> {
    let Mined { tests, events, candidates, implied, unranked, mutants, properties, .. } = mined;
    let (runs, proved) = (count(*tests, "test"), properties.iter().filter(|it| it.is_proved()).count());
    let why_none = match (tests, events, candidates) {
        _ if !properties.is_empty() => None,
        (0, ..) => Some("it has no tests whose runs could be watched".to_owned()),
        (_, 0, _) => Some(format!(
            "{runs} never get to the entry, or no function is called and no global variable used from there"
        )),
        (.., 0) => Some(format!("no order of events and no bound on a value holds often enough in {runs}")),
        _ => Some("the set has all the candidates already".to_owned()),
    };
    if let Some(why) = why_none {
        return vec![format!("nothing can be mined: {why}")];
    }
    let killed: usize = properties.iter().map(|it| it.new_kills).sum();
    let unranked =
        if *unranked > 0 { format!(", and {} were too many to rank", number(*unranked as u64)) } else { String::new() };
    vec![
        format!(
            "{} held in the runs of {runs}. Others imply {}{unranked}.",
            count(*candidates, "candidate"),
            number(*implied as u64)
        ),
        format!(
            "The best {} kill {} of {}: {proved} proved, {} only observed.",
            properties.len(),
            number(killed as u64),
            count(*mutants, "mutant"),
            properties.len() - proved
        ),
    ]
}

fn entry(ranked: &Ranked) -> Entry {
    let Ranked { property, kills, new_kills, missed_by_tests } = ranked;
    let standing =
        if ranked.is_proved() { format!("Proved by {}", property.checker.name()) } else { "Only observed".to_owned() };
    Entry::of_property(property).remark(format!(
        "{standing}. Kills {}: {new_kills} that none above does, {missed_by_tests} that no test does.",
        number(kills.count_ones(..) as u64)
    ))
}
