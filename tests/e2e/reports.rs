//! What `run` writes beside the matrices, and `diff`.

use crate::project::{Project, repository};
use crate::properties::bank;
use rusqlite::Connection;
use rusqlite::types::Value as Sql;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

fn query(project: &Project, sql: &str) -> Vec<String> {
    let database = Connection::open(project.path("results/results.sqlite")).unwrap();
    let mut statement = database.prepare(sql).unwrap();
    let columns = statement.column_count();
    let text = |value: Sql| match value {
        Sql::Text(text) => text,
        Sql::Integer(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    let rows = statement
        .query_map([], |row| Ok(Vec::from_iter((0..columns).map(|column| text(row.get_unwrap(column)))).join(" ")));
    rows.unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_database_the_elements_report_and_analyze_agree_with_the_matrices() {
    let project = bank();
    let ran = project.run().json();
    let (mut expected, coverage) = (Vec::new(), project.table("coverage.csv"));
    for (row, reached) in project.table("kills.csv").iter().zip(&coverage) {
        let cells = row.iter().filter(|(column, _)| *column != "mutant");
        expected.extend(cells.map(|(id, cell)| {
            format!("{} {id} {cell} {}", row["mutant"], u8::from(reached.get(id).is_some_and(|it| it == "0")))
        }));
    }
    expected.sort();
    assert_eq!(
        query(&project, "SELECT mutant, detector, killed, verdict = 'unreached' FROM cells ORDER BY 1, 2"),
        expected
    );
    assert_eq!(query(&project, "SELECT properties_only FROM killed_by"), ["4"]);
    assert_eq!(
        query(&project, "SELECT pattern, operator, kills FROM pattern_operators ORDER BY 1"),
        ["precedence SDL 2", "response SDL 2"]
    );
    for view in query(&project, "SELECT name FROM sqlite_schema WHERE type = 'view'") {
        assert!(!query(&project, &format!("SELECT * FROM {view}")).is_empty(), "{view}");
    }
    let manual = fs::read_to_string(repository().join("docs/database.md")).unwrap();
    let examples = manual.split("```sql").skip(1).map(|block| block.split("```").next().unwrap());
    assert!(examples.map(|sql| query(&project, sql).len()).filter(|&rows| rows > 0).count() >= 3);

    let [own, read_back] = ["results/bank", "results/mutation-report.json"]
        .map(|path| project.mutmake(&["analyze", path, "--json"]).exits(0).json());
    assert_eq!(
        (&own["score"], &read_back["score"], &read_back["dominators"]),
        (&ran["score"], &ran["score"], &own["dominators"])
    );
    // Only the monitor sees the journal, and it brings all the tests.
    let best = [
        "pool/1",
        "pool/2",
        "pool/3",
        "monitor/journal-before-write",
        "paths/lock-before-write",
        "paths/unlock-follows-lock",
    ];
    assert_eq!(own["hybrid"]["best"]["detectors"], json!(best));
    assert_eq!(query(&project, "SELECT detector FROM hybrid_members WHERE name = 'best'"), best);
}

#[test]
fn a_setting_or_a_lost_file_redoes_the_reports_and_no_cell() {
    let project = Project::fixture("grader");
    project.run();
    let written = |name: &str| fs::metadata(project.path(name)).unwrap().modified().unwrap();
    let before = written("results/report.html");
    project.run();
    assert_eq!(written("results/report.html"), before);
    assert!(project.read("results/tables/hybrid-sets.csv").contains("no set reaches"));
    project.append("mutmake.toml", "\n[analysis]\ntarget = 0.1\nmcov = 2\n");
    project.mutmake(&["explain"]).says(&["analyse and report: `[analysis]` changed"]);
    let ran = project.run();
    assert_eq!((ran.computed(), ran.compiles()), (0, 0));
    assert!(!project.read("results/tables/hybrid-sets.csv").contains("no set reaches"));
    fs::remove_file(project.path("results/results.sqlite")).unwrap();
    project.mutmake(&["status"]).exits(1);
    project.write(".mutmake/v1/notes/grader.fast.dataset", "damaged");
    assert_eq!(
        (project.run().computed(), query(&project, "SELECT subject FROM subjects")),
        (0, vec!["grader".to_owned()])
    );
    project.replace("mutmake.toml", "\"grader\"", "\"marker\"");
    project.run();
    assert!(
        project.path("results/figures/marker-cost.svg").exists()
            && !project.path("results/figures/grader-cost.svg").exists()
    );
}

#[test]
fn diff_knows_a_test_that_has_moved_and_a_mutant_that_is_no_longer_killed() {
    let project = bank();
    project.mutmake(&["run", "--out", "old"]).exits(0);
    project.mutmake(&["diff", "old", "old"]).exits(0).says(&["no difference"]);
    project.write("universe", "900 500\n400 250\n400 -5\n");
    project.run();
    let ran = project
        .mutmake(&["diff", "old", "results", "--json"])
        .exits(0)
        .says(&["newly killed", "→ amount >= DAILY_LIMIT"]);
    let it: &Value = &ran.json()["subjects"][0];
    assert_eq!(
        [&it["added_detectors"], &it["removed_detectors"], &it["moved_detectors"]],
        [&json!(["pool/1"]), &json!(["pool/2"]), &json!([["pool/1", "pool/2"]])]
    );
    assert!(
        it["no_longer_killed"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["original"] == "balance[from] < amount" && it["replacement"] == "0")
    );
    assert_eq!(it["changed_cells"], 0);
}

#[test]
fn the_page_works_in_a_browser() {
    let project = bank();
    project.replace("bank.c", "int balance", "/* </script><img src=x onerror=alert(1)> /*part*/\nint balance");
    project.append("mutmake.toml", "\n[[subject]]\nname = '<b>&two'\nsources = ['main.c']\nsupport = ['bank.c', 'system.c']\noperators = ['ROR']\n");
    project.append("mutmake.toml", "equivalence = 'off'\n[[subject.tests]]\nname = 'pool'\nuniverse = 'universe'\n");
    project.run();
    let mut node = Command::new("node");
    let output = node
        .arg(repository().join("tests/browser/report.test.js"))
        .env("REPORT", project.path("results/report.html"))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
