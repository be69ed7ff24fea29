//! MSP, ESP, EELO, RSB and RFU: a critical region under another lock, or under none.

use super::Proposal;
use super::boundaries::always_leaves;
use super::objects::substitutes;
use super::region::{Form, Region, finally_of, is_named_in, neighbours, statements_of};
use super::splice::{Splice, copy, insertion, pure_copy, removal};
use super::survey::{Scope, Survey};
use super::vocabulary::{Act, is_class_among};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::Kind;

pub fn changes<'a>(survey: &Survey<'a>, scope: &Scope<'a>, region: &Region<'a>) -> Vec<Proposal<'a>> {
    let mut edits = Vec::from_iter(under_other_locks(survey, scope, region).into_iter().map(|it| (Operator::Msp, it)));
    edits.extend(scope.regions.iter().filter_map(|inner| exchanged(region, inner)));
    edits.extend(unlocked(scope, region).map(|it| (Operator::Rsb, it)));
    edits.extend(without_finally(region).or_else(|| without_guard(region)).map(|it| (Operator::Rfu, it)));
    edits.into_iter().filter_map(|(operator, splices)| region.rewritten(operator, splices)).collect()
}

fn under_other_locks<'a>(survey: &Survey<'a>, scope: &Scope<'a>, region: &Region<'a>) -> Vec<Vec<Splice>> {
    // Its early exits must give back the new lock, and in C its waits name the lock as well.
    let everywhere = |lock: Site<'a>, other: String| {
        let is_inside = |it: &Site| region.span().contains(it.span) && region.form == Form::Calls;
        let is_lock = |it: &Site| it.whole && it.kind == lock.kind && it.bytes() == lock.bytes();
        let places = scope.sites().filter(|it| is_inside(it) && is_lock(it));
        let own = region.locks.iter().copied().filter(|it| !is_inside(it) && is_lock(it));
        places.chain(own).map(|it| (it.span, other.clone())).collect()
    };
    let locks = if region.guard().is_some() { &region.locks[..] } else { &region.locks[..1] };
    let of_lock = |&lock: &Site<'a>| {
        let mut others = substitutes(survey, scope, lock, region.form == Form::Synchronized);
        others.retain(|other| locks.iter().all(|it| it.bytes() != other.as_bytes()));
        others.into_iter().map(move |other| everywhere(lock, other))
    };
    locks.iter().flat_map(of_lock).collect()
}

fn exchanged(outer: &Region, inner: &Region) -> Option<(Operator, Vec<Splice>)> {
    let site = outer.acquire;
    let between = Span::new(outer.opening.end, inner.opening.start);
    (between.start <= between.end && outer.span().contains(inner.span())).then_some(())?;
    let is_deferred = site.tree.callable_of(site.id) != site.tree.callable_of(inner.acquire.id);
    let is_needed = |it: Site| it.kind.is_declaration() && between.contains(it.span) && is_named_in(it, inner.opening);
    let needs_what_is_between = site.tree.ids().any(|it| is_needed(site.at(it)));
    (!is_deferred && !needs_what_is_between).then_some(())?;
    let swap =
        |one: Site, other: Site| Some([(one.span, copy(site, other.span)?), (other.span, copy(site, one.span)?)]);
    match (outer.release, inner.release, &outer.locks[..], &inner.locks[..]) {
        (Some(last), Some(first), ..) if last.id != first.id => {
            Some((Operator::Eelo, [swap(outer.acquire, inner.acquire)?, swap(first, last)?].concat()))
        }
        (None, None, &[one], &[other]) if one.ty.id == other.ty.id || site.tree.is_java() => {
            Some((Operator::Esp, swap(one, other)?.into()))
        }
        _ => None,
    }
}

fn unlocked(scope: &Scope, region: &Region) -> Option<Vec<Splice>> {
    let deletion = |it: Site| (it.span, if neighbours(it).is_empty() { ";" } else { "" }.to_owned());
    if let Some(guard) = region.guard() {
        let rest = Span::new(region.acquire.span.end, region.closing.end);
        return (!is_named_in(guard, rest)).then(|| vec![removal(region.acquire.span)]);
    }
    if region.form == Form::Synchronized {
        return Some(vec![removal(Span::new(region.opening.start, region.opening.end - 1))]);
    }
    let own = scope.call_in(region.acquire)?;
    let calls = scope.calls.iter().filter(|it| matches!(it.act, Act::Acquire | Act::Release) && it.has_object_of(own));
    calls.filter(|it| region.span().contains(it.site.span)).map(|it| it.statement().map(deletion)).collect()
}

fn without_finally(region: &Region) -> Option<Vec<Splice>> {
    let attempt = Some(region.last).filter(|_| region.form == Form::Finally)?;
    let keyword_before =
        |block: Site| attempt.tree.tokens_in(Span::new(0, block.span.start)).last().copied().map(removal);
    let block = Some(statements_of(attempt)[0]).filter(|_| attempt.children.len() == 2);
    block.into_iter().chain(finally_of(attempt)).map(keyword_before).collect()
}

/// A guard is what C++ has for `finally`.
fn without_guard(region: &Region) -> Option<Vec<Splice>> {
    let (guard, &[lock], last) = (region.guard()?, &region.locks[..], *region.inside.last()?) else { return None };
    let is_exclusive = !is_class_among(guard.ty.family, "std::shared_lock");
    let is_named = is_named_in(guard, Span::new(region.acquire.span.end, region.closing.end));
    let is_simple = matches!(lock.kind, Kind::Name(_) | Kind::Member | Kind::Index);
    let lock = pure_copy(lock, lock.span).filter(|_| is_exclusive && is_simple && !is_named && !always_leaves(last))?;
    Some(vec![(region.acquire.span, format!("{lock}.lock();")), insertion(last.span.end, format!(" {lock}.unlock();"))])
}
