//! What a shared cache held when it was last listed, and which pack has each entry.

use super::pack::{Entry, Name, Slot};
use crate::digest::Digest;
use crate::store::RecordId;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub struct Pack {
    pub name: Name,
    /// Its copy on this machine, once that was wanted.
    pub copy: OnceLock<Option<PathBuf>>,
    /// It is damaged or gone, so what it had must be shared again.
    pub is_lost: AtomicBool,
}

#[derive(Default)]
pub struct Catalogue(BTreeMap<Entry, Vec<(Arc<Pack>, Slot)>>);

impl Catalogue {
    pub fn add(&mut self, name: Name, slots: Vec<Slot>) {
        let pack = Arc::new(Pack { name, copy: OnceLock::new(), is_lost: false.into() });
        slots.into_iter().for_each(|slot| self.0.entry(slot.entry).or_default().push((pack.clone(), slot)));
    }

    /// Those that are here already come first.
    pub fn places(&self, entry: Entry) -> Vec<(Arc<Pack>, Slot)> {
        let mut places = self.0.get(&entry).cloned().unwrap_or_default();
        places.sort_by_cached_key(|(pack, _)| pack.copy.get().is_none());
        places
    }

    pub fn has(&self, entry: Entry) -> bool {
        self.0.get(&entry).is_some_and(|places| places.iter().any(|(pack, _)| !pack.is_lost.load(Ordering::Relaxed)))
    }

    pub fn records(&self, key: Digest) -> impl Iterator<Item = RecordId> {
        let of_key = move |(entry, _): (&Entry, _)| match entry {
            Entry::Record(id) if id.key == key => Some(*id),
            _ => None,
        };
        self.0.range(Entry::Record(RecordId { key, content: Digest::default() })..).map_while(of_key)
    }
}
