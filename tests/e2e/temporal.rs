//! What `paths`, `monitor` and `cbmc` make of each shape of control flow and each kind of event.

use crate::project::Project;

/// The entry, the pattern, its events, and whether `paths`, `monitor` and `cbmc` find it violated.
/// `-` is where that checker has no one right answer, or cannot follow.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("short_circuit", "precedence", "p call c, s call b", "hhh"),
    ("short_circuit", "existence", "p call b", "Vhh"),
    ("in_macro", "precedence", "p call c, s call b", "hh-"),
    ("or_else", "precedence", "p call c, s read no", "hh-"),
    ("or_else", "precedence", "p call c, s call a", "Vh-"),
    ("falls_through", "response", "p call a, s call b", "hhh"),
    ("falls_through", "absence", "p call c", "Vh-"),
    ("constants", "absence", "p call a", "hh-"),
    ("constants", "response", "p call b, s call c", "hh-"),
    ("jumps", "response", "p call a, s call b", "VVV"),
    ("jumps", "precedence", "p call c, s label out", "hhh"),
    ("computed", "absence", "p call b", "hh-"),
    ("computed", "absence", "p call c", "VV-"),
    ("loops", "bounded-existence", "p call a", "VVV"),
    ("loops", "bounded-existence", "p call c", "hhh"),
    ("exits", "response", "p call a, s call b", "VVV"),
    ("exits", "response", "p call a, s call b|call exit", "hhh"),
    ("crashes", "response", "p call a, s call b", "hhh"),
    ("endless", "response", "p call a, s call b", "hh-"),
    ("matched", "precedence", "p call c, s call b", "hh-"),
    ("matched", "bounded-existence", "p return shared", "hh-"),
    ("matched", "universality", "p call a|call b|call c|call sh*", "hhh"),
    ("matched", "universality", "p call a|call b|call c", "VV-"),
    ("recursion", "response", "p call a, s call b", "hhh"),
    ("recursion", "precedence", "p call b, s call a", "hh-"),
    ("recursion", "absence", "p call a, q call b", "hh-"),
    ("any_order", "precedence", "p call a, s call b", "V--"),
    ("any_order", "precedence", "p call b, s call a", "V--"),
    ("any_order", "response", "p call a|call b, s call sum", "hhh"),
    ("interleaved", "absence", "p call c, q call a, r call b", "V--"),
    ("interleaved", "precedence", "p call b, s call a", "hh-"),
    ("interleaved", "response", "p return c, s write counter", "hhh"),
    ("arguments_first", "precedence", "p call abs, s return a", "hhh"),
    ("pointers", "absence", "p call b in pointers", "VVV"),
    ("pointers", "absence", "p call next|call compare", "hh-"),
    ("library_pointer", "absence", "p call free", "VV-"),
    ("callback", "absence", "p call c, q call qsort, r return qsort", "VV-"),
    ("callback", "absence", "p call compare in callback", "hh-"),
    ("long_jump", "absence", "p call c, q call a", "VV-"),
    ("long_jump", "absence", "p call b|return thrower", "hh-"),
    ("fields", "precedence", "p write queue.head, s read Queue.slots", "hhh"),
    ("fields", "response", "p read queue.hidden, s write queue", "hh-"),
    ("fields", "absence", "p write queue.hidden", "VV-"),
    ("aliases", "absence", "p write counter|read counter", "hh-"),
    ("across_files", "existence", "p call b in shared", "hhh"),
    ("expression", "existence", "p call b", "VV-"),
    ("nested_values", "response", "p write counter|read no, s write grid", "hhh"),
    ("nested_values", "bounded-existence", "p call abs|read counter", "VVV"),
    ("literal", "absence", "p call c, q call strcmp", "Vhh"),
    ("lengths", "response", "p call a, s call b", "hh-"),
    ("assembly", "absence", "p call c", "Vh-"),
    ("library_exit", "absence", "p call c", "hh-"),
    ("fatal", "response", "p call a, s call b", "VV-"),
    ("lines", "absence", "p line main.c:51", "Vhh"),
    ("lines", "existence", "p line main.c:49", "hhh"),
];

pub fn keys(entry: &str, pattern: &str, events: &str) -> String {
    let scope = match (events.contains("q "), events.contains(", r ")) {
        (true, true) => "between",
        (true, false) => "after",
        _ => "globally",
    };
    let letter = |it: &str| format!("{} = ['{}']", &it[..1], it[2..].replace('|', "', '"));
    let letters: Vec<String> = events.split(", ").map(letter).collect();
    format!("entry = '{entry}'; pattern = '{pattern}'; scope = '{scope}'; {}", letters.join("; "))
}

fn check_cases(compiler: &str, checkers: &[&str]) {
    let subject = format!("sources = ['other.c']\nsupport = ['main.c']\ncflags = ['-O2']\ncompiler = '{compiler}'");
    let project = Project::fixture("flow").with_manifest(&subject, "");
    project.write("universe", CASES.iter().map(|case| format!("{}\n", case.0)).collect::<String>());
    let mut expected = Vec::new();
    for (number, (entry, pattern, events, verdicts)) in CASES.iter().enumerate() {
        for (checker, verdict) in checkers.iter().zip(verdicts.chars()).filter(|(_, verdict)| *verdict != '-') {
            project.add_property(&format!("{entry}{number}"), checker, &keys(entry, pattern, events));
            expected.push((format!("{checker}/{entry}{number}"), if verdict == 'V' { "violated" } else { "holds" }));
        }
    }
    let checked = project.check();
    let is_right = |(id, verdict): &&(String, &str)| {
        checked[id]["verdict"] == *verdict && checked[id]["counterexample"].is_null() == (*verdict == "holds")
    };
    let wrong: Vec<_> = expected.iter().filter(|it| !is_right(it)).map(|(id, _)| checked[id].to_string()).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_checker_on_each_shape() {
    check_cases("gcc", &["paths", "monitor", "cbmc"]);
}

#[test]
fn the_built_in_checkers_after_clang() {
    check_cases("clang", &["paths", "monitor"]);
}

#[test]
fn a_counterexample_is_a_shortest_path_with_its_events_marked() {
    let project = Project::empty().with_subject("");
    let body = ["if (x) {", "x++;", "x++;", "x++;", "}", "lock();", "if (x)", "return 1;", "unlock();", "return 0;"];
    project.write("main.c", format!("void lock(void), unlock(void); int work(int x) {{\n{}\n}}\n", body.join("\n")));
    project.add_property("pairs", "paths", &keys("work", "response", "p call lock, s call unlock"));
    let steps = project.check()["paths/pairs"]["counterexample"]["steps"].clone();
    assert_eq!(Vec::from_iter(steps.as_array().unwrap().iter().map(|step| step["line"].clone())), [2, 7, 8, 9]);
    let said =
        ["paths/pairs is violated: the run ends, and a p has no later s", "main.c:7  lock();", "← call lock (p)"];
    project.mutmake(&["check", "pairs"]).exits(1).says(&said);
}

#[test]
fn a_property_whose_trigger_or_scope_cannot_occur_is_warned_of() {
    let project = Project::fixture("flow").with_subject("sources = ['other.c']\nsupport = ['main.c']");
    project.add_property("trigger", "paths", &keys("constants", "response", "p call a, s call b"));
    project.add_property("scope", "paths", &keys("matched", "absence", "p call a, q call c, r call b"));
    project.add_property("declared", "paths", &keys("matched", "absence", "p call strtol"));
    project.add_property("sound", "paths", &keys("matched", "response", "p call a, s call b"));
    let ran = project.mutmake(&["check"]).exits(0).says(&[
        "paths/trigger is vacuous: its trigger `p`",
        "paths/scope is vacuous: no path from `matched` has a segment",
        "paths/declared may be vacuous: `call strtol` never occurs",
    ]);
    assert!(!ran.stderr.contains("sound"));
}

#[test]
fn many_operands_without_events_or_with_the_same_one_need_no_interleaving() {
    let project = Project::empty().with_subject("");
    let calls: String = (0..40).map(|index| format!("quiet({index}), next(), ")).collect();
    let source =
        format!("int next(void); int quiet(int x) {{ return x; }} void fill(void) {{ int all[] = {{{calls}}}; }}");
    project.write("main.c", source);
    for max in [39, 40] {
        project.add_property(
            &max.to_string(),
            "paths",
            &format!("{}; max = {max}", keys("fill", "bounded-existence", "p call next")),
        );
    }
    assert_eq!(Vec::from_iter(project.check().values().map(|it| it["verdict"].clone())), ["violated", "holds"]);
}

#[test]
fn a_strong_function_replaces_a_weak_one_and_a_cleanup_function_is_not_guessed_at() {
    let project = Project::empty().with_subject("support = ['strong.c']");
    project.write("main.c", "__attribute__((weak)) void hook(int *it) {}\nint main(void) { hook(0); }\n");
    project.write("strong.c", "void bad(void); void hook(int *it) { bad(); }\n");
    project.add_property("never", "paths", &keys("main", "absence", "p call bad"));
    assert_eq!(project.check()["paths/never"]["verdict"], "violated");
    project.replace("main.c", "hook(0);", "int it __attribute__((cleanup(hook))) = 0;");
    project.mutmake(&["check"]).exits(1).says(&["unknown: the `cleanup` function at main.c:2"]);
}
