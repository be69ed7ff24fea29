//! `exclude`, and comments that ask for mutants to be ignored.

use super::{LIMITS, limits, listed, places, summary, with_status};
use crate::project::Project;
use std::collections::BTreeSet;

#[test]
fn an_ignored_mutant_is_listed_and_nothing_else() {
    let project = limits("exclude_functions = ['is_h*']");
    project.replace("main.c", "return 9;", "return 9; // mutmake: ignore");
    assert_eq!(project.run().says(&["14 ignored (not counted)"]).computed(), 7 * 3);
    let (ignored, rows) = (with_status(&project, "ignored"), project.table("kills.csv"));
    assert!(ignored.len() == 14 && ignored.iter().all(|it| rows.iter().all(|row| row["mutant"] != it["id"])));
    // Of the seven on `n < 10`, only `n <= 10` agrees with it on 5, 50 and 95.
    assert_eq!(summary(&project)["score"], 6.0 / 7.0);
    assert_eq!(project.mutmake(&["analyze", "--json"]).exits(0).json()["score"], 6.0 / 7.0);
    project.mutmake(&["show", &ignored[0]["id"]]).exits(0).says(&["It is ignored"]);

    project.replace("mutmake.toml", "is_h*", "is_low");
    assert_eq!(project.run().computed(), 7 * 3);
    project.replace("main.c", "    return n > 90", "    /* mutmake: ignore ROR */\n    return n > 90");
    assert_eq!(project.run().says(&["no mutants that count"]).computed(), 0);
    project.write("main.c", LIMITS);
    assert_eq!(project.run().computed(), 7 * 3);
}

#[test]
fn a_comment_covers_its_line_the_next_or_a_region() {
    let project = Project::empty().with_manifest("operators = ['ROR', 'AOR']", "");
    let lines = [
        ("int f(int a, int b) {", ""),
        ("a = a + b < 1; // mutmake: ignore -- it is only logged", ""),
        ("a = a + b < 2;", "AOR ROR"),
        ("/* mutmake: ignore ror */", ""),
        ("// Comments in between do not count.", ""),
        ("a = a + b < 3;", "AOR"),
        ("// mutmake: ignore-begin AOR, SDL", ""),
        ("a = a + b < 4;", "ROR"),
        ("/* mutmake: ignore */ a = a + b < 5;", ""),
        ("// mutmake: ignore-end", ""),
        ("a = a + b < \"// mutmake: ignore\"[0];", "AOR ROR"),
        ("a = a + b < 6; // mutmake: ignore this one", "AOR ROR"),
        ("// mutmake: ignore-begin", ""),
        ("return a + b; } // mutmake: ignore-all", "AOR"),
    ];
    project.write("main.c", lines.map(|(code, _)| code).join("\r\n"));
    let mutants = listed(&project, &[]);
    for ((code, expected), line) in lines.into_iter().zip(1..) {
        let here = mutants.iter().filter(|it| it["line"] == line).map(|it| it["operator"].as_str().unwrap());
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(here)).join(" "), expected, "{code}");
    }
    let warnings = ["main.c:12: ", "`this` is no operator", "main.c:13: ", "no `ignore-end`", "main.c:14: "];
    project.mutmake(&["mutants"]).says(&warnings);
}

#[test]
fn files_are_excluded_by_globs_and_a_slip_is_told() {
    let exclude = "exclude = ['made', '!made/kept.c', 'lost.c']\nexclude_functions = ['main', 'operator[]']";
    let project = limits(&format!("sources = ['**/*.c']\n{exclude}"));
    project.write("made/table.c", "int is_one(int n) { return n == 1; }");
    project.write("made/kept.c", "int is_two(int n) { return n == 2; }");
    assert_eq!(places(&project, &[]), ["made/kept.c:1", "main.c:4", "main.c:8"]);
    project.mutmake(&["mutants"]).says(&["`lost.c` in `exclude` matches none", "`operator[]` in `exclude_fun"]);
    project.replace("mutmake.toml", "'main', ", "'ma[in', ");
    project.mutmake(&["mutants"]).exits(2).says(&["`ma[in` is not a glob", "mutmake.toml:"]);
}
