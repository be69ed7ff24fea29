//! Several edits of one piece of code, as a change or as a revision.

use super::Proposal;
use super::call::words;
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Impact, Piece};
use crate::mutate::site::Site;
use crate::syntax::{Kind, Precedence};

/// The text takes the place of the span, whose line breaks stay.
pub type Splice = (Span, String);

pub fn insertion(offset: u32, text: impl Into<String>) -> Splice {
    (Span::new(offset, offset), text.into())
}

pub fn removal(span: Span) -> Splice {
    (span, String::new())
}

/// The results show no more than `shown` and the splices.
pub fn spliced(operator: Operator, site: Site, shown: Span, mut splices: Vec<Splice>) -> Proposal {
    splices.sort_by_key(|(span, _)| *span);
    let (mut pieces, mut done, mut shown) = (Vec::new(), site.span.start, shown);
    for (span, text) in splices {
        pieces.extend([Piece::Kept(Span::new(done, span.start)), Piece::New(text), Piece::Dropped(span)]);
        (done, shown) = (span.end, Span::new(shown.start.min(span.start), shown.end.max(span.end)));
    }
    pieces.push(Piece::Kept(Span::new(done, site.span.end)));
    let change = Change::new(operator, Precedence::Primary, pieces).with_impact(Impact::Unknown);
    (site, Change { shown: Some(shown), ..change })
}

/// The text must bind as tightly as the node's own.
pub fn replaced<'a>(operator: Operator, site: Site<'a>, part: Span, text: &str) -> Proposal<'a> {
    spliced(operator, site, site.span, vec![(part, text.to_owned())])
}

/// Nothing if it cannot be written again on one line.
pub fn copy(site: Site, span: Span) -> Option<String> {
    String::from_utf8(site.on_one_line(span)).ok().filter(|it| !it.contains('\n') && !site.tree.has_directive_in(span))
}

/// The same, and only if evaluating it twice does no harm.
pub fn pure_copy(site: Site, span: Span) -> Option<String> {
    let acts = |it: Site| match it.kind.as_written() {
        Kind::Call { .. } | Kind::Assign(_) | Kind::New | Kind::Construct | Kind::Lambda => span.contains(it.span),
        _ => false,
    };
    let has_effect = site.tree.subtree(site.id).any(|it| acts(site.at(it)))
        || words(site, span).any(|word| matches!(word, b"++" | b"--"));
    copy(site, span).filter(|_| !has_effect)
}

/// In parentheses, unless it is one token.
pub fn operand(site: Site, span: Span) -> Option<String> {
    copy(site, span).map(|text| if site.tree.tokens_in(span).len() == 1 { text } else { format!("({text})") })
}
