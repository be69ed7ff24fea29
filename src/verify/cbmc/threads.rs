//! Whether a program starts threads, and which of CBMC's answers cannot be trusted then.

use crate::syntax::lex;
use bstr::ByteSlice;
use std::collections::HashSet;

#[derive(Clone, Copy, Default)]
pub struct Threads {
    pub are_started: bool,
    /// Why a counterexample with threads may be spurious, and why there may be one that CBMC does not find.
    pub against_violations: Option<&'static str>,
    pub against_proofs: Option<&'static str>,
}

impl Threads {
    /// `texts` are the preprocessed units.
    pub fn of(texts: &[Vec<u8>]) -> Threads {
        if !texts.iter().any(|text| text.contains_str("pthread_create")) {
            return Threads::default();
        }
        let code = Vec::from_iter(texts.iter().flat_map(|text| own_lines(text))).join(&b'\n');
        let words = lex::words(&code);
        let is_weak_order = |word: &&[u8]| word.starts_with(b"memory_order_") && *word != b"memory_order_seq_cst";
        let splits_atomics =
            updates_an_atomic(&words).then_some("CBMC takes `++` or `+=` on an `_Atomic` for two steps");
        let loses_results = || takes_a_threads_result(&words).then_some("CBMC does not pass on a thread's result");
        let are_started = words.contains(&&b"pthread_create"[..]);
        Threads {
            are_started,
            against_violations: splits_atomics.or_else(loses_results),
            against_proofs: (are_started && words.iter().any(is_weak_order))
                .then_some("CBMC tries no memory order but the sequentially consistent one"),
        }
    }
}

/// All but those that the line markers give to the system's headers.
fn own_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut is_own = true;
    lex::lines(text).filter(move |line| {
        if let [b"#", _, file, ..] = lex::words(if line.starts_with(b"#") { line } else { b"" })[..] {
            is_own = !file.starts_with(b"\"/usr/") && !file.starts_with(b"\"<");
        }
        is_own && !line.starts_with(b"#")
    })
}

/// Whether one statement has such an operator and a name that is declared beside an atomic type.
fn updates_an_atomic(words: &[&[u8]]) -> bool {
    let statements = || words.split(|word| matches!(*word, b";" | b"{" | b"}"));
    let mut names = HashSet::new();
    for statement in statements() {
        let is_a_typedef = |word: &[u8]| {
            names.contains(word)
                && statement.first() == Some(&word)
                && statement.get(1).is_some_and(|it| is_name(it) || *it == b"*")
        };
        let start =
            statement.iter().position(|word| *word == b"_Atomic" || word.starts_with(b"atomic_") || is_a_typedef(word));
        let rest = start.map_or(&[][..], |start| &statement[start..]);
        let is_declared =
            |&index: &usize| rest.get(index + 1).is_none_or(|next| matches!(*next, b"=" | b"," | b"[" | b")"));
        names.extend((1..rest.len()).filter(is_declared).map(|index| rest[index]).filter(|word| is_name(word)));
    }
    let updates = |word: &&[u8]| {
        matches!(*word, b"++" | b"--" | b"<<=" | b">>=") || matches!(word, [first, b'='] if !b"=!<>".contains(first))
    };
    statements().any(|statement| statement.iter().any(updates) && statement.iter().any(|word| names.contains(word)))
}

fn takes_a_threads_result(words: &[&[u8]]) -> bool {
    let calls = words.split(|word| *word == b"pthread_join").skip(1);
    calls.into_iter().any(|rest| {
        let mut depth = 0;
        let call = rest.iter().take_while(|word| {
            depth += i32::from(**word == b"(") - i32::from(**word == b")");
            depth > 0
        });
        call.skip_while(|word| **word != b",").any(|word| is_name(word) && *word != b"void")
    })
}

fn is_name(word: &[u8]) -> bool {
    word[0].is_ascii_alphabetic() || word[0] == b'_'
}
