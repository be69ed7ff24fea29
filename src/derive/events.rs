//! The events that generated properties may speak of.

use crate::model::{Happening, Selector};
use crate::syntax::outline::Event;
use crate::verify::{Program, selects};
use std::collections::HashSet;

/// Those of the program that a manifest can name, in the order of their names. No event is two of them.
pub fn vocabulary(program: &Program) -> Vec<Selector> {
    let events = HashSet::<&Event>::from_iter(program.units.iter().flat_map(|unit| &unit.events));
    let mut named = Vec::from_iter(HashSet::<Selector>::from_iter(events.iter().filter_map(|it| selector_of(it))));
    // A library's function returns right after its call, as far as events tell.
    named.retain(|it| it.happening != Happening::Return || !program.named(&it.name).is_empty());
    // The longer name goes first, since `queue.head` says more than `queue`.
    named.sort_by_cached_key(|it| (std::cmp::Reverse(it.name.len()), it.to_string()));
    let mut taken = HashSet::new();
    named.retain(|selector| {
        let own = Vec::from_iter(events.iter().copied().filter(|event| selects(selector, event)));
        let is_apart = !own.is_empty() && own.iter().all(|event| !taken.contains(event));
        taken.extend(own.into_iter().filter(|_| is_apart));
        is_apart
    });
    named.sort_by_cached_key(ToString::to_string);
    named
}

/// Nothing for a line, which any edit moves, or for what belongs to a checker or to a library's insides.
fn selector_of(event: &Event) -> Option<Selector> {
    let selector = Selector::parse(&event.to_string()).ok().filter(|it| !matches!(it.happening, Happening::Line(_)))?;
    let own = selector.name.rsplit([':', '.']).next()?;
    let is_inner = own.starts_with("__") || own.starts_with("nondet") || selector.name.contains(['*', '$']);
    (!is_inner && !["stdin", "stdout", "stderr", "lambda"].contains(&own)).then_some(selector)
}

/// Whether they are the call and the return of one function, which go together in any program.
pub fn are_a_pair(one: &Selector, other: &Selector) -> bool {
    one.name == other.name && matches!((one.happening, other.happening), (Happening::Call, Happening::Return))
}
