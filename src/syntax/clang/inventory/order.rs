//! What an expression reads and writes, and whether that leaves its meaning to the order of evaluation.

use crate::syntax::inventory::Definition;
use std::collections::BTreeSet;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// A variable, or a part of it, that only its name leads to.
    Private(String),
    /// A local one that a pointer may lead to.
    Exposed(String),
    Global(String),
    /// What a pointer leads to.
    Anywhere,
}

#[derive(Default)]
pub struct Effects {
    pub reads: BTreeSet<Place>,
    pub writes: BTreeSet<Place>,
    pub calls: BTreeSet<String>,
}

impl Place {
    fn may_be(&self, other: &Place) -> bool {
        self == other || [self, other].contains(&&Place::Anywhere) && self.is_reachable() && other.is_reachable()
    }

    /// By another function.
    fn is_reachable(&self) -> bool {
        !matches!(self, Place::Private(_))
    }
}

impl Effects {
    pub fn joined(parts: impl IntoIterator<Item = Effects>) -> Effects {
        let mut all = Effects::default();
        for Effects { reads, writes, calls } in parts {
            all.reads.extend(reads);
            all.writes.extend(writes);
            all.calls.extend(calls);
        }
        all
    }

    pub fn are_none(&self) -> bool {
        self.writes.is_empty() && self.calls.is_empty()
    }
}

/// Tells the function of any conflict between operands that may be evaluated in any order.
pub fn check_unordered(operands: &[Effects], function: &mut Definition) {
    let active = operands.iter().enumerate().filter(|(_, it)| !it.are_none());
    for (position, one) in active {
        for other in operands[..position].iter().chain(&operands[position + 1..]) {
            let used = || other.reads.iter().chain(&other.writes);
            let is_seen = |written: &Place| {
                used().any(|place| place.may_be(written)) || written.is_reachable() && !other.calls.is_empty()
            };
            if one.writes.iter().any(is_seen) {
                function.doubt = Some("may depend on the order in which operands are evaluated");
            }
            if used().any(Place::is_reachable) || !other.calls.is_empty() {
                function.unordered_calls.extend(one.calls.iter().cloned());
            }
        }
    }
}
