//! Decides a kill matrix without mutmake: applies each edit, calls the compiler, and lets bash run each line.

use crate::project::{Project, copy_tree};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// The file that a mutant changes, and its new content.
pub fn apply(dir: &Path, mutant: &Value) -> (String, Vec<u8>) {
    let file = mutant["edits"][0]["file"].as_str().unwrap();
    let mut source = fs::read(dir.join(file)).unwrap();
    for edit in mutant["edits"].as_array().unwrap().iter().rev() {
        let text = edit["text"]
            .as_str()
            .map_or_else(|| BASE64_STANDARD.decode(edit["text_base64"].as_str().unwrap()).unwrap(), Vec::from);
        source.splice(edit["start"].as_u64().unwrap() as usize..edit["end"].as_u64().unwrap() as usize, text);
    }
    (file.to_owned(), source)
}

/// Each line's standard output and exit status, or nothing if the sources do not build.
fn behaviour(dir: &Path) -> Option<Vec<(Vec<u8>, Option<i32>)>> {
    let shell = |script: &str| {
        Command::new("bash").current_dir(dir).args(["-c", script]).stdin(Stdio::null()).output().unwrap()
    };
    let run = |line: &str| {
        let output = shell(&format!("ulimit -t 1 -c 0; exec ./prog {line}"));
        (output.stdout, output.status.code())
    };
    let builds = shell("cc -w -ftrivial-auto-var-init=zero *.c -o prog || cc -w *.c -o prog").status.success();
    builds.then(|| fs::read_to_string(dir.join("universe")).unwrap().lines().map(run).collect())
}

/// Runs the project, and checks that every mutant builds and every cell is what plain tools make it.
pub fn check_every_cell(project: &Project) {
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let copy = project.outside.path().join("oracle");
    copy_tree(&project.dir, &copy);
    let original = behaviour(&copy).unwrap();
    let (mutants, rows) = (project.mutants(), project.table("mutants.csv"));
    assert!(!mutants.is_empty() && mutants.len() == rows.len());
    for (mutant, row) in mutants.iter().zip(&rows).filter(|(_, row)| row["duplicate_of"].is_empty()) {
        let (file, mutated) = apply(&project.dir, mutant);
        let source = fs::read(project.path(&file)).unwrap();
        let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
        assert!(mutated != source && lines(&mutated) == lines(&source), "{mutant}");
        fs::write(copy.join(&file), mutated).unwrap();
        let found = behaviour(&copy).unwrap_or_else(|| panic!("does not build: {mutant}"));
        let expected: String = found.iter().zip(&original).map(|(a, b)| if a == b { '0' } else { '1' }).collect();
        assert_eq!(project.cells("kills.csv", row), expected, "{mutant}");
        fs::write(copy.join(&file), source).unwrap();
    }
}
