//! Which of the catalogue's mutants a run is about.

mod comments;
mod git;
mod ignoring;
mod lines;
mod sample;
mod shard;

pub use shard::Shard;

use super::bench::Bench;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::{Experiment, Subject};
use crate::model::{Extent, Mutant, Operator, SampleSize, Unread};
use crate::mutate::{Catalogue, users};
use crate::syntax::SourceFile;
use git::Revision;
use ignoring::Ignoring;
use lines::Lines;
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// What the command line takes away from a complete matrix.
#[derive(Default)]
pub struct Narrowing {
    /// A revision of git.
    pub diff: Option<String>,
    /// In place of each subject's own.
    pub sample: Option<SampleSize>,
    /// A sample of that sample.
    pub within: Option<SampleSize>,
    pub shard: Option<Shard>,
    pub seed: u64,
    pub first_kill: bool,
    /// The id of the one mutant that is wanted, whatever the sample.
    pub only: Option<String>,
    /// By the subject's folder, so that the seal and the choice see the same one.
    pub revisions: Revisions,
}

#[derive(Default)]
pub struct Revisions(Mutex<HashMap<PathBuf, Arc<Revision>>>);

impl Narrowing {
    /// Changes whenever it would leave a subject other results.
    pub fn key(&self, subject: &Subject) -> Result<Digest> {
        let revision = self.revision(subject)?.map(|revision| revision.key());
        let sample = self.sample_of(subject).map(|size| (size, self.seed));
        Ok(Digest::of(&(&self.diff, revision, sample, self.within, self.first_kill, &self.only, self.is_whole())))
    }

    /// Whether the results are all that the manifest asks for.
    pub fn is_whole(&self) -> bool {
        let Narrowing { diff, sample, within, shard, first_kill, only, .. } = self;
        diff.is_none() && sample.is_none() && within.is_none() && shard.is_none() && !first_kill && only.is_none()
    }

    fn sample_of(&self, subject: &Subject) -> Option<SampleSize> {
        self.sample.or(subject.sample).filter(|_| self.only.is_none())
    }

    fn revision(&self, subject: &Subject) -> Result<Option<Arc<Revision>>> {
        let Some(name) = &self.diff else { return Ok(None) };
        let mut known = self.revisions.0.lock().unwrap();
        if !known.contains_key(&subject.dir) {
            known.insert(subject.dir.clone(), Arc::new(Revision::find(&subject.dir, name)?));
        }
        Ok(known.get(&subject.dir).cloned())
    }
}

pub struct Choice {
    /// Positions among the catalogue's mutants, in order, each with whether it is ignored.
    listed: Vec<(usize, bool)>,
    pub extent: Extent,
}

impl Choice {
    /// `unread` are the sources that could not be parsed, each with why.
    pub fn make(
        bench: &Bench,
        files: &[SourceFile],
        catalogue: &Catalogue,
        unread: Vec<(String, String)>,
    ) -> Result<Choice> {
        let (subject, narrowing, lines) = (bench.subject, &bench.study.narrowing, Lines::of(files));
        warn_of_idle_operators(bench, catalogue);
        let mut wanted = Vec::from_iter(catalogue.mutants.iter().enumerate());
        wanted.retain(|(_, it)| subject.operators.contains(&it.operator));
        wanted.retain(|(_, it)| narrowing.only.as_ref().is_none_or(|id| *id == it.id));
        if let Some(revision) = narrowing.revision(subject)? {
            let of_file =
                |file: &SourceFile| Ok((file.path.clone(), lines::changed(&revision.text_of(&file.path)?, &file.text)));
            let changed: HashMap<_, _> = files.par_iter().map(of_file).collect::<Result<_>>()?;
            let is_changed = |(file, line)| changed.get(file).is_some_and(|lines| lines.contains(line));
            wanted.retain(|(_, mutant)| lines.of_mutant(mutant).any(is_changed));
        }
        let ignoring = Ignoring::read(bench, files, &lines);
        let (ignored, mut chosen): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(_, it)| ignoring.covers(it));
        let sample = narrowing.sample_of(subject).and_then(|size| sample::draw(&mut chosen, size, narrowing.seed));
        let sample = narrowing.within.and_then(|size| sample::draw(&mut chosen, size, narrowing.seed)).or(sample);
        if let Some(shard) = narrowing.shard {
            let rows = shard.share_of(&subject.name, chosen.iter().map(|(_, it)| it.row));
            chosen.retain(|(_, it)| rows.contains(&it.row));
        }
        let marked = |mutants: Vec<(usize, &Mutant)>, mark| Vec::from_iter(mutants.iter().map(|it| (it.0, mark)));
        let mut listed = [marked(chosen, false), marked(ignored, true)].concat();
        listed.sort_unstable();
        let unread = unread.into_iter().map(|(file, diagnostic)| Unread { file, diagnostic }).collect();
        let extent = Extent { diff: narrowing.diff.clone(), sample, stops_at_first_kill: narrowing.first_kill, unread };
        Ok(Choice { listed, extent })
    }

    /// Those that get cells.
    pub fn chosen<'c>(&'c self, catalogue: &'c Catalogue) -> impl Iterator<Item = &'c Mutant> {
        self.listed(catalogue).filter(|(_, is_ignored)| !is_ignored).map(|(mutant, _)| mutant)
    }

    /// Those that the results name, each with whether it is ignored.
    pub fn listed<'c>(&'c self, catalogue: &'c Catalogue) -> impl Iterator<Item = (&'c Mutant, bool)> {
        self.listed.iter().map(|&(index, is_ignored)| (&catalogue.mutants[index], is_ignored))
    }
}

/// Refuses an `[[operator]]` whose pattern or replacement is no code.
pub fn check_operators(experiment: &Experiment) -> Result<()> {
    for (index, operator) in experiment.subjects[0].users_operators.iter().enumerate() {
        users::check(operator).map_err(|users::Flaw { replacement, problem, help }| {
            let origin = experiment.origin.key("operator").item(index);
            let origin = replacement.map_or(origin.key("pattern"), |index| origin.key("replacements").item(index));
            origin.error(problem, help)
        })?;
    }
    Ok(())
}

fn warn_of_idle_operators(bench: &Bench, catalogue: &Catalogue) {
    for defined in &bench.subject.users_operators {
        let operator = Operator::Users(defined.name);
        if bench.subject.operators.contains(&operator) && catalogue.mutants.iter().all(|it| it.operator != operator) {
            bench.warn(format!("the operator `{operator}` makes no mutant: nothing matches `{}`", defined.pattern));
        }
    }
}
