//! Puts mutants of `case` labels into the schemata. The labels stay, and the value that they are compared with changes.
//!
//! A small `switch` with the mutant's labels gives the value that leads to the same statement among the original's.
//! It also makes the compiler refuse what it would refuse in the plain mutant, such as two equal labels.

use crate::model::apply_edits;
use crate::mutate::Row;
use crate::syntax::{Class, Kind, NodeId, Role, Storage, Tree};

/// Each mutant repeats all the labels.
const MOST_LABELS: usize = 128;

pub struct Relabelling {
    pub selector: NodeId,
    label: NodeId,
    /// Of that label, and of the others.
    value: i128,
    others: Vec<i128>,
}

impl Relabelling {
    /// Nothing unless the row changes one label, which would mean the same at the head of its `switch`.
    pub fn of(tree: &Tree, row: &Row) -> Option<Relabelling> {
        let label = tree.constant_around(row.node).filter(|&id| tree[id].role == Role::CaseLabel)?;
        let switch =
            tree.switch_of(label).filter(|&id| !tree.has_directive_in(tree[id].span) && !tree.may_be_folded(id))?;
        let selector = tree.child_in(switch, Role::Selector)?;
        let class = tree[selector].used_as.class;
        let is_a_number = matches!(class, Class::Integer { bits: ..=64, .. }) || class == Class::Enum && !tree.is_cpp();
        let is_plain = |id: NodeId| tree[id].whole && !tree[id].enclosed;
        let declares_names =
            tree.subtree(switch).any(|id| matches!(tree[id].kind, Kind::Enum | Kind::OtherDeclaration));
        let names_a_variable =
            tree.subtree(label).any(|id| matches!(tree[id].kind, Kind::Name(it) if it.storage != Storage::None));
        let fits = is_a_number && is_plain(selector) && is_plain(label) && tree[label].span.contains(row.edit.span);
        (fits && tree[switch].written && !declares_names && !names_a_variable).then_some(())?;
        let mut others = Vec::new();
        for case in tree.labels_of(switch).filter(|&id| tree[id].kind == Kind::Case) {
            // A range has two.
            let ends = Vec::from_iter(tree[case].children.iter().filter(|&&id| tree[id].role == Role::CaseLabel));
            let [&own] = ends[..] else { return None };
            others.extend(Some(tree[own].integer()?).filter(|_| own != label));
        }
        (others.len() < MOST_LABELS).then_some(Relabelling { selector, label, value: tree[label].integer()?, others })
    }

    /// What stands for the selector. Without `keeps_lines`, line numbers are physical.
    pub fn copy(&self, tree: &Tree, text: &[u8], row: &Row, keeps_lines: bool) -> Vec<u8> {
        let converted = |value: i128| format!("(__typeof__(__mutmake_case)){}ULL", value as u64);
        let is_free = |free: &u32| self.others.iter().chain([&self.value]).all(|&label| label as u32 != *free);
        let (own, free) = (converted(self.value), (0..).find(is_free).unwrap_or_default());
        let others = String::from_iter(self.others.iter().map(|&value| format!("case {}: ", converted(value))));
        let line = if keeps_lines { format!("\n#line {}\n", tree[self.label].line) } else { String::new() };
        [
            format!("__extension__({{ {} __mutmake_case = +(", if tree.is_cpp() { "auto" } else { "__auto_type" })
                .as_bytes(),
            &text[tree[self.selector].span.range()],
            format!("); switch (__mutmake_case) {{ {others}break; {line}case ").as_bytes(),
            &apply_edits(text, tree[self.label].span, [&row.edit]),
            format!(": __mutmake_case = {own}; break; default: __mutmake_case = {free}; }} __mutmake_case; }})")
                .as_bytes(),
        ]
        .concat()
    }
}
