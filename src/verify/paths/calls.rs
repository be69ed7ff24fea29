//! The part of a graph that a call becomes: of one function, or of any that it may reach.

use super::graph::{Action, Builder, Node, NodeId, STUCK, Site};
use crate::syntax::outline::{Call, Code, Origin};
use crate::verify::program::{ANY_EXCEPTION, Callee, FunctionId, RoutineId};

impl<'a> Builder<'a> {
    pub fn call(&mut self, call: &Call, next: NodeId) -> NodeId {
        let targets = match call.routine {
            Some(routine) => return self.call_of((self.unit, routine), Some(call), next),
            None => self.view.program.targets(call, &self.view.pointers),
        };
        // The pointer may have come from a library, and lead to nothing that we know.
        let unknown = (targets.is_empty() || self.view.program.loads_code).then_some(next);
        let throws = unknown.filter(|_| call.signature.is_some()).map(|_| self.throw(ANY_EXCEPTION));
        let entries: Vec<NodeId> = targets.into_iter().map(|target| self.call_of(target, Some(call), next)).collect();
        self.any_of(entries.into_iter().chain(unknown).chain(throws))
    }

    pub fn dispatch(&mut self, symbol: &str, otherwise: &'a Code, next: NodeId) -> NodeId {
        let targets = self.view.program.overrides(symbol, &self.view.pointers);
        if targets.is_empty() {
            return self.run(otherwise, next);
        }
        let entries = Vec::from_iter(targets.into_iter().map(|it| self.virtual_call(it, Some(&Call::default()), next)));
        self.any_of(entries)
    }

    /// Of a function that runs before `main`. One with an attribute may as well run after it.
    pub fn start(&mut self, function: FunctionId, next: NodeId) -> NodeId {
        let entry = self.call_of(self.view.program.routine_of(function), None, next);
        if self.view.program.function(function).runs_unasked { self.fork(entry, next) } else { entry }
    }

    /// A virtual destructor goes on to the object's members and bases.
    fn virtual_call(&mut self, target: RoutineId, call: Option<&Call>, next: NodeId) -> NodeId {
        let program = self.view.program;
        let then =
            program.defined(target).and_then(|it| Some((program.unit_of(it), program.function(it).traits.then?)));
        let Some(then) = then else { return self.call_of(target, call, next) };
        let (next, outer) = (self.call_of(then, call, next), self.unwinding);
        let unwinding = self.unwinding_to(STUCK, |builder| builder.call_of(then, call, outer));
        self.unwinding_to(unwinding, |builder| builder.call_of(target, call, next))
    }

    /// Without `call`, it is a library that calls.
    pub fn call_of(&mut self, target: RoutineId, call: Option<&Call>, next: NodeId) -> NodeId {
        let (program, routine) = (self.view.program, self.view.program.routine(target));
        let site =
            Site { unit: target.0 as u32, events: [routine.call, routine.call + 1], is_callback: call.is_none() };
        let [called, returned] = self.symbols(site);
        match (program.callee(target), call) {
            (Callee::Defined(function), _) => {
                let [called, returned] = if program.role(function).is_written() { [called, returned] } else { [0, 0] };
                let unwinding = if program.exceptions.may_leave(function) { self.unwinding } else { STUCK };
                self.act(Action::Invoke(function, called, returned, unwinding), site, next)
            }
            // What one library function does with another, no checker sees.
            (_, None) => next,
            (Callee::Library, Some(Call { exits: true, .. })) | (Callee::Exit, _) => {
                self.act(Action::Exit(called), site, STUCK)
            }
            (Callee::Jump, _) => self.act(Action::Jump(called), site, STUCK),
            (Callee::Landing, _) => {
                let landing = self.act(Action::Events(0, returned), site, next);
                self.landings.push(landing);
                self.act(Action::Events(called, 0), site, landing)
            }
            (Callee::Library, Some(call)) => self.library_call(target, call, site, next),
        }
    }

    fn library_call(&mut self, target: RoutineId, call: &Call, site: Site, next: NodeId) -> NodeId {
        let (program, routine, [called, returned]) =
            (self.view.program, self.view.program.routine(target), self.symbols(site));
        let (returned, next) = if routine.returns { (returned, next) } else { (0, STUCK) };
        let callbacks = program.callbacks(target, self.unit, call, &self.view.pointers);
        let unwinding = if routine.is_noexcept { STUCK } else { self.unwinding };
        let throws = program.exceptions.thrown_by(routine).filter(|_| unwinding != STUCK);
        if callbacks.is_empty() && throws.is_none() {
            return self.act(Action::Events(called, returned), site, next);
        }
        let mut inside = self.act(Action::Events(0, returned), site, next);
        if let Some(action) = throws.map(|kind| Action::MayThrow(kind, unwinding)) {
            // Two in a row say no more than one.
            let is_there = matches!(self.nodes[inside as usize], Node::Do(other, ..) if other == action);
            inside = if is_there { inside } else { self.act(action, site, inside) };
        }
        if !callbacks.is_empty() {
            let back = std::mem::replace(&mut inside, self.open());
            // A library of C++ may catch what a callback throws.
            let caught = (routine.origin != Origin::C).then(|| self.act(Action::Forget, site, inside));
            let caught = caught.map_or(STUCK, |next| self.dispose(false, next));
            let unwinding = self.fork(unwinding, caught);
            let call_back = |builder: &mut Self| {
                Vec::from_iter(callbacks.into_iter().map(|it| builder.virtual_call(it, None, inside)))
            };
            let entries = self.unwinding_to(unwinding, call_back);
            let choice = self.any_of(entries.into_iter().chain([back]));
            self.lead(inside, choice);
        }
        self.act(Action::Events(called, 0), site, inside)
    }
}
