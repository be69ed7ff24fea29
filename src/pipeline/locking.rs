//! Writes `mutmake.lock`, and holds the study against it.

use super::bench::Bench;
use super::sources::Sources;
use super::{Study, Update, stages};
use crate::artifact::{Footprint, Lock, Locked, LockedSubject, Tool, Tools};
use crate::compile::Compiler;
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::graph::{Name, Recipe};
use crate::manifest::Subject;
use crate::paths::{bytes_of, split};
use crate::report::Table;
use crate::sandbox::{Access, Depth, Place};
use crate::store::{Snapshot, replace_file};
use crate::wording::listed;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

/// What `classpath_command` reads cannot be traced. It is taken to be these, and any file that it names.
const BUILD_FILES: [&str; 8] = [
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
    "gradle.properties",
    "libs.versions.toml",
    "gradle-wrapper.",
];

/// How much of a subject is held against the lock.
#[derive(Clone, Copy, PartialEq)]
pub enum Compared {
    Inputs,
    InputsAndResults,
}

impl Bench<'_> {
    /// Once all the stages are through. Its `definition` is left to the caller, since no seal depends on that.
    pub(super) fn locked(&self, sources: &Sources, tables: &[(Table, Digest)]) -> Result<Locked> {
        // A cached run would not ask for these, and so name fewer paths.
        if let Some(project) = &sources.builder.java {
            project.javac.helper()?;
            (!self.subject.suites.is_empty()).then(|| project.runtime(stages::ORIGINAL)).transpose()?;
        }
        let (store, mut accesses) = (self.make.store, self.make.inputs.used());
        accesses.extend(self.named_accesses(self.given));
        let included = BTreeSet::from_iter(sources.builder.units.iter().flat_map(|unit| &unit.system_files));
        let mut tools = Tools::none();
        for Access { path, .. } in accesses.iter().filter(|it| it.place == Place::Host && it.depth == Depth::Lookup) {
            tools.add_file(store, path, included.contains(path));
        }
        for &path in &self.tools {
            // One that is named by a relative path is an input. Both default compilers are found, needed or not.
            let is_input = bytes_of(path).starts_with(&bytes_of(self.subject.dir.join("")));
            let is_default = path.ends_with("cc") || path.ends_with("c++");
            if !is_input && (!is_default || accesses.contains(&Access::lookup(Place::Host, bytes_of(path)))) {
                tools.add_program(path, self.identify(path)?);
            }
        }
        let results = tables.iter().filter(|(table, _)| Table::LOCKED.contains(table));
        let subject = LockedSubject {
            name: self.subject.name.clone(),
            definition: String::new(),
            results: results.map(|(table, digest)| (table.file_name().to_owned(), digest.to_string())).collect(),
            inputs: Footprint::of(self.given, &self.given.footprint(&self.make.inputs.snapshot, &accesses)),
        };
        Ok(Locked { subject, tools })
    }

    fn identify(&self, path: &Path) -> Result<Tool> {
        let digest = self.make.store.digest_file(path).doing(|| format!("read {}", path.display()))?;
        let recipe = Recipe::new("version", 1).with("the tool", &(path.file_name().map(bytes_of), digest));
        let version = self.make.task(Name::Glance(Compiler::TASK), recipe, || Ok(Tool::version_of(path).into()))?;
        Ok(Tool { version, hash: digest.to_string() })
    }

    /// Those that mutmake makes itself, for what the manifest names.
    fn named_accesses(&self, given: &Snapshot) -> Vec<Access> {
        let (subject, java) = (self.subject, self.subject.java.iter());
        let folders = subject.suites.iter().map(|suite| &suite.cwd);
        let class_path = self.jdk.iter().flat_map(|jdk| &jdk.class_path).filter(|entry| !entry.starts_with(b"/"));
        let present = folders.chain(class_path).map(|path| given.in_dir(path)).chain(subject.named_paths(given));
        let mut accesses = Vec::from_iter(present.map(Access::presence));
        let patterns =
            java.clone().flat_map(|it| &it.classpath).filter(|it| it.contains(&b'*') && !it.starts_with(b"/"));
        accesses
            .extend(patterns.map(|it| Access { depth: Depth::Listing, ..Access::presence(given.in_dir(split(it).0)) }));
        for command in java.map(|it| &it.classpath_command).filter(|command| !command.is_empty()) {
            let is_build_file =
                |path: &&[u8]| BUILD_FILES.iter().any(|name| split(path).1.starts_with(name.as_bytes()));
            let known = given.below(b"").map(|(path, _)| path).filter(is_build_file).map(Into::into);
            let named = command.iter().map(|word| given.in_dir(word.as_bytes())).filter(|path| given.is_file(path));
            accesses.extend(known.chain(named).map(|path| Access::lookup(Place::Tree, path)));
        }
        accesses
    }
}

impl Study<'_> {
    fn lock_path(&self) -> PathBuf {
        self.experiment.folder.join(Lock::FILE)
    }

    pub fn read_lock(&self) -> Result<Option<Lock>> {
        Lock::read(&self.lock_path()).map_err(|error| match error {
            Error::Input(cause) => Error::Input(format!("{cause}\nhelp: a plain `mutmake run` writes the lock anew")),
            other => other,
        })
    }

    pub fn require_lock(&self) -> Result<Lock> {
        let missing =
            || Error::Stale(format!("there is no {}; a plain `mutmake run` writes it", self.lock_path().display()));
        self.read_lock()?.ok_or_else(missing)
    }

    /// Before a run: a newer release's lock must not be overwritten. Any other is, whatever a merge has made of it.
    pub fn check_lock_format(&self) -> Result<()> {
        Lock::check_format(&self.lock_path())
    }

    /// A narrowed run leaves it alone.
    pub fn write_lock(&self, outcomes: &[(&Subject, Result<Update>)]) {
        let locked = |(subject, outcome): &(&Subject, Result<Update>)| {
            let mut locked = outcome.as_ref().ok()?.locked.clone()?;
            locked.subject.definition = self.experiment.definition_of(subject).to_string();
            Some(locked)
        };
        let fresh = Vec::from_iter(outcomes.iter().filter_map(locked));
        let (names, path) = (Vec::from_iter(self.experiment.subjects.iter().map(|it| &it.name)), self.lock_path());
        if fresh.is_empty() {
            return;
        }
        let old = (fresh.len() < names.len()).then(|| self.read_lock().ok().flatten()).flatten();
        let text = Lock::of(self.experiment.seed, &names, &Vec::from_iter(&fresh), old.as_ref()).text();
        let is_current = std::fs::read(&path).is_ok_and(|old| old == text.as_bytes());
        let write = || replace_file(&path, &self.experiment.folder, |file| file.write_all(text.as_bytes()));
        // The results stand, also of a study that was given to us read-only.
        if let Some(Err(cause)) = (!is_current).then(write) {
            self.observer.say(&format!("warning: cannot write {}: {cause}", path.display()));
        }
    }

    /// In words. It runs nothing, and needs no tool.
    pub fn differences(&self, lock: &Lock, subject: &Subject, compared: Compared) -> Result<Vec<String>> {
        let Some(locked) = lock.subject(&subject.name) else { return Ok(vec!["the lock does not have it".to_owned()]) };
        let (snapshot, seed) = (self.store.snapshot(&self.selection(subject))?, self.experiment.seed);
        let is_redefined = locked.definition != self.experiment.definition_of(subject).to_string();
        let mut differences = Vec::from_iter(is_redefined.then(|| "the manifest changed".to_owned()));
        differences.extend((lock.seed != seed).then(|| format!("`seed` was {}, and is {seed}", lock.seed)));
        differences.extend(locked.inputs.differences(&snapshot, &subject.named_paths(&snapshot)));
        if compared == Compared::InputsAndResults {
            differences.extend(self.differing_results(locked, subject));
        }
        Ok(differences)
    }

    pub fn differing_tools(&self, lock: &Lock) -> Vec<String> {
        lock.tools.differences(&self.store)
    }

    /// After a run. A narrowed one is not held to the lock's results.
    pub fn unlocked_results(&self, lock: &Lock, outcomes: &[(&Subject, Result<Update>)]) -> Vec<String> {
        let whole = outcomes.iter().filter(|(_, outcome)| outcome.as_ref().is_ok_and(|update| update.locked.is_some()));
        let differing =
            whole.filter_map(|(subject, _)| Some(self.differing_results(lock.subject(&subject.name)?, subject)));
        differing.flatten().map(|difference| format!("{difference} from {}", Lock::FILE)).collect()
    }

    fn differing_results(&self, locked: &LockedSubject, subject: &Subject) -> Vec<String> {
        let differs = |table: Table| {
            let (path, recorded) =
                (self.results.table_path(&subject.name, table), locked.results.get(table.file_name()));
            match self.digest_on_disk(subject, table) {
                None => Some(format!("{} is missing", path.display())),
                Some(found) => (Some(&found.to_string()) != recorded).then(|| format!("{} differs", path.display())),
            }
        };
        Table::LOCKED.into_iter().filter_map(differs).collect()
    }

    /// In words. None where only some subjects are asked about.
    pub fn dropped_subjects(&self, lock: &Lock, names: &[String]) -> Vec<String> {
        let is_gone = |name: &&String| names.is_empty() && self.experiment.subjects.iter().all(|it| it.name != **name);
        let gone = lock.subjects.iter().map(|it| &it.name).filter(is_gone);
        gone.map(|name| format!("the manifest no longer has the subject `{name}`")).collect()
    }

    /// An error that names all that differs for these subjects, beside `others`.
    pub fn hold_to(&self, lock: &Lock, names: &[String], compared: Compared, others: Vec<String>) -> Result<()> {
        let mut all = Vec::new();
        for subject in self.subjects(names)? {
            all.extend(self.differences(lock, subject, compared)?.iter().map(|it| format!("{}: {it}", subject.name)));
        }
        all.extend(self.dropped_subjects(lock, names));
        all.extend(others);
        let help = "a plain `mutmake run` brings the results and the lock up to date";
        let error = || Error::Stale(format!("the study differs from {}:{}\nhelp: {help}", Lock::FILE, listed(&all)));
        all.is_empty().then_some(()).ok_or_else(error)
    }
}
