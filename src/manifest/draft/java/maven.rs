//! What a `pom.xml` and those of its modules say. A parent that lies elsewhere is not read.

use super::{Build, Module, junit};
use crate::manifest::draft::files::{read, regex, within};
use crate::paths::normalised;
use regex::{Captures, Regex};
use roxmltree::{Document, Node};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

/// Each of javac's options, its element in the compiler plug-in's configuration, and its property.
const OPTIONS: [(&str, &str, &str); 5] = [
    ("--release", "release", "maven.compiler.release"),
    ("-source", "source", "maven.compiler.source"),
    ("-target", "target", "maven.compiler.target"),
    ("-encoding", "encoding", "project.build.sourceEncoding"),
    ("-parameters", "parameters", "maven.compiler.parameters"),
];
/// Properties may name each other, in a circle too.
const MOST_EXPANSIONS: usize = 4;

static PROPERTY: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{([^}]*)\}"));

#[derive(Default)]
struct Reactor {
    build: Build,
    /// The outermost that is given.
    properties: BTreeMap<String, String>,
    own_artifacts: BTreeSet<String>,
    /// Each as its group and its artifact.
    dependencies: Vec<[String; 2]>,
}

/// One that cannot be parsed stands for the standard layout, with unknown libraries.
pub fn read_build(folder: &Path) -> Option<Build> {
    if !folder.join("pom.xml").is_file() {
        return None;
    }
    let (mut reactor, mut waiting) = (Reactor::default(), vec![String::new()]);
    while let Some(module) = waiting.pop() {
        if reactor.build.modules.iter().any(|it| it.folder == module) {
            continue;
        }
        match Document::parse(&read(folder, &within(&module, "pom.xml"))) {
            Ok(pom) => {
                reactor.add(&module, pom.root_element());
                let inner = texts(pom.root_element(), &["modules", "module"]).into_iter().rev();
                let inner = inner.filter_map(|name| inside(&module, name));
                waiting.extend(inner.filter(|path| folder.join(path).is_dir() && !folder.join(path).is_symlink()));
            }
            Err(_) => {
                reactor.build.modules.push(Module::standard(&module));
                reactor.build.has_libraries = true;
            }
        }
    }
    let Reactor { build, own_artifacts, dependencies, .. } = reactor;
    let is_library = |[group, artifact]: &[String; 2]| !junit::is_part(group) && !own_artifacts.contains(artifact);
    let tool = if folder.join("mvnw").is_file() { "./mvnw" } else { "mvn" };
    // Maven may print colours' codes behind the class path, even in batch mode.
    let command = format!(
        "f=$(mktemp) && trap 'rm $f' EXIT && {tool} -q -B dependency:build-classpath -Dmdep.outputFile=$f >&2 && cat $f"
    );
    // It cannot resolve a module that has not been installed.
    let has_command = build.modules.len() == 1;
    Some(Build {
        products: &["target"],
        has_libraries: build.has_libraries || dependencies.iter().any(is_library),
        has_launcher: dependencies.iter().any(|[_, artifact]| artifact == "junit-platform-launcher"),
        classpath_command: if has_command { vec!["sh".into(), "-c".into(), command] } else { Vec::new() },
        ..build
    })
}

impl Reactor {
    fn add(&mut self, folder: &str, project: Node) {
        for property in elements(project, &["properties"]).iter().flat_map(Node::children).filter(Node::is_element) {
            let value = property.text().unwrap_or_default().trim();
            self.properties.entry(property.tag_name().name().to_owned()).or_insert_with(|| value.to_owned());
        }
        self.own_artifacts.extend(texts(project, &["artifactId"]).into_iter().map(str::to_owned));
        for dependency in elements(project, &["dependencies", "dependency"]) {
            self.dependencies.push(["groupId", "artifactId"].map(|name| texts(dependency, &[name]).concat()));
        }
        let plugins = [&["build", "plugins", "plugin"][..], &["build", "pluginManagement", "plugins", "plugin"]];
        let mut plugins = plugins.into_iter().flat_map(|path| elements(project, path));
        let compiler = plugins.find(|&plugin| texts(plugin, &["artifactId"]) == ["maven-compiler-plugin"]);
        for (option, element, property) in OPTIONS {
            let configured = compiler.and_then(|plugin| texts(plugin, &["configuration", element]).pop());
            let value = configured.or(self.properties.get(property).map(String::as_str)).map(|it| self.expanded(it));
            self.build.options.extend(value.map(|value| (option, value)));
        }
        let given = |name| {
            let path = self.expanded(texts(project, &["build", name]).pop()?);
            inside(folder, path.trim_start_matches("${project.basedir}/").trim_start_matches("${basedir}/"))
        };
        let standard = Module::standard(folder);
        let sources = given("sourceDirectory").unwrap_or(standard.sources);
        let tests = given("testSourceDirectory").unwrap_or(standard.tests);
        self.build.modules.push(Module { sources, tests, ..standard });
    }

    /// A property that is not known stays as it is written.
    fn expanded(&self, text: &str) -> String {
        let value = |found: &Captures| self.properties.get(&found[1]).map_or(&found[0], String::as_str).to_owned();
        (0..MOST_EXPANSIONS).fold(text.to_owned(), |text, _| PROPERTY.replace(&text, value).into_owned())
    }
}

/// A module's path from the project's folder, unless it leaves that.
fn inside(module: &str, path: &str) -> Option<String> {
    let whole = normalised(within(module, path).as_bytes()).to_string();
    (!path.starts_with('/') && !whole.starts_with("..")).then_some(whole)
}

fn elements<'d, 'i>(from: Node<'d, 'i>, path: &[&str]) -> Vec<Node<'d, 'i>> {
    path.iter().fold(vec![from], |found, name| {
        found.iter().flat_map(Node::children).filter(|it| it.tag_name().name() == *name).collect()
    })
}

fn texts<'d>(from: Node<'d, '_>, path: &[&str]) -> Vec<&'d str> {
    elements(from, path).iter().filter_map(Node::text).map(str::trim).collect()
}
