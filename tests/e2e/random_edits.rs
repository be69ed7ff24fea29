//! Whatever is edited, and in whatever order, a cached run gives what a fresh one gives.

use crate::project::Project;
use fastrand::Rng;
use std::fs;

const SEEDS: std::ops::Range<u64> = 1..3;
const ROUNDS: usize = 7;

/// Pairs of texts, either of which may be put in place of the other.
const SWAPS: [(&str, &str, &str); 14] = [
    ("grade.c", "mark >= PASS_MARK", "mark + 1 > PASS_MARK"),
    ("grade.c", "mark == 100", "mark % 7 == 0"),
    ("grade.c", "/* The letter for a mark. */", "/* The letter\n\n */"),
    ("grade.c", "return 'F';", "return 'A' + __LINE__;"),
    ("grade.c", "-99", "49"),
    ("grade.h", "PASS_MARK 50", "PASS_MARK (EXTRA + 40)"),
    ("main.c", "return 3;", "return grade(3);"),
    ("mutmake.toml", "\"ROR\"", "\"NEG\", \"AOR\", \"SDL\""),
    ("mutmake.toml", "-DEXTRA=9", "-DEXTRA=30"),
    ("mutmake.toml", "equivalence = \"off\"", "equivalence = \"compiler\""),
    ("mutmake.toml", "compare = ['stdout']", "compare = ['stderr', 'exit']"),
    ("mutmake.toml", "cwd = '.'", "cwd = 'data'"),
    ("mutmake.toml", "inputs = ['**']", "inputs = ['**', '!data/a']"),
    ("faulty/grade.h", "PASS_MARK 60", "PASS_MARK 11"),
];

fn edit(project: &Project, random: &mut Rng) -> String {
    let mark = [10, 49, 50, 51, 70, 100][random.usize(..6)];
    let file = ["data/a", "data/b", "data/later", "praise", "data/praise"][random.usize(..5)];
    let mut tests: Vec<String> = project.read("universe").lines().map(|line| format!("{line}\n")).collect();
    let place = random.usize(1..=tests.len());
    match random.u32(..10) {
        0 => tests.insert(place, format!("{mark}\n")),
        1 => tests.insert(place, format!("{}{file}\n", if random.bool() { "@" } else { "< " })),
        2 if place < tests.len() => drop(tests.remove(place)),
        3 | 4 => project.write(file, mark.to_string()),
        5 => drop(fs::remove_file(project.path(file))),
        _ => {
            let (file, one, other) = SWAPS[random.usize(..SWAPS.len())];
            let (old, new) = if project.read(file).contains(one) { (one, other) } else { (other, one) };
            project.replace(file, old, new);
            return format!("{file}: {old} to {new}");
        }
    }
    project.write("universe", tests.concat());
    format!("{file} or line {place}, with {mark}")
}

#[test]
fn a_cached_result_always_equals_a_fresh_one() {
    for seed in SEEDS {
        let (project, mut random) = (Project::fixture("grader"), Rng::with_seed(seed));
        project.replace(
            "mutmake.toml",
            "sources",
            "cflags = ['-DEXTRA=9']\ninputs = ['**']\nfaults = ['faulty']\nsources",
        );
        project.append("mutmake.toml", "compare = ['stdout']\ncwd = '.'\n");
        project.write("faulty/grade.h", project.read("grade.h").replace("50", "60"));
        project.run();
        let mut history = Vec::new();
        for _ in 0..ROUNDS {
            for _ in 0..random.u32(1..4) {
                history.push(edit(&project, &mut random));
            }
            if random.u32(..6) == 0 {
                project.mutmake(&["cache", "gc"]).exits(0);
            }
            project.run();
            assert_eq!(project.stable_files(), project.fresh_files(&[]), "seed {seed}, after {history:#?}");
        }
    }
}

/// The same for bodies, for what lies outside them, and for cases. A case that fails is left out on both sides.
const CODE_SWAPS: [(&str, &str, &str); 12] = [
    ("tally.c", "value > 9 ? 9", "value >= 10 ? 9"),
    ("tally.c", ": value;", ": value < 0 ? twice(value) : value;"),
    ("tally.c", "value + value;", "value + value + (value == 4);"),
    ("tally.c", "int twice(int value) {", "int twice(int value) {\n    static int one = 1;\n    value *= one;"),
    ("tally.c", "return ++issued;", "return ++issued + (__LINE__ < 0);"),
    ("tally.c", "int next_ticket(void)", "/*\n*/ int  next_ticket(void)"),
    ("tally.h", "int clamp(int value);", "int clamp(int);"),
    ("with_cmocka.c", "return 12;", "return twice(5);"),
    ("with_cmocka.c", "clamp(3), 3)", "clamp(-3) > 9,\n0)"),
    ("with_cmocka.c", "twice(2), 4", "twice(1), __LINE__ % 2 + 2"),
    ("with_cmocka.c", "const struct CMUnitTest", "next_ticket();\n    struct CMUnitTest"),
    ("mutmake.toml", "'ROR', 'AOR'", "'CRP', 'NEG'"),
];

fn edit_code(project: &Project, random: &mut Rng) -> String {
    let (number, file) = (random.u32(..4), "with_cmocka.c");
    let case =
        format!("static void extra_{number}(void **state) {{\n    assert_true(clamp(twice({number})) < 9);\n}}\n");
    let registration = format!("        cmocka_unit_test(extra_{number}),\n");
    if random.u32(..3) > 0 {
        let (file, one, other) = CODE_SWAPS[random.usize(..CODE_SWAPS.len())];
        let (old, new) = if project.read(file).contains(other) { (other, one) } else { (one, other) };
        project.replace(file, old, new);
        return format!("{file}: {old} to {new}");
    }
    if project.read(file).contains(&case) {
        [case, registration].iter().for_each(|part| project.replace(file, part, ""));
    } else {
        let before = ["clamps_not", "adds_2"][random.usize(..2)];
        for (new, next) in
            [(case, format!("static void {before}")), (registration, format!("        cmocka_unit_test({before}"))]
        {
            project.replace(file, &next, &(new + &next));
        }
    }
    format!("the case extra_{number}")
}

#[test]
fn cells_kept_across_edits_to_functions_and_cases_equal_fresh_ones() {
    let (mut kept, mut history) = (0, Vec::new());
    let (project, mut random) = (crate::frameworks::with_cmocka(), Rng::with_seed(1));
    project.run();
    for _ in 0..2 * ROUNDS {
        for _ in 0..random.u32(1..3) {
            history.push(edit_code(&project, &mut random));
        }
        if random.u32(..6) == 0 {
            project.mutmake(&["cache", "gc"]).exits(0);
        }
        kept += u32::from(project.run().json()["cells"]["cached"] != 0);
        assert_eq!(project.stable_files(), project.fresh_files(&[]), "after {history:#?}");
    }
    assert!(kept as usize >= ROUNDS, "only {kept} runs kept any cell");
}
