//! `--first-kill`.

use super::{limits, summary};

#[test]
fn the_score_is_the_full_runs_and_no_figure_pretends_to_a_complete_matrix() {
    let project = limits("");
    let quick = project.mutmake(&["run", "--json", "--first-kill"]).exits(0).says(&["only until its first kill"]);
    let ([mutants, ..], cells) = (project.stable_files(), project.table("kills.csv"));
    let undecided = cells.iter().flat_map(|row| row.values()).filter(|cell| *cell == "NA").count() as u64;
    assert_eq!(summary(&project)["undecided_cells"], undecided);
    assert_eq!(project.cells("kills.csv", &project.mutant("n < 10", "n >= 10")), "1NANA");
    assert!(summary(&project)["killed_by"].is_null() && summary(&project)["suites"][0]["score"].is_null());
    assert!(project.table("detectors.csv").iter().all(|it| it["kills"].is_empty() && !it["cost_seconds"].is_empty()));
    let analysis = project.mutmake(&["analyze", "--json"]).exits(0).says(&["names only the first killer"]).json();
    assert!(analysis["dominators"].is_null() && analysis["score"] == quick.json()["score"]);
    project
        .mutmake(&["show", &project.mutant("n < 10", "n >= 10")["id"]])
        .exits(0)
        .says(&["It is killed by 1 test at least"]);

    assert!((1..=undecided).contains(&project.run().computed()));
    assert_eq!(project.stable_files()[0], mutants);
    for (partial, full) in cells.iter().zip(project.table("kills.csv")) {
        assert!(partial.iter().all(|(test, cell)| cell == "NA" || *cell == full[test]), "{partial:?}");
    }
    assert!(project.mutmake(&["analyze", "--json"]).json()["dominators"].is_u64());
}
