//! Shapes of C++ that mutation tools get wrong. Every cell is checked against the reference path.

use crate::project::Project;

/// `keys` must name the `sources`, which are files of the fixture. Its universe is `0`, `2` and `7`.
fn shape(keys: &str) -> Project {
    let standard = if keys.contains("cflags") { "" } else { "cflags = ['-std=c++17']" };
    Project::fixture("cpp_shapes").with_manifest(&format!("support = ['main.cpp']\n{standard}\n{keys}"), "")
}

/// Runs it, and checks that every mutant builds and that plain builds give the same verdicts. Gives the compiles.
pub fn check_against_the_reference(project: &Project) -> u64 {
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let [mutants, kills, ..] = project.stable_files();
    assert!(!mutants.contains(",invalid,") && mutants.contains(",killed,"), "{mutants}");
    assert_eq!(kills, project.fresh_files(&["--reference"])[1], "{mutants}");
    ran.compiles()
}

/// Each as `original -> replacement`, whichever operators the manifest chooses.
fn proposed(project: &Project) -> Vec<String> {
    let manifest = project.read("mutmake.toml");
    let lines = manifest.lines().filter(|line| !line.starts_with("operators"));
    project.write("mutmake.toml", Vec::from_iter(lines).join("\n"));
    let mutants = project.mutants();
    project.write("mutmake.toml", manifest);
    mutants
        .iter()
        .map(|it| format!("{} -> {}", it["original"].as_str().unwrap(), it["replacement"].as_str().unwrap()))
        .collect()
}

#[track_caller]
fn assert_proposes(project: &Project, wanted: &[&str], unwanted: &[&str]) {
    let all = proposed(project);
    wanted.iter().for_each(|change| assert!(all.iter().any(|it| it == change), "no `{change}` in {all:#?}"));
    unwanted.iter().for_each(|start| assert!(all.iter().all(|it| !it.starts_with(start)), "`{start}` in {all:#?}"));
}

fn kills(project: &Project, original: &str, replacement: &str) -> String {
    project.cells("kills.csv", &project.mutant(original, replacement))
}

#[test]
fn places_that_need_a_constant() {
    let project = shape("sources = ['constants.cpp']\noperators = ['CRP', 'ASR']");
    check_against_the_reference(&project);
    assert_eq!(kills(&project, "3", "4"), "111", "a template's argument");
    assert_eq!(kills(&project, "sum += n", "sum -= n"), "111", "a function that only the compiler calls");
    assert_eq!(project.cells("coverage.csv", &project.mutant("2", "3")), "111");
    let unwanted = ["41 ", "51", "52", "53", "3 -> -1", "3 -> 0", "2 -> 1", "255 -> 256", "255 -> -1", "turn < 2 "];
    assert_proposes(&project, &["255 -> 254", "5 -> -1", "true -> false"], &unwanted);
}

#[test]
fn operands_that_are_not_evaluated_and_code_that_is_left_out() {
    let project = shape("sources = ['unevaluated.cpp']\noperators = ['INC', 'LCR', 'AOR']");
    check_against_the_reference(&project);
    assert_proposes(
        &project,
        &["copy * helper(n) -> copy + helper(n)"],
        &["61", "62", "63", "64", "65", "66", "n + 6"],
    );
}

#[test]
fn overloaded_operators_and_functions_scoped_enums_and_null_pointers() {
    let project = shape("sources = ['overloads.cpp']\noperators = ['ROR', 'LCR', 'UOD', 'NEG', 'SDL']");
    let compiles = check_against_the_reference(&project);
    assert!(compiles < 15, "{compiles} compiles, although no mutant needs a build of its own");
    let wanted = [
        "one + two -> one - two",
        "one < two -> true",
        "one < two and not none -> not none",
        "Side(n & 1) == Side::left -> Side(n & 1) < Side::left",
        "none == nullptr -> none != nullptr",
        "'c' -> 'd'",
        "31 -> 1",
    ];
    let unwanted = [
        "one + two -> one *",
        "one < two -> one >",
        "none == nullptr -> none <",
        "letter -> -letter",
        "0 -> ",
        "31 -> 0",
    ];
    assert_proposes(&project, &wanted, &unwanted);
}

#[test]
fn temporaries_references_and_captures() {
    let project = shape("sources = ['lifetimes.cpp']\noperators = ['ROR', 'SDL', 'AOR']");
    check_against_the_reference(&project);
    assert_eq!(kills(&project, "n > 1", "n < 1"), "111", "it chooses between two objects of one value");
    assert_proposes(&project, &["n -> -n"], &["other -> "]);
}

#[test]
fn lambdas_exceptions_initialisers_and_the_heads_of_statements() {
    let project = shape("sources = ['statements.cpp']\noperators = ['SDL', 'NEG', 'ASR', 'EHC', 'EHR']");
    check_against_the_reference(&project);
    let mutant = project.mutant("tare += slot", "tare -= slot");
    assert_eq!(mutant["function"], "shop::Shelf::weight");
    assert_eq!(project.cells("coverage.csv", &mutant), "001");
    let wanted = ["2 - 1 -> 2 + 1", "6 -> 7", "n % 2 -> n / 2", "1'000 -> 999", "return 'p'; -> ;"];
    assert_proposes(&project, &wanted, &["return 'n'; ", "throw n; "]);
}

#[test]
fn default_arguments_and_member_initialisers_are_switched_and_have_coverage() {
    let project = shape("sources = ['statements.cpp']\noperators = ['CRP']\ncompiler = 'clang++'");
    let compiles = project.run().compiles();
    assert!(compiles < 25, "{compiles} compiles, although only a bound and a case label need builds of their own");
    for (original, replacement) in [("6", "7"), ("2", "3")] {
        assert_eq!(project.cells("coverage.csv", &project.mutant(original, replacement)), "001");
        assert_eq!(kills(&project, original, replacement), "001");
    }
}

#[test]
fn a_header_or_template_has_one_mutant_that_is_active_everywhere_and_code_runs_before_main() {
    let project = shape("sources = ['shared.hpp']\noperators = ['AOR']");
    project.replace("mutmake.toml", "'main.cpp'", "'main.cpp', 'shared.cpp', 'shared_early.cpp'");
    check_against_the_reference(&project);
    assert_eq!(kills(&project, "a * b", "a - b"), "111");
    assert_proposes(&project, &["a / 2 -> a % 2"], &["a * b -> a % b"]);
    let twins = project.table("mutants.csv").into_iter().filter(|it| it["replacement"] == "n - 1");
    let twins = Vec::from_iter(twins.map(|it| (it["function"].clone(), project.cells("kills.csv", &it))));
    assert_eq!(twins, [("Left::side".into(), "011".into()), ("Right::side".into(), "100".into())]);
}

#[test]
fn comparisons_concepts_and_coroutines_of_cpp20_under_werror() {
    let flags = "cflags = ['-std=c++20', '-Wall', '-Wextra', '-pedantic-errors', '-Werror']";
    let project = shape(&format!("sources = ['twenty.cpp']\noperators = ['ROR']\n{flags}"));
    check_against_the_reference(&project);
    let wanted =
        ["own < wanted -> own >= wanted", "own != wanted -> own == wanted", "n + 1 -> n % 1", "n * n -> n + n"];
    assert_proposes(&project, &wanted, &["71", "72", "73", "74", "total"]);
}

#[test]
fn an_edit_to_the_blanks_in_a_raw_string_is_an_edit() {
    let project = shape("sources = ['text.cpp']\noperators = ['ROR']");
    project.write("text.cpp", "int run(int n) { return n > int(sizeof R\"(\n\n)\"); }\n");
    project.run();
    let before = project.stable_files();
    project.replace("text.cpp", "(\n\n)", "(\n      \n)");
    project.run();
    assert_ne!(project.stable_files()[1], before[1]);
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
}

#[test]
fn equivalence_keeps_private_state_and_functions_that_nothing_calls() {
    let project =
        shape("sources = ['equivalent.hpp', 'equivalent.cpp']\noperators = ['SDL']\nequivalence = 'compiler'");
    project.run();
    let status = |original| project.mutant(original, ";")["status"].clone();
    assert_eq!(status("n += 0;"), "equivalent");
    assert_eq!(status("copy = copy;"), "equivalent");
    assert_eq!(status("last = n;"), "survived", "only a function that the excerpt lacks reads it");
    assert_eq!(status("size += more;"), "unreached", "no unit makes code for it unless it is told to");
}
