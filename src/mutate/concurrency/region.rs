//! A critical region, however it is written: some statements between what opens it and what closes it.

use super::Proposal;
use super::call::{Call, words};
use super::splice::{Splice, insertion, spliced};
use super::survey::Scope;
use super::vocabulary::{Act, Tool, is_among};
use crate::model::{Operator, Span};
use crate::mutate::site::Site;
use crate::syntax::Kind;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `synchronized (m) { ... }`
    Synchronized,
    /// A synchronized method.
    Method,
    /// `lock(m); ... unlock(m);`
    Calls,
    /// `m.lock(); try { ... } finally { m.unlock(); }`
    Finally,
    /// A guard that starts a block of its own.
    GuardedBlock,
    /// A guard that lives until the end of the block that it finds itself in.
    Guard,
}

pub struct Region<'a> {
    pub form: Form,
    /// The statements that take the lock and give it back.
    pub acquire: Site<'a>,
    pub release: Option<Site<'a>>,
    /// Each place where those name it.
    pub locks: Vec<Site<'a>>,
    /// All the text before its statements, and after them.
    pub opening: Span,
    pub closing: Span,
    pub inside: Vec<Site<'a>>,
    /// The first and the last of the statements that it is among its neighbours.
    pub first: Site<'a>,
    pub last: Site<'a>,
}

impl<'a> Region<'a> {
    pub fn all_in(scope: &Scope<'a>) -> Vec<Region<'a>> {
        let of_call = |call: &Call<'a>| match (call.tool, call.act) {
            (Tool::Guard, Act::Create) => Region::guarded(call),
            (_, Act::Acquire) => Region::explicit(scope, call),
            _ => None,
        };
        let blocks = scope.sites().filter(|it| it.kind == Kind::Synchronized).filter_map(Region::synchronized);
        let is_plain = |it: &Region| {
            let mut statements = it.inside.iter().chain([&it.first, &it.last]);
            statements.all(|it| it.whole && !it.enclosed && !matches!(it.kind, Kind::Case | Kind::Default))
        };
        blocks.chain(scope.calls.iter().filter_map(of_call)).filter(is_plain).collect()
    }

    pub fn of_method(method: Site<'a>, keyword: Span) -> Option<Region<'a>> {
        let body = method.at(method.tree.body()?);
        let (inside, locks, end) = (statements_of(body), Vec::new(), body.span.end - 1);
        let (form, opening, closing) = (Form::Method, keyword, Span::new(end, end));
        Some(Region { form, acquire: body, release: None, locks, opening, closing, inside, first: body, last: body })
    }

    pub fn span(&self) -> Span {
        Span::new(self.opening.start, self.closing.end)
    }

    pub fn before(&self) -> Option<Site<'a>> {
        neighbours(self.first).into_iter().take_while(|it| it.id != self.first.id).last()
    }

    pub fn after(&self) -> Option<Site<'a>> {
        neighbours(self.last).into_iter().skip_while(|it| it.id != self.last.id).nth(1)
    }

    /// The variable that holds the lock, in C++.
    pub fn guard(&self) -> Option<Site<'a>> {
        matches!(self.form, Form::Guard | Form::GuardedBlock).then(|| self.acquire.child(0))
    }

    /// The nearest block around it that is entered only by its brace.
    pub fn container(&self) -> Option<Site<'a>> {
        let is_body = |block: Site| block.above().is_some_and(|it| it.kind.is_callable());
        let is_switch = |block: Site| block.above().is_some_and(|it| it.kind == Kind::Switch);
        std::iter::successors(self.first.above(), |it| it.above())
            .find(|&it| it.kind == Kind::Block && !is_switch(it) && (is_body(it) || !is_entered(it)))
            .filter(|it| it.whole && it.written && !it.enclosed)
    }

    pub fn rewritten(&self, operator: Operator, mut splices: Vec<Splice>) -> Option<Proposal<'a>> {
        // The branch of an `if` must stay one statement.
        if self.form == Form::Synchronized && neighbours(self.first).is_empty() {
            splices.insert(0, insertion(self.opening.start, "{ "));
            splices.push(insertion(self.closing.end, " }"));
        }
        Some(spliced(operator, self.container()?, self.span(), splices))
    }

    fn synchronized(statement: Site<'a>) -> Option<Region<'a>> {
        let &[lock, block] = &statement.children[..] else { return None };
        let (block, form, locks) = (statement.at(block), Form::Synchronized, vec![statement.at(lock)]);
        let opening = Span::new(statement.span.start, block.span.start + 1);
        let (closing, inside) = (Span::new(block.span.end - 1, block.span.end), statements_of(block));
        let (acquire, first, last) = (statement, statement, statement);
        Some(Region { form, acquire, release: None, locks, opening, closing, inside, first, last })
    }

    fn explicit(scope: &Scope<'a>, call: &Call<'a>) -> Option<Region<'a>> {
        let acquire = call.statement()?;
        let labels = std::iter::successors(Some(acquire), |it| it.above().filter(|it| it.kind.is_jump_target()));
        let listed = if acquire.tree.is_java() { acquire } else { labels.last()? };
        let rest = Vec::from_iter(neighbours(listed).into_iter().skip_while(|it| it.id != listed.id).skip(1));
        let releasing = |statement: Site<'a>| {
            let other = scope.call_in(unlabelled(statement)).filter(|it| it.act == Act::Release)?;
            other.has_object_of(call).then_some((unlabelled(statement), other.object?))
        };
        let finally = finally_of(*rest.first()?).and_then(|it| statements_of(it).into_iter().find_map(releasing));
        let (form, (release, lock), last, opening, closing, inside) = if let Some(release) = finally {
            let attempt = rest[0];
            let block = *statements_of(attempt).first()?;
            let opening = Span::new(acquire.span.start, block.span.start + 1);
            let closing = Span::new(block.span.end - 1, attempt.span.end);
            (Form::Finally, release, attempt, opening, closing, statements_of(block))
        } else {
            let (count, release) = rest.iter().enumerate().find_map(|(index, &it)| Some((index, releasing(it)?)))?;
            (Form::Calls, release, release.0, acquire.span, release.0.span, rest[..count].to_vec())
        };
        let locks = vec![call.object?, lock];
        Some(Region { form, acquire, release: Some(release), locks, opening, closing, inside, first: acquire, last })
    }

    fn guarded(call: &Call<'a>) -> Option<Region<'a>> {
        let acquire =
            call.site.above()?.above().filter(|it| it.kind == Kind::Declarations && it.children.len() == 1)?;
        let block = acquire.above().filter(|it| it.kind == Kind::Block && it.written && acquire.is_statement())?;
        let is_plain = !words(acquire, acquire.span).any(|it| is_among(it, "defer_lock adopt_lock try_to_lock"));
        let locks: Vec<Site> = (0..call.arguments.len()).map(|it| call.argument(it)).collect::<Option<_>>()?;
        (is_plain && !locks.is_empty() && !is_entered(block)).then_some(())?;
        let inside = Vec::from_iter(statements_of(block).into_iter().filter(|it| it.id > acquire.id));
        let (form, first, last, opening, closing) = if block.children[0] == acquire.id && !neighbours(block).is_empty()
        {
            let opening = Span::new(block.span.start, acquire.span.end);
            (Form::GuardedBlock, block, block, opening, Span::new(block.span.end - 1, block.span.end))
        } else {
            let last = inside.last().copied().unwrap_or(acquire);
            (Form::Guard, acquire, last, acquire.span, Span::new(last.span.end, last.span.end))
        };
        Some(Region { form, acquire, release: None, locks, opening, closing, inside, first, last })
    }
}

pub fn statements_of(site: Site) -> Vec<Site> {
    site.children.iter().map(|&it| site.at(it)).filter(|it| it.is_statement()).collect()
}

/// The sequence of statements that this one is in. Empty if it stands alone, as behind a label or an `if`.
pub fn neighbours(statement: Site) -> Vec<Site> {
    let is_sequence = |it: &Site| match it.kind {
        Kind::Case | Kind::Default => it.tree.is_java() && !statement.follows_arrow(),
        _ => it.kind == Kind::Block && it.written && !it.enclosed,
    };
    statement.above().filter(is_sequence).map_or_else(Vec::new, statements_of)
}

/// The last block of a `try`, if it is no handler's.
pub fn finally_of(attempt: Site) -> Option<Site> {
    let parts = if attempt.kind == Kind::Try { statements_of(attempt) } else { Vec::new() };
    parts.into_iter().skip(1).last().filter(|it| it.kind == Kind::Block)
}

/// Whether a jump from outside may lead into it.
pub fn is_entered(statement: Site) -> bool {
    let tree = statement.tree;
    tree.subtree(statement.id).any(|id| match tree[id].kind {
        Kind::Label(_) => !tree.is_java(),
        Kind::Case | Kind::Default => tree.switch_of(id).is_none_or(|switch| switch < statement.id),
        _ => false,
    })
}

fn unlabelled(statement: Site) -> Site {
    match (&statement.kind, &statement.children[..]) {
        (Kind::Label(_), &[inner]) => unlabelled(statement.at(inner)),
        _ => statement,
    }
}

/// Whether a name stands in a span, other than as a member of something.
pub fn is_named_in(name: Site, span: Span) -> bool {
    let tokens = Vec::from_iter(words(name, span));
    let is_it = |(index, word): (usize, &&[u8])| {
        *word == name.word(name.facts.name) && !(index > 0 && matches!(tokens[index - 1], b"." | b"->"))
    };
    name.facts.name.is_empty() || tokens.iter().enumerate().any(is_it)
}

/// What a statement declares for those that follow it.
pub fn declared_by(statement: Site) -> Vec<Site> {
    let declarations = statement.children.iter().filter(|_| statement.kind == Kind::Declarations);
    declarations.map(|&it| statement.at(it)).collect()
}
