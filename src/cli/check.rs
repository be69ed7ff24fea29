//! `mutmake check`.

use super::Context;
use super::args::Scope;
use super::console::complain;
use crate::error::{Error, Result};
use crate::manifest::{Property, Subject};
use crate::model::{Answer, spelling};
use crate::pipeline::Checkup;
use crate::wording::did_you_mean;
use serde_json::json;

pub fn check(context: &Context, scope: &Scope, name: Option<&str>) -> Result<u8> {
    let study = context.open(scope, true)?;
    let is_chosen =
        |it: &&Property| name.is_none_or(|name| [&it.id(), &it.name, &it.set].iter().any(|own| *own == name));
    let all =
        || study.subjects(&scope.subjects.names).map(|subjects| subjects.into_iter().flat_map(|it| &it.properties));
    if !all()?.any(|property| is_chosen(&property)) {
        return Err(Error::Input(match name {
            Some(name) => format!("there is no property `{name}`{}", did_you_mean(name, all()?.map(|it| &it.name))),
            None => "there are no properties; add a [[subject.properties]] table".to_owned(),
        }));
    }
    let outcomes = context.for_each_subject(&study, scope, |subject: &Subject| {
        let chosen: Vec<&Property> = subject.properties.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            return Ok(Checkup { properties: Vec::new(), warnings: Vec::new() });
        }
        let checkup = study.check(subject, &chosen)?;
        checkup.warnings.iter().for_each(|warning| complain(&format!("warning: {}: {warning}", subject.name)));
        for it in &checkup.properties {
            let reason = it.reason.as_ref().map_or_else(String::new, |reason| format!(": {reason}"));
            let drawn = it.drawn.as_ref().map_or_else(String::new, |claim| format!(" ({claim})"));
            let path = it.counterexample.as_ref().map_or_else(String::new, |found| format!(": {}\n", found.in_words()));
            context.console.say(format!(
                "{}: {}{drawn} {}{reason}{path}",
                subject.name,
                it.id,
                if it.verdict == Answer::Holds { "holds".to_owned() } else { format!("is {}", spelling(&it.verdict)) }
            ));
        }
        Ok(checkup)
    })?;
    let all_hold = outcomes.successes().flat_map(|(_, it)| &it.properties).all(|it| it.verdict == Answer::Holds);
    context.console.answer(|| json!({ "holds": all_hold, "subjects": outcomes.to_json(|checkup| json!(checkup)) }));
    Ok(outcomes.exit_status(!all_hold))
}
