//! The time to start the plain original in fresh processes on all cores. It owes nothing to mutmake: the compiler
//! builds the program, and bash splits the universe's lines.

use crate::project::{Project, word, words};
use rayon::prelude::*;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use toml::Table;

const SAMPLED_TESTS: usize = 200;
const LEAST_TIME: Duration = Duration::from_secs(2);

struct Start {
    cwd: PathBuf,
    words: Vec<OsString>,
    stdin: PathBuf,
}

/// The words that a script prints, each ended by NUL.
fn printed(folder: &Path, script: &[u8]) -> Vec<OsString> {
    let mut bash = Command::new("bash");
    let output =
        bash.current_dir(folder).arg("-c").arg(OsStr::from_bytes(script)).stdin(Stdio::null()).output().unwrap();
    output.stdout.split_inclusive(|&byte| byte == 0).map(|it| OsStr::from_bytes(&it[..it.len() - 1]).into()).collect()
}

fn matching(folder: &Path, patterns: Vec<String>) -> Vec<OsString> {
    let paths = printed(folder, format!("shopt -s globstar; printf '%s\\0' {}", patterns.join(" ")).as_bytes());
    paths.into_iter().filter(|path| !path.is_empty()).collect()
}

fn starts(dir: &Path, suite: &Table, program: &Path) -> Vec<Start> {
    let cwd = dir.join(word(suite, "cwd").unwrap_or("."));
    let Some(universe) = word(suite, "universe") else {
        let cases = Some(matching(dir, words(suite, "cases"))).filter(|it| !it.is_empty()).unwrap_or(vec!["".into()]);
        let filled = |word: String, case: &OsStr| {
            word.replace("{program}", program.to_str().unwrap())
                .replace("{case}", dir.join(case).to_str().unwrap())
                .into()
        };
        let words = |case: &OsString| words(suite, "command").into_iter().map(|word| filled(word, case)).collect();
        return cases
            .iter()
            .map(|case| Start { cwd: cwd.clone(), words: words(case), stdin: "/dev/null".into() })
            .collect();
    };
    let text = fs::read(dir.join(universe)).unwrap();
    let lines =
        Vec::from_iter(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()));
    let start = |line: &&[u8]| {
        let script = [br#"split() { printf '%s\0' "$(readlink /dev/fd/0)" "$@"; }; split "#, *line].concat();
        let mut words = printed(&cwd, &script);
        let stdin = std::mem::replace(words.first_mut()?, program.into()).into();
        Some(Start { cwd: cwd.clone(), words, stdin })
    };
    lines.iter().step_by(lines.len().div_ceil(SAMPLED_TESTS)).filter_map(start).collect()
}

pub fn seconds_a_cell(project: &Project) -> f64 {
    let (subject, dir, scratch) = (&project.subject, project.dir(), TempDir::new().unwrap());
    let program = scratch.path().join("program");
    let mut sources = matching(&dir, [words(subject, "sources"), words(subject, "support")].concat());
    sources.retain(|path| path.as_bytes().ends_with(b".c"));
    sources.sort();
    sources.dedup();
    let mut compiler = Command::new(word(subject, "compiler").unwrap_or("cc"));
    compiler.current_dir(&dir).arg("-w").args(words(subject, "cflags")).args(sources).arg("-o").arg(&program);
    assert!(compiler.args(words(subject, "ldflags")).status().unwrap().success());
    let starts = Vec::from_iter(project.suites().flat_map(|suite| starts(&dir, suite, &program)));
    let run = |start: &Start| {
        let mut command = Command::new(&start.words[0]);
        command.args(&start.words[1..]).current_dir(&start.cwd).stdin(File::open(&start.stdin).unwrap());
        command.env_clear().stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    };
    let (began, mut runs) = (Instant::now(), 0);
    while began.elapsed() < LEAST_TIME {
        starts.par_iter().for_each(run);
        runs += starts.len();
    }
    began.elapsed().as_secs_f64() / runs as f64
}
