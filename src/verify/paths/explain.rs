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
    view: &'a View<'a>,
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
        let view = View::new(program, self.claim, slot, true);
        let mut search = Search::new(&view, &self.automaton, None, self.budget);
        let (context, exit) = self.find_violation(&mut search, &view.entries).ok()??;
        let mut walk = Walk { checker: self, view: &view, search: &search, steps: Vec::new(), state: START };
        walk.through(context, exit, &Step::default());
        let is_whole = walk.steps.len() < MOST_STEPS;
        let violation = match is_whole {
            true => violation_in_words(&self.claim.temporal, walk.state != VIOLATED),
            false => "the path is too long to show whole".to_owned(),
        };
        Some(Counterexample { violation, steps: walk.steps, ..Counterexample::default() })
    }
}

impl Walk<'_> {
    /// What has no lines of its own happens at the `caller`.
    fn through(&mut self, context: ContextId, exit: Exit, caller: &Step) {
        let earlier = |way: &Way| way.from.map(|spot| self.search.way(context, Place::At(spot)));
        let ways: Vec<Way> =
            std::iter::successors(Some(self.search.way(context, Place::Left(exit))), earlier).collect();
        let (function, graph) = self.search.function_and_graph(context);
        let mut statement = caller.clone();
        for way in ways.into_iter().rev() {
            let Some(Node::Do(action, site, _)) = way.from.map(|(node, ..)| graph.nodes[node as usize]) else {
                continue;
            };
            if self.steps.len() >= MOST_STEPS {
                return;
            }
            let within = self.view.place(function).filter(|_| !site.is_callback);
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
                Action::Throw(_) | Action::MayThrow(..) if way.throws => {
                    self.mark(&statement, Some("an exception".into()))
                }
                Action::Throw(_) | Action::MayThrow(..) | Action::Forget | Action::Catch(..) | Action::Expect(_) => {}
                Action::Invoke(_, called, returned, _) => {
                    happen(self, 0, called);
                    way.through.into_iter().for_each(|(callee, exit)| self.through(callee, exit, &statement));
                    if let Some((_, Exit::Return(_))) = way.through {
                        happen(self, 1, returned);
                    }
                }
            }
        }
    }

    fn event(&self, site: Site, which: usize) -> &Event {
        &self.view.program.units[site.unit as usize].events[site.events[which] as usize]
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
            self.mark(statement, mark);
        }
    }

    fn mark(&mut self, statement: &Step, mark: Option<String>) {
        self.arrive(statement);
        self.steps.last_mut().into_iter().for_each(|step| step.events.extend(mark.clone()));
    }
}
