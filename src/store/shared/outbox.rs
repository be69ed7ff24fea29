//! Gathers entries until they are worth a pack.

use super::pack::Entry;
use std::collections::HashSet;
use std::time::{Duration, Instant};

const PACK_BYTES: u64 = 32 << 20;
const LEAST_WAIT: Duration = Duration::from_secs(30);

pub struct Outbox {
    /// All that has been put in, sent or not.
    known: HashSet<Entry>,
    waiting: Vec<Entry>,
    bytes: u64,
    began: Instant,
    due: Instant,
}

impl Outbox {
    pub fn new() -> Outbox {
        let began = Instant::now();
        Outbox { known: HashSet::new(), waiting: Vec::new(), bytes: 0, began, due: began + LEAST_WAIT }
    }

    /// Gives the entries of a pack when one is full or due.
    pub fn add(&mut self, entry: Entry, size: impl FnOnce() -> u64) -> Vec<Entry> {
        if self.known.insert(entry) {
            self.waiting.push(entry);
            self.bytes += size();
        }
        if self.bytes >= PACK_BYTES || Instant::now() >= self.due { self.take() } else { Vec::new() }
    }

    /// The waits grow with the run, so that a long one makes few packs and a lost machine costs a fifth of its work.
    pub fn take(&mut self) -> Vec<Entry> {
        (self.bytes, self.due) = (0, Instant::now() + LEAST_WAIT.max(self.began.elapsed() / 4));
        std::mem::take(&mut self.waiting)
    }
}
