//! Expressions that make objects without naming a constructor: lists, lambdas and `new`; and `delete`.

use super::classes::Base;
use super::construction::{How, in_turn};
use super::expressions::Use;
use super::functions::Part;
use super::temporaries::{Owner, full, temporary};
use super::{Author, Reader};
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::outline::{Call, Code, Origin};
use bstr::ByteSlice;
use clang_sys::*;

/// A base, member or element of an aggregate.
#[derive(Clone, Copy)]
struct Slot<'a> {
    ty: Ty<'a>,
    field: Option<Entity<'a>>,
}

impl<'a> Reader<'a> {
    /// A full expression outside any body, whose result is a base or member.
    pub(super) fn initialise_apart(&mut self, cursor: Cursor<'a>, owner: Owner, binds: bool) -> Code {
        self.apart(cursor, |reader| {
            reader.claim(cursor, owner);
            reader.full_expression(cursor, Use::Bound, binds)
        })
    }

    /// libclang shows a list as it is written, without the constructors that its elements go through.
    pub(super) fn list(&mut self, cursor: Cursor<'a>, elements: &[Cursor<'a>]) -> Code {
        let ty = Ty::of(cursor);
        let is_whole = |it: Cursor<'a>| ty.class().is_some() && Ty::of(it).class() == ty.class();
        let code = match *elements {
            [only] if ty.is_scalar() => return self.bound(only),
            _ if !ty.is_compound() => return self.in_order(elements),
            [only] if is_whole(only) || ty.elements().is_some() && only.kind() == CXCursor_StringLiteral => {
                self.claim(only, Owner::Object);
                self.bound(only)
            }
            _ => match self.slots_of(ty, elements.len()).filter(|slots| self.fill(slots, elements)) {
                Some(slots) => self.exact_list(ty, &slots, elements),
                None => self.vague_list(ty, elements),
            },
        };
        self.made(cursor, Code::sequence([code, Code::NOTHING]))
    }

    fn in_order(&mut self, elements: &[Cursor<'a>]) -> Code {
        Code::sequence(Vec::from_iter(elements.iter().map(|&it| self.bound(it)).chain([Code::NOTHING])))
    }

    /// Of an array, only as many as are written.
    fn slots_of(&mut self, ty: Ty<'a>, written: usize) -> Option<Vec<Slot<'a>>> {
        if let Some((ty, _)) = ty.elements() {
            return Some(vec![Slot { ty, field: None }; written]);
        }
        let (class, mut slots) = (ty.class()?, Vec::new());
        let members = self.class(class);
        for base in &members.bases {
            let Base::Known { class, .. } = base else { return None };
            slots.push(Slot { ty: class.ty(), field: None });
        }
        let fields = members.fields.iter().filter(|it| !it.is_bit_field() || !it.0.name().is_empty());
        slots.extend(fields.map(|&field| Slot { ty: field.ty(), field: Some(field) }));
        slots.truncate(if class.kind() == CXCursor_UnionDecl { 1 } else { slots.len() });
        Some(slots)
    }

    /// Whether each element is plainly the whole of its slot.
    fn fill(&self, slots: &[Slot<'a>], elements: &[Cursor<'a>]) -> bool {
        let fits = |(slot, &element): (&Slot<'a>, &Cursor<'a>)| match (slot.ty, Ty::of(element)) {
            (_, own) if own.is_void() => false,
            (ty, _) if ty.is_reference() => !self.makes_object(core(element)),
            (ty, own) if ty.elements().is_some() => {
                own.elements().is_some() && ty.innermost().class() == own.innermost().class()
            }
            (ty, own) => ty.class() == own.class(),
        };
        elements.len() <= slots.len() && slots.iter().zip(elements).all(fits)
    }

    fn exact_list(&mut self, ty: Ty<'a>, slots: &[Slot<'a>], elements: &[Cursor<'a>]) -> Code {
        let mut steps = Vec::new();
        for (position, slot) in slots.iter().enumerate() {
            let code = match (elements.get(position), slot.field.and_then(|it| self.initialiser(it))) {
                (Some(&element), _) => {
                    let is_copied = self.claim(element, Owner::Object).is_none() && slot.ty.class().is_some();
                    let code = self.bound(element);
                    let may_move = !matches!(core(element).kind(), CXCursor_DeclRefExpr);
                    let ways = [is_copied.then_some(How::Copy), (is_copied && may_move).then_some(How::Move)];
                    let copies = Vec::from_iter(ways.into_iter().flatten().map(|how| self.make(slot.ty, how)));
                    Code::sequence([code, Code::any_of(copies)])
                }
                (None, Some(default)) => self.initialise_apart(default, Owner::Object, slot.ty.is_reference()),
                (None, None) => self.make(slot.ty, How::Default),
            };
            steps.push((code, self.destroy(slot.ty)));
        }
        if let Some((element, count)) = ty.elements() {
            let one = self.make(element, How::Default);
            let rest = match count.and_then(|count| count.checked_sub(elements.len() as u64)) {
                Some(0) => Code::NOTHING,
                Some(1) => one,
                _ => one.repeated().or_else(self.destroy(element).repeated()),
            };
            steps.push((rest, Code::NOTHING));
        }
        in_turn(steps)
    }

    /// Before and after each element, anything within the type may be constructed, converted or destroyed.
    fn vague_list(&mut self, ty: Ty<'a>, elements: &[Cursor<'a>]) -> Code {
        let (mut classes, mut ahead, mut options) = (Vec::new(), vec![ty], Vec::new());
        while let Some(ty) = ahead.pop() {
            let Some(class) = ty.innermost().class().filter(|it| !classes.contains(it)) else { continue };
            classes.push(class);
            let members = self.class(class);
            let constructors = Vec::from_iter(members.methods.iter().filter(|it| it.kind() == CXCursor_Constructor));
            for &&constructor in constructors.iter().filter(|it| !it.is_deleted() && !it.first().is_defaulted()) {
                options.push(self.construct_by(constructor, How::Default, true));
                let parameters = constructor.ty().parameters().into_iter().filter(|_| self.owns(class));
                ahead.extend(parameters.map(|it| if it.is_reference() { it.target() } else { it }));
            }
            options.extend([How::Default, How::Copy, How::Move].map(|how| self.make(class.ty(), how)));
            if constructors.is_empty() {
                for field in &members.fields {
                    let default = self.initialiser(*field);
                    options
                        .extend(default.map(|it| self.initialise_apart(it, Owner::Object, field.ty().is_reference())));
                    ahead.push(field.ty());
                }
                for base in &members.bases {
                    match base {
                        Base::Known { class, .. } => ahead.push(class.ty()),
                        Base::Unknown(candidates) => ahead.extend(candidates.classes.iter().map(|it| it.ty())),
                    }
                }
            }
        }
        let mut parts = Vec::new();
        for &element in elements {
            self.vague_element(element, &mut parts, &mut options, &mut classes);
        }
        let (any, leftovers) =
            (Code::any_of(options).repeated(), self.destroy_any(&classes[usize::from(ty.class().is_some())..]));
        let steps =
            parts.into_iter().flat_map(|it| [any.clone(), it]).chain([any.clone(), temporary(leftovers.clone())]);
        Code::sequence(Vec::from_iter(steps)).or_else(leftovers)
    }

    fn vague_element(
        &mut self,
        element: Cursor<'a>,
        parts: &mut Vec<Code>,
        options: &mut Vec<Code>,
        classes: &mut Vec<Entity<'a>>,
    ) {
        // An inner list, or a designator with its value.
        if element.kind() == CXCursor_InitListExpr || Ty::of(element).is_void() {
            let inner = super::operands(element).into_iter();
            return inner.for_each(|it| self.vague_element(it, parts, options, classes));
        }
        classes.extend(self.claim(element, Owner::Object).and_then(Ty::class));
        parts.push(self.bound(element));
        for &method in Ty::of(element).class().map(|it| self.class(it)).iter().flat_map(|it| &it.methods) {
            if method.kind() == CXCursor_ConversionFunction {
                let invocation = self.invoke(method, Call::default(), method.is_virtual());
                options.push(self.untapped(invocation));
            }
        }
    }

    pub(super) fn lambda(&mut self, cursor: Cursor<'a>) -> Code {
        let (span, ty) = (self.span(cursor), Ty::of(cursor));
        let named = cursor.children().into_iter().filter(|it| it.kind() == CXCursor_VariableRef);
        let own: Vec<Entity> =
            named.filter_map(Entity::behind).filter(|it| (span.start..span.end).contains(&it.offset())).collect();
        let mut steps = Vec::new();
        for field in ty.fields() {
            let code = match own.iter().find(|it| it.offset() == field.offset()).and_then(|&it| self.initialiser(it)) {
                Some(value) => {
                    self.claim(value, Owner::Object);
                    self.root(value, Use::Bound, field.ty().is_reference())
                }
                None => self.make(field.ty(), How::Copy),
            };
            steps.push((code, self.destroy(field.ty())));
        }
        // Its lines are the program's even if nothing calls it.
        if let Some(closure) = ty.class().filter(|_| self.frame.author == Author::Project) {
            for function in self.functions_for(closure, "operator()") {
                self.routine(function, Part::Named);
            }
        }
        self.made(cursor, in_turn(steps))
    }

    pub(super) fn new_object(&mut self, cursor: Cursor<'a>, inner: &[Cursor<'a>]) -> Code {
        let ty = Ty::of(cursor).target();
        let is_initialiser = |it: &Cursor<'a>| match ty.innermost().class() {
            Some(class) => Ty::of(*it).innermost().class() == Some(class),
            None => it.kind() == CXCursor_InitListExpr || Ty::of(*it) == ty && !self.text(cursor).ends_with(b"]"),
        };
        let (initialisers, others): (Vec<Cursor>, Vec<Cursor>) = inner.iter().copied().partition(is_initialiser);
        let is_given = |what: &str| others.iter().any(|&it| Ty::of(it).spelling().ends_with(what));
        let (is_in_place, may_fail) = (is_given("void *"), is_given("nothrow_t"));
        let operands = Code::unordered(others.iter().map(|&it| self.bound(it)).collect());
        for &initialiser in initialisers.iter() {
            self.claim(initialiser, Owner::Object);
        }
        let construction = self.in_order(&initialisers);
        if is_in_place && self.text(cursor).starts_with(b"::") {
            return Code::sequence([operands, construction]);
        }
        let (allocation, release) =
            (self.allocator(ty, "new", is_in_place || may_fail), self.allocator(ty, "delete", true));
        let construction = construction.or_else(release);
        Code::sequence([
            operands,
            allocation,
            if may_fail { construction.optional() } else { construction },
            Code::NOTHING,
        ])
    }

    /// The pointer may be null, and then nothing happens.
    pub(super) fn delete(&mut self, cursor: Cursor<'a>, pointer: Cursor<'a>) -> Code {
        let (code, ty) = (self.bound(pointer), Ty::of(pointer).target());
        let is_array = self.between(self.span(cursor).start, self.span(pointer).start).contains_str("[");
        let destruction = match ty.innermost().class() {
            Some(class) if is_array => self.destroy_class(class, true).repeated(),
            Some(class) => self.destroy_dynamic(class),
            None => Code::NOTHING,
        };
        let deletion = full(destruction).finally(self.allocator(ty, "delete", true));
        let is_certain = core(pointer).kind() == CXCursor_CXXThisExpr;
        Code::sequence([code, if is_certain { deletion } else { deletion.optional() }, Code::NOTHING])
    }

    /// libclang does not say which `operator new` or `operator delete` is meant.
    fn allocator(&mut self, ty: Ty<'a>, word: &str, is_noexcept: bool) -> Code {
        let mut options = vec![self.opaque(Origin::Standard, is_noexcept)];
        for (class, suffix) in ty.innermost().class().into_iter().flat_map(|class| [(class, ""), (class, "[]")]) {
            for function in self.functions_for(class, &format!("operator {word}{suffix}")) {
                let invocation = self.invoke(function, Call::default(), false);
                options.push(self.untapped(invocation));
            }
        }
        Code::any_of(options)
    }
}
