//! Calls: what each may reach, and whether a monitor can be told of it.

use super::construction::How;
use super::expressions::{LEFT_FIRST, Use, is_object};
use super::functions::{Part, body_of, is_noexcept, may_return, routine_of};
use super::names::{has_c_linkage, signature};
use super::operands::Operands;
use super::temporaries::{Owner, has_temporaries, temporary};
use super::{Author, Reader, operands};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::clang::outline::expressions::{INERT_BUILTINS, is_intrinsic};
use crate::syntax::outline::{Call, Carry, Code, Origin, Tap};
use clang_sys::*;

/// With these, an exception may outlive its handler.
const KEEPERS: [&str; 2] = ["current_exception", "__cxa_init_primary_exception"];

pub enum Callee<'a> {
    Constructor(Entity<'a>),
    /// With the object of a member that is no operator.
    Function(Entity<'a>, Option<Cursor<'a>>),
    /// What must be evaluated to find it, and the function's type.
    Pointer(Cursor<'a>, Ty<'a>),
    /// A copy that the compiler may leave out.
    Elidable,
    /// The destructor of a type that has none.
    Nothing,
}

/// What a call does after its operands.
pub struct Invocation {
    pub code: Code,
    /// The event of the call, if the function may not report it itself. With a routine, unless the program defines it.
    pub outside: Option<(u32, Option<u32>)>,
}

impl From<Code> for Invocation {
    fn from(code: Code) -> Invocation {
        Invocation { code, outside: None }
    }
}

impl<'a> Callee<'a> {
    pub fn ty(&self) -> Option<Ty<'a>> {
        match self {
            Callee::Constructor(function) | Callee::Function(function, _) => Some(function.ty()),
            Callee::Pointer(_, ty) => Some(*ty),
            Callee::Elidable | Callee::Nothing => None,
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn callee(&self, call: Cursor<'a>) -> Callee<'a> {
        if let Some(constructor) = Entity::behind(call).filter(|it| it.kind() == CXCursor_Constructor) {
            return Callee::Constructor(constructor);
        }
        let arguments: Vec<usize> = call.passed().iter().map(|it| it.node_address()).collect();
        let Some(callee) = operands(call).into_iter().find(|it| !arguments.contains(&it.node_address())) else {
            return Callee::Elidable;
        };
        let inner = core(callee);
        match (inner.kind(), Entity::behind(inner).filter(|it| it.is_function()), &operands(inner)[..]) {
            (CXCursor_DeclRefExpr, Some(function), _) => Callee::Function(function, None),
            (CXCursor_MemberRefExpr, Some(function), parts) => {
                Callee::Function(function, parts.iter().copied().find(|&it| is_object(it)))
            }
            _ if Ty::of(callee).target().is_function() => Callee::Pointer(callee, Ty::of(callee).target()),
            (CXCursor_BinaryOperator, _, &[_, member]) => Callee::Pointer(callee, Ty::of(member).target()),
            _ => Callee::Nothing,
        }
    }

    pub(super) fn call(&mut self, cursor: Cursor<'a>, usage: Use) -> Code {
        let code = match self.callee(cursor) {
            Callee::Nothing => return Code::NOTHING,
            Callee::Elidable => self.elidable(cursor),
            Callee::Constructor(constructor) => self.constructor_call(cursor, constructor),
            Callee::Function(function, _) if is_built_in(function) => return self.intrinsic(cursor, function),
            Callee::Function(function, _) if self.owns(function) && self.is_declared(function, "consteval") => {
                Code::NOTHING
            }
            Callee::Function(function, object) => self.function_call(cursor, function, object, usage),
            Callee::Pointer(pointer, ty) => {
                let (pointer, Operands { parts, call, .. }) = (self.bound(pointer), self.arguments(cursor, None));
                self.reports += 1;
                let call = Code::Call(Call { signature: Some(signature(ty)), ..call });
                Code::sequence([self.left_first(vec![pointer, Code::unordered(parts)]), call])
            }
        };
        let code = Code::sequence([code, Code::NOTHING]);
        if self.makes_object(cursor) { self.made(cursor, code) } else { code }
    }

    /// Before C++17, or for a result.
    fn elidable(&mut self, cursor: Cursor<'a>) -> Code {
        let (Some(&source), ty) = (cursor.passed().first(), Ty::of(cursor)) else { return Code::NOTHING };
        let is_new = self.claim(source, Owner::Object).is_some();
        let (code, copy) = (self.bound(source), Code::any_of([How::Move, How::Copy].map(|how| self.make(ty, how))));
        match is_new {
            true => Code::sequence([code, Code::sequence([copy, temporary(self.destroy(ty))]).optional()]),
            false => Code::sequence([code, copy]),
        }
    }

    fn constructor_call(&mut self, cursor: Cursor<'a>, constructor: Entity<'a>) -> Code {
        let (owner, mut operands) =
            (self.frame.owners.get(&cursor.node_address()).copied(), self.arguments(cursor, Some(constructor)));
        let parts = std::mem::take(&mut operands.parts);
        let code = if self.text(cursor).ends_with(b"}") { Code::sequence(parts) } else { Code::unordered(parts) };
        let (before, ty) = (self.reports, Ty::of(cursor));
        let invocation = self.construct(constructor, operands.call.clone(), owner != Some(Owner::Base));
        self.note_conversion(cursor, cursor.passed().first().copied(), before);
        let construction = match owner {
            Some(Owner::Declaration(span)) if ty.class().is_some() => {
                // Temporaries would be destroyed before the return is reported.
                let carry = (!has_temporaries(&code)).then_some(Carry::Nothing);
                self.tap_call(invocation, span, true, carry, operands)
            }
            _ => self.untapped(invocation),
        };
        self.make_elements(ty, Code::sequence([code, construction]))
    }

    fn function_call(
        &mut self,
        cursor: Cursor<'a>,
        function: Entity<'a>,
        object: Option<Cursor<'a>>,
        usage: Use,
    ) -> Code {
        let (arguments, name) = (cursor.passed(), function.0.name());
        let operator = name.strip_prefix("operator").filter(|_| self.is_operator_call(cursor)).unwrap_or_default();
        let mut operands = Operands::default();
        let first = object.map(|object| self.receiver(object, &mut operands));
        self.add_arguments(cursor, Some(function), &mut operands);
        let mut parts = std::mem::take(&mut operands.parts);
        let assigns = operator.ends_with('=') && !["==", "!=", "<=", ">="].contains(&operator);
        let code = match operator {
            _ if assigns => self.left_first(parts.into_iter().rev().collect()),
            "[]" | "," | "&&" | "||" => self.left_first(parts),
            _ if LEFT_FIRST.contains(&operator) => self.left_first(parts),
            "()" if !parts.is_empty() => self.left_first(vec![parts.remove(0), Code::unordered(parts)]),
            _ => self.left_first(first.into_iter().chain([Code::unordered(parts)]).collect()),
        };
        let receiver = object.or(arguments.first().copied().filter(|_| !operator.is_empty()));
        let may_vary = !receiver.is_some_and(|it| is_exactly(it, function.owner()));
        let dispatches = function.is_virtual() && may_vary && (cursor.dispatches() || !operator.is_empty());
        if let Some(class) = function.owner().filter(|_| function.kind() == CXCursor_Destructor) {
            let destruction = if dispatches { self.destroy_dynamic(class) } else { self.destroy_class(class, true) };
            return Code::sequence([code, destruction]);
        }
        let before = self.reports;
        let invocation = self.invoke(function, operands.call.clone(), dispatches);
        self.note_conversion(cursor, receiver, before);
        let call = match self.is_written_call(cursor, receiver, operator) && !dispatches {
            true => self.tap_call(invocation, self.span(cursor), false, self.carry_of_call(cursor, usage), operands),
            false => self.untapped(invocation),
        };
        match (Code::sequence([code, call]), receiver) {
            (code, Some(target)) if assigns || operator == "++" || operator == "--" => {
                self.write(cursor, target, code, operator != "=", usage)
            }
            (code, _) => code,
        }
    }

    /// Of a function that is no constructor, or of a constructor's body.
    pub(super) fn invoke(&mut self, function: Entity<'a>, call: Call, dispatches: bool) -> Invocation {
        let overrides = |reader: &mut Self, otherwise: Code| {
            reader.reports += 1;
            Code::Dispatch(function.symbol(), Box::new(otherwise))
        };
        if let Some(closure) =
            function.owner().filter(|&it| function.kind() == CXCursor_ConversionFunction && self.is_closure(it))
        {
            let bodies = self.functions_for(closure, "operator()");
            return Code::sequence(Vec::from_iter(bodies.into_iter().map(|it| self.address(it)))).into();
        }
        if function.first().is_defaulted() {
            let own = self.hidden_body(function);
            return if dispatches { Code::any_of([own, overrides(self, Code::Stop)]) } else { own }.into();
        }
        let is_projects = self.owns(function);
        if is_projects || self.frame.author != Author::Library && has_c_linkage(function) {
            let routine = self.routine(function, Part::Named);
            let own = Code::Call(Call { routine: Some(routine), ..call });
            self.reports += u32::from(is_projects);
            self.frame.calls[usize::from(!is_projects || !self.is_constexpr(function))] += 1;
            let code = match dispatches {
                true if function.is_pure() => overrides(self, own),
                true => Code::any_of([own, overrides(self, Code::Stop)]),
                false => own,
            };
            let is_outside = !is_projects || body_of(function).is_none() && !function.is_pure();
            let outside = is_outside.then(|| (self.outline.routines[routine as usize].call, Some(routine)));
            return Invocation { code, outside };
        }
        let mut code = self.library_code(function, call);
        if dispatches {
            let unseen = self.opaque(self.origin(function), is_noexcept(function));
            code = Code::any_of([code, unseen, overrides(self, Code::Stop)]);
        }
        self.as_event(function, code)
    }

    /// What a library's function does.
    pub(super) fn library_code(&mut self, function: Entity<'a>, call: Call) -> Code {
        self.cpp.keeps_exceptions |= KEEPERS.contains(&function.0.name().as_str());
        self.check_readable(function);
        let is_inline = function.definition().is_some() && !has_c_linkage(function);
        if is_inline { self.hidden_body(function) } else { self.outside(function, call) }
    }

    pub(super) fn hidden_body(&mut self, function: Entity<'a>) -> Code {
        self.hidden(function, Part::Body, |reader| reader.body(function))
    }

    /// Of a library's function that has no body here.
    pub(super) fn outside(&mut self, function: Entity<'a>, call: Call) -> Code {
        if call.passes.is_empty() && !call.passes_pointer {
            return self.opaque(self.origin(function), is_noexcept(function));
        }
        self.reports += 1;
        Code::Call(Call { routine: Some(self.routine(function, Part::Outside)), ..call })
    }

    /// What the project calls of a library is an event, and what that calls of it is not.
    pub(super) fn as_event(&mut self, function: Entity<'a>, code: Code) -> Invocation {
        if self.frame.author == Author::Library {
            return code.into();
        }
        let names = vec![self.qualified(function)];
        let event = self.call_event(names);
        let end = if may_return(function) { Code::Events(event + 1, None) } else { Code::Stop };
        let code = match end {
            Code::Events(..) if code.is_idle() => Code::Events(event, Some(event + 1)),
            _ => Code::sequence([Code::Events(event, None), code, end]),
        };
        Invocation { code, outside: Some((event, None)) }
    }

    /// A function is named, and not called.
    pub(super) fn address(&mut self, function: Entity<'a>) -> Code {
        let is_named = self.owns(function) || self.frame.author != Author::Library && has_c_linkage(function);
        if is_named && !function.first().is_defaulted() {
            let routine = self.routine(function, Part::Named);
            if body_of(function).is_none() {
                let event = self.outline.routines[routine as usize].call;
                self.untapped(Invocation { code: Code::NOTHING, outside: Some((event, Some(routine))) });
            }
            return Code::Address(routine);
        }
        let call = self.hidden(function, Part::Address, |reader| reader.library_code(function, Call::default()));
        routine_of(&call).map_or(Code::NOTHING, Code::Address)
    }

    /// What the compiler does itself is no call.
    fn intrinsic(&mut self, cursor: Cursor<'a>, function: Entity<'a>) -> Code {
        let arguments = cursor.passed();
        match (function.0.name().strip_prefix("__builtin_"), &arguments[..]) {
            (Some(name), _) if INERT_BUILTINS.contains(&name) => Code::NOTHING,
            (Some("expect"), &[value, _]) => self.bound(value),
            (Some(name @ ("operator_new" | "operator_delete")), _) => Code::sequence([
                self.operation(cursor, &arguments),
                self.opaque(Origin::Standard, name != "operator_new"),
            ]),
            (Some("unreachable" | "trap" | "abort"), _) => Code::Stop,
            _ => Code::unordered(arguments.iter().map(|&it| self.bound(it)).collect()),
        }
    }

    /// An operator's first operand comes before its name.
    fn is_operator_call(&self, cursor: Cursor<'a>) -> bool {
        let first = |cursors: Vec<Cursor>| cursors.first().map(|it| it.node_address());
        first(cursor.passed()).is_some_and(|it| Some(it) == first(operands(cursor)))
    }

    /// Whether its text is this call and no more, so that it can be put in parentheses.
    fn is_written_call(&self, cursor: Cursor<'a>, receiver: Option<Cursor<'a>>, operator: &str) -> bool {
        match cursor.passed()[..] {
            _ if operator == "->" || receiver.is_some_and(|it| it.has_extent_of(cursor)) => false,
            // The compiler may have rewritten a comparison.
            [left, right] if ["==", "<=>"].contains(&operator) => self.operator(left, right) == operator.as_bytes(),
            _ => true,
        }
    }

    /// Nothing for an object of a class, which would have to be moved.
    pub(super) fn carry_of_call(&self, cursor: Cursor<'a>, usage: Use) -> Option<Carry> {
        match self.callee(cursor).ty()?.result() {
            result if result.is_void() || usage == Use::Dropped => Some(Carry::Nothing),
            result if result.is_reference() => Some(Carry::Reference),
            result => result.is_scalar().then_some(Carry::Value),
        }
    }

    pub(super) fn untapped(&mut self, Invocation { code, outside }: Invocation) -> Code {
        if let Some((event, routine)) = outside {
            [event, event + 1].into_iter().for_each(|event| self.go_blind(event, routine));
        }
        code
    }

    fn tap_call(
        &mut self,
        invocation: Invocation,
        span: Span,
        is_declaration: bool,
        carry: Option<Carry>,
        operands: Operands,
    ) -> Code {
        let Some((event, routine)) = invocation.outside else { return invocation.code };
        let Operands { reporting: operands, is_opaque, call: Call { exits, .. }, .. } = operands;
        if is_opaque || operands.len() > 1 && self.frame.body.is_none() {
            return self.untapped(invocation);
        }
        if carry.is_none() {
            self.go_blind(event + 1, routine);
        }
        let body = self.frame.body.unwrap_or_default();
        self.tap(Tap::Call { span, event, routine, exits, is_declaration, carry, operands, body });
        invocation.code
    }

    /// A call without text of its own cannot be waited for by the call whose operand it converts.
    fn note_conversion(&mut self, cursor: Cursor<'a>, source: Option<Cursor<'a>>, reports_before: u32) {
        let is_unwritten = source.is_some_and(|it| it.has_extent_of(cursor)) || self.text(cursor).ends_with(b"->");
        if self.reports > reports_before && is_unwritten {
            self.frame.conversion = Some(self.span(cursor));
        }
    }
}

fn is_built_in(function: Entity) -> bool {
    let name = function.0.name();
    name.starts_with("__mutmake") || is_intrinsic(&name) && function.definition().is_none()
}

/// Whether it is a variable or field of just this class, and so not of a derived one.
fn is_exactly<'a>(object: Cursor<'a>, class: Option<Entity<'a>>) -> bool {
    let is_name = matches!(core(object).kind(), CXCursor_DeclRefExpr | CXCursor_MemberRefExpr);
    is_name && class.is_some() && Entity::behind(core(object)).is_some_and(|it| it.ty().class() == class)
}
