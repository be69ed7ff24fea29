//! The task graph of one subject, as it stands after a run or a dry run.

use petgraph::graph::{DiGraph, NodeIndex};
use serde::Serialize;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Whether it must run depends on a stale task before it.
    Waiting,
    Cached,
    Computed,
    Stale,
}

/// One task, or a group of like tasks such as the builds of single mutants.
#[derive(Clone, Serialize)]
pub struct Task {
    pub name: String,
    pub state: State,
    /// Why it is stale, or why it was computed.
    pub reasons: Vec<String>,
}

#[derive(Clone, Default)]
pub struct TaskGraph {
    graph: DiGraph<Task, ()>,
    by_name: HashMap<String, NodeIndex>,
}

impl TaskGraph {
    pub fn declare(&mut self, name: &str, after: &[impl AsRef<str>]) {
        let task = self.node(name);
        for earlier in after {
            let earlier = self.node(earlier.as_ref());
            self.graph.update_edge(earlier, task, ());
        }
    }

    /// A group is as stale as its stalest member.
    pub fn mark(&mut self, name: &str, state: State, reasons: Vec<String>) {
        let node = self.node(name);
        let task = &mut self.graph[node];
        task.state = task.state.max(state);
        for reason in reasons {
            if !task.reasons.contains(&reason) {
                task.reasons.push(reason);
            }
        }
    }

    pub fn is_stale(&self) -> bool {
        self.graph.node_weights().any(|task| task.state == State::Stale)
    }

    /// Settles a finished run, in which whatever is still waiting was not needed.
    pub fn drop_waiting(&mut self) {
        while let Some(unneeded) = self.graph.node_indices().find(|&node| self.graph[node].state == State::Waiting) {
            let (before, after) =
                (self.neighbours(unneeded, petgraph::Incoming), self.neighbours(unneeded, petgraph::Outgoing));
            for (&earlier, &later) in before.iter().flat_map(|earlier| after.iter().map(move |later| (earlier, later)))
            {
                self.graph.update_edge(earlier, later, ());
            }
            self.graph.remove_node(unneeded);
        }
        self.by_name = self.graph.node_indices().map(|node| (self.graph[node].name.clone(), node)).collect();
    }

    /// Each task after those that it needs, and the edges as positions in that list.
    pub fn in_order(&self) -> (Vec<&Task>, Vec<(usize, usize)>) {
        let sorted = petgraph::algo::toposort(&self.graph, None).expect("tasks are declared after what they need");
        let mut depth = vec![0; sorted.len()];
        for &node in &sorted {
            let earlier = self.neighbours(node, petgraph::Incoming);
            depth[node.index()] = earlier.iter().map(|earlier| depth[earlier.index()] + 1).max().unwrap_or(0);
        }
        let mut order = sorted;
        order.sort_by_key(|&node| (depth[node.index()], &self.graph[node].name));
        let position: HashMap<NodeIndex, usize> =
            order.iter().enumerate().map(|(position, &node)| (node, position)).collect();
        let mut edges: Vec<_> =
            self.graph.raw_edges().iter().map(|edge| (position[&edge.source()], position[&edge.target()])).collect();
        edges.sort_unstable();
        (order.into_iter().map(|node| &self.graph[node]).collect(), edges)
    }

    fn neighbours(&self, node: NodeIndex, direction: petgraph::Direction) -> Vec<NodeIndex> {
        self.graph.neighbors_directed(node, direction).collect()
    }

    fn node(&mut self, name: &str) -> NodeIndex {
        let task = || Task { name: name.to_owned(), state: State::Waiting, reasons: Vec::new() };
        *self.by_name.entry(name.to_owned()).or_insert_with(|| self.graph.add_node(task()))
    }
}
