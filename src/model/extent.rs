//! How a matrix falls short of every mutant against every detector.

use crate::wording::{count, number};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Extent {
    /// Only the mutants on lines that have changed since this revision are there.
    pub diff: Option<String>,
    /// Nothing if every mutant was taken.
    pub sample: Option<Sample>,
    /// Whether the cells of a killed mutant may be undecided.
    pub stops_at_first_kill: bool,
    pub unread: Vec<Unread>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub taken: u64,
    pub of: u64,
}

/// A source that could not be parsed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unread {
    pub file: String,
    pub diagnostic: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum SampleSize {
    Count(u64),
    /// The chance of each mutant.
    Share(f64),
}

impl Extent {
    /// A sentence for each way in which the matrix falls short.
    pub fn in_words(&self) -> Vec<String> {
        let diff = self.diff.iter().map(|revision| format!("Narrowed to the lines changed since {revision}."));
        let sample = self
            .sample
            .map(|it| format!("Narrowed to a sample of {} of {}.", number(it.taken), count(it.of, "mutant")));
        let first_kill =
            self.stops_at_first_kill.then(|| "Each mutant was tried only until its first kill.".to_owned());
        let unread = self.unread.iter().map(|Unread { file, diagnostic }| {
            format!("Left out, since it cannot be parsed: {file}: {}", diagnostic.lines().next().unwrap_or_default())
        });
        diff.chain(sample).chain(first_kill).chain(unread).collect()
    }
}

impl FromStr for SampleSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<SampleSize, Self::Err> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
            None => text.trim().parse(),
        };
        match (text.trim().parse(), share) {
            (Ok(count @ 1..), _) => Ok(SampleSize::Count(count)),
            (_, Ok(share)) if share > 0.0 && share <= 1.0 => Ok(SampleSize::Share(share)),
            _ => Err("give a number of mutants such as 200, or a share such as 0.1 or 10%"),
        }
    }
}
