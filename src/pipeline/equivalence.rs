//! Compares the optimised code of the mutants that nothing kills with the original's.

use super::bench::Bench;
use super::sources::Sources;
use super::stages;
use crate::compile::{Flavour, Instrumenter, Unit, Variant, cpp_excerpt, excerpt};
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Equivalence;
use crate::model::Mutant;
use crate::mutate::Row;
use crate::syntax::{Emission, Kind, Tree};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub enum Code {
    Original,
    Other(Digest),
}

/// What is compiled to compare a mutant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
enum Extent {
    /// By the positions of its file and its declaration.
    Function(usize, usize),
    /// By its position.
    Unit(usize),
}

struct Comparison<'a> {
    sources: &'a Sources<'a>,
    instrumenter: Instrumenter<'a>,
    by_function: bool,
}

/// By row. A mutant that does not compile this way is left out.
pub fn compare_code(
    bench: &Bench,
    sources: &Sources,
    alive: &BTreeMap<usize, &Mutant>,
) -> Result<HashMap<usize, Code>> {
    if bench.subject.equivalence == Equivalence::Off {
        return Ok(HashMap::new());
    }
    let rows = &sources.catalogue.rows;
    if let Some(project) = &sources.builder.java {
        return super::java::compare_code(bench, project, &sources.files, rows, alive.keys().copied().collect());
    }
    let by_function = bench.subject.equivalence == Equivalence::Compiler;
    let comparison = Comparison { sources, instrumenter: Instrumenter::new(&sources.files, rows), by_function };
    bench.begin("comparing compiled code", alive.len());
    let compile = |extents: BTreeSet<Extent>| -> Result<HashMap<Extent, Option<Digest>>> {
        extents.into_par_iter().map(|extent| Ok((extent, comparison.code(extent, None)?))).collect()
    };
    let mut originals = compile(alive.keys().filter_map(|&row| comparison.function_of(&rows[row])).collect())?;
    // Where an excerpt does not compile, whole files stand in.
    let extents_of = |&row: &usize| {
        let function = comparison.function_of(&rows[row]).filter(|it| originals[it].is_some());
        (row, function.map_or_else(|| comparison.units_of(&rows[row]), |function| vec![function]))
    };
    let extents = Vec::from_iter(alive.keys().map(extents_of));
    originals.extend(compile(
        extents.iter().flat_map(|it| &it.1).filter(|it| !originals.contains_key(it)).copied().collect(),
    )?);
    let compare = |(row, extents): &(usize, Vec<Extent>)| {
        let code = comparison.compare(*row, extents, &originals)?;
        bench.advance(1);
        Ok(code.map(|code| (*row, code)))
    };
    extents.par_iter().map(compare).filter_map(Result::transpose).collect()
}

impl Comparison<'_> {
    /// It stops at the first difference. What is left uncompared makes the mutant no other's duplicate.
    fn compare(
        &self,
        row: usize,
        extents: &[Extent],
        originals: &HashMap<Extent, Option<Digest>>,
    ) -> Result<Option<Code>> {
        for (index, &extent) in extents.iter().enumerate() {
            let Some(own) = self.code(extent, Some(row))? else { return Ok(None) };
            if Some(own) != originals[&extent] {
                let uncompared = (index + 1 < extents.len()).then_some(row);
                return Ok(Some(Code::Other(Digest::of(&(extent, own, uncompared)))));
            }
        }
        Ok((!extents.is_empty()).then_some(Code::Original))
    }

    /// Nothing unless its function can be compiled by itself.
    fn function_of(&self, row: &Row) -> Option<Extent> {
        let file = &self.sources.files[row.file];
        let tree = &file.declarations[row.tree];
        let stands_alone = match tree.is_cpp() {
            true => {
                let is_initialiser = tree.ancestors(row.node).any(|id| tree[id].kind == Kind::MemberInitialiser);
                let root = &tree[Tree::ROOT];
                root.whole
                    && root.facts.emission != Emission::Entangled
                    && (is_initialiser || !row.changes_declarations(&self.sources.files))
            }
            false => {
                tree.is_in_body(row.edit.span)
                    && self.sources.builder.units.iter().any(|unit| unit.path == file.path)
                    && file.heads.iter().any(|head| head.is_definition && head.name == tree.name)
            }
        };
        (self.by_function && stands_alone).then_some(Extent::Function(row.file, row.tree))
    }

    fn units_of(&self, row: &Row) -> Vec<Extent> {
        let Sources { files, builder, .. } = self.sources;
        let is_changed = |unit: &Unit| row.edits().any(|(file, _)| unit.project_files.contains(&files[file].path));
        let mut units = Vec::from_iter((0..builder.units.len()).filter(|&unit| is_changed(&builder.units[unit])));
        units.sort_by_key(|&unit| self.cost_of(&builder.units[unit]));
        units.into_iter().map(Extent::Unit).collect()
    }

    /// A mutated file can be cut down, and a test's framework takes long to compile.
    fn cost_of(&self, unit: &Unit) -> (bool, bool) {
        (self.sources.files.iter().all(|file| file.path != unit.path), !unit.frameworks.is_empty())
    }

    fn code(&self, extent: Extent, row: Option<usize>) -> Result<Option<Digest>> {
        let Sources { files, builder, catalogue, .. } = self.sources;
        let edit = row.map(|row| &catalogue.rows[row].edit);
        let whole = || row.map_or_else(Variant::default, |row| self.instrumenter.plain(row, Flavour::Optimised));
        match extent {
            Extent::Unit(unit) => builder.optimised_code(stages::EQUIVALENCE, &builder.units[unit], whole()),
            Extent::Function(file, tree) => {
                let of_unit = |unit| {
                    let variant = match &files[file].declarations[tree] {
                        tree if tree.is_cpp() => cpp_excerpt(files, unit, (file, tree), edit),
                        tree => Some(excerpt(&files[file], &tree.name, edit)),
                    };
                    variant.map_or(Ok(None), |it| builder.optimised_code(stages::EQUIVALENCE, unit, it))
                };
                let codes: Option<Vec<Digest>> =
                    self.witnesses(file).into_iter().map(of_unit).collect::<Result<_>>()?;
                Ok(codes.map(|codes| Digest::of(&codes)))
            }
        }
    }

    /// One unit for each way in which units see a file. A test that includes a source is no version of the program.
    fn witnesses(&self, file: usize) -> Vec<&Unit> {
        let path = &self.sources.files[file].path;
        let mut units = Vec::from_iter(self.sources.builder.units.iter().filter(|it| it.project_files.contains(path)));
        units.sort_by_key(|unit| self.cost_of(unit));
        if units.iter().any(|unit| unit.path == *path) {
            units.retain(|unit| unit.path == *path || unit.frameworks.is_empty());
        }
        let mut seen = BTreeSet::new();
        units.retain(|unit| seen.insert(unit.views.get(path)));
        units
    }
}
