//! The identity of the tools: mutmake, the programs that a study names, and the machine's files that runs read.

use crate::digest::Digest;
use crate::paths::{as_path, bytes_of, escaped, unescaped};
use crate::sandbox::ask_tool;
use crate::store::Store;
use crate::toolchain;
use bstr::ByteSlice;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const MUTMAKE: &str = env!("CARGO_PKG_VERSION");

/// These differ between machines with the same tools.
const LOCAL: [&str; 8] =
    ["/usr/share/locale/", "/etc/", "/proc/", "/sys/", "/dev/", "/run/", "/var/cache/", "/usr/lib/locale/"];
/// These headers come with the compiler and the C library, which are named anyway.
const STANDARD_HEADERS: [&str; 9] =
    ["/c++/", "/bits/", "/linux/", "/asm/", "/asm-generic/", "/sys/", "/gnu/", "/lib/gcc/", "/clang/"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Tools {
    pub mutmake: String,
    /// By the name that finds each.
    #[serde(default)]
    pub programs: BTreeMap<String, Tool>,
    /// Hashes by absolute paths, with `~` for the home folder.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tool {
    /// For people. Only the hash is compared.
    pub version: Option<String>,
    pub hash: String,
}

impl Tool {
    /// Only of programs that are known to answer and do nothing else.
    pub fn version_of(path: &Path) -> Option<String> {
        static ANSWERS: LazyLock<Regex> = LazyLock::new(|| {
            let names = r"cc|gcc|[gc]\+\+|clang|clang\+\+|make|cmake|ctest|ninja|cbmc|jbmc|bash|python3";
            Regex::new(&format!(r"(^|-)({names})(-[0-9.]+)?$")).expect("the pattern is ours")
        });
        let option = match path.file_name()?.to_str()? {
            "javac" => {
                let release = std::fs::read_to_string(path.canonicalize().ok()?.ancestors().nth(2)?.join("release"));
                let version = release.ok()?.lines().find_map(|it| it.strip_prefix("JAVA_VERSION="))?.replace('"', "");
                return Some(version);
            }
            "frama-c" => "-version",
            "spin" => "-V",
            name => ANSWERS.is_match(name).then_some("--version")?,
        };
        let said = ask_tool(Command::new(path).arg(option).env("LC_ALL", "C")).ok()?.ok()?;
        Some(said.lines().next()?.trim().to_str_lossy().into_owned())
    }

    fn in_words(&self) -> String {
        let short = String::from_iter(self.hash.chars().take(12));
        self.version.as_ref().map_or_else(|| short.clone(), |version| format!("{version} [{short}]"))
    }
}

impl Tools {
    pub fn none() -> Tools {
        Tools { mutmake: MUTMAKE.to_owned(), programs: BTreeMap::new(), files: BTreeMap::new() }
    }

    pub fn add_program(&mut self, path: &Path, tool: Tool) {
        let name = path.file_name().and_then(|name| name.to_str());
        let name = name.filter(|name| toolchain::find_program(name, Path::new("")).is_some_and(|found| found == path));
        self.programs.insert(name.map_or_else(|| portable(path), String::from), tool);
    }

    /// Of the system's headers only those that `is_included` in the subject's own code, since the rest depend on what was cached.
    pub fn add_file(&mut self, store: &Store, path: &[u8], is_included: bool) {
        let is_of_system = path.starts_with(b"/usr/include/") || path.starts_with(b"/usr/lib/");
        let is_header = is_of_system && path.contains_str("/include/");
        let is_telling = !is_header || is_included && !STANDARD_HEADERS.iter().any(|part| path.contains_str(part));
        // Each installation of a JDK makes its own archive of classes.
        let (is_telling, path) = (is_telling && !path.ends_with(b".jsa"), as_path(path));
        let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let real = (is_telling && path.is_absolute() && path.is_file()).then(real).flatten();
        let real = real.filter(|real| !LOCAL.iter().any(|start| real.starts_with(start) || path.starts_with(start)));
        self.files.extend(real.and_then(|real| Some((portable(&real), store.digest_file(&real).ok()?.to_string()))));
    }

    pub fn add(&mut self, other: &Tools) {
        self.programs.extend(other.programs.clone());
        self.files.extend(other.files.clone());
    }

    /// Wherever both name the same.
    pub fn agree_with(&self, other: &Tools) -> bool {
        self.mutmake == other.mutmake
            && self.programs.iter().all(|(name, tool)| other.programs.get(name).is_none_or(|it| it.hash == tool.hash))
            && self.files.iter().all(|(path, hash)| other.files.get(path).is_none_or(|it| it == hash))
    }

    /// A file below this folder, which a run has then read by an absolute path.
    pub fn file_within(&self, folder: &Path) -> Option<&String> {
        let start = portable(folder).trim_end_matches('/').to_owned() + "/";
        self.files.keys().find(|path| path.starts_with(&start))
    }

    /// The programs that this machine lacks.
    pub fn missing(&self) -> Vec<&String> {
        self.programs.keys().filter(|name| locate(name).is_none()).collect()
    }

    pub fn differing_mutmake(&self) -> Option<String> {
        (self.mutmake != MUTMAKE).then(|| format!("mutmake was {}, and is {MUTMAKE}", self.mutmake))
    }

    /// How this machine's differ, in words.
    pub fn differences(&self, store: &Store) -> Vec<String> {
        let programs = self.programs.iter().filter_map(|(name, before)| {
            let Some((path, hash)) = hashed(store, name) else { return Some(format!("{name} is missing")) };
            (hash != before.hash).then(|| {
                // A lock may be anybody's, so it cannot choose which file is started.
                let now = Tool { version: (!name.contains('/')).then(|| Tool::version_of(&path)).flatten(), hash };
                format!("{name} was {}, and is {}", before.in_words(), now.in_words())
            })
        });
        let files = self.files.iter().filter_map(|(path, before)| match hashed(store, path) {
            None => Some(format!("{path} is missing")),
            Some((_, hash)) => (hash != *before).then(|| format!("{path} changed")),
        });
        self.differing_mutmake().into_iter().chain(programs).chain(files).collect()
    }

    /// Each by its name here, with its path if this machine has the very same.
    pub(super) fn located<'t>(&'t self, store: &Store) -> Vec<(&'t String, Option<PathBuf>)> {
        let all = self.programs.iter().map(|(name, tool)| (name, &tool.hash)).chain(&self.files);
        all.map(|(name, hash)| (name, hashed(store, name).filter(|it| it.1 == *hash).map(|it| it.0))).collect()
    }
}

fn portable(path: &Path) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let at_home = home.and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    escaped(&bytes_of(at_home.as_deref().unwrap_or(path)))
}

fn locate(name: &str) -> Option<PathBuf> {
    match name.strip_prefix("~/") {
        Some(rest) => Some(std::env::home_dir()?.join(as_path(&unescaped(rest)))),
        None if name.starts_with('/') => Some(as_path(&unescaped(name)).to_owned()),
        None => toolchain::find_program(name, Path::new("")),
    }
    .filter(|path| path.is_file())
}

fn hashed(store: &Store, name: &str) -> Option<(PathBuf, String)> {
    let path = locate(name)?;
    let digest: Digest = store.digest_file(&path).ok()?;
    Some((path, digest.to_string()))
}
