//! What Java allows of the traditional operators, and which of their mutants only javac can judge.

use super::change::{Change, Impact, Piece};
use super::site::Site;
use crate::model::Operator;
use crate::syntax::Tree;
use crate::syntax::{BinaryOp, Class, Kind, NodeId, Role, UnaryOp};

/// Whether an operator takes the operands of another of its family.
pub fn takes(op: BinaryOp, left: Site, right: Site) -> bool {
    let are_numbers = is_number(left.used_as.class) && is_number(right.used_as.class);
    match op {
        // Two boxes would be compared as objects, which takes one class.
        BinaryOp::Equal | BinaryOp::NotEqual if are_numbers => {
            left.ty.id == right.ty.id || left.ty.class != Class::Other || right.ty.class != Class::Other
        }
        BinaryOp::Equal | BinaryOp::NotEqual => true,
        _ => are_numbers || ![BinaryOp::ARITHMETIC, BinaryOp::RELATIONAL].contains(&op.family()),
    }
}

/// A `char` that has become an `int` would reach another overload, or be printed as a number.
pub fn is_admitted(site: Site, change: &Change) -> bool {
    !change.alters_type || site.is_tested() || takes_any_number(site)
}

fn is_number(class: Class) -> bool {
    matches!(class, Class::Integer { .. } | Class::Float { .. })
}

fn takes_any_number(site: Site) -> bool {
    let Some(parent) = site.above() else { return false };
    let is_widened = site.used_as.is_promoted() && !site.ty.is_promoted();
    match parent.kind {
        Kind::Parentheses => takes_any_number(parent),
        Kind::Binary(_) | Kind::Assign(Some(_)) => {
            parent.children.iter().all(|&it| is_number(site.tree[it].used_as.class))
        }
        Kind::Index | Kind::Unary(UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement) => true,
        Kind::Cast => is_number(parent.ty.class),
        Kind::Assign(None) | Kind::Variable { .. } | Kind::Return => is_widened,
        _ => false,
    }
}

/// Whether the change may leave code unreachable, a variable unassigned or captured while it varies, or a handler
/// with nothing to catch.
pub fn is_doubtful(site: Site, change: &Change) -> bool {
    let tree = site.tree;
    let has = |is_it: &dyn Fn(NodeId) -> bool| tree.subtree(site.id).any(is_it);
    let is_within = |kind: Kind| tree.ancestors(site.id).any(|it| tree[it].kind == kind);
    let sets_a_variable =
        has(&|it| tree[it].kind == Kind::Assign(None) && tree[tree.core(tree[it].children[0])].facts.is_unset);
    let drops_code = change.pieces.iter().any(|piece| matches!(piece, Piece::Dropped(span) if !span.is_empty()));
    let drops_a_throw =
        drops_code && is_within(Kind::Try) && has(&|it| tree[it].facts.may_throw || tree[it].kind == Kind::Throw);
    let is_opaque = change.impact == Impact::Unknown
        || is_narrowed_constant(tree, site.id)
        || tree.constant_around(site.id).is_some();
    if is_opaque || sets_a_variable || drops_a_throw || has(&|it| tree[it].kind == Kind::Pattern) {
        return true;
    }
    if change.impact == Impact::Deletion {
        let always_goes_on = match site.kind {
            Kind::If => site.children.len() == 2,
            Kind::Evaluate => site.child(0).kind != Kind::Throw,
            Kind::Assert | Kind::RangeFor => true,
            Kind::While | Kind::For => {
                tree.child_in(site.id, Role::Condition).is_some_and(|it| !tree[it].facts.is_constant)
            }
            _ => false,
        };
        let leaves = |it: NodeId| matches!(tree[it].kind, Kind::Break | Kind::Continue | Kind::Yield);
        let gives_a_result = is_within(Kind::Lambda) && has(&|it| matches!(tree[it].kind, Kind::Return | Kind::Throw));
        return !always_goes_on || has(&leaves) || gives_a_result;
    }
    let top = site.at(tree.full_expression(site.id));
    let may_be_constant =
        site.facts.is_constant || matches!(change.operator, Operator::Ror | Operator::Lcr) && drops_code;
    let steers_a_loop = top.role == Role::Condition && top.above().is_some_and(|it| it.kind.is_loop());
    steers_a_loop && may_be_constant && site.ty.class == Class::Bool
        || site.facts.is_constant && site.ty.class == Class::Bool && site.is_tested()
}

/// Whether a node is part of a constant whose value must fit a smaller type, as in `byte b = 1 + 2`.
pub fn is_narrowed_constant(tree: &Tree, id: NodeId) -> bool {
    tree.ancestors(id).take_while(|&it| tree[it].facts.is_constant).last().is_some_and(|top| {
        let is_an_operand =
            tree.parent(top).is_some_and(|it| matches!(it.kind, Kind::Binary(_) | Kind::Assign(Some(_))));
        let (ty, wanted) = (tree[top].ty, tree[top].used_as);
        matches!(ty.class, Class::Integer { .. }) && ty.id != wanted.id && !wanted.is_promoted() && !is_an_operand
    })
}
