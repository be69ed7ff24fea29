//! `mutmake doctor`.

use super::Context;
use crate::error::Result;
use crate::manifest::Experiment;
use crate::pipeline::{Health, check_machine};
use serde_json::json;

const TOOL_MISSING: u8 = 3;

pub fn examine(context: &Context) -> Result<u8> {
    let manifest = &context.global.file;
    let experiment = (manifest.exists() || manifest.as_os_str() != crate::manifest::FILE_NAME)
        .then(|| Experiment::load(manifest))
        .transpose();
    let checks = check_machine(experiment.as_ref().ok().and_then(Option::as_ref));
    for check in &checks {
        let mark = match check.health {
            Health::Ok => "ok",
            Health::Limited => "limited",
            Health::Missing => "MISSING",
        };
        context.console.say(format!("{mark:8}{}: {}", check.name, check.detail));
    }
    let ready = checks.iter().all(|check| check.health != Health::Missing);
    context.console.answer(|| json!({ "ready": ready && experiment.is_ok(), "checks": checks }));
    experiment.map(|_| if ready { 0 } else { TOOL_MISSING })
}
