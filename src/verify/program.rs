//! The outlines of a program's units, linked: which function each call can reach.

use crate::syntax::outline::{Call, Code, Function, Outline, Routine};
use fixedbitset::FixedBitSet;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A call of one of these ends a run.
const EXITS: [&str; 8] = ["exit", "_exit", "_Exit", "quick_exit", "err", "errx", "verr", "verrx"];
const JUMPS: [&str; 4] = ["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"];
const LANDINGS: [&str; 4] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"];
/// These are done with a function that they are given when they return.
const CALL_AT_ONCE: [&str; 17] = [
    "qsort",
    "qsort_r",
    "bsearch",
    "lfind",
    "lsearch",
    "tsearch",
    "tfind",
    "tdelete",
    "twalk",
    "tdestroy",
    "ftw",
    "nftw",
    "scandir",
    "glob",
    "pthread_once",
    "call_once",
    "pthread_create",
];
/// These call a function that they are given only after the run, or for a signal, or not at all.
const NEVER_CALL: [&str; 16] = [
    "atexit",
    "at_quick_exit",
    "on_exit",
    "signal",
    "sigaction",
    "sigemptyset",
    "free",
    "realloc",
    "memset",
    "memcpy",
    "memmove",
    "memcmp",
    "printf",
    "fprintf",
    "fwrite",
    "fread",
];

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
    /// Each function's unit, and its position there.
    places: Vec<(usize, usize)>,
    callees: Vec<Vec<Callee>>,
    /// For each slot of a schemata, the functions that it changes.
    changed: HashMap<u32, Vec<FunctionId>>,
    /// The functions that take or pass an address under some slot.
    handling_pointers: Vec<FunctionId>,
    /// For each function.
    labels: Vec<BTreeSet<String>>,
}

/// Where calls through pointers can lead.
#[derive(Default, PartialEq)]
pub struct Pointers {
    /// Every routine whose address is taken.
    pub taken: BTreeSet<RoutineId>,
    /// Those that some library has been given to keep, so that any library call may call them.
    pub kept: BTreeSet<RoutineId>,
}

impl Program {
    pub fn link(units: Vec<Arc<Outline>>) -> Program {
        let in_unit = |(unit, outline): (usize, &Arc<Outline>)| (0..outline.functions.len()).map(move |it| (unit, it));
        let places = units.iter().enumerate().flat_map(in_unit).collect();
        let loads_code =
            units.iter().flat_map(|unit| &unit.routines).any(|it| it.name == "dlsym" || it.name == "dlvsym");
        let mut program = Program {
            loads_code,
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
                external.entry(program.name(function)).or_insert(function);
            }
        }
        let callee = |unit: usize, (number, routine): (usize, &Routine)| {
            let name = routine.name.as_str();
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
        program.callees = program.units.iter().enumerate().map(of_unit).collect();
        program.ids().for_each(|function| program.index(function));
        program
    }

    fn index(&mut self, function: FunctionId) {
        let (mut slots, mut labels, mut handles_pointers) = (BTreeSet::new(), BTreeSet::new(), false);
        self.function(function).code.visit(None, &mut |code| match code {
            // Only a host's outermost switch names its slots exactly; the others start at 0.
            Code::Choice(runs, _) => slots.extend(runs.iter().filter(|run| run.start > 0).cloned().flatten()),
            Code::Label(name) => drop(labels.insert(name.clone())),
            Code::Address(_) | Code::Call(Call { passes_pointer: true, .. }) => handles_pointers = true,
            _ => {}
        });
        slots.into_iter().for_each(|slot| self.changed.entry(slot).or_default().push(function));
        self.handling_pointers.extend(handles_pointers.then_some(function));
        self.labels.push(labels);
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

    /// Static functions of several files may share a name.
    pub fn named(&self, name: &str) -> Vec<FunctionId> {
        self.ids().filter(|&function| self.name(function) == name).collect()
    }

    pub fn changed_by(&self, slot: u32) -> &[FunctionId] {
        self.changed.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Whether no property could tell the two apart.
    pub fn has_code_of(&self, other: &Program) -> bool {
        let is_alike = |(one, other): (&Arc<Outline>, &Arc<Outline>)| {
            Arc::ptr_eq(one, other)
                || (&one.events, &one.stored, &one.complaint) == (&other.events, &other.stored, &other.complaint)
                    && one
                        .functions
                        .iter()
                        .map(|it| (it.routine, &it.code))
                        .eq(other.functions.iter().map(|it| (it.routine, &it.code)))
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

    /// Whether [`Program::pointers`] may differ from the original's.
    pub fn may_move_pointers(&self, slot: u32) -> bool {
        self.changed_by(slot).iter().any(|function| self.handling_pointers.binary_search(function).is_ok())
    }

    /// While a slot is on; or without one, under any.
    pub fn pointers(&self, slot: Option<u32>) -> Pointers {
        let mut pointers = Pointers { taken: self.stored().collect(), kept: BTreeSet::new() };
        let mut keeps_any = false;
        for &function in &self.handling_pointers {
            let unit = self.unit_of(function);
            self.function(function).code.visit(slot, &mut |code| match code {
                Code::Address(routine) => drop(pointers.taken.insert((unit, *routine))),
                Code::Call(call) if call.routine.is_some_and(|it| self.keeps_callbacks((unit, it))) => {
                    pointers.kept.extend(call.passes.iter().map(|&routine| (unit, routine)));
                    keeps_any |= call.passes_pointer;
                }
                _ => {}
            });
        }
        if keeps_any {
            pointers.kept = pointers.taken.clone();
        }
        pointers
    }

    /// The routines that a library function may call before it returns, as it is called in `unit`.
    pub fn callbacks(&self, library: RoutineId, unit: usize, call: &Call, pointers: &Pointers) -> Vec<RoutineId> {
        let mut callbacks: Vec<RoutineId> = pointers.kept.iter().copied().collect();
        if (call.passes_pointer || !call.passes.is_empty())
            && !NEVER_CALL.contains(&self.routine(library).name.as_str())
        {
            callbacks.extend(call.passes.iter().map(|&routine| (unit, routine)));
            callbacks.extend(pointers.taken.iter().filter(|_| call.passes_pointer));
        }
        callbacks
    }

    /// The names of the functions that can run with `entry`, whatever their conditions say.
    pub fn reachable_names(&self, entry: &str) -> BTreeSet<&str> {
        let defined =
            |routine| if let Callee::Defined(function) = self.callee(routine) { Some(function) } else { None };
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

    fn keeps_callbacks(&self, routine: RoutineId) -> bool {
        let name = self.routine(routine).name.as_str();
        self.callee(routine) == Callee::Library && !CALL_AT_ONCE.contains(&name) && !NEVER_CALL.contains(&name)
    }
}
