//! Adds calls to preprocessed C that report its events as they happen. `hooks.h` declares them.
//!
//! It only inserts text, and leaves the order of evaluation to the compiler.

use super::program::{Callee, FunctionId, Program, RoutineId};
use crate::compile::{Wrap, render};
use crate::model::Span;
use crate::syntax::outline::{Event, Hook};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

pub const HOOKS: &str = include_str!("hooks.h");

/// A number for each event of a whole program.
#[derive(Default, Serialize, Deserialize)]
pub struct Numbering {
    pub events: Vec<Event>,
}

struct Weaver<'a> {
    program: &'a Program,
    unit: usize,
    numbers: &'a HashMap<&'a Event, u32>,
    is_wanted: &'a dyn Fn(&Event) -> bool,
    /// The functions without a body whose addresses are taken, by their numbers.
    pointed_at: &'a BTreeMap<u32, RoutineId>,
    /// Inner ones first.
    wraps: Vec<Wrap>,
}

impl Numbering {
    /// With the original first, a unit that a mutant leaves alone is woven as in the original.
    pub fn of(programs: [&Program; 2]) -> Numbering {
        let mut seen = std::collections::HashSet::new();
        let all = programs.into_iter().flat_map(|program| &program.units).flat_map(|unit| &unit.events);
        Numbering { events: all.filter(|event| seen.insert(*event)).cloned().collect() }
    }

    /// Each function's name and number.
    pub fn functions(&self) -> impl Iterator<Item = (&str, u32)> {
        let named = self.events.iter().zip(0..);
        named.filter_map(|(event, number)| if let Event::Call(name) = event { Some((&name[..], number)) } else { None })
    }

    pub fn function_name(&self, number: i64) -> Option<&str> {
        if let Event::Call(name) = self.events.get(usize::try_from(number).ok()?)? { Some(name) } else { None }
    }
}

/// The text of each unit. Events that are not wanted may be left out.
pub fn weave(program: &Program, numbering: &Numbering, is_wanted: &dyn Fn(&Event) -> bool) -> Vec<Vec<u8>> {
    let numbers: HashMap<&Event, u32> = numbering.events.iter().zip(0..).collect();
    let number = |routine: RoutineId| numbers[&program.units[routine.0].events[program.routine(routine).call as usize]];
    let can_be_named =
        |it: &RoutineId| !matches!(program.callee(*it), Callee::Defined(_)) && program.routine(*it).is_at_top;
    let pointed_at = program.pointers(None).taken.into_iter().filter(can_be_named).map(|it| (number(it), it)).collect();
    let weave_unit = |unit: usize| {
        let mut weaver =
            Weaver { program, unit, numbers: &numbers, is_wanted, pointed_at: &pointed_at, wraps: Vec::new() };
        program
            .ids()
            .filter(|&function| program.unit_of(function) == unit)
            .for_each(|function| weaver.function(function));
        weaver.wraps.reverse();
        let (mut head, mut tail) = (HOOKS.to_owned(), "\n".to_owned());
        for (number, &routine) in &pointed_at {
            head += &format!("extern void *const __mutmake_address{number};\n");
            if routine.0 == unit {
                tail +=
                    &format!("void *const __mutmake_address{number} = (void *){};\n", program.routine(routine).name);
            }
        }
        [head.into_bytes(), render(&program.units[unit].text, &weaver.wraps, None), tail.into_bytes()].concat()
    };
    (0..program.units.len()).map(weave_unit).collect()
}

impl Weaver<'_> {
    fn function(&mut self, id: FunctionId) {
        let (function, own) = (self.program.function(id), self.number_of(self.program.routine_of(id)));
        let leave = format!("__mutmake_leave({own}, &__mutmake_frame)");
        for hook in &function.hooks {
            match *hook {
                Hook::Statement { at, is_declaration, event } => {
                    self.report(event).into_iter().for_each(|report| self.prefix(at, is_declaration, &report))
                }
                Hook::Before { span, event } => {
                    self.wraps.extend(self.report(event).map(|report| Wrap::around(span, format!("({report}, "), ")")))
                }
                Hook::After { span, is_used, events: (first, second) } => {
                    let reports: Vec<String> =
                        [Some(first), second].into_iter().filter_map(|it| self.report(it?)).collect();
                    if !reports.is_empty() {
                        self.after(span, is_used, "", &reports.join(", "));
                    }
                }
                Hook::Return { at, value: None } => self.prefix(at, false, &leave),
                Hook::Return { value: Some((span, is_void)), .. } => self.after(span, !is_void, "", &leave),
                Hook::Call { span, is_used, routine: Some(routine), ref operands } => {
                    self.direct_call(span, is_used, (self.unit, routine), operands, own)
                }
                Hook::Call { span, is_used, routine: None, ref operands } => {
                    self.call_by_pointer(span, is_used, operands, own)
                }
            }
        }
        let enter = format!("{{ struct __mutmake_frame __mutmake_frame; __mutmake_enter({own}, &__mutmake_frame); ");
        self.wraps.push(Wrap::around(function.body, enter, format!(" {leave}; }}")));
    }

    /// A function with a body reports its own calls.
    fn direct_call(&mut self, span: Span, is_used: bool, routine: RoutineId, operands: &[Span], caller: u32) {
        let (number, call) = (self.number_of(routine), self.program.routine(routine).call as usize);
        let is_wanted = self.program.units[self.unit].events[call..call + 2].iter().any(self.is_wanted);
        let (then, landing) = match self.program.callee(routine) {
            Callee::Defined(_) => return,
            Callee::Exit => (", __mutmake_exit()", ""),
            Callee::Landing => ("", "__mutmake_land(&__mutmake_frame), "),
            Callee::Library if !self.program.routine(routine).returns => (", __mutmake_crash()", ""),
            _ if is_wanted => ("", ""),
            _ => return,
        };
        let (before, after) =
            (format!("__mutmake_call({number}){then}"), format!("{landing}__mutmake_back({number}, {caller})"));
        self.call(span, is_used, operands, None, [&before, &after]);
    }

    fn call_by_pointer(&mut self, span: Span, is_used: bool, operands: &[Span], caller: u32) {
        if self.pointed_at.is_empty() {
            return;
        }
        let target = format!("__mutmake_target{}", self.wraps.len());
        let exits = self.pointed_at.iter().filter(|(_, routine)| self.program.callee(**routine) == Callee::Exit);
        let exits: String =
            exits.map(|(number, _)| format!(", {target} == {number} ? __mutmake_exit() : (void)0")).collect();
        let (before, after) =
            (format!("__mutmake_call({target}){exits}"), format!("__mutmake_back({target}, {caller})"));
        self.call(span, is_used, operands, Some(&target), [&before, &after]);
    }

    /// The operand that is evaluated last, whichever that is, reports the call.
    fn call(&mut self, span: Span, is_used: bool, operands: &[Span], target: Option<&str>, [before, after]: [&str; 2]) {
        let left = format!("__mutmake_left{}", self.wraps.len());
        for (position, &operand) in operands.iter().enumerate() {
            let value = self.next_value();
            let identify = target.filter(|_| position == 0).map_or_else(String::new, |target| {
                let is = |number: &u32| format!("(void *){value} == __mutmake_address{number} ? {number} : ");
                format!("{target} = {}-1; ", self.pointed_at.keys().map(is).collect::<String>())
            });
            self.after(operand, true, "", &format!("{identify}if (!--{left}) {before}"));
        }
        let target = target.map_or_else(String::new, |target| format!(", {target}"));
        let opening = match operands.len() {
            0 => format!("{before}; "),
            count => format!("int {left} = {count}{target}; "),
        };
        self.after(span, is_used, &opening, after);
    }

    /// A comma would let a compiler put other operands between an expression and its report.
    fn after(&mut self, span: Span, is_used: bool, opening: &str, report: &str) {
        let value = self.next_value();
        self.wraps.push(match (is_used, opening) {
            (false, "") => Wrap::around(span, "(", format!(", {report})")),
            (false, _) => Wrap::around(span, format!("(__extension__ ({{ {opening}"), format!("; {report}; }}))")),
            (true, _) => Wrap::around(
                span,
                format!("(__extension__ ({{ {opening}__auto_type {value} = ((void)0, "),
                format!("); {report}; {value}; }}))"),
            ),
        });
    }

    fn prefix(&mut self, at: u32, is_declaration: bool, report: &str) {
        self.wraps.push(Wrap::at(
            at,
            &if is_declaration { format!("{report}; ") } else { format!("if ({report}, 0) ; else ") },
        ));
    }

    fn next_value(&self) -> String {
        format!("__mutmake_value{}", self.wraps.len())
    }

    fn report(&self, event: u32) -> Option<String> {
        let event = &self.program.units[self.unit].events[event as usize];
        let hook = if matches!(event, Event::Line(..)) { "line" } else { "event" };
        (self.is_wanted)(event).then(|| format!("__mutmake_{hook}({})", self.numbers[event]))
    }

    fn number_of(&self, routine: RoutineId) -> u32 {
        self.numbers[&self.program.units[routine.0].events[self.program.routine(routine).call as usize]]
    }
}
