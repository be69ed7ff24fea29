//! Which temporal properties others imply, by the product of their automata.

use crate::model::{Pattern, Scope, Selector, Temporal};
use crate::verify::automaton::{Automaton, START, Symbol, symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A property has at most three events, and its premises may bring in one more.
const WIDTH: usize = 4;

type Rules = (Pattern, Scope, u32);
/// A property apart from its events' names: what each of a few events is to it.
type Shape = (Rules, [Symbol; WIDTH]);

/// Whether each is kept: it is not when others that are kept imply it. Of equivalent ones the earlier stay.
///
/// No event of a run may be two of their selectors. `may_replace` takes a premise's position and the conclusion's.
pub fn irredundant(properties: &[&Temporal], may_replace: impl Fn(usize, usize) -> bool) -> Vec<bool> {
    let mut numbers: FxHashMap<&Selector, usize> = FxHashMap::default();
    let mut number = |selector| {
        let next = numbers.len();
        *numbers.entry(selector).or_insert(next)
    };
    let letters: Vec<Vec<(usize, Symbol)>> = properties
        .iter()
        .map(|it| it.events.iter().map(|(letter, it)| (number(it), symbol(*letter))).collect())
        .collect();
    let events_of = |index: usize| Vec::from_iter(BTreeSet::from_iter(letters[index].iter().map(|(event, _)| *event)));
    let (mut by_events, mut neighbours) = (FxHashMap::<_, Vec<usize>>::default(), vec![BTreeSet::new(); numbers.len()]);
    for index in 0..properties.len() {
        events_of(index).into_iter().for_each(|event| neighbours[event].extend(events_of(index)));
        by_events.entry(events_of(index)).or_default().push(index);
    }
    let (mut kept, mut known) = (vec![true; properties.len()], FxHashMap::default());
    for goal in (0..properties.len()).rev() {
        let own = events_of(goal);
        let links =
            |event: &&usize| own.iter().filter(|it| neighbours[**it].contains(event)).count() >= own.len().min(2);
        let mut is_implied_with = |more: &usize| {
            let events = Vec::from_iter(BTreeSet::from_iter(own.iter().chain([more]).copied()));
            let shape = |index: usize| -> Shape {
                let is =
                    |at: usize| letters[index].iter().filter(|it| events.get(at) == Some(&it.0)).map(|it| it.1).sum();
                ((properties[index].pattern, properties[index].scope, properties[index].max), std::array::from_fn(is))
            };
            let part =
                |mask: usize| Vec::from_iter((0..events.len()).filter(|at| mask >> at & 1 != 0).map(|at| events[at]));
            let premises = (1..1 << events.len()).filter_map(|mask| by_events.get(&part(mask))).flatten().copied();
            let premises = premises.filter(|&premise| premise != goal && kept[premise] && may_replace(premise, goal));
            let shapes = Vec::from_iter([goal].into_iter().chain(premises).map(shape));
            *known.entry(shapes).or_insert_with_key(|shapes: &Vec<Shape>| first_follows(shapes))
        };
        let is_implied = own.len() < WIDTH && neighbours[own[0]].iter().filter(links).any(&mut is_implied_with);
        kept[goal] = !is_implied;
    }
    kept
}

/// Whether every run that satisfies the rest satisfies the first.
fn first_follows(shapes: &[Shape]) -> bool {
    let automata = Vec::from_iter(shapes.iter().map(|&((pattern, scope, max), _)| Automaton::new(pattern, scope, max)));
    let mut ahead = vec![vec![START; shapes.len()]];
    let mut seen: FxHashSet<_> = ahead.iter().cloned().collect();
    while let Some(states) = ahead.pop() {
        let owes = |index: usize| automata[index].owes[usize::from(states[index])];
        if owes(0) && !(1..shapes.len()).any(owes) {
            return false;
        }
        for event in 0..WIDTH {
            let next = Vec::from_iter((0..shapes.len()).map(|it| automata[it].step(states[it], shapes[it].1[event])));
            if !next[1..].contains(&crate::verify::automaton::VIOLATED) && seen.insert(next.clone()) {
                ahead.push(next);
            }
        }
    }
    true
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn holds_on<'e>(property: &Temporal, run: impl Iterator<Item = &'e Selector>) -> bool {
        let automaton = Automaton::new(property.pattern, property.scope, property.max);
        let letters =
            |event: &Selector| property.events.iter().filter(|it| it.1 == *event).map(|it| symbol(it.0)).sum();
        !automaton.owes[usize::from(run.fold(START, |state, event| automaton.step(state, letters(event))))]
    }

    fn globally(pattern: Pattern, events: &str) -> Temporal {
        Temporal::of(pattern, Scope::Globally, events.chars().map(|it| Selector::parse(&format!("call {it}")).unwrap()))
    }

    #[test]
    fn what_follows_from_others_goes_and_the_rest_stays() {
        use Pattern::*;
        let cases = [
            (globally(Existence, "a"), true),
            (globally(Existence, "b"), false),
            (globally(Response, "ac"), false),
            (globally(Response, "ab"), true),
            (globally(Response, "bc"), true),
            (globally(Precedence, "ba"), true),
        ];
        let properties = Vec::from_iter(cases.iter().map(|(property, _)| property));
        assert_eq!(irredundant(&properties, |_, _| true), cases.each_ref().map(|(_, stays)| *stays));
        // Now b must stay, and a then follows from it by the precedence.
        assert_eq!(irredundant(&properties, |premise, _| premise != 3), [false, true, true, true, true, true]);
    }
}
