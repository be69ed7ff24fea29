//! Works out what javac's tree does not say: which expressions are constant, and what each value is used as.

use super::exported::{promoted, unboxed};
use crate::syntax::entities::Entity;
use crate::syntax::{BinaryOp, Class, Constant, Kind, NodeId, Role, Storage, Tree, Type, UnaryOp};

const STRING: Entity = Entity::named("java.lang.String");

pub fn complete(tree: &mut Tree) {
    for index in (0..tree.nodes.len()).rev() {
        fold(tree, NodeId(index as u32));
    }
    for id in tree.ids() {
        let (used_as, is_read) = (use_of(tree, id).unwrap_or(tree[id].ty), is_read(tree, id));
        let is_fixed = tree[id].ty.is_const || is_captured(tree, id);
        let node = &mut tree.nodes[id.0 as usize];
        (node.used_as, node.is_read, node.ty.is_const) = (used_as, is_read, is_fixed);
    }
}

fn fold(tree: &mut Tree, id: NodeId) {
    let node = &tree[id];
    let can_fold = match node.kind {
        Kind::Unary(op) => !matches!(op, UnaryOp::Step { .. }),
        Kind::Cast => node.ty.class != Class::Other || node.ty.id == STRING,
        Kind::Binary(_) | Kind::Conditional | Kind::Parentheses => true,
        _ => false,
    };
    if !can_fold || !node.children.iter().all(|&child| tree[child].facts.is_constant) {
        return;
    }
    let operand = |index: usize| tree[*node.children.get(index)?].integer();
    let value = match node.kind {
        Kind::Unary(op) => operand(0).and_then(|value| op.apply(value)),
        Kind::Binary(op) => operand(0).zip(operand(1)).and_then(|(a, b)| op.apply(a, b)),
        Kind::Conditional => operand(0).and_then(|condition| operand(if condition != 0 { 1 } else { 2 })),
        _ => operand(0),
    };
    let value = match (&node.kind, tree[node.children[0]].value) {
        (Kind::Unary(UnaryOp::Negate), Some(Constant::Float(inner))) => Some(Constant::Float(-inner)),
        _ => value.filter(|&value| node.ty.class.holds(value)).map(Constant::Integer),
    };
    let node = &mut tree.nodes[id.0 as usize];
    (node.facts.is_constant, node.value) = (true, value);
}

/// Nothing if it is used as it is. The default type stands for one that is not known.
fn use_of(tree: &Tree, id: NodeId) -> Option<Type> {
    let (node, above) = (&tree[id], tree[id].parent?);
    let (parent, is_first) = (&tree[above], tree[above].children[0] == id);
    let assigned_to = |target: Type| Some(unboxed(target)).filter(|it| it.class != Class::Other);
    let are_objects = || parent.children.iter().all(|&it| tree[it].ty.class == Class::Other);
    match parent.kind {
        _ if node.is_statement() => None,
        Kind::Binary(BinaryOp::Add) | Kind::Assign(Some(_)) if parent.ty.id == STRING => Some(parent.ty),
        Kind::Binary(BinaryOp::Equal | BinaryOp::NotEqual) if are_objects() => None,
        Kind::Binary(_) | Kind::Assign(Some(_)) | Kind::Unary(_) | Kind::Index => Some(promoted(node.ty)),
        Kind::Assign(None) | Kind::Conditional if is_first => None,
        Kind::Assign(None) | Kind::Conditional | Kind::Variable { .. } => assigned_to(parent.ty),
        // A list has the type of its elements.
        Kind::List => assigned_to(parent.ty),
        Kind::Return => match tree.callable_of(id).map(|it| &tree[it]) {
            Some(method) if method.kind != Kind::Lambda => assigned_to(method.ty),
            _ => Some(Type::default()),
        },
        Kind::Lambda | Kind::Yield | Kind::Case | Kind::Default if node.role == Role::Operand => Some(Type::default()),
        _ => None,
    }
}

fn is_read(tree: &Tree, id: NodeId) -> bool {
    let top = tree.ancestors(id).find(|&it| tree.parent(it).is_none_or(|above| above.kind != Kind::Parentheses));
    let top = top.unwrap_or(id);
    tree.parent(top).is_some_and(|parent| {
        parent.children[0] != top || !matches!(parent.kind, Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }))
    })
}

/// A local variable that a lambda or an inner class uses must never change.
fn is_captured(tree: &Tree, id: NodeId) -> bool {
    if !matches!(tree[id].kind, Kind::Name(symbol) if symbol.storage == Storage::Local) {
        return false;
    }
    let scope = |id| tree.ancestors(id).find(|&it| tree[it].kind.is_callable() || tree[it].kind == Kind::Class);
    tree.ids().any(|other| tree[other].facts.entity == tree[id].facts.entity && scope(other) != scope(id))
}
