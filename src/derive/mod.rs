//! New tests and properties from what is known of a subject. No I/O.

mod entries;
pub mod events;
pub mod implication;
pub mod invariants;
pub mod orderings;
pub mod random_properties;
mod reduced;
pub mod replay;

pub use entries::{Entry, Placement, Proposal};
pub use reduced::{File, GeneratedTest, KeptTests, Reduced};

use crate::model::Temporal;
use serde::{Deserialize, Serialize};

/// A property that the tests' runs suggest.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub name: String,
    pub temporal: Temporal,
    /// How many tests were seen to bear it out.
    pub support: u32,
}
