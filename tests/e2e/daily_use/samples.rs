//! `sample` and `--sample`.

use super::{limits, listed, summary};
use crate::project::Project;
use std::collections::BTreeSet;

fn ids(project: &Project, size: &str) -> BTreeSet<String> {
    listed(project, &["--sample", size]).iter().map(|it| it["id"].to_string()).collect()
}

#[test]
fn a_sample_is_seeded_and_keeps_its_mutants_when_other_code_changes() {
    let project = Project::fixture("operators").with_manifest("", "");
    let [few, more, third, all] = ["10", "40", "33%", "100%"].map(|size| ids(&project, size));
    assert!(few.len() == 10 && more.len() == 40 && few.is_subset(&more) && all.len() == project.mutants().len());
    assert!((all.len() / 4..all.len() * 5 / 12).contains(&third.len()), "{} of {}", third.len(), all.len());
    project.append("main.c", "int added(int a, int b) { return a * b + a / b; }\n");
    assert_eq!(&ids(&project, "0.33") & &all, third);
    project.replace("mutmake.toml", "version = 1", "version = 1\nseed = 2");
    assert!(ids(&project, "10").is_disjoint(&few));
}

#[test]
fn the_score_of_a_sample_comes_with_wilsons_interval() {
    let project = limits("sample = 12");
    assert_eq!(project.run().says(&["a sample of 12 of 21 mutants", "with 95% confidence"]).computed(), 12 * 3);
    let figures = summary(&project);
    let (score, bounds) = (figures["score"].as_f64().unwrap(), &figures["score_interval"]);
    // By its definition, each end is 1.96 of its own standard errors from the score.
    for (bound, side) in [(0, 1.0), (1, -1.0)].map(|(end, side)| (bounds[end].as_f64().unwrap(), side)) {
        assert!((score - bound - side * 1.959964 * (bound * (1.0 - bound) / 12.0).sqrt()).abs() < 1e-6, "{figures}");
    }
    assert!(project.read("results/tables/samples.csv").contains("prog,12,21,"));
    assert_eq!(project.mutmake(&["analyze", "--json"]).exits(0).json()["extent"]["sample"]["of"], 21);

    let first = project.stable_files();
    project.replace("mutmake.toml", "version = 1", "version = 1\nseed = 2");
    let newly_drawn = project.run().computed();
    assert_ne!(project.stable_files(), first);
    assert_eq!(project.mutmake(&["run", "--json", "--sample", "100%"]).exits(0).computed(), 9 * 3 - newly_drawn);
    assert!(summary(&project)["score_interval"].is_null());
}

#[test]
fn a_size_must_be_a_count_or_a_share() {
    for size in ["0", "-3", "2.5", "'150%'", "'some'", "nan", "true"] {
        limits(&format!("sample = {size}")).mutmake(&["mutants"]).exits(2).says(&["mutmake.toml:", "a share such as"]);
    }
    limits("").mutmake(&["run", "--sample", "0%"]).exits(2).says(&["a share such as"]);
}
