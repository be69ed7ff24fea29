//! The files and functions whose mutants a subject ignores.

use super::files::from_dir;
use super::{Origin, format};
use crate::error::Result;
use crate::store::Globs;
use bstr::BString;
use globset::GlobBuilder;
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Exclusion {
    /// Whether each excludes, and its pattern from `dir`.
    pub files: Vec<(bool, BString)>,
    pub functions: Vec<String>,
}

impl Exclusion {
    pub(super) fn checked(written: &format::Subject, dir: &Path, origin: &Origin) -> Result<Exclusion> {
        let refuse = |key, index, glob: &str, cause: String| {
            origin.key(key).item(index).error(format!("`{glob}` is not a glob: {cause}"), "")
        };
        let mut files = Vec::new();
        for (index, glob) in written.exclude.iter().flatten().enumerate() {
            let pattern = from_dir(dir, glob.strip_prefix('!').unwrap_or(glob));
            Globs::parts(&pattern, true).map_err(|cause| refuse("exclude", index, glob, cause))?;
            files.push((!glob.starts_with('!'), pattern));
        }
        let functions = written.exclude_functions.clone().unwrap_or_default();
        for (index, glob) in functions.iter().enumerate() {
            function_glob(glob).map_err(|cause| refuse("exclude_functions", index, glob, cause.kind().to_string()))?;
        }
        Ok(Exclusion { files, functions })
    }
}

/// A test of paths by some of an exclusion's `files`.
pub fn files_matching(globs: &[(bool, BString)]) -> impl Fn(&[u8]) -> bool + use<> {
    let mut rules = Globs::default();
    for (excludes, pattern) in globs {
        rules.push(*excludes, Globs::parts(pattern, true).expect("globs are checked when the manifest is read"));
    }
    move |path| rules.includes(path)
}

/// A test of qualified names by one of an exclusion's `functions`.
pub fn functions_matching(glob: &str) -> impl Fn(&str) -> bool + use<> {
    let matcher = function_glob(glob).expect("globs are checked when the manifest is read").compile_matcher();
    move |name| {
        let mut starts = [0].into_iter().chain(name.match_indices([':', '.']).map(|(at, _)| at + 1));
        !name.is_empty() && starts.any(|start| matcher.is_match(&name[start..]))
    }
}

/// `operator[]` is a name, and no empty class of characters.
fn function_glob(glob: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(&glob.replace("[]", "\\[\\]")).backslash_escape(true).build()
}
