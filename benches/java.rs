//! Times the default path against `--reference` on the tests of a Java subject.
//!
//!     cargo bench --bench java -- [--whole] [MANIFEST]
//!
//! The default is `examples/heap`. The reference path treats each mutant by itself, so without `--whole` it is timed on
//! two samples, whose difference gives the time for each further mutant.

#[expect(dead_code, reason = "the speed benchmark uses the rest")]
#[path = "speed/project.rs"]
mod project;

use project::{Measured, Project};
use std::path::PathBuf;

const SAMPLES: [&str; 2] = ["4", "24"];

fn row(what: &str, Measured { cells, seconds, cpu_seconds, .. }: &Measured) {
    println!("| {what} | {cells} | {seconds:.1} | {cpu_seconds:.1} |");
}

fn main() {
    let (flags, paths): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|arg| arg.starts_with("--"));
    let example = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples/heap/mutmake.toml");
    let mut project = Project::each_subject_of(&paths.first().map_or_else(example, PathBuf::from)).next().unwrap();
    project.subject.remove("properties");
    println!("| run | cells computed | seconds | CPU seconds |\n|---|--:|--:|--:|");
    let cold = project.run(&[]);
    row("cold", &cold);
    row("nothing changed", &project.run(&[]));
    let is_whole = flags.iter().any(|flag| flag == "--whole");
    let (seconds, cpu_seconds) = if is_whole {
        let whole = project.fresh().run(&["--reference"]);
        (whole.seconds, whole.cpu_seconds)
    } else {
        let [few, more] = SAMPLES.map(|size| project.fresh().run(&["--reference", "--sample", size]));
        [&few, &more]
            .into_iter()
            .zip(SAMPLES)
            .for_each(|(run, size)| row(&format!("`--reference --sample {size}`"), run));
        let further = (cold.cells - few.cells) as f64 / (more.cells - few.cells) as f64;
        (
            few.seconds + further * (more.seconds - few.seconds),
            few.cpu_seconds + further * (more.cpu_seconds - few.cpu_seconds),
        )
    };
    row(
        if is_whole { "`--reference`" } else { "`--reference`, extrapolated" },
        &Measured { seconds, cpu_seconds, ..cold },
    );
    println!(
        "\nThe default path is {:.0} times faster, and {:.0} times in CPU time.",
        seconds / cold.seconds,
        cpu_seconds / cold.cpu_seconds
    );
}
