//! RTXC, RCXC, RNA, RJS and ELPA: a call removed, or another made in its place.

use super::Proposal;
use super::call::Call;
use super::splice::{copy, replaced};
use super::vocabulary::{Act, Library, NOTIFICATIONS, WAYS_TO_ACQUIRE, is_among};
use crate::model::{Operator, Span};
use crate::syntax::Kind;

/// How long a sleep lasts that stands in for a join without a time-out.
const NAP_MILLIS: u32 = 10;

pub fn changes<'a>(call: &Call<'a>) -> Vec<Proposal<'a>> {
    let renamed = |operator, name| replaced(operator, call.site, call.name, name);
    let wakes_one = NOTIFICATIONS.iter().find(|(all, _)| all.as_bytes() == call.word());
    let mut proposals = Vec::from_iter(removed(call));
    proposals.extend(wakes_one.map(|(_, one)| renamed(Operator::Rna, one)));
    proposals.extend(sleep_for_join(call).map(|text| replaced(Operator::Rjs, call.site, call.site.span, &text)));
    proposals.extend(other_ways_to_acquire(call).map(|name| renamed(Operator::Elpa, name)));
    proposals
}

fn removed<'a>(call: &Call<'a>) -> Option<Proposal<'a>> {
    let operator = match call.act {
        Act::Wait | Act::Notify | Act::Join | Act::Sleep | Act::Yield => Operator::Rtxc,
        Act::Acquire | Act::Try | Act::Release | Act::Meet => Operator::Rcxc,
        _ => return None,
    };
    if let Some(statement) = call.statement() {
        // javac refuses a handler for what nothing may throw.
        let has_handler = statement
            .tree
            .ancestors(statement.id)
            .any(|it| statement.tree[it].children.iter().any(|&part| statement.tree[part].kind == Kind::Catch));
        let nothing = match copy(statement, statement.span).filter(|_| call.site.facts.may_throw && has_handler) {
            Some(own) => format!("{{ if (false) {own} }}"),
            None => if statement.follows_arrow() { "{}" } else { ";" }.to_owned(),
        };
        return Some(replaced(operator, statement, statement.span, &nothing));
    }
    // Where the result is used, the call seems to have succeeded.
    let success = match (call.library, call.act) {
        (Library::C, _) if call.word().starts_with(b"mtx_") || call.word().starts_with(b"cnd_") => "thrd_success",
        (Library::C, _) if call.word() == b"thrd_join" => "thrd_success",
        (Library::C, _) => "0",
        (_, Act::Try) => "true",
        _ => return None,
    };
    Some(replaced(operator, call.site, call.site.span, success))
}

fn sleep_for_join(call: &Call) -> Option<String> {
    let (site, nanos) = (call.site, NAP_MILLIS * 1_000_000);
    (call.act == Act::Join).then_some(())?;
    Some(match (call.library, call.arguments.first().zip(call.arguments.last())) {
        (Library::Java, Some((first, last))) => {
            format!("Thread.sleep({})", copy(site, Span::new(first.start, last.end))?)
        }
        (Library::Java, None) => format!("Thread.sleep({NAP_MILLIS})"),
        // A thread that is neither joined nor detached would end the program.
        (Library::Cpp, _) => {
            let thread = copy(site, Span::new(site.span.start, call.name.start))?;
            format!("({thread}detach(), std::this_thread::sleep_for(std::chrono::milliseconds({NAP_MILLIS})))")
        }
        (Library::C, _) => {
            let sleep = if call.word() == b"thrd_join" { "thrd_sleep" } else { "nanosleep" };
            if site.tree.is_cpp() {
                format!("{sleep}(&static_cast<const timespec &>(timespec{{0, {nanos}}}), 0)")
            } else {
                format!("{sleep}(&(struct timespec){{0, {nanos}}}, 0)")
            }
        }
    })
}

fn other_ways_to_acquire(call: &Call) -> impl Iterator<Item = &'static str> {
    // Only in C do all the ways have the same result. Only one takes a time-out.
    let takes_any = call.library == Library::C || call.statement().is_some() && call.arguments.len() < 2;
    let is_its = |(library, names): &&(Library, &str)| *library == call.library && is_among(call.word(), names);
    let ways = WAYS_TO_ACQUIRE.iter().find(is_its).filter(|_| takes_any && matches!(call.act, Act::Acquire | Act::Try));
    ways.into_iter().flat_map(|(_, names)| names.split(' '))
}
