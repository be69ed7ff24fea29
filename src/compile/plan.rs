//! How a subject is built: a command for each unit, and the steps that put the objects together.

use crate::digest::Digest;
use crate::manifest::{Framework, path_in_flag};
use crate::model::Language;
use crate::paths::{join, normalised};
use crate::sandbox::path_in_tree;
use crate::store::Snapshot;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

/// Options whose value is a path, in the next word or in the same.
const PATH_OPTIONS: [&str; 6] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Driver {
    /// Nothing for the subject's `compiler`.
    pub tool: Option<BString>,
    /// A path of the tree.
    pub cwd: BString,
}

/// Compiles one file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Command {
    /// As the compiler is given it.
    pub source: BString,
    pub language: Language,
    pub driver: Driver,
    pub flags: Vec<BString>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Word {
    Text(BString),
    /// By the key of its command.
    Object(Digest),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Output {
    Program,
    SharedLibrary,
    Archive,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Product {
    pub output: Output,
    /// As a job names it.
    pub path: BString,
    /// Where the build leaves copies of it.
    pub copies: Vec<BString>,
    pub driver: Driver,
    /// Without the name of the output.
    pub words: Vec<Word>,
    /// The paths of the products that its link reads.
    pub needs: Vec<BString>,
    /// A framework that cannot list or pick its cases, so that mutmake links in code that does.
    pub picker: Option<Framework>,
}

impl Driver {
    /// The path of the tree that a word of its commands names.
    pub fn resolve(&self, path: &[u8]) -> Option<BString> {
        if path.starts_with(b"/") { path_in_tree(path) } else { Some(join(&self.cwd, path)) }
    }
}

impl Command {
    pub fn key(&self) -> Digest {
        Digest::of(self)
    }

    /// For a reader that works in the subject's `dir`, outside the sandbox.
    pub fn flags_from_dir(&self, snapshot: &Snapshot) -> Vec<String> {
        let moved = |path: &str| {
            let shown = snapshot.shown(&normalised(&self.driver.resolve(path.as_bytes())?));
            Some(if shown.is_empty() { ".".to_owned() } else { shown.to_string() })
        };
        with_paths_moved(self.flags.iter().map(|flag| flag.to_str_lossy().into_owned()), moved)
    }
}

/// Changes the paths in options such as `-I`, where `moved` gives another.
pub fn with_paths_moved(
    flags: impl IntoIterator<Item = String>,
    moved: impl Fn(&str) -> Option<String>,
) -> Vec<String> {
    let mut is_a_path = false;
    let rewritten = |flag: String| {
        let follows_option = std::mem::replace(&mut is_a_path, PATH_OPTIONS.contains(&flag.as_str()));
        let path =
            if follows_option { Some(flag.as_str()) } else { path_in_flag(&flag).filter(|_| flag.starts_with('-')) };
        path.and_then(|path| Some(format!("{}{}", &flag[..flag.len() - path.len()], moved(path)?))).unwrap_or(flag)
    };
    flags.into_iter().map(rewritten).collect()
}

/// Those of a command's words that choose the machine and the system's headers.
pub fn target_flags<'f>(flags: impl IntoIterator<Item = &'f BString>) -> Vec<BString> {
    let starts = ["-m", "--target=", "--sysroot=", "-stdlib=", "--gcc-toolchain="];
    flags
        .into_iter()
        .filter(|flag| starts.iter().any(|it| flag.starts_with_str(it)) && **flag != "-mllvm")
        .cloned()
        .collect()
}

impl Product {
    pub fn objects(&self) -> impl Iterator<Item = Digest> {
        self.words.iter().filter_map(|word| if let Word::Object(key) = word { Some(*key) } else { None })
    }

    pub fn texts(&self) -> impl Iterator<Item = &BString> {
        self.words.iter().filter_map(|word| if let Word::Text(text) = word { Some(text) } else { None })
    }

    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        [&self.path].into_iter().chain(&self.copies)
    }
}

/// The products at these paths and all that they need, each after what it needs.
pub fn with_needs<'p>(products: &'p [Product], paths: impl IntoIterator<Item = &'p BString>) -> Vec<Product> {
    fn visit<'p>(products: &'p [Product], path: &'p BString, seen: &mut Vec<&'p BString>, found: &mut Vec<Product>) {
        if let Some(product) = products.iter().find(|it| it.path == *path).filter(|_| !seen.contains(&path)) {
            seen.push(path);
            product.needs.iter().for_each(|need| visit(products, need, seen, found));
            found.push(product.clone());
        }
    }
    let (mut seen, mut found) = (Vec::new(), Vec::new());
    paths.into_iter().for_each(|path| visit(products, path, &mut seen, &mut found));
    found
}
