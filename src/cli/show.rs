//! `mutmake show`.

use super::args::Scope;
use super::{Context, mutants};
use crate::error::{Error, Result};
use crate::model::{Status, Verdict};
use crate::pipeline::{Comparison, Fate, Inspection};
use crate::sandbox::Outcome;
use crate::text;
use crate::wording::{count, detectors, first_of, shortened};
use serde_json::{Value, json};

pub fn show(context: &Context, scope: &Scope, id: &str, test: Option<&str>) -> Result<u8> {
    let study = context.open(scope, false)?;
    let mut first_error = None;
    for subject in study.subjects(&scope.subjects.names)? {
        match study.inspect(subject, &id.to_lowercase(), test) {
            Ok(None) => {}
            Ok(Some(found)) => {
                context.console.say(describe(&subject.name, &found));
                context.console.answer(|| to_json(&subject.name, &found));
                return Ok(0);
            }
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| Error::Input(format!("there is no mutant `{id}`; `mutmake mutants` lists them"))))
}

fn describe(subject: &str, found: &Inspection) -> String {
    let it = &found.mutant;
    let function = if it.function.is_empty() { String::new() } else { format!(", in {}", it.function) };
    let ending = match (&found.comparison, &found.fate) {
        (Some(comparison), _) => describe_comparison(comparison),
        (_, Some(fate)) => describe_fate(fate),
        _ => "It has no current result; `mutmake run` gives it one if its operator is chosen.".to_owned(),
    };
    format!(
        "{} {} of {subject}, at {}:{}:{}{function}\n\n{}\n{ending}",
        it.id,
        it.operator,
        it.file,
        it.line,
        it.column,
        text::decode(&found.diff).replace("\r\n", "\n")
    )
}

fn describe_fate(fate: &Fate) -> String {
    let reach = count(fate.reached_by, "test");
    let properties =
        fate.killers.iter().filter(|(_, how)| matches!(how, Verdict::Refuted | Verdict::Mended)).count() as u64;
    let killers = detectors(fate.killers.len() as u64 - properties, properties);
    let mut lines = vec![match fate.status {
        Status::Killed if fate.reached_by == 0 => format!("It is killed by {killers}."),
        Status::Killed => format!("It is killed by {killers}, with {reach} reaching it."),
        Status::Survived if fate.reached_by == 0 => "It survived.".to_owned(),
        Status::Survived => format!("It survived, although it is reached by {reach}."),
        Status::Unreached => "It is unreached: no test runs this code.".to_owned(),
        Status::Equivalent => "It is equivalent to the original.".to_owned(),
        Status::Invalid => "It is invalid: it does not build.".to_owned(),
    }];
    let mut ways: Vec<Verdict> = fate.killers.iter().map(|(_, verdict)| *verdict).collect();
    ways.sort_by_key(|way| *way as u8);
    ways.dedup();
    for way in ways {
        let tests: Vec<&String> =
            fate.killers.iter().filter(|(_, verdict)| *verdict == way).map(|(test, _)| test).collect();
        lines.push(format!("  {}: {}", way.describe().trim_start_matches("killed: "), first_of(&tests, 50)));
    }
    if !fate.detours.is_empty() {
        let entered = fate.detours.iter().map(|(function, tests)| format!("{function} ({})", count(*tests, "test")));
        lines.push(format!("Unlike the original, it enters {}.", first_of(&Vec::from_iter(entered), 10)));
    }
    lines.extend(fate.duplicate_of.iter().map(|first| format!("It is a duplicate of {first}.")));
    lines.extend(fate.undecided.iter().map(|(property, reason)| format!("{property} cannot tell: {reason}")));
    lines.extend(fate.counterexamples.iter().map(|(property, found)| format!("\n{property}: {}", found.in_words())));
    lines.join("\n")
}

fn describe_comparison(it: &Comparison) -> String {
    const MOST_LINES: usize = 40;
    let mut lines = vec![format!("{}: {}", it.test, it.verdict.map_or("fails on the original", Verdict::describe))];
    for (name, run) in [("original", &it.original), ("mutant", &it.mutant)] {
        let time = if run.cpu.is_zero() {
            String::new()
        } else {
            format!(", in {:.2} ms of CPU time", run.cpu.as_secs_f64() * 1e3)
        };
        lines.push(format!("\nThe {name} {}{time}.", run.ending));
        for (stream, output) in [("stdout", &run.stdout), ("stderr", &run.stderr)] {
            let text = text::decode(&output.bytes);
            lines.extend(text.lines().take(MOST_LINES).map(|line| format!("  {stream} | {}", shortened(line, 200))));
            let more = text.lines().count().saturating_sub(MOST_LINES);
            lines.extend((more > 0).then(|| format!("  {stream} ... and {}", count(more, "more line"))));
        }
    }
    lines.join("\n")
}

fn to_json(subject: &str, found: &Inspection) -> Value {
    let run = |run: &Outcome| {
        let (stdout, stderr) = (text::decode(&run.stdout.bytes), text::decode(&run.stderr.bytes));
        json!({ "ending": run.ending.to_string(), "cpu_seconds": run.cpu.as_secs_f64(), "stdout": stdout, "stderr": stderr })
    };
    let mut document = mutants::to_json(subject, &found.mutant);
    document["diff"] = json!(text::decode(&found.diff));
    if let Some(fate) = &found.fate {
        document["status"] = json!(fate.status);
        document["duplicate_of"] = json!(fate.duplicate_of);
        document["reached_by"] = json!(fate.reached_by);
        document["detours"] =
            fate.detours.iter().map(|(function, tests)| json!({ "function": function, "tests": tests })).collect();
        document["killers"] = fate.killers.iter().map(|(test, how)| json!({ "test": test, "how": how })).collect();
        document["counterexamples"] =
            fate.counterexamples.iter().map(|(id, found)| json!({ "property": id, "counterexample": found })).collect();
        document["undecided"] =
            fate.undecided.iter().map(|(id, reason)| json!({ "property": id, "reason": reason })).collect();
    }
    if let Some(it) = &found.comparison {
        document["test"] =
            json!({ "id": it.test, "verdict": it.verdict, "original": run(&it.original), "mutant": run(&it.mutant) });
    }
    document
}
