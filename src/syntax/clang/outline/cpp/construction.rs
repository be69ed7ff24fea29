//! The construction of an object: its virtual bases, its other bases, its members, and then the constructor's body.

use super::calls::Invocation;
use super::classes::Base;
use super::functions::{Part, body_of, routine_of};
use super::names::is_instance;
use super::temporaries::{Owner, full};
use super::{Author, Frame, Reader};
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::outline::{Call, Code, Role, Traits};
use clang_sys::*;

/// The elements of a longer array are a loop.
const MOST_ELEMENTS: u64 = 8;

/// How the compiler constructs a base or member for which nothing is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum How<'a> {
    Default,
    Copy,
    Move,
    /// A base as by this constructor, which its class has inherited.
    Like(Entity<'a>),
}

/// A constructor's initialisers, each with its field unless it is of a base.
type Written<'a> = Vec<(Option<Entity<'a>>, Cursor<'a>)>;

/// One step after another, each with what undoes it if a later one throws.
pub fn in_turn(steps: Vec<(Code, Code)>) -> Code {
    steps.into_iter().rfold(Code::NOTHING, |rest, (step, undo)| Code::sequence([step, rest.or_else(undo)]))
}

/// Once for each element, if the type is an array.
pub fn for_elements(ty: Ty, code: Code) -> Code {
    let Some((element, count)) = ty.elements().filter(|_| !code.is_idle()) else { return code };
    let code = for_elements(element, code);
    match count {
        Some(count @ ..=MOST_ELEMENTS) => Code::sequence(vec![code; count as usize]),
        Some(_) => Code::sequence([code.clone(), code.repeated()]),
        None => code.repeated(),
    }
}

impl How<'_> {
    fn fits(self, constructor: Entity) -> bool {
        constructor.kind() == CXCursor_Constructor
            && match self {
                How::Default => constructor.is_default_constructor(),
                How::Copy => constructor.is_copy_constructor(),
                How::Move => constructor.is_move_constructor(),
                How::Like(other) => constructor.ty().parameters() == other.ty().parameters(),
            }
    }
}

impl<'a> Reader<'a> {
    /// After the arguments. Only a complete object constructs its virtual bases.
    pub(super) fn construct(&mut self, constructor: Entity<'a>, call: Call, is_complete: bool) -> Invocation {
        let Some(class) = constructor.owner() else { return Code::NOTHING.into() };
        // An inherited constructor has its base's name.
        let is_inherited = constructor.0.name() != class.0.name();
        if is_inherited || constructor.first().is_defaulted() {
            let how = [How::Copy, How::Move, How::Default].into_iter().find(|how| how.fits(constructor));
            return self.construct_implicitly(class, how.unwrap_or(How::Like(constructor)), is_complete).into();
        }
        if !self.owns(constructor) {
            self.check_readable(constructor);
            let code = match body_of(constructor) {
                None => self.outside(constructor, call),
                Some(_) => self.hidden(constructor, Part::Construction(is_complete), |reader| {
                    let written = written_in(constructor);
                    let parts = [is_complete.then_some(true), Some(false)].into_iter().flatten();
                    let parts = parts.map(|are_virtual| reader.initialise(class, &written, How::Default, are_virtual));
                    let (parts, body) = (Code::sequence(Vec::from_iter(parts)), reader.body(constructor));
                    Code::sequence([parts, body.or_else(reader.ruin(class, is_complete))])
                }),
            };
            return self.as_event(constructor, code);
        }
        let mut steps = Vec::new();
        if is_complete && !self.virtual_bases(class).is_empty() {
            steps.push((Code::call(self.routine(constructor, Part::VirtualBases)), self.ruin_of_virtual_bases(class)));
        }
        steps.push((Code::call(self.routine(constructor, Part::Members)), self.ruin(class, false)));
        let Invocation { code, outside } = self.invoke(constructor, call, false);
        steps.push((code, Code::NOTHING));
        Invocation { code: in_turn(steps), outside }
    }

    /// The functions that run before the body of one of the project's constructors.
    pub(super) fn define_initialisers(&mut self, constructor: Entity<'a>) {
        let Some(class) = constructor.owner() else { return };
        let (written, is_defaulted) = (written_in(constructor), constructor.is_defaulted());
        let how = [How::Copy, How::Move].into_iter().find(|how| is_defaulted && how.fits(constructor));
        let parts = [(!self.virtual_bases(class).is_empty()).then_some(Part::VirtualBases), Some(Part::Members)];
        for part in parts.into_iter().flatten() {
            let frame = Frame { author: Author::Compiler, ..Frame::default() };
            let code = self.in_frame(frame, Default::default(), |reader| {
                reader.initialise(class, &written, how.unwrap_or(How::Default), part == Part::VirtualBases)
            });
            let traits = Traits { role: Role::Implicit, is_on_demand: is_instance(constructor), ..Traits::default() };
            let routine = self.routine(constructor, part);
            self.add_function(routine, code, traits);
        }
    }

    fn construct_implicitly(&mut self, class: Entity<'a>, how: How<'a>, is_complete: bool) -> Code {
        self.hidden(class, Part::Implicit(how, is_complete), |reader| {
            let bases = if is_complete { reader.initialise(class, &Vec::new(), how, true) } else { Code::NOTHING };
            let undo = if is_complete { reader.ruin_of_virtual_bases(class) } else { Code::NOTHING };
            Code::sequence([bases, reader.initialise(class, &Vec::new(), how, false).or_else(undo)])
        })
    }

    /// A complete object, or an array of them.
    pub(super) fn make(&mut self, ty: Ty<'a>, how: How<'a>) -> Code {
        let Some(class) = ty.innermost().class() else { return Code::NOTHING };
        let how = if how == How::Move && ty.is_const() { How::Copy } else { how };
        let one = self.make_class(class, how, true);
        self.make_elements(ty, one)
    }

    /// If one element of an array throws, those before it are destroyed.
    pub(super) fn make_elements(&mut self, ty: Ty<'a>, one: Code) -> Code {
        match ty.elements() {
            None => one,
            Some(_) => for_elements(ty, full(one)).or_else(self.destroy(ty.innermost()).repeated()),
        }
    }

    fn make_class(&mut self, class: Entity<'a>, how: How<'a>, is_complete: bool) -> Code {
        let members = self.class(class);
        let declares = |how: How| members.declared.iter().any(|&it| how.fits(it) && !it.is_deleted());
        let is_special = |it: &Entity| it.kind() == CXCursor_Destructor || it.0.name() == "operator=";
        if how == How::Move && !declares(How::Move) {
            if declares(How::Copy) {
                return self.make_class(class, How::Copy, is_complete);
            } else if members.declared.iter().any(is_special) {
                return Code::any_of([How::Copy, how].map(|how| self.construct_implicitly(class, how, is_complete)));
            }
        }
        let is_provided = |it: &&Entity| how.fits(**it) && !it.first().is_defaulted() && !it.is_deleted();
        let own: Vec<Entity> = members.methods.iter().filter(is_provided).copied().collect();
        match members.declared.iter().find(is_provided) {
            _ if !own.is_empty() => {
                Code::any_of(Vec::from_iter(own.into_iter().map(|it| self.construct_by(it, how, is_complete))))
            }
            // The library has compiled this instance beforehand.
            Some(_) if !self.owns(class) => self.opaque(self.library_of(class), false),
            _ => self.construct_implicitly(class, how, is_complete),
        }
    }

    /// With the arguments that `how` leaves to their defaults.
    pub(super) fn construct_by(&mut self, constructor: Entity<'a>, how: How<'a>, is_complete: bool) -> Code {
        let count = constructor.ty().parameters().len();
        let given = if let How::Like(_) = how { count } else { usize::from(how != How::Default) };
        let defaults = Code::unordered((given..count).map(|index| self.default_argument(constructor, index)).collect());
        let invocation = self.construct(constructor, Call::default(), is_complete);
        full(Code::sequence([defaults, self.untapped(invocation)]))
    }

    /// The virtual bases of a class, or else all its other parts.
    fn initialise(&mut self, class: Entity<'a>, written: &Written<'a>, how: How<'a>, are_virtual: bool) -> Code {
        let of_class = |wanted: Entity<'a>| {
            written.iter().find(|(field, it)| field.is_none() && Ty::of(*it).class() == Some(wanted)).map(|it| it.1)
        };
        if let Some(other) = of_class(class) {
            return self.delegate(class, other, are_virtual);
        }
        let base = |reader: &mut Self, base: Entity<'a>| {
            let is_inherited = |it: Entity| it.0.name() == base.0.name() || reader.classes[&class].bases.len() == 1;
            let how = if matches!(how, How::Like(it) if !is_inherited(it)) { How::Default } else { how };
            let code = match of_class(base) {
                Some(initialiser) => reader.initialise_apart(initialiser, Owner::Base, false),
                None => reader.make_class(base, how, false),
            };
            (code, reader.destroy_class(base, false))
        };
        let (members, virtual_bases) = (self.class(class), self.virtual_bases(class));
        if are_virtual {
            return in_turn(virtual_bases.into_iter().map(|it| base(self, it)).collect());
        }
        let is_known = |it: Entity<'a>| {
            virtual_bases.contains(&it)
                || members.bases.iter().any(|base| matches!(base, Base::Known { class, .. } if *class == it))
        };
        let is_of_unknown =
            |(field, it): &&(Option<Entity>, Cursor<'a>)| field.is_none() && !Ty::of(*it).class().is_some_and(is_known);
        let mut others: Vec<Cursor> = written.iter().filter(is_of_unknown).map(|it| it.1).collect();
        let unknown = members.bases.iter().filter(|it| matches!(it, Base::Unknown(_))).count();
        let is_all_written = others.len() >= unknown;
        let mut steps = vec![(self.installations(class), Code::NOTHING)];
        for part in &members.bases {
            match part {
                Base::Known { is_virtual: true, .. } => {}
                Base::Known { class, .. } => steps.push(base(self, *class)),
                Base::Unknown(candidates) => {
                    let mut code =
                        Vec::from_iter(others.drain(..).map(|it| self.initialise_apart(it, Owner::Base, false)));
                    if !is_all_written {
                        candidates.initialiser.into_iter().for_each(|at| self.lose_track("the base's initialiser", at));
                        let any = Vec::from_iter(candidates.classes.iter().map(|&it| self.make_class(it, how, true)));
                        let any = Code::any_of(any).repeated();
                        code = code.into_iter().flat_map(|it| [any.clone(), it]).chain([any.clone()]).collect();
                    }
                    let undo = self.destroy_any(&candidates.classes);
                    steps.push((Code::sequence(code).or_else(undo.clone()), undo));
                }
            }
        }
        steps.extend(self.initialise_fields(class, written, how));
        in_turn(steps)
    }

    fn initialise_fields(&mut self, class: Entity<'a>, written: &Written<'a>, how: How<'a>) -> Vec<(Code, Code)> {
        let (is_union, mut steps) = (class.kind() == CXCursor_UnionDecl, Vec::new());
        let how = if let How::Like(_) = how { How::Default } else { how };
        for &field in &self.class(class).fields {
            // What is written for a member of an anonymous union is written for that union.
            let is_within = |it: Entity<'a>| field.0.name().is_empty() && it.owner() == field.ty().class();
            let own = written.iter().filter(|(it, _)| it.is_some_and(|it| it == field || is_within(it)));
            let mut initialisers: Vec<Cursor> = own.map(|it| it.1).collect();
            if initialisers.is_empty() && how == How::Default && (!is_union || written.is_empty()) {
                initialisers.extend(self.initialiser(field));
            }
            let code = match initialisers.is_empty() {
                true if is_union => Code::NOTHING,
                true => self.make(field.ty(), how),
                false => Code::sequence(Vec::from_iter(
                    initialisers
                        .into_iter()
                        .map(|it| self.initialise_apart(it, Owner::Object, field.ty().is_reference())),
                )),
            };
            steps.push((code, if is_union { Code::NOTHING } else { self.destroy(field.ty()) }));
        }
        steps
    }

    /// A constructor hands its work to another of its class.
    fn delegate(&mut self, class: Entity<'a>, initialiser: Cursor<'a>, are_virtual: bool) -> Code {
        if !are_virtual {
            return self.initialise_apart(initialiser, Owner::Base, false);
        }
        match Entity::behind(core(initialiser)) {
            Some(other) if self.owns(other) && !other.first().is_defaulted() => {
                Code::call(self.routine(other, Part::VirtualBases))
            }
            other => self.initialise(class, &other.map(written_in).unwrap_or_default(), How::Default, true),
        }
    }

    /// The virtual functions of an instance exist only once an object of it does.
    fn installations(&mut self, class: Entity<'a>) -> Code {
        if !is_instance(class) {
            return Code::NOTHING;
        }
        let mut calls = vec![self.destructor_override(class)];
        for &method in self.class(class).methods.iter().filter(|it| it.is_virtual()) {
            calls.push(match self.owns(method) {
                true => Code::call(self.routine(method, Part::Named)),
                false if method.kind() == CXCursor_Destructor => continue,
                false => self.hidden_body(method),
            });
        }
        Code::sequence(calls.iter().filter(|it| self.leads_back(it)).filter_map(routine_of).map(Code::Installs))
    }
}

fn written_in(constructor: Entity<'_>) -> Written<'_> {
    let (mut field, mut written) = (None, Vec::new());
    let children = constructor.definition().unwrap_or(constructor).0.children();
    for child in children {
        if child.kind() == CXCursor_MemberRef {
            field = Entity::behind(child);
        } else if child.is_expression() && (field.is_some() || Ty::of(child).class().is_some()) {
            written.push((field.take(), child));
        }
    }
    written
}

/// Whether it is a constructor that hands its work to another of its class.
pub fn delegates(function: Entity) -> bool {
    let is_own = |(field, it): &(Option<Entity>, Cursor)| field.is_none() && Ty::of(*it).class() == function.owner();
    function.kind() == CXCursor_Constructor && written_in(function).iter().any(is_own)
}
