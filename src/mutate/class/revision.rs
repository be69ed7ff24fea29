//! A mutant that changes declarations, and the edits that several operators make them of.

use super::program::Spot;
use crate::model::{Edit, Operator, Span};
use crate::mutate::change::line_breaks;
use crate::syntax::{Kind, lex};
use bstr::ByteSlice;

/// With the positions of the file and the declaration that it belongs to.
pub type PlacedEdit = ((usize, usize), Edit);

pub struct Revision {
    pub operator: Operator,
    /// The results show the first.
    pub edits: Vec<PlacedEdit>,
    /// The code around it that they show.
    pub shown: Span,
    /// The functions by which a test reaches it. Without any, every test does.
    pub affected: Vec<(usize, usize)>,
}

impl Revision {
    /// Nothing if one of the edits cannot be made.
    pub fn new<'a>(
        operator: Operator,
        edits: impl IntoIterator<Item = Option<PlacedEdit>>,
        affected: impl IntoIterator<Item = Spot<'a>>,
    ) -> Option<Revision> {
        let edits: Vec<PlacedEdit> = edits.into_iter().collect::<Option<_>>()?;
        let mut affected = Vec::from_iter(affected.into_iter().map(|it| it.home));
        affected.sort_unstable();
        affected.dedup();
        Some(Revision { operator, shown: edits.first()?.1.span, edits, affected })
    }

    /// Shows all from the start of a node to the end of its first edit, or of a span that goes further.
    pub fn showing(self, around: Span) -> Revision {
        Revision { shown: Span::new(around.start.min(self.shown.start), around.end.max(self.shown.end)), ..self }
    }
}

/// Of a function's definition, and then of its other declarations.
pub fn deletions(definition: Spot, declarations: &[Spot]) -> Vec<Option<PlacedEdit>> {
    let others = declarations.iter().filter(|it| it.home != definition.home);
    [&definition].into_iter().chain(others).map(|it| it.deleting()).collect()
}

impl Spot<'_> {
    /// Keeps the line breaks. Nothing if it would drop a directive.
    pub fn replacing(self, span: Span, text: &str) -> Option<PlacedEdit> {
        let text = [text.as_bytes(), &line_breaks(&self.site.text[span.range()])].concat();
        (self.site.whole && !self.site.tree.has_directive_in(span))
            .then(|| (self.home, Edit { span, text: text.into() }))
    }

    pub fn inserting(self, offset: u32, text: &str) -> Option<PlacedEdit> {
        self.replacing(Span::new(offset, offset), text)
    }

    /// A declaration without its body and member initialisers.
    pub fn head(self) -> Span {
        let (site, tree) = (self.site, self.site.tree);
        let rest =
            site.children.iter().find(|&&it| tree[it].kind == Kind::MemberInitialiser || tree[it].is_statement());
        let Some(&rest) = rest else { return site.span };
        let mut before = tree.tokens_in(Span::new(0, tree[rest].span.start)).iter().rev();
        let last = before.find(|&&token| site.word(token) != b":");
        Span::new(site.span.start, last.map_or(site.span.end, |token| token.end))
    }

    /// Whether it is the only thing that its declaration declares, unlike in `int a, b;`.
    pub fn stands_alone(self) -> bool {
        let has_body = self.site.tree.body().is_some();
        let before_name = self.site.tree.tokens_in(Span::new(0, self.site.facts.name.start));
        let mut angles = 0;
        let follows_another = before_name.iter().any(|&token| {
            let word = self.site.word(token);
            angles += word.iter().map(|&byte| i32::from(byte == b'<') - i32::from(byte == b'>')).sum::<i32>();
            angles == 0 && word == b","
        });
        has_body || !follows_another && self.semicolon().is_some()
    }

    /// All of a declaration, with its attributes and its semicolon.
    pub fn deleting(self) -> Option<PlacedEdit> {
        let site = self.site;
        let mut before = &site.text[..site.span.start as usize];
        while let Some(attribute) = before.trim_end().strip_suffix(b"]]").and_then(|rest| rest.rfind("[[")) {
            before = &before[..attribute];
        }
        let end = self.semicolon().filter(|_| site.tree.body().is_none()).unwrap_or(site.span.end);
        self.replacing(Span::new(before.len() as u32, end), "").filter(|_| self.stands_alone())
    }

    /// A member initialiser, with the comma or colon that only it needs.
    pub fn dropping_initialiser(self) -> Option<PlacedEdit> {
        let (site, tree) = (self.site, self.site.tree);
        let before = *tree.tokens_in(Span::new(0, site.span.start)).last()?;
        match *tree.tokens_in(Span::new(site.span.end, u32::MAX)) {
            [comma, next, ..] if site.word(comma) == b"," => self.replacing(Span::new(site.span.start, next.start), ""),
            [brace, ..] if site.word(brace) == b"{" => self.replacing(Span::new(before.start, site.span.end), ""),
            _ => None,
        }
    }

    /// The end of the semicolon behind a declaration. Words such as `override` may come first. Java's is part of it.
    fn semicolon(self) -> Option<u32> {
        if self.site.tree.is_java() {
            return self.site.bytes().ends_with(b";").then_some(self.site.span.end);
        }
        let rest = &self.site.text[self.site.span.end as usize..];
        let rest = &rest[..=rest.find_byte(b';')?];
        let tokens = lex::tokens(rest);
        let (last, words) = tokens.split_last()?;
        let is_word =
            |token: &lex::Token| token.directive.is_none() && lex::is_word_byte(rest[token.span.start as usize]);
        (&rest[last.span.range()] == b";" && words.iter().all(is_word)).then_some(self.site.span.end + last.span.end)
    }
}
