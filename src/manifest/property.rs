//! A subject's properties, checked.

use super::claim::{self, Draw};
use super::files::from_dir;
use super::format::{self, Alarms, Analysis, CheckerName, WrittenSign};
use super::validate::{check_name, refuse_nul, within};
use super::{Origin, Subject};
use crate::digest::Digest;
use crate::error::Result;
use crate::model::{Answer, Check, Letter, Pattern, Scope, Temporal, spelling};
use bstr::BString;
use serde::Serialize;
use std::time::Duration;

#[derive(Clone, Serialize)]
pub struct Property {
    pub name: String,
    pub set: String,
    pub checker: Checker,
    pub temporal: Option<Temporal>,
    /// It stands for random properties, which are checked as it says.
    pub draw: Option<Draw>,
    pub entry: Option<String>,
    /// From the subject's `dir`.
    pub harness: Option<BString>,
    /// More arguments for the checker.
    pub flags: Vec<String>,
    pub timeout: Duration,
    pub memory_bytes: u64,
    /// How many checks of it may run at once.
    #[serde(skip)]
    pub jobs: Option<usize>,
    /// The keys that say how it is checked, as they were written.
    #[serde(skip)]
    settings: Vec<(String, toml::Value)>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Serialize)]
pub enum Checker {
    Paths,
    Monitor,
    Cbmc {
        unwind: Option<u32>,
        checks: bool,
    },
    Jbmc {
        unwind: Option<u32>,
    },
    FramaC {
        analysis: Analysis,
        alarms: Alarms,
    },
    Spin {
        model: BString,
        claim: Option<String>,
        depth: u32,
    },
    /// The signs are in the order in which they are tried.
    Command {
        words: Vec<String>,
        signs: Vec<(Answer, Sign)>,
    },
}

#[derive(Clone, Serialize)]
pub enum Sign {
    Status(Vec<i32>),
    Output(#[serde(serialize_with = "as_text")] regex::Regex),
}

fn as_text<S: serde::Serializer>(pattern: &regex::Regex, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(pattern.as_str())
}

impl Property {
    pub fn id(&self) -> String {
        format!("{}/{}", self.set, self.name)
    }

    pub fn entry(&self) -> &str {
        self.entry.as_deref().unwrap_or("main")
    }

    /// Of what it says, whatever its name and its limits.
    pub fn definition(&self) -> Digest {
        Digest::of(&(&self.checker, &self.temporal, &self.entry, &self.harness, &self.flags))
    }

    /// Another that is checked in the same way.
    pub fn claiming(&self, name: String, temporal: Temporal) -> Property {
        Property { name, temporal: Some(temporal), draw: None, ..self.clone() }
    }

    /// Of one that stands for random properties: itself under the checker that decides which of them are kept.
    pub fn screen(&self) -> Option<Property> {
        let checker = match self.draw?.screen {
            CheckerName::Paths => Checker::Paths,
            _ => self.checker.clone(),
        };
        Some(Property { checker, ..self.clone() })
    }

    pub fn needs_tests(&self) -> bool {
        matches!(self.checker, Checker::Monitor)
    }

    /// What a manifest would say for it.
    pub fn keys(&self) -> Vec<(String, toml::Value)> {
        let text = |key: &str, text: &str| (key.to_owned(), toml::Value::from(text));
        let mut keys = vec![text("name", &self.name), text("set", &self.set), text("checker", self.checker.name())];
        if let Some((function, key, condition)) = self.temporal.as_ref().and_then(Temporal::contract) {
            keys.extend([text("function", function), text(key, &condition.to_string())]);
        } else if let Some(Temporal { pattern, scope, max, events, .. }) = &self.temporal {
            keys.push(text("pattern", &spelling(pattern)));
            keys.extend((*scope != Scope::Globally).then(|| text("scope", &spelling(scope))));
            keys.extend((*pattern == Pattern::BoundedExistence).then(|| ("max".to_owned(), (*max).into())));
            keys.extend(events.chunk_by(|a, b| a.0 == b.0).map(|same| match same {
                [(letter, only)] => text(letter.key(), &only.to_string()),
                _ => (same[0].0.key().to_owned(), Vec::from_iter(same.iter().map(|it| it.1.to_string())).into()),
            }));
        }
        [keys, self.settings.clone()].concat()
    }

    pub fn check(&self) -> Check {
        let claim = self.temporal.as_ref().map(|it| Digest::of(&(it, self.entry(), &self.harness)).short());
        Check { checker: self.checker.name().to_owned(), claim }
    }

    /// Whether its checker runs the built program.
    pub fn needs_program(&self) -> bool {
        matches!(&self.checker, Checker::Command { words, .. } if words.iter().any(|word| word.contains("{program}")))
    }

    /// The files that it names, each with its key.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &BString)> {
        let model = if let Checker::Spin { model, .. } = &self.checker { Some(("model", model)) } else { None };
        self.harness.iter().map(|harness| ("harness", harness)).chain(model)
    }
}

impl Checker {
    pub fn name(&self) -> &'static str {
        match self {
            Checker::Paths => "paths",
            Checker::Monitor => "monitor",
            Checker::Cbmc { .. } => "cbmc",
            Checker::Jbmc { .. } => "jbmc",
            Checker::FramaC { .. } => "frama-c",
            Checker::Spin { .. } => "spin",
            Checker::Command { .. } => "command",
        }
    }
}

pub(super) fn property(written: format::Property, subject: &Subject, origin: Origin) -> Result<Property> {
    refuse_foreign_keys(&written, &origin)?;
    let own_set = || if written.generate.is_some() { written.name.clone() } else { spelling(&written.checker) };
    let set = written.set.clone().unwrap_or_else(own_set);
    check_name(&set, [].iter(), "set", &origin.key("set"))?;
    let taken = subject.properties.iter().filter(|other| other.set == set).map(|other| &other.name);
    check_name(&written.name, taken, "property", &origin.key("name"))?;
    let texts = written.flags.iter().flatten().chain(&written.entry).chain(&written.claim).chain(&written.harness);
    refuse_nul(texts.chain(&written.model).chain(written.command.iter().flatten()), &origin)?;
    let (temporal, draw) = claim::claim(&written, &origin)?;
    Ok(Property {
        checker: checker(&written, subject, &origin)?,
        settings: settings(&written),
        harness: written.harness.map(|path| from_dir(&subject.dir, &path)),
        flags: written.flags.unwrap_or_default(),
        timeout: Duration::from_secs_f64(within(&origin, "timeout", written.timeout.unwrap_or(60.0), 0.1, 1e6)?),
        memory_bytes: (within(&origin, "memory_mb", written.memory_mb.unwrap_or(4096) as f64, 1.0, 1e7)? as u64) << 20,
        jobs: written
            .jobs
            .map(|jobs| within(&origin, "jobs", jobs.into(), 1.0, 1024.0).map(|it| it as usize))
            .transpose()?,
        name: written.name,
        entry: written.entry,
        set,
        temporal,
        draw,
        origin,
    })
}

fn settings(written: &format::Property) -> Vec<(String, toml::Value)> {
    let others = [&["name", "set", "checker"][..], &claim::KEYS, &Letter::ALL.map(Letter::key)].concat();
    let serde_json::Value::Object(keys) = serde_json::json!(written) else { return Vec::new() };

    let settings = keys.into_iter().filter(|(key, _)| !others.contains(&key.as_str()));
    settings.filter_map(|(key, value)| Some((key, serde_json::from_value(value).ok()?))).collect()
}

fn refuse_foreign_keys(written: &format::Property, origin: &Origin) -> Result<()> {
    use CheckerName::*;
    let keys: [(&'static str, bool, &[CheckerName]); 19] = [
        ("function", written.function.is_some(), &[Monitor, Cbmc]),
        ("generate", written.generate.is_some(), &[Paths, Monitor, Cbmc, Jbmc]),
        ("pattern", written.pattern.is_some(), &[Paths, Monitor, Cbmc, Jbmc]),
        ("entry", written.entry.is_some(), &[Paths, Monitor, Cbmc, Jbmc, FramaC]),
        ("harness", written.harness.is_some(), &[Paths, Cbmc, Jbmc, FramaC]),
        ("flags", written.flags.is_some(), &[Cbmc, Jbmc, FramaC, Spin]),
        ("unwind", written.unwind.is_some(), &[Cbmc, Jbmc]),
        ("checks", written.checks.is_some(), &[Cbmc]),
        ("analysis", written.analysis.is_some(), &[FramaC]),
        ("alarms", written.alarms.is_some(), &[FramaC]),
        ("model", written.model.is_some(), &[Spin]),
        ("claim", written.claim.is_some(), &[Spin]),
        ("depth", written.depth.is_some(), &[Spin]),
        ("command", written.command.is_some(), &[Command]),
        ("holds", written.holds.is_some(), &[Command]),
        ("violated", written.violated.is_some(), &[Command]),
        ("unknown", written.unknown.is_some(), &[Command]),
        ("timeout", written.timeout.is_some(), &[Paths, Cbmc, Jbmc, FramaC, Spin, Command]),
        ("memory_mb", written.memory_mb.is_some(), &[Paths, Cbmc, Jbmc, FramaC, Spin, Command]),
    ];
    match keys.into_iter().find(|(_, is_given, users)| *is_given && !users.contains(&written.checker)) {
        None => Ok(()),
        Some((key, _, users)) => Err(origin.key(key).error(
            format!("the checker `{}` takes no `{key}`", spelling(&written.checker)),
            format!("it is a key of {}", Vec::from_iter(users.iter().map(spelling)).join(", ")),
        )),
    }
}

fn checker(written: &format::Property, subject: &Subject, origin: &Origin) -> Result<Checker> {
    let missing = |key: &str, example: &str| {
        origin.error(format!("the property has no `{key}`"), format!("for example: {key} = {example}"))
    };
    let unwind = written.unwind.map(|it| within(origin, "unwind", it.into(), 1.0, 1e9).map(|_| it)).transpose()?;
    let has_claim = written.pattern.is_some() || written.function.is_some() || written.generate.is_some();
    Ok(match written.checker {
        CheckerName::Cbmc | CheckerName::FramaC | CheckerName::Spin if subject.java.is_some() => {
            return Err(origin.key("checker").error("this checker reads no Java", "Java's model checker is `jbmc`"));
        }
        CheckerName::Jbmc if subject.java.is_none() => {
            return Err(origin.key("checker").error("`jbmc` reads only Java", "for C there is `cbmc`"));
        }
        CheckerName::Jbmc => Checker::Jbmc { unwind },
        CheckerName::Paths => Checker::Paths,
        CheckerName::Monitor => Checker::Monitor,
        CheckerName::Cbmc => Checker::Cbmc { unwind, checks: written.checks.unwrap_or(!has_claim) },
        CheckerName::FramaC => Checker::FramaC {
            analysis: written.analysis.unwrap_or(Analysis::Eva),
            alarms: written.alarms.unwrap_or(Alarms::Unknown),
        },
        CheckerName::Spin => Checker::Spin {
            model: from_dir(&subject.dir, written.model.as_ref().ok_or_else(|| missing("model", "\"model.pml\""))?),
            claim: written.claim.clone(),
            depth: within(origin, "depth", written.depth.unwrap_or(10_000).into(), 1.0, 1e9)? as u32,
        },
        CheckerName::Command => {
            let words = written.command.clone().filter(|words| !words.is_empty());
            let words = words.ok_or_else(|| missing("command", "[\"cppcheck\", \"{sources}\"]"))?;
            written.holds.as_ref().ok_or_else(|| missing("holds", "0"))?;
            written.violated.as_ref().ok_or_else(|| missing("violated", "1"))?;
            Checker::Command { words, signs: signs(written, origin)? }
        }
    })
}

/// Doubt comes before either verdict, and a violation before none.
fn signs(written: &format::Property, origin: &Origin) -> Result<Vec<(Answer, Sign)>> {
    let given = [
        ("unknown", Answer::Unknown, &written.unknown),
        ("violated", Answer::Violated, &written.violated),
        ("holds", Answer::Holds, &written.holds),
    ];
    let (mut signs, mut taken) = (Vec::new(), Vec::new());
    for (key, answer, sign) in given {
        signs.extend(match sign {
            None => None,
            Some(WrittenSign::Output(pattern)) => {
                let pattern = regex::RegexBuilder::new(pattern).multi_line(true).build();
                let pattern = pattern
                    .map_err(|cause| origin.key(key).error("this is not a regular expression", cause.to_string()))?;
                Some((answer, Sign::Output(pattern)))
            }
            Some(WrittenSign::Status(statuses)) => {
                if let Some(twice) = statuses.as_slice().iter().find(|status| taken.contains(*status)) {
                    return Err(origin.key(key).error(format!("exit status {twice} stands for two verdicts"), ""));
                }
                taken.extend(statuses.as_slice());
                Some((answer, Sign::Status(statuses.as_slice().to_vec())))
            }
        });
    }
    Ok(signs)
}
