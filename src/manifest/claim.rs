//! What a property says: a pattern, a value invariant, or how to draw patterns at random.

use super::Origin;
use super::format::{self, CheckerName};
use super::validate::within;
use crate::error::Result;
use crate::model::invariant::Condition;
use crate::model::{Happening, Letter, Pattern, Scope, Selector, Temporal, spelling};
use serde::Serialize;

/// Beside the letters.
pub const KEYS: [&str; 10] =
    ["pattern", "scope", "max", "function", "requires", "ensures", "generate", "count", "screen", "seed"];

#[derive(Clone, Copy, Serialize)]
pub struct Draw {
    pub count: usize,
    pub screen: CheckerName,
    pub seed: Option<u64>,
}

pub(super) fn claim(written: &format::Property, origin: &Origin) -> Result<(Option<Temporal>, Option<Draw>)> {
    let (invariant, draw) = (invariant(written, origin)?, draw(written, origin)?);
    let pattern = pattern(written, invariant.is_none() && draw.is_none(), origin)?;
    match [pattern.is_some(), invariant.is_some(), draw.is_some()].into_iter().filter(|&is_given| is_given).count() {
        0 | 1 => Ok((pattern.or(invariant), draw)),
        _ => Err(origin.error("a property has only one of `pattern`, `function` and `generate`", "write two")),
    }
}

fn invariant(written: &format::Property, origin: &Origin) -> Result<Option<Temporal>> {
    let (function, moment, key, text) = match (&written.function, &written.requires, &written.ensures) {
        (None, None, None) => return Ok(None),
        (Some(function), Some(text), None) => (function, Happening::Call, "requires", text),
        (Some(function), None, Some(text)) => (function, Happening::Return, "ensures", text),
        _ => {
            let problem = "an invariant has a `function`, and one of `requires` and `ensures`";
            return Err(origin.error(problem, "for example: ensures = \"result >= 0\""));
        }
    };
    let help = "compare parameters, `result`, numbers and `NULL`, and join the comparisons by `&&` and `||`";
    let condition = Condition::parse(text).map_err(|problem| origin.key(key).error(problem, help))?;
    Ok(Some(Temporal::invariant(moment, function.trim(), condition)))
}

fn draw(written: &format::Property, origin: &Origin) -> Result<Option<Draw>> {
    let count = match (written.generate, written.count) {
        (None, None) if written.screen.is_none() && written.seed.is_none() => return Ok(None),
        (None, _) => {
            return Err(origin.error("`count`, `screen` and `seed` go with `generate`", "add generate = \"random\""));
        }
        (Some(_), None) => return Err(origin.error("the property has no `count`", "for example: count = 22")),
        (Some(_), Some(count)) => within(origin, "count", count.into(), 1.0, 10_000.0)? as usize,
    };
    // What `paths` proves, no other checker finds violated.
    match written.screen.unwrap_or(written.checker) {
        screen if [CheckerName::Paths, written.checker].contains(&screen) => {
            Ok(Some(Draw { count, screen, seed: written.seed }))
        }
        _ => Err(origin
            .key("screen")
            .error("this checker cannot be the `screen`", "it is `paths` or the property's own `checker`")),
    }
}

fn pattern(written: &format::Property, needs_one: bool, origin: &Origin) -> Result<Option<Temporal>> {
    let given = [&written.p, &written.s, &written.t, &written.z, &written.q, &written.r];
    let Some(pattern) = written.pattern else {
        let is_needed = matches!(written.checker, CheckerName::Paths | CheckerName::Monitor) && needs_one;
        return match is_needed
            || written.scope.is_some()
            || written.max.is_some()
            || given.iter().any(|it| it.is_some())
        {
            true => Err(origin.error("the property has no `pattern`", "for example: pattern = \"response\"")),
            false => Ok(None),
        };
    };
    let (scope, mut events) = (written.scope.unwrap_or(Scope::Globally), Vec::new());
    for (letter, texts) in Letter::ALL.into_iter().zip(given) {
        let (key, is_of_scope) = (letter.key(), matches!(letter, Letter::Q | Letter::R));
        let (noun, name, letters) = if is_of_scope {
            ("scope", spelling(&scope), scope.letters())
        } else {
            ("pattern", spelling(&pattern), pattern.letters())
        };
        let help = match letters {
            [] => "choose another `scope`".to_owned(),
            _ => format!("its letters are {}", Vec::from_iter(letters.iter().map(|it| it.key())).join(", ")),
        };
        let texts = texts.as_ref().map_or(&[][..], format::OneOrMore::as_slice);
        match (letters.contains(&letter), texts.is_empty()) {
            (true, true) => return Err(origin.key(noun).error(format!("the {noun} `{name}` needs `{key}`"), help)),
            (false, false) => return Err(origin.key(key).error(format!("the {noun} `{name}` has no `{key}`"), help)),
            _ => {}
        }
        for (index, text) in texts.iter().enumerate() {
            let refuse = |help| origin.key(key).item(index).error(format!("`{text}` is not an event"), help);
            events.push((letter, Selector::parse(text).map_err(refuse)?));
        }
    }
    if written.max.is_some() && pattern != Pattern::BoundedExistence {
        return Err(origin.key("max").error("only `bounded-existence` has a `max`", ""));
    }
    let max = within(origin, "max", written.max.unwrap_or(2).into(), 0.0, 10_000.0)? as u32;
    Ok(Some(Temporal { pattern, scope, max, events, unless: None }))
}
