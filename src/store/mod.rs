//! The cache: content-addressed artifacts, task results, and the frozen inputs that tasks read.
//!
//! Every file is checked against its hash when it is read, so one that is damaged or half written
//! counts as absent. That is also why nothing here needs `fsync`.

mod glob;
mod inputs;
mod scan;
mod snapshot;
mod stamps;
mod upkeep;

pub use glob::{Globs, Part};
pub use inputs::{Inputs, Read};
pub use scan::{RESULTS_MARKER, Selection};
pub use snapshot::{Entry, Snapshot};
pub use upkeep::{Sweep, Usage};

use crate::digest::{Digest, encode};
use crate::error::{Doing, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stamps::Stamps;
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
        let mut store = Store { root, stamps: Stamps::default(), _lock: lock };
        store.stamps = Stamps::from(store.note::<stamps::Table>("stamps").unwrap_or_default());
        Ok(store)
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
        self.digest_file(&self.blobs().join(digest.to_string())).is_ok_and(|found| found == digest)
    }

    pub fn blob(&self, digest: Digest) -> Result<Vec<u8>> {
        let bytes = fs::read(self.blobs().join(digest.to_string())).doing(|| "read from the cache")?;
        if Digest::of_bytes(&bytes) == digest {
            Ok(bytes)
        } else {
            Err(Error::Setup("the cache changed during the run".into()))
        }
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
        let mut ids = self.record_ids(key);
        ids.sort();
        ids.into_iter().filter_map(|id| Some((id, unpack(id.key, &self.record_bytes(id)?)?)))
    }

    /// A small named value that is replaced, not added to.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        unpack(Digest::of(name), &checked_note(&self.root.join("notes").join(name))?)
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
        let body = pack(Digest::of(name), value);
        self.write(&self.root.join("notes").join(name), &[encode(&Digest::of_bytes(&body)), body].concat())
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

    fn record_bytes(&self, id: RecordId) -> Option<Vec<u8>> {
        fs::read(self.record_path(id)).ok().filter(|bytes| Digest::of_bytes(bytes) == id.content)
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
