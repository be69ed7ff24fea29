//! Which letters of a property each event of a program is, and whether the property's names exist.

use super::automaton::{ANY_CALL, Symbol, symbol};
use super::names::{fits, fits_file, fits_function, fits_object, fits_place};
use super::program::Program;
use crate::model::{Happening, Letter, Pattern, Selector, Temporal};
use crate::syntax::outline::{Event, Role};
use crate::wording::nearest_few;
use std::collections::BTreeSet;

/// Apart from where the event is written.
pub fn selects(selector: &Selector, event: &Event) -> bool {
    match (selector.happening, event) {
        (Happening::Call, Event::Call(names)) | (Happening::Return, Event::Return(names)) => {
            names.iter().any(|name| fits_function(&selector.name, name))
        }
        (Happening::Label, Event::Label(name)) => fits(&selector.name, name),
        (Happening::Read, Event::Read(names)) | (Happening::Write, Event::Write(names)) => {
            names.iter().any(|name| fits_object(&selector.name, name))
        }
        (Happening::Line(wanted), Event::Line(file, line)) => wanted == *line && fits_file(&selector.name, file),
        _ => false,
    }
}

/// What one event is to one property.
#[derive(Default)]
pub struct Meaning<'a> {
    pub anywhere: Symbol,
    /// More letters, for where it is written in a function that fits a pattern.
    pub within: Vec<(&'a str, Symbol)>,
}

impl<'a> Meaning<'a> {
    pub fn of(property: &'a Temporal, event: &Event) -> Meaning<'a> {
        let is_call = matches!(event, Event::Call(names) if !names.is_empty());
        let is_any_call = property.pattern == Pattern::Universality && is_call;
        let mut meaning = Meaning { anywhere: if is_any_call { ANY_CALL } else { 0 }, within: Vec::new() };
        for (letter, selector) in property.events.iter().filter(|(_, selector)| selects(selector, event)) {
            match &selector.within {
                None => meaning.anywhere |= symbol(*letter),
                Some(function) => meaning.within.push((function, symbol(*letter))),
            }
        }
        meaning
    }

    pub fn matters(&self) -> bool {
        self.anywhere != 0 || !self.within.is_empty()
    }

    /// A library that calls back is no function.
    pub fn symbol_in(&self, function: Option<&str>) -> Symbol {
        let applies = |(pattern, _): &&(&str, Symbol)| function.is_some_and(|name| fits_place(pattern, name));
        self.within.iter().filter(applies).fold(self.anywhere, |all, (_, more)| all | more)
    }
}

/// An event as a counterexample marks it: `call lock (p)`. Nothing if it means nothing to the property.
pub fn mark(property: &Temporal, event: &Event, function: Option<&str>) -> Option<String> {
    let all = Meaning::of(property, event).symbol_in(function);
    let is_used = |letter: &&Letter| all & symbol(**letter) != 0;
    let used = property.pattern.letters().iter().chain(property.scope.letters());
    let letters: Vec<&str> = used.filter(is_used).map(|letter| letter.key()).collect();
    let letters = if letters.is_empty() { "not p".to_owned() } else { letters.join(", ") };
    (all != 0).then(|| format!("{event} ({letters})"))
}

/// A name that the program lacks: the problem, and the help.
pub fn undeclared(selector: &Selector, program: &Program) -> Option<(String, String)> {
    let declared = || program.units.iter().map(|unit| &unit.declared);
    let events = || program.units.iter().flat_map(|unit| &unit.events);
    if let Some(missing) = selector.within.as_ref().and_then(|function| undefined(function, program)) {
        return Some(missing);
    }
    let (noun, known): (&str, BTreeSet<&str>) = match selector.happening {
        _ if events().any(|event| selects(selector, event)) => return None,
        Happening::Call | Happening::Return => {
            ("function", declared().flat_map(|it| &it.functions).map(|it| &it[..]).collect())
        }
        Happening::Read | Happening::Write => {
            let accessed = events().flat_map(|event| match event {
                Event::Read(names) | Event::Write(names) => &names[..],
                _ => &[],
            });
            (
                "global variable or field",
                declared().flat_map(|it| &it.objects).chain(accessed).map(|it| &it[..]).collect(),
            )
        }
        Happening::Label => (
            "label",
            events().filter_map(|it| if let Event::Label(name) = it { Some(&name[..]) } else { None }).collect(),
        ),
        Happening::Line(line) => return Some(no_such_line(&selector.name, line, events())),
    };
    // `queue.head` may start at a variable, whose record's fields are declared under another name.
    let is_field =
        |field: &str| known.iter().any(|name| name.rsplit_once(['.', ':']).is_some_and(|it| fits(field, it.1)));
    let mut parts = selector.name.split('.');
    let is_root = |root| known.iter().any(|name| fits_object(root, name));
    let is_path = selector.name.contains('.') && parts.next().is_some_and(is_root) && parts.all(is_field);
    let fits =
        if matches!(selector.happening, Happening::Call | Happening::Return) { fits_function } else { fits_object };
    if is_path || known.iter().any(|name| fits(&selector.name, name)) {
        return None;
    }
    Some((format!("the program declares no {noun} `{}`", selector.name), nearest_help(&selector.name, known)))
}

/// The same for a function that must have a body.
pub fn undefined(pattern: &str, program: &Program) -> Option<(String, String)> {
    let is_projects = |&function: &usize| !matches!(program.role(function), Role::Library | Role::Start);
    let defined: BTreeSet<&str> = program.ids().filter(is_projects).map(|function| program.name(function)).collect();
    let is_missing = !defined.iter().any(|name| fits_function(pattern, name));
    is_missing.then(|| (format!("the program defines no function `{pattern}`"), nearest_help(pattern, defined)))
}

fn nearest_help<'a>(typed: &str, known: BTreeSet<&'a str>) -> String {
    // As many qualifiers as were typed.
    let shortened = |name: &'a str| {
        let separator = if name.contains("::") || typed.contains("::") { "::" } else { "." };
        name.rmatch_indices(separator)
            .nth(typed.matches(separator).count())
            .map_or(name, |(at, _)| &name[at + separator.len()..])
    };
    match &nearest_few(typed, BTreeSet::from_iter(known.into_iter().map(shortened)), 3)[..] {
        [] if typed.contains('<') => "leave out a template's arguments".to_owned(),
        [] if typed.contains("::") => "implicit and defaulted functions have no events".to_owned(),
        [] => "macros and local variables have no events".to_owned(),
        near => format!("did you mean `{}`?", near.join("`, `")),
    }
}

fn no_such_line<'a>(file: &str, line: u32, events: impl Iterator<Item = &'a Event>) -> (String, String) {
    let lines: BTreeSet<(&str, u32)> = events
        .filter_map(|it| if let Event::Line(file, line) = it { Some((&file[..], *line)) } else { None })
        .collect();
    let in_file = lines.iter().filter(|(path, _)| fits_file(file, path)).map(|(_, line)| *line);
    match in_file.min_by_key(|other| other.abs_diff(line)) {
        Some(near) => (format!("no statement starts on line {line} of {file}"), format!("one starts on line {near}")),
        None => (
            format!("the program has no statements in a file `{file}`"),
            nearest_help(file, lines.iter().map(|(path, _)| *path).collect()),
        ),
    }
}
