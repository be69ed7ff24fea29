//! Sorts a project's files: its code, its tests, what is not its own, and what a build has left behind.

use super::files::{entries, folder_of, literal, name_of, read, regex};
use super::framework::{asks_for_main, includes, used_in};
use crate::manifest::{Framework, is_header};
use crate::model::Language;
use regex::Regex;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;
use walkdir::DirEntry;

pub const DEPTH: usize = 8;

/// The names of folders whose sources are not the project's product.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    let own =
        "examples?|samples?|demos?|docs?|bench(es|marks?)?|fuzz(ing|ers?)?|contrib|results|target|versions|faults";
    let others = "(third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|subprojects|node_modules";
    let frameworks = r"(google(test|mock)|gtest|gmock|catch2?|doctest|cmocka|unity)(-[\d.]+)?";
    regex(&format!("(?i)^({own}|{others}|{frameworks}|build|CMakeFiles)$"))
});
static SHOWPIECE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(example|demo|bench(mark)?|fuzz(er)?)s?\d*\.c(c|pp|xx)?$"));
static TEST_PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(^|[/_.-])(?i:(unit)?tests?|testing|testsuite)($|[/_.-])|[a-z]Tests?[./]|(^|/)Test[A-Z]"));
static MAIN: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^[ \t]*((int|void|auto)[ \t]+)?main\s*\("));
static BODY: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)\)\s*((const|noexcept|override|final)\s*)*\{[^\\\n]*$"));

pub struct Project<'a> {
    pub folder: &'a Path,
    /// Of all kinds, outside the folders that are set aside.
    pub paths: Vec<String>,
    /// Those in C or C++, headers included.
    pub sources: Vec<Source>,
    build_folders: Vec<String>,
}

pub struct Source {
    pub path: String,
    pub text: String,
    pub is_header: bool,
    pub is_test: bool,
    pub has_main: bool,
    pub framework: Option<Framework>,
}

pub fn is_test_path(path: &str) -> bool {
    TEST_PATH.is_match(path)
}

pub fn is_set_aside(folder_name: &str) -> bool {
    ASIDE.is_match(folder_name)
}

impl<'a> Project<'a> {
    pub fn read(folder: &'a Path) -> Project<'a> {
        let build_folders = RefCell::new(Vec::new());
        let enter = |entry: &DirEntry| {
            let (name, has) = (entry.file_name().to_string_lossy(), |file| entry.path().join(file).exists());
            if !entry.file_type().is_dir() {
                return Framework::owning(name.as_bytes()).is_none() && !SHOWPIECE.is_match(&name);
            }
            if has("CMakeCache.txt") || name == "CMakeFiles" {
                let path = entry.path().strip_prefix(folder).ok().and_then(Path::to_str);
                build_folders.borrow_mut().extend(path.map(str::to_owned));
                return false;
            }
            !is_set_aside(&name) && !has(".git")
        };
        let paths = entries(folder, DEPTH, enter);
        let is_source = |path: &&String| Language::of(path.as_bytes()).is_some() || is_header(path.as_bytes());
        let sources = paths.iter().filter(is_source).map(|path| Source::read(folder, path)).collect();
        Project { folder, paths, sources, build_folders: build_folders.into_inner() }
    }

    /// What is worth mutating: no tests, and only those headers that define functions.
    pub fn code(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|it| !it.is_test && (!it.is_header || BODY.is_match(&it.text)))
    }

    /// Without headers.
    pub fn tests(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|it| it.is_test && !it.is_header)
    }

    pub fn frameworks(&self) -> BTreeSet<Framework> {
        self.sources.iter().filter(|it| it.is_test).filter_map(|it| it.framework).collect()
    }

    pub fn has_one_program(&self) -> bool {
        matches!(Vec::from_iter(self.sources.iter().filter(|it| it.has_main))[..], [only] if !only.is_test)
    }

    /// Few globs that match just these sources.
    pub fn globs<'s>(&self, wanted: impl Iterator<Item = &'s Source>) -> Vec<String> {
        let wanted = BTreeSet::from_iter(wanted.map(|it| it.path.as_str()));
        let mut alike: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
        let kind = |path: &'s str| (folder_of(path), path.rsplit('.').next().unwrap_or_default());
        wanted.iter().for_each(|path| alike.entry(kind(path)).or_default().push(literal(path)));
        let shortest = |((folder, extension), each): ((&str, &str), Vec<String>)| {
            let listed = entries(&self.folder.join(folder), 1, |_| true);
            let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
            let others = listed.iter().map(|name| format!("{prefix}{name}"));
            let others = others.filter(|path| path.ends_with(&format!(".{extension}")) && !wanted.contains(&**path));
            let all = [format!("{}*.{extension}", literal(&prefix))];
            let globs = Vec::from_iter(all.into_iter().chain(others.map(|path| format!("!{}", literal(&path)))));
            if globs.len() < each.len() { globs } else { each }
        };
        alike.into_iter().flat_map(shortest).collect()
    }

    /// Without what an earlier build has left. Empty if there is nothing of the kind.
    pub fn inputs(&self) -> Vec<String> {
        let glob = |path: &String| match path.rsplit_once('.') {
            Some((_, "o")) => Some("**/*.o".to_owned()),
            Some((stem, "d")) if self.folder.join(format!("{stem}.o")).is_file() => Some("**/*.d".to_owned()),
            _ => (name_of(path) == "CMakeCache.txt").then(|| literal(path)),
        };
        let mut left = BTreeSet::from_iter(self.paths.iter().filter_map(glob));
        left.extend(self.build_folders.iter().map(|folder| literal(folder)));
        // A folder of that name may hold the build's scripts instead.
        let products = entries(&self.folder.join("build"), DEPTH, |_| true);
        left.extend(products.iter().any(|path| path.ends_with(".o")).then(|| "build".to_owned()));
        let everything = (!left.is_empty()).then(|| "**".to_owned());
        everything.into_iter().chain(left.iter().map(|glob| format!("!{glob}"))).collect()
    }
}

impl Source {
    fn read(folder: &Path, path: &str) -> Source {
        let (text, is_header) = (read(folder, path), is_header(path.as_bytes()));
        let (has_main, framework) = (MAIN.is_match(&text), used_in(&text));
        // Product code may include a framework too, for a friend or for tests beside it.
        let is_test = is_test_path(path)
            || has_main && includes(&text).chain([path]).any(|it| name_of(it).contains("test"))
            || framework.is_some_and(|it| it != Framework::Doctest && !is_header || has_main || asks_for_main(&text));
        Source { path: path.to_owned(), text, is_header, is_test, has_main, framework }
    }
}
