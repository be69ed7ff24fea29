//! A program as one property sees it: each event's symbol, and each function's graph once it is needed.

use super::graph::{Graph, TooManyOrders};
use crate::model::Temporal;
use crate::syntax::outline::Code;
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
    slot: u32,
    /// By unit and event.
    meanings: Vec<Vec<Meaning<'a>>>,
    /// The functions during which, under some slot, the property may see something or the run may leave.
    loud: OnceLock<FixedBitSet>,
    graphs: Vec<OnceLock<Result<Graph, TooManyOrders>>>,
}

impl<'a> View<'a> {
    pub fn new(program: &'a Program, property: &'a Temporal, slot: u32, explains: bool) -> View<'a> {
        let meanings =
            program.units.iter().map(|unit| unit.events.iter().map(|it| Meaning::of(property, it)).collect());
        let (pointers, graphs) = (program.pointers(Some(slot)), program.ids().map(|_| OnceLock::new()).collect());
        View { program, pointers, explains, slot, meanings: meanings.collect(), loud: OnceLock::new(), graphs }
    }

    pub fn graph(&self, function: FunctionId) -> Result<&Graph, TooManyOrders> {
        self.graphs[function].get_or_init(|| Graph::build(self, function, self.slot)).as_ref().map_err(|it| *it)
    }

    pub fn symbol(&self, unit: usize, event: u32, within: Option<FunctionId>) -> Symbol {
        match &self.meanings[unit][event as usize] {
            meaning if meaning.within.is_empty() => meaning.anywhere,
            meaning => meaning.symbol_in(within.map(|function| self.program.name(function))),
        }
    }

    pub fn is_quiet(&self, function: FunctionId) -> bool {
        !self.loud.get_or_init(|| self.find_loud())[function]
    }

    fn find_loud(&self) -> FixedBitSet {
        let program = self.program;
        let (mut callers, mut ahead) = (vec![Vec::new(); program.ids().len()], Vec::new());
        let any_library_calls_back = !program.pointers(None).kept.is_empty();
        for function in program.ids() {
            let (unit, mut is_loud) = (program.unit_of(function), false);
            let matters = |event: u32| self.meanings[unit][event as usize].matters();
            program.function(function).code.visit(None, &mut |code| match code {
                Code::Line(event) => is_loud |= matters(*event),
                Code::Events(first, second) => is_loud |= matters(*first) || second.is_some_and(matters),
                Code::Call(call) => {
                    let Some(routine) = call.routine else { return is_loud = true };
                    let event = program.routine((unit, routine)).call;
                    is_loud |= matters(event) || matters(event + 1) || call.exits;
                    match program.callee((unit, routine)) {
                        Callee::Defined(callee) => callers[callee].push(function),
                        Callee::Library => {
                            is_loud |= any_library_calls_back || call.passes_pointer || !call.passes.is_empty()
                        }
                        _ => is_loud = true,
                    }
                }
                _ => {}
            });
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
