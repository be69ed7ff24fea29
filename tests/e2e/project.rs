//! A scratch project, and ways to ask mutmake about it.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub type Record = BTreeMap<String, String>;

pub struct Project {
    /// Holds the project's folder, so that a test has an outside too.
    pub outside: TempDir,
    pub dir: PathBuf,
    pub env: Vec<(&'static str, String)>,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn total(&self) -> u64 {
        self.json()["cells"]["total"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that each part is somewhere in the output.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Ran {
        let all = format!("{}{}", self.stdout, self.stderr);
        parts.iter().for_each(|part| assert!(all.contains(part), "no `{part}` in:\n{all}"));
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn compiles(&self) -> u64 {
        self.json()["compiles"].as_u64().unwrap()
    }

    /// How many runs were resident, and how many took a process.
    pub fn runs(&self) -> [u64; 2] {
        ["resident", "in_processes"].map(|way| self.json()["runs"][way].as_u64().unwrap())
    }

    pub fn computed(&self) -> u64 {
        let cells = |which: &str| self.json()["cells"][which].as_u64().unwrap();
        assert_eq!(cells("cached") + cells("computed"), cells("total"));
        cells("computed")
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.file_name() == ".mutmake" || entry.file_name() == "results" || entry.file_name() == "mutmake.lock" {
            continue;
        }
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// A project of one source file, which includes the two most usual headers.
pub fn program(source: &str, universe: &str, subject: &str, suite: &str) -> Project {
    let project = Project::empty().with_manifest(subject, suite);
    project.write("main.c", format!("#include <stdio.h>\n#include <stdlib.h>\n{source}"));
    project.write("universe", universe);
    project
}

impl Project {
    pub fn empty() -> Project {
        let outside = TempDir::new().unwrap();
        let dir = outside.path().join("project");
        fs::create_dir(&dir).unwrap();
        Project { outside, dir, env: Vec::new() }
    }

    pub fn copy_of(folder: &Path) -> Project {
        let project = Project::empty();
        copy_tree(folder, &project.dir);
        project
    }

    /// As a colleague gets it: with the lock and the results, and without the cache.
    pub fn checkout(&self) -> Project {
        let other = Project::copy_of(&self.dir);
        copy_tree(&self.path("results"), &other.path("results"));
        other.write("mutmake.lock", self.read("mutmake.lock"));
        other
    }

    pub fn fixture(name: &str) -> Project {
        Project::copy_of(&repository().join("tests/fixtures").join(name))
    }

    /// Writes a manifest for the subject `prog`, with these keys for it and for its suite `pool`.
    pub fn with_manifest(self, subject: &str, suite: &str) -> Project {
        let defaults = "[defaults]\nsources = ['main.c']\nequivalence = 'off'";
        let suite =
            if suite.contains("command") { suite.to_owned() } else { format!("universe = 'universe'\n{suite}") };
        let tables = format!("[[subject]]\nname = 'prog'\n{subject}\n[[subject.tests]]\nname = 'pool'\n{suite}\n");
        self.write("mutmake.toml", format!("version = 1\n{defaults}\n{tables}"));
        self
    }

    /// Writes a manifest for the subject `prog`, without tests.
    pub fn with_subject(self, subject: &str) -> Project {
        let defaults = "[defaults]\nsources = ['main.c']\nequivalence = 'off'";
        self.write("mutmake.toml", format!("version = 1\n{defaults}\n[[subject]]\nname = 'prog'\n{subject}\n"));
        self
    }

    /// Adds a property. `keys` are lines of TOML, parted by `; `.
    pub fn add_property(&self, name: &str, checker: &str, keys: &str) {
        let keys = keys.replace("; ", "\n");
        self.append(
            "mutmake.toml",
            &format!("[[subject.properties]]\nname = '{name}'\nchecker = '{checker}'\n{keys}\n"),
        );
    }

    /// What `check` says of each property, by its id.
    #[track_caller]
    pub fn check(&self) -> BTreeMap<String, Value> {
        let ran = self.mutmake(&["check", "--json"]);
        assert!(ran.status <= 1, "{}", ran.stderr);
        let properties = ran.json()["subjects"][0]["properties"].as_array().unwrap().clone();
        properties.into_iter().map(|it| (it["id"].as_str().unwrap().to_owned(), it)).collect()
    }

    /// A mutant's cell in `kills.csv`.
    pub fn cell(&self, mutant: &Record, detector: &str) -> String {
        self.table("kills.csv").iter().find(|row| row["mutant"] == mutant["id"]).unwrap()[detector].clone()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn append(&self, name: &str, more: &str) {
        self.write(name, self.read(name) + more);
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "no `{old}` in {name}");
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mutmake"));
        let manifest = fs::read_to_string(self.path("mutmake.toml")).unwrap_or_default();
        let has_own =
            manifest.contains("shared_cache") || args.iter().any(|it| it.contains("shared-cache") || *it == "slurm");
        if !has_own {
            command.arg("--shared-cache-read-only").arg("--shared-cache").arg(&*crate::runtimes::RUNTIMES);
        }
        command.current_dir(&self.dir).args(args).envs(self.env.clone());
        command
    }

    pub fn mutmake(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(args).output().unwrap())
    }

    #[track_caller]
    pub fn run(&self) -> Ran {
        self.mutmake(&["run", "--json"]).exits(0)
    }

    pub fn mutants(&self) -> Vec<Value> {
        let listed = self.mutmake(&["mutants", "--json"]).exits(0);
        listed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The folder of the first subject's results.
    fn results(&self) -> PathBuf {
        let summary: Value = serde_json::from_str(&self.read("results/summary.json")).unwrap();
        self.path("results").join(summary["subjects"][0]["name"].as_str().unwrap())
    }

    pub fn table(&self, name: &str) -> Vec<Record> {
        csv::Reader::from_path(self.results().join(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// The files that must be the same on every run.
    pub fn stable_files(&self) -> [String; 5] {
        ["mutants", "kills", "coverage", "faults", "weak"]
            .map(|name| fs::read_to_string(self.results().join(format!("{name}.csv"))).unwrap())
    }

    /// What a run of the same files gives elsewhere, with an empty cache.
    pub fn fresh_files(&self, flags: &[&str]) -> [String; 5] {
        let fresh = Project::copy_of(&self.dir);
        fresh.mutmake(&[&["run"], flags].concat()).exits(0);
        fresh.stable_files()
    }

    /// The row of `mutants.csv` for the first mutant that makes this change.
    #[track_caller]
    pub fn mutant(&self, original: &str, replacement: &str) -> Record {
        let found = self
            .table("mutants.csv")
            .into_iter()
            .find(|it| it["original"] == original && it["replacement"] == replacement);
        found.unwrap_or_else(|| panic!("no mutant `{original}` to `{replacement}` in:\n{}", self.stable_files()[0]))
    }

    /// A mutant's cells in `kills.csv` or `coverage.csv`, one character a test.
    pub fn cells(&self, table: &str, mutant: &Record) -> String {
        let text = fs::read_to_string(self.results().join(table)).unwrap();
        text.lines().find_map(|line| line.strip_prefix(&mutant["id"])).unwrap().replace(',', "")
    }

    pub fn baselines(&self) -> Vec<String> {
        self.table("detectors.csv").iter().map(|it| format!("{} {}", it["id"], it["baseline"])).collect()
    }
}
