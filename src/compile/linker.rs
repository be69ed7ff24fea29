//! Puts objects together into archives, libraries and programs.

use super::builder::{Build, Builder, Flavour};
use super::compiler::PRODUCT;
use super::plan::{Output, Product, Word, target_flags};
use super::runtime::{self, RESIDENT, Runtime, SERVER};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::sandbox::{Bundle, program_path, temporary_path, withheld};
use crate::store::Read;
use bstr::BString;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

/// One version of the objects on its way to programs.
pub(super) struct Linker<'a> {
    pub builder: &'a Builder<'a>,
    /// Of its tasks in the graph.
    pub name: &'a str,
    pub flavour: Flavour,
    /// Both by the keys of their commands. The second are those that call the runtime.
    pub objects: HashMap<Digest, Digest>,
    pub instrumented: HashSet<Digest>,
    /// What woven objects call, in place of the resident runtime.
    pub hooks: Option<Runtime<'a>>,
    pub reads: Mutex<Vec<Read>>,
}

impl Linker<'_> {
    /// The executable, or a bundle of all the programs and shared libraries.
    pub fn link_all(&self) -> Result<Build> {
        let (compiler, products) = (self.builder.compiler, &self.builder.products);
        let (programs, libraries): (Vec<&Product>, Vec<&Product>) =
            products.iter().partition(|it| it.output == Output::Program);
        let mut made: HashMap<&BString, Digest> = HashMap::new();
        for library in libraries {
            match self.link(library, &made)? {
                Ok(digest) => made.insert(&library.path, digest),
                failure => return Ok(failure),
            };
        }
        let linked: Vec<Build> = programs.par_iter().map(|program| self.link(program, &made)).collect::<Result<_>>()?;
        match linked.into_iter().collect::<Result<Vec<Digest>, String>>() {
            Ok(linked) => made.extend(programs.iter().map(|it| &it.path).zip(linked)),
            Err(messages) => return Ok(Err(messages)),
        }
        let run = products.iter().filter(|it| it.output != Output::Archive);
        let files = Vec::from_iter(run.flat_map(|it| it.paths().map(|path| (path.clone(), made[&it.path]))));
        if let [(path, program)] = &files[..]
            && *path == program_path(&compiler.subject.name)
        {
            return Ok(Ok(*program));
        }
        let bundle = Bundle(files);
        compiler.make.task(Name::Member(self.name), Recipe::new("bundle", 1).with("the programs", &bundle), || {
            let blob = compiler.make.store.put_blob(&bundle.to_bytes())?;
            Ok(Made { value: Ok(blob), accesses: Vec::new(), blobs: vec![blob] })
        })
    }

    fn link(&self, product: &Product, made: &HashMap<&BString, Digest>) -> Result<Build> {
        let compiler = self.builder.compiler;
        let (first, last) = match self.additions(product)? {
            Ok(additions) => additions,
            Err(messages) => return Ok(Err(messages)),
        };
        let own = product.words.iter().map(|word| match word {
            Word::Object(key) => Word::Object(self.objects[key]),
            text => text.clone(),
        });
        let words = Vec::from_iter(first.into_iter().chain(own).chain(last));
        let needed = self.builder.products.iter().filter(|it| product.needs.contains(&it.path));
        let needed = needed.flat_map(|it| it.paths().filter_map(|path| Some((path, *made.get(&it.path)?))));
        let needs = Vec::from_iter(needed);
        let recipe =
            Recipe::new("link", 2).including(&compiler.recipe).with("the objects", &(&product.driver, &words, &needs));
        let (build, reads) = compiler.make.task_with_reads(Name::Member(self.name), recipe, || {
            let mut files = Vec::from_iter(needs.iter().map(|&(path, digest)| (path.clone(), digest)));
            let mut argument = |word: &Word| match word {
                Word::Text(text) => text.clone(),
                &Word::Object(digest) => {
                    files.push((temporary_path(&format!("{}.o", files.len())), digest));
                    files[files.len() - 1].0.clone()
                }
            };
            let args = Vec::from_iter(words.iter().map(&mut argument));
            let placed = files.into_iter().map(|(path, digest)| Ok((path, compiler.make.store.blob(digest)?)));
            let placed = placed.collect::<Result<_>>()?;
            self.builder.keep(match product.output {
                Output::Archive => {
                    let args = [vec!["qcsD".into(), temporary_path(PRODUCT)], args].concat();
                    compiler.run_tool(&product.driver, args, placed)?
                }
                _ => compiler.run(&product.driver, args, placed)?,
            })
        })?;
        self.reads.lock().unwrap().extend(reads);
        Ok(build)
    }

    /// The words that go before and after the product's own.
    #[expect(clippy::type_complexity, reason = "it has one caller")]
    fn additions(&self, product: &Product) -> Result<Result<(Vec<Word>, Vec<Word>), String>> {
        let (mut first, mut last) = (Vec::new(), Vec::new());
        if product.output == Output::Archive {
            return Ok(Ok((Vec::new(), Vec::new())));
        }
        let mut flags = [&["-w"], self.flavour.flags()].concat();
        let runtime = |files| self.builder.runtime(self.name, product, files);
        // Each shared library has a runtime of its own, since its constructors run before the program's.
        if self.flavour == Flavour::Instrumented
            && (product.output == Output::Program || self.calls_the_runtime(product))
        {
            first.push(runtime(SERVER)?);
            match self.hooks {
                Some(hooks) => first.push(runtime(hooks)?),
                None => last.extend(self.builder.resident_runtime(self.name, product)?.map(Ok)),
            }
        }
        if let Some((files, flag)) = product.picker.and_then(runtime::picker) {
            first.push(runtime(files)?);
            flags.push(flag);
        }
        let objects =
            |builds: Vec<Build>| builds.into_iter().map(|it| it.map(Word::Object)).collect::<Result<Vec<_>, _>>();
        let flags = Vec::from_iter(flags.into_iter().map(|flag| Word::Text(flag.into())));
        Ok(objects(first).and_then(|first| Ok((first, [objects(last)?, flags].concat()))))
    }

    fn calls_the_runtime(&self, product: &Product) -> bool {
        let archives =
            self.builder.products.iter().filter(|it| it.output == Output::Archive && product.needs.contains(&it.path));
        archives.chain([product]).flat_map(Product::objects).any(|key| self.instrumented.contains(&key))
    }
}

impl Builder<'_> {
    /// Names the objects of every instrumented program.
    pub fn runtimes(&self, name: &str) -> Result<Option<(Build, Option<Digest>)>> {
        let Some(product) = self.products.iter().find(|it| it.output == Output::Program) else { return Ok(None) };
        let (resident, server) =
            rayon::join(|| self.resident_runtime(name, product), || self.runtime(name, product, SERVER));
        Ok(Some((server?, resident?)))
    }

    /// The library that delays a repeated test's threads. Nothing in Java.
    pub fn noise(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(product) = self.products.iter().find(|it| it.output == Output::Program) else { return Ok(None) };
        let built =
            self.compile_own(name, product, &[("noise.c", runtime::NOISE)], &["-shared", "-ldl", "-pthread"])?;
        let refuse =
            |messages| crate::error::Error::Setup(format!("the delays for `repeat` do not build:\n{messages}"));
        self.compiler.make.store.blob(built.map_err(refuse)?).map(Some)
    }

    /// Without it, each run takes a process.
    fn resident_runtime(&self, name: &str, product: &Product) -> Result<Option<Digest>> {
        let is_wanted =
            product.output == Output::Program && self.compiler.subject.starts_the_program() && !withheld("residence");
        Ok(is_wanted.then(|| self.runtime(name, product, RESIDENT)).transpose()?.and_then(Result::ok))
    }

    fn runtime(&self, name: &str, product: &Product, files: Runtime) -> Result<Build> {
        self.compile_own(name, product, files, &["-fvisibility=hidden", "-c"])
    }

    fn compile_own(&self, name: &str, product: &Product, files: Runtime, last_flags: &[&str]) -> Result<Build> {
        let driver = super::plan::Driver { tool: product.driver.tool.clone(), ..self.compiler.driver() };
        let mut args = target_flags(product.texts());
        let recipe =
            Recipe::new("runtime", 2).including(&self.compiler.recipe).with("the runtime", &(files, &driver, &args));
        self.compiler.make.task(Name::Member(name), recipe, || {
            let own = ["-w", "-O1", "-fPIC", "-fno-stack-protector", "-fno-builtin", "-xc", "-std=gnu11"];
            args.extend(own.map(BString::from).into_iter().chain([temporary_path(files[0].0)]));
            args.extend(last_flags.iter().map(|&flag| flag.into()));
            let placed = files.iter().map(|&(name, text)| (temporary_path(name), text.into())).collect();
            self.keep(self.compiler.run(&driver, args, placed)?)
        })
    }
}
