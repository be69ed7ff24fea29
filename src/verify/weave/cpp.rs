//! Adds reports to preprocessed C++, with the helpers of `hooks.hpp`. They keep each expression's type and category.

use super::HOOKS;
use crate::compile::{Wrap, render};
use crate::model::Span;
use crate::syntax::outline::{Carry, Event, Tap};
use crate::verify::program::{Callee, Program};
use std::collections::HashMap;

pub const CPP_HOOKS: &str = include_str!("../hooks.hpp");

struct Weaver<'a> {
    program: &'a Program,
    unit: usize,
    numbers: &'a HashMap<&'a Event, u32>,
    /// Inner ones first.
    wraps: Vec<Wrap>,
    /// The variables that each body must declare, by its start.
    counters: HashMap<u32, String>,
}

pub fn weave(program: &Program, unit: usize, taps: &[Tap], numbers: &HashMap<&Event, u32>) -> Vec<u8> {
    let mut weaver = Weaver { program, unit, numbers, wraps: Vec::new(), counters: HashMap::new() };
    taps.iter().for_each(|tap| weaver.tap(tap));
    weaver.wraps.reverse();
    let head = format!("extern \"C\" {{\n{HOOKS}}}\n{CPP_HOOKS}");
    [head.into_bytes(), render(&program.units[unit].text, &weaver.wraps, None)].concat()
}

impl Weaver<'_> {
    fn tap(&mut self, tap: &Tap) {
        match *tap {
            Tap::Body { span, event, is_constexpr, is_noexcept } => {
                let enter = match is_constexpr {
                    true => self.report(event),
                    false => format!("__mutmake_visit __mutmake_own({}, {is_noexcept})", self.number(event)),
                };
                let counters = self.counters.remove(&span.start).unwrap_or_default();
                // gcc builds a named result in place only if it is declared in the outermost block.
                self.wraps.push(match self.program.units[self.unit].text[span.range()].starts_with(b"{") {
                    true => Wrap::at(span.start + 1, &format!("{counters}{enter}; ")),
                    false => Wrap::around(span, format!("{{ {counters}{enter}; "), " }"),
                });
            }
            Tap::Statement { at, is_declaration: true, event } => {
                self.wraps.push(Wrap::at(at, &format!("{}; ", self.report(event))))
            }
            Tap::Statement { at, event, .. } => {
                self.wraps.push(Wrap::at(at, &format!("if ({}, false) ; else ", self.report(event))))
            }
            Tap::Block { span, event } => {
                self.wraps.push(Wrap::around(span, format!("{{ {}; ", self.report(event)), " }"))
            }
            Tap::Before { span, event } => self.before(span, &self.report(event)),
            Tap::After { span, carry, events: (first, second) } => {
                let numbers = [first].into_iter().chain(second).map(|event| self.number(event).to_string());
                self.after(span, carry, &Vec::from_iter(numbers).join(", "));
            }
            Tap::Lifetime { span, event } => {
                // Objects are destroyed in reverse, so these two come just before and after the variable.
                let (number, name) = (self.number(event), format!("__mutmake_life{}", self.wraps.len()));
                let after = format!(" {name}.event = {}; __mutmake_farewell {name}_end({number});", number + 1);
                self.wraps.push(Wrap::around(span, format!("__mutmake_farewell {name}(__mutmake_nothing); "), after));
            }
            Tap::Call { .. } => self.call(tap),
        }
    }

    /// A function with a body reports its own calls.
    fn call(&mut self, tap: &Tap) {
        let &Tap::Call { span, event, routine, exits, is_declaration, carry, ref operands, body } = tap else { return };
        let routine = routine.map(|routine| (self.unit, routine));
        let (callee, number) = (routine.map_or(Callee::Library, |it| self.program.callee(it)), self.number(event));
        let defers = routine.is_some_and(|it| ["atexit", "on_exit"].contains(&self.program.routine(it).name.as_str()));
        let then = |is_wanted: bool, action: &'static str| if is_wanted { action } else { "__mutmake_nothing" };
        if let Callee::Defined(_) = callee {
            return;
        }
        let called = format!("{number}, {}", then(exits || callee == Callee::Exit, "__mutmake_then_exit"));
        let returned = format!("{}, {}", number + 1, then(defers, "__mutmake_then_defer"));
        // The operand that is evaluated last, whichever that is, reports the call.
        let (left, count) = (format!("__mutmake_left{}", self.wraps.len()), operands.len());
        let (opening, counted) = match count {
            0 => (Some(format!("__mutmake_report({called})")), String::new()),
            1 => (None, called),
            _ => (Some(format!("(void)({left} = {count})")), format!("{called}, &{left}")),
        };
        if count > 1 {
            *self.counters.entry(body).or_default() += &format!("int {left} = 0; ");
        }
        operands.iter().for_each(|&(operand, carry)| self.after(operand, carry, &counted));
        if is_declaration {
            let closing = carry.map(|_| format!(" __mutmake_report({returned});")).unwrap_or_default();
            return self.wraps.push(Wrap::around(span, opening.map(|it| it + "; ").unwrap_or_default(), closing));
        }
        if callee == Callee::Landing {
            self.wraps.push(Wrap::around(span, "__mutmake_own.land(", ")"));
        }
        opening.into_iter().for_each(|opening| self.before(span, &opening));
        carry.into_iter().for_each(|carry| self.after(span, carry, &returned));
    }

    fn before(&mut self, span: Span, report: &str) {
        self.wraps.push(Wrap::around(span, format!("({report}, "), ")"));
    }

    fn after(&mut self, span: Span, carry: Carry, arguments: &str) {
        self.wraps.push(match carry {
            Carry::Nothing => Wrap::around(span, "((void)(", format!("), __mutmake_report({arguments}))")),
            Carry::Value => Wrap::around(span, "__mutmake_value((", format!("), {arguments})")),
            Carry::Reference => Wrap::around(span, "__mutmake_reference((", format!("), {arguments})")),
        });
    }

    fn report(&self, event: u32) -> String {
        let is_line = matches!(self.program.units[self.unit].events[event as usize], Event::Line(..));
        format!("__mutmake_{}({})", if is_line { "reach" } else { "report" }, self.number(event))
    }

    fn number(&self, event: u32) -> u32 {
        self.numbers[&self.program.units[self.unit].events[event as usize]]
    }
}
