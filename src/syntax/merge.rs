//! Makes one tree of the several that a declaration has: from each unit, and from each instance of a template.

use super::tree::{Kind, Node, SourceFile, Tree, Typing};
use crate::model::Span;
use std::collections::HashMap;
use std::mem::discriminant;

impl SourceFile {
    /// Adds what another unit has read of this file. Gives the declarations that it found to have other tokens.
    pub fn absorb(&mut self, other: SourceFile) -> Vec<String> {
        let span = |tree: &Tree| tree[Tree::ROOT].span;
        let (mut differing, mut new) = (Vec::new(), Vec::new());
        for tree in other.declarations {
            let same = self.declarations.iter().position(|known| span(known) == span(&tree) && known.name == tree.name);
            match same.or_else(|| self.declarations.iter().position(|known| span(known).overlaps(span(&tree)))) {
                None => new.push(tree),
                Some(index) => match &mut self.declarations[index] {
                    // What is mutated and instrumented as C builds as C++ too.
                    known if known.language > tree.language => *known = tree,
                    known if known.language < tree.language => {}
                    known if known.tokens == tree.tokens => known.absorb(&tree.nodes),
                    known => differing.push(known.name.clone()),
                },
            }
        }
        self.declarations.extend(new);
        self.declarations.sort_by_key(|tree| span(tree).start);
        self.entities.absorb(&other.entities);
        self.classes_before.retain(|class| other.classes_before.contains(class));
        differing
    }
}

impl Tree {
    /// Keeps what holds also for these nodes, which have the same text.
    pub(super) fn absorb(&mut self, others: &[Node]) {
        let is_c = !self.is_cpp();
        if is_c {
            let meaning = |it: &Node| (it.span, discriminant(&it.kind), it.ty.class, it.is_read, it.value.is_some());
            if self.nodes.iter().map(meaning).eq(others.iter().map(meaning)) {
                return;
            }
            // Such C is a template in all but name.
            self.nodes.iter_mut().for_each(|node| node.facts.typing = Typing::Instances);
        }
        let by_key: HashMap<_, &Node> = others.iter().filter_map(|node| Some((key(node)?, node))).collect();
        for node in &mut self.nodes {
            let Some(other) = key(node).and_then(|key| by_key.get(&key)) else { continue };
            node.facts.is_constexpr |= other.facts.is_constexpr;
            if (is_c || other.facts.typing == Typing::Instances) && node.facts.typing != Typing::Own {
                take_in_instance(node, other);
            }
        }
    }
}

/// Several nodes can have one span: a statement and a macro, or a conversion and its operand.
fn key(node: &Node) -> Option<(Span, [bool; 3])> {
    let sort = [node.is_statement(), node.kind.is_declaration(), matches!(node.kind, Kind::Macro { .. })];
    (node.whole && node.kind != Kind::Conversion).then_some((node.span, sort))
}

fn take_in_instance(node: &mut Node, instance: &Node) {
    if std::mem::replace(&mut node.facts.typing, Typing::Instances) == Typing::Pattern {
        (node.ty, node.used_as, node.is_read) = (instance.ty, instance.used_as, instance.is_read);
        node.facts.type_matters = instance.facts.type_matters;
        if node.kind.as_written() == instance.kind.as_written() {
            node.kind = instance.kind.clone();
        }
    }
    (node.ty, node.used_as) = (node.ty.meet(instance.ty), node.used_as.meet(instance.used_as));
    node.is_read &= instance.is_read;
    node.facts.type_matters |= instance.facts.type_matters;
    node.facts.zero_is_null |= instance.facts.zero_is_null;
    node.facts.cannot_narrow |= instance.facts.cannot_narrow;
    node.kind = match (&node.kind, &instance.kind) {
        (Kind::Overloaded { like, others }, Kind::Overloaded { others: also, .. }) => Kind::Overloaded {
            like: like.clone(),
            others: others.iter().copied().filter(|it| also.contains(it)).collect(),
        },
        // One instance calls a function, and the other does not.
        (Kind::Overloaded { like, .. }, plain) | (plain, Kind::Overloaded { like, .. }) if **like == *plain => {
            Kind::Overloaded { like: like.clone(), others: Vec::new() }
        }
        (own, _) => own.clone(),
    };
}
