//! Has a Slurm cluster compute what the caches lack: first what all shards need, in one job, and then the shards.

use super::cluster_job::{GROUNDWORK, JOB_COMMAND, JobReport, ORDER, Order, Request};
use super::{CellCounts, Shard, Study, Update, edition, run_name, stages};
use crate::digest::{Digest, encode};
use crate::error::{Doing, Error, Result};
use crate::graph::State;
use crate::graph::slurm::{self, Event, Jobs};
use crate::manifest::Subject;
use crate::paths::bytes_of;
use crate::report::Timing;
use crate::store::{Location, Sharing, replace_file};
use crate::wording::{count, listed};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

/// More than one is needed when the inputs are edited while the jobs wait.
const MOST_ROUNDS: usize = 3;
/// Unless the manifest asks for more.
const MOST_JOBS: u32 = 200;
/// Fewer are not worth a job's start.
const MUTANTS_OF_A_JOB: usize = 10;

const OWN_SHARED_CACHE: &str = "shared";

/// What the cluster has done for each subject, by its name.
#[derive(Default)]
pub struct Delegated(BTreeMap<String, Result<Timing>>);

/// The jobs of one request.
struct Submission {
    name: String,
    folder: PathBuf,
}

impl Study<'_> {
    /// After this, a plain run of these subjects finds all their cells in the shared cache.
    pub fn delegate(&mut self, names: &[String]) -> Result<Delegated> {
        if self.store.sharing().is_some_and(|it| it.is_read_only) {
            return Err(Error::Input(
                "jobs hand in their work through the shared cache, so it cannot be read-only".into(),
            ));
        } else if self.store.sharing().is_none() {
            let location = Location::Folder(bytes_of(self.store.folder().join(OWN_SHARED_CACHE)));
            self.store.share_through(Sharing { location, is_read_only: false, sibling: None });
        }
        let (digest, mut delegated) = (Digest::of(&(self.request()?, names)).short(), Delegated::default());
        let submission = Submission { name: job_name(&digest), folder: self.orders().join(&digest) };
        for other in self.open_orders().iter().filter(|other| **other != digest) {
            let name = job_name(other);
            match slurm::queued(&name).map(|jobs| jobs.len()) {
                Ok(0) => drop(fs::remove_file(self.orders().join(other).join(ORDER))),
                Ok(_) => self.observer.say(&format!(
                    "warning: a run with other options has left jobs; `scancel --name {name}` ends them"
                )),
                Err(_) => {}
            }
        }
        let ended = self.work_in_rounds(&submission, names, &mut delegated);
        self.retry = false;
        ended.inspect_err(|_| self.withdraw(&submission)).map(|()| delegated)
    }

    fn work_in_rounds(&mut self, submission: &Submission, names: &[String], delegated: &mut Delegated) -> Result<()> {
        let is_current = |order: &Order| {
            let settings = &self.experiment.slurm;
            self.subjects(&order.subjects).is_ok()
                && order.options == settings.options()
                && settings.shards.is_none_or(|it| it == order.shards)
        };
        match Order::read(&submission.folder).filter(is_current) {
            Some(order) => {
                slurm::check_commands()?;
                self.observer.say("picking up the jobs of an earlier run");
                self.carry_out(submission, &order, true, delegated)?;
            }
            None => self.withdraw(submission),
        }
        for round in 0..=MOST_ROUNDS {
            let lacking = self.lacking(names, delegated)?;
            if lacking.is_empty() {
                break;
            } else if round == MOST_ROUNDS {
                let rest = count(lacking.iter().map(|(_, cells)| cells.computed).sum::<u64>(), "cell");
                self.observer
                    .say(&format!("warning: the jobs have left up to {rest} without a verdict that holds here"));
                break;
            }
            let order = self.place_order(&submission.folder, lacking.into_iter().map(|(name, _)| name).collect())?;
            self.carry_out(submission, &order, false, delegated)?;
        }
        Ok(())
    }

    /// Cancels its jobs, and keeps their logs. Where Slurm does not answer, the order stays to be picked up.
    fn withdraw(&self, Submission { name, folder }: &Submission) {
        // After Ctrl-C the answer is that it was interrupted, but only once scancel has run.
        match folder.join(ORDER).exists().then(|| slurm::cancel(name)) {
            Some(Err(Error::Setup(cause))) if slurm::has_submitted(&folder.join(GROUNDWORK)) => {
                self.observer
                    .say(&format!("warning: the jobs named {name} go on, and the same command picks them up: {cause}"));
            }
            _ => drop(fs::remove_file(folder.join(ORDER))),
        }
    }

    fn orders(&self) -> PathBuf {
        self.store.folder().join("slurm")
    }

    /// The names of their folders.
    fn open_orders(&self) -> Vec<String> {
        let open =
            fs::read_dir(self.orders()).into_iter().flatten().flatten().filter(|it| it.path().join(ORDER).exists());
        open.map(|it| it.file_name().to_string_lossy().into_owned()).collect()
    }

    /// The logs, and the shared cache that the jobs had for want of another, unless some may still be at work.
    pub(super) fn leftovers_of_jobs(&self) -> Vec<PathBuf> {
        let folders = [self.orders(), self.store.folder().join(OWN_SHARED_CACHE)];
        folders.into_iter().filter(|it| it.exists() && self.open_orders().is_empty()).collect()
    }

    /// As [`Study::update`], with the cluster's work counted in.
    pub fn merge(&self, subject: &Subject, delegated: &Delegated) -> Result<Update> {
        let Some(of_jobs) = delegated.0.get(&subject.name).cloned().transpose()? else { return self.update(subject) };
        self.break_seal(subject);
        let update = self.update(subject)?;
        let total = update.cells.total;
        let computed = total.min(update.cells.computed + of_jobs.computed_cells);
        let cells = CellCounts { total, cached: total - computed, computed };
        Ok(Update { cells, timing: self.timing(subject, cells, of_jobs), ..update })
    }

    fn request(&self) -> Result<Request> {
        let absolute = |path: &Path| std::path::absolute(path).map(bytes_of).doing(|| "find the current folder");
        Ok(Request {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            manifest: absolute(&self.experiment.file)?,
            cache: absolute(&self.cache)?,
            out: absolute(&self.results.path)?,
            shared_cache: self.store.sharing().expect("there is one by now").location.clone(),
            diff: self.narrowing.diff.clone(),
            sample: self.narrowing.sample,
            first_kill: self.narrowing.first_kill,
            reference: self.reference,
            retry: self.retry,
        })
    }

    /// A subject with an error is left to the run that follows, which tells it.
    fn lacking(&self, names: &[String], delegated: &Delegated) -> Result<Vec<(String, CellCounts)>> {
        let subjects =
            self.subjects(names)?.into_iter().filter(|it| delegated.0.get(&it.name).is_none_or(Result::is_ok));
        let of_subject = |subject: &Subject| {
            let plan = self.plan(subject).ok()?;
            // Before the cases are listed, nothing says how many cells there are.
            let is_unknown =
                plan.cells.total == 0 && plan.graph.in_order().0.iter().any(|it| it.state == State::Waiting);
            let cells = CellCounts {
                computed: if is_unknown { u64::from(u32::MAX) } else { plan.cells.computed },
                ..plan.cells
            };
            (cells.computed > 0).then(|| (subject.name.clone(), cells))
        };
        let lacking = subjects.filter_map(of_subject).collect();
        crate::sandbox::check_interrupt().map(|()| lacking)
    }

    fn place_order(&self, folder: &Path, subjects: Vec<String>) -> Result<Order> {
        slurm::check_commands()?;
        let (wanted, settings) = (self.subjects(&subjects)?, &self.experiment.slurm);
        wanted.iter().for_each(|subject| self.share(subject));
        self.store.flush();
        if !self.store.can_share() {
            return Err(Error::Setup(format!(
                "the jobs need a shared cache, and {}",
                self.store.trouble().map_or("", |it| it)
            )));
        }
        let by_size = || {
            let mutants = wanted.iter().map(|it| Ok(self.mutants(it)?.0.len())).sum::<Result<usize>>()?;
            let slots = slurm::cores(settings.partition.as_deref())? / settings.cpus();
            Ok(slots.saturating_mul(2).min(MOST_JOBS).min((mutants / MUTANTS_OF_A_JOB) as u32).max(1))
        };
        let names = wanted.iter().map(|it| format!("{}.{}", run_name(it, self.reference), edition::NOTE));
        let order = Order {
            request: self.request()?,
            shards: settings.shards.map_or_else(by_size, Ok)?,
            options: settings.options(),
            family: fastrand::u64(..),
            notes: names.filter_map(|name| self.store.stored_note(&name).map(|note| (name, note))).collect(),
            subjects,
        };
        let _ = fs::remove_dir_all(folder);
        let write = |()| replace_file(&folder.join(ORDER), folder, |file| file.write_all(&encode(&order)));
        fs::create_dir_all(folder).and_then(write).doing(|| format!("write to {}", folder.display())).map(|()| order)
    }

    /// It may leave cells to the next round.
    fn carry_out(
        &mut self,
        submission: &Submission,
        order: &Order,
        is_adopted: bool,
        delegated: &mut Delegated,
    ) -> Result<()> {
        let Order { subjects, shards, .. } = order;
        let reports = self.run_stage(submission, GROUNDWORK, 1)?;
        let has_failed = reports.iter().flat_map(|it| &it.subjects).any(Result::is_err);
        match (!has_failed).then(|| self.check_groundwork(subjects)) {
            // The inputs may have been edited since.
            None | Some(Err(Error::Setup(_))) if is_adopted => self.withdraw(submission),
            None => self.count_in(subjects, &reports, delegated),
            Some(checked) => {
                checked?;
                let lacking = self.lacking(subjects, delegated)?;
                self.count_in(subjects, &reports, delegated);
                let reports = self.run_stage(submission, "cells", *shards)?;
                self.count_in(subjects, &reports, delegated);
                // The reports would lack what a job had shared before it was lost.
                for (name, cells) in lacking {
                    delegated.0.get_mut(&name).into_iter().flatten().for_each(|it| it.computed_cells += cells.computed);
                }
                self.retry = false;
            }
        }
        let _ = fs::remove_dir_all(&submission.folder);
        Ok(())
    }

    fn run_stage(&mut self, submission: &Submission, stage: &str, shares: u32) -> Result<Vec<JobReport>> {
        let (settings, observer) = (&self.experiment.slurm, self.observer);
        let executable = std::env::current_exe().doing(|| "find mutmake's own executable")?;
        let command: [OsString; 3] =
            [executable.into(), format!("--jobs={}", settings.cpus()).into(), JOB_COMMAND.into()];
        let (name, folder) = (&submission.name, submission.folder.join(stage));
        let has_worked = slurm::has_submitted(&submission.folder.join(GROUNDWORK));
        observer.say(&format!("Slurm: the {stage} in {} named {name}", count(shares, "job")));
        observer.begin("Slurm", "jobs done", shares.into());
        let tell = |event| match event {
            Event::Finished => observer.advance(1),
            Event::Remark(remark) => observer.say(&format!("Slurm: {remark}")),
        };
        let reports =
            Jobs { name, folder, shares, has_worked, options: &settings.options(), command: &command }.run(&tell);
        observer.end();
        self.store.look_again();
        reports
    }

    fn count_in(&self, subjects: &[String], reports: &[JobReport], delegated: &mut Delegated) {
        for report in reports {
            self.compiles.fetch_add(report.compiles, Ordering::Relaxed);
            for (name, outcome) in subjects.iter().zip(&report.subjects) {
                let cores = self.experiment.slurm.cpus() as usize;
                let begun = || Ok(Timing { machine: report.machine.clone(), cores, ..Timing::default() });
                match (delegated.0.entry(name.clone()).or_insert_with(begun), outcome) {
                    (Ok(timing), Ok(seconds)) => timing.seconds += seconds,
                    (known, Err(error)) => *known = Err(Error::Setup(format!("on a node: {error}"))),
                    (Err(_), Ok(_)) => {}
                }
            }
        }
    }

    /// What the nodes compute is of no use if their tools are not this machine's. Better to learn that from one job.
    fn check_groundwork(&mut self, names: &[String]) -> Result<()> {
        let retry = std::mem::take(&mut self.retry);
        self.narrowing.shard = Some(Shard::GROUNDWORK);
        let plans =
            self.subjects(names).and_then(|all| all.into_iter().map(|it| self.plan(it)).collect::<Result<Vec<_>>>());
        (self.narrowing.shard, self.retry) = (None, retry);
        let plans = plans?;
        let tasks = plans.iter().flat_map(|plan| plan.graph.in_order().0);
        let stale =
            tasks.filter(|it| it.state == State::Stale && ![stages::AGGREGATE, stages::REPORT].contains(&&*it.name));
        let reasons =
            Vec::from_iter(stale.flat_map(|task| task.reasons.iter().map(|it| format!("{}: {it}", task.name))));
        let help = "if the inputs were edited meanwhile, run again; if the tools differ, submit from a node: `srun mutmake run --executor slurm`";
        let error = || {
            Error::Setup(format!(
                "what a node has built does not hold on this machine:{}\nhelp: {help}",
                listed(&reasons)
            ))
        };
        reasons.is_empty().then_some(()).ok_or_else(error)
    }
}

fn job_name(digest: &str) -> String {
    format!("mutmake-{digest}")
}
