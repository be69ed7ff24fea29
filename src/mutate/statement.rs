//! SDL: a statement deleted.

use super::change::{Change, Impact};
use super::site::Site;
use crate::model::Operator;
use crate::syntax::{Kind, NodeId, Precedence};

pub fn propose(site: Site, changes: &mut Vec<Change>) {
    let is_deletable = match site.kind {
        Kind::Empty | Kind::Declarations | Kind::Case | Kind::Default | Kind::Label(_) | Kind::OtherStatement => false,
        Kind::Catch => false,
        // The statements in a block are deleted one by one, unless a macro makes it.
        Kind::Block => !site.written,
        _ => true,
    };
    let is_value_of_its_block =
        || site.enclosed && site.above().is_some_and(|block| block.children.last() == Some(&site.id));
    let is_body =
        site.above().is_some_and(|parent| parent.kind.is_callable() || matches!(parent.kind, Kind::Try | Kind::Catch));
    if is_deletable
        && !is_body
        && !site.follows_pragma
        && !is_value_of_its_block()
        && !is_entered(site)
        && !site.flow.guards_the_end(site.id)
    {
        let nothing = if site.follows_arrow() { "{}" } else { ";" };
        changes
            .push(Change::replacing(Operator::Sdl, site, Precedence::Primary, nothing).with_impact(Impact::Deletion));
    }
}

/// Whether a `goto` or a `switch` outside the statement leads into it.
fn is_entered(site: Site) -> bool {
    let tree = site.tree;
    let is_outside = |id: NodeId| !tree.ancestors(id).any(|above| above == site.id);
    tree.subtree(site.id).any(|id| match &tree[id].kind {
        Kind::Case | Kind::Default => tree.switch_of(id).is_none_or(is_outside),
        Kind::Label(name) => {
            let leads_here = |other: &NodeId| matches!(&tree[*other].kind, Kind::Goto(target) if target.as_ref().is_none_or(|target| target == name));
            tree.ids().filter(leads_here).any(is_outside)
        }
        _ => false,
    })
}
