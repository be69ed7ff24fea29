//! Reproduces an artifact: its tables from its matrices, and its matrices from its inputs.

use super::{Observer, Options, Study};
use crate::analysis::Analysis;
use crate::artifact::{Contents, Discrepancy, Lock, Packed, Rows, compare_tables, unpack};
use crate::error::{Doing, Error, Result};
use crate::manifest::{Experiment, Subject};
use crate::model::{Dataset, SampleSize};
use crate::paths::{as_path, escaped, join, normalised, split, unescaped};
use crate::report::{Exhibit, ImportOptions, Report, ResultsFolder, Table, import};
use crate::sandbox::check_interrupt;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub struct Reproducing {
    pub reruns: bool,
    pub sample: Option<SampleSize>,
    pub subjects: Vec<String>,
    pub most_bytes: u64,
    /// An empty folder in which to leave all that is made.
    pub out: Option<PathBuf>,
}

pub struct Reproduction {
    pub exhibits: usize,
    /// Of the tables and figures.
    pub differences: Differences,
    pub reruns: Vec<(String, Result<Rerun>)>,
    /// Those that are not the recorded ones.
    pub tools: Vec<String>,
}

#[derive(Default)]
pub struct Differences {
    pub first: Vec<Discrepancy>,
    pub count: u64,
}

pub struct Rerun {
    pub cells: u64,
    pub differences: Differences,
    /// The detectors among the differences whose runs have threads or are repeated.
    pub varying: Vec<String>,
    pub seconds: Beside<Option<f64>>,
    pub machines: Beside<Vec<String>>,
    /// The CPU seconds of each suite and set on the original.
    pub costs: BTreeMap<String, Beside<f64>>,
}

#[derive(Default, Serialize)]
pub struct Beside<T> {
    pub recorded: T,
    pub found: T,
}

/// The tables and figures that follow from the CSV files of a results folder.
pub(super) struct Remade {
    pub title: String,
    pub exhibits: Vec<Exhibit>,
    pub differences: Differences,
    datasets: Vec<Dataset>,
}

impl Differences {
    fn compare(&mut self, name: &str, recorded: &Path, found: &Path, rows: Rows) -> Result<()> {
        let digest = |path| fs::File::open(path).and_then(crate::digest::Digest::of_reader).ok();
        let (before, now) = (digest(recorded), digest(found));
        if before == now {
            return Ok(());
        }
        let is_table = name.ends_with(".csv") && before.is_some() && now.is_some();
        let (mut first, mut count) =
            if is_table { compare_tables(name, recorded, found, rows)? } else { (Vec::new(), 0) };
        if count == 0 && !(is_table && rows == Rows::Sampled) {
            let alone = |one: Option<_>, other: Option<_>| one.filter(|_| other.is_none()).map(|_| String::new());
            let (recorded, found) = (alone(before, now), alone(now, before));
            (first, count) = (vec![Discrepancy { file: name.to_owned(), row: None, column: None, recorded, found }], 1);
        }
        self.first.extend(first);
        self.count += count;
        Ok(())
    }
}

impl Remade {
    /// They are written into `out`.
    pub fn of(experiment: &Experiment, results: &ResultsFolder, out: &Path) -> Result<Remade> {
        let Experiment { settings, seed, .. } = *experiment;
        let (mut datasets, mut analyses) = (Vec::new(), Vec::new());
        for subject in &experiment.subjects {
            check_interrupt()?;
            datasets.extend(import(&results.path.join(&subject.name), &ImportOptions::default())?);
            analyses.extend(datasets.last().map(|dataset| Analysis::of(dataset, settings, seed)));
        }
        let title = Report::title_of(experiment.name.as_deref(), &datasets).to_owned();
        let exhibits = Report::new(&title, &datasets, &analyses, settings, seed).exhibits();
        let (folder, mut differences) = (ResultsFolder { path: out.to_owned() }, Differences::default());
        exhibits.iter().try_for_each(|it| folder.write_file(&it.path, |out| out.write_all(&it.content)).map(drop))?;
        let is_exhibit = |path: &String| path.starts_with("tables/") || path.starts_with("figures/");
        let recorded = results.own_files([].into_iter()).into_iter().filter(is_exhibit);
        let mut paths = Vec::from_iter(exhibits.iter().map(|it| it.path.clone()).chain(recorded));
        // Only CSV can name the cell.
        paths.sort_by_cached_key(|path| (!path.ends_with(".csv"), path.clone()));
        paths.dedup();
        paths
            .iter()
            .try_for_each(|it| differences.compare(it, &results.path.join(it), &out.join(it), Rows::InOrder))?;
        Ok(Remade { title, exhibits, differences, datasets })
    }
}

pub fn reproduce(file: &Path, effort: &Reproducing, observer: &dyn Observer) -> Result<Reproduction> {
    let scratch = tempfile::Builder::new().prefix("mutmake-verify-").tempdir().doing(|| "make a temporary folder")?;
    let out = effort.out.as_deref().unwrap_or(scratch.path());
    if out.exists() && !fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::Input(format!("{} is not an empty folder; choose another with --out", out.display())));
    }
    let top = out.join("artifact");
    let top =
        fs::create_dir_all(&top).and_then(|()| top.canonicalize()).doing(|| format!("write to {}", out.display()))?;
    let opened = open(file, &top, effort.most_bytes);
    let opened = opened.and_then(|it| it.0.subjects_named(&effort.subjects).map(drop).map(|()| it));
    let (experiment, lock, recorded) = opened.inspect_err(|_| drop(fs::remove_dir_all(&top)))?;
    let remade = Remade::of(&experiment, &recorded, &out.join("remade"))?;
    let mut options = Options { cache: Some(scratch.path().join("cache")), sharing: None, ..Options::of(&experiment) };
    (options.out, options.narrowing.within) = (Some(out.join("rerun")), effort.sample);
    let mut reproduction = Reproduction {
        exhibits: remade.exhibits.len(),
        differences: remade.differences,
        reruns: Vec::new(),
        tools: Vec::from_iter(lock.tools.differing_mutmake()),
    };
    if effort.reruns {
        let study = Study::open(experiment, options, observer)?;
        reproduction.tools = study.differing_tools(&lock);
        reproduction.reruns = study.rerun(effort, &recorded, &remade.datasets)?;
    }
    Ok(reproduction)
}

/// Unpacks it, and checks that its lock is about its own files.
fn open(file: &Path, top: &Path, most_bytes: u64) -> Result<(Experiment, Lock, ResultsFolder)> {
    let Contents { manifest, results, files, .. } = unpack(file, top, most_bytes)?;
    let (manifest, results) = (unescaped(&manifest), unescaped(&results));
    let altered = |what: String| Error::Input(format!("{} is refused: it was altered: {what}", file.display()));
    let experiment = Experiment::load(&top.join(as_path(&manifest)))?;
    let lock = Lock::read(&experiment.folder.join(Lock::FILE))?.ok_or_else(|| altered("it has no lock".to_owned()))?;
    if lock.seed != experiment.seed || lock.subjects.len() != experiment.subjects.len() {
        return Err(altered("its manifest is not the one in its lock".to_owned()));
    }
    for subject in &experiment.subjects {
        let definition = experiment.definition_of(subject).to_string();
        let locked =
            lock.subject(&subject.name).filter(|it| subject.dir.starts_with(top) && it.definition == definition);
        let locked =
            locked.ok_or_else(|| altered(format!("the subject `{}` is not the one in its lock", subject.name)))?;
        let dir = join(split(&manifest).0, subject.written_dir.as_bytes());
        let inputs = locked.inputs.files().map(|(path, digest)| (join(&dir, &path), digest.to_string()));
        let tables = locked
            .results
            .iter()
            .map(|(name, hash)| (join(&results, format!("{}/{name}", subject.name).as_bytes()), hash.clone()));
        for (path, locked) in inputs.chain(tables).map(|(path, hash)| (escaped(&normalised(&path)), hash)) {
            if !matches!(files.get(&path), Some(Packed::File { hash, .. }) if *hash == locked) {
                return Err(altered(format!("{path} is not the file in its lock")));
            }
        }
    }
    let recorded = ResultsFolder { path: top.join(as_path(&results)) };
    recorded.check().map(|()| (experiment, lock, recorded))
}

impl Study<'_> {
    fn rerun(
        &self,
        effort: &Reproducing,
        recorded: &ResultsFolder,
        datasets: &[Dataset],
    ) -> Result<Vec<(String, Result<Rerun>)>> {
        let (_claim, timings) = (self.results.claim(|| {})?, recorded.read_timings());
        let (mut outcomes, mut reruns) = (Vec::new(), Vec::new());
        for subject in self.subjects(&effort.subjects)? {
            let (began, outcome) = (Instant::now(), self.update(subject));
            check_interrupt()?;
            let timing = timings.subjects.get(&subject.name).filter(|_| effort.sample.is_none());
            let seconds = Beside { recorded: timing.map(|it| it.seconds), found: Some(began.elapsed().as_secs_f64()) };
            let old = datasets.iter().find(|it| it.name == subject.name).expect("each subject's was read");
            let rows = if effort.sample.is_some() { Rows::Sampled } else { Rows::All };
            let compare = |cells| self.compare(subject, (recorded, old), rows).map(|it| Rerun { cells, seconds, ..it });
            reruns.push((
                subject.name.clone(),
                outcome.as_ref().map(|it| it.cells.total).map_err(Error::clone).and_then(compare),
            ));
            outcomes.push((subject, outcome));
        }
        if effort.out.is_some() {
            self.conclude(&outcomes)?;
        }
        Ok(reruns)
    }

    fn compare(&self, subject: &Subject, (recorded, old): (&ResultsFolder, &Dataset), rows: Rows) -> Result<Rerun> {
        let (new, mut differences) = (self.dataset(subject)?, Differences::default());
        // The cause before its consequences.
        for table in [Table::Kills, Table::Faults, Table::Coverage, Table::Mutants] {
            let [before, now] = [recorded, &self.results].map(|folder| folder.table_path(&subject.name, table));
            let rows = if table == Table::Faults { Rows::All } else { rows };
            differences.compare(&format!("{}/{}", subject.name, table.file_name()), &before, &now, rows)?;
        }
        let mut costs = BTreeMap::<String, Beside<f64>>::new();
        old.detectors.iter().for_each(|it| costs.entry(it.set.clone()).or_default().recorded += it.cost);
        new.detectors.iter().for_each(|it| costs.entry(it.set.clone()).or_default().found += it.cost);
        let differs = |id: &String| differences.first.iter().any(|it| it.column.as_ref() == Some(id));
        let varying =
            new.detectors.iter().filter(|it| it.may_vary && differs(&it.id)).map(|it| it.id.clone()).collect();
        let [recorded, found] = [old, &new].map(|data| data.machines().into_keys().map(String::from).collect());
        Ok(Rerun {
            cells: 0,
            differences,
            varying,
            seconds: Beside::default(),
            machines: Beside { recorded, found },
            costs,
        })
    }
}
