//! The part of a snapshot that some accesses could see.

use super::snapshot::{Entry, Snapshot};
use crate::paths::join;
use crate::sandbox::{Access, Depth, Place};
use bstr::BString;
use std::collections::BTreeMap;

/// How much of a real path was seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// What kind of thing is there, if any.
    Name,
    /// A file's bytes, or a folder's names.
    Content,
}

impl Snapshot {
    /// By real paths. `built` is what the project's own build makes of this tree, where links may lead back into it.
    pub fn footprint<'a>(
        &self,
        built: &Snapshot,
        accesses: impl IntoIterator<Item = &'a Access>,
    ) -> BTreeMap<BString, Use> {
        let mut uses = BTreeMap::new();
        let could_be_input = |it: &&Access| it.place == Place::Tree && !it.path.ends_with(b".gch");
        for Access { path, depth, .. } in accesses.into_iter().filter(could_be_input) {
            self.mark(path, *depth, &mut uses);
            if let Some((real, _)) = (!std::ptr::eq(self, built)).then(|| built.find(path)).flatten() {
                self.mark(&real, *depth, &mut uses);
            }
        }
        uses
    }

    fn mark(&self, path: &[u8], depth: Depth, uses: &mut BTreeMap<BString, Use>) {
        let mut note = |path: BString, new: Use| {
            let known = uses.entry(path).or_insert(new);
            *known = new.max(*known);
        };
        for step in self.trail(path) {
            let is_link = matches!(self.entry(&step), Some(Entry::Link(_)));
            note(step, if is_link { Use::Content } else { Use::Name });
        }
        match (self.find(path), depth) {
            (None, _) | (_, Depth::Presence) | (Some((_, Entry::Folder)), Depth::Lookup) => {}
            (Some((real, Entry::Folder)), Depth::Listing) => {
                self.children(&real).for_each(|(name, _)| note(join(&real, name), Use::Name));
                note(real, Use::Content);
            }
            (Some((real, _)), _) => {
                self.below(&real).for_each(|(rest, _)| note(join(&real, rest), Use::Content));
                note(real, Use::Content);
            }
        }
    }
}
