//! Which objects are temporaries, and where they are destroyed: in reverse, at the end of their full expression.

use super::{Reader, operands};
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::outline::Code;
use clang_sys::*;

/// What an expression's result becomes, if it is no temporary.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Object,
    Base,
    /// A variable, with the declaration around which reports can be added.
    Declaration(Span),
    /// A reference, which lets a temporary live as long as itself.
    Reference,
}

impl<'a> Reader<'a> {
    /// Gives an owner to the object that an expression makes, if it makes one, and says what type that has.
    pub(super) fn claim(&mut self, cursor: Cursor<'a>, owner: Owner) -> Option<Ty<'a>> {
        if self.makes_object(cursor) {
            self.frame.owners.insert(cursor.node_address(), owner);
            return Some(Ty::of(cursor));
        }
        let (is_compound, extends) = (Ty::of(cursor).is_compound(), owner == Owner::Reference);
        match (cursor.kind(), &operands(cursor)[..]) {
            _ if !is_compound && !extends => None,
            (CXCursor_ParenExpr | CXCursor_InitListExpr, &[inner]) => self.claim(inner, owner),
            (CXCursor_UnexposedExpr, &[inner]) if cursor.has_extent_of(inner) => {
                // A member's value is a copy, and an array is only pointed at.
                let is_same = is_compound || Ty::of(cursor).is_const() || cursor.has_type_of(inner);
                is_same.then(|| self.claim(inner, owner))?
            }
            (CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr, &[.., inner]) if is_compound => {
                self.claim(inner, owner)
            }
            (CXCursor_CXXStaticCastExpr..=CXCursor_CXXFunctionalCastExpr, &[.., inner]) if is_compound => {
                self.claim(inner, owner)
            }
            (CXCursor_ConditionalOperator, &[_, then, otherwise]) => {
                let owner = if let Owner::Declaration(_) = owner { Owner::Object } else { owner };
                let one = self.claim(then, owner);
                self.claim(otherwise, owner).or(one)
            }
            (CXCursor_BinaryOperator, &[left, right]) if self.operator(left, right) == b"," => {
                self.claim(right, if let Owner::Declaration(_) = owner { Owner::Object } else { owner })
            }
            (CXCursor_MemberRefExpr, &[whole]) if extends && Ty::of(whole).is_compound() => {
                Entity::behind(cursor).filter(|it| it.kind() == CXCursor_FieldDecl && !it.ty().is_reference())?;
                self.claim(whole, owner)
            }
            _ => None,
        }
    }

    /// Whether its result is a new object of a class, or an array.
    pub(super) fn makes_object(&self, cursor: Cursor<'a>) -> bool {
        match cursor.kind() {
            CXCursor_LambdaExpr => true,
            CXCursor_InitListExpr => Ty::of(cursor).is_compound(),
            CXCursor_CallExpr => {
                Ty::of(cursor).is_compound() && !self.callee(cursor).ty().is_some_and(returns_reference)
            }
            _ => false,
        }
    }

    /// `code` makes the object that `cursor` stands for.
    pub(super) fn made(&mut self, cursor: Cursor<'a>, code: Code) -> Code {
        if self.frame.owners.contains_key(&cursor.node_address()) {
            return code;
        }
        let destruction = self.destroy(Ty::of(cursor));
        Code::sequence([code, temporary(destruction), Code::NOTHING])
    }
}

fn returns_reference(function: Ty) -> bool {
    function.result().is_reference()
}

pub fn temporary(destruction: Code) -> Code {
    // The scope keeps its steps together.
    let whole = |code| Code::Scope(None, Box::new([code, Code::NOTHING, Code::NOTHING]));
    if destruction.is_idle() { Code::NOTHING } else { Code::Temporary(Box::new(whole(destruction))) }
}

pub fn has_temporaries(code: &Code) -> bool {
    let mut any = false;
    code.visit(None, &mut |part| any |= matches!(part, Code::Temporary(_)));
    any
}

/// A full expression, with the destruction of its temporaries.
pub fn full(code: Code) -> Code {
    if !has_temporaries(&code) {
        return code;
    }
    let (code, cleanup) = settle(code);
    Code::Scope(None, Box::new([code, cleanup, Code::NOTHING]))
}

/// Code that destroys its temporaries if it throws, and what destroys them if it does not.
fn settle(code: Code) -> (Code, Code) {
    match code {
        Code::Temporary(cleanup) => (Code::NOTHING, *cleanup),
        Code::Sequence(parts) => {
            let then = |(rest, later): (Code, Code), (code, cleanup): (Code, Code)| {
                (Code::sequence([code, rest.or_else(cleanup.clone())]), joined([later, cleanup]))
            };
            parts.into_iter().map(settle).rev().reduce(then).unwrap_or((Code::NOTHING, Code::NOTHING))
        }
        Code::Unordered(parts) => {
            let (codes, cleanups): (Vec<Code>, Vec<Code>) = parts.into_iter().map(settle).unzip();
            let guarded = |(own, code): (usize, Code)| {
                let others = cleanups.iter().enumerate().filter(|(other, _)| *other != own);
                code.or_else(Code::any_of(others.map(|(_, it)| any_step(it))).repeated())
            };
            (Code::unordered(codes.into_iter().enumerate().map(guarded).collect()), Code::unordered(cleanups))
        }
        Code::If(parts) => {
            let [(condition, first), (then, one), (otherwise, other)] = parts.map(settle);
            let cleanup = match condition {
                Code::Value(Some(truth)) => {
                    if truth == 0 {
                        other
                    } else {
                        one
                    }
                }
                _ => Code::any_of([one, other]),
            };
            let parts = [condition, then.or_else(first.clone()), otherwise.or_else(first.clone())];
            (Code::If(Box::new(parts)), joined([cleanup, first]))
        }
        Code::Choice(slots, arms) => {
            let [(then, one), (otherwise, other)] = arms.map(settle);
            let cleanup = if one == other { one } else { Code::Choice(slots.clone(), Box::new([one, other])) };
            (Code::Choice(slots, Box::new([then, otherwise])), cleanup)
        }
        Code::Not(inner) => {
            let (inner, cleanup) = settle(*inner);
            (Code::Not(Box::new(inner)), cleanup)
        }
        Code::Scope(life, parts) => {
            let [body, leaving, unwinding] = *parts;
            let (body, cleanup) = settle(body);
            (Code::Scope(life, Box::new([body, leaving, unwinding])), cleanup)
        }
        other => (other, Code::NOTHING),
    }
}

fn joined(cleanups: [Code; 2]) -> Code {
    Code::sequence(cleanups.into_iter().filter(|it| !it.is_idle()))
}

/// The destruction of any one of some temporaries, where it is not known which have been made.
fn any_step(cleanup: &Code) -> Code {
    match cleanup {
        Code::Sequence(parts) | Code::Unordered(parts) => Code::any_of(parts.iter().map(any_step)),
        Code::If(parts) => Code::any_of(parts[1..].iter().map(any_step)),
        Code::Choice(slots, arms) => Code::Choice(slots.clone(), Box::new(arms.each_ref().map(any_step))),
        other => other.clone(),
    }
}
