//! Parts Java into methods, on which only the runs that enter them depend, and context.
//!
//! The subject's context matters to every run. A test file's matters to the runs that enter that file, or one that
//! leads to it by name. A test case is no context, so that it can come and go alone.

use super::shape::{Method, Shape};
use crate::compile::anatomy::Function;
use crate::digest::Digest;
use crate::text::{decode, java_line_starts};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

/// A program that uses one of these can tell which line its code is on.
const TELLS_LINES: [&[u8]; 4] = [b"getStackTrace", b"printStackTrace", b"StackWalker", b"getLineNumber"];

pub struct Parts {
    /// By their flags.
    pub functions: Vec<Function>,
    pub context: Digest,
    /// By the source's name.
    pub flags: HashMap<String, Flags>,
}

/// Those of one file.
pub struct Flags {
    /// For the code that is in no method.
    pub rest: usize,
    pub methods: Vec<(RangeInclusive<u32>, usize)>,
}

impl Parts {
    pub fn of(own: &[&Shape], tests: &[&Shape], compares_stderr: bool) -> Parts {
        let has_lines = |file: &&Shape| file.all_words().any(|word| TELLS_LINES.contains(&word));
        // A trace on standard error matters only where that is compared.
        let asks = |file: &&Shape| has_lines(file) && !only_prints_to_stderr(file);
        let lines_count = compares_stderr || own.iter().chain(tests).any(asks);
        let layout = |file: &Shape| lines_count.then(|| Digest::of_bytes(&file.text));
        let context = Digest::of(&Vec::from_iter(own.iter().map(|it| (&it.path, it.context, layout(it)))));
        let mut parts = Parts { functions: Vec::new(), context, flags: HashMap::new() };
        own.iter().for_each(|file| parts.add(file, Digest::default()));
        let (words, led_to) = (Vec::from_iter(tests.iter().map(|it| counts_of_words(it))), files_led_to(tests));
        let context_of = |(index, file): (usize, &&Shape)| {
            let related = Vec::from_iter(
                (0..tests.len()).filter(|it| led_to[index].contains(it) || led_to[*it].contains(&index)),
            );
            let is_alone = |name: &[u8]| related.iter().filter_map(|&it| words[it].get(name)).sum::<usize>() == 1;
            let is_case =
                |it: &&Method| is_test(file, it) && it.names.last().is_some_and(|&name| is_alone(file.word(name)));
            let hidden = file.methods.iter().map(|it| if is_case(&it) { it.start } else { it.body.start }..it.body.end);
            Digest::of(&(&file.path, file.digest_without(hidden, &|_| true), layout(file)))
        };
        let contexts = Vec::from_iter(tests.iter().enumerate().map(context_of));
        for (file, led_to) in tests.iter().zip(&led_to) {
            parts.add(file, Digest::of(&Vec::from_iter(led_to.iter().map(|&it| contexts[it]))));
        }
        parts
    }

    fn add(&mut self, file: &Shape, surroundings: Digest) {
        let (starts, rest) = (java_line_starts(&file.text), self.functions.len());
        let line = |offset: u32| starts.partition_point(|&start| start <= offset) as u32;
        let digest = Digest::of(&(&file.path, surroundings));
        self.functions.push(Function {
            digest,
            name: file.path.to_string(),
            file: file.path.clone(),
            ..Function::default()
        });
        let mut methods = Vec::new();
        for method in &file.methods {
            let name = Vec::from_iter(method.names.iter().map(|&it| decode(file.word(it)))).join(".");
            let (whole, mut body) = (file.span(&(method.start..method.body.end)), file.span(&method.body));
            (body.start, body.end) = (body.start + 1, body.end - 1);
            methods.push((line(whole.start)..=line(body.end), self.functions.len()));
            let digest = Digest::of(&(digest, &name, Vec::from_iter(file.words(method.start..method.body.end))));
            self.functions.push(Function {
                digest,
                name,
                file: file.path.clone(),
                body: Some(body),
                is_generic: false,
            });
        }
        self.flags.insert(file.path.to_string(), Flags { rest, methods });
    }
}

fn only_prints_to_stderr(file: &Shape) -> bool {
    let is_harmless = |at: usize| file.words(at..at + 3).eq([&b"printStackTrace"[..], b"(", b")"]);
    (0..file.tokens.len()).filter(|&at| TELLS_LINES.contains(&file.word(at))).all(is_harmless)
}

/// By JUnit's annotations, or by its name as in JUnit 3.
fn is_test(file: &Shape, method: &Method) -> bool {
    let marks = |at: usize| {
        let word = file.word(at + 1);
        file.word(at) == b"@" && (word.ends_with(b"Test") || matches!(word, b"TestFactory" | b"TestTemplate"))
    };
    let is_annotated = (method.start..method.body.start).any(|at| file.word(at) == b"@");
    let is_named = method.names.last().is_some_and(|&name| file.word(name).starts_with(b"test"));
    (method.start..method.body.start).any(marks) || is_named && !is_annotated && file.word(method.start) == b"public"
}

fn counts_of_words(file: &Shape) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::new();
    file.all_words().for_each(|word| *counts.entry(word).or_default() += 1);
    counts
}

/// For each file, itself and those whose classes it names, and so on.
fn files_led_to(files: &[&Shape]) -> Vec<BTreeSet<usize>> {
    let named_in = |file: &&Shape| {
        let words: HashSet<&[u8]> = file.all_words().collect();
        let is_named = |other: &Shape| other.classes.iter().any(|&it| words.contains(other.word(it)));
        Vec::from_iter((0..files.len()).filter(|&other| is_named(files[other])))
    };
    let named = Vec::from_iter(files.iter().map(named_in));
    let closure = |start: usize| {
        let (mut found, mut ahead) = (BTreeSet::new(), vec![start]);
        while let Some(file) = ahead.pop() {
            ahead.extend(named[file].iter().filter(|_| !found.contains(&file)));
            found.insert(file);
        }
        found
    };
    (0..files.len()).map(closure).collect()
}
