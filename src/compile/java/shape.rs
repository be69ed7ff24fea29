//! Finds the members of a Java file among its tokens. What it misses counts as context, which is safe.

use crate::digest::Digest;
use crate::model::{Edit, Language, Span, apply_edits};
use crate::syntax::lex;
use bstr::BString;
use std::ops::Range;

/// Its ranges are positions among the tokens.
pub struct Shape {
    pub path: BString,
    pub text: Vec<u8>,
    pub tokens: Vec<Span>,
    pub methods: Vec<Method>,
    /// The names of its outermost classes.
    pub classes: Vec<usize>,
    /// From the `=` of each field that has one, up to its semicolon.
    pub values: Vec<Range<usize>>,
    /// Initialiser blocks, and what follows an enum constant's name.
    blocks: Vec<Range<usize>>,
    /// Of all but the methods' bodies.
    pub context: Digest,
}

pub struct Method {
    /// The names of the classes around it, and its own.
    pub names: Vec<usize>,
    pub start: usize,
    /// With the braces.
    pub body: Range<usize>,
}

impl Shape {
    pub fn of(path: &BString, text: Vec<u8>) -> Shape {
        let tokens = lex::tokens_of(Language::Java, &text).iter().map(|token| token.span).collect();
        let (methods, classes, values, blocks, context) = Default::default();
        let mut shape = Shape { path: path.clone(), text, tokens, methods, classes, values, blocks, context };
        // An escape such as \u007b can hide a brace.
        if shape.words(0..shape.tokens.len()).any(|word| word == b"\\") || shape.find_members().is_none() {
            (shape.methods, shape.values, shape.blocks) = Default::default();
        }
        shape.context = shape.digest_without(shape.methods.iter().map(|it| it.body.clone()), &|_| true);
        shape
    }

    pub fn word(&self, at: usize) -> &[u8] {
        self.tokens.get(at).map_or(b"", |token| &self.text[token.range()])
    }

    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = &[u8]> + Clone {
        range.map(|at| self.word(at))
    }

    pub fn all_words(&self) -> impl Iterator<Item = &[u8]> {
        self.words(0..self.tokens.len())
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        Span::new(self.tokens[range.start].start, self.tokens[range.end - 1].end)
    }

    /// Of all that the code of another file can depend on, but for the values of constants.
    pub fn interface(&self) -> Digest {
        let hidden = self.methods.iter().map(|it| &it.body).chain(&self.values).chain(&self.blocks);
        self.digest_without(hidden.cloned(), &|word| !matches!(word, b"synchronized" | b"volatile"))
    }

    pub fn digest_without(&self, hidden: impl Iterator<Item = Range<usize>>, counts: &dyn Fn(&[u8]) -> bool) -> Digest {
        let mut is_hidden = vec![false; self.tokens.len()];
        hidden.for_each(|range| is_hidden[range].fill(true));
        let mut hasher = blake3::Hasher::new();
        for (word, _) in self.all_words().zip(is_hidden).filter(|&(word, is_hidden)| !is_hidden && counts(word)) {
            hasher.update(word).update(b"\n");
        }
        hasher.finalize().into()
    }

    /// The fields that a declaration gives a value.
    pub fn names_given(&self, value: &Range<usize>) -> impl Iterator<Item = &[u8]> {
        value.clone().filter(|&at| self.word(at) == b"=").map(|at| self.word(at - 1))
    }

    /// The text with these edits, and with a stub for each method that they and `kept` leave alone. That compiles
    /// several times quicker.
    pub fn excerpt(&self, kept: Span, edits: &[&Edit]) -> Vec<u8> {
        let is_constructor =
            |it: &Method| matches!(it.names[..], [.., class, own] if self.word(class) == self.word(own));
        let bodies = self.methods.iter().filter(|it| !is_constructor(it)).map(|it| self.span(&it.body));
        let cut = bodies.filter(|body| body.end < kept.start || kept.end < body.start);
        let mut all = Vec::from_iter(cut.map(|span| Edit { span, text: "{throw null;}".into() }));
        all.extend(edits.iter().copied().cloned());
        all.sort_by_key(|edit| edit.span);
        apply_edits(&self.text, Span::new(0, self.text.len() as u32), &all)
    }

    /// Nothing if the brackets do not pair.
    fn find_members(&mut self) -> Option<()> {
        // The head holds the member's tokens so far, without what is in brackets.
        let (mut around, mut head, mut at, mut lists_constants) = (Vec::new(), Vec::<usize>::new(), 0, false);
        while at < self.tokens.len() {
            let find = |word: &[u8]| head.iter().copied().find(|&it| self.word(it) == word);
            let (assignment, word) = (find(b"="), self.word(at));
            let end = if matches!(word, b"(" | b"{") { self.end_of_brackets(at)? } else { at + 1 };
            match word {
                b"(" | b"{" if lists_constants => self.blocks.push(at..end),
                b"{" if assignment.is_some() || head.last().is_some_and(|&it| self.word(it) == b"default") => {}
                b"{" => {
                    let declared = head.iter().copied().find(|&it| self.declares_a_class(it));
                    let name = head.iter().copied().rfind(|&it| self.word(it + 1) == b"(" && !self.is_annotation(it));
                    match (declared, name.or(head.last().copied().filter(|&it| self.word(it) != b"static"))) {
                        (Some(keyword), _) => {
                            lists_constants = self.word(keyword) == b"enum";
                            around.push(keyword + 1);
                            self.classes.extend((around.len() == 1).then_some(keyword + 1));
                            (head, at) = (Vec::new(), at + 1);
                            continue;
                        }
                        (_, Some(name)) => self.methods.push(Method {
                            names: [&around[..], &[name]].concat(),
                            start: head[0],
                            body: at..end,
                        }),
                        _ => self.blocks.push(at..end),
                    }
                    head.clear();
                }
                b";" | b"}" => {
                    if word == b"}" {
                        around.pop()?;
                    }
                    self.values.extend(assignment.map(|start| start..at));
                    (head, lists_constants) = (Vec::new(), false);
                }
                _ => head.push(at),
            }
            at = end;
        }
        around.is_empty().then_some(())
    }

    fn declares_a_class(&self, at: usize) -> bool {
        let is_named = self.word(at + 1).first().copied().is_some_and(lex::is_word_byte);
        is_named && matches!(self.word(at), b"class" | b"interface" | b"enum")
            || is_named && self.word(at) == b"record" && matches!(self.word(at + 2), b"(" | b"<")
    }

    /// Of the last word of a name that may be qualified.
    fn is_annotation(&self, at: usize) -> bool {
        at > 0 && (self.word(at - 1) == b"@" || at > 1 && self.word(at - 1) == b"." && self.is_annotation(at - 2))
    }

    fn end_of_brackets(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |&at: &usize| {
            depth += i32::from(matches!(self.word(at), b"(" | b"{")) - i32::from(matches!(self.word(at), b")" | b"}"));
            depth == 0
        };
        (open..self.tokens.len()).find(closes).map(|close| close + 1)
    }
}
