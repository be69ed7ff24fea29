//! A pattern or a replacement as tokens, and what can be wrong with one.

use crate::model::{Language, UsersOperator};
use crate::syntax::lex::{self, Token, is_word_byte};
use bstr::ByteSlice;

pub struct Template<'a> {
    pub words: Vec<&'a [u8]>,
    tokens: Vec<Token>,
}

/// Why an operator cannot be used.
pub struct Flaw {
    /// Nothing if it is in the pattern.
    pub replacement: Option<usize>,
    pub problem: String,
    pub help: &'static str,
}

type Checked = Result<(), (String, &'static str)>;

/// Matching tries each way of filling the holes, so it needs a bound.
const MOST_TOKENS: usize = 200;

/// What it looks at is the same in every language.
pub fn check(operator: &UsersOperator) -> Result<(), Flaw> {
    let flaw = |replacement| move |(problem, help)| Flaw { replacement, problem, help };
    let pattern = Template::new(Language::Cpp, &operator.pattern);
    pattern.check_as_pattern().map_err(flaw(None))?;
    let mut replacements = operator.replacements.iter().enumerate();
    replacements.try_for_each(|(index, text)| {
        Template::new(Language::Cpp, text).check_against(&pattern).map_err(flaw(Some(index)))
    })
}

pub fn is_hole(word: &[u8]) -> bool {
    word.starts_with(b"$")
}

/// The words outside all brackets, with the outermost brackets themselves.
pub fn outermost<'a>(words: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut depth = 0;
    let is_outermost = |word: &&[u8]| {
        depth -= i32::from(matches!(*word, b")" | b"]" | b"}"));
        let is_outermost = depth == 0;
        depth += i32::from(closer_of(word).is_some());
        is_outermost
    };
    words.iter().copied().filter(is_outermost).collect()
}

fn closer_of(word: &[u8]) -> Option<&'static [u8]> {
    match word {
        b"(" => Some(b")"),
        b"[" => Some(b"]"),
        b"{" => Some(b"}"),
        _ => None,
    }
}

impl<'a> Template<'a> {
    pub fn new(language: Language, text: &'a str) -> Template<'a> {
        Template { words: lex::words_of(language, text.as_bytes()), tokens: lex::tokens_of(language, text.as_bytes()) }
    }

    pub fn has_space_before(&self, index: usize) -> bool {
        index > 0 && self.tokens[index - 1].span.end < self.tokens[index].span.start
    }

    /// Braces may also end an expression, as in `Point{$x, $y}`.
    pub fn is_statement(&self) -> bool {
        match self.words[..] {
            [.., b";"] | [b"{" | b"if" | b"while" | b"for" | b"switch" | b"try", .., b"}"] => true,
            [b"synchronized", b"(", .., b"}"] => true,
            _ => self.words.ends_with(&[b"}"]) && outermost(&self.words).contains(&&b";"[..]),
        }
    }

    /// Whether, as a statement, it could reach beyond its place: by declaring a name, by taking an `else`, or by
    /// being several statements, perhaps through a macro.
    pub fn needs_braces(&self, is_in_a_block: bool) -> bool {
        let outer = outermost(&self.words);
        let is_one = outer.iter().filter(|word| matches!(**word, b";" | b"}")).count() == 1;
        match outer[..] {
            [b"{", b"}"] => false,
            _ if !is_one => true,
            [b"return" | b"break" | b"continue" | b"goto" | b"throw" | b"delete", ..] => false,
            [first, ..] if is_hole(first) || !is_word_byte(first[0]) => false,
            [_, b"(" | b"=" | b"." | b"->" | b"[" | b";", ..] => !is_in_a_block,
            _ => true,
        }
    }

    fn check_as_pattern(&self) -> Checked {
        self.check_tokens()?;
        if self.words.iter().all(|word| is_hole(word)) {
            return Err(("the pattern has no code to look for".to_owned(), "for example: pattern = \"free($x);\""));
        }
        self.check_ending()?;
        let outer = outermost(&self.words);
        let is_compound = matches!(outer[0], b"if" | b"do" | b"for" | b"while" | b"switch" | b"try");
        if !is_compound && outer[..outer.len() - 1].contains(&&b";"[..]) {
            return Err(("the pattern has several statements".to_owned(), "it may be one expression or one statement"));
        }
        Ok(())
    }

    fn check_against(&self, pattern: &Template) -> Checked {
        self.check_tokens()?;
        if let Some(hole) = self.words.iter().find(|word| is_hole(word) && !pattern.words.contains(word)) {
            return Err((format!("the pattern has no hole `{}`", hole.as_bstr()), "only the pattern fills holes"));
        }
        self.check_ending()?;
        let (problem, help) = match (pattern.is_statement(), self.is_statement()) {
            _ if self.words == pattern.words => ("the replacement is the pattern itself", "it would change nothing"),
            (true, false) if !self.words.is_empty() => {
                ("the pattern is a statement, and this is an expression", "end it with `;`")
            }
            (false, _) if self.words.is_empty() => {
                ("an expression cannot be replaced by nothing", "end the pattern with `;` to delete a statement")
            }
            (false, true) => ("the pattern is an expression, and this is a statement", "end both with `;`, or neither"),
            _ => return Ok(()),
        };
        Err((problem.to_owned(), help))
    }

    fn check_ending(&self) -> Checked {
        match !self.is_statement() && outermost(&self.words).contains(&&b";"[..]) {
            true => Err(("the last statement has no end".to_owned(), "end it with `;`")),
            false => Ok(()),
        }
    }

    fn check_tokens(&self) -> Checked {
        if self.words.len() > MOST_TOKENS {
            return Err((format!("this has more than the limit of {MOST_TOKENS} tokens"), ""));
        }
        let mut open: Vec<&[u8]> = Vec::new();
        for &word in &self.words {
            let (problem, help) = match word {
                b"(" | b"[" | b"{" => {
                    open.push(word);
                    continue;
                }
                b")" | b"]" | b"}" if open.pop().and_then(closer_of) != Some(word) => ("closes no bracket", ""),
                b"\"" | b"'" => ("is never closed", ""),
                b"$" => ("needs a name", "a hole is written as `$x`"),
                b"#" | b"##" => ("belongs to the preprocessor", "directives are never mutated"),
                b"@" | b"`" | b"\\" => ("cannot stand in an operator", "a hole is written as `$x`"),
                _ if word.contains(&b'\n') => ("spans several lines", "a mutant keeps the lines of its file"),
                _ => continue,
            };
            return Err((format!("`{}` {problem}", word.as_bstr()), help));
        }
        open.pop().map_or(Ok(()), |bracket| Err((format!("`{}` is never closed", bracket.as_bstr()), "")))
    }
}
