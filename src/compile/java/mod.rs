//! Builds Java: javac in a JVM that stays warm, mutants switched in the source, and counting woven into class files.

mod branches;
pub mod bytecode;
mod counting;
mod javac;
mod packing;
mod parts;
mod probes;
mod project;
mod shape;
mod switches;

pub use javac::{Class, Javac, Jdk};
pub use packing::{Weave, jar};
pub use probes::probed;
pub use project::Project;
pub use switches::{Host, blamed_rows, schemata};
