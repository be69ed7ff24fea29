//! `pack` and `verify`.

use crate::project::{Project, copy_tree, repository};
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

pub const FILE: &str = "paper.tar.gz";

/// By the system's own tar.
pub fn tar(project: &Project, args: &[&str]) -> String {
    let output = Command::new("tar").args(args).current_dir(&project.dir).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A folder with nothing but the artifact of a study.
pub fn reviewer_of(project: &Project, flags: &[&str]) -> Project {
    let reviewer = Project::empty();
    project.mutmake(&[&["pack", reviewer.path(FILE).to_str().unwrap()], flags].concat()).exits(0);
    reviewer
}

fn inputs_in(reviewer: &Project) -> BTreeSet<String> {
    let listed = tar(reviewer, &["tzf", FILE]);
    let inputs = listed.lines().filter_map(|line| line.strip_prefix("artifact/study/"));
    inputs.filter(|path| !path.contains("results") && !path.contains(".mutmake")).map(String::from).collect()
}

#[test]
fn an_artifact_has_only_what_was_used_and_verifies_elsewhere() {
    let project = Project::fixture("grader");
    project.mutmake(&["pack", FILE]).exits(1).says(&["there is no mutmake.lock"]);
    project.write(".env", "TOKEN=hunter2");
    project.write("data/unused", "1");
    project.write("praise", "only a mutant reads this");
    project.write("results-of-mine.txt", "");
    project.run();
    project.write("results/notes.txt", "mine");
    project.mutmake(&["pack", FILE]).exits(0).says(&["study/data/a", "study/results/grader/kills.csv"]);
    let expected = [
        "data",
        "data/a",
        "data/b",
        "grade.c",
        "grade.h",
        "main.c",
        "mutmake.lock",
        "mutmake.toml",
        "praise",
        "universe",
    ];
    assert_eq!(inputs_in(&project), BTreeSet::from(expected.map(String::from)));
    assert!(!tar(&project, &["tzf", FILE]).contains("notes.txt"));
    fs::remove_file(project.path("results/report.html")).unwrap();
    project.mutmake(&["pack", FILE]).exits(1).says(&["report.html is missing"]);
    assert_eq!(project.run().computed(), 0);
    let other = project.checkout();
    other.mutmake(&["pack", "../again.tgz"]).exits(0);
    assert!(fs::read(other.path("../again.tgz")).unwrap() == fs::read(project.path(FILE)).unwrap());

    let mut reviewer = reviewer_of(&project, &["--with-cache"]);
    let whole =
        reviewer.mutmake(&["verify", FILE, "--json", "--out", "kept"]).exits(0).says(&["recorded", "is reproduced"]);
    assert_eq!(whole.json()["subjects"][0]["cells"], 105);
    let recorded: f64 =
        project.table("detectors.csv").iter().map(|it| it["cost_seconds"].parse::<f64>().unwrap()).sum();
    assert!((whole.json()["subjects"][0]["costs"]["pool"]["recorded"].as_f64().unwrap() - recorded).abs() < 1e-9);
    assert!(
        reviewer.read("kept/rerun/timings.json").contains("\"computed_cells\": 105"),
        "the packed cache is not trusted"
    );
    assert_eq!(reviewer.read("kept/remade/tables/scores.tex"), project.read("results/tables/scores.tex"));
    let readme = reviewer.read("kept/artifact/README.md");
    for table in project.read("results/.mutmake-reports").lines().filter(|it| it.ends_with(".csv")) {
        assert!(readme.contains(&format!("`{}.", table.trim_end_matches(".csv"))), "{table}");
    }
    assert!(reviewer.read("kept/artifact/Containerfile").contains("    gcc="));
    let by_hand = reviewer.mutmake(&["-C", "kept/artifact/study", "run", "--locked", "--json"]).exits(0);
    assert_eq!([by_hand.computed(), by_hand.compiles()], [0, 0]);
    reviewer.mutmake(&["verify", FILE, "--out", "kept"]).exits(2).says(&["not an empty folder"]);
    reviewer.mutmake(&["verify", FILE, "--sample", "4"]).exits(0).says(&["20 cells computed again"]);
    reviewer.env = vec![("PATH", "/nonexistent".into()), ("LIBCLANG_PATH", "/nonexistent".into())];
    reviewer.mutmake(&["verify", FILE, "--tables-only"]).exits(0);
    reviewer.mutmake(&["verify", FILE]).exits(3).says(&["cc is missing"]);

    project.mutmake(&["pack", "grade.c"]).exits(2).says(&["ends in .tar.gz"]);
    project.write("mine.tar.gz", "precious");
    project.mutmake(&["pack", "mine.tar.gz"]).exits(2).says(&["is left as it is"]);
    project.append("results/tables/scores.csv", "a,b\n");
    project.mutmake(&["pack", FILE]).exits(1).says(&["tables/scores.csv, row 2: recorded, and not found"]);
    project.append("data/a", "\n");
    project.mutmake(&["pack", FILE]).exits(1).says(&["data/a changed"]);
}

#[test]
fn a_difference_is_named_down_to_the_cell_with_the_tools_that_differ() {
    let project = Project::fixture("grader");
    let outside = project.outside.path().join("mark");
    fs::write(&outside, "50").unwrap();
    let suite = "[[subject.tests]]\nname = 'outer'\ncommand = ['sh', '-c', 'test $($0 $(cat $MARK)) = P', '{program}']";
    project.append("mutmake.toml", &format!("{suite}\nenv = {{ MARK = '{}' }}\n", outside.display()));
    project.run();
    project.mutmake(&["pack", FILE]).exits(0).says(&["neither the artifact nor its container has", "mark"]);
    fs::write(&outside, "51").unwrap();
    let mutant = &project.mutant("mark >= PASS_MARK", "mark > PASS_MARK")["id"];
    let cell = format!(
        "grader/kills.csv, row {mutant}, column {}: recorded `1`, found `0`",
        project.table("detectors.csv")[5]["id"]
    );
    project.mutmake(&["verify", FILE]).exits(1).says(&[&cell, "mark changed", "not reproduced"]);
    project.mutmake(&["verify", FILE, "--tables-only"]).exits(0);

    project.append("universe", &format!("@{}\n", project.path("data/a").display()));
    project.run();
    project.mutmake(&["pack", FILE]).exits(2).says(&["data/a by an absolute path"]);
    project.replace("mutmake.toml", "[\"grade.c\"]", &format!("['{}']", project.path("grade.c").display()));
    project.run();
    project.mutmake(&["pack", FILE]).exits(2).says(&["an absolute path into the study"]);
}

#[test]
fn own_builds_links_odd_names_and_folders_above_the_manifest_are_packed() {
    let project = Project::empty();
    copy_tree(&crate::own_build::shop("", "").dir, &project.path("shop"));
    copy_tree(&crate::faults::faulty().dir, &project.path("a grader"));
    project.write("shop/secret.txt", "hunter2");
    let odd = format!("{} 100%\n\u{e9}", "long".repeat(40));
    fs::rename(project.path("a grader/data/a"), project.path(&odd)).unwrap();
    fs::rename(project.path("a grader/data/b"), project.path("a grader/data/real")).unwrap();
    std::os::unix::fs::symlink(format!("../../{odd}"), project.path("a grader/data/a")).unwrap();
    std::os::unix::fs::symlink("real", project.path("a grader/data/b")).unwrap();
    project.write(
        "a grader/more.toml",
        "[[properties]]\nname = 'p'\nchecker = 'paths'\npattern = 'existence'\np = 'call grade'\n",
    );
    let manifest = "version = 1\nname = 'Two | <subjects>'\n[defaults]\noperators = ['ROR']\nequivalence = 'off'
        [[subject]]\nname = 'shop'\ndir = '../shop'\nsources = ['src/*.c']\nbuild = ['make']
        [[subject.tests]]\nname = 'unit'\ncommand = ['{program}', '10', '13']
        [[subject]]\nname = 'grader'\ndir = '../a grader'\nsources = ['grade.c']\nsupport = ['main.c']
        faults = ['versions/*']\ninclude = ['more.toml']\ninputs = ['**', '../long*']\nsample = 12
        [[subject.tests]]\nname = 'pool'\nuniverse = 'universe'";
    project.write("paper/study.toml", manifest);
    let (reviewer, at) = (Project::empty(), ["-C", "paper", "-f", "study.toml"]);
    project.mutmake(&[&at[..], &["run"]].concat()).exits(0);
    project
        .mutmake(&[&at[..], &["pack", reviewer.path(FILE).to_str().unwrap()]].concat())
        .exits(0)
        .says(&["name only"]);
    drop(project);
    reviewer.mutmake(&["verify", FILE, "--out", "kept"]).exits(0);
    reviewer.mutmake(&["verify", FILE, "--subject", "grader", "--sample", "50%"]).exits(0);
    assert_eq!(reviewer.read("kept/artifact/study/shop/secret.txt"), "\n");
    assert!(reviewer.path("kept/artifact/study/a grader/data/b").is_symlink());
    reviewer.mutmake(&["-C", "kept/artifact/study/paper", "-f", "study.toml", "status"]).exits(0);
}

#[test]
fn a_java_study_is_shared_packed_and_verified() {
    let project = Project::empty();
    project.write(
        "Sign.java",
        "public class Sign { public static void main(String[] a) { System.out.println(a[0].length() < 2); } }",
    );
    project.write("universe", "a\nbb\n");
    project.write("res/unused.txt", "");
    let project = project.with_manifest("sources = ['Sign.java']\nclasspath = ['res']\noperators = ['ROR']", "");
    let (shared, other) = (project.outside.path().join("shared"), Project::copy_of(&project.dir));
    let run = ["run", "--json", "--shared-cache", shared.to_str().unwrap()];
    assert_eq!(project.mutmake(&run).exits(0).computed(), 14);
    assert_eq!(other.mutmake(&run).exits(0).computed(), 0);
    assert_eq!(other.read("mutmake.lock"), project.read("mutmake.lock"));
    reviewer_of(&other, &[]).mutmake(&["verify", FILE]).exits(0).says(&["14 cells computed again"]);
}

#[test]
fn the_artifact_of_each_release_opens_with_its_manifest_lock_and_results() {
    let released = Vec::from_iter(fs::read_dir(repository().join("tests/fixtures/released")).unwrap().flatten());
    assert!(!released.is_empty());
    for artifact in released {
        let reviewer = Project::empty();
        fs::copy(artifact.path(), reviewer.path(FILE)).unwrap();
        reviewer.mutmake(&["verify", FILE, "--out", "kept"]).exits(0);
        reviewer.mutmake(&["-C", "kept/artifact/study", "status", "--ignore-tools"]).exits(0);
    }
}
