//! A copy of a manifest's folder with one subject left in the manifest, and timed runs on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use toml::{Table, Value};

pub struct Project {
    source: PathBuf,
    folder: TempDir,
    /// With the defaults filled in.
    pub subject: Table,
    is_on_one_core: bool,
}

pub struct Measured {
    pub cells: u64,
    pub compiles: u64,
    pub seconds: f64,
    /// With all that it started.
    pub cpu_seconds: f64,
    /// Of mutmake's own process.
    pub megabytes: f64,
}

pub fn words(table: &Table, key: &str) -> Vec<String> {
    let list = table.get(key).and_then(Value::as_array).into_iter().flatten();
    list.map(|word| word.as_str().unwrap().to_owned()).collect()
}

pub fn word<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

impl Project {
    pub fn each_subject_of(manifest: &Path) -> impl Iterator<Item = Project> + use<> {
        let whole: Table = fs::read_to_string(manifest).unwrap().parse().unwrap();
        let source = manifest.canonicalize().unwrap().parent().unwrap().to_owned();
        let defaults = whole.get("defaults").and_then(Value::as_table).cloned().unwrap_or_default();
        whole["subject"].as_array().unwrap().clone().into_iter().map(move |own| {
            let mut subject = defaults.clone();
            subject.extend(own.as_table().unwrap().clone());
            Project::copy(&source, subject).with("equivalence", "off")
        })
    }

    fn copy(source: &Path, subject: Table) -> Project {
        let folder = TempDir::new().unwrap();
        let entries = fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path());
        let inputs = entries.filter(|path| !path.ends_with(".mutmake") && !path.ends_with("results"));
        assert!(Command::new("cp").arg("-R").args(inputs).arg(folder.path()).status().unwrap().success());
        Project { source: source.to_owned(), folder, subject, is_on_one_core: false }
    }

    /// With no cache and no added test.
    pub fn fresh(&self) -> Project {
        Project::copy(&self.source, self.subject.clone())
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Project {
        self.subject.insert(key.to_owned(), value.into());
        self
    }

    pub fn on_one_core(self) -> Project {
        Project { is_on_one_core: true, ..self }
    }

    pub fn name(&self) -> &str {
        word(&self.subject, "name").unwrap()
    }

    pub fn dir(&self) -> PathBuf {
        self.folder.path().join(word(&self.subject, "dir").unwrap_or("."))
    }

    pub fn results(&self) -> PathBuf {
        self.folder.path().join("results")
    }

    pub fn suites(&self) -> impl Iterator<Item = &Table> {
        self.subject["tests"].as_array().unwrap().iter().filter_map(Value::as_table)
    }

    fn universes(&self) -> impl Iterator<Item = PathBuf> {
        self.suites().filter_map(|suite| Some(self.dir().join(word(suite, "universe")?)))
    }

    /// By their lines in each universe, from 0.
    pub fn keep_tests(self, keep: impl Fn(usize) -> bool) -> Project {
        for universe in self.universes() {
            let text = fs::read(&universe).unwrap();
            let kept = text.split_inclusive(|&byte| byte == b'\n').enumerate().filter(|(line, _)| keep(*line));
            fs::write(universe, Vec::from_iter(kept.map(|(_, line)| line)).concat()).unwrap();
        }
        self
    }

    /// The first of a universe again, with one more argument.
    pub fn add_a_test(&self) {
        if let Some(universe) = self.universes().next() {
            let text = fs::read(&universe).unwrap();
            let first = text.split(|&byte| byte == b'\n').next().unwrap().trim_ascii_end();
            fs::write(universe, [first, b" 1\n", &text].concat()).unwrap();
        }
    }

    pub fn run(&self, flags: &[&str]) -> Measured {
        let manifest =
            Table::from_iter([("version".into(), 1.into()), ("subject".into(), vec![self.subject.clone()].into())]);
        fs::write(self.folder.path().join("mutmake.toml"), manifest.to_string()).unwrap();
        let mut command = Command::new(if self.is_on_one_core { "taskset" } else { "env" });
        command.args(if self.is_on_one_core { &["-c", "0"][..] } else { &[] }).arg(env!("CARGO_BIN_EXE_mutmake"));
        command.current_dir(&self.folder).args(["run", "--json"]).args(flags);
        let (began, cpu_before, mut megabytes) = (Instant::now(), cpu_seconds_of_children(), 0.0);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            megabytes = peak_megabytes(child.id()).unwrap_or(megabytes);
            std::thread::sleep((began.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(20)));
        }
        let (seconds, output) = (began.elapsed().as_secs_f64(), child.wait_with_output().unwrap());
        assert!(output.status.success(), "mutmake ended with {}", output.status);
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let [cells, compiles] = [&answer["cells"]["computed"], &answer["compiles"]].map(|it| it.as_u64().unwrap());
        Measured { cells, compiles, seconds, cpu_seconds: cpu_seconds_of_children() - cpu_before, megabytes }
    }
}

fn cpu_seconds_of_children() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(13).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / rustix::param::clock_ticks_per_second() as f64
}

fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB").trim();
    Some(kilobytes.parse::<f64>().ok()? / 1e3)
}
