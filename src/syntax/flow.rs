//! Control flow within a function: from where its closing brace can be reached.

use super::tree::{Kind, NodeId, Role, Tree};

pub struct Flow<'a> {
    tree: &'a Tree,
    /// For each statement, whether the end can be reached from its start, and from just after it.
    from_start: Vec<bool>,
    from_after: Vec<bool>,
}

/// Whether the end can be reached from where `break` and `continue` lead.
#[derive(Clone, Copy, Default)]
struct Jumps {
    broken: bool,
    continued: bool,
}

impl<'a> Flow<'a> {
    pub fn of(tree: &'a Tree) -> Flow<'a> {
        let unreached = vec![false; tree.nodes.len()];
        let mut flow = Flow { tree, from_start: unreached.clone(), from_after: unreached };
        let is_body = |&id: &NodeId| tree[id].is_statement() && tree.parent(id).is_some_and(|it| it.kind.is_callable());
        for body in tree.ids().filter(is_body) {
            let mut before = Vec::new();
            while flow.from_start != before {
                before = flow.from_start.clone();
                flow.visit(body, true, Jumps::default());
            }
        }
        flow
    }

    /// Whether running on past this statement could end the function without the value that it owes.
    pub fn guards_the_end(&self, statement: NodeId) -> bool {
        let tree = self.tree;
        let Some(callable) = tree.callable_of(statement).filter(|_| self.from_after[statement.0 as usize]) else {
            return false;
        };
        let is_owing = tree.owes_value(callable) || tree[callable].facts.never_returns;
        let Some(body) = tree.child_in(callable, Role::Statement).filter(|_| is_owing) else { return false };
        let leaves = |id| tree.gives_value(id) || tree[id].kind.never_returns();
        !self.from_start[body.0 as usize] || tree.name != "main" && tree.subtree(statement).any(leaves)
    }

    fn visit(&mut self, id: NodeId, after: bool, jumps: Jumps) -> bool {
        let tree = self.tree;
        let inner: Vec<NodeId> =
            tree[id].children.iter().copied().filter(|&child| tree[child].is_statement()).collect();
        let reaches = match &tree[id].kind {
            Kind::Return => false,
            Kind::Break => jumps.broken,
            Kind::Continue => jumps.continued,
            Kind::Goto(target) => tree.ids().any(|other| {
                matches!(&tree[other].kind, Kind::Label(name) if target.as_ref().is_none_or(|target| target == name))
                    && self.from_start[other.0 as usize]
            }),
            Kind::Evaluate => {
                after && !tree[id].children.iter().any(|&child| tree[tree.core(child)].kind.never_returns())
            }
            Kind::If => {
                inner.iter().fold(inner.len() < 2 && after, |any, &branch| self.visit(branch, after, jumps) || any)
            }
            Kind::Try => inner.iter().fold(false, |any, &part| any | self.visit(part, after, jumps)),
            Kind::While | Kind::For | Kind::DoWhile | Kind::RangeFor => {
                let endless = match tree.child_in(id, Role::Condition) {
                    Some(condition) => tree[condition].value.is_some_and(|value| !value.is_zero()),
                    None => tree[id].written && tree.lacks_condition(id),
                };
                let again = !endless && after || self.from_start[id.0 as usize];
                let body = inner
                    .last()
                    .is_some_and(|&body| self.visit(body, again, Jumps { broken: after, continued: again }));
                body || tree[id].kind != Kind::DoWhile && again
            }
            Kind::Switch => {
                for &body in &inner {
                    self.visit(body, after, Jumps { broken: after, ..jumps });
                }
                let has_default = tree.labels_of(id).any(|label| tree[label].kind == Kind::Default);
                !has_default && after || tree.labels_of(id).any(|label| self.from_start[label.0 as usize])
            }
            _ => inner.iter().rev().fold(after, |next, &statement| self.visit(statement, next, jumps)),
        };
        self.from_after[id.0 as usize] = after;
        self.from_start[id.0 as usize] = reaches;
        reaches
    }
}
