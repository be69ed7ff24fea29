//! `init` writes a manifest that runs as it is.

use crate::project::{Project, copy_tree, repository};
use std::fs;

fn in_sir_layout(project: &Project, folder: &str) {
    let grader = Project::fixture("grader");
    for file in ["grade.c", "grade.h", "main.c"] {
        project.write(&format!("{folder}/source.alt/source.orig/{file}"), grader.read(file));
    }
    copy_tree(&grader.path("data"), &project.path(&format!("{folder}/inputs/data")));
    project.write(&format!("{folder}/testplans.alt/universe"), " 50\n< ../inputs/data/a\n");
    project
        .write(&format!("{folder}/versions.alt/versions.orig/v1/grade.c"), grader.read("grade.c").replace(">=", ">"));
    project.write(&format!("{folder}/versions.alt/versions.orig/version notes"), "");
}

fn run_quickly(project: &Project) {
    project.append("mutmake.toml", "\n[defaults]\noperators = ['ROR']\nequivalence = 'off'\n");
    project.run();
}

#[test]
fn the_layout_of_the_software_artifact_infrastructure_repository() {
    let project = Project::empty();
    in_sir_layout(&project, ".");
    project.mutmake(&["init"]).exits(0);
    run_quickly(&project);
    assert_eq!(project.stable_files()[3], "fault,universe/1,universe/2\nv1,1,0\n");
    let manifest = project.read("mutmake.toml");
    project.mutmake(&["init"]).exits(2).says(&["already exists"]);
    assert_eq!(project.read("mutmake.toml"), manifest);
}

#[test]
fn a_folder_of_such_programs_becomes_one_study() {
    let project = Project::empty();
    in_sir_layout(&project, "one");
    in_sir_layout(&project, "two");
    project.mutmake(&["init"]).exits(0).says(&["dir = \"one\"", "dir = \"two\""]);
}

#[test]
fn an_ordinary_project() {
    let project = Project::copy_of(&repository().join("examples/quickstart"));
    fs::remove_file(project.path("mutmake.toml")).unwrap();
    fs::create_dir(project.path("include")).unwrap();
    fs::rename(project.path("calendar.h"), project.path("include/calendar.h")).unwrap();
    project.write("tests/leap.sh", "test $($1 2000 12 31) = 366");
    project.write("tools/other.c", "int main(void) { return 0; }");
    project.mutmake(&["init"]).exits(0);
    run_quickly(&project);
    assert_eq!(project.baselines().last().unwrap(), "scripts/tests/leap.sh pass");
    assert_eq!(project.baselines().len(), 10);
}

#[test]
fn a_project_without_tests_or_without_sources() {
    let project = Project::empty();
    project.mutmake(&["init"]).exits(2).says(&["no C sources"]);
    project.write("a [1].c", "int main(int argc, char **argv) { return argc > 1; }");
    project.mutmake(&["init"]).exits(0).says(&["name your tests"]);
    assert!(!project.mutants().is_empty());
    project.mutmake(&["run"]).exits(2).says(&["has no tests"]);
}

#[test]
fn a_test_program_takes_the_place_of_main_and_the_others_are_named() {
    let project = Project::empty();
    project.write("src/twice.c", "int twice(int n) { return n > 0 ? 2 * n : 0; }");
    project.write("src/main.c", "int main(void) { return 0; }");
    project.write("tests/test_a.c", "int twice(int);\nint main(void) { return twice(2) != 4; }");
    project.write("tests/test_b.c", "int main(void) { return 0; }");
    project.mutmake(&["init"]).exits(0).says(&["support = [\"tests/test_a.c\"]", "own: src/main.c, tests/test_b.c"]);
    run_quickly(&project);
    assert_eq!(project.baselines(), ["unit/command pass"]);
}
