//! What a monitor cannot see of a program of C++. A property that needs any of it is unknown.

use crate::syntax::outline::{Code, Event, Role};
use crate::verify::events::Meaning;
use crate::verify::names::is_entry;
use crate::verify::paths::Claim;
use crate::verify::program::{Callee, FunctionId, Pointers, Program, RoutineId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Default, Serialize, Deserialize)]
pub struct Blindness {
    /// Each with a place where it happens without a report.
    unseen: Vec<(Event, String)>,
    /// Those that are reported, but not always with the function in which they are written.
    misplaced: Vec<Event>,
    /// The functions that are not seen being left.
    constexpr: BTreeSet<String>,
}

impl Blindness {
    pub fn of(program: &Program) -> Blindness {
        if !program.is_cpp {
            return Blindness::default();
        }
        let mut unseen = Vec::new();
        for (index, unit) in program.units.iter().enumerate() {
            let blind = unit.cpp.iter().flat_map(|cpp| &cpp.blind);
            let blind = blind.filter(|it| it.unless_defined.is_none_or(|it| program.defined((index, it)).is_none()));
            unseen.extend(blind.map(|it| (unit.events[it.event as usize].clone(), it.place.clone())));
        }
        let pointers = program.pointers(None, &Vec::from_iter(program.ids()));
        let misplaced = BTreeSet::from_iter(program.ids().flat_map(|it| misplaced_in(program, it, &pointers)));
        let misplaced = misplaced.into_iter().map(|(unit, event)| program.units[unit].events[event as usize].clone());
        let constexpr = program.ids().filter(|&it| program.role(it) == Role::Constexpr);
        Blindness {
            unseen,
            misplaced: misplaced.collect(),
            constexpr: constexpr.map(|it| program.name(it).to_owned()).collect(),
        }
    }

    /// Why a monitor cannot decide a claim.
    pub fn reason(&self, claim: &Claim) -> Option<String> {
        let meaning = |event| Meaning::of(&claim.temporal, event);
        if let Some((event, place)) = self.unseen.iter().find(|(event, _)| meaning(event).matters()) {
            return Some(format!("a monitor cannot see `{event}` at {place}"));
        }
        if let Some(event) = self.misplaced.iter().find(|event| !meaning(event).within.is_empty()) {
            return Some(format!("a monitor cannot always tell in which function `{event}` happens"));
        }
        let entry = self.constexpr.iter().find(|name| is_entry(&claim.entry, name))?;
        Some(format!("a monitor cannot see the `constexpr` function `{entry}` being left"))
    }
}

/// The events in a function that does not report being entered, and the calls that a library makes for it.
fn misplaced_in(program: &Program, function: FunctionId, pointers: &Pointers) -> Vec<(usize, u32)> {
    let (unit, is_known) = (program.unit_of(function), matches!(program.role(function), Role::Written | Role::Start));
    let (mut events, mut routines) = (Vec::new(), Vec::<RoutineId>::new());
    program.function(function).code.visit(None, &mut |code| match code {
        Code::Call(call) => {
            let own = call.routine.map(|it| (unit, it));
            let library = own.filter(|&it| program.callee(it) == Callee::Library);
            routines.extend(library.into_iter().flat_map(|it| program.callbacks(it, unit, call, pointers)));
            if !is_known {
                routines.extend(own.map_or_else(|| program.targets(call, pointers), |it| vec![it]));
            }
        }
        _ if is_known => {}
        Code::Dispatch(symbol, _) => routines.extend(program.overrides(symbol, pointers)),
        Code::Events(first, second) => events.extend([*first].into_iter().chain(*second).map(|it| (unit, it))),
        _ => {}
    });
    let of_routine = |it: RoutineId| [0, 1].map(|step| (it.0, program.routine(it).call + step));
    events.into_iter().chain(routines.into_iter().flat_map(of_routine)).collect()
}
