//! Runs the `mutmake` binary as a user would, with real compilers, on small projects.

mod analyze;
mod bad_input;
mod c_shapes;
mod checkers;
mod commands;
mod containment;
mod faults;
mod file_shapes;
mod hidden_effects;
mod infection;
mod init;
mod operators;
mod oracle;
mod project;
mod properties;
mod property_errors;
mod random_edits;
mod random_programs;
mod recovery;
mod reports;
mod reruns;
mod resident;
mod suites;
mod temporal;
mod universe;
mod verdicts;
