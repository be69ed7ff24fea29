//! Tells from imports which JUnit a project needs, and whether it needs more.

use crate::manifest::draft::files::regex;
use regex::Regex;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

const SYSTEM_JARS: &str = "/usr/share/java";
/// The manifests of these jars name the others that they need.
const JUNIT_4: &[&str] = &["junit4"];
const JUNIT_5: &[&str] =
    &["junit-jupiter-api", "junit-jupiter-params", "junit-jupiter-engine", "junit-platform-launcher"];
const OF_THE_JDK: [&str; 7] = ["java", "javax", "jdk", "sun", "com.sun", "org.w3c", "org.xml"];

static IMPORT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)(?:^|;)\s*import\s+(?:static\s+)?([\w.]+)"));
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^\s*package\s+([\w.]+)\s*;"));

#[derive(Default)]
pub struct Imports {
    names: BTreeSet<String>,
    /// The project's own.
    packages: BTreeSet<String>,
}

/// Of a package or a class, or of a library's group.
pub fn is_part(name: &str) -> bool {
    ["junit", "org.junit", "org.hamcrest", "org.opentest4j"].iter().any(|package| is_in(name, package))
}

pub fn is_used_in(text: &str) -> bool {
    imports(text).any(|name| is_in(name, "junit") || is_in(name, "org.junit"))
}

pub fn package_of(text: &str) -> Option<&str> {
    Some(PACKAGE.captures(text)?.get(1)?.as_str())
}

impl Imports {
    pub fn add(&mut self, text: &str) {
        self.names.extend(imports(text).map(str::to_owned));
        self.packages.extend(package_of(text).map(str::to_owned));
    }

    /// Whether anything comes from neither the JDK, nor JUnit, nor the project.
    pub fn has_libraries(&self) -> bool {
        let known = || self.packages.iter().map(String::as_str).chain(OF_THE_JDK);
        self.names.iter().any(|name| !is_part(name) && !known().any(|package| is_in(name, package)))
    }

    pub fn has_junit_5(&self) -> bool {
        self.names.iter().any(|name| is_junit_5(name))
    }

    /// The system's jars of each version that is imported. Nothing if one is missing.
    pub fn installed_junit(&self) -> Option<Vec<String>> {
        let has_junit_4 = self.names.iter().any(|name| is_part(name) && !is_junit_5(name));
        let versions = [(has_junit_4, JUNIT_4), (self.has_junit_5(), JUNIT_5)].into_iter().filter(|it| it.0);
        let jars = versions.flat_map(|it| it.1).map(|name| format!("{SYSTEM_JARS}/{name}.jar"));
        jars.map(|jar| Path::new(&jar).is_file().then_some(jar)).collect()
    }
}

fn imports(text: &str) -> impl Iterator<Item = &str> {
    IMPORT.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

fn is_junit_5(name: &str) -> bool {
    ["org.junit.jupiter", "org.junit.platform", "org.opentest4j"].iter().any(|package| is_in(name, package))
}

fn is_in(name: &str, package: &str) -> bool {
    name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
