//! The paths that a subject's results depend on, each with what was seen of it.

use crate::digest::Digest;
use crate::paths::{escaped, join, normalised, unescaped};
use crate::store::{Entry, Snapshot, Use};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const ABSENT: &str = "absent";
const FOLDER: &str = "folder";
const LISTED_FOLDER: &str = "listed folder";
const UNREAD_FILE: &str = "unread file";

/// By paths from the subject's `dir`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Footprint(BTreeMap<String, String>);

fn describe(entry: Option<&Entry>, seen: Use) -> String {
    let marked = |text: String, executable: &bool| if *executable { text + ", executable" } else { text };
    match (entry, seen) {
        (None, _) => ABSENT.to_owned(),
        (Some(Entry::Folder), Use::Name) => FOLDER.to_owned(),
        (Some(Entry::Folder), Use::Content) => LISTED_FOLDER.to_owned(),
        (Some(file @ Entry::File { executable, .. }), Use::Name) if file.is_empty() => {
            marked(format!("{UNREAD_FILE}, empty"), executable)
        }
        (Some(Entry::File { executable, .. }), Use::Name) => marked(UNREAD_FILE.to_owned(), executable),
        (Some(Entry::Link(_)), Use::Name) => UNREAD_FILE.to_owned(),
        (Some(Entry::File { digest, executable }), Use::Content) => marked(digest.to_string(), executable),
        (Some(Entry::Link(target)), Use::Content) => format!("link to {}", escaped(target)),
    }
}

fn use_in(description: &str) -> Use {
    if [ABSENT, FOLDER, UNREAD_FILE].iter().any(|it| description.starts_with(it)) { Use::Name } else { Use::Content }
}

impl Footprint {
    pub fn of(snapshot: &Snapshot, uses: &BTreeMap<BString, Use>) -> Footprint {
        // The way down to `dir` is there in any case, and its names are those of one checkout.
        let dir = snapshot.in_dir(b"");
        let is_on_the_way = |path: &BString| dir.starts_with(&join(path, b""));
        let told = uses.iter().filter(|&(path, &seen)| seen == Use::Content || !is_on_the_way(path));
        let line =
            |(path, &seen): (&BString, &Use)| (escaped(&snapshot.shown(path)), describe(snapshot.entry(path), seen));
        Footprint(told.map(line).collect())
    }

    /// By real paths of the tree.
    pub fn uses(&self, snapshot: &Snapshot) -> BTreeMap<BString, Use> {
        self.0.iter().map(|(path, seen)| (in_tree(snapshot, path), use_in(seen))).collect()
    }

    /// The files that were read, by their paths from `dir`.
    pub fn files(&self) -> impl Iterator<Item = (BString, Digest)> {
        self.0.iter().filter_map(|(path, seen)| Some((unescaped(path), Digest::from_hex(seen.split(',').next()?)?)))
    }

    /// In words. `named` is all that the manifest's globs match now.
    pub fn differences(&self, snapshot: &Snapshot, named: &[BString]) -> Vec<String> {
        let (uses, mut changes) = (self.uses(snapshot), BTreeSet::new());
        for (path, before) in &self.0 {
            let now = describe(snapshot.entry(&in_tree(snapshot, path)), use_in(before));
            let how = match (before.as_str(), now.as_str()) {
                (before, now) if before == now => continue,
                (ABSENT, _) => "is new",
                (_, ABSENT) => "is gone",
                _ => "changed",
            };
            changes.insert(format!("{path} {how}"));
        }
        let listed = uses.iter().filter(|&(_, &seen)| seen == Use::Content).map(|(folder, _)| folder);
        let children = listed.flat_map(|folder| snapshot.children(folder).map(move |(name, _)| join(folder, name)));
        let named = named.iter().filter_map(|path| Some(snapshot.find(path)?.0));
        let dir = snapshot.in_dir(b"");
        let new = children.chain(named).filter(|path| !uses.contains_key(path) && !dir.starts_with(&join(path, b"")));
        changes.extend(new.map(|path| format!("{} is new", escaped(&snapshot.shown(&path)))));
        Vec::from_iter(changes)
    }
}

fn in_tree(snapshot: &Snapshot, path: &str) -> BString {
    normalised(&snapshot.in_dir(&unescaped(path)))
}
