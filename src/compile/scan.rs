//! Preprocesses a translation unit, to learn what it includes and whether an edit changed its code.

use super::builder::{Variant, with_prelude};
use super::compiler::{Compiler, Finished};
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use crate::sandbox::{Access, Place};
use crate::store::Snapshot;
use crate::syntax::{Dialect, lex};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};

/// A source file that is compiled, with all that it includes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    /// From the subject's `dir`.
    pub path: BString,
    /// Of its tokens and macros: the same after an edit to comments or layout.
    pub code: Digest,
    /// The same, but also of the line numbers that `assert` prints.
    pub code_and_lines: Digest,
    /// The subject's files in it, itself among them, by their real paths from `dir`.
    pub project_files: BTreeSet<BString>,
    /// Those that it includes by absolute paths.
    pub system_files: BTreeSet<BString>,
    pub dialect: Dialect,
    /// Whether repeating some of its text could change the meaning of the rest.
    pub counts_expansions: bool,
}

impl Unit {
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
    pub fn scan(&self, name: Name, path: &BString, replaced: &[(BString, Vec<u8>)]) -> Result<Result<Unit, String>> {
        self.scan_with(name, path, replaced, &[])
    }

    /// The same with more flags.
    pub fn scan_with(
        &self,
        name: Name,
        path: &BString,
        replaced: &[(BString, Vec<u8>)],
        flags: &[&str],
    ) -> Result<Result<Unit, String>> {
        let recipe = Recipe::new("scan", 2)
            .including(&self.recipe)
            .with("the flags", flags)
            .with("the file's name", path)
            .with("the replaced files", replaced);
        self.make.task(name, recipe, || {
            let args = self
                .cflags()
                .chain(flags.iter().chain(&["-E", "-dD"]).map(|&flag| flag.into()))
                .chain([as_argument(path)]);
            let finished = self.run(args.collect(), self.placed(replaced))?;
            let value = finished.product.map(|text| self.read_preprocessed(path, &text)).ok_or(finished.messages);
            Ok(Made { value, accesses: finished.accesses, blobs: Vec::new() })
        })
    }

    /// The unit's text without macros, or the preprocessor's message. Nothing is cached.
    pub fn preprocess(&self, unit: &Unit, variant: &Variant, flags: &[&str]) -> Result<Made<Result<Vec<u8>, String>>> {
        let (mut args, mut placed) = variant.prelude().map(with_prelude).unwrap_or_default();
        placed.extend(self.placed(&variant.files));
        args.extend(variant.prelude().map(|_| "-D__MUTMAKE_WITHOUT_FLAGS".into()));
        args.extend(
            self.cflags().chain(flags.iter().chain(&["-E"]).map(|&flag| flag.into())).chain([as_argument(&unit.path)]),
        );
        let Finished { product, messages, mut accesses } = self.run(args, placed)?;
        accesses.retain(|access| !unit.covers(access, &self.make.inputs.snapshot));
        Ok(Made { value: product.ok_or(messages), accesses, blobs: Vec::new() })
    }

    /// Files given from `dir`, as a job names them.
    pub fn placed<'f>(&self, files: impl IntoIterator<Item = &'f (BString, Vec<u8>)>) -> Vec<(BString, Vec<u8>)> {
        files.into_iter().map(|(path, text)| (self.make.inputs.snapshot.in_dir(path), text.clone())).collect()
    }

    fn read_preprocessed(&self, path: &BString, text: &[u8]) -> Unit {
        let snapshot = &self.make.inputs.snapshot;
        let mut dialect = Dialect::default();
        dialect.include_folders = self.abilities.include_folders.clone();
        let (mut code, mut included) = (Fingerprint::default(), BTreeSet::from([path.clone()]));
        let (mut predefined, mut is_in_a_file) = (Vec::new(), false);
        for line in lex::lines(text) {
            match lex::words(line)[..] {
                [b"#", number, name, ref flags @ ..] if number[0].is_ascii_digit() => {
                    is_in_a_file = !name.starts_with(b"\"<");
                    included.extend(flags.contains(&&b"1"[..]).then(|| lex::unquoted(name)));
                }
                [b"#", ..] => {
                    let definition = line.strip_prefix(b"#define ").filter(|_| !is_in_a_file);
                    predefined.extend(definition.map(|it| it.split_once_str(" ").unwrap_or((it, b""))));
                    code.add(line.trim());
                }
                ref words => words.iter().for_each(|word| code.add(word)),
            }
        }
        let (system_files, in_project): (BTreeSet<BString>, BTreeSet<BString>) =
            included.into_iter().partition(|file| file.starts_with(b"/"));
        let real = |file: &BString| Some(snapshot.shown(&snapshot.find(&snapshot.in_dir(file))?.0));
        let project_files: BTreeSet<BString> = in_project.iter().filter_map(real).collect();
        let texts: Vec<Vec<u8>> = project_files.iter().filter_map(|file| self.make.inputs.read(file).ok()).collect();
        let mentioned: HashSet<&[u8]> = texts.iter().flat_map(|text| lex::words(text)).collect();
        for (name, value) in predefined {
            dialect.predefine(&name.to_str_lossy(), &value.to_str_lossy(), mentioned.contains(name));
        }
        // This builtin gets its value after preprocessing, so the layout itself is code.
        let layout = text.contains_str("__builtin_LINE").then(|| Digest::of_bytes(text));
        Unit {
            path: path.clone(),
            code: Digest::of(&(Digest::from(code.without_lines.finalize()), layout)),
            code_and_lines: Digest::of(&(Digest::from(code.with_lines.finalize()), layout)),
            counts_expansions: mentioned.contains(&b"__COUNTER__"[..]),
            project_files,
            system_files,
            dialect,
        }
    }
}

/// A file's name that a compiler cannot take for an option.
pub fn as_argument(path: &BString) -> BString {
    if path.starts_with(b"-") || path.starts_with(b"@") { [b"./", &path[..]].concat().into() } else { path.clone() }
}

#[derive(Default)]
struct Fingerprint {
    with_lines: blake3::Hasher,
    without_lines: blake3::Hasher,
    /// Within a call that reports a failed assertion: how many commas have passed.
    in_assertion: Option<u32>,
}

impl Fingerprint {
    fn add(&mut self, word: &[u8]) {
        let is_line_number = self.in_assertion == Some(2) && word[0].is_ascii_digit();
        self.in_assertion = match word {
            b"__assert_fail" => Some(0),
            b"," => self.in_assertion.map(|commas| commas + 1),
            b")" => None,
            _ => self.in_assertion,
        };
        self.with_lines.update(word).update(b"\n");
        self.without_lines.update(if is_line_number { b"" } else { word }).update(b"\n");
    }
}
