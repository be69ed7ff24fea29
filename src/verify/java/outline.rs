//! Outlines a program from its class files, where javac has already spelled out `finally`, lambdas and the like.

use super::callbacks::Callbacks;
use super::hierarchy::{Hierarchy, Own, dotted};
use super::hooks::{SWITCHES, is_rethrown, lines_entered};
use crate::compile::java::bytecode::{Body, Error, Member};
use crate::model::Span;
use crate::syntax::outline::{Code, Cpp, Event, Exception, Function, Outline, Routine, Thrown, Traits};
use ristretto_classfile::ConstantPool;
use ristretto_classfile::attributes::Instruction::{self, *};
use std::collections::{BTreeSet, HashMap};

/// What a function goes by that has no name in a property.
const NAMELESS: &str = "<none>";
const UNCHECKED: [&str; 8] = [
    "IllegalArgument",
    "IllegalState",
    "UnsupportedOperation",
    "NoSuchElement",
    "Arithmetic",
    "NullPointer",
    "IndexOutOfBounds",
    "ConcurrentModification",
];

struct Outliner<'h> {
    hierarchy: &'h Hierarchy<'h>,
    callbacks: &'h Callbacks,
    outline: Outline,
    exceptions: Vec<Exception>,
    events: HashMap<Event, u32>,
    routines: HashMap<Member, u32>,
    /// The code of calls, by what they name and whether they are virtual.
    calls: HashMap<(Member, bool), Code>,
}

pub fn outline(hierarchy: &Hierarchy) -> Result<Outline, Error> {
    let (outline, exceptions, events, routines, calls) = Default::default();
    let mut it =
        Outliner { hierarchy, callbacks: &Callbacks::of(hierarchy)?, outline, exceptions, events, routines, calls };
    for own in hierarchy.classes.values() {
        for (member, method) in own.methods.iter().zip(&own.file.methods) {
            it.outline.declared.functions.extend(hierarchy.names_of(member));
            if let Some(body) = Body::of(method) {
                let (routine, code) = (it.routine(member), it.body(own, &body, member)?);
                it.define(routine, code);
            }
        }
    }
    Ok(Outline { cpp: Some(Cpp { exceptions: it.exceptions, is_java: true, ..Cpp::default() }), ..it.outline })
}

fn jump(target: usize) -> Code {
    Code::Goto(Some(target.to_string()))
}

/// What the JVM or a library may throw.
fn may_fail() -> Code {
    Code::Throw(Thrown::Standard).optional()
}

impl Outliner<'_> {
    fn event(&mut self, event: Event) -> u32 {
        *self.events.entry(event).or_insert_with_key(|event| {
            self.outline.events.push(event.clone());
            self.outline.events.len() as u32 - 1
        })
    }

    /// Its return is the next event.
    fn call_event(&mut self, names: Vec<String>) -> u32 {
        let call = self.event(Event::Call(names.clone()));
        self.event(Event::Return(names));
        call
    }

    fn routine(&mut self, method: &Member) -> u32 {
        if !self.routines.contains_key(method) {
            let symbol = format!("{}.{}{}", method.class, method.name, method.descriptor);
            let routine = self.add_routine(self.hierarchy.names_of(method), symbol);
            self.routines.insert(method.clone(), routine);
        }
        self.routines[method]
    }

    fn add_routine(&mut self, names: Vec<String>, symbol: String) -> u32 {
        let (name, call) = (names.first().map_or(NAMELESS, |it| it).to_owned(), self.call_event(names));
        self.outline.routines.push(Routine { name, symbol, returns: true, call, ..Routine::default() });
        self.outline.routines.len() as u32 - 1
    }

    fn define(&mut self, routine: u32, code: Code) {
        let (body, hooks, fragile, traits) = (Span::default(), Vec::new(), Vec::new(), Traits::default());
        self.outline.functions.push(Function { routine, runs_unasked: false, code, body, hooks, fragile, traits });
    }

    /// The same as a call that is written in none of the project's methods.
    fn called_from_outside(&mut self, code: Code) -> Code {
        if code.is_idle() {
            return code;
        }
        let routine = self.add_routine(Vec::new(), format!("{NAMELESS} {}", self.outline.routines.len()));
        self.define(routine, code);
        Code::call(routine)
    }

    fn body(&mut self, own: &Own, body: &Body, method: &Member) -> Result<Code, Error> {
        let (pool, lines) = (&own.file.constant_pool, lines_entered(body));
        let labels = body.labels();
        let mut parts = Vec::new();
        for at in 0..body.code.len() {
            parts.extend(labels.contains(&at).then(|| Code::Label(at.to_string())));
            if let Some(&line) = lines.get(&at).filter(|_| !self.hierarchy.is_bridge(method)) {
                parts.push(Code::Line(self.event(Event::Line(own.class.source.clone(), line))));
            }
            let (code, mut types, mut ways) = (self.instruction(pool, body, at, method)?, Vec::new(), Vec::new());
            let mut may_throw = false;
            code.visit(None, &mut |it| may_throw |= matches!(it, Code::Call(_) | Code::Throw(_)));
            for handler in body.handlers.iter().filter(|it| may_throw && it.range_pc.contains(&(at as u16))) {
                let class = (handler.catch_type != 0).then(|| pool.try_get_class(handler.catch_type)).transpose()?;
                types.push(
                    class.filter(|it| **it != *"java/lang/Throwable").map(|it| self.exception(&it.to_rust_string())),
                );
                ways.push(jump(handler.handler_pc.into()));
            }
            parts.push(if types.is_empty() { code } else { Code::Try(types, [vec![code], ways].concat()) });
        }
        Ok(Code::sequence(parts))
    }

    fn instruction(&mut self, pool: &ConstantPool, body: &Body, at: usize, within: &Member) -> Result<Code, Error> {
        let (instruction, targets) = (&body.code[at], body.targets(at));
        let before = at.checked_sub(1).map_or(&Nop, |it| &body.code[it]);
        if let Some(called) = Member::called_by(pool, instruction)? {
            let is_virtual = matches!(instruction, Invokevirtual(_) | Invokeinterface(..));
            let first = if matches!(instruction, Invokestatic(_)) {
                self.initialising(&called.class, within)
            } else {
                Code::NOTHING
            };
            let may_be_null = if is_virtual { may_fail() } else { Code::NOTHING };
            return Ok(Code::sequence([first, may_be_null, self.call(&called, is_virtual)]));
        }
        Ok(match *instruction {
            Goto(_) | Goto_w(_) | Tableswitch(_) | Lookupswitch(_) => {
                Code::any_of(BTreeSet::from_iter(targets).into_iter().map(jump))
            }
            // Assertions are on.
            Ifne(_) if matches!(*before, Getstatic(it) if Member::at(pool, it)?.name == "$assertionsDisabled") => {
                Code::NOTHING
            }
            Ifeq(_) | Ifne(_) if let Some(slots) = slots_tested(pool, &body.code[..at])? => {
                let mut arms = [jump(targets[0]), Code::NOTHING];
                arms.rotate_left(usize::from(matches!(instruction, Ifeq(_))));
                Code::Choice(vec![slots], Box::new(arms))
            }
            _ if !targets.is_empty() => jump(targets[0]).optional(),
            Ireturn | Lreturn | Freturn | Dreturn | Areturn | Return => Code::Return,
            // Each way there may bring another exception.
            Athrow if body.labels().contains(&at) => Code::Throw(Thrown::Unknown),
            Athrow => Code::Throw(match Member::called_by(pool, before)?.filter(|it| it.name == "<init>") {
                Some(made) => Thrown::Type(self.exception(&made.class)),
                None if is_rethrown(body, at) => Thrown::Again,
                None => Thrown::Unknown,
            }),
            Getstatic(index) | Putstatic(index) | Getfield(index) | Putfield(index) => {
                let field = Member::at(pool, index)?;
                let first = match instruction {
                    Getstatic(_) | Putstatic(_) => self.initialising(&field.class, within),
                    _ => may_fail(),
                };
                let event = self.hierarchy.access_of(&field, matches!(instruction, Putstatic(_) | Putfield(_)));
                Code::sequence([first].into_iter().chain(event.map(|event| Code::Events(self.event(event), None))))
            }
            New(index) => self.initialising(&pool.try_get_class(index)?.to_rust_string(), within),
            // Joining strings calls `toString`, and a record's own methods call those of its parts.
            Invokedynamic(index) => match Member::at(pool, index)? {
                site if site.descriptor.ends_with("String;") || matches!(&*site.name, "equals" | "hashCode") => {
                    self.callbacks_of(&site)
                }
                _ => Code::NOTHING,
            },
            Iaload | Laload | Faload | Daload | Aaload | Baload | Caload | Saload | Iastore | Lastore | Fastore
            | Dastore | Aastore | Bastore | Castore | Sastore | Idiv | Ldiv | Irem | Lrem | Arraylength
            | Checkcast(_) | Newarray(_) | Anewarray(_) | Multianewarray(..) | Monitorenter => may_fail(),
            _ => Code::NOTHING,
        })
    }

    fn call(&mut self, called: &Member, is_virtual: bool) -> Code {
        let key = (called.clone(), is_virtual);
        if called.class == SWITCHES {
            return Code::NOTHING;
        }
        if !self.calls.contains_key(&key) {
            let code = self.new_call(called, is_virtual);
            self.calls.insert(key.clone(), code);
        }
        self.calls[&key].clone()
    }

    fn new_call(&mut self, called: &Member, is_virtual: bool) -> Code {
        let (targets, names) = (self.hierarchy.targets(called, is_virtual), self.hierarchy.names_of(called));
        self.outline.declared.functions.extend(names.clone());
        if called.is_exit() {
            return Code::call(self.add_routine(names, "exit".to_owned()));
        }
        let (is_silent, event) = (names.is_empty(), self.call_event(names));
        let around = |inside: Code| Code::sequence([Code::Events(event, None), inside, Code::Events(event + 1, None)]);
        let is_one = |interface: &str| self.hierarchy.lineage(interface).contains(&called.class);
        let lambdas = self
            .callbacks
            .lambdas
            .iter()
            .filter(|it| targets.is_open && it.name == called.name && is_one(&it.interface));
        let lambdas = Vec::from_iter(lambdas.map(|it| (it.body.clone(), it.is_virtual)));
        let mut ways = Vec::from_iter(targets.own.iter().map(|target| self.entering(target)));
        if !lambdas.is_empty() {
            let any = Code::any_of(Vec::from_iter(lambdas.iter().map(|it| self.calling_back(it))));
            ways.push(around(self.called_from_outside(any)));
        }
        if is_silent && ways.is_empty() {
            return Code::NOTHING;
        }
        if targets.may_be_a_librarys || ways.is_empty() {
            ways.push(around(Code::sequence([self.callbacks_of(called), may_fail()])));
        }
        Code::any_of(ways)
    }

    /// A bridge only passes the call on.
    fn entering(&mut self, target: &Member) -> Code {
        let pool = &self.hierarchy.classes[target.class.as_str()].file.constant_pool;
        let bridge = self.hierarchy.method(target).filter(|_| self.hierarchy.is_bridge(target)).and_then(Body::of);
        let passed = bridge
            .iter()
            .flat_map(|it| it.code)
            .find_map(|it| Some((Member::called_by(pool, it).ok()??, !matches!(it, Invokespecial(_)))));
        let targets = passed
            .map(|(called, is_virtual)| self.hierarchy.targets(&called, is_virtual).own)
            .filter(|it| !it.is_empty());
        Code::any_of(Vec::from_iter(
            targets.unwrap_or_else(|| vec![target.clone()]).iter().map(|it| Code::call(self.routine(it))),
        ))
    }

    fn calling_back(&mut self, (method, is_virtual): &(Member, bool)) -> Code {
        let targets = self.hierarchy.targets(method, *is_virtual);
        let own = Vec::from_iter(targets.own.iter().map(|it| self.entering(it)));
        Code::any_of(own.into_iter().chain(targets.may_be_a_librarys.then(may_fail)))
    }

    /// Any number of them, of which the library may catch what they throw.
    fn callbacks_of(&mut self, called: &Member) -> Code {
        let callbacks = self.callbacks.during(called);
        if callbacks.is_empty() {
            return Code::NOTHING;
        }
        let any = Code::any_of(Vec::from_iter(callbacks.iter().map(|it| self.calling_back(it))));
        self.called_from_outside(Code::Try(vec![None], vec![any, Code::Throw(Thrown::Again).optional()]).repeated())
    }

    /// A class may be used here for the first time.
    fn initialising(&mut self, class: &str, within: &Member) -> Code {
        let running = self.hierarchy.lineage(&within.class);
        let is_running = |class: &String| {
            running.contains(class) && self.hierarchy.classes.get(class.as_str()).is_some_and(|it| !it.is_interface())
        };
        let classes = self.hierarchy.lineage(class).into_iter().rev().filter(|class| !is_running(class));
        let initialisers = classes.map(|class| Member { class, name: "<clinit>".into(), descriptor: "()V".into() });
        let initialisers = Vec::from_iter(initialisers.filter(|it| self.hierarchy.has_body(it)));
        Code::any_of(Vec::from_iter(initialisers.iter().map(|it| Code::call(self.routine(it))))).repeated()
    }

    fn exception(&mut self, class: &str) -> u32 {
        let id = dotted(class);
        if self.exceptions.iter().all(|it| it.id != id) {
            let mut bases = self.hierarchy.library_types(class);
            if bases.iter().any(|base| {
                UNCHECKED.iter().any(|it| base.starts_with("java.") && base.ends_with(&format!(".{it}Exception")))
            }) {
                bases.extend(["RuntimeException", "Exception", "Throwable"].map(|it| format!("java.lang.{it}")));
            }
            let (may_have_other_bases, is_standard) =
                (!bases.contains("java.lang.Throwable"), !self.hierarchy.is_own(class));
            bases.extend(self.hierarchy.lineage(class).iter().map(|it| dotted(it)));
            let bases = bases.into_iter().map(|base| (base, true)).collect();
            self.exceptions.push(Exception {
                id: id.clone(),
                bases,
                may_have_other_bases,
                is_standard,
                ..Exception::default()
            });
        }
        self.exceptions.iter().position(|it| it.id == id).unwrap_or_default() as u32
    }
}

/// If the code ends in a test of the schemata.
fn slots_tested(pool: &ConstantPool, code: &[Instruction]) -> Result<Option<std::ops::Range<u32>>, Error> {
    let number = |instruction: &Instruction| match *instruction {
        Bipush(it) => Ok(it as u32),
        Sipush(it) => Ok(it as u32),
        Ldc(it) => pool.try_get_integer(it.into()).map(|&it| it as u32),
        Ldc_w(it) => pool.try_get_integer(it).map(|&it| it as u32),
        _ => Ok(instruction.code().wrapping_sub(Iconst_0.code()).into()),
    };
    let called =
        code.last().map(|it| Member::called_by(pool, it)).transpose()?.flatten().filter(|it| it.class == SWITCHES);
    Ok(match (called.as_ref().map(|it| it.name.as_str()), code) {
        (Some("among"), [.., first, end, _]) => Some(number(first)?..number(end)?),
        (Some("below"), [.., end, _]) => Some(0..number(end)?),
        _ => None,
    })
}
