//! `mutmake mutants`.

use super::Context;
use super::args::Scope;
use super::console::complain;
use crate::error::Result;
use crate::model::{Edit, Mutant};
use crate::text;
use crate::wording::{count, shortened};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub fn list(context: &Context, scope: &Scope) -> Result<u8> {
    let study = context.open(scope, false)?;
    let outcomes = context.for_each_subject(&study, scope, |subject| {
        let (mutants, extent, warnings) = study.mutants(subject)?;
        warnings.iter().for_each(|warning| complain(&format!("warning: {}: {warning}", subject.name)));
        for mutant in &mutants {
            match context.console.json {
                true => context.console.answer(|| to_json(&subject.name, mutant)),
                false => context.console.say(one_line(mutant)),
            }
        }
        complain(&format!(
            "{}: {}",
            subject.name,
            if mutants.is_empty() { "no mutants".to_owned() } else { count(mutants.len(), "mutant") }
        ));
        extent.in_words().iter().for_each(|remark| complain(&format!("  {remark}")));
        Ok(())
    })?;
    Ok(outcomes.exit_status(false))
}

pub fn one_line(it: &Mutant) -> String {
    format!(
        "{} {} {}:{}:{}  {} → {}",
        it.id,
        it.operator,
        it.file,
        it.line,
        it.column,
        shortened(&it.original, 60),
        shortened(&it.replacement, 80)
    )
}

pub fn to_json(subject: &str, mutant: &Mutant) -> Value {
    let edit = |(file, Edit { span, text }): &(bstr::BString, Edit)| match str::from_utf8(text) {
        Ok(text) => json!({ "file": text::decode(file), "start": span.start, "end": span.end, "text": text }),
        Err(_) => {
            json!({ "file": text::decode(file), "start": span.start, "end": span.end, "text_base64": BASE64_STANDARD.encode(text) })
        }
    };
    json!({
        "id": mutant.id,
        "subject": subject,
        "operator": mutant.operator.to_string(),
        "file": text::decode(&mutant.file),
        "line": mutant.line,
        "column": mutant.column,
        "function": mutant.function,
        "original": mutant.original,
        "replacement": mutant.replacement,
        "edits": mutant.edits.iter().map(edit).collect::<Vec<_>>(),
    })
}
