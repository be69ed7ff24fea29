//! The layout of the Software-artifact Infrastructure Repository.

use super::Draft;
use super::files::{entries, libraries, read};
use crate::manifest::is_header;
use std::path::Path;

const SOURCES: &str = "source.alt/source.orig";
const UNIVERSE: &str = "testplans.alt/universe";
const VERSIONS: &str = "versions.alt/versions.orig";

pub fn is_sir(folder: &Path) -> bool {
    folder.join("source.alt").is_dir() && folder.join(UNIVERSE).is_file()
}

pub fn draft(folder: &Path, name: String) -> Draft {
    let existing = |paths: [&'static str; 2]| paths.into_iter().find(|path| folder.join(path).is_dir());
    let sources = existing([SOURCES, "source.alt"]).unwrap_or(SOURCES);
    let files: Vec<String> =
        entries(&folder.join(sources), 1, |_| true).iter().map(|file| format!("{sources}/{file}")).collect();
    let files: Vec<String> =
        files.into_iter().filter(|file| file.ends_with(".c") || is_header(file.as_bytes())).collect();
    let has_versions = |versions: &&str| {
        entries(&folder.join(versions), 1, |_| true)
            .iter()
            .any(|name| name.starts_with('v') && name[1..].parse::<u32>().is_ok())
    };
    let faults =
        existing([VERSIONS, "versions.alt"]).filter(has_versions).map(|versions| format!("{versions}/v[0-9]*"));
    let cwd = folder.join("inputs").is_dir().then(|| "inputs".to_owned());
    let mut suite = vec![("name", "universe".into()), ("universe", UNIVERSE.into())];
    suite.extend(cwd.clone().map(|cwd| ("cwd", cwd.into())));
    let lists = vec![
        ("sources", vec![format!("{sources}/*.c")]),
        ("ldflags", libraries(files.iter().map(|file| read(folder, file)))),
        ("faults", faults.into_iter().collect()),
        ("inputs", [sources.to_owned()].into_iter().chain(cwd).collect()),
    ];
    Draft { name, lists, suites: vec![suite], ..Draft::default() }
}
