//! The mutation operators: typed trees in, byte edits out.

mod admissible;
mod binary;
mod change;
mod class;
mod concurrency;
mod constant;
mod cpp;
mod identity;
mod java;
mod site;
mod statement;
mod unary;
pub mod users;

pub use change::{Impact, line_breaks, on_one_line};
pub use java::is_narrowed_constant;

use crate::digest::Digest;
use crate::model::{Edit, Language, Mutant, Operator, Span, UsersOperator, apply_edits};
use crate::syntax::{Flow, Kind, NodeId, SourceFile, Tree};
use crate::text;
use crate::wording::shortened;
use bstr::ByteSlice;
use change::Change;
use class::{Program, Revision};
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
    /// Its edits other than `edit`, each with its file's position.
    pub further_edits: Vec<(usize, Edit)>,
    /// For a mutant that revises a class: the functions that it affects, by file and declaration.
    pub affected: Option<Vec<(usize, usize)>>,
    /// Whether it builds hangs on Java's rules of flow, which only javac knows in full.
    pub is_doubtful: bool,
    /// It has turned out not to build.
    pub is_refused: bool,
}

impl Row {
    /// Each with its file's position, in no order.
    pub fn edits(&self) -> impl Iterator<Item = (usize, &Edit)> {
        [(self.file, &self.edit)].into_iter().chain(self.further_edits.iter().map(|(file, edit)| (*file, edit)))
    }

    /// Whether it changes anything but the one body of its own function.
    pub fn changes_declarations(&self, files: &[SourceFile]) -> bool {
        self.affected.is_some() || !files[self.file].declarations[self.tree].is_in_body(self.edit.span)
    }
}

pub fn catalogue(files: &[SourceFile], users_operators: &[UsersOperator]) -> Catalogue {
    let flows = Vec::from_iter(files.iter().map(|file| Vec::from_iter(file.declarations.iter().map(Flow::of))));
    let program = Program::new(files, &flows);
    let patterns = users::Patterns::new(users_operators, program.is_java);
    let threads = concurrency::Survey::of(&program, &flows);
    let mut cataloguer = Cataloguer::new(files);
    for (file_index, file) in files.iter().enumerate() {
        for (tree_index, (tree, flow)) in file.declarations.iter().zip(&flows[file_index]).enumerate() {
            let sites = tree.ids().map(|id| Site { text: &file.text, tree, flow, id }).filter(|site| site.whole);
            let of_site = |site| changes(site, file_index, &program, &patterns).into_iter().map(move |it| (site, it));
            let mut proposed: Vec<(Site, Change)> = sites.flat_map(of_site).collect();
            proposed.extend(concurrency::changes(&threads, (file_index, tree_index)));
            proposed.retain(|(site, change)| admissible::is_admissible(*site, change, &file.declarations));
            proposed.sort_by_key(|(site, change)| change.shown.unwrap_or(site.span).start);
            for (site, change) in proposed {
                cataloguer.add_change((file_index, tree_index), site, &change);
            }
        }
    }
    // These come last, so that no slot of the schemata depends on how classes are used elsewhere.
    for revision in class::revisions(&program).into_iter().chain(concurrency::revisions(&threads)) {
        cataloguer.add_revision(revision);
    }
    cataloguer.catalogue
}

fn changes(site: Site, file: usize, program: &Program, patterns: &users::Patterns) -> Vec<Change> {
    let mut changes = Vec::new();
    if site.is_statement() {
        statement::propose(site, &mut changes);
    } else if !matches!(site.kind, Kind::Enumerator(_)) {
        binary::propose(site, &mut changes);
        unary::propose(site, &mut changes);
        constant::propose(site, &mut changes);
    }
    if site.tree.language != Language::C {
        class::propose(site, file, program, &mut changes);
    }
    if site.tree.is_cpp() {
        changes = changes.into_iter().filter_map(|change| cpp::admitted(site, change, &program.entities)).collect();
    }
    if site.tree.is_java() {
        changes.retain(|change| java::is_admitted(site, change));
    }
    patterns.propose(site, &mut changes);
    changes
}

/// Names mutants, and gives those with the same text one row.
struct Cataloguer<'a> {
    files: &'a [SourceFile],
    /// For each file.
    line_starts: Vec<Vec<usize>>,
    declarations: Vec<Vec<Digest>>,
    ids: HashSet<String>,
    row_of: HashMap<Digest, usize>,
    catalogue: Catalogue,
}

impl<'a> Cataloguer<'a> {
    fn new(files: &'a [SourceFile]) -> Cataloguer<'a> {
        let mut seen = HashSet::new();
        let mut name = |file: &SourceFile, tree: &Tree| {
            let mut declaration = identity::of_declaration(&file.path, &file.text, tree);
            while !seen.insert(declaration) {
                declaration = identity::of_repeat(declaration);
            }
            declaration
        };
        let declarations =
            files.iter().map(|file| file.declarations.iter().map(|tree| name(file, tree)).collect()).collect();
        let line_starts =
            |file: &SourceFile| [0].into_iter().chain(file.text.find_iter("\n").map(|at| at + 1)).collect();
        let (ids, row_of, catalogue) = Default::default();
        Cataloguer { files, line_starts: files.iter().map(line_starts).collect(), declarations, ids, row_of, catalogue }
    }

    fn add_change(&mut self, (file, tree): (usize, usize), site: Site, change: &Change) -> Option<()> {
        let edit = change.edit(site)?;
        let Change { retypes, impact, .. } = *change;
        let key = self.key((file, tree), &edit)?;
        let (is_doubtful, is_refused) = (site.tree.is_java() && java::is_doubtful(site, change), false);
        let (further_edits, affected) = (Vec::new(), None);
        let row = Row {
            key,
            file,
            tree,
            node: site.id,
            edit,
            retypes,
            impact,
            further_edits,
            affected,
            is_doubtful,
            is_refused,
        };
        self.add(change.operator, change.shown.unwrap_or(site.span), row)
    }

    fn add_revision(&mut self, revision: Revision) -> Option<()> {
        let keys: Vec<Digest> =
            revision.edits.iter().map(|(home, edit)| self.key(*home, edit)).collect::<Option<_>>()?;
        let mut edits = revision.edits.into_iter();
        let ((file, tree), edit) = edits.next()?;
        let row = Row {
            key: identity::of_several(&keys),
            file,
            tree,
            node: Tree::ROOT,
            edit,
            retypes: false,
            impact: Impact::Unknown,
            further_edits: edits.map(|((file, _), edit)| (file, edit)).collect(),
            affected: Some(revision.affected),
            is_doubtful: true,
            is_refused: false,
        };
        self.add(revision.operator, revision.shown, row)
    }

    fn key(&self, (file, tree): (usize, usize), edit: &Edit) -> Option<Digest> {
        let source = &self.files[file];
        identity::of_text(self.declarations[file][tree], &source.text, &source.declarations[tree], edit)
    }

    /// `shown` is the code that the results give as the original.
    fn add(&mut self, operator: Operator, shown: Span, row: Row) -> Option<()> {
        let id = Some(identity::id(operator, row.key)).filter(|id| self.ids.insert(id.clone()))?;
        let (file, line_starts) = (&self.files[row.file], &self.line_starts[row.file]);
        let tree = &file.declarations[row.tree];
        let line = line_starts.partition_point(|&start| start <= shown.start as usize);
        let before = &file.text[line_starts[line - 1]..shown.start as usize];
        let mut edits = Vec::from_iter(row.edits());
        edits.sort_by_key(|&(file, edit)| (file != row.file, file, edit.span));
        let is_shown = |&&(file, edit): &&(usize, &Edit)| file == row.file && shown.contains(edit.span);
        let in_function = matches!(tree[Tree::ROOT].kind, Kind::Function { .. });
        self.catalogue.mutants.push(Mutant {
            id,
            operator,
            file: file.path.clone(),
            line: line as u32,
            column: text::decode(before.strip_prefix(text::BOM).unwrap_or(before)).chars().count() as u32 + 1,
            function: if in_function { tree.name.clone() } else { String::new() },
            original: excerpt(tree, &file.text[shown.range()]),
            replacement: excerpt(tree, &apply_edits(&file.text, shown, edits.iter().filter(is_shown).map(|it| it.1))),
            edits: edits.iter().map(|&(file, edit)| (self.files[file].path.clone(), edit.clone())).collect(),
            row: *self.row_of.entry(row.key).or_insert(self.catalogue.rows.len()),
        });
        let is_opaque = |row: &Row| row.impact == Impact::Unknown;
        match self.catalogue.rows.get_mut(self.row_of[&row.key]) {
            None => self.catalogue.rows.push(row),
            // A user's operator must not blur what is known of a built-in one's mutant.
            Some(first) if is_opaque(first) && first.affected.is_none() && !is_opaque(&row) => *first = row,
            Some(_) => {}
        }
        Some(())
    }
}

/// Code as the results show it: on one line, and cut short if it is long.
fn excerpt(tree: &Tree, code: &[u8]) -> String {
    shortened(&text::decode(&on_one_line(tree.language.max(Language::Cpp), code)), 300)
}
