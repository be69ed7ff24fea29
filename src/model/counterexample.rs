//! Counterexamples, and their form in words.

use super::Witness;
use crate::wording::{count, shortened};
use serde::{Deserialize, Serialize};

/// How a program violates a property.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counterexample {
    /// What went wrong, in a line.
    pub violation: String,
    /// Names and values, in the order in which the checker chose them.
    pub inputs: Vec<(String, String)>,
    pub steps: Vec<Step>,
    /// What the checker printed, where it gives no steps.
    pub output: String,
    /// Only a checker's fresh answer has it.
    #[serde(skip)]
    pub witness: Box<Witness>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub file: String,
    pub line: u32,
    /// The line's text.
    pub source: String,
    /// The property's events that happen there, each with its letters.
    pub events: Vec<String>,
}

impl Counterexample {
    /// The violation, and below it the inputs and the path.
    pub fn in_words(&self) -> String {
        const AROUND_EVENTS: usize = 3;
        const SHORT: usize = 40;
        let Counterexample { violation, inputs, steps, output, .. } = self;
        let mut lines = vec![violation.clone()];
        lines.extend(inputs.iter().map(|(name, value)| format!("    input {name} = {}", shortened(value, 200))));
        let place = |step: &Step| format!("{}:{}", step.file, step.line);
        let widest =
            |of: &dyn Fn(&Step) -> String| steps.iter().map(|step| of(step).chars().count()).max().unwrap_or(0);
        let (places, sources) = (widest(&place), widest(&|step| shortened(&step.source, 60)));
        let is_shown = |position: usize| {
            let near = &steps[position.saturating_sub(AROUND_EVENTS)..steps.len().min(position + AROUND_EVENTS + 1)];
            steps.len() <= SHORT
                || position + SHORT / 2 >= steps.len()
                || near.iter().any(|step| !step.events.is_empty())
        };
        for stretch in Vec::from_iter(0..steps.len()).chunk_by(|a, b| !is_shown(*a) && !is_shown(*b)) {
            let step = &steps[stretch[0]];
            let marks =
                if step.events.is_empty() { String::new() } else { format!("  ← {}", step.events.join(", ")) };
            lines.push(match stretch.len() {
                1 => format!("    {:places$}  {:sources$}{marks}", place(step), shortened(&step.source, 60))
                    .trim_end()
                    .to_owned(),
                more => format!("    ... {}", count(more, "line")),
            });
        }
        lines.extend(output.lines().map(|line| format!("    | {line}")));
        lines.join("\n")
    }
}
