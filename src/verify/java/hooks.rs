//! Weaves into a class the calls that report its events, to `Monitor.java` or to JBMC's `Pattern.java`.

use super::hierarchy::{Hierarchy, parameters};
use crate::compile::java::Class;
use crate::compile::java::bytecode::{Body, Error, Insertions, Member, Pool, rewrite};
use crate::syntax::outline::Event;
use crate::verify::Numbering;
use ristretto_classfile::attributes::Instruction::{self, *};
use std::collections::HashMap;

/// The class whose methods switch mutants.
pub const SWITCHES: &str = "mutmake/Hooks";
const NOWHERE: i32 = -1;

pub struct Reporting<'r> {
    pub hierarchy: &'r Hierarchy<'r>,
    pub numbering: &'r Numbering,
    /// The class that hears of the events.
    pub listener: &'static str,
    /// Others may be left out.
    pub is_wanted: &'r dyn Fn(&Event) -> bool,
}

struct Weaver<'w> {
    reporting: &'w Reporting<'w>,
    numbers: HashMap<&'w Event, i32>,
}

pub fn report_events(classes: &[Class], reporting: &Reporting) -> Result<Vec<Class>, String> {
    let weaver = Weaver { reporting, numbers: reporting.numbering.events.iter().zip(0..).collect() };
    let weave = |class: &Class| {
        rewrite(class, |pool, method, body| match Member::of(pool.constants, class, method)? {
            method if reporting.hierarchy.is_bridge(&method) => Ok(Insertions::default()),
            method => weaver.plan(class, &method, pool, body),
        })
    };
    classes.iter().map(weave).collect()
}

/// Where the code comes to another line.
pub fn lines_entered(body: &Body) -> HashMap<usize, u32> {
    body.lines.chunk_by(|one, other| one.1 == other.1).map(|same| same[0]).collect()
}

/// Whether an `athrow` throws what the handler before it has caught.
pub fn is_rethrown(body: &Body, at: usize) -> bool {
    let handler = body.handlers.iter().map(|it| usize::from(it.handler_pc)).filter(|&it| it < at).max();
    let local = |instruction: &Instruction| instruction.max_locals_index().ok().flatten();
    handler.is_some_and(|start| {
        let stores =
            |it: &&Instruction| matches!(it, Astore(_) | Astore_w(_) | Astore_0 | Astore_1 | Astore_2 | Astore_3);
        let (caught, thrown) = (local(&body.code[start]), local(&body.code[at - 1]));
        caught.is_some()
            && caught == thrown
            && !body.labels().contains(&at)
            && body.code[start..at].iter().filter(stores).filter(|it| local(it) == caught).count() == 1
    })
}

/// The same for a method and for those that override it.
fn signature(method: &Member) -> i32 {
    let hash = blake3::hash(format!("{} {}", method.name, parameters(method).len()).as_bytes());
    i32::from_le_bytes(hash.as_bytes().as_chunks().0[0])
}

impl Weaver<'_> {
    fn number(&self, event: &Event) -> i32 {
        self.numbers.get(event).copied().unwrap_or(NOWHERE)
    }

    fn plan(&self, class: &Class, method: &Member, pool: &mut Pool, body: &Body) -> Result<Insertions, Error> {
        let Reporting { hierarchy, listener, is_wanted, .. } = *self.reporting;
        let function = self.number(&Event::Call(hierarchy.names_of(method)));
        let (mut new, lines) = (Insertions { more_locals: 1, ..Insertions::default() }, lines_entered(body));
        let (store, load) = u8::try_from(body.locals)
            .map_or((Istore_w(body.locals), Iload_w(body.locals)), |it| (Istore(it), Iload(it)));
        new.first = [pool.hook(listener, ("enter", "(II)I"), &[function, signature(method)])?, vec![store]].concat();
        let unwind = pool.hook(
            listener,
            ("unwind", "(Ljava/lang/Throwable;IIZ)V"),
            &[function, (method.name == "main").into()],
        )?;
        new.handler = [vec![Dup, load.clone()], unwind, vec![Athrow]].concat();
        for (at, instruction) in body.code.iter().enumerate() {
            let (mut before, mut after) = (Vec::new(), Vec::new());
            if body.handlers.iter().any(|it| usize::from(it.handler_pc) == at) {
                before.extend(pool.hook(listener, ("resume", "(I)V"), &[function])?);
            }
            if let Some(line) = lines.get(&at).map(|&line| Event::Line(class.source.clone(), line)).filter(is_wanted) {
                before.extend(pool.hook(listener, ("line", "(I)V"), &[self.number(&line)])?);
            }
            match (instruction, Member::called_by(pool.constants, instruction)?.filter(|it| it.class != SWITCHES)) {
                (_, Some(called)) => {
                    let targets =
                        hierarchy.targets(&called, matches!(instruction, Invokevirtual(_) | Invokeinterface(..)));
                    let names = hierarchy.names_of(&called);
                    let is_reported = !names.is_empty() && (targets.may_be_a_librarys || targets.is_open);
                    let event = self.number(&Event::Call(names));
                    if is_reported {
                        // A method of the project that answers it reports the call itself.
                        before.extend(match targets.own.is_empty() {
                            true => pool.hook(listener, ("call", "(I)V"), &[event])?,
                            false => pool.hook(listener, ("mayCall", "(II)V"), &[event, signature(&called)])?,
                        });
                        before.extend(
                            called
                                .is_exit()
                                .then(|| pool.hook(listener, ("exit", "()V"), &[]))
                                .transpose()?
                                .unwrap_or_default(),
                        );
                        after = pool.hook(listener, ("back", "(II)V"), &[event, function])?;
                    }
                }
                (&(Getstatic(index) | Putstatic(index) | Getfield(index) | Putfield(index)), _) => {
                    let is_write = matches!(instruction, Putstatic(_) | Putfield(_));
                    if let Some(event) =
                        hierarchy.access_of(&Member::at(pool.constants, index)?, is_write).filter(is_wanted)
                    {
                        after = pool.hook(listener, ("event", "(I)V"), &[self.number(&event)])?;
                    }
                }
                (Ireturn | Lreturn | Freturn | Dreturn | Areturn | Return, _) => {
                    before.extend([vec![load.clone()], pool.hook(listener, ("leave", "(II)V"), &[function])?].concat());
                }
                (Athrow, _) if !is_rethrown(body, at) => {
                    before
                        .extend([vec![Dup], pool.hook(listener, ("raise", "(Ljava/lang/Throwable;)V"), &[])?].concat());
                }
                _ => {}
            }
            new.before.insert(at, before);
            new.after.insert(at, after);
        }
        Ok(new)
    }
}
