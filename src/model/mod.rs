//! The nouns that every stage shares.

mod column;
mod counterexample;
mod dataset;
mod extent;
pub mod invariant;
mod language;
mod mutant;
mod operator;
mod property;
mod results;
mod settings;
mod users_operator;
mod witness;

pub use column::{Column, Verdict};
pub use counterexample::{Counterexample, Step};
pub use dataset::{Check, Dataset, DetectorRecord, MutantRecord, Patch, Subset};
pub use extent::{Extent, Sample, SampleSize, Unread};
pub use language::{Language, is_java};
pub use mutant::{Edit, Mutant, Span, apply_edits};
pub use operator::Operator;
pub use property::{Answer, Form, Happening, Letter, Pattern, Scope, Selector, Temporal, function_name, spelling};
pub use results::*;
pub use settings::{Reading, Settings, SuiteChoice, parse_score};
pub use users_operator::*;
pub use witness::{Cause, Datum, Method, Witness};
