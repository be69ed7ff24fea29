//! The nouns that every stage shares.

mod column;
mod mutant;
mod operator;
mod results;

pub use column::{Column, Verdict};
pub use mutant::{Edit, Mutant, Span, apply_edits};
pub use operator::Operator;
pub use results::{Baseline, Detector, FaultResult, Matrix, MutantResult, Status};
