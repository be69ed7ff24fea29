//! What a manifest says of a subject in Java.

use super::files::from_dir;
use super::validate::refuse_nul;
use super::{Origin, format};
use crate::error::Result;
use crate::model::is_java;
use bstr::BString;
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Java {
    /// Each from `dir`, or absolute if it lies elsewhere.
    pub classpath: Vec<BString>,
    pub classpath_command: Vec<String>,
    pub flags: Vec<String>,
}

impl Java {
    /// Nothing for a subject in C or C++, which `[defaults]` may give keys that it does not need.
    pub(super) fn checked(written: &format::Subject, dir: &Path, origin: &Origin) -> Result<Option<Java>> {
        if !written.sources.iter().flatten().any(|glob| is_java(glob.as_bytes())) {
            // Only the text tells its own keys from those of `[defaults]`, and that must be parsed again.
            let has_any =
                written.classpath.is_some() || written.classpath_command.is_some() || written.java_flags.is_some();
            let own = if has_any { origin.table() } else { toml::Table::new() };
            let stray = ["classpath", "classpath_command", "java_flags"].into_iter().find(|key| own.contains_key(*key));
            let refuse =
                |key| origin.key(key).error(format!("`{key}` is for Java"), "none of `sources` is a Java file");
            return stray.map_or(Ok(None), |key| Err(refuse(key)));
        }
        let of_others = [("build", written.build.is_some()), ("compile_commands", written.compile_commands.is_some())];
        if let Some((key, _)) = of_others.into_iter().find(|(_, is_given)| *is_given) {
            let help = "mutmake runs javac itself; give it the libraries in `classpath` or `classpath_command`";
            return Err(origin.key(key).error(format!("`{key}` is for C and C++"), help));
        }
        let list = |key, words: &Option<Vec<String>>| {
            refuse_nul(words.iter().flatten(), &origin.key(key)).map(|()| words.clone().unwrap_or_default())
        };
        Ok(Some(Java {
            classpath: list("classpath", &written.classpath)?
                .iter()
                .map(|entry| class_path_entry(dir, entry))
                .collect(),
            classpath_command: list("classpath_command", &written.classpath_command)?,
            flags: list("java_flags", &written.java_flags)?,
        }))
    }
}

/// What lies within `dir` is read from the copy.
pub fn class_path_entry(dir: &Path, written: &str) -> BString {
    match from_dir(dir, written) {
        _ if written.starts_with('/') && !Path::new(written).starts_with(dir) => written.into(),
        own if own.is_empty() => ".".into(),
        own => own,
    }
}
