//! The order of evaluation within expressions, and their calls, reads and writes.

use super::statements::bits;
use super::{Reader, core, named_function};
use crate::error::Result;
use crate::syntax::clang::api::Cursor;
use crate::syntax::outline::{Call, Code, Event, Hook};
use clang_sys::*;

/// Their arguments are not evaluated.
pub(super) const INERT_BUILTINS: [&str; 5] =
    ["constant_p", "object_size", "dynamic_object_size", "classify_type", "va_start"];

/// An expression that stands for an object.
struct Object {
    /// What must be evaluated to find it.
    operands: Vec<Code>,
    /// None if it is a local variable, or is reached through a plain pointer.
    names: Vec<String>,
}

impl Reader<'_> {
    pub(super) fn value(&mut self, cursor: Cursor) -> Result<Code> {
        self.expression(cursor, true)
    }

    pub(super) fn expression(&mut self, cursor: Cursor, is_used: bool) -> Result<Code> {
        let before = self.literals;
        self.literals += u32::from(cursor.kind() == CXCursor_CompoundLiteralExpr);
        let code = self.nested(|reader| reader.evaluate(cursor, is_used));
        if self.literals > before && cursor.ty().class.is_pointer() {
            self.fragile.push(self.span(cursor));
        }
        code
    }

    fn evaluate(&mut self, cursor: Cursor, is_used: bool) -> Result<Code> {
        let inner: Vec<Cursor> =
            cursor.children().into_iter().filter(|child| child.is_expression() || child.is_statement()).collect();
        let constant = || Code::Value(cursor.value().map(bits));
        match (cursor.kind(), &inner[..]) {
            (CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral, _) => Ok(constant()),
            // `sizeof` and its kin evaluate nothing, unless the array's length varies.
            (CXCursor_UnaryExpr, _) if cursor.value().is_some() => Ok(constant()),
            (CXCursor_StringLiteral, _) => Ok(Code::Value(Some(1))),
            (CXCursor_DeclRefExpr, _) if cursor.referenced().kind() == CXCursor_EnumConstantDecl => Ok(constant()),
            (CXCursor_DeclRefExpr, _) if let Some(function) = named_function(cursor) => {
                Ok(Code::Address(self.routine(function)))
            }
            (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr, _) => {
                let object = self.object(cursor)?;
                Ok(self.access(cursor, object, !cursor.is_array(), false, is_used))
            }
            (CXCursor_ParenExpr, &[only]) => self.expression(only, is_used),
            (CXCursor_UnexposedExpr, &[only]) if cursor.has_extent_of(only) => {
                Ok(match self.expression(only, is_used)? {
                    Code::Value(Some(known)) => Code::Value(cursor.value().map(bits).or(Some(known))),
                    code => code,
                })
            }
            // `a ?: b`, whose first operand libclang shows three times.
            (CXCursor_UnexposedExpr, &[first, again, _, otherwise]) if first.has_extent_of(again) => {
                Ok(Code::If(Box::new([self.value(first)?, Code::NOTHING, self.value(otherwise)?])))
            }
            (CXCursor_UnexposedExpr, &[condition, then, otherwise])
                if self.text(cursor).starts_with(b"__builtin_choose_expr") =>
            {
                self.expression(
                    if condition.value().is_some_and(|it| it.is_zero()) { otherwise } else { then },
                    is_used,
                )
            }
            (CXCursor_GenericSelectionExpr, [_, arms @ ..]) => self.any_of(cursor, arms),
            (CXCursor_StmtExpr, &[block]) => self.statement_with_line(block, true),
            (CXCursor_ConditionalOperator, &[condition, ..]) if self.counts_steps(condition) => Ok(Code::NOTHING),
            (CXCursor_ConditionalOperator, &[condition, then, otherwise]) if self.is_switch(condition) => {
                self.choice(condition, [then, otherwise], Self::value)
            }
            (CXCursor_ConditionalOperator, &[condition, then, otherwise]) => {
                let parts = [self.value(condition)?, self.value(then)?, self.value(otherwise)?];
                Ok(if are_constants(&parts) { constant() } else { Code::If(Box::new(parts)) })
            }
            (CXCursor_CallExpr, [callee, arguments @ ..]) => self.call(cursor, *callee, arguments, is_used),
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, &[left, right]) => {
                self.binary(cursor, left, right, is_used)
            }
            (CXCursor_UnaryOperator, &[operand]) => self.unary(cursor, operand, is_used),
            // What comes before the last child is part of a type.
            (CXCursor_CStyleCastExpr, &[.., operand]) if cursor.is_void() => {
                Ok(Code::unordered(vec![self.expression(operand, false)?]))
            }
            (CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr, &[.., operand]) => {
                self.operation(cursor, &[operand])
            }
            _ => self.operation(cursor, &inner),
        }
    }

    /// One that does nothing but work out a value from its operands.
    fn operation(&mut self, cursor: Cursor, operands: &[Cursor]) -> Result<Code> {
        let parts: Vec<Code> = operands.iter().map(|&operand| self.value(operand)).collect::<Result<_>>()?;
        Ok(if are_constants(&parts) { Code::Value(cursor.value().map(bits)) } else { Code::unordered(parts) })
    }

    /// libclang does not say which arm of a `_Generic` is chosen, so any of the right type may be.
    fn any_of(&mut self, selection: Cursor, arms: &[Cursor]) -> Result<Code> {
        let mut possible = arms.iter().filter(|arm| arm.has_type_of(selection));
        let first = possible.next().map_or(Ok(Code::NOTHING), |&arm| self.value(arm))?;
        possible.try_fold(first, |code, &arm| Ok(Code::If(Box::new([Code::NOTHING, code, self.value(arm)?]))))
    }

    fn binary(&mut self, cursor: Cursor, left: Cursor, right: Cursor, is_used: bool) -> Result<Code> {
        let is_compound = cursor.kind() == CXCursor_CompoundAssignOperator;
        let truth = |code| Code::Not(Box::new(Code::Not(Box::new(code))));
        match self.between(self.span(left).end, self.span(right).start) {
            b"," => Ok(Code::sequence([self.expression(left, false)?, self.expression(right, is_used)?])),
            operator @ (b"&&" | b"||") => {
                let is_and = operator == b"&&";
                Ok(match [self.value(left)?, self.value(right)?] {
                    parts if are_constants(&parts) => Code::Value(cursor.value().map(bits)),
                    [left, right] if is_and => Code::If(Box::new([left, truth(right), Code::Value(Some(0))])),
                    [left, right] => Code::If(Box::new([left, Code::Value(Some(1)), truth(right)])),
                })
            }
            operator if operator == b"=" || is_compound => {
                let mut object = self.object(left)?;
                object.operands.push(self.value(right)?);
                Ok(self.access(cursor, object, is_compound, true, is_used))
            }
            _ => self.operation(cursor, &[left, right]),
        }
    }

    fn unary(&mut self, cursor: Cursor, operand: Cursor, is_used: bool) -> Result<Code> {
        let (whole, inner) = (self.span(cursor), self.span(operand));
        match (self.between(whole.start, inner.start), self.between(inner.end, whole.end)) {
            (b"++" | b"--", _) | (_, b"++" | b"--") => {
                let object = self.object(operand)?;
                Ok(self.access(cursor, object, true, true, is_used))
            }
            (b"&", _) => Ok(Code::unordered(self.object(operand)?.operands)),
            (b"__real__" | b"__imag__", _) => Ok(Code::NOTHING),
            (b"*", _) if core(operand).is_array() => {
                let object = self.object(operand)?;
                Ok(self.access(cursor, object, !cursor.is_array(), false, is_used))
            }
            (b"*", _) => Ok(Code::unordered(vec![self.value(operand)?])),
            (b"__extension__", _) => self.expression(operand, is_used),
            (b"!", _) => Ok(match self.value(operand)? {
                Code::Value(known) => Code::Value(known.map(|value| (value == 0).into())),
                code => Code::Not(Box::new(code)),
            }),
            _ => self.operation(cursor, &[operand]),
        }
    }

    fn object(&mut self, cursor: Cursor) -> Result<Object> {
        let cursor = core(cursor);
        let inner: Vec<Cursor> = cursor.children().into_iter().filter(|child| child.is_expression()).collect();
        match (cursor.kind(), &inner[..]) {
            (CXCursor_DeclRefExpr, _) if cursor.referenced().kind() != CXCursor_FunctionDecl => {
                let names = cursor.referenced().is_global().then(|| cursor.name());
                Ok(Object { operands: Vec::new(), names: names.into_iter().collect() })
            }
            (CXCursor_MemberRefExpr, &[base]) => {
                let is_arrow = base.ty().class.is_pointer() && !core(base).is_array();
                let Object { operands, names: around } = match is_arrow {
                    true => Object { operands: vec![self.value(base)?], names: Vec::new() },
                    false => self.object(base)?,
                };
                let field = cursor.name();
                if field.is_empty() {
                    return Ok(Object { operands, names: around });
                }
                // A write to `a.b.c` is a write to `a.b` and to `a` too.
                let last = core(base).name();
                let direct = around.iter().filter(|name| name.rsplit('.').next() == Some(&last));
                let mut names: Vec<String> = direct.map(|name| format!("{name}.{field}")).collect();
                names.extend(self.field_names(cursor.referenced()).into_iter().chain(around));
                Ok(Object { operands, names })
            }
            (CXCursor_UnaryOperator, &[array]) if self.text(cursor).starts_with(b"*") && core(array).is_array() => {
                self.object(array)
            }
            (CXCursor_ArraySubscriptExpr, &[one, other]) => {
                let (base, index) = if core(other).is_array() { (other, one) } else { (one, other) };
                let mut object = match core(base).is_array() {
                    true => self.object(base)?,
                    false => Object { operands: vec![self.value(base)?], names: Vec::new() },
                };
                object.operands.push(self.value(index)?);
                Ok(object)
            }
            _ => Ok(Object { operands: vec![self.value(cursor)?], names: Vec::new() }),
        }
    }

    /// `cursor` is the expression that reads or writes the object.
    fn access(&mut self, cursor: Cursor, object: Object, reads: bool, writes: bool, is_used: bool) -> Code {
        let (operands, names) = (Code::unordered(object.operands), object.names);
        if names.is_empty() || !reads && !writes {
            return operands;
        }
        let read = reads.then(|| self.event(Event::Read(names.clone())));
        let write = writes.then(|| self.event(Event::Write(names)));
        let (first, second) = (read.or(write).unwrap_or_default(), read.and(write));
        let span = self.span(cursor);
        self.hooks.push(match writes || operands.may_have_events() {
            true => Hook::After { span, is_used, events: (first, second) },
            false => Hook::Before { span, event: first },
        });
        Code::sequence([operands, Code::Events(first, second), Code::NOTHING])
    }

    fn call(&mut self, cursor: Cursor, callee: Cursor, arguments: &[Cursor], is_used: bool) -> Result<Code> {
        let function = named_function(core(callee));
        if let Some(function) = function.filter(|it| is_intrinsic(&it.name())) {
            return self.intrinsic(cursor, function, arguments);
        }
        let routine = function.map(|function| self.routine(function));
        let mut call = Call { routine, arguments: arguments.len() as u32, ..Call::default() };
        let (mut parts, mut operands) = (Vec::new(), Vec::new());
        if function.is_none() {
            parts.push(self.value(callee)?);
            operands.push(self.span(callee));
        }
        for &argument in arguments {
            let (code, named) = (self.value(argument)?, call.passes.len());
            code.visit(None, &mut |part| {
                call.passes.extend(if let Code::Address(it) = part { Some(*it) } else { None })
            });
            let is_null = matches!(code, Code::Value(Some(_)));
            call.passes_pointer |= call.passes.len() == named && !is_null && core(argument).holds_function_pointer();
            operands.extend(code.may_have_events().then(|| self.span(argument)));
            parts.push(code);
        }
        let reports_error = function.is_some_and(|it| ["error", "error_at_line"].contains(&it.name().as_str()));
        call.exits = reports_error && matches!(parts.first(), Some(Code::Value(Some(status))) if *status != 0);
        let is_used = is_used && !cursor.is_void();
        self.hooks.push(Hook::Call {
            span: self.span(cursor),
            is_used,
            routine: call.routine,
            exits: call.exits,
            operands,
        });
        Ok(Code::sequence([Code::unordered(parts), Code::Call(call), Code::NOTHING]))
    }

    /// What a compiler or a checker does itself is no call.
    fn intrinsic(&mut self, cursor: Cursor, function: Cursor, arguments: &[Cursor]) -> Result<Code> {
        match (function.name().strip_prefix("__builtin_"), arguments) {
            (Some(name), _) if INERT_BUILTINS.contains(&name) => Ok(Code::NOTHING),
            (Some("expect"), &[value, _]) => self.value(value),
            _ if function.may_return() => self.operation(cursor, arguments),
            _ => {
                let parts = Box::new([Code::Value(Some(1)), Code::NOTHING, Code::NOTHING]);
                Ok(Code::Loop { tests_first: true, parts })
            }
        }
    }
}

pub(super) fn is_intrinsic(name: &str) -> bool {
    ["__builtin_", "__sync_", "__atomic_", "__CPROVER_"].iter().any(|start| name.starts_with(start))
}

pub(super) fn are_constants(parts: &[Code]) -> bool {
    parts.iter().all(|part| matches!(part, Code::Value(Some(_))))
}
