//! The operators: how they are spelled, how tightly they bind, and what they compute.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    /// Postfix operators, and all that needs no parentheses anywhere.
    Primary,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    /// Only Java has it.
    ShiftUnsigned,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

use BinaryOp::*;

impl BinaryOp {
    pub const ARITHMETIC: &[BinaryOp] = &[Add, Subtract, Multiply, Divide, Remainder];
    pub const SHIFTS: &[BinaryOp] = &[ShiftLeft, ShiftRight, ShiftUnsigned];
    pub const BITWISE: &[BinaryOp] = &[BitAnd, BitOr, BitXor];
    pub const RELATIONAL: &[BinaryOp] = &[Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual];
    pub const LOGICAL: &[BinaryOp] = &[And, Or];
    const FAMILIES: [&[BinaryOp]; 5] = [Self::ARITHMETIC, Self::SHIFTS, Self::BITWISE, Self::RELATIONAL, Self::LOGICAL];

    pub fn spelled(text: &[u8]) -> Option<BinaryOp> {
        Self::FAMILIES.into_iter().flatten().copied().find(|op| op.text().as_bytes() == text)
    }

    /// The operators that can stand in its place, itself among them.
    pub fn family(self) -> &'static [BinaryOp] {
        Self::FAMILIES.into_iter().find(|family| family.contains(&self)).unwrap_or_default()
    }

    pub fn text(self) -> &'static str {
        self.spelling().0
    }

    pub fn precedence(self) -> Precedence {
        self.spelling().1
    }

    fn spelling(self) -> (&'static str, Precedence) {
        match self {
            Add => ("+", Precedence::Sum),
            Subtract => ("-", Precedence::Sum),
            Multiply => ("*", Precedence::Product),
            Divide => ("/", Precedence::Product),
            Remainder => ("%", Precedence::Product),
            ShiftLeft => ("<<", Precedence::Shift),
            ShiftRight => (">>", Precedence::Shift),
            ShiftUnsigned => (">>>", Precedence::Shift),
            BitAnd => ("&", Precedence::BitAnd),
            BitOr => ("|", Precedence::BitOr),
            BitXor => ("^", Precedence::BitXor),
            Less => ("<", Precedence::Relation),
            LessOrEqual => ("<=", Precedence::Relation),
            Greater => (">", Precedence::Relation),
            GreaterOrEqual => (">=", Precedence::Relation),
            Equal => ("==", Precedence::Equality),
            NotEqual => ("!=", Precedence::Equality),
            And => ("&&", Precedence::And),
            Or => ("||", Precedence::Or),
        }
    }

    /// Nothing where C gives no value either.
    pub fn apply(self, a: i128, b: i128) -> Option<i128> {
        let shift = || u32::try_from(b).ok().filter(|&by| by < 64);
        match self {
            Add => a.checked_add(b),
            Subtract => a.checked_sub(b),
            Multiply => a.checked_mul(b),
            Divide => a.checked_div(b),
            Remainder => a.checked_rem(b),
            ShiftLeft => a.checked_mul(1 << shift()?),
            ShiftRight => Some(a >> shift()?),
            ShiftUnsigned => Some(a >> shift()?).filter(|_| a >= 0),
            BitAnd => Some(a & b),
            BitOr => Some(a | b),
            BitXor => Some(a ^ b),
            Less => Some((a < b).into()),
            LessOrEqual => Some((a <= b).into()),
            Greater => Some((a > b).into()),
            GreaterOrEqual => Some((a >= b).into()),
            Equal => Some((a == b).into()),
            NotEqual => Some((a != b).into()),
            And => Some((a != 0 && b != 0).into()),
            Or => Some((a != 0 || b != 0).into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    Address,
    Step { up: bool, postfix: bool },
}

impl UnaryOp {
    pub fn spelled(text: &[u8], postfix: bool) -> Option<UnaryOp> {
        Some(match text {
            b"++" | b"--" => UnaryOp::Step { up: text == b"++", postfix },
            _ if postfix => return None,
            b"+" => UnaryOp::Plus,
            b"-" => UnaryOp::Negate,
            b"!" => UnaryOp::Not,
            b"~" => UnaryOp::Complement,
            b"*" => UnaryOp::Dereference,
            b"&" => UnaryOp::Address,
            _ => return None,
        })
    }

    pub fn precedence(self) -> Precedence {
        if matches!(self, UnaryOp::Step { postfix: true, .. }) { Precedence::Primary } else { Precedence::Prefix }
    }

    pub fn apply(self, value: i128) -> Option<i128> {
        match self {
            UnaryOp::Plus => Some(value),
            UnaryOp::Negate => Some(-value),
            UnaryOp::Not => Some((value == 0).into()),
            UnaryOp::Complement => Some(!value),
            _ => None,
        }
    }
}
