//! `mutmake show`.

use super::args::Scope;
use super::console::complain;
use super::{Context, mutants};
use crate::error::{Doing, Error, Result};
use crate::manifest::Subject;
use crate::model::{Status, Verdict};
use crate::pipeline::{Comparison, Fate, Inspection, Options, Study};
use crate::sandbox::Outcome;
use crate::suite::as_line;
use crate::text;
use crate::wording::{count, detectors, first_of, shortened};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub fn show(context: &Context, scope: &Scope, id: &str, test: Option<&str>) -> Result<u8> {
    let inspect = |study: Study, id: &str| search(&study, scope, id, |subject, id| study.inspect(subject, id, test));
    let (subject, mut found) = inspect(context.open(scope, false)?, id)?;
    // A narrowed run may have decided this mutant although not all, or only up to its first kill.
    for first_kill in [false, true] {
        let alone = |options: &mut Options| {
            (options.narrowing.only, options.narrowing.first_kill) = (Some(found.mutant.id.clone()), first_kill);
        };
        if test.is_none() && found.fate.is_none() {
            found.fate = inspect(context.open_with(scope, alone)?, &found.mutant.id)?.1.fate;
        }
    }
    context.console.say(describe(&subject, &found));
    context.console.answer(|| to_json(&subject, &found));
    Ok(0)
}

pub fn patch(context: &Context, scope: &Scope, id: &str) -> Result<u8> {
    let (study, here) = (context.open(scope, false)?, std::env::current_dir().doing(|| "find the current folder")?);
    let (_, (folder, patch)) = search(&study, scope, id, |subject, id| study.patch(subject, id, &here))?;
    if folder != here {
        complain(&format!("the patch applies in {}", folder.display()));
    }
    match str::from_utf8(&patch) {
        _ if !context.console.json => context.console.print(&patch),
        Ok(text) => context.console.answer(|| json!({ "patch": text })),
        Err(_) => context.console.answer(|| json!({ "patch_base64": BASE64_STANDARD.encode(&patch) })),
    }
    Ok(0)
}

/// The first subject that has the mutant, by its name, and what `look` finds there.
fn search<T>(
    study: &Study,
    scope: &Scope,
    id: &str,
    look: impl Fn(&Subject, &str) -> Result<Option<T>>,
) -> Result<(String, T)> {
    let mut first_error = None;
    for subject in study.subjects(&scope.subjects.names)? {
        match look(subject, &id.to_lowercase()) {
            Ok(None) => {}
            Ok(Some(found)) => return Ok((subject.name.clone(), found)),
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
        Status::Killed if fate.is_partial => format!("It is killed by {killers} at least; not all were tried."),
        Status::Killed if fate.reached_by == 0 => format!("It is killed by {killers}."),
        Status::Killed => format!("It is killed by {killers}, with {reach} reaching it."),
        Status::Survived if fate.reached_by == 0 => "It survived.".to_owned(),
        Status::Survived => format!("It survived, although it is reached by {reach}."),
        Status::Unreached => "It is unreached: no test runs this code.".to_owned(),
        Status::Equivalent => "It is equivalent to the original.".to_owned(),
        Status::Ignored => return "It is ignored, by the manifest or a comment.".to_owned(),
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
    let quoted = |label: &str, bytes: &[u8]| {
        let text = text::decode(bytes);
        let shown = text.lines().take(MOST_LINES).map(|line| format!("  {label} | {}", shortened(line, 200)));
        let more = text.lines().count().saturating_sub(MOST_LINES);
        Vec::from_iter(shown.chain((more > 0).then(|| format!("  {label} ... and {}", count(more, "more line")))))
    };
    let arguments = it.arguments.iter().filter(|words| !words.is_empty());
    lines.extend(arguments.map(|words| format!("  arguments: {}", shortened(&as_line(words), 2000))));
    lines.extend(it.input.iter().flat_map(|input| quoted("stdin", input)));
    for (name, run) in [("original", &it.original), ("mutant", &it.mutant)] {
        let time = if run.cpu.is_zero() {
            String::new()
        } else {
            format!(", in {:.2} ms of CPU time", run.cpu.as_secs_f64() * 1e3)
        };
        lines.push(format!("\nThe {name} {}{time}.", run.ending));
        lines.extend([quoted("stdout", &run.stdout.bytes), quoted("stderr", &run.stderr.bytes)].concat());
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
        document["reaching_tests"] = json!(fate.reached_by);
        document["detours"] =
            fate.detours.iter().map(|(function, tests)| json!({ "function": function, "tests": tests })).collect();
        document["killers"] =
            fate.killers.iter().map(|(test, how)| json!({ "detector": test, "verdict": how })).collect();
        document["counterexamples"] =
            fate.counterexamples.iter().map(|(id, found)| json!({ "property": id, "counterexample": found })).collect();
        document["undecided"] =
            fate.undecided.iter().map(|(id, reason)| json!({ "property": id, "reason": reason })).collect();
    }
    if let Some(it) = &found.comparison {
        document["test"] =
            json!({ "id": it.test, "verdict": it.verdict, "original": run(&it.original), "mutant": run(&it.mutant) });
        let arguments = it.arguments.as_ref().map(|words| Vec::from_iter(words.iter().map(|word| text::decode(word))));
        document["test"]["arguments"] = json!(arguments);
        document["test"]["stdin"] = json!(it.input.as_ref().map(|input| text::decode(input)));
    }
    document
}
