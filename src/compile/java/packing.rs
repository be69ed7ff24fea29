//! Packs one version of a Java subject: its jars, mutmake's runtime, and a launcher for each suite.
//!
//! A layer has the original's jar, and before it a small one with the classes that this version has compiled anew.

use super::bytecode;
use super::counting::{Counting, count};
use super::javac::{Class, Compiled, Request, filled, quoted};
use super::project::Project;
use crate::compile::builder::Build;
use crate::compile::{Flavour, Variant};
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::manifest::{Framework, Subject, Suite};
use crate::sandbox::{Access, Bundle, program_path};
use crate::store::Read;
use crate::suite::own_program;
use crate::wording::{did_you_mean, some_of};
use bstr::{BString, ByteSlice};
use std::io::{Cursor, Write};
use std::sync::OnceLock;

macro_rules! sources {
    ($($name:literal),*) => { &[$((concat!($name, ".java"), include_str!(concat!("runtime/", $name, ".java")))),*] };
}

type Sources = &'static [(&'static str, &'static str)];

/// One for each layer, or what javac says.
type Jars = Result<Vec<Digest>, String>;

const RUNTIME: Sources =
    sources!("Cases", "Cell", "Frames", "FreshLoader", "Globals", "Hooks", "Noise", "Run", "Shelf", "Warm", "Watchdog");
const JUNIT_4: Sources = sources!("Junit4");
const JUNIT_5: Sources = sources!("Junit5");
const LAUNCHER: &str = include_str!("runtime/launcher.sh");
/// Woven code has no stack maps.
const UNVERIFIED: [&str; 3] =
    ["-XX:-PrintWarnings", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"];

/// What all versions share.
#[derive(Default)]
pub(super) struct Packing {
    runtime: OnceLock<Result<Vec<Class>>>,
    /// The original's jars: plain, counted and probed.
    bases: [OnceLock<Result<Jars>>; 3],
}

/// What is woven into class files.
#[derive(Clone, Copy, PartialEq)]
pub enum Weave {
    Nothing,
    /// With the flags of the methods that are entered.
    Steps,
    /// Without, since other code has a use for the flags.
    StepsAlone,
}

impl Packing {
    /// All that a bundle depends on, beyond the code.
    pub fn settings(subject: &Subject) -> Digest {
        let (flags, is_noisy) = (subject.java.as_ref().map(|java| &java.flags), subject.repeats_a_suite());
        let mains = Vec::from_iter(subject.suites.iter().map(|suite| (&suite.name, &suite.main, suite.framework())));
        Digest::of(&(
            RUNTIME,
            JUNIT_4,
            JUNIT_5,
            LAUNCHER,
            flags,
            is_noisy,
            mains,
            subject.allowance.memory_bytes,
            subject.has_own_program(),
        ))
    }
}

impl Project<'_> {
    /// Also gives what javac has read of the libraries.
    pub fn program(&self, name: &str, variant: &Variant) -> Result<(Build, Vec<Read>)> {
        let weave = match variant.flavour {
            Flavour::Instrumented => Weave::Steps,
            Flavour::Probed => Weave::StepsAlone,
            _ => Weave::Nothing,
        };
        let mut reads = Vec::new();
        for layer in 0..self.layers.len() {
            reads.extend(self.original(name, layer)?.1.iter().filter(|it| self.is_of_a_library(&it.access)).cloned());
        }
        let texts = Vec::from_iter(variant.files.iter().map(|(path, text)| (path, Digest::of_bytes(text))));
        let recipe = Recipe::new("pack", 1).including(&self.recipe).with("the variant", &(texts, weave as u8));
        let build = self.javac.compiler.make.task(Name::Member(name), recipe, || {
            let runtime = if weave == Weave::Nothing { &[][..] } else { self.runtime(name)? };
            let patches = self.patches(Name::Member(name), &variant.files, runtime, self.layers.len())?;
            let patches = patches.map(|all| Vec::from_iter(all.into_iter().map(|patch| patch.classes)));
            let made = self.pack(name, patches, weave, &[])?;
            Ok(Made { accesses: reads.iter().map(|read| read.access.clone()).collect(), ..made })
        })?;
        Ok((build, reads))
    }

    /// With these classes before each layer's own, and with more of them in the runtime.
    pub fn pack(
        &self,
        name: &str,
        patches: Result<Vec<Vec<Class>>, String>,
        weave: Weave,
        more: &[Class],
    ) -> Result<Made<Build>> {
        let (subject, store) = (self.javac.compiler.subject, self.javac.compiler.make.store);
        let bases = self.packing.bases[weave as usize].get_or_init(|| self.bases(name, weave)).clone()?;
        let patches = patches.and_then(|all| all.iter().map(|it| self.woven(it, weave)).collect::<Result<Vec<_>, _>>());
        let (bases, patches) = match (bases, patches) {
            (Ok(bases), Ok(patches)) => (bases, patches),
            (Err(messages), _) | (_, Err(messages)) => return Ok(Err(messages).into()),
        };
        let path = |name: String| BString::from(program_path(&format!(".java/{name}.jar")));
        let runtime = self.jar(self.runtime(name)?.iter().chain(more))?;
        let mut files = vec![(path("runtime".into()), runtime)];
        for (index, base) in bases.into_iter().enumerate() {
            let patch = self.jar(patches.get(index).into_iter().flatten())?;
            files.extend([(path(index.to_string()), base), (path(format!("{index}-patch")), patch)]);
        }
        let suites =
            subject.suites.iter().zip(1..).map(|(suite, layer)| (own_program(subject, suite), Some(suite), layer));
        let is_run_by_a_checker = subject.properties.iter().any(crate::manifest::Property::needs_program);
        for (program, suite, layer) in
            suites.chain(is_run_by_a_checker.then(|| (program_path(&subject.name).into(), None, 0)))
        {
            files.push((program, store.put_blob(&self.launcher(&self.main_of(name, suite)?, layer, weave, runtime))?));
        }
        let mut blobs = Vec::from_iter(files.iter().map(|(_, blob)| *blob));
        blobs.push(store.put_blob(&Bundle(files).to_bytes())?);
        Ok(Made { value: Ok(blobs[blobs.len() - 1]), accesses: Vec::new(), blobs })
    }

    /// With a driver for each version of JUnit that the tests may be written for.
    pub fn runtime(&self, name: &str) -> Result<&[Class]> {
        let compile = || {
            let mut classes = self
                .compile_ours(name, RUNTIME, &[])?
                .map_err(|messages| Error::Setup(format!("mutmake's runtime does not compile:\n{messages}")))?;
            let tests = Vec::from_iter(self.layers[1..].iter().flat_map(|layer| &layer.files));
            let names = |package: &str| tests.iter().any(|file| file.text.contains_str(package));
            let uses_junit_5 = names("org.junit.jupiter");
            let may_use_junit_4 = names("org.junit.") && !uses_junit_5
                || ["junit.framework", "org.junit.Test", "org.junit.*", "org.junit.runner"].into_iter().any(names);
            if may_use_junit_4 {
                classes.extend(self.compile_ours(name, JUNIT_4, &classes)?.unwrap_or_default());
            }
            // A test may have its annotations from a library's class.
            match (!tests.is_empty()).then(|| self.compile_ours(name, JUNIT_5, &classes)).transpose()? {
                Some(Err(messages)) if uses_junit_5 => {
                    return Err(Error::Setup(format!(
                        "to run JUnit 5, `classpath` needs junit-jupiter-engine and junit-platform-launcher; javac says: {}",
                        crate::compile::first_error(&messages)
                    )));
                }
                driver => classes.extend(driver.into_iter().flatten().flatten()),
            }
            Ok(classes)
        };
        self.packing.runtime.get_or_init(compile).as_deref().map_err(Clone::clone)
    }

    /// Some of mutmake's own Java, which may use other such classes.
    pub fn compile_ours(&self, name: &str, files: &[(&str, &str)], offered: &[Class]) -> Result<Compiled> {
        let paths = Vec::from_iter(files.iter().map(|&(path, _)| BString::from(path)));
        let sources = paths.iter().zip(files).map(|(path, (_, text))| (path, text.as_bytes())).collect();
        let request = Request {
            sources,
            offered: offered.iter().collect(),
            interface: Digest::of(RUNTIME),
            ..Request::default()
        };
        Ok(self.javac.compile(Name::Member(name), &request)?.0)
    }

    fn is_of_a_library(&self, access: &Access) -> bool {
        let is_the_jdks = crate::paths::as_path(&access.path).starts_with(&self.javac.jdk.home);
        let is_in_a_folder = self.javac.jdk.class_path.iter().any(|entry| access.path.contains_str(entry));
        !is_the_jdks && (access.path.ends_with(b".jar") || is_in_a_folder)
    }

    fn bases(&self, name: &str, weave: Weave) -> Result<Jars> {
        let mut jars = Vec::new();
        for layer in 0..self.layers.len() {
            match self.original(name, layer)?.0.as_ref().map_err(Clone::clone).and_then(|it| self.woven(it, weave)) {
                Ok(classes) => jars.push(self.jar(&classes)?),
                Err(messages) => return Ok(Err(messages)),
            }
        }
        Ok(Ok(jars))
    }

    fn woven(&self, classes: &[Class], weave: Weave) -> Compiled {
        let is_noisy = self.javac.compiler.subject.repeats_a_suite();
        let woven = |class: &Class| {
            let flags = self.parts.flags.get(&class.source).filter(|_| weave == Weave::Steps);
            if weave == Weave::Nothing { Ok(class.clone()) } else { count(class, &Counting { flags, is_noisy }) }
        };
        classes.iter().map(woven).collect()
    }

    fn jar<'c>(&self, classes: impl IntoIterator<Item = &'c Class>) -> Result<Digest> {
        self.javac.compiler.make.store.put_blob(&jar(classes)?)
    }

    fn main_of(&self, name: &str, suite: Option<&Suite>) -> Result<String> {
        if suite.is_some_and(|it| it.framework() == Some(Framework::Junit)) {
            return Ok("mutmake.Cases".to_owned());
        }
        let suites = &self.javac.compiler.subject.suites;
        let plain = suites.iter().position(|it| it.is_plain() && suite.is_some_and(|own| own.name == it.name));
        let classes = self.original(name, plain.map_or(0, |index| index + 1))?.0.iter().flatten();
        let mains = Vec::from_iter(classes.filter(|it| bytecode::has_main(it)).map(|it| it.name.replace('/', ".")));
        let origin = suite.map_or(self.javac.compiler.subject.origin.clone(), |it| it.origin.key("main"));
        match (suite.and_then(|it| it.main.as_ref()), &mains[..]) {
            (Some(named), _) if mains.contains(named) => Ok(named.clone()),
            (None, [only]) => Ok(only.clone()),
            (_, []) => {
                Err(origin.error("no class has a `public static void main(String[])`", "name its file in `support`"))
            }
            (Some(named), _) => {
                let problem = format!("there is no class `{named}` with a `main`{}", did_you_mean(named, &mains));
                Err(origin.error(problem, format!("these have one: {}", some_of(&mains))))
            }
            (None, _) => {
                Err(origin.error("several classes have a `main`", format!("name one in `main`: {}", some_of(&mains))))
            }
        }
    }

    fn launcher(&self, main: &str, layer: usize, weave: Weave, runtime: Digest) -> Vec<u8> {
        let (subject, snapshot) = (self.javac.compiler.subject, &self.javac.compiler.make.inputs.snapshot);
        let library = |entry: &BString| match entry.starts_with(b"/") {
            true => [b":", &quoted(entry)[..]].concat(),
            false => [b":\"$root\"/subject/", &quoted(&crate::paths::normalised(&snapshot.in_dir(entry)))[..]].concat(),
        };
        let mut flags = vec![format!("-Xmx{}m", (subject.allowance.memory_bytes >> 20).max(16))];
        flags.extend(UNVERIFIED.iter().filter(|_| weave != Weave::Nothing).map(|&flag| flag.to_owned()));
        flags.extend(subject.java.iter().flat_map(|java| java.flags.clone()));
        filled(LAUNCHER, |word| match word {
            "runtime" => runtime.to_string().into(),
            "suite" => layer.to_string().into(),
            "java" => self.javac.jdk.java(),
            "flags" => Vec::from_iter(flags.iter().map(|flag| quoted(flag.as_bytes()))).join(&b' '),
            "libraries" => self.javac.jdk.class_path.iter().flat_map(library).collect(),
            _ => quoted(main.as_bytes()),
        })
    }
}

/// The same bytes for the same classes.
pub fn jar<'c>(classes: impl IntoIterator<Item = &'c Class>) -> Result<Vec<u8>> {
    let (mut jar, mut classes) = (zip::ZipWriter::new(Cursor::new(Vec::new())), Vec::from_iter(classes));
    classes.sort_by_key(|class| &class.name);
    for class in classes {
        jar.start_file(format!("{}.class", class.name), zip::write::SimpleFileOptions::DEFAULT)
            .doing(|| "pack a jar")?;
        jar.write_all(&class.bytes).doing(|| "pack a jar")?;
    }
    Ok(jar.finish().doing(|| "pack a jar")?.into_inner())
}
