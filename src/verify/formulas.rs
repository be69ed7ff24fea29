//! A property's automaton as expressions of C and of Java, which a model checker folds away where the event is a constant.

use super::Numbering;
use super::automaton::{Automaton, State, Symbol};
use super::events::Meaning;
use super::names::fits_place;
use crate::model::Temporal;
use std::collections::BTreeSet;

/// Each lacks its last operand, which is for when no case applies.
pub struct Formulas {
    /// Of the event `e` in the function `f`.
    pub symbol: String,
    /// From the state `x` by the symbol `y`.
    pub next: String,
    /// Whether a run must not end in the state `x`.
    pub owes: String,
}

impl Formulas {
    pub fn of(property: &Temporal, numbering: &Numbering) -> Formulas {
        let automaton = Automaton::new(property.pattern, property.scope, property.max);
        let (mut symbol_cases, mut symbols) = (String::new(), BTreeSet::<Symbol>::new());
        for (number, event) in numbering.events.iter().enumerate() {
            let meaning = Meaning::of(property, event);
            let is_named =
                |(name, _): &(&str, u32)| meaning.within.iter().any(|(pattern, _)| fits_place(pattern, name));
            let special = numbering.functions().filter(is_named).map(|(name, function)| {
                (format!("(e) == {number} && (f) == {function}"), meaning.symbol_in(Some(name)))
            });
            for (condition, symbol) in
                special.chain([(format!("(e) == {number}"), meaning.anywhere)]).filter(|it| it.1 != 0)
            {
                symbol_cases += &format!("{condition} ? {symbol} : ");
                symbols.insert(symbol);
            }
        }
        let states = || 0..automaton.next.len() as State;
        let moves = symbols.iter().flat_map(|&symbol| states().map(move |state| (state, symbol)));
        let next_case = |(state, symbol)| {
            let next = automaton.step(state, symbol);
            (next != state).then(|| format!("(y) == {symbol} && (x) == {state} ? {next} : "))
        };
        let next_cases: String = moves.filter_map(next_case).collect();
        let owing: String =
            states().filter(|&it| automaton.owes[usize::from(it)]).map(|it| format!("(x) == {it} || ")).collect();
        Formulas { symbol: symbol_cases, next: next_cases, owes: owing }
    }
}
