//! Writes the original with a probe on each branch: a function's entry, either outcome of a condition, and each
//! target of a `switch`. What a macro holds cannot be probed.

use super::builder::{Flavour, Variant};
use super::steps::inside;
use super::wrap::{Wrap, render};
use crate::model::Span;
use crate::syntax::{BinaryOp, Kind, NodeId, Role, SourceFile, Tree, UnaryOp};

/// With how many flags its runs may set.
pub fn with_branch_probes(files: &[SourceFile]) -> (Variant, usize) {
    let mut probes = Probes::default();
    let mut probed = |file: &SourceFile| {
        for tree in &file.declarations {
            tree.ids().filter(|&id| !tree.may_be_folded(id)).for_each(|id| probes.add(tree, id, &file.text));
        }
        (file.path.clone(), render(&file.text, &std::mem::take(&mut probes.wraps), None))
    };
    let files = files.iter().map(&mut probed).collect();
    (Variant { files, flavour: Flavour::Instrumented, ..Variant::default() }, probes.count)
}

#[derive(Default)]
struct Probes {
    wraps: Vec<Wrap>,
    count: usize,
}

impl Probes {
    fn add(&mut self, tree: &Tree, id: NodeId, text: &[u8]) {
        let node = &tree[id];
        // Where no condition is written, the way into a block is the branch.
        let is_entered = match node.kind {
            Kind::Function { .. } | Kind::Lambda | Kind::Catch | Kind::RangeFor => true,
            Kind::If | Kind::While => tree.child_in(id, Role::Condition).is_none(),
            _ => false,
        };
        if is_entered {
            for &block in node.children.iter().filter(|&&it| tree[it].kind == Kind::Block) {
                let hit = format!("__MUTMAKE_HIT({});", self.next());
                self.wraps.extend(inside(tree, block, text, &hit));
            }
        }
        if !node.whole || node.enclosed || node.follows_pragma {
            return;
        }
        if node.kind == Kind::Switch {
            self.add_switch(tree, id, text);
        } else if decides(tree, id) && !is_compound(tree, id) && node.value.is_none() {
            let (taken, passed) = (self.next(), self.next());
            let truth = if tree.is_cpp() { "static_cast<bool>" } else { "!!" };
            let before = format!("{truth}(__mutmake_hit_if({taken}, 1, __mutmake_hit_if({passed}, 0, {truth}(");
            self.wraps.push(Wrap::around(node.span, before, "))))"));
        }
    }

    /// A variable tells a jump to a label from falling through to it, and shows when no label was jumped to.
    fn add_switch(&mut self, tree: &Tree, switch: NodeId, text: &[u8]) {
        let unmatched = self.next();
        let jumping = format!("__mutmake_jumping_{unmatched}");
        let arrival = |flag| format!(" if ({jumping}) {{ {jumping} = 0; __MUTMAKE_HIT({flag}); }}");
        let opening = format!("{{ int {jumping}; {jumping} = 1; ");
        self.wraps.push(Wrap::around(tree[switch].span, opening, arrival(unmatched) + " }"));
        for end in tree.labels_of(switch).filter_map(|label| end_of_labels(tree, label, text)) {
            let flag = self.next();
            self.wraps.push(Wrap::at(end, &arrival(flag)));
        }
    }

    fn next(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }
}

/// Where a statement can be put behind the last of some labels in a row.
fn end_of_labels(tree: &Tree, label: NodeId, text: &[u8]) -> Option<u32> {
    let (node, statement) = (&tree[label], &tree[tree.child_in(label, Role::Statement)?]);
    let holder = tree.ancestors(label).map(|it| &tree[it].kind).find(|kind| !kind.is_jump_target())?;
    let fits = node.written && !node.enclosed && matches!(holder, Kind::Block | Kind::OtherStatement);
    (fits && !matches!(statement.kind, Kind::Case | Kind::Default) && statement.span.start > node.span.start)
        .then_some(())?;
    let colon = tree.tokens_in(Span::new(node.span.start, statement.span.start)).last()?;
    (&text[colon.range()] == b":").then_some(colon.end)
}

/// Whether the node's truth chooses which code runs next.
fn decides(tree: &Tree, id: NodeId) -> bool {
    let Some(parent) = tree[id].parent.filter(|&it| tree[it].written && !tree[it].follows_pragma) else { return false };
    tree.is_condition(id)
        || is_compound(tree, parent) && (matches!(tree[parent].kind, Kind::Binary(_)) || decides(tree, parent))
}

/// Whether its operands decide in its place.
fn is_compound(tree: &Tree, id: NodeId) -> bool {
    let node = &tree[id];
    node.written
        && matches!(
            node.kind,
            Kind::Binary(BinaryOp::And | BinaryOp::Or) | Kind::Unary(UnaryOp::Not) | Kind::Parentheses
        )
}
