//! The order of evaluation within expressions, and their reads and writes.

use super::temporaries::full;
use super::{Author, Reader, operands};
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::clang::outline::core;
use crate::syntax::clang::outline::expressions::are_constants;
use crate::syntax::clang::outline::statements::bits;
use crate::syntax::lex;
use crate::syntax::outline::{Carry, Code, Event, Origin, Tap};
use bstr::ByteSlice;
use clang_sys::*;

/// What becomes of an expression's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Dropped,
    /// The value of a scalar is taken.
    Read,
    /// Anything else: a reference may be bound to it.
    Bound,
}

/// Those whose right operand is evaluated, and after or beside the left one.
const PLAIN_OPERATORS: [&str; 15] = ["+", "-", "*", "/", "%", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "<=>"];
pub const LEFT_FIRST: [&str; 4] = ["<<", ">>", "->*", ".*"];
const OTHER_SPELLINGS: [(&str, &str); 7] =
    [("and", "&&"), ("or", "||"), ("not", "!"), ("bitand", "&"), ("bitor", "|"), ("xor", "^"), ("not_eq", "!=")];

fn is_among(operator: &[u8], known: &[&str]) -> bool {
    known.iter().any(|it| it.as_bytes() == operator)
}

fn usual_spelling(operator: &[u8]) -> &[u8] {
    OTHER_SPELLINGS.iter().find(|(other, _)| other.as_bytes() == operator).map_or(operator, |(_, it)| it.as_bytes())
}

impl<'a> Reader<'a> {
    /// One at whose end temporaries are destroyed. `binds`: it initialises a reference.
    pub(super) fn full_expression(&mut self, cursor: Cursor<'a>, usage: Use, binds: bool) -> Code {
        full(self.root(cursor, usage, binds))
    }

    /// The same, with its temporaries still alive.
    pub(super) fn root(&mut self, cursor: Cursor<'a>, usage: Use, binds: bool) -> Code {
        // The node that stands for the destruction of temporaries looks like one that takes a value.
        let cursor = match operands(cursor)[..] {
            [inner] if binds && cursor.kind() == CXCursor_UnexposedExpr && cursor.has_type_of(inner) => inner,
            _ => cursor,
        };
        let (outer, text) = (self.frame.is_in_pack, self.text(cursor));
        self.frame.is_in_pack |= self.frame.author == Author::Project && has_pack(text);
        let code = self.expression(cursor, usage);
        self.frame.is_in_pack = outer;
        code
    }

    pub(super) fn expression(&mut self, cursor: Cursor<'a>, usage: Use) -> Code {
        if self.frame.author == Author::Project {
            let span = self.span(cursor);
            self.frame.reading.seen.insert(span);
        }
        self.nested(|reader| reader.evaluate(cursor, usage))
    }

    pub(super) fn bound(&mut self, cursor: Cursor<'a>) -> Code {
        self.expression(cursor, Use::Bound)
    }

    fn evaluate(&mut self, cursor: Cursor<'a>, usage: Use) -> Code {
        match cursor.kind() {
            CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral => return constant(cursor),
            CXCursor_CXXBoolLiteralExpr | CXCursor_UnaryExpr | CXCursor_SizeOfPackExpr => return constant(cursor),
            CXCursor_CXXNullPtrLiteralExpr | CXCursor_GNUNullExpr => return Code::Value(Some(0)),
            CXCursor_StringLiteral => return Code::Value(Some(1)),
            CXCursor_CallExpr => return self.call(cursor, usage),
            CXCursor_LambdaExpr => return self.lambda(cursor),
            CXCursor_StmtExpr => return cursor.children().pop().map_or(Code::NOTHING, |it| self.block(it, usage)),
            _ => {}
        }
        match (cursor.kind(), &operands(cursor)[..]) {
            (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr, inner) => self.name(cursor, inner, usage),
            (CXCursor_ArraySubscriptExpr, &[base, index]) => {
                let parts = vec![self.bound(base), self.bound(index)];
                self.read(cursor, self.left_first(parts), usage)
            }
            (CXCursor_ParenExpr, &[only]) => self.expression(only, usage),
            (CXCursor_UnexposedExpr, &[only]) if cursor.has_extent_of(only) => self.conversion(cursor, only, usage),
            // `a ?: b`, whose first operand libclang shows three times.
            (CXCursor_UnexposedExpr, &[first, again, _, otherwise]) if first.has_extent_of(again) => {
                Code::If(Box::new([self.bound(first), Code::NOTHING, self.bound(otherwise)]))
            }
            (CXCursor_ConditionalOperator, &[condition, then, otherwise]) => {
                self.conditional(cursor, condition, [then, otherwise], usage)
            }
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, &[left, right]) => {
                self.binary(cursor, left, right, usage)
            }
            (CXCursor_UnaryOperator, &[operand]) => self.unary(cursor, operand, usage),
            (CXCursor_CXXThrowExpr, inner) => self.throw(inner.first().copied()),
            (CXCursor_CXXNewExpr, inner) => self.new_object(cursor, inner),
            (CXCursor_CXXDeleteExpr, &[pointer]) => self.delete(cursor, pointer),
            (CXCursor_InitListExpr, elements) => self.list(cursor, elements),
            // Its operand is evaluated only if that has virtual functions.
            (CXCursor_CXXTypeidExpr, &[.., operand]) => {
                Code::sequence([self.bound(operand), self.opaque(Origin::Standard, false)]).optional()
            }
            // What comes before the last child is part of a type.
            (CXCursor_CXXDynamicCastExpr, &[.., operand]) if Ty::of(cursor).class().is_some() => {
                Code::sequence([self.bound(operand), self.opaque(Origin::Standard, false), Code::NOTHING])
            }
            (
                CXCursor_CStyleCastExpr
                | CXCursor_CompoundLiteralExpr
                | CXCursor_CXXStaticCastExpr..=CXCursor_CXXFunctionalCastExpr,
                &[.., operand],
            ) => match cursor.is_void() {
                true => Code::unordered(vec![self.expression(operand, Use::Dropped)]),
                false => self.operation(cursor, &[operand]),
            },
            (_, inner) => self.operation(cursor, inner),
        }
    }

    /// An implicit conversion, or another node that has no text of its own.
    fn conversion(&mut self, cursor: Cursor<'a>, inner: Cursor<'a>, usage: Use) -> Code {
        let ty = Ty::of(cursor);
        let takes_value = ty.is_scalar() && !ty.is_const() && !ty.is_volatile() && Ty::of(inner).is_scalar();
        let usage = match usage {
            Use::Dropped => usage,
            _ if takes_value => Use::Read,
            _ => Use::Bound,
        };
        match self.expression(inner, usage) {
            Code::Value(Some(known)) => Code::Value(cursor.value().map(bits).or(Some(known))),
            code => code,
        }
    }

    /// One that does nothing but work out a value from its operands.
    pub(super) fn operation(&mut self, cursor: Cursor<'a>, operands: &[Cursor<'a>]) -> Code {
        let parts: Vec<Code> = operands.iter().map(|&operand| self.bound(operand)).collect();
        if are_constants(&parts) { constant(cursor) } else { Code::unordered(parts) }
    }

    /// In this order since C++17. Its value is unknown.
    pub(super) fn left_first(&self, parts: Vec<Code>) -> Code {
        if self.is_ordered { Code::sequence(parts.into_iter().chain([Code::NOTHING])) } else { Code::unordered(parts) }
    }

    fn name(&mut self, cursor: Cursor<'a>, inner: &[Cursor<'a>], usage: Use) -> Code {
        let whole = inner.iter().find(|it| cursor.kind() == CXCursor_MemberRefExpr && is_object(**it));
        let whole = Code::unordered(Vec::from_iter(whole.map(|&it| self.bound(it))));
        match Entity::behind(cursor) {
            Some(named) if named.kind() == CXCursor_EnumConstantDecl && whole.is_idle() => constant(cursor),
            Some(function) if function.is_function() => Code::sequence([whole, self.address(function)]),
            Some(variable) if variable.0.is_global() => {
                let whole = Code::sequence([whole, self.mention(variable)]);
                self.read(cursor, whole, usage)
            }
            _ => self.read(cursor, whole, usage),
        }
    }

    fn conditional(&mut self, cursor: Cursor<'a>, condition: Cursor<'a>, arms: [Cursor<'a>; 2], usage: Use) -> Code {
        if self.counts_steps(condition) {
            return Code::NOTHING;
        }
        // The two must keep their types even if the result is dropped.
        let usage = if usage == Use::Dropped { Use::Bound } else { usage };
        if self.is_switch(condition) {
            return Code::Choice(self.slots(condition), Box::new(arms.map(|arm| self.expression(arm, usage))));
        }
        let parts = [self.bound(condition), self.expression(arms[0], usage), self.expression(arms[1], usage)];
        if are_constants(&parts) { constant(cursor) } else { Code::If(Box::new(parts)) }
    }

    /// As it is written between two operands, or beside the `...` of a fold. Empty where the compiler has made it.
    pub(super) fn operator(&self, left: Cursor, right: Cursor) -> &'a [u8] {
        let (left, right) = (self.span(left), self.span(right));
        let between = self.between(left.end, right.start);
        if !between.is_empty() && !between.contains_str("...") {
            return usual_spelling(between);
        }
        let start = left.start.min(right.start).saturating_sub(16);
        let end = (left.end.max(right.end) + 16).min(self.markers.code.len() as u32);
        let words = if left.is_empty() { Vec::new() } else { lex::words(self.between(start, end)) };
        let beside = words.windows(2).filter_map(|pair| match *pair {
            [b"...", operator] | [operator, b"..."] if operator != b"(" && operator != b")" => Some(operator),
            _ => None,
        });
        match Vec::from_iter(beside)[..] {
            [only] => usual_spelling(only),
            [one, other] if one == other => usual_spelling(one),
            _ => b"",
        }
    }

    fn binary(&mut self, cursor: Cursor<'a>, left: Cursor<'a>, right: Cursor<'a>, usage: Use) -> Code {
        let is_compound = cursor.kind() == CXCursor_CompoundAssignOperator;
        let truth = |code| Code::Not(Box::new(Code::Not(Box::new(code))));
        match self.operator(left, right) {
            operator if operator == b"=" || is_compound => {
                let parts = vec![self.bound(right), self.bound(left)];
                self.write(cursor, left, self.left_first(parts), is_compound, usage)
            }
            b"," => Code::sequence([self.expression(left, Use::Dropped), self.expression(right, usage)]),
            operator @ (b"&&" | b"||") => match [self.bound(left), self.bound(right)] {
                parts if are_constants(&parts) => constant(cursor),
                [left, right] if operator == b"&&" => Code::If(Box::new([left, truth(right), Code::Value(Some(0))])),
                [left, right] => Code::If(Box::new([left, Code::Value(Some(1)), truth(right)])),
            },
            operator if is_among(operator, &PLAIN_OPERATORS) => self.operation(cursor, &[left, right]),
            operator => match [self.bound(left), self.bound(right)] {
                parts if are_constants(&parts) => constant(cursor),
                parts if is_among(operator, &LEFT_FIRST) => self.left_first(parts.into()),
                [left, right] => Code::unordered(vec![left, right.optional()]),
            },
        }
    }

    fn unary(&mut self, cursor: Cursor<'a>, operand: Cursor<'a>, usage: Use) -> Code {
        let (whole, inner) = (self.span(cursor), self.span(operand));
        match (usual_spelling(self.between(whole.start, inner.start)), self.between(inner.end, whole.end)) {
            (b"++" | b"--", _) => {
                let code = self.bound(operand);
                self.write(cursor, operand, code, true, usage)
            }
            (_, b"++" | b"--") => {
                let code = self.bound(operand);
                self.write(cursor, operand, code, true, if usage == Use::Dropped { usage } else { Use::Read })
            }
            (b"*", _) => {
                let code = Code::unordered(vec![self.bound(operand)]);
                self.read(cursor, code, usage)
            }
            (b"__extension__", _) => self.expression(operand, usage),
            (b"!", _) => match self.bound(operand) {
                Code::Value(known) => Code::Value(known.map(|value| (value == 0).into())),
                code => Code::Not(Box::new(code)),
            },
            _ => self.operation(cursor, &[operand]),
        }
    }

    /// `code` finds the object that `cursor` stands for.
    fn read(&mut self, cursor: Cursor<'a>, code: Code, usage: Use) -> Code {
        if usage == Use::Read { self.read_as(cursor, code, Carry::Value) } else { code }
    }

    pub(super) fn read_as(&mut self, cursor: Cursor<'a>, code: Code, carry: Carry) -> Code {
        let names = self.object_names(cursor);
        if names.is_empty() {
            return code;
        }
        let (event, span) = (self.event(Event::Read(names)), self.span(cursor));
        // A copy of a bit-field would not be promoted as it is.
        match is_bit_field(cursor) {
            false => self.tap(Tap::After { span, carry, events: (event, None) }),
            true if code.may_have_events() => self.go_blind(event, None),
            true => self.tap(Tap::Before { span, event }),
        }
        Code::sequence([code, Code::Events(event, None), Code::NOTHING])
    }

    /// `cursor` writes to `target` after `code`.
    pub(super) fn write(
        &mut self,
        cursor: Cursor<'a>,
        target: Cursor<'a>,
        code: Code,
        reads: bool,
        usage: Use,
    ) -> Code {
        let names = self.object_names(target);
        if names.is_empty() {
            return Code::unordered(vec![code]);
        }
        let read = reads.then(|| self.event(Event::Read(names.clone())));
        let write = self.event(Event::Write(names));
        let (first, second) = (read.unwrap_or(write), read.and(Some(write)));
        let carry = match usage {
            _ if cursor.kind() == CXCursor_CallExpr => self.carry_of_call(cursor, usage),
            Use::Dropped => Some(Carry::Nothing),
            _ if is_bit_field(target) => None,
            Use::Read => Some(Carry::Value),
            Use::Bound => Some(Carry::Reference),
        };
        let tap =
            Tap::After { span: self.span(cursor), carry: carry.unwrap_or(Carry::Nothing), events: (first, second) };
        if carry.is_some() {
            self.tap(tap)
        } else {
            self.miss(&tap)
        }
        Code::sequence([code, Code::Events(first, second), Code::NOTHING])
    }
}

/// An object of a class, or a pointer to one.
pub fn is_object(cursor: Cursor) -> bool {
    Ty::of(cursor).target().class().is_some()
}

pub fn is_bit_field(cursor: Cursor) -> bool {
    core(cursor).kind() == CXCursor_MemberRefExpr && Entity::behind(core(cursor)).is_some_and(Entity::is_bit_field)
}

fn constant(cursor: Cursor) -> Code {
    Code::Value(Ty::of(cursor).is_scalar().then(|| cursor.value().map(bits)).flatten())
}

/// A `...` after `(` and before `)` is that of a handler or of a list of parameters.
fn has_pack(text: &[u8]) -> bool {
    let is_pack = |words: &[&[u8]]| words[1] == b"..." && (words[0], words[2]) != (b"(", b")");
    text.contains_str("...") && lex::words(text).windows(3).any(is_pack)
}
