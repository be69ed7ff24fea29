//! Gathers an artifact: the manifest, the lock, the inputs that were read, and the results.

use super::reproduction::Remade;
use super::{Compared, Study, run_name};
use crate::artifact::{Container, Content, Contents, Lock, Packing, Readme, STUDY_FOLDER, container_for};
use crate::error::{Doing, Error, Result};
use crate::graph::usage_of;
use crate::manifest::Subject;
use crate::paths::{as_path, bytes_of, components, join, normalised, relative, split, ups};
use crate::report::Timings;
use crate::store::{Entry, Snapshot, Use};
use crate::wording::{listed, some_of};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Each with its path from the manifest's folder, which may start with `..`.
type Files = Vec<(BString, Content)>;

pub struct Artifact {
    pub contents: Contents,
    pub placeholders: BTreeSet<String>,
}

impl Study<'_> {
    /// It runs nothing but a project's own build.
    pub fn pack(&self, to: &Path, with_cache: bool) -> Result<Artifact> {
        let (experiment, lock) = (&self.experiment, self.require_lock()?);
        self.hold_to(&lock, &[], Compared::InputsAndResults, Vec::new())?;
        let folder = experiment.real_folder()?;
        let manifest = bytes_of(experiment.file.file_name().unwrap_or_default());
        let mut files: Files = Vec::new();
        experiment.subjects.iter().try_for_each(|subject| self.inputs_of(subject, &lock, &mut files))?;
        files.extend([
            (manifest.clone(), copy(experiment.file.clone())),
            (Lock::FILE.into(), copy(folder.join(Lock::FILE))),
        ]);
        let results = self.results.own_files(experiment.subjects.iter().map(|it| &it.name));
        let (results, missing): (Vec<_>, Vec<_>) =
            results.into_iter().partition(|it| self.results.path.join(it).is_file());
        let missing =
            Vec::from_iter(missing.iter().filter(|it| *it != Timings::FILE).map(|it| format!("{it} is missing")));
        missing.is_empty().then_some(()).ok_or_else(|| outdated(&missing))?;
        files.extend(results.iter().map(|path| (format!("results/{path}").into(), copy(self.results.path.join(path)))));
        if with_cache {
            experiment.subjects.iter().try_for_each(|subject| self.cache_of(subject, &mut files))?;
        }
        let height = files.iter().map(|(path, _)| ups(&normalised(path))).max().unwrap_or(0);
        let root = folder.ancestors().take(height + 1).last().unwrap_or(&folder);
        self.refuse_absolute_paths(root)?;
        if let Some(path) = experiment.subjects.iter().find_map(|it| lock.tools.file_within(&it.dir)) {
            let help = "an artifact must work in any folder, so let it use a relative one";
            return Err(Error::Input(format!("a build or a test reads {path} by an absolute path\nhelp: {help}")));
        }
        let within = join(STUDY_FOLDER.as_bytes(), &relative(&bytes_of(root), &bytes_of(&folder)));
        let (place, mut packing) = (|path: &[u8]| normalised(&join(&within, path)), Packing::default());
        files.into_iter().for_each(|(path, content)| packing.add(place(&path), content));

        let remade = self.remade_tables()?;
        let Container { files: recipe, lacking: unowned } = container_for(&lock.tools, &self.store);
        let placeholders = packing.placeholders();
        let readme = Readme {
            title: &remade.title,
            manifest: &place(&manifest),
            lock: &lock,
            summary: &self.results.read_summary().ok_or_else(|| outdated(&["summary.json is missing"]))?,
            timings: &self.results.read_timings(),
            exhibits: &remade.exhibits,
            has_placeholders: !placeholders.is_empty(),
            has_cache: with_cache,
            unowned: &unowned,
        };
        packing.add("README.md".into(), Content::Text(readme.text()));
        recipe.into_iter().for_each(|(name, text)| packing.add(name.into(), Content::Text(text)));
        if !unowned.is_empty() {
            self.observer.say(&format!("warning: neither the artifact nor its container has {}", some_of(&unowned)));
        }
        Ok(Artifact { contents: packing.write(to, &place(&manifest), &place(b"results"))?, placeholders })
    }

    /// An artifact whose tables did not follow from its matrices would never verify.
    fn remade_tables(&self) -> Result<Remade> {
        let scratch = tempfile::tempdir().doing(|| "make a temporary folder")?;
        let remade = Remade::of(&self.experiment, &self.results, scratch.path())?;
        if remade.differences.first.is_empty() { Ok(remade) } else { Err(outdated(&remade.differences.first)) }
    }

    fn inputs_of(&self, subject: &Subject, lock: &Lock, files: &mut Files) -> Result<()> {
        let selection = self.selection(subject);
        let snapshot = self.store.snapshot(&selection)?;
        let mut uses =
            BTreeMap::from_iter(lock.subject(&subject.name).into_iter().flat_map(|it| it.inputs.uses(&snapshot)));
        if !subject.build.commands.is_empty() {
            for (path, seen) in snapshot.footprint(&snapshot, &self.accesses_of_build(subject)?) {
                uses.entry(path).and_modify(|known| *known = seen.max(*known)).or_insert(seen);
            }
        }
        // Where `inputs` names only what is in a folder, it would not be an input once it is empty.
        let is_hollow = |folder: &&BString| {
            let is_used =
                |(rest, entry): (&[u8], &Entry)| *entry != Entry::Folder && uses.contains_key(&join(folder, rest));
            !folder.is_empty() && !selection.globs.includes(folder) && !snapshot.below(folder).any(is_used)
        };
        let tenant =
            |folder: &BString| snapshot.below(folder).find(|it| *it.1 != Entry::Folder).map(|it| join(folder, it.0));
        let tenants = Vec::from_iter(uses.keys().filter(is_hollow).filter_map(tenant));
        uses.extend(tenants.into_iter().map(|path| (path, Use::Name)));
        let from_manifest = |path: &[u8]| join(subject.written_dir.as_bytes(), path);
        files.push((from_manifest(b""), Content::Folder));
        for (path, seen) in uses {
            let content = content_of(&snapshot, &path, seen, selection.top.join(as_path(&path)));
            files.extend(content.map(|content| (from_manifest(&snapshot.shown(&path)), content)));
        }
        let included = subject.included.iter().map(|(path, _)| path);
        files.extend(included.map(|path| (from_manifest(path.as_bytes()), copy(subject.dir.join(path)))));
        if let Some(path) = &subject.build.compile_commands {
            let text = std::fs::read(subject.dir.join(as_path(path))).unwrap_or_default();
            if text.contains_str(bytes_of(&selection.top)) {
                let problem = format!("{path} names {}, which a reviewer's machine lacks", selection.top.display());
                return Err(subject
                    .origin
                    .key("compile_commands")
                    .error(problem, "make its paths relative, or use `build`"));
            }
        }
        Ok(())
    }

    fn cache_of(&self, subject: &Subject, files: &mut Files) -> Result<()> {
        let usage = usage_of(&self.store, &run_name(subject, self.reference));
        let usage = usage.ok_or_else(|| outdated(&[format!("the cache has no run of {}", subject.name)]))?;
        let cache = bytes_of(self.store.folder().parent().unwrap_or(self.store.folder()));
        let paths = usage.entries().map(|entry| self.store.path_of(entry)).filter(|path| path.is_file());
        files.extend(paths.map(|path| (join(b".mutmake", &relative(&cache, &bytes_of(&path))), copy(path))));
        Ok(())
    }

    /// Elsewhere they would lead to nothing, and here to files that are not the artifact's.
    fn refuse_absolute_paths(&self, root: &Path) -> Result<()> {
        let help = "an artifact must work in any folder, so write it as a relative path";
        let root = root.to_string_lossy();
        for subject in &self.experiment.subjects {
            if subject.written_dir.starts_with('/') {
                return Err(subject.origin.key("dir").error("`dir` is an absolute path", help));
            } else if let Some(index) = subject.included.iter().position(|(path, _)| path.starts_with('/')) {
                return Err(subject.origin.key("include").item(index).error("this is an absolute path", help));
            }
            let mut common = self.experiment.origin.table();
            common.retain(|key, _| key == "defaults");
            let tables =
                [common, subject.origin.table()].into_iter().chain(subject.included.iter().map(|it| it.1.table()));
            if let Some(value) = tables.map(toml::Value::Table).find_map(|table| value_naming(&table, &root)) {
                return Err(subject.origin.error(format!("`{value}` is an absolute path into the study"), help));
            }
        }
        Ok(())
    }
}

fn value_naming(value: &toml::Value, root: &str) -> Option<String> {
    match value {
        toml::Value::String(text) => {
            let is_whole_path = |(at, _)| {
                let (before, after): (&str, &str) = (&text[..at], &text[at + root.len()..]);
                let is_start = before.is_empty()
                    || before.ends_with([' ', '=', ':', ','])
                    || before.starts_with('-') && !before.contains(['/', '.']);
                is_start && (after.is_empty() || after.starts_with('/'))
            };
            text.match_indices(root).any(is_whole_path).then(|| text.clone())
        }
        toml::Value::Array(values) => values.iter().find_map(|it| value_naming(it, root)),
        toml::Value::Table(table) => table.values().find_map(|it| value_naming(it, root)),
        _ => None,
    }
}

/// Nothing for what is absent, or a link that leads nowhere and out.
fn content_of(snapshot: &Snapshot, path: &[u8], seen: Use, of: PathBuf) -> Option<Content> {
    Some(match (snapshot.entry(path)?, seen) {
        (Entry::Folder, _) => Content::Folder,
        (&Entry::File { digest, executable }, Use::Content) => Content::Copy { of, digest: Some(digest), executable },
        (file @ &Entry::File { executable, .. }, Use::Name) => {
            Content::Placeholder { executable, text: if file.is_empty() { b"" } else { b"\n" } }
        }
        (Entry::Link(_), Use::Name) => Content::Placeholder { executable: false, text: b"\n" },
        (Entry::Link(target), Use::Content) => {
            let is_plain = !target.starts_with(b"/") && !components(target).any(|name| name == b"..");
            (is_plain || snapshot.find(&join(split(path).0, target)).is_some())
                .then(|| Content::Link(target.clone()))?
        }
    })
}

fn copy(of: PathBuf) -> Content {
    Content::Copy { of, digest: None, executable: false }
}

fn outdated(what: &[impl std::fmt::Display]) -> Error {
    Error::Stale(format!("the results are out of date:{}\nhelp: `mutmake run` brings them up to date", listed(what)))
}
