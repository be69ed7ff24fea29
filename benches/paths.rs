//! Times the default path against `--reference`, and the reruns, on a copy of `examples/reckon`.
//!
//! It takes the ROR mutants and 20 tests, or with `cargo bench --bench paths -- N` the first N.
//! The reference path would need hours for the whole example.

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

const COMPARED_TESTS: usize = 20;
const LEAST_GAIN: f64 = 5.0;

fn copy_of_example(tests: usize) -> TempDir {
    let (example, copy) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/reckon"), TempDir::new().unwrap());
    let copy_with = |name: &str, change: &dyn Fn(String) -> String| {
        fs::write(copy.path().join(name), change(fs::read_to_string(example.join(name)).unwrap())).unwrap();
    };
    copy_with("reckon.c", &|source| source);
    copy_with("universe", &|universe| universe.split_inclusive('\n').take(tests).collect());
    copy_with("mutmake.toml", &|manifest| manifest + "\n[defaults]\nequivalence = \"off\"\noperators = [\"ROR\"]\n");
    copy
}

/// Prints a row of the table, and returns the seconds taken.
fn time(what: &str, folder: &TempDir, flags: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mutmake"));
    command.current_dir(folder).args(["run", "--json"]).args(flags).stderr(Stdio::null());
    let began = Instant::now();
    let output = command.output().unwrap();
    let seconds = began.elapsed().as_secs_f64();
    assert!(output.status.success(), "{what}: mutmake ended with {}", output.status);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    println!("| {what} | {} | {} | {seconds:.2} |", answer["cells"]["computed"], answer["compiles"]);
    seconds
}

fn edit(folder: &TempDir, name: &str, prefix: &str) {
    let path = folder.path().join(name);
    fs::write(&path, prefix.to_owned() + &fs::read_to_string(&path).unwrap()).unwrap();
}

fn main() {
    let tests = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(COMPARED_TESTS);
    println!("| run | cells computed | compiles | seconds |\n|---|--:|--:|--:|");
    let folder = copy_of_example(tests);
    let fast = time(&format!("default path, cold, {tests} tests"), &folder, &[]);
    let reference = time(&format!("`--reference`, cold, {tests} tests"), &copy_of_example(tests), &["--reference"]);
    time("nothing changed", &folder, &[]);
    edit(&folder, "universe", "'6 * 7 + 1'\n");
    time("one test added", &folder, &[]);
    edit(&folder, "reckon.c", "/* A new comment. */\n");
    time("a comment added", &folder, &[]);
    println!("\nThe default path is {:.1} times faster than --reference.", reference / fast);
    assert!(reference / fast >= LEAST_GAIN, "it should be at least {LEAST_GAIN} times faster");
}
