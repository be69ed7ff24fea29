//! The functions and variables of a unit of C after preprocessing: their types, and what each function touches.
//!
//! It is what is needed to call a function from a test, or to compare two versions of it.

use super::Class;
use crate::model::Span;
use bstr::BString;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Inventory {
    /// The preprocessor's output, to which all spans refer.
    pub text: BString,
    /// The project's.
    pub functions: BTreeMap<String, Definition>,
    /// The result of each function that is declared, and whether a system's header declares it.
    pub declared: BTreeMap<String, (CType, bool)>,
    pub globals: BTreeMap<String, Global>,
    /// What libclang could not read.
    pub complaint: Option<String>,
}

#[derive(Clone, Default)]
pub struct CType {
    /// Without qualifiers.
    pub spelling: String,
    pub form: Form,
}

#[derive(Clone, Default)]
pub enum Form {
    Void,
    Number(Class),
    /// What it points to is known only for a parameter.
    Pointer(Option<Box<CType>>),
    /// With its length, if that is a constant.
    Array(Box<CType>, Option<u64>),
    /// An anonymous member has an empty name.
    Struct(Vec<(String, CType)>),
    /// Such as a union, or anything volatile or atomic.
    #[default]
    Other,
}

pub struct Global {
    pub ty: CType,
    pub is_const: bool,
    pub is_static: bool,
    pub is_defined: bool,
    pub is_systems: bool,
    pub has_attributes: bool,
}

#[derive(Default)]
pub struct Definition {
    pub file: String,
    pub is_static: bool,
    pub span: Span,
    pub body: Span,
    pub result: CType,
    pub parameters: Vec<(String, CType)>,
    /// Its variables without an initialiser, each with its line.
    pub unset: Vec<(u32, String, CType)>,
    pub calls: BTreeSet<String>,
    pub globals: BTreeSet<String>,
    /// Outer ones first.
    pub sites: Vec<Site>,
    pub returns_a_value: bool,
    /// Whether it may write anything but its own variables.
    pub writes_shared: bool,
    /// Whether it indexes, moves or compares pointers.
    pub computes_with_pointers: bool,
    /// Those whose calls C does not order against some other use of shared state.
    pub unordered_calls: BTreeSet<String>,
    /// What keeps it from being run twice from the same state. It completes a sentence about the function.
    pub obstacle: Option<&'static str>,
    /// Likewise, what a compiler may treat otherwise than a checker does.
    pub doubt: Option<&'static str>,
}

/// An expression that may be undefined, or that leaves the function.
pub enum Site {
    /// An index or the distance of a shift, which must be below this.
    Below(Span, u64),
    /// An index from the pointer of this name.
    Offset(Span, String),
    /// The name of a pointer that is followed.
    Followed(Span),
    /// An enum that is converted to this type. Compilers and CBMC give it different signs.
    Converted(Span, String),
    Arithmetic(Arithmetic),
    Call {
        whole: Span,
        callee: Span,
        name: String,
        result: CType,
        arguments: Vec<Argument>,
    },
}

/// On integers.
pub struct Arithmetic {
    pub whole: Span,
    pub operator: Span,
    /// One of `+ - * / %`.
    pub operation: char,
    /// In which it is computed.
    pub ty: String,
    pub is_signed: bool,
    pub shape: Shape,
}

pub enum Shape {
    Binary,
    Negation,
    /// As `+=`, to a target of this type.
    Assignment(String),
    /// As `++`, and whether that comes first.
    Step(bool),
}

pub struct Argument {
    pub span: Span,
    pub ty: CType,
    /// Whether it can only be a string literal or a standard stream.
    pub is_fixed: bool,
}

impl CType {
    /// Itself, or what an array of any rank is made of.
    pub fn innermost(&self) -> &CType {
        if let Form::Array(element, _) = &self.form { element.innermost() } else { self }
    }

    pub fn has_pointers(&self) -> bool {
        match &self.innermost().form {
            Form::Pointer(_) | Form::Other => true,
            Form::Struct(members) => members.iter().any(|(_, member)| member.has_pointers()),
            _ => false,
        }
    }
}
