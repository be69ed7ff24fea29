//! Properties: their automata, and one file or folder a checker.

pub mod automaton;
pub mod cbmc;
pub mod command;
mod events;
mod formulas;
pub mod frama_c;
pub mod java;
pub mod jbmc;
pub mod monitor;
mod names;
pub mod paths;
mod program;
pub mod spin;
mod tool;
pub mod values;
mod weave;

pub use events::{selects, undeclared, undefined};
pub use program::Program;
pub use tool::{Invocation, Setting, judge, tool_of};
pub use weave::{Numbering, Typing, weave};

use crate::model::{Answer, Counterexample, Pattern, Temporal};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Of one counterexample.
pub const MOST_STEPS: usize = 1000;

/// What a checker found out about one version of a program.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub answer: Answer,
    /// Zero where no checker had to run.
    pub cpu: Duration,
    pub detail: Option<Box<Detail>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Detail {
    Counterexample(Counterexample),
    /// The test under which a monitor saw the violation.
    Test(String),
    /// The checker finished and cannot tell, for this reason.
    Unknown(String),
    /// It crashed or met a limit, so another try may do better.
    CutShort(String),
    /// It would not take its input, or said nothing that we know.
    Refused(String),
}

impl From<Answer> for Finding {
    fn from(answer: Answer) -> Finding {
        Finding { answer, cpu: Duration::ZERO, detail: None }
    }
}

impl Finding {
    pub fn with(answer: Answer, detail: Detail) -> Finding {
        Finding { detail: Some(Box::new(detail)), ..answer.into() }
    }

    pub fn violated(counterexample: Counterexample) -> Finding {
        Finding::with(Answer::Violated, Detail::Counterexample(counterexample))
    }

    pub fn unknown(reason: impl Into<String>) -> Finding {
        Finding::with(Answer::Unknown, Detail::Unknown(reason.into()))
    }

    pub fn cut_short(reason: impl Into<String>) -> Finding {
        Finding::with(Answer::Unknown, Detail::CutShort(reason.into()))
    }

    pub fn refused(reason: impl Into<String>) -> Finding {
        Finding::with(Answer::Unknown, Detail::Refused(reason.into()))
    }

    pub fn is_cut_short(&self) -> bool {
        matches!(self.detail.as_deref(), Some(Detail::CutShort(_)))
    }

    /// Why it is unknown.
    pub fn reason(&self) -> Option<&str> {
        match self.detail.as_deref()? {
            Detail::Unknown(reason) | Detail::CutShort(reason) | Detail::Refused(reason) => Some(reason),
            _ => None,
        }
    }
}

/// `at_end`: it is the end of the run that settles it.
fn violation_in_words(property: &Temporal, at_end: bool) -> String {
    if let Some((function, key, condition)) = property.contract() {
        let moment = if key == "ensures" { "returns" } else { "is called" };
        return format!("`{condition}` is false when {function} {moment}");
    }
    let rule = match property.pattern {
        Pattern::Absence => "p occurs".to_owned(),
        Pattern::Existence => "p does not occur".to_owned(),
        Pattern::BoundedExistence => format!("p occurs more than {}", crate::wording::count(property.max, "time")),
        Pattern::Universality => "a call is not p".to_owned(),
        Pattern::Precedence => "a p has no earlier s".to_owned(),
        Pattern::Response => "a p has no later s".to_owned(),
        Pattern::PrecedenceChain21 => "a p has no earlier s and then t".to_owned(),
        Pattern::PrecedenceChain12 => "an s and then t have no earlier p".to_owned(),
        Pattern::ResponseChain21 => "an s and then t have no later p".to_owned(),
        Pattern::ResponseChain12 => "a p has no later s and then t".to_owned(),
        Pattern::ConstrainedChain => "a p has no later s and then t without z between them".to_owned(),
    };
    if at_end { format!("the run ends, and {rule}") } else { rule }
}
