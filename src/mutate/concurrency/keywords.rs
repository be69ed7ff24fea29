//! ASTK, RSTK, ASK and RSK, and the other mutants that change a declaration.

use super::region::{Form, Region};
use super::splice::{Splice, insertion, removal};
use super::survey::{Scope, Survey};
use super::vocabulary::{C_LOCKS, Library, Tool, is_class_among};
use super::{boundaries, visibility};
use crate::model::{Operator, Span};
use crate::mutate::class::Revision;
use crate::mutate::site::Site;
use crate::syntax::Kind;

pub fn revisions(survey: &Survey, scope: &Scope) -> Vec<Revision> {
    let root = scope.root;
    let revision = |shown: Span, (operator, mut splices): (Operator, Vec<Splice>)| {
        splices.sort_by_key(|(span, _)| *span);
        // Edits have no order, so those at one place must be one.
        let places = splices.chunk_by(|one, other| one.0 == other.0);
        let edits = places.map(|same| root.replacing(same[0].0, &String::from_iter(same.iter().map(|it| &*it.1))));
        Some(Revision::new(operator, edits, [root])?.showing(shown))
    };
    let mut revisions = Vec::from_iter(scope.sites().filter_map(|it| visibility::made_plain(survey, scope, it)));
    revisions.extend(scope.sites().filter_map(|it| revision(it.span, (Operator::Rstk, vec![unshared_lock(it)?]))));
    if root.site.tree.is_java() && root.site.tree.body().is_some() {
        revisions.extend(of_method(scope).into_iter().filter_map(|it| revision(root.head(), it)));
        let region = keyword(root.site, "synchronized").and_then(|it| Region::of_method(root.site, it));
        let moves = region.into_iter().flat_map(|region| boundaries::moves(scope, &region));
        revisions.extend(moves.filter_map(|it| revision(root.site.span, it)));
    }
    revisions
}

fn of_method(scope: &Scope) -> Vec<(Operator, Vec<Splice>)> {
    let method = scope.root.site;
    let Some(synchronized) = keyword(method, "synchronized") else {
        let has_region = scope.regions.iter().any(|it| it.form == Form::Synchronized);
        let angle = method.tree.tokens.iter().find(|&&it| method.word(it) == b"<");
        let generics = angle.map_or(u32::MAX, |it| it.start);
        // A constructor has no type, and cannot be synchronized.
        let at =
            Some(method.facts.type_span).filter(|it| has_region && !it.is_empty()).map(|it| it.start.min(generics));
        return Vec::from_iter(at.map(|at| (Operator::Ask, vec![insertion(at, "synchronized ")])));
    };
    let staticness = match keyword(method, "static") {
        Some(word) => (Operator::Rstk, vec![removal(word)]),
        None => (Operator::Astk, vec![insertion(synchronized.start, "static ")]),
    };
    vec![staticness, (Operator::Rsk, vec![removal(synchronized)])]
}

/// A function's own static lock, of which each call then has one to itself.
fn unshared_lock(variable: Site) -> Option<Splice> {
    (variable.kind == Kind::Variable { is_static: true } && variable.whole && variable.parent.is_some())
        .then_some(())?;
    let family = variable.ty.family;
    let is_lock = Library::Cpp.tool(family) == Some(Tool::Lock)
        || is_class_among(family, C_LOCKS) && !variable.children.is_empty();
    keyword(variable, "static").filter(|_| is_lock && !variable.ty.class.is_pointer()).map(removal)
}

/// One of a declaration's modifiers, with the blanks behind it.
pub fn keyword(declaration: Site, word: &str) -> Option<Span> {
    let head = declaration.tree.tokens_in(Span::new(declaration.span.start, declaration.facts.name.end));
    let pair = head.windows(2).find(|pair| declaration.word(pair[0]) == word.as_bytes())?;
    Some(Span::new(pair[0].start, pair[1].start))
}
