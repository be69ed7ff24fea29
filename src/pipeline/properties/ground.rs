//! The units that a property is checked on, with their outlines: the subject's, and perhaps a harness.

use super::bytecode::Bytecode;
use super::{budget_of, claim_of};
use crate::compile::{Command, Unit, Variant};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{Checker, Property, Suite, hint};
use crate::model::Happening;
use crate::model::Selector;
use crate::pipeline::bench::Bench;
use crate::pipeline::sources::{Sources, libclang_access};
use crate::pipeline::stages;
use crate::sandbox::Access;
use crate::syntax::outline::Outline;
use crate::syntax::{lex, outline_c};
use crate::text;
use crate::verify::paths::Claim;
use crate::verify::values::Guard;
use crate::verify::{self, Numbering, Program, cbmc, paths};
use crate::wording::did_you_mean;
use bstr::BString;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A harness, more flags for the preprocessor, and whether the files of plain suites belong to it.
type Kind = (Option<BString>, &'static [&'static str], bool);

pub struct Grounds<'a>(BTreeMap<Kind, Ground<'a>>);

pub struct Ground<'a> {
    bench: &'a Bench<'a>,
    flags: &'static [&'static str],
    /// The harness, if its `main` takes the place of the program's own.
    main_unit: Option<BString>,
    pub units: Vec<Unit>,
    /// A subject in Java has this, and no units.
    pub bytecode: Option<Bytecode<'a>>,
    pub original: Program,
    /// What any version's outlines depend on, apart from the layout.
    recipe: Recipe,
    /// Of the very text of every file, on which line numbers depend.
    pub layout: Digest,
}

/// Plain tests may hold a copy of a harness, which only a monitor is to see.
fn kind_of(property: &Property, has_plain_tests: bool) -> Kind {
    let flags = if matches!(property.checker, Checker::Cbmc { .. }) { cbmc::PREPROCESSING } else { &[] };
    (property.harness.clone(), flags, has_plain_tests && matches!(property.checker, Checker::Monitor))
}

impl<'a> Grounds<'a> {
    /// Also refuses a property that names what the program lacks, before any time is spent.
    pub fn lay(bench: &'a Bench<'a>, sources: &Sources<'a>, properties: &[&Property]) -> Result<Grounds<'a>> {
        let (mut grounds, snapshot) = (BTreeMap::new(), &bench.make.inputs.snapshot);
        let screens = Vec::from_iter(properties.iter().filter_map(|property| property.screen()));
        for property in properties.iter().copied().chain(&screens) {
            if let Some((key, file)) = property.files().find(|(_, file)| !snapshot.is_file(&snapshot.in_dir(file))) {
                return Err(property.origin.key(key).error(format!("there is no file `{file}`"), hint(snapshot, file)));
            }
            check_claim(bench, property)?;
            let kind = kind_of(property, bench.subject.suites.iter().any(Suite::is_plain));
            if !grounds.contains_key(&kind) {
                grounds.insert(kind.clone(), Ground::lay(bench, sources, property, kind.clone())?);
            }
            grounds[&kind].check_language(property)?;
            grounds[&kind].check_names(property)?;
        }
        Ok(Grounds(grounds))
    }

    pub fn of(&self, property: &Property) -> &Ground<'a> {
        self.0.get(&kind_of(property, true)).unwrap_or_else(|| &self.0[&kind_of(property, false)])
    }
}

impl<'a> Ground<'a> {
    fn lay(bench: &'a Bench<'a>, sources: &Sources<'a>, property: &Property, kind: Kind) -> Result<Ground<'a>> {
        let (harness, flags, watches) = kind;
        if let Some(project) = &sources.builder.java {
            let entities = sources.files.first().map(|file| file.entities.clone()).unwrap_or_default();
            return Ground::of_java(
                bench,
                sources,
                property,
                Bytecode { project: project.clone(), harness, watches, entities },
            );
        }
        let scan = |command: &Command| {
            bench.compiler.scan_with(Name::Glance(stages::OUTLINES), command, &[], flags)?.map_err(|messages| {
                Error::Setup(format!(
                    "{} does not compile for the property {}:\n{messages}",
                    command.source,
                    property.id()
                ))
            })
        };
        let rescan = |unit: &Unit| if flags.is_empty() { Ok(unit.clone()) } else { scan(&unit.command) };
        let belongs = |unit: &&Unit| watches || !is_of_plain_tests(bench, unit);
        let mut units: Vec<Unit> =
            sources.builder.units.par_iter().filter(belongs).map(rescan).collect::<Result<_>>()?;
        if let Some(harness) = &harness {
            // A harness includes a .c file to get at its static functions.
            let harness = scan(&bench.compiler.command(harness, &[])?)?;
            units.retain(|unit| !harness.project_files.contains(&unit.path));
            units.push(harness);
        }
        let (recipe, layout) = (bench.compiler.recipe.clone(), Digest::default());
        let mut ground = Ground {
            bench,
            flags,
            main_unit: None,
            units,
            bytecode: None,
            original: Program::link(Vec::new()),
            recipe,
            layout,
        };
        let outline = |ground: &Ground, unit: &Unit| {
            ground.outline(unit, &Variant::default(), Some(Name::Glance(stages::OUTLINES)))?.map_err(Error::Setup)
        };
        let own = harness.as_ref().and(ground.units.last()).map(|unit| outline(&ground, unit)).transpose()?;
        let has_main =
            |unit: &Arc<Outline>| unit.functions.iter().any(|it| unit.routines[it.routine as usize].name == "main");
        ground.main_unit = harness.filter(|_| own.as_ref().is_some_and(has_main));
        let others =
            ground.units[..ground.units.len() - own.iter().len()].par_iter().map(|unit| outline(&ground, unit));
        ground.original = Program::link(others.chain(own.map(Ok)).collect::<Result<_>>()?);
        let rows: Vec<Digest> = sources.catalogue.rows.iter().map(|row| row.key).collect();
        let with_unit = |recipe: Recipe, unit: &Unit| recipe.with(format!("the code of {}", unit.path), &unit.code);
        ground.recipe = ground.units.iter().fold(ground.recipe, with_unit).with("the set of mutants", &rows);
        let texts = ground.units.iter().map(|unit| ground.texts(unit, &Variant::default()));
        ground.layout = Digest::of(&texts.collect::<Result<Vec<_>>>()?);
        Ok(ground)
    }

    fn of_java(
        bench: &'a Bench<'a>,
        sources: &Sources,
        property: &Property,
        bytecode: Bytecode<'a>,
    ) -> Result<Ground<'a>> {
        let original = bytecode.program(Name::Glance(stages::OUTLINES), &Variant::default())?;
        let original = original.map_err(|messages| {
            Error::Setup(format!("the harness of the property {} does not compile:\n{messages}", property.id()))
        })?;
        let harness = bytecode.harness.as_ref().map(|path| bench.make.inputs.read(path)).transpose()?;
        let rows = Vec::from_iter(sources.catalogue.rows.iter().map(|row| row.key));
        let recipe = bytecode.project.own_recipe().with("the harness", &harness).with("the set of mutants", &rows);
        let recipe = if bytecode.watches { recipe.including(&bytecode.project.recipe) } else { recipe };
        let (layout, bytecode) = (recipe.key(), Some(bytecode));
        Ok(Ground { bench, flags: &[], main_unit: None, units: Vec::new(), bytecode, original, recipe, layout })
    }

    /// What its outlines are read with, beyond what the recipes name.
    pub fn reader(&self) -> Result<Vec<Access>> {
        self.bytecode.is_none().then(libclang_access).into_iter().collect()
    }

    /// Whether the schemata has the events of its mutants that these properties name. Java's has more of lines.
    pub fn can_switch(&self, claims: &[&Claim]) -> bool {
        let is_a_line = |(_, selector): &(_, Selector)| matches!(selector.happening, Happening::Line(_));
        self.bytecode.is_none() || !claims.iter().flat_map(|claim| &claim.temporal.events).any(is_a_line)
    }

    /// The files to give to a checker.
    pub fn sources(&self) -> impl Iterator<Item = &BString> {
        self.units.iter().map(|unit| &unit.path).chain(self.bytecode.iter().flat_map(|it| it.project.own_paths()))
    }

    fn check_language(&self, property: &Property) -> Result<()> {
        let reads_only_c =
            matches!(property.checker, Checker::Cbmc { .. } | Checker::FramaC { .. } | Checker::Spin { .. });
        match self.units.iter().zip(&self.original.units).find(|(_, outline)| outline.cpp.is_some() && reads_only_c) {
            None => Ok(()),
            Some((unit, _)) => {
                let problem =
                    format!("`{}` checks only C, and {} is compiled as C++", property.checker.name(), unit.path);
                Err(property.origin.key("checker").error(problem, "`paths`, `monitor` and `command` check C++"))
            }
        }
    }

    fn check_names(&self, property: &Property) -> Result<()> {
        let has_entry = property.entry.is_some()
            || property.temporal.is_some()
            || property.draw.is_some()
            || matches!(property.checker, Checker::Cbmc { .. } | Checker::Jbmc { .. });
        // What libclang could not read may declare anything.
        if self.original.complaint().is_some() || !has_entry {
            return Ok(());
        }
        if self.original.named(property.entry()).is_empty() {
            let (problem, help) = verify::undefined(property.entry(), &self.original)
                .unwrap_or_else(|| ("`entry` is one function".into(), String::new()));
            let help = if property.entry.is_some() {
                help
            } else {
                "name the function at which runs start in `entry`".to_owned()
            };
            return Err(property.origin.key("entry").error(problem, help));
        }
        if let Some((temporal, (function, key, _))) =
            property.temporal.as_ref().and_then(|it| Some((it, it.contract()?)))
        {
            if let Some((problem, help)) = verify::undefined(function, &self.original) {
                return Err(property.origin.key("function").error(problem, help));
            }
            let numbering = Numbering::of([&self.original; 2]).with_values(&self.original, |name| name == function);
            Guard::of(temporal, &numbering).map_err(|problem| property.origin.key(key).error(problem, ""))?;
        }
        for same in property.temporal.iter().flat_map(|it| it.events.chunk_by(|a, b| a.0 == b.0)) {
            for (index, (letter, selector)) in same.iter().enumerate() {
                if let Some((problem, help)) = verify::undeclared(selector, &self.original) {
                    return Err(property.origin.key(letter.key()).item(index).error(problem, help));
                }
            }
        }
        Ok(())
    }

    /// What a property's findings on this ground depend on, apart from what its checker reads.
    pub fn recipe(&self, logic: &str, property: &Property) -> Recipe {
        let recipe = Recipe::new(logic, 3).including(&self.recipe).with("its definition", &property.definition());
        if names_lines(property) { recipe.with("the layout of the sources", &self.layout) } else { recipe }
    }

    /// Why a property may hold for no good reason. Each completes a sentence about it.
    pub fn doubts(&self, property: &Property) -> Result<Vec<String>> {
        let Some(claim) = claim_of(property) else { return Ok(Vec::new()) };
        self.bench.make.task(Name::Glance(stages::OUTLINES), self.recipe("doubts", property), || {
            let value = paths::Checker::new(&claim, budget_of(property)).doubts(&self.original);
            Ok(Made { value, accesses: self.reader()?, blobs: Vec::new() })
        })
    }

    /// The inner error is the preprocessor's. With `keep`, the outlines go into the cache.
    pub fn program(&self, variant: &Variant, keep: bool) -> Result<Result<Program, String>> {
        if let Some(bytecode) = &self.bytecode {
            return bytecode.program(Name::Glance(stages::OUTLINES), variant);
        }
        let outline = |(unit, original): (&Unit, &Arc<Outline>)| match variant.touches(unit) {
            true => self.outline(unit, variant, keep.then_some(Name::Member(stages::OUTLINES))),
            false => Ok(Ok(original.clone())),
        };
        let outlines: Vec<_> = self.units.par_iter().zip(&self.original.units).map(outline).collect::<Result<_>>()?;
        Ok(outlines.into_iter().collect::<Result<_, String>>().map(Program::link))
    }

    /// Each unit's text, for a checker that needs no outline.
    pub fn preprocessed(&self, variant: &Variant) -> Result<Result<Vec<Vec<u8>>, String>> {
        let text = |(unit, original): (&Unit, &Arc<Outline>)| match variant.touches(unit) {
            true => Ok(self.bench.compiler.preprocess(unit, variant, &self.flags_of(unit))?.value),
            false => Ok(Ok(original.text.to_vec())),
        };
        self.units.iter().zip(&self.original.units).map(text).collect()
    }

    /// What a variant's text depends on, as a recipe.
    pub fn recipe_of_text(&self, logic: &str, variant: &Variant) -> Recipe {
        let recipe = Recipe::new(logic, 3).including(&self.recipe).with("the layout of the sources", &self.layout);
        recipe.with("the variant", &(&variant.files, variant.prelude()))
    }

    fn outline(&self, unit: &Unit, variant: &Variant, task: Option<Name>) -> Result<Result<Arc<Outline>, String>> {
        let is_a_runner = is_of_plain_tests(self.bench, unit);
        let make = || {
            let Made { value, mut accesses, blobs } =
                self.bench.compiler.preprocess(unit, variant, &self.flags_of(unit))?;
            accesses.push(libclang_access()?);
            let read = |text| {
                outline_c(
                    &unit.path.to_string(),
                    text,
                    &unit.command.flags_from_dir(&self.bench.make.inputs.snapshot),
                    &unit.dialect,
                )
                .map(|outline| Arc::new(if is_a_runner { outline.without_entry() } else { outline }))
            };
            let value = match value {
                Ok(text) => Ok(read(text)?),
                Err(messages) => Err(messages),
            };
            Ok(Made { value, accesses, blobs })
        };
        let Some(name) = task else { return make().map(|made| made.value) };
        let recipe =
            Recipe::new("outline", 4).including(&self.bench.compiler.recipe).with("the code", &(&unit.path, unit.code));
        self.bench.make.task(
            name,
            recipe.with("the text", &(self.texts(unit, variant)?, self.flags_of(unit), variant.prelude(), is_a_runner)),
            make,
        )
    }

    fn flags_of(&self, unit: &Unit) -> Vec<&'static str> {
        let hides_main = self.main_unit.as_ref().is_some_and(|harness| *harness != unit.path);
        self.flags.iter().copied().chain(hides_main.then_some("-Dmain=program_main")).collect()
    }

    fn texts(&self, unit: &Unit, variant: &Variant) -> Result<Vec<Digest>> {
        let text = |path: &BString| match variant.files.iter().find(|(changed, _)| changed == path) {
            Some((_, text)) => Ok(Digest::of_bytes(text)),
            None => self.bench.make.inputs.read(path).map(|text| Digest::of_bytes(&text)),
        };
        unit.project_files.iter().map(text).collect()
    }
}

fn is_of_plain_tests(bench: &Bench, unit: &Unit) -> bool {
    unit.suite.is_some_and(|index| bench.subject.suites[index].is_plain())
}

/// SPIN takes a model's only claim whatever name it is given.
fn check_claim(bench: &Bench, property: &Property) -> Result<()> {
    let Checker::Spin { model, claim: Some(claim), .. } = &property.checker else { return Ok(()) };
    let text = bench.make.inputs.read(model)?;
    let words = lex::words(&text);
    let claims =
        words.windows(2).filter(|pair| pair[0] == b"ltl" || pair[0] == b"never").map(|pair| text::decode(pair[1]));
    if claims.clone().any(|name| name == *claim) || words.windows(2).any(|pair| pair == [&b"#"[..], b"include"]) {
        return Ok(());
    }
    Err(property
        .origin
        .key("claim")
        .error(format!("{model} has no claim `{claim}`{}", did_you_mean(claim, claims)), ""))
}

pub fn names_lines(property: &Property) -> bool {
    property
        .temporal
        .iter()
        .flat_map(|it| &it.events)
        .any(|(_, selector)| matches!(selector.happening, Happening::Line(_)))
}
