//! Scan, parse and mutate: from the manifest's globs to the catalogue of mutants.

use super::bench::Bench;
use super::choice::Choice;
use super::stages;
use crate::bounds::SOURCE_BYTES;
use crate::compile::{Builder, Unit};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{PathList, is_header};
use crate::model::{Language, Mutant};
use crate::mutate::{self, Catalogue};
use crate::paths::{as_path, bytes_of, split};
use crate::sandbox::{Access, Place};
use crate::syntax::{self, Parsed, SourceFile};
use crate::toolchain;
use crate::wording::some_of;
use bstr::BString;
use rayon::prelude::*;
use std::collections::BTreeMap;

pub struct Sources<'a> {
    pub builder: Builder<'a>,
    /// Those that are mutated.
    pub files: Vec<SourceFile>,
    pub catalogue: Catalogue,
    pub choice: Choice,
    /// The paths of the known faults.
    pub faults: Vec<BString>,
}

impl<'a> Sources<'a> {
    pub fn read(bench: &'a Bench<'a>) -> Result<Sources<'a>> {
        let (subject, snapshot) = (bench.subject, &bench.make.inputs.snapshot);
        let (sources, support) = (c_files(bench, &subject.sources)?, c_files(bench, &subject.support)?);
        let faults = subject.faults.files_and_folders(snapshot)?;
        let real = |path: &BString| {
            snapshot.find(&snapshot.in_dir(path)).map_or_else(|| path.clone(), |(real, _)| snapshot.shown(&real))
        };
        let mut paths: Vec<BString> = Vec::new();
        for path in sources.iter().chain(&support).filter(|path| !is_header(path)) {
            if paths.iter().all(|other| real(other) != real(path)) {
                paths.push(path.clone());
            }
        }
        if paths.is_empty() {
            return Err(subject
                .sources
                .origin()
                .error("there is no .c file to compile", "name the files that include these headers in `support`"));
        }
        // A file that both lists match is support, so that `sources = ["*.c"]` can go with `support = ["main.c"]`.
        let mut mutated: Vec<BString> = Vec::new();
        for path in sources.iter().map(real).filter(|path| support.iter().all(|other| real(other) != *path)) {
            if !mutated.contains(&path) {
                mutated.push(path);
            }
        }
        if mutated.is_empty() {
            return Err(subject.support.origin().error("every source is in `support` too, so nothing is mutated", ""));
        }
        let scan = |path| {
            bench
                .compiler
                .scan(Name::Survey(&stages::scan(path)), path, &[])?
                .map_err(|messages| does_not_build(bench, &messages))
        };
        let mut units: Vec<Unit> = paths.par_iter().map(scan).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        // A .c file that another includes is no unit of its own.
        let included: Vec<BString> = units
            .iter()
            .flat_map(|unit| unit.project_files.iter().filter(|file| **file != real(&unit.path)))
            .cloned()
            .collect();
        units.retain(|unit| !included.contains(&real(&unit.path)));
        units.iter().try_for_each(|unit| refuse_absolute_includes(bench, unit, &mutated))?;
        let to_parse: Vec<&Unit> =
            units.iter().filter(|unit| mutated.iter().any(|path| unit.project_files.contains(path))).collect();
        stages::declare(
            bench.make,
            subject,
            bench.reference(),
            &paths,
            &to_parse.iter().map(|unit| &unit.path).collect::<Vec<_>>(),
            !faults.is_empty(),
        );
        let parsed: Vec<Parsed> =
            to_parse.par_iter().map(|unit| parse(bench, unit, &mutated)).collect::<Result<_>>()?;
        let files = merge(bench, parsed, &mutated);
        let with_file = |recipe: Recipe, file: &SourceFile| recipe.with(file.path.to_string(), file);
        let recipe =
            files.iter().fold(Recipe::new("mutate", 2).with("`[[operator]]`", &subject.users_operators), with_file);
        let catalogue = bench.make.task(Name::Survey(stages::MUTATE), recipe, || {
            Ok(mutate::catalogue(&files, &subject.users_operators).into())
        })?;
        Ok(Sources {
            builder: Builder { compiler: &bench.compiler, units, replaced: Vec::new() },
            choice: Choice::make(bench, &files, &catalogue, Vec::new())?,
            files,
            catalogue,
            faults,
        })
    }

    /// The mutants that this run is about.
    pub fn chosen(&self) -> impl Iterator<Item = &Mutant> {
        self.choice.chosen(&self.catalogue)
    }

    /// Of a mutated file.
    pub fn position_of(&self, path: &BString) -> usize {
        self.files.iter().position(|file| file.path == *path).expect("mutants change the mutated files")
    }

    /// Each file that a mutant changes, with its text before and after.
    pub fn changed_by<'m>(&'m self, mutant: &'m Mutant) -> impl Iterator<Item = (&'m SourceFile, Vec<u8>)> {
        let files = mutant.files().map(|path| &self.files[self.position_of(path)]);
        files.map(|file| (file, mutant.apply(&file.path, &file.text)))
    }
}

pub fn does_not_build(bench: &Bench, messages: &str) -> Error {
    const MOST_LINES: usize = 40;
    let mut lines: Vec<&str> = messages.lines().take(MOST_LINES).collect();
    lines.extend(messages.lines().nth(MOST_LINES).map(|_| "..."));
    lines.extend(match messages {
        _ if messages.contains("undefined reference to `main'") => {
            Some("help: name the file that has `main` in `support`")
        }
        _ if messages.contains("undefined reference") => {
            Some("help: name the missing file in `support`, or its library in `ldflags`")
        }
        _ if messages.contains("multiple definition of `main'") => {
            Some("help: a subject is one program with one `main`; give each other one a [[subject]] of its own")
        }
        _ if messages.contains("cannot find -l") => {
            Some("help: install the library, or give its folder with -L in `ldflags`")
        }
        _ if messages.contains("No such file") || messages.contains("file not found") => {
            Some("help: a build sees `inputs` only; `cflags` may need an -I")
        }
        _ => None,
    });
    Error::Setup(format!("`{}` does not build:\n{}", bench.subject.name, lines.join("\n")))
}

/// By an absolute path the compiler reads the user's own file, in which no mutant is.
fn refuse_absolute_includes(bench: &Bench, unit: &Unit, mutated: &[BString]) -> Result<()> {
    let real = |path: &BString| bench.subject.dir.join(as_path(path)).canonicalize().ok();
    for included in &unit.system_files {
        let is_it = |path: &&BString| split(path).1 == split(included).1 && real(path) == real(included);
        if let Some(path) = mutated.iter().find(is_it) {
            let problem =
                format!("{} includes {path} by an absolute path, so its mutants would have no effect", unit.path);
            return Err(bench.subject.sources.origin().error(problem, "let a relative `-I` in `cflags` find it"));
        }
    }
    Ok(())
}

fn c_files(bench: &Bench, list: &PathList) -> Result<Vec<BString>> {
    let inputs = bench.make.inputs;
    let files = list.files(&inputs.snapshot)?;
    if let Some(other) = files.iter().find(|file| Language::of(file).is_none() && !is_header(file)) {
        return Err(list.origin().error(format!("{other} is not C or C++"), "mutmake reads their sources and headers"));
    }
    files.iter().try_for_each(|file| SOURCE_BYTES.check(inputs.size(file), file))?;
    Ok(files)
}

fn parse(bench: &Bench, unit: &Unit, mutated: &[BString]) -> Result<Parsed> {
    let inputs = bench.make.inputs;
    let project: BTreeMap<BString, Vec<u8>> =
        unit.project_files.iter().map(|path| Ok((path.clone(), inputs.read(path)?))).collect::<Result<_>>()?;
    let wanted: Vec<BString> = mutated.iter().filter(|path| project.contains_key(*path)).cloned().collect();
    let recipe = Recipe::new("parse", 5).including(&bench.compiler.recipe).with("`sources`", &wanted);
    let recipe = recipe.with(format!("the code of {}", unit.path), &unit.code);
    let recipe =
        project.iter().fold(recipe, |recipe, (path, text)| recipe.with(path.to_string(), &Digest::of_bytes(text)));
    bench.make.task(Name::Survey(&stages::parse(&unit.path)), recipe, || {
        let value = syntax::parse_c(
            &inputs.frozen_path(b""),
            &unit.path,
            &bench.subject.cflags,
            &unit.dialect,
            &project,
            &wanted,
        )?;
        Ok(Made { value, accesses: vec![libclang_access()?], blobs: Vec::new() })
    })
}

/// What anything that is parsed depends on.
pub fn libclang_access() -> Result<Access> {
    Ok(Access::lookup(Place::Host, bytes_of(toolchain::libclang()?.path())))
}

/// One tree for each declaration, although a header is parsed with every unit that includes it.
fn merge(bench: &Bench, parsed: Vec<Parsed>, mutated: &[BString]) -> Vec<SourceFile> {
    let mut by_path: BTreeMap<BString, SourceFile> = BTreeMap::new();
    for Parsed { files, complaints } in parsed {
        complaints.iter().for_each(|complaint| {
            bench.warn(format!("libclang cannot read some code, which gets no mutants: {complaint}"))
        });
        for file in files {
            let Some(first) = by_path.get_mut(&file.path) else {
                by_path.insert(file.path.clone(), file);
                continue;
            };
            for tree in file.declarations {
                match first.declarations.iter().find(|known| known.nodes[0].span.overlaps(tree.nodes[0].span)) {
                    None => first.declarations.push(tree),
                    Some(known) if known.tokens == tree.tokens => {}
                    Some(known) => bench.warn(format!(
                        "`#if` gives `{}` in {} several forms, and only the first gets mutants",
                        known.name, first.path
                    )),
                }
            }
            first.declarations.sort_by_key(|tree| tree.nodes[0].span.start);
        }
    }
    let unused: Vec<&BString> = mutated.iter().filter(|path| !by_path.contains_key(*path)).collect();
    if !unused.is_empty() {
        bench.warn(format!("nothing includes {}, so there are no mutants in it", some_of(&unused)));
    }
    mutated.iter().filter_map(|path| by_path.remove(path)).collect()
}
