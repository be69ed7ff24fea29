//! EAN: an atomic update becomes a get and a set.

use super::Proposal;
use super::call::Call;
use super::splice::{copy, operand, pure_copy, replaced};
use super::vocabulary::{Act, Library, Tool};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::{BinaryOp, Kind, UnaryOp};

/// The calls on one atomic object. The last two still lack their value and their closing parenthesis.
struct Accessors {
    get: String,
    set: String,
    /// It is the set where an expression must keep a value.
    exchange: String,
}

pub fn split_call<'a>(call: &Call<'a>) -> Option<Proposal<'a>> {
    let (site, is_java, statement) = (call.site, call.library == Library::Java, call.statement());
    let updates = matches!(call.act, Act::Add | Act::Subtract | Act::Exchange | Act::CompareAndSet);
    (updates && (is_java || site.tree.is_in_body(site.span))).then_some(())?;
    let (Accessors { get, set, exchange }, values) = (Accessors::of(call)?, call.values());
    let value = |index: usize| copy(site, *values.get(index)?);
    let text = match call.act {
        Act::Exchange if statement.is_some() => return None,
        Act::Exchange if is_java => format!("java.util.Arrays.asList({get}, {exchange}{})).get(0)", value(0)?),
        Act::Exchange => format!("__extension__({{ __typeof__({get}) __old = {get}; {set}{}); __old; }})", value(0)?),
        Act::CompareAndSet => {
            let (new, old) = (value(1)?, pure_copy(site, values[0]).and(operand(site, values[0]))?);
            match (call.library, statement) {
                (Library::Java, Some(statement)) => {
                    let text = format!("{{ if ({get} == {old}) {set}{new}); }}");
                    return Some(replaced(Operator::Ean, statement, statement.span, &text));
                }
                (Library::Java, None) => format!("({get} == {old} && ({exchange}{new}) == {old} || true))"),
                (Library::C, _) => format!("({get} == *{old} ? ({set}{new}), 1) : (*{old} = {get}, 0))"),
                (Library::Cpp, _) => format!("({get} == {old} ? ({set}{new}), true) : ({old} = {get}, false))"),
            }
        }
        act => {
            let amount = values.first().map_or(Some("1".to_owned()), |&it| operand(site, it))?;
            let step = format!("{} {amount}", if act == Act::Add { '+' } else { '-' });
            match (statement, call.word().ends_with(b"AndGet")) {
                (Some(_), _) => format!("{set}{get} {step})"),
                (None, false) => format!("{exchange}{get} {step})"),
                (None, true) if values.iter().any(|&it| pure_copy(site, it).is_none()) => return None,
                (None, true) => format!("({exchange}{get} {step}) {step})"),
            }
        }
    };
    Some(replaced(Operator::Ean, site, site.span, &text))
}

/// `n++` and `n += 2`, where nothing uses their value.
pub fn split_operator(site: Site) -> Option<Proposal> {
    let (op, amount) = match *site.kind.as_written() {
        Kind::Unary(UnaryOp::Step { up, .. }) => (if up { BinaryOp::Add } else { BinaryOp::Subtract }, None),
        Kind::Assign(Some(op)) => (op, Some(site.child(1).span)),
        _ => return None,
    };
    (is_atomic(site.child(0)) && site.written && site.is_discarded()).then_some(())?;
    let variable = pure_copy(site, site.child(0).span)?;
    let amount = amount.map_or(Some("1".to_owned()), |it| operand(site, it))?;
    let text = format!("{variable} = {variable} {} {amount}", op.text());
    let is_bare = site.above().is_some_and(|it| it.kind != Kind::Cast);
    Some(replaced(Operator::Ean, site, site.span, &if is_bare { text } else { format!("({text})") }))
}

pub fn is_atomic(site: Site) -> bool {
    !site.ty.class.is_pointer() && Library::Cpp.tool(site.ty.family) == Some(Tool::Atomic)
}

impl Accessors {
    fn of(call: &Call) -> Option<Accessors> {
        let site = call.site;
        let [get, set, exchange] =
            if call.library == Library::Java { ["get", "set", "getAndSet"] } else { ["load", "store", "exchange"] };
        let (get, [set, exchange]) = if call.library == Library::C {
            let object = pure_copy(site, *call.arguments.first()?)?;
            (format!("atomic_{get}({object})"), [set, exchange].map(|name| format!("atomic_{name}({object}, ")))
        } else {
            let object = pure_copy(site, Span::new(site.span.start, call.name.start))?;
            (format!("{object}{get}()"), [set, exchange].map(|name| format!("{object}{name}(")))
        };
        Some(Accessors { get, set, exchange })
    }
}
