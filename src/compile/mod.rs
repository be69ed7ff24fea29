//! Builds the original, its instrumented forms and its mutants, all in the sandbox and all cached.

mod builder;
mod compiler;
mod control;
mod faults;
mod instrument;
mod placement;
mod scan;
mod schemata;

pub use builder::{Builder, Flavour, Variant};
pub use compiler::{Compiler, first_error};
pub use control::Control;
pub use faults::Fault;
pub use instrument::Instrumenter;
pub use scan::Unit;
pub use schemata::Schemata;
