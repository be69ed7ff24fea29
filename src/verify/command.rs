//! Any other analyser, whose verdicts the manifest declares by exit status or by what it prints.

use super::Finding;
use super::tool::{Invocation, Setting, excerpt, printed};
use crate::manifest::Sign;
use crate::model::{Answer, Counterexample};
use crate::sandbox::{Outcome, program_path};

pub fn invoke(setting: &Setting, words: &[String]) -> Invocation {
    let mut invocation = Invocation { words: vec![setting.tool.clone()], ..Invocation::default() };
    for word in &words[1..] {
        match word.as_str() {
            "{sources}" => invocation.add(&setting.units),
            "{cflags}" => invocation.add(&setting.subject.cflags),
            _ => invocation.add([word.replace("{program}", &program_path(&setting.subject.name))]),
        }
    }
    invocation
}

/// The first sign that fits decides.
pub fn read(signs: &[(Answer, Sign)], status: i32, outcome: &Outcome) -> Finding {
    let printed = printed(outcome);
    let fits = |(_, sign): &&(Answer, Sign)| match sign {
        Sign::Status(statuses) => statuses.contains(&status),
        Sign::Output(pattern) => pattern.is_match(&printed),
    };
    match signs.iter().find(fits) {
        Some((Answer::Holds, _)) => Answer::Holds.into(),
        Some((Answer::Unknown, _)) => Finding::unknown("the command says so"),
        Some((Answer::Violated, _)) => Finding::violated(Counterexample {
            violation: format!("the command says so, with exit status {status}"),
            output: excerpt(&printed),
            ..Counterexample::default()
        }),
        None => Finding::refused(format!(
            "exit status {status} and the output match none of `holds`, `violated` and `unknown`\n{}",
            excerpt(&printed)
        )),
    }
}
