//! Preprocesses a translation unit, to learn what it includes and whether an edit changed its code.

use super::builder::{Variant, with_prelude};
use super::compiler::{Abilities, Compiler, Finished};
use super::macros::{ANY_LINE, COUNTER, Macros};
use super::plan::Command;
use super::preprocessed::Preprocessed;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::manifest::Framework;
use crate::sandbox::{Access, Depth, Place};
use crate::store::Snapshot;
use crate::syntax::{Dialect, lex};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// A source file that is compiled, with all that it includes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    /// From the subject's `dir`.
    pub path: BString,
    pub command: Command,
    pub abilities: Abilities,
    /// The position of the suite whose `sources` name it.
    pub suite: Option<usize>,
    /// Of its tokens and macros: the same after an edit to comments or layout.
    pub code: Digest,
    /// The same, but also of the line numbers that `assert` prints.
    pub code_and_lines: Digest,
    /// Of all that the text of the subject's files does not show: macros' values, and other headers.
    pub outside: Digest,
    /// The same with the subject's other files, so of all but its own file.
    pub surroundings: Digest,
    /// For each of the subject's files, of what the compiler sees of it here.
    pub views: BTreeMap<BString, Digest>,
    pub macros: Macros,
    /// Those whose headers it includes.
    pub frameworks: BTreeSet<Framework>,
    pub defines_main: bool,
    /// The subject's files in it, itself among them, by their real paths from `dir`.
    pub project_files: BTreeSet<BString>,
    /// Those that it includes by absolute paths.
    pub system_files: BTreeSet<BString>,
    pub dialect: Dialect,
    /// Whether repeating some of its text could change the meaning of the rest.
    pub counts_expansions: bool,
}

impl Unit {
    /// All but those that say what to make of it.
    pub fn flags(&self) -> Vec<BString> {
        quick_flags(&self.command, &self.abilities)
    }

    /// Whether `code` already stands for what this access finds.
    pub(super) fn covers(&self, access: &Access, snapshot: &Snapshot) -> bool {
        match access.place {
            Place::Host => self.system_files.contains(&access.path),
            Place::Tree => {
                snapshot.find(&access.path).is_some_and(|(real, _)| self.project_files.contains(&snapshot.shown(&real)))
            }
        }
    }
}

impl Compiler<'_> {
    /// The inner error is the preprocessor's message. `replaced` files stand in for the subject's own.
    pub fn scan(&self, name: Name, command: &Command, replaced: &[(BString, Vec<u8>)]) -> Result<Result<Unit, String>> {
        self.scan_with(name, command, replaced, &[])
    }

    /// The same with more flags.
    pub fn scan_with(
        &self,
        name: Name,
        command: &Command,
        replaced: &[(BString, Vec<u8>)],
        flags: &[&str],
    ) -> Result<Result<Unit, String>> {
        let abilities = self.abilities(command)?;
        let recipe = Recipe::new("scan", 3)
            .including(&self.recipe)
            .with("the file's command", &(command, &abilities, flags))
            .with("the replaced files", replaced);
        self.make.task(name, recipe, || {
            let own = flags.iter().chain(&["-E", "-dD"]).map(|&flag| flag.into());
            let args = quick_flags(command, &abilities).into_iter().chain(own).chain([command.source.clone()]);
            let Finished { product, messages, accesses } =
                self.run(&command.driver, args.collect(), self.placed(replaced))?;
            let value =
                product.map(|text| self.read_preprocessed(command, abilities, &text, &accesses)).ok_or(messages);
            Ok(Made { value, accesses, blobs: Vec::new() })
        })
    }

    /// The unit's text without macros, or the preprocessor's message. Nothing is cached.
    pub fn preprocess(&self, unit: &Unit, variant: &Variant, flags: &[&str]) -> Result<Made<Result<Vec<u8>, String>>> {
        let (mut args, mut placed) = variant.prelude().map(with_prelude).unwrap_or_default();
        placed.extend(self.placed(&variant.files));
        args.extend(variant.prelude().map(|_| "-D__MUTMAKE_WITHOUT_FLAGS".into()));
        args.extend(unit.flags());
        args.extend(flags.iter().chain(&["-E"]).map(|&flag| flag.into()).chain([unit.command.source.clone()]));
        let Finished { product, messages, mut accesses } = self.run(&unit.command.driver, args, placed)?;
        accesses.retain(|access| !unit.covers(access, &self.make.inputs.snapshot));
        Ok(Made { value: product.ok_or(messages), accesses, blobs: Vec::new() })
    }

    /// Files given from `dir`, as a job names them.
    pub fn placed<'f>(&self, files: impl IntoIterator<Item = &'f (BString, Vec<u8>)>) -> Vec<(BString, Vec<u8>)> {
        files.into_iter().map(|(path, text)| (self.make.inputs.snapshot.in_dir(path), text.clone())).collect()
    }

    fn read_preprocessed(&self, command: &Command, abilities: Abilities, text: &[u8], accesses: &[Access]) -> Unit {
        let (inputs, snapshot) = (self.make.inputs, &self.make.inputs.snapshot);
        let real = |file: &[u8]| Some(snapshot.shown(&snapshot.find(&command.driver.resolve(file)?)?.0));
        let mut seen = Preprocessed::read(text, real);
        seen.views
            .extend(real(&command.source).filter(|it| !seen.views.contains_key(it)).map(|it| (it, Digest::default())));
        let texts: BTreeMap<&BString, Vec<u8>> =
            seen.views.keys().filter_map(|file| Some((file, inputs.read(file).ok()?))).collect();
        let words_of = |wanted: &dyn Fn(&BString) -> bool| -> HashSet<&[u8]> {
            texts.iter().filter(|(file, _)| wanted(file)).flat_map(|(_, text)| lex::words(text)).collect()
        };
        let own_words = words_of(&|file| Framework::owning(file).is_none());
        let mentioned = &own_words | &words_of(&|file| Framework::owning(file).is_some());
        let mut dialect = Dialect::default();
        dialect.include_folders = abilities.include_folders.clone();
        for (name, value) in &seen.predefined {
            dialect.predefine(&name.to_str_lossy(), &value.to_str_lossy(), mentioned.contains(name));
        }
        let macros = Macros::of(&seen.definitions, &mentioned);
        let counts_expansions = own_words.iter().any(|word| macros.traits(word) & COUNTER != 0);
        // These builtins get their values after preprocessing, so the layout itself is code.
        let asks_late = text.contains_str("__builtin_LINE") || text.contains_str("__builtin_source_location");
        let layout = asks_late.then(|| Digest::of_bytes(text));
        let asks_for_files = mentioned.iter().any(|word| word.starts_with(b"__has_include"));
        let asked =
            accesses.iter().filter(|_| asks_for_files).map(|it| Access { depth: Depth::Presence, ..it.clone() });
        let outside = Digest::of(&(seen.outside, layout, counts_expansions.then_some(seen.code), inputs.record(asked)));
        let path = snapshot.shown(&command.driver.resolve(&command.source).unwrap_or_default());
        let others =
            texts.iter().filter(|(file, _)| ***file != path).map(|(file, text)| (file, macros.digest(text, ANY_LINE)));
        Unit {
            code: Digest::of(&(seen.code, layout)),
            code_and_lines: Digest::of(&(seen.code_and_lines, layout)),
            surroundings: Digest::of(&(outside, Vec::from_iter(others))),
            frameworks: seen
                .views
                .keys()
                .chain(&seen.system_files)
                .filter_map(|file| Framework::owning(file))
                .collect(),
            project_files: seen.views.keys().cloned().collect(),
            command: command.clone(),
            suite: None,
            system_files: seen.system_files,
            defines_main: seen.defines_main,
            views: seen.views,
            path,
            abilities,
            outside,
            macros,
            counts_expansions,
            dialect,
        }
    }
}

/// A warning never makes a build fail, even under -Werror.
fn quick_flags(command: &Command, abilities: &Abilities) -> Vec<BString> {
    let shortcuts = abilities.shortcuts.iter().map(|flag| flag.as_str().into());
    shortcuts.chain(command.flags.iter().cloned()).chain(["-w".into()]).collect()
}

/// A file's name that a compiler cannot take for an option.
pub fn as_argument(path: &BString) -> BString {
    if path.starts_with(b"-") || path.starts_with(b"@") { [b"./", &path[..]].concat().into() } else { path.clone() }
}
