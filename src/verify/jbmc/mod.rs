//! JBMC: a Java program's assertions and safety, or a pattern woven in as assertions, within a bound.
//!
//! It has no models of the JDK, and would take any result for possible. So each use of one is made a failure of its own.

mod report;

pub use report::read;

use super::formulas::Formulas;
use super::java::{Hierarchy, Reporting, is_exception, report_events};
use super::names::is_entry;
use super::tool::{Invocation, Setting};
use super::{Numbering, cbmc};
use crate::compile::java::Class;
use crate::compile::java::bytecode::{Body, Error, Insertions, Member, rewrite, text};
use crate::manifest::Property;
use ristretto_classfile::attributes::Attribute;
use ristretto_classfile::attributes::Instruction::*;
use std::collections::BTreeSet;

pub const PATTERN_FILE: &str = "Pattern.java";
const PATTERN: &str = "mutmake/Pattern";
/// None of these is a kind of another, or of what the JVM throws by itself.
const UNRELATED: [&str; 7] = [
    "java/lang/AssertionError",
    "java/lang/IllegalArgumentException",
    "java/lang/IllegalStateException",
    "java/lang/InterruptedException",
    "java/lang/UnsupportedOperationException",
    "java/util/NoSuchElementException",
    "java/io/IOException",
];

/// What reading JBMC's answer needs to know of the classes that it was given.
pub struct Given {
    pub classes: Vec<Class>,
    /// As JBMC names it.
    entry: String,
    parameters: Vec<String>,
    /// Whether a handler may take what the JVM throws, which JBMC counts as a failure.
    catches_failures: bool,
    numbering: Numbering,
}

/// The source of the class that holds a property's automaton.
pub fn pattern(property: &Property, numbering: &Numbering) -> String {
    let text = include_str!("Pattern.java").to_owned();
    let Some(temporal) = &property.temporal else { return text };
    let Formulas { symbol, next, owes } = Formulas::of(temporal, numbering);
    let entries = numbering.functions().filter(|(name, _)| is_entry(property.entry(), name));
    let entries = String::from_iter(entries.map(|(_, number)| format!("f == {number} || ")));
    let parts = [("/*ENTRY*/", entries), ("/*SYMBOL*/", symbol), ("/*NEXT*/", next), ("/*OWES*/", owes)];
    parts.iter().fold(text, |text, (mark, formula)| text.replace(mark, formula))
}

/// The error is why JBMC cannot be asked.
pub fn prepare(
    property: &Property,
    classes: &[Class],
    hierarchy: &Hierarchy,
    numbering: Numbering,
) -> Result<Given, String> {
    let methods = hierarchy.classes.values().flat_map(|own| own.methods.iter().map(move |method| (own, method)));
    let is_it =
        |method: &Member| hierarchy.names_of(method).first().is_some_and(|name| is_entry(property.entry(), name));
    let [(own, entry)] = Vec::from_iter(methods.filter(|(_, it)| hierarchy.has_body(it) && is_it(it)))[..] else {
        return Err(format!(
            "JBMC needs `{}` to be one method; name its class too, or write a harness",
            property.entry()
        ));
    };
    let parameters = hierarchy.method(entry).into_iter().flat_map(|it| &it.attributes).flat_map(|it| match it {
        Attribute::MethodParameters { parameters, .. } => &parameters[..],
        _ => &[],
    });
    let parameters = parameters.filter_map(|it| text(&own.file.constant_pool, it.name_index).ok()).collect();
    let caught = caught_classes(hierarchy).map_err(|cause| cause.to_string())?;
    let mut classes = classes.iter().map(|class| marked(class, hierarchy, &caught)).collect::<Result<Vec<_>, _>>()?;
    if let Some(temporal) = &property.temporal {
        let is_wanted = &|event: &_| cbmc::is_wanted(temporal, event);
        classes =
            report_events(&classes, &Reporting { hierarchy, numbering: &numbering, listener: PATTERN, is_wanted })?;
    }
    let entry = format!("{}.{}:{}", entry.class.replace('/', "."), entry.name, entry.descriptor);
    let catches_failures = caught.iter().any(|class| !UNRELATED.contains(&class.as_str()));
    Ok(Given { classes, entry, parameters, catches_failures, numbering })
}

pub fn invoke(setting: &Setting, given: &Given, jar: Vec<u8>, unwind: Option<u32>) -> Invocation {
    let mut invocation = Invocation::default();
    let jar = invocation.place("classes.jar", jar);
    invocation.add([&setting.tool[..], given.entry.as_bytes(), b"--classpath", &jar]);
    invocation.add(["--json-ui", "--trace", "--verbosity", "2", "--unwinding-assertions"]);
    invocation.add(unwind.into_iter().flat_map(|bound| ["--unwind".to_owned(), bound.to_string()]));
    invocation.add(&setting.property.flags);
    invocation
}

/// Those of libraries, whose place in the hierarchy JBMC does not know.
fn caught_classes(hierarchy: &Hierarchy) -> Result<BTreeSet<String>, Error> {
    let mut caught = BTreeSet::new();
    for own in hierarchy.classes.values() {
        for handler in
            own.file.methods.iter().filter_map(Body::of).flat_map(|body| body.handlers).filter(|it| it.catch_type != 0)
        {
            caught.insert(own.file.constant_pool.try_get_class(handler.catch_type)?.to_rust_string());
        }
    }
    Ok(caught.into_iter().filter(|class| !hierarchy.is_own(class)).collect())
}

/// With a failure before each instruction that JBMC would get wrong.
fn marked(class: &Class, hierarchy: &Hierarchy, caught: &BTreeSet<String>) -> Result<Class, String> {
    let makes_an_exception = |called: &Member| called.name == "<init>" && is_exception(&called.class);
    let is_told_apart = |class: &String| {
        caught.iter().all(|other| other == class || [other, class].iter().all(|it| UNRELATED.contains(&it.as_str())))
    };
    rewrite(class, |pool, _, body| {
        let mut new = Insertions::default();
        for (at, instruction) in body.code.iter().enumerate() {
            let is_modelled = match (instruction, Member::called_by(pool.constants, instruction)?) {
                (_, Some(called)) if hierarchy.look_up(&called.class, &called).is_some() => true,
                (_, Some(called)) if makes_an_exception(&called) => {
                    called.class.ends_with("/AssertionError") || is_told_apart(&called.class)
                }
                (_, Some(called)) => hierarchy.names_of(&called).is_empty(),
                (&(Getstatic(index) | Putstatic(index) | Getfield(index) | Putfield(index)), _) => {
                    hierarchy.is_own(&Member::at(pool.constants, index)?.class)
                }
                (&Invokedynamic(index), _) => {
                    let made = Member::at(pool.constants, index)?.descriptor;
                    let is_a_message = Member::called_by(pool.constants, &body.code[at + 1])?
                        .is_some_and(|it| makes_an_exception(&it));
                    is_a_message
                        || made
                            .rsplit_once(")L")
                            .is_some_and(|(_, class)| hierarchy.is_own(class.trim_end_matches(';')))
                }
                (&(Instanceof(index) | Checkcast(index)), _) => {
                    let class = pool.constants.try_get_class(index)?.to_rust_string();
                    class.starts_with('[') || hierarchy.is_own(&class)
                }
                _ => true,
            };
            if !is_modelled {
                new.before.insert(at, pool.hook(PATTERN, ("unmodelled", "()V"), &[])?);
            }
        }
        Ok(new)
    })
}
