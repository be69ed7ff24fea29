//! Test frameworks, each the real one.
