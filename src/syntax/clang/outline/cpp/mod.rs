//! Reads preprocessed C++ into an [`Outline`], with all that the compiler adds: construction, destruction, unwinding.
//!
//! Each instance of a template is a function of its own. A library's function is read when it is first called, and
//! kept only if it leads back into the project.

mod calls;
mod classes;
mod construction;
mod destruction;
mod exceptions;
mod expressions;
mod functions;
mod initialisers;
mod names;
mod operands;
mod parsing;
mod statements;
mod survey;
mod taps;
mod temporaries;
mod variables;

pub use parsing::parse;

use super::draft::{Draft, extends_draft};
use crate::bounds::NESTING;
use crate::model::Span;
use crate::syntax::clang::api::{Cursor, Entity, Unit};
use crate::syntax::outline::{Code, Cpp, Outline};
use classes::Class;
use functions::Functions;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use survey::Survey;
use taps::Reading;
use temporaries::Owner;

struct Reader<'a> {
    draft: Draft<'a>,
    cpp: Cpp,
    /// Whether operands have the order that C++17 gave them.
    is_ordered: bool,
    /// Where libclang has found errors.
    errors: Vec<u32>,
    survey: Survey<'a>,
    classes: FxHashMap<Entity<'a>, Rc<Class<'a>>>,
    functions: Functions<'a>,
    frame: Frame<'a>,
    /// Of each stretch of the project's text: one for every instance of it.
    readings: BTreeMap<Span, Vec<Reading>>,
    /// Grows with everything read that a monitor would hear of.
    reports: u32,
    /// The start of the project's latest statement or declaration.
    at: u32,
}

extends_draft!(Reader);

/// Whose code is being read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Author {
    #[default]
    Project,
    /// Its calls are events, but it has no text to which reports could be added.
    Compiler,
    /// Only its calls of the project's functions are events.
    Library,
}

/// What is known of the function or initialiser that is being read.
#[derive(Default)]
struct Frame<'a> {
    author: Author,
    /// Where its body starts, if it is a body.
    body: Option<u32>,
    is_constexpr: bool,
    returns_reference: bool,
    reading: Reading,
    /// Whether one text stands for several expressions.
    is_in_pack: bool,
    /// Whether `throw;` throws the latest exception of this function.
    knows_exception: bool,
    /// The variables that have destructors, by their numbers.
    lives: Vec<Entity<'a>>,
    /// The expressions whose results are not temporaries.
    owners: FxHashMap<usize, Owner>,
    /// The latest conversion that reports an event, and has no text of its own.
    conversion: Option<Span>,
    /// How many calls of the project's functions are of `constexpr` ones, and how many are not.
    calls: [u32; 2],
}

/// `version` is that of the standard, as in 201703.
pub fn read<'a>(draft: Draft<'a>, unit: &'a Unit, version: u32) -> Outline {
    let errors = unit.errors().iter().filter(|error| error.file == draft.file).map(|error| error.offset).collect();
    let (cpp, survey, classes, functions, frame, readings, reports, at) = Default::default();
    let is_ordered = version >= 201_703;
    let mut reader =
        Reader { draft, cpp, is_ordered, errors, survey, classes, functions, frame, readings, reports, at };
    unit.root().children().into_iter().for_each(|cursor| reader.survey(cursor, false));
    reader.define_start();
    reader.define_all();
    reader.settle_taps();
    Outline { cpp: Some(reader.cpp), ..reader.draft.outline }
}

impl<'a> Reader<'a> {
    fn is_projects(&self, cursor: Cursor) -> bool {
        self.span(cursor).end.checked_sub(1).is_some_and(|last| self.markers.is_projects(last))
    }

    /// The project may define what a library declares.
    fn owns(&self, entity: Entity) -> bool {
        self.is_projects(entity.definition().unwrap_or(entity).0)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Code) -> Code {
        if let Err(error) = NESTING.check(self.depth, self.name) {
            self.outline.complaint = Some(error.to_string());
            return Code::NOTHING;
        }
        self.depth += 1;
        let code = read(self);
        self.depth -= 1;
        code
    }

    /// Reads code that has no text, though it belongs to the function that is being read.
    fn implied<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let author = self.frame.author;
        self.frame.author = if author == Author::Library { author } else { Author::Compiler };
        let result = read(self);
        self.frame.author = author;
        result
    }

    fn place(&self, offset: u32) -> String {
        let (file, line) = self.markers.place(offset);
        format!("{file}:{line}")
    }

    /// `paths` cannot answer.
    fn lose_track(&mut self, what: &str, offset: u32) {
        self.outline.hidden_call = Some(format!("{what} at {} is not followed", self.place(offset)));
    }

    /// No checker can.
    fn give_up(&mut self, what: &str, offset: u32) {
        self.outline.complaint = Some(format!("{what} at {} is not supported", self.place(offset)));
    }
}

fn operands(cursor: Cursor) -> Vec<Cursor> {
    cursor.children().into_iter().filter(|child| child.is_expression()).collect()
}

/// The first that fits, among a cursor and all within it.
fn find_within<'a>(cursor: Cursor<'a>, fits: &mut impl FnMut(Cursor<'a>) -> bool) -> Option<Cursor<'a>> {
    if fits(cursor) { Some(cursor) } else { cursor.children().into_iter().find_map(|child| find_within(child, fits)) }
}
