//! The command line as it is typed.

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Make for mutation experiments: every mutant against every test, and only what changed.
#[derive(Parser)]
#[command(name = "mutmake", version, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Change to this folder first
    #[arg(short = 'C', long = "directory", value_name = "DIR", global = true)]
    pub directory: Vec<PathBuf>,
    /// The manifest
    #[arg(short, long, value_name = "FILE", global = true, default_value = crate::manifest::FILE_NAME)]
    pub file: PathBuf,
    /// Put one JSON document on standard output, and all else on standard error
    #[arg(long, global = true)]
    pub json: bool,
    /// How many things to do at once [default: the number of cores]
    #[arg(short, long, value_name = "N", global = true, value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// The cache [default: .mutmake beside the manifest]
    #[arg(long, value_name = "DIR", global = true)]
    pub cache: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a manifest from what is in the folder
    Init,
    /// Bring the results up to date
    Run(Run),
    /// Say what is stale; exit 1 if anything is
    Status(Scope),
    /// Say which input changed, for each task that must run again
    Explain(Scope),
    /// Print the task graph
    Graph {
        #[command(flatten)]
        scope: Scope,
        #[arg(long, value_enum, default_value_t = GraphFormat::Dot)]
        format: GraphFormat,
    },
    /// List the mutants, without running anything
    Mutants(Subjects),
    /// Show one mutant's diff, killers and counterexamples, or its run of one test beside the original's
    Show {
        /// The mutant's id, or its first characters
        id: String,
        /// Run this test, such as pool/17, on the original and on the mutant
        #[arg(long, value_name = "TEST")]
        test: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Decide cells again on the reference path, and report every disagreement
    Audit {
        /// How many cells of each subject to try
        #[arg(long, value_name = "N", default_value_t = 1000)]
        sample: usize,
        #[command(flatten)]
        subjects: Subjects,
    },
    /// Check properties on the original alone, and print counterexamples; exit 1 unless all hold
    Check {
        /// A property's name or id, or a set's name [default: all]
        name: Option<String>,
        #[command(flatten)]
        subjects: Subjects,
    },
    /// Look after the cache
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Check the tools and the kernel, and say how to install what is missing
    Doctor,
    /// Print the manifest's JSON Schema
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Default)]
pub struct Subjects {
    /// Only this subject; may be repeated
    #[arg(long = "subject", value_name = "NAME")]
    pub names: Vec<String>,
}

/// Which results a command is about.
#[derive(Args, Default)]
pub struct Scope {
    #[command(flatten)]
    pub subjects: Subjects,
    /// The plain method: one build for each mutant and one fresh process for each cell
    #[arg(long)]
    pub reference: bool,
    /// The results [default: results beside the manifest]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub scope: Scope,
    /// Say what would be done, and do none of it
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Check again where a checker crashed or met its limit on time or memory
    #[arg(long, conflicts_with = "dry_run")]
    pub retry: bool,
    /// Exit 1 if a subject scores less than this, given as 0.8 or 80%
    #[arg(long, value_name = "X", value_parser = score)]
    pub min_score: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Mermaid,
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Remove what the latest runs did not use
    Gc {
        /// Remove everything
        #[arg(long)]
        all: bool,
    },
    /// Check every entry against its hash, and remove the damaged; exit 1 if there were any
    Verify,
}

fn score(text: &str) -> Result<f64, &'static str> {
    let value = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| percent.parse().map(|percent: f64| percent / 100.0));
    value
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("give a score from 0 to 1, or a percentage such as 80%")
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= 1024).ok_or("give a number from 1 to 1024")
}
