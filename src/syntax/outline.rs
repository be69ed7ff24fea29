//! A translation unit after preprocessing, reduced to its control flow and its events.
//!
//! Properties need what macros expand to, which the typed tree of a source file cannot say.

mod cpp;

pub use cpp::{Blind, Carry, Cpp, Exception, Origin, Role, Tap, Thrown, Traits};

use super::Class;
use crate::model::Span;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// The preprocessor's output, to which all spans refer.
    pub text: BString,
    pub functions: Vec<Function>,
    /// Every function that the unit names, defined here or not.
    pub routines: Vec<Routine>,
    pub events: Vec<Event>,
    /// The routines whose addresses are in static initialisers.
    pub stored: Vec<u32>,
    pub declared: Declared,
    /// What the front end could not read, so that the outline may have gaps.
    pub complaint: Option<String>,
    /// Of each function of C that it defines, by its routine.
    pub signatures: BTreeMap<u32, Signature>,
    /// A call that happens and is not in the outline, which only a search of the paths would miss.
    pub hidden_call: Option<String>,
    /// Nothing for a unit of C.
    pub cpp: Option<Cpp>,
}

/// Something that happens in a run. It has every name that its function or object goes by, its own first.
/// The call of a routine without names is no event.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Event {
    Call(Vec<String>),
    Return(Vec<String>),
    Read(Vec<String>),
    Write(Vec<String>),
    Label(String),
    Line(String, u32),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Declared {
    pub functions: BTreeSet<String>,
    /// Global variables, and fields as `record.field`.
    pub objects: BTreeSet<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    /// By which other units know it.
    pub symbol: String,
    pub is_static: bool,
    pub is_weak: bool,
    pub returns: bool,
    /// Nothing if it takes any number.
    pub parameters: Option<u32>,
    /// Its [`Event::Call`]. Its [`Event::Return`] is the next event.
    pub call: u32,
    /// Whether it is declared outside any function, so that its name can be used at the unit's end.
    pub is_at_top: bool,
    pub is_noexcept: bool,
    /// Whose it is, if it has no body in the program.
    pub origin: Origin,
    /// The types of its result and parameters. Nothing in C.
    pub signature: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub routine: u32,
    /// Whether it runs before or after `main` without being called.
    pub runs_unasked: bool,
    pub code: Code,
    pub body: Span,
    /// Inner ones first.
    pub hooks: Vec<Hook>,
    /// Pointers that may lead to a compound literal within them, whose life a new block would end.
    pub fragile: Vec<Span>,
    pub traits: Traits,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub result: Class,
    pub parameters: Vec<(String, Class)>,
}

/// Events and routines are positions in the unit's lists.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Code {
    /// Something without events or jumps, with its value if that is a constant.
    Value(Option<i64>),
    /// Has the value of the last.
    Sequence(Vec<Code>),
    /// Operands, which may be evaluated in any order and interleaved.
    Unordered(Vec<Code>),
    Not(Box<Code>),
    /// `if`, `?:`, `&&` and `||`: a condition and its two branches.
    If(Box<[Code; 3]>),
    /// The condition, the body, and the step that follows the body.
    Loop {
        tests_first: bool,
        parts: Box<[Code; 3]>,
    },
    /// The selector and the body.
    Switch(Box<[Code; 2]>),
    /// The values that lead here, or nothing for `default`.
    Case(Option<(i64, i64)>),
    Label(String),
    /// Without a label if it is computed.
    Goto(Option<String>),
    Break,
    Continue,
    Return,
    /// A statement starts.
    Line(u32),
    /// One event, or a read and a write with nothing between them.
    Events(u32, Option<u32>),
    /// After its operands.
    Call(Call),
    /// A routine's address is taken.
    Address(u32),
    /// A schemata's switch: the first if one of these slots is on, and else the second.
    Choice(Vec<Range<u32>>, Box<[Code; 2]>),
    /// Has the value of the first. The second follows however that is left, but for an exception, which the third
    /// follows. With a number if it is the life of a local variable.
    Scope(Option<u32>, Box<[Code; 3]>),
    /// Returns with the variable of this number as the result, which is therefore not destroyed.
    Keep(u32),
    /// The body, and then a handler for each of the types. No type is `...`.
    Try(Vec<Option<u32>>, Vec<Code>),
    Throw(Thrown),
    /// The end of a caught exception's life. With `true`, it is the latest one that was thrown in this function.
    Dispose(bool),
    /// Calls any override of the function with this symbol; or if there is none, goes on with the code.
    Dispatch(String, Box<Code>),
    /// An object is made whose class has this virtual function.
    Installs(u32),
    /// No run gets past it.
    Stop,
    /// A temporary has been made, with what destroys it. Only the front end sees one.
    Temporary(Box<Code>),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Nothing if it is through a pointer.
    pub routine: Option<u32>,
    pub arguments: u32,
    /// The routines that are named among its arguments.
    pub passes: Vec<u32>,
    /// Whether an argument is or holds a pointer to a function that is not named there.
    pub passes_pointer: bool,
    /// Whether it ends the run if it is the C library's: `error` with a status that is not 0.
    pub exits: bool,
    /// Whether an argument has virtual functions.
    pub passes_object: bool,
    /// Of the pointer. Nothing in C.
    pub signature: Option<String>,
}

/// Where code can be added that reports events as they happen.
#[derive(Serialize, Deserialize)]
pub enum Hook {
    /// Before the statement or declaration that follows an offset.
    Statement {
        at: u32,
        is_declaration: bool,
        event: u32,
    },
    Before {
        span: Span,
        event: u32,
    },
    After {
        span: Span,
        is_used: bool,
        events: (u32, Option<u32>),
    },
    /// `operands` are those that may have events. Through a pointer, the first is that pointer.
    Call {
        span: Span,
        is_used: bool,
        routine: Option<u32>,
        exits: bool,
        operands: Vec<Span>,
    },
    /// With the value and whether it is void.
    Return {
        at: u32,
        value: Option<(Span, bool)>,
        has_events: bool,
    },
}

impl Outline {
    /// Its `main` only runs tests, so no property's run starts there.
    pub fn without_entry(mut self) -> Outline {
        for event in &mut self.events {
            if let Event::Call(names) | Event::Return(names) = event
                && *names == ["main"]
            {
                *names = vec!["the tests' main".to_owned()];
            }
        }
        self
    }
}

impl Code {
    pub const NOTHING: Code = Code::Value(None);

    /// What stands here while a slot is on.
    pub fn under(&self, slot: u32) -> &Code {
        match self {
            Code::Choice(slots, arms) => arms[usize::from(!slots.iter().any(|run| run.contains(&slot)))].under(slot),
            _ => self,
        }
    }

    /// Itself and all within, while a slot is on; or without one, under any slot.
    pub fn visit<'a>(&'a self, slot: Option<u32>, found: &mut impl FnMut(&'a Code)) {
        let code = slot.map_or(self, |slot| self.under(slot));
        found(code);
        let parts: &[Code] = match code {
            Code::Sequence(parts) | Code::Unordered(parts) | Code::Try(_, parts) => parts,
            Code::If(parts) | Code::Loop { parts, .. } | Code::Scope(_, parts) => &parts[..],
            Code::Switch(parts) | Code::Choice(_, parts) => &parts[..],
            Code::Not(inner) | Code::Dispatch(_, inner) | Code::Temporary(inner) => std::slice::from_ref(inner),
            _ => &[],
        };
        parts.iter().for_each(|part| part.visit(slot, found));
    }

    /// Whether a run could report anything while in it.
    pub fn may_have_events(&self) -> bool {
        let mut any = false;
        self.visit(None, &mut |code| any |= matches!(code, Code::Line(_) | Code::Events(..) | Code::Call(_)));
        any
    }

    pub fn sequence(parts: impl IntoIterator<Item = Code>) -> Code {
        let mut flat: Vec<Code> = Vec::new();
        for part in parts {
            flat.pop_if(|last| matches!(last, Code::Value(_)));
            match part {
                Code::Sequence(inner) => flat.extend(inner),
                other => flat.push(other),
            }
        }
        if flat.len() > 1 { Code::Sequence(flat) } else { flat.pop().unwrap_or(Code::NOTHING) }
    }

    /// Whether it has neither events nor jumps.
    pub fn is_idle(&self) -> bool {
        matches!(self, Code::Value(_))
    }

    /// One of them; or nothing, if there is none.
    pub fn any_of(options: impl IntoIterator<Item = Code>) -> Code {
        let either = |one: Code, other| match one == other {
            true => one,
            false => Code::If(Box::new([Code::NOTHING, one, other])),
        };
        options.into_iter().reduce(either).unwrap_or(Code::NOTHING)
    }

    pub fn optional(self) -> Code {
        Code::any_of([self, Code::NOTHING])
    }

    /// Any number of times.
    pub fn repeated(self) -> Code {
        match self.is_idle() {
            true => Code::NOTHING,
            false => Code::Loop { tests_first: true, parts: Box::new([Code::NOTHING, self, Code::NOTHING]) },
        }
    }

    /// With what must be done if an exception leaves it.
    pub fn or_else(self, unwinding: Code) -> Code {
        match self.is_idle() || unwinding.is_idle() {
            true => self,
            false => Code::Scope(None, Box::new([self, Code::NOTHING, unwinding])),
        }
    }

    /// With what must be done however it is left.
    pub fn finally(self, cleanup: Code) -> Code {
        if cleanup.is_idle() { self } else { Code::Scope(None, Box::new([self, cleanup.clone(), cleanup])) }
    }

    pub fn call(routine: u32) -> Code {
        Code::Call(Call { routine: Some(routine), ..Call::default() })
    }

    /// Its value is unknown.
    pub fn unordered(mut parts: Vec<Code>) -> Code {
        parts.retain(|part| !matches!(part, Code::Value(_)));
        if parts.len() > 1 { Code::Unordered(parts) } else { Code::sequence(parts.into_iter().chain([Code::NOTHING])) }
    }
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Event::Call(names) => write!(f, "call {}", names.first().map_or("", |name| name)),
            Event::Return(names) => write!(f, "return {}", names.first().map_or("", |name| name)),
            Event::Read(names) => write!(f, "read {}", names[0]),
            Event::Write(names) => write!(f, "write {}", names[0]),
            Event::Label(name) => write!(f, "label {name}"),
            Event::Line(file, line) => write!(f, "line {file}:{line}"),
        }
    }
}
