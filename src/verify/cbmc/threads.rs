//! Whether a program starts threads, and which of CBMC's answers cannot be trusted then.

use crate::syntax::lex;
use bstr::ByteSlice;
use std::collections::HashSet;

/// Each with the field that it needs, to start with an integer.
const LOCKS: [(&str, &str); 3] = [("pthread_mutex_t", ""), ("pthread_rwlock_t", ""), ("sem_t", "int __state;")];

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
        let splits_atomics =
            updates_an_atomic(&words).then_some("CBMC takes `++` or `+=` on an `_Atomic` for two steps");
        let loses_results = || takes_a_threads_result(&words).then_some("CBMC does not pass on a thread's result");
        let are_started = words.contains(&&b"pthread_create"[..]);
        let has_word = |is_it: fn(&&[u8]) -> bool| are_started && words.iter().any(is_it);
        let odd_locks = has_word(|it| it.ends_with(b"_RECURSIVE_NP") || it.ends_with(b"_ERRORCHECK_NP"))
            .then_some("CBMC has a model of the default kind of mutex only");
        let weak_orders = has_word(|it| it.starts_with(b"memory_order_") && !it.ends_with(b"seq_cst"))
            .then_some("CBMC tries no memory order but the sequentially consistent one");
        Threads {
            are_started,
            against_violations: odd_locks.or(splits_atomics).or_else(loses_results),
            against_proofs: odd_locks.or(weak_orders),
        }
    }

    /// The C library's locks are unions, of which CBMC would order the accesses to every single byte.
    pub fn simplify(self, mut text: Vec<u8>) -> Vec<u8> {
        for (name, first_field) in LOCKS.into_iter().filter(|_| self.are_started) {
            let end = text.find(format!("}} {name};"));
            let Some(start) = end.and_then(|end| text[..end].rfind("typedef union")) else { continue };
            let Some(brace) = text[start..].find_byte(b'{').map(|it| start + it) else { continue };
            text.splice(brace + 1..brace + 1, first_field.bytes());
            text.splice(start..start + "typedef union".len(), *b"typedef struct");
        }
        text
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
