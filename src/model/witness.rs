//! The exact values behind a model checker's counterexample, from which a test can be made.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Witness {
    /// The entry's arguments and whatever else is declared an input, in the order of the run.
    pub inputs: Vec<(String, Datum)>,
    /// What the harness's variables hold where they are declared or assigned as a whole, each by its line and name.
    pub variables: Vec<(u32, String, Datum)>,
    /// What `nondet_` functions return outside the harness's own file.
    pub results: Vec<(String, Datum)>,
    pub cause: Cause,
    pub has_threads: bool,
    /// The entry, in Java.
    pub method: Option<Method>,
}

/// The kind of check that failed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    #[default]
    Assertion,
    Arithmetic,
    Memory,
    Leak,
    /// The bound on loops and recursion.
    Bound,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Datum {
    Integer(i128),
    Float(f64),
    Array(Vec<Datum>),
    /// A member without a name is an anonymous struct or union.
    Record(Vec<(String, Datum)>),
    Null,
    Pointer(Box<Datum>),
    Unknown,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Method {
    /// With slashes.
    pub class: String,
    pub name: String,
    /// Their descriptors.
    pub parameters: Vec<String>,
    pub is_static: bool,
    pub is_private: bool,
}

impl Datum {
    pub fn is_zero(&self) -> bool {
        match self {
            Datum::Integer(value) => *value == 0,
            Datum::Float(value) => value.to_bits() == 0,
            Datum::Array(elements) => elements.iter().all(Datum::is_zero),
            Datum::Record(members) => members.iter().all(|(_, member)| member.is_zero()),
            Datum::Null | Datum::Unknown => true,
            Datum::Pointer(_) => false,
        }
    }
}
