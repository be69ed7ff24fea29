//! One function's control flow, cut down to what one property can see.

use super::interleave;
use super::scopes::Scope;
use super::view::View;
use crate::syntax::outline::{Code, Thrown};
use crate::verify::automaton::Symbol;
use crate::verify::program::STANDARD;
use crate::verify::program::{ANY_EXCEPTION, FunctionId, Kind};
use std::collections::HashMap;

pub type NodeId = u32;

pub const RETURN: NodeId = 0;
/// No path goes on from here.
pub const STUCK: NodeId = 1;
/// An exception leaves the function.
pub const THROWN: NodeId = 2;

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
    /// With the symbols of its call and its return, and where an exception goes on.
    Invoke(FunctionId, Symbol, Symbol, NodeId),
    Exit(Symbol),
    Jump(Symbol),
    Throw(Kind),
    /// It goes on either as usual, or with an exception at this node.
    MayThrow(Kind, NodeId),
    /// From here on the latest exception may be of any kind.
    Forget,
    /// It passes only if a handler for this kind may take the exception; or with `false`, may let it by.
    Catch(Kind, bool),
    /// It passes only if the exception may be of this kind; or without one, of a kind that needs no destruction.
    Expect(Option<Kind>),
}

impl Action {
    /// Where an exception goes on.
    pub fn unwinding(&mut self) -> Option<&mut NodeId> {
        if let Action::Invoke(.., node) | Action::MayThrow(_, node) = self { Some(node) } else { None }
    }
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
pub(super) struct Builder<'a> {
    pub view: &'a View<'a>,
    pub function: FunctionId,
    pub unit: usize,
    slot: u32,
    pub nodes: Vec<Node>,
    pub landings: Vec<NodeId>,
    labels: HashMap<&'a str, NodeId>,
    /// Where `break` and `continue` lead, each with how many scopes are open there.
    exits: [(NodeId, usize); 2],
    /// The open ones, outermost first.
    pub scopes: Vec<Scope<'a>>,
    /// Where an exception goes on.
    pub unwinding: NodeId,
    cases: Vec<(Option<(i64, i64)>, NodeId)>,
    overflowed: bool,
}

impl Graph {
    pub fn build<'a>(view: &'a View<'a>, function: FunctionId, slot: u32) -> Result<Graph, TooManyOrders> {
        let code = &view.program.function(function).code;
        let is_noexcept = view.program.routine(view.program.routine_of(function)).is_noexcept;
        let mut builder = Builder {
            view,
            function,
            unit: view.program.unit_of(function),
            slot,
            nodes: vec![Node::Fork(STUCK, STUCK); 3],
            landings: Vec::new(),
            labels: HashMap::new(),
            exits: [(STUCK, 0); 2],
            scopes: Vec::new(),
            unwinding: if is_noexcept || !view.program.is_cpp { STUCK } else { THROWN },
            cases: Vec::new(),
            overflowed: false,
        };
        for name in view.program.labels(function) {
            let node = builder.open();
            builder.labels.insert(name, node);
        }
        let body = builder.run(code, RETURN);
        builder.unwinding = STUCK;
        let entry = builder.in_any_order(view.program.before(function), body, Builder::start);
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
    pub fn run(&mut self, code: &'a Code, next: NodeId) -> NodeId {
        self.test(code, next, next)
    }

    /// Goes on to `yes` or to `no` by the code's value.
    pub fn test(&mut self, code: &'a Code, yes: NodeId, no: NodeId) -> NodeId {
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
            Code::Scope(life, parts) => self.scope(*life, parts, yes, no),
            other => {
                let next = self.fork(yes, no);
                self.perform(other, next)
            }
        }
    }

    fn perform(&mut self, code: &'a Code, next: NodeId) -> NodeId {
        match code {
            Code::Unordered(parts) => self.in_any_order(parts, next, Builder::run),
            Code::Loop { tests_first, parts } => {
                let head = self.open();
                let step = self.run(&parts[2], head);
                let around = std::mem::replace(&mut self.exits, [next, step].map(|it| (it, self.scopes.len())));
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
            Code::Goto(Some(name)) => {
                let label = self.labels.get(name.as_str()).copied().unwrap_or(STUCK);
                self.leave((label, self.depth_of(name)), None)
            }
            Code::Goto(None) => {
                let mut labels: Vec<NodeId> = self.labels.values().copied().collect();
                labels.sort_unstable();
                self.any_of(labels)
            }
            Code::Break => self.leave(self.exits[0], None),
            Code::Continue => self.leave(self.exits[1], None),
            Code::Return => self.leave((RETURN, 0), None),
            Code::Keep(result) => self.leave((RETURN, 0), Some(*result)),
            Code::Stop => STUCK,
            Code::Try(types, parts) => self.try_block(types, parts, next),
            Code::Throw(Thrown::Again) => self.unwinding,
            Code::Throw(Thrown::Standard) => self.throw(STANDARD),
            Code::Throw(Thrown::Unknown) => self.throw(ANY_EXCEPTION),
            Code::Throw(Thrown::Type(ty)) => self.throw(self.view.program.exceptions.kind(self.unit, *ty)),
            Code::Dispose(is_latest) => self.dispose(*is_latest, next),
            Code::Dispatch(symbol, otherwise) => self.dispatch(symbol, otherwise, next),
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
        let outer_cases = std::mem::take(&mut self.cases);
        let outer_exit = std::mem::replace(&mut self.exits[0], (next, self.scopes.len()));
        self.run(body, next);
        self.exits[0] = outer_exit;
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

    fn in_any_order<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        next: NodeId,
        build: fn(&mut Self, T, NodeId) -> NodeId,
    ) -> NodeId {
        let (first, mut built) = (self.nodes.len() as NodeId, Vec::new());
        for part in parts {
            let exit = self.open();
            match build(self, part, exit) {
                entry if entry == exit && self.nodes.len() == exit as usize + 1 => drop(self.nodes.pop()),
                entry => built.push(interleave::Operand { entry, exit, end: self.nodes.len() as NodeId }),
            }
        }
        let is_quiet = |function| self.view.is_quiet(function);
        let entry = interleave::all_orders(&mut self.nodes, first, built, next, is_quiet);
        self.overflowed |= entry.is_err();
        entry.unwrap_or(STUCK)
    }

    pub fn site(&self, first: u32, second: u32) -> Site {
        Site { unit: self.unit as u32, events: [first, second], is_callback: false }
    }

    pub fn symbols(&self, site: Site) -> [Symbol; 2] {
        let within = (!site.is_callback).then_some(self.function);
        site.events.map(|event| self.view.symbol(site.unit as usize, event, within))
    }

    fn events(&mut self, site: Site, both: bool, next: NodeId) -> NodeId {
        let [first, second] = self.symbols(site);
        self.act(Action::Events(first, if both { second } else { 0 }), site, next)
    }

    pub fn act(&mut self, action: Action, site: Site, next: NodeId) -> NodeId {
        if action == Action::Events(0, 0) {
            return next;
        }
        add(&mut self.nodes, Node::Do(action, if self.view.explains { site } else { Site::default() }, next))
    }

    pub fn fork(&mut self, one: NodeId, other: NodeId) -> NodeId {
        match (one, other) {
            _ if one == other => one,
            (STUCK, only) | (only, STUCK) => only,
            _ => add(&mut self.nodes, Node::Fork(one.min(other), one.max(other))),
        }
    }

    pub fn any_of(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> NodeId {
        nodes.into_iter().fold(STUCK, |any, node| self.fork(any, node))
    }

    /// A node that leads nowhere yet.
    pub fn open(&mut self) -> NodeId {
        add(&mut self.nodes, Node::Fork(STUCK, STUCK))
    }

    pub fn lead(&mut self, open: NodeId, to: NodeId) {
        let Node::Fork(one, other) = self.nodes[open as usize] else { unreachable!("an open node is a fork") };
        self.nodes[open as usize] = Node::Fork(to, self.fork(one, other));
    }
}
