//! Runs on part of a project, and results for code review.

mod changed_lines;
mod first_kill;
mod ignoring;
mod review;
mod samples;

use crate::project::{Project, Record};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// Each of its three comparisons, on lines 4, 8 and 12, has seven mutants.
const LIMITS: &str = "#include <stdlib.h>
int is_low(int n)
{
    return n < 10;
}
int is_high(int n)
{
    return n > 90;
}
int main(int argc, char **argv)
{
    if (argc != 2) return 9;
    return is_low(atoi(argv[1])) + 2 * is_high(atoi(argv[1]));
}
";

fn limits(subject: &str) -> Project {
    let project = Project::empty().with_manifest(&format!("operators = ['ROR']\n{subject}"), "");
    project.write("main.c", LIMITS);
    project.write("universe", "5\n50\n95\n");
    project
}

/// In a repository that knows nothing of the user's settings.
#[track_caller]
fn git(folder: &Path, arguments: &[&str]) {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.current_dir(folder).args(["-c", "user.name=A", "-c", "user.email=a@example.org"]).args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn commit_all(top: &Path) {
    git(top, &["init", "-q", "-b", "main"]);
    git(top, &["add", "."]);
    git(top, &["commit", "-qm", "Save"]);
}

fn listed(project: &Project, flags: &[&str]) -> Vec<Value> {
    let ran = project.mutmake(&[&["mutants", "--json"], flags].concat()).exits(0);
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each `file:line` that has mutants.
fn places(project: &Project, flags: &[&str]) -> Vec<String> {
    let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
    Vec::from_iter(BTreeSet::from_iter(listed(project, flags).iter().map(place)))
}

fn with_status(project: &Project, status: &str) -> Vec<Record> {
    project.table("mutants.csv").into_iter().filter(|it| it["status"] == status).collect()
}

fn summary(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read("results/summary.json")).unwrap()["subjects"][0].take()
}
