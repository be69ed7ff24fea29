//! What one job on a cluster does: a shard of the study, from an empty cache into the shared one.

use super::{Narrowing, Observer, Options, Shard, Study};
use crate::error::{Doing, Error, Result};
use crate::graph::slurm::Share;
use crate::manifest::Experiment;
use crate::model::SampleSize;
use crate::paths::as_path;
use crate::store::{Location, Sharing, Sibling};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError::Timeout;
use std::time::{Duration, Instant};

/// The hidden command that a job runs.
pub const JOB_COMMAND: &str = "slurm-job";

pub(super) const ORDER: &str = "order";
pub(super) const GROUNDWORK: &str = "groundwork";

/// What the submitter was asked to do. Its paths are absolute.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub release: String,
    pub manifest: BString,
    pub cache: BString,
    pub out: BString,
    pub shared_cache: Location,
    pub diff: Option<String>,
    pub sample: Option<SampleSize>,
    pub first_kill: bool,
    pub reference: bool,
    pub retry: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub request: Request,
    pub subjects: Vec<String>,
    pub shards: u32,
    /// For sbatch.
    pub options: Vec<String>,
    /// Tells these jobs' packs from all others.
    pub family: u64,
    /// From the submitter's cache, so that cells are inherited across an edit.
    pub notes: Vec<(String, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobReport {
    pub machine: String,
    pub compiles: u64,
    /// For each of the order's subjects: its seconds, or its error.
    pub subjects: Vec<Result<f64, String>>,
}

impl Order {
    pub fn read(folder: &Path) -> Option<Order> {
        let order: Order = postcard::from_bytes(&std::fs::read(folder.join(ORDER)).ok()?).ok()?;
        (order.request.release == env!("CARGO_PKG_VERSION")).then_some(order)
    }
}

/// `folder` is the stage's, and `first` the share at which this job's array starts.
pub fn do_share(folder: &Path, first: u32, observer: &dyn Observer) -> Result<()> {
    let share = Share::of_this_job(folder, first)?;
    let unread = || Error::Setup(format!("this mutmake cannot read the order for {}", folder.display()));
    let Order { request, subjects, shards, family, notes, .. } =
        folder.parent().and_then(Order::read).ok_or_else(unread)?;
    let is_groundwork = folder.ends_with(GROUNDWORK);
    let experiment = Experiment::load(as_path(&request.manifest))?;
    let cache = tempfile::Builder::new().prefix("mutmake-job-").tempdir().doing(|| "make a temporary folder")?;
    let sibling = (!is_groundwork).then_some(Sibling { family, number: share.number });
    let options = Options {
        cache: Some(cache.path().to_owned()),
        other_cache: Some(as_path(&request.cache).to_owned()),
        sharing: Some(Sharing { location: request.shared_cache, is_read_only: false, sibling }),
        out: Some(as_path(&request.out).to_owned()),
        reference: request.reference,
        retry: request.retry,
        narrowing: Narrowing {
            diff: request.diff,
            sample: request.sample,
            shard: Some(if is_groundwork { Shard::GROUNDWORK } else { Shard::new(share.number, shards) }),
            seed: experiment.seed,
            first_kill: request.first_kill,
            ..Narrowing::default()
        },
        keep_cache: true,
    };
    let study = Study::open(experiment, options, observer)?;
    notes.iter().filter(|_| is_groundwork).try_for_each(|(name, note)| study.store.put_stored_note(name, note))?;
    let check_sharing = || {
        let trouble = || Error::Setup(study.store.trouble().cloned().unwrap_or_else(|| "interrupted".to_owned()));
        study.store.can_share().then_some(()).ok_or_else(trouble)
    };
    let compute = |name: &String| {
        check_sharing()?;
        let began = Instant::now();
        match study.subjects(std::slice::from_ref(name)).and_then(|only| study.compute_shard(only[0])) {
            Ok(_) => Ok(Ok(began.elapsed().as_secs_f64())),
            // Slurm signals all of a job's processes, so that any error may be its doing.
            Err(error) => crate::sandbox::check_interrupt().map(|()| Err(error.to_string())),
        }
    };
    let note_advance = || study.store.has_sent_packs().then(|| share.note_advance()).is_some();
    let subjects = std::thread::scope(|scope| {
        // A node that is lost gives no notice.
        let (_working, ended) = std::sync::mpsc::channel::<()>();
        scope.spawn(move || while ended.recv_timeout(Duration::from_secs(5)) == Err(Timeout) && !note_advance() {});
        subjects.iter().map(compute).collect::<Result<Vec<_>>>()
    });
    study.store.flush();
    note_advance();
    let (machine, compiles) = (crate::toolchain::machine().to_owned(), study.compiles.load(Ordering::Relaxed));
    let report = JobReport { machine, compiles, subjects: subjects? };
    // A node's own trouble, such as a full disk, is no verdict on a subject that built for the groundwork.
    if let Some(Err(error)) = report.subjects.iter().find(|it| !is_groundwork && it.is_err()) {
        // What a failing job shares may be new each time.
        share.take_advance();
        return Err(Error::Setup(error.clone()));
    }
    check_sharing().and_then(|()| share.finish(&report))
}
