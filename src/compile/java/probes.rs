//! Puts probes of coverage into Java.

use super::switches::{HOOKS, Host, with_labels};
use crate::compile::Wrap;
use crate::model::Language;
use crate::mutate::{Row, on_one_line};
use crate::syntax::{BinaryOp, Kind, NodeId, Role, SourceFile, Tree};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Probe {
    Inside(NodeId),
    Before(NodeId),
    /// Of an expression that its statement need not evaluate.
    At(Host),
}

/// For each file the probes, for each row its number unless every run reaches it, and how many numbers there are.
/// Only with `is_fine` do they go into statements, which makes methods grow.
pub fn probed(files: &[SourceFile], rows: &[Row], is_fine: bool) -> (Vec<Vec<Wrap>>, Vec<Option<usize>>, usize) {
    let entry = |&(file, tree): &(usize, usize)| Some((file, tree, Probe::of_method(&files[file].declarations[tree])?));
    let places = |row: &Row| match &row.affected {
        Some(affected) => affected.iter().map(entry).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()),
        None if is_fine => Some(vec![(row.file, row.tree, Probe::of(&files[row.file], row)?)]),
        None => Some(vec![
            entry(&(row.file, row.tree)).filter(|_| !has_constructor_call(&files[row.file].declarations[row.tree]))?,
        ]),
    };
    let mut numbers = BTreeMap::new();
    let mut number = |row: &Row| {
        let next = numbers.len();
        Some(*numbers.entry(places(row)?).or_insert(next))
    };
    let (probe_of, mut wraps) = (rows.iter().map(&mut number).collect(), vec![Vec::new(); files.len()]);
    let mut all =
        Vec::from_iter(numbers.iter().flat_map(|(places, &number)| places.iter().map(move |it| (*it, number))));
    all.sort_by_key(|&((.., probe), _)| if let Probe::At(host) = probe { Some(host.node()) } else { None });
    for ((file, tree, probe), number) in all {
        wraps[file].push(probe.wrap(&files[file].declarations[tree], &files[file].text, number));
    }
    (wraps, probe_of, numbers.len())
}

fn has_constructor_call(tree: &Tree) -> bool {
    tree.ids().any(|id| tree[id].kind == Kind::OtherStatement)
}

impl Probe {
    fn of_method(tree: &Tree) -> Option<Probe> {
        tree.body().map(Probe::Inside)
    }

    fn of(file: &SourceFile, row: &Row) -> Option<Probe> {
        let tree = &file.declarations[row.tree];
        let takes_one = |&id: &NodeId| {
            let is_part = matches!(tree[id].kind, Kind::Case | Kind::Default | Kind::Catch | Kind::OtherStatement);
            tree[id].is_statement() && !is_part && tree.parent(id).is_some_and(|it| it.kind != Kind::Switch)
        };
        // A constant is copied to its uses, which need not come after it in a run.
        let mut statements = tree.ancestors(row.node).filter(takes_one);
        let statement = match tree.constant_around(row.node).map(|it| tree[it].role) {
            Some(Role::StaticInitialiser) => statements.last(),
            _ => statements.next(),
        };
        let may_be_passed = |id: NodeId| {
            let is_first = tree.parent(id).is_some_and(|it| it.children[0] == id);
            tree[id].role == Role::Clause
                || tree.parent(id).is_some_and(|parent| match parent.kind {
                    Kind::Binary(BinaryOp::And | BinaryOp::Or) | Kind::Conditional | Kind::Assert | Kind::DoWhile => {
                        !is_first
                    }
                    Kind::Lambda | Kind::Case | Kind::Default | Kind::Class | Kind::OtherStatement => true,
                    _ => false,
                })
        };
        let is_apart =
            statement.is_none_or(|top| tree.ancestors(row.node).take_while(|&it| it != top).any(may_be_passed));
        match Host::of(file, row).filter(|host| is_apart && !matches!(host, Host::Statement(_))) {
            Some(host) => Some(Probe::At(host)),
            None if tree.ancestors(row.node).any(|it| tree[it].kind == Kind::OtherStatement) => None,
            None => {
                statement.map(|id| if tree[id].kind == Kind::Block { Probe::Inside(id) } else { Probe::Before(id) })
            }
        }
    }

    fn wrap(self, tree: &Tree, text: &[u8], number: usize) -> Wrap {
        let hit = format!("{HOOKS}.hit({number})");
        match self {
            Probe::Inside(block) => {
                let call =
                    tree[block].children.first().map(|&it| &tree[it]).filter(|it| it.kind == Kind::OtherStatement);
                Wrap::at(call.map_or(tree[block].span.start + 1, |it| it.span.end), &format!("{hit};"))
            }
            Probe::Before(id) => {
                let (span, mut above) = (with_labels(tree, id), tree.ancestors(id).skip(1).map(|it| &tree[it].kind));
                let before = tree.tokens_in(crate::model::Span::new(0, span.start)).last().map(|it| &text[it.range()]);
                let holder = above.find(|kind| !matches!(kind, Kind::Label(_)));
                match matches!(holder, Some(Kind::Block | Kind::Case | Kind::Default)) && before != Some(b"->") {
                    true => Wrap::at(span.start, &format!("{hit};")),
                    false => Wrap::around(span, format!("{{ {hit}; "), " }"),
                }
            }
            Probe::At(host) => {
                let copy = on_one_line(Language::Java, &text[tree[host.node()].span.range()]);
                host.wrap(tree, &hit, &[b"(", &copy[..], b")"].concat())
            }
        }
    }
}
