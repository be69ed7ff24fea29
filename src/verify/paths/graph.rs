//! One function's control flow, cut down to what one property can see.

use super::interleave;
use super::view::View;
use crate::syntax::outline::{Call, Code};
use crate::verify::automaton::Symbol;
use crate::verify::program::{Callee, FunctionId, RoutineId};
use std::collections::HashMap;

pub type NodeId = u32;

pub const RETURN: NodeId = 0;
/// No path goes on from here.
pub const STUCK: NodeId = 1;

#[derive(PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub entry: NodeId,
    /// Where a `longjmp` that passes through this function may go on.
    pub landings: Vec<NodeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    Fork(NodeId, NodeId),
    Do(Action, Site, NodeId),
}

/// Nothing else in its expression can happen in the middle of one.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// Only in a graph that explains.
    Line,
    Events(Symbol, Symbol),
    /// With the symbols of its call and its return.
    Invoke(FunctionId, Symbol, Symbol),
    Exit(Symbol),
    Jump(Symbol),
}

/// The events behind an action's symbols. It is blank unless the graph explains.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Site {
    pub unit: u32,
    pub events: [u32; 2],
    pub is_callback: bool,
}

/// An expression has more orders of evaluation than can be laid out.
#[derive(Clone, Copy)]
pub struct TooManyOrders;

/// Works backwards: each piece of code is given the node that follows it, and gives its own first node.
struct Builder<'a> {
    view: &'a View<'a>,
    function: FunctionId,
    unit: usize,
    slot: u32,
    nodes: Vec<Node>,
    landings: Vec<NodeId>,
    labels: HashMap<&'a str, NodeId>,
    /// Where `break` and `continue` lead.
    exits: (NodeId, NodeId),
    cases: Vec<(Option<(i64, i64)>, NodeId)>,
    overflowed: bool,
}

impl Graph {
    pub fn build<'a>(view: &'a View<'a>, function: FunctionId, slot: u32) -> Result<Graph, TooManyOrders> {
        let code = &view.program.function(function).code;
        let mut builder = Builder {
            view,
            function,
            unit: view.program.unit_of(function),
            slot,
            nodes: vec![Node::Fork(STUCK, STUCK); 2],
            landings: Vec::new(),
            labels: HashMap::new(),
            exits: (STUCK, STUCK),
            cases: Vec::new(),
            overflowed: false,
        };
        for name in view.program.labels(function) {
            let node = builder.open();
            builder.labels.insert(name, node);
        }
        let entry = builder.run(code, RETURN);
        if builder.overflowed {
            Err(TooManyOrders)
        } else {
            Ok(Graph { nodes: builder.nodes, entry, landings: builder.landings })
        }
    }
}

pub fn add(nodes: &mut Vec<Node>, node: Node) -> NodeId {
    nodes.push(node);
    nodes.len() as NodeId - 1
}

impl<'a> Builder<'a> {
    fn run(&mut self, code: &'a Code, next: NodeId) -> NodeId {
        self.test(code, next, next)
    }

    /// Goes on to `yes` or to `no` by the code's value.
    fn test(&mut self, code: &'a Code, yes: NodeId, no: NodeId) -> NodeId {
        match code.under(self.slot) {
            Code::Value(Some(0)) => no,
            Code::Value(Some(_)) => yes,
            Code::Not(inner) => self.test(inner, no, yes),
            Code::Sequence(parts) => {
                let (last, rest) = parts.split_last().expect("a sequence has several parts");
                let last = self.test(last, yes, no);
                rest.iter().rfold(last, |next, part| self.run(part, next))
            }
            Code::If(parts) => {
                let (then, otherwise) = (self.test(&parts[1], yes, no), self.test(&parts[2], yes, no));
                self.test(&parts[0], then, otherwise)
            }
            other => {
                let next = self.fork(yes, no);
                self.perform(other, next)
            }
        }
    }

    fn perform(&mut self, code: &'a Code, next: NodeId) -> NodeId {
        match code {
            Code::Unordered(parts) => self.unordered(parts, next),
            Code::Loop { tests_first, parts } => {
                let head = self.open();
                let step = self.run(&parts[2], head);
                let around = std::mem::replace(&mut self.exits, (next, step));
                let body = self.run(&parts[1], step);
                self.exits = around;
                let condition = self.test(&parts[0], body, next);
                self.lead(head, condition);
                if *tests_first { head } else { body }
            }
            Code::Switch(parts) => self.switch(&parts[0], &parts[1], next),
            Code::Case(values) => {
                self.cases.push((*values, next));
                next
            }
            Code::Label(name) => {
                self.lead(self.labels[name.as_str()], next);
                next
            }
            Code::Goto(Some(name)) => self.labels.get(name.as_str()).copied().unwrap_or(STUCK),
            Code::Goto(None) => {
                let mut labels: Vec<NodeId> = self.labels.values().copied().collect();
                labels.sort_unstable();
                self.any_of(labels)
            }
            Code::Break => self.exits.0,
            Code::Continue => self.exits.1,
            Code::Return => RETURN,
            Code::Line(event) => {
                let next = self.events(self.site(*event, *event), false, next);
                if self.view.explains { self.act(Action::Line, self.site(*event, *event), next) } else { next }
            }
            Code::Events(first, second) => {
                self.events(self.site(*first, second.unwrap_or(*first)), second.is_some(), next)
            }
            Code::Call(call) => self.call(call, next),
            _ => next,
        }
    }

    fn switch(&mut self, selector: &'a Code, body: &'a Code, next: NodeId) -> NodeId {
        let (outer_cases, outer_exit) = (std::mem::take(&mut self.cases), std::mem::replace(&mut self.exits.0, next));
        self.run(body, next);
        self.exits.0 = outer_exit;
        let cases = std::mem::replace(&mut self.cases, outer_cases);
        let default = cases.iter().find(|(values, _)| values.is_none()).map_or(next, |(_, node)| *node);
        let mut labelled = cases.iter().filter_map(|(values, node)| Some(((*values)?, *node)));
        let chosen = match selector.under(self.slot) {
            Code::Value(Some(value)) => {
                labelled.find(|((low, high), _)| (low..=high).contains(&value)).map_or(default, |it| it.1)
            }
            _ => self.any_of(labelled.map(|(_, node)| node).chain([default])),
        };
        self.run(selector, chosen)
    }

    fn unordered(&mut self, parts: &'a [Code], next: NodeId) -> NodeId {
        let (first, mut built) = (self.nodes.len() as NodeId, Vec::new());
        for part in parts {
            let exit = self.open();
            match self.run(part, exit) {
                entry if entry == exit && self.nodes.len() == exit as usize + 1 => drop(self.nodes.pop()),
                entry => built.push(interleave::Operand { entry, exit, end: self.nodes.len() as NodeId }),
            }
        }
        let is_quiet = |function| self.view.is_quiet(function);
        let entry = interleave::all_orders(&mut self.nodes, first, built, next, is_quiet);
        self.overflowed |= entry.is_err();
        entry.unwrap_or(STUCK)
    }

    fn call(&mut self, call: &Call, next: NodeId) -> NodeId {
        let fits =
            |routine: &RoutineId| self.view.program.routine(*routine).parameters.is_none_or(|it| it == call.arguments);
        let targets: Vec<RoutineId> = match call.routine {
            Some(routine) => return self.call_of((self.unit, routine), Some(call), next),
            None => self.view.pointers.taken.iter().copied().filter(fits).collect(),
        };
        // The pointer may have come from a library, and lead to nothing that we know.
        let unknown = (targets.is_empty() || self.view.program.loads_code).then_some(next);
        let entries: Vec<NodeId> = targets.into_iter().map(|target| self.call_of(target, Some(call), next)).collect();
        self.any_of(entries.into_iter().chain(unknown))
    }

    /// Without `call`, it is a library that calls.
    fn call_of(&mut self, target: RoutineId, call: Option<&Call>, next: NodeId) -> NodeId {
        let program = self.view.program;
        let routine = program.routine(target);
        let site =
            Site { unit: target.0 as u32, events: [routine.call, routine.call + 1], is_callback: call.is_none() };
        let [called, returned] = self.symbols(site);
        match (program.callee(target), call) {
            (Callee::Defined(function), _) => self.act(Action::Invoke(function, called, returned), site, next),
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
            (Callee::Library, Some(call)) => {
                let (returned, next) = if routine.returns { (returned, next) } else { (0, STUCK) };
                let callbacks = program.callbacks(target, self.unit, call, &self.view.pointers);
                if callbacks.is_empty() {
                    return self.act(Action::Events(called, returned), site, next);
                }
                let (inside, back) = (self.open(), self.act(Action::Events(0, returned), site, next));
                let entries: Vec<NodeId> = callbacks.into_iter().map(|it| self.call_of(it, None, inside)).collect();
                let choice = self.any_of(entries.into_iter().chain([back]));
                self.lead(inside, choice);
                self.act(Action::Events(called, 0), site, inside)
            }
        }
    }

    fn site(&self, first: u32, second: u32) -> Site {
        Site { unit: self.unit as u32, events: [first, second], is_callback: false }
    }

    fn symbols(&self, site: Site) -> [Symbol; 2] {
        let within = (!site.is_callback).then_some(self.function);
        site.events.map(|event| self.view.symbol(site.unit as usize, event, within))
    }

    fn events(&mut self, site: Site, both: bool, next: NodeId) -> NodeId {
        let [first, second] = self.symbols(site);
        self.act(Action::Events(first, if both { second } else { 0 }), site, next)
    }

    fn act(&mut self, action: Action, site: Site, next: NodeId) -> NodeId {
        if action == Action::Events(0, 0) {
            return next;
        }
        add(&mut self.nodes, Node::Do(action, if self.view.explains { site } else { Site::default() }, next))
    }

    fn fork(&mut self, one: NodeId, other: NodeId) -> NodeId {
        match (one, other) {
            _ if one == other => one,
            (STUCK, only) | (only, STUCK) => only,
            _ => add(&mut self.nodes, Node::Fork(one.min(other), one.max(other))),
        }
    }

    fn any_of(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> NodeId {
        nodes.into_iter().fold(STUCK, |any, node| self.fork(any, node))
    }

    /// A node that leads nowhere yet.
    fn open(&mut self) -> NodeId {
        add(&mut self.nodes, Node::Fork(STUCK, STUCK))
    }

    fn lead(&mut self, open: NodeId, to: NodeId) {
        let Node::Fork(one, other) = self.nodes[open as usize] else { unreachable!("an open node is a fork") };
        self.nodes[open as usize] = Node::Fork(to, self.fork(one, other));
    }
}
