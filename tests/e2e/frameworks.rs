//! Each framework's cases are columns of their own.

use crate::project::Project;

/// The fixture's tests for one framework, with these keys for the suite `unit`.
pub fn tally(framework: &str, keys: &str) -> Project {
    let project = Project::fixture("frameworks");
    let subject = "name = 'tally'\nsources = ['tally.c']\noperators = ['ROR', 'AOR', 'INC']\nequivalence = 'off'";
    let suite = format!("name = 'unit'\nframework = '{framework}'\n{keys}");
    project.write("mutmake.toml", format!("version = 1\n[[subject]]\n{subject}\n[[subject.tests]]\n{suite}\n"));
    project
}

pub fn with_cmocka() -> Project {
    tally("cmocka", "sources = ['with_cmocka.c']")
}

/// Every framework has the same six cases, of which the fourth needs the third.
#[track_caller]
fn has_the_matrix(project: &Project, names: [&str; 6]) {
    project.mutmake(&["run"]).exits(0).says(&[&format!("unit/{} passes only after unit/{}", names[3], names[2])]);
    let baseline = |(name, index)| format!("unit/{name} {}", if index == 3 { "fail" } else { "pass" });
    assert_eq!(project.baselines(), Vec::from_iter(names.iter().zip(0..).map(baseline)));
    for (original, replacement, kills, reach) in [
        ("value > 9", "value < 9", "11000", "11000"),
        ("value > 9", "value == 9", "10000", "11000"),
        ("value > 9", "value != 9", "01000", "11000"),
        ("value > 9", "value >= 9", "00000", "11000"),
        ("++issued", "issued++", "00100", "00100"),
        ("value + value", "value * value", "00001", "00011"),
    ] {
        let mutant = project.mutant(original, replacement);
        assert_eq!([project.cells("kills.csv", &mutant), project.cells("coverage.csv", &mutant)], [kills, reach]);
    }
}

/// In any order, the filter that `reduce` prints has these parts.
#[track_caller]
fn reduces_to(project: &Project, start: &str, separator: char, parts: &[&str]) {
    let filter = project.mutmake(&["reduce", "--json"]).exits(0).json()["filters"][0]["arguments"][0].clone();
    let filter = filter.as_str().unwrap().strip_prefix(start).unwrap();
    assert!(
        parts
            .iter()
            .all(|part| format!("{separator}{filter}{separator}").contains(&format!("{separator}{part}{separator}")))
    );
    assert_eq!(filter.len(), parts.concat().len() + parts.len() - 1, "{filter}");
}

/// As a filter, the first would pick the second too.
const PHRASES: [&str; 6] = ["clamps*", "clamps, [not] a\\b", "first ticket", "second ticket", "-adds 2", "-adds 3"];

#[test]
fn gtest_with_a_case_edited_and_one_added() {
    let project = tally("gtest", "sources = ['gtest.cpp']");
    let names = ["Clamps", "ClampsNot", "FirstTicket", "SecondTicket"].map(|name| format!("Tally.{name}"));
    has_the_matrix(
        &project,
        [&names[0], &names[1], &names[2], &names[3], "Small/Doubles.Adds/0", "Small/Doubles.Adds/1"],
    );
    reduces_to(&project, "--gtest_filter=", ':', &[&names[0], &names[1], &names[2], "Small/Doubles.Adds/1"]);
    let column = project.table("kills.csv").len() as u64;
    let cases = "TEST(Tally, Clamps) {\n  EXPECT_EQ(clamp(9), 9);\n}\nTEST(Twice, One) { EXPECT_EQ(twice(1), 2); }";
    project.replace("gtest.cpp", "TEST(Tally, Clamps) { EXPECT_EQ(clamp(12), 9); }", cases);
    assert_eq!(project.run().computed(), 2 * column);
    assert_eq!(project.cells("kills.csv", &project.mutant("value > 9", "value == 9")), "000000");
    assert_eq!(project.cells("kills.csv", &project.mutant("value + value", "value * value")), "000101");
}

#[test]
fn catch2() {
    let project = tally("catch2", "sources = ['catch2.cpp']\nldflags = ['-lCatch2WithMain']");
    has_the_matrix(&project, PHRASES);
    reduces_to(&project, "", ',', &["clamps*", r"clamps\, \[not\] a\\b", "first ticket", r"\-adds 3"]);
}

#[test]
fn doctest() {
    let project = tally("doctest", "sources = ['doctest*.cpp']");
    has_the_matrix(&project, PHRASES);
    reduces_to(&project, "--test-case=", ',', &["clamps*", r"clamps\, [not] a\\b", "first ticket", "-adds 3"]);
}

#[test]
fn cmocka_on_both_paths() {
    let project = with_cmocka();
    has_the_matrix(&project, ["clamps", "clamps_not", "first_ticket", "second_ticket", "adds_2", "adds_3"]);
    assert_eq!(project.stable_files(), project.fresh_files(&["--reference"]));
    let id = &project.mutant("value > 9", "value < 9")["id"];
    project.mutmake(&["show", id, "--test", "clamps"]).exits(0).says(&["killed: other exit status"]);
}

#[test]
fn a_failure_counts_although_main_drops_it() {
    let project = with_cmocka();
    project.replace("with_cmocka.c", "return cmocka_run_group_tests(", "cmocka_run_group_tests(");
    has_the_matrix(&project, ["clamps", "clamps_not", "first_ticket", "second_ticket", "adds_2", "adds_3"]);
}

#[test]
fn a_number_in_a_registration_belongs_to_its_case() {
    let project = with_cmocka();
    project.replace("with_cmocka.c", "static int high(void)", "static int rows[] = {3, 12};\nstatic int high(void)");
    project.replace("with_cmocka.c", "clamp(3), 3", "clamp(*(int *)*state) > 0, 1");
    project.replace("with_cmocka.c", "cmocka_unit_test(clamps_not)", "cmocka_unit_test_prestate(clamps_not, rows + 0)");
    let column = project.run().computed() / 5;
    project.replace("with_cmocka.c", "rows + 0", "rows + 1");
    assert_eq!(project.run().computed(), column);
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
}

#[test]
fn each_main_makes_a_program_and_namesakes_get_its_name() {
    let project = tally("cmocka", "sources = ['with_*.c']");
    // This one gets at the code by including it.
    let other = project.read("with_cmocka.c").replace("tally.h", "tally.c").replace("clamps_not", "only_here");
    project.write("with_more.c", other.replace("clamp(3), 3", "clamp(9), 9"));
    project.run();
    let baselines = project.baselines();
    for listed in
        ["unit/with_cmocka/clamps pass", "unit/clamps_not pass", "unit/with_more/clamps pass", "unit/only_here pass"]
    {
        assert!(baselines.iter().any(|it| it == listed), "{baselines:?}");
    }
    assert_eq!(project.cells("kills.csv", &project.mutant("value > 9", "value != 9")), "0100000000");
    assert_eq!(project.cells("kills.csv", &project.mutant("value > 9", "value == 9")), "1000010000");
}

#[test]
fn a_test_that_includes_a_source_does_not_make_an_edit_compare_every_survivor_again() {
    let project = with_cmocka();
    project.replace("mutmake.toml", "'off'", "'compiler'");
    project.replace("with_cmocka.c", "#include \"tally.h\"", "#define SCALE 2\n#include \"tally.c\"");
    project.append("tally.c", "#ifndef SCALE\n#define SCALE 1\n#endif\nint scale(void) { return SCALE; }\n");
    (0..4).for_each(|it| project.append("tally.c", &format!("int idle{it}(int n) {{ return n < {it}; }}\n")));
    let cold = project.run().compiles();
    project.replace("tally.c", "value + value", "value + value + 0");
    let (again, untouched) = (project.run().compiles(), 4 * 7);
    assert!(again < untouched && cold > untouched, "{cold} and then {again} compiles");
}

#[test]
fn a_framework_that_lists_no_tests_is_an_error() {
    let project = with_cmocka();
    project.replace("with_cmocka.c", "return cmocka_run_group_tests(tests, NULL, NULL);", "return 4;");
    project.mutmake(&["run"]).exits(3).says(&["the suite `unit` has no tests", "exited with status 4"]);
}

#[test]
fn keys_that_do_not_go_together_are_refused() {
    for (framework, keys, complaint) in [
        ("gtest", "", "the suite has no `sources`"),
        ("ctest", "", "ctest needs the project's own build"),
        ("gtset", "", "did you mean `gtest`?"),
        ("gtest", "sources = ['gtest.cpp']\nprogram = 'unit'", "`program` goes with the subject's `build`"),
        ("gtest", "sources = ['gtest.cpp']\nuniverse = 'u'", "exactly one of"),
        ("gtest", "sources = ['none*.cpp']", "matches no file"),
        ("gtest", "sources = ['gtest.cpp']\nrepeat = 0", "out of range"),
    ] {
        tally(framework, keys).mutmake(&["run"]).exits(2).says(&[complaint, "mutmake.toml:"]);
    }
}

#[test]
fn a_repeated_test_kills_what_it_only_sometimes_meets() {
    let source = "static int pick(int coin) {\n    if (coin) return 7 + 0 * coin;\n    return 7;\n}\n\
        int main(void) { return pick(fgetc(fopen(\"/dev/urandom\", \"r\")) & 1) != 7; }\n";
    // Forty tosses all fall the same way once in 10^12 times.
    let project = crate::project::program(source, "", "operators = ['CRP']", "command = ['{program}']\nrepeat = 40");
    project.run();
    let sevens =
        project.table("mutants.csv").into_iter().filter(|it| it["original"] == "7" && it["function"] == "pick");
    assert_eq!(Vec::from_iter(sevens.map(|it| it["status"].clone())), ["killed"; 10]);
}
