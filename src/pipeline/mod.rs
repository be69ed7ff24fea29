//! Turns an experiment into tasks. Only this module knows the order of the stages:
//!
//! scan → parse → mutate → compile → baseline → test → verify → equivalence → aggregate → analyse → report

mod ages;
mod audit;
mod baselines;
mod batches;
mod bench;
mod branches;
mod cases;
mod cells;
mod checkup;
mod choice;
mod class_path;
mod cluster;
mod cluster_job;
mod conclusion;
mod dataset;
mod derivation;
mod diagnosis;
mod edition;
mod equivalence;
mod faults;
mod fleet;
mod inspect;
mod java;
mod layout;
mod locking;
mod matrix;
mod measuring;
mod own_build;
mod packing;
mod pieces;
mod programs;
mod properties;
mod publish;
mod reach;
mod reduce;
mod reproduction;
mod resident;
mod seal;
mod singles;
mod sources;
mod stages;
mod statuses;
mod subsets;
mod trial;
mod usability;

pub use audit::Audit;
pub use cells::CellCounts;
pub use checkup::{Health, check_machine};
pub use choice::{Narrowing, Shard};
pub use cluster::Delegated;
pub use cluster_job::{JOB_COMMAND, do_share};
pub use derivation::{Derivation, Derived, Outcome, Request, in_words};
pub use inspect::*;
pub use locking::Compared;
pub use properties::{Checkup, Effort, Mined, Mining, Ranked};
pub use reduce::Offer;
pub use reproduction::{Differences, Reproducing, Rerun, reproduce};
pub use seal::{Plan, Update};

use crate::error::{Doing, Result};
use crate::graph;
use crate::manifest::{Experiment, Subject};
use crate::report::ResultsFolder;
use crate::store::{Sharing, Store, Sweep, Usage};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::AtomicU64;
use tempfile::TempDir;

/// Hears how the work is going.
pub trait Observer: Sync {
    /// A stage begins, with this many units of work.
    fn begin(&self, subject: &str, stage: &str, units: u64);
    fn advance(&self, units: u64);
    fn end(&self);
    /// Something that the user should know now.
    fn say(&self, message: &str);
}

#[derive(Default)]
pub struct Options {
    pub cache: Option<PathBuf>,
    /// That of the mutmake for which this one works. It is no input either.
    pub other_cache: Option<PathBuf>,
    pub sharing: Option<Sharing>,
    pub out: Option<PathBuf>,
    pub reference: bool,
    /// Whether to check again where a checker crashed or met a limit.
    pub retry: bool,
    pub narrowing: Narrowing,
    /// Whether to make the cache if there is none. Commands that only ask leave no trace.
    pub keep_cache: bool,
}

impl Options {
    /// For a run of all that the manifest asks for.
    pub fn of(experiment: &Experiment) -> Options {
        let sharing = |location| Sharing { location, is_read_only: experiment.shared_cache_read_only, sibling: None };
        Options {
            sharing: experiment.shared_cache.clone().map(sharing),
            narrowing: Narrowing { seed: experiment.seed, ..Narrowing::default() },
            keep_cache: true,
            ..Options::default()
        }
    }
}

/// An experiment with its cache open.
pub struct Study<'a> {
    pub experiment: Experiment,
    pub results: ResultsFolder,
    /// How many commands of a compiler have been started.
    pub compiles: AtomicU64,
    /// How many runs of tests on mutants and faults were resident, and how many took a process.
    pub resident_runs: AtomicU64,
    pub process_runs: AtomicU64,
    reference: bool,
    retry: bool,
    narrowing: Narrowing,
    observer: &'a dyn Observer,
    cache: PathBuf,
    other_cache: Option<PathBuf>,
    store: Store,
    gaps_told: Once,
    trouble_told: Once,
    _throwaway_cache: Option<TempDir>,
}

impl<'a> Study<'a> {
    pub fn open(experiment: Experiment, options: Options, observer: &'a dyn Observer) -> Result<Study<'a>> {
        choice::check_operators(&experiment)?;
        let cache = options.cache.unwrap_or_else(|| experiment.folder.join(".mutmake"));
        let results = ResultsFolder { path: options.out.unwrap_or_else(|| experiment.folder.join("results")) };
        let throwaway = (!options.keep_cache && !cache.exists())
            .then(TempDir::new)
            .transpose()
            .doing(|| "make a temporary folder")?;
        let waiting = || observer.say(&format!("waiting for another mutmake that is using {}", cache.display()));
        let mut store = Store::open(throwaway.as_ref().map_or(&cache, TempDir::path), waiting)?;
        options.sharing.into_iter().for_each(|sharing| store.share_through(sharing));
        if store.has_newer_neighbour() {
            observer.say(&format!("warning: {} has entries of a newer mutmake, which are left alone", cache.display()));
        }
        let (compiles, gaps_told) = (AtomicU64::new(0), Once::new());
        Ok(Study {
            experiment,
            results,
            compiles,
            resident_runs: AtomicU64::new(0),
            process_runs: AtomicU64::new(0),
            reference: options.reference,
            retry: options.retry,
            narrowing: options.narrowing,
            observer,
            cache,
            other_cache: options.other_cache,
            store,
            gaps_told,
            trouble_told: Once::new(),
            _throwaway_cache: throwaway,
        })
    }

    /// The subjects with these names, or all if there are none.
    pub fn subjects(&self, names: &[String]) -> Result<Vec<&Subject>> {
        self.experiment.subjects_named(names)
    }

    pub fn is_whole(&self) -> bool {
        self.narrowing.is_whole()
    }

    /// Gives the shared cache what it lacks of the subject's latest run.
    fn share(&self, subject: &Subject) {
        let usage = self.store.sharing().and_then(|_| graph::usage_of(&self.store, &run_name(subject, self.reference)));
        self.store.offer(usage.iter().flat_map(Usage::entries));
        self.tell_trouble();
    }

    fn tell_trouble(&self) {
        if let Some(trouble) = self.store.trouble() {
            self.trouble_told.call_once(|| self.observer.say(&format!("warning: {trouble}")));
        }
    }

    /// Whether the shared cache has taken all that this run gave it.
    pub fn has_shared(&self) -> bool {
        self.store.can_share()
    }

    /// Sends the shared cache what still waits.
    pub fn finish_sharing(&self) {
        self.store.flush();
        self.tell_trouble();
    }

    /// Keeps what the latest runs of the manifest's subjects used, or with `everything` nothing.
    pub fn collect_garbage(&self, everything: bool) -> Result<Sweep> {
        let is_current = |name: &str| {
            self.experiment
                .subjects
                .iter()
                .any(|subject| [false, true].iter().any(|&path| run_name(subject, path) == name))
        };
        let mut sweep =
            graph::collect_garbage(&self.store, |name| !everything && (name == publish::STUDY || is_current(name)))?;
        self.leftovers_of_jobs().iter().try_for_each(|folder| sweep.remove(folder)).map(|()| sweep)
    }

    pub fn verify_cache(&self) -> Result<Sweep> {
        let sweep = self.store.remove_damaged()?;
        // A seal would keep the next run from making good what is gone.
        let seals =
            self.store.note_names().into_iter().filter(|name| sweep.removed > 0 && name.ends_with(seal::SUFFIX));
        seals.into_iter().try_for_each(|name| self.store.remove_note(&name)).map(|()| sweep)
    }
}

impl Drop for Study<'_> {
    fn drop(&mut self) {
        self.finish_sharing();
        // Without the stamps the next run only hashes more.
        let _ = self.store.save_stamps();
    }
}

/// Under this name the cache keeps what a subject's latest run on one path did.
fn run_name(subject: &Subject, reference: bool) -> String {
    format!("{}.{}", subject.name, if reference { "reference" } else { "fast" })
}

/// All work on a study needs these, for their stacks. By default there is one for each core.
pub fn with_workers<T: Send>(count: Option<NonZeroUsize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let workers = rayon::ThreadPoolBuilder::new().num_threads(count.map_or(0, usize::from));
    let workers = workers.stack_size(crate::bounds::STACK_BYTES).build();
    workers.map_err(std::io::Error::other).doing(|| "start the workers")?.install(work)
}
