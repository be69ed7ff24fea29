//! Scan, parse and mutate: from the manifest's globs to the catalogue of mutants.

use super::bench::Bench;
use super::choice::Choice;
use super::java;
use super::{layout, stages};
use crate::bounds::SOURCE_BYTES;
use crate::compile::{Anatomy, Builder, Unit};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{PathList, Suite, is_header};
use crate::model::is_java;
use crate::model::{Language, Mutant};
use crate::mutate::{self, Catalogue};
use crate::paths::{as_path, bytes_of, split};
use crate::sandbox::{Access, Place};
use crate::syntax::{self, Parsed, SourceFile};
use crate::toolchain;
use crate::wording::some_of;
use bstr::BString;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

pub struct Sources<'a> {
    pub builder: Builder<'a>,
    /// Those that are mutated.
    pub files: Vec<SourceFile>,
    pub catalogue: Catalogue,
    pub choice: Choice,
    /// The files of tests and support, whose functions are told apart for reruns too.
    pub marked: BTreeSet<BString>,
    /// The paths of the known faults.
    pub faults: Vec<BString>,
}

impl<'a> Sources<'a> {
    pub fn read(bench: &'a Bench<'a>) -> Result<Sources<'a>> {
        let subject = bench.subject;
        let (sources, support) = (source_files(bench, &subject.sources)?, source_files(bench, &subject.support)?);
        let of_suite = |suite: &Suite| suite.sources().map_or(Ok(Vec::new()), |it| source_files(bench, &it.files));
        let tests: Vec<Vec<BString>> = subject.suites.iter().map(of_suite).collect::<Result<_>>()?;
        let faults = subject.faults.files_and_folders(bench.given)?;
        // A file that several lists match is a test, or else support, so that `sources = ["*.c"]` can go with them.
        let mut taken: BTreeSet<BString> = tests.iter().flatten().map(|path| bench.real(path)).collect();
        let mut is_new = |path: &&BString| taken.insert(bench.real(path));
        let support = Vec::from_iter(support.iter().filter(&mut is_new).cloned());
        let sources = Vec::from_iter(sources.iter().filter(is_new).cloned());
        if sources.is_empty() {
            return Err(subject
                .support
                .origin()
                .error("every source is in `support` or a test too, so nothing is mutated", ""));
        }
        let mutated = Vec::from_iter(sources.iter().map(|path| bench.real(path)));
        let (own, has_faults) = ([&sources[..], &support].concat(), !faults.is_empty());
        let ((builder, files), unread) = match bench.jdk {
            Some(jdk) => {
                stages::declare(bench.make, subject, bench.reference(), &[], &[], has_faults);
                (java::read(bench, jdk, &mutated, &own, &tests)?, Vec::new())
            }
            None => {
                let builder = layout::lay_out(bench, &own, &tests)?;
                let (files, unread) = parse_units(bench, &builder, &mutated, has_faults)?;
                ((builder, files), unread)
            }
        };
        let is_marked =
            |unit: &&Unit| unit.suite.is_some() || !unit.frameworks.is_empty() || support.contains(&unit.path);
        let marked = builder.units.iter().filter(is_marked).map(|unit| bench.real(&unit.path));
        let marked = marked.filter(|path| !mutated.contains(path)).collect();
        let with_file = |recipe: Recipe, file: &SourceFile| recipe.with(file.path.to_string(), file);
        let recipe =
            files.iter().fold(Recipe::new("mutate", 6).with("`[[operator]]`", &subject.users_operators), with_file);
        let mut catalogue = bench.make.task(Name::Survey(stages::MUTATE), recipe, || {
            Ok(mutate::catalogue(&files, &subject.users_operators).into())
        })?;
        if let Some(project) = &builder.java {
            java::vet(bench, project, &files, &mut catalogue)?;
        }
        Ok(Sources {
            builder,
            marked,
            choice: Choice::make(bench, &files, &catalogue, unread)?,
            files,
            catalogue,
            faults,
        })
    }

    /// The mutants that this run is about.
    pub fn chosen(&self) -> impl Iterator<Item = &Mutant> {
        self.choice.chosen(&self.catalogue)
    }

    /// The flag of the function within whose body a row stays.
    pub fn home_of(&self, row: usize, anatomy: &Anatomy) -> Option<usize> {
        let row = &self.catalogue.rows[row];
        anatomy
            .function_around(&self.files[row.file].path, row.edit.span)
            .filter(|_| !row.changes_declarations(&self.files))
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

/// The trees of C and C++, and the files that cannot be read, each with why.
#[expect(clippy::type_complexity, reason = "it has one caller")]
fn parse_units(
    bench: &Bench,
    builder: &Builder,
    mutated: &[BString],
    has_faults: bool,
) -> Result<(Vec<SourceFile>, Vec<(String, String)>)> {
    let subject = bench.subject;
    builder.units.iter().try_for_each(|unit| refuse_absolute_includes(bench, unit, mutated))?;
    let to_parse = with_new_views(builder, mutated);
    if to_parse.is_empty() && (builder.units.is_empty() || bench.capture.is_some()) {
        return Err(match bench.capture {
            Some(capture) => subject.origin.key("build").error(
                "the build compiles none of `sources` into a program or a library",
                capture.warnings.first().map_or(
                    "it must run gcc or clang on them, and not only find its products up to date",
                    String::as_str,
                ),
            ),
            None => (subject.sources.origin())
                .error("there is no .c file to compile", "name the files that include these headers in `support`"),
        });
    }
    let scanned = Vec::from_iter(builder.units.iter().map(|unit| unit.path.clone()));
    let parsed = Vec::from_iter(to_parse.iter().map(|unit| &unit.path));
    stages::declare(bench.make, subject, bench.reference(), &scanned, &parsed, has_faults);
    let parsed: Vec<Parsed> = to_parse.par_iter().map(|unit| parse(bench, unit, mutated)).collect::<Result<_>>()?;
    let unread = unread(&parsed, mutated);
    let files = merge(bench, parsed, mutated, &unread);
    if let Some((file, diagnostic)) = unread.first().filter(|_| files.is_empty()) {
        return Err(subject.sources.origin().error(format!("no source can be parsed: {file}: {diagnostic}"), ""));
    }
    Ok((files, unread))
}

/// The units that see a mutated file in a way that none before them does. The subject's own come first.
fn with_new_views<'b>(builder: &'b Builder, mutated: &[BString]) -> Vec<&'b Unit> {
    let mut seen = BTreeSet::new();
    let mut has_new_view = |unit: &'b Unit| {
        let views = mutated.iter().filter_map(|path| unit.views.get_key_value(path));
        views.filter(|&view| seen.insert(view)).count() > 0
    };
    // Each may have its own instances of a template, and its own uses of a class or a constant.
    let own = builder.own_units();
    let is_own_cpp = |unit: &Unit| {
        unit.dialect.language() == Language::Cpp && mutated.iter().any(|path| unit.project_files.contains(path))
    };
    let mut chosen = Vec::from_iter(own.into_iter().filter(|unit| has_new_view(unit) || is_own_cpp(unit)));
    chosen.extend(builder.units.iter().filter(|unit| has_new_view(unit)));
    chosen
}

/// Each mutated file of which libclang has complained, with the first complaint.
fn unread(parsed: &[Parsed], mutated: &[BString]) -> Vec<(String, String)> {
    let first = |path: &BString| {
        let (path, mut complaints) = (path.to_string(), parsed.iter().flat_map(|it| &it.complaints));
        let complaint = complaints.find_map(|it| it.strip_prefix(&path)?.strip_prefix(':'))?.trim_start().to_owned();
        Some((
            path,
            if complaint.starts_with(|c: char| c.is_ascii_digit()) { format!("line {complaint}") } else { complaint },
        ))
    };
    mutated.iter().filter_map(first).collect()
}

pub fn does_not_build(bench: &Bench, messages: &str) -> Error {
    const MOST_LINES: usize = 40;
    let mut lines: Vec<&str> = messages.lines().take(MOST_LINES).collect();
    lines.extend(messages.lines().nth(MOST_LINES).map(|_| "..."));
    lines.extend(match messages {
        _ if messages.contains("class file has wrong version") => {
            Some("help: a class on `classpath` is too new for this JDK; name a newer javac in `compiler`")
        }
        _ if bench.jdk.is_some() => (messages.contains("does not exist") || messages.contains("symbol:   class"))
            .then_some("help: name the missing file in `support`, or its jar in `classpath`"),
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

fn source_files(bench: &Bench, list: &PathList) -> Result<Vec<BString>> {
    let inputs = bench.make.inputs;
    let mut files = list.files(bench.given)?;
    let is_foreign = |file: &&BString| match bench.jdk {
        Some(_) => !is_java(file),
        None => Language::of(file).is_none() && !is_header(file),
    };
    if let Some(other) = files.iter().find(is_foreign) {
        let language = if bench.jdk.is_some() { "Java" } else { "C or C++" };
        let help = "a subject's sources are all in Java, or all in C and C++";
        return Err(list.origin().error(format!("{other} is not {language}"), help));
    }
    // Everything runs on the class path.
    files.retain(|file| split(file).1 != b"module-info.java");
    files.iter().try_for_each(|file| SOURCE_BYTES.check(inputs.size(file), file))?;
    Ok(files)
}

fn parse(bench: &Bench, unit: &Unit, mutated: &[BString]) -> Result<Parsed> {
    let inputs = bench.make.inputs;
    let project: BTreeMap<BString, Vec<u8>> =
        unit.project_files.iter().map(|path| Ok((path.clone(), inputs.read(path)?))).collect::<Result<_>>()?;
    let wanted: Vec<BString> = mutated.iter().filter(|path| project.contains_key(*path)).cloned().collect();
    let recipe = Recipe::new("parse", 10).including(&bench.compiler.recipe).with("`sources`", &wanted);
    let recipe = recipe.with(format!("the code of {}", unit.path), &(unit.code, &unit.command));
    let recipe =
        project.iter().fold(recipe, |recipe, (path, text)| recipe.with(path.to_string(), &Digest::of_bytes(text)));
    bench.make.task(Name::Survey(&stages::parse(&unit.path)), recipe, || {
        let value = syntax::parse_c(
            &inputs.frozen_path(b""),
            &unit.path,
            &unit.command.flags_from_dir(&inputs.snapshot),
            &unit.dialect,
            &project,
            &wanted,
        );
        toolchain::libclang()?;
        // The other files go on.
        let gave_up = |error: Error| {
            let (place, error) = (format!("{}: ", unit.path), error.to_string());
            let complaint = format!("{place}{}", error.strip_prefix(&place).unwrap_or(&error));
            Parsed { files: Vec::new(), complaints: vec![complaint] }
        };
        let value = value.unwrap_or_else(gave_up);
        Ok(Made { value, accesses: vec![libclang_access()?], blobs: Vec::new() })
    })
}

/// What anything that is parsed depends on.
pub fn libclang_access() -> Result<Access> {
    Ok(Access::lookup(Place::Host, bytes_of(toolchain::libclang()?.path())))
}

/// One tree for each declaration, although a header is parsed with every unit that includes it.
fn merge(bench: &Bench, parsed: Vec<Parsed>, mutated: &[BString], unread: &[(String, String)]) -> Vec<SourceFile> {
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
            for name in first.absorb(file) {
                let path = &first.path;
                bench.warn(format!("`#if` gives `{name}` in {path} several forms, and only the first gets mutants"));
            }
        }
    }
    let is_unused = |path: &&BString| !by_path.contains_key(*path) && unread.iter().all(|(file, _)| path != &file);
    let unused: Vec<&BString> = mutated.iter().filter(is_unused).collect();
    if !unused.is_empty() {
        bench.warn(format!("nothing includes {}, so there are no mutants in it", some_of(&unused)));
    }
    mutated.iter().filter_map(|path| by_path.remove(path)).collect()
}
