//! Ordinary C++ that a mutation tool must get right.
