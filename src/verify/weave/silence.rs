//! Which functions can be left as they are. A model checker pays for every hook, also for one that does nothing.

use crate::syntax::outline::{Event, Hook};
use crate::verify::program::{FunctionId, Program};

/// Whether no wanted event is its call or its return, or could be written in it.
pub fn is_silent(program: &Program, id: FunctionId, is_wanted: &dyn Fn(&Event) -> bool) -> bool {
    let unit = program.unit_of(id);
    let is_wanted_in = |unit: usize, event: u32| is_wanted(&program.units[unit].events[event as usize]);
    let is_watched = |function: FunctionId| {
        let routine = program.routine_of(function);
        let call = program.routine(routine).call;
        is_wanted_in(routine.0, call) || is_wanted_in(routine.0, call + 1)
    };
    let is_idle = |hook: &Hook| match *hook {
        Hook::Statement { event, .. } | Hook::Before { event, .. } => !is_wanted_in(unit, event),
        Hook::After { events: (first, second), .. } => {
            ![first].into_iter().chain(second).any(|it| is_wanted_in(unit, it))
        }
        Hook::Return { .. } => true,
        // A library may end the run or call back, and a pointer may lead anywhere.
        Hook::Call { routine, .. } => {
            routine.and_then(|it| program.defined((unit, it))).is_some_and(|it| !is_watched(it))
        }
    };
    !is_watched(id) && program.function(id).hooks.iter().all(is_idle)
}
