//! The folders that a run may write to, and how they are put back afterwards.

use super::build::Change;
use super::jail::{self, Jail};
use super::protocol::{Access, Depth, Place, ROOT_MARK};
use crate::digest::Digest;
use crate::paths::{as_path, bytes_of};
use bstr::{BStr, BString, ByteSlice};
use rustix::mount::{UnmountFlags, unmount};
use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// These change by themselves, or only speed up a search whose result is traced.
const UNTRACKED: [&str; 5] = ["/proc", "/sys", "/dev", "/run", "/etc/ld.so.cache"];

pub struct Scratch {
    pub root: PathBuf,
    pub tree: PathBuf,
    pub tmp: PathBuf,
    kind: Kind,
    /// Paths in the tree, each with the file that is shown in its place.
    covers: BTreeMap<PathBuf, PathBuf>,
}

enum Kind {
    Overlay(Jail),
    /// A real copy of the tree, with each path's inode and change time as it was made.
    Copy {
        stamps: BTreeMap<PathBuf, (u64, i64, i64)>,
    },
}

/// What a path holds, as far as a run's result goes.
#[derive(PartialEq, serde::Serialize)]
enum Content {
    Absent,
    Folder,
    File(Digest),
    Link(Vec<u8>),
    Special,
}

impl Content {
    fn at(path: &Path) -> io::Result<Content> {
        let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(Content::Absent) };
        Ok(match metadata.file_type() {
            kind if kind.is_dir() => Content::Folder,
            kind if kind.is_file() => {
                fs::File::open(path).and_then(Digest::of_reader).map_or(Content::Special, Content::File)
            }
            kind if kind.is_symlink() => Content::Link(fs::read_link(path)?.as_os_str().as_bytes().to_vec()),
            _ => Content::Special,
        })
    }
}

// The frozen tree is the warden's working directory, so a relative path names the original.
impl Scratch {
    pub fn overlay(jail: Jail) -> Scratch {
        let root = PathBuf::from(jail::ROOT);
        Scratch {
            tree: root.join("subject"),
            tmp: "/tmp".into(),
            root,
            kind: Kind::Overlay(jail),
            covers: BTreeMap::new(),
        }
    }

    pub fn copy() -> io::Result<Scratch> {
        let root = tempfile::Builder::new().prefix("mutmake-").tempdir()?.keep().canonicalize()?;
        let kind = Kind::Copy { stamps: BTreeMap::new() };
        let mut scratch =
            Scratch { tree: root.join("subject"), tmp: root.join("tmp"), root, kind, covers: BTreeMap::new() };
        for folder in [&scratch.tree, &scratch.tmp, &scratch.root.join("bin")] {
            fs::create_dir(folder)?;
        }
        fs::write(scratch.control(), "")?;
        scratch.restore_copy(paths_below(Path::new(".")).map(|(path, _)| path).collect())?;
        Ok(scratch)
    }

    pub fn is_private(&self) -> bool {
        matches!(self.kind, Kind::Overlay(_))
    }

    pub fn control(&self) -> PathBuf {
        self.root.join("control")
    }

    pub fn writable(&self) -> Vec<PathBuf> {
        match self.kind {
            Kind::Overlay(_) => vec![self.tmp.clone(), "/dev/shm".into()],
            Kind::Copy { .. } => vec![self.tmp.clone(), self.tree.clone(), self.control()],
        }
    }

    /// The program folder as the warden writes to it.
    pub fn bin(&self) -> PathBuf {
        match &self.kind {
            Kind::Overlay(jail) => jail.behind("root/bin"),
            Kind::Copy { .. } => self.root.join("bin"),
        }
    }

    /// Removes all that was installed.
    pub fn clear_programs(&mut self) -> io::Result<()> {
        let covered = Vec::from_iter(std::mem::take(&mut self.covers).into_keys());
        match self.kind {
            Kind::Overlay(_) => {
                covered.iter().try_for_each(|path| unmount(self.tree.join(path), UnmountFlags::DETACH))?
            }
            Kind::Copy { .. } if covered.is_empty() => {}
            Kind::Copy { .. } => self.restore_copy(covered)?,
        }
        empty_folder(&self.bin(), &[])
    }

    /// Shows files in place of some of the tree's.
    pub fn cover(&mut self, covers: BTreeMap<PathBuf, PathBuf>) -> io::Result<()> {
        self.covers = covers;
        match self.kind {
            Kind::Copy { .. } if self.has_covers() => self.restore_copy(self.covers.keys().cloned().collect()),
            _ => self.mount_covers(),
        }
    }

    fn mount_covers(&self) -> io::Result<()> {
        self.covers.iter().try_for_each(|(path, file)| jail::mount_read_only(file, &self.tree.join(path)))
    }

    pub fn has_covers(&self) -> bool {
        !self.covers.is_empty()
    }

    pub fn is_covered(&self, path: &Path) -> bool {
        let real = (self.has_covers() && without_dots(path).starts_with(&self.tree)).then(|| path.canonicalize().ok());
        real.flatten().is_some_and(|real| real.strip_prefix(&self.tree).is_ok_and(|it| self.covers.contains_key(it)))
    }

    /// Whether writing there would change the machine, if it were not stopped.
    pub fn is_off_limits(&self, path: &Path) -> bool {
        let path = without_dots(path);
        let is_beside_the_tree = path.starts_with(&self.root)
            && [&self.tree, &self.root.join("tmp")].iter().all(|allowed| !path.starts_with(allowed));
        is_beside_the_tree || self.is_on_host(&path)
    }

    /// How the tree differs from the frozen one.
    pub fn changes(&self) -> io::Result<Vec<(BString, Change)>> {
        let gone = paths_below(Path::new(".")).filter(|(path, _)| fs::symlink_metadata(self.tree.join(path)).is_err());
        let mut changes = Vec::from_iter(gone.map(|(path, _)| (bytes_of(path), Change::Removed)));
        for path in self.touched() {
            let (real, name) = (self.tree.join(&path), bytes_of(&path));
            let change = match Content::at(&real)? {
                Content::Absent | Content::Special => continue,
                Content::Folder => Change::Folder,
                Content::Link(target) => Change::Link(target.into()),
                Content::File(_) => {
                    Change::File { content: fs::read(&real)?.into(), executable: real.metadata()?.mode() & 0o100 != 0 }
                }
            };
            let mode = |path: &Path| fs::symlink_metadata(path).ok().map(|it| it.mode());
            if mode(&real) != mode(&path) || Content::at(&real)? != Content::at(&path)? {
                changes.push((name, change));
            }
        }
        Ok(changes)
    }

    /// A job's word with the sandbox's folder filled in.
    pub fn expand(&self, word: &BStr) -> PathBuf {
        as_path(&word.replace(ROOT_MARK, self.root.as_os_str().as_bytes())).to_owned()
    }

    /// Paths in the tree that a run may have changed, parents first.
    fn touched(&self) -> Vec<PathBuf> {
        match &self.kind {
            Kind::Overlay(jail) => paths_below(&jail.behind("upper")).map(|(path, _)| path).collect(),
            Kind::Copy { stamps } => {
                let now = stamps_below(&self.tree);
                let new = now.keys().filter(|path| !stamps.contains_key(*path));
                let changed = stamps.keys().filter(|path| now.get(*path) != stamps.get(*path));
                let mut touched: Vec<PathBuf> = new.chain(changed).cloned().collect();
                touched.sort();
                touched
            }
        }
    }

    /// Names all that differs from the frozen tree.
    pub fn digest_changes(&self) -> io::Result<Digest> {
        let mut changes = Vec::new();
        for path in self.touched() {
            let now = Content::at(&self.tree.join(&path))?;
            if now != Content::at(&path)? {
                changes.push((path.into_os_string(), now));
            }
        }
        Ok(if changes.is_empty() { Digest::default() } else { Digest::of(&changes) })
    }

    /// Undoes a run's writes. Returns whether folders that a process holds open are now stale.
    pub fn restore(&mut self) -> io::Result<bool> {
        let touched = self.touched();
        let Kind::Overlay(jail) = &self.kind else {
            empty_folder(&self.tmp, &[])?;
            let is_stale = !touched.is_empty();
            return self.restore_copy(touched).map(|()| is_stale);
        };
        empty_folder(&self.tmp, &[&jail.shown[..], std::slice::from_ref(&self.root)].concat())?;
        empty_folder(&jail.behind("shm"), &[])?;
        // Removing new files is much quicker than mounting again, and is all that most runs need.
        let upper = jail.behind("upper");
        let only_added = |path: &Path| match (
            fs::symlink_metadata(Path::new(".").join(path)),
            fs::symlink_metadata(upper.join(path)),
        ) {
            (Ok(before), Ok(now)) => {
                let replaced = rustix::fs::getxattr(upper.join(path), "user.overlay.opaque", &mut [0u8; 1][..]).is_ok();
                before.is_dir() && before.mode() == now.mode() && !replaced
            }
            (before, _) => before.is_err(),
        };
        if only_added(Path::new("")) && touched.iter().all(|path| only_added(path)) {
            let mut added = touched.iter().filter(|path| fs::symlink_metadata(path).is_err());
            added.try_for_each(|path| remove(&self.tree.join(path)))?;
            return Ok(false);
        }
        jail.remount_tree().and_then(|()| self.mount_covers()).map(|()| true)
    }

    fn restore_copy(&mut self, touched: Vec<PathBuf>) -> io::Result<()> {
        fs::set_permissions(&self.tree, Permissions::from_mode(0o755))?;
        for path in touched {
            let copy = self.tree.join(&path);
            let original = fs::symlink_metadata(&path).ok();
            let is_folder = |metadata: &Metadata| metadata.is_dir();
            if original.as_ref().is_some_and(is_folder) && fs::symlink_metadata(&copy).as_ref().is_ok_and(is_folder) {
                fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
                continue;
            }
            remove(&copy)?;
            match original {
                None => {}
                Some(original) if original.is_dir() => fs::create_dir(&copy)?,
                Some(original) if original.is_symlink() => std::os::unix::fs::symlink(fs::read_link(&path)?, &copy)?,
                Some(original) => {
                    fs::copy(self.covers.get(&path).unwrap_or(&path), &copy)?;
                    fs::File::open(&copy)?.set_modified(original.modified()?)?;
                }
            }
        }
        self.kind = Kind::Copy { stamps: stamps_below(&self.tree) };
        // A run's failed write would look like a kill.
        let disk = rustix::fs::statvfs(&self.root)?;
        if disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 1 << 20 {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }

    /// What a traced path means outside the sandbox.
    pub fn accesses(&self, path: &Path, depth: Depth) -> Vec<Access> {
        let access = |place, path: &[u8]| Access { place, path: path.into(), depth };
        let in_tree = |path: &Path| {
            let rest = path.as_os_str().as_bytes().strip_prefix(self.tree.as_os_str().as_bytes())?;
            (rest.is_empty() || rest[0] == b'/').then(|| access(Place::Tree, rest.trim_start_with(|c| c == '/')))
        };
        let plain = without_dots(path);
        // `..` may follow a link or leave the tree, so both readings count.
        let mut accesses: Vec<Access> = in_tree(path).into_iter().chain(in_tree(&plain)).collect();
        let through_proc = plain.starts_with("/proc") && plain.iter().any(|name| name == "cwd" || name == "root");
        if through_proc {
            accesses.push(Access::whole_tree());
        } else if self.is_on_host(&plain) && accesses.is_empty() {
            accesses.push(access(Place::Host, path.as_os_str().as_bytes()));
        }
        accesses
    }

    fn is_on_host(&self, path: &Path) -> bool {
        let private = match &self.kind {
            Kind::Overlay(jail) => path.starts_with("/tmp") && !jail.shown.iter().any(|shown| path.starts_with(shown)),
            Kind::Copy { .. } => path.starts_with(&self.root),
        };
        path.is_absolute() && !private && !UNTRACKED.iter().any(|folder| path.starts_with(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_private() {
            let _ = remove(&self.root);
        }
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

fn paths_below(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    entries.filter_map(move |entry| {
        Some((entry.path().strip_prefix(folder).ok()?.to_owned(), fs::symlink_metadata(entry.path()).ok()?))
    })
}

fn stamps_below(folder: &Path) -> BTreeMap<PathBuf, (u64, i64, i64)> {
    // A copy's mtime is long past, so a write shows even within one tick of the change time.
    paths_below(folder)
        .map(|(path, it)| (path, (it.ino() ^ u64::from(it.mode()) << 48, it.mtime(), it.ctime_nsec())))
        .collect()
}

fn empty_folder(folder: &Path, kept: &[PathBuf]) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !kept.contains(&path) {
            remove(&path)?;
        }
    }
    Ok(())
}

/// Removes whatever is there, also a folder that a run has locked.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        Ok(metadata) if metadata.is_dir() => {
            fs::remove_dir_all(path).or_else(|_| empty_folder(path, &[]).and_then(|()| fs::remove_dir(path)))
        }
        Ok(_) => fs::remove_file(path),
    }
}
