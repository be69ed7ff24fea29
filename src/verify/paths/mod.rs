//! The `paths` checker: a property on every path of the interprocedural control-flow graph.

mod alone;
mod calls;
mod explain;
mod graph;
mod interleave;
mod scopes;
mod search;
mod vacuity;
mod view;

pub use alone::{cost_alone, serve_if_asked};
pub use search::Budget;
pub use vacuity::witnesses;

use super::Finding;
use super::automaton::{Automaton, START};
use super::program::STANDARD;
use super::program::{FunctionId, Program};
use crate::model::{Answer, Temporal};
use graph::Graph;
use search::{ContextId, Difference, Exit, GaveUp, Search};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use view::View;

/// The slot under which a schemata is the original.
const NO_MUTANT: u32 = 0;

/// A temporal property of the runs that start at a function.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub temporal: Temporal,
    pub entry: String,
}

pub struct Checker<'a> {
    claim: &'a Claim,
    automaton: Automaton,
    budget: Budget,
}

/// A context in which the entry was explored, and how it is left in violation.
type Witness = (ContextId, Exit);

impl<'a> Checker<'a> {
    pub fn new(claim: &'a Claim, budget: Budget) -> Checker<'a> {
        let Temporal { pattern, scope, max, .. } = claim.temporal;
        Checker { claim, automaton: Automaton::new(pattern, scope, max), budget }
    }

    pub fn check(&self, program: &Program) -> Finding {
        self.check_afresh(program, NO_MUTANT)
    }

    /// A finding for each of these slots of a schemata. Only what a mutant changes is searched again.
    pub fn check_slots(&self, program: &Program, slots: &[u32]) -> Vec<Finding> {
        let view = View::new(program, self.claim, NO_MUTANT, false);
        let mut original = Search::new(&view, &self.automaton, None, self.budget);
        let Ok(witness) = self.find_violation(&mut original, &view.entries) else {
            return slots.iter().map(|&slot| self.check_afresh(program, slot)).collect();
        };
        let mut contexts: HashMap<FunctionId, Vec<_>> = HashMap::new();
        original
            .entered()
            .for_each(|(function, state, context)| contexts.entry(function).or_default().push((state, context)));
        let is_violated = |slot: u32| -> Result<bool, GaveUp> {
            let changed = program.changed_by(slot);
            let (mut graphs, mut is_same) = (Vec::new(), true);
            for &function in changed.iter().filter(|_| changed.iter().any(|it| contexts.contains_key(it))) {
                let graph = Graph::build(&view, function, slot)?;
                is_same &= view.graph(function).is_ok_and(|old| *old == graph);
                graphs.push((function, graph));
            }
            if is_same {
                return Ok(witness.is_some());
            }
            let entered =
                || changed.iter().flat_map(|it| contexts.get(it).into_iter().flatten().map(move |way| (*it, *way)));
            let affected = original.with_callers(entered().map(|(_, (_, context))| context).collect());
            let difference = Difference { original: &original, graphs: &graphs, affected: &affected };
            let mut search = Search::new(&view, &self.automaton, Some(difference), self.budget);
            let exits =
                |search: &Search, context| BTreeSet::from_iter(search.exits(context).iter().map(|(exit, _)| *exit));
            for (function, (state, old)) in entered() {
                let new = search.explore(function, state)?;
                if exits(&search, new) != exits(&original, old) {
                    return Ok(self.find_violation(&mut search, &view.entries)?.is_some());
                }
            }
            Ok(witness.is_some())
        };
        let check = |&slot: &u32| match program.may_move_pointers(slot, NO_MUTANT)
            && program.pointers(Some(slot), &view.entries) != view.pointers
        {
            true => self.check_afresh(program, slot),
            false => finding(program, is_violated(slot)),
        };
        slots.iter().map(check).collect()
    }

    fn check_afresh(&self, program: &Program, slot: u32) -> Finding {
        let view = View::new(program, self.claim, slot, false);
        let mut search = Search::new(&view, &self.automaton, None, self.budget);
        finding(program, self.find_violation(&mut search, &view.entries).map(|it| it.is_some()))
    }

    /// The nearest.
    fn find_violation(&self, search: &mut Search, entries: &[FunctionId]) -> Result<Option<Witness>, GaveUp> {
        let (is_main, is_java) = (self.claim.entry.rsplit('.').next() == Some("main"), search.program().is_java());
        let violates = |(exit, _): &&(Exit, u64)| match *exit {
            Exit::Violation => true,
            Exit::Return(state) => self.automaton.owes[usize::from(state)],
            // An exception that leaves `main` is a crash, and so is any that the JVM or its library throws.
            Exit::Throw(_, STANDARD) if is_java => false,
            Exit::Throw(state, _) => !is_main && self.automaton.owes[usize::from(state)],
            Exit::Jump(_) => false,
        };
        let mut found = Vec::new();
        for &entry in entries {
            let context = search.explore(entry, START)?;
            found.extend(
                search.exits(context).iter().filter(violates).map(|&(exit, distance)| (distance, context, exit)),
            );
        }
        Ok(found.into_iter().min().map(|(_, context, exit)| (context, exit)))
    }
}

fn finding(program: &Program, is_violated: Result<bool, GaveUp>) -> Finding {
    match (program.gap(), is_violated) {
        (Some(complaint), _) => Finding::unknown(complaint),
        (_, Ok(true)) => Answer::Violated.into(),
        (_, Ok(false)) => Answer::Holds.into(),
        (_, Err(GaveUp::Orders)) => Finding::unknown("an expression has too many orders of evaluation"),
        (_, Err(GaveUp::Time)) => Finding::cut_short("the checker ran past the time limit"),
        (_, Err(GaveUp::Memory)) => Finding::cut_short("the checker used more than the memory limit"),
    }
}
