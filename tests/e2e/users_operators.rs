//! Operators that a manifest defines.
