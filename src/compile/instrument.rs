//! Writes the instrumented sources: step counters, coverage probes and mutant schemata.
//!
//! All of them only *insert* text, and keep `__LINE__` as it was.

use super::builder::{Flavour, Variant};
use super::bypass::bypasses;
use super::control::slot_of;
use super::infection::{Infection, Observers};
use super::java;
use super::labels::Relabelling;
use super::placement::{Host, Probe, cast_against_narrowing};
use super::steps::{inside, step_counters};
use super::wrap::{Wrap, render};
use crate::model::{Edit, apply_edits};
use crate::mutate::Impact;
use crate::mutate::Row;
use crate::syntax::Kind;
use crate::syntax::{SourceFile, Tree};
use std::collections::BTreeMap;
use std::collections::BTreeSet;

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
            numbered
                .filter(|(tree, _)| !tree.is_java())
                .flat_map(|(tree, number)| step_counters(tree, number, &file.text))
                .collect()
        };
        Instrumenter { files, rows, steps: files.iter().map(&mut of_file).collect() }
    }

    /// In the order of the flags that a counted run sets as it enters them.
    pub fn declarations(&self) -> impl Iterator<Item = &'a Tree> + use<'a> {
        self.files.iter().flat_map(|file| &file.declarations)
    }

    /// For each of those flags, the file and the offset of the `{` behind which it is set, if it is set at all.
    /// A `constexpr` function has none, since the compiler can enter it too.
    pub fn entries(&self) -> Vec<Option<(&'a bstr::BString, u32)>> {
        let of_file = |file: &'a SourceFile| {
            let brace = |tree: &Tree| {
                let body = tree.body().filter(|&body| !tree.is_in_constexpr(body))?;
                inside(tree, body, &file.text, "").map(|_| tree[body].span.start)
            };
            file.declarations.iter().map(move |tree| Some((&file.path, brace(tree)?)))
        };
        self.files.iter().flat_map(of_file).collect()
    }

    /// Whether the schemata holds the row's own text. Only then does its outline show the mutant.
    pub fn is_copied(&self, row: usize) -> bool {
        let (tree, row) = (self.tree(&self.rows[row]), &self.rows[row]);
        // What a library may call stays in the schemata when a mutant deletes it.
        let is_called_back = |id| matches!(tree[id].kind, Kind::Lambda | Kind::Class | Kind::OtherExpression);
        if tree.is_java() { !tree.subtree(row.node).any(is_called_back) } else { Relabelling::of(tree, row).is_none() }
    }

    /// The rows that can be switched on at run time.
    pub fn switchable(&self) -> Vec<usize> {
        let has_host = |&row: &usize| match self.is_java() {
            true => java::Host::of(&self.files[self.rows[row].file], &self.rows[row]).is_some(),
            false => self.host(row).is_some(),
        };
        (0..self.rows.len()).filter(has_host).collect()
    }

    /// Nothing unless the sources are Java, whose messages name physical lines in any form of the schemata.
    pub fn blamed_in_java(&self, rows: &[usize], messages: &str) -> Option<BTreeSet<usize>> {
        self.is_java().then(|| java::blamed_rows(self.files, self.rows, rows, messages))
    }

    fn is_java(&self) -> bool {
        self.files.first().is_some_and(|file| crate::model::is_java(&file.path))
    }

    /// One mutant as a person would have typed it.
    pub fn plain(&self, row: usize, flavour: Flavour) -> Variant {
        let row = &self.rows[row];
        let changed = self.files.iter().enumerate().filter(|&(file, _)| edits_in(row, file).next().is_some());
        let files = changed.map(|(index, file)| (file.path.clone(), render(&file.text, &[], edits_in(row, index))));
        Variant { files: files.collect(), flavour, ..Variant::default() }
    }

    /// One mutant for valgrind. No sanitizer of C sees a function fall off its end, so there it leaves an undefined value.
    pub fn debuggable(&self, row: usize) -> Variant {
        let ending = |tree: &Tree| {
            let body = &tree[tree.body()?];
            (tree.owes_value(Tree::ROOT)
                && !tree.is_in_constexpr(Tree::ROOT)
                && tree.name != "main"
                && body.written
                && !body.enclosed)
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
        if self.is_java() {
            let (wraps, probe_of, probes) = java::probed(self.files, self.rows, with_observers);
            let infection = |row: &Row| match row.impact {
                _ if row.affected.is_some() => Infection::Unbounded,
                Impact::Certain | Impact::Deletion if with_observers => Infection::Certain,
                _ => Infection::Unknown,
            };
            let variant = Variant { flavour: Flavour::Probed, ..self.variant(&wraps, None) };
            return Probed { variant, probes, probe_of, infection_of: self.rows.iter().map(infection).collect() };
        }
        let mut numbers: BTreeMap<Vec<(usize, usize, Probe)>, usize> = BTreeMap::new();
        let mut number = |row: &Row| {
            let next = numbers.len();
            Some(*numbers.entry(self.places_reaching(row)?).or_insert(next))
        };
        let probe_of = self.rows.iter().map(&mut number).collect();
        let mut wraps = vec![Vec::new(); self.files.len()];
        for (places, &number) in &numbers {
            for &(file, tree, place) in places {
                wraps[file].extend(probe(&self.files[file].declarations[tree], &self.files[file].text, place, number));
            }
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
        if self.is_java() {
            return self.variant(&java::schemata(self.files, self.rows, rows), None);
        }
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
            let hosts = hosts.iter().map(|((.., host), rows)| (host.span(tree), rows[0], rows[rows.len() - 1]));
            wraps[file].extend(bypasses(tree, text, &self.steps[file], &Vec::from_iter(hosts)));
        }
        for (&(file, tree, host), rows) in &hosted {
            let tree = &self.files[file].declarations[tree];
            let node = &tree[host.node()];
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
                let text = if let Some(relabelling) = Relabelling::of(tree, &self.rows[row]) {
                    relabelling.copy(tree, &self.files[file].text, &self.rows[row], !marked)
                } else if deletes_it {
                    b"__mutmake_deleted".to_vec()
                } else {
                    apply_edits(&self.files[file].text, node.span, [edit])
                };
                [line(Some(row)).into_bytes(), text].concat()
            };
            wraps[file].push(switch(tree, host, rows, &copy, &line(None)));
        }
        Variant { by_line: marked, ..self.variant(&wraps, None) }
    }

    /// Passing any of them reaches the row. Nothing if every run does.
    fn places_reaching(&self, row: &Row) -> Option<Vec<(usize, usize, Probe)>> {
        let Some(affected) = &row.affected else {
            return Some(vec![(row.file, row.tree, Probe::of(self.tree(row), row)?)]);
        };
        let entry = |&(file, tree): &(usize, usize)| {
            Some((file, tree, Probe::of_function(&self.files[file].declarations[tree])?))
        };
        affected.iter().map(entry).collect::<Option<Vec<_>>>().filter(|places| !places.is_empty())
    }

    fn tree(&self, row: &Row) -> &'a Tree {
        &self.files[row.file].declarations[row.tree]
    }

    fn host(&self, row: usize) -> Option<Host> {
        Host::of(self.tree(&self.rows[row]), &self.rows[row])
    }

    fn variant(&self, wraps: &[Vec<Wrap>], mutant: Option<&Row>) -> Variant {
        let edit_in = |file| mutant.into_iter().flat_map(move |row| edits_in(row, file));
        let files = self
            .files
            .iter()
            .zip(wraps)
            .enumerate()
            .map(|(index, (file, wraps))| (file.path.clone(), render(&file.text, wraps, edit_in(index))));
        Variant { files: files.collect(), flavour: Flavour::Instrumented, ..Variant::default() }
    }
}

fn edits_in(row: &Row, file: usize) -> impl Iterator<Item = &Edit> {
    row.edits().filter(move |&(own, _)| own == file).map(|(_, edit)| edit)
}

/// What gives an expression's truth. A C++ class can have an `operator!` of its own.
fn truth(tree: &Tree) -> &'static str {
    if tree.is_cpp() { "static_cast<bool>" } else { "!!" }
}

fn probe(tree: &Tree, text: &[u8], place: Probe, number: usize) -> Option<Wrap> {
    let hit = format!("__MUTMAKE_HIT({number})");
    Some(match place {
        Probe::Entry(block) => inside(tree, block, text, &format!("{hit};"))?,
        Probe::Statement(id) => Wrap::around(tree[id].span, format!("if ({hit}, 0) ; else "), ""),
        Probe::Expression(id) => {
            let cast = cast_against_narrowing(&tree[id]).unwrap_or_default();
            Wrap::around(tree[id].span, format!("{cast}({hit}, "), ")")
        }
        // Probing the branches themselves could change their types.
        Probe::Branch(id, taken) => Wrap::around(
            tree[id].span,
            format!("__mutmake_hit_if({number}, {}, {}(", u8::from(taken), truth(tree)),
            "))",
        ),
    })
}

/// Runs the active row's copy if it is one of `rows`, and else the original, which stays in place.
fn switch(tree: &Tree, host: Host, rows: &[usize], copy: &dyn Fn(usize) -> Vec<u8>, line: &str) -> Wrap {
    let cast = &match host {
        Host::Truth(_) => truth(tree).into(),
        Host::Effect(_) => "(void)".into(),
        Host::Value(id) => cast_against_narrowing(&tree[id]).unwrap_or_default(),
        Host::Statement(_) | Host::Inside(_) => String::new(),
    };
    let is_statement = matches!(host, Host::Statement(_) | Host::Inside(_));
    let is_among = |run: &[usize]| format!("__mutmake_on - {}u < {}u", slot_of(run[0]), run.len());
    let is_on = rows.chunk_by(|a, b| a + 1 == *b).map(is_among).collect::<Vec<_>>().join(" || ");
    let mut text = Vec::new();
    text.extend(if is_statement { format!("if ({is_on}) ") } else { format!("(({is_on}) ? ") }.bytes());
    choose(rows, is_statement, cast, copy, &mut text);
    let (opening, closing) = match host {
        Host::Statement(_) => (format!(" else {line}"), ""),
        Host::Inside(_) => (format!(" else {{{line}"), "}"),
        _ => (format!(" : {cast}({line}"), "))"),
    };
    text.extend(opening.bytes());
    Wrap::around(host.span(tree), text, closing)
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
