//! Lines of the sources: which a mutant is on, and which have changed.

use crate::model::Mutant;
use crate::syntax::SourceFile;
use crate::text::BOM;
use bstr::{BString, ByteSlice};
use fixedbitset::FixedBitSet;
use std::collections::HashMap;

/// Where each file's lines start.
pub struct Lines<'a>(HashMap<&'a BString, Vec<usize>>);

impl<'a> Lines<'a> {
    pub fn of(files: &'a [SourceFile]) -> Lines<'a> {
        let starts = |text: &BString| [0].into_iter().chain(text.find_iter("\n").map(|at| at + 1)).collect();
        Lines(files.iter().map(|file| (&file.path, starts(&file.text))).collect())
    }

    /// From 1.
    pub fn at(&self, file: &BString, offset: usize) -> usize {
        self.0.get(file).map_or(0, |starts| starts.partition_point(|&start| start <= offset))
    }

    /// The line that the results give, and those on which its edits start.
    pub fn of_mutant<'m>(&'m self, mutant: &'m Mutant) -> impl Iterator<Item = (&'m BString, usize)> {
        let edited = mutant.edits.iter().map(|(file, edit)| (file, self.at(file, edit.span.start as usize)));
        edited.chain([(&mutant.file, mutant.line as usize)])
    }
}

/// The numbers of the lines that are new or other. Line ends do not count, since git may convert them.
pub fn changed(old: &[u8], new: &[u8]) -> FixedBitSet {
    let [old, new] = [old, new].map(|text| {
        let lines = text.strip_prefix(BOM).unwrap_or(text).lines();
        lines.flat_map(|line| [line, b"\n"]).collect::<Vec<_>>().concat()
    });
    let mut changed = FixedBitSet::new();
    for hunk in diffy::DiffOptions::new().set_context_len(0).create_patch_bytes(&old, &new).hunks() {
        let present = hunk.lines().iter().filter(|line| !matches!(line, diffy::Line::Delete(_)));
        let numbered = present.zip(hunk.new_range().start()..);
        changed.extend(numbered.filter(|(line, _)| matches!(line, diffy::Line::Insert(_))).map(|(_, number)| number));
    }
    changed
}
