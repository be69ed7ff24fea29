//! What C++ adds to the front end. A survey of the whole unit comes first, and then each declaration is lowered.
#![allow(non_upper_case_globals)]

mod abilities;
mod calls;
mod cursors;
mod declarations;
mod demands;
mod expressions;
mod overloads;
mod records;
mod statements;
mod survey;

pub use cursors::{entity, qualified_name, type_of};
pub use survey::Survey;

use super::api::Cursor;
use super::lower;
use super::shape::Shaper;
use crate::error::Result;
use crate::syntax::tree::{Node, Tree, Typing};

/// Lowers what is C++, and hands the rest back.
#[derive(Clone, Copy)]
pub struct Lowering<'l, 'a> {
    pub common: &'l lower::Lowering<'l, 'a>,
    pub survey: &'l Survey<'a>,
}

/// Gives a template's tree the types that its instances in this unit agree on.
pub fn type_template<'a>(tree: &mut Tree, cursor: Cursor<'a>, lowering: &lower::Lowering<'_, 'a>) -> Result<()> {
    let Some(survey) = lowering.cpp.filter(|_| cursors::is_in_template(cursor)) else { return Ok(()) };
    tree.nodes.iter_mut().for_each(|node| node.facts.typing = Typing::Pattern);
    for instance in survey.instances_of(cursor) {
        let mut shaper = Shaper { layout: lowering.layout, seen: Default::default() };
        let mut nodes: Vec<Node> = shaper.flatten(lowering.declaration(instance)?);
        // A generic lambda is still a pattern.
        let known = nodes.iter_mut().filter(|node| node.facts.typing == Typing::Own);
        known.for_each(|node| node.facts.typing = Typing::Instances);
        tree.absorb(&nodes);
    }
    Ok(())
}
