//! Writes an artifact: a tar.gz in which nothing depends on the time, the user or the order of the work.

use super::contents::{Contents, Packed, TOP};
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::paths::{as_path, escaped, join, split};
use crate::sandbox::check_interrupt;
use crate::store::{ARTIFACT_MARK, replace_file};
use bstr::BString;
use flate2::{Compression, GzBuilder};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use tar::{Builder, EntryType, Header};

/// 1 January 2000, as in a run.
const MODIFIED: u64 = 946_684_800;

pub enum Content {
    Folder,
    /// In the place of a file that was only seen to be there, and to be empty or not.
    Placeholder {
        executable: bool,
        text: &'static [u8],
    },
    /// It must have this hash, if one is given.
    Copy {
        of: PathBuf,
        digest: Option<Digest>,
        executable: bool,
    },
    Text(String),
    Link(BString),
}

/// By paths from the top folder.
#[derive(Default)]
pub struct Packing(BTreeMap<BString, Content>);

impl Packing {
    /// A placeholder never takes the place of anything else.
    pub fn add(&mut self, path: BString, content: Content) {
        let folder = split(&path).0;
        if !folder.is_empty() && !self.0.contains_key(folder) {
            self.add(folder.into(), Content::Folder);
        }
        if !matches!(content, Content::Placeholder { .. }) || !self.0.contains_key(&path) {
            self.0.insert(path, content);
        }
    }

    pub fn placeholders(&self) -> BTreeSet<String> {
        self.0.iter().filter(|it| matches!(it.1, Content::Placeholder { .. })).map(|it| escaped(it.0)).collect()
    }

    /// `manifest` and `results` are where those were put.
    pub fn write(&self, to: &Path, manifest: &[u8], results: &[u8]) -> Result<Contents> {
        let listed = self.0.iter().map(|(path, content)| Ok((escaped(path), content.packed()?)));
        let contents = Contents::new(escaped(manifest), escaped(results), listed.collect::<Result<_>>()?);
        let list = (BString::from(Contents::FILE), Content::Text(contents.text()));
        let write = |file: &mut File| {
            let gzip = GzBuilder::new().comment(ARTIFACT_MARK).write(BufWriter::new(file), Compression::default());
            let mut tar = Builder::new(gzip);
            Content::Folder.append(&mut tar, b"", None)?;
            for (path, content) in [(&list.0, &list.1)].into_iter().chain(&self.0) {
                check_interrupt().map_err(io::Error::other)?;
                content.append(&mut tar, path, contents.files.get(&escaped(path)))?;
            }
            tar.into_inner()?.finish()?.flush()
        };
        let written = replace_file(to, to.parent().unwrap_or(Path::new("")), write);
        check_interrupt()?;
        written.doing(|| format!("write {}", to.display())).map(|()| contents)
    }
}

impl Content {
    fn packed(&self) -> Result<Packed> {
        let file = |bytes, digest: Digest, &executable| Packed::File { bytes, hash: digest.to_string(), executable };
        Ok(match self {
            Content::Folder => Packed::Folder,
            Content::Link(target) => Packed::Link { target: escaped(target) },
            Content::Placeholder { executable, text } => file(text.len() as u64, Digest::of_bytes(text), executable),
            Content::Text(text) => file(text.len() as u64, Digest::of_bytes(text.as_bytes()), &false),
            Content::Copy { of, digest, executable } => {
                let read = File::open(of).and_then(|it| Ok((it.metadata()?.len(), Digest::of_reader(it)?)));
                let (bytes, found) = read.doing(|| format!("read {}", of.display()))?;
                if digest.is_some_and(|digest| digest != found) {
                    return Err(Error::Stale(format!("{} has just changed", of.display())));
                }
                file(bytes, found, executable)
            }
        })
    }

    fn append(&self, tar: &mut Builder<impl Write>, path: &[u8], listed: Option<&Packed>) -> io::Result<()> {
        let (path, mut header) = (join(TOP.as_bytes(), path), Header::new_gnu());
        let (kind, size, is_executable) = match self {
            Content::Folder => (EntryType::Directory, 0, true),
            Content::Link(_) => (EntryType::Symlink, 0, true),
            Content::Placeholder { executable, text } => (EntryType::Regular, text.len() as u64, *executable),
            Content::Text(text) => (EntryType::Regular, text.len() as u64, false),
            Content::Copy { executable, .. } => (EntryType::Regular, listed.map_or(0, Packed::bytes), *executable),
        };
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(if is_executable { 0o755 } else { 0o644 });
        // To a build, a blank file must not look up to date.
        header.set_mtime(MODIFIED - u64::from(matches!(self, Content::Placeholder { .. })));
        header.set_uid(0);
        header.set_gid(0);
        match self {
            Content::Link(target) => tar.append_link(&mut header, as_path(&path), as_path(target)),
            Content::Text(text) => tar.append_data(&mut header, as_path(&path), text.as_bytes()),
            Content::Placeholder { text, .. } => tar.append_data(&mut header, as_path(&path), *text),
            Content::Copy { of, .. } => {
                tar.append_data(&mut header, as_path(&path), File::open(of)?.take(size))?;
                let is_as_listed = self.packed().is_ok_and(|now| Some(&now) == listed);
                is_as_listed.then_some(()).ok_or_else(|| io::Error::other(format!("{} has just changed", of.display())))
            }
            _ => tar.append_data(&mut header, as_path(&path), io::empty()),
        }
    }
}
