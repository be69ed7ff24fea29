//! Temporal properties: the patterns and scopes of Dwyer, Avrunin and Corbett, over a run's events.

use super::invariant::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

const DEFAULT_MAX: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    Absence,
    Existence,
    BoundedExistence,
    Universality,
    Precedence,
    Response,
    #[serde(rename = "precedence-chain-2-1")]
    PrecedenceChain21,
    #[serde(rename = "precedence-chain-1-2")]
    PrecedenceChain12,
    #[serde(rename = "response-chain-2-1")]
    ResponseChain21,
    #[serde(rename = "response-chain-1-2")]
    ResponseChain12,
    ConstrainedChain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Globally,
    Before,
    After,
    Between,
    AfterUntil,
}

/// A role that events play in a property.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Letter {
    P,
    S,
    T,
    Z,
    Q,
    R,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Temporal {
    pub pattern: Pattern,
    pub scope: Scope,
    /// How many P `bounded-existence` allows.
    pub max: u32,
    pub events: Vec<(Letter, Selector)>,
    /// Makes it a value invariant: the absence of a function's call or return at which this is false.
    pub unless: Option<Condition>,
}

/// What the results call a property's pattern.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Invariant,
    #[serde(untagged)]
    Temporal(Pattern),
}

/// An event as a property names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selector {
    pub happening: Happening,
    /// With `*` for any text. Of a line, its file.
    pub name: String,
    /// The function in which it must be written.
    pub within: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Happening {
    Call,
    Return,
    Read,
    Write,
    Label,
    Line(u32),
}

/// What a checker says of one version of a program.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Holds,
    Violated,
    Unknown,
}

impl Temporal {
    /// With an event for each of the pattern's letters, and then for each of the scope's.
    pub fn of(pattern: Pattern, scope: Scope, events: impl IntoIterator<Item = Selector>) -> Temporal {
        let letters = pattern.letters().iter().chain(scope.letters()).copied();
        Temporal { pattern, scope, max: DEFAULT_MAX, events: letters.zip(events).collect(), unless: None }
    }

    /// `moment` is a call or a return.
    pub fn invariant(moment: Happening, function: &str, condition: Condition) -> Temporal {
        let event = Selector { happening: moment, name: function.to_owned(), within: None };
        Temporal { unless: Some(condition), ..Temporal::of(Pattern::Absence, Scope::Globally, [event]) }
    }

    /// Of an invariant: its function, its key in the manifest, and its condition.
    pub fn contract(&self) -> Option<(&str, &'static str, &Condition)> {
        let (Selector { happening, name, .. }, condition) = (&self.events.first()?.1, self.unless.as_ref()?);
        Some((name, if *happening == Happening::Call { "requires" } else { "ensures" }, condition))
    }

    pub fn form(&self) -> Form {
        if self.unless.is_some() { Form::Invariant } else { Form::Temporal(self.pattern) }
    }
}

impl fmt::Display for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((function, key, condition)) = self.contract() {
            return write!(f, "{function} {key} {condition}");
        }
        write!(f, "{}, {}", spelling(&self.pattern), spelling(&self.scope))?;
        if self.pattern == Pattern::BoundedExistence {
            write!(f, ", max = {}", self.max)?;
        }
        self.events.chunk_by(|a, b| a.0 == b.0).try_for_each(|same| {
            write!(f, ", {} = {}", same[0].0.key(), Vec::from_iter(same.iter().map(|it| it.1.to_string())).join(" or "))
        })
    }
}

impl Pattern {
    pub const ALL: [Pattern; 11] = {
        use Pattern::*;
        [
            Absence,
            Existence,
            BoundedExistence,
            Universality,
            Precedence,
            Response,
            PrecedenceChain21,
            PrecedenceChain12,
            ResponseChain21,
            ResponseChain12,
            ConstrainedChain,
        ]
    };

    pub fn letters(self) -> &'static [Letter] {
        use {Letter::*, Pattern::*};
        match self {
            Absence | Existence | BoundedExistence | Universality => &[P],
            Precedence | Response => &[P, S],
            PrecedenceChain21 | PrecedenceChain12 | ResponseChain21 | ResponseChain12 => &[P, S, T],
            ConstrainedChain => &[P, S, T, Z],
        }
    }
}

impl Scope {
    pub const ALL: [Scope; 5] = [Scope::Globally, Scope::Before, Scope::After, Scope::Between, Scope::AfterUntil];

    pub fn letters(self) -> &'static [Letter] {
        match self {
            Scope::Globally => &[],
            Scope::Before => &[Letter::R],
            Scope::After => &[Letter::Q],
            Scope::Between | Scope::AfterUntil => &[Letter::Q, Letter::R],
        }
    }
}

impl Letter {
    pub const ALL: [Letter; 6] = [Letter::P, Letter::S, Letter::T, Letter::Z, Letter::Q, Letter::R];

    /// Its key in the manifest.
    pub fn key(self) -> &'static str {
        ["p", "s", "t", "z", "q", "r"][self as usize]
    }
}

impl Selector {
    pub fn parse(text: &str) -> Result<Selector, String> {
        const VERBS: [&str; 6] = ["call", "return", "read", "write", "label", "line"];
        let (verb, name, within) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["line", _, ..] if let Some((file, line)) = text.trim()[4..].rsplit_once(':') => {
                let line = line.trim().parse().map_err(|_| format!("`{line}` is not a line's number"))?;
                return Ok(Selector { happening: Happening::Line(line), name: file.trim().to_owned(), within: None });
            }
            [verb, ref words @ ..] if let Some((name, within)) = names_in(words) => (verb, name, within),
            _ => return Err("write it as `call f`, `call f in g`, `write v` or `line file.c:42`".to_owned()),
        };
        let happening = match verb {
            "call" => Happening::Call,
            "return" => Happening::Return,
            "read" => Happening::Read,
            "write" => Happening::Write,
            "label" => Happening::Label,
            "line" => return Err("write it as `line file.c:42`".to_owned()),
            _ => return Err(format!("it must start with one of {}", VERBS.join(", "))),
        };
        let is_object = matches!(happening, Happening::Read | Happening::Write);
        Ok(Selector { happening, name: if is_object { name.replace("->", ".") } else { name }, within })
    }
}

/// What an event names, and the function after its `in`. Only an operator's name has several words.
fn names_in(words: &[&str]) -> Option<(String, Option<String>)> {
    let name = |words: &[&str]| {
        let name = function_name(&words.join(" "));
        let is_one = words.len() == 1
            || words.first().is_some_and(|it| it.rsplit(':').next().is_some_and(|it| it.starts_with("operator")));
        is_one.then(|| name.strip_suffix("()").filter(|it| !it.ends_with("operator")).unwrap_or(&name).to_owned())
    };
    match words.iter().skip(1).position(|&word| word == "in") {
        Some(before) => Some((name(&words[..=before])?, Some(name(&words[before + 2..])?))),
        None => Some((name(words)?, None)),
    }
}

/// With blanks only between words, as in `operator new[]`.
pub fn function_name(written: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    written.split_whitespace().fold(String::new(), |name, word| {
        let gap = if name.ends_with(is_word) && word.starts_with(is_word) { " " } else { "" };
        name + gap + word
    })
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.happening {
            Happening::Line(line) => write!(f, "line {}:{line}", self.name),
            other => write!(f, "{} {}", format!("{other:?}").to_lowercase(), self.name),
        }?;
        self.within.iter().try_for_each(|function| write!(f, " in {function}"))
    }
}

/// A unit variant as the manifest and the results spell it.
pub fn spelling(variant: &impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}
