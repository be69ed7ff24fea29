//! `[analysis]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The choices that analyses leave to the user. None of them changes a cell.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The score that the cheapest and the smallest set must reach.
    #[serde(deserialize_with = "written_score")]
    #[schemars(with = "WrittenScore")]
    pub target: f64,
    /// The share of the killed mutants that suites for the selected operators must kill.
    #[serde(deserialize_with = "written_score")]
    #[schemars(with = "WrittenScore")]
    pub selective_target: f64,
    /// A mutant is difficult to reach when its reach is at most this.
    pub mcov: u32,
    /// How reach is measured for that.
    pub mcov_reading: Reading,
    /// The tests on which an operator's quality is measured.
    pub suite: SuiteChoice,
    /// How many random suites stand behind each mean.
    pub draws: u32,
    /// The work that one search for an optimal set may do, in millions of steps.
    pub budget: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// The sum, over the tests that reach it, of the killed mutants that each reaches
    Sum,
    /// The tests that reach it, plus the killed mutants that any of them reaches
    Union,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SuiteChoice {
    /// A smallest suite that kills all of the operator's killed mutants
    Minimal,
    /// Every test
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a score such as 0.8 or \"80%\"")]
enum WrittenScore {
    Share(f64),
    Percentage(String),
}

fn written_score<'de, D: serde::Deserializer<'de>>(written: D) -> Result<f64, D::Error> {
    match WrittenScore::deserialize(written)? {
        WrittenScore::Share(share) => Ok(share),
        WrittenScore::Percentage(text) => parse_score(&text).map_err(serde::de::Error::custom),
    }
}

pub fn parse_score(text: &str) -> Result<f64, &'static str> {
    let value = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| percent.parse().map(|percent: f64| percent / 100.0));
    value
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("give a score from 0 to 1, or a percentage such as 80%")
}

impl Settings {
    pub const MOST_DRAWS: u32 = 10_000;
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            target: 0.9,
            selective_target: 0.99,
            mcov: 4,
            mcov_reading: Reading::Sum,
            suite: SuiteChoice::Minimal,
            draws: 100,
            budget: 200,
        }
    }
}
