//! Remembers files' hashes by inode, size, mtime and ctime. No user can put a ctime back.

use crate::digest::Digest;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    file: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    fn of(it: &Metadata) -> Stamp {
        let (modified, changed) = ((it.mtime(), it.mtime_nsec()), (it.ctime(), it.ctime_nsec()));
        Stamp { file: (it.dev(), it.ino()), size: it.size(), modified, changed }
    }
}

pub fn change_time(metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

pub type Table = Vec<(Stamp, Digest)>;

#[derive(Default)]
pub struct Stamps(Mutex<State>);

#[derive(Default)]
struct State {
    /// With whether this run has used each.
    known: HashMap<Stamp, (Digest, bool)>,
    learnt: bool,
}

impl From<Table> for Stamps {
    fn from(table: Table) -> Stamps {
        let known = table.into_iter().map(|(stamp, digest)| (stamp, (digest, false))).collect();
        Stamps(Mutex::new(State { known, learnt: false }))
    }
}

impl Stamps {
    pub fn digest(&self, path: &Path, metadata: &Metadata) -> io::Result<Digest> {
        let stamp = Stamp::of(metadata);
        if let Some((digest, used)) = self.0.lock().unwrap().known.get_mut(&stamp) {
            *used = true;
            return Ok(*digest);
        }
        // A file written within the file system's last tick could be written again unnoticed.
        let tick = Duration::from_millis(if metadata.ctime_nsec() == 0 { 2000 } else { 20 });
        let settled = change_time(metadata) + tick < SystemTime::now();
        let file = File::open(path)?;
        let digest = Digest::of_reader(&file)?;
        if settled && Stamp::of(&file.metadata()?) == stamp {
            let mut state = self.0.lock().unwrap();
            state.known.insert(stamp, (digest, true));
            state.learnt = true;
        }
        Ok(digest)
    }

    /// Nothing if nothing is new. Unused stamps may be another subject's, so they stay until they pile up.
    pub fn to_save(&self) -> Option<Table> {
        let state = self.0.lock().unwrap();
        let used = state.known.values().filter(|(_, used)| *used).count();
        let crowded = state.known.len() > 4 * used + 50_000;
        let kept = state.known.iter().filter(|(_, (_, used))| *used || !crowded);
        state.learnt.then(|| kept.map(|(stamp, (digest, _))| (*stamp, *digest)).collect())
    }
}
