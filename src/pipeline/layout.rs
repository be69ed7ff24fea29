//! Which files are compiled, with which commands, and into which programs.

use super::bench::Bench;
use super::sources::does_not_build;
use super::stages;
use crate::compile::{Builder, Capture, Command, Output, Product, Unit, Word, read_database};
use crate::error::Result;
use crate::graph::Name;
use crate::manifest::{Framework, Suite, is_header};
use crate::model::Language;
use crate::paths::split;
use crate::sandbox::program_path;
use crate::suite::{folder_of, own_program};
use crate::wording::some_of;
use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// `own` are the subject's files, and `tests` those of each suite.
pub fn lay_out<'a>(bench: &'a Bench<'a>, own: &[BString], tests: &[Vec<BString>]) -> Result<Builder<'a>> {
    let (units, products) = match bench.capture {
        Some(Capture { commands, products, .. }) => (scan(bench, commands)?, products.clone()),
        None => our_build(bench, own, tests)?,
    };
    let mut builder =
        Builder { compiler: &bench.compiler, units, products, replaced: Vec::new(), marked: Vec::new(), java: None };
    let declared = Vec::from_iter(bench.subject.suites.iter().filter_map(Suite::framework));
    for index in 0..builder.products.len() {
        let used = frameworks_of(&builder, &builder.products[index]);
        builder.products[index].picker = declared.iter().copied().find(|it| used.contains(it));
    }
    Ok(builder)
}

/// Those that a program's tests are written for.
pub fn frameworks_of(builder: &Builder, product: &Product) -> BTreeSet<Framework> {
    let archives =
        builder.products.iter().filter(|it| it.output == Output::Archive && product.needs.contains(&it.path));
    let objects = BTreeSet::from_iter(archives.chain([product]).flat_map(Product::objects));
    let users =
        builder.units.iter().filter(|unit| !unit.frameworks.is_empty() && Framework::owning(&unit.path).is_none());
    let own = users.filter(|unit| product.output == Output::Program && objects.contains(&unit.command.key()));
    own.flat_map(|unit| &unit.frameworks).copied().collect()
}

fn scan(bench: &Bench, commands: &[Command]) -> Result<Vec<Unit>> {
    let snapshot = &bench.make.inputs.snapshot;
    let scan = |command: &Command| {
        let path = snapshot.shown(&command.driver.resolve(&command.source).unwrap_or_default());
        let unit = bench.compiler.scan(Name::Survey(&stages::scan(&path)), command, &[])?;
        unit.map_err(|messages| does_not_build(bench, &messages))
    };
    commands.par_iter().map(scan).collect::<Vec<_>>().into_iter().collect()
}

fn our_build(bench: &Bench, own: &[BString], tests: &[Vec<BString>]) -> Result<(Vec<Unit>, Vec<Product>)> {
    let subject = bench.subject;
    let database = subject.build.compile_commands.as_ref().map(|path| read_database(subject, path, bench.make.inputs));
    let (database, mut unlisted) = (database.transpose()?, Vec::new());
    let (mut commands, mut suites, mut groups) = (Vec::new(), Vec::new(), vec![(own, Vec::new(), None)]);
    for ((suite, files), index) in subject.suites.iter().zip(tests).zip(0..) {
        // A sanitizer's suite has its own objects of the subject's files too.
        groups.extend(suite.sanitizer.map(|it| (own, it.flags(), Some(index))));
        groups.push((files, flags_of(suite), Some(index)));
    }
    for (files, more, suite) in &groups {
        for path in files.iter().filter(|path| !is_header(path)) {
            let mut listed = database.as_ref().and_then(|it| it.get(&bench.real(path))).cloned();
            listed.iter_mut().for_each(|it| it.flags.extend(more.iter().map(|flag| flag.as_str().into())));
            unlisted.extend((database.is_some() && listed.is_none()).then(|| path.clone()));
            commands.push(listed.map_or_else(|| bench.compiler.command(path, more), Ok)?);
            suites.push(*suite);
        }
    }
    if !unlisted.is_empty() {
        bench.warn(format!("`compile_commands` has no entry for {}, so only `cflags` apply there", some_of(&unlisted)));
    }
    let mut units =
        Vec::from_iter(scan(bench, &commands)?.into_iter().zip(suites).map(|(unit, suite)| Unit { suite, ..unit }));
    units.extend(mains_for_plain_suites(bench, &units, own)?);
    let of_suite = |suite| not_included(bench, units.iter().filter(|unit| unit.suite == suite).collect());
    let (own, mut products) = (of_suite(None), Vec::new());
    if subject.has_own_program() {
        products.push(program(bench, program_path(&subject.name).into(), &own, &[], &subject.ldflags)?);
    }
    for (index, suite) in subject.suites.iter().enumerate() {
        let (Some(sources), Some(framework)) = (suite.sources(), suite.framework()) else {
            if suite.sanitizer.is_some() {
                let path = own_program(subject, suite);
                products.push(program(bench, path, &of_suite(Some(index)), &flags_of(suite), &subject.ldflags)?);
            }
            continue;
        };
        let is_own_main = |unit: &&Unit| unit.defines_main && own.iter().any(|it| it.path == unit.path);
        let (mains, shared): (Vec<&Unit>, Vec<&Unit>) =
            of_suite(Some(index)).into_iter().filter(|it| !is_own_main(it)).partition(|it| it.defines_main);
        // One of a plain suite's files may include a source that another needs linked.
        let is_subjects = |unit: &&Unit| own.iter().any(|it| it.path == unit.path) && !unit.defines_main;
        let included = units.iter().filter(|unit| suite.is_plain() && unit.suite == Some(index)).filter(is_subjects);
        let included = Vec::from_iter(included.filter(|unit| shared.iter().all(|it| it.path != unit.path)));
        let shared = Vec::from_iter(
            shared
                .into_iter()
                .chain(included)
                .chain(own.iter().copied().filter(|unit| !unit.defines_main && suite.sanitizer.is_none())),
        );
        for main in mains.iter().copied().map(Some).chain(mains.is_empty().then_some(None)) {
            let units = not_included(bench, main.into_iter().chain(shared.iter().copied()).collect());
            let stem = main.and_then(|main| Some(main.path.rsplit_once_str(".")?.0.replace("../", "__/")));
            let path = [folder_of(suite).as_bytes(), &stem.unwrap_or_else(|| suite.name.clone().into())].concat();
            let libraries = sources.ldflags.clone().unwrap_or_else(|| installed_libraries(framework, &units));
            products.push(program(
                bench,
                path.into(),
                &units,
                &flags_of(suite),
                &[libraries, subject.ldflags.clone()].concat(),
            )?);
        }
    }
    let linked =
        BTreeSet::from_iter(products.iter().flat_map(Product::objects).chain(own.iter().map(|it| it.command.key())));
    let mut seen = BTreeSet::new();
    let is_kept = |unit: &&Unit| linked.contains(&unit.command.key()) && seen.insert(unit.command.key());
    Ok((units.iter().filter(is_kept).cloned().collect(), products))
}

/// The file with the subject's `main` may have functions that the tests call, so they get it under another name.
fn mains_for_plain_suites(bench: &Bench, units: &[Unit], own: &[BString]) -> Result<Vec<Unit>> {
    let mut renamed = Vec::new();
    for (index, suite) in bench.subject.suites.iter().enumerate().filter(|(_, suite)| suite.is_plain()) {
        let is_linked = |unit: &&Unit| unit.suite == suite.sanitizer.map(|_| index) && own.contains(&unit.path);
        for unit in units.iter().filter(|unit| unit.defines_main).filter(is_linked) {
            let mut command = unit.command.clone();
            command.flags.push("-Dmain=program_main".into());
            let scanned = bench.compiler.scan(Name::Glance(&stages::scan(&unit.path)), &command, &[])?;
            renamed.push(Unit { suite: Some(index), ..scanned.map_err(|messages| does_not_build(bench, &messages))? });
        }
    }
    Ok(renamed)
}

/// Beyond the subject's own, for compiling and for linking.
fn flags_of(suite: &Suite) -> Vec<String> {
    let of_sources = suite.sources().into_iter().flat_map(|it| it.cflags.clone());
    of_sources.chain(suite.sanitizer.into_iter().flat_map(|it| it.flags())).collect()
}

/// A source that another includes is no unit of its own there.
fn not_included<'u>(bench: &Bench, mut units: Vec<&'u Unit>) -> Vec<&'u Unit> {
    let others = |unit: &&'u Unit| {
        let own = bench.real(&unit.path);
        unit.project_files.iter().filter(move |file| **file != own)
    };
    let included: BTreeSet<&BString> = units.iter().flat_map(others).collect();
    units.retain(|unit| !included.contains(&bench.real(&unit.path)));
    units
}

fn program(bench: &Bench, path: BString, units: &[&Unit], cflags: &[String], ldflags: &[String]) -> Result<Product> {
    let (subject, text) = (bench.subject, |flag: &String| Word::Text(flag.as_str().into()));
    let language = units.iter().map(|unit| unit.command.language).max().unwrap_or_default();
    let listed =
        units.iter().find(|unit| unit.command.language == language && subject.build.compile_commands.is_some());
    let driver = listed.map_or_else(|| bench.compiler.driver_for(language), |unit| Ok(unit.command.driver.clone()))?;
    // A database says nothing of linking, but these flags must be given there too.
    let matters = |flag: &&BString| {
        ["-m", "-pthread", "-fsanitize", "-fopenmp", "-stdlib"].iter().any(|it| flag.starts_with_str(it))
    };
    let from_database = listed.iter().flat_map(|unit| &unit.command.flags).filter(matters).cloned().map(Word::Text);
    let tool = driver.tool.as_ref().map_or(subject.compiler.as_bytes(), |tool| split(tool).1);
    let cpp_libraries = ["-lstdc++", "-lm"].iter().filter(|_| language == Language::Cpp && !tool.contains_str("++"));
    let is_for_linking = |flag: &&String| !flag.starts_with("-std=") && !flag.starts_with("-xc");
    let words = (subject.cflags.iter().chain(cflags).filter(is_for_linking).map(text).chain(from_database))
        .chain(units.iter().map(|unit| Word::Object(unit.command.key())))
        .chain(ldflags.iter().map(text).chain(cpp_libraries.map(|&flag| Word::Text(flag.into()))));
    let (words, (copies, needs)) = (words.collect(), Default::default());
    Ok(Product { output: Output::Program, path, copies, driver, words, needs, picker: None })
}

/// What links a framework as a system's package has it.
fn installed_libraries(framework: Framework, units: &[&Unit]) -> Vec<String> {
    let includes =
        |name: &str| units.iter().flat_map(|unit| &unit.system_files).any(|file| split(file).1 == name.as_bytes());
    let flags: &[&str] = match framework {
        Framework::Gtest if units.iter().any(|unit| Framework::owning(&unit.path).is_some()) => &["-pthread"],
        Framework::Gtest if includes("gmock.h") => &["-lgmock_main", "-lgmock", "-lgtest", "-pthread"],
        Framework::Gtest => &["-lgtest_main", "-lgtest", "-pthread"],
        Framework::Catch2 if includes("catch_test_macros.hpp") => &["-lCatch2Main", "-lCatch2"],
        Framework::Cmocka if includes("cmocka.h") => &["-lcmocka"],
        _ => &[],
    };
    flags.iter().map(|&flag| flag.to_owned()).collect()
}
