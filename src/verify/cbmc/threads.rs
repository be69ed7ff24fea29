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
        let open_mp = texts.iter().any(|it| it.contains_str("#pragma omp")).then_some("CBMC ignores OpenMP");
        if !texts.iter().any(|text| text.contains_str("pthread_create")) {
            return Threads { against_proofs: open_mp, ..Threads::default() };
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
        let is_weak = has_word(|it| it.starts_with(b"memory_order_") && !it.ends_with(b"seq_cst"));
        let weak_orders = (is_weak || are_started && passes_a_weak_order(&words))
            .then_some("CBMC tries no memory order but the sequentially consistent one");
        let joins_steps = (are_started && statements(&words).any(updates_an_element))
            .then_some("CBMC may take reading and writing an array in one statement for one step");
        Threads {
            are_started,
            against_violations: odd_locks.or(splits_atomics).or_else(loses_results),
            against_proofs: odd_locks.or(weak_orders).or(joins_steps).or(open_mp),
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

fn statements<'w>(words: &'w [&'w [u8]]) -> impl Iterator<Item = &'w [&'w [u8]]> {
    words.split(|word| matches!(*word, b";" | b"{" | b"}"))
}

/// Whether one statement updates something, and has a name that is declared beside an atomic type.
fn updates_an_atomic(words: &[&[u8]]) -> bool {
    let mut names = HashSet::new();
    for statement in statements(words) {
        let is_the_type = |pair: &[&[u8]]| {
            let is_a_typedef = names.contains(pair[0]) && (is_name(pair[1]) || pair[1] == b"*");
            pair[0] == b"_Atomic" || pair[0].starts_with(b"atomic_") || is_a_typedef
        };
        let start = statement.windows(2).position(is_the_type);
        let rest = start.map_or(&[][..], |start| &statement[start..]);
        let is_declared =
            |&index: &usize| rest.get(index + 1).is_none_or(|next| matches!(*next, b"=" | b"," | b"[" | b")"));
        names.extend((1..rest.len()).filter(is_declared).map(|index| rest[index]).filter(|word| is_name(word)));
    }
    statements(words).any(|it| it.iter().any(|word| updates(word)) && it.iter().any(|word| names.contains(word)))
}

/// As in `a[i].n++`, `--a[i]` and `a[i] = a[j] + 1`.
fn updates_an_element(statement: &[&[u8]]) -> bool {
    let is_past_the_path = |word: &&&[u8]| !is_name(word) && !matches!(**word, b"." | b"->");
    (0..statement.len()).any(|at| {
        let (before, after) = (&statement[..at], &statement[at + 1..]);
        let follows_one = before.iter().rfind(is_past_the_path).is_some_and(|it| *it == b"]");
        let is_read_after = |pair: &[&[u8]]| pair[1] == b"[" && is_name(pair[0]) && after.contains(&pair[0]);
        match statement[at] {
            b"=" => follows_one && before.windows(2).any(is_read_after),
            b"++" | b"--" => follows_one || after.iter().find(is_past_the_path).is_some_and(|it| *it == b"["),
            other => follows_one && updates(other),
        }
    })
}

fn updates(word: &[u8]) -> bool {
    matches!(word, b"++" | b"--" | b"<<=" | b">>=") || matches!(word, [first, b'='] if !b"=!<>".contains(first))
}

/// The preprocessor has made numbers of `__ATOMIC_RELAXED` and its kin, of which 5 is the strongest.
fn passes_a_weak_order(words: &[&[u8]]) -> bool {
    let is_atomic = |name: &[u8]| {
        name.starts_with(b"__")
            && name.contains_str("_atomic_")
            && !name.ends_with(b"_free")
            && !name.ends_with(b"_init")
    };
    let last_words = calls(words, is_atomic).filter_map(|call| call.iter().rfind(|word| **word != b")"));
    last_words.copied().any(|word| matches!(word, [b'0'..=b'4']))
}

fn takes_a_threads_result(words: &[&[u8]]) -> bool {
    calls(words, |name| name == b"pthread_join")
        .any(|call| call.iter().skip_while(|word| **word != b",").any(|word| is_name(word) && *word != b"void"))
}

/// What follows the name in each call, up to its closing parenthesis.
fn calls<'w>(words: &'w [&'w [u8]], is_it: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = &'w [&'w [u8]]> {
    (0..words.len()).filter(move |&at| is_it(words[at])).map(|at| {
        let (rest, mut depth) = (&words[at + 1..], 0);
        let is_inside = |word: &&&[u8]| {
            depth += i32::from(**word == b"(") - i32::from(**word == b")");
            depth > 0
        };
        &rest[..rest.iter().take_while(is_inside).count()]
    })
}

fn is_name(word: &[u8]) -> bool {
    word[0].is_ascii_alphabetic() || word[0] == b'_'
}
