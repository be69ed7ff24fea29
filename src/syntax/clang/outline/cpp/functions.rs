//! The routines and functions of an outline: the project's own, and the hidden ones that the compiler or a library adds.

use super::construction::How;
use super::construction::delegates;
use super::names::{has_c_linkage, is_allocator, is_instance, overridden, signature};
use super::{Author, Frame, Reader};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity};
use crate::syntax::outline::{Call, Code, Function, Origin, Role, Routine, Tap, Thrown, Traits};
use clang_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Which routine of a function, class or variable is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part<'a> {
    /// The one whose calls are events.
    Named,
    Body,
    /// A function without a body, as a library calls it.
    Outside,
    /// What a pointer to a library's function leads to.
    Address,
    /// What a constructor does before its body.
    VirtualBases,
    Members,
    /// All that a library's constructor does, or an implicit one. With `true`, for a complete object.
    Construction(bool),
    Implicit(How<'a>, bool),
    /// The destruction of a class's members and bases, with `true` also of the virtual ones.
    Ruin(bool),
    /// The destruction of a complete object: of an exception, and through a base's virtual destructor.
    Disposal,
    Override,
}

#[derive(Default)]
pub struct Functions<'a> {
    routines: FxHashMap<(Entity<'a>, Part<'a>), u32>,
    /// What a call of each hidden function comes to. Nothing while it is being read.
    hidden: FxHashMap<(Entity<'a>, Part<'a>), Option<Effect>>,
    /// The routines that stand for any function without a body, by its origin and whether it is `noexcept`.
    opaque: FxHashMap<(Origin, bool), u32>,
    defined: FxHashSet<Entity<'a>>,
}

#[derive(Clone, Copy)]
struct Effect {
    routine: Option<u32>,
    reports: bool,
}

pub fn is_noexcept(function: Entity) -> bool {
    function.is_function() && function.ty().is_noexcept().unwrap_or(function.kind() == CXCursor_Destructor)
}

/// The statement that is a function's body, also one that the compiler has made.
pub fn body_of(function: Entity<'_>) -> Option<Cursor<'_>> {
    function.definition()?.0.children().pop().filter(|last| last.is_statement())
}

pub fn may_return(function: Entity) -> bool {
    let signature = function.0.signature();
    !["((noreturn))", "[[noreturn]]", "[[gnu::noreturn]]"].iter().any(|mark| signature.contains(mark))
}

impl<'a> Reader<'a> {
    pub(super) fn define_all(&mut self) {
        self.survey.ahead.reverse();
        while let Some(entity) = self.survey.ahead.pop() {
            let entity = entity.definition().unwrap_or(entity);
            self.at = entity.offset();
            if !self.functions.defined.insert(entity) {
                continue;
            }
            if entity.is_class() {
                self.destructor_override(entity);
            } else if !entity.first().is_defaulted() && self.is_projects(entity.0) {
                self.define(entity);
            }
        }
    }

    fn define(&mut self, function: Entity<'a>) {
        let Some(body) = body_of(function).filter(|_| !function.0.name().starts_with("__mutmake")) else { return };
        let (routine, span) = (self.routine(function, Part::Named), self.span(body));
        let role = match () {
            () if function.is_defaulted() => Role::Implicit,
            () if self.is_constexpr(function) => Role::Constexpr,
            () => Role::Written,
        };
        let is_special = matches!(function.kind(), CXCursor_Constructor | CXCursor_Destructor);
        match body.kind() {
            CXCursor_CXXTryStmt if is_special => self.give_up("the function's `try` block", span.start),
            CXCursor_CXXTryStmt | CXCursor_CompoundStmt => {}
            _ => self.give_up("the coroutine", span.start),
        }
        if function.kind() == CXCursor_Constructor {
            self.define_initialisers(function);
        }
        let author = if role.is_written() { Author::Project } else { Author::Compiler };
        let frame = Frame { author, body: Some(span.start), is_constexpr: role == Role::Constexpr, ..Frame::default() };
        let code = self.in_frame(frame, span, |reader| {
            let (code, event) = (reader.body(function), reader.outline.routines[routine as usize].call);
            if role.is_written() {
                let (is_constexpr, is_noexcept) = (role == Role::Constexpr, is_noexcept(function));
                reader.tap_body(Tap::Body { span, event, is_constexpr, is_noexcept });
            }
            code
        });
        let is_lambda = function.owner().is_some_and(|class| self.is_closure(class));
        let mut traits =
            Traits { role, is_on_demand: is_lambda || is_instance(function), ..self.as_override(function) };
        if let Some(class) =
            function.owner().filter(|_| function.kind() == CXCursor_Destructor && function.is_virtual())
        {
            traits.then = routine_of(&self.ruin(class, true));
        }
        let signature = function.0.signature();
        let runs_unasked = ["((constructor", "[[gnu::constructor"].iter().any(|mark| signature.contains(mark));
        self.add_function(routine, code, traits).runs_unasked = runs_unasked;
    }

    /// In the frame that is being read.
    pub(super) fn body(&mut self, function: Entity<'a>) -> Code {
        let Some(body) = body_of(function) else { return Code::NOTHING };
        self.frame.returns_reference = function.ty().result().is_reference();
        let code = if body.kind() == CXCursor_CXXTryStmt { self.try_block(body) } else { self.statement(body) };
        // Once another constructor has made the object, it is destroyed as a whole. The caller sees to its parts.
        match function.owner().filter(|_| delegates(function)) {
            Some(class) => code.or_else(self.destructor_body(class)),
            None => code,
        }
    }

    /// Whether libclang has failed on a library's template, so that its instance may lack anything.
    pub(super) fn check_readable(&mut self, function: Entity<'a>) {
        let text = function.pattern().and_then(Entity::definition).map(|pattern| self.span(pattern.0));
        if let Some(&error) = text.and_then(|it| self.errors.iter().find(|&error| (it.start..it.end).contains(error))) {
            self.lose_track("the library code that libclang cannot read", error);
        }
    }

    /// Whom a function overrides or replaces.
    pub(super) fn as_override(&mut self, function: Entity<'a>) -> Traits {
        match function.owner() {
            _ if is_allocator(function) => Traits { known_to: Some(Origin::Standard), ..Traits::default() },
            Some(class) if function.kind() == CXCursor_Destructor => self.as_destructor_override(class),
            _ => {
                let overridden = overridden(function);
                let known_to = self.library_behind(overridden.iter().filter_map(|it| it.owner()));
                let overrides = overridden.into_iter().map(Entity::symbol).collect();
                Traits { is_virtual: function.is_virtual(), overrides, known_to, ..Traits::default() }
            }
        }
    }

    pub(super) fn add_function(&mut self, routine: u32, code: Code, traits: Traits) -> &mut Function {
        let (body, hooks, fragile) = Default::default();
        let functions = &mut self.draft.outline.functions;
        functions.push(Function { routine, runs_unasked: false, code, body, hooks, fragile, traits });
        functions.last_mut().expect("one has just been added")
    }

    pub(super) fn add_routine(&mut self, names: Vec<String>, routine: Routine) -> u32 {
        let call = self.call_event(names);
        self.outline.routines.push(Routine { call, ..routine });
        self.outline.routines.len() as u32 - 1
    }

    pub(super) fn routine(&mut self, entity: Entity<'a>, part: Part<'a>) -> u32 {
        if let Some(&known) = self.functions.routines.get(&(entity, part)) {
            return known;
        }
        let (class, own) = (self.qualified(entity), self.own_name(entity));
        let name = match part {
            Part::Implicit(..) => format!("{class}::{own}"),
            Part::Ruin(_) | Part::Disposal | Part::Override => format!("{class}::~{own}"),
            _ => class,
        };
        let mut routine = Routine { name, is_static: true, returns: true, ..Routine::default() };
        routine.is_noexcept = is_noexcept(entity);
        if matches!(part, Part::Named | Part::Members | Part::VirtualBases) {
            let symbol = if has_c_linkage(entity) { entity.0.name() } else { entity.symbol() };
            let suffix =
                if part == Part::Named { "" } else { [" members", " bases"][usize::from(part != Part::Members)] };
            (routine.symbol, routine.is_static) = (symbol + suffix, !entity.is_external());
        }
        if matches!(part, Part::Named | Part::Outside) {
            routine.origin = self.origin(entity);
            routine.returns = if routine.origin == Origin::C { entity.0.may_return() } else { may_return(entity) };
            routine.is_weak = entity.0.has_attributes() && entity.0.signature().contains("weak");
        }
        if matches!(part, Part::Named | Part::Outside | Part::Address) {
            (routine.parameters, routine.signature) = (entity.0.parameter_count(), Some(signature(entity.ty())));
        }
        if part == Part::Address && entity.is_virtual() {
            routine.symbol = entity.symbol();
        }
        let names = if part == Part::Named { self.function_names(entity) } else { Vec::new() };
        if part == Part::Named && self.owns(entity) {
            self.survey.ahead.push(entity);
        }
        let number = self.add_routine(names, routine);
        self.functions.routines.insert((entity, part), number);
        number
    }

    /// A call that is no event, of some function without a body.
    pub(super) fn opaque(&mut self, origin: Origin, is_noexcept: bool) -> Code {
        if let Some(&known) = self.functions.opaque.get(&(origin, is_noexcept)) {
            return Code::call(known);
        }
        let routine = Routine { is_static: true, returns: true, is_noexcept, origin, ..Routine::default() };
        let number = self.add_routine(Vec::new(), routine);
        self.functions.opaque.insert((origin, is_noexcept), number);
        Code::call(number)
    }

    /// A call of a function whose own call is no event. It is read once, and kept only if it leads into the project.
    pub(super) fn hidden(&mut self, entity: Entity<'a>, part: Part<'a>, read: impl FnOnce(&mut Self) -> Code) -> Code {
        let effect = match self.functions.hidden.get(&(entity, part)) {
            Some(Some(effect)) => *effect,
            Some(None) => Effect { routine: Some(self.routine(entity, part)), reports: false },
            None => {
                self.functions.hidden.insert((entity, part), None);
                let effect = self.read_hidden(entity, part, read);
                self.functions.hidden.insert((entity, part), Some(effect));
                effect
            }
        };
        self.reports += u32::from(effect.reports);
        effect.routine.map_or(Code::NOTHING, Code::call)
    }

    fn read_hidden(&mut self, entity: Entity<'a>, part: Part<'a>, read: impl FnOnce(&mut Self) -> Code) -> Effect {
        let (author, role) =
            if self.owns(entity) { (Author::Compiler, Role::Implicit) } else { (Author::Library, Role::Library) };
        let before = self.reports;
        let code = self.in_frame(Frame { author, ..Frame::default() }, Span::default(), |reader| reader.nested(read));
        let reports = std::mem::replace(&mut self.reports, before) > before;
        let is_needed = part == Part::Address || self.functions.routines.contains_key(&(entity, part));
        let routine = match self.summary(&code).filter(|_| !is_needed) {
            Some(None) => None,
            Some(Some((origin, throws))) => routine_of(&self.opaque(origin, !throws || is_noexcept(entity))),
            None => {
                let routine = self.routine(entity, part);
                let mut traits = Traits { role, is_on_demand: true, ..Traits::default() };
                if part == Part::Override || part == Part::Body && entity.is_virtual() && !is_destructor(entity) {
                    let own =
                        if entity.is_class() { self.as_destructor_override(entity) } else { self.as_override(entity) };
                    traits = Traits { role, is_on_demand: is_instance(entity), ..own };
                }
                self.add_function(routine, code, traits);
                Some(routine)
            }
        };
        Effect { routine, reports }
    }

    /// Whether a routine has a hidden function behind it.
    pub(super) fn leads_back(&self, call: &Code) -> bool {
        routine_of(call).is_some_and(|routine| !self.functions.opaque.values().any(|&it| it == routine))
    }

    /// For code that only calls what has no body: the widest origin of that, and whether the code may throw.
    fn summary(&self, code: &Code) -> Option<Option<(Origin, bool)>> {
        let (mut is_plain, mut summary) = (true, None);
        let mut add = |origin: Origin, throws: bool| {
            summary = Some(summary.map_or((origin, throws), |(old, threw)| (origin.max(old), throws || threw)));
        };
        code.visit(None, &mut |part| match part {
            Code::Call(Call { routine: Some(routine), .. }) if !self.leads_back(part) => {
                let Routine { origin, is_noexcept, .. } = self.outline.routines[*routine as usize];
                add(origin, origin != Origin::C && !is_noexcept);
            }
            Code::Throw(Thrown::Type(ty)) if self.cpp.exceptions[*ty as usize].is_standard => {
                add(Origin::Standard, true)
            }
            Code::Throw(Thrown::Again) => {}
            Code::Call(_) | Code::Throw(_) | Code::Dispatch(..) | Code::Address(_) | Code::Installs(_) => {
                is_plain = false
            }
            Code::Events(..) | Code::Line(_) | Code::Choice(..) => is_plain = false,
            _ => {}
        });
        is_plain.then_some(summary)
    }
}

fn is_destructor(entity: Entity) -> bool {
    entity.kind() == CXCursor_Destructor
}

pub fn routine_of(call: &Code) -> Option<u32> {
    if let Code::Call(call) = call { call.routine } else { None }
}
