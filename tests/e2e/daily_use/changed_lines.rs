//! `--diff`.

use super::{LIMITS, commit_all, git, limits, places, summary};
use crate::project::Project;

#[test]
fn a_narrowed_run_and_a_full_one_reuse_each_others_cells() {
    let project = limits("");
    commit_all(&project.dir);
    let gated = project.mutmake(&["run", "--diff", "HEAD", "--min-score", "0.9"]);
    gated.exits(0).says(&["no mutants on the changed lines"]);
    project.replace("main.c", "n > 90", "n > 80");
    let narrowed = || project.mutmake(&["run", "--json", "--diff", "HEAD"]).exits(0);
    assert_eq!(narrowed().says(&["Narrowed to the lines changed since HEAD"]).computed(), 7 * 3);
    assert!(project.table("mutants.csv").iter().all(|it| it["line"] == "8"));
    assert_eq!(summary(&project)["extent"]["diff"], "HEAD");
    assert!(project.read("results/report.html").contains("changed since HEAD"));
    project.mutmake(&["show", &project.mutant("n > 80", "n >= 80")["id"]]).exits(0).says(&["It survived"]);
    project.mutmake(&["show", &project.mutant("n > 80", "n <= 80")["id"]]).says(&["killed by 3 tests, with"]);
    project.mutmake(&["status", "--diff", "HEAD"]).exits(0);
    project.mutmake(&["status"]).exits(1);
    assert_eq!(project.run().computed(), 14 * 3);
    assert_eq!(summary(&project)["extent"]["diff"], serde_json::Value::Null);
    assert_eq!(narrowed().computed(), 0);
    git(&project.dir, &["commit", "-qm", "Lower the limit", "main.c"]);
    narrowed().says(&["no mutants on the changed lines"]);
}

#[test]
fn moved_new_and_oddly_named_files_in_a_subfolder() {
    let project = limits("sources = ['*.c']");
    let (top, odd) = (project.outside.path(), "-caf\u{e9} \"a\tb\".c");
    let other = LIMITS.replace("is_", "was_").replace("main", "other");
    project.write("../elsewhere/other.c", &other);
    commit_all(top);
    git(top, &["mv", "elsewhere/other.c", &format!("project/{odd}")]);
    project.write(odd, other.replace("n < 10", "n < 11"));
    project.write("new.c", "int is_zero(int n) { return n == 0; }");
    project.write("main.c", format!("\u{feff}{}", LIMITS.replace("{\n    if", "{\n\n    if").replace('\n', "\r\n")));
    assert_eq!(places(&project, &["--diff", "HEAD"]), [format!("{odd}:4"), "new.c:1".to_owned()]);
}

#[test]
fn three_dots_leave_out_what_the_other_branch_has_changed() {
    let project = limits("");
    commit_all(&project.dir);
    project.replace("main.c", "n < 10", "n < 20");
    git(&project.dir, &["commit", "-qam", "Raise the limit"]);
    git(&project.dir, &["checkout", "-qb", "topic", "HEAD~"]);
    project.replace("main.c", "n > 90", "n > 80");
    assert_eq!(places(&project, &["--diff", "main"]), ["main.c:4", "main.c:8"]);
    assert_eq!(places(&project, &["--diff", "main..."]), ["main.c:8"]);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_revision_records() {
    let project = limits("sources = ['inner/*.c']");
    project.write("inner/limits.c", LIMITS);
    commit_all(&project.path("inner"));
    commit_all(&project.dir);
    project.replace("inner/limits.c", "n > 90", "n > 80");
    assert_eq!(places(&project, &["--diff", "HEAD"]), ["inner/limits.c:8"]);
}

#[test]
fn without_a_repository_a_revision_or_git() {
    let mut project: Project = limits("");
    project.env.push(("GIT_CEILING_DIRECTORIES", project.outside.path().display().to_string()));
    project.mutmake(&["run", "--diff", "HEAD"]).exits(2).says(&["--diff needs a git repository"]);
    commit_all(&project.dir);
    for revision in ["nowhere", "--output=written", "--all", "^HEAD", "HEAD:main.c", "", "main..main"] {
        project.mutmake(&["run", &format!("--diff={revision}")]).exits(2).says(&["git knows no commit"]);
    }
    project.replace("mutmake.toml", "[defaults]", "[defaults]\ncompiler = '/usr/bin/cc'");
    project.env.push(("PATH", project.path("nothing").display().to_string()));
    project.mutmake(&["run", "--diff", "HEAD"]).exits(3).says(&["`git` is not on PATH"]);
}
