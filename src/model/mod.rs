//! The nouns that every stage shares.

mod column;
mod mutant;
mod operator;
mod property;
mod results;

pub use column::{Column, Verdict};
pub use mutant::{Edit, Mutant, Span, apply_edits};
pub use operator::Operator;
pub use property::{Answer, Counterexample, Happening, Letter, Pattern, Scope, Selector, Step, Temporal, spelling};
pub use results::{Baseline, Detector, FaultResult, Kind, Matrix, MutantResult, Status};
