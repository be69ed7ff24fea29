//! Weaves the calls of `runtime/Hooks.java` into a class: steps, the methods that are entered, and delays.

use super::bytecode::{Body, Error, Insertions, Member, Pool, rewrite};
use super::javac::Class;
use super::parts::Flags;
use ristretto_classfile::Method;
use ristretto_classfile::attributes::Instruction::*;
use std::collections::BTreeSet;

const HOOKS: &str = "mutmake/Hooks";

pub struct Counting<'f> {
    pub flags: Option<&'f Flags>,
    /// Whether some suite is repeated.
    pub is_noisy: bool,
}

pub fn count(class: &Class, counting: &Counting) -> Result<Class, String> {
    rewrite(class, |pool, method, body| counting.plan(class, pool, method, body))
}

impl Counting<'_> {
    fn plan(&self, class: &Class, pool: &mut Pool, method: &Method, body: &Body) -> Result<Insertions, Error> {
        let (mut new, step) = (Insertions::default(), pool.hook(HOOKS, ("step", "()V"), &[])?);
        let is_initialiser = Member::of(pool.constants, class, method)?.name.starts_with('<');
        for flag in self.flags.into_iter().flat_map(|flags| entered(flags, body, is_initialiser)) {
            new.first.extend(pool.hook(HOOKS, ("enter", "(I)V"), &[flag as i32])?);
        }
        new.first.extend(step.clone());
        for (at, instruction) in body.code.iter().enumerate() {
            let called = Member::called_by(pool.constants, instruction)?.unwrap_or_default();
            let synchronises = called.class.starts_with("java/util/concurrent/")
                || called.class == "java/lang/Thread"
                || matches!(&*called.name, "wait" | "notify" | "notifyAll");
            let shares = matches!(instruction, Getfield(_) | Putfield(_) | Getstatic(_) | Putstatic(_) | Monitorenter);
            if body.targets(at).iter().any(|&target| target <= at) {
                new.before.insert(at, step.clone());
            } else if called.is_exit() {
                new.instead.extend(pool.hook(HOOKS, ("exit", "(I)V"), &[])?.into_iter().map(|call| (at, call)));
            } else if self.is_noisy && (synchronises || shares) {
                new.before.insert(at, pool.hook(HOOKS, ("noise", "()V"), &[])?);
            }
        }
        Ok(new)
    }
}

/// Those of all the source's methods that share a line with it.
fn entered(flags: &Flags, body: &Body, is_initialiser: bool) -> BTreeSet<usize> {
    let mut entered = BTreeSet::from_iter((is_initialiser || body.lines.is_empty()).then_some(flags.rest));
    for (_, line) in &body.lines {
        let mut around = flags.methods.iter().filter(|(lines, _)| lines.contains(line)).peekable();
        entered.extend(around.peek().is_none().then_some(flags.rest));
        entered.extend(around.map(|(_, flag)| flag));
    }
    entered
}
