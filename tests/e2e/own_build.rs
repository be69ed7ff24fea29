//! Projects that bring their own build.
