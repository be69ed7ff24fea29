//! Adds calls to preprocessed C that report its events as they happen. `hooks.h` declares them. `cpp.rs` is for C++.
//!
//! It only inserts text, and leaves the order of evaluation to the compiler.

mod cpp;
mod silence;
mod values;

pub use cpp::CPP_HOOKS;

use super::program::{Callee, FunctionId, Program, RoutineId};
use crate::compile::{Wrap, render};
use crate::model::Span;
use crate::syntax::lex;
use crate::syntax::outline::{Event, Hook, Signature};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

pub const HOOKS: &str = include_str!("../hooks.h");

/// A number for each event of a whole program.
#[derive(Default, Serialize, Deserialize)]
pub struct Numbering {
    pub events: Vec<Event>,
    /// Whether a run from `main` takes in the initialisation of global variables.
    pub starts_early: bool,
    /// Of the functions that report their values, by their numbers.
    pub signatures: BTreeMap<u32, Signature>,
}

/// How a temporary gets its type.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    Deduced,
    /// From a copy of the expression, since CBMC's `__auto_type` neither nests nor takes arrays.
    Copied,
}

struct Weaver<'a> {
    program: &'a Program,
    unit: usize,
    numbers: &'a HashMap<&'a Event, u32>,
    signatures: &'a BTreeMap<u32, Signature>,
    is_wanted: &'a dyn Fn(&Event) -> bool,
    /// The functions without a body whose addresses are taken, by their numbers.
    pointed_at: &'a BTreeMap<u32, RoutineId>,
    /// Inner ones first.
    wraps: Vec<Wrap>,
    typing: Typing,
    /// Of the function that is being woven: its fragile pointers, and the variables that it must declare.
    fragile: &'a [Span],
    variables: String,
}

impl Numbering {
    /// With the original first, a unit that a mutant leaves alone is woven as in the original.
    pub fn of(programs: [&Program; 2]) -> Numbering {
        let mut seen = std::collections::HashSet::new();
        let all = programs.into_iter().flat_map(|program| &program.units).flat_map(|unit| &unit.events);
        Numbering {
            events: all.filter(|event| seen.insert(*event)).cloned().collect(),
            starts_early: programs[1].is_cpp,
            signatures: BTreeMap::new(),
        }
    }

    /// With these of a program's functions reporting their values.
    pub fn with_values(mut self, program: &Program, is_wanted: impl Fn(&str) -> bool) -> Numbering {
        let known = super::values::signatures(program);
        let wanted = self.functions().filter(|(name, _)| is_wanted(name));
        self.signatures = wanted.filter_map(|(name, number)| Some((number, (*known.get(name)?).clone()))).collect();
        self
    }

    /// Each function's name and number.
    pub fn functions(&self) -> impl Iterator<Item = (&str, u32)> {
        (0..self.events.len() as u32).filter_map(|number| Some((self.function_name(number.into())?, number)))
    }

    pub fn function_name(&self, number: i64) -> Option<&str> {
        if let Event::Call(names) = self.events.get(usize::try_from(number).ok()?)? {
            Some(names.first()?)
        } else {
            None
        }
    }
}

/// The text of each unit. Events that are not wanted may be left out, so the call of the entry must be wanted.
pub fn weave(
    program: &Program,
    numbering: &Numbering,
    typing: Typing,
    is_wanted: &dyn Fn(&Event) -> bool,
) -> Vec<Vec<u8>> {
    let numbers: HashMap<&Event, u32> = numbering.events.iter().zip(0..).collect();
    let number = |routine: RoutineId| numbers[&program.units[routine.0].events[program.routine(routine).call as usize]];
    let can_be_named =
        |it: &RoutineId| !matches!(program.callee(*it), Callee::Defined(_)) && program.routine(*it).is_at_top;
    let pointed_at =
        program.pointers(None, &[]).taken.into_iter().filter(can_be_named).map(|it| (number(it), it)).collect();
    let weave_unit = |unit: usize| {
        if let Some(cpp) = &program.units[unit].cpp {
            return cpp::weave(program, unit, &cpp.taps, &numbers);
        }
        let mut weaver = Weaver {
            program,
            unit,
            numbers: &numbers,
            signatures: &numbering.signatures,
            is_wanted,
            pointed_at: &pointed_at,
            wraps: Vec::new(),
            typing,
            fragile: &[],
            variables: String::new(),
        };
        program
            .ids()
            .filter(|&function| program.unit_of(function) == unit && !silence::is_silent(program, function, is_wanted))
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
        let signature = self.signatures.get(&own);
        let last_values = signature.map_or_else(String::new, |_| values::at_return(own) + ", ");
        let leave = format!("{last_values}__mutmake_leave({own}, &__mutmake_frame)");
        let around_result = signature.and_then(|it| values::around_result(it, &leave));
        self.fragile = &function.fragile;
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
                Hook::Return { at, value, has_events } => match (value, &around_result) {
                    (Some((span, false)), Some((before, after))) => {
                        self.wraps.push(Wrap::around(span, before.clone(), after.clone()))
                    }
                    (Some((span, is_void)), _) if has_events => self.after(span, !is_void, "", &leave),
                    _ => self.prefix(at, false, &leave),
                },
                Hook::Call { span, is_used, routine: Some(routine), exits, ref operands } => {
                    self.direct_call(span, is_used, (self.unit, routine), exits, operands, own)
                }
                Hook::Call { span, is_used, routine: None, ref operands, .. } => {
                    self.call_by_pointer(span, is_used, operands, own)
                }
            }
        }
        let variables = std::mem::take(&mut self.variables) + &signature.map_or_else(String::new, values::declarations);
        let first_values = signature.map_or_else(String::new, |it| values::at_entry(it, own) + "; ");
        let enter = format!(
            "{{ {variables}struct __mutmake_frame __mutmake_frame; __mutmake_enter({own}, &__mutmake_frame); {first_values}"
        );
        self.wraps.push(Wrap::around(function.body, enter, format!(" {leave}; }}")));
    }

    /// A function with a body reports its own calls.
    fn direct_call(
        &mut self,
        span: Span,
        is_used: bool,
        routine: RoutineId,
        exits: bool,
        operands: &[Span],
        caller: u32,
    ) {
        let (number, call) = (self.number_of(routine), self.program.routine(routine).call as usize);
        let is_wanted = self.program.units[self.unit].events[call..call + 2].iter().any(self.is_wanted);
        let (then, landing) = match self.program.callee(routine) {
            Callee::Defined(_) => return,
            Callee::Exit => (", __mutmake_exit()", ""),
            Callee::Library if exits => (", __mutmake_exit()", ""),
            Callee::Library if ["atexit", "on_exit"].contains(&self.program.routine(routine).name.as_str()) => {
                ("", "__mutmake_defer(), ")
            }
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
        let target = self.declare("int ", "target");
        let exits = self.pointed_at.iter().filter(|(_, routine)| self.program.callee(**routine) == Callee::Exit);
        let exits: String =
            exits.map(|(number, _)| format!(", {target} == {number} ? __mutmake_exit() : (void)0")).collect();
        let (before, after) =
            (format!("__mutmake_call({target}){exits}"), format!("__mutmake_back({target}, {caller})"));
        self.call(span, is_used, operands, Some(&target), [&before, &after]);
    }

    /// The operand that is evaluated last, whichever that is, reports the call.
    fn call(&mut self, span: Span, is_used: bool, operands: &[Span], target: Option<&str>, [before, after]: [&str; 2]) {
        let left = (!operands.is_empty()).then(|| self.declare("int ", "left"));
        for (position, &operand) in operands.iter().enumerate() {
            let value = self.next_name("value");
            let identify = target.filter(|_| position == 0).map_or_else(String::new, |target| {
                let is = |number: &u32| format!("(void *){value} == __mutmake_address{number} ? {number} : ");
                format!("{target} = {}-1, ", self.pointed_at.keys().map(is).collect::<String>())
            });
            self.after(
                operand,
                true,
                "",
                &format!("{identify}--{} ? (void)0 : ({before})", left.as_deref().unwrap_or_default()),
            );
        }
        let opening = left.map_or_else(|| format!("{before}, "), |left| format!("{left} = {}, ", operands.len()));
        self.after(span, is_used, &opening, after);
    }

    /// Where the value is used, commas would let a compiler put other operands between an expression and its report.
    fn after(&mut self, span: Span, is_used: bool, opening: &str, report: &str) {
        let value = self.next_name("value");
        let copied_type = |weaver: &Self| {
            let text = &weaver.program.units[weaver.unit].text[span.range()];
            let tokens = lex::tokens(text).into_iter().filter(|token| token.directive.is_none());
            let copy = Vec::from_iter(tokens.map(|token| &text[token.span.range()])).join(&b' ');
            [&b"__typeof__(0 ? ("[..], &copy, b") : (", &copy, b"))"].concat()
        };
        let wrap = if !is_used {
            Wrap::around(span, format!("({opening}"), format!(", {report})"))
        } else if self.fragile.contains(&span) {
            self.declare("void *", "value");
            let before =
                [&b"(("[..], &copied_type(self), format!(")({opening}{value} = (void *)(").as_bytes()].concat();
            Wrap::around(span, before, format!("), {report}, {value}))"))
        } else {
            let (ty, decay) = if self.typing == Typing::Copied {
                (copied_type(self), "")
            } else {
                (b"__auto_type".to_vec(), "(void)0, ")
            };
            let before = [
                format!("(__extension__ ({{ {opening}(void)0; ").as_bytes(),
                &ty,
                format!(" {value} = ({decay}").as_bytes(),
            ]
            .concat();
            Wrap::around(span, before, format!("); {report}; {value}; }}))"))
        };
        self.wraps.push(wrap);
    }

    fn declare(&mut self, ty: &str, role: &str) -> String {
        let name = self.next_name(role);
        self.variables += &format!("{ty}{name}; ");
        name
    }

    fn prefix(&mut self, at: u32, is_declaration: bool, report: &str) {
        self.wraps.push(Wrap::at(
            at,
            &if is_declaration { format!("{report}; ") } else { format!("if ({report}, 0) ; else ") },
        ));
    }

    fn next_name(&self, role: &str) -> String {
        format!("__mutmake_{role}{}", self.wraps.len())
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
