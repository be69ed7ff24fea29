//! MCO and MCI: a member function called on another object.

use super::access::{Scene, name_of};
use crate::model::Operator;
use crate::mutate::change::Change;
use crate::syntax::entities::Member;
use crate::syntax::{Kind, Type};

pub fn changes(scene: Scene) -> Vec<Change> {
    let (site, program) = (scene.site, scene.program);
    let is_of_this = site.children.first().is_some_and(|&it| site.tree[it].kind == Kind::This);
    let is_named = matches!(site.kind, Kind::Name(_)) || site.kind == Kind::Member && is_of_this;
    let object = site.above().filter(|it| it.kind == Kind::Conversion).unwrap_or(site);
    let callee =
        object.above().filter(|it| it.kind == Kind::Member && is_named && site.facts.name.end == site.span.end);
    let call = callee.and_then(|callee| {
        callee.above().filter(|it| matches!(it.kind, Kind::Call { .. }) && it.children[0] == callee.id)
    });
    let Some(call) = call.filter(|_| site.tree.is_in_body(site.span)) else { return Vec::new() };
    let Some((own, others)) = fellows(scene) else { return Vec::new() };
    let change = |(name, other): (&str, Type)| {
        let is_as_const =
            program.is_java || (other.is_const, other.is_target_const) == (own.is_const, own.is_target_const);
        let has_the_method = |method: &Member| {
            // All of Java's classes have a library's base in common.
            let is_shared = |base| {
                (!program.is_java || program.is_own(base))
                    && program.is_a(own.target, base)
                    && program.is_a(other.target, base)
            };
            scene.open_counterpart(other.target, method).is_some()
                && (is_shared(method.owner) || program.ancestors(own.target).into_iter().any(is_shared))
                && scene.class_name(other.target).is_some()
        };
        let operator = match program.member(call.facts.entity) {
            _ if other.id == own.id => Operator::Mco,
            Some(method) if other.class == own.class && other.target != own.target && has_the_method(method) => {
                Operator::Mci
            }
            _ => return None,
        };
        is_as_const.then(|| scene.replacing(operator, site.facts.name, name))
    };
    others.into_iter().filter_map(change).collect()
}

/// The type of a data member or a parameter, and the names and types of the others of its class or function.
fn fellows(scene: Scene<'_>) -> Option<(Type, Vec<(&str, Type)>)> {
    let entity = scene.site.facts.entity;
    if let Some(used) = scene.member_use().filter(|it| it.member.is_field() && it.qualifier.is_empty()) {
        let is_visible = |it: &&Member| scene.site.kind == Kind::Member || scene.variable(it.name.as_bytes()).is_none();
        let is_fellow = |it: &&Member| it.is_field() && it.is_static == used.member.is_static && it.entity != entity;
        let others = scene.program.members_of(used.class).filter(is_fellow);
        return Some((
            used.member.value.ty,
            others.filter(is_visible).map(|it| (it.name.as_str(), it.value.ty)).collect(),
        ));
    }
    let parameters = scene.parameters();
    let own = parameters.iter().find(|it| it.facts.entity == entity).filter(|_| scene.is_in_own_body())?;
    let named = parameters.iter().filter(|it| it.id != own.id).filter_map(|&it| Some((name_of(it)?, it)));
    let visible = named.filter(|(name, it)| scene.variable(name.as_bytes()).is_some_and(|found| found.id == it.id));
    Some((own.ty, visible.map(|(name, it)| (name, it.ty)).collect()))
}
