//! The appendix of a monitored run's control file.

use super::{MOST_PROPERTIES, MOST_SURVEYED, Notes, WORD};
use crate::model::Temporal;
use crate::syntax::outline::Event;
use crate::verify::automaton::{Automaton, SYMBOLS};
use crate::verify::events::Meaning;
use crate::verify::names::{fits_place, is_entry};
use crate::verify::paths::Claim;
use crate::verify::values::{Guard, Operand};
use crate::verify::weave::Numbering;

const ANYWHERE: i32 = -1;
const ENTRY: i32 = SYMBOLS as i32;
const GUARDED: i32 = 2 * ENTRY;
const SURVEYED: i32 = 3 * ENTRY;
const AND: i32 = 0;
const OR: i32 = 1;
const END: i32 = 2;
/// The words before the offsets of the automata.
const HEAD: usize = 4;

pub fn tables(claims: &[&Claim], numbering: &Numbering, notes: Notes) -> Vec<u8> {
    let main = numbering.functions().find(|(name, _)| *name == "main" && numbering.starts_early);
    let early_main = main.map_or(ANYWHERE, |(_, number)| number as i32);
    let log_length = if let Notes::Log(length) = notes { length as i32 } else { 0 };
    let mut words = vec![claims.len() as i32, log_length, 0, early_main];
    words.resize(HEAD + MOST_PROPERTIES + numbering.events.len() + 1, 0);
    let mut guards = Vec::new();
    for (property, claim) in claims.iter().enumerate() {
        let Temporal { pattern, scope, max, .. } = claim.temporal;
        let automaton = Automaton::new(pattern, scope, max);
        words[HEAD + property] = (words.len() * WORD) as i32;
        for (next, owes) in automaton.next.iter().zip(automaton.owes) {
            words.extend(next.iter().map(|&state| i32::from(state)).chain([owes.into()]));
        }
        let guard = Guard::of(&claim.temporal, numbering).ok().flatten();
        guards.push(guard.as_ref().map(|guard| (guard.event, (words.len() * WORD) as i32)));
        words.extend(guard.iter().flat_map(comparisons));
    }
    let mut watchers = Vec::new();
    for (event, number) in numbering.events.iter().zip(0..) {
        for ((claim, guard), property) in claims.iter().zip(&guards).zip(0..) {
            if claim.temporal.unless.is_none() {
                watchers.extend(letters(claim, event, numbering).map(|(within, symbol)| [property, within, symbol]));
            }
            watchers.extend(guard.filter(|(event, _)| *event == number).map(|(_, at)| [property, at, GUARDED]));
            let starts =
                matches!(event, Event::Call(names) if names.first().is_some_and(|it| is_entry(&claim.entry, it)));
            watchers.extend(starts.then_some([property, ANYWHERE, ENTRY]));
        }
        if let Notes::Surveys(events) = notes
            && let Some(position) = events.iter().position(|&event| event == number)
            && let Some(signature) = numbering.signatures.get(&(number - u32::from(matches!(event, Event::Return(_)))))
        {
            watchers.push([position as i32, MOST_SURVEYED.min(signature.parameters.len() + 1) as i32, SURVEYED]);
        }
        words[HEAD + MOST_PROPERTIES + number as usize + 1] = watchers.len() as i32;
    }
    words[2] = (words.len() * WORD) as i32;
    words.extend(watchers.as_flattened());
    words.into_iter().flat_map(i32::to_ne_bytes).collect()
}

/// Each a function in which the event must be written, and what it is to the claim there.
fn letters(claim: &Claim, event: &Event, numbering: &Numbering) -> impl Iterator<Item = (i32, i32)> {
    let meaning = Meaning::of(&claim.temporal, event);
    let within = meaning.within.into_iter().flat_map(move |(pattern, symbol)| {
        let functions = numbering.functions().filter(move |(name, _)| fits_place(pattern, name));
        functions.map(move |(_, function)| (function as i32, symbol.into()))
    });
    (meaning.anywhere != 0).then_some((ANYWHERE, meaning.anywhere.into())).into_iter().chain(within)
}

fn comparisons(guard: &Guard) -> Vec<i32> {
    let operand = |operand| match operand {
        Operand::Position(position) => [position as i32, 0, 0, 0],
        Operand::Constant(it) => [ANYWHERE, -i32::from(it < 0), it as i32, (it >> 32) as i32],
    };
    let mut words = Vec::new();
    for (index, all) in guard.alternatives.iter().enumerate() {
        for &(left, orders, right) in all {
            words.extend(operand(left).into_iter().chain(operand(right)).chain([orders.into(), AND]));
        }
        words.pop();
        words.push(if index + 1 == guard.alternatives.len() { END } else { OR });
    }
    words
}
