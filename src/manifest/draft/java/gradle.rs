//! What Gradle's scripts say in their usual words. They are programs, and are not run.

use super::{Build, Module, junit};
use crate::manifest::draft::files::{entries, read, regex, within};
use crate::manifest::draft::project::is_set_aside;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

const SCRIPTS: [&str; 4] = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const MODULE_DEPTH: usize = 3;

/// Adds a task to every module, which prints its jars. Those of the project's own modules are left out.
const INIT_SCRIPT: &str = "allprojects { p -> p.plugins.withId('java') { p.tasks.register('printJars') { doLast { \
    ['compileClasspath', 'testCompileClasspath', 'testRuntimeClasspath'].each { p.configurations[it].incoming\
    .artifactView { componentFilter { !(it instanceof ProjectComponentIdentifier) } }.files.each { print it.path + ':' } \
    } } } } }";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)(^|\s)(//.*|/\*(?s:.*?)\*/)"));
static DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    let configurations = r"\w*([iI]mplementation|[aA]pi|[cC]ompile(Only)?|[rR]untime(Only)?)";
    regex(&format!(r#"(?m)(^|[{{;])\s*{configurations}[ (]+(platform[ (]+|group\s*[:=]\s*)?["']?(?<group>[\w.]+)"#))
});

pub fn read_build(folder: &Path) -> Option<Build> {
    SCRIPTS.iter().find(|script| folder.join(script).is_file())?;
    let enter = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir() && !is_set_aside(&name) && !matches!(&*name, "src" | "buildSrc" | "build-logic")
    };
    let folders = [String::new()].into_iter().chain(entries(folder, MODULE_DEPTH, enter));
    let has_java = |it: &Module| folder.join(&it.sources).is_dir() || folder.join(&it.tests).is_dir();
    let modules =
        Vec::from_iter(folders.map(|it| Module::standard(&it)).filter(|it| it.folder.is_empty() || has_java(it)));
    let scripts = modules.iter().flat_map(|it| SCRIPTS.map(|script| read(folder, &within(&it.folder, script))));
    let text = Vec::from_iter(scripts).join("\n");
    let text = COMMENT.replace_all(&text, "$1");
    let is_library = |group: &str| group != "project" && !junit::is_part(group.trim_start_matches("libs."));
    let tool = if folder.join("gradlew").is_file() { "./gradlew" } else { "gradle" };
    let command = format!(
        "f=$(mktemp --suffix=.gradle) && trap 'rm $f' EXIT && echo \"$0\" >$f && {tool} -q --no-configuration-cache -I $f printJars"
    );
    Some(Build {
        modules,
        products: &["build", ".gradle"],
        options: options(&text),
        has_libraries: DEPENDENCY.captures_iter(&text).any(|found| is_library(&found["group"])),
        has_launcher: text.contains("junit-platform-launcher") || text.contains("junit.platform.launcher"),
        classpath_command: vec!["sh".into(), "-c".into(), command, INIT_SCRIPT.into()],
    })
}

fn options(text: &str) -> Vec<(&'static str, String)> {
    let patterns = [
        ("--release", r"\brelease(?:\.set)?[ =(]+(\d+)"),
        ("-source", r#"\bsourceCompatibility[ =('"]+(?:JavaVersion\.VERSION_)?([\d._]+)"#),
        ("-source", r"\bJavaLanguageVersion\.of\((\d+)"),
        ("-target", r#"\btargetCompatibility[ =('"]+(?:JavaVersion\.VERSION_)?([\d._]+)"#),
        ("-encoding", r#"\bencoding[ =(]+['"]([\w-]+)"#),
    ];
    let value = |(option, pattern)| {
        let written = regex(pattern).captures(text)?.get(1)?.as_str();
        Some((option, if option == "-encoding" { written.to_owned() } else { written.replace('_', ".") }))
    };
    let parameters = text.contains("-parameters").then(|| ("-parameters", "true".to_owned()));
    patterns.into_iter().filter_map(value).chain(parameters).collect()
}
