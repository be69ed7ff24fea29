//! An outline in the making, with what the readers of C and of C++ share: its text and its events.

use super::markers::Markers;
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, File, Unit};
use crate::syntax::outline::{Event, Outline};
use bstr::ByteSlice;
use std::collections::HashMap;
use std::ffi::CStr;
use std::ops::Range;

pub const FILE_NAME: &CStr = c"/preprocessed.c";

/// What `runtime/prelude.h` puts into instrumented sources.
pub const SWITCH: &[u8] = b"*__mutmake.on";
const COUNTERS: [&[u8]; 2] = [b"--*__mutmake.fuel", b"*__mutmake.on == 1"];
pub const DELETED: &[u8] = b"__mutmake_deleted";

pub struct Draft<'a> {
    pub name: &'a str,
    pub markers: &'a Markers,
    pub outline: Outline,
    pub depth: u64,
    pub file: File<'a>,
    events: HashMap<Event, u32>,
}

/// Gives a reader the fields and methods of its `draft`.
macro_rules! extends_draft {
    ($reader:ident) => {
        impl<'a> std::ops::Deref for $reader<'a> {
            type Target = Draft<'a>;

            fn deref(&self) -> &Draft<'a> {
                &self.draft
            }
        }

        impl<'a> std::ops::DerefMut for $reader<'a> {
            fn deref_mut(&mut self) -> &mut Draft<'a> {
                &mut self.draft
            }
        }
    };
}
pub(super) use extends_draft;

impl<'a> Draft<'a> {
    pub fn new(name: &'a str, markers: &'a Markers, unit: &'a Unit) -> Draft<'a> {
        let file = unit.file(FILE_NAME);
        Draft { name, markers, outline: Outline::default(), depth: 0, file, events: HashMap::new() }
    }

    pub fn event(&mut self, event: Event) -> u32 {
        *self.events.entry(event).or_insert_with_key(|event| {
            self.outline.events.push(event.clone());
            self.outline.events.len() as u32 - 1
        })
    }

    /// The event of the return is the next.
    pub fn call_event(&mut self, names: Vec<String>) -> u32 {
        let call = self.event(Event::Call(names.clone()));
        self.event(Event::Return(names));
        call
    }

    pub fn line(&mut self, start: u32) -> u32 {
        let (file, line) = self.markers.place(start);
        self.event(Event::Line(file.to_owned(), line))
    }

    pub fn span(&self, cursor: Cursor) -> Span {
        cursor.span_in(self.file).filter(|span| !span.is_empty()).unwrap_or_default()
    }

    /// The text between two offsets, without the blanks at its ends.
    pub fn between(&self, start: u32, end: u32) -> &'a [u8] {
        self.markers.code.get(start as usize..end as usize).unwrap_or_default().trim_ascii()
    }

    pub fn text(&self, cursor: Cursor) -> &'a [u8] {
        let span = self.span(cursor);
        self.between(span.start, span.end)
    }

    pub fn counts_steps(&self, condition: Cursor) -> bool {
        let text = self.text(condition);
        let text = text.strip_prefix(b"(").filter(|rest| rest.ends_with(b", 0")).unwrap_or(text);
        COUNTERS.iter().any(|counter| text.starts_with(counter))
    }

    pub fn is_switch(&self, condition: Cursor) -> bool {
        self.text(condition).trim_start_with(|c| c == '(').starts_with(SWITCH)
    }

    /// A switch's condition is `on < end`, or `on - first < length` for each of some runs of slots.
    pub fn slots(&self, condition: Cursor) -> Vec<Range<u32>> {
        let digits = self.text(condition).split(|byte| !byte.is_ascii_digit());
        let numbers: Vec<u32> = digits.filter_map(|digits| digits.to_str().ok()?.parse().ok()).collect();
        let run = |numbers: &[u32]| if let &[first, length] = numbers { first..first + length } else { 0..numbers[0] };
        numbers.chunks(2).map(run).collect()
    }
}
