//! Learns a plan from the commands that a project's own build ran, so that no variant needs that build again.
//!
//! mutmake repeats the compiles and links. All else that the build made is kept as it is, and depends on all else
//! that the build read.

use super::arguments::{Argument, Arguments, Mode};
use super::plan::{Command, Driver, Output, Product, Word, with_needs};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::Made;
use crate::paths::{components, join, normalised, relative, split};
use crate::sandbox::{Access, Built, Change, Depth, Place, Started, path_in_tree, tree_path};
use crate::store::{Entry, Snapshot, Store};
use bstr::{BString, ByteSlice};
use object::Object;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

/// Tools go by names such as `x86_64-linux-gnu-gcc-12`.
fn tool_named(names: &str) -> Regex {
    Regex::new(&format!(r"(^|[/-])({names})(-[0-9.]+)?$")).expect("the pattern is ours")
}
static COMPILER: LazyLock<Regex> = LazyLock::new(|| tool_named(r"cc|gcc|g\+\+|c\+\+|clang|clang\+\+|c89|c99"));
static ARCHIVER: LazyLock<Regex> = LazyLock::new(|| tool_named("ar"));
static CARRIER: LazyLock<Regex> = LazyLock::new(|| tool_named("mv|cp|install"));
/// What these read, or do to a product, changes no behaviour.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| tool_named("ranlib|strip|size|rm"));

#[derive(Default, Serialize, Deserialize)]
pub struct Capture {
    pub commands: Vec<Command>,
    /// Each after those that it needs.
    pub products: Vec<Product>,
    /// To the tree. Each product is an empty file there.
    pub changes: Vec<(BString, Option<Entry>)>,
    pub warnings: Vec<String>,
}

/// A product or an object, with the positions of the commands that made it.
struct Traced<T> {
    made: T,
    by: Vec<usize>,
}

struct Study<'a> {
    commands: &'a [Started],
    /// For each command, the outermost compiler or archiver that it is part of, or else itself.
    owners: Vec<usize>,
    /// The tree after the build.
    after: &'a Snapshot,
    units: BTreeMap<Digest, Traced<Command>>,
    /// By their paths in the tree.
    objects: HashMap<BString, Digest>,
    products: BTreeMap<BString, Traced<Product>>,
    /// For each file that is a copy of a product, the product.
    copies: HashMap<BString, BString>,
    harmless: HashSet<usize>,
}

impl Capture {
    pub fn of(built: Built, before: &Snapshot, store: &Store) -> Result<Made<Capture>> {
        let mut contents = HashMap::new();
        let mut changes: Vec<(BString, Option<Entry>)> = Vec::new();
        for (path, change) in built.changes {
            let entry = match change {
                Change::Removed => None,
                Change::Folder => Some(Entry::Folder),
                Change::Link(to) => Some(Entry::Link(path_in_tree(&to).map_or(to, |to| relative(split(&path).0, &to)))),
                Change::File { content, executable } => {
                    let digest = Digest::of_bytes(&content);
                    contents.insert(digest, content);
                    Some(Entry::File { digest, executable })
                }
            };
            changes.push((path, entry));
        }
        let after = before.changed(&changes);
        let mut study = Study::of(&built.commands, &after);
        study.find_copies(&changes, &contents);
        study.settle_needs();
        let products = with_needs(&Vec::from_iter(study.products.values().map(|it| it.made.clone())), &study.paths());
        let used: BTreeSet<Digest> = products.iter().flat_map(Product::objects).collect();
        let (accesses, warnings) = study.dependencies(&used);

        // A compiler would take a precompiled header in place of the mutated one.
        changes.retain(|(path, _)| {
            !path.ends_with(b".gch") && study.objects.get(path).is_none_or(|it| !used.contains(it))
        });
        let mut blobs = BTreeSet::new();
        for (path, entry) in &mut changes {
            let Some(Entry::File { digest, .. }) = entry else { continue };
            *digest = store.put_blob(if study.product_at(path).is_some() { b"" } else { &contents[digest] })?;
            blobs.insert(*digest);
        }
        let mut commands = Vec::from_iter(used.iter().map(|key| study.units[key].made.clone()));
        commands.sort();
        Ok(Made { value: Capture { commands, products, changes, warnings }, accesses, blobs: Vec::from_iter(blobs) })
    }
}

impl<'a> Study<'a> {
    fn of(commands: &'a [Started], after: &'a Snapshot) -> Study<'a> {
        let mut owners: Vec<usize> = Vec::new();
        for (index, command) in commands.iter().enumerate() {
            let is_tool = |it: &usize| [&COMPILER, &ARCHIVER].iter().any(|tool| tool.is_match(&commands[*it].program));
            owners.push(command.parent.map(|parent| owners[parent]).filter(is_tool).unwrap_or(index));
        }
        let (units, objects, products, copies, harmless) = Default::default();
        let mut study = Study { commands, owners, after, units, objects, products, copies, harmless };
        for (index, command) in commands.iter().enumerate() {
            let Some(cwd) = path_in_tree(&command.cwd).filter(|_| study.owners[index] == index) else { continue };
            let driver = Driver { tool: Some(command.program.clone()), cwd };
            if COMPILER.is_match(&command.program) {
                study.compiler(index, driver);
            } else if ARCHIVER.is_match(&command.program) {
                study.archiver(index, driver);
            } else if CARRIER.is_match(&command.program) {
                study.carrier(index, &driver);
            } else if HARMLESS.is_match(&command.program) {
                study.harmless.insert(index);
            }
        }
        study
    }

    fn product_at(&self, path: &BString) -> Option<&Product> {
        self.products.get(self.copies.get(path).unwrap_or(path)).map(|it| &it.made)
    }

    fn paths(&self) -> Vec<BString> {
        self.products.values().map(|it| it.made.path.clone()).collect()
    }

    fn compiler(&mut self, index: usize, driver: Driver) {
        let command = &self.commands[index];
        let arguments = Arguments::read(&command.args, split(&command.program).1.contains_str("++"));
        let place = |path: &[u8]| driver.resolve(path).map(|path| normalised(&path));
        let mut words = Vec::new();
        for argument in &arguments.list {
            words.push(match argument {
                Argument::Source(source, language) if place(source).is_some_and(|it| self.after.is_file(&it)) => {
                    let (source, language, flags) = (source.clone(), *language, arguments.flags());
                    let stem = split(&source).1.rsplit_once_str(".").map_or(&source[..], |(stem, _)| stem);
                    let object = arguments.output.clone().unwrap_or_else(|| [stem, b".o"].concat().into());
                    let made = Command { source, language, driver: driver.clone(), flags };
                    let key = made.key();
                    self.objects.extend((arguments.mode == Mode::Compile).then(|| (located(&driver, &object), key)));
                    self.units.entry(key).or_insert(Traced { made, by: Vec::new() }).by.push(index);
                    Word::Object(key)
                }
                Argument::File(file) => self.member(&driver, file),
                Argument::Flag(text) | Argument::Source(text, _) => Word::Text(text.clone()),
            });
        }
        let path = place(arguments.output.as_ref().map_or(b"a.out", |it| it));
        match (arguments.mode, path) {
            (Mode::Depend, _) => drop(self.harmless.insert(index)),
            // A partial link makes an object.
            (Mode::Link, Some(path)) if !words.contains(&Word::Text("-r".into())) => {
                let is_shared = words.contains(&Word::Text("-shared".into()));
                let output = if is_shared { Output::SharedLibrary } else { Output::Program };
                self.products.insert(path.clone(), product(output, &path, driver, words, index));
            }
            _ => {}
        }
    }

    /// Only the commands that add members matter.
    fn archiver(&mut self, index: usize, driver: Driver) {
        let mut words = self.commands[index].args.iter().filter(|word| !word.starts_with(b"--"));
        let adds = words.next().is_some_and(|operation| operation.contains(&b'r') || operation.contains(&b'q'));
        let Some(path) = words.find(|word| !word.starts_with(b"-")).and_then(|it| driver.resolve(it)).filter(|_| adds)
        else {
            return;
        };
        let (path, members) = (normalised(&path), Vec::from_iter(words.map(|word| self.member(&driver, word))));
        let empty = || product(Output::Archive, &path, driver, Vec::new(), index);
        let archive = self.products.entry(path.clone()).or_insert_with(empty);
        archive.by.push(index);
        for member in members {
            if !archive.made.words.contains(&member) {
                archive.made.words.push(member);
            }
        }
    }

    /// Follows an object to its new path, and a product that is moved.
    fn carrier(&mut self, index: usize, driver: &Driver) {
        let Started { program, args, .. } = &self.commands[index];
        let paths = Vec::from_iter(args.iter().filter(|it| !it.starts_with(b"-")).map(|it| located(driver, it)));
        let Some((target, sources)) = paths.split_last() else { return };
        let is_folder = matches!(self.after.find(target), Some((_, Entry::Folder)));
        let mut is_followed = !sources.is_empty();
        for source in sources {
            let path = if is_folder { join(target, split(source).1) } else { target.clone() };
            if let Some(&key) = self.objects.get(source) {
                self.objects.insert(path, key);
            } else if let Some(mut moved) = program.ends_with(b"mv").then(|| self.products.remove(source)).flatten() {
                moved.made.path = tree_path(&path);
                self.products.insert(path, moved);
            } else {
                is_followed = false;
            }
        }
        self.harmless.extend(is_followed.then_some(index));
    }

    fn member(&self, driver: &Driver, file: &BString) -> Word {
        self.objects.get(&located(driver, file)).map_or_else(|| Word::Text(file.clone()), |&key| Word::Object(key))
    }

    /// A copy has the same bytes, or the same build id if it has been stripped or patched.
    fn find_copies(&mut self, changes: &[(BString, Option<Entry>)], contents: &HashMap<Digest, BString>) {
        let identity = |digest: &Digest| {
            let id = object::File::parse(&contents[digest][..]).ok().and_then(|it| it.build_id().ok()?);
            id.map_or(*digest, Digest::of_bytes)
        };
        let files = changes.iter().filter_map(|(path, entry)| match entry {
            Some(Entry::File { digest, .. }) => Some((identity(digest), path)),
            _ => None,
        });
        let (own, others): (Vec<_>, Vec<_>) = files.partition(|(_, path)| self.products.contains_key(*path));
        let originals: HashMap<Digest, &BString> = own.into_iter().collect();
        for (path, original) in others.into_iter().filter_map(|(id, path)| Some((path, *originals.get(&id)?))) {
            self.products.entry(original.clone()).and_modify(|it| it.made.copies.push(tree_path(path)));
            self.copies.insert(path.clone(), original.clone());
        }
    }

    /// What a command and those within it have read.
    fn accesses(&self, owner: usize) -> impl Iterator<Item = &'a Access> {
        let commands = self.commands;
        (owner..commands.len()).filter(move |&it| self.owners[it] == owner).flat_map(move |it| &commands[it].accesses)
    }

    /// Drops trial builds, and all that holds no code of the tree.
    fn settle_needs(&mut self) {
        self.products.retain(|path, _| components(path).all(|name| name != b"CMakeFiles"));
        let mut needs: HashMap<BString, BTreeSet<BString>> = HashMap::new();
        for (path, Traced { made, by }) in &self.products {
            let read = by.iter().flat_map(|&it| self.accesses(it)).filter(|it| is_opened(it));
            let read = read.map(|it| self.copies.get(&it.path).unwrap_or(&it.path)).filter(|it| *it != path);
            let own = read.filter(|it| made.output != Output::Archive && self.products.contains_key(*it));
            needs.insert(path.clone(), own.cloned().collect());
        }
        // A build may remove an archive once it has linked it.
        let left = || needs.iter().filter(|(path, _)| self.after.is_file(path));
        let linked = left().flat_map(|(_, own)| own).filter(|it| self.products[*it].made.output == Output::Archive);
        let kept: HashSet<BString> = left().map(|(path, _)| path).chain(linked).cloned().collect();
        needs.retain(|path, _| kept.contains(path));
        let has_objects = |path: &BString| self.products[path].made.objects().next().is_some();
        let ours: HashSet<BString> =
            needs.keys().filter(|it| has_objects(it) || needs[*it].iter().any(has_objects)).cloned().collect();
        self.products.retain(|path, _| ours.contains(path));
        for (path, product) in &mut self.products {
            product.made.needs = needs[path].iter().filter(|it| ours.contains(*it)).map(|it| tree_path(it)).collect();
        }
    }

    /// All that the build read, except in the commands that mutmake repeats. Those count too if the build itself
    /// uses what they made.
    fn dependencies(&self, used: &BTreeSet<Digest>) -> (Vec<Access>, Vec<String>) {
        let of_units = used.iter().flat_map(|key| &self.units[key].by);
        let mut repeated: HashSet<usize> =
            of_units.chain(self.products.values().flat_map(|it| &it.by)).copied().collect();
        let (mut consumed, mut warnings) = (BTreeSet::new(), BTreeSet::new());
        for (command, owner) in self.commands.iter().zip(&self.owners) {
            let is_foreign = !repeated.contains(owner) && !self.harmless.contains(owner);
            for Access { path, .. } in command.accesses.iter().filter(|it| is_foreign && is_opened(it)) {
                consumed.extend(self.product_at(path).map(|it| &it.path));
                if let Some(Traced { made, by }) = self.objects.get(path).map(|key| &self.units[key])
                    && components(path).all(|name| name != b"CMakeFiles")
                {
                    let tool = split(&self.commands[*owner].program).1.as_bstr();
                    warnings.insert((by, format!("the object of {} goes to `{tool}`", made.source)));
                }
            }
        }
        let products = Vec::from_iter(self.products.values().map(|it| it.made.clone()));
        for product in with_needs(&products, consumed) {
            let by = &self.products[&path_in_tree(&product.path).unwrap_or_default()].by;
            product.objects().flat_map(|key| &self.units[&key].by).chain(by).for_each(|it| _ = repeated.remove(it));
        }
        warnings.iter().flat_map(|(by, _)| *by).for_each(|it| _ = repeated.remove(it));
        let counts = |(_, owner): &(&Started, &usize)| !repeated.contains(owner) && !self.harmless.contains(owner);
        let accesses = self.commands.iter().zip(&self.owners).filter(counts).flat_map(|(it, _)| &it.accesses);
        let warning = |(_, what)| format!("{what}, a step that mutmake does not repeat, so no mutant gets past it");
        (Vec::from_iter(BTreeSet::from_iter(accesses.cloned())), warnings.into_iter().map(warning).collect())
    }
}

/// A path of the tree, or else the absolute one.
fn located(driver: &Driver, path: &[u8]) -> BString {
    driver.resolve(path).map_or_else(|| path.into(), |path| normalised(&path))
}

fn is_opened(access: &Access) -> bool {
    access.place == Place::Tree && matches!(access.depth, Depth::Lookup | Depth::Subtree)
}

fn product(output: Output, path: &[u8], driver: Driver, words: Vec<Word>, by: usize) -> Traced<Product> {
    let (copies, needs) = Default::default();
    Traced { made: Product { output, path: tree_path(path), copies, driver, words, needs, picker: None }, by: vec![by] }
}
