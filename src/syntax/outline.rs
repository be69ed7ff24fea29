//! A translation unit after preprocessing, reduced to its control flow and its events.
//!
//! Properties need what macros expand to, which the typed tree of a source file cannot say.

use crate::model::Span;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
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
    /// A call that happens and is not in the outline, which only a search of the paths would miss.
    pub hidden_call: Option<String>,
}

/// Something that happens in a run. An access has every name that its object goes by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Event {
    Call(String),
    Return(String),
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

#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    pub is_static: bool,
    pub is_weak: bool,
    pub returns: bool,
    /// Nothing if it takes any number.
    pub parameters: Option<u32>,
    /// Its [`Event::Call`]. Its [`Event::Return`] is the next event.
    pub call: u32,
    /// Whether it is declared outside any function, so that its name can be used at the unit's end.
    pub is_at_top: bool,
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
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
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
    /// With the value, if that may have events, and whether it is void.
    Return {
        at: u32,
        value: Option<(Span, bool)>,
    },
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
            Code::Sequence(parts) | Code::Unordered(parts) => parts,
            Code::If(parts) | Code::Loop { parts, .. } => &parts[..],
            Code::Switch(parts) | Code::Choice(_, parts) => &parts[..],
            Code::Not(inner) => std::slice::from_ref(inner),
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

    /// Its value is unknown.
    pub fn unordered(mut parts: Vec<Code>) -> Code {
        parts.retain(|part| !matches!(part, Code::Value(_)));
        if parts.len() > 1 { Code::Unordered(parts) } else { Code::sequence(parts.into_iter().chain([Code::NOTHING])) }
    }
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Event::Call(name) => write!(f, "call {name}"),
            Event::Return(name) => write!(f, "return {name}"),
            Event::Read(names) => write!(f, "read {}", names[0]),
            Event::Write(names) => write!(f, "write {}", names[0]),
            Event::Label(name) => write!(f, "label {name}"),
            Event::Line(file, line) => write!(f, "line {file}:{line}"),
        }
    }
}
