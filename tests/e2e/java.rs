//! Java: its shapes of source, JUnit, the warm JVM, reruns, properties and bad input.

use crate::project::{Project, Record};

fn changes_in(project: &Project, function: &str) -> Vec<String> {
    let is_there = |it: &Record| it["function"] == function;
    project
        .table("mutants.csv")
        .into_iter()
        .filter(is_there)
        .map(|it| format!("{} => {}", it["original"], it["replacement"]))
        .collect()
}

fn audit_is_clean(project: &Project, cells: &str) {
    let audit = project.mutmake(&["audit", "--sample", cells]).exits(0);
    audit.says(&["no disagreement"]);
}

#[test]
fn every_shape_of_source_builds_and_gets_the_verdicts_of_a_fresh_jvm() {
    let project = Project::fixture("java_shapes");
    let warnings = project.run().json()["subjects"][0]["warnings"].clone();
    assert_eq!(warnings, serde_json::json!([]));
    assert!(project.table("mutants.csv").iter().all(|it| it["status"] != "invalid"));
    let kills = |original, replacement| project.cells("kills.csv", &project.mutant(original, replacement));
    let lacks = |function, change: &str| !changes_in(&project, function).iter().any(|it| it.starts_with(change));

    // Only the subtraction is arithmetic, and it stands behind characters of two and four bytes.
    assert!(changes_in(&project, "Shapes.greeting").iter().all(|it| !it.starts_with('"')));
    assert_eq!((kills("n - 1", "n + 1"), &*project.mutant("n - 1", "n + 1")["column"]), ("100000000000".into(), "39"));
    assert!(lacks("Shapes.firstAbove", "true") && lacks("Shapes.firstAbove", "while"));
    assert_eq!(kills("n++;", ";"), "010000000000");
    assert!(lacks("Shapes.assigned", "sign = 1; => ;") && lacks("Shapes.named", "127 => 128"));
    assert_eq!(kills("text.length() > 2", "false"), "000100000000");
    assert!(lacks("Shapes.lengthOf", "!(any instanceof String text) || text.isEmpty() => text"));

    // A constant is copied into case labels, and into the support's code.
    assert_eq!(kills("LOW + 5", "LOW * 5"), "000011000000");
    assert_eq!(kills("9", "1"), "000000000000");
    assert!(
        project
            .table("mutants.csv")
            .iter()
            .all(|it| !it["original"].contains("HIGH + 1") && it["line"] != "6" || it["file"] != "Limits.java")
    );

    // Each cell initialises the statics and the singleton anew.
    assert_eq!(kills("10", "11"), "000000100000");
    assert_eq!(kills("++ONLY.uses", "--ONLY.uses"), "000000100000");
    assert_eq!(kills("System.out.println(\"finally\");", ";"), "000000000100");
    assert_eq!(kills("n == 3", "n <= 3"), "000000000100");
    assert_eq!(kills("n == 0", "false"), "000000000010");
    assert_eq!(kills("left--", "left++"), "000000000001");
    assert_eq!(kills("letter == 'c'", "false"), "000000010000");
    audit_is_clean(&project, "25");
}

#[test]
fn junit_cases_are_tests_and_an_edit_redoes_only_the_runs_that_enter_it() {
    let project = Project::fixture("java_cases");
    // Each cell that leaves a thread costs a JVM, so only two of the runs start it.
    let (started, idle) = (".start();", ".getName();");
    project.replace("test/shop/CartTest.java", started, idle);
    project.replace("test/shop/CartTest.java", "OS.LINUX", "OS.WINDOWS");
    project.run();
    assert_eq!(project.mutant("made++", "made--")["status"], "survived");
    project.replace("test/shop/CartTest.java", "OS.WINDOWS", "OS.LINUX");
    project.replace("test/shop/CartTest.java", idle, started);
    project.run();
    let names = [
        "CartTest.charges[1]",
        "CartTest.charges[2]",
        "CartTest.countsCarts",
        "CartTest.WithAThread.leavesItRunning",
        "OldTest.adds[0]",
        "OldTest.adds[1]",
    ];
    let mut expected = names.map(|name| format!("unit/shop.{name} pass"));
    let mut found = project.baselines();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
    project.mutmake(&["reduce"]).exits(0).says(&["-Dtest=shop.CartTest#charges", "--tests shop.CartTest.countsCarts"]);
    let killers = |original, replacement| {
        let mutant = project.mutant(original, replacement);
        Vec::from_iter(names.into_iter().filter(|name| project.cell(&mutant, &format!("unit/shop.{name}")) == "1"))
    };
    assert_eq!(killers("made++", "made--"), ["CartTest.countsCarts"]);
    assert_eq!(killers("weight > 10", "weight >= 10"), ["CartTest.charges[1]"]);
    assert_eq!(killers("total += price", "total -= price"), ["OldTest.adds[1]"]);

    // The test with a thread is redone after any edit, since its next run may go anywhere.
    let rows = project.table("mutants.csv").len() as u64;
    project.replace("test/shop/CartTest.java", "new Cart();\n        assertEquals(1,", "assertEquals(0,");
    assert_eq!(project.run().computed(), 2 * rows);
    assert!(killers("made++", "made--").is_empty());
    project.replace("src/shop/Cart.java", "return total += price;", "total += price;\n        return total;");
    project.replace("test/shop/CartTest.java", started, idle);
    let of_add = changes_in(&project, "shop.Cart.add").len() as u64;
    assert_eq!(project.run().computed(), 3 * rows + 3 * of_add);
    assert_eq!(killers("total += price", "total -= price"), ["OldTest.adds[1]"]);
    project.mutmake(&["status"]).exits(0);
}

#[test]
fn a_method_that_would_outgrow_the_jvms_limit_keeps_all_its_mutants() {
    let project = Project::empty().with_manifest("sources = ['Main.java']\noperators = ['ASR']\nsample = 12", "");
    let steps = "n += n * 3 % 1009;\n".repeat(330);
    let main = "public static void main(String[] words) { System.out.println(long_(7)); }";
    project
        .write("Main.java", format!("class Main {{\n{main}\nstatic int long_(int n) {{\n{steps}return n;\n}}\n}}\n"));
    project.write("universe", "x\n");
    assert_eq!(project.run().json()["subjects"][0]["warnings"], serde_json::json!([]));
    let result = |changed: usize, new: &str| {
        let step = |n: i32, line: usize| match (n.wrapping_mul(3) % 1009, if line == changed { new } else { "+=" }) {
            (other, "+=") => Some(n.wrapping_add(other)),
            (other, "-=") => Some(n.wrapping_sub(other)),
            (other, "*=") => Some(n.wrapping_mul(other)),
            (other, "/=") => n.checked_div(other),
            (other, _) => n.checked_rem(other),
        };
        (4..334).try_fold(7, step)
    };
    assert_eq!(project.table("mutants.csv").len(), 12);
    for mutant in project.table("mutants.csv") {
        let is_other = result(mutant["line"].parse().unwrap(), &mutant["replacement"][2..4]) != result(0, "");
        assert_eq!(mutant["status"] == "killed", is_other, "{mutant:?}");
    }
}

#[test]
fn the_checkers_follow_virtual_calls_exceptions_finally_and_lambdas() {
    let project = Project::fixture("java_events");
    let closes = "pattern = 'response'; p = 'call open'; s = 'call Door.close'";
    let knocks_not = "pattern = 'absence'; p = 'call knock'";
    let cases = [
        ("guarded", closes, ["holds"; 3]),
        ("careless", closes, ["violated"; 3]),
        ("virtual", "pattern = 'absence'; p = 'write Door.knocks in knock'", ["violated"; 3]),
        ("calledBack", "pattern = 'absence'; p = 'call knock in calledBack'", ["violated", "violated", "unknown"]),
        (
            "locked",
            "pattern = 'response'; p = 'return lock'; s = 'call ReentrantLock.unlock'",
            ["holds", "holds", "unknown"],
        ),
        ("referred", "pattern = 'absence'; p = 'call unlock in referred'", ["violated", "violated", "unknown"]),
        ("either", knocks_not, ["violated", "violated", "violated"]),
        ("initialised", knocks_not, ["violated"; 3]),
        ("divided", knocks_not, ["violated", "violated", "unknown"]),
    ];
    let checkers = ["paths", "monitor", "jbmc"];
    for checker in checkers {
        cases
            .iter()
            .for_each(|(entry, keys, _)| project.add_property(entry, checker, &format!("entry = '{entry}'; {keys}")));
    }
    project.add_property(
        "doubled",
        "jbmc",
        "entry = 'Door.doubled'; flags = ['--java-assume-inputs-interval', '[0:99]']",
    );
    project.add_property("given", "jbmc", "entry = 'given'");
    project.add_property("counted", "jbmc", "entry = 'counted'");
    let checked = project.check();
    for (entry, _, expected) in cases {
        assert_eq!(
            checkers.map(|it| checked[&format!("{it}/{entry}")]["verdict"].as_str().unwrap()),
            expected,
            "{entry}: {:?}",
            checkers.map(|it| checked[&format!("{it}/{entry}")].to_string())
        );
    }
    for checker in checkers {
        let steps = checked[&format!("{checker}/careless")]["counterexample"]["steps"].as_array().unwrap();
        assert!(
            steps.iter().any(|it| it["events"][0] == "call Door.open (p)" && it["file"] == "Door.java"),
            "{checker}: {steps:?}"
        );
    }
    assert!(checked["jbmc/locked"]["reason"].as_str().unwrap().contains("no model"));
    assert!(checked["jbmc/counted"]["reason"].as_str().unwrap().contains("no model"));
    assert!(checked["jbmc/given"]["reason"].as_str().unwrap().contains("only some objects"));
    assert_eq!(checked["jbmc/doubled"]["counterexample"]["inputs"][0][1], "7");

    project.write("mutmake.toml", Project::fixture("java_events").read("mutmake.toml"));
    checkers
        .iter()
        .for_each(|checker| project.add_property("guarded", checker, &format!("entry = 'guarded'; {closes}")));
    project.run();
    for checker in checkers {
        let killed = project
            .table("mutants.csv")
            .into_iter()
            .filter(|it| project.cell(it, &format!("{checker}/guarded")) == "1");
        let lines = Vec::from_iter(killed.map(|it| it["line"].clone()));
        assert_eq!(lines, ["39", "42"], "{checker}");
    }
}

#[test]
fn what_keeps_java_from_building_is_named() {
    let project = Project::empty().with_manifest("sources = ['Main.java']\nclasspath = ['lib/gone.jar']", "");
    project.write("Main.java", "class Main {\n    public static void main(String[] words) { Later.call(); }\n}\n");
    project.write("universe", "x\n");
    project.mutmake(&["run"]).exits(2).says(&["there is no `lib/gone.jar`", "mutmake.toml:"]);

    // The head of a class file of version 200.
    project.write("lib/Later.class", [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 200, 0, 1]);
    project.replace("mutmake.toml", "lib/gone.jar", "lib");
    project.mutmake(&["run"]).exits(3).says(&["Main.java:2", "Later.class", "too new for this JDK"]);

    project.write("lib/damaged.jar", "junk");
    project.replace("mutmake.toml", "['lib']", "['lib/damaged.jar']");
    let damaged = project.mutmake(&["run"]).exits(3).says(&["damaged.jar"]);
    assert!(!damaged.stderr.contains("Exception:"), "{}", damaged.stderr);

    project.replace("mutmake.toml", "classpath = ['lib/damaged.jar']", "compiler = 'javac-none'");
    project.mutmake(&["run"]).exits(3).says(&["`javac-none` is not on PATH"]);
    project.replace("mutmake.toml", "javac-none", "/bin/true");
    project.mutmake(&["run"]).exits(3).says(&["is not in the `bin` of a JDK"]);
}
