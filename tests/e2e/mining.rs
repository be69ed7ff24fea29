//! Random properties, value invariants and `mine`.

use crate::project::{Project, program};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const HARNESS: &str = "harness = 'harness.c'; entry = 'any_measure'";

fn entries(answer: &Value) -> BTreeMap<String, Value> {
    let entries = answer["entries"].as_array().unwrap().iter().map(|entry| entry["keys"].clone());
    entries.map(|keys| (keys["name"].as_str().unwrap().to_owned(), keys)).collect()
}

#[test]
fn random_properties_hold_are_even_over_the_patterns_and_follow_the_seed() {
    let project = Project::fixture("gauge");
    project.add_property("random", "paths", "generate = 'random'; count = 11");
    project.add_property("watched", "monitor", "generate = 'random'; count = 11; screen = 'paths'");
    let drawn = |project: &Project, set: &str| {
        let checked = project.check().into_iter().filter(|(id, _)| id.starts_with(set));
        Vec::from_iter(checked.inspect(|(_, it)| assert_eq!(it["verdict"], "holds")).map(|(_, it)| it["drawn"].clone()))
    };
    let first = drawn(&project, "random/");
    assert_eq!((first.len(), &first), (11, &drawn(&project, "watched/")));
    let ran = project.run();
    assert!(!ran.stderr.contains("vacuous"), "{}", ran.stderr);
    let detectors = project.table("detectors.csv");
    let patterns = BTreeSet::from_iter(detectors.iter().filter(|it| it["set"] == "random").map(|it| &it["pattern"]));
    assert_eq!(patterns.len(), 11);
    project.append("gauge.c", "/* A comment. */\n");
    assert_eq!(project.run().computed(), 0);
    project.replace("mutmake.toml", "count = 11", "count = 11\nseed = 2");
    assert_ne!(first, drawn(&project, "random/"));
}

#[test]
fn a_monitor_keeps_no_random_property_about_what_no_test_does() {
    let source = "void a(void) {} void b(void) {} void never(void) {}
        int main(int argc, char **argv) { a(); if (argc > 5) never(); b(); }";
    let project = program(source, "x", "operators = ['SDL']", "");
    project.add_property("random", "monitor", "generate = 'random'; count = 200");
    let ran = project.mutmake(&["check"]).exits(0).says(&["of its 200 random properties", "call a"]);
    assert!(!ran.stdout.contains("never"), "{}", ran.stdout);
    let says_nothing = |line: &&str| line.contains("(absence") && line.contains("q = call a, r = return a");
    assert_eq!(ran.stdout.lines().find(says_nothing), None);
}

#[test]
fn an_invariant_compares_whole_numbers_whatever_their_types() {
    let source = "
        unsigned long widest(signed char small, unsigned long large, const char text[]) { small = 0; return large; }
        char narrow(int n) { return n; }
        char *find(int n) { if (n > 1) return 0; return \"x\"; }
        void all(void) { widest(-1, -1ul, \"\"); narrow(257); find(1); find(2); }
        int main(void) { all(); }";
    let project = program(source, "x", "operators = ['SDL']", "");
    let cases = [
        ("widest", "requires = 'small < large && text != NULL'", "holds"),
        ("widest", "ensures = 'result == 18446744073709551615 && small == -1'", "holds"),
        ("widest", "ensures = 'result <= 0x7fffffffffffffff'", "violated"),
        ("narrow", "ensures = 'result == 1'", "holds"),
        ("find", "ensures = 'result == NULL && n > 1 || result != NULL && n <= 1'", "holds"),
        ("find", "ensures = 'result != NULL'", "violated"),
    ];
    for (checker, (index, (function, condition, _))) in
        ["monitor", "cbmc"].into_iter().flat_map(|it| std::iter::repeat(it).zip(cases.iter().enumerate()))
    {
        project.add_property(&index.to_string(), checker, &format!("function = '{function}'; {condition}"));
    }
    let checked = project.check();
    for (id, found) in &checked {
        assert_eq!(found["verdict"], cases[id.split_once('/').unwrap().1.parse::<usize>().unwrap()].2, "{id}");
    }
    assert_eq!(checked.len(), 12);
    project.mutmake(&["check", "monitor/5"]).says(&["`result != NULL` is false when find returns"]);
}

#[test]
fn a_bad_invariant_or_draw_is_refused_at_its_line() {
    for (checker, keys, message) in [
        ("monitor", "function = 'clamp'; requires = 'result > 0'", "has no whole number or pointer `result`"),
        ("monitor", "function = 'clamp'; ensures = 'lowe <= result'", "did you mean `low`?"),
        ("monitor", "function = 'clmap'; ensures = 'result > 0'", "defines no function `clmap`"),
        ("monitor", "function = 'clamp'; ensures = 'result + 1 > 0'", "`result + 1` is no parameter"),
        ("monitor", "function = 'add'; requires = 'sum > 0'", "a pointer can only be"),
        ("monitor", "function = 'clamp'", "one of `requires` and `ensures`"),
        ("paths", "function = 'clamp'; ensures = 'result > 0'", "takes no `function`"),
        ("paths", "generate = 'random'", "no `count`"),
        ("paths", "generate = 'random'; count = 2; screen = 'monitor'", "cannot be the `screen`"),
        ("paths", "generate = 'random'; count = 2; pattern = 'absence'; p = 'call add'", "only one of"),
    ] {
        let project = Project::fixture("gauge");
        project.add_property("bad", checker, keys);
        project.mutmake(&["check"]).exits(2).says(&[message, "mutmake.toml:"]);
    }
}

#[test]
fn mined_properties_hold_and_kill_what_is_promised() {
    let project = Project::fixture("gauge");
    let answer = project.mutmake(&["mine", "--count", "200", "--json"]).exits(0).json();
    let mined = entries(&answer);
    assert_eq!(mined["calibrate-before-clamp"]["checker"], "paths");
    assert_eq!(mined["alarm_off-follows-alarm_on"]["checker"], "monitor");
    assert!(!mined.contains_key("calibrate-before-add"), "it follows by way of clamp");
    assert_eq!(mined["clamp-result-to-low"]["ensures"], "result >= low");
    assert_eq!(mined["clamp-low-to-high"]["requires"], "low < high");
    assert_eq!(mined["add-sum"]["requires"], "sum != NULL");
    assert!(!mined.contains_key("clamp-value"), "no two tests share a bound of it");
    project.append("mutmake.toml", answer["toml"].as_str().unwrap());
    project.run();
    let (detectors, kills) = (project.table("detectors.csv"), project.table("kills.csv"));
    let (mut killed, mut most) = (BTreeSet::new(), u64::MAX);
    for property in answer["properties"].as_array().unwrap() {
        let id = property["id"].as_str().unwrap();
        let own = Vec::from_iter(kills.iter().filter(|row| row[id] == "1").map(|row| &row["mutant"]));
        let new = own.iter().filter(|&&mutant| killed.insert(mutant)).count() as u64;
        assert_eq!((&property["kills"], &property["new_kills"]), (&own.len().into(), &new.into()), "{id}");
        assert!(new <= std::mem::replace(&mut most, new));
        assert_eq!(detectors.iter().find(|it| it["id"] == id).unwrap()["baseline"], "holds");
    }
    let lower_bound_dropped = project.mutant("value < low", "0");
    assert_eq!(project.cell(&lower_bound_dropped, "mined/clamp-result-to-low"), "1");
}

#[test]
fn cbmc_proves_mined_invariants_for_an_include() {
    let project = Project::fixture("gauge");
    project.replace(
        "mutmake.toml",
        "[\"SDL\", \"ROR\"]",
        "['ROR']\nexclude_functions = ['measure']\ninclude = ['mined.toml']",
    );
    project.write("mined.toml", "# Mine.\n");
    let flags = "mine --checker cbmc --harness harness.c --entry any_measure --count 1 --out mined.toml";
    let flags = Vec::from_iter(flags.split(' '));
    project.mutmake(&flags).exits(2).says(&["`mutmake mine` did not write it"]);
    std::fs::remove_file(project.path("mined.toml")).unwrap();
    project.mutmake(&flags).exits(0).says(&["1 proved, 0 only observed"]);
    let first = project.read("mined.toml");
    assert!(first.contains("Proved by cbmc") && first.contains("function = \"clamp\""), "{first}");
    project.add_property("too-strong", "cbmc", &format!("{HARNESS}; function = 'clamp'; ensures = 'result == value'"));
    assert_eq!(Vec::from_iter(project.check().values().map(|it| it["verdict"].clone())), ["violated", "holds"]);
    project.mutmake(&["reduce", "--out", "mined.toml"]).exits(2).says(&["`mutmake reduce` did not write it"]);
    project.mutmake(&["mine", "--entry", "alarm_on", "--set", "pool"]).exits(2).says(&["a suite is named `pool` too"]);
    project.write("universe", "1 3\n");
    project.mutmake(&["mine", "--entry", "alarm_on", "--out", "mined.toml"]).exits(0).says(&["stays as it is"]);
    assert_eq!(project.read("mined.toml"), first);
}

#[test]
fn the_start_of_a_long_run_counts_too() {
    let source = "void a(void) {} void b(void) {} void first(void) {} int pass(int n) { return n; }
        int main(void) { first(); a(); a(); pass(-7); for (int i = 0; i < 30000; i++) { b(); a(); pass(1); } }";
    let project = program(source, "x", "operators = ['UOI']\nsample = 1", "");
    let mined = entries(&project.mutmake(&["mine", "--count", "200", "--json"]).exits(0).json());
    assert!(mined.contains_key("a-between-two-b") && !mined.contains_key("b-between-two-a"), "{:?}", mined.keys());
    assert!(mined.contains_key("first-before-a"), "{:?}", mined.keys());
    assert_eq!(mined["pass-n"]["requires"], "n >= -7 && n <= 1");
}

#[test]
fn where_nothing_can_be_mined_it_says_why_and_prints_nothing() {
    let without_events = program("int main(int argc, char **argv) { return argc > 1; }", "x", "", "");
    let without_tests = Project::copy_of(&without_events.dir).with_subject("");
    for (project, why) in [(without_events, "no function is called"), (without_tests, "no tests")] {
        assert_eq!(project.mutmake(&["mine"]).exits(0).says(&["nothing can be mined", why]).stdout, "");
    }
}

#[test]
fn nothing_is_printed_that_could_not_be_appended() {
    let project = program("int main(void) { puts(\"x\"); }", "x", "operators = ['SDL']\nproperties = []", "");
    assert_eq!(project.mutmake(&["mine"]).exits(2).says(&["--out FILE"]).stdout, "");
}
