//! The nouns that every stage shares.

mod column;
mod counterexample;
mod dataset;
mod mutant;
mod operator;
mod property;
mod results;

pub use column::{Column, Verdict};
pub use counterexample::{Counterexample, Step};
pub use dataset::{Dataset, DetectorRecord, MutantRecord, Patch, Reading, Settings, SuiteChoice};
pub use mutant::{Edit, Mutant, Span, apply_edits};
pub use operator::Operator;
pub use property::{Answer, Happening, Letter, Pattern, Scope, Selector, Temporal, spelling};
pub use results::{Baseline, Detector, FaultResult, Kind, Matrix, MutantResult, Reach, Status};
