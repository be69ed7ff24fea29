//! Where in the tree a mutant can be switched on, and where it shows that a run has reached it.

use super::labels::Relabelling;
use crate::model::Span;
use crate::mutate::{Impact, Row};
use crate::syntax::{BinaryOp, Class, Kind, Node, NodeId, Role, Storage, Tree};

/// A piece of code of which the schemata holds one copy for each mutant in it.
///
/// It is always a full expression or a statement, so each copy is compiled just as in the plain
/// mutant: the same precedence, the same order of evaluation, the same macro arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Host {
    /// An expression of which only the truth is used.
    Truth(NodeId),
    /// An expression whose value is not used.
    Effect(NodeId),
    /// An expression whose value is used, so that all copies must have its type.
    Value(NodeId),
    Statement(NodeId),
    /// The statements of a function's or a handler's block, which must keep its braces.
    Inside(NodeId),
}

impl Host {
    pub fn node(self) -> NodeId {
        let (Host::Truth(id) | Host::Effect(id) | Host::Value(id) | Host::Statement(id) | Host::Inside(id)) = self;
        id
    }

    pub fn span(self, tree: &Tree) -> Span {
        let span = tree[self.node()].span;
        if matches!(self, Host::Inside(_)) { Span::new(span.start + 1, span.end - 1) } else { span }
    }

    /// Nothing if the mutant needs a build of its own.
    pub fn of(tree: &Tree, row: &Row) -> Option<Host> {
        if let Some(relabelling) = Relabelling::of(tree, row).filter(|_| row.affected.is_none()) {
            return Some(Host::Value(relabelling.selector));
        }
        if row.affected.is_some() || tree.may_be_folded(row.node) || changes_captures(tree, row) {
            return None;
        }
        let own_block = is_written_block(&tree[row.node]).then_some(Host::Inside(row.node));
        let host = match own_block.or_else(|| tree.ancestors(row.node).find_map(|id| Host::at(tree, id)))? {
            host @ Host::Inside(_) => Some(host).filter(|host| !host.span(tree).is_empty())?,
            // A user's operator puts another statement there, whose block would end a compound literal's life.
            Host::Statement(id) if id == row.node && row.impact == Impact::Unknown => (tree.is_cpp()
                || tree.subtree(id).all(|it| tree[it].kind != Kind::List))
            .then_some(Host::Statement(id))?,
            // Deleting a statement copies nothing, so nothing in it stands in the way.
            host if host.node() == row.node && tree[row.node].is_statement() => {
                return Some(as_effect(tree, row.node).unwrap_or(host));
            }
            Host::Value(_) if row.retypes => return None,
            host => host,
        };
        let span = tree[host.node()].span;
        let holds_a_label = || tree.subtree(host.node()).any(|id| matches!(tree[id].kind, Kind::Label(_)));
        (span.contains(row.edit.span) && !tree.has_directive_in(span) && !holds_a_label()).then_some(host)
    }

    fn at(tree: &Tree, id: NodeId) -> Option<Host> {
        let (node, parent) = (&tree[id], tree.parent(id)?);
        if !node.whole || node.enclosed || node.kind == Kind::Declarations || node.kind.is_declaration() {
            return None;
        }
        let is_scalar = node.used_as.class.is_arithmetic() || node.used_as.class.is_pointer();
        // Each copy of a lambda has a type of its own, which what holds it may have too.
        let holds_a_lambda = || tree.subtree(id).any(|it| tree[it].kind == Kind::Lambda);
        let can_be_chosen = || is_scalar || tree.is_cpp() && !holds_a_lambda();
        let is_list = tree[tree.core(id)].kind == Kind::List;
        let in_initialiser = || {
            tree.ancestors(id)
                .skip(1)
                .take_while(|&above| tree[above].kind == Kind::List)
                .any(|list| tree[list].role == Role::Initialiser)
        };
        match node.role {
            Role::Statement => takes_prefix(tree, id).then_some(Host::Statement(id)),
            _ if !parent.written || parent.follows_pragma => None,
            Role::Condition => Some(Host::Truth(id)),
            Role::Clause => Some(Host::Effect(id)),
            Role::Selector => Some(Host::Value(id)),
            Role::Initialiser if tree.is_cpp() && !can_be_chosen() => None,
            Role::Initialiser => (!is_list && tree[tree.core(id)].kind != Kind::Inert).then_some(Host::Value(id)),
            Role::Operand if parent.kind == Kind::Evaluate => as_effect(tree, node.parent?),
            Role::Operand => (!is_list && in_initialiser() && can_be_chosen()).then_some(Host::Value(id)),
            _ => None,
        }
    }
}

fn is_written_block(node: &Node) -> bool {
    node.kind == Kind::Block && node.written && !node.enclosed
}

/// A lambda with `[=]` copies no object that only deleted code names, and in the schemata that code is still there.
fn changes_captures(tree: &Tree, row: &Row) -> bool {
    let Some(lambda) = tree.ancestors(row.node).skip(1).find(|&it| tree[it].facts.copies_what_it_names) else {
        return false;
    };
    let is_declared_inside = |name: &Node| {
        tree.subtree(lambda).any(|it| tree[it].kind.is_declaration() && tree[it].facts.entity == name.facts.entity)
    };
    // New code may name any object.
    row.impact == Impact::Unknown
        || tree.subtree(row.node).map(|id| &tree[id]).any(|node| {
            let is_an_object =
                matches!(node.kind, Kind::Name(it) if matches!(it.storage, Storage::Local | Storage::Indirect));
            is_an_object
                && node.ty.class == Class::Other
                && row.edit.span.contains(node.span)
                && !is_declared_inside(node)
        })
}

/// What keeps a constant in braces from being narrowed once a switch or a probe has made it none.
pub fn cast_against_narrowing(node: &Node) -> Option<String> {
    let is_converted = node.facts.cannot_narrow && node.value.is_some() && node.ty.id != node.used_as.id;
    node.used_as.keywords().filter(|_| is_converted).map(|name| format!("static_cast<{name}>"))
}

/// An expression statement is switched as an expression: a new block would end a compound literal's life.
fn as_effect(tree: &Tree, statement: NodeId) -> Option<Host> {
    let (Kind::Evaluate, &[expression]) = (&tree[statement].kind, &tree[statement].children[..]) else { return None };
    let node = &tree[expression];
    let has_own_semicolon = node.span.end < tree[statement].span.end;
    let is_macro = matches!(node.kind, Kind::Macro { .. });
    (node.whole && !node.enclosed && has_own_semicolon && !is_macro && !tree.has_directive_in(node.span))
        .then_some(Host::Effect(expression))
}

/// Whether `if (...) ...; else` may be put in front of a statement.
pub fn takes_prefix(tree: &Tree, id: NodeId) -> bool {
    let node = &tree[id];
    let is_container = node.kind == Kind::Block && node.written
        || node.kind.is_jump_target()
        || matches!(node.kind, Kind::Declarations | Kind::Catch);
    // Old programs return whatever the last call left in a register, which any code here would change.
    let leaks_value = node.kind == Kind::Return
        && node.children.is_empty()
        && !tree.is_cpp()
        && tree[Tree::ROOT].kind == Kind::Function { returns_value: true };
    node.whole && !node.enclosed && !node.follows_pragma && !is_container && !leaks_value && tree.body() != Some(id)
}

/// A place that a run passes whenever it evaluates certain mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    /// Just inside a block's opening brace.
    Entry(NodeId),
    Statement(NodeId),
    Expression(NodeId),
    /// The branch of a `?:` with this condition.
    Branch(NodeId, bool),
}

impl Probe {
    /// Nothing if every run must count as reaching the mutant.
    pub fn of(tree: &Tree, row: &Row) -> Option<Probe> {
        if tree.is_in_constexpr(row.node) {
            return None;
        }
        if changes_captures(tree, row) {
            // Captures are copied although the lambda may never be called.
            return Probe::before(tree, tree.ancestors(row.node).filter(|&it| tree[it].kind == Kind::Lambda).last()?);
        }
        if is_written_block(&tree[row.node]) {
            return Some(Probe::Entry(row.node));
        }
        // The type of one branch of `?:` converts the other, which then need not be taken to matter.
        let choice = tree.ancestors(row.node).filter(|&id| row.retypes && tree[id].kind == Kind::Conditional).last();
        Probe::before(tree, choice.unwrap_or(row.node))
    }

    /// Nothing if the function can have an effect without a run entering its body.
    pub fn of_function(tree: &Tree) -> Option<Probe> {
        tree.body().filter(|&body| is_written_block(&tree[body]) && !tree.is_in_constexpr(body)).map(Probe::Entry)
    }

    fn before(tree: &Tree, id: NodeId) -> Option<Probe> {
        if let Some(constant) = tree.constant_around(id) {
            let switch = tree.switch_of(constant).filter(|_| tree[constant].role == Role::CaseLabel)?;
            return Probe::before(tree, tree.child_in(switch, Role::Selector)?);
        }
        for above in tree.ancestors(id) {
            if let Some(probe) = Probe::at(tree, above) {
                return Some(probe);
            }
            if !tree[above].is_statement() || tree[above].enclosed {
                continue;
            }
            // Only a jump can reach a statement without passing the one before it, or the one around it.
            let before = tree
                .parent(above)
                .filter(|block| block.kind == Kind::Block)
                .and_then(|block| block.children.iter().copied().take_while(|&sibling| sibling != above).last());
            let is_entered = |id| tree.subtree(id).any(|inner| tree[inner].kind.is_jump_target());
            match before {
                Some(before) if !is_entered(before) && !is_entered(above) && Probe::at(tree, before).is_some() => {
                    return Probe::at(tree, before);
                }
                _ if tree[above].parent.is_none_or(is_entered) => break,
                _ => {}
            }
        }
        // A member's initialiser can throw, and a default argument is evaluated by the caller.
        Probe::of_function(tree).filter(|_| !tree.is_cpp() || tree.is_in_body(tree[id].span))
    }

    fn at(tree: &Tree, id: NodeId) -> Option<Probe> {
        let (node, parent) = (&tree[id], tree.parent(id)?);
        let is_first = parent.children[0] == id;
        match parent.kind {
            _ if node.enclosed || !node.whole => None,
            Kind::Binary(BinaryOp::And | BinaryOp::Or) if !is_first => Some(Probe::Expression(id)),
            Kind::Conditional if !is_first && tree[parent.children[0]].whole => {
                Some(Probe::Branch(parent.children[0], parent.children[1] == id))
            }
            _ => match Host::at(tree, id)? {
                Host::Statement(_) => {
                    Some(as_effect(tree, id).map_or(Probe::Statement(id), |host| Probe::Expression(host.node())))
                }
                // After a comma, 0 would no longer be a null pointer.
                Host::Value(_) if node.used_as.class.is_pointer() && node.ty.class.is_integral() => None,
                _ => Some(Probe::Expression(id)),
            },
        }
    }
}
