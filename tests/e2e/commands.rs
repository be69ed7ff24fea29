//! The commands around `run`, and the examples.

use crate::project::{Project, repository};
use serde_json::Value;
use std::fs;
use std::process::{Command, Stdio};

#[test]
fn the_quick_start_runs_and_passes_its_audit() {
    let project = Project::copy_of(&repository().join("examples/quickstart"));
    project.mutmake(&["run"]).exits(0).says(&["calendar: score ", "calendar.c:5", "0 from the cache"]);
    project.mutmake(&["audit", "--sample", "60"]).exits(0).says(&["no disagreement"]);
    let score = project.run().json()["score"].as_f64().unwrap();
    project.mutmake(&["run", "--min-score", &score.to_string()]).exits(0);
    project.mutmake(&["run", "--min-score", "99%"]).exits(1).says(&["below --min-score"]);
}

#[test]
fn the_checked_in_schema_is_current_and_agrees_with_the_reader() {
    let printed = Project::empty().mutmake(&["schema"]).exits(0).stdout;
    let checked_in = fs::read_to_string(repository().join("schemas/mutmake.schema.json")).unwrap();
    assert_eq!(printed, checked_in, "run `mutmake schema > schemas/mutmake.schema.json`");
    let schema = jsonschema::validator_for(&serde_json::from_str(&printed).unwrap()).unwrap();
    for example in fs::read_dir(repository().join("examples")).unwrap().flatten().filter(|it| it.path().is_dir()) {
        let manifest = fs::read_to_string(example.path().join("mutmake.toml")).unwrap();
        assert!(schema.is_valid(&toml::from_str::<Value>(&manifest).unwrap()));
        assert!(!schema.is_valid(&toml::from_str::<Value>(&manifest.replace("sources =", "source =")).unwrap()));
    }
}

#[test]
fn commands_that_only_ask_leave_no_trace() {
    let project = Project::fixture("grader");
    let files = || fs::read_dir(&project.dir).unwrap().count();
    let before = files();
    assert_eq!(project.mutmake(&["run", "--dry-run", "--json"]).exits(0).computed(), 5 * 21);
    project.mutmake(&["status"]).exits(1).says(&["compile the original"]);
    project.mutmake(&["explain"]).exits(0).says(&["has not run yet"]);
    project.mutmake(&["graph"]).exits(0).says(&["digraph", "parse grade.c", "test pool (waiting)", "->"]);
    project.mutmake(&["graph", "--format", "mermaid"]).exits(0).says(&["flowchart", "aggregate", "-->"]);
    project.mutmake(&["show", project.mutants()[0]["id"].as_str().unwrap()]).exits(0).says(&["no current result"]);
    assert_eq!(files(), before);
}

#[test]
fn show_gives_a_diff_the_killers_and_both_outputs() {
    let project = Project::fixture("grader");
    project.run();
    let id = &project.mutant("mark >= PASS_MARK", "mark > PASS_MARK")["id"];
    let diff = ["-    if (mark >= PASS_MARK)", "+    if (mark > PASS_MARK)"];
    project.mutmake(&["show", &id[..8]]).exits(0).says(&diff).says(&["grade.c:8:9", "other standard output: pool/2"]);
    project.mutmake(&["show", id, "--test", "pool/2"]).exits(0).says(&["stdout | P", "stdout | F", "ms of CPU time"]);
    project.mutmake(&["show", id, "--test", "pool/9"]).exits(2).says(&["no test `pool/9`"]);
}

#[test]
fn detectors_carry_their_kills_score_and_cost() {
    let project = Project::fixture("grader");
    project.run();
    for detector in project.table("detectors.csv") {
        let kills = project.table("kills.csv").iter().filter(|row| row[&detector["id"]] == "1").count() as f64;
        let figure = |name: &str| detector[name].parse::<f64>().unwrap();
        assert_eq!(
            [figure("kills"), figure("score"), figure("cost_per_kill")],
            [kills, kills / 21.0, figure("cost_seconds") / kills]
        );
        assert!(figure("cost_seconds") > 0.0);
    }
}

#[test]
fn directory_and_file_work_as_in_make_and_json_is_alone_on_stdout() {
    let project = Project::fixture("grader");
    fs::rename(project.path("mutmake.toml"), project.path("other.toml")).unwrap();
    let commands: [&[&str]; 9] = [
        &["run"],
        &["status"],
        &["explain"],
        &["graph"],
        &["audit"],
        &["doctor"],
        &["schema"],
        &["cache", "gc"],
        &["completions", "bash"],
    ];
    for command in commands {
        let ran = project
            .mutmake(&[&["-C", "..", "-C", "project"], command, &["-f", "other.toml", "--json"]].concat())
            .exits(0);
        assert!(ran.json().is_object(), "{command:?}");
    }
    assert!(project.path("results/grader/kills.csv").exists());
}

#[test]
fn completions_load_in_bash() {
    let script = Project::empty().mutmake(&["completions", "bash"]).exits(0).stdout;
    assert!(
        Command::new("bash").args(["-c", &format!("{script}\ncomplete -p mutmake")]).output().unwrap().status.success()
    );
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let listing = Project::fixture("grader");
    let mut child = listing.command(&["mutants"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), "grader: 21 mutants\n"));
}

#[test]
fn analyze_starts_from_the_settings_of_the_run_beside_the_manifest() {
    let project = Project::fixture("grader");
    project.append("mutmake.toml", "[analysis]\ntarget = '50%'\ndraws = 3\n");
    project.run();
    let analyze = |more: &[&str]| project.mutmake(&[&["-C", "..", "analyze", "--json"], more].concat()).exits(0).json();
    for path in [&["-f", "project/mutmake.toml"][..], &["project/results/grader"]] {
        assert_eq!(
            (&analyze(path)["settings"]["target"], &analyze(path)["settings"]["draws"]),
            (&0.5.into(), &3.into())
        );
    }
    assert_eq!(analyze(&["project/results", "--target", "0.4"])["settings"]["target"], 0.4);
}

#[test]
fn what_would_be_ignored_is_refused() {
    let project = Project::fixture("grader");
    project.mutmake(&["run", "--dry-run", "--min-score", "0.99"]).exits(2).says(&["cannot be used with"]);
    project.mutmake(&["audit", "--sample", "10%"]).exits(2).says(&["give a number of cells"]);
    project.mutmake(&["doctor", "-f", "missing.toml"]).exits(2).says(&["there is no missing.toml"]);
    project.replace("mutmake.toml", "sources", "compiler = 'nocc'\nsources");
    assert!(!project.mutmake(&["run"]).exits(3).stderr.contains("install"));
    project.replace("mutmake.toml", "sources", "java_flags = ['-ea']\nsources");
    project.mutmake(&["run"]).exits(2).says(&["`java_flags` is for Java"]);
}
