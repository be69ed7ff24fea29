//! EAN and RVK: what was atomic becomes a get and a set, or a plain variable.

use super::Proposal;
use super::call::Call;
use super::splice::{Splice, copy, operand, pure_copy, removal, replaced};
use super::survey::{Scope, Survey};
use super::vocabulary::{Act, Library, Tool, is_among};
use crate::manifest::is_header;
use crate::model::{Operator, Span};
use crate::mutate::class::{Revision, Spot};
use crate::mutate::site::Site;
use crate::syntax::entities::Access;
use crate::syntax::{BinaryOp, Kind, UnaryOp};

/// What `atomic_...` stands for, where that is not the rest of its name.
const ABBREVIATIONS: [(&str, &str); 7] = [
    ("uchar", "unsigned char"),
    ("schar", "signed char"),
    ("ushort", "unsigned short"),
    ("uint", "unsigned"),
    ("ulong", "unsigned long"),
    ("llong", "long long"),
    ("ullong", "unsigned long long"),
];

/// An exchange is the set here, as it leaves an expression with a value.
pub fn split_call<'a>(call: &Call<'a>) -> Option<Proposal<'a>> {
    let site =
        Some(call.site).filter(|it| call.tool == Tool::Atomic && it.tree.is_in_body(it.span) || it.tree.is_java())?;
    let (get, set, exchange) = match call.library {
        Library::C => {
            let object = pure_copy(site, *call.arguments.first()?)?;
            (
                format!("atomic_load({object})"),
                format!("atomic_store({object}, "),
                format!("atomic_exchange({object}, "),
            )
        }
        library => {
            let object = pure_copy(site, Span::new(site.span.start, call.name.start))?;
            let [get, set, exchange] =
                if library == Library::Java { ["get", "set", "getAndSet"] } else { ["load", "store", "exchange"] };
            (format!("{object}{get}()"), format!("{object}{set}("), format!("{object}{exchange}("))
        }
    };
    let (is_java, values) = (call.library == Library::Java, values_of(call));
    let text = match call.act {
        Act::Add | Act::Subtract => {
            let sign = if call.act == Act::Add { '+' } else { '-' };
            let amount = values.first().map_or(Some("1".to_owned()), |&it| operand(site, it))?;
            match call.statement() {
                Some(_) => format!("{set}{get} {sign} {amount})"),
                None if call.word().ends_with(b"AndGet") => {
                    values.iter().all(|&it| pure_copy(site, it).is_some()).then_some(())?;
                    format!("({exchange}{get} {sign} {amount}) {sign} {amount})")
                }
                None => format!("{exchange}{get} {sign} {amount})"),
            }
        }
        Act::Exchange if call.statement().is_some() => return None,
        Act::Exchange if is_java => {
            format!("java.util.Arrays.asList({get}, {exchange}{})).get(0)", copy(site, values[0])?)
        }
        Act::Exchange => format!(
            "__extension__({{ __typeof__({get}) __old = {get}; {set}{}); __old; }})",
            copy(site, *values.first()?)?
        ),
        Act::CompareAndSet => {
            let (expected, new) =
                (pure_copy(site, *values.first()?).and(operand(site, values[0]))?, copy(site, *values.get(1)?)?);
            match (call.library, call.statement()) {
                (Library::Java, Some(statement)) => {
                    let text = format!("{{ if ({get} == {expected}) {set}{new}); }}");
                    return Some(replaced(Operator::Ean, statement, statement.span, &text));
                }
                (Library::Java, None) => format!("({get} == {expected} && ({exchange}{new}) == {expected} || true))"),
                (Library::C, _) => format!("({get} == *{expected} ? ({set}{new}), 1) : (*{expected} = {get}, 0))"),
                (Library::Cpp, _) => {
                    format!("({get} == {expected} ? ({set}{new}), true) : ({expected} = {get}, false))")
                }
            }
        }
        _ => return None,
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

/// `variable` is any node of the scope.
pub fn made_plain(survey: &Survey, scope: &Scope, variable: Site) -> Option<Revision> {
    let (is_volatile, is_java) = (variable.ty.is_volatile, variable.tree.is_java());
    let is_declared = variable.kind.is_declaration() && variable.whole && !variable.facts.name.is_empty();
    (is_declared && (is_volatile || is_atomic(variable)) && !variable.facts.is_reference).then_some(())?;
    let head = variable.tree.tokens_in(Span::new(variable.span.start, variable.facts.name.start));
    let is_member = variable.above().is_some_and(|it| !it.kind.is_callable())
        || survey.program.member(variable.facts.entity).is_some_and(|it| it.is_field());
    // Anything else may be declared again where that cannot be seen.
    let is_declared_once = is_member
        || variable.parent.is_none()
            && scope.surroundings().is_empty()
            && head.iter().any(|&it| variable.word(it) == b"static");
    (is_java || is_declared_once).then_some(())?;
    let is_mention =
        |it: &Site| it.facts.entity == variable.facts.entity && matches!(it.kind, Kind::Name(_) | Kind::Member);
    let users = Vec::from_iter(survey.scopes().filter(|it| it.sites().any(|it| is_mention(&it))));
    let place = |root: Spot, (span, text): Splice| root.replacing(span, &text);
    let mut edits = Vec::new();
    if is_volatile && !is_atomic(variable) {
        let keyword = head.iter().rposition(|&it| variable.word(it) == b"volatile")?;
        (is_java || survey.uses_threads).then_some(())?;
        let next = head.get(keyword + 1).unwrap_or(&variable.facts.name);
        edits.push(place(scope.root, removal(Span::new(head[keyword].start, next.start))));
    } else {
        (Spot { site: variable, ..scope.root }.stands_alone() && has_all_uses_in_sight(survey, scope, variable))
            .then_some(())?;
        edits.push(place(scope.root, plain_type(variable, head)?));
        survey.scopes().all(|it| has_read_every_use(it, variable)).then_some(())?;
        for user in &users {
            for mention in user.sites().filter(is_mention) {
                edits.extend(plain_use(user, mention)?.into_iter().map(|it| place(user.root, it)));
            }
        }
    }
    Some(Revision::new(Operator::Rvk, edits, users.iter().map(|it| it.root))?.showing(variable.span))
}

fn is_atomic(site: Site) -> bool {
    !site.ty.class.is_pointer() && Library::Cpp.tool(site.ty.family) == Some(Tool::Atomic)
}

/// The arguments other than the object.
fn values_of<'c>(call: &'c Call) -> &'c [Span] {
    call.arguments.get(usize::from(call.library == Library::C)..).unwrap_or_default()
}

fn has_all_uses_in_sight(survey: &Survey, scope: &Scope, variable: Site) -> bool {
    let program = survey.program;
    let is_mutated = |(path, _): &_| program.files.iter().any(|it| it.path == *path);
    let field = program.member(variable.facts.entity).filter(|it| it.access == Access::Private);
    !is_header(&program.files[scope.root.home.0].path)
        || field.is_some_and(|it| program.members_of(it.owner).flat_map(|it| &it.declarations).all(is_mutated))
}

/// Code that the front end could not read has tokens, and no nodes.
fn has_read_every_use(scope: &Scope, variable: Site) -> bool {
    let (root, name) = (scope.root.site, variable.word(variable.facts.name));
    let mut uses = root.tree.tokens.iter().filter(|&&token| root.word(token) == name);
    root.tree.body().is_none() || uses.all(|&token| scope.sites().any(|it| it.facts.name == token))
}

/// `head` holds the tokens before the variable's name.
fn plain_type(variable: Site, head: &[Span]) -> Option<Splice> {
    let word = |index: usize| head.get(index).map_or(&b""[..], |&it| variable.word(it));
    let at = (0..head.len()).find(|&it| is_among(word(it), "_Atomic atomic") || word(it).starts_with(b"atomic_"))?;
    let start = head[if at > 1 && word(at - 1) == b"::" { at - 2 } else { at }].start;
    let last = *head.last()?;
    Some(match (word(at + 1), variable.word(last), word(at).strip_prefix(b"atomic_")) {
        (_, _, Some(rest)) => {
            let rest = str::from_utf8(rest).ok()?;
            let plain = match ABBREVIATIONS.iter().find(|(short, _)| *short == rest) {
                Some((_, long)) => long,
                None if rest == "bool" && !variable.tree.is_cpp() => "_Bool",
                None if is_among(rest.as_bytes(), "bool char short int long size_t") => rest,
                None => return None,
            };
            (Span::new(start, head[at].end), plain.to_owned())
        }
        (b"<", b">", _) | (b"(", b")", _) => {
            (Span::new(start, last.end), copy(variable, Span::new(head[at + 1].end, last.start))?)
        }
        (b"<" | b"(", ..) => return None,
        _ => removal(Span::new(start, head.get(at + 1).unwrap_or(&variable.facts.name).start)),
    })
}

/// Nothing if a plain variable cannot be used so.
fn plain_use(scope: &Scope, mention: Site) -> Option<Vec<Splice>> {
    let Some(call) = scope.calls.iter().find(|it| it.object.is_some_and(|it| it.id == mention.id)) else {
        let is_operand = match mention.above()?.kind.as_written() {
            Kind::Conversion | Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }) => true,
            _ => mention.is_read,
        };
        return is_operand.then(Vec::new);
    };
    let (site, variable) = (call.site, copy(mention, mention.span)?);
    let (before, after) = match (call.act, call.statement()) {
        (Act::Load, _) => return Some(vec![(site.span, variable)]),
        (Act::Store, Some(_)) => (format!("{variable} = "), String::new()),
        (Act::Add | Act::Subtract, statement) => {
            let (sign, inverse) = if call.act == Act::Add { ('+', '-') } else { ('-', '+') };
            let amount = *values_of(call).first()?;
            match statement {
                Some(_) => (format!("{variable} {sign}= "), String::new()),
                None => (
                    format!("(({variable} {sign}= "),
                    format!(") {inverse} {})", pure_copy(site, amount).and(operand(site, amount))?),
                ),
            }
        }
        _ => return None,
    };
    let value = *values_of(call).first().filter(|_| site.above().is_some_and(|it| it.kind != Kind::Cast))?;
    Some(vec![(Span::new(site.span.start, value.start), before), (Span::new(value.end, site.span.end), after)])
}
