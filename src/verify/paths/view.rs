//! A program as one property sees it: each event's symbol, and each function's graph once it is needed.

use super::Claim;
use super::graph::{Graph, TooManyOrders};
use crate::syntax::outline::{Code, Role};
use crate::verify::automaton::Symbol;
use crate::verify::events::Meaning;
use crate::verify::program::{Callee, FunctionId, Pointers, Program};
use fixedbitset::FixedBitSet;
use std::sync::OnceLock;

pub struct View<'a> {
    pub program: &'a Program,
    pub pointers: Pointers,
    /// Whether its graphs have every line, and say which event each symbol stands for.
    pub explains: bool,
    pub entries: Vec<FunctionId>,
    slot: u32,
    /// By unit and event.
    meanings: Vec<Vec<Meaning<'a>>>,
    /// The functions during which, under some slot, the property may see something or the run may leave.
    loud: OnceLock<FixedBitSet>,
    graphs: Vec<OnceLock<Result<Graph, TooManyOrders>>>,
}

impl<'a> View<'a> {
    pub fn new(program: &'a Program, claim: &'a Claim, slot: u32, explains: bool) -> View<'a> {
        let (property, entries) = (&claim.temporal, program.named(&claim.entry));
        let meanings =
            program.units.iter().map(|unit| unit.events.iter().map(|it| Meaning::of(property, it)).collect());
        let (pointers, graphs) =
            (program.pointers(Some(slot), &entries), program.ids().map(|_| OnceLock::new()).collect());
        View { program, pointers, explains, entries, slot, meanings: meanings.collect(), loud: OnceLock::new(), graphs }
    }

    pub fn graph(&self, function: FunctionId) -> Result<&Graph, TooManyOrders> {
        self.graphs[function].get_or_init(|| Graph::build(self, function, self.slot)).as_ref().map_err(|it| *it)
    }

    pub fn symbol(&self, unit: usize, event: u32, within: Option<FunctionId>) -> Symbol {
        match &self.meanings[unit][event as usize] {
            meaning if meaning.within.is_empty() => meaning.anywhere,
            meaning => meaning.symbol_in(within.and_then(|function| self.place(function))),
        }
    }

    /// The name that `in` knows a function by.
    pub fn place(&self, function: FunctionId) -> Option<&'a str> {
        (!matches!(self.program.role(function), Role::Library | Role::Start)).then(|| self.program.name(function))
    }

    pub fn is_quiet(&self, function: FunctionId) -> bool {
        !self.loud.get_or_init(|| self.find_loud())[function]
    }

    fn find_loud(&self) -> FixedBitSet {
        let program = self.program;
        let (mut callers, mut ahead) = (vec![Vec::new(); program.ids().len()], Vec::new());
        let pointers = program.pointers(None, &self.entries);
        for function in program.ids() {
            let (unit, mut is_loud) = (program.unit_of(function), false);
            let matters = |(unit, event): (usize, u32)| self.meanings[unit][event as usize].matters();
            let mut targets = Vec::new();
            program.function(function).code.visit(None, &mut |code| match code {
                Code::Line(event) => is_loud |= matters((unit, *event)),
                Code::Events(first, second) => {
                    is_loud |= matters((unit, *first)) || second.is_some_and(|it| matters((unit, it)))
                }
                Code::Dispatch(symbol, _) => targets.extend(program.overrides(symbol, &pointers)),
                Code::Dispose(_) => targets.extend(pointers.destroyers.iter().map(|(_, routine)| routine)),
                Code::Call(call) => {
                    let Some(routine) = call.routine.map(|it| (unit, it)) else { return is_loud = true };
                    let is_library = program.callee(routine) == Callee::Library;
                    is_loud |= call.exits || is_library && (call.passes_pointer || !call.passes.is_empty());
                    targets.push(routine);
                    targets.extend(
                        is_library.then(|| program.callbacks(routine, unit, call, &pointers)).into_iter().flatten(),
                    );
                }
                _ => {}
            });
            while let Some(routine @ (unit, _)) = targets.pop() {
                let event = program.routine(routine).call;
                is_loud |= matters((unit, event)) || matters((unit, event + 1));
                match program.callee(routine) {
                    Callee::Defined(callee) => {
                        callers[callee].push(function);
                        targets.extend(program.function(callee).traits.then.map(|it| (program.unit_of(callee), it)));
                    }
                    Callee::Library => {}
                    _ => is_loud = true,
                }
            }
            ahead.extend(is_loud.then_some(function));
        }
        let mut loud = FixedBitSet::with_capacity(callers.len());
        while let Some(function) = ahead.pop() {
            if !loud.put(function) {
                ahead.extend(&callers[function]);
            }
        }
        loud
    }
}
