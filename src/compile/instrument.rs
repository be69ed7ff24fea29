//! Writes the instrumented sources: step counters, coverage probes and mutant schemata.
//!
//! All of them only *insert* text, and keep `__LINE__` as it was.

use super::builder::{Flavour, Variant};
use super::bypass::bypasses;
use super::control::slot_of;
use super::infection::{Infection, Observers};
use super::placement::{Host, Probe, takes_prefix};
use super::wrap::{Wrap, render};
use crate::model::{Span, apply_edits};
use crate::mutate::Row;
use crate::syntax::{Kind, Role, SourceFile, Tree, for_separators};
use std::collections::BTreeMap;

pub struct Instrumenter<'a> {
    files: &'a [SourceFile],
    rows: &'a [Row],
    /// For each file.
    steps: Vec<Vec<Wrap>>,
}

/// How a schemata is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Simple,
    /// With bypasses.
    Quick,
    /// Each copy names its row, and line numbers are physical.
    Marked,
}

/// The original with probes of coverage and observers of infection.
pub struct Probed {
    pub variant: Variant,
    /// How many probes there are. A row's observer sets the flag that many places after the row's own number.
    pub probes: usize,
    /// Nothing for a row that every run reaches.
    pub probe_of: Vec<Option<usize>>,
    pub infection_of: Vec<Infection>,
}

/// Opens each copy of a host when the schemata is written for finding its faults.
pub const ROW_MARK: &str = "/*mutmake row ";

impl<'a> Instrumenter<'a> {
    pub fn new(files: &'a [SourceFile], rows: &'a [Row]) -> Instrumenter<'a> {
        let mut numbers = 0..;
        let mut of_file = |file: &SourceFile| {
            let numbered = file.declarations.iter().zip(&mut numbers);
            numbered.flat_map(|(tree, number)| step_counters(tree, number, &file.text)).collect()
        };
        Instrumenter { files, rows, steps: files.iter().map(&mut of_file).collect() }
    }

    /// In the order of the flags that a counted run sets as it enters them.
    pub fn declarations(&self) -> impl Iterator<Item = &'a Tree> + use<'a> {
        self.files.iter().flat_map(|file| &file.declarations)
    }

    /// For each of those flags, the file and the offset of the `{` behind which it is set, if it is set at all.
    pub fn entries(&self) -> Vec<Option<(&'a bstr::BString, u32)>> {
        let of_file = |file: &'a SourceFile| {
            let brace = |tree: &Tree| entry(tree, &file.text, "").and(tree.body()).map(|body| tree[body].span.start);
            file.declarations.iter().map(move |tree| Some((&file.path, brace(tree)?)))
        };
        self.files.iter().flat_map(of_file).collect()
    }

    /// How many flags a counted run may set.
    pub fn flags(&self) -> usize {
        self.files.iter().map(|file| file.declarations.len()).sum()
    }

    /// The rows that can be switched on at run time.
    pub fn switchable(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| self.host(row).is_some()).collect()
    }

    /// One mutant as a person would have typed it.
    pub fn plain(&self, row: usize, flavour: Flavour) -> Variant {
        let Row { file, edit, .. } = &self.rows[row];
        let SourceFile { path, text, .. } = &self.files[*file];
        Variant { files: vec![(path.clone(), render(text, &[], Some(edit)))], flavour, ..Variant::default() }
    }

    /// One mutant for valgrind. No sanitizer of C sees a function fall off its end, so there it leaves an undefined value.
    pub fn debuggable(&self, row: usize) -> Variant {
        let ending = |tree: &Tree| {
            let body = &tree[tree.body()?];
            (tree.owes_value() && tree.name != "main" && body.written && !body.enclosed)
                .then(|| Wrap::at(body.span.end - 1, "__MUTMAKE_NO_VALUE"))
        };
        let wraps: Vec<Vec<Wrap>> =
            self.files.iter().map(|file| file.declarations.iter().filter_map(ending).collect()).collect();
        Variant { flavour: Flavour::Debuggable, ..self.variant(&wraps, Some(&self.rows[row])) }
    }

    /// One mutant, always on, with its steps counted as in the schemata.
    pub fn counted(&self, row: usize) -> Variant {
        self.variant(&self.steps, Some(&self.rows[row]))
    }

    pub fn probed(&self, with_observers: bool) -> Probed {
        let mut numbers: BTreeMap<(usize, usize, Probe), usize> = BTreeMap::new();
        let mut number = |row: &Row| {
            let next = numbers.len();
            Some(*numbers.entry((row.file, row.tree, Probe::of(self.tree(row), row)?)).or_insert(next))
        };
        let probe_of = self.rows.iter().map(&mut number).collect();
        let mut wraps = vec![Vec::new(); self.files.len()];
        for (&(file, tree, probe), number) in &numbers {
            let (tree, hit) = (&self.files[file].declarations[tree], format!("__MUTMAKE_HIT({number})"));
            wraps[file].extend(match probe {
                Probe::Entry => entry(tree, &self.files[file].text, &format!("{hit};")),
                Probe::Statement(id) => Some(Wrap::around(tree[id].span, format!("if ({hit}, 0) ; else "), "")),
                Probe::Expression(id) => Some(Wrap::around(tree[id].span, format!("({hit}, "), ")")),
                // Probing the branches themselves could change their types.
                Probe::Branch(id, taken) => Some(Wrap::around(
                    tree[id].span,
                    format!("__mutmake_hit_if({number}, {}, !!(", u8::from(taken)),
                    "))",
                )),
            });
        }
        let mut observers: BTreeMap<(usize, usize), Observers> = BTreeMap::new();
        let observe = |(index, row): (usize, &'a Row)| {
            let own = observers.entry((row.file, row.tree));
            let own = own.or_insert_with(|| Observers::new(self.tree(row), &self.files[row.file].text));
            Some(own.observe(row, numbers.len() + index))
                .filter(|&infection| with_observers || infection != Infection::Observed)
                .unwrap_or(Infection::Unknown)
        };
        let infection_of = self.rows.iter().enumerate().map(observe).collect();
        observers.iter().filter(|_| with_observers).for_each(|((file, _), own)| wraps[*file].extend(own.wraps()));
        Probed { variant: self.variant(&wraps, None), probes: numbers.len(), probe_of, infection_of }
    }

    /// All these rows in one program.
    pub fn schemata(&self, rows: &[usize], form: Form) -> Variant {
        let marked = form == Form::Marked;
        let mut hosted: BTreeMap<(usize, usize, Host), Vec<usize>> = BTreeMap::new();
        for (row, host) in rows.iter().filter_map(|&row| Some((row, self.host(row)?))) {
            hosted.entry((self.rows[row].file, self.rows[row].tree, host)).or_default().push(row);
        }
        let mut wraps = self.steps.clone();
        let hosts = Vec::from_iter(hosted.iter().filter(|_| form == Form::Quick));
        for hosts in hosts.chunk_by(|(one, _), (other, _)| (one.0, one.1) == (other.0, other.1)) {
            let &(file, tree, _) = hosts[0].0;
            let (text, tree) = (&self.files[file].text, &self.files[file].declarations[tree]);
            let hosts = hosts.iter().map(|((.., host), rows)| (tree[host.node()].span, rows[0], rows[rows.len() - 1]));
            wraps[file].extend(bypasses(tree, text, &self.steps[file], &Vec::from_iter(hosts)));
        }
        for (&(file, tree, host), rows) in &hosted {
            let node = &self.files[file].declarations[tree][host.node()];
            let line = |row: Option<usize>| match (marked, row) {
                (false, _) => format!("\n#line {}\n", node.line),
                (true, Some(row)) => format!("\n{ROW_MARK}{row}*/"),
                (true, None) => {
                    format!("\n{ROW_MARK}{}*/", rows.iter().map(usize::to_string).collect::<Vec<_>>().join(" "))
                }
            };
            let copy = |row: usize| {
                let edit = &self.rows[row].edit;
                let deletes_it = edit.span.end > node.span.end;
                let text = if deletes_it {
                    b"__mutmake_deleted".to_vec()
                } else {
                    apply_edits(&self.files[file].text, node.span, [edit])
                };
                [line(Some(row)).into_bytes(), text].concat()
            };
            wraps[file].push(switch(host, node.span, rows, &copy, &line(None)));
        }
        Variant { by_line: marked, ..self.variant(&wraps, None) }
    }

    fn tree(&self, row: &Row) -> &'a Tree {
        &self.files[row.file].declarations[row.tree]
    }

    fn host(&self, row: usize) -> Option<Host> {
        Host::of(self.tree(&self.rows[row]), &self.rows[row])
    }

    fn variant(&self, wraps: &[Vec<Wrap>], mutant: Option<&Row>) -> Variant {
        let edit_in = |file| mutant.filter(|row| row.file == file).map(|row| &row.edit);
        let files = self
            .files
            .iter()
            .zip(wraps)
            .enumerate()
            .map(|(index, (file, wraps))| (file.path.clone(), render(&file.text, wraps, edit_in(index))));
        Variant { files: files.collect(), flavour: Flavour::Instrumented, ..Variant::default() }
    }
}

/// Runs the active row's copy if it is one of `rows`, and else the original, which stays in place.
fn switch(host: Host, span: Span, rows: &[usize], copy: &dyn Fn(usize) -> Vec<u8>, line: &str) -> Wrap {
    let cast = match host {
        Host::Truth(_) => "!!",
        Host::Effect(_) => "(void)",
        Host::Value(_) | Host::Statement(_) => "",
    };
    let is_statement = matches!(host, Host::Statement(_));
    let is_among = |run: &[usize]| format!("__mutmake_on - {}u < {}u", slot_of(run[0]), run.len());
    let is_on = rows.chunk_by(|a, b| a + 1 == *b).map(is_among).collect::<Vec<_>>().join(" || ");
    let mut text = Vec::new();
    text.extend(if is_statement { format!("if ({is_on}) ") } else { format!("(({is_on}) ? ") }.bytes());
    choose(rows, is_statement, cast, copy, &mut text);
    text.extend(if is_statement { format!(" else {line}") } else { format!(" : {cast}({line}") }.bytes());
    Wrap::around(span, text, if is_statement { "" } else { "))" })
}

/// A binary search, so that a host with many mutants is neither slow nor deeply nested.
fn choose(rows: &[usize], is_statement: bool, cast: &str, copy: &dyn Fn(usize) -> Vec<u8>, text: &mut Vec<u8>) {
    if let &[row] = rows {
        let (open, close) = if is_statement { ("{", "}") } else { ("(", ")") };
        return text.extend([cast.as_bytes(), open.as_bytes(), &copy(row), close.as_bytes()].concat());
    }
    let (low, high) = rows.split_at(rows.len() / 2);
    let slot = slot_of(high[0]);
    let parts = if is_statement {
        [format!("{{ if (__mutmake_on < {slot}u) "), " else ".into(), " }".into()]
    } else {
        [format!("(__mutmake_on < {slot}u ? "), " : ".into(), ")".into()]
    };
    text.extend(parts[0].bytes());
    choose(low, is_statement, cast, copy, text);
    text.extend(parts[1].bytes());
    choose(high, is_statement, cast, copy, text);
    text.extend(parts[2].bytes());
}

/// Just inside a function's opening brace.
fn entry(tree: &Tree, text: &[u8], statement: &str) -> Option<Wrap> {
    let body = &tree[tree.body()?];
    let declares_labels = tree.tokens_in(body.span).get(1).is_some_and(|token| &text[token.range()] == b"__label__");
    (body.written && !body.enclosed && !declares_labels).then(|| Wrap::at(body.span.start + 1, statement))
}

/// A step is a function's entry, a turn of a loop, or a `goto`.
fn step_counters(tree: &Tree, number: usize, text: &[u8]) -> Vec<Wrap> {
    let counter = |id| {
        let node: &crate::syntax::Node = &tree[id];
        let condition = tree.child_in(id, Role::Condition).map(|condition| &tree[condition]);
        match node.kind {
            _ if node.enclosed => None,
            Kind::Goto(_) => {
                takes_prefix(tree, id).then(|| Wrap::at(node.span.start, "if (__MUTMAKE_STEP, 0) ; else "))
            }
            _ if !node.kind.is_loop() => None,
            // The head comes from a macro, or a pragma wants it as it is.
            _ if !node.written
                || node.follows_pragma
                || condition.is_some_and(|condition| !condition.whole || condition.enclosed) =>
            {
                let body = &tree[tree.child_in(id, Role::Statement)?];
                (body.kind == Kind::Block && body.written && !body.enclosed)
                    .then(|| Wrap::at(body.span.start + 1, "__MUTMAKE_STEP;"))
            }
            _ => match condition {
                Some(condition) => Some(Wrap::at(condition.span.start, "__MUTMAKE_STEP, ")),
                None => Some(Wrap::at(for_separators(tree.tokens_in(node.span), text)?[1].start, "__MUTMAKE_STEP, 1")),
            },
        }
    };
    entry(tree, text, &format!("__MUTMAKE_ENTER({number});"))
        .into_iter()
        .chain(tree.ids().filter_map(counter))
        .collect()
}
