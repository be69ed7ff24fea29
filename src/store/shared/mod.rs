//! A cache that several machines share, behind the local one.
//!
//! Writers only add packs, which are named by their content, so they need no lock. Nothing here can fail a run: any
//! trouble is noted once, and the entries count as absent.

mod catalogue;
mod location;
mod outbox;
mod pack;
mod remote;

pub use location::Location;
pub use pack::{Entry, Sibling};

use super::{RecordId, Store};
use crate::digest::Digest;
use catalogue::{Catalogue, Pack};
use outbox::Outbox;
use pack::{Name, Slot};
use remote::{Answer, Remote};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
/// A release uses none of another's entries, so each has a folder that can be deleted by itself.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const REQUESTS_AT_ONCE: usize = 16;

pub struct Sharing {
    pub location: Location,
    pub is_read_only: bool,
    pub sibling: Option<Sibling>,
}

pub(super) struct Shared {
    sharing: Sharing,
    /// Keeps the indexes between runs, and the packs during one.
    indexes: PathBuf,
    copies: PathBuf,
    connection: OnceLock<Option<Connection>>,
    outbox: Mutex<Outbox>,
    can_read: AtomicBool,
    can_write: AtomicBool,
    has_sent: AtomicBool,
    trouble: OnceLock<String>,
}

struct Connection {
    remote: Remote,
    catalogue: Catalogue,
    is_marked: AtomicBool,
}

impl Shared {
    pub fn new(sharing: Sharing, root: &Path) -> Shared {
        Shared {
            can_read: true.into(),
            can_write: (!sharing.is_read_only).into(),
            sharing,
            indexes: root.join("indexes"),
            copies: root.join("tmp/packs"),
            connection: OnceLock::new(),
            outbox: Mutex::new(Outbox::new()),
            has_sent: false.into(),
            trouble: OnceLock::new(),
        }
    }

    pub fn records(&self, key: Digest) -> impl Iterator<Item = RecordId> {
        self.connection().into_iter().flat_map(move |it| it.catalogue.records(key))
    }

    /// Its bytes, checked against its hash.
    pub fn fetch(&self, entry: Entry) -> Option<Vec<u8>> {
        let Connection { remote, catalogue, .. } = self.connection()?;
        catalogue.places(entry).iter().find_map(|(pack, slot)| {
            let copy = pack.copy.get_or_init(|| self.download(remote, pack)).as_ref()?;
            let mut bytes = vec![0; slot.length as usize];
            File::open(copy).ok()?.read_exact_at(&mut bytes, pack.name.index_length + slot.start).ok()?;
            slot.unpack(&bytes).or_else(|| {
                if !pack.is_lost.swap(true, Relaxed) {
                    self.discard(remote, pack.name);
                }
                None
            })
        })
    }

    fn connection(&self) -> Option<&Connection> {
        self.connection.get_or_init(|| self.connect().map_err(|cause| self.give_up(&cause)).ok()).as_ref()
    }

    fn connect(&self) -> Answer<Connection> {
        let remote = Remote::open(&self.sharing.location)?;
        let marker = remote.get(FORMAT_FILE, true)?;
        let format = marker.as_ref().and_then(|text| super::format_in(&String::from_utf8_lossy(text)));
        if let Some(newer) = format.filter(|&format| format > FORMAT) {
            return Err(format!("a newer mutmake wrote it, in format {newer}"));
        } else if marker.is_none() && self.sharing.is_read_only {
            return Err("nothing has been shared there".to_owned());
        }
        let is_of_a_sibling = |name: &Name| {
            name.writer.zip(self.sharing.sibling).is_some_and(|(other, own)| other.family == own.family && other != own)
        };
        let listed = remote.list(RELEASE)?.into_iter().filter_map(|(name, size)| Some((Name::parse(&name)?, size)));
        let packs = Vec::from_iter(listed.filter(|(name, _)| !is_of_a_sibling(name)));
        let _ = [&self.indexes, &self.copies].map(fs::create_dir_all);
        let slots_of = |some: &[(Name, u64)]| -> Answer<Vec<_>> {
            some.iter().map(|&(name, size)| Ok((name, self.slots(&remote, name, size)?))).collect()
        };
        let mut catalogue = Catalogue::default();
        // Not on the workers, which may all be waiting for this.
        std::thread::scope(|scope| {
            let parts = packs.chunks(packs.len().div_ceil(REQUESTS_AT_ONCE).max(1));
            Vec::from_iter(parts.map(|some| scope.spawn(|| slots_of(some)))).into_iter().try_for_each(|reader| {
                let read = reader.join().expect("a reader does not panic")?;
                read.into_iter().for_each(|(name, slots)| catalogue.add(name, slots));
                Answer::Ok(())
            })
        })?;
        Ok(Connection { remote, catalogue, is_marked: format.is_some().into() })
    }

    /// None if the pack is damaged or gone.
    fn slots(&self, remote: &Remote, name: Name, size: u64) -> Answer<Vec<Slot>> {
        let kept = self.indexes.join(name.index.to_string());
        if let Some(slots) = fs::read(&kept).ok().and_then(|index| name.slots(&index, size)) {
            return Ok(slots);
        }
        let is_there = (1..=size).contains(&name.index_length);
        let index = if is_there { remote.start_of(&object(name), name.index_length)? } else { Some(Vec::new()) };
        let Some(index) = index else { return Ok(Vec::new()) };
        let _ = fs::write(kept, &index);
        Ok(name.slots(&index, size).unwrap_or_else(|| {
            self.discard(remote, name);
            Vec::new()
        }))
    }

    fn download(&self, remote: &Remote, pack: &Pack) -> Option<PathBuf> {
        self.can_read.load(Relaxed).then_some(())?;
        let bytes = remote.get(&object(pack.name), false).map_err(|cause| self.give_up(&cause)).ok()?;
        pack.is_lost.fetch_or(bytes.is_none(), Relaxed);
        let copy = self.copies.join(pack.name.to_string());
        fs::write(&copy, bytes?).map_err(|cause| self.give_up(&format!("cannot keep a copy: {cause}"))).ok()?;
        Some(copy)
    }

    /// Else every later run would meet the damage again.
    fn discard(&self, remote: &Remote, name: Name) {
        self.note("has damaged entries, which are computed again".to_owned());
        if self.can_write.load(Relaxed) {
            let _ = remote.remove(&object(name));
        }
    }

    fn send(&self, store: &Store, entries: Vec<Entry>) {
        let intact = entries.into_iter().filter_map(|entry| Some((entry, store.local(entry)?)));
        let Some((name, bytes)) = pack::assemble(intact, self.sharing.sibling) else { return };
        let Some(Connection { remote, is_marked, .. }) = self.connection() else { return };
        let mark = || remote.put(FORMAT_FILE, format!("A shared cache of mutmake.\nformat = {FORMAT}\n").into_bytes());
        let marked = if is_marked.swap(true, Relaxed) { Ok(()) } else { mark() };
        match marked.and_then(|()| remote.put(&object(name), bytes)) {
            Ok(()) => self.has_sent.store(true, Relaxed),
            Err(cause) => {
                self.can_write.store(false, Relaxed);
                self.note(format!("cannot be written, so it is only read: {cause}"));
            }
        }
    }

    fn give_up(&self, cause: &str) {
        self.can_read.store(false, Relaxed);
        self.can_write.store(false, Relaxed);
        if crate::sandbox::check_interrupt().is_ok() {
            self.note(format!("is not used: {cause}"));
        }
    }

    fn note(&self, trouble: String) {
        let _ = self.trouble.set(format!("the shared cache {} {trouble}", self.sharing.location));
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.copies);
    }
}

fn object(name: Name) -> String {
    format!("{RELEASE}/{name}")
}

impl Store {
    /// Shares those that the shared cache lacks, as soon as they are worth a pack.
    pub fn offer(&self, entries: impl IntoIterator<Item = Entry>) {
        let Some(shared) = &self.shared else { return };
        let Some(Connection { catalogue, .. }) = shared.connection() else { return };
        for entry in entries.into_iter().filter(|&entry| shared.can_write.load(Relaxed) && !catalogue.has(entry)) {
            let due = shared.outbox.lock().unwrap().add(entry, || self.size_of(entry));
            shared.send(self, due);
        }
    }

    /// Sends what waits.
    pub fn flush(&self) {
        for shared in self.shared.iter().filter(|shared| shared.can_write.load(Relaxed)) {
            let waiting = shared.outbox.lock().unwrap().take();
            shared.send(self, waiting);
        }
    }

    /// Whether all that was sent has arrived, and more can.
    pub fn can_share(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.connection().is_some() && shared.can_write.load(Relaxed))
    }

    /// Forgets the listing, so that what others have added since is seen.
    pub fn look_again(&mut self) {
        self.flush();
        self.shared.iter_mut().for_each(|shared| drop(shared.connection.take()));
    }

    pub fn sharing(&self) -> Option<&Sharing> {
        self.shared.as_ref().map(|shared| &shared.sharing)
    }

    pub fn has_sent_packs(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.has_sent.load(Relaxed))
    }

    /// The first thing that went wrong with the shared cache.
    pub fn trouble(&self) -> Option<&String> {
        self.shared.as_ref()?.trouble.get()
    }
}
