//! Properties of Java, whose events are found in class files: as an outline, and as hooks that report them.

mod callbacks;
mod hierarchy;
mod hooks;
mod outline;
mod references;

pub use hierarchy::{Hierarchy, is_exception};
pub use hooks::{Reporting, report_events};
pub use outline::outline;
pub use references::spell_out_references;

/// Its class is the one that [`report_events`] is told to call.
pub const MONITOR: (&str, &str) = ("Monitor.java", include_str!("Monitor.java"));
