//! Properties as columns of the matrix: their cells, their reruns, and what is said of them.

use crate::project::{Project, repository};

/// The example, without the properties for CBMC.
pub fn bank() -> Project {
    let project = Project::copy_of(&repository().join("examples/bank"));
    let manifest = project.read("mutmake.toml");
    let (built_in, _) = manifest.split_once("[[subject.properties]]\nname = \"exact-refusals\"").unwrap();
    project.write("mutmake.toml", built_in.replace("operators =", "equivalence = 'off'\noperators ="));
    project
}

#[test]
fn tests_and_properties_each_kill_what_the_others_miss() {
    let project = bank();
    project.run().says(&["killed by 3 tests and 3 properties", "4 only by properties"]);
    for (original, replacement, cells) in [
        ("lock();", ";", "000010"),
        ("unlock();", ";", "000100"),
        ("journal(from, amount);", ";", "000001"),
        ("amount / 100", "amount * 100", "100000"),
    ] {
        assert_eq!(project.cells("kills.csv", &project.mutant(original, replacement)), cells, "{original}");
    }
    assert!(project.stable_files()[2].starts_with("mutant,pool/1,pool/2,pool/3\n"), "coverage is of tests");
    let detectors = project.table("detectors.csv");
    let described = ["id", "kind", "set", "pattern", "baseline", "kills"].map(|column| detectors[3][column].as_str());
    assert_eq!(described, ["paths/unlock-follows-lock", "property", "paths", "response", "holds", "2"]);
    let cost = |row: usize| detectors[row]["cost_seconds"].parse::<f64>().unwrap();
    assert!(cost(3) > 0.0 && (cost(5) - cost(0) - cost(1) - cost(2)).abs() < 1e-9, "a monitor costs its tests");
    let show = |original| project.mutmake(&["show", &project.mutant(original, ";")["id"]]).exits(0);
    show("unlock();").says(&["killed by 1 property", "bank.c:14", "← call lock (p)", "bank.c:17"]);
    show("journal(from, amount);")
        .says(&["under pool/1, a p has no earlier s", "balance[from] -= amount;  ← write balance (p)"]);
    project.mutmake(&["audit", "--sample", "12"]).exits(0).says(&["no disagreement"]);
}

#[test]
fn an_edit_redoes_only_the_columns_that_it_touches() {
    let project = bank();
    project.run();
    let rows = project.table("kills.csv").len() as u64;
    let after = |file, old, new, columns: u64, may_compile: bool| {
        project.replace(file, old, new);
        assert_eq!(project.mutmake(&["status"]).status == 1, columns > 0 || old == "name = \"lock", "{new}");
        let ran = project.run();
        assert_eq!((ran.computed(), ran.compiles() > 0 && !may_compile), (columns * rows, false), "{new}");
    };
    after("mutmake.toml", "s = \"call lock\"", "s = \"return lock\"", 1, false);
    after("mutmake.toml", "s = \"call journal\"", "s = \"return journal\"", 1, false);
    after("mutmake.toml", "name = \"lock", "name = \"a-lock", 0, false);
    after("universe", "400 -5\n", "400 -5\n400 400\n", 2, false);
    after("bank.c", "int balance", "/* The money. */ int balance", 0, true);
    project.replace("mutmake.toml", "s = \"call unlock\"", "s = \"return unlock\"");
    project.mutmake(&["explain"]).says(&["verify paths: its definition changed (paths/unlock-follows-lock)"]);
    project.replace("main.c", "    return 0;", "    lock();\n    return 0;");
    project.run().says(&["the original violates paths/unlock-follows-lock"]);
    assert_eq!(project.stable_files(), project.fresh_files(&[]));
}

#[test]
fn a_line_is_a_line_of_the_sources_as_they_are_now() {
    let project = bank();
    for checker in ["paths", "monitor"] {
        project.add_property("line", checker, "pattern = 'precedence'; p = 'line bank.c:19'; s = 'call journal'");
    }
    project.run();
    assert_eq!(project.baselines()[6..], ["paths/line violated", "monitor/line violated"]);
    assert_eq!(
        project.cell(&project.mutant("journal(from, amount);", ";"), "paths/line"),
        "1",
        "it holds without the line"
    );
    project.replace("bank.c", "\n\nint balance", "\nint balance");
    project.run();
    assert_eq!(project.baselines()[6..], ["paths/line holds", "monitor/line holds"]);
}

#[test]
fn known_faults_meet_the_properties_too() {
    let project = bank();
    project.write(
        "faults/early/bank.c",
        project.read("bank.c").replace("    lock();", "    balance[0] += 0;\n    lock();"),
    );
    project.replace("mutmake.toml", "operators =", "faults = ['faults/*']\noperators =");
    project.run();
    assert!(project.stable_files()[3].ends_with("monitor/journal-before-write\nearly,0,0,0,0,1,1\n"));
}

#[test]
fn a_library_may_have_properties_and_no_tests() {
    let project = Project::copy_of(&repository().join("examples/bank"))
        .with_subject("sources = ['bank.c']\ninclude = ['more.toml']");
    let property = "name = 'pairs'\nchecker = 'paths'\nentry = 'transfer'\npattern = 'response'\np = 'call lock'\ns = 'call unlock'";
    project.write("more.toml", format!("[[properties]]\n{property}\n"));
    project.run().says(&["killed by 1 property"]);
    assert_eq!(project.mutant("unlock();", ";")["status"], "killed");
    assert_eq!(project.mutant("lock();", ";")["status"], "survived");
    project.mutmake(&["status"]).exits(0);
}
