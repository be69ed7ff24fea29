//! Brings a subject's results up to date, or says what that would take.
//!
//! A *seal* records the latest finished run as a whole. While it holds, nothing else need be opened.

use super::bench::Bench;
use super::cells::CellCounts;
use super::matrix::Finished;
use super::sources::Sources;
use super::{Study, run_name, stages};
use crate::analysis::undecided_cells;
use crate::artifact::Locked;
use crate::compile::Compiler;
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::graph::{Recipe, State, TaskGraph, usage_of};
use crate::manifest::Subject;
use crate::paths::bytes_of;
use crate::profile::timed;
use crate::report::{Summary, Table, Timing};
use crate::store::{Read, Snapshot};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub const SUFFIX: &str = ".seal";

#[derive(Serialize, Deserialize)]
struct Seal {
    key: Digest,
    host_reads: Vec<Read>,
    tables: Vec<(Table, Digest)>,
    dataset: Option<Digest>,
    summary: Summary,
    locked: Option<Locked>,
}

pub struct Update {
    pub summary: Summary,
    pub cells: CellCounts,
    /// Nothing for a narrowed run.
    pub(super) locked: Option<Locked>,
    /// Nothing unless it says what the results cost.
    pub(super) timing: Option<Timing>,
}

pub struct Plan {
    pub graph: TaskGraph,
    /// Until the programs are built and the tests have run on the original, these are upper bounds.
    pub cells: CellCounts,
}

impl Study<'_> {
    pub fn update(&self, subject: &Subject) -> Result<Update> {
        let began = Instant::now();
        let mut update = self.bring_up_to_date(subject).inspect(|_| self.share(subject))?;
        let (machine, cores) = (crate::toolchain::machine().to_owned(), rayon::current_num_threads());
        let seconds = began.elapsed().as_secs_f64();
        update.timing = self.timing(subject, update.cells, Timing { machine, cores, seconds, ..Timing::default() });
        Ok(update)
    }

    /// With its cells and its disk, if the run has computed most of a whole matrix.
    pub(super) fn timing(&self, subject: &Subject, cells: CellCounts, timing: Timing) -> Option<Timing> {
        (self.narrowing.is_whole() && cells.computed > cells.cached).then_some(())?;
        let usage = usage_of(&self.store, &run_name(subject, self.reference))?;
        let cache_bytes = usage.entries().map(|entry| self.store.size_of(entry)).sum();
        Some(Timing { computed_cells: cells.computed, cache_bytes, ..timing })
    }

    /// Computes what the cache lacks of the shard's cells, and writes no results.
    pub fn compute_shard(&self, subject: &Subject) -> Result<CellCounts> {
        let mut cells = CellCounts::default();
        self.at_bench(subject, self.survey(subject)?, false, |bench| bench.all_stages(&mut cells, |_| Ok(())))?;
        Ok(cells)
    }

    /// Whether the results are not known to come from elsewhere. Then the cache knows more of them than a lock.
    pub fn has_made_results(&self, subject: &Subject) -> bool {
        let is_on_disk = |&(table, digest): &(Table, Digest)| {
            !Table::LOCKED.contains(&table) || self.digest_on_disk(subject, table) == Some(digest)
        };
        let seal = self.store.note::<Seal>(&self.seal_name(subject));
        seal.map_or_else(|| self.has_run(subject), |seal| seal.tables.iter().all(is_on_disk))
    }

    pub fn has_run(&self, subject: &Subject) -> bool {
        usage_of(&self.store, &run_name(subject, self.reference)).is_some()
    }

    fn bring_up_to_date(&self, subject: &Subject) -> Result<Update> {
        let survey = timed("look at the inputs", || self.survey(subject))?;
        let tools = Digest::of(&(Vec::from_iter(survey.tools.iter().map(bytes_of)), &survey.jdk));
        let recipe = Recipe::new("seal", 11).including(&Compiler::identify(&self.store, subject, &survey.compiler)?);
        let recipe = recipe.with("the narrowing", &self.narrowing.key(subject)?).with("`seed`", &self.experiment.seed);
        let key = |snapshot: &Snapshot| recipe.clone().with("the subject", &(subject, &tools, snapshot)).key();
        let note = self.seal_name(subject);
        let holds = |seal: &Seal| {
            let is_on_disk = |&(table, digest): &(Table, Digest)| self.digest_on_disk(subject, table) == Some(digest);
            !self.retry
                && seal.key == key(&survey.snapshot)
                && self.store.host_reads_hold(&seal.host_reads)
                && seal.dataset == self.dataset_stamp(subject)
                && seal.tables.iter().all(is_on_disk)
        };
        if let Some(Seal { summary, locked, .. }) = self.store.note(&note).filter(holds) {
            return Ok(Update {
                cells: CellCounts { total: summary.cells, cached: summary.cells, computed: 0 },
                summary,
                locked,
                timing: None,
            });
        }
        self.at_bench(subject, survey, false, |bench| {
            let mut cells = CellCounts::default();
            let (seal, is_complete) = bench.all_stages(&mut cells, |finished| {
                let matrix = &finished.matrix;
                let write = |&table: &Table| Ok((table, self.results.write_table(&subject.name, table, matrix)?));
                let (inputs, summary) = (bench.make.inputs, Summary::of(matrix, self.reference, bench.warnings()));
                let keep = || self.keep_dataset(subject, &finished.dataset(summary.undecided_cells)?);
                let (kept, tables) = rayon::join(
                    || timed("keep the dataset", keep),
                    || Table::ALL.par_iter().with_max_len(1).map(write).collect::<Result<_>>(),
                );
                let tables: Vec<(Table, Digest)> = kept.and(tables)?;
                let locked = self
                    .narrowing
                    .is_whole()
                    .then(|| timed("note the inputs", || bench.locked(finished.verifier.sources, &tables)))
                    .transpose()?;
                let dataset = self.dataset_stamp(subject);
                let seal =
                    Seal { key: key(bench.given), host_reads: inputs.host_reads(), tables, dataset, summary, locked };
                Ok((seal, matrix.extent.stops_at_first_kill || undecided_cells(matrix, matrix.tests()) == 0))
            })?;
            bench.make.finish();
            // A test's cell without a verdict is tried again by the next run.
            if is_complete {
                self.store.put_note(&note, &seal)?;
            }
            Ok(Update { summary: seal.summary, cells, locked: seal.locked, timing: None })
        })
    }

    /// Takes a subject through all the stages, and writes no results.
    pub(super) fn with_matrix<T>(&self, subject: &Subject, then: impl FnOnce(Finished) -> Result<T>) -> Result<T> {
        self.at_bench(subject, self.survey(subject)?, false, |bench| bench.all_stages(&mut CellCounts::default(), then))
    }

    /// Builds nothing, runs no test and stores no result.
    pub fn plan(&self, subject: &Subject) -> Result<Plan> {
        self.at_bench(subject, self.survey(subject)?, true, |bench| {
            let mut cells = CellCounts::default();
            let outdated = bench.all_stages(&mut cells, |Finished { matrix, .. }| {
                let mut reasons = Vec::new();
                for table in Table::ALL {
                    let digest = Digest::of_written(std::io::sink(), |out| table.write(&matrix, out))
                        .doing(|| "lay out a table")?;
                    let path = self.results.table_path(&subject.name, table);
                    reasons.extend(match self.digest_on_disk(subject, table) {
                        None => Some(format!("{} is missing", path.display())),
                        Some(found) => (found != digest).then(|| format!("{} is out of date", path.display())),
                    });
                }
                let summarised = self
                    .results
                    .read_summary()
                    .is_some_and(|it| it.subjects.iter().any(|it| it.name == subject.name && it.summary.is_some()));
                reasons.extend((!summarised).then(|| "summary.json does not have this subject's figures".to_owned()));
                Ok(reasons)
            });
            let mut graph = bench.make.graph();
            match outdated {
                Ok(reasons) => {
                    graph.mark(
                        stages::AGGREGATE,
                        if reasons.is_empty() { State::Cached } else { State::Stale },
                        reasons,
                    );
                    let unpublished = self.results.read_summary().map_or_else(Vec::new, |it| self.why_unpublished(&it));
                    graph.mark(
                        stages::REPORT,
                        if unpublished.is_empty() { State::Cached } else { State::Stale },
                        unpublished,
                    );
                    graph.drop_waiting();
                }
                Err(Error::Pending) => self.break_seal(subject),
                Err(error) => return Err(error),
            }
            Ok(Plan { graph, cells })
        })
    }

    /// For when the cache turns out to lack something, so that the next run looks for itself.
    pub(super) fn break_seal(&self, subject: &Subject) {
        let _ = self.store.remove_note(&self.seal_name(subject));
    }

    fn seal_name(&self, subject: &Subject) -> String {
        run_name(subject, self.reference) + SUFFIX
    }

    pub(super) fn digest_on_disk(&self, subject: &Subject, table: Table) -> Option<Digest> {
        self.store.digest_file(&self.results.table_path(&subject.name, table)).ok()
    }
}

impl Bench<'_> {
    pub fn all_stages<T>(&self, cells: &mut CellCounts, then: impl FnOnce(Finished) -> Result<T>) -> Result<T> {
        let tests = timed("find the tests", || self.find_tests())?;
        self.work_out(&Sources::read(self)?, tests, None, cells, then)
    }
}
