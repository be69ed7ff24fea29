//! Compiles units to objects and links them. A variant recompiles only the units that it touches.

use super::compiler::{Compiler, Finished, PRODUCT};
use super::runtime::{PRELUDE, RESIDENT, Runtime, SERVER};
use super::scan::{Unit, as_argument};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::sandbox::{temporary_path, withheld};
use crate::syntax::lex;
use bstr::BString;
use rayon::prelude::*;

/// An artifact in the store, or what the compiler said instead.
pub type Build = Result<Digest, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flavour {
    #[default]
    Plain,
    /// With the runtime that counts steps and switches mutants.
    Instrumented,
    /// For comparing compiled code.
    Optimised,
    /// These two are for finding undefined behaviour, so their locals are not set to zero.
    Sanitised,
    Debuggable,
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

pub struct Builder<'a> {
    pub compiler: &'a Compiler<'a>,
    pub units: Vec<Unit>,
    /// Files that the units were scanned with in place of the subject's own.
    pub replaced: Vec<(BString, Vec<u8>)>,
}

impl Builder<'_> {
    /// What any program built from these units depends on.
    pub fn recipe(&self) -> Recipe {
        let with_unit = |recipe: Recipe, unit: &Unit| {
            recipe.with(format!("the code of {}", unit.path), &self.code(unit, Flavour::Plain))
        };
        self.units
            .iter()
            .fold(self.compiler.recipe.clone(), with_unit)
            .with("`ldflags`", &self.compiler.subject.ldflags)
    }

    /// Its tasks appear in the graph under `name`.
    pub fn program(&self, name: &str, variant: &Variant) -> Result<Build> {
        let links = self.compiler.subject.is_linked();
        // Where nothing runs a mutant, it is enough to know that it compiles.
        let checked = Variant { is_only_checked: true, ..variant.clone() };
        let variant = if links || variant.files.is_empty() { variant } else { &checked };
        let objects: Vec<Result<Build>> = self.units.par_iter().map(|unit| self.object(name, unit, variant)).collect();
        let mut objects: Vec<Build> = objects.into_iter().collect::<Result<_>>()?;
        if variant.flavour == Flavour::Instrumented && links {
            let (server, resident) = self.runtimes(name)?;
            objects.insert(0, server);
            objects.extend(resident.map(Ok));
        }
        match objects.into_iter().collect::<Result<Vec<Digest>, String>>() {
            Ok(objects) if links => self.link(name, &objects, variant.flavour),
            // Nothing will run it, and it may have no `main`.
            Ok(objects) => Ok(Ok(Digest::of(&objects))),
            Err(messages) => Ok(Err(messages)),
        }
    }

    /// The objects of every instrumented program. Without the second, each run takes a process.
    pub fn runtimes(&self, name: &str) -> Result<(Build, Option<Digest>)> {
        let is_wanted = self.compiler.subject.starts_the_program() && !withheld("residence");
        let resident = || is_wanted.then(|| self.runtime(name, RESIDENT)).transpose();
        let (resident, server) = rayon::join(resident, || self.runtime(name, SERVER));
        Ok((server?, resident?.and_then(Result::ok)))
    }

    /// What a program from [`Builder::woven`] depends on, beyond its texts.
    pub fn recipe_of_woven(&self, hooks: Runtime) -> Recipe {
        self.recipe().with("the runtime", &(SERVER, hooks))
    }

    /// Builds a program from preprocessed texts that call `hooks`, as part of a task of the caller's.
    pub fn woven(&self, name: &str, texts: Vec<Vec<u8>>, hooks: Runtime) -> Result<Made<Build>> {
        let flags = self.flags(Flavour::Instrumented);
        let object = |text: Vec<u8>| {
            let recipe = Recipe::new("compile woven", 1)
                .including(&self.compiler.recipe)
                .with("the text", &Digest::of_bytes(&text));
            self.compiler.make.task(Name::Member(name), recipe, || {
                let args = flags.iter().cloned().chain(["-c".into(), temporary_path("woven.i")]);
                self.keep(self.compiler.run(args.collect(), vec![(temporary_path("woven.i"), text)])?)
            })
        };
        let objects: Vec<Result<Build>> = texts.into_par_iter().map(object).collect();
        let objects: Vec<Build> = [self.runtime(name, SERVER), self.runtime(name, hooks)]
            .into_iter()
            .chain(objects)
            .collect::<Result<_>>()?;
        match objects.into_iter().collect::<Result<Vec<Digest>, String>>() {
            Ok(objects) => self.run_linker(&objects, flags),
            Err(messages) => Ok(Err(messages).into()),
        }
    }

    /// Names the optimised code of the units that include `file`, with or without a change to it.
    pub fn optimised_code(&self, name: &str, file: &BString, variant: Variant) -> Result<Option<Digest>> {
        let variant = Variant { flavour: Flavour::Optimised, ..variant };
        let units = self.units.iter().filter(|unit| unit.project_files.contains(file));
        let objects: Vec<Build> = units.map(|unit| self.object(name, unit, &variant)).collect::<Result<_>>()?;
        Ok(objects.into_iter().collect::<Result<Vec<Digest>, String>>().ok().map(|objects| Digest::of(&objects)))
    }

    fn code(&self, unit: &Unit, flavour: Flavour) -> Digest {
        // Objects that are compared with each other must agree on their line numbers too.
        if flavour == Flavour::Optimised || self.compiler.subject.compares_stderr() {
            unit.code_and_lines
        } else {
            unit.code
        }
    }

    fn flags(&self, flavour: Flavour) -> Vec<BString> {
        let zero_locals = self.compiler.abilities.zero_locals.iter().map(String::as_str);
        let extra: Vec<&str> = match flavour {
            Flavour::Plain | Flavour::Instrumented => zero_locals.collect(),
            // With zeroed locals, deleting `x = 0` would count as equivalent.
            Flavour::Optimised => vec!["-O2", "-g0", "-fno-lto"],
            Flavour::Sanitised => {
                vec!["-O0", "-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
            }
            Flavour::Debuggable => vec!["-O0", "-gdwarf-4"],
        };
        self.compiler.cflags().chain(extra.into_iter().map(BString::from)).collect()
    }

    fn object(&self, name: &str, unit: &Unit, variant: &Variant) -> Result<Build> {
        let changed: Vec<&(BString, Vec<u8>)> =
            variant.files.iter().filter(|(path, _)| unit.project_files.contains(path)).collect();
        let identify = |text: &[u8]| if variant.by_line { Digest::of_bytes(text) } else { digest_without_layout(text) };
        let changes: Vec<(&BString, Digest)> = changed.iter().map(|(path, text)| (path, identify(text))).collect();
        let prelude = variant.prelude().filter(|_| !changed.is_empty());
        let mut flags = [self.flags(variant.flavour), variant.flags.clone()].concat();
        if variant.is_only_checked && !changed.is_empty() {
            // The list of headers stands in for the object.
            flags.extend(["-fsyntax-only".into(), "-MMD".into(), "-MF".into(), temporary_path(PRODUCT)]);
        }
        let recipe = Recipe::new("compile", 1).including(&self.compiler.recipe);
        let recipe = recipe
            .with("the code", &(&unit.path, self.code(unit, variant.flavour)))
            .with("the variant", &(changes, &flags, prelude));
        self.compiler.make.task(Name::Member(name), recipe, || {
            let (mut args, mut placed) = prelude.map(with_prelude).unwrap_or_default();
            placed.extend(self.compiler.placed(self.replaced.iter().chain(changed)));
            args.extend(flags.into_iter().chain(["-c".into(), as_argument(&unit.path)]));
            let mut finished = self.compiler.run(args, placed)?;
            // A message quotes lines as they are, so a failure depends on the very text.
            if finished.product.is_some() || !variant.files.is_empty() {
                finished.accesses.retain(|access| !unit.covers(access, &self.compiler.make.inputs.snapshot));
            }
            self.keep(finished)
        })
    }

    fn runtime(&self, name: &str, files: Runtime) -> Result<Build> {
        let recipe = Recipe::new("runtime", 1).including(&self.compiler.recipe).with("the runtime", files);
        self.compiler.make.task(Name::Member(name), recipe, || {
            let names_target = |flag: &BString| {
                ["-m", "--target=", "--sysroot="].iter().any(|start| flag.starts_with(start.as_bytes()))
            };
            let own = ["-w", "-O1", "-fPIC", "-fno-stack-protector", "-fno-builtin", "-xc", "-std=gnu11", "-c"]
                .map(BString::from);
            let args = self.compiler.cflags().filter(names_target).chain(own).chain([temporary_path(files[0].0)]);
            let placed = files.iter().map(|&(name, text)| (temporary_path(name), text.into())).collect();
            self.keep(self.compiler.run(args.collect(), placed)?)
        })
    }

    fn link(&self, name: &str, objects: &[Digest], flavour: Flavour) -> Result<Build> {
        let flags = self.flags(flavour);
        let recipe = Recipe::new("link", 1)
            .including(&self.compiler.recipe)
            .with("the objects", &(objects, &flags))
            .with("`ldflags`", &self.compiler.subject.ldflags);
        self.compiler.make.task(Name::Member(name), recipe, || self.run_linker(objects, flags))
    }

    fn run_linker(&self, objects: &[Digest], flags: Vec<BString>) -> Result<Made<Build>> {
        let place =
            |(index, &object)| Ok((temporary_path(&format!("{index}.o")), self.compiler.make.store.blob(object)?));
        let placed: Vec<(BString, Vec<u8>)> = objects.iter().enumerate().map(place).collect::<Result<_>>()?;
        let ldflags = self.compiler.subject.ldflags.iter().map(|flag| flag.as_str().into());
        let args = flags.into_iter().chain(placed.iter().map(|(path, _)| path.clone())).chain(ldflags).collect();
        self.keep(self.compiler.run(args, placed)?)
    }

    fn keep(&self, finished: Finished) -> Result<Made<Build>> {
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
