//! Times `analyze`, with all reports, on a made-up matrix of 20,000 by 20,000 and on a real one.
//!
//! `cargo bench --bench analysis -- FOLDER` takes the real one from a subject's results. Without
//! that it first runs `examples/reckon`, which takes some minutes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const SIZE: usize = 20_000;
const FUNCTIONS: usize = 200;

fn mutmake(args: &[&Path]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mutmake"));
    command.args(args).stdout(Stdio::null());
    command
}

/// Prints a row of the table, and returns the seconds, the peak megabytes and the report's megabytes.
fn time(what: &str, folder: &Path) -> (f64, f64, f64) {
    let (out, began, mut peak) = (TempDir::new().unwrap(), Instant::now(), 0.0);
    let mut child = mutmake(&["analyze".as_ref(), folder, "--out".as_ref(), out.path()]).spawn().unwrap();
    let high_water = |pid: u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok())
    };
    while child.try_wait().unwrap().is_none() {
        peak = high_water(child.id()).map_or(peak, |kilobytes| kilobytes / 1e3);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    let megabytes = |name: &str| fs::metadata(out.path().join(name)).unwrap().len() as f64 / 1e6;
    let (seconds, page, database) =
        (began.elapsed().as_secs_f64(), megabytes("report.html"), megabytes("results.sqlite"));
    println!("| {what} | {seconds:.1} | {peak:.0} | {page:.1} | {database:.1} |");
    (seconds, peak, page)
}

/// A test reaches a fifth of the functions, and there kills each mutant with that mutant's own chance.
fn made_up(folder: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let reached = Vec::from_iter((0..FUNCTIONS).map(|_| Vec::from_iter((0..SIZE).map(|_| random.u8(..5) == 0))));
    let header = (0..SIZE).fold("mutant".to_owned(), |line, test| line + &format!(",t{test}"));
    let [mut kills, mut coverage] =
        ["kills.csv", "coverage.csv"].map(|name| BufWriter::new(File::create(folder.join(name)).unwrap()));
    [&mut kills, &mut coverage].into_iter().for_each(|file| writeln!(file, "{header}").unwrap());
    let (mut mutants, mut detectors) = ("id,operator,status\n".to_owned(), "id,kind,cost_seconds\n".to_owned());
    for number in 0..SIZE {
        let (chance, reached) = (random.f32().powi(3), &reached[number % FUNCTIONS]);
        for (file, chance) in [(&mut kills, chance), (&mut coverage, 1.0)] {
            let cells = reached.iter().flat_map(|&it| [b',', b'0' + u8::from(it && random.f32() < chance)]);
            file.write_all(&Vec::from_iter(format!("m{number}").bytes().chain(cells).chain([b'\n']))).unwrap();
        }
        mutants += &format!("m{number},OP{},\n", random.u8(..12));
        detectors += &format!("t{number},test,0.{:06}\n", random.u32(400..9000));
    }
    fs::write(folder.join("mutants.csv"), mutants).unwrap();
    fs::write(folder.join("detectors.csv"), detectors).unwrap();
}

fn main() {
    let scratch = TempDir::new().unwrap();
    let real = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).map(PathBuf::from).unwrap_or_else(|| {
        let (example, out) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/reckon"), scratch.path().join("results"));
        assert!(
            mutmake(&["-C".as_ref(), &example, "run".as_ref(), "--out".as_ref(), &out]).status().unwrap().success()
        );
        out.join("reckon")
    });
    println!("| matrix | seconds | peak MB | report.html, MB | results.sqlite, MB |\n|---|--:|--:|--:|--:|");
    let (seconds, _, page) = time("real", &real);
    made_up(scratch.path());
    let (large_seconds, peak, _) = time("20,000 by 20,000", scratch.path());
    assert!(seconds < 5.0 && page < 10.0, "the real one should take under 5 s, and its report under 10 MB");
    assert!(large_seconds < 60.0 && peak < 1000.0, "the large one should take under a minute and 1 GB");
}
