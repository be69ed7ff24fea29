//! Finds out whether a property holds only because what it speaks of can never occur.

use super::{Checker, Claim};
use crate::model::{Answer, Letter, Pattern, Scope, Selector, Temporal};
use crate::verify::program::Program;

impl Checker<'_> {
    /// Each completes a sentence about the property.
    pub fn doubts(&self, program: &Program) -> Vec<String> {
        let Claim { temporal, entry } = self.claim;
        let never = |pattern, scope, events: Vec<(Letter, Selector)>| {
            let claim = Claim { temporal: Temporal { pattern, scope, max: 0, events }, entry: entry.clone() };
            Checker::new(&claim, self.budget).check(program).answer == Answer::Holds
        };
        let as_letter = |old: Letter, new: Letter| {
            temporal.events.iter().filter(move |(letter, _)| *letter == old).map(move |(_, it)| (new, it.clone()))
        };
        let bounds = || as_letter(Letter::Q, Letter::Q).chain(as_letter(Letter::R, Letter::R));
        let never_in_scope =
            |letter| never(Pattern::Absence, temporal.scope, as_letter(letter, Letter::P).chain(bounds()).collect());
        let (scope_is_empty, trigger) = (
            match temporal.scope {
                Scope::Globally => false,
                Scope::Before => never(Pattern::Absence, Scope::Globally, as_letter(Letter::R, Letter::P).collect()),
                _ => never_in_scope(Letter::Q),
            },
            match temporal.pattern {
                Pattern::Absence | Pattern::Existence | Pattern::Universality => None,
                Pattern::PrecedenceChain12 | Pattern::ResponseChain21 => Some(Letter::S),
                _ => Some(Letter::P),
            },
        );
        let mut doubts = Vec::new();
        if scope_is_empty {
            doubts.push(format!("is vacuous: no path from `{entry}` has a segment of its scope"));
        } else if let Some(trigger) = trigger.filter(|&trigger| never_in_scope(trigger)) {
            doubts.push(format!("is vacuous: its trigger `{}` can never occur in its scope", trigger.key()));
        } else if trigger == Some(Letter::S) {
            // With no P at all, this pattern fails just where an S has a later T.
            let chain = as_letter(Letter::S, Letter::S).chain(as_letter(Letter::T, Letter::T)).chain(bounds());
            let is_idle = never(Pattern::PrecedenceChain12, temporal.scope, chain.collect());
            doubts.extend(
                is_idle.then(|| "is vacuous: its trigger, `s` and then `t`, can never occur in its scope".to_owned()),
            );
        }
        let absent = temporal.events.iter().map(|(_, selector)| selector);
        let absent =
            absent.filter(|&selector| never(Pattern::Absence, Scope::Globally, vec![(Letter::P, selector.clone())]));
        doubts.extend(
            absent.map(|selector| format!("may be vacuous: `{selector}` never occurs on a path from `{entry}`")),
        );
        doubts
    }
}
