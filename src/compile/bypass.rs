//! Bypasses: copies of whole stretches of the schemata without their switches, for runs whose mutant is elsewhere.
//!
//! Testing the active slot at every expression would take as long as the unoptimised program itself.

use super::control::slot_of;
use super::placement::takes_prefix;
use super::wrap::{Wrap, render_within};
use crate::model::Span;
use crate::syntax::{Kind, NodeId, Tree};

/// With fewer hosts in it, a stretch gains nothing.
const LEAST_HOSTS: usize = 2;

/// `hosts` are the declaration's, each with its first and last row. `steps` are the file's step counters.
pub fn bypasses(tree: &Tree, text: &[u8], steps: &[Wrap], hosts: &[(Span, usize, usize)]) -> Vec<Wrap> {
    let Some(body) = tree.body().filter(|&body| tree[body].written && !tree[body].enclosed) else { return Vec::new() };
    let can_copy = |id: NodeId| can_copy(tree, text, id);
    let runs = tree[body].children.split(|&id| !can_copy(id)).filter_map(|run| Some((*run.first()?, *run.last()?)));
    let loops = tree.ids().filter(|&id| tree[id].kind.is_loop() && can_copy(id)).map(|id| (id, id));
    let mut stretches: Vec<(NodeId, NodeId)> = runs.chain(loops).collect();
    stretches.sort_by_key(|&(first, last)| (first, std::cmp::Reverse(last)));
    stretches.dedup();
    let bypass = |(first, last): (NodeId, NodeId)| {
        let span = Span::new(tree[first].span.start, tree[last].span.end);
        let inside = || hosts.iter().filter(|(host, ..)| span.contains(*host));
        let (low, high) = (inside().map(|it| it.1).min()?, inside().map(|it| it.2).max()?);
        let opening = format!("if (__mutmake_on - {}u > {}u) {{ ", slot_of(low), high - low);
        let closing = format!(" }} else {{\n#line {}\n", tree[first].line);
        (inside().count() >= LEAST_HOSTS && !tree.has_directive_in(span)).then(|| {
            Wrap::around(
                span,
                [opening.as_bytes(), &render_within(text, span, steps), closing.as_bytes()].concat(),
                " }",
            )
        })
    };
    stretches.into_iter().filter_map(bypass).collect()
}

/// Whether a statement means the same in a block of its own, and when there are two of it.
fn can_copy(tree: &Tree, text: &[u8], statement: NodeId) -> bool {
    let words = |id: NodeId| tree.tokens_in(tree[id].span).iter().map(|token| &text[token.range()]);
    let is_harmless = |id: NodeId| match tree[id].kind {
        Kind::Case | Kind::Default => tree.switch_of(id).is_some_and(|switch| switch >= statement),
        Kind::Declarations => tree.subtree(id).all(|it| !matches!(tree[it].kind, Kind::Variable { is_static: true })),
        // Labels and assembly must be unique, and a compound literal lives as long as its block.
        Kind::Label(_) | Kind::OtherStatement => false,
        // A template that is given a lambda would be instantiated twice.
        Kind::Lambda | Kind::Function { .. } => false,
        Kind::List => tree.is_cpp() || tree.ancestors(id).any(|it| tree[it].kind == Kind::Declarations),
        _ => true,
    };
    takes_prefix(tree, statement)
        && matches!(words(statement).next_back(), Some(b";" | b"}"))
        && tree.subtree(statement).all(is_harmless)
}
