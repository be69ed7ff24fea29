//! What the use of a macro may bring with it, beyond the tokens that are written.

use crate::digest::Digest;
use crate::syntax::lex::{self, Token};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};

/// A set of the constants below.
pub type Traits = u8;

/// The line on which it is used: for any purpose, for `assert`'s message, and for a test framework's.
pub const LINE: Traits = 1;
pub const ASSERTED_LINE: Traits = 2;
pub const REPORTED_LINE: Traits = 4;
pub const ANY_LINE: Traits = LINE | ASSERTED_LINE | REPORTED_LINE;
pub const COUNTER: Traits = 8;
/// In a function's head: the body may matter to the compiler where it is never run.
pub const BINDS: Traits = 16;
/// In a body: something that has an effect although the function is not entered.
pub const ESCAPES: Traits = 32;
pub const UNBALANCED: Traits = 64;

fn traits_of_keyword(word: &[u8]) -> Traits {
    match word {
        b"__LINE__" => LINE,
        b"__COUNTER__" => COUNTER,
        b"constexpr" | b"consteval" | b"auto" => BINDS,
        b"asm" | b"__asm" | b"__asm__" | b"section" | b"__section__" | b"__label__" => ESCAPES,
        b"co_await" | b"co_yield" | b"co_return" => ESCAPES,
        _ => 0,
    }
}

/// Where a macro is defined.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Project,
    System,
    Assert,
    Framework,
}

pub struct Definition<'a> {
    pub home: Home,
    /// From its name on.
    pub words: Vec<&'a [u8]>,
}

impl Definition<'_> {
    /// Of the macro, given those of a word in it.
    fn passes_on(&self, traits: Traits) -> Traits {
        let lines = traits & ANY_LINE;
        match self.home {
            Home::Project | Home::System => traits,
            Home::Assert => lines.min(1) * ASSERTED_LINE,
            Home::Framework => lines.min(1) * REPORTED_LINE,
        }
    }

    /// Whether `##` in it could spell this name.
    fn may_paste(&self, name: &[u8]) -> bool {
        let parameters = self.words.get(1).filter(|it| **it == b"(").map(|_| self.words.split(|it| *it == b")").next());
        let is_free =
            |word: &[u8]| parameters.flatten().is_some_and(|it| it[1..].contains(&word)) || word == b"__VA_ARGS__";
        let fits = |word: &&[u8]| is_free(word) || name.contains_str(word);
        self.words.windows(3).any(|it| it[1] == b"##" && fits(&it[0]) && fits(&it[2]))
    }
}

/// The macros that have any traits.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Macros(BTreeMap<BString, Traits>);

impl Macros {
    /// Only those that are `mentioned` are kept. All definitions of a name count together.
    pub fn of(definitions: &[Definition], mentioned: &HashSet<&[u8]>) -> Macros {
        let mut users: HashMap<&[u8], Vec<&Definition>> = HashMap::new();
        let mut ahead: Vec<(&[u8], Traits)> = Vec::new();
        let pasters =
            Vec::from_iter(definitions.iter().filter(|it| it.home == Home::Project && it.words.contains(&&b"##"[..])));
        for definition in definitions {
            let (name, rest) = (definition.words[0], &definition.words[1..]);
            rest.iter().for_each(|word| users.entry(word).or_default().push(definition));
            let [opened, closed] = [b"{", b"}"].map(|brace| rest.iter().filter(|word| **word == brace).count());
            let own = rest.iter().map(|word| traits_of_keyword(word)).fold(0, |all, one| all | one);
            ahead.push((name, definition.passes_on(if opened == closed { own } else { own | UNBALANCED })));
            if definition.home == Home::Project {
                users.entry(name).or_default().extend(pasters.iter().filter(|it| it.may_paste(name)));
            }
        }
        let mut found: HashMap<&[u8], Traits> = HashMap::new();
        while let Some((name, traits)) = ahead.pop() {
            let known = found.entry(name).or_default();
            if traits & !*known != 0 {
                *known |= traits;
                ahead.extend(users.get(name).into_iter().flatten().map(|user| (user.words[0], user.passes_on(traits))));
            }
        }
        let kept = found.into_iter().filter(|(name, traits)| *traits != 0 && mentioned.contains(name));
        Macros(kept.map(|(name, traits)| (name.into(), traits)).collect())
    }

    pub fn add(&mut self, other: &Macros) {
        other.0.iter().for_each(|(name, traits)| *self.0.entry(name.clone()).or_default() |= traits);
    }

    pub fn traits(&self, word: &[u8]) -> Traits {
        traits_of_keyword(word) | self.0.get(word.as_bstr()).copied().unwrap_or(0)
    }

    /// Of a text's tokens, with the lines of those that have one of the `lines` traits.
    pub fn digest(&self, text: &[u8], lines: Traits) -> Digest {
        let mut hasher = blake3::Hasher::new();
        self.read(text, lines).iter().for_each(|word| word.add_to(&mut hasher));
        hasher.finalize().into()
    }

    /// `lines` are the traits by which a word's line is part of its meaning.
    pub fn read<'t>(&self, text: &'t [u8], lines: Traits) -> Vec<Word<'t>> {
        let (tokens, mut line, mut counted) = (lex::tokens(text), 1, 0);
        // A macro's `__LINE__` may be that of its name or of its closing parenthesis.
        let (mut words, mut open_until, mut depth) = (Vec::<Word>::new(), None, 0);
        for (index, &token) in tokens.iter().enumerate() {
            let (start, own) = (token.span.start as usize, &text[token.span.range()]);
            line += text[std::mem::replace(&mut counted, start)..start].find_iter("\n").count() as u32;
            let (traits, before) = (self.traits(own), index.checked_sub(1).map(|it| tokens[it]));
            let starts_directive = token.directive.is_some() && before.is_none_or(|it| it.directive != token.directive);
            let keyword = match words.last() {
                _ if starts_directive => tokens.get(index + 1).map_or(&b""[..], |it| &text[it.span.range()]),
                Some(last) if token.directive.is_some() => last.directive.unwrap_or_default(),
                _ => b"",
            };
            let is_used = keyword != b"define" && traits & lines != 0;
            let matters = is_used || open_until.is_some() || keyword == b"line";
            depth += i32::from(own == b"(") - i32::from(own == b")");
            open_until = open_until.filter(|&outer| depth > outer).or(is_used.then_some(depth));
            // `#define f (x)` is not `#define f(x)`, and `#x` keeps blanks.
            let is_spaced =
                (depth > 0 || token.directive.is_some()) && before.is_some_and(|it| it.span.end < token.span.start);
            let (directive, line) = (token.directive.map(|_| keyword), matters.then_some(line));
            words.push(Word { token, text: own, traits, directive, starts_directive, is_spaced, line });
        }
        words
    }
}

/// A token with all that its meaning depends on.
pub struct Word<'t> {
    pub token: Token,
    pub text: &'t [u8],
    pub traits: Traits,
    /// The keyword of the directive that it is part of.
    pub directive: Option<&'t [u8]>,
    pub starts_directive: bool,
    is_spaced: bool,
    line: Option<u32>,
}

impl Word<'_> {
    pub fn add_to(&self, hasher: &mut blake3::Hasher) {
        let marks = [self.directive.is_some(), self.starts_directive, self.is_spaced].map(u8::from);
        hasher.update(&(self.text.len() as u32).to_le_bytes()).update(self.text).update(&marks);
        hasher.update(&self.line.unwrap_or(0).to_le_bytes());
    }
}
