//! Compiles units to objects, and has them linked. A variant recompiles only the units that it touches.

use super::compiler::{Compiler, Finished, PRODUCT};
use super::java::Project;
use super::linker::Linker;
use super::macros::ANY_LINE;
use super::plan::{Product, with_needs};
use super::runtime::NOISE;
use super::runtime::{PRELUDE, RESIDENT, Runtime, SERVER};
use super::scan::Unit;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::model::Language;
use crate::sandbox::temporary_path;
use crate::store::Read;
use crate::syntax::lex;
use bstr::BString;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::Mutex;

/// An artifact in the store, or what the compiler said instead.
pub type Build = Result<Digest, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flavour {
    #[default]
    Plain,
    /// With the runtime that counts steps and switches mutants.
    Instrumented,
    /// In Java, where the flags of methods are woven in apart from the source: instrumented without those.
    Probed,
    /// For comparing compiled code.
    Optimised,
    /// These two are for finding undefined behaviour, so their locals are not set to zero.
    Sanitised,
    Debuggable,
}

impl Flavour {
    /// For compiling and for linking.
    pub(super) fn flags(self) -> &'static [&'static str] {
        match self {
            Flavour::Plain | Flavour::Instrumented | Flavour::Probed => &[],
            Flavour::Optimised => &["-O2", "-g0", "-fno-lto"],
            Flavour::Sanitised => {
                &["-O0", "-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
            }
            Flavour::Debuggable => &["-O0", "-gdwarf-4"],
        }
    }
}

/// The sources with some files changed.
#[derive(Clone, Default)]
pub struct Variant {
    /// By their real paths from `dir`.
    pub files: Vec<(BString, Vec<u8>)>,
    pub flavour: Flavour,
    /// For the compiler, after the subject's own.
    pub flags: Vec<BString>,
    /// Whether the result depends on which line each token is on.
    pub by_line: bool,
    /// Whether the compiler may stop before it makes code.
    pub is_only_checked: bool,
}

impl Variant {
    pub fn touches(&self, unit: &Unit) -> bool {
        self.files.iter().any(|(path, _)| unit.project_files.contains(path))
    }

    /// What must come before the units that it touches.
    pub fn prelude(&self) -> Option<&'static str> {
        matches!(self.flavour, Flavour::Instrumented | Flavour::Debuggable).then_some(PRELUDE)
    }
}

/// The arguments and the placed file that put a prelude before a unit.
pub(super) fn with_prelude(prelude: &str) -> (Vec<BString>, Vec<(BString, Vec<u8>)>) {
    (vec!["-include".into(), temporary_path("prelude.h")], vec![(temporary_path("prelude.h"), prelude.into())])
}

#[derive(Clone)]
pub struct Builder<'a> {
    pub compiler: &'a Compiler<'a>,
    pub units: Vec<Unit>,
    /// Each after those that it needs. With none, it is enough to know that a mutant compiles.
    pub products: Vec<Product>,
    /// Files that the units were scanned with in place of the subject's own.
    pub replaced: Vec<(BString, Vec<u8>)>,
    /// Files that every instrumented variant changes too.
    pub marked: Vec<(BString, Vec<u8>)>,
    /// A subject in Java has this, and neither units nor products.
    pub java: Option<Arc<Project<'a>>>,
}

impl<'a> Builder<'a> {
    /// For one program, and the libraries that it is linked to.
    pub fn narrowed(&self, program: &BString) -> Builder<'a> {
        let products = with_needs(&self.products, [program]);
        let objects: HashSet<Digest> = products.iter().flat_map(Product::objects).collect();
        Builder { products, ..self.checking(|unit| objects.contains(&unit.command.key())) }
    }

    /// For some units, which it does not link.
    pub fn checking(&self, is_wanted: impl Fn(&Unit) -> bool) -> Builder<'a> {
        let units = self.units.iter().filter(|unit| is_wanted(unit)).cloned().collect();
        Builder {
            compiler: self.compiler,
            units,
            products: Vec::new(),
            replaced: self.replaced.clone(),
            marked: Vec::new(),
            java: self.java.clone(),
        }
    }

    /// The subject's own, without the tests' and each file once.
    pub fn own_units(&self) -> Vec<&Unit> {
        let (mut seen, has_cases) =
            (BTreeSet::new(), self.compiler.subject.suites.iter().any(|it| it.framework().is_some()));
        let is_test = |unit: &Unit| unit.suite.is_some() || has_cases && !unit.frameworks.is_empty();
        self.units.iter().filter(|unit| !is_test(unit) && seen.insert(&unit.path)).collect()
    }

    /// The subject's files that its programs are made of.
    pub fn project_files(&self) -> BTreeSet<&BString> {
        self.units
            .iter()
            .flat_map(|unit| &unit.project_files)
            .chain(self.java.iter().flat_map(|it| it.paths()))
            .collect()
    }

    /// What any program built from these units depends on.
    pub fn recipe(&self) -> Recipe {
        let with_unit = |recipe: Recipe, unit: &Unit| {
            recipe.with(format!("the code of {}", unit.path), &(self.code(unit, Flavour::Plain), &unit.command))
        };
        let recipe = self.java.as_ref().map_or(&self.compiler.recipe, |project| &project.recipe);
        let recipe = self.units.iter().fold(recipe.clone(), with_unit);
        recipe.with("`ldflags`", &self.compiler.subject.ldflags).with("the linking", &self.products)
    }

    /// Names the code that mutmake puts into instrumented programs.
    pub fn instruments() -> Digest {
        Digest::of(&(SERVER, RESIDENT, NOISE))
    }

    /// Its tasks appear in the graph under `name`.
    pub fn program(&self, name: &str, variant: &Variant) -> Result<Build> {
        self.program_with_reads(name, variant).map(|(build, _)| build)
    }

    /// Also gives what the tools read beyond the code: their own files, and libraries.
    pub fn program_with_reads(&self, name: &str, variant: &Variant) -> Result<(Build, Vec<Read>)> {
        let mut variant = variant.clone();
        if let Some(project) = &self.java {
            variant.files.extend(self.replaced.iter().cloned());
            return project.program(name, &variant);
        }
        variant.is_only_checked |= self.products.is_empty() && !variant.files.is_empty();
        variant.files.extend(self.marked.iter().filter(|_| variant.flavour == Flavour::Instrumented).cloned());
        let compiled: Vec<_> = self.units.par_iter().map(|unit| self.object_with_reads(name, unit, &variant)).collect();
        let (objects, reads): (Vec<Build>, Vec<Vec<Read>>) = compiled.into_iter().collect::<Result<_>>()?;
        let objects = match objects.into_iter().collect::<Result<Vec<Digest>, String>>() {
            Ok(objects) if !self.products.is_empty() => objects,
            objects => return Ok((objects.map(|objects| Digest::of(&objects)), reads.concat())),
        };
        let linker =
            Linker { reads: Mutex::new(reads.concat()), ..self.linker(name, objects, |unit| variant.touches(unit)) };
        let linker = Linker { flavour: variant.flavour, ..linker };
        Ok((linker.link_all()?, linker.reads.into_inner().unwrap()))
    }

    fn linker<'l>(
        &'l self,
        name: &'l str,
        objects: Vec<Digest>,
        is_instrumented: impl Fn(&Unit) -> bool,
    ) -> Linker<'l> {
        Linker {
            builder: self,
            name,
            flavour: Flavour::Instrumented,
            objects: self.units.iter().map(|unit| unit.command.key()).zip(objects).collect(),
            instrumented: self
                .units
                .iter()
                .filter(|unit| is_instrumented(unit))
                .map(|unit| unit.command.key())
                .collect(),
            hooks: None,
            reads: Mutex::default(),
        }
    }

    /// What a program from [`Builder::woven`] depends on, beyond its texts.
    pub fn recipe_of_woven(&self, hooks: Runtime) -> Recipe {
        self.recipe().with("the runtime", &(SERVER, hooks))
    }

    /// Builds the programs from a preprocessed text for each unit, which calls `hooks`, as part of a task of the caller's.
    pub fn woven(&self, name: &str, texts: Vec<Vec<u8>>, hooks: Runtime) -> Result<Made<Build>> {
        let object = |(unit, text): (&Unit, Vec<u8>)| {
            let (flags, driver) = (self.flags(unit, Flavour::Instrumented), &unit.command.driver);
            let recipe = Recipe::new("compile woven", 2)
                .including(&self.compiler.recipe)
                .with("the text", &(Digest::of_bytes(&text), &unit.command));
            self.compiler.make.task_with_reads(Name::Member(name), recipe, || {
                let language = if unit.command.language == Language::Cpp { "-xc++-cpp-output" } else { "-xcpp-output" };
                let args = flags.into_iter().chain(["-c".into(), language.into(), temporary_path("woven")]);
                self.keep(self.compiler.run(driver, args.collect(), vec![(temporary_path("woven"), text)])?)
            })
        };
        let compiled: Vec<_> = self.units.par_iter().zip(texts).map(object).collect();
        let (objects, reads): (Vec<Build>, Vec<Vec<Read>>) = compiled.into_iter().collect::<Result<_>>()?;
        let (value, mut reads) = match objects.into_iter().collect::<Result<Vec<Digest>, String>>() {
            Ok(objects) => {
                let linker = Linker {
                    hooks: Some(hooks),
                    reads: Mutex::new(reads.concat()),
                    ..self.linker(name, objects, |_| true)
                };
                (linker.link_all()?, linker.reads.into_inner().unwrap())
            }
            Err(messages) => (Err(messages), reads.concat()),
        };
        let accesses = BTreeSet::from_iter(reads.drain(..).map(|read| read.access));
        let blobs = value.iter().map(|&program| super::start_up::parts(self.compiler.make.store, program)).next();
        Ok(Made { value, accesses: Vec::from_iter(accesses), blobs: blobs.transpose()?.unwrap_or_default() })
    }

    /// Names a unit's optimised code, with or without a change. Nothing if it does not compile.
    pub fn optimised_code(&self, name: &str, unit: &Unit, variant: Variant) -> Result<Option<Digest>> {
        Ok(self.object(name, unit, &Variant { flavour: Flavour::Optimised, ..variant })?.ok())
    }

    fn code(&self, unit: &Unit, flavour: Flavour) -> Digest {
        // Objects that are compared with each other must agree on their line numbers too.
        if flavour == Flavour::Optimised || self.compiler.subject.compares_stderr() {
            unit.code_and_lines
        } else {
            unit.code
        }
    }

    fn flags(&self, unit: &Unit, flavour: Flavour) -> Vec<BString> {
        // With zeroed locals, deleting `x = 0` would count as equivalent.
        let zeroes = matches!(flavour, Flavour::Plain | Flavour::Instrumented);
        let zero_locals = unit.abilities.zero_locals.iter().filter(|_| zeroes).map(String::as_str);
        unit.flags().into_iter().chain(zero_locals.chain(flavour.flags().iter().copied()).map(BString::from)).collect()
    }

    fn object(&self, name: &str, unit: &Unit, variant: &Variant) -> Result<Build> {
        self.object_with_reads(name, unit, variant).map(|(build, _)| build)
    }

    fn object_with_reads(&self, name: &str, unit: &Unit, variant: &Variant) -> Result<(Build, Vec<Read>)> {
        let changed: Vec<&(BString, Vec<u8>)> =
            variant.files.iter().filter(|(path, _)| unit.project_files.contains(path)).collect();
        // An excerpt stands for the whole of its file, so an edit to what it leaves out changes nothing.
        let is_excerpt =
            variant.flavour == Flavour::Optimised && matches!(changed[..], [(path, _)] if *path == unit.path);
        let identify = |text: &[u8]| match (is_excerpt, variant.by_line) {
            (true, _) => unit.macros.digest(text, ANY_LINE),
            (false, true) => Digest::of_bytes(text),
            (false, false) => digest_without_layout(text),
        };
        let code = if is_excerpt { unit.surroundings } else { self.code(unit, variant.flavour) };
        let changes: Vec<(&BString, Digest)> = changed.iter().map(|(path, text)| (path, identify(text))).collect();
        let prelude = variant.prelude().filter(|_| !changed.is_empty());
        let mut flags = [self.flags(unit, variant.flavour), variant.flags.clone()].concat();
        if variant.is_only_checked && !changed.is_empty() {
            // The list of headers stands in for the object.
            flags.extend(["-fsyntax-only".into(), "-MMD".into(), "-MF".into(), temporary_path(PRODUCT)]);
        }
        let recipe = Recipe::new("compile", 2).including(&self.compiler.recipe);
        let recipe = recipe.with("the code", &(&unit.command, code)).with("the variant", &(changes, &flags, prelude));
        self.compiler.make.task_with_reads(Name::Member(name), recipe, || {
            let (mut args, mut placed) = prelude.map(with_prelude).unwrap_or_default();
            placed.extend(self.compiler.placed(self.replaced.iter().chain(changed)));
            args.extend(flags.into_iter().chain(["-c".into(), unit.command.source.clone()]));
            let mut finished = self.compiler.run(&unit.command.driver, args, placed)?;
            // A message quotes lines as they are, so a failure depends on the very text.
            if finished.product.is_some() || !variant.files.is_empty() {
                finished.accesses.retain(|access| !unit.covers(access, &self.compiler.make.inputs.snapshot));
            }
            self.keep(finished)
        })
    }

    pub(super) fn keep(&self, finished: Finished) -> Result<Made<Build>> {
        let blob = finished.product.map(|bytes| self.compiler.make.store.put_blob(&bytes)).transpose()?;
        Ok(Made {
            value: blob.ok_or(finished.messages),
            accesses: finished.accesses,
            blobs: blob.into_iter().collect(),
        })
    }
}

/// Of the tokens alone. Wherever a line number matters, the unit's own fingerprint has it.
pub(super) fn digest_without_layout(text: &[u8]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    let mut last: [&[u8]; 2] = [b"", b""];
    for word in lex::words(text) {
        if last != [&b"#"[..], b"line"] {
            hasher.update(word).update(b"\n");
        }
        last = [last[1], word];
    }
    hasher.finalize().into()
}
