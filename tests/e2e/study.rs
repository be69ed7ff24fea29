//! A small profile of `examples/study`.

use crate::project::{Project, Record, repository};
use std::fs;
use std::process::Command;

fn study() -> Project {
    Project::copy_of(&repository().join("examples/study"))
}

/// Keeps those of a file's properties that are wanted, given each with those kept before it.
fn thin_out(project: &Project, file: &str, is_wanted: impl Fn(&toml::Value, &[toml::Value]) -> bool) {
    let (mut document, mut kept) = (project.read(file).parse::<toml::Table>().unwrap(), Vec::new());
    for property in document["properties"].as_array().unwrap() {
        kept.extend(is_wanted(property, &kept).then(|| property.clone()));
    }
    document.insert("properties".to_owned(), kept.into());
    project.write(file, document.to_string());
}

fn records(project: &Project, path: &str) -> Vec<Record> {
    csv::Reader::from_path(project.path(path)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}

#[test]
fn two_subjects_make_every_table_of_the_page() {
    const SUBJECTS: [&str; 2] = ["sorting", "cache"];
    let project = study();
    project.replace("mutmake.toml", "\"random.toml\", \"mined.toml\"", "");
    project.write("mutmake.toml", project.read("mutmake.toml").replace("count = 200", "count = 20"));
    for subject in SUBJECTS {
        let is_wanted = |it: &toml::Value, kept: &[toml::Value]| {
            it["checker"].as_str() == Some("paths") || kept.iter().all(|other| other["set"] != it["set"])
        };
        thin_out(&project, &format!("{subject}/written.toml"), is_wanted);
    }
    // A seeded sample this small may hold no mutant that a property kills, so the operators are few.
    project.replace("mutmake.toml", "operators = [\"andrews\"]", "operators = [\"ROR\", \"SDL\"]");
    project.mutmake(&["run", "--subject", SUBJECTS[0], "--subject", SUBJECTS[1], "--sample", "6"]).exits(0);

    fs::copy(repository().join("docs/study.md"), project.path("page.md")).unwrap();
    let script = || {
        Command::new(repository().join("scripts/study-page"))
            .args(["results", "page.md"])
            .current_dir(&project.dir)
            .output()
    };
    assert!(script().unwrap().status.success(), "{:?}", script());
    let page = project.read("page.md");
    let names = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("<!-- table ")?.strip_suffix(" -->")));
    assert!(names.len() >= 7 && project.read("study/study-scores.svg").contains("written-cbmc"));
    for name in names {
        assert!(
            page.contains(&format!("{name} -->\n{}\n<!-- end -->", project.read(&format!("results/tables/{name}.md"))))
        );
        for row in records(&project, &format!("results/tables/{name}.csv")) {
            let ranged = row.keys().filter(|it| row.get(&format!("{it} from")).is_some_and(|it| !it.is_empty()));
            for column in ranged {
                let [low, value, high] = [" from", "", " to"].map(|end| number(&row, &format!("{column}{end}")));
                assert!(low <= value + 1e-12 && value <= high + 1e-12, "{name}: {row:?}");
            }
        }
    }
    assert!(script().unwrap().status.success() && project.read("page.md") == page);

    // Each set's score, counted again from the cells.
    let scores = records(&project, "results/tables/study-scores.csv");
    let score_of = |name: &str| number(scores.iter().find(|it| it["technique"] == name).unwrap(), "score");
    let of_both = |table: &str| SUBJECTS.map(|it| records(&project, &format!("results/{it}/{table}.csv"))).concat();
    let counted =
        of_both("mutants").iter().filter(|it| ["killed", "survived", "unreached"].contains(&&*it["status"])).count();
    for (name, set) in [("tests", "pool/"), ("all of paths", "written-paths/"), ("assertions", "assertions/")] {
        let is_killed = |row: &&Record| row.iter().any(|(id, cell)| id.starts_with(set) && cell == "1");
        assert_eq!(score_of(name), of_both("kills").iter().filter(is_killed).count() as f64 / counted as f64, "{name}");
    }
    assert!(score_of("branch-suite") <= score_of("tests") && score_of("random-suite") <= score_of("tests"));
    assert!(records(&project, "results/tables/study-checkers.csv").iter().all(|it| it["size"] == "1"));

    project.mutmake(&["analyze", "results", "--out", "again"]).exits(0).says(&["Scores across the subjects"]);
    for name in ["scores", "checkers", "forms", "relational"].map(|it| format!("tables/study-{it}.md")) {
        assert_eq!(project.read(&format!("again/{name}")), project.read(&format!("results/{name}")));
    }
}

/// CBMC can find no violation that `paths` misses, so its copies are left out. So are the monitors, which need the pools.
#[test]
fn the_proved_mined_properties_hold_on_the_originals() {
    let project = study();
    project.replace("mutmake.toml", "\"written.toml\", \"random.toml\", ", "");
    let manifest: toml::Table = project.read("mutmake.toml").parse().unwrap();
    for subject in manifest["subject"].as_array().unwrap() {
        let file = format!("{}/mined.toml", subject["dir"].as_str().unwrap());
        thin_out(&project, &file, |it, _| matches!(it["set"].as_str(), Some("mined-paths" | "mined-invariants")));
    }
    let checked = project.mutmake(&["check", "--json"]).exits(0).json();
    assert_eq!(checked["subjects"].as_array().unwrap().len(), 6);
    for subject in checked["subjects"].as_array().unwrap() {
        let properties = subject["properties"].as_array().unwrap();
        assert!(properties.len() >= 3 && properties.iter().all(|it| it["verdict"] == "holds"), "{subject}");
    }
}
