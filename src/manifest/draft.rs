//! Drafts a manifest from what a folder holds.

use super::files::is_header;
use crate::error::{Error, Result};
use crate::wording::{printable, some_of};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

const NOT_SOURCES: [&str; 11] = [
    "fuzz",
    "fuzzing",
    "build",
    "results",
    "target",
    "CMakeFiles",
    "third_party",
    "vendor",
    "examples",
    "versions",
    "faults",
];
const SIR_SOURCES: &str = "source.alt/source.orig";
const SIR_UNIVERSE: &str = "testplans.alt/universe";
const SIR_VERSIONS: &str = "versions.alt/versions.orig";

#[derive(Default)]
struct Draft {
    name: String,
    dir: Option<String>,
    /// The subject's keys that hold lists, in order.
    lists: Vec<(&'static str, Vec<String>)>,
    /// Each suite's keys, with their values as TOML.
    suites: Vec<Vec<(&'static str, toml::Value)>>,
    /// Files with a `main` of their own, which this subject leaves out.
    other_programs: Vec<String>,
}

/// The manifest's text, and whether any tests were found.
pub fn draft(folder: &Path) -> Result<(String, bool)> {
    let own_name = folder.canonicalize().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let own_name = subject_name(&own_name.unwrap_or_default());
    let children = entries(folder, 1, |_| true).into_iter().filter(|child| is_sir(&folder.join(child)));
    let in_child =
        |child: String| Draft { dir: Some(child.clone()), ..sir(&folder.join(&child), subject_name(&child)) };
    let mut drafts: Vec<Draft> =
        if is_sir(folder) { vec![sir(folder, own_name.clone())] } else { children.map(in_child).collect() };
    if drafts.is_empty() {
        drafts.push(ordinary(folder, own_name)?);
    }
    let text = drafts.iter().fold("version = 1\n".to_owned(), |text, draft| text + &draft.to_toml());
    Ok((text, drafts.iter().all(|draft| !draft.suites.is_empty())))
}

fn subject_name(folder: &str) -> String {
    let name: String = folder.chars().take(50).map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect();
    match name.trim_matches('-') {
        "" | "tables" | "figures" => "program".to_owned(),
        name => name.to_owned(),
    }
}

/// The paths below a folder, from it and sorted, without hidden ones.
fn entries(folder: &Path, depth: usize, enter: impl Fn(&DirEntry) -> bool) -> Vec<String> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let visible =
        walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".") && enter(entry)).flatten();
    visible.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned())).collect()
}

fn read(folder: &Path, file: &str) -> String {
    crate::text::decode(&fs::read(folder.join(file)).unwrap_or_default())
}

fn libraries(folder: &Path, files: &[String]) -> Vec<String> {
    let texts: Vec<String> = files.iter().map(|file| read(folder, file)).collect();
    let needed = [("math.h>", "-lm"), ("pthread.h>", "-pthread")]
        .into_iter()
        .filter(|(header, _)| texts.iter().any(|text| text.contains(header)));
    needed.map(|(_, flag)| flag.to_owned()).collect()
}

/// The layout of the Software-artifact Infrastructure Repository.
fn is_sir(folder: &Path) -> bool {
    folder.join("source.alt").is_dir() && folder.join(SIR_UNIVERSE).is_file()
}

fn sir(folder: &Path, name: String) -> Draft {
    let existing = |paths: [&'static str; 2]| paths.into_iter().find(|path| folder.join(path).is_dir());
    let sources = existing([SIR_SOURCES, "source.alt"]).unwrap_or(SIR_SOURCES);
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
        existing([SIR_VERSIONS, "versions.alt"]).filter(has_versions).map(|versions| format!("{versions}/v[0-9]*"));
    let cwd = folder.join("inputs").is_dir().then(|| "inputs".to_owned());
    let mut suite = vec![("name", "universe".into()), ("universe", SIR_UNIVERSE.into())];
    suite.extend(cwd.clone().map(|cwd| ("cwd", cwd.into())));
    let lists = vec![
        ("sources", vec![format!("{sources}/*.c")]),
        ("ldflags", libraries(folder, &files)),
        ("faults", faults.into_iter().collect()),
        ("inputs", [sources.to_owned()].into_iter().chain(cwd).collect()),
    ];
    Draft { name, dir: None, lists, suites: vec![suite], other_programs: Vec::new() }
}

fn ordinary(folder: &Path, name: String) -> Result<Draft> {
    let all = entries(folder, 6, |entry| {
        !(entry.file_type().is_dir() && NOT_SOURCES.iter().any(|name| entry.file_name() == *name))
    });
    let is_test = |path: &&String| path.split(['/', '_', '-', '.']).any(|word| matches!(word, "test" | "tests"));
    let (tests, code): (Vec<&String>, Vec<&String>) = all.iter().filter(|path| path.ends_with(".c")).partition(is_test);
    let defines_main = |path: &&String| has_main(&read(folder, path));
    let (mains, mut sources): (Vec<&String>, Vec<&String>) = code.into_iter().partition(defines_main);
    let is_named_so =
        |path: &&&String| Path::new(path).file_stem().is_some_and(|stem| stem == "main" || *stem == *name);
    let main = mains.iter().find(is_named_so).or(mains.first()).copied();
    let is_script = |path: &&String| path.ends_with(".sh");
    let runs_main =
        all.iter().any(|path| is_universe(folder, path)) || all.iter().filter(is_test).any(|path| is_script(&path));
    let (drivers, helpers): (Vec<&String>, Vec<&String>) = tests.into_iter().partition(defines_main);
    // Where nothing tests the program from outside, a test program takes the place of its `main`.
    let main = main.filter(|_| runs_main || drivers.is_empty() || sources.is_empty());
    sources.extend(main);
    sources.sort();
    if sources.is_empty() {
        return Err(Error::Input("there are no C sources here; run `mutmake init` in the project's folder".to_owned()));
    }
    let mut suites = Vec::new();
    if let Some(universe) = all.iter().find(|path| is_universe(folder, path)) {
        let inputs = Path::new(universe).with_file_name("inputs").display().to_string();
        let redirected = read(folder, universe)
            .lines()
            .find_map(|line| Some(line.rsplit_once('<')?.1.split_whitespace().next()?.to_owned()));
        let beside = Path::new(universe).parent().unwrap_or(Path::new("")).display().to_string();
        let fits = |cwd: &String| {
            folder.join(cwd).is_dir() && redirected.as_ref().is_none_or(|file| folder.join(cwd).join(file).exists())
        };
        let cwd = [inputs, String::new(), beside].into_iter().find(fits).filter(|cwd| !cwd.is_empty());
        suites.push(
            [("name", "pool".into()), ("universe", universe.as_str().into())]
                .into_iter()
                .chain(cwd.map(|cwd| ("cwd", cwd.into())))
                .collect(),
        );
    }
    let scripts: BTreeSet<String> = all.iter().filter(is_test).filter(is_script).map(|path| literal(path)).collect();
    if !scripts.is_empty() && main.is_some() {
        let wants_bash = |path: &String| read(folder, path).lines().next().is_some_and(|line| line.contains("bash"));
        let shell = if all.iter().filter(is_test).filter(is_script).any(wants_bash) { "bash" } else { "sh" };
        suites.push(vec![
            ("name", "scripts".into()),
            ("command", vec![shell, "{case}", "{program}"].into()),
            ("cases", Vec::from_iter(scripts).into()),
        ]);
    }
    let support: Vec<&String> =
        drivers.first().filter(|_| main.is_none()).map_or_else(Vec::new, |driver| [&[*driver], &helpers[..]].concat());
    if !support.is_empty() && suites.is_empty() {
        suites.push(vec![("name", "unit".into()), ("command", vec!["{program}"].into())]);
    }
    let headers: Vec<String> = all.iter().filter(|path| path.ends_with(".h")).cloned().collect();
    let include: BTreeSet<String> =
        headers.iter().map(|path| format!("-I{}", path.rsplit_once('/').map_or(".", |(folder, _)| folder))).collect();
    let top_include = folder.join("include").is_dir().then(|| "-Iinclude".to_owned());
    let built: Vec<String> = sources.iter().chain(&support).map(|path| path.to_string()).chain(headers).collect();
    let lists = vec![
        ("sources", sources.iter().map(|path| literal(path)).collect()),
        ("support", support.iter().map(|path| literal(path)).collect()),
        ("cflags", include.into_iter().chain(top_include).collect::<BTreeSet<_>>().into_iter().collect()),
        ("ldflags", libraries(folder, &built)),
    ];
    let others = mains.iter().chain(&drivers).filter(|path| !built.contains(path));
    Ok(Draft { name, dir: None, lists, suites, other_programs: others.map(|path| path.to_string()).collect() })
}

fn is_universe(folder: &Path, path: &str) -> bool {
    folder.join(path).is_file()
        && path.rsplit('/').next().is_some_and(|name| name.split('.').any(|part| part == "universe"))
}

/// A glob that matches just this path.
fn literal(path: &str) -> String {
    let glob = globset::escape(path);
    if glob.starts_with('!') { format!("./{glob}") } else { glob }
}

/// Whether `main` is followed by its parameters somewhere, other than in a call or a comment's prose.
fn has_main(text: &str) -> bool {
    let defines = |line: &str| {
        let (before, after) = line.split_once("main")?;
        Some(matches!(before.trim(), "" | "int" | "void") && after.trim_start().starts_with('('))
    };
    text.trim_start_matches('\u{feff}').lines().any(|line| defines(line) == Some(true))
}

impl Draft {
    fn to_toml(&self) -> String {
        let mut text = format!("\n[[subject]]\nname = {}\n", toml::Value::from(self.name.as_str()));
        let dir = self.dir.iter().map(|dir| ("dir", toml::Value::from(dir.as_str())));
        for (key, value) in dir.chain(
            self.lists.iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| (*key, list.clone().into())),
        ) {
            let _ = writeln!(text, "{key} = {value}");
        }
        if !self.other_programs.is_empty() {
            let others = printable(&some_of(&self.other_programs)).replace('\n', " ");
            let _ = writeln!(text, "# A subject is one program. Left out, for subjects of their own: {others}");
        }
        for suite in &self.suites {
            text.push_str("\n[[subject.tests]]\n");
            suite.iter().for_each(|(key, value)| text.push_str(&format!("{key} = {value}\n")));
        }
        if self.suites.is_empty() {
            text.push_str(include_str!("no-tests.toml"));
        }
        text
    }
}
