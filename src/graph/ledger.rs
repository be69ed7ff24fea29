//! Results that are too many and too small to be tasks of their own, stored a batch at a time.
//!
//! Each item has its own key and its own reads, so it stays valid however later runs cut their batches.

use super::{Make, Recipe};
use crate::digest::Digest;
use crate::error::Result;
use crate::profile::timed;
use crate::store::Read;
use fixedbitset::FixedBitSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
struct Batch<T> {
    reads: Vec<Read>,
    /// Each item's key, its reads as positions in the list above, and its value.
    items: Vec<(Digest, Vec<u32>, T)>,
}

pub struct Item<T> {
    pub key: Digest,
    pub reads: Vec<Arc<Read>>,
    pub value: T,
}

pub struct Ledger<'a> {
    make: &'a Make<'a>,
    pub name: String,
    pub key: Digest,
    /// How the recipe differs from the last run's, if there was one.
    changes: Option<Vec<String>>,
    /// For each item that was stored and no longer holds, what changed.
    outdated: HashMap<Digest, BTreeSet<String>>,
}

impl<'a> Ledger<'a> {
    /// Gives `found` every stored item that is `wanted` and still holds.
    pub fn open<T: DeserializeOwned>(
        make: &'a Make<'a>,
        name: &str,
        recipe: Recipe,
        wanted: impl Fn(Digest) -> bool,
        found: impl FnMut(Item<T>),
    ) -> Ledger<'a> {
        let key = recipe.key();
        let outdated = timed(format_args!("look up {name}"), || Ledger::read(make, key, wanted, found));
        Ledger { make, name: name.to_owned(), key, changes: make.remember(name, recipe), outdated }
    }

    /// The same for the ledger with this key, to which nothing is to be added. Returns what no longer holds, and why.
    pub fn read<T: DeserializeOwned>(
        make: &Make,
        key: Digest,
        wanted: impl Fn(Digest) -> bool,
        mut found: impl FnMut(Item<T>),
    ) -> HashMap<Digest, BTreeSet<String>> {
        let mut outdated: HashMap<Digest, BTreeSet<String>> = HashMap::new();
        for (id, Batch::<T> { reads, items }) in make.store.records(key) {
            let changes: Vec<Option<String>> = reads.iter().map(|read| make.change_in(read)).collect();
            let reads: Vec<Arc<Read>> = reads.into_iter().map(Arc::new).collect();
            let mut used: Option<FixedBitSet> = None;
            for (item, positions, value) in items.into_iter().filter(|(item, ..)| wanted(*item)) {
                let changed: BTreeSet<String> =
                    positions.iter().filter_map(|&position| changes[position as usize].clone()).collect();
                if changed.is_empty() {
                    used.get_or_insert_with(|| FixedBitSet::with_capacity(reads.len()))
                        .extend(positions.iter().map(|&it| it as usize));
                    found(Item {
                        key: item,
                        value,
                        reads: positions.iter().map(|&position| reads[position as usize].clone()).collect(),
                    });
                } else if outdated.get(&item).is_none_or(|other| changed.len() < other.len()) {
                    outdated.insert(item, changed);
                }
            }
            if let Some(used) = used {
                make.uses(id, &[]);
                make.inputs.uses(used.ones().map(|position| &reads[position].access));
            }
        }
        outdated
    }

    /// What changed, so that an item is not there. Nothing if the item itself is new.
    pub fn why_missing(&self, item: Digest) -> Vec<String> {
        match (self.outdated.get(&item), &self.changes) {
            (Some(changed), _) => changed.iter().cloned().collect(),
            (None, Some(changes)) => changes.clone(),
            (None, None) => vec![super::NEVER_RUN.to_owned()],
        }
    }

    pub fn add<T: Serialize>(&self, entries: &[Item<T>]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut positions: HashMap<&Read, u32> = HashMap::new();
        let mut batch = Batch { reads: Vec::new(), items: Vec::new() };
        for Item { key, reads, value } in entries {
            let position = |read| {
                *positions.entry(read).or_insert_with(|| {
                    batch.reads.push(Read::clone(read));
                    batch.reads.len() as u32 - 1
                })
            };
            let own = reads.iter().map(Arc::as_ref).map(position).collect();
            batch.items.push((*key, own, value));
        }
        self.make.uses(self.make.store.put_record(self.key, &batch)?, &[]);
        self.make.inputs.uses(batch.reads.iter().map(|read| &read.access));
        Ok(())
    }
}
