//! Builds the original, its instrumented forms and its mutants, all in the sandbox and all cached.

mod builder;
mod bypass;
mod compiler;
mod control;
mod excerpt;
mod faults;
mod infection;
mod instrument;
mod placement;
mod runtime;
mod scan;
mod schemata;
mod wrap;

pub use builder::{Builder, Flavour, Variant};
pub use compiler::{Compiler, first_error};
pub use control::{Control, ORIGINAL_SLOT, SENTINEL_SLOT, row_of, slot_of};
pub use excerpt::*;
pub use faults::Fault;
pub use infection::Infection;
pub use instrument::*;
pub use scan::{Unit, as_argument};
pub use schemata::Schemata;
pub use wrap::{Wrap, render};
