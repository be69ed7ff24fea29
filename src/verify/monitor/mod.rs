//! The `monitor` checker: the tables that `monitor.c` runs on, and the results that it leaves.
//!
//! A woven program reports every event, so it is built once whichever properties are watched.

mod blindness;
mod results;
mod tables;

pub use blindness::Blindness;
pub use results::{Results, Survey};
pub use tables::tables;

use super::values::ORDER;
use super::weave::{CPP_HOOKS, HOOKS};

/// By their names in a build's temporary folder. The first is compiled.
pub const RUNTIME: [(&str, &str); 4] = [
    ("monitor/monitor.c", include_str!("monitor.c")),
    ("hooks.h", HOOKS),
    ("hooks.hpp", CPP_HOOKS),
    ("order.h", ORDER),
];
/// That one run can watch.
pub const MOST_PROPERTIES: usize = 256;
/// As many of each as fit in the control file.
pub const MOST_LOGGED: usize = 4000;
pub const MOST_SURVEYS: usize = 240;
/// Of one event's values, the first so many.
const MOST_SURVEYED: usize = 8;
const WORD: usize = size_of::<i32>();

/// What a run keeps beside its verdicts.
#[derive(Clone, Copy)]
pub enum Notes<'a> {
    None,
    /// So many of the first claim's latest events.
    Log(usize),
    /// The values of each of these events, during the first claim's runs.
    Surveys(&'a [u32]),
}

/// A run's control bytes with room for the results.
pub fn with_room(mut control: Vec<u8>, notes: Notes) -> Vec<u8> {
    let room = match notes {
        Notes::None => 0,
        Notes::Log(length) => 3 * WORD * length,
        Notes::Surveys(events) => Survey::BYTES * events.len(),
    };
    control.resize(control.len() + MOST_PROPERTIES + 2 * WORD + room, 0);
    control
}
