//! Finds a Java subject's JDK, and the jars and folders of its class path.

use crate::compile::java::Jdk;
use crate::error::{Error, Result};
use crate::manifest::{Java, Subject, class_path_entry};
use crate::paths::{as_path, bytes_of, join, split};
use crate::sandbox::{ask_tool, shell_pattern_matches};
use crate::{text, toolchain};
use bstr::{BString, ByteSlice};
use std::path::Path;
use std::process::Command;

/// Build tools add the second of each pair by themselves, so that it is often missing beside the first.
const COMPANIONS: [(&str, &str); 5] = [
    ("junit-jupiter-api", "junit-jupiter-engine"),
    ("junit-platform-commons", "junit-platform-engine"),
    ("junit-platform-engine", "junit-platform-launcher"),
    ("junit-jupiter-api.jar", "junit-platform-launcher.jar"),
    ("junit-jupiter-api.jar", "junit-platform-engine.jar"),
];

pub fn find_jdk(subject: &Subject, java: &Java, javac: &Path) -> Result<Jdk> {
    let exists = |entry: &BString| subject.dir.join(as_path(entry)).exists();
    let mut class_path = Vec::new();
    for (index, entry) in java.classpath.iter().enumerate() {
        let found = Vec::from_iter(expanded(subject, entry).into_iter().filter(exists));
        if found.is_empty() {
            let problem = if entry.contains(&b'*') {
                format!("`{entry}` matches no jar")
            } else {
                format!("there is no `{entry}`")
            };
            let help = "each entry is one jar, one folder, or a folder's jars as in \"lib/*\"";
            return Err(subject.origin.key("classpath").item(index).error(problem, help));
        }
        class_path.extend(found);
    }
    class_path.extend(printed_entries(subject, java)?.iter().flat_map(|entry| expanded(subject, entry)).filter(exists));
    for (one, other) in COMPANIONS {
        let is_there = class_path.iter().any(|entry| split(entry).1.starts_with_str(other.trim_end_matches(".jar")));
        let beside = class_path.iter().filter(|it| !is_there && split(it).1.starts_with_str(one));
        class_path.extend(beside.map(|entry| BString::from(entry.replace(one, other))).find(exists));
    }
    let mut seen = std::collections::HashSet::new();
    class_path.retain(|entry| seen.insert(entry.clone()));
    Ok(Jdk { home: Jdk::home_of(javac)?, class_path })
}

/// In the order of their names.
fn expanded(subject: &Subject, entry: &BString) -> Vec<BString> {
    let (folder, pattern) = split(entry);
    if !pattern.contains(&b'*') {
        return vec![entry.clone()];
    }
    let names = std::fs::read_dir(subject.dir.join(as_path(folder))).into_iter().flatten().flatten();
    let jars = names
        .map(|it| bytes_of(it.file_name()))
        .filter(|it| it.ends_with(b".jar") && shell_pattern_matches(pattern, it));
    let mut found = Vec::from_iter(jars.map(|name| join(folder, &name)));
    found.sort();
    found
}

fn printed_entries(subject: &Subject, java: &Java) -> Result<Vec<BString>> {
    let Some((name, arguments)) = java.classpath_command.split_first() else { return Ok(Vec::new()) };
    let mut command = Command::new(toolchain::require_program("command", name, &subject.dir)?);
    let printed = ask_tool(command.args(arguments).current_dir(&subject.dir))?.map_err(|said| {
        Error::Setup(format!(
            "the `classpath_command` of `{}` fails: `{}` says: {said}",
            subject.name,
            java.classpath_command.join(" ")
        ))
    })?;
    let printed = text::decode(&printed);
    let last = printed.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default();
    Ok(last.split(':').filter(|entry| !entry.is_empty()).map(|entry| class_path_entry(&subject.dir, entry)).collect())
}
