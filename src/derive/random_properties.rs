//! Draws patterns, scopes and events at random, and keeps those that hold and are not vacuous.

use super::events::are_a_pair;
use crate::dice::Dice;
use crate::digest::Digest;
use crate::error::Result;
use crate::model::{Answer, Happening, Letter, Pattern, Scope, Selector, Temporal};
use crate::verify::paths::witnesses;

use std::collections::HashSet;

/// In how many rounds a pattern uses up its tries.
const ROUNDS: usize = 8;

/// The candidates of one pattern, which depend on no other's.
struct Stream {
    pattern: Pattern,
    dice: Dice,
    rounds_left: usize,
    tried: HashSet<Digest>,
    kept: Vec<Temporal>,
}

pub struct Drawn {
    /// One of each pattern in turn.
    pub properties: Vec<Temporal>,
    /// The patterns that have less than their share.
    pub short: Vec<Pattern>,
}

/// `screen` checks properties on the original. `tries` is how many may be checked for each that is wanted.
pub fn draw(
    events: &[Selector],
    count: usize,
    tries: usize,
    dice: impl Fn(Pattern) -> Dice,
    screen: impl Fn(&[Temporal]) -> Result<Vec<Answer>>,
) -> Result<Drawn> {
    let share = count.div_ceil(Pattern::ALL.len());
    let mut streams = Pattern::ALL.map(|pattern| Stream {
        pattern,
        dice: dice(pattern),
        rounds_left: ROUNDS,
        tried: HashSet::new(),
        kept: Vec::new(),
    });
    loop {
        let (places, mut candidates) = (places(&streams, count), Vec::new());
        for (index, stream) in streams.iter_mut().enumerate() {
            if places.contains(&(index, stream.kept.len())) {
                candidates.extend(stream.next_round(events, (tries * share).div_ceil(ROUNDS)).map(|it| (index, it)));
            }
        }
        if places.iter().all(|&(index, position)| position < streams[index].kept.len()) {
            let is_short = |it: &&Stream| it.rounds_left == 0 && it.kept.len() < (count / Pattern::ALL.len()).max(1);
            return Ok(Drawn {
                properties: places.into_iter().map(|(index, at)| streams[index].kept[at].clone()).collect(),
                short: streams.iter().filter(is_short).map(|it| it.pattern).collect(),
            });
        }
        let answers = screen(&Vec::from_iter(candidates.iter().map(|(_, it)| it.clone())))?;
        let holding = candidates.into_iter().zip(answers).filter(|(_, answer)| *answer == Answer::Holds);
        let (holding, needed): (Vec<_>, Vec<_>) =
            holding.map(|(it, _)| (it.clone(), must_be_violated(&it.1, events))).unzip();
        let mut answers = screen(&needed.concat())?.into_iter();
        for ((index, candidate), needed) in holding.into_iter().zip(needed) {
            let unseen = answers.by_ref().take(needed.len()).filter(|answer| *answer != Answer::Violated).count();
            streams[index].kept.extend((unseen == 0).then_some(candidate));
        }
    }
}

/// Which property of which stream each of the wanted ones is, if the streams that are not used up can go on.
fn places(streams: &[Stream], count: usize) -> Vec<(usize, usize)> {
    let in_turn = (0..count).flat_map(|position| (0..streams.len()).map(move |index| (index, position)));
    in_turn
        .filter(|&(index, at)| streams[index].rounds_left > 0 || at < streams[index].kept.len())
        .take(count)
        .collect()
}

/// What forbids events says nothing of segments that are empty.
fn must_be_violated(candidate: &Temporal, events: &[Selector]) -> Vec<Temporal> {
    let bounds = Vec::from_iter(candidate.events.iter().filter(|(letter, _)| *letter != Letter::P).cloned());
    let counts = |event: &&Selector| {
        bounds.iter().all(|(_, bound)| bound != *event)
            && (candidate.pattern == Pattern::Absence || event.happening == Happening::Call)
    };
    let inside = events.iter().filter(counts).map(|event| (Letter::P, event.clone())).chain(bounds.clone());
    let is_empty = Temporal { events: inside.collect(), ..Temporal::of(Pattern::Absence, candidate.scope, []) };
    let forbids = matches!(candidate.pattern, Pattern::Absence | Pattern::Universality);
    witnesses(candidate).into_iter().map(|(witness, _)| witness).chain(forbids.then_some(is_empty)).collect()
}

impl Stream {
    fn next_round(&mut self, events: &[Selector], size: usize) -> impl Iterator<Item = Temporal> {
        self.rounds_left -= 1;
        let drawn = Vec::from_iter((0..size).filter_map(|_| self.candidate(events)));
        drawn.into_iter().filter(|candidate| self.tried.insert(Digest::of(candidate)))
    }

    /// Nothing if the program has too few events for the scope that is drawn.
    fn candidate(&mut self, events: &[Selector]) -> Option<Temporal> {
        let scope = Scope::ALL[self.dice.below(Scope::ALL.len())];
        let mut chosen: Vec<&Selector> = Vec::new();
        // Half of the closed scopes are the life of a call.
        if scope.letters().len() == 2 && self.dice.below(2) == 0 {
            let call = self.pick(events.iter().filter(|call| events.iter().any(|it| are_a_pair(call, it))))?;
            chosen.extend([call, events.iter().find(|it| are_a_pair(call, it))?]);
        }
        while chosen.len() < scope.letters().len() + self.pattern.letters().len() {
            let is_free = |event: &&Selector| {
                chosen.iter().all(|other| other != event && !are_a_pair(event, other) && !are_a_pair(other, event))
            };
            chosen.push(self.pick(events.iter().filter(is_free))?);
        }
        chosen.rotate_left(scope.letters().len());
        let mut temporal = Temporal::of(self.pattern, scope, chosen.into_iter().cloned());
        if self.pattern == Pattern::BoundedExistence {
            temporal.max = 1 + self.dice.below(3) as u32;
        } else if self.pattern == Pattern::Universality {
            let calls = Vec::from_iter(events.iter().filter(|it| it.happening == Happening::Call));
            let share = self.dice.below(100);
            let allowed = Vec::from_iter(calls.iter().filter(|_| self.dice.below(100) < share));
            (1..calls.len()).contains(&allowed.len()).then_some(())?;
            temporal.events.splice(..1, allowed.into_iter().map(|&call| (Letter::P, call.clone())));
        }
        Some(temporal)
    }

    fn pick<'e>(&mut self, events: impl Iterator<Item = &'e Selector>) -> Option<&'e Selector> {
        let events = Vec::from_iter(events);
        events.get(self.dice.below(events.len().max(1))).copied()
    }
}
