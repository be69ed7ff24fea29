//! The other functions that a call could reach, a library's too.

use super::cursors::{self, is_function};
use crate::syntax::clang::api::{Cursor, Quality};
use crate::syntax::entities::{Access, Entities, Entity};
use crate::syntax::operators::BinaryOp;
use clang_sys::*;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

const EQUALITY: [BinaryOp; 2] = [BinaryOp::Equal, BinaryOp::NotEqual];

/// From this version on, `a != b` can mean `!(a == b)`.
const REWRITES_COMPARISONS: u32 = 201_709;

type Functions<'a> = HashMap<String, Vec<Cursor<'a>>>;

pub struct Overloads<'a> {
    version: u32,
    /// The project's free functions that share their name, which need not be declared side by side.
    shared_names: HashSet<String>,
    /// By the class, or the block of a namespace, that declares them.
    declared: RefCell<HashMap<(u32, u32), Functions<'a>>>,
}

impl<'a> Overloads<'a> {
    pub fn new(entities: &Entities, version: u32) -> Overloads<'a> {
        let mut names = HashSet::new();
        let free = entities.members.values().filter(|member| member.owner == Entity::NONE);
        let shared_names =
            free.map(|function| function.name.clone()).filter(|name| !names.insert(name.clone())).collect();
        Overloads { version, shared_names, declared: RefCell::default() }
    }

    /// Whether the types of the arguments have a say in what is called.
    pub fn depends_on_types(&self, callee: Cursor<'a>) -> bool {
        !is_function(callee)
            || callee.pattern().is_some_and(|it| it.kind() == CXCursor_FunctionTemplate)
            || self.namesakes(callee).len() != 1
            || self.shared_names.contains(&cursors::qualified_name(callee))
    }

    /// Whether some overload has a pointer for this parameter.
    pub fn takes_pointer(&self, callee: Cursor<'a>, position: usize) -> bool {
        let is_pointer = |parameter: &Cursor| cursors::type_of(*parameter).class.is_pointer();
        self.namesakes(callee).iter().any(|&other| cursors::parameters(other).get(position).is_some_and(is_pointer))
    }

    /// The operators that are declared for the very operands of the one that `call` uses.
    pub fn other_operators(&self, callee: Cursor<'a>, call: Cursor) -> Vec<BinaryOp> {
        let name = callee.name();
        let Some(old) = name.strip_prefix("operator").and_then(|it| BinaryOp::spelled(it.as_bytes())) else {
            return Vec::new();
        };
        let signature = |it: Cursor| it.exact_type().spelling().split(" noexcept").next().map(str::to_owned);
        let (own, (file, offset)) = (signature(as_declared(callee)), call.named_at());
        let is_usable = |other: &Cursor| {
            let is_known =
                other.kind_of_instances() == CXCursor_CXXMethod || other.file() != file || other.named_at().1 < offset;
            is_known && signature(*other) == own && other.access() == Access::Public && !other.is(Quality::Deleted)
        };
        let is_available = |new: &BinaryOp| match *new {
            _ if *new == old || *new == BinaryOp::ShiftUnsigned => false,
            BinaryOp::NotEqual if old == BinaryOp::Equal && self.version >= REWRITES_COMPARISONS => true,
            // A template may compare its elements, which need not be ordered.
            _ if callee.pattern().is_some() && EQUALITY.contains(new) != EQUALITY.contains(&old) => false,
            _ => self.beside(callee, &format!("operator{}", new.text())).iter().any(is_usable),
        };
        old.family().iter().copied().filter(is_available).collect()
    }

    /// The operators that C++20 makes of one of this name.
    pub fn rewritten(name: &str) -> Option<Vec<BinaryOp>> {
        let ordering = BinaryOp::RELATIONAL.iter().copied().filter(|it| !EQUALITY.contains(it));
        match name {
            "operator==" => Some(EQUALITY.into()),
            "operator<=>" => Some(ordering.collect()),
            _ => None,
        }
    }

    fn namesakes(&self, callee: Cursor<'a>) -> Vec<Cursor<'a>> {
        self.beside(callee, &as_declared(callee).name())
    }

    fn beside(&self, callee: Cursor<'a>, name: &str) -> Vec<Cursor<'a>> {
        let Some(scope) = as_declared(callee).first_surroundings() else { return Vec::new() };
        let mut declared = self.declared.borrow_mut();
        let functions = declared.entry((scope.identity(), scope.named_at().1)).or_insert_with(|| functions_in(scope));
        functions.get(name).cloned().unwrap_or_default()
    }
}

/// libclang lists the members of a template, and not those of its instances.
fn as_declared(callee: Cursor) -> Cursor {
    callee.pattern().map_or(callee, |pattern| pattern.pattern().unwrap_or(pattern))
}

fn functions_in(scope: Cursor) -> Functions {
    let mut functions = Functions::new();
    let with_friends = |it| if Cursor::kind(it) == CXCursor_FriendDecl { it.children() } else { vec![it] };
    for function in scope.children().into_iter().flat_map(with_friends) {
        if is_function(function) || function.kind() == CXCursor_UsingDeclaration {
            let namesakes = functions.entry(function.name()).or_default();
            if namesakes.iter().all(|other| other.identity() != function.identity()) {
                namesakes.push(function);
            }
        }
    }
    functions
}
