//! The sources as a revision of git has them. The comparison is ours, so that it is with the very text that is
//! mutated, whatever git's settings and whether or not a file is tracked.

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::paths::{as_path, bytes_of, join, normalised, relative};
use crate::sandbox::ask_tool;
use crate::toolchain::require_program;
use bstr::{BString, ByteSlice};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Revision {
    /// Of the work tree.
    top: PathBuf,
    /// The subject's folder, from `top`.
    dir: BString,
    commit: String,
    /// By their paths from `top`, as git's ids.
    blobs: BTreeMap<BString, String>,
    submodules: Vec<Revision>,
    /// The old path of each file that has moved since.
    moved_from: BTreeMap<BString, BString>,
}

impl Revision {
    /// `main...` is where the history of `HEAD` leaves `main`, as in `git diff`.
    pub fn find(dir: &Path, name: &str) -> Result<Revision> {
        let top = git(dir, &["rev-parse", "--show-toplevel"])?.map_err(|messages| {
            Error::Input(format!("--diff needs a git repository around {}; git says: {messages}", dir.display()))
        })?;
        let top = as_path(top.strip_suffix(b"\n").unwrap_or(&top));
        let id = |arguments: &[&str]| Ok(git(top, arguments)?.ok().map(|id| id.trim().as_bstr().to_string()));
        let fork = name.strip_suffix("...").or_else(|| name.strip_suffix("...HEAD"));
        let wanted = format!("{}^{{commit}}", fork.unwrap_or(name));
        let mut commit: Option<String> = id(&["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted])?;
        commit = commit.filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
        if let (Some(tip), Some(_)) = (&commit, fork) {
            commit = id(&["merge-base", tip, "HEAD"])?;
        }
        let commit = commit.ok_or_else(|| {
            let hint = "a shallow clone may have to fetch it first";
            Error::Input(format!("--diff: git knows no commit `{name}` in {}; {hint}", top.display()))
        })?;
        Revision::read(top, dir, commit)
    }

    fn read(top: &Path, dir: &Path, commit: String) -> Result<Revision> {
        let (mut blobs, mut submodules) = (BTreeMap::new(), Vec::new());
        for entry in answer(top, &["ls-tree", "-r", "-z", &commit])?.split_str("\0") {
            let Some((about, path)) = entry.split_once_str("\t") else { continue };
            let [_, kind, id] = about.fields().collect::<Vec<_>>()[..] else { continue };
            let (id, inner) = (id.as_bstr().to_string(), top.join(as_path(path)));
            if kind == b"blob" {
                blobs.insert(path.into(), id);
            } else if inner.join(".git").exists() {
                // One that lacks the old commit counts as new.
                submodules.extend(Revision::read(&inner, dir, id).ok());
            }
        }
        let moves = answer(top, &["diff-index", "-M", "--diff-filter=R", "--name-status", "-z", &commit, "--"])?;
        let moves = Vec::from_iter(moves.split_str("\0"));
        let moved_from = moves.as_chunks().0.iter().map(|&[_, old, new]| (new.into(), old.into())).collect();
        let dir = relative(&bytes_of(top), &bytes_of(dir));
        Ok(Revision { top: top.to_owned(), dir, commit, blobs, submodules, moved_from })
    }

    pub fn key(&self) -> Digest {
        let submodules = Vec::from_iter(self.submodules.iter().map(Revision::key));
        Digest::of(&(&self.commit, &self.dir, &self.moved_from, submodules))
    }

    /// Of a file given from the subject's folder. Empty if the revision lacks it.
    pub fn text_of(&self, file: &[u8]) -> Result<Vec<u8>> {
        let path = self.absolute(file);
        if let Some(submodule) = self.submodules.iter().find(|it| as_path(&path).starts_with(&it.top)) {
            return submodule.text_of(file);
        }
        let path = relative(&bytes_of(&self.top), &path);
        let blob = self.blobs.get(self.moved_from.get(&path).unwrap_or(&path));
        blob.map_or(Ok(Vec::new()), |id| answer(&self.top, &["cat-file", "blob", id]))
    }

    fn absolute(&self, file: &[u8]) -> BString {
        [b"/", &normalised(&join(&join(&bytes_of(&self.top), &self.dir), file))[..]].concat().into()
    }
}

fn answer(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    git(folder, arguments)?.map_err(|messages| Error::Setup(format!("`git {}` failed: {messages}", arguments[0])))
}

/// The inner error is git's.
fn git(folder: &Path, arguments: &[&str]) -> Result<Result<Vec<u8>, String>> {
    let mut command = Command::new(require_program("tool", "git", folder)?);
    // A hook's variables are meant for the folder in which it started.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    ask_tool(command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").args(arguments))
}
