//! Parts the code into functions, on which only the runs that enter them depend, and context, on which all do.
//!
//! A test case is a function whose head and registration are no context either, so that one can come and go alone.

use super::bodies::{Body, bodies};
use super::builder::Builder;
use super::instrument::Instrumenter;
use super::macros::{ANY_LINE, LINE, Macros, REPORTED_LINE, Word};
use super::wrap::{Wrap, render};
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Framework;
use crate::model::Span;
use bstr::BString;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// Each file's flags start at a multiple of this, so that a new function seldom changes the text of other files.
const FLAGS_AT_ONCE: usize = 64;

/// Macros that define a case and register it, with the body behind them.
const CASES: [&str; 11] = [
    "TEST",
    "TEST_F",
    "TEST_P",
    "TYPED_TEST",
    "GTEST_TEST",
    "TEST_CASE",
    "TEST_CASE_METHOD",
    "TEST_CASE_FIXTURE",
    "SCENARIO",
    "TEMPLATE_TEST_CASE",
    "DOCTEST_TEST_CASE",
];

#[derive(Clone, Default)]
pub struct Function {
    /// Of its code and its place in the context.
    pub digest: Digest,
    pub name: String,
    pub(super) file: BString,
    /// Nothing if it is context.
    pub(super) body: Option<Span>,
    pub is_generic: bool,
}

pub struct Anatomy {
    /// By the flag that a counted run sets as it enters each.
    pub functions: Vec<Function>,
    /// The files that are not mutated, with such flags put in, and the first of their flags.
    pub marked: Vec<(BString, Vec<u8>)>,
    pub first_mark: usize,
    contexts: HashMap<BString, Digest>,
}

struct File<'t> {
    path: &'t BString,
    words: Vec<Word<'t>>,
    bodies: Vec<Body>,
    /// Whether it may hold cases.
    is_test: bool,
    uses_unity: bool,
}

impl Anatomy {
    /// `marked` are files beside the mutated ones whose functions are told apart.
    pub fn of(builder: &Builder, instrumenter: &Instrumenter, marked: &BTreeSet<BString>) -> Result<Anatomy> {
        if let Some(project) = &builder.java {
            let (functions, marked, contexts) = (project.parts.functions.clone(), Vec::new(), HashMap::new());
            return Ok(Anatomy { first_mark: functions.len(), functions, marked, contexts });
        }
        let (subject, entries) = (builder.compiler.subject, instrumenter.entries());
        let mut macros = Macros::default();
        builder.units.iter().for_each(|unit| macros.add(&unit.macros));
        let paths = builder.project_files();
        let inputs = builder.compiler.make.inputs;
        let texts: BTreeMap<&BString, Vec<u8>> =
            paths.into_iter().map(|path| Ok((path, inputs.read(path)?))).collect::<Result<_>>()?;
        let compares_output = subject.suites.iter().any(|suite| suite.compared().is_some());
        let only_passes = |path: &BString| {
            let mut users = builder.units.iter().filter(|unit| unit.project_files.contains(path));
            !compares_output || users.all(|unit| unit.suite.is_some())
        };
        let lines = |path: &BString| match (only_passes(path), subject.compares_stderr()) {
            (true, _) => LINE,
            (false, true) => ANY_LINE,
            (false, false) => LINE | REPORTED_LINE,
        };
        let flag_at: HashMap<(&BString, u32), usize> =
            entries.iter().zip(0..).filter_map(|(entry, flag)| Some(((*entry)?, flag))).collect();
        let mutated: BTreeSet<&BString> = flag_at.keys().map(|(path, _)| *path).collect();
        let is_test = |path: &BString| {
            let mut own = builder.units.iter().filter(|unit| unit.path == *path);
            only_passes(path) && !mutated.contains(path) && own.any(|unit| !unit.frameworks.is_empty())
        };
        let files: Vec<File> = (texts.par_iter())
            .map(|(&path, text)| {
                let words = macros.read(text, lines(path));
                let found = if mutated.contains(path) {
                    bodies(&words, Some(&|offset| flag_at.contains_key(&(path, offset))))
                } else {
                    (marked.contains(path) && Framework::owning(path).is_none()).then(|| bodies(&words, None)).flatten()
                };
                let mut own = builder.units.iter().filter(|unit| unit.path == *path);
                let uses_unity = own.any(|unit| unit.frameworks.contains(&Framework::Unity));
                File { path, bodies: found.unwrap_or_default(), is_test: is_test(path), uses_unity, words }
            })
            .collect();

        let unparted = |(tree, flag): (&crate::syntax::Tree, usize)| Function {
            digest: Digest::of(&(entries[flag].map(|(path, _)| path), &tree.name)),
            name: tree.name.clone(),
            file: entries[flag].map(|(path, _)| path.clone()).unwrap_or_default(),
            ..Function::default()
        };
        let mut functions = Vec::from_iter(instrumenter.declarations().zip(0..).map(unparted));
        let first_mark = functions.len().next_multiple_of(4 * FLAGS_AT_ONCE);
        let (mut marked, mut contexts, registered) = (Vec::new(), HashMap::new(), registered_cases(&files));
        for file in &files {
            let (context, own) = file.parted(&registered);
            contexts.insert(file.path.clone(), context);
            if !mutated.contains(file.path) && !own.is_empty() {
                functions.resize(functions.len().max(first_mark).next_multiple_of(FLAGS_AT_ONCE), Function::default());
            }
            let mut wraps = Vec::new();
            for (function, body) in own.into_iter().zip(&file.bodies) {
                let brace = file.words[body.block.start].token.span;
                match flag_at.get(&(file.path, brace.start)) {
                    Some(&flag) => functions[flag] = Function { name: functions[flag].name.clone(), ..function },
                    None => {
                        wraps.push(Wrap::at(brace.end, &format!("__MUTMAKE_HIT({});", functions.len())));
                        functions.push(function);
                    }
                }
            }
            marked.extend((!wraps.is_empty()).then(|| (file.path.clone(), render(&texts[file.path], &wraps, None))));
        }
        Ok(Anatomy { functions, marked, first_mark, contexts })
    }

    /// Of all the code of these units that is in no function.
    pub fn context(&self, builder: &Builder) -> Digest {
        let of_unit = |unit: &super::Unit| {
            let files = Vec::from_iter(unit.project_files.iter().map(|path| (path, self.contexts[path])));
            Digest::of(&(&unit.command, unit.outside, files))
        };
        let of_units = || Digest::of(&(Vec::from_iter(builder.units.iter().map(of_unit)), &builder.products));
        builder.java.as_ref().map_or_else(of_units, |project| project.parts.context)
    }

    /// By flag, leaving out those that these units cannot have.
    pub fn functions_in(&self, builder: &Builder) -> Vec<Option<&Function>> {
        let files = builder.project_files();
        let mut functions = Vec::from_iter(self.functions.iter().map(|it| files.contains(&it.file).then_some(it)));
        functions.truncate(functions.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        functions
    }

    /// The flag of the function in whose body a stretch of a mutated file lies.
    pub fn function_around(&self, path: &BString, span: Span) -> Option<usize> {
        self.functions.iter().position(|it| it.body.is_some_and(|body| body.contains(span)) && it.file == *path)
    }
}

/// A case's function, with all that its registrations say: their words, and what comes before them.
type Registered<'t> = HashMap<&'t [u8], blake3::Hasher>;

fn registered_cases<'t>(files: &[File<'t>]) -> Registered<'t> {
    let tests = || files.iter().filter(|file| file.is_test);
    let defined: BTreeSet<&[u8]> = tests().flat_map(|file| file.bodies.iter().filter_map(|it| file.name(it))).collect();
    let mut registered = Registered::new();
    for file in tests() {
        let (mut before, mut at) = (blake3::Hasher::new(), 0);
        while let Some(word) = file.words.get(at) {
            // Other cases' functions come and go, so only the way from the head of the statement's function counts.
            if let Some(body) = file.bodies.iter().find(|body| body.block.start == at) {
                before.reset();
                file.words[body.head.clone()].iter().for_each(|word| word.add_to(&mut before));
            } else if file.bodies.iter().any(|body| body.block.end == at) {
                before.reset();
            }
            match file.registration(at).filter(|it| defined.contains(file.case_named_at(it.start))) {
                Some(call) => {
                    let own = registered.entry(file.case_named_at(call.start)).or_default();
                    own.update(file.path).update(before.finalize().as_bytes());
                    file.arguments(call.clone()).for_each(|word| word.add_to(own));
                    at = call.end;
                }
                None => {
                    if file.bodies.iter().any(|body| body.block.contains(&at)) {
                        word.add_to(&mut before);
                    }
                    at += 1;
                }
            }
        }
    }
    registered
}

impl<'t> File<'t> {
    /// The word before the first parenthesis of a head, or the second in `TEST(group, name)`.
    fn name(&self, body: &Body) -> Option<&'t [u8]> {
        let name = body.head.clone().find(|&it| it + 1 < body.head.end && self.words[it + 1].text == b"(")?;
        Some(self.text(if self.text(name) == b"TEST" && self.text(name + 3) == b"," { name + 4 } else { name }))
    }

    /// By the registration that starts here. Unity's fixtures name a group first.
    fn case_named_at(&self, at: usize) -> &'t [u8] {
        self.text(at + if self.text(at) == b"RUN_TEST_CASE" { 4 } else { 2 })
    }

    fn text(&self, at: usize) -> &'t [u8] {
        self.words.get(at).filter(|word| word.directive.is_none()).map_or(b"", |word| word.text)
    }

    /// A whole statement or list item such as `RUN_TEST(f);` that starts here.
    fn registration(&self, at: usize) -> Option<Range<usize>> {
        let is_call = self.text(at + 1) == b"("
            && match self.text(at) {
                b"RUN_TEST" | b"RUN_TEST_CASE" => self.uses_unity,
                // Unity's generated runners pass the function and its name.
                b"run_test" => self.uses_unity && self.text(at + 4) == [b"\"", self.text(at + 2), b"\""].concat(),
                name => name.starts_with(b"cmocka_unit_test"),
            };
        let stands_alone = at > 0 && matches!(self.text(at - 1), b";" | b"{" | b"}" | b",");
        (is_call && stands_alone).then_some(())?;
        let close =
            (at + 2..).find(|&it| matches!(self.text(it), b"" | b"(" | b")")).filter(|&it| self.text(it) == b")")?;
        match self.text(close + 1) {
            b";" | b"," => Some(at..close + 2),
            b"}" => Some(at..close + 1),
            _ => None,
        }
    }

    /// Without the line number that Unity's generated runners pass.
    fn arguments(&self, call: Range<usize>) -> impl Iterator<Item = &Word<'t>> {
        let end = (call.start..call.end).find(|&it| self.text(it) == b")").unwrap_or(call.end);
        let has_line = !self.text(call.start).starts_with(b"cmocka")
            && self.text(end - 2) == b","
            && self.text(end - 1).iter().all(u8::is_ascii_digit);
        self.words[call.start..end - usize::from(has_line)].iter()
    }

    /// A declaration such as `static void f(void **state);` of a case's function that starts here.
    fn prototype(&self, at: usize, registered: &Registered) -> Option<Range<usize>> {
        (at == 0 || matches!(self.text(at - 1), b"" | b";" | b"}")).then_some(())?;
        let name = at + usize::from(matches!(self.text(at), b"static" | b"extern")) + 1;
        (self.text(name - 1) == b"void" && registered.contains_key(self.text(name))).then_some(())?;
        (name..)
            .find(|&it| matches!(self.text(it), b"" | b";" | b"{"))
            .filter(|&it| self.text(it) == b";")
            .map(|it| at..it + 1)
    }

    /// Whether its head is a framework's macro with nothing in it that could run.
    fn is_macro_case(&self, body: &Body) -> bool {
        let head = &self.words[body.head.clone()];
        let is_inert = |word: &Word| word.directive.is_none() && !matches!(word.text, b"(" | b")");
        matches!(head, [name, open, inner @ .., _]
            if CASES.iter().any(|it| it.as_bytes() == name.text) && open.text == b"(" && inner.iter().all(is_inert))
    }

    /// The digest of its context, and a function for each of its bodies.
    fn parted(&self, registered: &Registered) -> (Digest, Vec<Function>) {
        let (mut context, mut functions, mut done) = (blake3::Hasher::new(), Vec::new(), 0);
        // gtest evaluates a suite's parameters once it has any case.
        let mut parameterised = BTreeSet::new();
        for body in &self.bodies {
            let registrations = self.name(body).and_then(|name| registered.get(name)).filter(|_| self.is_test);
            let is_plain = || self.words[body.head.clone()].iter().all(|it| it.directive.is_none() && it.text != b";");
            let is_case = self.is_test && self.is_macro_case(body) || registrations.is_some() && is_plain();
            let own = if is_case { body.head.start } else { body.block.start }..body.block.end;
            self.add(done..own.start, registered, &mut context);
            let mut hasher = context.clone();
            hasher.update(self.path).update(registrations.cloned().unwrap_or_default().finalize().as_bytes());
            self.add(own.clone(), registered, &mut hasher);
            let is_conditional =
                |keyword: &[u8]| [&b"if"[..], b"el", b"endif"].iter().any(|it| keyword.starts_with(it));
            let lasting =
                self.words[own.clone()].iter().filter(|word| word.directive.is_some_and(|it| !is_conditional(it)));
            lasting.for_each(|word| word.add_to(&mut context));
            if !is_case {
                context.update(b"{}");
            }
            parameterised.extend((self.text(body.head.start) == b"TEST_P").then(|| self.text(body.head.start + 2)));
            let [open, close] = [body.block.start, body.block.end - 1].map(|it| self.words[it].token.span);
            let name = match self.is_macro_case(body) {
                true => self.words[body.head.clone()].iter().flat_map(|word| word.text).copied().collect(),
                false => self.name(body).unwrap_or_default().to_vec(),
            };
            functions.push(Function {
                digest: hasher.finalize().into(),
                name: crate::text::decode(&name),
                file: self.path.clone(),
                body: Some(Span::new(open.end, close.start)),
                is_generic: body.is_generic,
            });
            done = own.end;
        }
        self.add(done..self.words.len(), registered, &mut context);
        (Digest::of(&(Digest::from(context.finalize()), parameterised)), functions)
    }

    /// Without what only names cases.
    fn add(&self, Range { start: mut at, end }: Range<usize>, registered: &Registered, hasher: &mut blake3::Hasher) {
        while at < end {
            let call = || self.registration(at).filter(|it| registered.contains_key(self.case_named_at(it.start)));
            match self.is_test.then(|| call().or_else(|| self.prototype(at, registered))).flatten() {
                Some(skipped) => at = skipped.end,
                None => {
                    self.words[at].add_to(hasher);
                    at += 1;
                }
            }
        }
    }
}
