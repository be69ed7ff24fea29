//! Collects the places where reports can be added. A template's text keeps only those on which its instances agree.

use super::{Author, Frame, Reader};
use crate::model::Span;
use crate::syntax::outline::{Blind, Tap};
use rustc_hash::FxHashSet;

/// What was found in a stretch of the project's text, for one instance of it.
#[derive(Default)]
pub struct Reading {
    taps: Vec<Tap>,
    /// Its expressions and declarations. `if constexpr` leaves out some.
    pub seen: FxHashSet<Span>,
}

impl<'a> Reader<'a> {
    /// Reads a function's body or an initialiser, whose text is at `span`.
    pub(super) fn in_frame<T>(&mut self, frame: Frame<'a>, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, at) = (std::mem::replace(&mut self.frame, frame), self.at);
        let result = read(self);
        let own = std::mem::replace(&mut self.frame, outer);
        self.at = at;
        if own.author == Author::Project {
            self.readings.entry(span).or_default().push(own.reading);
        }
        result
    }

    pub(super) fn tap(&mut self, tap: Tap) {
        if self.frame.author == Author::Project && !self.frame.is_in_pack {
            self.reports += 1;
            self.frame.reading.taps.push(tap);
        } else {
            self.miss(&tap);
        }
    }

    pub(super) fn tap_body(&mut self, body: Tap) {
        if let Tap::Body { event, is_constexpr: true, .. } = body {
            self.go_blind(event + 1, None);
        }
        self.tap(body);
    }

    pub(super) fn go_blind(&mut self, event: u32, unless_defined: Option<u32>) {
        if !self.cpp.blind.iter().any(|it| (it.event, it.unless_defined) == (event, unless_defined)) {
            self.cpp.blind.push(Blind { event, unless_defined, place: self.place(self.at) });
        }
    }

    pub(super) fn miss(&mut self, tap: &Tap) {
        let (events, routine) = match *tap {
            Tap::Statement { event, .. } | Tap::Block { event, .. } | Tap::Before { event, .. } => {
                ((event, None), None)
            }
            Tap::After { events, .. } => (events, None),
            Tap::Body { event, .. } | Tap::Lifetime { event, .. } => ((event, Some(event + 1)), None),
            Tap::Call { event, routine, .. } => ((event, Some(event + 1)), routine),
        };
        [events.0].into_iter().chain(events.1).for_each(|event| self.go_blind(event, routine));
    }

    pub(super) fn settle_taps(&mut self) {
        for readings in std::mem::take(&mut self.readings).into_values() {
            let sets: Vec<FxHashSet<&Tap>> = readings.iter().map(|it| it.taps.iter().collect()).collect();
            let (mut done, mut body) = (FxHashSet::default(), None);
            for tap in readings.iter().flat_map(|it| &it.taps).filter(|&tap| done.insert(tap)) {
                let span = match tap {
                    Tap::After { span, .. } | Tap::Call { span, .. } | Tap::Lifetime { span, .. } => span,
                    Tap::Before { span, .. } => span,
                    Tap::Statement { .. } | Tap::Block { .. } => &Span::default(),
                    // Instances differ in their names only if they are conversions.
                    Tap::Body { event, .. } => {
                        if let Some(first @ Tap::Body { event: other, .. }) = body.replace(tap) {
                            body = Some(first);
                            [first, tap].into_iter().filter(|_| event != other).for_each(|it| self.miss(it));
                        }
                        continue;
                    }
                };
                let agrees =
                    |(reading, taps): (&Reading, &FxHashSet<&Tap>)| !reading.seen.contains(span) || taps.contains(tap);
                if span.is_empty() || readings.iter().zip(&sets).all(agrees) {
                    self.cpp.taps.push(tap.clone());
                } else {
                    self.at = span.start;
                    self.miss(tap);
                }
            }
            self.cpp.taps.extend(body.cloned());
        }
    }
}
