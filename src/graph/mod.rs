//! The make: finds a task's result by its key, or computes and stores it, and can say why.
//!
//! A result is good while its recipe is the same and all that it read is unchanged. Recipes are made
//! of earlier tasks' *results*, so a task whose result comes out the same stops a change there.

mod ledger;
mod recipe;
pub mod slurm;
mod tasks;

pub use ledger::{Item, Ledger};
pub use recipe::Recipe;
pub use tasks::{State, TaskGraph};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::sandbox::{Access, check_interrupt};
use crate::store::{Inputs, Read, RecordId, Store, Stored, Sweep, Usage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

const NEVER_RUN: &str = "it has not run yet";
const JOURNAL_SUFFIX: &str = ".journal";

/// What a run did: its recipes explain the next run, and its usage guides garbage collection.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    recipes: BTreeMap<String, Recipe>,
    usage: Usage,
}

/// A task's result, with what it read beyond its recipe and the artifacts that it refers to.
pub struct Made<T> {
    pub value: T,
    pub accesses: Vec<Access>,
    pub blobs: Vec<Digest>,
}

impl<T> From<T> for Made<T> {
    fn from(value: T) -> Made<T> {
        Made { value, accesses: Vec::new(), blobs: Vec::new() }
    }
}

#[derive(Serialize, Deserialize)]
struct Record<T> {
    reads: Vec<Read>,
    blobs: Vec<Digest>,
    value: T,
}

/// How a task appears in the graph.
#[derive(Clone, Copy)]
pub enum Name<'a> {
    /// Only looks at the sources. A dry run does it too, to learn whether an edit matters.
    Survey(&'a str),
    /// A survey that belongs to a group.
    Glance(&'a str),
    /// One of a group, which is explained as a whole by the recipe remembered under its name.
    Member(&'a str),
}

pub struct Make<'a> {
    pub store: &'a Store,
    pub inputs: &'a Inputs<'a>,
    pub dry: bool,
    name: String,
    last: Journal,
    journal: Mutex<Journal>,
    graph: Mutex<TaskGraph>,
    finished: AtomicBool,
}

impl<'a> Make<'a> {
    pub fn new(store: &'a Store, inputs: &'a Inputs<'a>, name: &str, dry: bool) -> Make<'a> {
        let last = store.note(&format!("{name}{JOURNAL_SUFFIX}")).unwrap_or_default();
        Make {
            store,
            inputs,
            dry,
            name: name.to_owned(),
            last,
            journal: Mutex::default(),
            graph: Mutex::default(),
            finished: false.into(),
        }
    }

    /// Goes on with the same run on other inputs.
    pub fn moved_to<'b>(self, inputs: &'b Inputs<'b>) -> Make<'b>
    where
        'a: 'b,
    {
        Make { inputs, ..self }
    }

    pub fn task<T: Serialize + DeserializeOwned>(
        &self,
        name: Name,
        recipe: Recipe,
        compute: impl FnOnce() -> Result<Made<T>>,
    ) -> Result<T> {
        self.task_with_reads(name, recipe, compute).map(|(value, _)| value)
    }

    /// Also gives what the result depends on beyond its recipe.
    pub fn task_with_reads<T: Serialize + DeserializeOwned>(
        &self,
        name: Name,
        recipe: Recipe,
        compute: impl FnOnce() -> Result<Made<T>>,
    ) -> Result<(T, Vec<Read>)> {
        check_interrupt()?;
        let key = recipe.key();
        let (label, changes) = match name {
            Name::Survey(label) => (label, self.remember(label, recipe)),
            Name::Glance(label) | Name::Member(label) => (label, self.changes(label)),
        };
        let mut outdated = None;
        for (id, record) in self.store.records::<Record<T>>(key) {
            let changed: Vec<String> = record.reads.iter().filter_map(|read| self.change_in(read)).collect();
            if changed.is_empty() && record.blobs.iter().all(|&blob| self.store.has_blob(blob)) {
                self.uses(id, &record.blobs);
                self.inputs.uses(record.reads.iter().map(|read| &read.access));
                self.mark(label, State::Cached, Vec::new());
                return Ok((record.value, record.reads));
            }
            if outdated.is_none() || self.last.usage.records.contains(&id) {
                outdated = Some(changed);
            }
        }
        let mut reasons = outdated.or(changes).unwrap_or_else(|| vec![NEVER_RUN.to_owned()]);
        if reasons.is_empty() {
            reasons.push("it is not in the cache".to_owned());
        }
        let is_put_off = self.dry && matches!(name, Name::Member(_));
        self.mark(label, if is_put_off { State::Stale } else { State::Computed }, reasons);
        if is_put_off {
            return Err(Error::Pending);
        }
        let Made { value, accesses, blobs } = crate::profile::timed(label, compute)?;
        self.inputs.uses(&accesses);
        let record = Record { reads: self.inputs.record(accesses), blobs, value };
        // A dry run stores nothing, so that asking twice gives the same answer.
        if !self.dry {
            self.uses(self.store.put_record(key, &record)?, &record.blobs);
        }
        Ok((record.value, record.reads))
    }

    /// A note that an earlier run of this subject has left.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.store.note(&format!("{}.{name}", self.name))
    }

    pub fn put_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.store.put_note(&format!("{}.{name}", self.name), value)
    }

    pub fn declare(&self, name: &str, after: &[impl AsRef<str>]) {
        self.graph.lock().unwrap().declare(name, after);
    }

    pub fn mark(&self, name: &str, state: State, reasons: Vec<String>) {
        self.graph.lock().unwrap().mark(name, state, reasons);
    }

    pub fn graph(&self) -> TaskGraph {
        self.graph.lock().unwrap().clone()
    }

    /// Says that this run has used all that its results need.
    pub fn finish(&self) {
        self.finished.store(true, Ordering::Relaxed);
    }

    /// Records this run. One that did not finish adds to the last record, and so loses nothing to `cache gc`.
    pub fn save_journal(&self) -> Result<()> {
        let mut journal = self.journal.lock().unwrap();
        if !self.finished.load(Ordering::Relaxed) {
            journal.recipes.extend(self.last.recipes.clone());
            journal.usage.records.extend(&self.last.usage.records);
            journal.usage.blobs.extend(&self.last.usage.blobs);
        }
        self.store.put_note(&format!("{}{JOURNAL_SUFFIX}", self.name), &*journal)
    }

    /// Notes a recipe for the next run, and returns how it differs from the last run's.
    pub fn remember(&self, name: &str, recipe: Recipe) -> Option<Vec<String>> {
        self.journal.lock().unwrap().recipes.insert(name.to_owned(), recipe);
        self.changes(name)
    }

    fn changes(&self, name: &str) -> Option<Vec<String>> {
        Some(self.journal.lock().unwrap().recipes.get(name)?.changes_since(self.last.recipes.get(name)?))
    }

    fn change_in(&self, read: &Read) -> Option<String> {
        (!self.inputs.still_holds(read)).then(|| format!("{} changed", self.inputs.describe(&read.access)))
    }

    fn uses(&self, record: RecordId, blobs: &[Digest]) {
        if !self.dry {
            self.store.offer(blobs.iter().copied().map(Stored::Blob).chain([Stored::Record(record)]));
        }
        let usage = &mut self.journal.lock().unwrap().usage;
        usage.records.insert(record);
        usage.blobs.extend(blobs);
    }
}

/// What the latest run under this name used. Nothing if there was none.
pub fn usage_of(store: &Store, name: &str) -> Option<Usage> {
    store.note::<Journal>(&format!("{name}{JOURNAL_SUFFIX}")).map(|journal| journal.usage)
}

/// Keeps what the latest run under each wanted name used, and removes the rest.
pub fn collect_garbage(store: &Store, wanted: impl Fn(&str) -> bool) -> Result<Sweep> {
    let mut used = Usage::default();
    for note in store.note_names() {
        let Some((name, _)) = note.rsplit_once('.') else { continue };
        if !wanted(name) {
            store.remove_note(&note)?;
        } else if let Some(journal) = store.note::<Journal>(&note).filter(|_| note.ends_with(JOURNAL_SUFFIX)) {
            used.records.extend(journal.usage.records);
            used.blobs.extend(journal.usage.blobs);
        }
    }
    store.collect_garbage(&used)
}
