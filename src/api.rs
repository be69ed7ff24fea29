//! The library's interface. It is promised for good, so it is small.

use crate::manifest::Experiment;
use crate::model::Dataset;
use crate::pipeline::{Observer, Options, Study, with_workers};
use crate::report::{ImportOptions, import};
use crate::store::{Location, Sharing};
use crate::{error, sandbox, verify};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_ENTERED: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`, before any [`Run`].
///
/// mutmake starts its sandboxes by running the current executable again. In such a copy this function does their work,
/// and does not return.
pub fn enter() {
    if sandbox::serve_if_warden() || verify::paths::serve_if_asked() {
        std::process::exit(0);
    }
    HAS_ENTERED.store(true, Ordering::Relaxed);
}

/// What went wrong, in the words that the command would use.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(error::Error);

impl Error {
    /// The command's: 2 for bad input, and 3 for a subject that does not build or a missing tool.
    pub fn exit_status(&self) -> u8 {
        self.0.exit_status()
    }
}

/// What `mutmake run` does. It prints nothing, and leaves signals alone.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    manifest: PathBuf,
    cache: Option<PathBuf>,
    shared_cache: Option<String>,
    out: Option<PathBuf>,
    jobs: Option<NonZeroUsize>,
}

/// What a [`Run`] has done.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The results folder, for [`Matrix::read`].
    pub results: PathBuf,
    /// Over all subjects, from 0 to 1. `None` if no mutant counts.
    pub score: Option<f64>,
    /// Each is one mutant against one test or property.
    pub cells: u64,
    /// Those that no cache had.
    pub computed_cells: u64,
    /// What the command would have printed on standard error.
    pub warnings: Vec<String>,
}

impl Run {
    /// A run of all the subjects of this manifest.
    pub fn new(manifest: impl Into<PathBuf>) -> Run {
        Run { manifest: manifest.into(), cache: None, shared_cache: None, out: None, jobs: None }
    }

    /// As `--cache`.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Run {
        Run { cache: Some(folder.into()), ..self }
    }

    /// As `--shared-cache`.
    pub fn shared_cache(self, path_or_url: impl Into<String>) -> Run {
        Run { shared_cache: Some(path_or_url.into()), ..self }
    }

    /// As `--out`.
    pub fn out(self, folder: impl Into<PathBuf>) -> Run {
        Run { out: Some(folder.into()), ..self }
    }

    /// As `-j`. 0 means one for each core.
    pub fn jobs(self, count: usize) -> Run {
        Run { jobs: NonZeroUsize::new(count), ..self }
    }

    /// Brings the results and the lock up to date. It blocks until then, also while another run has the cache.
    ///
    /// # Errors
    ///
    /// That of the first subject that fails, once the others' results are written. It also fails without [`enter`].
    pub fn execute(&self) -> Result<Outcome, Error> {
        if !HAS_ENTERED.load(Ordering::Relaxed) {
            return Err(Error(error::Error::Input("call `mutmake::enter()` first in `main`".to_owned())));
        }
        with_workers(self.jobs, || self.update()).map_err(Error)
    }

    fn update(&self) -> error::Result<Outcome> {
        let (experiment, remarks) = (Experiment::load(&self.manifest)?, Remarks::default());
        let mut options = Options { cache: self.cache.clone(), out: self.out.clone(), ..Options::of(&experiment) };
        if let Some(text) = &self.shared_cache {
            let location = Location::parse(text, Path::new("")).map_err(error::Error::Input)?;
            options.sharing = Some(Sharing { location, is_read_only: false, sibling: None });
        }
        let study = Study::open(experiment, options, &remarks)?;
        study.check_lock_format()?;
        let _claim = study.results.claim(|| {})?;
        let outcomes = Vec::from_iter(study.experiment.subjects.iter().map(|subject| (subject, study.update(subject))));
        let score = study.conclude(&outcomes)?.score;
        study.write_lock(&outcomes);
        let warnings = std::mem::take(&mut *remarks.0.lock().unwrap());
        let mut outcome = Outcome { results: study.results.path.clone(), score, cells: 0, computed_cells: 0, warnings };
        for (subject, update) in outcomes {
            let update = update?;
            outcome.cells += update.cells.total;
            outcome.computed_cells += update.cells.computed;
            outcome.warnings.extend(update.summary.warnings.iter().map(|it| format!("{}: {it}", subject.name)));
        }
        Ok(outcome)
    }
}

#[derive(Default)]
struct Remarks(Mutex<Vec<String>>);

impl Observer for Remarks {
    fn begin(&self, _: &str, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn end(&self) {}
    fn say(&self, message: &str) {
        self.0.lock().unwrap().push(message.trim_start_matches("warning: ").to_owned());
    }
}

/// One subject's mutants against its tests and properties.
pub struct Matrix(Dataset);

/// A row of a [`Matrix`], with the fields of `mutants.csv`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mutant<'a> {
    /// It survives edits outside the mutant's function.
    pub id: &'a str,
    /// The operator's code, such as `ROR`.
    pub operator: &'a str,
    /// From the subject's `dir`.
    pub file: &'a str,
    /// From 1.
    pub line: u32,
    /// The expression or statement that it changes.
    pub original: &'a str,
    /// What takes its place.
    pub replacement: &'a str,
    /// Whether nothing kills it, although it is not known to be equivalent.
    pub is_alive: bool,
}

/// A column of a [`Matrix`]: a test or a property.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Detector<'a> {
    /// `<suite or set>/<name>`.
    pub id: &'a str,
    /// Else it is a test.
    pub is_property: bool,
    /// The CPU seconds of one run on the original, where they are known.
    pub cost_seconds: Option<f64>,
}

impl Matrix {
    /// One for each subject of anything that `mutmake analyze` reads, such as a results folder.
    ///
    /// # Errors
    ///
    /// If it is missing or malformed, with the file and the line.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Matrix>, Error> {
        Ok(import(path.as_ref(), &ImportOptions::default()).map_err(Error)?.into_iter().map(Matrix).collect())
    }

    /// The subject's.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// From 0 to 1. `None` if no mutant counts.
    pub fn score(&self) -> Option<f64> {
        self.0.score()
    }

    /// The rows, in order.
    pub fn mutants(&self) -> impl ExactSizeIterator<Item = Mutant<'_>> {
        self.0.mutants.iter().map(|it| Mutant {
            id: &it.id,
            operator: &it.operator,
            file: &it.file,
            line: it.line,
            original: &it.original,
            replacement: &it.replacement,
            is_alive: it.is_alive(),
        })
    }

    /// The columns, in order.
    pub fn detectors(&self) -> impl ExactSizeIterator<Item = Detector<'_>> {
        self.0.detectors.iter().map(|it| Detector {
            id: &it.id,
            is_property: it.is_property,
            cost_seconds: self.0.has_costs.then_some(it.cost),
        })
    }

    /// Whether a detector kills a mutant, each given by its position. `None` if that is undecided, or out of range.
    pub fn kills(&self, mutant: usize, detector: usize) -> Option<bool> {
        let column = self.0.detectors.get(detector).filter(|_| mutant < self.0.mutants.len())?;
        (!column.undecided.contains(mutant)).then(|| column.kills.contains(mutant))
    }
}
