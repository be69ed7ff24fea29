//! What the matrices and statuses mean.

use crate::project::{Project, program};

const BRANCHES: &str = "int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    if (n > 0 && n < 5) puts(n == 1 ? n != 11 ? \"one\" : \"x\" : n != 12 ? \"few\" : \"y\");
    if (n == 99) return n >= 13;
    return 0;
}";

#[test]
fn coverage_follows_short_circuits_and_branches_on_both_paths() {
    let project = program(BRANCHES, "0\n1\n2\n7\n", "operators = ['ROR']", "");
    project.run();
    let reach = |original| project.cells("coverage.csv", &project.mutant(original, "0"));
    assert_eq!(
        ["n > 0", "n < 5", "n == 1", "n != 11", "n != 12", "n >= 13"].map(reach),
        ["1111", "0111", "0110", "0100", "0010", "0000"]
    );
    let status = |original, replacement| project.mutant(original, replacement)["status"].clone();
    assert_eq!(
        [status("n < 5", "1"), status("n < 5", "n <= 5"), status("n >= 13", "0")],
        ["killed", "survived", "unreached"]
    );
    let fast = project.stable_files();
    let reference = project.mutmake(&["run", "--reference", "--json"]).exits(0);
    assert_eq!(reference.json()["cells"]["cached"], 0, "the paths share no verdict");
    assert_eq!(project.stable_files(), fast);
    assert_eq!(project.fresh_files(&["-j", "1"]), fast);
}

#[test]
fn only_what_is_compared_kills() {
    let source = "int main(int argc, char **argv) {
        printf(\"%d\", argc + 11);
        fprintf(stderr, \"%d\", argc + 12);
        fprintf(fopen(\"out\", \"a\"), \"%d\", argc + 13);
        return argc + 14;
    }";
    let project = program(source, "x\n", "operators = ['AOR']", "#compare");
    for (compare, expected) in
        [("", "1001"), ("['stdout']", "1000"), ("['stderr', 'exit']", "0101"), ("['files']", "0010")]
    {
        let manifest = project.read("mutmake.toml");
        project
            .append("mutmake.toml", &if compare.is_empty() { String::new() } else { format!("compare = {compare}") });
        project.run();
        let killed = |n| project.cells("kills.csv", &project.mutant(&format!("argc + {n}"), &format!("argc * {n}")));
        assert_eq!([11, 12, 13, 14].map(killed).concat(), expected, "{compare}");
        project.write("mutmake.toml", manifest);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn a_crash_kills_whatever_is_compared() {
    let project = program(
        "int main(int argc, char **argv) { return argc + (argc == 9); }",
        "x\n",
        "operators = ['ABS', 'AOR']",
        "compare = ['stdout']",
    );
    project.run();
    assert_eq!(project.mutant("argc + (argc == 9)", "argc / (argc == 9)")["status"], "killed");
    assert_eq!(project.mutant("argc + (argc == 9)", "argc * (argc == 9)")["status"], "survived");
}

const EQUIVALENTS: &str = "int main(int argc, char **argv) {
    if (!argc) return 3;
    int unused = argc + 2;
    return argc == 7;
}";

#[test]
fn compiled_code_shows_equivalents_and_duplicates() {
    let project = program(EQUIVALENTS, "x\n", "operators = ['AOR', 'NEG', 'UOD', 'UOI']\nequivalence = 'compiler'", "");
    project.run();
    assert_eq!(project.mutant("argc + 2", "argc - 2")["status"], "equivalent");
    let rows = project.table("mutants.csv");
    let last = |replacement: &str| rows.iter().rfind(|it| it["replacement"] == replacement).unwrap();
    assert_eq!((&*last("!argc")["status"], &*last("!argc")["duplicate_of"]), ("survived", ""));
    let counted = rows.iter().filter(|it| it["status"] != "equivalent");
    let score = counted.clone().filter(|it| it["status"] == "killed").count() as f64 / counted.count() as f64;
    assert_eq!(project.run().json()["score"], score);
    assert_eq!(project.table("detectors.csv")[0]["score"], score.to_string());

    project.write("main.c", "int main(int argc, char **argv) { return (unsigned)argc > 9u ? 4 : 0; }");
    project.replace("mutmake.toml", "'AOR', 'NEG', 'UOD', 'UOI'", "'ROR', 'CRP'");
    project.run();
    let first = project.mutant("(unsigned)argc > 9u", "(unsigned)argc >= 9u");
    assert_eq!(project.mutant("9u", "8u")["duplicate_of"], first["id"]);
}

#[test]
fn equivalence_by_function_keeps_what_only_other_functions_read() {
    let source = "static int last;
    static int memory(int value) { static int kept; if (value) kept = value; return kept; }
    static int twice(int n);
    void set(int n) { last = n + 1; memory(n + 2); }
    int get(void) { return last ^ memory(0); }
    static int twice(int n) { return n + n; }
    int main(void) { return twice(2) != 4; }";
    let project = program(source, "x\n", "operators = ['AOR']\nequivalence = 'compiler'", "");
    let statuses = || {
        project.run();
        [("n + 1", "n - 1"), ("n + 2", "n * 2"), ("n + n", "n * n")]
            .map(|(old, new)| project.mutant(old, new)["status"].clone())
    };
    assert_eq!(statuses(), ["unreached", "unreached", "survived"]);
    project.replace("mutmake.toml", "'compiler'", "'whole-file'");
    assert_eq!(statuses(), ["unreached", "unreached", "equivalent"], "only the one caller shows that");
}

#[test]
fn equivalence_by_function_keeps_what_the_other_functions_mean() {
    let sources = [
        "inline __attribute__((always_inline)) int big(int c) { return c > 8 || c < 2; } int show(int c) { return big(c); }",
        "static int isdigit(int c) { return c - '0' < 8u; } int show(int c) { return isdigit(c) || c == '8'; }",
        "__attribute__((weak)) int hook(int c) { return 0; } int show(int c) { return c == 2 || hook(c); }",
    ];
    for source in sources {
        let project = program(source, "x\n", "operators = ['LCR']\nequivalence = 'compiler'", "");
        project.append("main.c", "\nint main(void) { return 0; }");
        project.run();
        assert!(project.table("mutants.csv").iter().all(|it| it["status"] == "unreached"), "{source}");
    }
}

#[test]
fn equivalence_by_function_ends_although_inlining_every_call_would_not() {
    let level = |n: u32| format!("int f{n}(int x) {{ return f{0}(x) ^ f{0}(x >> 1) ^ f{0}(x >> 2); }}\n", n - 1);
    let levels = String::from_iter((1..40).map(level));
    let source = format!(
        "int f0(int x) {{ return puts(\"\") ? f0(f0(x) ^ f0(~x)) : x; }}\n{levels}int top(int x) {{ return f39(x) * 1; }}\nint main(void) {{ return 0; }}"
    );
    let project = program(&source, "x\n", "operators = ['AOR']\nequivalence = 'compiler'", "");
    project.run();
    let status = |replacement| project.mutant("f39(x) * 1", replacement)["status"].clone();
    assert_eq!([status("f39(x) / 1"), status("f39(x) + 1")], ["equivalent", "unreached"]);
}

#[test]
fn two_operators_that_make_one_text_each_keep_their_mutant() {
    let project = program(
        "int main(int argc, char **argv) { if (argc) return 2; return 3; }",
        "x\n",
        "operators = ['NEG', 'UOI']",
        "",
    );
    project.run();
    let twins: Vec<_> = project.table("mutants.csv").into_iter().filter(|it| it["replacement"] == "!argc").collect();
    assert_eq!(
        (&*twins[0]["operator"], &*twins[1]["operator"], &twins[1]["duplicate_of"]),
        ("NEG", "UOI", &twins[0]["id"])
    );
    assert_eq!(project.cells("kills.csv", &twins[1]), "1");
}

#[test]
fn an_edit_to_a_function_compiles_no_excerpt_of_one_that_does_not_call_it() {
    let source = "int idle(int n) { return n < 5 ? n * 3 : n - 1; }\nint main(int c, char **v) {\n  return c;\n}\n";
    let compiles_after_an_edit = |equivalence: &str| {
        let project = program(source, "a\n", &format!("operators = ['AOR']\nequivalence = '{equivalence}'"), "");
        project.run();
        project.replace("main.c", "return c;", "puts(*v);\n  return c;");
        project.run().compiles()
    };
    assert_eq!(compiles_after_an_edit("compiler"), compiles_after_an_edit("off"));
}

#[test]
fn a_declared_equivalent_leaves_the_score_unless_it_is_killed_or_gone() {
    let project = Project::fixture("grader");
    project.run();
    let (alive, killed) = (project.mutant("mark == 100", "0"), project.mutant("mark >= PASS_MARK", "1"));
    let entry = |id: &str| format!("[[equivalent]]\nmutant = '{id}'\nreason = 'judged'\n");
    project.write("judged.toml", [entry(&alive["id"]), entry(&killed["id"]), entry("0123456789ab")].concat());
    project.replace("mutmake.toml", "sources", "include = ['judged.toml']\nsources");
    let ran = project.run().says(&[
        &format!("{} equivalent, but it is killed", killed["id"]),
        "0123456789ab equivalent, but there is no such",
    ]);
    assert_eq!(ran.computed(), 0);
    assert_eq!(project.mutant("mark == 100", "0")["status"], "equivalent");
    assert_eq!(project.mutant("mark >= PASS_MARK", "1")["status"], "killed");
}

#[test]
fn tests_that_fail_or_vary_on_the_original_are_reported_and_left_out() {
    let source = "#include <time.h>
    int main(int argc, char **argv) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        if (*argv[1] == 'c') abort();
        if (*argv[1] == 't') printf(\"%ld\", now.tv_nsec);
        return argc + 5;
    }";
    let project = program(source, "crash\ntime\nfine\n", "operators = ['AOR']", "");
    let ran = project.run().says(&["pool/1 (it died of SIGABRT", "flaky", "pool/2"]);
    assert_eq!(project.baselines(), ["pool/1 fail", "pool/2 flaky", "pool/3 pass"]);
    assert!(project.stable_files()[1].starts_with("mutant,pool/3\n"));
    assert_eq!(ran.computed(), 4);
}

#[test]
fn a_test_under_which_the_schemata_differs_gets_plain_builds() {
    let source = "extern char etext, __executable_start;
    int main(int argc, char **argv) {
        if (*argv[1] == 's') printf(\"%d\", &etext - &__executable_start > 0x1400);
        return argc + 2;
    }";
    let project = program(source, "size\nother\n", "operators = ['AOR']", "");
    project.run().says(&["does not behave as the original", "pool/1"]);
    assert_eq!(project.cells("kills.csv", &project.mutant("argc + 2", "argc * 2")), "00");
    assert_eq!(project.cells("kills.csv", &project.mutant("argc + 2", "argc - 2")), "11");
}

const LONG_WAY_ROUND: &str = "int main(int argc, char **argv) {
    unsigned turns = 0;
    while (turns < (600u >> 1)) turns++;
    return 0;
}";

#[test]
fn the_step_limit_decides_a_hang_and_the_audit_labels_one_that_would_finish() {
    let project = program(LONG_WAY_ROUND, "x\n", "operators = ['BOR']\nstep_limit = 100", "");
    project.run();
    assert_eq!(project.table("mutants.csv")[0]["status"], "survived", "four times the original's steps");
    project.replace("main.c", ">> 1", ">> 4");
    project.run();
    let mutant = &project.table("mutants.csv")[0];
    project.mutmake(&["show", &mutant["id"]]).says(&["past the step limit: pool/1"]);
    project
        .mutmake(&["audit", "--sample", "0"])
        .exits(0)
        .says(&["1 disagreement, 0 unexplained", "the fast path cut off"]);
    project.replace("mutmake.toml", "step_limit = 100", "");
    project.run();
    assert_eq!(project.table("mutants.csv")[0]["status"], "survived");
}

#[test]
fn the_audit_fails_on_a_disagreement_that_nothing_explains() {
    // Only a mutant asks whether the runtime is linked in, which is defined behaviour.
    let source = "extern void __mutmake_sentinel(void) __attribute__((weak));
    int main(int argc, char **argv) { if (argc > 5) return &__mutmake_sentinel != 0; return 0; }";
    let project = program(source, "x\n", "operators = ['NEG']", "");
    project.mutmake(&["audit"]).exits(1).says(&["1 unexplained", "UNEXPLAINED"]);
    project.replace(
        "main.c",
        "return &__mutmake_sentinel != 0;",
        "{ volatile int *gone = malloc(4); free((void *)gone); *gone; return &__mutmake_sentinel != 0; }",
    );
    project.mutmake(&["audit"]).exits(0).says(&["0 unexplained", "heap-use-after-free"]);
    project.replace("main.c", "free((void *)gone); *gone;", "if (*gone) puts(\"\");");
    project.replace("mutmake.toml", "'NEG'", "'ROR'");
    project.mutmake(&["audit"]).exits(0).says(&["0 unexplained", "uninitialised"]);
}

#[test]
fn verdicts_repeat_for_mutants_that_read_beyond_their_memory() {
    let source = "int main(int argc, char **argv) {
        long near[2] = {0}, *heap = malloc(16), sum = 0;
        free(heap);
        if (argc > 5) { for (int i = -90; i < 90; i++) sum ^= near[i] * i; sum ^= heap[1] ^ (long)argv[-1]; }
        return __builtin_parityl(sum >> atoi(argv[1]));
    }";
    let universe: String = (0..40).map(|shift| format!("{shift}\n")).collect();
    let project = program(source, &universe, "operators = ['NEG']", "");
    project.run();
    assert!(project.cells("kills.csv", &project.mutant("argc > 5", "!(argc > 5)")).contains('1'));
    assert_eq!(project.fresh_files(&["-j", "1"]), project.stable_files());
}

#[test]
fn no_state_passes_from_one_run_to_the_next() {
    let source = "static int count, table[5000];
    static int deep(void) { volatile char far[200000]; return ((volatile char *)far)[-9000]++; }
    int main(int argc, char **argv) {
        int *heap = malloc(100000);
        printf(\"%d %d %d %d %c\", count++, table[4999]++, heap[20000]++, deep(), getchar());
        return (argc > 70) + (argc > 80) + (argc > 90);
    }";
    let project = program(source, "< main.c\n", "operators = ['ROR']", "compare = ['stdout']");
    project.run();
    assert_eq!(project.baselines(), ["pool/1 pass"]);
    assert!(project.table("mutants.csv").iter().all(|it| it["status"] == "survived"));
}
