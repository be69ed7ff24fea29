//! Suites of commands.

use crate::project::Project;

fn scripted(suite: &str) -> Project {
    let keys = "sources = ['grade.c']\nsupport = ['main.c']\noperators = ['ROR']";
    Project::fixture("grader").with_manifest(keys, suite)
}

const CASES: &str = "command = ['sh', '{case}', '{program}']\ncases = ['tests/*']";

fn boundary(project: &Project) -> String {
    project.cells("kills.csv", &project.mutant("mark >= PASS_MARK", "mark > PASS_MARK"))
}

#[test]
fn each_case_is_a_column_however_it_is_named() {
    let project = scripted(CASES);
    project.write("tests/pass", "test $($1 50) = P");
    project.write("tests/pass, \"twice\"", ". tests/lib/marks; test $($1 $LOW)$($1 $HIGH) = FP");
    project.write("tests/pass_all", "$1 10 | grep -q F && $1 --no-such-filter | grep -q 'matches nothing'");
    project.write("tests/lib/marks", "LOW=3 HIGH=90");
    project.run().says(&["pool/tests/pass_all (it exited with status 1"]);
    assert_eq!(
        project.baselines(),
        ["pool/tests/pass pass", "pool/tests/pass, \"twice\" pass", "pool/tests/pass_all fail"]
    );
    assert_eq!(boundary(&project), "10");
    project.write("tests/lib/marks", "LOW=3 HIGH=50");
    let ran = project.run();
    assert_eq!([ran.computed(), ran.compiles()], [21, 0]);
    assert_eq!(boundary(&project), "11");
    assert_eq!(project.stable_files(), project.fresh_files(&["--reference"]));
}

#[test]
fn mutants_are_active_under_wrappers_that_drop_the_environment() {
    for without in ["", "namespaces"] {
        let mut project = scripted(CASES);
        project.env.push(("MUTMAKE_WITHOUT", without.into()));
        project.write("tests/1", "test $(sh -c \"$1 50\") = P");
        project.write("tests/2", "test $(env -i $1 50) = P");
        project.write("tests/3", "cp $1 $TMPDIR/copy && cd / && test $($TMPDIR/copy 50) = P");
        project.run();
        assert_eq!(boundary(&project), "111");
    }
}

#[test]
fn a_folder_that_a_test_lists_is_an_input() {
    let project = scripted("command = ['sh', '-c', 'for f in data/*; do $MUTMAKE_PROGRAM @$f; done | grep -qv FF']");
    project.run();
    assert_eq!((project.baselines(), boundary(&project)), (vec!["pool/command pass".to_owned()], "0".to_owned()));
    project.write("data/aa", "50");
    project.mutmake(&["explain"]).says(&["the list of files in data changed"]);
    project.run();
    assert_eq!(boundary(&project), "1");
}

#[test]
fn a_test_program_with_its_own_main() {
    let project = Project::fixture("grader")
        .with_manifest("sources = ['grade.c']\nsupport = ['check.c']\noperators = ['ROR']", "command = ['{program}']");
    project.write("check.c", "#include \"grade.c\"\nint main(void) { assert(grade(50) == 'P'); }\n");
    project.run();
    assert_eq!(boundary(&project), "1");
}

#[test]
fn a_suite_that_cannot_judge_anything_is_an_error_and_never_a_score() {
    for (suite, message) in [
        (
            "command = ['sh', '-c', 'echo no test matches the filter >&2; exit 5']",
            "status 5: no test matches the filter",
        ),
        ("command = ['sh', '-c', 'cc grade.c main.c && ./a.out 3']", "none runs the program"),
        ("command = ['no-such-runner', '{program}']", "`no-such-runner` is not on PATH"),
        ("command = ['./gone.sh', '{program}']", "gone.sh cannot be started"),
    ] {
        let project = scripted(suite);
        project.mutmake(&["run"]).exits(3).says(&[message]);
        assert!(!project.path("results/prog").exists());
    }
}
