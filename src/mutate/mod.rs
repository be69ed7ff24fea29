//! The mutation operators: typed trees in, byte edits out.

mod admissible;
mod binary;
mod change;
mod constant;
mod identity;
mod site;
mod statement;
mod unary;
pub mod users;

pub use change::{Impact, on_one_line};

use crate::digest::Digest;
use crate::model::{Edit, Mutant, UsersOperator, apply_edits};
use crate::syntax::{Flow, Kind, NodeId, SourceFile};
use crate::text;
use crate::wording::shortened;
use bstr::ByteSlice;
use change::Change;
use serde::{Deserialize, Serialize};
use site::Site;
use std::collections::{HashMap, HashSet};

/// The mutants of every operator. Choosing among them comes later, so that it changes no verdict.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub mutants: Vec<Mutant>,
    pub rows: Vec<Row>,
}

/// One mutated text, which several operators may have made.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub key: Digest,
    /// Positions among the source files and among that file's declarations.
    pub file: usize,
    pub tree: usize,
    pub node: NodeId,
    pub edit: Edit,
    /// Whether the changed expression may have another type.
    pub retypes: bool,
    pub impact: Impact,
}

pub fn catalogue(files: &[SourceFile], users_operators: &[UsersOperator]) -> Catalogue {
    let patterns = users::Patterns::new(users_operators);
    let mut catalogue = Catalogue::default();
    let (mut declarations, mut ids, mut row_of) = (HashSet::new(), HashSet::new(), HashMap::new());
    for (file_index, file) in files.iter().enumerate() {
        let line_starts: Vec<usize> = [0].into_iter().chain(file.text.find_iter("\n").map(|at| at + 1)).collect();
        for (tree_index, tree) in file.declarations.iter().enumerate() {
            let mut declaration = identity::of_declaration(&file.path, &file.text, tree);
            while !declarations.insert(declaration) {
                declaration = identity::of_repeat(declaration);
            }
            let flow = Flow::of(tree);
            let sites = tree.ids().map(|id| Site { text: &file.text, tree, flow: &flow, id }).filter(|site| site.whole);
            let mut proposed: Vec<(Site, Change)> =
                sites.flat_map(|site| changes(site, &patterns).into_iter().map(move |change| (site, change))).collect();
            proposed.retain(|(site, change)| admissible::is_admissible(*site, change, &file.declarations));
            proposed.sort_by_key(|(site, _)| site.span.start);
            for (site, change) in proposed {
                let Some(edit) = change.edit(site) else { continue };
                let Some(key) = identity::of_text(declaration, &file.text, tree, &edit) else { continue };
                let id = identity::id(change.operator, key);
                if !ids.insert(id.clone()) {
                    continue;
                }
                let row = *row_of.entry(key).or_insert_with(|| {
                    catalogue.rows.push(Row {
                        key,
                        file: file_index,
                        tree: tree_index,
                        node: site.id,
                        edit: edit.clone(),
                        retypes: change.retypes,
                        impact: change.impact,
                    });
                    catalogue.rows.len() - 1
                });
                let line = line_starts.partition_point(|&start| start <= site.span.start as usize);
                let before = &file.text[line_starts[line - 1]..site.span.start as usize];
                let in_function = matches!(tree.nodes[0].kind, Kind::Function { .. });
                catalogue.mutants.push(Mutant {
                    id,
                    operator: change.operator,
                    file: file.path.clone(),
                    line: line as u32,
                    column: text::decode(before.strip_prefix(text::BOM).unwrap_or(before)).chars().count() as u32 + 1,
                    function: if in_function { tree.name.clone() } else { String::new() },
                    original: excerpt(site.bytes()),
                    replacement: excerpt(&apply_edits(&file.text, site.span, [&edit])),
                    edits: vec![(file.path.clone(), edit)],
                    row,
                });
            }
        }
    }
    catalogue
}

fn changes(site: Site, patterns: &users::Patterns) -> Vec<Change> {
    let mut changes = Vec::new();
    if site.is_statement() {
        statement::propose(site, &mut changes);
    } else if !matches!(site.kind, Kind::Enumerator(_)) {
        binary::propose(site, &mut changes);
        unary::propose(site, &mut changes);
        constant::propose(site, &mut changes);
    }
    patterns.propose(site, &mut changes);
    changes
}

/// Code as the results show it: on one line, and cut short if it is long.
fn excerpt(code: &[u8]) -> String {
    shortened(&text::decode(&on_one_line(code)), 300)
}
