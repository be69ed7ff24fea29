//! What is kept after a test case or a function is edited.
