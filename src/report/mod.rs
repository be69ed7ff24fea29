//! Writes results: the CSV files, `summary.json`, and the folder that holds them.

mod folder;
mod summary;
mod tables;

pub use folder::ResultsFolder;
pub use summary::{StudySummary, SubjectState, Summary, Survivor};
pub use tables::Table;
