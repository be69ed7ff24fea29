//! The outlines of a program's units, linked: which function each call can reach.

mod exceptions;
mod pointers;

pub use exceptions::{ANY_EXCEPTION, Kind, Match, STANDARD};
pub use pointers::Pointers;

use super::names::is_entry;
use crate::syntax::outline::{Call, Code, Function, Outline, Role, Routine};
use exceptions::Exceptions;
use fixedbitset::FixedBitSet;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A call of one of these ends a run.
const EXITS: [&str; 8] = ["exit", "_exit", "_Exit", "quick_exit", "err", "errx", "verr", "verrx"];
const JUMPS: [&str; 4] = ["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"];
const LANDINGS: [&str; 4] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"];

/// A checker's model of the C library calls these, also where the program has its own.
const CALLED_BY_LIBRARIES: [&str; 10] =
    ["malloc", "calloc", "realloc", "free", "memcpy", "memmove", "memset", "strlen", "strcpy", "abort"];

/// A position among all the functions of a program.
pub type FunctionId = usize;
/// A unit, and a position among its routines.
pub type RoutineId = (usize, u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    Defined(FunctionId),
    Exit,
    Jump,
    Landing,
    Library,
}

pub struct Program {
    pub units: Vec<Arc<Outline>>,
    /// Whether it looks up functions by their names.
    pub loads_code: bool,
    /// Whether any unit is of C++.
    pub is_cpp: bool,
    pub exceptions: Exceptions,
    /// By the symbol of a virtual function.
    overrides: HashMap<String, Vec<FunctionId>>,
    /// Each function's unit, and its position there.
    places: Vec<(usize, usize)>,
    callees: Vec<Vec<Callee>>,
    /// For each slot of a schemata, the functions that it changes.
    changed: HashMap<u32, Vec<FunctionId>>,
    /// The functions that may add to [`Pointers`] under some slot.
    handling_pointers: Vec<FunctionId>,
    /// For each function.
    labels: Vec<BTreeSet<String>>,
}

impl Program {
    pub fn link(units: Vec<Arc<Outline>>) -> Program {
        let in_unit = |(unit, outline): (usize, &Arc<Outline>)| (0..outline.functions.len()).map(move |it| (unit, it));
        let places = units.iter().enumerate().flat_map(in_unit).collect();
        let loads_code =
            units.iter().flat_map(|unit| &unit.routines).any(|it| it.name == "dlsym" || it.name == "dlvsym");
        let mut program = Program {
            loads_code,
            is_cpp: units.iter().any(|unit| unit.cpp.is_some()),
            exceptions: Exceptions::default(),
            overrides: HashMap::new(),
            units,
            places,
            callees: Vec::new(),
            changed: HashMap::new(),
            handling_pointers: Vec::new(),
            labels: Vec::new(),
        };
        let (mut own, mut external) = (HashMap::new(), HashMap::new());
        let is_weak = |function: &FunctionId| program.routine(program.routine_of(*function)).is_weak;
        let (weak, strong): (Vec<FunctionId>, Vec<FunctionId>) = program.ids().partition(is_weak);
        for function in strong.into_iter().chain(weak) {
            let routine = program.routine_of(function);
            own.extend((!is_weak(&function)).then_some((routine, function)));
            if !program.routine(routine).is_static {
                external.entry(program.routine(routine).symbol.as_str()).or_insert(function);
            }
        }
        let callee = |unit: usize, (number, routine): (usize, &Routine)| {
            let name = routine.symbol.as_str();
            match own.get(&(unit, number as u32)).or_else(|| external.get(name).filter(|_| !routine.is_static)) {
                Some(&function) => Callee::Defined(function),
                None if EXITS.contains(&name) => Callee::Exit,
                None if JUMPS.contains(&name) => Callee::Jump,
                None if LANDINGS.contains(&name) => Callee::Landing,
                None => Callee::Library,
            }
        };
        let of_unit =
            |(unit, it): (usize, &Arc<Outline>)| it.routines.iter().enumerate().map(|it| callee(unit, it)).collect();
        let callees = program.units.iter().enumerate().map(of_unit).collect();
        let mut overrides: HashMap<String, Vec<FunctionId>> = HashMap::new();
        for function in program.ids() {
            let (traits, routine) = (&program.function(function).traits, program.routine(program.routine_of(function)));
            // Of an inline function that every unit has, one copy will do.
            if traits.is_on_demand || routine.is_static || external[routine.symbol.as_str()] == function {
                traits.overrides.iter().for_each(|it| overrides.entry(it.clone()).or_default().push(function));
            }
        }
        (program.callees, program.overrides) = (callees, overrides);
        program.exceptions = Exceptions::of(&program);
        program.ids().for_each(|function| program.index(function));
        program
    }

    fn index(&mut self, function: FunctionId) {
        let (mut slots, mut labels, mut handles_pointers) = (BTreeSet::new(), BTreeSet::new(), false);
        self.function(function).code.visit(None, &mut |code| match code {
            // Only a host's outermost switch names its slots exactly; the others start at 0.
            Code::Choice(runs, _) => slots.extend(runs.iter().filter(|run| run.start > 0).cloned().flatten()),
            Code::Label(name) => drop(labels.insert(name.clone())),
            _ => handles_pointers |= self.moves_pointers(self.unit_of(function), code),
        });
        slots.into_iter().for_each(|slot| self.changed.entry(slot).or_default().push(function));
        self.handling_pointers.extend(handles_pointers.then_some(function));
        self.labels.push(labels);
    }

    pub fn is_java(&self) -> bool {
        self.units.iter().any(|unit| unit.cpp.as_ref().is_some_and(|it| it.is_java))
    }

    pub fn labels(&self, function: FunctionId) -> &BTreeSet<String> {
        &self.labels[function]
    }

    pub fn ids(&self) -> std::ops::Range<FunctionId> {
        0..self.places.len()
    }

    pub fn unit_of(&self, function: FunctionId) -> usize {
        self.places[function].0
    }

    pub fn function(&self, function: FunctionId) -> &Function {
        let (unit, position) = self.places[function];
        &self.units[unit].functions[position]
    }

    pub fn routine_of(&self, function: FunctionId) -> RoutineId {
        (self.unit_of(function), self.function(function).routine)
    }

    pub fn routine(&self, (unit, number): RoutineId) -> &Routine {
        &self.units[unit].routines[number as usize]
    }

    pub fn callee(&self, (unit, number): RoutineId) -> Callee {
        self.callees[unit][number as usize]
    }

    pub fn name(&self, function: FunctionId) -> &str {
        &self.routine(self.routine_of(function)).name
    }

    pub fn role(&self, function: FunctionId) -> Role {
        self.function(function).traits.role
    }

    pub fn defined(&self, routine: RoutineId) -> Option<FunctionId> {
        if let Callee::Defined(function) = self.callee(routine) { Some(function) } else { None }
    }

    /// Static functions of several files may share a name, and so do overloads and instances.
    pub fn named(&self, name: &str) -> Vec<FunctionId> {
        self.ids().filter(|&function| self.role(function).is_written() && is_entry(name, self.name(function))).collect()
    }

    /// The functions that a run from this one begins with: in C++, what comes before `main`.
    pub fn before(&self, function: FunctionId) -> Vec<FunctionId> {
        let runs_first = |&it: &FunctionId| self.role(it) == Role::Start || self.function(it).runs_unasked;
        if self.is_cpp && self.name(function) == "main" { self.ids().filter(runs_first).collect() } else { Vec::new() }
    }

    pub fn changed_by(&self, slot: u32) -> &[FunctionId] {
        self.changed.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Whether no property could tell the two apart.
    pub fn has_code_of<'a>(&'a self, other: &'a Program) -> bool {
        let functions = |unit: &'a Outline| unit.functions.iter().map(|it| (it.routine, &it.code, &it.traits));
        let exceptions = |unit: &'a Outline| unit.cpp.as_ref().map(|it| (&it.exceptions, it.keeps_exceptions));
        let rest = |unit: &'a Outline| (&unit.events, &unit.routines, &unit.stored, &unit.complaint, &unit.hidden_call);
        let is_alike = |(one, other): (&'a Arc<Outline>, &'a Arc<Outline>)| {
            Arc::ptr_eq(one, other)
                || (rest(one), exceptions(one)) == (rest(other), exceptions(other))
                    && functions(one).eq(functions(other))
        };
        self.units.iter().zip(&other.units).all(is_alike)
    }

    /// Why the outlines may have gaps.
    pub fn complaint(&self) -> Option<&String> {
        self.units.iter().find_map(|unit| unit.complaint.as_ref())
    }

    /// Why the graph of calls may have gaps.
    pub fn gap(&self) -> Option<&String> {
        self.complaint().or_else(|| self.units.iter().find_map(|unit| unit.hidden_call.as_ref()))
    }

    /// The names of the functions that can run with `entry`, whatever their conditions say.
    pub fn reachable_names(&self, entry: &str) -> BTreeSet<&str> {
        let defined = |routine| self.defined(routine);
        let mut ahead: Vec<FunctionId> = self.stored().filter_map(defined).chain(self.named(entry)).collect();
        ahead.extend(
            self.ids().filter(|&it| self.function(it).runs_unasked || CALLED_BY_LIBRARIES.contains(&self.name(it))),
        );
        let mut reached = FixedBitSet::with_capacity(self.places.len());
        while let Some(function) = ahead.pop() {
            if !reached.put(function) {
                self.function(function).code.visit(None, &mut |code| {
                    if let Code::Address(routine) | Code::Call(Call { routine: Some(routine), .. }) = code {
                        ahead.extend(defined((self.unit_of(function), *routine)));
                    }
                });
            }
        }
        reached.ones().map(|function| self.name(function)).collect()
    }

    fn stored(&self) -> impl Iterator<Item = RoutineId> {
        self.units.iter().enumerate().flat_map(|(unit, it)| it.stored.iter().map(move |&routine| (unit, routine)))
    }
}
