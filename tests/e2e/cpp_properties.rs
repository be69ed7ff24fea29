//! Properties of C++ programs.
