//! A recipe for a container with the recorded tools, from the packages that own them on this machine.

use super::Tools;
use crate::paths::bytes_of;
use crate::sandbox::ask_tool;
use crate::store::Store;
use crate::toolchain;
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

const TEMPLATE: &str = include_str!("Containerfile.in");

const CHECKERS_SCRIPT: &str = include_str!("../../scripts/install-cbmc");
const CHECKERS_STEP: &str = "\nCOPY install-cbmc /tmp/\nRUN sh /tmp/install-cbmc\n";

pub struct Container {
    /// The recipe and what it needs, each with its name.
    pub files: Vec<(&'static str, String)>,
    /// The tools that it does not install.
    pub lacking: Vec<String>,
}

pub fn container_for(tools: &Tools, store: &Store) -> Container {
    let located = tools.located(store);
    let owners = owners_of(located.iter().flat_map(|(_, path)| path).flat_map(|path| spellings(path)).collect());
    let (mut packages, mut unowned) = (BTreeSet::new(), Vec::new());
    for (name, path) in located {
        let own = Vec::from_iter(path.iter().flat_map(|path| spellings(path)).filter_map(|it| owners.get(&it)));
        unowned.extend(own.is_empty().then(|| name.clone()));
        packages.extend(own.into_iter().cloned());
    }
    let is_of_checkers = |name: &mut String| {
        ["cbmc", "jbmc"].iter().any(|it| name == it || name.contains(&format!("/mutmake/bin/{it}")))
            || name.contains("/mutmake/cbmc/")
    };
    let needs_checkers = unowned.extract_if(.., is_of_checkers).count() > 0;
    // What is no program is mostly a library that one of them brings along.
    unowned.sort_by_key(|name| !tools.programs.contains_key(name));
    let packages = Vec::from_iter(pinned(packages).iter().map(|package| format!("    {package} \\\n")));
    let note = |name: &String| {
        let version = tools.programs.get(name).and_then(|it| it.version.as_deref()).unwrap_or_default();
        format!("#   {}\n", format!("{name} {version}").replace(char::is_control, " ").trim_end())
    };
    let others = match unowned.is_empty() {
        true => String::new(),
        false => {
            format!("\n# No package had these, so add them yourself:\n{}", String::from_iter(unowned.iter().map(note)))
        }
    };
    let system = system();
    let image = match (system.get("ID").map(String::as_str), system.get("VERSION_ID")) {
        (Some(id @ ("debian" | "ubuntu")), Some(version)) => format!("{id}:{version}"),
        _ => "debian:stable".to_owned(),
    };
    let packages =
        if packages.is_empty() { "    build-essential libclang-dev \\\n".into() } else { String::from_iter(packages) };
    let others = if needs_checkers { CHECKERS_STEP.to_owned() + &others } else { others };
    let values = [("image", image), ("packages", packages), ("mutmake", tools.mutmake.clone()), ("others", others)];
    let script = needs_checkers.then(|| ("install-cbmc", CHECKERS_SCRIPT.to_owned()));
    let files = [("Containerfile", super::readme::filled(TEMPLATE, &values))].into_iter().chain(script).collect();
    Container { files, lacking: unowned }
}

/// The fields of `/etc/os-release`.
pub(super) fn system() -> BTreeMap<String, String> {
    let text = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let fields = text.lines().filter_map(|line| line.split_once('='));
    fields.map(|(key, value)| (key.to_owned(), value.trim_matches('"').to_owned())).collect()
}

/// Each link on the way to a file may have a package of its own, which knows it with `/usr` or without.
fn spellings(path: &Path) -> Vec<BString> {
    let follow = |link: &PathBuf| {
        let target = link.parent()?.join(link.read_link().ok()?);
        Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
    };
    let both = |path: BString| [path.strip_prefix(b"/usr").map(BString::from), Some(path)];
    std::iter::successors(Some(path.to_owned()), follow).take(40).map(bytes_of).flat_map(both).flatten().collect()
}

/// Each as `name=version`, with those that they need in one exact version, of which apt would take the newest.
fn pinned(mut new: BTreeSet<String>) -> BTreeSet<String> {
    let (mut pinned, mut seen) = (BTreeSet::new(), new.clone());
    while !new.is_empty() {
        let format = "--showformat=${Package}=${Version}, ${Depends}\\n";
        let shown = dpkg_query(&["--show", format, "--"], std::mem::take(&mut new));
        for (package, needs) in shown.to_str_lossy().lines().filter_map(|line| line.split_once(',')) {
            pinned.insert(package.to_owned());
            let exact = needs.split(',').filter(|it| !it.contains('|')).filter_map(|it| it.trim().split_once(" (= "));
            new.extend(exact.map(|(name, _)| name.to_owned()).filter(|name| seen.insert(name.clone())));
        }
    }
    pinned
}

fn owners_of(paths: BTreeSet<BString>) -> HashMap<BString, String> {
    // Given names that no package has, dpkg-query would fail.
    let listed = dpkg_query(&["--search", "/*"], BTreeSet::new());
    let owner = |line: &[u8]| {
        let (packages, path) = line.split_once_str(": ").filter(|(_, path)| paths.contains(path.as_bstr()))?;
        let first = packages.split_str(", ").next()?.to_str().ok().filter(|name| !name.contains(' '))?;
        Some((path.into(), first.to_owned()))
    };
    listed.lines().filter_map(owner).collect()
}

/// Empty on a system of another kind.
fn dpkg_query(options: &[&str], packages: BTreeSet<String>) -> Vec<u8> {
    let tool = toolchain::find_program("dpkg-query", Path::new(""));
    let ask = |tool| ask_tool(Command::new(tool).args(options).args(packages).env("LC_ALL", "C")).ok()?.ok();
    tool.and_then(ask).unwrap_or_default()
}
