//! `mutmake graph`.

use super::Context;
use super::args::{GraphFormat, Scope};
use crate::error::Result;
use crate::graph::State;
use crate::pipeline::Plan;
use serde_json::json;

pub fn graph(context: &Context, scope: &Scope, format: GraphFormat) -> Result<u8> {
    let study = context.open(scope, false)?;
    let outcomes = context.for_each_subject(&study, scope, |subject| study.plan(subject))?;
    let mut lines = vec![format.opening().to_owned()];
    for (index, (subject, plan)) in outcomes.successes().enumerate() {
        let (tasks, edges) = plan.graph.in_order();
        let id = |position: usize| format!("s{index}t{position}");
        lines.push(format.group(index, &subject.name));
        lines.extend(
            tasks.iter().enumerate().map(|(position, task)| format.node(&id(position), &task.name, task.state)),
        );
        lines.extend(edges.iter().map(|&(from, to)| format.edge(&id(from), &id(to))));
        lines.push(format.closing().0.to_owned());
    }
    lines.push(format.closing().1.to_owned());
    let subject = |plan: &Plan| {
        let (tasks, edges) = plan.graph.in_order();
        json!({ "tasks": tasks, "edges": edges })
    };
    match context.console.json {
        true => context.console.answer(|| json!({ "subjects": outcomes.to_json(subject) })),
        false => context.console.print(lines.join("\n").as_bytes()),
    }
    Ok(outcomes.exit_status(false))
}

impl GraphFormat {
    fn opening(self) -> &'static str {
        match self {
            GraphFormat::Dot => "digraph mutmake {\n  node [shape=box, style=filled];",
            GraphFormat::Mermaid => "flowchart TD",
        }
    }

    /// Of a group, and of the whole.
    fn closing(self) -> (&'static str, &'static str) {
        match self {
            GraphFormat::Dot => ("  }", "}\n"),
            GraphFormat::Mermaid => ("  end", ""),
        }
    }

    fn group(self, index: usize, name: &str) -> String {
        match self {
            GraphFormat::Dot => format!("  subgraph cluster_{index} {{\n    label={};", self.quoted(name)),
            GraphFormat::Mermaid => format!("  subgraph s{index} [{}]", self.quoted(name)),
        }
    }

    fn node(self, id: &str, name: &str, state: State) -> String {
        let (note, colour) = match state {
            State::Cached => ("cached", "#d9ead3"),
            State::Computed | State::Stale => ("stale", "#f9cb9c"),
            State::Waiting => ("waiting", "#eeeeee"),
        };
        let label = self.quoted(&format!("{name} ({note})"));
        match self {
            GraphFormat::Dot => format!("    {id} [label={label}, fillcolor=\"{colour}\"];"),
            GraphFormat::Mermaid => format!("    {id}[{label}]\n    style {id} fill:{colour},color:#000"),
        }
    }

    fn edge(self, from: &str, to: &str) -> String {
        match self {
            GraphFormat::Dot => format!("    {from} -> {to};"),
            GraphFormat::Mermaid => format!("    {from} --> {to}"),
        }
    }

    fn quoted(self, text: &str) -> String {
        let escape = |c: char| match self {
            _ if c.is_control() => " ".to_owned(),
            GraphFormat::Dot if c == '"' || c == '\\' => format!("\\{c}"),
            GraphFormat::Dot if c == '&' => "&amp;".to_owned(),
            GraphFormat::Mermaid if "\"#<>&`".contains(c) => format!("#{};", u32::from(c)),
            _ => c.to_string(),
        };
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    }
}
