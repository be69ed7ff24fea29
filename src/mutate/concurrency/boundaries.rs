//! SHCR, SKCR, EXCR and SPCR: the ends of a critical region pass a statement, or new ones come between two.
//!
//! The statements stay where they are, and so keep their lines.

use super::call::words;
use super::region::{Form, Region, declared_by, finally_of, is_entered, is_named_in, neighbours, statements_of};
use super::splice::{Splice, copy, insertion, removal};
use super::survey::Scope;
use super::vocabulary::{Act, Tool};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::Kind;
use Move::*;

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Up,
    Stay,
    Down,
}

/// Of the start and of the end.
const MOVES: [(Operator, Move, Move); 6] = [
    (Operator::Shcr, Up, Up),
    (Operator::Shcr, Down, Down),
    (Operator::Skcr, Down, Stay),
    (Operator::Skcr, Stay, Up),
    (Operator::Excr, Up, Stay),
    (Operator::Excr, Stay, Down),
];

struct Ends<'r, 'a> {
    scope: &'r Scope<'a>,
    region: &'r Region<'a>,
    /// What opens and closes such a region anywhere.
    opener: String,
    closer: String,
}

pub fn moves<'a>(scope: &Scope<'a>, region: &Region<'a>) -> Vec<(Operator, Vec<Splice>)> {
    let Some(ends) = Ends::of(scope, region) else { return Vec::new() };
    let moved = MOVES.into_iter().filter_map(|(operator, start, end)| Some((operator, ends.moved(start, end)?)));
    moved.chain((1..region.inside.len()).filter_map(|it| Some((Operator::Spcr, ends.split(it)?)))).collect()
}

impl<'r, 'a> Ends<'r, 'a> {
    fn of(scope: &'r Scope<'a>, region: &'r Region<'a>) -> Option<Ends<'r, 'a>> {
        let site = region.acquire;
        let (opener, closer) = match region.form {
            Form::Method => (format!("synchronized ({}) {{", monitor_of(scope)), "}".to_owned()),
            Form::Guard => (format!("{{ {}", copy(site, region.opening)?), "}".to_owned()),
            // Handlers and the like would move along with the lock.
            Form::Finally if region.last.children.len() > 2 || statements_of(finally_of(region.last)?).len() > 1 => {
                return None;
            }
            _ => (copy(site, region.opening)?, copy(site, region.closing)?),
        };
        Some(Ends { scope, region, opener, closer })
    }

    fn moved(&self, start: Move, end: Move) -> Option<Vec<Splice>> {
        let Ends { region, opener, closer, .. } = self;
        let (mut inside, mut splices) = (region.inside.clone(), self.spelled_out(start, end));
        let (first, last) = (*inside.first()?, *inside.last()?);
        let mut closes_at = region.closing.end;
        if start == Up {
            let before = region.before().filter(|&it| self.can_pass(it))?;
            splices.push(insertion(before.span.start, format!("{opener} ")));
            inside.insert(0, before);
        }
        if end == Down {
            let after = region.after().filter(|&it| self.can_pass(it))?;
            splices.push(insertion(after.span.end, format!(" {closer}")));
            inside.push(after);
            closes_at = after.span.end;
        }
        if start == Down {
            (self.can_pass(inside.remove(0)) && !always_leaves(first)).then_some(())?;
            splices.insert(0, insertion(first.span.end, format!(" {opener}")));
        }
        if end == Up {
            let has_label = region.release.is_some_and(|it| neighbours(it).is_empty());
            (self.can_pass(inside.pop()?) && !has_label).then_some(())?;
            splices.push(insertion(last.span.start, format!("{closer} ")));
            closes_at = last.span.start;
        }
        self.keeps_names(&inside, closes_at).then_some(splices)
    }

    fn split(&self, count: usize) -> Option<Vec<Splice>> {
        let (front, back) = self.region.inside.split_at(count);
        let at = front.last()?.span.end;
        let mut splices = self.spelled_out(Stay, Stay);
        splices.push(insertion(at, format!(" {} {}", self.closer, self.opener)));
        let is_nested_lock = |it: &Site| self.scope.call_in(*it).is_some_and(|it| it.act == Act::Acquire);
        let parts_a_try = back[0].kind == Kind::Try && front.last().is_some_and(is_nested_lock);
        let ends_a_guard = self.region.form != Form::Calls && front.iter().any(|&it| self.declares_a_guard(it));
        (self.keeps_names(front, at) && !back[0].follows_pragma && !parts_a_try && !ends_a_guard).then_some(splices)
    }

    /// Takes away the ends that move, and writes out those that stay if they were only implied.
    fn spelled_out(&self, start: Move, end: Move) -> Vec<Splice> {
        let Ends { region, opener, closer, .. } = self;
        let mut splices = Vec::new();
        match (region.form, start, region.inside.first()) {
            (Form::Method, Stay, Some(first)) => {
                splices.extend([removal(region.opening), insertion(first.span.start, format!("{opener} "))]);
            }
            (Form::Guard, Stay, _) => splices.push(insertion(region.opening.start, "{ ")),
            (_, Stay, _) => {}
            // A label needs a statement.
            (Form::Calls, ..) if neighbours(region.first).is_empty() => splices.push((region.opening, ";".to_owned())),
            _ => splices.push(removal(region.opening)),
        }
        match (region.closing.is_empty(), end, region.inside.last()) {
            (true, Stay, Some(last)) => splices.push(insertion(last.span.end, format!(" {closer}"))),
            (false, Up | Down, _) => splices.push(removal(region.closing)),
            _ => {}
        }
        splices
    }

    /// Whether one of the ends can go to the other side of a statement.
    fn can_pass(&self, statement: Site<'a>) -> bool {
        let region = self.region;
        let mut own_calls = self.scope.calls.iter().filter(|it| matches!(it.act, Act::Acquire | Act::Release));
        let is_lock = |object: Site| region.locks.iter().any(|it| it.bytes() == object.bytes());
        let handles_a_lock = own_calls.any(|call| {
            call.statement().is_some_and(|it| it.id == statement.id)
                || statement.span.contains(call.site.span) && call.object.is_some_and(is_lock)
        });
        let is_needed = |name: Site<'a>| is_named_in(name, region.opening) || self.has_namesake(name);
        let skips_the_release = region.form == Form::Calls && jumps_out(statement);
        statement.whole
            && !statement.follows_pragma
            && !matches!(statement.kind, Kind::Empty | Kind::OtherStatement)
            && !is_entered(statement)
            && !handles_a_lock
            && !self.declares_a_guard(statement)
            && !skips_the_release
            && !region.guard().is_some_and(|guard| is_named_in(guard, statement.span))
            && !declared_by(statement).into_iter().any(is_needed)
    }

    fn declares_a_guard(&self, statement: Site) -> bool {
        let mut guards = self.scope.calls.iter().filter(|it| it.tool == Tool::Guard && it.act == Act::Create);
        statement.kind == Kind::Declarations && guards.any(|it| statement.span.contains(it.site.span))
    }

    /// Whether a declaration might clash with another, once it is on the other side of a brace.
    fn has_namesake(&self, name: Site) -> bool {
        let is_namesake = |it: Site| {
            it.kind.is_declaration() && it.id != name.id && it.word(it.facts.name) == name.word(name.facts.name)
        };
        self.region.form != Form::Calls && self.scope.sites().any(is_namesake)
    }

    /// Whether a brace at this offset hides nothing that the statements before it declare from code that needs it.
    fn keeps_names(&self, inside: &[Site], closes_at: u32) -> bool {
        let region = self.region;
        let is_hidden = |statement: &Site| {
            let block = statement.above().map_or(region.span(), |it| it.span);
            let rest = Span::new(closes_at, block.end.max(closes_at));
            declared_by(*statement).into_iter().any(|name| is_named_in(name, rest))
        };
        region.form == Form::Calls || !inside.iter().any(is_hidden)
    }
}

/// What a synchronized method locks.
fn monitor_of(method: &Scope) -> String {
    let head = method.root.head();
    if words(method.root.site, head).any(|word| word == b"static") {
        format!("{}.class", method.surroundings())
    } else {
        "this".to_owned()
    }
}

pub fn always_leaves(statement: Site) -> bool {
    let throws = statement.kind == Kind::Evaluate
        && statement.children.iter().any(|&it| statement.tree[it].kind.never_returns());
    throws || matches!(statement.kind, Kind::Return | Kind::Break | Kind::Continue | Kind::Goto(_))
}

fn jumps_out(statement: Site) -> bool {
    let tree = statement.tree;
    let is_within = |id, is_target: fn(&Kind) -> bool| {
        tree.ancestors(id).take_while(|&it| it >= statement.id).any(|it| is_target(&tree[it].kind))
    };
    tree.subtree(statement.id).any(|id| match tree[id].kind {
        Kind::Return | Kind::Goto(_) | Kind::Throw => !is_within(id, Kind::is_callable),
        Kind::Break => !is_within(id, |it| it.is_loop() || *it == Kind::Switch),
        Kind::Continue => !is_within(id, Kind::is_loop),
        _ => false,
    })
}
