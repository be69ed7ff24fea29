//! Reads source files into one typed tree. No type of a front end leaves this module.

mod clang;
pub mod entities;
mod flow;
pub mod inventory;
mod java;
pub mod lex;
mod merge;
mod operators;
pub mod outline;
mod tree;
mod types;

pub use clang::{Dialect, Parsed, outline_c, parse_c, preprocessor_flags, take_inventory};
pub use flow::Flow;
pub use java::{read_java, unboxed};
pub use operators::{BinaryOp, Precedence, UnaryOp};
pub use tree::{Emission, Head, Kind, Node, NodeId, Role, SourceFile, Storage, Tree, Typing, for_separators};
pub use types::{Class, Constant, Type};
