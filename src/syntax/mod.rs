//! Reads source files into one typed tree. No type of a front end leaves this module.

mod clang;
mod flow;
pub mod lex;
mod operators;
pub mod outline;
mod tree;

pub use clang::{Dialect, Parsed, outline_c, parse_c, preprocessor_flags};
pub use flow::Flow;
pub use operators::{BinaryOp, Precedence, UnaryOp};
pub use tree::{Class, Constant, Kind, Node, NodeId, Role, SourceFile, Storage, Tree, for_separators};
