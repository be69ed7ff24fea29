//! Searches the product of the graphs and an automaton, with calls and returns matched.
//!
//! A *context* is a function entered in one state. Its exits are found once and serve every call of
//! it, which also settles recursion. Places are taken nearest first, so every path found is a shortest.

use super::graph::{Action, Graph, Node, NodeId, RETURN, STUCK, THROWN, TooManyOrders};
use super::view::View;
use crate::verify::automaton::{Automaton, State, VIOLATED};
use crate::verify::program::{ANY_EXCEPTION, FunctionId, Kind, Match};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

pub type ContextId = u32;

/// The distance of an exception that a library may throw, so that a counterexample does without one if it can.
const UNLIKELY: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Budget {
    pub cpu: Duration,
    pub memory_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GaveUp {
    Orders,
    Time,
    Memory,
}

impl From<TooManyOrders> for GaveUp {
    fn from(_: TooManyOrders) -> GaveUp {
        GaveUp::Orders
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exit {
    Return(State),
    Jump(State),
    Throw(State, Kind),
    Violation,
}

/// A node, with the automaton's state and the latest exception that was thrown in this call.
pub type Spot = (NodeId, State, Kind);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    At(Spot),
    Left(Exit),
}

/// The last step of a shortest path: from a node, and through a callee if that node calls one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    pub from: Option<Spot>,
    pub through: Option<(ContextId, Exit)>,
    /// Whether that node throws an exception.
    pub throws: bool,
}

struct Context<'a> {
    function: FunctionId,
    graph: &'a Graph,
    /// Each with its distance.
    exits: Vec<(Exit, u64)>,
    calls: Vec<Caller>,
}

#[derive(Clone, Copy)]
struct Caller {
    context: ContextId,
    at: Spot,
    distance: u64,
}

/// How a mutant differs from a program that has been searched.
#[derive(Clone, Copy)]
pub struct Difference<'a> {
    pub original: &'a Search<'a>,
    pub graphs: &'a [(FunctionId, Graph)],
    /// The original's contexts whose exits may be others now.
    pub affected: &'a FixedBitSet,
}

/// A distance, and the place that lies so far into a context.
type Arrival = (u64, ContextId, Place, Way);

/// Only a graph that explains has distances, so for any other the order does not matter.
enum Frontier {
    NearestFirst(BinaryHeap<Reverse<Arrival>>),
    AnyOrder(Vec<Arrival>),
}

impl Frontier {
    fn push(&mut self, arrival: Arrival) {
        match self {
            Frontier::NearestFirst(heap) => heap.push(Reverse(arrival)),
            Frontier::AnyOrder(stack) => stack.push(arrival),
        }
    }

    fn pop(&mut self) -> Option<Arrival> {
        match self {
            Frontier::NearestFirst(heap) => heap.pop().map(|Reverse(arrival)| arrival),
            Frontier::AnyOrder(stack) => stack.pop(),
        }
    }
}

pub struct Search<'a> {
    view: &'a View<'a>,
    automaton: &'a Automaton,
    difference: Option<Difference<'a>>,
    contexts: Vec<Context<'a>>,
    numbers: FxHashMap<(FunctionId, State), ContextId>,
    ways: FxHashMap<(ContextId, Place), Way>,
    ahead: Frontier,
    budget: Budget,
    began: Option<Duration>,
}

impl<'a> Search<'a> {
    pub fn new(
        view: &'a View<'a>,
        automaton: &'a Automaton,
        difference: Option<Difference<'a>>,
        budget: Budget,
    ) -> Self {
        let (contexts, numbers, ways) = Default::default();
        let ahead =
            if view.explains { Frontier::NearestFirst(BinaryHeap::new()) } else { Frontier::AnyOrder(Vec::new()) };
        Search { view, automaton, difference, contexts, numbers, ways, ahead, budget, began: None }
    }

    /// Explores all that a function can do from a state.
    pub fn explore(&mut self, function: FunctionId, state: State) -> Result<ContextId, GaveUp> {
        let context = self.enter(function, state)?;
        while let Some((distance, context, place, way)) = self.ahead.pop() {
            if self.ways.contains_key(&(context, place)) {
                continue;
            }
            self.ways.insert((context, place), way);
            self.keep_to_budget()?;
            match place {
                Place::At(at) => self.step(Caller { context, at, distance })?,
                Place::Left(exit) => {
                    self.contexts[context as usize].exits.push((exit, distance));
                    for caller in self.contexts[context as usize].calls.clone() {
                        self.come_back(caller, context, exit, distance);
                    }
                }
            }
        }
        Ok(context)
    }

    /// Nearest first.
    pub fn program(&self) -> &crate::verify::Program {
        self.view.program
    }

    pub fn exits(&self, context: ContextId) -> &[(Exit, u64)] {
        &self.contexts[context as usize].exits
    }

    pub fn way(&self, context: ContextId, place: Place) -> Way {
        self.ways[&(context, place)]
    }

    pub fn function_and_graph(&self, context: ContextId) -> (FunctionId, &'a Graph) {
        let Context { function, graph, .. } = self.contexts[context as usize];
        (function, graph)
    }

    /// Every function and state that has been entered, with its context.
    pub fn entered(&self) -> impl Iterator<Item = (FunctionId, State, ContextId)> {
        self.numbers.iter().map(|(&(function, state), &context)| (function, state, context))
    }

    /// These contexts, and all from which one of them is called.
    pub fn with_callers(&self, mut ahead: Vec<ContextId>) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.contexts.len());
        while let Some(context) = ahead.pop() {
            if !found.put(context as usize) {
                ahead.extend(self.contexts[context as usize].calls.iter().map(|caller| caller.context));
            }
        }
        found
    }

    fn enter(&mut self, function: FunctionId, state: State) -> Result<ContextId, GaveUp> {
        if let Some(&known) = self.numbers.get(&(function, state)) {
            return Ok(known);
        }
        let changed = self.difference.and_then(|it| it.graphs.iter().find(|(changed, _)| *changed == function));
        let graph = changed.map_or_else(|| self.view.graph(function), |(_, graph)| Ok(graph))?;
        let unaffected = self.difference.and_then(|Difference { original, affected, .. }| {
            let known = *original.numbers.get(&(function, state))?;
            (!affected[known as usize]).then(|| original.exits(known).to_vec())
        });
        let context = self.contexts.len() as ContextId;
        if unaffected.is_none() {
            self.reach(
                0,
                context,
                (graph.entry, state, ANY_EXCEPTION),
                Way { from: None, through: None, throws: false },
            );
        }
        self.numbers.insert((function, state), context);
        self.contexts.push(Context { function, graph, exits: unaffected.unwrap_or_default(), calls: Vec::new() });
        Ok(context)
    }

    fn step(&mut self, here: Caller) -> Result<(), GaveUp> {
        let Caller { context, at: (node, state, kind), distance } = here;
        let (way, automaton) = (Way { from: Some(here.at), through: None, throws: false }, self.automaton);
        let throwing = Way { throws: true, ..way };
        match self.contexts[context as usize].graph.nodes[node as usize] {
            Node::Fork(one, other) => {
                [one, other].into_iter().for_each(|next| self.reach(distance, context, (next, state, kind), way))
            }
            Node::Do(Action::Line, _, next) => {
                self.reach(distance.saturating_add(1), context, (next, state, kind), way)
            }
            Node::Do(Action::Events(first, second), _, next) => {
                self.reach(distance, context, (next, automaton.step(automaton.step(state, first), second), kind), way)
            }
            Node::Do(Action::Throw(thrown), _, next) => self.reach(distance, context, (next, state, thrown), throwing),
            Node::Do(Action::MayThrow(thrown, unwinding), _, next) => {
                self.reach(distance, context, (next, state, kind), way);
                self.reach(distance.saturating_add(UNLIKELY), context, (unwinding, state, thrown), throwing);
            }
            Node::Do(Action::Forget, _, next) => self.reach(distance, context, (next, state, ANY_EXCEPTION), way),
            Node::Do(test @ (Action::Catch(..) | Action::Expect(_)), _, next) => {
                self.reach(distance, context, (if self.passes(test, kind) { next } else { STUCK }, state, kind), way)
            }
            Node::Do(Action::Exit(called), ..) if automaton.owes[usize::from(automaton.step(state, called))] => {
                self.leave(distance, context, Exit::Violation, way)
            }
            Node::Do(Action::Exit(_), ..) => {}
            Node::Do(Action::Jump(called), ..) => self.jump(distance, context, automaton.step(state, called), way),
            Node::Do(Action::Invoke(function, called, ..), ..) => match automaton.step(state, called) {
                VIOLATED => self.leave(distance, context, Exit::Violation, way),
                inside => {
                    let callee = self.enter(function, inside)?;
                    self.contexts[callee as usize].calls.push(here);
                    for (exit, length) in self.contexts[callee as usize].exits.clone() {
                        self.come_back(here, callee, exit, length);
                    }
                }
            },
        }
        Ok(())
    }

    fn passes(&self, test: Action, thrown: Kind) -> bool {
        match test {
            Action::Catch(handler, is_taken) => {
                self.view.program.exceptions.takes(handler, thrown)
                    != if is_taken { Match::Never } else { Match::Always }
            }
            Action::Expect(Some(kind)) => thrown == kind || thrown == ANY_EXCEPTION,
            _ => self.view.pointers.destroyers.iter().all(|(kind, _)| *kind != thrown),
        }
    }

    fn come_back(&mut self, caller: Caller, callee: ContextId, exit: Exit, length: u64) {
        let (context, distance) = (caller.context, caller.distance.saturating_add(length));
        let way = Way { from: Some(caller.at), through: Some((callee, exit)), throws: false };
        match (exit, self.contexts[context as usize].graph.nodes[caller.at.0 as usize]) {
            (Exit::Return(state), Node::Do(Action::Invoke(_, _, returned, _), _, next)) => {
                self.reach(distance, context, (next, self.automaton.step(state, returned), caller.at.2), way)
            }
            (Exit::Throw(state, kind), Node::Do(Action::Invoke(.., unwinding), ..)) => {
                self.reach(distance, context, (unwinding, state, kind), way)
            }
            (Exit::Jump(state), _) => self.jump(distance, context, state, way),
            _ => self.leave(distance, context, exit, way),
        }
    }

    /// Which `setjmp` filled the buffer is data, so it may be any in this function or in a caller.
    fn jump(&mut self, distance: u64, context: ContextId, state: State, way: Way) {
        for &landing in &self.contexts[context as usize].graph.landings {
            self.reach(distance, context, (landing, state, ANY_EXCEPTION), way);
        }
        self.leave(distance, context, if state == VIOLATED { Exit::Violation } else { Exit::Jump(state) }, way);
    }

    fn reach(&mut self, distance: u64, context: ContextId, spot @ (node, state, kind): Spot, way: Way) {
        match (node, state) {
            (_, VIOLATED) => self.leave(distance, context, Exit::Violation, way),
            (RETURN, _) => self.leave(distance, context, Exit::Return(state), way),
            (THROWN, _) => self.leave(distance, context, Exit::Throw(state, kind), way),
            (STUCK, _) => {}
            _ => self.ahead.push((distance, context, Place::At(spot), way)),
        }
    }

    fn leave(&mut self, distance: u64, context: ContextId, exit: Exit, way: Way) {
        self.ahead.push((distance, context, Place::Left(exit), way));
    }

    fn keep_to_budget(&mut self) -> Result<(), GaveUp> {
        const LOOK_EVERY: usize = 4096;
        const BYTES_A_PLACE: usize = 128;
        if !self.ways.len().is_multiple_of(LOOK_EVERY) {
            return Ok(());
        }
        let now = crate::sandbox::thread_cpu_time();
        if now - *self.began.get_or_insert(now) > self.budget.cpu {
            return Err(GaveUp::Time);
        }
        let bytes = self.ways.len() * BYTES_A_PLACE;
        if bytes as u64 > self.budget.memory_bytes { Err(GaveUp::Memory) } else { Ok(()) }
    }
}
