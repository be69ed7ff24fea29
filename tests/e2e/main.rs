//! Runs the `mutmake` binary as a user would, with real compilers, on small projects.

mod bad_input;
mod c_shapes;
mod commands;
mod containment;
mod faults;
mod file_shapes;
mod hidden_effects;
mod init;
mod operators;
mod oracle;
mod project;
mod random_edits;
mod recovery;
mod reruns;
mod suites;
mod universe;
mod verdicts;
