//! Only what changed is done again, and all that changed is.

use crate::project::Project;
use std::fs::{self, File};
use std::time::SystemTime;

/// The grader's ROR mutants.
const COLUMN: u64 = 21;

fn warm() -> Project {
    let project = Project::fixture("grader");
    assert_eq!(project.run().computed(), 5 * COLUMN);
    project
}

/// Checks that a dry run foresees the cells that a run computes, and that the results are a fresh run's.
#[track_caller]
fn recomputes(project: &Project, columns: u64, reason: &str) -> u64 {
    project.mutmake(&["explain"]).exits(0).says(&[reason]);
    assert_eq!(project.mutmake(&["run", "--dry-run", "--json"]).exits(0).computed(), columns * COLUMN);
    let ran = project.run();
    assert_eq!(ran.computed(), columns * COLUMN);
    project.mutmake(&["status"]).exits(0);
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
    ran.compiles()
}

#[test]
fn nothing_changed_files_touched_or_the_folder_moved() {
    let mut project = warm();
    let does_nothing = |project: &Project| assert_eq!([project.run().computed(), project.run().compiles()], [0, 0]);
    does_nothing(&project);
    for file in ["grade.c", "grade.h", "universe", "data/a", "mutmake.toml"] {
        File::open(project.path(file)).unwrap().set_modified(SystemTime::now()).unwrap();
    }
    assert_eq!(project.run().compiles(), 0);
    let moved = project.outside.path().join("moved (a+b) c");
    fs::rename(&project.dir, &moved).unwrap();
    project.dir = moved;
    project.write("notes.txt", "no test reads this");
    project.mutmake(&["status"]).exits(0).says(&["up to date"]);
    let ran = project.run();
    assert_eq!([ran.computed(), ran.compiles()], [0, 0]);
}

#[test]
fn a_test_added_anywhere_costs_one_column_and_no_compile() {
    let project = warm();
    let keys = || Vec::from_iter(project.table("detectors.csv").into_iter().map(|it| it["key"].clone()));
    let before = keys();
    project.write("universe", format!("51\n{}", project.read("universe")));
    project.mutmake(&["status"]).exits(1).says(&["stale"]);
    assert_eq!(recomputes(&project, 1, "a new or edited test (pool/1)"), 0);
    assert_eq!(keys()[1..], before);
    project.replace("universe", "10\n", "");
    assert_eq!(recomputes(&project, 0, "kills.csv is out of date"), 0);
}

#[test]
fn an_edited_input_costs_only_the_tests_that_read_it() {
    let project = warm();
    project.write("data/a", "50\n");
    assert_eq!(recomputes(&project, 1, "data/a changed (pool/3)"), 0);
    project.write("data/b", "5\n");
    assert_eq!(recomputes(&project, 1, "data/b changed (pool/4)"), 0);
    project.write("data/later", "100\n");
    assert_eq!(recomputes(&project, 1, "data/later changed (pool/5)"), 0);
}

#[test]
fn a_comment_costs_no_cell_even_where_assert_names_its_line() {
    let project = warm();
    project.replace("grade.c", "/* The letter for a mark. */", "/* The letter\n   for a mark. */");
    project.replace("grade.h", "char grade", "// new\nchar   grade");
    recomputes(&project, 0, "grade.c changed");
    assert_eq!(project.mutant("mark == 100", "0")["line"], "16");
}

#[test]
fn a_comment_that_moves_a_printed_line_number_is_a_change() {
    let project = Project::fixture("grader");
    project.replace("main.c", "putchar(grade(mark));", "putchar(grade(mark + __LINE__));");
    project.run();
    project.replace("main.c", "#include <stdio.h>", "/*\n\n*/\n#include <stdio.h>");
    recomputes(&project, 5, "the code of main.c changed");
}

#[test]
fn a_header_a_flag_or_the_environment_is_a_change() {
    let project = warm();
    project.replace("grade.h", "50", "10");
    recomputes(&project, 5, "grade.h changed");
    project.replace("mutmake.toml", "sources", "cflags = ['-DNDEBUG_NOT']\nsources");
    recomputes(&project, 5, "`cflags` changed");
    project.append("mutmake.toml", "env = { MODE = 'x' }\n");
    assert_eq!(recomputes(&project, 5, "a new or edited test"), 0);
}

#[test]
fn a_new_header_that_shadows_another_is_a_change() {
    let project = Project::fixture("grader");
    project.write("second/grade.h", project.read("grade.h"));
    fs::remove_file(project.path("grade.h")).unwrap();
    project.write("first/other.h", "");
    project.replace(
        "mutmake.toml",
        "sources",
        &format!("cflags = ['-Ifirst', '-I{}']\nsources", project.path("second").display()),
    );
    project.run();
    project.write("first/grade.h", project.read("second/grade.h").replace("50", "10"));
    assert_eq!(project.run().computed(), 5 * COLUMN);
    assert_eq!(project.cells("kills.csv", &project.mutant("mark >= PASS_MARK", "mark > PASS_MARK")), "10000");
}

#[test]
fn another_operator_costs_only_its_own_mutants() {
    let project = warm();
    project.replace("mutmake.toml", "\"ROR\"", "\"ROR\", \"NEG\"");
    let ran = project.run();
    assert_eq!([ran.computed(), ran.compiles()], [5, 0]);
}

#[test]
fn a_changed_compiler_is_a_change() {
    let project = Project::fixture("grader");
    let wrapper = project.outside.path().join("my-cc");
    fs::copy("/bin/sh", &wrapper).unwrap();
    fs::write(&wrapper, "#!/bin/sh\nexec cc \"$@\"\n").unwrap();
    project.replace("mutmake.toml", "sources", &format!("compiler = '{}'\nsources", wrapper.display()));
    project.run();
    fs::write(&wrapper, "#!/bin/sh\nexec cc -O1 \"$@\"\n").unwrap();
    recomputes(&project, 5, "the compiler changed");
}

#[test]
fn a_file_outside_the_project_that_a_test_reads_is_an_input() {
    let project = Project::fixture("grader");
    let outside = project.outside.path().join("mark");
    fs::write(&outside, "50").unwrap();
    project.write("universe", format!("@{}\n7\n", outside.display()));
    project.run();
    let boundary = || project.cells("kills.csv", &project.mutant("mark >= PASS_MARK", "mark > PASS_MARK"));
    assert_eq!(boundary(), "10");
    fs::write(&outside, "60").unwrap();
    assert_eq!(project.run().computed(), COLUMN);
    assert_eq!(boundary(), "00");
}

#[test]
fn results_that_were_edited_or_removed_are_written_again() {
    let project = warm();
    let before = project.stable_files();
    project.write("results/grader/kills.csv", "spoilt");
    fs::remove_file(project.path("results/grader/coverage.csv")).unwrap();
    project.mutmake(&["status"]).exits(1);
    assert_eq!(project.run().computed(), 0);
    assert_eq!(project.stable_files(), before);
}
