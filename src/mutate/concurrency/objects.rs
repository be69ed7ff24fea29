//! RXO, and the objects that can stand in for another: those of its type that the program also synchronises on.

use super::Proposal;
use super::call::Call;
use super::region::Form;
use super::splice::{copy, replaced};
use super::survey::{Scope, Survey};
use super::vocabulary::{Act, Tool};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::entities::Entity;
use crate::syntax::{Kind, Storage};
use std::collections::BTreeSet;

pub fn changes<'a>(survey: &Survey<'a>, scope: &Scope<'a>, call: &Call<'a>) -> Vec<Proposal<'a>> {
    let Some(object) = call.object.filter(|_| is_exchangeable(call)) else { return Vec::new() };
    let others = substitutes(survey, scope, object, call.tool == Tool::Monitor);
    others.iter().map(|other| replaced(Operator::Rxo, call.site, object.span, other)).collect()
}

/// As they can be written in the object's place. Any monitor can stand in for another, whatever its type.
pub fn substitutes(survey: &Survey, scope: &Scope, object: Site, is_monitor: bool) -> Vec<String> {
    let mut found = BTreeSet::from_iter(is_monitor.then(|| "this".to_owned()));
    for home in survey.scopes().filter(|it| it.root.site.tree.language == object.tree.language) {
        let of_calls = home.calls.iter().filter(|it| is_exchangeable(it) && (it.tool == Tool::Monitor) == is_monitor);
        let of_regions = home.regions.iter().filter(|it| (it.form == Form::Synchronized) == is_monitor);
        let others = of_calls.filter_map(|it| it.object).chain(of_regions.flat_map(|it| it.locks.iter().copied()));
        let is_alike = |other: &Site| is_monitor || other.ty.id == object.ty.id && object.ty.id != Entity::NONE;
        for other in others.filter(|it| is_alike(it) && it.written && it.facts.entity != object.facts.entity) {
            if other.ty.is_target_const <= object.ty.is_target_const {
                found.extend(written_at(survey, (scope, object), (home, other)));
            }
        }
    }
    found.into_iter().filter(|it| it.as_bytes() != object.bytes()).collect()
}

fn is_exchangeable(call: &Call) -> bool {
    !matches!(call.tool, Tool::Thread | Tool::Guard | Tool::Service) && !matches!(call.act, Act::Create | Act::Other)
}

/// Nothing unless the other is sure to be within reach where the object stands.
fn written_at(survey: &Survey, (scope, object): (&Scope, Site), (home, other): (&Scope, Site)) -> Option<String> {
    let (tree, is_same_scope) = (object.tree, scope.root.home == home.root.home);
    (scope.surroundings() == home.surroundings()).then_some(())?;
    let function = |it: &Scope| survey.program.member(it.root.site.facts.entity);
    let is_const = |it: &Scope| tree.is_cpp() && function(it).is_some_and(|it| it.is_const);
    let is_in_same_callable = is_same_scope && tree.callable_of(object.id) == tree.callable_of(other.id);
    let is_outside_lambdas = tree.ancestors(object.id).all(|it| tree[it].kind != Kind::Lambda);
    let declaration = home.sites().find(|it| it.kind.is_declaration() && it.facts.entity == other.facts.entity);
    let is_within_reach = match (&other.kind, declaration) {
        (Kind::Member, _) => {
            let owners = object.children.first().zip(other.children.first()).filter(|_| object.kind == Kind::Member)?;
            let (own, others) = (tree[*owners.0].ty, other.tree[*owners.1].ty);
            let is_of_one_class = own.target == others.target && own.target != Entity::NONE;
            // What is `mutable` shows only where its owner is constant.
            (is_of_one_class && object.written && own.is_target_const <= others.is_target_const).then_some(())?;
            let name = *tree.tokens_in(object.span).last()?;
            let field = *other.tree.tokens_in(other.span).last()?;
            return Some(copy(object, Span::new(object.span.start, name.start))? + &copy(other, field)?);
        }
        (Kind::Name(_), Some(variable)) => {
            let block =
                std::iter::successors(variable.above(), |it| it.above()).find(|it| it.kind != Kind::Declarations)?;
            is_in_same_callable && variable.span.end <= object.span.start && block.span.contains(object.span)
        }
        (Kind::Name(symbol), None) => match symbol.storage {
            // A parameter of C has no node.
            Storage::Local => is_in_same_callable,
            _ if tree.is_java() => true,
            Storage::Indirect => {
                let has_this = is_outside_lambdas && function(scope).is_some_and(|it| !it.is_static);
                is_in_same_callable || has_this && is_const(scope) <= is_const(home)
            }
            _ => is_same_scope || scope.root.home.0 == home.root.home.0 && is_known_before(survey, scope, other),
        },
        _ => false,
    };
    copy(other, other.span).filter(|_| is_within_reach)
}

/// Whether the file declares or uses a variable before a declaration.
fn is_known_before(survey: &Survey, scope: &Scope, variable: Site) -> bool {
    let (file, index) = scope.root.home;
    (0..index).flat_map(|it| survey.scope((file, it)).sites()).any(|it| it.facts.entity == variable.facts.entity)
}
