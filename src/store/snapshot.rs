//! A subject's inputs at one moment: every path, with the hash of what it holds.

use super::glob::Part;
use crate::digest::Digest;
use crate::paths::{components, join, normalised, relative, split};
use crate::sandbox::Depth;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Folder,
    File { digest: Digest, executable: bool },
    Link(BString),
}

impl Entry {
    pub fn is_empty(&self) -> bool {
        matches!(self, Entry::File { digest, .. } if *digest == Digest::of_bytes(b""))
    }
}

/// Paths start at the tree's top, which is the subject's `dir` unless the manifest reaches above that.
#[derive(Clone, Default, Serialize)]
pub struct Snapshot {
    pub(super) entries: BTreeMap<BString, Entry>,
    /// Where `dir` is in the tree.
    pub(super) dir: BString,
}

#[derive(Serialize)]
enum Found<'a> {
    Entry(BString, &'a Entry),
    /// How much is missing decides whether a run can create the path.
    Missing {
        names_short: usize,
    },
    Outside,
}

impl Snapshot {
    /// A path given from `dir`, as a path of the tree.
    pub fn in_dir(&self, path: &[u8]) -> BString {
        join(&self.dir, path)
    }

    /// A path of the tree as the user would write it.
    pub fn shown(&self, path: &[u8]) -> BString {
        relative(&self.dir, &normalised(path))
    }

    /// What a path leads to once links are followed, and its real path.
    pub fn find(&self, path: &[u8]) -> Option<(BString, &Entry)> {
        match self.resolve(path, &mut Vec::new()) {
            Found::Entry(real, entry) => Some((real, entry)),
            _ => None,
        }
    }

    pub fn is_folder(&self, path: &[u8]) -> bool {
        matches!(self.find(path), Some((_, Entry::Folder)))
    }

    pub fn is_file(&self, path: &[u8]) -> bool {
        matches!(self.find(path), Some((_, Entry::File { .. })))
    }

    /// Changes exactly when a run that made this access could see a difference.
    pub fn state(&self, path: &[u8], depth: Depth) -> Digest {
        let mut links = Vec::new();
        let found = self.resolve(path, &mut links);
        let inside: Vec<(&[u8], Option<&Entry>)> = match (&found, depth) {
            (Found::Entry(real, file @ Entry::File { executable, .. }), Depth::Presence) => {
                return Digest::of(&(links, real, executable, file.is_empty()));
            }
            (Found::Entry(real, Entry::Folder), Depth::Listing) => {
                let kind = |entry| matches!(entry, &Entry::Folder).then_some(entry);
                self.children(real).map(|(name, entry)| (name, kind(entry))).collect()
            }
            (Found::Entry(real, Entry::Folder), Depth::Subtree) => {
                self.below(real).map(|(path, entry)| (path, Some(entry))).collect()
            }
            _ => Vec::new(),
        };
        Digest::of(&(links, &found, inside))
    }

    /// With some paths changed, or removed.
    pub fn changed(&self, changes: &[(BString, Option<Entry>)]) -> Snapshot {
        let mut changed = self.clone();
        for (path, entry) in changes {
            match entry {
                Some(entry) => changed.entries.insert(path.clone(), entry.clone()),
                None => changed.entries.remove(path),
            };
        }
        changed
    }

    /// Everything under a real folder, with paths from there.
    pub fn below<'a>(&'a self, folder: &[u8]) -> impl Iterator<Item = (&'a [u8], &'a Entry)> + use<'a> {
        let prefix = join(folder, b"");
        self.entries
            .range(prefix.clone()..)
            .map_while(move |(path, entry)| Some((path.strip_prefix(&prefix[..])?, entry)))
    }

    /// The paths from `folder` that match, in byte order.
    pub fn matching(&self, folder: &[u8], parts: &[Part]) -> Vec<BString> {
        let mut paths = vec![BString::default()];
        for (index, part) in parts.iter().enumerate() {
            let is_last = index + 1 == parts.len();
            let mut longer = Vec::new();
            for path in paths {
                let Some((real, Entry::Folder)) = self.find(&join(folder, &path)) else { continue };
                match part {
                    Part::Name(name)
                        if name == "." || name == ".." || self.entries.contains_key(&join(&real, name)) =>
                    {
                        longer.push(join(&path, name))
                    }
                    Part::Name(_) => {}
                    Part::Wildcard(test) => longer
                        .extend(self.children(&real).filter(|(name, _)| test(name)).map(|(name, _)| join(&path, name))),
                    Part::AnyDepth => {
                        let visible =
                            self.below(&real).filter(|(rest, _)| !components(rest).any(|name| name.starts_with(b".")));
                        longer.extend(
                            visible
                                .filter(|(_, entry)| is_last || **entry == Entry::Folder)
                                .map(|(rest, _)| join(&path, rest)),
                        );
                        longer.push(path);
                    }
                }
            }
            paths = longer;
        }
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn entry(&self, real: &[u8]) -> Option<&Entry> {
        if real.is_empty() { Some(&Entry::Folder) } else { self.entries.get(real.as_bstr()) }
    }

    pub fn children<'a>(&'a self, folder: &[u8]) -> impl Iterator<Item = (&'a [u8], &'a Entry)> + use<'a> {
        self.below(folder).filter(|(rest, _)| !rest.contains(&b'/'))
    }

    /// Each real path that is tried on the way, of which the last may name nothing.
    pub(super) fn trail(&self, path: &[u8]) -> Vec<BString> {
        let mut trail = Vec::new();
        self.walk(path, &mut Vec::new(), |step| trail.push(step.clone()));
        trail
    }

    fn resolve<'a>(&'a self, path: &[u8], links: &mut Vec<&'a BString>) -> Found<'a> {
        self.walk(path, links, |_| {})
    }

    /// Walks a path as the kernel would, noting each link on the way.
    fn walk<'a>(&'a self, path: &[u8], links: &mut Vec<&'a BString>, mut tried: impl FnMut(&BString)) -> Found<'a> {
        const MOST_LINKS: usize = 40;
        let mut ahead: Vec<&[u8]> = components(path).rev().collect();
        let (mut real, mut entry) = (BString::default(), &Entry::Folder);
        while let Some(name) = ahead.pop() {
            if *entry != Entry::Folder {
                return Found::Missing { names_short: usize::MAX };
            }
            if name == b".." {
                if real.is_empty() {
                    return Found::Outside;
                }
                real = split(&real).0.into();
                continue;
            }
            let next = join(&real, name);
            tried(&next);
            match self.entries.get(&next) {
                None => return Found::Missing { names_short: ahead.len() },
                Some(Entry::Link(target)) => {
                    links.push(target);
                    if target.starts_with(b"/") || links.len() > MOST_LINKS {
                        return Found::Outside;
                    }
                    ahead.extend(components(target).rev());
                }
                Some(found) => (real, entry) = (next, found),
            }
        }
        Found::Entry(real, entry)
    }
}
