//! Runs the shares of some work as Slurm's job arrays, until each has reported.
//!
//! All state is in a folder and in Slurm's queue, where the jobs are known by their name. So whoever comes with the
//! same folder and name goes on where a dead submitter left off.

mod commands;
mod share;

pub use commands::{cancel, check_commands, cores, queued};
pub use share::Share;

use crate::error::{Doing, Error, Result};
use crate::sandbox::check_interrupt;
use crate::wording::count;
use commands::Queued;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const SCRIPT: &str = include_str!("job.sh");
/// For a share whose jobs get nowhere.
const MOST_ATTEMPTS: u32 = 5;
/// For a controller that does not answer.
const PATIENCE: Duration = Duration::from_secs(600);
/// For the reasons that make a job wait without anything being wrong.
const USUAL_REASONS: [&str; 4] = ["None", "Priority", "Resources", "BeginTime"];

const SUBMITTED: &str = "submitted";

/// Whether Slurm has taken a job of the stage with this folder.
pub fn has_submitted(folder: &Path) -> bool {
    folder.join(SUBMITTED).exists()
}

pub enum Event {
    Finished,
    Remark(String),
}

pub struct Jobs<'a> {
    /// In Slurm's queue.
    pub name: &'a str,
    /// Of this stage. The nodes must see it.
    pub folder: PathBuf,
    pub shares: u32,
    /// Whether Slurm has taken such jobs before, so that a failure is likely to pass.
    pub has_worked: bool,
    /// For sbatch.
    pub options: &'a [String],
    /// The folder and the first share of its array are added to it.
    pub command: &'a [OsString],
}

/// What is known of a stage's shares.
struct Watch<'a, T> {
    jobs: &'a Jobs<'a>,
    tell: &'a dyn Fn(Event),
    /// Of an array's tasks. 0 until Slurm has said.
    limit: u32,
    reports: BTreeMap<u32, T>,
    attempts: BTreeMap<u32, u32>,
    /// Those that were neither queued nor done at the last look.
    missed: BTreeSet<u32>,
    reasons_told: BTreeSet<String>,
}

impl Jobs<'_> {
    /// Each share's report. After an error, the caller is to [`cancel`] the jobs.
    pub fn run<T: DeserializeOwned>(&self, tell: &dyn Fn(Event)) -> Result<Vec<T>> {
        let written = fs::create_dir_all(&self.folder).and_then(|()| fs::write(self.folder.join("job.sh"), SCRIPT));
        written.doing(|| format!("write to {}", self.folder.display()))?;
        let (attempts, missed, reasons_told) = Default::default();
        let mut watch = Watch { jobs: self, tell, limit: 0, reports: BTreeMap::new(), attempts, missed, reasons_told };
        watch.until_done().map(|()| watch.reports.into_values().collect())
    }

    fn stage(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn log(&self, first: u32, index: impl std::fmt::Display) -> String {
        format!("{first}+{index}.log")
    }

    /// These lie within one array's limit of `first`.
    fn submit(&self, first: u32, shares: &[u32]) -> Result<()> {
        let range = |run: &[u32]| format!("{}-{}", run[0] - first, run[run.len() - 1] - first);
        let indexes = Vec::from_iter(shares.chunk_by(|a, b| a + 1 == *b).map(range)).join(",");
        // Slurm would put a requeued job off for minutes, and hold one whose launch has failed.
        let own = [
            "--no-requeue".to_owned(),
            format!("--job-name={}", self.name),
            format!("--comment={} {first}", self.stage()),
            format!("--array={indexes}"),
            format!("--output={}/{}", self.folder.to_string_lossy().replace('%', "%%"), self.log(first, "%a")),
        ];
        let fixed = ["--nodes=1", "--ntasks=1", "--export=ALL"].map(String::from);
        let mut args = Vec::from_iter(fixed.iter().chain(self.options).chain(&own).map(OsString::from));
        args.push(self.folder.join("job.sh").into());
        args.extend(self.command.iter().cloned().chain([self.folder.clone().into(), first.to_string().into()]));
        commands::submit(&args).inspect(|()| drop(fs::write(self.folder.join(SUBMITTED), "")))
    }
}

impl<T: DeserializeOwned> Watch<'_, T> {
    fn until_done(&mut self) -> Result<()> {
        let (began, mut answered) = (Instant::now(), Instant::now());
        loop {
            // The queue first: a job reports before it leaves that.
            let queue = commands::queued(self.jobs.name);
            self.read_reports();
            if self.reports.len() == self.jobs.shares as usize {
                return Ok(());
            }
            let is_under_way = self.jobs.has_worked || !self.attempts.is_empty();
            // While jobs are queued, a refusal is most likely a limit on their number.
            if queue.as_ref().is_ok_and(|queue| !queue.is_empty()) {
                answered = Instant::now();
            }
            match queue.and_then(|queue| self.fill(&queue)) {
                Err(Error::Setup(cause)) if is_under_way && answered.elapsed() < PATIENCE => {
                    self.remark_once(format!("waiting for Slurm: {cause}"));
                }
                other => other?,
            }
            if let Some((&share, _)) = self.attempts.iter().find(|&(_, &attempts)| attempts > MOST_ATTEMPTS) {
                return Err(self.hopeless(share));
            }
            pause((began.elapsed() / 20).clamp(Duration::from_millis(500), Duration::from_secs(30)))?;
        }
    }

    /// By a listing, since a network file system remembers a file that it has not found.
    fn read_reports(&mut self) {
        let folder = &self.jobs.folder;
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let done = paths.filter(|path| path.extension().is_some_and(|it| it == share::DONE));
        for number in done.filter_map(|path| path.file_stem()?.to_str()?.parse().ok()) {
            let is_new = number < self.jobs.shares && !self.reports.contains_key(&number);
            if let Some(report) = is_new.then(|| Share { folder, number }.report()).flatten() {
                self.reports.insert(number, report);
                (self.tell)(Event::Finished);
            }
        }
    }

    /// Submits what is neither done nor queued, as far as the limit allows.
    fn fill(&mut self, queue: &[Queued]) -> Result<()> {
        if self.limit == 0 {
            self.limit = commands::array_limit()?;
        }
        let stage = self.jobs.stage();
        let share_of = |it: &Queued| Some(it.comment.strip_prefix(&stage)?.trim().parse::<u32>().ok()? + it.index);
        let queued = BTreeSet::from_iter(queue.iter().filter_map(share_of));
        for job in queue.iter().filter(|it| it.is_pending && !USUAL_REASONS.contains(&it.reason.as_str())) {
            self.remark_once(format!("jobs are waiting, says Slurm, for this reason: {}", job.reason));
        }
        queued.iter().for_each(|&share| _ = self.attempts.entry(share).or_insert(1));
        let is_open = |share: &u32| !self.reports.contains_key(share) && !queued.contains(share);
        let open = BTreeSet::from_iter((0..self.jobs.shares).filter(is_open));
        // A report may show here a moment after its job has gone.
        let is_due = |share: &u32| !self.attempts.contains_key(share) || self.missed.contains(share);
        let room = (self.limit as usize).saturating_sub(queued.len());
        let due = Vec::from_iter(open.iter().copied().filter(is_due).take(room));
        self.missed = open;
        let limit = self.limit;
        for shares in due.chunk_by(|a, b| a / limit == b / limit) {
            let lost = shares.iter().filter(|share| self.attempts.contains_key(share)).count();
            let attempt = |&number: &u32| match (Share { folder: &self.jobs.folder, number }).take_advance() {
                true => (number, 1),
                false => (number, self.attempts.get(&number).unwrap_or(&0) + 1),
            };
            let attempts = Vec::from_iter(shares.iter().map(attempt));
            if attempts.iter().all(|&(_, attempt)| attempt <= MOST_ATTEMPTS) {
                self.jobs.submit(shares[0] / limit * limit, shares)?;
                if lost > 0 {
                    (self.tell)(Event::Remark(format!("{} ended unfinished; submitted again", count(lost, "job"))));
                }
            }
            shares.iter().for_each(|share| _ = self.missed.remove(share));
            self.attempts.extend(attempts);
        }
        Ok(())
    }

    fn remark_once(&mut self, remark: String) {
        if self.reasons_told.insert(remark.clone()) {
            (self.tell)(Event::Remark(remark));
        }
    }

    fn hopeless(&self, share: u32) -> Error {
        let log = self.jobs.folder.join(self.jobs.log(share / self.limit * self.limit, share % self.limit));
        let said = last_lines(&log).map_or_else(
            || format!("it left no log; do the nodes see {}?", self.jobs.folder.display()),
            |lines| format!("{} ends:\n{lines}", log.display()),
        );
        Error::Setup(format!("a job ended unfinished {MOST_ATTEMPTS} times in a row; {said}"))
    }
}

fn last_lines(log: &Path) -> Option<String> {
    let text = crate::text::decode(&fs::read(log).ok()?);
    let lines = Vec::from_iter(text.lines());
    Some(lines[lines.len().saturating_sub(8)..].join("\n"))
}

fn pause(time: Duration) -> Result<()> {
    let end = Instant::now() + time;
    while Instant::now() < end {
        check_interrupt()?;
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
