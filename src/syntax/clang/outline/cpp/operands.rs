//! The operands of a call: their code, what they hand to the callee, and how a monitor can wait for them.

use super::calls::Callee;
use super::expressions::{Use, is_bit_field};
use super::names::is_standard;
use super::{Author, Frame, Reader, operands};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::outline::{Call, Carry, Code};
use clang_sys::*;

#[derive(Default)]
pub struct Operands {
    /// Of each argument.
    pub parts: Vec<Code>,
    pub call: Call,
    /// Those that report events, after which the call is reported.
    pub reporting: Vec<(Span, Carry)>,
    /// Whether one reports events, and nothing can be put after it.
    pub is_opaque: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn arguments(&mut self, cursor: Cursor<'a>, function: Option<Entity<'a>>) -> Operands {
        let mut operands = Operands::default();
        self.add_arguments(cursor, function, &mut operands);
        operands
    }

    pub(super) fn add_arguments(&mut self, cursor: Cursor<'a>, function: Option<Entity<'a>>, found: &mut Operands) {
        let (arguments, parameters) = (cursor.passed(), function.map(|it| it.ty().parameters()).unwrap_or_default());
        // A member's operator has its object as the first argument.
        let is_member =
            function.is_some_and(|it| it.kind() == CXCursor_CXXMethod && it.0.name().starts_with("operator"));
        let skipped = usize::from(is_member && arguments.len() > parameters.len());
        let is_outside = function.is_none_or(|it| it.definition().is_none() || !self.owns(it));
        for (position, &argument) in arguments.iter().enumerate() {
            let index = position.checked_sub(skipped);
            let code = match function.zip(index).filter(|_| self.is_left_out(argument)) {
                Some((function, index)) => {
                    let before = self.reports;
                    let code = self.default_argument(function, index);
                    found.is_opaque |= self.reports > before;
                    code
                }
                None => {
                    let copies = index == Some(0) && function.is_some_and(copies_argument);
                    self.argument(argument, index.and_then(|it| parameters.get(it)).copied(), copies, found)
                }
            };
            if is_outside {
                self.note_handed(argument, &code, function, &mut found.call);
            }
            found.parts.push(code);
        }
        found.call.arguments = arguments.len() as u32;
        let reports_error = function.is_some_and(|it| ["error", "error_at_line"].contains(&it.0.name().as_str()));
        let is_fatal = matches!(found.parts.first(), Some(Code::Value(Some(status))) if *status != 0);
        found.call.exits = reports_error && is_fatal && function.is_some_and(|it| !self.owns(it));
    }

    /// Copying a named object reads it.
    fn argument(&mut self, cursor: Cursor<'a>, parameter: Option<Ty<'a>>, copies: bool, found: &mut Operands) -> Code {
        let before = self.reports;
        let code = self.bound(cursor);
        let code = if copies { self.read_as(core(cursor), code, Carry::Reference) } else { code };
        self.wait_for(cursor, parameter, before, found);
        code
    }

    /// The object of a member function.
    pub(super) fn receiver(&mut self, cursor: Cursor<'a>, found: &mut Operands) -> Code {
        self.argument(cursor, None, false, found)
    }

    fn wait_for(&mut self, operand: Cursor<'a>, parameter: Option<Ty<'a>>, reports_before: u32, found: &mut Operands) {
        if self.reports == reports_before || self.frame.author != Author::Project {
            return;
        }
        let written = self.as_written(operand);
        let (span, ty) = (self.span(written), Ty::of(written));
        let is_converted = self.frame.conversion.is_some_and(|it| it.start == span.start && it.end >= span.end);
        let is_copied = parameter.is_some_and(|it| !it.is_reference());
        let carry = match written.kind() {
            _ if is_converted || span.is_empty() || self.text(written).starts_with(b"{") => None,
            _ if ty.is_scalar() && (is_copied || parameter.is_none() || is_bit_field(written)) => Some(Carry::Value),
            CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr => Some(Carry::Reference),
            CXCursor_CallExpr if !self.makes_object(written) => Some(Carry::Reference),
            // A new object would have to be moved into its parameter.
            _ => (!is_copied).then_some(Carry::Reference),
        };
        found.is_opaque |= carry.is_none();
        found.reporting.extend(carry.map(|carry| (span, carry)));
    }

    /// Without the conversions that the compiler has put around it.
    fn as_written(&self, cursor: Cursor<'a>) -> Cursor<'a> {
        let inner = match (cursor.kind(), &operands(cursor)[..]) {
            (CXCursor_UnexposedExpr, &[inner]) => Some(inner),
            (CXCursor_CallExpr, _) => match self.callee(cursor) {
                Callee::Function(_, Some(object)) => Some(object),
                _ => cursor.passed().first().copied(),
            },
            _ => None,
        };
        let is_unwritten = |it: &Cursor| it.has_extent_of(cursor) || self.text(cursor).ends_with(b"->");
        inner.filter(is_unwritten).map_or(cursor, |inner| self.as_written(inner))
    }

    fn is_left_out(&self, argument: Cursor) -> bool {
        argument.kind() == CXCursor_UnexposedExpr && self.span(argument).is_empty() && argument.children().is_empty()
    }

    /// Its temporaries belong to the call.
    pub(super) fn default_argument(&mut self, function: Entity<'a>, index: usize) -> Code {
        let declarations = [Some(function), function.definition(), Some(function.first())].into_iter().flatten();
        let found = declarations.filter_map(|it| it.parameter(index)).find_map(|it| Some((it, self.initialiser(it)?)));
        let Some((parameter, value)) = found else { return Code::NOTHING };
        self.apart(value, |reader| reader.root(value, Use::Bound, parameter.ty().is_reference()))
    }

    /// Reads an expression that is in no function's body.
    pub(super) fn apart(&mut self, cursor: Cursor<'a>, read: impl FnOnce(&mut Self) -> Code) -> Code {
        let (author, span) =
            (if self.is_projects(cursor) { Author::Project } else { Author::Library }, self.span(cursor));
        let is_in_pack = self.markers.code[span.end as usize..].trim_ascii_start().starts_with(b"...");
        let (code, calls) = self.in_frame(Frame { author, is_in_pack, ..Frame::default() }, span, |reader| {
            reader.at = if author == Author::Project { span.start } else { reader.at };
            (read(reader), reader.frame.calls)
        });
        self.frame.calls = [0, 1].map(|which| self.frame.calls[which] + calls[which]);
        code
    }

    /// Notes the functions that a callee without a body could reach through an argument.
    fn note_handed(&mut self, argument: Cursor<'a>, code: &Code, callee: Option<Entity<'a>>, call: &mut Call) {
        let (ty, named) = (Ty::of(argument), call.passes.len());
        if ty.target().is_function() {
            code.visit(None, &mut |part| {
                call.passes.extend(if let Code::Address(it) = part { Some(*it) } else { None })
            });
            call.passes_pointer |= call.passes.len() == named && !matches!(code, Code::Value(Some(_)));
        } else if callee.is_none_or(|it| !is_standard(it)) {
            call.passes_pointer |= holds_function(ty, 2);
            let classes = self.mentioned(ty);
            call.passes_object |= classes.into_iter().any(|class| self.may_have(class, |it| it.is_virtual()));
        }
    }
}

fn copies_argument(function: Entity) -> bool {
    let is_own = |ty: &Ty| ty.target().class().is_some() && ty.target().class() == function.owner();
    function.is_copy_constructor()
        || function.0.name() == "operator=" && function.ty().parameters().first().is_some_and(is_own)
}

/// Whether it is a function, or leads to one through a few pointers.
fn holds_function(ty: Ty, steps: u32) -> bool {
    match ty.innermost() {
        ty if ty.is_function() => true,
        _ if steps == 0 => false,
        ty if ty.target() != ty => holds_function(ty.target(), steps - 1),
        ty => ty.fields().iter().any(|field| holds_function(field.ty(), steps)),
    }
}
