//! After an edit to a function or a test case, only the runs that enter it are done again.

use crate::frameworks::with_cmocka;
use crate::project::{Project, program};

/// Returns how many cells the run computed, which must leave the results of a fresh one.
#[track_caller]
fn after(project: &Project, file: &str, old: &str, new: &str) -> u64 {
    project.replace(file, old, new);
    let computed = project.run().computed();
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
    project.mutmake(&["status"]).exits(0);
    computed
}

fn rows(project: &Project, function: &str) -> u64 {
    project.table("mutants.csv").iter().filter(|it| it["function"].contains(function)).count() as u64
}

#[test]
fn a_case_edited_added_or_removed_costs_its_column() {
    let (project, file) = (with_cmocka(), "with_cmocka.c");
    project.run();
    let column = rows(&project, "");
    assert_eq!(
        after(&project, file, "{ assert_int_equal(clamp(3), 3); }", "{\n assert_int_equal(clamp(9), 9);\n}"),
        column
    );
    project.replace(
        file,
        "static void adds_2",
        "static void adds_0(void **state) { assert_false(twice(0)); }\nstatic void adds_2",
    );
    assert_eq!(
        after(&project, file, "cmocka_unit_test(clamps),", "cmocka_unit_test(adds_0),\ncmocka_unit_test(clamps),"),
        column
    );
    project.replace(file, "static void adds_3(void **state) { assert_int_equal(twice(3), 6); }", "");
    assert_eq!(after(&project, file, "cmocka_unit_test(adds_3),", ""), 0);
    // A helper costs the cases that use it.
    assert_eq!(after(&project, file, "return 12;", "return 9;"), column);
    assert_eq!(after(&project, file, "static int high", "#define twice(x) (2 * (x))\nstatic int high"), 5 * column);
}

const BRANCHES: &str = "static int rare(int n) { return n * 0; }\n\
    static int odd(int n) { return n + 1; }\n\
    static int even(int n) { return n > 100 ? rare(n) : n; }\n\
    int main(int count, char **words) {\n\
        int n = atoi(words[1]);\n\
        printf(\"%d\\n\", n % 2 ? odd(n) : even(n));\n\
        return 0;\n\
    }\n";

fn branches(operators: &str) -> Project {
    let project = program(BRANCHES, "1\n3\n2\n", &format!("operators = [{operators}]"), "");
    project.run();
    project
}

#[test]
fn a_function_edited_costs_its_own_mutants_and_the_tests_that_enter_it() {
    let project = branches("'AOR', 'NEG'");
    let computed = after(&project, "main.c", "return n + 1;", "return n + 2;");
    // Of the third test's old cells, those are lost whose mutants send it into `odd`: `*`, `/`, `+` and the negation.
    assert_eq!(computed, 2 * rows(&project, "") + rows(&project, "odd") + 4);
}

#[test]
fn a_function_that_only_a_mutant_enters_costs_that_cell() {
    let project = branches("'NEG'");
    let negated = project.mutant("n > 100", "!(n > 100)");
    assert_eq!(project.cells("kills.csv", &negated), "001");
    assert_eq!(after(&project, "main.c", "return n * 0;", "return n;"), 1);
    assert_eq!(project.cells("kills.csv", &negated), "000");
    assert_eq!(after(&project, "main.c", "{ return n; }", "{ return -n; }"), 1);
}

#[test]
fn what_a_body_does_without_being_entered_is_a_change() {
    for (before, old, new) in [
        ("", "{ return n * 0; }", "{\n#define atoi(text) 2\nreturn n * 0; }"),
        ("", "static int odd", "static int unused;\nstatic int odd"),
        ("n + __LINE__", "{ return n * 0; }", "{\nreturn n * 0; }"),
        ("n + HERE", "{ return n * 0; }", "{\nreturn n * 0; }"),
        ("n + ASK(RE)", "{ return n * 0; }", "{\nreturn n * 0; }"),
        ("n + __COUNTER__", "return n * 0;", "return n * __COUNTER__;"),
    ] {
        let macros = "#define HERE __LINE__\n#define ASK(end) HE##end\n";
        let source =
            BRANCHES.replace("n + 1", &format!("({}) % 2 ? n : 0", if before.is_empty() { "n" } else { before }));
        let project = program(&format!("{macros}{source}"), "1\n", "operators = ['AOR']", "");
        project.run();
        assert_eq!(after(&project, "main.c", old, new), rows(&project, ""), "{before} {new}");
    }
}

#[test]
fn a_body_that_the_compiler_uses_is_a_change_in_cpp() {
    let source = "extern \"C\" int printf(const char *, ...);\n\
        #define EARLY constexpr\n\
        EARLY int size() { return 2; }\n\
        auto unit() { return 1; }\n\
        int offset;\n\
        template <int n> struct Shift { static int done; };\n\
        template <int n> int Shift<n>::done = offset += n;\n\
        int idle() { return 0; }\n\
        int area(int side) { return side + offset + sizeof(char[size()]) * sizeof(decltype(unit())); }\n\
        int main() { printf(\"%d\\n\", area(3) > 10); }\n";
    let project = Project::empty().with_manifest("sources = ['main.cpp']\noperators = ['ROR']", "");
    project.write("main.cpp", source);
    project.write("universe", "x\n");
    project.run();
    let all = rows(&project, "");
    assert_eq!(after(&project, "main.cpp", "return 0;", "return 5;"), 0);
    assert_eq!(after(&project, "main.cpp", "return 2;", "return 1;"), all);
    assert_eq!(after(&project, "main.cpp", "{ return 1; }\nint offset", "{ return 1L; }\nint offset"), all);
    assert_eq!(after(&project, "main.cpp", "return 5;", "return Shift<-1>::done;"), all);
}

#[test]
fn a_class_within_a_body_can_run_at_start_up() {
    let source = "int is_big(int);\nint asked = 3;\n\
        template <class T> struct Early { static inline bool done = T::go(); };\n\
        void idle() { struct Own { static bool go() { return asked = 10; } }; (void)Early<Own>::done; }\n\
        int main() { return is_big(asked); }\n";
    let subject = "sources = ['big.cpp']\nsupport = ['main.cpp']\ncflags = ['-std=c++17']\noperators = ['ROR']";
    let project = Project::empty().with_manifest(subject, "");
    project.write("big.cpp", "int is_big(int n) { return n > 10; }\n");
    project.write("main.cpp", source);
    project.write("universe", "x\n");
    let kills = || {
        project.run();
        project.cells("kills.csv", &project.mutant("n > 10", "n >= 10"))
    };
    assert_eq!(kills(), "1");
    project.replace("main.cpp", "asked = 10", "asked = 9");
    assert_eq!(kills(), "0");
}

#[test]
fn a_first_kill_run_computes_less_and_a_full_run_only_the_rest() {
    let project = program(BRANCHES, "1\n3\n5\n7\n9\n2\n", "operators = ['AOR']", "");
    let first = project.mutmake(&["run", "--json", "--first-kill"]).exits(0);
    let short = project.stable_files();
    assert_eq!(project.cells("kills.csv", &project.mutant("n + 1", "n - 1")), "1NANANANANA");
    let rest = project.run();
    assert!(rest.computed() > 0 && first.computed() + rest.computed() == 6 * rows(&project, ""));
    assert_eq!(first.json()["score"], rest.json()["score"]);
    assert_eq!(project.mutmake(&["run", "--json", "--first-kill"]).exits(0).computed(), 0);
    assert_eq!(project.stable_files(), short);
}
