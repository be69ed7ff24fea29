//! What an installed mutmake needs: its package, its manual page and its library.

use crate::project::{Project, Ran, repository};
use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_package_has_every_file_that_the_binary_embeds() {
    let mut cargo = Command::new(env!("CARGO"));
    let listed = Ran::of(
        cargo.args(["package", "--list", "--offline", "--allow-dirty"]).current_dir(repository()).output().unwrap(),
    );
    let packaged = BTreeSet::from_iter(listed.exits(0).stdout.lines().map(|path| repository().join(path)));
    let sources = walkdir::WalkDir::new(repository().join("src")).into_iter().flatten().map(|it| it.into_path());
    let embedding = Regex::new(r#"include_(?:str|bytes)!\("([^"]+)""#).unwrap();
    for source in sources.filter(|path| path.is_file()) {
        assert!(packaged.contains(&source), "{}", source.display());
        for found in embedding.captures_iter(&fs::read_to_string(&source).unwrap()) {
            let embedded = source.with_file_name(&found[1]).canonicalize().unwrap();
            assert!(packaged.contains(&embedded), "{}", embedded.display());
        }
    }
}

#[test]
fn the_manual_page_and_the_docs_have_every_command_and_option() {
    let project = Project::empty();
    project.write("mutmake.1", project.mutmake(&["man"]).exits(0).stdout);
    let mut groff = Command::new("groff");
    let page = Ran::of(
        groff.args(["-man", "-Tascii", "-P-cbou", "-ww", "-rHY=0"]).arg(project.path("mutmake.1")).output().unwrap(),
    );
    assert_eq!(page.stderr, "");
    let docs =
        fs::read_dir(repository().join("docs")).unwrap().flatten().filter_map(|it| fs::read_to_string(it.path()).ok());
    let (docs, help) = (String::from_iter(docs), project.mutmake(&["--help"]).stdout);
    let commands = Regex::new(r"(?m)^  ([a-z][a-z-]+)  ").unwrap();
    let commands = Vec::from_iter(commands.captures_iter(&help).map(|it| it[1].to_owned()).filter(|it| it != "help"));
    let options = Regex::new(r"(?m)^ +(?:-., )?(--[a-z-]+)").unwrap();
    assert!(commands.len() > 15);
    for command in commands {
        assert!(
            page.stdout.contains(&format!("mutmake {command}")) && docs.contains(&format!("`{command}")),
            "{command}"
        );
        let help = project.mutmake(&[&command, "--help"]).stdout;
        for option in options.captures_iter(&help).filter(|it| &it[1] != "--help") {
            assert!(page.stdout.contains(&option[1]) && docs.contains(&option[1]), "{command} {}", &option[1]);
        }
    }
}

#[test]
fn the_librarys_example_runs_a_study_and_reads_its_matrix() {
    let example = Path::new(env!("CARGO_BIN_EXE_mutmake")).with_file_name("examples/sole_killers");
    assert!(example.exists(), "`cargo test` without `--test` builds the examples");
    let project = Project::fixture("grader");
    let run = || Ran::of(Command::new(&example).current_dir(&project.dir).output().unwrap());
    let ran = run().exits(0).says(&["105 of 105 cells computed"]);
    let only_killer = |row: &crate::project::Record| {
        let killers = Vec::from_iter(row.iter().filter(|(_, cell)| *cell == "1").map(|(id, _)| id));
        (killers.len() == 1).then(|| format!("grader: only {} kills {}", killers[0], row["mutant"]))
    };
    let expected = Vec::from_iter(project.table("kills.csv").iter().filter_map(only_killer));
    assert!(!expected.is_empty());
    assert_eq!(Vec::from_iter(ran.stdout.lines().filter_map(|line| Some(line.split_once(" in line")?.0))), expected);
    project.mutmake(&["status", "--locked"]).exits(0);
    assert_eq!(project.run().computed(), 0);

    let refused = mutmake::Run::new(project.path("mutmake.toml")).execute().unwrap_err();
    assert!(refused.to_string().contains("mutmake::enter()") && refused.exit_status() == 2);
}
