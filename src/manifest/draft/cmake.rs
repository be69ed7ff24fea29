//! A project that CMake builds.

use super::files::{folder_of, name_of, read, regex};
use super::project::Project;
use super::{Draft, Table, framework, plain};
use crate::manifest::Framework;
use std::collections::BTreeSet;
use std::path::Path;

const LISTS: &str = "CMakeLists.txt";
const BUILD_FOLDER: &str = "mutmake-build";
const SYSTEMS_GOOGLETEST: &str = "/usr/src/googletest";

/// Nothing unless it has tests of a framework or of CTest, or just one program.
pub fn draft(project: &Project) -> Option<Draft> {
    let is_script = |path: &&String| name_of(path) == LISTS || path.ends_with(".cmake");
    let scripts: String = project.paths.iter().filter(is_script).map(|path| script(project, path)).collect();
    let has = |pattern: &str| regex(pattern).is_match(&scripts);
    let frameworks = project.frameworks();
    let suites = match frameworks.is_empty() {
        _ if !project.folder.join(LISTS).is_file() => return None,
        false => frameworks.iter().map(|&framework| suite(project, framework)).collect(),
        true if has(r"(?i)\badd_test\s*\(") => {
            vec![[framework::suite(Framework::Ctest), vec![("cwd", BUILD_FOLDER.into())]].concat()]
        }
        true => project.has_one_program().then(|| plain::outside_suites(project))?,
    };
    let mut configure = ["cmake", "-S", ".", "-B", BUILD_FOLDER].map(String::from).to_vec();
    configure.extend(switches_of_tests(&scripts));
    if has(r"(?i)FetchContent_Declare\s*\(\s*googletest\b") && Path::new(SYSTEMS_GOOGLETEST).is_dir() {
        configure.push(format!("-DFETCHCONTENT_SOURCE_DIR_GOOGLETEST={SYSTEMS_GOOGLETEST}"));
    }
    let build = vec![configure, ["cmake", "--build", BUILD_FOLDER, "-j4"].map(String::from).to_vec()];
    let remark = "A build cannot download: give FetchContent a copy with -DFETCHCONTENT_SOURCE_DIR_<NAME>=<folder>.";
    let remark = has(r"(?i)\bFetchContent_Declare\b").then(|| remark.to_owned());
    Some(Draft { remark, ..Draft::built_by(build, project, frameworks.is_empty(), suites) })
}

/// Without its comments.
fn script(project: &Project, path: &str) -> String {
    read(project.folder, path).lines().flat_map(|line| [line.split('#').next().unwrap_or_default(), "\n"]).collect()
}

/// For the options that leave the tests out unless they are set.
fn switches_of_tests(scripts: &str) -> BTreeSet<String> {
    let option = regex(r#"(?i)\boption\s*\(\s*(\w+)\s*(?:"[^"]*")?\s*(\w*)\s*\)"#);
    let name = regex(r"(?i)^(\w+_)?(BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?$|^([a-z\d]+_)?(UNIT_?)?TEST(S|ING)?$");
    let is_off = |default: &str| ["", "OFF", "NO", "FALSE", "0"].contains(&default.to_uppercase().as_str());
    let is_for_tests =
        |it: &str| name.is_match(it) && !["NO_", "SKIP_", "DISABLE_"].iter().any(|no| it.starts_with(no));
    let options = option.captures_iter(scripts).filter(|found| is_for_tests(&found[1]) && is_off(&found[2]));
    options.map(|found| format!("-D{}=ON", &found[1])).collect()
}

/// Its tests run where CTest would run them, as far as the script beside them tells.
fn suite(project: &Project, framework: Framework) -> Table {
    let first = project.sources.iter().find(|it| it.is_test && it.framework == Some(framework));
    let above = Path::new(first.map_or("", |it| folder_of(&it.path))).ancestors();
    let owner = above.filter_map(Path::to_str).find(|it| project.folder.join(it).join(LISTS).is_file()).unwrap_or("");
    let own = script(project, Path::new(owner).join(LISTS).to_str().unwrap_or(LISTS));
    let named = own.split_once("WORKING_DIRECTORY").and_then(|(_, rest)| rest.split_whitespace().next());
    let cwd = match named {
        Some(folder) if folder.contains("CURRENT_SOURCE_DIR") || folder.contains("CURRENT_LIST_DIR") => {
            owner.to_owned()
        }
        Some(folder) if folder.contains("SOURCE_DIR") => String::new(),
        _ => format!("{BUILD_FOLDER}/{owner}").trim_end_matches('/').to_owned(),
    };
    framework::suite(framework).into_iter().chain((!cwd.is_empty()).then(|| ("cwd", cwd.into()))).collect()
}
