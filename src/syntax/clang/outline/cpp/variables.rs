//! The lives of variables: local ones, and the global ones that are initialised before `main`.

use super::calls::Callee;
use super::expressions::Use;
use super::functions::Part;
use super::names::is_instance;
use super::statements::Item;
use super::temporaries::Owner;
use super::{Author, Frame, Reader, operands};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::outline::{Call, Code, Role, Routine, Tap, Traits};
use clang_sys::*;

impl<'a> Reader<'a> {
    /// Of a variable, field or parameter. Other expressions among its children are part of its type.
    pub(super) fn initialiser(&self, entity: Entity<'a>) -> Option<Cursor<'a>> {
        let last = operands(entity.0).pop()?;
        let span = self.span(last);
        let is_size = match self.markers.code[..span.start as usize].trim_ascii_end().last() {
            Some(b'[') => entity.ty().target().elements().is_some() && span.start > entity.offset(),
            Some(b':') => entity.kind() == CXCursor_FieldDecl,
            _ => false,
        };
        (span.is_empty() || !is_size && span.end > entity.offset()).then_some(last)
    }

    /// Nothing if its declaration does nothing. Reports can be put around `declaration`.
    pub(super) fn variable(&mut self, variable: Entity<'a>, declaration: Option<Span>) -> Option<Item> {
        if variable.0.has_attributes() && variable.0.signature().contains("cleanup(") {
            self.lose_track("the `cleanup` function", variable.offset());
        }
        let lengths = operands(variable.0).into_iter().filter(|it| self.is_length(variable, *it));
        let lengths =
            Vec::from_iter(Vec::from_iter(lengths).into_iter().map(|it| self.full_expression(it, Use::Bound, false)));
        let Some(value) = self.initialiser(variable) else {
            return (!lengths.is_empty()).then(|| Code::sequence(lengths).into());
        };
        if variable.0.has_static_storage() || variable.is_thread_local() {
            // Only the first time, and it is destroyed after the run.
            return Some(self.initialise_variable(variable, value, None).0.optional().into());
        }
        let (code, ty) = self.initialise_variable(variable, value, declaration);
        let code = Code::sequence(lengths.into_iter().chain([code, self.bindings(variable)]));
        let cleanup = match (ty, ty.and_then(Ty::class).zip(declaration)) {
            (_, Some((class, span))) => {
                let invocation = self.destruction(class, true);
                match invocation.outside {
                    Some((event, None)) => {
                        self.tap(Tap::Lifetime { span, event });
                        invocation.code
                    }
                    _ => self.untapped(invocation),
                }
            }
            (ty, None) => ty.map_or(Code::NOTHING, |ty| self.destroy(ty)),
        };
        self.frame.lives.push(variable);
        Some(Item { code, life: (!cleanup.is_idle()).then_some((self.frame.lives.len() as u32 - 1, cleanup)) })
    }

    fn is_length(&self, array: Entity<'a>, operand: Cursor<'a>) -> bool {
        let follows_bracket = self.markers.code[..self.span(operand).start as usize].trim_ascii_end().ends_with(b"[");
        follows_bracket && array.ty().elements().is_some() && operand.value().is_none()
    }

    /// With the type of the object that lives as long as the variable.
    fn initialise_variable(
        &mut self,
        variable: Entity<'a>,
        value: Cursor<'a>,
        declaration: Option<Span>,
    ) -> (Code, Option<Ty<'a>>) {
        let ty = variable.ty();
        if ["constexpr", "constinit"].iter().any(|word| self.is_declared(variable, word)) {
            return (self.constant(variable), None);
        }
        let owner =
            if ty.is_reference() { Owner::Reference } else { declaration.map_or(Owner::Object, Owner::Declaration) };
        let (made, before) = (self.claim(value, owner), self.frame.calls);
        let code = self.full_expression(value, Use::Bound, ty.is_reference());
        // The compiler may work out what only calls `constexpr` functions.
        let may_be_constant =
            ty.is_const() || ty.is_reference() || variable.0.has_static_storage() || variable.0.is_global();
        let is_constant = may_be_constant && self.frame.calls[0] > before[0] && self.frame.calls[1] == before[1];
        // A `std::initializer_list` keeps its array alive.
        let object = if ty.is_reference() || made.is_some_and(|it| it.elements().is_some()) { made } else { Some(ty) };
        (if is_constant { code.optional() } else { code }, object)
    }

    /// A constant's initialiser never runs, but it may take the addresses of functions.
    fn constant(&mut self, variable: Entity<'a>) -> Code {
        let ty = variable.ty().innermost();
        let value = variable.definition().and_then(|it| self.initialiser(it)).or_else(|| self.initialiser(variable));
        let Some(value) = value.filter(|_| !ty.is_scalar() || ty.is_pointer()) else { return Code::NOTHING };
        let reports = self.reports;
        let call = self.hidden(variable, Part::Body, |reader| {
            reader.frame.author = Author::Library;
            reader.claim(value, Owner::Reference);
            reader.full_expression(value, Use::Bound, false)
        });
        self.reports = reports;
        if self.leads_back(&call) {
            Code::If(Box::new([Code::Value(Some(0)), call, Code::NOTHING]))
        } else {
            Code::NOTHING
        }
    }

    /// For a global variable whose initialiser [`Reader::define_start`] does not see.
    pub(super) fn mention(&mut self, variable: Entity<'a>) -> Code {
        let is_projects = self.owns(variable);
        if is_projects && !is_instance(variable) && self.survey.is_listed.contains(&variable) {
            return Code::NOTHING;
        }
        let definition = variable.definition().filter(|&it| is_projects && !self.is_declared(it, "constexpr"));
        if let Some(value) = definition.and_then(|it| self.initialiser(it)) {
            let call = self.hidden(variable, Part::Construction(true), |reader| {
                reader.initialise_apart(value, Owner::Reference, false)
            });
            if self.leads_back(&call) {
                self.lose_track("the initialiser of a template's variable", variable.offset());
            }
        }
        self.constant(variable)
    }

    /// A structured binding calls `get` for a class that is like a tuple.
    fn bindings(&mut self, variable: Entity<'a>) -> Code {
        let class = variable.ty().target().class().filter(|&it| variable.kind() != CXCursor_VarDecl && self.owns(it));
        let getters = class.map(|class| self.functions_for(class, "get")).unwrap_or_default();
        self.call_any(&getters).repeated()
    }

    /// Where the compiler calls one of them.
    pub(super) fn call_any(&mut self, functions: &[Entity<'a>]) -> Code {
        let mut call = |&function: &Entity<'a>| {
            let invocation = self.invoke(function, Call::default(), function.is_virtual());
            self.untapped(invocation)
        };
        Code::any_of(Vec::from_iter(functions.iter().map(&mut call)))
    }

    /// The local variable that a result is a copy of, and that the compiler may make the result itself.
    pub(super) fn named_result(&self, value: Cursor<'a>) -> Option<u32> {
        let copy = Some(core(value)).filter(|it| it.kind() == CXCursor_CallExpr)?;
        let source = core(*copy.passed().first()?);
        let is_copy = matches!(self.callee(copy), Callee::Constructor(_) | Callee::Elidable);
        let variable = Entity::behind(source).filter(|_| is_copy && source.kind() == CXCursor_DeclRefExpr)?;
        let number = self.frame.lives.iter().position(|it| *it == variable && it.ty().class() == Ty::of(copy).class());
        number.map(|it| it as u32)
    }

    pub(super) fn define_start(&mut self) {
        let mut steps = Vec::new();
        for variable in self.survey.globals.clone() {
            let Some(value) = self.initialiser(variable) else { continue };
            self.at = variable.offset();
            let frame = Frame { author: Author::Project, ..Frame::default() };
            let code = self.in_frame(frame, self.span(value), |reader| {
                Code::sequence([reader.initialise_variable(variable, value, None).0, reader.bindings(variable)])
            });
            if code.is_idle() {
                continue;
            }
            if variable.is_thread_local() && code.may_have_events() {
                self.lose_track("the initialiser of a `thread_local` variable", variable.offset());
            }
            // Another unit may be the one that initialises it.
            let code = if self.is_declared(variable, "inline") { code.optional() } else { code };
            let line = self.line(variable.offset());
            self.go_blind(line, None);
            steps.extend([Code::Line(line), code]);
        }
        if !steps.is_empty() {
            let routine = Routine { is_static: true, returns: true, is_noexcept: true, ..Routine::default() };
            let routine = self.add_routine(Vec::new(), routine);
            self.add_function(routine, Code::sequence(steps), Traits { role: Role::Start, ..Traits::default() });
        }
    }
}
