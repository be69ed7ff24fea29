//! Times a manifest's subjects against the yardstick: starting the plain original once for every cell.
//!
//!     cargo bench --bench speed -- [--quick] [MANIFEST...]
//!
//! The default is `examples/reckon`. Each subject is measured on a copy, with `equivalence = "off"` unless a row says
//! otherwise. `--quick` stops after the yardstick, the cold run and the reruns.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod project;
mod yardstick;

use project::{Measured, Project};
use std::path::PathBuf;

fn row(what: &str, run: &Measured, remark: String) {
    let Measured { cells, compiles, seconds, megabytes, .. } = run;
    println!("| {what} | {cells} | {compiles} | {seconds:.2} | {megabytes:.0} | {remark} |");
}

/// Returns how many times faster the cold run is than the yardstick.
fn measure(project: &Project, is_quick: bool) -> f64 {
    println!(
        "\n{}\n\n| run | cells computed | compiles | seconds | peak MB | |\n|---|--:|--:|--:|--:|---|",
        project.name()
    );
    // The machine's speed drifts, so the yardstick is taken on both sides.
    let (before, cold, after) =
        (yardstick::seconds_a_cell(project), project.run(&[]), yardstick::seconds_a_cell(project));
    let (each, against_cold) = (f64::midpoint(before, after), |run: &Measured| run.seconds / cold.seconds);
    let yardstick = each * cold.cells as f64;
    println!("| yardstick | {} | | {yardstick:.2} | | {:.0} µs a cell |", cold.cells, each * 1e6);
    row("cold", &cold, format!("{:.1} times faster than the yardstick", yardstick / cold.seconds));
    row("nothing changed", &project.run(&[]), String::new());
    project.add_a_test();
    row("one test added", &project.run(&[]), String::new());
    if !is_quick {
        let checked = project.fresh().with("equivalence", "compiler").run(&[]);
        row("cold, with the equivalence check", &checked, format!("{:.2} times the cold run", against_cold(&checked)));
        let alone = project.fresh().on_one_core().run(&[]);
        row("cold, on one core", &alone, format!("{:.2} times the cold run", against_cold(&alone)));
        let tenth = project.fresh().keep_tests(|line| line % 10 == 0).run(&[]);
        row("cold, a tenth of the tests", &tenth, format!("all take {:.1} times as long", 1.0 / against_cold(&tenth)));
        let sample = project.fresh().with("operators", vec!["NEG"]).with("faults", Vec::<&str>::new());
        let reference = sample.keep_tests(|line| line < 50).run(&["--reference"]);
        let each = reference.seconds / reference.cells.max(1) as f64;
        row("`--reference`, NEG and 50 tests", &reference, format!("{:.0} µs a cell", each * 1e6));
    }
    yardstick / cold.seconds
}

fn main() {
    let (flags, mut manifests): (Vec<PathBuf>, Vec<PathBuf>) =
        std::env::args_os().skip(1).map(PathBuf::from).partition(|arg| arg.to_string_lossy().starts_with("--"));
    if manifests.is_empty() {
        manifests.push(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples/reckon/mutmake.toml"));
    }
    let is_quick = flags.iter().any(|flag| flag.as_os_str() == "--quick");
    let gains =
        Vec::from_iter(manifests.iter().flat_map(|it| Project::each_subject_of(it)).map(|it| measure(&it, is_quick)));
    let mean = (gains.iter().map(|gain| gain.ln()).sum::<f64>() / gains.len() as f64).exp();
    println!("\nAgainst the yardstick, the geometric mean is {mean:.1} times faster.");
}
