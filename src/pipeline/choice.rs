//! Which of the catalogue's mutants a run is about.

use super::bench::Bench;
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Subject;
use crate::model::{Extent, Mutant};
use crate::mutate::Catalogue;
use crate::syntax::SourceFile;

/// What the command line takes away from a complete matrix.
#[derive(Default)]
pub struct Narrowing {
    pub first_kill: bool,
}

impl Narrowing {
    /// Changes whenever it would leave a subject other results.
    pub fn key(&self, _subject: &Subject) -> Result<Digest> {
        Ok(Digest::of(&self.first_kill))
    }
}

pub struct Choice {
    /// Positions among the catalogue's mutants.
    chosen: Vec<usize>,
    pub extent: Extent,
}

impl Choice {
    /// `unread` are the sources that could not be parsed, each with why.
    pub fn make(
        bench: &Bench,
        _files: &[SourceFile],
        catalogue: &Catalogue,
        unread: Vec<(String, String)>,
    ) -> Result<Choice> {
        let is_chosen = |&index: &usize| bench.subject.operators.contains(&catalogue.mutants[index].operator);
        let extent = Extent { unread, stops_at_first_kill: bench.study.narrowing.first_kill };
        Ok(Choice { chosen: (0..catalogue.mutants.len()).filter(is_chosen).collect(), extent })
    }

    /// Those that get cells.
    pub fn chosen<'c>(&'c self, catalogue: &'c Catalogue) -> impl Iterator<Item = &'c Mutant> {
        self.chosen.iter().map(|&index| &catalogue.mutants[index])
    }
}
