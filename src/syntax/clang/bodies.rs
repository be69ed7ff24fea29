//! Finds the bodies of the functions in a file.
