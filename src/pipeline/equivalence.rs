//! Compares the optimised code of the mutants that nothing kills with the original's.

use super::bench::Bench;
use super::sources::Sources;
use super::stages;
use crate::compile::{Flavour, Instrumenter, Variant, excerpt};
use crate::digest::Digest;
use crate::error::Result;
use crate::manifest::Equivalence;
use crate::model::Mutant;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub enum Code {
    Original,
    Other(Digest),
}

/// What is compiled: a file by its position, and the one function of it that is wanted, if it is not all.
type Extent<'a> = (usize, Option<&'a str>);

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
    let instrumenter = Instrumenter::new(&sources.files, rows);
    let code = |(file, function): Extent, mutant: Option<&Mutant>| {
        let file = &sources.files[file];
        let variant = match (function, mutant) {
            (Some(function), _) => excerpt(file, function, mutant.map(|it| &rows[it.row].edit)),
            (None, Some(mutant)) => instrumenter.plain(mutant.row, Flavour::Optimised),
            (None, None) => Variant::default(),
        };
        sources.builder.optimised_code(stages::EQUIVALENCE, &file.path, variant)
    };
    let wanted = |mutant: &'_ Mutant| {
        let (row, file) = (&rows[mutant.row], &sources.files[rows[mutant.row].file]);
        let tree = &file.declarations[row.tree];
        let is_in_a_body = tree.body().is_some_and(|body| tree[body].span.contains(row.edit.span));
        let is_a_unit = sources.builder.units.iter().any(|unit| unit.path == file.path);
        let by_function = bench.subject.equivalence == Equivalence::Compiler
            && is_in_a_body
            && is_a_unit
            && file.heads.iter().any(|head| head.is_definition && head.name == tree.name);
        (row.file, by_function.then_some(tree.name.as_str()))
    };
    bench.begin("comparing compiled code", alive.len());
    let original = |extent| Ok((extent, code(extent, None)?));
    let extents: BTreeSet<Extent> = alive.values().map(|mutant| wanted(mutant)).collect();
    let mut originals: HashMap<Extent, Option<Digest>> =
        extents.into_par_iter().map(original).collect::<Result<_>>()?;
    // Where an excerpt does not compile, the whole file stands in.
    let failed: BTreeSet<Extent> =
        originals.iter().filter(|(_, code)| code.is_none()).map(|((file, _), _)| (*file, None)).collect();
    originals.extend(failed.into_par_iter().map(original).collect::<Result<Vec<_>>>()?);
    let compare = |(&row, mutant): (&usize, &&Mutant)| {
        let extent = Some(wanted(mutant)).filter(|it| originals[it].is_some()).unwrap_or((rows[row].file, None));
        let own = code(extent, Some(mutant))?;
        bench.advance(1);
        let compared = |own| {
            if Some(own) == originals[&extent] { Code::Original } else { Code::Other(Digest::of(&(extent, own))) }
        };
        Ok(own.map(|own| (row, compared(own))))
    };
    alive.par_iter().map(compare).filter_map(Result::transpose).collect()
}
