//! Finds out whether a property holds only because what it speaks of can never occur.

use super::{Checker, Claim};
use crate::model::{Answer, Letter, Pattern, Scope, Temporal};
use crate::verify::program::Program;

/// Properties that some run must violate, or this one is vacuous. Each comes with what it means if none does.
pub fn witnesses(temporal: &Temporal) -> Vec<(Temporal, String)> {
    let as_letter = |old: Letter, new: Letter| {
        temporal.events.iter().filter(move |(letter, _)| *letter == old).map(move |(_, it)| (new, it.clone()))
    };
    let bounds = || as_letter(Letter::Q, Letter::Q).chain(as_letter(Letter::R, Letter::R));
    let never = |pattern, scope, events| Temporal { events, ..Temporal::of(pattern, scope, []) };
    let never_in_scope =
        |letter| never(Pattern::Absence, temporal.scope, as_letter(letter, Letter::P).chain(bounds()).collect());
    let no_segment = match temporal.scope {
        Scope::Globally => None,
        Scope::Before => Some(never(Pattern::Absence, Scope::Globally, as_letter(Letter::R, Letter::P).collect())),
        _ => Some(never_in_scope(Letter::Q)),
    };
    let trigger = match temporal.pattern {
        Pattern::Absence | Pattern::Existence | Pattern::Universality => None,
        Pattern::PrecedenceChain12 | Pattern::ResponseChain21 => Some(Letter::S),
        _ => Some(Letter::P),
    };
    let mut witnesses = Vec::from_iter(no_segment.map(|it| (it, "no path has a segment of its scope".to_owned())));
    let no_trigger =
        |it: Letter| (never_in_scope(it), format!("its trigger `{}` can never occur in its scope", it.key()));
    witnesses.extend(trigger.map(no_trigger));
    if trigger == Some(Letter::S) {
        // With no P at all, this pattern fails just where an S has a later T.
        let chain = as_letter(Letter::S, Letter::S).chain(as_letter(Letter::T, Letter::T)).chain(bounds());
        let no_chain = never(Pattern::PrecedenceChain12, temporal.scope, chain.collect());
        witnesses.push((no_chain, "its trigger, `s` and then `t`, can never occur in its scope".to_owned()));
    }
    witnesses
}

impl Checker<'_> {
    /// Each completes a sentence about the property.
    pub fn doubts(&self, program: &Program) -> Vec<String> {
        let Claim { temporal, entry } = self.claim;
        let holds = |temporal: Temporal| {
            Checker::new(&Claim { temporal, entry: entry.clone() }, self.budget).check(program).answer == Answer::Holds
        };
        let vacuous = witnesses(temporal).into_iter().find(|(witness, _)| holds(witness.clone()));
        let vacuous =
            vacuous.map(|(_, why)| format!("is vacuous: {}", why.replace("path", &format!("path from `{entry}`"))));
        // The entry's own values are seen, although its call is no event.
        let absent =
            temporal.events.iter().map(|(_, it)| it).filter(|it| temporal.unless.is_none() || it.name != *entry);
        let absent = absent.filter(|&it| holds(Temporal::of(Pattern::Absence, Scope::Globally, [it.clone()])));
        let absent = absent.map(|it| format!("may be vacuous: `{it}` never occurs on a path from `{entry}`"));
        vacuous.into_iter().chain(absent).collect()
    }
}
