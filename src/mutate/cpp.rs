//! Turns down what C allows and C++ does not, or reads differently: other types, narrowing, and constants that others build on.

use super::admissible::{Folded, fold};
use super::change::{Change, Impact};
use super::site::Site;
use crate::model::Operator;
use crate::syntax::entities::{Demand, Entities};
use crate::syntax::{BinaryOp, Class, Kind, Role, Typing};

/// Marks a change that may bind a reference to something else.
pub fn admitted(site: Site, change: Change, entities: &Entities) -> Option<Change> {
    let keeps_overloads = (!change.alters_type || takes_any_number(site)) && !makes_a_null_pointer(site, &change);
    let is_admitted = keeps_overloads && keeps_from_narrowing(site, &change) && meets_demands(site, &change, entities);
    let rebinds = matches!(change.operator, Operator::Lcr | Operator::Uod | Operator::Inc) && site.used_as.is_const;
    is_admitted.then_some(Change { retypes: change.retypes || rebinds, ..change })
}

/// The node, and those above it whose value it is.
fn carriers(site: Site) -> impl Iterator<Item = Site> {
    std::iter::successors(Some(site), |own| {
        own.above().filter(|parent| match parent.kind {
            Kind::Parentheses | Kind::Macro { .. } => true,
            Kind::Conditional | Kind::Comma => parent.children[0] != own.id,
            _ => false,
        })
    })
}

/// Whether the code around the node means the same with a number of another type there.
fn takes_any_number(site: Site) -> bool {
    let is_deduced = |top: Site| {
        let callable = site.tree.callable_of(top.id).filter(|_| top.above().is_some_and(|it| it.kind == Kind::Return));
        callable.is_some_and(|callable| site.tree[callable].facts.type_matters)
    };
    let takes_it = |it: Site| {
        let is_a_number = it.used_as.class.is_arithmetic() && it.used_as.class != Class::Enum;
        is_a_number && !it.facts.type_matters && !is_deduced(it)
    };
    site.is_tested() || carriers(site).all(takes_it)
}

/// Of all integers, only `0` can be a pointer: to another overload, or in an instance that is not known.
fn makes_a_null_pointer(site: Site, change: &Change) -> bool {
    let is_zero = site.integer() == Some(0) && matches!(site.ty.class, Class::Integer { .. });
    change.operator == Operator::Crp
        && carriers(site).any(|it| match it.used_as.class {
            Class::Pointer { .. } => true,
            class if is_zero => it.facts.typing == Typing::Pattern || class == Class::Other,
            _ => change.value == Some(0) && it.facts.zero_is_null && it.used_as.id != it.ty.id,
        })
}

fn keeps_from_narrowing(site: Site, change: &Change) -> bool {
    let is_calculation = |it: &Site| {
        matches!(it.kind, Kind::Binary(_) | Kind::Unary(_) | Kind::Parentheses | Kind::Conditional | Kind::Macro { .. })
    };
    let mut around = std::iter::successors(Some(site), |own| own.above().filter(is_calculation));
    let Some(top) = around.find(|it| it.facts.cannot_narrow) else { return true };
    match (top.ty.class, top.used_as.class) {
        (from, to) if from == to || !to.is_arithmetic() => true,
        _ if top.value.is_none() => true,
        (_, Class::Float { .. }) => change.operator == Operator::Crp || change.value.is_some(),
        (_, to) => matches!(new_value(site, change, top), Some(value) if to.holds(value)),
    }
}

fn new_value(site: Site, change: &Change, top: Site) -> Option<i128> {
    match fold(site, change.value?, top.id) {
        Folded::Value(value) => Some(value),
        Folded::Undefined | Folded::Unknown => None,
    }
}

/// A compiler gives up on a constant expression that traps, leaves an array or goes on for ever.
fn may_stop_evaluation(site: Site, change: &Change) -> bool {
    let steers = |id| {
        let (node, parent) = (&site.tree[id], site.tree.parent(id).map(|it| &it.kind));
        let is_head = !node.is_statement() && parent.is_some_and(Kind::is_loop);
        let is_second = site.tree.parent(id).is_some_and(|it| it.children[0] != id);
        is_head
            || is_second && matches!(parent, Some(Kind::Index | Kind::Binary(BinaryOp::Divide | BinaryOp::Remainder)))
    };
    matches!(change.impact, Impact::Trap | Impact::Operator(BinaryOp::Divide | BinaryOp::Remainder))
        || site.tree.ancestors(site.id).any(steers)
}

/// Whether the bounds, labels, templates and assertions that build on a declaration still can.
fn meets_demands(site: Site, change: &Change, entities: &Entities) -> bool {
    let demand_on = |it: Site| entities.demands.get(&it.facts.entity).copied().filter(|_| it.kind.is_declaration());
    let Some(top) = site.tree.constant_around(site.id).map(|top| site.at(top)) else {
        let around = site.tree.ancestors(site.id).map(|id| site.at(id));
        // What a function comes to is not known.
        let mut demands = around.filter(|it| it.facts.is_constexpr).filter_map(demand_on);
        return demands.all(|demand| demand == Demand::Constant && !may_stop_evaluation(site, change));
    };
    let (old, new) = (top.integer(), new_value(site, change, top));
    let Some(declaration) = top.above() else { return true };
    let meets = |demand, old: Option<i128>, new: Option<i128>| match demand {
        None | Some(Demand::Constant) => true,
        Some(Demand::Positive) => {
            new.is_some_and(|new| (1..1 << 16).contains(&new) || old.is_some_and(|old| (1..=old + 1).contains(&new)))
        }
        Some(Demand::NoSmaller) => {
            old.zip(new).is_some_and(|(old, new)| (old..1 << 16).contains(&new) || new == old + 1)
        }
        Some(Demand::Distinct | Demand::Fixed) => false,
    };
    match (&declaration.kind, top.role) {
        (_, Role::Bound) if declaration.children.iter().any(|&it| site.tree[it].role != Role::Bound) => {
            meets(Some(Demand::NoSmaller), old, new)
        }
        (_, Role::Bound | Role::Width) => new.is_some(),
        (Kind::Enumerator(_), _) => {
            let all =
                declaration.above().map_or_else(Vec::new, |list| list.children.iter().map(|&it| site.at(it)).collect());
            let from_it = all.iter().skip_while(|it| it.id != declaration.id);
            let moved = Vec::from_iter(from_it.take_while(|it| it.id == declaration.id || it.children.is_empty()));
            let shifted = |it: &Site| Some(it.integer()? + new? - old?);
            let stays = |it: &&Site| moved.iter().all(|moved| moved.id != it.id);
            let is_free = |value| all.iter().filter(stays).all(|other| other.integer() != Some(value));
            moved.iter().all(|it| match demand_on(**it) {
                None | Some(Demand::Constant) => true,
                Some(Demand::Distinct) => shifted(it).is_some_and(is_free),
                demand => shifted(it).is_some_and(is_free) && meets(demand, it.integer(), shifted(it)),
            })
        }
        (Kind::Variable { .. }, Role::StaticInitialiser) => meets(demand_on(declaration), old, new),
        _ => true,
    }
}
