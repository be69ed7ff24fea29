//! The cache: content-addressed artifacts, task results, and the frozen inputs that tasks read.
//!
//! Every file is checked against its hash when it is read, so one that is damaged or half written
//! counts as absent. That is also why nothing here needs `fsync`.

mod footprint;
mod glob;
mod inputs;
mod scan;
mod shared;
mod snapshot;
mod stamps;
mod upkeep;

pub use footprint::Use;
pub use glob::{Globs, Part};
pub use inputs::{Inputs, Read};
pub use scan::{ARTIFACT_MARK, RESULTS_MARKER, SHARED_FOLDER, Selection, is_artifact};
pub use shared::{Entry as Stored, Location, Sharing, Sibling};
pub use snapshot::{Entry, Snapshot};
pub use upkeep::{Sweep, Usage};

use crate::digest::{Digest, encode};
use crate::error::{Doing, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shared::Shared;
use stamps::Stamps;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Each layout has a folder of its own, so no release misreads another's cache.
const FORMAT: &str = "v1";

/// One stored result of a task. A key has several when the task read different files each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId {
    key: Digest,
    content: Digest,
}

pub struct Store {
    root: PathBuf,
    stamps: Stamps,
    shared: Option<Shared>,
    _lock: File,
}

impl Store {
    /// Waits, after calling `waiting`, while another mutmake has the cache.
    pub fn open(folder: &Path, waiting: impl FnOnce()) -> Result<Store> {
        let opening = || format!("open the cache {}", folder.display());
        let is_new = !folder.exists();
        fs::create_dir_all(folder.join(FORMAT)).doing(opening)?;
        let root = folder.join(FORMAT).canonicalize().doing(opening)?;
        let lock = File::create(root.join("lock")).doing(opening)?;
        wait_for_lock(&lock, waiting)?;
        if is_new {
            fs::write(folder.join(".gitignore"), "*\n").doing(opening)?;
        }
        let _ = fs::remove_dir_all(root.join("tmp"));
        for part in ["tmp", "blobs", "tasks", "notes", "trees"] {
            fs::create_dir_all(root.join(part)).doing(opening)?;
        }
        let mut store = Store { root, stamps: Stamps::default(), shared: None, _lock: lock };
        store.stamps = Stamps::from(store.note::<stamps::Table>("stamps").unwrap_or_default());
        Ok(store)
    }

    pub fn share_through(&mut self, sharing: Sharing) {
        self.shared = Some(Shared::new(sharing, &self.root));
    }

    /// Whether a later release keeps entries beside ours.
    pub fn has_newer_neighbour(&self) -> bool {
        let number = |name: &str| name.strip_prefix('v')?.parse::<u32>().ok();
        names_in(self.root.parent().unwrap_or(&self.root)).iter().any(|name| number(name) > number(FORMAT))
    }

    /// The cache's own folder, which is never an input.
    pub fn folder(&self) -> &Path {
        &self.root
    }

    pub fn blobs(&self) -> PathBuf {
        self.root.join("blobs")
    }

    pub fn put_blob(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of_bytes(bytes);
        self.write(&self.blobs().join(digest.to_string()), bytes)?;
        Ok(digest)
    }

    pub fn has_blob(&self, digest: Digest) -> bool {
        let blob = Stored::Blob(digest);
        self.digest_file(&self.path_of(blob)).is_ok_and(|found| found == digest) || self.take_in(blob).is_some()
    }

    pub fn blob(&self, digest: Digest) -> Result<Vec<u8>> {
        self.entry(Stored::Blob(digest)).ok_or_else(|| Error::Setup("the cache changed during the run".into()))
    }

    pub fn put_record(&self, key: Digest, value: &impl Serialize) -> Result<RecordId> {
        let bytes = pack(key, value);
        let id = RecordId { key, content: Digest::of_bytes(&bytes) };
        let path = self.record_path(id);
        fs::create_dir_all(self.key_folder(key)).doing(|| self.writing())?;
        self.write(&path, &bytes).map(|()| id)
    }

    /// The intact records of a key, in a fixed order.
    pub fn records<T: DeserializeOwned>(&self, key: Digest) -> impl Iterator<Item = (RecordId, T)> {
        let mut ids = BTreeSet::from_iter(self.record_ids(key));
        ids.extend(self.shared.iter().flat_map(|shared| shared.records(key)));
        ids.into_iter().filter_map(|id| Some((id, unpack(id.key, &self.entry(Stored::Record(id))?)?)))
    }

    /// A small named value that is replaced, not added to.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        unpack(note_key(name), &checked_note(&self.root.join("notes").join(name))?)
    }

    /// Changes whenever the note does. It is quick, and does not show that the note is intact.
    pub fn note_stamp(&self, name: &str) -> Option<Digest> {
        let mut head = [0; size_of::<Digest>()];
        File::open(self.root.join("notes").join(name))
            .and_then(|mut file| io::Read::read_exact(&mut file, &mut head))
            .ok()?;
        postcard::from_bytes(&head).ok()
    }

    pub fn put_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let body = pack(note_key(name), value);
        self.write(&self.root.join("notes").join(name), &[encode(&Digest::of_bytes(&body)), body].concat())
    }

    /// A note as it is stored, to be [put](Store::put_stored_note) into another cache.
    pub fn stored_note(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.root.join("notes").join(name)).ok()
    }

    pub fn put_stored_note(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(&self.root.join("notes").join(name), bytes)
    }

    pub fn note_names(&self) -> Vec<String> {
        names_in(&self.root.join("notes"))
    }

    /// Reads the file only if it may have changed since it was last hashed.
    pub fn digest_file(&self, path: &Path) -> io::Result<Digest> {
        self.stamps.digest(path, &fs::metadata(path)?)
    }

    /// Keeps what was learnt about unchanged files for the next run.
    pub fn save_stamps(&self) -> Result<()> {
        self.stamps.to_save().map_or(Ok(()), |table| self.put_note("stamps", &table))
    }

    fn key_folder(&self, key: Digest) -> PathBuf {
        self.root.join("tasks").join(key.to_string())
    }

    fn record_path(&self, id: RecordId) -> PathBuf {
        self.key_folder(id.key).join(id.content.to_string())
    }

    fn record_ids(&self, key: Digest) -> Vec<RecordId> {
        digests_in(&self.key_folder(key)).map(|content| RecordId { key, content }).collect()
    }

    pub fn path_of(&self, entry: Stored) -> PathBuf {
        match entry {
            Stored::Blob(digest) => self.blobs().join(digest.to_string()),
            Stored::Record(id) => self.record_path(id),
        }
    }

    pub fn size_of(&self, entry: Stored) -> u64 {
        fs::metadata(self.path_of(entry)).map_or(0, |it| it.len())
    }

    fn entry(&self, entry: Stored) -> Option<Vec<u8>> {
        self.local(entry).or_else(|| self.take_in(entry))
    }

    fn local(&self, entry: Stored) -> Option<Vec<u8>> {
        fs::read(self.path_of(entry)).ok().filter(|bytes| Digest::of_bytes(bytes) == entry.digest())
    }

    /// From the shared cache.
    fn take_in(&self, entry: Stored) -> Option<Vec<u8>> {
        let (bytes, path) = (self.shared.as_ref()?.fetch(entry)?, self.path_of(entry));
        fs::create_dir_all(path.parent()?).ok()?;
        self.write(&path, &bytes).ok().map(|()| bytes)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        replace_file(path, &self.root.join("tmp"), |file| file.write_all(bytes)).doing(|| self.writing())
    }

    fn writing(&self) -> String {
        format!("write to the cache {}", self.root.display())
    }
}

/// Writes a file in `staging` and then moves it into place, so that it is never seen half written.
pub fn replace_file(path: &Path, staging: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mut file = tempfile::Builder::new()
        .prefix(".partial-")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(staging)?;
    write(file.as_file_mut())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// The lock ends with its process, however that ends.
pub fn wait_for_lock(file: &File, waiting: impl FnOnce()) -> Result<()> {
    let mut waiting = Some(waiting);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error).doing(|| "take a lock"),
            Err(TryLockError::WouldBlock) => waiting.take().map_or((), |tell| tell()),
        }
        crate::sandbox::check_interrupt()?;
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The number in a marker's line `format = 1`.
pub fn format_in(marker: &str) -> Option<u32> {
    marker.lines().find_map(|line| line.strip_prefix("format = ")?.trim().parse().ok())
}

/// Another release's note counts as absent, since its type may differ.
fn note_key(name: &str) -> Digest {
    Digest::of(&(name, env!("CARGO_PKG_VERSION")))
}

/// The key goes in too, so that a record is worthless under any other.
fn pack(key: Digest, value: &impl Serialize) -> Vec<u8> {
    lz4_flex::compress_prepend_size(&encode(&(key, value)))
}

fn unpack<T: DeserializeOwned>(key: Digest, bytes: &[u8]) -> Option<T> {
    let (stored_key, value): (Digest, T) =
        postcard::from_bytes(&lz4_flex::decompress_size_prepended(bytes).ok()?).ok()?;
    (stored_key == key).then_some(value)
}

fn checked_note(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let (digest, body) = postcard::take_from_bytes::<Digest>(&bytes).ok()?;
    (Digest::of_bytes(body) == digest).then(|| body.to_vec())
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

fn digests_in(folder: &Path) -> impl Iterator<Item = Digest> + use<> {
    names_in(folder).into_iter().filter_map(|name| Digest::from_hex(&name))
}
