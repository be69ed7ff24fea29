//! The class operators of C++ and Java.
//!
//! One that changes an expression or a block is a [`Change`] like any other. One that changes declarations, or several
//! places at once, is a [`Revision`].

mod access;
mod casts;
mod exceptions;
mod inheritance;
mod java;
mod objects;
mod overloading;
mod polymorphism;
mod program;
mod resolution;
mod revision;
mod special;

pub use program::{Program, Spot};
pub use revision::Revision;

use super::change::{Change, Impact};
use super::site::Site;
use access::Scene;

pub fn propose(site: Site, file: usize, program: &Program, changes: &mut Vec<Change>) {
    let scene = Scene { site, file, program };
    let groups = [
        inheritance::changes,
        casts::changes,
        polymorphism::changes,
        overloading::changes,
        objects::changes,
        exceptions::changes,
        special::changes,
    ];
    if site.written {
        changes.extend(groups.into_iter().flat_map(|group| group(scene)).map(|it| it.with_impact(Impact::Unknown)));
    }
}

/// In the order of their first edits.
pub fn revisions(program: &Program) -> Vec<Revision> {
    let groups = [inheritance::revisions, polymorphism::revisions, overloading::revisions, special::revisions];
    let mut revisions = Vec::from_iter(groups.into_iter().flat_map(|group| group(program)));
    revisions.sort_by_cached_key(|it| {
        (it.edits.first().map(|((file, _), edit)| (*file, edit.span.start, edit.text.clone())), it.operator)
    });
    revisions
}
