//! New tests and properties from what is known of a subject. No I/O.

mod entries;
mod reduced;

pub use entries::{Entry, Placement, Proposal};
pub use reduced::{File, GeneratedTest, KeptTests, Reduced};
