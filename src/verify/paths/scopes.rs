//! The ways out of a scope of C++ in a graph: its end, a jump, and an exception on its way to a handler.

use super::graph::{Action, Builder, NodeId, STUCK, Site};
use crate::syntax::outline::Code;
use crate::verify::program::Kind;

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The number of its variable.
    life: Option<u32>,
    parts: &'a [Code; 3],
    /// Where an exception goes on outside it.
    unwinding: NodeId,
}

impl<'a> Builder<'a> {
    pub fn scope(&mut self, life: Option<u32>, parts: &'a [Code; 3], yes: NodeId, no: NodeId) -> NodeId {
        let ([body, leaving, unwinding], outer) = (parts, self.unwinding);
        let after_yes = self.run(leaving, yes);
        let after_no = if no == yes { after_yes } else { self.run(leaving, no) };
        // A second exception during unwinding ends the run.
        let inner = self.unwinding_to(STUCK, |builder| builder.run(unwinding, outer));
        self.scopes.push(Scope { life, parts, unwinding: outer });
        let entry = self.unwinding_to(inner, |builder| builder.test(body, after_yes, after_no));
        self.scopes.pop();
        entry
    }

    /// A jump to a node at which only so many scopes are open. The variable `kept` lives on.
    pub fn leave(&mut self, (mut next, depth): (NodeId, usize), kept: Option<u32>) -> NodeId {
        for index in depth..self.scopes.len() {
            let Scope { life, parts, unwinding } = self.scopes[index];
            if kept.is_none() || life != kept {
                next = self.unwinding_to(unwinding, |builder| builder.run(&parts[1], next));
            }
        }
        next
    }

    /// How many of the open scopes hold a label.
    pub fn depth_of(&self, label: &str) -> usize {
        let holds = |scope: &Scope| {
            let mut found = false;
            scope.parts[0].visit(None, &mut |code| found |= matches!(code, Code::Label(name) if name == label));
            found
        };
        self.scopes.partition_point(holds)
    }

    pub fn unwinding_to<T>(&mut self, node: NodeId, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.unwinding, node);
        let built = build(self);
        self.unwinding = outer;
        built
    }

    pub fn throw(&mut self, kind: Kind) -> NodeId {
        self.guard(Action::Throw(kind), self.unwinding)
    }

    /// The handlers are tried in their order.
    pub fn try_block(&mut self, types: &[Option<u32>], parts: &'a [Code], next: NodeId) -> NodeId {
        let mut later = self.unwinding;
        for (ty, handler) in types.iter().zip(&parts[1..]).rev() {
            let handler = self.run(handler, next);
            later = match ty.map(|ty| self.view.program.exceptions.kind(self.unit, ty)) {
                None => handler,
                Some(kind) => {
                    let ways =
                        [self.guard(Action::Catch(kind, true), handler), self.guard(Action::Catch(kind, false), later)];
                    self.any_of(ways)
                }
            };
        }
        self.unwinding_to(later, |builder| builder.run(&parts[0], next))
    }

    /// Unless it is the latest that was thrown, the exception may be of any kind, or be thrown on.
    pub fn dispose(&mut self, is_latest: bool, next: NodeId) -> NodeId {
        let (view, mut ways) = (self.view, Vec::new());
        for &(kind, destroyer) in &view.pointers.destroyers {
            let entry = self.unwinding_to(STUCK, |builder| builder.call_of(destroyer, None, next));
            ways.push(if is_latest { self.guard(Action::Expect(Some(kind)), entry) } else { entry });
        }
        let is_certain = is_latest && !ways.is_empty() && !view.program.exceptions.are_kept;
        ways.push(if is_certain { self.guard(Action::Expect(None), next) } else { next });
        self.any_of(ways)
    }

    fn guard(&mut self, action: Action, next: NodeId) -> NodeId {
        if next == STUCK { STUCK } else { self.act(action, Site::default(), next) }
    }
}
