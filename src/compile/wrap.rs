//! Text that is inserted around stretches of a source.

use crate::model::{Edit, Span, apply_edits};

use std::cmp::Reverse;

/// Text to put before and after a span. Of two with the same span, the earlier goes outside.
#[derive(Clone)]
pub struct Wrap {
    span: Span,
    before: Vec<u8>,
    after: Vec<u8>,
}

impl Wrap {
    pub fn around(span: Span, before: impl AsRef<[u8]>, after: impl Into<Vec<u8>>) -> Wrap {
        Wrap { span, before: [b" ", before.as_ref()].concat(), after: after.into() }
    }

    /// At an offset, outside whatever else starts there.
    pub fn at(offset: u32, text: &str) -> Wrap {
        Wrap::around(Span::new(offset, u32::MAX), text, "")
    }
}

/// What is to be inserted within an edit is lost with the code that it replaces.
pub fn render<'e>(text: &[u8], wraps: &[Wrap], edits: impl IntoIterator<Item = &'e Edit>) -> Vec<u8> {
    let own = Vec::from_iter(edits);
    let mut nested: Vec<&Wrap> = wraps.iter().collect();
    nested.sort_by_key(|wrap| (wrap.span.start, Reverse(wrap.span.end)));
    let closings =
        nested.iter().rev().filter(|wrap| !wrap.after.is_empty()).map(|wrap| (wrap.span.end, &wrap.after[..]));
    let openings = nested.iter().map(|wrap| (wrap.span.start, &wrap.before[..]));
    let survives =
        |(offset, _): &(u32, &[u8])| own.iter().all(|edit| *offset <= edit.span.start || *offset >= edit.span.end);
    let insertion = |(offset, text): (u32, &[u8])| Edit { span: Span::new(offset, offset), text: text.into() };
    let mut edits: Vec<Edit> =
        closings.chain(openings).filter(survives).map(insertion).chain(own.iter().copied().cloned()).collect();
    edits.sort_by_key(|edit| edit.span.start);
    apply_edits(text, Span::new(0, text.len() as u32), &edits)
}

/// A stretch of the text, with the insertions that lie strictly inside it.
pub fn render_within(text: &[u8], span: Span, wraps: &[Wrap]) -> Vec<u8> {
    let moved = |wrap: &Wrap| {
        let own = Span::new(wrap.span.start - span.start, wrap.span.end - span.start);
        Wrap { span: own, ..wrap.clone() }
    };
    let inside = wraps.iter().filter(|wrap| span.start < wrap.span.start && wrap.span.start < span.end);
    render(&text[span.range()], &Vec::from_iter(inside.map(moved)), None)
}
