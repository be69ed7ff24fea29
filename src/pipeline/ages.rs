//! The ages that a project's own build sees, in a tree that the user may have built before.
//!
//! At first all code looks new, so that whatever is made from it is made again. But generated code then looks newer
//! than its generator's input. So a second build gets the real order of ages, with all that the first wrote oldest.

use crate::manifest::is_header;
use crate::model::Language;
use crate::paths::as_path;
use crate::sandbox::{Access, Built, Depth, Place};
use crate::store::{Entry, Snapshot};
use bstr::BString;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

fn is_code(path: &[u8]) -> bool {
    Language::of(path).is_some() || is_header(path)
}

fn real_file(snapshot: &Snapshot, path: &[u8]) -> Option<BString> {
    snapshot.find(path).filter(|(_, entry)| matches!(entry, Entry::File { .. })).map(|(real, _)| real)
}

fn accesses(built: &Built) -> impl Iterator<Item = &Access> {
    built.commands.iter().flat_map(|command| &command.accesses).filter(|it| it.place == Place::Tree)
}

pub fn code_in(snapshot: &Snapshot) -> Vec<BString> {
    let code = snapshot.below(b"").filter(|(path, entry)| matches!(entry, Entry::File { .. }) && is_code(path));
    code.map(|(path, _)| path.into()).collect()
}

/// The user's files that the build has written or moved.
pub fn rewritten(built: &Built, snapshot: &Snapshot) -> BTreeSet<BString> {
    let moved = accesses(built).filter(|it| it.depth == Depth::Subtree).map(|it| &it.path);
    let all = built.written.iter().chain(moved).chain(built.changes.iter().map(|(path, _)| path));
    all.filter_map(|path| real_file(snapshot, path)).collect()
}

/// The files other than code that it has looked up, and neither read nor written.
pub fn asked_about(built: &Built, snapshot: &Snapshot, rewritten: &BTreeSet<BString>) -> BTreeSet<BString> {
    let files = |is_asked: bool| {
        let own = accesses(built).filter(|it| (it.depth == Depth::Presence) == is_asked);
        BTreeSet::from_iter(own.filter_map(|it| real_file(snapshot, &it.path)).filter(|path| !is_code(path)))
    };
    &(&files(true) - &files(false)) - rewritten
}

/// In groups of one age, the newest last. `top` is the user's tree.
pub fn by_real_age(top: &Path, files: impl Iterator<Item = BString>) -> Vec<Vec<BString>> {
    let mut groups = BTreeMap::<_, Vec<BString>>::new();
    for path in files {
        groups.entry(top.join(as_path(&path)).metadata().and_then(|it| it.modified()).ok()).or_default().push(path);
    }
    groups.into_values().collect()
}
