//! New tests and properties from what is known of a subject. No I/O.

mod entries;

pub use entries::{Entry, Placement, Proposal};
