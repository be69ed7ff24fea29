//! Turns down changes that the compiler would refuse, or that leave a function without its value.

use super::change::Change;
use super::site::Site;
use crate::syntax::{Class, Kind, NodeId, Role, Tree};
use std::collections::HashSet;

/// `file` holds all the declarations of the site's file.
pub fn is_admissible(site: Site, change: &Change, file: &[Tree]) -> bool {
    !opens_way_to_the_end(site)
        && site.tree.constant_around(site.id).is_none_or(|top| keeps_constant_legal(site, change, site.at(top), file))
}

/// Only `while (1)` or `assert(0)` may stand between a function and its closing brace.
fn opens_way_to_the_end(site: Site) -> bool {
    let tree = site.tree;
    let Some(statement) = tree.ancestors(site.id).skip(1).find(|&id| tree[id].is_statement() && !tree[id].enclosed)
    else {
        return false;
    };
    let top = &tree[tree.full_expression(site.id)];
    let is_barrier = match tree[statement].kind {
        Kind::While | Kind::DoWhile | Kind::For => top.role == Role::Condition && top.value.is_some(),
        Kind::Evaluate => site.enclosed && site.value.is_some(),
        _ => false,
    };
    is_barrier && !site.is_statement() && site.flow.guards_the_end(statement)
}

fn keeps_constant_legal(site: Site, change: &Change, top: Site, file: &[Tree]) -> bool {
    let value = match change.value.map(|value| fold(site, value, top.id)) {
        Some(Folded::Value(value)) => value,
        Some(Folded::Undefined) => return false,
        None | Some(Folded::Unknown) => return true,
    };
    let tree = site.tree;
    match (top.role, top.above()) {
        (Role::Bound, _) => (1..1 << 31).contains(&value),
        (Role::Width, Some(field)) => match field.ty.class {
            Class::Integer { bits, .. } => (1..=bits.into()).contains(&value),
            Class::Bool => value == 1,
            _ => (1..=32).contains(&value),
        },
        (Role::CaseLabel, Some(case)) => {
            let labels = tree.switch_of(case.id).into_iter().flat_map(|switch| tree.labels_of(switch));
            labels.filter(|&label| label != case.id).all(|label| !covers(tree, label, value))
        }
        (Role::EnumValue, Some(enumerator)) => keeps_uses_legal(enumerator, value, file),
        _ => true,
    }
}

/// Whether a `case`, which may be a range, has this value.
fn covers(tree: &Tree, case: NodeId, value: i128) -> bool {
    let ends: Vec<i128> = tree[case]
        .children
        .iter()
        .filter(|&&end| tree[end].role == Role::CaseLabel)
        .filter_map(|&end| tree[end].integer())
        .collect();
    ends.first().zip(ends.last()).is_some_and(|(&low, &high)| (low..=high).contains(&value))
}

/// Enumerators that are case labels must stay distinct from the others, and those that are bounds positive.
fn keeps_uses_legal(changed: Site, value: i128, file: &[Tree]) -> bool {
    let (Some(list), Some(old)) = (changed.above(), changed.integer()) else { return true };
    // Those after it move along, up to the next that has a value of its own.
    let from_it = list.children.iter().map(|&id| changed.at(id)).skip_while(|it| it.id != changed.id);
    let moved: Vec<Kind> = from_it
        .take_while(|it| it.id == changed.id || it.children.is_empty())
        .filter_map(|it| if let Kind::Enumerator(symbol) = it.kind { Some(Kind::Name(symbol)) } else { None })
        .collect();
    file.iter().all(|tree| {
        let is_moved = |id: NodeId| moved.contains(&tree[tree.core(id)].kind);
        let new_value = |id: NodeId| tree[id].integer().map(|own| if is_moved(id) { own + value - old } else { own });
        tree.ids().all(|id| match (&tree[id].kind, tree[id].role) {
            (Kind::Switch, _) => {
                let mut seen = HashSet::new();
                let labels = tree.labels_of(id).filter_map(|label| tree.child_in(label, Role::CaseLabel));
                labels.filter_map(new_value).all(|label| seen.insert(label))
            }
            (_, Role::Bound | Role::Width) if is_moved(id) => new_value(id).is_none_or(|size| size > 0),
            _ => true,
        })
    })
}

pub enum Folded {
    Value(i128),
    /// A division by zero or the like.
    Undefined,
    Unknown,
}

/// The value of `top` once the site has a new one.
pub fn fold(site: Site, value: i128, top: NodeId) -> Folded {
    let Some(parent) = site.above().filter(|_| site.id != top) else { return Folded::Value(value) };
    let operand =
        |index: usize| if parent.children[index] == site.id { Some(value) } else { parent.child(index).integer() };
    let folded = match parent.kind {
        Kind::Binary(op) => match operand(0).zip(operand(1)).map(|(a, b)| op.apply(a, b)) {
            Some(None) => return Folded::Undefined,
            known => known.flatten(),
        },
        Kind::Unary(op) => op.apply(value),
        Kind::Conditional => operand(0).and_then(|condition| operand(if condition != 0 { 1 } else { 2 })),
        Kind::Parentheses | Kind::Cast | Kind::NamedCast | Kind::Macro { .. } => Some(value),
        _ => None,
    };
    folded.map_or(Folded::Unknown, |value| fold(parent, value, top))
}
