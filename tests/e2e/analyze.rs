//! `analyze` on other tools' matrices. The fixtures hold one matrix in each format.

use crate::project::Project;
use serde_json::{Value, json};

#[track_caller]
fn analysed(project: &Project, args: &[&str]) -> Value {
    project.mutmake(&[&["analyze", "--json"], args].concat()).exits(0).json()
}

#[test]
fn every_format_gives_the_same_figures() {
    let project = Project::fixture("matrices");
    for path in ["own", "major", "mutations.xml", "stryker.json"] {
        let it = analysed(&project, &[path, "--suite", "all", "--target", "40%"]);
        assert_eq!(
            (&it["score"], &it["dominators"], &it["hybrid"]["best"]["detectors"]),
            (&json!(0.8), &json!(2), &json!(["a", "c"])),
            "{path}"
        );
        assert_eq!(it["hybrid"]["smallest"]["detectors"].as_array().unwrap().len(), 1, "{path}");
        // ROR: C(a) = 2 and C(b) = 1, so Q is the mean of 1 - 2/6 and 1 - 3/6. Both reach 4, which is also the whole.
        let ror = it["operators"].as_array().unwrap().iter().find(|it| it["operator"] == "ROR").unwrap();
        assert!((ror["quality"].as_f64().unwrap() - 7.0 / 12.0).abs() < 1e-12, "{path}");
        assert_eq!((&ror["coverage_quality"], &ror["difficult_to_reach"]), (&json!(0.375), &json!(2)), "{path}");
    }
    let hybrid = analysed(&project, &["own", "--target", "0.6"])["hybrid"].clone();
    assert_eq!((&hybrid["best"]["cost"], &hybrid["cheapest"]["detectors"]), (&json!(1.75), &json!(["a", "b"])));
}

#[test]
fn a_matrix_as_spreadsheets_save_it_reads_as_the_clean_one() {
    let project = Project::fixture("matrices");
    let clean = analysed(&project, &["own"]);
    for name in ["kills", "coverage", "mutants", "detectors"].map(|name| format!("own/{name}.csv")) {
        let cells = project
            .read(&name)
            .replace(',', ";")
            .replace('.', ",")
            .replace(";1;", ";TRUE;")
            .replace(";0\n", ";FALSE\n");
        project.write(&name, format!("\u{feff}sep=;\r\n{};;;\r\n\r\n", cells.replace('\n', ";\r\n;;\r\n")));
    }
    assert_eq!(analysed(&project, &["own"]), clean);
    project.write("turned.csv", "test\tm1\tm2\tm3\tm4\tm5\na\t1\t1\t0\t0\t0\nb\t0\t1\t0\t1\t0\nc\t0\t0\t1\t1\tNA\n");
    let turned = analysed(&project, &["turned.csv", "--transpose"]);
    assert_eq!(
        (&turned["score"], &turned["dominators"], &turned["undecided_cells"]),
        (&json!(0.8), &json!(2), &json!(1))
    );
}

#[test]
fn a_bad_matrix_gets_its_file_line_and_cause() {
    for (file, old, new, said) in [
        ("kills", "m3,0,0,1", "m3,0,0", "kills.csv:4: the row has 3 cells, and the header 4"),
        ("kills", "m3,0,0,1", "m3,0,0,1,1", "kills.csv:4: the row has 5 cells"),
        ("kills", "m3,0,0,1", "m2,0,0,1", "kills.csv:4: `m2` is there twice"),
        ("kills", "a,b,c", "a,b,a", "kills.csv:1: `a` is there twice"),
        ("kills", "m3,0,0,1", "m3,0,2,1", "kills.csv:4: `2` under `b` is not 1, 0 or NA"),
        ("kills", "m2,1,1,0\nm3,0,0,1", "m2,1,1,0\r\n\n\r\nm3,0,x,1\r", "kills.csv:6: `x`"),
        ("kills", "mutant,a,b,c\n", "", "kills.csv:1: `1` looks like a cell"),
        ("mutants", "m5,AOR,survived", "m5,equivalent", "mutants.csv:6: the row has 2 cells"),
        ("detectors", "c,test", "d,test,1\nc,test", "detectors.csv:4: `d` has no column"),
        ("detectors", "0.5", "\"1,500\"", "is ambiguous"),
        ("coverage", "m3,0,0,1\n", "", "kills.csv:4: `m3` is not in own/coverage.csv"),
        ("coverage", "a,b,c", "a,b,d", "coverage.csv:1: `d` is not in own/kills.csv"),
        ("mutants", "m6,AOR,invalid", "m6,AOR,killed", "mutants.csv:7: `m6` has no row"),
        ("mutants", "survived", "alive", "mutants.csv:6: `alive` is no status"),
        ("detectors", "0.5", "-1", "detectors.csv:3: `-1` in `cost_seconds`"),
    ] {
        let project = Project::fixture("matrices");
        project.replace(&format!("own/{file}.csv"), old, new);
        project.mutmake(&["analyze", "own"]).exits(2).says(&[said]);
    }
    let project = Project::fixture("matrices");
    project.replace("major/killMap.csv", "1,1,", "9,1,");
    project.mutmake(&["analyze", "major"]).exits(2).says(&["killMap.csv:2: `9` is not in testMap.csv"]);
    project.mutmake(&["analyze", "nowhere"]).exits(2).says(&["cannot read nowhere"]);
}

#[test]
fn a_figure_that_does_not_exist_is_absent_with_why() {
    let project = Project::fixture("matrices");
    let said = ["coverage quality; there is no coverage matrix", "no set reaches the target", "costs are not known"];
    project.mutmake(&["analyze", "own/kills.csv"]).exits(0).says(&said);
    for (matrix, score) in [("mutant,a\n", Value::Null), ("mutant,a\nm1,0\n", json!(0.0))] {
        project.write("small.csv", matrix);
        let ran = project.mutmake(&["analyze", "small.csv", "--json", "--out", "out"]).exits(0);
        assert!(ran.json()["score"] == score && !ran.stderr.contains("NaN"), "{}", ran.stderr);
    }
}

#[test]
fn a_matrix_that_stops_at_the_first_killer_is_recognised() {
    let project = Project::fixture("matrices");
    project.write(
        "first.csv",
        (0..30).fold("mutant,a,b\n".to_owned(), |text, it| format!("{text}m{it},{},{}\n", it % 2, 1 - it % 2)),
    );
    project.write(
        "first.xml",
        project.read("mutations.xml").replace("killingTests", "killingTest").replace("|b", "").replace("|c", ""),
    );
    for (path, score) in [("first.csv", 1.0), ("first.xml", 0.8)] {
        let it = analysed(&project, &[path]);
        assert_eq!(
            (&it["score"], &it["dominators"], &it["operators"][0]["quality"]),
            (&json!(score), &Value::Null, &Value::Null)
        );
        assert!(it["absent"][0]["why"].as_str().unwrap().contains("first killer"));
    }
    assert_eq!(analysed(&project, &["first.csv", "--complete"])["dominators"], 2);
}

#[test]
fn names_stay_text_in_every_table() {
    let project = Project::fixture("matrices");
    project.write("own/mutants.csv", project.read("own/mutants.csv").replace("ROR", r"=a_b|\c{<i>%"));
    project.mutmake(&["analyze", "own", "--out", "out"]).exits(0);
    for (file, text) in [
        ("tables/operators.csv", r",'=a_b|\c{<i>%,"),
        ("tables/operators.md", r"| =a\_b\|\\c{\<i\>% |"),
        ("tables/operators.tex", r"& =a\_b\textbar{}\textbackslash{}c\{\textless{}i\textgreater{}\% &"),
        ("figures/own-operators.svg", r">=a_b|\c{&lt;i&gt;%<"),
    ] {
        assert!(project.read(&format!("out/{file}")).contains(text), "{}", project.read(&format!("out/{file}")));
    }
    roxmltree::Document::parse(&project.read("out/figures/own-operators.svg")).unwrap();
    project.mutmake(&["analyze", "own", "--out", "major"]).exits(2).says(&["will not overwrite"]);
}

#[test]
fn an_undecided_cell_is_no_survival_and_a_free_monitor_comes_before_a_dear_property() {
    let project = Project::empty();
    project.write("new/kills.csv", "mutant,t,monitor/m,cbmc/p\nm1,1,0,0\nm2,0,1,1\nm3,0,1,NA\n");
    project.write("new/detectors.csv", "id,kind,cost_seconds\nt,test,1\nmonitor/m,property,1\ncbmc/p,property,100\n");
    let both = analysed(&project, &["new", "--out", "out"])["curves"][2].clone();
    assert_eq!(
        both["points"].as_array().unwrap().last().map(|it| (&it["cost"], &it["score"])),
        Some((&json!(1.0), &json!(1.0)))
    );
    let database = rusqlite::Connection::open(project.path("out/results.sqlite")).unwrap();
    let undecided =
        database.query_row("SELECT mutant FROM cells WHERE killed IS NULL", [], |row| row.get::<_, String>(0));
    assert_eq!(undecided.unwrap(), "m3");
    project.write("old/kills.csv", project.read("new/kills.csv").replace("NA", "0"));
    project.mutmake(&["diff", "old", "new"]).exits(0).says(&["1 cell changed"]);
    project.write("summary.json", r#"{"version": 1, "seed": 1, "subjects": [{"name": "new", "error": "no build"}]}"#);
    project.mutmake(&["analyze", "new"]).exits(2).says(&["the latest failed: no build"]);
}
