//! The results folder. mutmake writes only into one that is empty or carries its marker.

use super::{StudySummary, Table, Timings};
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::model::Matrix;
use crate::profile::timed;
use crate::store::{RESULTS_MARKER, format_in, replace_file, wait_for_lock};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

const MARKER_TEXT: &str = "mutmake writes the files in this folder, and replaces them on every run.\nformat = 1\n";
const REPORT_LIST: &str = ".mutmake-reports";
const SUMMARY: &str = "summary.json";

pub struct ResultsFolder {
    pub path: PathBuf,
}

impl ResultsFolder {
    /// Refuses a folder that holds anybody else's files, or results in a later format.
    pub fn check(&self) -> Result<()> {
        let name = self.path.display();
        let marker = fs::read_to_string(self.path.join(RESULTS_MARKER));
        let format = marker.as_ref().ok().and_then(|text| format_in(text));
        let is_unused = || fs::read_dir(&self.path).map_or(!self.path.exists(), |mut entries| entries.next().is_none());
        match (marker, format) {
            (_, Some(2..)) => {
                Err(Error::Input(format!("a newer mutmake wrote {name}; upgrade, or choose another folder with --out")))
            }
            (Err(_), _) if !is_unused() => Err(Error::Input(format!(
                "mutmake did not write the folder `{name}`, and will not overwrite it; move it away, or choose another folder with --out"
            ))),
            _ => Ok(()),
        }
    }

    /// Marks the folder as ours, and keeps other runs out of it while the returned file is open.
    pub fn claim(&self, waiting: impl FnOnce()) -> Result<File> {
        self.check()?;
        fs::create_dir_all(&self.path).doing(|| self.writing())?;
        let marker =
            File::options().append(true).create(true).open(self.path.join(RESULTS_MARKER)).doing(|| self.writing())?;
        wait_for_lock(&marker, waiting)?;
        if marker.metadata().is_ok_and(|it| it.len() == 0) {
            (&marker).write_all(MARKER_TEXT.as_bytes()).doing(|| self.writing())?;
        }
        let entries = fs::read_dir(&self.path).doing(|| self.writing())?.flatten();
        entries
            .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".partial-"))
            .for_each(|left| drop(fs::remove_file(left.path())));
        Ok(marker)
    }

    pub fn table_path(&self, subject: &str, table: Table) -> PathBuf {
        self.path.join(subject).join(table.file_name())
    }

    pub fn write_table(&self, subject: &str, table: Table, matrix: &Matrix) -> Result<Digest> {
        self.write_file(&format!("{subject}/{}", table.file_name()), |out| table.write(matrix, out))
    }

    /// `name` is a path from the folder. Returns the hash of what it wrote.
    pub fn write_file(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Digest> {
        let (path, mut digest) = (self.path.join(name), Digest::default());
        path.parent().map_or(Ok(()), fs::create_dir_all).doing(|| self.writing())?;
        let hashed = |out: &mut dyn Write| Digest::of_written(out, write).map(|written| digest = written);
        timed(format_args!("write {name}"), || self.replace(&path, hashed)).map(|()| digest)
    }

    /// Notes which reports there are now, and removes those of the last list that are not among them.
    pub fn list_reports(&self, paths: &[&str]) -> Result<()> {
        self.reports()
            .iter()
            .filter(|path| !paths.contains(&path.as_str()))
            .for_each(|gone| drop(fs::remove_file(self.path.join(gone))));
        self.write_file(REPORT_LIST, |out| paths.iter().try_for_each(|path| writeln!(out, "{path}"))).map(drop)
    }

    fn reports(&self) -> Vec<String> {
        let listed = fs::read_to_string(self.path.join(REPORT_LIST)).unwrap_or_default();
        let is_inside = |path: &&str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        listed.lines().filter(is_inside).map(String::from).collect()
    }

    /// Those that mutmake wrote for these subjects, by their paths from the folder.
    pub fn own_files<'n>(&self, subjects: impl Iterator<Item = &'n String>) -> Vec<String> {
        let tables = subjects.flat_map(|name| Table::ALL.map(|table| format!("{name}/{}", table.file_name())));
        let fixed = [RESULTS_MARKER, REPORT_LIST, SUMMARY, Timings::FILE].map(String::from);
        tables.chain(fixed).chain(self.reports()).collect()
    }

    pub fn read_summary(&self) -> Option<StudySummary> {
        serde_json::from_slice(&fs::read(self.path.join(SUMMARY)).ok()?).ok()
    }

    /// Also removes the tables of subjects that the last summary had and this one has not.
    pub fn write_summary(&self, summary: &StudySummary) -> Result<()> {
        let earlier = self.read_summary().map_or_else(Vec::new, |earlier| earlier.subjects);
        for gone in earlier.iter().filter(|old| {
            summary.subjects.iter().all(|new| new.name != old.name)
                && !old.name.contains('/')
                && !old.name.starts_with('.')
        }) {
            Table::ALL.iter().for_each(|&table| drop(fs::remove_file(self.table_path(&gone.name, table))));
            let _ = fs::remove_dir(self.path.join(&gone.name));
        }
        let (path, text) = (self.path.join(SUMMARY), format!("{:#}\n", serde_json::json!(summary)));
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            Ok(())
        } else {
            self.replace(&path, |out| out.write_all(text.as_bytes()))
        }
    }

    fn replace(&self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        replace_file(path, &self.path, |file| write(file)).doing(|| format!("write {}", path.display()))
    }

    fn writing(&self) -> String {
        format!("write to {}", self.path.display())
    }
}
