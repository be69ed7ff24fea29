//! Where the stages differ for Java: reading it, asking javac about doubtful mutants, and comparing bytecode.

use super::bench::Bench;
use super::equivalence::Code;
use super::sources::does_not_build;
use super::stages;
use crate::compile::java::{Javac, Jdk, Project};
use crate::compile::{Builder, Flavour, Instrumenter};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Name;
use crate::model::{Operator, Span};
use crate::mutate::{Catalogue, Row};
use crate::syntax::{SourceFile, Tree};
use bstr::BString;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// `own` are all of the subject's files, and `tests` those of each suite.
pub fn read<'a>(
    bench: &'a Bench<'a>,
    jdk: &'a Jdk,
    mutated: &[BString],
    own: &[BString],
    tests: &[Vec<BString>],
) -> Result<(Builder<'a>, Vec<SourceFile>)> {
    let real = |paths: &[BString]| Vec::from_iter(paths.iter().map(|path| bench.real(path)));
    let javac = Javac::new(&bench.compiler, jdk, bench.workshop);
    let project = Project::new(javac, &real(own), &Vec::from_iter(tests.iter().map(|it| real(it))), bench.reference())?;
    let files = project.parse(mutated)?.map_err(|messages| does_not_build(bench, &messages))?;
    if let Err(messages) = &project.original(Project::TASK, 0)?.0 {
        return Err(does_not_build(bench, messages));
    }
    let (units, products, replaced, marked) = Default::default();
    Ok((Builder { compiler: &bench.compiler, units, products, replaced, marked, java: Some(Arc::new(project)) }, files))
}

/// Drops the built-in operators' mutants that javac refuses. A user's own stays, and will be reported as invalid.
pub fn vet(bench: &Bench, project: &Project, files: &[SourceFile], catalogue: &mut Catalogue) -> Result<()> {
    // Only a chosen mutant is ever built by itself, but the schemata has all that fit into it.
    let matters = |operator: &Operator, row: &Row| row.affected.is_none() || bench.subject.operators.contains(operator);
    let mutants = catalogue.mutants.iter().map(|mutant| (mutant, &catalogue.rows[mutant.row]));
    let doubtful = BTreeSet::from_iter(
        mutants.filter(|(it, row)| row.is_doubtful && matters(&it.operator, row)).map(|(it, _)| it.row),
    );
    bench.begin("asking javac about mutants", doubtful.len());
    let instrumenter = Instrumenter::new(files, &catalogue.rows);
    let is_refused = |&index: &usize| {
        let (row, name) = (&catalogue.rows[index], Name::Glance(stages::MUTATE));
        let compiles = match stays_in_its_method(files, row) {
            true => code(project, name, files, row, true)?.is_some(),
            false => project.own_classes(name, &instrumenter.plain(index, Flavour::Plain).files, &[])?.is_ok(),
        };
        bench.advance(1);
        Ok((!compiles).then_some(index))
    };
    let refused: Vec<usize> =
        doubtful.par_iter().map(is_refused).filter_map(Result::transpose).collect::<Result<_>>()?;
    refused.into_iter().for_each(|row| catalogue.rows[row].is_refused = true);
    let Catalogue { mutants, rows } = catalogue;
    mutants.retain(|it| !rows[it.row].is_refused || matches!(it.operator, Operator::Users(_)));
    Ok(())
}

/// By row. javac does not optimise, so only a mutant with the very same instructions is found equivalent.
pub fn compare_code(
    bench: &Bench,
    project: &Project,
    files: &[SourceFile],
    rows: &[Row],
    alive: Vec<usize>,
) -> Result<HashMap<usize, Code>> {
    // A change to another declaration would not show in an excerpt.
    let alive = Vec::from_iter(alive.into_iter().filter(|&row| is_within_its_tree(files, &rows[row])));
    bench.begin("comparing compiled code", alive.len());
    let (name, home) = (Name::Member(stages::EQUIVALENCE), |row: usize| (rows[row].file, rows[row].tree));
    let samples = HashMap::<_, _>::from_iter(alive.iter().map(|&row| (home(row), &rows[row])));
    let original = |(home, row): ((usize, usize), &Row)| Ok((home, code(project, name, files, row, false)?));
    let originals: HashMap<_, _> = samples.into_par_iter().map(original).collect::<Result<_>>()?;
    let compare = |row: usize| {
        let own = code(project, name, files, &rows[row], true).inspect(|_| bench.advance(1))?;
        let other = |own: Digest| Code::Other(Digest::of(&(home(row), own)));
        Ok(own.map(|own| (row, if Some(own) == originals[&home(row)] { Code::Original } else { other(own) })))
    };
    alive.into_par_iter().map(compare).filter_map(Result::transpose).collect()
}

fn root_of(files: &[SourceFile], row: &Row) -> Span {
    files[row.file].declarations[row.tree][Tree::ROOT].span
}

fn is_within_its_tree(files: &[SourceFile], row: &Row) -> bool {
    row.edits().all(|(file, edit)| file == row.file && root_of(files, row).contains(edit.span))
}

/// Or in an initialiser whose value javac copies nowhere.
fn stays_in_its_method(files: &[SourceFile], row: &Row) -> bool {
    let tree = &files[row.file].declarations[row.tree];
    let is_a_value = row.affected.is_none() && !tree[Tree::ROOT].facts.is_constant;
    is_a_value || row.edits().all(|(file, edit)| file == row.file && tree.is_in_body(edit.span))
}

/// Of the row's declaration, with or without its edits.
fn code(project: &Project, name: Name, files: &[SourceFile], row: &Row, is_edited: bool) -> Result<Option<Digest>> {
    let edits = Vec::from_iter(row.edits().map(|(_, edit)| edit).filter(|_| is_edited));
    project.code_around(name, &files[row.file].path, root_of(files, row), &edits)
}
