//! Drafts a manifest from what a folder holds.

mod cmake;
mod files;
mod framework;
mod java;
mod make;
mod plain;
mod project;
mod sir;

use crate::error::{Error, Result};
use crate::wording::printable;
use files::entries;
use project::Project;
use sir::is_sir;
use std::path::Path;

/// Keys in order, with their values.
type Table = Vec<(&'static str, toml::Value)>;

const LINE_WIDTH: usize = 120;

#[derive(Default)]
struct Draft {
    name: String,
    dir: Option<String>,
    /// The commands of the project's own build.
    build: Vec<Vec<String>>,
    /// The subject's other keys, in order.
    lists: Vec<(&'static str, Vec<String>)>,
    suites: Vec<Table>,
    /// What the user should know, for a comment.
    remark: Option<String>,
    is_java: bool,
}

/// The manifest's text, and whether any tests were found.
pub fn draft(folder: &Path) -> Result<(String, bool)> {
    let own_name = folder.canonicalize().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let own_name = subject_name(&own_name.unwrap_or_default());
    let children = entries(folder, 1, |_| true).into_iter().filter(|child| is_sir(&folder.join(child)));
    let in_child =
        |child: String| Draft { dir: Some(child.clone()), ..sir::draft(&folder.join(&child), subject_name(&child)) };
    let mut drafts: Vec<Draft> =
        if is_sir(folder) { vec![sir::draft(folder, own_name.clone())] } else { children.map(in_child).collect() };
    if drafts.is_empty() {
        drafts.push(ordinary(folder, own_name)?);
    }
    let text = drafts.iter().fold("version = 1\n".to_owned(), |text, draft| text + &draft.to_toml());
    Ok((text, drafts.iter().all(|draft| !draft.suites.is_empty())))
}

/// The project's own build is used where it is known how to run the tests that it makes.
fn ordinary(folder: &Path, name: String) -> Result<Draft> {
    if let Some(draft) = java::built_draft(folder) {
        return Ok(Draft { name, ..draft });
    }
    let project = Project::read(folder);
    if project.code().next().is_none() {
        let problem = "there are no C sources here, nor any of C++ or Java; run `mutmake init` in the project's folder";
        let draft = java::plain_draft(&project).ok_or_else(|| Error::Input(problem.to_owned()))?;
        return Ok(Draft { name, ..draft });
    }
    let own = cmake::draft(&project).or_else(|| make::draft(&project));
    let draft = own.unwrap_or_else(|| plain::draft(&project, &name));
    Ok(Draft { name, ..draft })
}

fn subject_name(folder: &str) -> String {
    let name: String = folder.chars().take(50).map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect();
    match name.trim_matches('-') {
        "" | "tables" | "figures" => "program".to_owned(),
        name => name.to_owned(),
    }
}

impl Draft {
    /// For a project's own build. With `keeps_mains`, tests may run its programs.
    fn built_by(build: Vec<Vec<String>>, project: &Project, keeps_mains: bool, suites: Vec<Table>) -> Draft {
        let is_library = |file: &&project::Source| !file.has_main;
        let keeps_mains = keeps_mains || !project.code().any(|file| is_library(&file));
        let sources = project.globs(project.code().filter(|file| keeps_mains || is_library(file)));
        Draft { build, lists: vec![("sources", sources), ("inputs", project.inputs())], suites, ..Draft::default() }
    }

    fn to_toml(&self) -> String {
        let mut subject: Table = vec![("name", self.name.as_str().into())];
        subject.extend(self.dir.as_deref().map(|dir| ("dir", dir.into())));
        let lists = self.lists.iter().filter(|(_, list)| !list.is_empty());
        subject.extend(lists.map(|(key, list)| (*key, list.clone().into())));
        let lines = |table: &Table| table.iter().map(|(key, value)| assignment(key, value)).collect::<String>();
        let mut text = format!("\n[[subject]]\n{}", lines(&subject));
        let commands = Vec::from_iter(self.build.iter().map(|words| toml::Value::from(words.clone()).to_string()));
        match &commands[..] {
            [] => {}
            [only] => text += &format!("build = {only}\n"),
            _ => text += &format!("build = [\n    {},\n]\n", commands.join(",\n    ")),
        }
        text.extend(self.remark.iter().map(|remark| format!("# {}\n", printable(remark).replace('\n', " "))));
        text.extend(self.suites.iter().map(|suite| format!("\n[[subject.tests]]\n{}", lines(suite))));
        let examples = if self.is_java { include_str!("java/no-tests.toml") } else { include_str!("no-tests.toml") };
        text + if self.suites.is_empty() { examples } else { "" }
    }
}

/// A long list gets a line for each item.
fn assignment(key: &str, value: &toml::Value) -> String {
    let line = format!("{key} = {value}\n");
    match value.as_array().filter(|_| line.len() > LINE_WIDTH) {
        Some(items) => format!("{key} = [\n{}]\n", String::from_iter(items.iter().map(|it| format!("    {it},\n")))),
        None => line,
    }
}
