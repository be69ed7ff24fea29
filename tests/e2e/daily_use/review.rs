//! SARIF, annotations and patches.

use super::{git, limits, with_status};
use crate::oracle::apply;
use crate::project::Project;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

#[test]
fn survivors_are_placed_from_the_root_of_the_repository_also_when_all_is_cached() {
    let project = limits("sources = ['a, 5%.c']");
    let source = "int main(int argc, char **argv) {\n  /* \u{e9} */ return argc % 9 > (int){0};\n}\n";
    project.write("a, 5%.c", format!("{source}int unused(int n) {{ return n == 1; }}\n"));
    git(project.outside.path(), &["init", "-q"]);
    project.run();
    let sarif = || {
        let ran = project.mutmake(&["run", "--json", "--annotate", "--sarif", "results/review/found.sarif"]).exits(0);
        assert_eq!(ran.computed(), 0);
        (serde_json::from_str::<Value>(&project.read("results/review/found.sarif")).unwrap(), ran.stderr)
    };
    let (log, said) = sarif();
    let (run, results) = (&log["runs"][0], log["runs"][0]["results"].as_array().unwrap());
    assert!(log["version"] == "2.1.0" && run["columnKind"] == "unicodeCodePoints");
    for (status, expected) in [("survived", 3), ("unreached", 7)] {
        assert_eq!(results.iter().filter(|it| it["ruleId"] == status).count(), expected);
        assert_eq!(with_status(&project, status).len(), expected);
    }
    let rule_of = |it: &Value| &run["tool"]["driver"]["rules"][it["ruleIndex"].as_u64().unwrap() as usize];
    assert!(results.iter().all(|it| rule_of(it)["id"] == it["ruleId"]));
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "project/a%2C%205%25.c");
    assert_eq!(place["region"], json!({ "startLine": 2, "startColumn": 27, "endLine": 2, "endColumn": 28 }));
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("to `argc % 9 >= (int){{0}}`"));

    let notes = Vec::from_iter(said.lines().filter(|line| line.starts_with("::")));
    let start = "::warning file=project/a%2C 5%25.c,line=2,title=3 surviving mutants::Changing `argc %25 9 >";
    assert!(notes.len() == 2 && notes[0].starts_with(start) && notes[0].matches("%0A").count() == 2, "{notes:?}");

    project.replace("a, 5%.c", "int main", "\nint main");
    let moved = sarif().0["runs"][0]["results"][0].take();
    assert_eq!(moved["partialFingerprints"], results[0]["partialFingerprints"]);
    assert_eq!(moved["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
    project.mutmake(&["run", "--sarif", "universe/found.sarif"]).exits(2).says(&["cannot write universe/found.sarif"]);
}

#[test]
fn git_and_patch_turn_a_patch_into_the_very_mutant() {
    let files: [(&str, &[u8]); 4] = [
        ("dos file.c", b"\xef\xbb\xbfint a(int n) { return n < 1; }\r\n\r\n/* end */\r\n"),
        ("latin.c", b"/* caf\xe9 */\n\nint b(int n) { return n < '\xe9'; }"),
        ("caf\u{e9} \"\\\".c", b"int c(int n) {\r\n return n <\r\n 1; }"),
        ("mixed.c", b"int d(int n) {\n return n < 1;\r\n}"),
    ];
    let project = Project::empty().with_manifest("dir = 'lib'\nsources = ['*.c']\noperators = ['ROR']", "");
    files.iter().for_each(|(name, text)| project.write(&format!("lib/{name}"), text));
    git(project.outside.path(), &["init", "-q"]);
    let mutants = project.mutants();
    for (name, text) in files {
        let mutant = mutants.iter().find(|it| it["file"] == name && it["replacement"] == "0").unwrap();
        let (expected, path) = (apply(&project.path("lib"), mutant).1, project.path("lib").join(name));
        let patch = project.command(&["show", mutant["id"].as_str().unwrap(), "--patch"]).output().unwrap();
        project.write("../mutant.patch", patch.stdout);
        git(&project.dir, &["apply", "../mutant.patch"]);
        assert_eq!(fs::read(&path).unwrap(), expected, "git apply to {name}");
        fs::write(&path, text).unwrap();
        Command::new("patch").current_dir(&project.dir).args(["-s", "-p1", "-i", "../mutant.patch"]).status().unwrap();
        assert_eq!(fs::read(&path).unwrap(), expected, "patch to {name}");
        fs::write(&path, text).unwrap();
    }
}
