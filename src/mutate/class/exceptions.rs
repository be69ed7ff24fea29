//! EHC and EHR: an exception that is no longer handled where it was.

use super::access::{Scene, with_statement};
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::syntax::{Kind, Precedence};

pub fn changes(scene: Scene) -> Vec<Change> {
    let site = scene.site;
    match site.kind {
        Kind::Block if site.above().is_some_and(|it| it.kind == Kind::Catch) => {
            vec![with_statement(Operator::Ehc, site, "throw;")]
        }
        Kind::Try if site.children.iter().all(|&it| site.tree[it].written) => match site.children[..] {
            // A `try` cannot do without a handler.
            [block, _] => {
                let block = site.tree[block].span;
                let (keyword, handler) = (Span::new(site.span.start, block.start), Span::new(block.end, site.span.end));
                let pieces = vec![Piece::Dropped(keyword), Piece::Kept(block), Piece::Dropped(handler)];
                vec![Change::new(Operator::Ehr, Precedence::Primary, pieces)]
            }
            _ => {
                site.children.iter().skip(1).map(|&it| scene.replacing(Operator::Ehr, site.tree[it].span, "")).collect()
            }
        },
        _ => Vec::new(),
    }
}
