//! The weak-mutation matrix, and the runs that it saves.

use crate::project::{Project, program};

#[track_caller]
fn weak(project: &Project, original: &str, replacement: &str) -> String {
    project.cells("weak.csv", &project.mutant(original, replacement))
}

#[test]
fn a_cell_is_infected_where_the_expression_around_the_change_has_another_value() {
    let source = "static int level = 3;
    int main(int argc, char **argv) {
        int n = atoi(argv[1]), seen = 5, unused;
        unused = n + 2 > 6;
        seen = n;
        if (n == 9) unused = level;
        unused = atoi(argv[1]) < 5;
        return 0;
    }";
    let project = program(source, "-1\n0\n4\n5\n9\n", "operators = ['ROR', 'AOR', 'ABS', 'SDL', 'CRP']", "");
    project.run();
    assert_eq!(weak(&project, "n + 2 > 6", "n + 2 >= 6"), "00100");
    assert_eq!(weak(&project, "n + 2", "n * 2"), "00100");
    assert_eq!(weak(&project, "n + 2", "n - 2"), "00010");
    assert_eq!(weak(&project, "n", "(n == 0 ? (__builtin_trap(), n) : n)"), "01000");
    assert_eq!(weak(&project, "seen = n;", ";"), "11101");
    assert_eq!(weak(&project, "if (n == 9) unused = level;", ";"), "00001");
    assert_eq!(weak(&project, "atoi(argv[1]) < 5", "atoi(argv[1]) <= 5"), "00010");
    assert_eq!(weak(&project, "3", "4"), "NANANANANA", "nothing observes a static initialiser");
    assert_eq!(project.cells("coverage.csv", &project.mutant("n + 2", "n * 2")), "11111");
}

#[test]
fn a_cell_that_is_not_infected_is_not_run() {
    let source = "int main(int argc, char **argv) { int n = atoi(argv[1]); return n * 1; }";
    let project = program(source, "0\n7\n", "operators = ['AOR']", "");
    let ran = project.run();
    // `n / 1` never differs, nor `n % 1` at 0.
    assert_eq!((ran.computed(), ran.runs()), (8, [5, 0]));
}

#[test]
fn observers_neither_trap_nor_miss_a_difference() {
    let source = "static int shared, zero;
    static int bump(void) { return shared += 5; }
    struct bits { unsigned low : 3; int *next; };
    int main(int argc, char **argv) {
        int n = atoi(argv[1]), least = -2147483647 - argc + 1, *none = n > 50 ? &n : NULL;
        struct bits bits = {n, none};
        double real = zero;
        printf(\"%d %d %d\\n\", n + zero, least * (n == 1 ? -1 : 1) != 3, none && *none > 3);
        printf(\"%f %d %d\\n\", real * n, bits.low > 2, bits.next ? *bits.next : n);
        printf(\"%d %d\\n\", (shared > 0) + bump(), bump() > shared);
        return 0;
    }";
    let project = program(source, "0\n1\n60\n", "operators = ['AOR', 'LCR', 'ROR']", "");
    assert!(!project.run().stderr.contains("warning"));
    assert_eq!(weak(&project, "n + zero", "n - zero"), "000", "the observers are in use");
    assert_eq!(weak(&project, "n + zero", "n / zero"), "111");
    assert_eq!(project.stable_files()[1], project.fresh_files(&["--reference"])[1]);
}

#[test]
fn zero_and_minus_zero_differ() {
    let project = program("int main(void) { double x = 0; printf(\"%f\", x); }", "x\n", "operators = ['UOI']", "");
    project.run();
    assert_eq!(project.cells("kills.csv", &project.mutant("x", "-x")), "1");
}

#[test]
fn an_operand_with_side_effects_keeps_its_type_and_hides_no_trap() {
    let source = "static struct { unsigned low : 3; } bits = {2};
    static int need(int c) { if (c) exit(2); return 0; }
    int main(int argc, char **argv) {
        int a = 6, b = 0, shown = 1;
        if (--bits.low - 8 < 0) shown = argc ^ 3;
        printf(\"%d\", shown);
        return a * b + need(argc);
    }";
    let project = program(source, "x\n", "compiler = 'clang'\noperators = ['AOR', 'BOR']", "");
    project.run();
    for (original, replacement) in [("argc ^ 3", "argc | 3"), ("a * b", "a / b")] {
        assert_eq!(project.mutant(original, replacement)["status"], "killed", "{replacement}");
    }
}
