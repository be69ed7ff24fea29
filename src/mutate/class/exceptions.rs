//! EHC and EHR: an exception that is no longer handled where it was.

use super::access::{Scene, name_of, parameters, with_statement};
use super::java;
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::mutate::site::Site;
use crate::syntax::{Kind, NodeId, Precedence};

pub fn changes(scene: Scene) -> Vec<Change> {
    let site = scene.site;
    match (&site.kind, site.above()) {
        (Kind::Block, Some(handler)) if handler.kind == Kind::Catch => rethrowing(scene, handler).into_iter().collect(),
        (Kind::Try, _) if site.children.iter().all(|&it| site.tree[it].written) => {
            handlers(site).filter_map(|handler| without(scene, handler)).collect()
        }
        _ => Vec::new(),
    }
}

fn handlers(attempt: Site) -> impl Iterator<Item = Site> {
    (0..attempt.children.len()).map(move |index| attempt.child(index)).filter(|it| it.kind == Kind::Catch)
}

/// EHC
fn rethrowing(scene: Scene, handler: Site) -> Option<Change> {
    let statement = match scene.program.is_java {
        true => format!("throw {};", name_of(parameters(handler).pop()?)?),
        false => "throw;".to_owned(),
    };
    may_escape(scene, handler).then(|| with_statement(Operator::Ehc, scene.site, &statement))
}

/// EHR
fn without(scene: Scene, handler: Site) -> Option<Change> {
    let site = scene.site;
    let caught = |handler: Site| parameters(handler).pop().map(|it| it.ty.target);
    let takes_over = |other: Site| {
        other.id != handler.id && caught(handler).zip(caught(other)).is_some_and(|(a, b)| scene.program.is_a(a, b))
    };
    (may_escape(scene, handler) || handlers(site).any(takes_over)).then(|| match site.children[..] {
        // A `try` cannot do without a handler.
        [block, _] => {
            let block = site.tree[block].span;
            let (keyword, handler) = (Span::new(site.span.start, block.start), Span::new(block.end, site.span.end));
            let pieces = vec![Piece::Dropped(keyword), Piece::Kept(block), Piece::Dropped(handler)];
            Change::new(Operator::Ehr, Precedence::Primary, pieces)
        }
        _ => scene.replacing(Operator::Ehr, handler.span, ""),
    })
}

/// Java lets a checked exception go only to another handler or to a `throws` clause.
fn may_escape(scene: Scene, handler: Site) -> bool {
    let (program, tree) = (scene.program, handler.tree);
    let Some(attempt) = handler.above().filter(|_| program.is_java) else { return true };
    let throws = |id: NodeId| tree[id].facts.may_throw || tree[id].kind == Kind::Throw;
    let takes_it = |id: NodeId| tree[id].kind == Kind::Try || tree[id].kind.is_callable() && tree[id].facts.may_throw;
    parameters(handler).iter().all(|it| java::is_unchecked(program, it.ty.target))
        || !tree.subtree(attempt.id).take_while(|&id| id != handler.id).any(throws)
        || tree.ancestors(attempt.id).skip(1).any(takes_it)
}
