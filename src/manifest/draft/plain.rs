//! A project that mutmake builds itself.

use super::files::{entries, folder_of, libraries, literal, name_of, read};
use super::framework::{self, includes};
use super::project::{DEPTH, Project, Source, is_test_path};
use super::{Draft, Table};
use crate::manifest::Framework;
use crate::wording::some_of;
use std::collections::BTreeSet;
use std::path::Path;

pub fn draft(project: &Project, name: &str) -> Draft {
    let (mains, mut sources): (Vec<&Source>, Vec<&Source>) = project.code().partition(|it| it.has_main);
    let is_named_so =
        |it: &&&Source| Path::new(&it.path).file_stem().is_some_and(|stem| stem == "main" || stem == name);
    let main = mains.iter().find(is_named_so).or(mains.first()).copied();
    let (drivers, helpers): (Vec<&Source>, Vec<&Source>) = project.tests().partition(|it| it.has_main);
    let mut suites = Vec::from_iter(project.frameworks().into_iter().map(|it| framework_suite(project, it)));
    let (has_framework, universe, scripts) = (!suites.is_empty(), universe(project), scripts(project));
    // Where nothing tests the program from outside, a test program takes the place of its `main`.
    let is_run = universe.is_some() || scripts.is_some() || drivers.is_empty();
    let main = main.filter(|_| is_run && !has_framework || sources.is_empty());
    sources.extend(main);
    let mut support = Vec::new();
    if !has_framework {
        suites.extend(universe.into_iter().chain(scripts.filter(|_| main.is_some())));
        support = drivers.first().filter(|_| main.is_none()).map_or(Vec::new(), |&it| [&[it], &helpers[..]].concat());
    }
    if !support.is_empty() && suites.is_empty() {
        suites.push(vec![("name", "unit".into()), ("command", vec!["{program}"].into())]);
    }
    let headers = project.sources.iter().filter(|it| it.is_header);
    let mut cflags = BTreeSet::from_iter(headers.clone().map(|it| include_flag(folder_of(&it.path))));
    cflags.extend(project.folder.join("include").is_dir().then(|| include_flag("include")));
    let built = Vec::from_iter(sources.iter().chain(&support).copied().chain(headers));
    let is_left_out = |it: &&&Source| built.iter().all(|own| own.path != it.path);
    let others = mains.iter().chain(drivers.iter().filter(|_| !has_framework)).filter(is_left_out);
    let others = Vec::from_iter(others.map(|it| &it.path));
    let lists = vec![
        ("sources", project.globs(sources.into_iter())),
        ("support", project.globs(support.into_iter())),
        ("cflags", Vec::from_iter(cflags)),
        ("ldflags", libraries(built.iter().map(|it| &it.text))),
    ];
    let remark = format!("A subject is one program. Left out, for subjects of their own: {}", some_of(&others));
    Draft { lists, suites, remark: (!others.is_empty()).then_some(remark), ..Draft::default() }
}

/// The suites that test a program from outside, however it is built.
pub fn outside_suites(project: &Project) -> Vec<Table> {
    universe(project).into_iter().chain(scripts(project)).collect()
}

fn include_flag(folder: &str) -> String {
    format!("-I{}", if folder.is_empty() { "." } else { folder })
}

fn framework_suite(project: &Project, framework: Framework) -> Table {
    let is_in_a_header = project.sources.iter().any(|it| it.is_header && it.framework == Some(framework));
    let is_own = |it: &&Source| it.framework.map_or(!it.has_main || is_in_a_header, |own| own == framework);
    let tests = Vec::from_iter(project.tests().filter(is_own));
    // A project's copy of the framework is in a folder that is otherwise passed over.
    let everything = entries(project.folder, DEPTH, |_| true);
    let copy_of = |end: &str| everything.iter().find(|path| Path::new(path).ends_with(end));
    let included = project.sources.iter().flat_map(|it| includes(&it.text));
    let headers = Vec::from_iter(included.filter(|header| Framework::owning(header.as_bytes()) == Some(framework)));
    let copies = headers.iter().flat_map(|header| framework::implementation(header)).filter_map(|name| copy_of(name));
    let copies = BTreeSet::from_iter(copies);
    let folders =
        headers.iter().filter_map(|header| Some(copy_of(header)?.strip_suffix(header)?.trim_end_matches('/')));
    let folders = folders.chain(copies.iter().filter_map(|path| Some(path.rsplit_once('/')?.0))).map(include_flag);
    let implementation = copies.iter().map(|path| literal(path));
    let lists = [
        ("sources", project.globs(tests.iter().copied()).into_iter().chain(implementation).collect()),
        ("cflags", Vec::from_iter(BTreeSet::from_iter(folders))),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| (key, list.into()));
    framework::suite(framework).into_iter().chain(lists).collect()
}

fn universe(project: &Project) -> Option<Table> {
    let folder = project.folder;
    let is_universe = |path: &&String| name_of(path).split('.').any(|part| part == "universe");
    let universe = project.paths.iter().filter(is_universe).find(|path| folder.join(path).is_file())?;
    let lines = read(folder, universe);
    let redirected = lines.lines().find_map(|line| line.rsplit_once('<')?.1.split_whitespace().next());
    let fits =
        |cwd: &String| folder.join(cwd).is_dir() && redirected.is_none_or(|file| folder.join(cwd).join(file).exists());
    let inputs = Path::new(universe).with_file_name("inputs").display().to_string();
    let cwd = [inputs, String::new(), folder_of(universe).to_owned()].into_iter().find(fits);
    let mut suite: Table = vec![("name", "pool".into()), ("universe", universe.as_str().into())];
    suite.extend(cwd.filter(|cwd| !cwd.is_empty()).map(|cwd| ("cwd", cwd.into())));
    Some(suite)
}

fn scripts(project: &Project) -> Option<Table> {
    let scripts = Vec::from_iter(project.paths.iter().filter(|path| path.ends_with(".sh") && is_test_path(path)));
    let wants_bash =
        |path: &&String| read(project.folder, path).lines().next().is_some_and(|line| line.contains("bash"));
    let shell = if scripts.iter().any(wants_bash) { "bash" } else { "sh" };
    let (command, cases) = (vec![shell, "{case}", "{program}"], Vec::from_iter(scripts.iter().map(|it| literal(it))));
    (!cases.is_empty()).then(|| vec![("name", "scripts".into()), ("command", command.into()), ("cases", cases.into())])
}
