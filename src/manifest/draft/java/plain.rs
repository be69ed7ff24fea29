//! A folder of Java that no tool builds.

use super::junit::{self, Imports};
use super::{is_module_info, java_files};
use crate::manifest::Framework;
use crate::manifest::draft::files::{folder_of, literal, name_of, read, regex, within};
use crate::manifest::draft::plain::outside_suites;
use crate::manifest::draft::project::{Project, is_set_aside, is_test_path};
use crate::manifest::draft::{Draft, Table, framework};
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

static MAIN: LazyLock<Regex> = LazyLock::new(|| regex(r"\bstatic\s+(\w+\s+)*void\s+main\s*\("));

struct Source {
    path: String,
    text: String,
    is_test: bool,
    has_main: bool,
}

/// Nothing if there is no Java to mutate.
pub fn draft(project: &Project) -> Option<Draft> {
    let paths = java_files(project.folder, "");
    let sources = paths.iter().filter(|path| !is_module_info(path)).map(|path| Source::read(project, path));
    let sources = Vec::from_iter(sources.filter(|it| !it.root().split('/').any(is_set_aside)));
    let (tests, code): (Vec<&Source>, Vec<&Source>) = sources.iter().partition(|it| it.is_test);
    code.first()?;
    let globs = |some: &[&Source]| covering("", &some.iter().map(|it| it.path.as_str()).collect(), &paths);
    let mut imports = Imports::default();
    sources.iter().for_each(|it| imports.add(&it.text));

    let (mut suites, mut support) = (Vec::new(), Vec::new());
    if tests.iter().any(|it| junit::is_used_in(&it.text)) {
        suites.push([framework::suite(Framework::Junit), vec![("sources", globs(&tests).into())]].concat());
    } else {
        let mains = Vec::from_iter(code.iter().filter(|it| it.has_main));
        let main = mains.iter().find(|it| name_of(&it.path) == "Main.java").or(mains.first());
        let running = |suite: Table, main: &Source| [suite, vec![("main", main.class().into())]].concat();
        suites.extend(outside_suites(project).into_iter().filter_map(|suite| Some(running(suite, main?))));
        for driver in tests.iter().filter(|it| it.has_main) {
            suites.push(running(vec![("name", driver.class().into()), ("command", vec!["{program}"].into())], driver));
            support = globs(&tests);
        }
    }
    let own_jars = Vec::from_iter(project.paths.iter().filter(|path| path.ends_with(".jar") && path.contains("lib")));
    let has_own_junit = own_jars.iter().any(|path| name_of(path).starts_with("junit"));
    let junit = if has_own_junit { Some(Vec::new()) } else { imports.installed_junit() };
    let is_incomplete = junit.is_none() || imports.has_libraries() && own_jars.is_empty();
    let folders = BTreeSet::from_iter(own_jars.iter().map(|path| within(folder_of(path), "*.jar")));
    let classpath = folders.into_iter().chain(junit.unwrap_or_default()).collect();
    Some(Draft {
        lists: vec![("sources", globs(&code)), ("support", support), ("classpath", classpath)],
        suites,
        remark: is_incomplete.then(|| "Add the jars of the project's libraries to `classpath`.".to_owned()),
        is_java: true,
        ..Draft::default()
    })
}

/// Few globs that match just the wanted files below a folder.
fn covering(folder: &str, wanted: &BTreeSet<&str>, all: &[String]) -> Vec<String> {
    let prefix = within(folder, "");
    let below = Vec::from_iter(all.iter().map(String::as_str).filter(|path| path.starts_with(&prefix)));
    let (here, deeper): (Vec<&str>, Vec<&str>) = below.iter().partition(|path| folder_of(path) == folder);
    let are_wanted = |paths: &[&str]| !paths.is_empty() && paths.iter().all(|path| wanted.contains(path));
    if are_wanted(&below) {
        return vec![literal(&prefix) + "**/*.java"];
    }
    let mut globs = match are_wanted(&here) {
        true => vec![literal(&prefix) + "*.java"],
        false => here.iter().filter(|path| wanted.contains(*path)).map(|path| literal(path)).collect(),
    };
    let folders = BTreeSet::from_iter(deeper.iter().filter_map(|path| path[prefix.len()..].split('/').next()));
    globs.extend(folders.into_iter().flat_map(|name| covering(&within(folder, name), wanted, all)));
    globs
}

impl Source {
    fn read(project: &Project, path: &str) -> Source {
        let text = read(project.folder, path);
        let has_main = MAIN.is_match(&text);
        let source = Source { path: path.to_owned(), text, is_test: false, has_main };
        let is_test = junit::is_used_in(&source.text) || is_test_path(if has_main { path } else { source.root() });
        Source { is_test, ..source }
    }

    /// Its folder without those of its package, whose names say nothing: `com/example` holds no examples.
    fn root(&self) -> &str {
        let package = junit::package_of(&self.text).unwrap_or_default().replace('.', "/");
        folder_of(&self.path).strip_suffix(&package).unwrap_or(folder_of(&self.path))
    }

    fn class(&self) -> String {
        let name = name_of(&self.path).trim_end_matches(".java");
        junit::package_of(&self.text).map_or_else(|| name.to_owned(), |package| format!("{package}.{name}"))
    }
}
