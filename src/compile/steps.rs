//! Counts steps: a function's entry, a turn of a loop, or a `goto`.

use super::placement::takes_prefix;
use super::wrap::Wrap;
use crate::syntax::{Kind, NodeId, Role, Tree, for_separators};

/// Just inside a block's opening brace.
pub fn inside(tree: &Tree, block: NodeId, text: &[u8], statement: &str) -> Option<Wrap> {
    let block = &tree[block];
    let declares_labels = tree.tokens_in(block.span).get(1).is_some_and(|token| &text[token.range()] == b"__label__");
    (block.written && !block.enclosed && !declares_labels).then(|| Wrap::at(block.span.start + 1, statement))
}

/// `number` is the flag that the declaration's functions and lambdas set as they are entered.
pub fn step_counters(tree: &Tree, number: usize, text: &[u8]) -> Vec<Wrap> {
    let counter = |id: NodeId| match tree[id].kind {
        _ if tree[id].enclosed && id != Tree::ROOT => None,
        Kind::Function { .. } | Kind::Lambda => {
            let enter = match may_run_when_compiling(tree, id) {
                true => format!("__MUTMAKE_ENTER_AT_RUN_TIME({number});"),
                false => format!("__MUTMAKE_ENTER({number});"),
            };
            inside(tree, tree.child_in(id, Role::Statement)?, text, &enter)
        }
        Kind::Goto(_) => before_statement(tree, id),
        ref kind if kind.is_loop() => of_loop(tree, id, text),
        _ => None,
    };
    tree.ids().filter_map(counter).collect()
}

/// A lambda is `constexpr` whenever it can be.
fn may_run_when_compiling(tree: &Tree, id: NodeId) -> bool {
    tree.is_in_constexpr(id) || tree.ancestors(id).any(|it| tree[it].kind == Kind::Lambda)
}

fn step(tree: &Tree, id: NodeId) -> &'static str {
    if may_run_when_compiling(tree, id) { "__MUTMAKE_STEP_AT_RUN_TIME" } else { "__MUTMAKE_STEP" }
}

fn before_statement(tree: &Tree, id: NodeId) -> Option<Wrap> {
    takes_prefix(tree, id).then(|| Wrap::at(tree[id].span.start, &format!("if ({}, 0) ; else ", step(tree, id))))
}

fn of_loop(tree: &Tree, id: NodeId, text: &[u8]) -> Option<Wrap> {
    let (node, step) = (&tree[id], step(tree, id));
    // The head may come from a macro, or a pragma may want it as it is.
    let has_own_head = node.written && !node.follows_pragma;
    match tree.child_in(id, Role::Condition).map(|condition| &tree[condition]) {
        Some(condition) if has_own_head && condition.whole && !condition.enclosed => {
            Some(Wrap::at(condition.span.start, &format!("{step}, ")))
        }
        None if has_own_head && tree.lacks_condition(id) => {
            Some(Wrap::at(for_separators(tree.tokens_in(node.span), text)?[1].start, &format!("{step}, 1")))
        }
        _ => {
            let body = tree.child_in(id, Role::Statement)?;
            match &tree[body] {
                block if block.kind == Kind::Block && block.written && !block.enclosed => {
                    Some(Wrap::at(block.span.start + 1, &format!("{step};")))
                }
                _ => before_statement(tree, body).filter(|_| tree.is_cpp() && has_own_head),
            }
        }
    }
}
