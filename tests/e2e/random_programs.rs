//! On random programs, `paths` finds every violation that `monitor` does, and both agree with the reference path.

use crate::project::Project;
use fastrand::Rng;

const PATTERNS: [(&str, &str); 11] = [
    ("absence", "p"),
    ("existence", "p"),
    ("bounded-existence", "p"),
    ("universality", "p"),
    ("precedence", "ps"),
    ("response", "ps"),
    ("precedence-chain-2-1", "pst"),
    ("precedence-chain-1-2", "pst"),
    ("response-chain-2-1", "pst"),
    ("response-chain-1-2", "pst"),
    ("constrained-chain", "pstz"),
];
const SCOPES: [(&str, &str); 5] =
    [("globally", ""), ("before", "r"), ("after", "q"), ("between", "qr"), ("after-until", "qr")];
const EVENTS: [&str; 10] = [
    "call a",
    "call b",
    "return b",
    "call f1",
    "return f0",
    "call abs",
    "call a in f0",
    "read g",
    "write g",
    "call exit",
];

/// `coin` takes the test's next bit, and ends the run when there is none, so that every mutant finishes.
const SUPPORT: &str = "#include <stdlib.h>
int g, f0(void); const char *bits;
int a(void) { return 1; }
int b(void) { return 0; }
int coin(void) { if (!*bits) exit(0); return *bits++ == '1'; }
int (*pick(void))(void) { return coin() ? a : b; }
int main(int argc, char **argv) { bits = argv[1]; return f0() & 0; }
";

fn expression(random: &mut Rng, depth: u32) -> String {
    let shapes: &[&str] = if depth == 0 {
        &["a()", "b()", "coin()", "g", "0", "1", "pick()()"]
    } else {
        &[
            "(# && #)",
            "(# || #)",
            "!#",
            "(# ? # : #)",
            "(# ^ #)",
            "abs(#)",
            "(#, #)",
            "(coin() && f1())",
            "(# < #)",
            "#",
        ]
    };
    fill(random.choice(shapes).unwrap(), random, depth)
}

fn statement(random: &mut Rng, depth: u32) -> String {
    let shapes: &[&str] = if depth == 0 {
        &["#;", "#;", "g = #;", "if (coin()) return #;", "if (coin()) goto end;", "g++;"]
    } else {
        &[
            "@ @",
            "if (#) { @ } else { @ }",
            "while (coin()) { @ if (#) break; }",
            "do { @ if (#) continue; @ } while (coin());",
            "switch (#) { case 0: @ case 1: @ break; default: @ }",
            "if (!setjmp(back)) { @ if (coin()) longjmp(back, 1); @ }",
        ]
    };
    fill(random.choice(shapes).unwrap(), random, depth)
}

fn fill(shape: &str, random: &mut Rng, depth: u32) -> String {
    let is_statement = shape.ends_with([';', '}', '@']);
    let part = |c| match c {
        '#' => expression(random, if is_statement { 1 } else { depth - 1 }),
        '@' => statement(random, depth - 1) + "\n",
        other => other.to_string(),
    };
    shape.chars().map(part).collect()
}

/// With each of `count` random properties given to both checkers.
fn random_project(seed: u64, depth: u32, count: usize, operators: &str) -> Project {
    let mut random = Rng::with_seed(seed);
    let project = Project::empty().with_manifest(&format!("support = ['support.c']\noperators = [{operators}]"), "");
    let mut source = "#include <setjmp.h>\nextern int g; int a(void), b(void), coin(void), abs(int), f1(void), (*pick(void))(void);\n".to_owned();
    for name in ["f0", "f1"] {
        source += &format!("int {name}(void) {{ jmp_buf back;\n{}end: return 0; }}\n", fill("@ @", &mut random, depth));
    }
    project.write("main.c", source);
    project.write("support.c", SUPPORT);
    let bits = |_| (0..24).map(|_| random.choice(['0', '1']).unwrap()).chain(['\n']).collect::<String>();
    project.write("universe", (0..6).map(bits).collect::<String>());
    for number in 0..count {
        let ((pattern, own), (scope, bounds)) = (PATTERNS[number % 11], SCOPES[number % 5]);
        let letters =
            own.chars().chain(bounds.chars()).map(|it| format!("; {it} = '{}'", random.choice(EVENTS).unwrap()));
        let keys = format!("entry = 'f0'; pattern = '{pattern}'; scope = '{scope}'{}", letters.collect::<String>());
        ["paths", "monitor"].iter().for_each(|checker| project.add_property(&number.to_string(), checker, &keys));
    }
    project
}

#[test]
fn paths_finds_every_violation_that_a_monitor_sees() {
    let (mut seen, mut held) = (0, 0);
    for seed in 1..=5 {
        let project = random_project(seed, 3, 55, "'SDL', 'NEG', 'LCR', 'UOD', 'CRP'");
        project.run();
        let detectors = project.table("detectors.csv");
        let is_violated = |id: &str| detectors.iter().find(|it| it["id"] == id).unwrap()["baseline"] == "violated";
        let baselines = Vec::from_iter(
            (0..55).map(|it| ["paths", "monitor"].map(|set| format!("{set}/{it}")).map(|id| (is_violated(&id), id))),
        );
        for row in project.table("kills.csv") {
            for pair in &baselines {
                assert!(pair.iter().all(|(_, id)| row[id] != "NA"));
                let [paths, monitor] = pair.each_ref().map(|(violated, id)| violated ^ (row[id] == "1"));
                assert!(
                    paths || !monitor,
                    "seed {seed}, {} on {}:\n{}",
                    pair[0].1,
                    row["mutant"],
                    project.read("main.c")
                );
                seen += u32::from(monitor);
                held += u32::from(!paths);
            }
        }
    }
    assert!(seen > 1000 && held > 1000, "{seen} violations seen, and {held} cells that hold");
}

#[test]
fn one_schemata_gives_what_checking_each_mutant_alone_does() {
    let project = random_project(2, 1, 55, "'SDL', 'NEG', 'LCR', 'UOD', 'CRP', 'ROR'");
    project.run();
    assert_eq!(project.stable_files()[1], project.fresh_files(&["--reference"])[1]);
    let killing =
        project.table("detectors.csv").into_iter().filter(|it| it["kind"] == "property" && it["kills"] != "0");
    assert!(killing.count() >= 10);
}
