//! Types and constants, as far as operators care about them.

use super::entities::Entity;
use serde::{Deserialize, Serialize};

/// As libclang spells them. The first nine are those that promotion leaves as they are.
const ARITHMETIC_TYPES: [&str; 19] = [
    "int",
    "unsigned int",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "float",
    "double",
    "long double",
    "bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "wchar_t",
    "char8_t",
    "char16_t",
    "char32_t",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub class: Class,
    pub is_const: bool,
    pub is_volatile: bool,
    /// From here on, C has them only for what is named and no number. The same for types that differ at most in `const` and `volatile`.
    pub id: Entity,
    /// What it points to, or else itself. For a class this is the key of its `Record`.
    pub target: Entity,
    pub is_target_const: bool,
    /// The target's name without a template's arguments, if it is a class or `_Atomic`.
    pub family: Entity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Class {
    Integer {
        bits: u8,
        signed: bool,
    },
    Bool,
    Enum,
    ScopedEnum,
    Float {
        bits: u8,
    },
    /// Arrays too, once they are used.
    Pointer {
        to_object: bool,
    },
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    Integer(i128),
    Float(f64),
}

impl Constant {
    pub fn is_zero(self) -> bool {
        self == Constant::Integer(0) || self == Constant::Float(0.0)
    }
}

impl Class {
    pub fn is_integral(self) -> bool {
        matches!(self, Class::Integer { .. } | Class::Bool | Class::Enum)
    }

    pub fn is_arithmetic(self) -> bool {
        self.is_integral() || matches!(self, Class::Float { .. })
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Class::Pointer { .. })
    }

    /// Whether an integer of this class can have the value.
    pub fn holds(self, value: i128) -> bool {
        match self {
            Class::Integer { bits: bits @ 1..=64, signed: true } => {
                (-1 << (bits - 1)..1 << (bits - 1)).contains(&value)
            }
            Class::Integer { bits: bits @ 1..=64, signed: false } => (0..1 << bits).contains(&value),
            Class::Bool => matches!(value, 0 | 1),
            _ => false,
        }
    }

    /// Whether arithmetic on it is done in `int`, the type of a comparison.
    pub fn promotes_to_int(self) -> bool {
        matches!(self, Class::Bool | Class::Integer { bits: ..32, .. } | Class::Integer { bits: 32, signed: true })
    }
}

impl Type {
    /// The `target` of a `void *`.
    pub const VOID: Entity = Entity::named("void");
    /// The `target` of Java's `Object`, and the `id` of its `null`.
    pub const OBJECT: Entity = Entity::named("java.lang.Object");
    pub const NULL: Entity = Entity::named("<nulltype>");

    /// The `family` of C's atomic types.
    pub const ATOMIC: Entity = Entity::named("_Atomic");

    /// How C++ writes it, if it is one of the language's own arithmetic types.
    pub fn keywords(self) -> Option<&'static str> {
        ARITHMETIC_TYPES.into_iter().find(|name| Entity::named(name) == self.id)
    }

    /// Whether `-x` has the very type of `x`, in C++.
    pub fn is_promoted(self) -> bool {
        self.id != Entity::NONE && self.keywords().is_some_and(|name| ARITHMETIC_TYPES[..9].contains(&name))
    }

    /// What holds of both, for code that a template has with several types.
    pub(super) fn meet(self, other: Type) -> Type {
        let class = match (self.class, other.class) {
            (one, other) if one == other => one,
            (Class::Integer { bits: a, signed: s }, Class::Integer { bits: b, signed: t }) => {
                Class::Integer { bits: a.max(b), signed: s && t }
            }
            (Class::Integer { .. } | Class::Float { .. }, Class::Integer { .. } | Class::Float { .. }) => {
                Class::Float { bits: 64 }
            }
            _ => Class::Other,
        };
        let shared = |one: Entity, other: Entity| if one == other { one } else { Entity::NONE };
        Type {
            class,
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            id: shared(self.id, other.id),
            target: shared(self.target, other.target),
            is_target_const: self.is_target_const || other.is_target_const,
            family: shared(self.family, other.family),
        }
    }
}
