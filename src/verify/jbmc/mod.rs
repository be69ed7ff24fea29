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
use crate::compile::java::bytecode::{Body, Error, Insertions, Member, rewrite, text, width};
use crate::manifest::Property;
use crate::model;
use ristretto_classfile::attributes::Attribute;
use ristretto_classfile::attributes::Instruction::*;
use ristretto_classfile::{ConstantPool, Method, MethodAccessFlags};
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
    method: model::Method,
    parameters: Vec<String>,
    /// Whether a handler may take what the JVM throws, which JBMC counts as a failure.
    catches_failures: bool,
    /// JBMC tries only short arrays, and objects that share nothing and are of no subclass.
    takes_objects: bool,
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
    let takes_objects = hierarchy.method(entry).is_some_and(|method| takes_objects(entry, method));
    let is = |flag| hierarchy.method(entry).is_some_and(|method| method.access_flags.contains(flag));
    let method = model::Method {
        class: entry.class.clone(),
        name: entry.name.clone(),
        parameters: entry.parameter_types().into_iter().map(String::from).collect(),
        is_static: is(MethodAccessFlags::STATIC),
        is_private: is(MethodAccessFlags::PRIVATE),
    };
    let entry = format!("{}.{}:{}", entry.class.replace('/', "."), entry.name, entry.descriptor);
    // A `finally` may have events, but lets the failure go on.
    let has_finally = handlers(hierarchy).any(|(_, caught)| caught == 0);
    let catches_failures =
        has_finally && property.temporal.is_some() || caught.iter().any(|class| !UNRELATED.contains(&class.as_str()));
    Ok(Given { classes, entry, method, parameters, catches_failures, takes_objects, numbering })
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

/// Whether the entry uses `this`, or a parameter that is no number.
fn takes_objects(entry: &Member, method: &Method) -> bool {
    let this = u16::from(!method.access_flags.contains(MethodAccessFlags::STATIC));
    let given = this + entry.parameter_types().into_iter().map(width).sum::<u16>();
    let loads = Body::of(method).into_iter().flat_map(|body| body.code);
    let mut loads = loads.filter(|it| matches!(it, Aload(_) | Aload_w(_) | Aload_0 | Aload_1 | Aload_2 | Aload_3));
    loads.any(|it| it.max_locals_index().ok().flatten().is_some_and(|local| local < given))
}

/// Each with its class's constant pool, and the place there of what it catches. That is 0 for everything.
fn handlers<'h>(hierarchy: &'h Hierarchy) -> impl Iterator<Item = (&'h ConstantPool<'h>, u16)> {
    hierarchy.classes.values().flat_map(|own| {
        let handlers = own.file.methods.iter().filter_map(Body::of).flat_map(|body| body.handlers);
        handlers.map(|it| (&own.file.constant_pool, it.catch_type))
    })
}

/// Those of libraries, whose place in the hierarchy JBMC does not know.
fn caught_classes(hierarchy: &Hierarchy) -> Result<BTreeSet<String>, Error> {
    let caught = handlers(hierarchy).filter(|&(_, caught)| caught != 0);
    let caught = caught.map(|(pool, caught)| Ok(pool.try_get_class(caught)?.to_rust_string()));
    caught.filter(|class| !class.as_ref().is_ok_and(|it: &String| hierarchy.is_own(it))).collect()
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
                    let site = Member::at(pool.constants, index)?;
                    let is_a_message = Member::called_by(pool.constants, &body.code[at + 1])?
                        .is_some_and(|it| makes_an_exception(&it));
                    is_a_message || site.result().is_some_and(|class| hierarchy.is_own(class))
                }
                (&(Instanceof(index) | Checkcast(index)), _) => {
                    let class = pool.constants.try_get_class(index)?.to_rust_string();
                    class.starts_with('[') || hierarchy.is_own(&class)
                }
                (Frem | Drem, _) => false,
                _ => true,
            };
            if !is_modelled {
                new.before.insert(at, pool.hook(PATTERN, ("unmodelled", "()V"), &[])?);
            }
        }
        Ok(new)
    })
}
