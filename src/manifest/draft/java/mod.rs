//! A project in Java: one of Maven or Gradle, or a plain folder of sources.

mod gradle;
mod junit;
mod maven;
mod plain;

pub use plain::draft as plain_draft;

use super::files::{entries, literal, name_of, read, within};
use super::{Draft, framework};
use crate::manifest::Framework;
use crate::model::is_java;
use junit::Imports;
use std::path::Path;

/// Packages nest deeper than C's folders do.
const DEPTH: usize = 32;

/// What a project's build files say.
#[derive(Default)]
struct Build {
    modules: Vec<Module>,
    /// The folders that the tool writes, within each module.
    products: &'static [&'static str],
    /// As the build file has them: each of javac's options, and its value.
    options: Vec<(&'static str, String)>,
    /// Whether it depends on more than JUnit and its own modules.
    has_libraries: bool,
    /// Whether its class path holds what starts JUnit 5, which the tools otherwise bring themselves.
    has_launcher: bool,
    /// Empty if the tool cannot print the class path.
    classpath_command: Vec<String>,
}

/// All its paths start at the project's folder.
struct Module {
    folder: String,
    sources: String,
    tests: String,
}

impl Module {
    fn standard(folder: &str) -> Module {
        let [sources, tests] = ["src/main/java", "src/test/java"].map(|path| within(folder, path));
        Module { folder: folder.to_owned(), sources, tests }
    }
}

/// Nothing unless Maven or Gradle builds Java here. All modules make one subject, with a suite for each.
pub fn built_draft(folder: &Path) -> Option<Draft> {
    let has_code = |build: &Build| build.modules.iter().any(|it| !globs(folder, &it.sources).is_empty());
    let build = maven::read_build(folder).filter(has_code).or_else(|| gradle::read_build(folder).filter(has_code))?;
    let (mut imports, mut suites) = (Imports::default(), Vec::new());
    for module in &build.modules {
        let texts = |root| Vec::from_iter(java_files(folder, root).iter().map(|file| read(folder, file)));
        let tests = texts(&module.tests);
        texts(&module.sources).iter().chain(&tests).for_each(|text| imports.add(text));
        if tests.iter().any(|text| junit::is_used_in(text)) {
            let mut suite = framework::suite(Framework::Junit);
            suite.push(("sources", globs(folder, &module.tests).into()));
            if !module.folder.is_empty() {
                suite[0].1 = module.folder.replace('/', "-").into();
                suite.push(("cwd", module.folder.as_str().into()));
            }
            suites.push(suite);
        }
    }
    let in_modules = |paths: &'static [&str]| {
        build.modules.iter().flat_map(move |module| paths.iter().map(|path| within(&module.folder, path)))
    };
    let resources = in_modules(&["src/test/resources", "src/main/resources"]).filter(|it| folder.join(it).is_dir());
    let (jars, classpath_command, remark) = libraries(&build, &imports);
    let products = in_modules(build.products).map(|path| format!("!{}", literal(&path)));
    let lists = vec![
        ("sources", build.modules.iter().flat_map(|module| globs(folder, &module.sources)).collect()),
        ("cflags", flags(&build.options)),
        ("classpath", resources.chain(jars).collect()),
        ("classpath_command", classpath_command),
        ("inputs", ["**".to_owned()].into_iter().chain(products).collect()),
    ];
    Some(Draft { lists, suites, remark: remark.map(str::to_owned), is_java: true, ..Draft::default() })
}

/// The system's jars, the command that names the others, and what the user should know of them.
fn libraries(build: &Build, imports: &Imports) -> (Vec<String>, Vec<String>, Option<&'static str>) {
    let (jars, command) = (imports.installed_junit(), build.classpath_command.clone());
    let lacks_launcher = imports.has_junit_5() && !build.has_launcher;
    match jars {
        Some(jars) if !build.has_libraries && !imports.has_libraries() => (jars, Vec::new(), None),
        _ if command.is_empty() => {
            (jars.unwrap_or_default(), command, Some("Add the jars of the project's libraries to `classpath`."))
        }
        Some(jars) if lacks_launcher => {
            let remark = "For the project's own JUnit, let it depend on junit-platform-launcher, and drop these jars.";
            (jars, command, Some(remark))
        }
        None if lacks_launcher => {
            (Vec::new(), command, Some("Let the tests depend on junit-platform-launcher and junit-jupiter-engine."))
        }
        _ => (Vec::new(), command, Some("To save the command's time on every run, put its jars in `classpath`.")),
    }
}

/// Newer JDKs refuse levels before 8, and javac refuses `--release` with `-source`.
fn flags(options: &[(&str, String)]) -> Vec<String> {
    let value = |name: &str| options.iter().find(|(option, _)| *option == name).map(|(_, value)| value.as_str());
    let level = |name| {
        let number = value(name)?.trim_start_matches("1.").parse::<u32>().ok().filter(|&level| level >= 8)?;
        Some(vec![name.to_owned(), number.to_string()])
    };
    let levels =
        level("--release").or_else(|| Some([level("-source")?, level("-target").unwrap_or_default()].concat()));
    let is_a_name = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let encoding = value("-encoding").filter(is_a_name).map(|it| vec!["-encoding".to_owned(), it.to_owned()]);
    let parameters = value("-parameters").filter(|&it| it == "true").map(|_| vec!["-parameters".to_owned()]);
    [levels, encoding, parameters].into_iter().flatten().flatten().collect()
}

/// Below `root`, and from `folder`.
fn java_files(folder: &Path, root: &str) -> Vec<String> {
    let paths = entries(&folder.join(root), DEPTH, |_| true);
    paths.iter().filter(|path| is_java(path.as_bytes())).map(|path| within(root, path)).collect()
}

/// Everything runs on the class path, where a module's declaration has no place.
fn is_module_info(path: &str) -> bool {
    name_of(path) == "module-info.java"
}

/// Of all the classes below `root`. Empty if there are none.
fn globs(folder: &Path, root: &str) -> Vec<String> {
    let (left_out, classes): (Vec<String>, _) = java_files(folder, root).into_iter().partition(|it| is_module_info(it));
    let globs = [within(&literal(root), "**/*.java")].into_iter();
    globs.chain(left_out.iter().map(|path| format!("!{}", literal(path)))).filter(|_| !classes.is_empty()).collect()
}
