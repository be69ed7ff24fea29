//! Infers how events follow one another from the tests' runs, one run at a time, after Perracotta (Yang et al., 2006).

use super::Candidate;
use super::events::are_a_pair;
use crate::model::{Happening, Pattern, Scope, Selector, Temporal};
use fixedbitset::FixedBitSet;

/// How many runs must have put a pair of events to the test, where there are that many runs.
const LEAST_SUPPORT: u32 = 3;

/// A rule about the events a and b.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Every run has an a. This and the next have no b.
    Always,
    Once,
    /// Each a has an earlier b.
    Preceded,
    Answered,
    /// Each call a has a b, written in its function, before it returns.
    Contains,
    /// There is a b between any two a.
    Alternates,
    /// No a comes after a b.
    Precedes,
}

const RULES: [Rule; 7] =
    [Rule::Always, Rule::Once, Rule::Preceded, Rule::Answered, Rule::Contains, Rule::Alternates, Rule::Precedes];

/// Its size depends on the number of events alone.
pub struct Orderings<'a> {
    events: &'a [Selector],
    /// For each return, its call.
    calls: Vec<Option<usize>>,
    /// By rule and by a: the b that no run has refuted.
    unrefuted: [Vec<FixedBitSet>; RULES.len()],
    /// By a and by b: the runs that have both.
    together: Vec<Vec<u32>>,
    /// By a call: the events that were written in its function.
    written_in: Vec<FixedBitSet>,
    runs: u32,
    has_gaps: bool,
}

impl<'a> Orderings<'a> {
    pub fn new(events: &'a [Selector]) -> Orderings<'a> {
        let size = events.len();
        Orderings {
            events,
            calls: events.iter().map(|event| events.iter().position(|call| are_a_pair(call, event))).collect(),
            unrefuted: RULES.map(|_| vec![FixedBitSet::from_iter(0..size); size]),
            together: vec![vec![0; size]; size],
            written_in: vec![FixedBitSet::with_capacity(size); size],
            runs: 0,
            has_gaps: false,
        }
    }

    /// Takes a run or its end: each event's position, with that of the call of the function that it is written in.
    pub fn observe(&mut self, run: &[(usize, Option<usize>)], is_whole: bool) {
        let size = self.events.len();
        let (mut first, mut last) = (vec![None; size], vec![None; size]);
        for (time, &(event, function)) in run.iter().enumerate() {
            if let Some(before) = last[event] {
                self.keep(Rule::Once, event, |_| false);
                self.keep(Rule::Alternates, event, |other| last[other] > Some(before));
            }
            if let Some(call) = self.calls[event].filter(|&call| last[call] > last[event]) {
                self.keep(Rule::Contains, call, |other| last[other] > last[call]);
            }
            function.into_iter().for_each(|function| self.written_in[function].insert(event));
            (first[event], last[event]) = (first[event].or(Some(time)), Some(time));
        }
        let seen = Vec::from_iter((0..size).filter(|&event| first[event].is_some()));
        (0..size).for_each(|event| self.keep(Rule::Always, event, |_| !is_whole || first[event].is_some()));
        for &event in &seen {
            self.keep(Rule::Preceded, event, |other| {
                !is_whole || first[other].is_some() && first[other] < first[event]
            });
            self.keep(Rule::Answered, event, |other| last[other] > last[event]);
            self.keep(Rule::Precedes, event, |other| first[other].is_none() || first[other] > last[event]);
            seen.iter().for_each(|&other| self.together[event][other] += 1);
        }
        (self.runs, self.has_gaps) = (self.runs + 1, self.has_gaps || !is_whole);
    }

    /// Those that no run has refuted, the plainest first. Where only a run's end was seen, some may yet be false.
    pub fn candidates(&self) -> Vec<Candidate> {
        let is_a_letter = |&event: &usize| matches!(self.events[event].happening, Happening::Call | Happening::Write);
        let letters = Vec::from_iter((0..self.events.len()).filter(is_a_letter));
        let mut found = Vec::new();
        for (rule, &a) in RULES.into_iter().flat_map(|rule| letters.iter().map(move |a| (rule, a))) {
            let is_single = matches!(rule, Rule::Always | Rule::Once);
            for &b in letters.iter().filter(|&&b| self.unrefuted[rule as usize][a][b] && (a == b) == is_single) {
                // What happens early is not in the end of a long run.
                let support = self.together[a][if rule == Rule::Preceded { a } else { b }];
                if support >= LEAST_SUPPORT.min(self.runs) || self.has_gaps && is_single {
                    found.extend(self.candidate(rule, a, b, support));
                }
            }
        }
        found
    }

    fn candidate(&self, rule: Rule, a: usize, b: usize, support: u32) -> Option<Candidate> {
        let of = |pattern, scope, events: &[usize]| {
            Temporal::of(pattern, scope, events.iter().map(|&it| self.events[it].clone()))
        };
        let at_most_once =
            |scope, events: &[usize]| Temporal { max: 1, ..of(Pattern::BoundedExistence, scope, events) };
        let [one, other] = [a, b].map(|event| match &self.events[event] {
            Selector { happening: Happening::Write, name, .. } => format!("write-{name}"),
            Selector { name, .. } => name.clone(),
        });
        let (name, temporal) = match rule {
            Rule::Always => (format!("always-{one}"), of(Pattern::Existence, Scope::Globally, &[a])),
            Rule::Once => (format!("{one}-at-most-once"), at_most_once(Scope::Globally, &[a])),
            Rule::Preceded => (format!("{other}-before-{one}"), of(Pattern::Precedence, Scope::Globally, &[a, b])),
            Rule::Answered => (format!("{other}-follows-{one}"), of(Pattern::Response, Scope::Globally, &[a, b])),
            Rule::Contains => {
                let back = self.calls.iter().position(|call| *call == Some(a)).filter(|_| self.written_in[a][b])?;
                (format!("{other}-in-every-{one}"), of(Pattern::Existence, Scope::Between, &[b, a, back]))
            }
            Rule::Alternates => (format!("{other}-between-two-{one}"), at_most_once(Scope::AfterUntil, &[a, a, b])),
            Rule::Precedes => (format!("no-{one}-after-{other}"), of(Pattern::Absence, Scope::After, &[a, b])),
        };
        Some(Candidate { name, temporal, support })
    }

    fn keep(&mut self, rule: Rule, event: usize, holds: impl Fn(usize) -> bool) {
        let others = &mut self.unrefuted[rule as usize][event];
        Vec::from_iter(others.ones().filter(|&other| !holds(other))).into_iter().for_each(|it| others.remove(it));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::derive::implication::tests::holds_on;

    #[test]
    fn a_pair_of_events_is_kept_just_when_its_automaton_accepts_every_run() {
        let events = ["call f", "return f", "call g", "write v"].map(|it| Selector::parse(it).unwrap());
        let (mut random, mut kept) = (fastrand::Rng::with_seed(8), [0; RULES.len()]);
        for _ in 0..300 {
            let runs = [(); 2].map(|()| Vec::from_iter((0..random.usize(..7)).map(|_| random.usize(..4))));
            let mut orderings = Orderings::new(&events);
            runs.iter().for_each(|run| orderings.observe(&Vec::from_iter(run.iter().map(|&it| (it, Some(0)))), true));
            for (rule, a, b) in RULES.into_iter().flat_map(|rule| [(0, 2), (2, 3), (3, 0)].map(|(a, b)| (rule, a, b))) {
                let Some(Candidate { temporal, .. }) = orderings.candidate(rule, a, b, 0) else { continue };
                let holds = runs.iter().all(|run| holds_on(&temporal, run.iter().map(|&it| &events[it])));
                assert_eq!(orderings.unrefuted[rule as usize][a][b], holds, "{temporal} on {runs:?}");
                kept[rule as usize] += usize::from(holds);
            }
        }
        assert!(!kept.contains(&0));
    }
}
