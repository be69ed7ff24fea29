//! Where calls can lead that do not name their function: through pointers, through objects, and from libraries.

use super::{Callee, FunctionId, Kind, Program, RoutineId};
use crate::syntax::outline::{Call, Code, Origin, Thrown};
use fixedbitset::FixedBitSet;
use std::collections::BTreeSet;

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

#[derive(Default, PartialEq)]
pub struct Pointers {
    /// Every routine whose address is taken.
    pub taken: BTreeSet<RoutineId>,
    /// Those that some library has been given to keep, so that any library call may call them.
    pub kept: BTreeSet<RoutineId>,
    /// What destroys each kind of exception that is thrown.
    pub destroyers: BTreeSet<(Kind, RoutineId)>,
    /// The virtual functions of the classes that may have objects.
    installed: BTreeSet<FunctionId>,
    /// Those that a library knows, with the least origin that does; and replacements of its functions.
    known: Vec<(Origin, RoutineId)>,
    /// Whether a function that the program only declares is given an object with virtual functions.
    lends_objects: bool,
}

impl Program {
    /// Whether a piece of code may add to [`Pointers`], or leads to a function that the program has for its sake.
    pub(super) fn moves_pointers(&self, unit: usize, code: &Code) -> bool {
        match code {
            Code::Address(_) | Code::Installs(_) | Code::Throw(Thrown::Type(_)) => true,
            Code::Call(Call { routine, passes_pointer, passes_object, .. }) => {
                *passes_pointer || *passes_object || routine.is_some_and(|it| self.on_demand((unit, it)).is_some())
            }
            _ => false,
        }
    }

    fn on_demand(&self, routine: RoutineId) -> Option<FunctionId> {
        self.defined(routine).filter(|&function| self.function(function).traits.is_on_demand)
    }

    /// Whether [`Program::pointers`] may differ under two slots, the second of which is the original's.
    pub fn may_move_pointers(&self, slot: u32, original: u32) -> bool {
        let moves = |function: FunctionId, slot| {
            let (unit, mut found) = (self.unit_of(function), Vec::new());
            self.function(function).code.visit(Some(slot), &mut |code| {
                let passes = matches!(code, Code::Call(call) if !call.passes.is_empty());
                found.extend((passes || self.moves_pointers(unit, code)).then_some(code));
            });
            found
        };
        let handles = |function: &&FunctionId| self.handling_pointers.binary_search(function).is_ok();
        self.changed_by(slot).iter().filter(handles).any(|&function| moves(function, slot) != moves(function, original))
    }

    /// While a slot is on; or without one, under any.
    ///
    /// A schemata has the instances of all its mutants, so one counts only if the slot's code or `entries` lead to it.
    pub fn pointers(&self, slot: Option<u32>, entries: &[FunctionId]) -> Pointers {
        let mut pointers = Pointers { taken: self.stored().collect(), ..Pointers::default() };
        let mut ahead: Vec<FunctionId> = self.ids().filter(|&it| !self.function(it).traits.is_on_demand).collect();
        pointers.installed.extend(ahead.iter().filter(|&&it| self.function(it).traits.is_virtual));
        ahead.extend(entries);
        let (mut reached, mut keeps_any) = (FixedBitSet::with_capacity(self.ids().len()), false);
        while let Some(function) = ahead.pop() {
            if reached.put(function) {
                continue;
            }
            let (unit, own) = (self.unit_of(function), self.function(function));
            let mut reach = |routine: u32| ahead.extend(self.on_demand((unit, routine)));
            own.traits.then.into_iter().for_each(&mut reach);
            if self.handling_pointers.binary_search(&function).is_ok() {
                own.code.visit(slot, &mut |code| {
                    self.note(unit, code, &mut pointers, &mut keeps_any).into_iter().for_each(&mut reach)
                });
            }
        }
        if keeps_any {
            pointers.kept = pointers.taken.clone();
        }
        let is_there = |&it: &FunctionId| !self.function(it).traits.is_virtual || pointers.installed.contains(&it);
        let known = |it: FunctionId| Some((self.function(it).traits.known_to?, self.routine_of(it)));
        Pointers { known: self.ids().filter(is_there).filter_map(known).collect(), ..pointers }
    }

    /// Gives the routine that the code refers to.
    fn note(&self, unit: usize, code: &Code, pointers: &mut Pointers, keeps_any: &mut bool) -> Option<u32> {
        match *code {
            Code::Address(routine) => {
                pointers.taken.insert((unit, routine));
                Some(routine)
            }
            Code::Installs(routine) => {
                pointers.installed.extend(self.defined((unit, routine)));
                Some(routine)
            }
            Code::Throw(Thrown::Type(ty)) => {
                let destroyer = self.units[unit].cpp.as_ref()?.exceptions[ty as usize].destroyer?;
                pointers.destroyers.insert((self.exceptions.kind(unit, ty), (unit, destroyer)));
                Some(destroyer)
            }
            Code::Call(ref call @ Call { routine: Some(routine), .. }) => {
                if self.keeps_callbacks((unit, routine)) {
                    pointers.kept.extend(call.passes.iter().map(|&routine| (unit, routine)));
                    pointers.lends_objects |=
                        call.passes_object && self.routine((unit, routine)).origin == Origin::Missing;
                    *keeps_any |= call.passes_pointer;
                }
                Some(routine)
            }
            _ => None,
        }
    }

    /// The overrides of the virtual function with this symbol.
    pub fn overrides(&self, symbol: &str, pointers: &Pointers) -> Vec<RoutineId> {
        let all = self.overrides.get(symbol).into_iter().flatten();
        all.filter(|it| pointers.installed.contains(it)).map(|&it| self.routine_of(it)).collect()
    }

    /// Where a call through a pointer may lead.
    pub fn targets(&self, call: &Call, pointers: &Pointers) -> Vec<RoutineId> {
        let fits = |routine: &RoutineId| match (self.routine(*routine), &call.signature) {
            (routine, Some(wanted)) if routine.signature.is_some() => routine.signature.as_ref() == Some(wanted),
            (routine, _) => routine.parameters.is_none_or(|it| it == call.arguments),
        };
        let with_overrides = |it: RoutineId| [it].into_iter().chain(self.overrides(&self.routine(it).symbol, pointers));
        pointers.taken.iter().copied().filter(fits).flat_map(with_overrides).collect()
    }

    /// The routines that a library function may call before it returns, as it is called in `unit`.
    pub fn callbacks(&self, library: RoutineId, unit: usize, call: &Call, pointers: &Pointers) -> Vec<RoutineId> {
        let (library, mut callbacks) = (self.routine(library), Vec::from_iter(pointers.kept.iter().copied()));
        if (call.passes_pointer || !call.passes.is_empty()) && !NEVER_CALL.contains(&library.name.as_str()) {
            callbacks.extend(call.passes.iter().map(|&routine| (unit, routine)));
            callbacks.extend(pointers.taken.iter().filter(|_| call.passes_pointer));
        }
        if library.origin != Origin::C {
            callbacks.extend(pointers.known.iter().filter(|(least, _)| *least <= library.origin).map(|(_, it)| *it));
            callbacks.extend(pointers.destroyers.iter().filter(|_| self.exceptions.are_kept).map(|(_, it)| *it));
        }
        if library.origin >= Origin::Missing && pointers.lends_objects {
            callbacks.extend(pointers.installed.iter().map(|&it| self.routine_of(it)));
        }
        callbacks
    }

    fn keeps_callbacks(&self, routine: RoutineId) -> bool {
        let name = self.routine(routine).name.as_str();
        self.callee(routine) == Callee::Library && !CALL_AT_ONCE.contains(&name) && !NEVER_CALL.contains(&name)
    }
}
