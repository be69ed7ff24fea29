//! What an outline has for C++ alone, and for the exceptions of Java.

use crate::model::Span;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Cpp {
    /// The types that are thrown or caught.
    pub exceptions: Vec<Exception>,
    /// Whether an exception may outlive its handler, in a `std::exception_ptr`.
    pub keeps_exceptions: bool,
    /// Inner ones first.
    pub taps: Vec<Tap>,
    pub blind: Vec<Blind>,
    /// There, what the platform throws out of an entry is a crash.
    pub is_java: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    pub role: Role,
    /// Whether the program has it only because something uses it, as it does a template's instance.
    pub is_on_demand: bool,
    pub is_virtual: bool,
    /// The symbols of the virtual functions that it overrides.
    pub overrides: Vec<String>,
    /// The library that knows it as an override or a replacement, and so may call it.
    pub known_to: Option<Origin>,
    /// Of a virtual destructor: the routine that then destroys the members and bases.
    pub then: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// It has a body in the project's text.
    #[default]
    Written,
    /// The same, but a monitor cannot see it being left.
    Constexpr,
    /// What the compiler adds to a function, or in place of one, such as the construction of members.
    Implicit,
    /// From a system header. Only what it calls of the project is seen.
    Library,
    /// Initialises a unit's global variables.
    Start,
}

/// Each may do all that the earlier ones may.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// Throws nothing, and calls no virtual function.
    #[default]
    C,
    /// Throws none of the project's classes.
    Standard,
    /// The project declares it. It calls virtual functions only if such a function is given an object.
    Missing,
    Other,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Thrown {
    /// A position among the unit's exceptions.
    Type(u32),
    /// The one that the enclosing handler has caught.
    Again,
    /// Any of the platform's own.
    Standard,
    Unknown,
}

/// A type, as a handler tells it from others.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    pub id: String,
    /// Each with whether it is public and unambiguous.
    pub bases: Vec<(String, bool)>,
    pub may_have_other_bases: bool,
    pub is_pointer: bool,
    /// Whether the standard library could throw it by itself.
    pub is_standard: bool,
    /// The routine that destroys one.
    pub destroyer: Option<u32>,
}

/// Where code can be added that reports events as they happen. It holds for every instance of a template.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tap {
    Body {
        span: Span,
        event: u32,
        is_constexpr: bool,
        is_noexcept: bool,
    },
    /// Before the statement or declaration that follows an offset.
    Statement {
        at: u32,
        is_declaration: bool,
        event: u32,
    },
    /// Around a declaration that is the whole of a branch or of a loop's body.
    Block {
        span: Span,
        event: u32,
    },
    Before {
        span: Span,
        event: u32,
    },
    After {
        span: Span,
        carry: Carry,
        events: (u32, Option<u32>),
    },
    /// Of a function that may have no body in the project.
    Call {
        span: Span,
        event: u32,
        routine: Option<u32>,
        exits: bool,
        /// Whether the span is a variable's declaration, and the function its constructor.
        is_declaration: bool,
        /// Nothing if its return cannot be reported.
        carry: Option<Carry>,
        /// Those that report events.
        operands: Vec<(Span, Carry)>,
        /// Where the function's body starts, in which they are counted.
        body: u32,
    },
    /// Around the declaration of a variable whose destructor is a library's.
    Lifetime {
        span: Span,
        event: u32,
    },
}

/// How the result of an expression gets past a report.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Carry {
    Nothing,
    Value,
    Reference,
}

/// An event that happens where no report can be added.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blind {
    pub event: u32,
    /// A routine that reports the event itself, if the program defines it.
    pub unless_defined: Option<u32>,
    /// Its file and line.
    pub place: String,
}

impl Role {
    /// Whether its calls and returns are events.
    pub fn is_written(self) -> bool {
        matches!(self, Role::Written | Role::Constexpr)
    }
}
