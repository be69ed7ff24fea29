//! Each mistake gets a message with its cause and place, and the documented exit status.

use crate::project::Project;

#[test]
fn a_bad_manifest_points_at_its_line_and_the_likely_fix() {
    let mistakes: [(&str, &str, &[&str]); 18] = [
        ("sources", "soruces", &["mutmake.toml:5:1", "unknown key `soruces`", "did you mean `sources`?"]),
        ("universe =", "univers =", &[":12:1", "did you mean `universe`?"]),
        ("\"ROR\"", "\"ROR\", \"RORR\"", &[":7:21", "unknown operator `RORR`", "did you mean `ROR`?"]),
        ("\"off\"", "\"of\"", &[":8:", "did you mean `off`?"]),
        ("[\"grade.c\"]", "\"grade.c\"", &[":5:", "in brackets"]),
        ("[\"grade.c\"]", "[\"grades.c\"]", &[":5:12", "`grades.c` matches no file", "did you mean `grade.c`?"]),
        ("[\"main.c\"]", "[\"lib/*.c\"]", &[":6:12", "`lib/*.c` matches no file"]),
        ("[\"main.c\"]", "[\"[.c\"]", &[":6:12", "is not a glob"]),
        ("[\"main.c\"]", "[\"universe\"]", &[":6:", "universe is not C"]),
        ("[[subject]]", "[subject]", &[":3:", "double brackets"]),
        ("version = 1", "", &["version = 1"]),
        ("version = 1", "version = 2\nnew = 1", &[":1:", "needs a newer mutmake"]),
        ("\"grader\"", "\"tables\"", &[":4:", "`tables`"]),
        ("\"grader\"", "\"../up\"", &[":4:", "cannot name a subject"]),
        ("\"grader\"", "\"grader", &[":4:"]),
        ("name = \"pool\"", "name = \"pool\"\ncommand = ['x']", &[":10:", "exactly one of"]),
        ("\"universe\"", "\"universe\"\ncwd = 'dta'", &[":13:", "did you mean `data`?"]),
        ("[[subject]]", "[defaults]\ntimeout = -1\n[[subject]]", &[":4:", "`timeout` is out of range"]),
    ];
    for (old, new, message) in mistakes {
        let project = Project::fixture("grader");
        project.replace("mutmake.toml", old, new);
        project.mutmake(&["run"]).exits(2).says(message);
    }
}

#[test]
fn bad_usage() {
    Project::empty().mutmake(&["run"]).exits(2).says(&["mutmake init"]);
    let project = Project::fixture("grader");
    project.mutmake(&["run", "--subject", "grade"]).exits(2).says(&["did you mean `grader`?"]);
    project.mutmake(&["run", "--min-score", "80"]).exits(2).says(&["from 0 to 1"]);
    project.mutmake(&["-C", "nowhere", "run"]).exits(2).says(&["nowhere"]);
    project.mutmake(&["show", "ffffffffffff"]).exits(2).says(&["no mutant"]);
}

#[test]
fn a_subject_that_does_not_build_stops_no_other() {
    let project = Project::fixture("grader");
    let manifest = project.read("mutmake.toml");
    project.append(
        "mutmake.toml",
        &manifest.replace("version = 1", "").replace("grader", "broken").replace("grade.c", "broken.c"),
    );
    project.append("mutmake.toml", &manifest.replace("version = 1", "").replace("grader", "last"));
    project.write("broken.c", "int f(void) { return oops; }");
    project.mutmake(&["run"]).exits(3).says(&["`broken` does not build", "broken.c:1:", "oops"]);
    assert_eq!(project.read("results/last/kills.csv"), project.read("results/grader/kills.csv"));
    assert!(project.read("results/summary.json").contains("does not build"));
    project.write("broken.c", "\n\nint f(void) { return oops; }");
    project.mutmake(&["run"]).exits(3).says(&["broken.c:3:"]);
    assert_eq!(project.mutmake(&["run", "--subject", "last", "--json"]).exits(0).computed(), 0);
}

#[test]
fn a_missing_tool_is_named_with_the_command_that_installs_it() {
    let mut project = Project::fixture("grader");
    project.mutmake(&["doctor"]).exits(0).says(&["libclang", "containment"]);
    project.env.push(("LIBCLANG_PATH", project.dir.display().to_string()));
    for command in ["run", "doctor"] {
        project.mutmake(&[command]).exits(3).says(&["libclang", "install"]);
    }
    project.replace("mutmake.toml", "sources", "compiler = 'gcc-99'\nsources");
    for command in ["run", "doctor"] {
        project.mutmake(&[command]).exits(3).says(&["`gcc-99` is not on PATH", "install gcc-99"]);
    }
}

#[test]
fn no_mutants_is_said_in_words() {
    let project = Project::fixture("grader");
    project.replace("mutmake.toml", "ROR", "BOR");
    let ran = project.run().says(&["no mutants"]);
    assert!(ran.json()["score"].is_null() && !ran.stderr.contains('%'));
    project.mutmake(&["run", "--min-score", "0.5"]).exits(1);
}

#[test]
fn a_results_folder_of_somebody_else_is_left_alone() {
    let project = Project::fixture("grader");
    project.write("results/summary.json", "my own");
    project.mutmake(&["run"]).exits(2).says(&["did not write the folder `results`", "--out"]);
    project.mutmake(&["run", "--out", "elsewhere"]).exits(0);
    assert_eq!(project.read("results/summary.json"), "my own");
    assert!(project.path("elsewhere/grader/kills.csv").exists());
}

#[test]
fn sizes_past_the_limits_are_refused() {
    for (file, bytes) in [("grade.c", 33 << 20), ("mutmake.toml", 1 << 40), ("data/huge", 65 << 30)] {
        let project = Project::fixture("grader");
        std::fs::File::create(project.path(file)).unwrap().set_len(bytes).unwrap();
        project.mutmake(&["run"]).exits(2).says(&[file, "more than the limit"]);
    }
    let project = Project::fixture("grader");
    project.append("grade.c", &format!("int long_sum(int n) {{ return n{}; }}", " + n".repeat(6000)));
    project.mutmake(&["run"]).exits(2).says(&["grade.c", "levels of nesting"]);
}

#[test]
fn a_source_that_cannot_be_parsed_is_left_out_and_the_others_go_on() {
    let project = Project::fixture("grader");
    project.write("sum.c", format!("int long_sum(int n) {{ return n{}; }}", " + n".repeat(6000)));
    project.replace("mutmake.toml", "sources = [", "sources = ['sum.c', ");
    let ran = project.run().says(&["Left out, since it cannot be parsed: sum.c: more than the limit"]);
    assert!(!ran.stderr.contains("nothing includes"), "{}", ran.stderr);
    assert!(project.table("mutants.csv").iter().any(|it| it["file"] == "grade.c" && it["status"] == "killed"));
}
