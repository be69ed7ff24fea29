//! Whatever is edited, and in whatever order, a cached run gives what a fresh one gives.

use crate::project::Project;
use fastrand::Rng;
use std::fs;

const SEEDS: std::ops::Range<u64> = 1..4;
const ROUNDS: usize = 10;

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
