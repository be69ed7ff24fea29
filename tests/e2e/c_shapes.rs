//! Shapes of C that mutation tools get wrong. Every cell is checked against plain tools.

use crate::oracle::check_every_cell;
use crate::project::Project;

fn checked(fixture: &str, keys: &str) -> Project {
    let project = Project::fixture(fixture).with_manifest(keys, "");
    check_every_cell(&project);
    project
}

fn has(project: &Project, original: &str, replacement: &str) -> bool {
    project.table("mutants.csv").iter().any(|it| it["original"] == original && it["replacement"] == replacement)
}

fn touches(project: &Project, text: &str) -> bool {
    project.table("mutants.csv").iter().any(|it| it["operator"] != "SDL" && it["original"].contains(text))
}

#[test]
fn old_style_definitions_implicit_int_and_a_bare_return() {
    let project = checked("old_style", "operators = ['ROR', 'AOR', 'NEG', 'UOI']");
    assert_eq!(project.cells("kills.csv", &project.mutant("value > 9", "value <= 9")), "111");
    assert_eq!(project.mutant("n % 2", "n / 2")["function"], "is_odd");
    project.replace("mutmake.toml", "'ROR', 'AOR', 'NEG', 'UOI'", "'SDL'");
    project.run();
    assert_eq!(project.cells("kills.csv", &project.mutant("return;", ";")), "011");
}

#[test]
fn nothing_injected_clashes_with_the_program_or_precedes_its_feature_macros() {
    let project = checked("own_names", "operators = ['ROR', 'SDL']");
    assert_eq!(project.cells("coverage.csv", &project.table("mutants.csv")[0]), "11");
}

#[test]
fn places_that_need_a_constant() {
    let project = checked("constants", "operators = ['CRP', 'AOR']");
    let reach = |original, replacement| project.cells("coverage.csv", &project.mutant(original, replacement));
    assert_eq!(reach("6 / 2", "6 * 2"), "11111", "a static initialiser is reached by every test");
    assert_eq!(reach("4 + 1", "4 - 1"), "11111", "and so is a bound");
    assert_eq!(reach("1 + 0", "1 * 0"), "11110", "a case label is reached with its switch");
    assert_eq!(project.cells("kills.csv", &project.mutant("3", "2")), "00010", "a narrower bit-field");
    assert!(!has(&project, "1 + 0", "1 / 0") && !touches(&project, "2 + 1"));
}

#[test]
fn operands_that_are_not_evaluated_and_code_that_is_left_out() {
    let project = checked("unevaluated", "operators = ['CRP', 'AOR', 'INC']");
    for unused in ["101", "102", "103", "104", "105"] {
        assert!(!touches(&project, unused), "{unused}");
    }
    assert!(has(&project, "n + 4", "n - 4") && has(&project, "n + 6", "n - 6"));
}

#[test]
fn bit_fields_pointers_null_constants_temporaries_and_volatile() {
    let project = checked("types", "operators = ['ROR', 'AOR', 'LCR', 'ASR', 'UOD', 'ABS', 'CRP']");
    assert!(has(&project, "text + sizeof(int)", "text - sizeof(int)") && !has(&project, "to - from", "to + from"));
    assert!(has(&project, "text != 0", "text == 0") && !has(&project, "text != 0", "text < 0"));
    assert!(has(&project, "text || weight", "!!weight") && !has(&project, "shared * 0.5", "shared % 0.5"));
    let rows = project.table("mutants.csv");
    assert!(
        rows.iter().all(|it| it["operator"] != "CRP" || it["original"] != "0" || it["function"] == "main"),
        "0 as a null pointer"
    );
    assert!(rows.iter().all(|it| it["operator"] != "ABS" || !it["original"].contains("shared")), "read twice");
}

#[test]
fn side_effects_happen_as_often_and_in_the_order_of_the_plain_mutant() {
    let project = checked("side_effects", "operators = ['ROR', 'AOR', 'LCR', 'INC', 'UOI']");
    let steps: Vec<_> =
        project.table("mutants.csv").into_iter().filter(|it| it["replacement"].starts_with("++")).collect();
    assert!(steps.iter().any(|it| it["original"] == "value"));
    assert!(steps.iter().all(|it| it["line"] != "18" && it["original"] != "total"), "none is unsequenced");
}

#[test]
fn precedence_neighbouring_tokens_case_labels_and_a_dangling_else() {
    let project = checked("precedence", "operators = ['AOR', 'LCR', 'UOD', 'SDL', 'NEG']");
    assert!(has(&project, "b * c", "(b + c)") && has(&project, "a - b * c", "a * (b * c)"));
    assert!(has(&project, "a+-b", "a- -b") && has(&project, "0xE*a", "0xE +a") && has(&project, "a**p", "a/ *p"));
    assert!(has(&project, "a || b && c", "a && (b && c)"));
    assert_eq!(project.cells("kills.csv", &project.mutant("putchar('2');", ";")), "100");
    assert_eq!(project.cells("kills.csv", &project.mutant("putchar('b');", ";")), "100");
}

#[test]
fn macros_as_operands_arguments_and_fragments() {
    let project = checked("macros", "operators = ['ROR', 'AOR', 'LCR', 'SDL', 'CRP']");
    assert!(has(&project, "n < LIMIT", "n > LIMIT") && has(&project, "LIMIT", "LIMIT + 1"));
    assert!(has(&project, "n - m", "n + m") && has(&project, "n + 1", "n * 1") && has(&project, "SWAP(n, m);", ";"));
    assert!(has(&project, "SAME(n) + '0'", "SAME(n) - '0'"));
    let rows = project.table("mutants.csv");
    assert_eq!(rows.iter().filter(|it| it["original"] == "n - m" && it["replacement"] == "n + m").count(), 1);
    assert!(rows.iter().any(|it| it["line"] == "22" && it["operator"] == "AOR"), "across an #if");
    assert!(rows.iter().all(|it| it["line"].parse::<u32>().unwrap() > 13 && it["original"] != "__LINE__"));
}

#[test]
fn a_header_has_one_mutant_that_is_active_everywhere_and_code_runs_before_main() {
    let project =
        checked("shared_header", "sources = ['clamp.h', 'other.c']\nsupport = ['main.c']\noperators = ['ROR', 'AOR']");
    assert_eq!(project.table("mutants.csv").iter().filter(|it| it["replacement"] == "value < 5").count(), 1);
    assert_eq!(project.cells("kills.csv", &project.mutant("value > 5", "value < 5")), "110");
    assert_eq!(project.cells("kills.csv", &project.mutant("3 + 4", "3 * 4")), "001");
}

#[test]
fn a_file_that_includes_itself_for_each_type_has_one_mutant_for_both() {
    let project = checked("twice", "sources = ['scale.c']\nsupport = ['main.c']\noperators = ['AOR', 'UOI']");
    assert_eq!(project.table("mutants.csv").iter().filter(|it| it["replacement"] == "n + 2").count(), 1);
    assert_eq!(project.cells("kills.csv", &project.mutant("n * 2", "n + 2")), "1111");
    // Only the real zero has a sign.
    assert_eq!(project.cells("kills.csv", &project.mutant("n", "-n")), "0111");
}

#[test]
fn a_warning_makes_no_mutant_invalid_under_werror() {
    let flags = "cflags = ['-std=c89', '-pedantic-errors', '-Wall', '-Wextra', '-Werror', '-O2']";
    let project = checked("strict", &format!("{flags}\noperators = ['ROR', 'SDL', 'UOD']"));
    assert_eq!(project.mutant("result = n > 0;", ";")["status"], "killed");
}

#[test]
fn no_function_is_made_to_fall_off_its_end() {
    let project = Project::fixture("endings").with_manifest("operators = ['SDL', 'NEG', 'CRP']", "");
    project.run();
    let rows = project.table("mutants.csv");
    let on_line = |line: &str| rows.iter().filter(|it| it["line"] == line).count();
    assert_eq!([on_line("7"), on_line("18"), on_line("29"), on_line("36")], [0; 4]);
    assert!(has(&project, "return n;", ";") && has(&project, "return 1;", ";") && has(&project, "goto done;", ";"));
    assert!(rows.iter().all(|it| it["status"] != "invalid"));
}

#[test]
fn extensions_of_the_compiler() {
    let project = checked("extensions", "operators = ['AOR', 'SDL']");
    assert!(
        has(&project, "n + 1", "n - 1") && has(&project, "inner * 3", "inner + 3") && !has(&project, "inner * 3;", ";")
    );
}

#[test]
fn clang_gives_the_verdicts_of_gcc() {
    let project = Project::fixture("macros").with_manifest("operators = ['ROR', 'SDL']\ncompiler = 'gcc'", "");
    project.run();
    let with_gcc = project.stable_files();
    project.replace("mutmake.toml", "'gcc'", "'clang'");
    assert!(project.run().computed() > 0);
    assert_eq!(project.stable_files(), with_gcc);
}

#[test]
fn a_mutant_that_does_not_build_is_invalid_and_spoils_no_other() {
    let project = Project::empty().with_manifest("operators = ['NEG']", "");
    let source = "void missing(void);\nint main(int argc, char **argv) {\n  if (0) missing();\n  if (argc > 1) return 4;\n  return 5;\n}\n";
    project.write("main.c", source);
    project.write("universe", "x\n");
    assert_eq!(project.run().computed(), 1);
    assert_eq!(project.mutant("0", "!0")["status"], "invalid");
    assert_eq!(
        project.stable_files()[1],
        format!("mutant,pool/1\n{},1\n", project.mutant("argc > 1", "!(argc > 1)")["id"])
    );
}

#[test]
fn code_that_only_the_subjects_compiler_reads_is_named_and_the_rest_is_mutated() {
    let project = Project::empty().with_manifest("operators = ['AOR']\ncompiler = 'gcc'", "");
    project.write("main.c", "int f(int n) { int g(void) { return n; } return g(); }\nint main(int argc, char **argv) { return f(argc) + 3; }\n");
    project.write("universe", "x\n");
    project.run().says(&["libclang cannot read", "main.c:1"]);
    assert_eq!(project.mutant("f(argc) + 3", "f(argc) * 3")["status"], "killed");
}

#[test]
fn case_labels_are_switched_without_builds_of_their_own() {
    let source = "enum { LOW = 2 };\n\
        static int calls;\n\
        static unsigned char next(int n) { calls++; return n; }\n\
        static int kind(int n) {\n\
            switch (next(n)) { case 0: n++; case LOW: return n; default: n--; case 'a': return -n; }\n\
        }\n\
        static int wide(unsigned long n) { switch (n) { case -1: return 5; case 7: return 6; } return 0; }\n\
        int main(int count, char **words) {\n\
            int n = atoi(words[1]), first = kind(n);\n\
            printf(\"%d %d %d\\n\", first, wide(n), calls);\n\
        }\n";
    let project =
        crate::project::program(source, "-2\n-1\n0\n1\n2\n3\n6\n7\n96\n97\n98\n255\n", "operators = ['CRP']", "");
    let compiles = project.run().compiles();
    assert_eq!(project.cells("kills.csv", &project.mutant("7", "6")), "000000110000");
    assert_eq!(project.stable_files(), project.fresh_files(&["--reference"]));
    // The enumerator has four mutants that build, each with a compile and a link.
    assert!(compiles < 24, "{compiles}");
}
