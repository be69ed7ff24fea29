//! What a shared cache saves a second checkout, and what shards cost, with `equivalence = "off"`.
//!
//!     cargo bench --bench sharing -- [MANIFEST [SHARDS]]

#[expect(dead_code, reason = "the speed benchmark uses the rest")]
#[path = "speed/project.rs"]
mod project;

use project::{Measured, Project};
use std::path::Path;

/// How many files, and their megabytes.
fn size_of(folder: &Path) -> (usize, f64) {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    let sizes = Vec::from_iter(entries.map(|it| it.metadata().unwrap().len()));
    (sizes.len(), sizes.iter().sum::<u64>() as f64 / 1e6)
}

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let manifest = words.first().map_or("examples/reckon/mutmake.toml", String::as_str);
    let shards: u32 = words.get(1).map_or(4, |count| count.parse().unwrap());
    let first = Project::each_subject_of(Path::new(manifest)).next().unwrap();
    println!("| run | cells computed | compiles | seconds | CPU seconds | peak MB | objects | their MB |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let run = |what: &str, project: &Project, shared: &Path, more: &[&str]| {
        let measured = project.run(&[&["--shared-cache", shared.to_str().unwrap()], more].concat());
        let (Measured { cells, compiles, seconds, cpu_seconds, megabytes }, (objects, stored)) =
            (measured, size_of(shared));
        println!(
            "| {what} | {cells} | {compiles} | {seconds:.1} | {cpu_seconds:.1} | {megabytes:.0} | {objects} | {stored:.1} |"
        );
        cells
    };
    let [whole, in_shards] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let cells = run("cold", &first, whole.path(), &[]);
    let second = first.fresh();
    assert_eq!(run("a second checkout", &second, whole.path(), &[]), 0);
    run("nothing changed", &second, whole.path(), &[]);
    let of_shard = |number| {
        let shard = format!("{number}/{shards}");
        run(&format!("shard {shard}"), &first.fresh(), in_shards.path(), &["--shard", &shard])
    };
    assert_eq!((1..=shards).map(of_shard).sum::<u64>(), cells);
    assert_eq!(run("the merge", &first.fresh(), in_shards.path(), &[]), 0);
    println!("\nThe results take {:.1} MB.", size_of(&second.results()).1);
}
