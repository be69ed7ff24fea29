//! Asks javac for class files and for trees. `helper/Service.java` has the other side.

use crate::compile::compiler::PRODUCT;
use crate::compile::plan::Driver;
use crate::compile::{Compiler, LIMITS, environment};
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::graph::{Made, Name, Recipe};
use crate::paths::bytes_of;
use crate::sandbox::{
    Access, Bundle, Ending, Job, Launch, Place, Run, Sandbox, Start, frames, program_path, temporary_path,
};
use crate::store::Read;
use crate::text;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const HELPER: [(&str, &str); 8] = [
    ("build.sh", include_str!("helper/build.sh")),
    ("Exporter.java", include_str!("helper/Exporter.java")),
    ("Frames.java", include_str!("runtime/Frames.java")),
    ("Json.java", include_str!("helper/Json.java")),
    ("MemoryFiles.java", include_str!("helper/MemoryFiles.java")),
    ("Service.java", include_str!("helper/Service.java")),
    ("Source.java", include_str!("helper/Source.java")),
    ("Symbols.java", include_str!("helper/Symbols.java")),
];
const LAUNCHER: &str = include_str!("helper/launcher.sh");

#[derive(Clone, Serialize, Deserialize)]
pub struct Class {
    /// With slashes.
    pub name: String,
    pub source: String,
    pub bytes: BString,
}

/// The inner error is javac's.
pub type Compiled = Result<Vec<Class>, String>;

/// A JDK, and the libraries that a subject has with it.
#[derive(Serialize)]
pub struct Jdk {
    pub home: PathBuf,
    /// Each from the subject's `dir`, or absolute.
    pub class_path: Vec<BString>,
}

pub struct Javac<'a> {
    pub compiler: &'a Compiler<'a>,
    pub jdk: &'a Jdk,
    /// What all its answers depend on.
    pub recipe: Recipe,
    /// The subject's own.
    pub flags: Vec<String>,
    sandbox: &'a Sandbox,
    helper: OnceLock<Result<Digest>>,
}

#[derive(Default)]
pub struct Request<'r> {
    pub flags: Vec<String>,
    pub sources: Vec<(&'r BString, &'r [u8])>,
    /// These come before the class path.
    pub offered: Vec<&'r Class>,
    /// Of all in those that can matter to javac.
    pub interface: Digest,
    pub wants_own_jvm: bool,
}

impl Jdk {
    /// The folder of the JDK that a `javac` belongs to.
    pub fn home_of(javac: &Path) -> Result<PathBuf> {
        let real = javac.canonicalize().doing(|| format!("find {}", javac.display()))?;
        let is_whole = |home: &&Path| ["bin/java", "bin/jar"].iter().all(|file| home.join(file).is_file());
        let home = real.ancestors().nth(2).filter(|_| real.ends_with("bin/javac")).filter(is_whole);
        home.map(Path::to_owned).ok_or_else(|| {
            Error::Setup(format!("{} is not in the `bin` of a JDK; name one that is in `compiler`", real.display()))
        })
    }

    pub(super) fn java(&self) -> Vec<u8> {
        quoted(&bytes_of(self.home.join("bin/java")))
    }
}

impl<'a> Javac<'a> {
    pub fn new(compiler: &'a Compiler<'a>, jdk: &'a Jdk, sandbox: &'a Sandbox) -> Javac<'a> {
        let telling = ["release", "lib/modules"].map(|file| Access::lookup(Place::Host, bytes_of(jdk.home.join(file))));
        let recipe = compiler.recipe.clone().with("the JDK", &compiler.make.inputs.record(telling));
        let (recipe, flags) = (recipe.with("`classpath`", &jdk.class_path), usable(&compiler.subject.cflags));
        Javac { compiler, jdk, recipe, flags, sandbox, helper: OnceLock::new() }
    }

    /// Also gives what javac has read.
    pub fn compile(&self, name: Name, request: &Request) -> Result<(Compiled, Vec<Read>)> {
        self.compiler.make.task_with_reads(name, self.recipe_of("javac", request), || {
            let Made { value, accesses, blobs } = self.ask(request, &[])?;
            let class = |[name, source, bytes]: &[Vec<u8>; 3]| Class {
                name: text::decode(name),
                source: text::decode(source),
                bytes: bytes.clone().into(),
            };
            Ok(Made {
                value: value.map(|frames| Vec::from_iter(frames.as_chunks().0.iter().map(class))),
                accesses,
                blobs,
            })
        })
    }

    pub fn recipe_of(&self, logic: &str, request: &Request) -> Recipe {
        let recipe = Recipe::new(logic, 1).including(&self.recipe).with("mutmake's helper", &HELPER);
        let with_source =
            |recipe: Recipe, (path, text): &(&BString, &[u8])| recipe.with(path.to_string(), &Digest::of_bytes(text));
        request.sources.iter().fold(recipe.with("the other classes", &(&request.flags, request.interface)), with_source)
    }

    /// Nothing is cached. The answer has the trees of the `exported` files if there are any, and else class files.
    pub fn ask(&self, request: &Request, exported: &[&BString]) -> Result<Made<Result<Vec<Vec<u8>>, String>>> {
        let names = |paths: Vec<&BString>| frames::words(paths.into_iter().map(ToString::to_string));
        let mut asked = vec![
            names(exported.to_vec()),
            frames::words(request.flags.iter().map(String::as_str).chain(["-proc:none", "-nowarn", "-Xlint:none"])),
            frames::words(&self.jdk.class_path),
            names(request.sources.iter().map(|(path, _)| *path).collect()),
        ];
        asked.extend(request.sources.iter().map(|(_, text)| text.to_vec()));
        asked.extend(request.offered.iter().flat_map(|class| [class.name.clone().into_bytes(), class.bytes.to_vec()]));
        let (executable, files) = (BString::from(program_path(".javac")), ["request", "answer"].map(temporary_path));
        let mut env = environment(None);
        env.push(("LC_ALL".to_owned(), "C.UTF-8".to_owned()));
        let args = [executable.clone()].into_iter().chain(files.clone()).collect();
        let (program, [question, answer]) = (self.helper()?, files);
        let start = if request.wants_own_jvm { Start::Afresh } else { Start::Warm };
        self.compiler.count_a_command();
        let mut report = self.sandbox.run(&Job {
            launch: Launch { executable, args, env, cwd: self.compiler.driver().cwd, ..Launch::default() },
            placed: vec![(question, frames::pack(&asked))],
            collect: Some(answer),
            runs: vec![Run { program: Some(program), control: Vec::new(), start, limits: LIMITS }],
            keep_output: true,
            ..Job::default()
        })?;
        let outcome = report.outcomes.remove(0);
        let answer =
            outcome.collected.as_deref().filter(|_| outcome.ending == Ending::Exit(0)).and_then(frames::unpack);
        let value = match answer.as_deref() {
            Some([[], rest @ ..]) => Ok(rest.iter().map(|frame| frame.to_vec()).collect()),
            Some([errors, ..]) => Err(text::decode(errors.trim_ascii())),
            _ => {
                let said = text::decode(&[outcome.stdout.bytes, outcome.stderr.bytes].concat());
                let said = Vec::from_iter(said.lines().take(10)).join("\n");
                return Err(Error::Setup(format!("javac {}\n{said}", outcome.ending)));
            }
        };
        Ok(Made { value, accesses: report.accesses, blobs: Vec::new() })
    }

    pub fn helper(&self) -> Result<Digest> {
        self.helper.get_or_init(|| self.build_helper()).clone()
    }

    /// A bundle of its jar and its launcher.
    fn build_helper(&self) -> Result<Digest> {
        let (make, home) = (self.compiler.make, &self.jdk.home);
        let recipe = Recipe::new("helper", 1).with("mutmake's helper", &(HELPER, LAUNCHER)).with("the JDK", home);
        make.task(Name::Glance(Compiler::TASK), recipe, || {
            let driver = Driver { tool: Some("/bin/sh".into()), ..self.compiler.driver() };
            let args = vec![
                temporary_path("build.sh"),
                bytes_of(home.join("bin")),
                temporary_path(""),
                temporary_path(PRODUCT),
            ];
            let finished = self.compiler.run_tool(
                &driver,
                args,
                HELPER.map(|(name, text)| (temporary_path(name), text.into())).into(),
            )?;
            let problem = || {
                format!("mutmake needs a JDK of Java 8 or later, and {} says:\n{}", home.display(), finished.messages)
            };
            let jar = finished.product.as_ref().ok_or_else(|| Error::Setup(problem()))?;
            let tools = quoted(&bytes_of(home.join("lib/tools.jar")));
            let launcher = filled(LAUNCHER, |word| if word == "java" { self.jdk.java() } else { tools.clone() });
            let mut blobs = vec![make.store.put_blob(&launcher)?, make.store.put_blob(jar)?];
            let paths = [".javac", "helper.jar"].map(|name| BString::from(program_path(name)));
            let value = make.store.put_blob(&Bundle(paths.into_iter().zip(blobs.clone()).collect()).to_bytes())?;
            blobs.push(value);
            Ok(Made { value, accesses: finished.accesses, blobs })
        })
    }
}

/// A warning never makes a build fail, and instrumenting needs line numbers.
pub(super) fn usable(flags: &[String]) -> Vec<String> {
    let is_dropped =
        |flag: &str| flag == "-Werror" || ["-g:", "-Xlint", "-proc:"].iter().any(|it| flag.starts_with(it));
    flags.iter().filter(|flag| !is_dropped(flag)).cloned().collect()
}

/// As one word of a shell.
pub(super) fn quoted(word: &[u8]) -> Vec<u8> {
    [b"'", &word.replace("'", r"'\''")[..], b"'"].concat()
}

/// A script with its `@@words@@` filled in.
pub(super) fn filled(script: &str, value: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let part = |(index, part): (usize, &str)| if index % 2 == 0 { part.into() } else { value(part) };
    script.split("@@").enumerate().flat_map(part).collect()
}
