//! The class operators.
