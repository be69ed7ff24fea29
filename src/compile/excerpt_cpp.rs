//! A C++ unit of which the compiler makes code for one function and little else.
//!
//! Functions that it is far from calling are left to some other unit. It, and all state that is private to the unit,
//! are marked as `used`, so that the compiler assumes nothing from the absence of those functions.

use super::builder::Variant;
use super::excerpt::cutting;
use super::scan::Unit;
use crate::model::{Edit, Span, apply_edits};
use crate::syntax::entities::Entity;
use crate::syntax::{Emission, Kind, SourceFile, Tree};
use std::collections::BTreeSet;

const USED: &str = "__attribute__((__used__)) ";

/// How many calls away a function may be, and still be there to be inlined.
const CALLS_FOLLOWED: usize = 2;

/// `files` are the mutated ones, and the edit lies in `function`, which is a declaration of the one at position `file`.
/// Nothing if the unit has private state that cannot be marked.
pub fn cpp_excerpt(
    files: &[SourceFile],
    unit: &Unit,
    (file, function): (usize, &Tree),
    edit: Option<&Edit>,
) -> Option<Variant> {
    let included = || files.iter().enumerate().filter(|(_, it)| unit.project_files.contains(&it.path));
    let mut edits = vec![Vec::new(); files.len()];
    edits[file].extend([marking(function[Tree::ROOT].span)].into_iter().chain(edit.cloned()));
    if let Some((own, source)) = included().find(|(_, it)| it.path == unit.path) {
        let near = near(function, included().flat_map(|(_, it)| &it.declarations));
        let far = source.declarations.iter().filter(|tree| !near.contains(&tree[Tree::ROOT].facts.entity));
        edits[own].extend(far.filter_map(|tree| left_to_another_unit(source, tree)));
    }
    let state =
        files.iter().flat_map(|it| &it.entities.private_state).filter(|(path, _)| unit.project_files.contains(path));
    for (path, name) in BTreeSet::from_iter(state) {
        let (own, source) = included().find(|(_, it)| it.path == *path)?;
        let mut nodes = source.declarations.iter().flat_map(|tree| &tree.nodes);
        let variable =
            nodes.find(|it| it.kind == Kind::Variable { is_static: true } && it.facts.name.start == *name)?;
        let is_cut = edits[own].iter().any(|edit| edit.span.contains(variable.span));
        edits[own].extend((!is_cut).then(|| marking(variable.span)));
    }
    let changed = files.iter().zip(edits).filter(|(_, edits)| !edits.is_empty()).map(|(source, mut edits)| {
        edits.sort_by_key(|edit| edit.span);
        let is_apart = edits.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start);
        is_apart
            .then(|| (source.path.clone(), apply_edits(&source.text, Span::new(0, source.text.len() as u32), &edits)))
    });
    // Of a class that only this unit can name, the compiler would take it to know which objects are ever made.
    Some(Variant {
        files: changed.collect::<Option<_>>()?,
        flags: vec!["-fno-devirtualize".into()],
        ..Variant::default()
    })
}

fn marking(declaration: Span) -> Edit {
    Edit { span: Span::new(declaration.start, declaration.start), text: USED.into() }
}

/// The function, and what it names within a few calls.
fn near<'t>(function: &Tree, trees: impl Iterator<Item = &'t Tree> + Clone) -> BTreeSet<Entity> {
    let mut near = BTreeSet::from([function[Tree::ROOT].facts.entity]);
    for _ in 0..CALLS_FOLLOWED {
        let callers = Vec::from_iter(trees.clone().filter(|tree| near.contains(&tree[Tree::ROOT].facts.entity)));
        near.extend(callers.iter().flat_map(|tree| &tree.nodes).map(|node| node.facts.entity));
    }
    near
}

fn left_to_another_unit(source: &SourceFile, tree: &Tree) -> Option<Edit> {
    let (root, body) = (&tree[Tree::ROOT], &tree[tree.body()?]);
    let is_plain = root.whole && body.written && body.span.end == root.span.end && !tree.has_directive_in(root.span);
    // What has a qualified name is declared already, and cannot be again.
    let is_qualified =
        tree.tokens_in(Span::new(0, root.facts.name.start)).last().is_some_and(|it| &source.text[it.range()] == b"::");
    (root.facts.emission == Emission::Always && is_plain)
        .then(|| cutting(source, if is_qualified { root.span } else { body.span }, ";"))
}
