//! The schemata of Java: each mutant is a copy of the smallest code that holds it, behind a test of the active slot.
//!
//! Copies stand on one line, so that all other code stays on its own.

use crate::compile::{Wrap, slot_of};
use crate::model::{Language, Span, apply_edits};
use crate::mutate::{Impact, Row, is_narrowed_constant, on_one_line};
use crate::syntax::{Class, Kind, NodeId, Role, SourceFile, Tree, UnaryOp};
use crate::text::java_line_starts;
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const HOOKS: &str = "mutmake.Hooks";
/// javac says these of a place that may be far from the cause.
const OF_FLOW: [&str; 5] =
    ["might not have been", "might already", "missing return", "unreachable", "completes without"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Host {
    Value(NodeId),
    /// An expression that stands as a statement.
    Effect(NodeId),
    Statement(NodeId),
}

impl Host {
    /// Nothing if the mutant needs a build of its own.
    pub fn of(file: &SourceFile, row: &Row) -> Option<Host> {
        let tree = &file.declarations[row.tree];
        let has = |id: NodeId, is_it: fn(&Kind) -> bool| tree.subtree(id).any(|it| is_it(&tree[it].kind));
        if row.affected.is_some() || row.is_refused || tree.constant_around(row.node).is_some() {
            return None;
        }
        if may_make_a_constant(tree, row.node) {
            return None;
        }
        if row.impact == Impact::Deletion {
            // The variable of a pattern may be in scope after its statement.
            let binds =
                tree.child_in(row.node, Role::Condition).is_some_and(|it| has(it, |kind| *kind == Kind::Pattern));
            return (!binds).then_some(Host::Statement(row.node));
        }
        let is_opaque = row.retypes || row.impact == Impact::Unknown;
        let id = tree
            .ancestors(row.node)
            .find(|&it| !is_opaque || tree[it].is_statement() || tree[it].role == Role::Condition)?;
        let (node, parent) = (&tree[id], tree.parent(id)?);
        let has_effect = matches!(node.kind, Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }));
        let host = match node.kind {
            Kind::Evaluate | Kind::Return | Kind::Synchronized | Kind::Try if matches!(parent.kind, Kind::Label(_)) => {
                return None;
            }
            Kind::Evaluate | Kind::Return => Host::Statement(id),
            Kind::Synchronized | Kind::Try if id == row.node => Host::Statement(id),
            _ if node.is_statement() || must_stay_constant(tree, id) => return None,
            _ if parent.kind == Kind::Evaluate || node.role == Role::Clause => Host::Effect(id),
            // There it may have to be a statement, or an expression.
            _ if has_effect && matches!(parent.kind, Kind::Lambda | Kind::Case | Kind::Default) => return None,
            _ => Host::Value(id),
        };
        let is_unique = has(id, |kind| matches!(kind, Kind::Pattern | Kind::Class | Kind::Lambda));
        let has_a_text_block =
            file.text[node.span.range()].contains_str("\"\"\"") || row.edit.text.contains_str("\"\"\"");
        (node.span.contains(row.edit.span) && !is_unique && !has_a_text_block).then_some(host)
    }

    pub fn node(self) -> NodeId {
        let (Host::Value(id) | Host::Effect(id) | Host::Statement(id)) = self;
        id
    }

    /// Runs `other` in place of the original while the test holds.
    pub(super) fn wrap(self, tree: &Tree, test: &str, other: &[u8]) -> Wrap {
        let (opening, middle, closing) = match self {
            Host::Value(_) => (format!("({test} ? "), " : (", "))"),
            Host::Effect(_) => (format!("{HOOKS}.drop({test} ? "), " : (", "))"),
            Host::Statement(_) => (format!("{{ if ({test}) "), " else ", " }"),
        };
        Wrap::around(with_labels(tree, self.node()), [opening.as_bytes(), other, middle.as_bytes()].concat(), closing)
    }
}

/// A `continue` needs its label right on the loop.
pub(super) fn with_labels(tree: &Tree, id: NodeId) -> Span {
    let labels = tree.ancestors(id).skip(1).take_while(|&it| matches!(tree[it].kind, Kind::Label(_)));
    tree[labels.last().filter(|_| tree[id].is_statement()).unwrap_or(id)].span
}

/// A constant steers javac's analysis of flow, may be narrowed without a cast, and if it is a string is shared.
fn must_stay_constant(tree: &Tree, id: NodeId) -> bool {
    let top = tree.ancestors(id).take_while(|&it| tree[it].facts.is_constant).last();
    let has_a_string = |top: NodeId| tree.subtree(top).any(|it| tree[it].ty.class == Class::Other);
    top.is_some_and(|top| has_a_string(top) || tree.is_tested(top)) || is_narrowed_constant(tree, id)
}

/// A final field with a constant value is copied to where it is used, and no longer initialises its class.
fn may_make_a_constant(tree: &Tree, id: NodeId) -> bool {
    let field = &tree[Tree::ROOT];
    let can_be_one = matches!(field.kind, Kind::Variable { .. }) && field.ty.is_const;
    let folds = |it: NodeId| {
        matches!(tree[it].kind, Kind::Unary(_) | Kind::Binary(_) | Kind::Cast | Kind::Conditional | Kind::Parentheses)
            && tree[it].children.iter().filter(|&&child| !tree[child].facts.is_constant).count() == 1
    };
    can_be_one && tree.ancestors(id).skip(1).take_while(|&it| it != Tree::ROOT).all(folds)
}

/// For each file, what puts these rows into it.
pub fn schemata(files: &[SourceFile], all: &[Row], rows: &[usize]) -> Vec<Vec<Wrap>> {
    let mut hosted: BTreeMap<(usize, usize, NodeId, Host), Vec<usize>> = BTreeMap::new();
    for (&index, row) in rows.iter().map(|index| (index, &all[*index])) {
        if let Some(host) = Host::of(&files[row.file], row) {
            hosted.entry((row.file, row.tree, host.node(), host)).or_default().push(index);
        }
    }
    let mut wraps = vec![Vec::new(); files.len()];
    for ((file, tree, node, host), rows) in hosted {
        let (text, tree) = (&files[file].text, &files[file].declarations[tree]);
        let copy = |row: usize| match all[row].impact {
            Impact::Deletion => Vec::new(),
            _ => on_one_line(Language::Java, &apply_edits(text, tree[node].span, [&all[row].edit])),
        };
        let among = |run: &[usize]| format!("{HOOKS}.among({}, {})", slot_of(run[0]), slot_of(run[run.len() - 1]) + 1);
        let test = Vec::from_iter(rows.chunk_by(|a, b| a + 1 == *b).map(among)).join(" || ");
        wraps[file].push(host.wrap(tree, &test, &choose(&rows, matches!(host, Host::Statement(_)), &copy)));
    }
    wraps
}

fn choose(rows: &[usize], is_statement: bool, copy: &dyn Fn(usize) -> Vec<u8>) -> Vec<u8> {
    let (open, close) = if is_statement { (b"{", b"}") } else { (b"(", b")") };
    let inner = match rows.split_at(rows.len() / 2) {
        ([], [row]) => copy(*row),
        (low, high) => {
            let test = format!("{HOOKS}.below({})", slot_of(high[0]));
            let (test, or) =
                if is_statement { (format!("if ({test}) "), " else ") } else { (format!("{test} ? "), " : ") };
            [test.into_bytes(), choose(low, is_statement, copy), or.into(), choose(high, is_statement, copy)].concat()
        }
    };
    [&open[..], &inner, close].concat()
}

/// Those of `rows` that are most likely to have caused javac's errors in their schemata.
pub fn blamed_rows(files: &[SourceFile], all: &[Row], rows: &[usize], messages: &str) -> BTreeSet<usize> {
    let mut blamed = BTreeSet::new();
    for (index, file) in files.iter().enumerate() {
        let (starts, prefix) = (java_line_starts(&file.text), format!("{}:", file.path));
        let errors = messages.lines().filter_map(|line| line.strip_prefix(&prefix)?.split_once(": "));
        for (line, error) in
            errors.filter_map(|(line, error)| Some((line.parse::<usize>().ok()?.checked_sub(1)?, error)))
        {
            let line =
                Span::new(starts.get(line).copied().unwrap_or(0), starts.get(line + 1).copied().unwrap_or(u32::MAX));
            let is_on_it = |row: usize, id: NodeId| file.declarations[all[row].tree][id].span.overlaps(line);
            let near =
                Vec::from_iter(rows.iter().copied().filter(|&it| all[it].file == index && is_on_it(it, Tree::ROOT)));
            let likely = Vec::from_iter(near.iter().copied().enumerate().filter(|&(position, row)| match error {
                _ if error.contains("too large") => position >= near.len() * 2 / 3,
                _ if OF_FLOW.iter().any(|it| error.contains(it)) => all[row].is_doubtful,
                _ => is_on_it(row, all[row].node) && all[row].impact != Impact::Deletion,
            }));
            blamed.extend(if likely.is_empty() { near } else { likely.into_iter().map(|(_, row)| row).collect() });
        }
    }
    blamed
}
