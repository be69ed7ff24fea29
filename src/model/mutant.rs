//! A mutant: a few edits to the bytes of the sources.

use super::Operator;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: BString,
}

/// The bytes of `within`, with edits that are in order and inside it.
pub fn apply_edits<'a>(source: &[u8], within: Span, edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let mut edited = Vec::new();
    let mut done = within.start;
    for edit in edits {
        edited.extend_from_slice(&source[Span::new(done, edit.span.start).range()]);
        edited.extend_from_slice(&edit.text);
        done = edit.span.end;
    }
    edited.extend_from_slice(&source[Span::new(done, within.end).range()]);
    edited
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    pub id: String,
    pub operator: Operator,
    /// Of its first edit, from the subject's `dir`.
    pub file: BString,
    /// Each with its file. Those of one file stand together, in order.
    pub edits: Vec<(BString, Edit)>,
    pub line: u32,
    pub column: u32,
    /// Empty outside functions.
    pub function: String,
    pub original: String,
    pub replacement: String,
    /// The row of verdicts that it has. Mutants with the same text share one.
    pub row: usize,
}

impl Mutant {
    /// Those that it changes.
    pub fn files(&self) -> impl Iterator<Item = &BString> {
        self.edits.chunk_by(|one, other| one.0 == other.0).map(|same| &same[0].0)
    }

    /// The text of a file as the mutant has it.
    pub fn apply(&self, file: &BString, source: &[u8]) -> Vec<u8> {
        let own = self.edits.iter().filter(|(path, _)| path == file).map(|(_, edit)| edit);
        apply_edits(source, Span::new(0, source.len() as u32), own)
    }
}
