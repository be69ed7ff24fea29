//! The command line as it is typed.

pub use crate::model::parse_score as score;
use crate::model::{Reading, SampleSize, Settings, SuiteChoice};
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
    /// A cache behind that one, for several machines: a folder, s3://BUCKET/PREFIX or https://SERVER/BUCKET/PREFIX
    #[arg(long, value_name = "PATH|URL", global = true)]
    pub shared_cache: Option<String>,
    /// Take from the shared cache, and add nothing to it
    #[arg(long, global = true)]
    pub shared_cache_read_only: bool,
    /// Do without the manifest's shared cache
    #[arg(long, global = true, conflicts_with = "shared_cache")]
    pub no_shared_cache: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a manifest from what is in the folder
    Init,
    /// Bring the results up to date
    Run(Run),
    /// Say what is stale; exit 1 if anything is
    Status(Status),
    /// Say which input changed, for each task that must run again
    Explain(Scope),
    /// Print the task graph
    Graph {
        #[command(flatten)]
        scope: Scope,
        /// The language of the graph; --json has its own
        #[arg(long, value_enum, default_value_t = GraphFormat::Dot)]
        format: GraphFormat,
    },
    /// List the mutants, without building or running any
    Mutants {
        #[command(flatten)]
        subjects: Subjects,
        #[command(flatten)]
        fewer: Fewer,
    },
    /// Show one mutant's diff, killers and counterexamples, or its run of one test beside the original's
    Show {
        /// The mutant's id, or its first characters
        id: String,
        /// Run this test, such as pool/17, on the original and on the mutant
        #[arg(long, value_name = "TEST")]
        test: Option<String>,
        /// Print only a patch, for `git apply` or `patch -p1`
        #[arg(long, conflicts_with = "test")]
        patch: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Decide cells again on the reference path, and report every disagreement
    Audit {
        /// How many cells of each subject to try, beside those of the mutants that only hangs kill
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = cells)]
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
    /// Infer properties from the tests' runs, and print the best as TOML
    Mine(super::mine::Mine),
    /// Turn the model checkers' counterexamples into ordinary tests, and settle survivors
    DeriveTests(super::derive_tests::DeriveTests),
    /// Compute the metrics of a results folder, or of another tool's matrices
    Analyze(Analyze),
    /// Print the smallest or cheapest tests and properties that keep the score
    Reduce(super::reduce::Reduce),
    /// Compare two results folders
    Diff {
        /// The earlier results, or one subject's
        old: PathBuf,
        /// The later ones
        new: PathBuf,
    },
    /// Write the study and its results into one file, as a paper's artifact
    Pack(super::pack::Pack),
    /// Reproduce an artifact, which runs its code; exit 1 if anything differs
    Verify(super::verify::Verify),
    /// Look after the cache
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Check the tools and the kernel, and say how to install what is missing
    Doctor,
    /// Print the manifest's JSON Schema
    Schema,
    /// Print a completion script for a shell
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Print the manual page, for `man -l -`
    Man,
    #[command(name = crate::pipeline::JOB_COMMAND, hide = true)]
    Job { folder: PathBuf, first: u32 },
}

#[derive(Args, Default)]
pub struct Subjects {
    /// Only this subject; may be repeated
    #[arg(long = "subject", value_name = "NAME")]
    pub names: Vec<String>,
}

/// Which mutants a command is about.
#[derive(Args, Clone, Default)]
pub struct Fewer {
    /// Only the mutants on lines changed since this git revision; `main...` is where HEAD left main
    #[arg(long, value_name = "REV")]
    pub diff: Option<String>,
    /// Only a seeded sample of the mutants: a number, or a share such as 10%
    #[arg(long, value_name = "SIZE")]
    pub sample: Option<SampleSize>,
}

/// Which results a command is about.
#[derive(Args, Default)]
pub struct Scope {
    #[command(flatten)]
    pub subjects: Subjects,
    #[command(flatten)]
    pub fewer: Fewer,
    /// Stop trying a mutant once it is killed: the same score, without the rest of the matrix
    #[arg(long)]
    pub first_kill: bool,
    /// The reference path: one build for each mutant and one fresh process for each cell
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
    /// Say what would be done; it runs no test and stores nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    /// Check again where a checker crashed or met its limit on time or memory
    #[arg(long, conflicts_with = "dry_run")]
    pub retry: bool,
    /// Write a profile of the tasks, for chrome://tracing or Perfetto
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    pub trace: Option<PathBuf>,
    /// Write the survivors to this file as SARIF 2.1.0
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    pub sarif: Option<PathBuf>,
    /// Print the survivors as annotations for GitHub Actions
    #[arg(long, conflicts_with = "dry_run")]
    pub annotate: bool,
    /// Exit 1 if a subject scores less than this, given as 0.8 or 80%
    #[arg(long, value_name = "X", value_parser = score, conflicts_with = "dry_run")]
    pub min_score: Option<f64>,
    /// Exit 1 if an input, a tool or a result differs from mutmake.lock, and leave that as it is
    #[arg(long)]
    pub locked: bool,
    /// Compute only the K-th of N shares of the cells, and write no results
    #[arg(long, value_name = "K/N", conflicts_with_all = ["min_score", "sarif", "annotate", "executor"])]
    pub shard: Option<crate::pipeline::Shard>,
    /// Where the cells are computed
    #[arg(long, value_enum, default_value_t = Executor::Local)]
    pub executor: Executor,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Executor {
    /// On this machine
    Local,
    /// In Slurm's job arrays, as [slurm] in the manifest describes them
    Slurm,
}

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    pub scope: Scope,
    /// Go by mutmake.lock alone, as happens anyway where the cache has not made the results
    #[arg(long, conflicts_with_all = ["diff", "sample", "first_kill"])]
    pub locked: bool,
    /// The same, for a machine whose tools are not those that made the results
    #[arg(long, conflicts_with_all = ["diff", "sample", "first_kill"])]
    pub ignore_tools: bool,
}

#[derive(Args)]
#[command(after_help = "Of a run's results, the defaults are that run's [analysis] and seed.")]
pub struct Analyze {
    /// A results folder or one subject's; a 0/1 matrix in CSV; Major's folder; PIT's XML; Stryker's JSON [default: results beside the manifest]
    pub path: Option<PathBuf>,
    /// The score that the cheapest and the smallest set must reach [default: 0.9]
    #[arg(long, value_name = "X", value_parser = score)]
    pub target: Option<f64>,
    /// The share of the killed mutants that suites for the selected operators must kill [default: 0.99]
    #[arg(long, value_name = "X", value_parser = score)]
    pub selective_target: Option<f64>,
    /// The tests on which an operator's quality is measured [default: minimal]
    #[arg(long, value_enum)]
    pub suite: Option<SuiteChoice>,
    /// A mutant is difficult to reach when its reach is at most this [default: 4]
    #[arg(long, value_name = "N")]
    pub mcov: Option<u32>,
    /// How reach is measured for that [default: sum]
    #[arg(long, value_enum, value_name = "READING")]
    pub mcov_reading: Option<Reading>,
    /// How many random suites stand behind each mean [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(Settings::MOST_DRAWS)))]
    pub draws: Option<u32>,
    /// The work that one search for an optimal set may do, in millions of steps [default: 200]
    #[arg(long, value_name = "N")]
    pub budget: Option<u32>,
    /// Every random choice derives from it [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The CSV matrices have a row for each detector and a column for each mutant
    #[arg(long)]
    pub transpose: bool,
    /// A coverage matrix to go with a CSV matrix
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
    /// The matrix is complete, although no mutant has two killers
    #[arg(long)]
    pub complete: bool,
    /// Also write the report, the database, the tables and the figures here
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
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

fn cells(text: &str) -> Result<usize, &'static str> {
    text.parse().map_err(|_| "give a number of cells")
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= 1024).ok_or("give a number from 1 to 1024")
}
