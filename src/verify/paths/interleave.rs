//! Lays out every order in which the operands of one expression may be evaluated.

use super::graph::{Action, Node, NodeId, STUCK, TooManyOrders, add};
use crate::verify::program::FunctionId;
use rustc_hash::FxHashMap;

const MOST_PAIRS: usize = 100_000;

/// Its nodes are those from `exit`, which leads nowhere yet, up to `end`.
#[derive(Clone, Copy)]
pub struct Operand {
    pub entry: NodeId,
    pub exit: NodeId,
    pub end: NodeId,
}

/// The node from which all the operands are evaluated, and then `next`. Nodes before `first` are outside them.
pub fn all_orders(
    nodes: &mut Vec<Node>,
    first: NodeId,
    operands: Vec<Operand>,
    next: NodeId,
    is_quiet: impl Fn(FunctionId) -> bool,
) -> Result<NodeId, TooManyOrders> {
    let is_inside = |node: NodeId| node >= first || node == STUCK;
    let is_unseen = |node: &Node| match *node {
        Node::Fork(one, other) => is_inside(one) && is_inside(other),
        Node::Do(Action::Line, _, next) => is_inside(next),
        Node::Do(Action::Invoke(function, 0, 0, unwinding), _, next) => {
            is_quiet(function) && is_inside(unwinding) && is_inside(next)
        }
        Node::Do(..) => false,
    };
    // All that an operand without events can do is not to finish, and it hides least by going last.
    let (unseen, seen): (Vec<Operand>, Vec<Operand>) = operands.into_iter().partition(|operand| {
        is_inside(operand.entry) && nodes[operand.exit as usize..operand.end as usize].iter().all(is_unseen)
    });
    // Operands that each do the same single thing look alike in any order.
    let mut threads: Vec<(Option<Action>, Operand)> = Vec::new();
    for operand in seen {
        let action = match nodes[operand.entry as usize] {
            Node::Do(action, _, next) if next == operand.exit => Some(action),
            _ => None,
        };
        match threads.iter_mut().find(|(other, _)| action.is_some() && *other == action) {
            Some((_, alike)) => alike.entry = lead(nodes, operand, alike.entry),
            None => threads.push((action, operand)),
        }
    }
    let mut threads = threads.into_iter().map(|(_, operand)| operand);
    let all =
        threads.next().map(|one| threads.try_fold(one, |all, other| product(nodes, first, all, other))).transpose()?;
    Ok(unseen.into_iter().chain(all).fold(next, |next, operand| lead(nodes, operand, next)))
}

fn lead(nodes: &mut [Node], operand: Operand, next: NodeId) -> NodeId {
    nodes[operand.exit as usize] = Node::Fork(next, STUCK);
    operand.entry
}

/// A node for each pair of places that the two can be at together, from which either may take a step.
fn product(nodes: &mut Vec<Node>, first: NodeId, one: Operand, other: Operand) -> Result<Operand, TooManyOrders> {
    let exit = add(nodes, Node::Fork(STUCK, STUCK));
    let (mut pairs, mut ahead) = (FxHashMap::default(), Vec::new());
    let mut at = |nodes: &mut Vec<Node>, ahead: &mut Vec<(NodeId, [NodeId; 2])>, pair: [NodeId; 2]| match pair {
        [done, going] if done == one.exit => going,
        [going, done] if done == other.exit => going,
        _ => *pairs.entry(pair).or_insert_with(|| {
            ahead.push((add(nodes, Node::Fork(STUCK, STUCK)), pair));
            nodes.len() as NodeId - 1
        }),
    };
    let entry = at(nodes, &mut ahead, [one.entry, other.entry]);
    for _ in 0..MOST_PAIRS {
        let Some((node, pair)) = ahead.pop() else {
            lead(nodes, one, exit);
            lead(nodes, other, exit);
            return Ok(Operand { entry, exit, end: nodes.len() as NodeId });
        };
        let [left, right] = [0, 1].map(|side| {
            // A jump out of the expression leaves the other operand unfinished.
            if pair[side] < first {
                return pair[side];
            }
            let own = nodes[pair[side] as usize];
            let mut to = |next| at(nodes, &mut ahead, if side == 0 { [next, pair[1]] } else { [pair[0], next] });
            let step = match own {
                Node::Fork(only, STUCK) | Node::Fork(STUCK, only) => Node::Fork(to(only), STUCK),
                Node::Fork(a, b) => Node::Fork(to(a), to(b)),
                Node::Do(mut action, site, next) => {
                    action.unwinding().into_iter().filter(|node| **node >= first).for_each(|node| *node = to(*node));
                    Node::Do(action, site, to(next))
                }
            };
            add(nodes, step)
        });
        nodes[node as usize] = Node::Fork(left, right);
    }
    Err(TooManyOrders)
}
