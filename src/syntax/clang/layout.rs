//! The text of one file as the compiler met it: its live tokens, and where macros are used.

use crate::model::{Language, Span};
use crate::syntax::lex;
use crate::syntax::tree::token_range;

pub struct Invocation {
    pub span: Span,
    pub is_projects: bool,
}

pub struct Layout<'a> {
    pub language: Language,
    pub text: &'a [u8],
    pub tokens: Vec<Span>,
    pub directives: Vec<Span>,
    /// By start, each with the invocation whose argument it stands in.
    invocations: Vec<(Invocation, Option<usize>)>,
}

impl<'a> Layout<'a> {
    pub fn new(
        language: Language,
        text: &'a [u8],
        is_skipped: impl Fn(Span) -> bool,
        mut found: Vec<Invocation>,
    ) -> Layout<'a> {
        let (mut tokens, mut directives) = (Vec::new(), Vec::<Span>::new());
        for token in lex::tokens_of(language, text) {
            match token.directive {
                Some(number) if number as usize == directives.len() => directives.push(token.span),
                Some(number) => directives[number as usize].end = token.span.end,
                None if is_skipped(token.span) => {}
                None => tokens.push(token.span),
            }
        }
        found.sort_by_key(|invocation| invocation.span);
        found.dedup_by_key(|invocation| invocation.span);
        let mut layout = Layout { language, text, tokens, directives, invocations: Vec::new() };
        for invocation in found {
            let outer = layout.around(invocation.span.start).next();
            layout.invocations.push((invocation, outer));
        }
        layout
    }

    pub fn tokens_in(&self, span: Span) -> &[Span] {
        &self.tokens[token_range(&self.tokens, span)]
    }

    pub fn word(&self, token: Span) -> &'a [u8] {
        &self.text[token.range()]
    }

    /// The text of the tokens from one offset to another, if there are at most three.
    pub fn few_between(&self, start: u32, end: u32) -> Option<Vec<&'a [u8]>> {
        let tokens = self.tokens_in(Span::new(start, end));
        (start <= end && tokens.len() <= 3).then(|| tokens.iter().map(|&token| self.word(token)).collect())
    }

    pub fn first_word(&self, span: Span) -> &'a [u8] {
        self.tokens_in(span).first().map_or(b"", |&token| self.word(token))
    }

    pub fn last_word(&self, span: Span) -> &'a [u8] {
        self.tokens_in(span).last().map_or(b"", |&token| self.word(token))
    }

    pub fn word_before(&self, span: Span) -> &'a [u8] {
        self.last_word(Span::new(0, span.start))
    }

    pub fn token_after(&self, span: Span) -> Option<Span> {
        self.tokens_in(Span::new(span.end, u32::MAX)).first().copied()
    }

    pub fn word_after(&self, span: Span) -> &'a [u8] {
        self.token_after(span).map_or(b"", |token| self.word(token))
    }

    /// From an opening bracket at this offset to its partner.
    pub fn brackets_from(&self, start: u32) -> Option<Span> {
        let tokens = self.tokens_in(Span::new(start, u32::MAX)).iter();
        self.partner(tokens, 1).map(|closing| Span::new(start, closing.end))
    }

    /// From its partner to a closing bracket that ends at this offset.
    pub fn brackets_to(&self, end: u32) -> Option<Span> {
        let tokens = self.tokens_in(Span::new(0, end)).iter().rev();
        self.partner(tokens, -1).map(|opening| Span::new(opening.start, end))
    }

    fn partner<'t>(&self, tokens: impl Iterator<Item = &'t Span>, direction: i32) -> Option<Span> {
        let mut depth = 0;
        let mut depths = tokens.enumerate().map(|(index, &token)| {
            depth += direction * bracket_step(self.word(token));
            (index, token, depth)
        });
        depths.find(|&(.., depth)| depth <= 0).filter(|&(index, ..)| index > 0).map(|(_, token, _)| token)
    }

    /// libclang starts some statements at the pragma before them.
    pub fn is_token_aligned(&self, span: Span) -> bool {
        let tokens = self.tokens_in(span);
        tokens.first().zip(tokens.last()).is_some_and(|(first, last)| Span::new(first.start, last.end) == span)
    }

    pub fn without_semicolon(&self, span: Span) -> Span {
        match self.tokens_in(span) {
            [.., before, last] if self.word(*last) == b";" => Span::new(span.start, before.end),
            _ => span,
        }
    }

    pub fn follows_pragma(&self, span: Span) -> bool {
        let gap = Span::new(self.tokens_in(Span::new(0, span.start)).last().map_or(0, |token| token.end), span.start);
        let is_pragma =
            |directive: &Span| lex::words(self.word(*directive)).get(1).is_some_and(|name| name == b"pragma");
        self.directives[token_range(&self.directives, gap)].iter().any(is_pragma)
    }

    pub fn invocation_at(&self, span: Span) -> Option<&Invocation> {
        self.around(span.start).map(|index| &self.invocations[index].0).find(|invocation| invocation.span == span)
    }

    /// Whether the span lies in a macro's argument.
    pub fn is_in_argument(&self, span: Span) -> bool {
        self.around(span.start).any(|index| self.holds_in_one_argument(index, span))
    }

    /// Whether the span is all of an argument, or of a part in parentheses within one.
    pub fn is_argument(&self, span: Span) -> bool {
        matches!((self.word_before(span), self.word_after(span)), (b"(" | b",", b")" | b","))
            && self.is_in_argument(span)
    }

    pub fn starts_with_macro(&self, span: Span) -> bool {
        self.around(span.start).any(|index| self.invocations[index].0.span.start == span.start)
    }

    pub fn ends_with_macro(&self, span: Span) -> bool {
        self.around(span.end.saturating_sub(1)).any(|index| self.invocations[index].0.span.end == span.end)
    }

    /// Within an argument, libclang ends a node at the start of the macro that it ends with.
    pub fn completed(&self, span: Span) -> Span {
        let mut around = self.around(span.end).map(|index| &self.invocations[index]);
        let nested = around.find(|(invocation, outer)| invocation.span.start == span.end && outer.is_some());
        nested.map_or(span, |(invocation, _)| Span::new(span.start, invocation.span.end))
    }

    /// Grows a span over each invocation that it cuts into, unless one argument of that holds `context`.
    pub fn widened(&self, span: Span, context: Span) -> Span {
        let cut = |offset| self.around(offset).filter(|&index| !self.holds_in_one_argument(index, context)).last();
        let outermost = |offset| cut(offset).map(|index| self.invocations[index].0.span);
        Span::new(
            outermost(span.start).map_or(span.start, |it| it.start),
            outermost(span.end.saturating_sub(1)).map_or(span.end, |it| it.end),
        )
    }

    /// The invocations over an offset, from the inside out.
    fn around(&self, offset: u32) -> impl Iterator<Item = usize> {
        let last_started =
            self.invocations.partition_point(|(invocation, _)| invocation.span.start <= offset).checked_sub(1);
        std::iter::successors(last_started, |&index| self.invocations[index].1)
            .filter(move |&index| offset < self.invocations[index].0.span.end)
    }

    fn holds_in_one_argument(&self, index: usize, span: Span) -> bool {
        let invocation = self.invocations[index].0.span;
        if span.is_empty() || span.start <= invocation.start || span.end >= invocation.end {
            return false;
        }
        let step = |&token: &Span| i32::from(self.word(token) == b"(") - i32::from(self.word(token) == b")");
        let mut depth: i32 = self.tokens_in(Span::new(invocation.start, span.start)).iter().map(step).sum();
        self.tokens_in(span).iter().all(|token| {
            depth += step(token);
            depth > 1 || self.word(*token) != b","
        })
    }
}

pub fn bracket_step(word: &[u8]) -> i32 {
    match word {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}
