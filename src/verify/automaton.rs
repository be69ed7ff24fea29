//! The one automaton of a temporal property, which every checker uses.
//!
//! It reads *symbols*: for each event, the set of letters that it is. The empty set changes nothing.

use crate::model::{Letter, Pattern, Scope};
use std::collections::{BTreeSet, HashMap};

pub type Symbol = u8;
pub type State = u16;

pub const SYMBOLS: usize = 64;
/// No later event can make it good.
pub const VIOLATED: State = 0;
pub const START: State = 1;

pub const fn symbol(letter: Letter) -> Symbol {
    1 << letter as u8
}

/// `universality` has no S, and uses it for every call.
pub const ANY_CALL: Symbol = symbol(Letter::S);

pub struct Automaton {
    pub next: Vec<[State; SYMBOLS]>,
    /// Whether a run that ends in each state violates the property.
    pub owes: Vec<bool>,
}

/// How far a pattern has got on one segment. Nothing once it has failed there.
type Progress = Option<u32>;

/// The segments that are open, and whether more can open.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Segments {
    open: BTreeSet<Progress>,
    can_open: bool,
}

struct Rules {
    pattern: Pattern,
    scope: Scope,
    max: u32,
}

impl Automaton {
    pub fn new(pattern: Pattern, scope: Scope, max: u32) -> Automaton {
        let rules = Rules { pattern, scope, max };
        let can_open = scope.letters().contains(&Letter::Q);
        let mut found = vec![Segments { open: (!can_open).then_some(Some(0)).into_iter().collect(), can_open }];
        let mut numbers = HashMap::from([(found[0].clone(), START)]);
        let mut automaton = Automaton { next: vec![[VIOLATED; SYMBOLS]], owes: vec![true] };
        while let Some(segments) = found.get(automaton.next.len() - 1).cloned() {
            let mut number = |next: Segments| {
                *numbers.entry(next).or_insert_with_key(|next| {
                    found.push(next.clone());
                    found.len() as State
                })
            };
            let step = |symbol| rules.step(&segments, symbol as Symbol).map_or(VIOLATED, &mut number);
            automaton.next.push(std::array::from_fn(step));
            automaton.owes.push(!rules.needs_closing() && rules.fail_if_closed(&segments));
        }
        automaton
    }

    pub fn step(&self, state: State, symbol: Symbol) -> State {
        self.next[usize::from(state)][usize::from(symbol)]
    }
}

impl Rules {
    /// Whether a segment counts only once an R has closed it.
    fn needs_closing(&self) -> bool {
        matches!(self.scope, Scope::Before | Scope::Between)
    }

    /// Nothing if the property is now violated.
    fn step(&self, segments: &Segments, event: Symbol) -> Option<Segments> {
        let is = |letter| event & symbol(letter) != 0 && self.scope.letters().contains(&letter);
        if is(Letter::R) {
            return (!self.fail_if_closed(segments)).then(|| Segments { open: BTreeSet::new(), ..*segments });
        }
        let opens = is(Letter::Q) && segments.can_open;
        let before = segments.open.iter().copied().chain(opens.then_some(Some(0)));
        let mut open: BTreeSet<Progress> = before.map(|progress| self.advance(progress?, event)).collect();
        if open.contains(&None) {
            open = self.needs_closing().then(|| [None].into())?;
        } else if self.pattern == Pattern::BoundedExistence {
            // The oldest segment has counted most, so the others cannot fail before it.
            open = open.pop_last().into_iter().collect();
        }
        Some(Segments { open, can_open: segments.can_open && !(opens && self.scope == Scope::After) })
    }

    fn fail_if_closed(&self, segments: &Segments) -> bool {
        let is_unfinished = |progress: u32| match self.pattern {
            Pattern::Existence => progress == 0,
            Pattern::Response | Pattern::ResponseChain12 | Pattern::ConstrainedChain => progress != 0,
            Pattern::ResponseChain21 => progress & 2 != 0,
            _ => false,
        };
        segments.open.iter().any(|progress| progress.is_none_or(is_unfinished))
    }

    /// "Earlier" and "later" are strict, so an event that is two letters never answers itself.
    fn advance(&self, progress: u32, event: Symbol) -> Progress {
        use Pattern::*;
        let [p, s, t, z] = [Letter::P, Letter::S, Letter::T, Letter::Z].map(|letter| event & symbol(letter) != 0);
        match (self.pattern, progress) {
            (Absence, _) => (!p).then_some(0),
            (Existence, seen) => Some(seen | u32::from(p)),
            (BoundedExistence, count) => Some(count + u32::from(p)).filter(|&count| count <= self.max),
            (Universality, _) => (p || event & ANY_CALL == 0).then_some(0),
            // How much of the chain that must come first has come.
            (Precedence | PrecedenceChain21, 0) => (!p).then_some(u32::from(s)),
            (PrecedenceChain21, 1) => (!p).then_some(1 + u32::from(t)),
            // 1: an S has come without a P before it. 2: a P came first.
            (PrecedenceChain12, 0) => Some(if s { 1 } else { 2 * u32::from(p) }),
            (PrecedenceChain12, 1) => (!t).then_some(1),
            // Bit 1: an S waits for its T. Bit 2: such a T waits for a P.
            (ResponseChain21, bits) => {
                let (waits, owes) = (bits & 1 != 0, bits & 2 != 0);
                Some(u32::from(s || waits && !t) | u32::from(owes && !p || waits && t) << 1)
            }
            // What answers the latest P answers them all. 1: it waits for an S. 2: for a T.
            (Response | ResponseChain12 | ConstrainedChain, _) if p => Some(1),
            (Response, 1) if s => Some(0),
            (ResponseChain12 | ConstrainedChain, 2) if t => Some(0),
            (ResponseChain12 | ConstrainedChain, 1 | 2) if s => Some(2),
            (ConstrainedChain, 2) if z => Some(1),
            _ => Some(progress),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Letter::*;
    use Pattern::*;

    /// The table of patterns in `docs/patterns.md`, word for word.
    fn holds_on(pattern: Pattern, max: u32, segment: &[Symbol]) -> bool {
        let end = segment.len();
        let at = |letter, within: std::ops::Range<usize>| within.filter(move |&i| segment[i] & symbol(letter) != 0);
        let any = |letter, within| at(letter, within).next().is_some();
        match pattern {
            Absence => !any(P, 0..end),
            Existence => any(P, 0..end),
            BoundedExistence => at(P, 0..end).count() <= max as usize,
            Universality => segment.iter().all(|event| event & ANY_CALL == 0 || event & symbol(P) != 0),
            Precedence => at(P, 0..end).all(|p| any(S, 0..p)),
            Response => at(P, 0..end).all(|p| any(S, p + 1..end)),
            PrecedenceChain21 => at(P, 0..end).all(|p| at(S, 0..p).any(|s| any(T, s + 1..p))),
            PrecedenceChain12 => at(S, 0..end).all(|s| !any(T, s + 1..end) || any(P, 0..s)),
            ResponseChain21 => at(S, 0..end).all(|s| at(T, s + 1..end).next().is_none_or(|t| any(P, t + 1..end))),
            ResponseChain12 => at(P, 0..end).all(|p| at(S, p + 1..end).any(|s| any(T, s + 1..end))),
            ConstrainedChain => {
                at(P, 0..end).all(|p| at(S, p + 1..end).any(|s| at(T, s + 1..end).any(|t| !any(Z, s + 1..t))))
            }
        }
    }

    /// The table of scopes. Each segment comes with whether an R closed it.
    fn segments(scope: Scope, run: &[Symbol]) -> Vec<(&[Symbol], bool)> {
        let is = |letter, i: usize| run[i] & symbol(letter) != 0;
        let next = |letter, from: usize| (from..run.len()).find(|&i| is(letter, i));
        let openings = (0..run.len()).filter(|&i| is(Q, i) && !is(R, i));
        match scope {
            Scope::Globally => vec![(run, false)],
            Scope::Before => next(R, 0).map(|r| (&run[..r], true)).into_iter().collect(),
            Scope::After => next(Q, 0).map(|q| (&run[q..], false)).into_iter().collect(),
            Scope::Between => openings.filter_map(|q| Some((&run[q..next(R, q)?], true))).collect(),
            Scope::AfterUntil => {
                openings.map(|q| next(R, q).map_or((&run[q..], false), |r| (&run[q..r], true))).collect()
            }
        }
    }

    #[test]
    fn every_pattern_in_every_scope_follows_its_definition() {
        let mut random = fastrand::Rng::with_seed(3);
        for scope in Scope::ALL {
            for (pattern, max) in Pattern::ALL.into_iter().map(|it| (it, 2)).chain([(BoundedExistence, 0)]) {
                let (automaton, mut seen) = (Automaton::new(pattern, scope, max), BTreeSet::new());
                for _ in 0..3000 {
                    let rarity = random.u8(2..6);
                    let length = random.usize(0..12);
                    let event = |_| Letter::ALL.map(|it| if random.u8(..rarity) == 0 { symbol(it) } else { 0 });
                    let run: Vec<Symbol> = (0..length).map(event).map(|letters| letters.iter().sum()).collect();
                    let state = run.iter().fold(START, |state, &event| automaton.step(state, event));
                    let failed = || segments(scope, &run).into_iter().filter(|(it, _)| !holds_on(pattern, max, it));
                    let is_violated = failed().next().is_some();
                    assert_eq!(automaton.owes[usize::from(state)], is_violated, "{pattern:?} {scope:?} {run:?}");
                    // Cut off, a run fails only where nothing that might have followed could mend it.
                    let mending = [P, S, T].map(symbol);
                    let is_mended = |segment: &[Symbol]| {
                        [&mending[..1], &mending[1..3]]
                            .iter()
                            .any(|more| holds_on(pattern, max, &[segment, more].concat()))
                    };
                    let is_past_mending = failed().any(|(segment, closed)| closed || !is_mended(segment));
                    assert_eq!(state == VIOLATED, is_past_mending, "cut off: {pattern:?} {scope:?} {run:?}");
                    seen.insert(is_violated);
                }
                assert_eq!(seen.len(), 2, "{pattern:?} {scope:?} never varied");
            }
        }
    }
}
