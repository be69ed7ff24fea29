//! Runs on a part of the mutants, and what they leave for other tools.
