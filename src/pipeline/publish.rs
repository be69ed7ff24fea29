//! Analyse and report: the last two stages, which take all the subjects' datasets.

use super::{Study, run_name};
use crate::analysis::Analysis;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::Recipe;
use crate::manifest::Subject;
use crate::model::Dataset;
use crate::paths::{bytes_of, relative};
use crate::profile::timed;
use crate::report::{Finding, Report, StudySummary};
use crate::sandbox::check_interrupt;
use serde::{Deserialize, Serialize};

/// Under this name the cache keeps what belongs to no one subject.
pub const STUDY: &str = "study";

/// The reports as they were last written.
#[derive(Serialize, Deserialize)]
struct Published {
    recipe: Recipe,
    files: Vec<(String, Digest)>,
}

impl Study<'_> {
    /// Keeps a subject's dataset for the reports.
    pub(super) fn keep_dataset(&self, subject: &Subject, dataset: &Dataset) -> Result<()> {
        self.store.put_note(&self.note_name(subject, "dataset"), dataset)
    }

    pub(super) fn dataset_stamp(&self, subject: &Subject) -> Option<Digest> {
        self.store.note_stamp(&self.note_name(subject, "dataset"))
    }

    /// Brings the reports up to date, for the subjects that have results. False if they were.
    pub(super) fn publish(&self, summary: &StudySummary) -> Result<bool> {
        if self.why_unpublished(summary).is_empty() {
            return Ok(false);
        }
        let (mut datasets, mut analyses) = (Vec::new(), Vec::new());
        for subject in self.subjects_with_results(summary) {
            check_interrupt()?;
            let dataset = timed("read the dataset", || self.dataset(subject))?;
            analyses.push(self.analysis(subject, &dataset)?);
            datasets.push(dataset);
        }
        let experiment = &self.experiment;
        let title = Report::title_of(experiment.name.as_deref(), &datasets);
        let files = match datasets.is_empty() {
            true => self.results.list_reports(&[]).map(|()| Vec::new())?,
            false => {
                Report::new(title, &datasets, &analyses, experiment.settings, experiment.seed).write(&self.results)?
            }
        };
        self.store
            .put_note(&format!("{STUDY}.reports"), &Published { recipe: self.recipe_of_reports(summary), files })
            .map(|()| true)
    }

    /// The survivors of a subject that is up to date. Outside a repository, paths start at the manifest's folder.
    pub fn findings(&self, subject: &Subject) -> Result<Vec<Finding>> {
        let folder = self.experiment.real_folder()?;
        let repository =
            [&folder, &subject.dir].into_iter().flat_map(|it| it.ancestors()).find(|it| it.join(".git").exists());
        let dir = relative(&bytes_of(repository.unwrap_or(&folder)), &bytes_of(&subject.dir));
        Ok(Finding::all_in(self.dataset(subject)?, &dir))
    }

    /// Empty if the reports are current.
    pub(super) fn why_unpublished(&self, summary: &StudySummary) -> Vec<String> {
        let Some(Published { recipe, files }) = self.store.note(&format!("{STUDY}.reports")) else {
            return vec!["the reports are not in the cache".to_owned()];
        };
        let differs = |(path, digest): &&(String, Digest)| {
            self.store.digest_file(&self.results.path.join(path)).ok() != Some(*digest)
        };
        let changed = files
            .iter()
            .find(differs)
            .map(|(path, _)| format!("{} is missing or out of date", self.results.path.join(path).display()));
        self.recipe_of_reports(summary).changes_since(&recipe).into_iter().chain(changed).collect()
    }

    fn subjects_with_results(&self, summary: &StudySummary) -> impl Iterator<Item = &Subject> {
        self.experiment
            .subjects
            .iter()
            .filter(|subject| summary.subjects.iter().any(|it| it.name == subject.name && it.summary.is_some()))
    }

    fn recipe_of_analysis(&self) -> Recipe {
        Recipe::new("analysis", 5).with("`[analysis]`", &self.experiment.settings).with("`seed`", &self.experiment.seed)
    }

    fn recipe_of_reports(&self, summary: &StudySummary) -> Recipe {
        let with_subject = |recipe: Recipe, subject: &Subject| {
            recipe.with(format!("the matrix of {}", subject.name), &self.dataset_stamp(subject))
        };
        self.subjects_with_results(summary)
            .fold(self.recipe_of_analysis().with("`name`", &self.experiment.name), with_subject)
    }

    /// If the cache has lost it, the subject is brought up to date again.
    pub(super) fn dataset(&self, subject: &Subject) -> Result<Dataset> {
        let kept = || self.store.note(&self.note_name(subject, "dataset"));
        if let Some(dataset) = kept() {
            return Ok(dataset);
        }
        self.break_seal(subject);
        self.update(subject)?;
        kept().ok_or_else(|| Error::Setup("the cache changed during the run".to_owned()))
    }

    fn analysis(&self, subject: &Subject, dataset: &Dataset) -> Result<Analysis> {
        let (name, key) = (
            self.note_name(subject, "analysis"),
            self.recipe_of_analysis().with("the matrix", &self.dataset_stamp(subject)).key(),
        );
        if let Some((_, analysis)) = self.store.note::<(Digest, Analysis)>(&name).filter(|(kept, _)| *kept == key) {
            return Ok(analysis);
        }
        let analysis = timed("analyse", || Analysis::of(dataset, self.experiment.settings, self.experiment.seed));
        self.store.put_note(&name, &(key, &analysis)).map(|()| analysis)
    }

    fn note_name(&self, subject: &Subject, what: &str) -> String {
        format!("{}.{what}", run_name(subject, self.reference))
    }
}
