//! A subject's Java files in layers, and which of them a change makes javac compile again.
//!
//! The first layer is the subject's own. Each suite has another, which sees that one.

use super::javac::{Class, Compiled, Javac, Request, usable};
use super::packing::Packing;
use super::parts::Parts;
use super::shape::Shape;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::model::{Edit, Span};
use crate::store::Read;
use crate::syntax::{SourceFile, read_java};
use bstr::BString;
use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

pub struct Project<'a> {
    pub javac: Javac<'a>,
    pub parts: Parts,
    /// What any of its programs depends on.
    pub recipe: Recipe,
    /// Whether every version is compiled whole, by a JVM of its own.
    is_plain: bool,
    pub(super) layers: Vec<Layer>,
    pub(super) packing: Packing,
}

pub(super) struct Layer {
    pub files: Vec<Shape>,
    flags: Vec<String>,
    original: OnceLock<Result<(Compiled, Vec<Read>)>>,
}

/// What has been compiled anew of one layer.
#[derive(Default)]
pub struct Patch {
    sources: HashSet<String>,
    pub classes: Vec<Class>,
}

type Changes<'c> = &'c [(BString, Vec<u8>)];

impl<'a> Project<'a> {
    /// The task in which the subject's own files are read and compiled.
    pub const TASK: &'static str = "ask javac";

    /// `tests` are the files of each suite.
    pub fn new(javac: Javac<'a>, own: &[BString], tests: &[Vec<BString>], is_plain: bool) -> Result<Project<'a>> {
        let (subject, inputs) = (javac.compiler.subject, javac.compiler.make.inputs);
        let layer = |paths: &[BString], more_flags: &[String]| {
            let files = paths.iter().map(|path| Ok(Shape::of(path, inputs.read(path)?))).collect::<Result<_>>()?;
            Ok(Layer { files, flags: [javac.flags.clone(), usable(more_flags)].concat(), original: OnceLock::new() })
        };
        let of_suites = subject
            .suites
            .iter()
            .zip(tests)
            .map(|(suite, paths)| layer(paths, suite.sources().map_or(&[], |it| &it.cflags)));
        let layers: Vec<Layer> = [layer(own, &[])].into_iter().chain(of_suites).collect::<Result<_>>()?;
        let tests = BTreeMap::from_iter(layers[1..].iter().flat_map(|it| &it.files).map(|file| (&file.path, file)));
        let (own, tests) = (Vec::from_iter(&layers[0].files), Vec::from_iter(tests.into_values()));
        let mut parts = Parts::of(&own, &tests, subject.compares_stderr());
        let (flags, launching) = (Vec::from_iter(layers.iter().map(|it| &it.flags)), Packing::settings(subject));
        let recipe = javac.recipe.clone().with("the suites", &(flags, launching));
        parts.context = Digest::of(&(parts.context, recipe.key()));
        let with_file =
            |recipe: Recipe, file: &&Shape| recipe.with(file.path.to_string(), &Digest::of_bytes(&file.text));
        let recipe = own.iter().chain(&tests).fold(recipe, with_file);
        let members = Vec::from_iter(layers.iter().map(|layer| Vec::from_iter(layer.files.iter().map(|it| &it.path))));
        let (recipe, packing) = (recipe.with("the set of files", &members), Packing::default());
        Ok(Project { javac, parts, recipe, is_plain, layers, packing })
    }

    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.layers.iter().flat_map(|layer| &layer.files).map(|file| &file.path)
    }

    pub fn own_paths(&self) -> impl Iterator<Item = &BString> {
        self.layers[0].files.iter().map(|file| &file.path)
    }

    /// What the subject's own classes depend on.
    pub fn own_recipe(&self) -> Recipe {
        self.javac.recipe_of("own classes", &self.whole(0))
    }

    /// The trees of these files. The inner error is javac's.
    pub fn parse(&self, mutated: &[BString]) -> Result<Result<Vec<SourceFile>, String>> {
        let recipe = Recipe::new("parse Java", 1).including(&self.own_recipe()).with("`sources`", mutated);
        self.javac.compiler.make.task(Name::Survey(Project::TASK), recipe, || {
            let (request, paths) = (self.whole(0), Vec::from_iter(mutated));
            let Made { value, accesses, blobs } = self.javac.ask(&request, &paths)?;
            let texts = Vec::from_iter(
                paths.iter().filter_map(|path| request.sources.iter().find(|it| it.0 == *path).copied()),
            );
            let value = match value {
                Ok(frames) => Ok(read_java(&frames.concat(), &texts)?),
                Err(messages) => Err(messages),
            };
            Ok(Made { value, accesses, blobs })
        })
    }

    /// One layer's classes, and what javac has read for them.
    pub fn original(&self, name: &str, index: usize) -> Result<&(Compiled, Vec<Read>)> {
        let compile = || match index {
            0 => self.javac.compile(Name::Glance(Project::TASK), &self.whole(0)),
            _ if self.layers[index].files.is_empty() => Ok((Ok(Vec::new()), Vec::new())),
            _ => match &self.original(name, 0)?.0 {
                Ok(own) => self
                    .javac
                    .compile(Name::Member(name), &Request { offered: own.iter().collect(), ..self.whole(index) }),
                Err(messages) => Ok((Err(messages.clone()), Vec::new())),
            },
        };
        self.layers[index].original.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    /// The subject's own classes after some changes. They may call the `runtime`.
    pub fn own_classes(&self, name: Name, changes: Changes, runtime: &[Class]) -> Result<Compiled> {
        let patches = self.patches(name, changes, runtime, 1)?;
        let originals = self.original(Project::TASK, 0)?.0.as_ref().map_err(Clone::clone);
        Ok(patches.and_then(|patches| Ok(patches[0].over(originals?).cloned().collect())))
    }

    /// The same, and then for each suite the classes that the changes have made other.
    pub fn classes(&self, name: Name, changes: Changes, runtime: &[Class]) -> Result<Result<Vec<Vec<Class>>, String>> {
        let (own, patches) =
            (self.own_classes(name, changes, runtime)?, self.patches(name, changes, runtime, self.layers.len())?);
        Ok(own.and_then(|own| Ok([own].into_iter().chain(patches?.into_iter().skip(1).map(|it| it.classes)).collect())))
    }

    /// A further file's classes, which use `own`: those of the subject after some changes.
    pub fn harness(&self, name: Name, path: &BString, own: &[Class], changes: Changes) -> Result<Compiled> {
        let text = self.javac.compiler.make.inputs.read(path)?;
        let (sources, offered, interface) = (vec![(path, &text[..])], own.iter().collect(), self.interface(changes));
        let flags = [&self.layers[0].flags[..], &["-parameters".to_owned()]].concat();
        Ok(self.javac.compile(name, &Request { flags, sources, offered, interface, wants_own_jvm: false })?.0)
    }

    /// Of all in the subject's own files, after some changes, that can matter to the code of another.
    fn interface(&self, changes: Changes) -> Digest {
        let changed = Vec::from_iter(changes.iter().map(|(path, text)| Shape::of(path, text.clone())));
        contexts(&self.layers[0].files, &changed, Digest::default())
    }

    /// Names the code of what is around a stretch of a file, with some edits there. Nothing if it does not compile.
    pub fn code_around(&self, name: Name, path: &BString, around: Span, edits: &[&Edit]) -> Result<Option<Digest>> {
        let file = self.layers[0].files.iter().find(|it| it.path == *path);
        let (Some(file), Ok(own)) = (file, &self.original(Project::TASK, 0)?.0) else { return Ok(None) };
        let (text, mut request) = (file.excerpt(around, edits), self.whole(0));
        request.flags.push("-g:none".to_owned());
        let source = path.to_string();
        request.offered = own.iter().filter(|class| class.source != source).collect();
        (request.sources, request.interface) = (vec![(path, &text[..])], self.interface(&[]));
        // Without line numbers, only the tokens matter.
        let words = crate::syntax::lex::words_of(crate::model::Language::Java, &text).join(&b'\n');
        let recipe = self.javac.recipe_of(
            "excerpt",
            &Request { sources: vec![(path, &words)], interface: request.interface, ..self.whole(0) },
        );
        self.javac.compiler.make.task(name, recipe, || {
            let Made { value, accesses, blobs } = self.javac.ask(&request, &[])?;
            Ok(Made { value: value.ok().map(|frames| Digest::of_bytes(&frames.concat())), accesses, blobs })
        })
    }

    /// For each of the first so many layers.
    pub(super) fn patches(
        &self,
        name: Name,
        changes: Changes,
        runtime: &[Class],
        layers: usize,
    ) -> Result<Result<Vec<Patch>, String>> {
        let all = || self.layers.iter().flat_map(|layer| &layer.files);
        let is_other = |(path, text): &&(BString, Vec<u8>)| all().any(|it| it.path == *path && it.text != *text);
        let changed = Vec::from_iter(changes.iter().filter(is_other).map(|(path, text)| Shape::of(path, text.clone())));
        let (stale, mut patches) = (self.stale_files(&changed, runtime.is_empty()), Vec::<Patch>::new());
        let (Name::Survey(label) | Name::Glance(label) | Name::Member(label)) = name;
        let own_interface = contexts(&self.layers[0].files, &changed, Digest::default());
        for (index, layer) in self.layers.iter().enumerate().take(layers) {
            let (own, originals) = match (&self.original(label, 0)?.0, &self.original(label, index)?.0) {
                (Ok(own), Ok(originals)) => (own, originals),
                (Err(messages), _) | (_, Err(messages)) => return Ok(Err(messages.clone())),
            };
            let files = layer.files.iter().filter(|file| stale.contains(&file.path));
            let sources = Vec::from_iter(files.map(|file| now(file, &changed)).map(|it| (&it.path, &it.text[..])));
            let mut patch =
                Patch { sources: sources.iter().map(|(path, _)| path.to_string()).collect(), classes: Vec::new() };
            if !sources.is_empty() {
                let below = patches.first().into_iter().flat_map(|first| first.over(own));
                let offered = patch.over(originals).chain(below).chain(runtime).collect();
                let interface = Digest::of(&(contexts(&layer.files, &changed, own_interface), runtime.is_empty()));
                let request =
                    Request { flags: layer.flags.clone(), sources, offered, interface, wants_own_jvm: self.is_plain };
                match self.javac.compile(name, &request)?.0 {
                    Ok(classes) => patch.classes = classes,
                    Err(messages) => return Ok(Err(messages)),
                }
            }
            patches.push(patch);
        }
        Ok(Ok(patches))
    }

    /// javac copies the value of a constant into all the code that names it.
    fn stale_files<'s>(&'s self, changed: &'s [Shape], is_uninstrumented: bool) -> HashSet<&'s BString> {
        let all = || self.layers.iter().flat_map(|layer| &layer.files);
        let pairs = Vec::from_iter(changed.iter().filter_map(|new| Some((all().find(|it| it.path == new.path)?, new))));
        if pairs.iter().any(|(old, new)| old.interface() != new.interface() || self.is_plain && is_uninstrumented) {
            return all().map(|file| &file.path).collect();
        }
        let mut names: HashSet<&[u8]> = HashSet::new();
        for (old, new) in &pairs {
            let may_be_constant = |file: &Shape, value: &std::ops::Range<usize>| {
                !file.words(value.clone()).any(|word| matches!(word, b"new" | b"{" | b"->" | b"::"))
            };
            for (before, after) in old.values.iter().zip(&new.values) {
                if !old.words(before.clone()).eq(new.words(after.clone()))
                    && (may_be_constant(old, before) || may_be_constant(new, after))
                {
                    names.extend(old.names_given(before).chain(new.names_given(after)));
                }
            }
            if old.values.len() != new.values.len() {
                return all().map(|file| &file.path).collect();
            }
        }
        let mut known = 0;
        while known < names.len() {
            known = names.len();
            for (file, value) in all().flat_map(|file| file.values.iter().map(move |value| (file, value))) {
                if file.words(value.clone()).any(|word| names.contains(word)) {
                    names.extend(file.names_given(value));
                }
            }
        }
        let users = all().filter(|file| !names.is_empty() && file.all_words().any(|word| names.contains(word)));
        changed.iter().chain(users).map(|file| &file.path).collect()
    }

    fn whole(&self, index: usize) -> Request<'_> {
        let sources = self.layers[index].files.iter().map(|file| (&file.path, &file.text[..])).collect();
        let interface = if index == 0 { Digest::default() } else { self.interface(&[]) };
        Request { flags: self.layers[index].flags.clone(), sources, interface, ..Request::default() }
    }
}

impl Patch {
    /// All of a layer's classes.
    fn over<'p>(&'p self, originals: &'p [Class]) -> impl Iterator<Item = &'p Class> {
        self.classes.iter().chain(originals.iter().filter(|class| !self.sources.contains(&class.source)))
    }
}

fn now<'s>(file: &'s Shape, changed: &'s [Shape]) -> &'s Shape {
    changed.iter().find(|it| it.path == file.path).unwrap_or(file)
}

fn contexts(files: &[Shape], changed: &[Shape], below: Digest) -> Digest {
    Digest::of(&(below, Vec::from_iter(files.iter().map(|file| (&file.path, now(file, changed).context)))))
}
