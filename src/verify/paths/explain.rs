//! Turns a shortest violating path into source lines, with the property's events marked.

use super::graph::{Action, Node, Site};
use super::search::{ContextId, Exit, Place, Search, Way};
use super::view::View;
use super::{Checker, NO_MUTANT};
use crate::model::{Counterexample, Step};
use crate::syntax::outline::Event;
use crate::verify::automaton::{START, State, VIOLATED};
use crate::verify::events::mark;
use crate::verify::program::Program;
use crate::verify::{MOST_STEPS, violation_in_words};

struct Walk<'a> {
    checker: &'a Checker<'a>,
    program: &'a Program,
    search: &'a Search<'a>,
    steps: Vec<Step>,
    state: State,
}

impl Checker<'_> {
    /// Nothing if the property is not violated.
    pub fn counterexample(&self, program: &Program) -> Option<Counterexample> {
        self.counterexample_under(program, NO_MUTANT)
    }

    /// The same for one slot of a schemata.
    pub fn counterexample_under(&self, program: &Program, slot: u32) -> Option<Counterexample> {
        let view = View::new(program, &self.claim.temporal, slot, true);
        let mut search = Search::new(&view, &self.automaton, None, self.budget);
        let (context, exit) = self.find_violation(&mut search, &program.named(&self.claim.entry)).ok()??;
        let mut walk = Walk { checker: self, program, search: &search, steps: Vec::new(), state: START };
        walk.through(context, exit);
        let is_whole = walk.steps.len() < MOST_STEPS;
        let violation = match is_whole {
            true => violation_in_words(&self.claim.temporal, walk.state != VIOLATED),
            false => "the path is too long to show whole".to_owned(),
        };
        Some(Counterexample { violation, steps: walk.steps, ..Counterexample::default() })
    }
}

impl Walk<'_> {
    fn through(&mut self, context: ContextId, exit: Exit) {
        let earlier = |way: &Way| way.from.map(|(node, state)| self.search.way(context, Place::At(node, state)));
        let ways: Vec<Way> =
            std::iter::successors(Some(self.search.way(context, Place::Left(exit))), earlier).collect();
        let (function, graph) = self.search.function_and_graph(context);
        let mut statement = Step::default();
        for way in ways.into_iter().rev() {
            let Some(Node::Do(action, site, _)) = way.from.map(|(node, _)| graph.nodes[node as usize]) else {
                continue;
            };
            if self.steps.len() >= MOST_STEPS {
                return;
            }
            let within = (!site.is_callback).then(|| self.program.name(function));
            let happen = |walk: &mut Self, which, symbol| walk.happen(&statement, site, which, symbol, within);
            match action {
                Action::Line => {
                    if let Event::Line(file, line) = self.event(site, 0) {
                        statement = Step { file: file.clone(), line: *line, ..Step::default() };
                        self.arrive(&statement);
                    }
                }
                Action::Events(first, second) => {
                    happen(self, 0, first);
                    happen(self, 1, second);
                }
                Action::Exit(called) | Action::Jump(called) => happen(self, 0, called),
                Action::Invoke(_, called, returned) => {
                    happen(self, 0, called);
                    way.through.into_iter().for_each(|(callee, exit)| self.through(callee, exit));
                    if let Some((_, Exit::Return(_))) = way.through {
                        happen(self, 1, returned);
                    }
                }
            }
        }
    }

    fn event(&self, site: Site, which: usize) -> &Event {
        &self.program.units[site.unit as usize].events[site.events[which] as usize]
    }

    fn arrive(&mut self, statement: &Step) {
        if self.steps.last().is_none_or(|last| (&last.file, last.line) != (&statement.file, statement.line)) {
            self.steps.push(statement.clone());
        }
    }

    fn happen(&mut self, statement: &Step, site: Site, which: usize, symbol: u8, within: Option<&str>) {
        if symbol != 0 && self.state != VIOLATED {
            self.state = self.checker.automaton.step(self.state, symbol);
            let mark = mark(&self.checker.claim.temporal, self.event(site, which), within);
            self.arrive(statement);
            self.steps.last_mut().into_iter().for_each(|step| step.events.extend(mark.clone()));
        }
    }
}
