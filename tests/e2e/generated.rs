//! Generated suites, and named subsets of a pool.

use crate::project::{Project, Record};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

pub const GENERATED: &str =
    "generate = 'random'\ncount = 40\narguments = ['[0-5]', '( |\\t)?[0-9]']\ninput = '([ab]\\n){0,3}'";

/// The fixture's program, with these suites.
pub fn weighing(subject: &str, suites: &[(&str, &str)]) -> Project {
    let project = Project::fixture("branches").with_subject(&format!("operators = ['ROR']\n{subject}"));
    for (name, keys) in suites {
        project.append("mutmake.toml", &format!("[[subject.tests]]\nname = '{name}'\n{keys}\n"));
    }
    project
}

pub fn summary(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read("results/summary.json")).unwrap()["subjects"][0].clone()
}

fn draws(project: &Project, subset: &str) -> Vec<BTreeSet<String>> {
    let mut draws: BTreeMap<u32, BTreeSet<String>> = BTreeMap::new();
    for row in project.table("subsets.csv").iter().filter(|row| row["subset"] == subset) {
        draws.entry(row["draw"].parse().unwrap()).or_default().insert(row["detector"].clone());
    }
    draws.into_values().collect()
}

fn shown(project: &Project, mutant: &Record, test: &str) -> Value {
    project.mutmake(&["show", &mutant["id"], "--test", test, "--json"]).exits(0).json()["test"].clone()
}

#[test]
fn generated_tests_are_resident_and_stay_as_they_are_when_more_come() {
    let project = weighing("", &[("pool", &GENERATED.replace("40", "6"))]);
    assert_eq!(project.run().runs()[1], 0);
    let (rows, mutant) = (project.table("kills.csv").len() as u64, project.mutant("letter == 'a'", "letter != 'a'"));
    let keys = || Vec::from_iter(project.table("detectors.csv").iter().map(|it| it["key"].clone()));
    let first_keys = keys();

    // Users' results rest on these draws, in every release.
    let test = shown(&project, &mutant, "pool/2");
    assert_eq!((&test["arguments"], &test["stdin"]), (&serde_json::json!(["2", "\t7"]), &"a\na\nb\n".into()));
    let vowels = test["stdin"].as_str().unwrap().matches('a').count();
    assert!(test["original"]["stdout"].as_str().unwrap().ends_with(&format!(" {vowels}\n")));

    project.replace("mutmake.toml", "count = 6", "count = 8");
    assert_eq!(project.run().computed(), 2 * rows);
    assert_eq!(keys()[..6], first_keys);
    let mut in_processes = Project::copy_of(&project.dir);
    in_processes.env.push(("MUTMAKE_WITHOUT", "residence,namespaces".into()));
    in_processes.run();
    assert_eq!(in_processes.stable_files(), project.stable_files());
    project.replace("mutmake.toml", "version = 1", "version = 1\nseed = 2");
    project.run();
    assert_ne!(keys()[..6], first_keys);
}

/// The branches and the functions that gcov sees a run take.
fn by_gcov(project: &Project, line: &str) -> BTreeSet<String> {
    let run = |words: &[&str]| {
        let output =
            Command::new(words[0]).args(&words[1..]).current_dir(project.outside.path()).stdin(Stdio::null()).output();
        Some(output.unwrap()).filter(|it| it.status.success()).unwrap().stdout
    };
    if !project.outside.path().join("covered").exists() {
        run(&["gcc", "--coverage", "-O0", "project/main.c", "-o", "covered"]);
    }
    let script = format!("rm -f *.gcda && ./covered {line} > /dev/null && gcov -b -j -t *.gcda");
    let file = serde_json::from_slice::<Value>(&run(&["sh", "-c", &script])).unwrap()["files"][0].clone();
    let entered = file["functions"].as_array().unwrap().iter().filter(|it| it["execution_count"] != 0);
    let taken = file["lines"].as_array().unwrap().iter().flat_map(|line| {
        let branches = line["branches"].as_array().unwrap().iter().enumerate();
        branches.filter(|(_, it)| it["count"] != 0).map(|(index, _)| format!("{}:{index}", line["line_number"]))
    });
    taken.chain(entered.map(|it| it["name"].to_string())).collect()
}

#[test]
fn covering_subsets_take_just_the_branches_that_gcov_counts() {
    let covering = ("branch", "subset_of = 'pool'\ncover = 'branches'\ndraws = 40");
    let project = weighing("", &[("pool", "universe = 'universe'"), covering]);
    let lines = Vec::from_iter((0..6).flat_map(|kind| [1, 5, 7, 9].map(|amount| format!("{kind} {amount}"))));
    project.write("universe", lines.join("\n"));
    project.run();
    let taken = BTreeMap::from_iter(
        lines.iter().zip(1..).map(|(line, number)| (format!("pool/{number}"), by_gcov(&project, line))),
    );
    let union = |tests: &BTreeSet<String>| BTreeSet::from_iter(tests.iter().flat_map(|test| &taken[test]));
    let all = draws(&project, "branch");
    assert!(all.len() == 40 && BTreeSet::from_iter(&all).len() > 20);
    for mut draw in all.clone() {
        assert_eq!(union(&draw), union(&taken.keys().cloned().collect()));
        // Each test has added a branch to those before it, so they can be taken away in the opposite order.
        while !draw.is_empty() {
            let without = |test: &String| &draw - &BTreeSet::from([test.clone()]);
            draw = draw.iter().map(without).find(|rest| union(rest) != union(&draw)).unwrap();
        }
    }

    // Neither the operators nor the language have a part in it.
    project.write("main.cpp", project.read("main.c"));
    project.replace("mutmake.toml", "operators = ['ROR']", "operators = ['AOR']\nsources = ['main.cpp']");
    project.run();
    assert_eq!(draws(&project, "branch"), all);
}

#[test]
fn subsets_cost_no_cell_and_are_sets_in_every_report() {
    let project = weighing("", &[("pool", GENERATED)]);
    project.run();
    project.write("lists/a", "\u{feff}# chosen\r\n3\r\n\r\n pool/7 \r\n3");
    project.write("lists/b", "1\n");
    project.append("mutmake.toml", "[[subject.tests]]\nname = 'listed'\nsubset_of = 'pool'\nlisted_in = 'lists/*'\n");
    project.append("mutmake.toml", "[[subject.tests]]\nname = 'five'\nsubset_of = 'pool'\ncount = 5\ndraws = 4\n");
    let ran = project.run().says(&["subset five: mean score"]);
    assert_eq!((ran.computed(), ran.compiles()), (0, 0));
    let ids = |ids: &[&str]| BTreeSet::from_iter(ids.iter().map(|id| id.to_string()));
    assert_eq!(draws(&project, "listed"), [ids(&["pool/3", "pool/7"]), ids(&["pool/1"])]);

    let (kills, fives) = (project.table("kills.csv"), draws(&project, "five"));
    assert!(fives.iter().all(|draw| draw.len() == 5) && kills[0].len() == 41);
    let score = |draw: &BTreeSet<String>| {
        kills.iter().filter(|row| draw.iter().any(|test| row[test] == "1")).count() as f64 / kills.len() as f64
    };
    let mean = fives.iter().map(score).sum::<f64>() / 4.0;
    // Student's t for three degrees of freedom.
    let margin = 3.182446 * (fives.iter().map(|draw| (score(draw) - mean).powi(2)).sum::<f64>() / 3.0 / 4.0).sqrt();
    let analysed = project.mutmake(&["analyze", "--json"]).exits(0).json();
    let database = rusqlite::Connection::open(project.path("results/results.sqlite")).unwrap();
    let asked = |query: &str| database.query_row(query, [], |row| row.get::<_, f64>(0)).unwrap();
    for (found, expected) in [
        (summary(&project)["subsets"][1]["score"].as_f64().unwrap(), mean),
        (analysed["sets"][2]["score"].as_f64().unwrap(), mean),
        (analysed["subsets"][1]["score"]["interval"][0].as_f64().unwrap(), mean - margin),
        (asked("SELECT score FROM suites WHERE name = 'five'"), mean),
        (asked("SELECT score_to FROM subsets WHERE name = 'five'"), mean + margin),
        (asked("SELECT count(*) FROM subset_members WHERE name = 'five'"), 20.0),
    ] {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }
    assert!(project.read("results/tables/subsets.csv").contains("prog,five,4,5"));

    project.write("lists/b", "1\n41\n");
    project.mutmake(&["run"]).exits(2).says(&["lists/b:2: the suite `pool` has no test `41`"]);
}

#[test]
fn java_gets_generated_input_and_its_branches_covered() {
    let generated = "generate = 'random'\ncount = 1\narguments = ['1']\ninput = 'a'";
    let covering = ("branch", "subset_of = 'pool'\ncover = 'branches'\ndraws = 20");
    let project =
        weighing("sources = ['Weigh.java']", &[("pool", "universe = 'universe'"), covering, ("drawn", generated)]);
    project.write("a", "a");
    project.write("universe", "0 < a\n1 < a\n2 < a\n3 < a\n4 < a\n1\n");
    project.run();
    // The first falls into the second label, which the second, the third and the last jump to.
    let without_choice = |draw: &BTreeSet<String>| {
        draw.iter().map(|id| &id[5..]).collect::<String>().replace('3', "2").replace('5', "4")
    };
    let kinds = BTreeSet::from_iter(draws(&project, "branch").iter().map(without_choice));
    assert_eq!(Vec::from_iter(kinds), ["1246", "146"]);
    // Without its input, the generated test would kill this as the one before it does.
    let cells = project.cells("kills.csv", &project.mutant("System.in.read() == 'a'", "System.in.read() <= 'a'"));
    assert_eq!(cells, "0000010");
}

#[test]
fn mistakes_are_told_with_their_place() {
    let generated = |keys: &str| format!("generate = 'random'\ncount = 2\n{keys}");
    for (keys, message) in [
        (generated("arguments = ['a', '[0-9']"), "unclosed character class"),
        (generated("arguments = ['\\bx']"), "`\\b` stands for no text"),
        (generated("arguments = ['[\\x00-z]']"), "NUL"),
        (generated("input = '((.{999}){999}){999}'"), "more than the limit"),
        (generated("input = '[α-ω]'"), "beyond ASCII"),
        (generated(""), "neither `arguments` nor `input`"),
        (generated("input = 'a'\nuniverse = 'u'"), "exactly one of"),
        (generated("input = 'a'\nonly = [1, 3]"), "the suite has no test `3`"),
        ("universe = 'u'\ncount = 2".into(), "`count` goes with `generate`"),
        ("universe = 'u'\ndraws = 2".into(), "`draws` goes with `subset_of`"),
        ("subset_of = 'pol'\ncount = 2".into(), "did you mean `pool`?"),
        ("subset_of = 'pool'\ncount = 2\ncover = 'branches'".into(), "exactly one of"),
        ("subset_of = 'pool'\ncount = 2\nrepeat = 3".into(), "a subset takes no `repeat`"),
    ] {
        weighing("", &[("pool", GENERATED), ("more", &keys)])
            .mutmake(&["run"])
            .exits(2)
            .says(&["mutmake.toml:", message]);
    }
}
