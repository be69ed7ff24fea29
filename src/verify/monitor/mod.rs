//! The `monitor` checker: the tables that `monitor.c` runs on, and the results that it leaves.
//!
//! A woven program reports every event, so it is built once whichever properties are watched.

mod blindness;

pub use blindness::Blindness;

use super::automaton::{Automaton, SYMBOLS};
use super::events::{Meaning, mark};
use super::names::{fits_place, is_entry};
use super::paths::Claim;
use super::weave::{CPP_HOOKS, HOOKS, Numbering};
use super::{MOST_STEPS, violation_in_words};
use crate::compile::Control;
use crate::model::{Counterexample, Step, Temporal};
use crate::syntax::outline::Event;

/// By their names in a build's temporary folder. The first is compiled.
pub const RUNTIME: [(&str, &str); 3] =
    [("monitor/monitor.c", include_str!("monitor.c")), ("hooks.h", HOOKS), ("hooks.hpp", CPP_HOOKS)];
/// That one run can watch.
pub const MOST_PROPERTIES: usize = 256;

const ANYWHERE: i32 = -1;
const ENTRY: i32 = SYMBOLS as i32;
const WAS_VIOLATED: u8 = 1;
const WAS_ENTERED: u8 = 2;
/// The words of the tables before the offsets of the automata.
const HEAD: usize = 4;
const WORD: usize = size_of::<i32>();

/// The appendix of the control file. With `logs`, a run keeps the first claim's latest events.
pub fn tables(claims: &[&Claim], numbering: &Numbering, logs: bool) -> Vec<u8> {
    let (mut first_watcher, mut watchers) = (vec![0], Vec::new());
    for event in &numbering.events {
        for (claim, property) in claims.iter().zip(0..) {
            let meaning = Meaning::of(&claim.temporal, event);
            watchers.extend((meaning.anywhere != 0).then_some([property, ANYWHERE, meaning.anywhere.into()]));
            for (pattern, symbol) in meaning.within {
                let functions = numbering.functions().filter(|(name, _)| fits_place(pattern, name));
                watchers.extend(functions.map(|(_, function)| [property, function as i32, symbol.into()]));
            }
            let starts =
                matches!(event, Event::Call(names) if names.first().is_some_and(|it| is_entry(&claim.entry, it)));
            watchers.extend(starts.then_some([property, ANYWHERE, ENTRY]));
        }
        first_watcher.push(watchers.len() as i32);
    }
    let main = numbering.functions().find(|(name, _)| *name == "main" && numbering.starts_early);
    let early_main = main.map_or(ANYWHERE, |(_, number)| number as i32);
    let mut words = vec![claims.len() as i32, if logs { MOST_STEPS as i32 } else { 0 }, 0, early_main];
    words.resize(HEAD + MOST_PROPERTIES, 0);
    words.extend(first_watcher);
    words[2] = (words.len() * WORD) as i32;
    words.extend(watchers.as_flattened());
    for (property, claim) in claims.iter().enumerate() {
        let Temporal { pattern, scope, max, .. } = claim.temporal;
        let automaton = Automaton::new(pattern, scope, max);
        words[HEAD + property] = (words.len() * WORD) as i32;
        for (next, owes) in automaton.next.iter().zip(automaton.owes) {
            words.extend(next.iter().map(|&state| i32::from(state)).chain([owes.into()]));
        }
    }
    words.into_iter().flat_map(i32::to_ne_bytes).collect()
}

/// A run's control bytes with room for the results.
pub fn with_room(mut control: Vec<u8>, logs: bool) -> Vec<u8> {
    control.resize(control.len() + MOST_PROPERTIES + WORD * (2 + if logs { 3 * MOST_STEPS } else { 0 }), 0);
    control
}

/// What a run has left in its control file.
pub struct Results<'a>(&'a [u8]);

impl<'a> Results<'a> {
    pub fn of(control: &'a [u8]) -> Results<'a> {
        Results(Control(control).spare())
    }

    pub fn was_violated(&self, property: usize) -> bool {
        self.0[property] & WAS_VIOLATED != 0
    }

    pub fn was_entered(&self, property: usize) -> bool {
        self.0[property] & WAS_ENTERED != 0
    }

    /// Of a run that logged.
    pub fn counterexample(&self, claim: &Claim, numbering: &Numbering, test: &str) -> Counterexample {
        let words: Vec<i32> =
            self.0[MOST_PROPERTIES..].as_chunks().0.iter().map(|&it| i32::from_ne_bytes(it)).collect();
        let (logged, log) = (words[0] as u32 as usize, words[2..].as_chunks::<3>().0);
        let event = |number: i32| numbering.events.get(usize::try_from(number).ok()?);
        let step = |position: usize| {
            let [happened, function, line] = log[position % MOST_STEPS];
            let mark = mark(&claim.temporal, event(happened)?, numbering.function_name(function.into()));
            let Event::Line(file, line) = event(line)? else { return None };
            Some(Step { file: file.clone(), line: *line, events: mark.into_iter().collect(), ..Step::default() })
        };
        let steps = (logged.saturating_sub(MOST_STEPS)..logged).filter_map(step).collect();
        let violation = format!("under {test}, {}", violation_in_words(&claim.temporal, words[1] != 0));
        Counterexample { violation, steps, ..Counterexample::default() }
    }
}
