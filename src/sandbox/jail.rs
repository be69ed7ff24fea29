//! The namespaces of a warden: a read-only machine, a private `/tmp`, and the tree as an overlay.

use super::sys;
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{self, Signal, WaitOptions};
use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// The same in every warden, so that no path tells a run where or by whom it is run.
pub const ROOT: &str = "/tmp/mutmake";

/// Continues as the first process of new namespaces. The old process only waits for it.
pub fn enter() -> io::Result<()> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    sys::unshare_namespaces()?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    if let Some(inner) = sys::fork()? {
        let _ = process::waitpid(Some(inner), WaitOptions::empty());
        std::process::exit(0);
    }
    Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// The mounts behind a run's view. The working directory is the frozen tree.
pub struct Jail {
    /// A tmpfs that runs cannot name, since one of its own folders is mounted over it.
    backing: File,
    /// The folders of the real `/tmp` that show through.
    pub shown: Vec<PathBuf>,
}

impl Jail {
    pub fn build(visible: &[&Path]) -> io::Result<Jail> {
        mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        let shown = top_folders_in_tmp(visible);
        let handles = shown.iter().map(File::open).collect::<io::Result<Vec<File>>>()?;
        sys::make_mounts_read_only(c"/")?;
        let inert = MountFlags::NOSUID | MountFlags::NODEV;
        mount::mount("proc", "/proc", "proc", inert | MountFlags::NOEXEC | MountFlags::RDONLY, None)?;
        mount::mount("tmpfs", "/tmp", "tmpfs", inert, c"size=2g,nr_inodes=200k")?;
        let jail = Jail { backing: File::open("/tmp")?, shown };
        for folder in ["tmp/mutmake", "shm", "root/subject", "root/bin"] {
            fs::create_dir_all(jail.behind(folder))?;
        }
        fs::write(jail.behind("root/control"), "")?;
        std::os::unix::fs::symlink("/tmp", jail.behind("root/tmp"))?;
        mount::mount_bind(jail.behind("tmp"), "/tmp")?;
        mount::mount_bind(jail.behind("root"), ROOT)?;
        sys::make_mounts_read_only(&CString::new(ROOT)?)?;
        mount::mount_bind(jail.behind("root/control"), format!("{ROOT}/control"))?;
        if Path::new("/dev/shm").is_dir() {
            mount::mount_bind(jail.behind("shm"), "/dev/shm")?;
        }
        for (folder, handle) in jail.shown.iter().zip(&handles) {
            fs::create_dir(folder)?;
            mount::mount_bind_recursive(through(handle), folder)?;
        }
        jail.mount_tree()?;
        Ok(jail)
    }

    /// A path in the backing store, which only the warden can reach.
    pub fn behind(&self, path: &str) -> PathBuf {
        through(&self.backing).join(path)
    }

    fn mount_tree(&self) -> io::Result<()> {
        let (upper, work) = (self.behind("upper"), self.behind("work"));
        fs::create_dir(&upper)?;
        fs::create_dir(&work)?;
        let options = format!("lowerdir=.,upperdir={},workdir={},userxattr", upper.display(), work.display());
        let options = CString::new(options)?;
        Ok(mount::mount("overlay", format!("{ROOT}/subject"), "overlay", MountFlags::NODEV, &*options)?)
    }

    /// Drops every change to the tree.
    pub fn remount_tree(&self) -> io::Result<()> {
        mount::unmount(format!("{ROOT}/subject"), UnmountFlags::DETACH)?;
        fs::remove_dir_all(self.behind("upper"))?;
        fs::remove_dir_all(self.behind("work"))?;
        self.mount_tree()
    }
}

pub fn mount_read_only(file: &Path, over: &Path) -> io::Result<()> {
    mount::mount_bind(file, over)?;
    sys::make_mounts_read_only(&CString::new(over.as_os_str().as_encoded_bytes())?)
}

/// A path to an open folder that works whatever has been mounted over it.
pub fn through(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}", folder.as_raw_fd()).into()
}

fn top_folders_in_tmp(paths: &[&Path]) -> Vec<PathBuf> {
    let top = |path: &&Path| Some(Path::new("/tmp").join(path.strip_prefix("/tmp").ok()?.iter().next()?));
    let mut folders: Vec<PathBuf> =
        paths.iter().filter_map(top).filter(|top| top.is_dir() && top != Path::new(ROOT)).collect();
    folders.sort();
    folders.dedup();
    folders
}
