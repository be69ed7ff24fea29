//! RVK: a volatile or an atomic variable becomes a plain one.

use super::atomics::is_atomic;
use super::keywords::keyword;
use super::splice::{Splice, copy, operand, pure_copy, removal};
use super::survey::{Scope, Survey};
use super::vocabulary::{Act, is_among};
use crate::manifest::is_header;
use crate::model::{Operator, Span};
use crate::mutate::class::{Revision, Spot};
use crate::mutate::site::Site;
use crate::syntax::entities::Access;
use crate::syntax::{Kind, UnaryOp};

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

/// `variable` is any node of the scope.
pub fn made_plain(survey: &Survey, scope: &Scope, variable: Site) -> Option<Revision> {
    let is_declared = variable.kind.is_declaration() && variable.whole && !variable.facts.name.is_empty();
    let is_shared = variable.ty.is_volatile && (survey.uses_threads || variable.tree.is_java()) || is_atomic(variable);
    (is_declared && is_shared && !variable.facts.is_reference && is_declared_once(survey, variable)).then_some(())?;
    let is_mention =
        |it: &Site| it.facts.entity == variable.facts.entity && matches!(it.kind, Kind::Name(_) | Kind::Member);
    let users = Vec::from_iter(survey.scopes().filter(|it| it.sites().any(|it| is_mention(&it))));
    let place = |root: Spot, (span, text): Splice| root.replacing(span, &text);
    let mut edits = Vec::new();
    if is_atomic(variable) {
        let stands_alone = Spot { site: variable, ..scope.root }.stands_alone();
        (stands_alone && has_all_uses_in_sight(survey, scope, variable)).then_some(())?;
        edits.push(place(scope.root, plain_type(variable)?));
        for user in &users {
            for mention in user.sites().filter(is_mention) {
                edits.extend(plain_use(user, mention)?.into_iter().map(|it| place(user.root, it)));
            }
        }
    } else {
        // In `volatile int *volatile p`, the first belongs to what is pointed to.
        let own =
            keyword(variable, "volatile").filter(|_| !variable.ty.class.is_pointer() || has_one(variable, "volatile"));
        edits.push(place(scope.root, removal(own?)));
    }
    Some(Revision::new(Operator::Rvk, edits, users.iter().map(|it| it.root))?.showing(variable.span))
}

fn has_one(variable: Site, word: &str) -> bool {
    head(variable).iter().filter(|&&it| variable.word(it) == word.as_bytes()).count() == 1
}

/// The tokens before its name.
fn head(variable: Site<'_>) -> &[Span] {
    variable.tree.tokens_in(Span::new(variable.span.start, variable.facts.name.start))
}

/// A parameter, or a variable that other units can name, may be declared again where that cannot be seen.
fn is_declared_once(survey: &Survey, variable: Site) -> bool {
    let member = survey.program.member(variable.facts.entity);
    match variable.above() {
        _ if variable.tree.is_java() => true,
        Some(around) => !around.kind.is_callable() && !has_one(variable, "extern"),
        None => member.map_or(has_one(variable, "static"), |it| it.is_field()),
    }
}

fn has_all_uses_in_sight(survey: &Survey, scope: &Scope, variable: Site) -> bool {
    let program = survey.program;
    let is_mutated = |(path, _): &_| program.files.iter().any(|it| it.path == *path);
    let field = program.member(variable.facts.entity).filter(|it| it.access == Access::Private);
    let is_confined = !is_header(&program.files[scope.root.home.0].path)
        || field.is_some_and(|it| program.members_of(it.owner).flat_map(|it| &it.declarations).all(is_mutated));
    is_confined && survey.scopes().all(|it| has_read_every_use(it, variable))
}

/// Code that the front end could not read has tokens, and no nodes.
fn has_read_every_use(scope: &Scope, variable: Site) -> bool {
    let (root, name) = (scope.root.site, variable.word(variable.facts.name));
    let mut uses = root.tree.tokens.iter().filter(|&&token| root.word(token) == name);
    let is_at = |it: Site, token: Span| {
        it.facts.name == token || it.kind == Kind::MemberInitialiser && it.span.start == token.start
    };
    root.tree.body().is_none() || uses.all(|&token| scope.sites().any(|it| is_at(it, token)))
}

fn plain_type(variable: Site) -> Option<Splice> {
    let head = head(variable);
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
            let amount = *call.values().first()?;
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
    let value = *call.values().first().filter(|_| site.above().is_some_and(|it| it.kind != Kind::Cast))?;
    Some(vec![(Span::new(site.span.start, value.start), before), (Span::new(value.end, site.span.end), after)])
}
