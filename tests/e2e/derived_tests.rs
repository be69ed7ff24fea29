//! `derive-tests`: counterexamples as tests, and survivors settled by CBMC.

use crate::project::Project;
use serde_json::Value;
use std::process::Command;

fn derive(project: &Project, flags: &[&str]) -> Value {
    project.mutmake(&[&["derive-tests", "--json"], flags].concat()).exits(0).json()
}

fn mutants(derived: &Value) -> &[Value] {
    derived["mutants"].as_array().unwrap()
}

/// Puts the proposal in place of the model checkers, and checks each promised kill in the results of a run.
fn run_without_checkers(project: &Project, derived: &Value) {
    let manifest = project.read("mutmake.toml");
    let without_checkers = manifest.split("[[subject.properties]]").next().unwrap().trim_end();
    project.write("mutmake.toml", without_checkers.to_owned() + derived["toml"].as_str().unwrap());
    project.run();
    assert!(project.baselines().iter().all(|it| it.ends_with(" pass") || it.ends_with(" holds")));
    let kills = project.table("kills.csv");
    for mutant in mutants(derived) {
        let row = kills.iter().find(|row| row["mutant"] == mutant["id"]).unwrap();
        if let Some(detector) = mutant["monitor"].as_str().or(mutant["test"].as_str()) {
            assert_eq!(row[detector], "1", "{mutant}");
        }
    }
}

fn outcomes(derived: &Value, function: &str) -> Vec<String> {
    let own = mutants(derived).iter().filter(|it| it["function"].as_str().unwrap().ends_with(function));
    let mut outcomes = Vec::from_iter(own.map(|it| it["outcome"].as_str().unwrap().to_owned()));
    outcomes.dedup();
    outcomes
}

#[test]
fn counterexamples_in_c_become_tests_that_need_no_checker() {
    let project = Project::fixture("replays");
    project.write("derived/checks_replays.c", "the user's own");
    let derived = derive(&project, &[]);
    assert_eq!(project.read("derived/checks_replays.c"), "the user's own");
    for function in ["is_near", "is_square", "look_up"] {
        assert_eq!(outcomes(&derived, function), ["killed"], "{function} in {derived:#}");
    }
    assert_eq!(outcomes(&derived, "enter"), ["watched"]);
    // Two of the five mutants mean the same.
    assert_eq!(mutants(&derived).len(), 5);
    run_without_checkers(&project, &derived);
    assert_eq!(project.baselines().iter().filter(|it| it.starts_with("derived") && it.ends_with(" pass")).count(), 4);

    // With nothing but the compiler.
    let near = mutants(&derived).iter().find(|it| it["function"] == "is_near").unwrap();
    let passes = || {
        let case = near["test"].as_str().unwrap().strip_prefix("derived/").unwrap();
        let build = "cc -w -Dmain=program_main -c main.c && cc -w derived/checks_replays_2.c main.o -o tests";
        let shell = |script: &str| Command::new("sh").args(["-c", script]).current_dir(&project.dir).output().unwrap();
        assert!(shell(build).status.success());
        shell(&format!("./tests {case}")).status.success()
    };
    assert!(passes());
    project.replace("main.c", near["original"].as_str().unwrap(), near["replacement"].as_str().unwrap());
    assert!(!passes());
}

#[test]
fn counterexamples_in_java_become_tests_that_need_no_checker() {
    let project = Project::fixture("java_replays");
    let derived = derive(&project, &["--into", "more/tests"]);
    assert_eq!([outcomes(&derived, "admits"), outcomes(&derived, "knock")], [["killed"], ["watched"]], "{derived:#}");
    // Only this age tells `>` from `>=`.
    assert!(project.read("more/tests/DerivedTests.java").contains("{18L, 7}"));
    run_without_checkers(&project, &derived);
}

#[test]
fn survivors_get_a_test_or_a_proof_and_no_proof_that_is_false() {
    let project = Project::fixture("survivors");
    let flags = ["--survivors", "--unwind", "5", "--out", "derived.toml"];
    let derived = derive(&project, &flags);
    let expected = [
        ("largest", "equivalent", "unwinding assertions hold at 5"),
        ("top", "equivalent", ""),
        ("triangle", "equivalent", ""),
        ("is_adult", "killed", ""),
        ("push", "killed", ""),
        ("deposit", "killed", ""),
        ("greet", "killed", "derived-output/"),
        ("give_up", "killed", "derived-output/"),
        // CBMC by itself takes this enum for signed, and a loop without a body for the end of the run.
        ("is_first", "killed", ""),
        ("wait_for", "killed", ""),
        ("late", "unsettled", "can go past --unwind 5"),
        ("aliased", "unsettled", "may alias"),
        ("ticket", "unsettled", "static variable"),
        ("unsequenced", "unsettled", "order in which operands are evaluated"),
        ("audited", "unsettled", "other calls"),
    ];
    for (function, outcome, words) in expected {
        let mutant = mutants(&derived).iter().find(|it| it["function"] == function).unwrap();
        assert!(mutant["outcome"] == outcome && mutant.to_string().contains(words), "{mutant}");
    }
    for function in ["descend", "shifted", "trailing", "wraps", "sized", "leave"] {
        let outcomes = outcomes(&derived, function);
        assert!(outcomes == ["killed"] || outcomes == ["unsettled"], "{function}: {outcomes:?}");
    }

    project.replace("mutmake.toml", "support =", "include = ['derived.toml']\nsupport =");
    project.run();
    let statuses = project.table("mutants.csv");
    for mutant in mutants(&derived).iter().filter(|it| it["outcome"] != "unsettled") {
        assert_eq!(statuses.iter().find(|it| it["id"] == mutant["id"]).unwrap()["status"], mutant["outcome"]);
    }
    let written = project.read("derived.toml");
    assert_eq!(derive(&project, &flags), derived);
    derive(&project, &["--out", "derived.toml"]);
    assert_eq!(project.read("derived.toml"), written);
}

#[test]
fn no_proof_holds_for_a_source_that_a_test_compiles_under_other_macros() {
    let project = Project::empty().with_subject("operators = ['mask']");
    let operator = "[[operator]]\nname = 'mask'\npattern = 'i % 8u'\nreplacements = ['i & 7u']";
    let suite = "[[subject.tests]]\nname = 'own'\nframework = 'plain'\nsources = ['test.c']";
    project.append("mutmake.toml", &format!("{suite}\n{operator}\n"));
    project.write("main.c", "#ifndef INDEX\n#define INDEX unsigned\n#endif\nlong slot(INDEX i) { return i % 8u; }\n");
    for (head, outcome) in [("", "equivalent"), ("#define INDEX long", "unsettled")] {
        let main = "int main(int argc, char **argv) { puts(\"one\"); return slot(8); }";
        project.write("test.c", format!("{head}\n#include <stdio.h>\n#include \"main.c\"\n{main}\n"));
        assert_eq!(outcomes(&derive(&project, &["--survivors"]), "slot"), [outcome]);
    }
}

#[test]
fn where_nothing_can_be_derived_it_says_why_and_prints_nothing() {
    let project = Project::fixture("survivors");
    let ran = project.mutmake(&["derive-tests"]).exits(0).says(&["no property for `cbmc` or `jbmc`"]);
    assert_eq!(ran.stdout, "");
    project.mutmake(&["derive-tests", "--survivors", "--into", ".."]).exits(2).says(&["within the subject's"]);
    project.mutmake(&["derive-tests", "--survivors", "--into", "main.c"]).exits(2).says(&["is not a folder"]);
    project.write("derived/replay.h", "the user's own");
    project.mutmake(&["derive-tests", "--survivors"]).exits(2).says(&["replay.h is there already", "--into"]);
}
