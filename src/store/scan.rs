//! Takes a snapshot of the user's tree, and keeps a frozen copy of it for tasks to read.

use super::Store;
use super::glob::Globs;
use super::snapshot::{Entry, Snapshot};
use crate::bounds::{INPUT_BYTES, INPUT_FILES};
use crate::digest::Digest;
use crate::error::{Doing, Result};
use crate::paths::{as_path, bytes_of, join, normalised, relative, split};
use bstr::BString;
use rayon::prelude::*;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use walkdir::WalkDir;

/// Marks a folder as results that mutmake wrote.
pub const RESULTS_MARKER: &str = ".mutmake-results";
/// Holds all of a shared cache, within the folder or bucket that the user names.
pub const SHARED_FOLDER: &str = "mutmake-cache";
/// The comment in the gzip header of an artifact, which is ten bytes from its start.
pub const ARTIFACT_MARK: &[u8] = b"mutmake artifact";
const NEVER_INPUTS: [&str; 4] = [".git", ".mutmake", "mutmake.lock", SHARED_FOLDER];
const CMAKE_CACHE: &str = "CMakeCache.txt";
/// The mtime of every frozen file, since the real ones are in no key: 1 January 2000.
const FROZEN_AT: Duration = Duration::from_secs(946_684_800);

/// Which files make up a subject's inputs.
pub struct Selection {
    /// A canonical path.
    pub top: PathBuf,
    /// Where the subject's `dir` is below `top`.
    pub dir: BString,
    pub globs: Globs,
    pub excluded: Vec<PathBuf>,
    /// Whether to leave out what CMake has configured, which names the user's tree by absolute paths.
    pub without_configurations: bool,
}

struct Walk<'a> {
    selection: &'a Selection,
    snapshot: Snapshot,
    files: Vec<(BString, Metadata)>,
    bytes: u64,
    /// The outside folders that links have led into, so that a loop of them ends.
    entered: Vec<PathBuf>,
}

impl Walk<'_> {
    fn folder(&mut self, real: &Path, at: &[u8]) -> Result<()> {
        let Selection { globs, top, .. } = self.selection;
        let mut entries = WalkDir::new(real).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            // What we cannot read, a test cannot either.
            let Ok(entry) = entry else { continue };
            let path = join(at, &bytes_of(entry.path().strip_prefix(real).unwrap_or(entry.path())));
            let is_folder = entry.file_type().is_dir();
            let leads_on = || (is_folder || entry.file_type().is_symlink()) && globs.may_include_below(&path);
            let included = globs.includes(&path);
            if !(included || leads_on()) || self.is_never_input(entry.path(), is_folder) {
                if is_folder {
                    entries.skip_current_dir();
                }
            } else if entry.file_type().is_symlink() {
                self.link(entry.path(), path, included)?;
            } else if is_folder {
                if included {
                    self.insert(path, Entry::Folder);
                }
            } else if let Ok(metadata) = fs::symlink_metadata(entry.path()) {
                self.file(path, metadata)?;
            }
            let taken = (self.files.len() + self.snapshot.entries.len()) as u64;
            INPUT_FILES.check(taken, format_args!("the inputs in {} (name fewer with `inputs`)", top.display()))?;
        }
        Ok(())
    }

    fn is_never_input(&self, path: &Path, is_folder: bool) -> bool {
        let is_configuration = || {
            path.ends_with(CMAKE_CACHE)
                || is_folder && (path.ends_with("CMakeFiles") || path.join(CMAKE_CACHE).exists())
        };
        let is_apart = !self.selection.top.join(as_path(&self.selection.dir)).starts_with(path);
        if self.selection.without_configurations && is_apart && is_configuration() {
            return true;
        }
        // A compiler would take a precompiled header in place of the mutated one.
        path.extension().is_some_and(|extension| extension == "gch")
            || !is_folder && is_artifact(path)
            || path.file_name().is_some_and(|name| NEVER_INPUTS.iter().any(|never| name == *never))
            || is_folder
                && (self.selection.excluded.iter().any(|excluded| excluded == path)
                    || path.join(RESULTS_MARKER).exists()
                    || holds_only_a_shared_cache(path))
    }

    /// A link within the tree stays a link. What one points to outside is taken in as a copy.
    fn link(&mut self, link: &Path, path: BString, included: bool) -> Result<()> {
        let top = &self.selection.top;
        let Ok(target) = link.canonicalize() else {
            if let (true, Ok(dangling)) = (included, fs::read_link(link)) {
                self.insert(path, Entry::Link(bytes_of(dangling)));
            }
            return Ok(());
        };
        let is_input = |inside: &BString| inside.is_empty() || self.selection.globs.includes(inside);
        if let Some(inside) = target.strip_prefix(top).ok().map(bytes_of).filter(is_input) {
            let way = relative(split(&path).0, &inside);
            self.insert(path, Entry::Link(if way.is_empty() { ".".into() } else { way }));
        } else if !target.is_dir() {
            if let (true, Ok(metadata)) = (included, fs::metadata(&target)) {
                self.file(path, metadata)?;
            }
        } else if !top.starts_with(&target) && !self.entered.contains(&target) && !self.is_never_input(&target, true) {
            self.insert(path.clone(), Entry::Folder);
            self.entered.push(target.clone());
            self.folder(&target, &path)?;
            self.entered.pop();
        }
        Ok(())
    }

    fn file(&mut self, path: BString, metadata: Metadata) -> Result<()> {
        if metadata.is_file() {
            self.bytes += metadata.len();
            INPUT_BYTES.check(self.bytes, format_args!("the inputs up to {path} (name fewer with `inputs`)"))?;
            self.files.push((path, metadata));
        }
        Ok(())
    }

    fn insert(&mut self, path: BString, entry: Entry) {
        let parent = split(&path).0;
        if !parent.is_empty() && !self.snapshot.entries.contains_key(parent) {
            self.insert(parent.into(), Entry::Folder);
        }
        self.snapshot.entries.insert(path, entry);
    }
}

impl Store {
    pub fn snapshot(&self, selection: &Selection) -> Result<Snapshot> {
        let snapshot = Snapshot { dir: normalised(&selection.dir), ..Snapshot::default() };
        let mut walk = Walk { selection, snapshot, files: Vec::new(), bytes: 0, entered: Vec::new() };
        walk.folder(&selection.top, b"")?;
        if !selection.dir.is_empty() {
            walk.insert(selection.dir.clone(), Entry::Folder);
        }
        let hash = |(path, metadata): (BString, Metadata)| {
            let digest = self.stamps.digest(&selection.top.join(as_path(&path)), &metadata).ok()?;
            Some((path, Entry::File { digest, executable: metadata.permissions().mode() & 0o100 != 0 }))
        };
        let files: Vec<_> = std::mem::take(&mut walk.files).into_par_iter().filter_map(hash).collect();
        files.into_iter().for_each(|(path, entry)| walk.insert(path, entry));
        Ok(walk.snapshot)
    }

    /// Brings the frozen copy `name` in line with a tree, whose files are at their `origin`. A file that has changed
    /// since the snapshot is taken as it is now, and the snapshot is corrected: the two always agree.
    pub fn freeze(&self, name: &str, origin: impl Fn(&BString) -> PathBuf, snapshot: &mut Snapshot) -> Result<PathBuf> {
        let frozen = self.root.join("trees").join(name);
        fs::create_dir_all(&frozen).doing(|| self.writing())?;
        let mut missing = snapshot.entries.clone();
        let mut copies = WalkDir::new(&frozen).min_depth(1).into_iter();
        while let Some(copy) = copies.next() {
            let copy = copy.doing(|| self.writing())?;
            let path = bytes_of(copy.path().strip_prefix(&frozen).unwrap_or(copy.path()));
            if missing.get(&path).is_some_and(|wanted| self.holds(copy.path(), wanted).unwrap_or(false)) {
                missing.remove(&path);
            } else if copy.file_type().is_dir() {
                copies.skip_current_dir();
                fs::remove_dir_all(copy.path()).doing(|| self.writing())?;
            } else {
                fs::remove_file(copy.path()).doing(|| self.writing())?;
            }
        }
        for (path, mut entry) in missing {
            crate::sandbox::check_interrupt()?;
            match make_copy(&origin(&path), &frozen.join(as_path(&path)), &mut entry).doing(|| self.writing())? {
                true => snapshot.entries.insert(path, entry),
                false => snapshot.entries.remove(&path),
            };
        }
        for (path, _) in snapshot.entries.iter().filter(|(_, entry)| **entry == Entry::Folder) {
            let folder = File::open(frozen.join(as_path(path)));
            folder.and_then(|folder| folder.set_modified(UNIX_EPOCH + FROZEN_AT)).doing(|| self.writing())?;
        }
        Ok(frozen)
    }

    fn holds(&self, copy: &Path, wanted: &Entry) -> io::Result<bool> {
        let metadata = fs::symlink_metadata(copy)?;
        Ok(match wanted {
            Entry::Folder => metadata.is_dir(),
            Entry::Link(target) => fs::read_link(copy)? == as_path(target),
            Entry::File { digest, executable } => {
                metadata.is_file()
                    && metadata.permissions().mode() & 0o777 == mode(*executable)
                    && self.stamps.digest(copy, &metadata)? == *digest
            }
        })
    }
}

fn holds_only_a_shared_cache(folder: &Path) -> bool {
    folder.join(SHARED_FOLDER).exists() && fs::read_dir(folder).is_ok_and(|entries| entries.count() == 1)
}

pub fn is_artifact(path: &Path) -> bool {
    let mut head = [0; 10 + ARTIFACT_MARK.len()];
    path.extension().is_some_and(|extension| extension == "gz" || extension == "tgz")
        && path.is_file()
        && File::open(path).and_then(|mut file| io::Read::read_exact(&mut file, &mut head)).is_ok()
        && head.ends_with(ARTIFACT_MARK)
}

fn mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}

/// False if the original is gone.
fn make_copy(original: &Path, copy: &Path, entry: &mut Entry) -> io::Result<bool> {
    match entry {
        Entry::Folder => {
            fs::create_dir(copy).and_then(|()| fs::set_permissions(copy, Permissions::from_mode(mode(true))))?
        }
        Entry::Link(target) => std::os::unix::fs::symlink(as_path(target), copy)?,
        Entry::File { digest, executable } => {
            let Ok(mut original) = File::open(original) else { return Ok(false) };
            let mut file = File::create(copy)?;
            io::copy(&mut original, &mut file)?;
            file.set_permissions(Permissions::from_mode(mode(*executable)))?;
            file.set_modified(UNIX_EPOCH + FROZEN_AT)?;
            *digest = Digest::of_reader(File::open(copy)?)?;
        }
    }
    Ok(true)
}
