//! The files that a subject names: which are its inputs, and which each glob matches.

use super::{Members, Origin, Property, Subject, Suite, SuiteKind};
use crate::error::Result;
use crate::paths::{as_path, bytes_of, components, join, normalised, relative, split, ups};
use crate::store::{Globs, Part, Selection, Snapshot};
use crate::wording::nearest;
use bstr::{BString, ByteSlice};
use serde::Serialize;
use std::path::{Path, PathBuf};

pub fn is_header(path: &[u8]) -> bool {
    [".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def"]
        .iter()
        .any(|extension| path.ends_with_str(extension))
}

/// A manifest's path as a plain path from `dir`.
pub fn from_dir(dir: &Path, written: &str) -> BString {
    let path = normalised(written.as_bytes());
    if written.starts_with('/') { relative(&bytes_of(dir), &path) } else { path }
}

/// The folder that goes with a universe file, whatever `inputs` says.
pub fn inputs_of(universe: &[u8]) -> BString {
    [universe, b".inputs"].concat().into()
}

/// A list of globs. One that starts with `!` takes away from those before it.
#[derive(Clone, Serialize)]
pub struct PathList {
    /// Whether each includes, and its pattern from `dir`.
    globs: Vec<(bool, BString)>,
    #[serde(skip)]
    origin: Origin,
}

impl PathList {
    pub(super) fn new(written: &[String], dir: &Path, origin: Origin) -> Result<PathList> {
        let mut globs = Vec::new();
        for (index, glob) in written.iter().enumerate() {
            let pattern = from_dir(dir, glob.strip_prefix('!').unwrap_or(glob));
            Globs::parts(&pattern, false)
                .map_err(|cause| origin.item(index).error(format!("`{glob}` is not a glob: {cause}"), ""))?;
            globs.push((!glob.starts_with('!'), pattern));
        }
        Ok(PathList { globs, origin })
    }

    pub fn clear(&mut self) {
        self.globs.clear();
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The matching files, in the order of the globs. A glob that matches none is an error.
    pub fn files(&self, snapshot: &Snapshot) -> Result<Vec<BString>> {
        self.matches(snapshot, |path| snapshot.is_file(path))
    }

    /// The files that it matches on disk just now, for a caller without a snapshot.
    pub fn in_folder(&self, dir: &Path) -> Vec<BString> {
        let matching = |pattern: &BString| {
            let glob = globset::GlobBuilder::new(&pattern.to_str_lossy()).literal_separator(true).build();
            let (matcher, folder) = (glob.ok().map(|it| it.compile_matcher()), BString::from(split(pattern).0));
            let fixed = components(&folder).take_while(|name| name.find_byteset("*?[{").is_none());
            let files =
                walkdir::WalkDir::new(dir.join(as_path(&Vec::from_iter(fixed).join(&b'/')))).into_iter().flatten();
            let files = files.map(|it| relative(&bytes_of(dir), &normalised(&bytes_of(it.path()))));
            files.filter(move |path| matcher.as_ref().is_some_and(|it| it.is_match(as_path(path))))
        };
        self.included().flat_map(matching).collect()
    }

    pub fn files_and_folders(&self, snapshot: &Snapshot) -> Result<Vec<BString>> {
        self.matches(snapshot, |path| snapshot.find(path).is_some())
    }

    fn matches(&self, snapshot: &Snapshot, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<BString>> {
        let mut paths: Vec<BString> = Vec::new();
        for (index, (include, pattern)) in self.globs.iter().enumerate() {
            let mut found = snapshot.matching(&snapshot.in_dir(b""), &parts(pattern, false));
            if !include {
                paths.retain(|path| !found.iter().any(|gone| path == gone || path.starts_with(&join(gone, b""))));
                continue;
            }
            found.retain(|path| wanted(&snapshot.in_dir(path)));
            if found.is_empty() {
                return Err(self.origin.item(index).error(
                    format!("`{}` matches no file", if pattern.is_empty() { ".".into() } else { pattern.to_string() }),
                    hint(snapshot, pattern),
                ));
            }
            paths.extend(found);
        }
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        Ok(paths)
    }

    fn included(&self) -> impl Iterator<Item = &BString> {
        self.globs.iter().filter(|(include, _)| *include).map(|(_, pattern)| pattern)
    }
}

fn parts(pattern: &[u8], hidden: bool) -> Vec<Part> {
    Globs::parts(pattern, hidden).expect("globs are checked when the manifest is read")
}

/// The likely fix for a path that names nothing.
pub fn hint(snapshot: &Snapshot, path: &[u8]) -> String {
    if !path.is_empty() && snapshot.is_folder(&snapshot.in_dir(path)) {
        return format!("`{}` is a folder; name the files in it", path.as_bstr());
    }
    let known = snapshot.below(b"").take(20_000).map(|(known, _)| snapshot.shown(known).to_string());
    let near = nearest(&path.to_str_lossy(), known).filter(|_| !path.contains(&b'*'));
    near.map_or_else(|| "paths start at the subject's `dir`".to_owned(), |near| format!("did you mean `{near}`?"))
}

impl Subject {
    /// For compiling and linking, its suites' included.
    pub fn flags(&self) -> impl Iterator<Item = &String> {
        let of_suites = self.suites.iter().filter_map(Suite::sources);
        self.cflags
            .iter()
            .chain(&self.ldflags)
            .chain(of_suites.flat_map(|it| it.cflags.iter().chain(it.ldflags.iter().flatten())))
    }

    /// The globs that name its sources, tests and faults.
    fn path_lists(&self) -> Vec<&PathList> {
        let of_suites = self.suites.iter().filter_map(|suite| match &suite.kind {
            SuiteKind::Framework { sources, .. } => sources.as_ref().map(|it| &it.files),
            SuiteKind::Command { cases, .. } => cases.as_ref(),
            SuiteKind::Universe { .. } | SuiteKind::Generated { .. } => None,
        });
        let of_subsets = self
            .subsets
            .iter()
            .filter_map(|it| if let Members::Listed(files) = &it.members { Some(files) } else { None });
        [&self.sources, &self.support, &self.faults].into_iter().chain(of_suites).chain(of_subsets).collect()
    }

    /// All that those match, as paths of the tree.
    pub fn named_paths(&self, snapshot: &Snapshot) -> Vec<BString> {
        let matches = |list: &PathList| match std::ptr::eq(list, &self.faults) {
            true => list.files_and_folders(snapshot),
            false => list.files(snapshot),
        };
        self.path_lists().into_iter().flat_map(matches).flatten().map(|path| snapshot.in_dir(&path)).collect()
    }

    /// `inputs`, and whatever else the manifest names. `excluded` are folders of mutmake's own.
    pub fn selection(&self, excluded: Vec<PathBuf>) -> Selection {
        let globs: Vec<&BString> = self.path_lists().into_iter().flat_map(PathList::included).collect();
        let above = |path: &BString| components(path).next() == Some(b"..");
        let in_flags = self.flags().filter_map(|flag| path_in_flag(flag));
        let mut paths: Vec<BString> = in_flags.map(|path| normalised(path.as_bytes())).filter(above).collect();
        for suite in &self.suites {
            paths.extend(Some(suite.cwd.clone()).filter(above));
            if let SuiteKind::Universe { file, .. } = &suite.kind {
                paths.extend([file.clone(), inputs_of(file)]);
            }
        }
        paths.extend(self.properties.iter().flat_map(Property::files).map(|(_, file)| file.clone()));
        paths.extend(self.build.compile_commands.clone());
        let class_path = self.java.iter().flat_map(|java| &java.classpath).filter(|entry| !entry.starts_with(b"/"));
        paths.extend(class_path.map(|entry| normalised(if entry.contains(&b'*') { split(entry).0 } else { entry })));
        if self.compiler.contains('/') && !self.compiler.starts_with('/') {
            paths.push(normalised(self.compiler.as_bytes()));
        }

        let height =
            self.inputs.included().chain(globs.iter().copied()).chain(&paths).map(|path| ups(path)).max().unwrap_or(0);
        let top = self.dir.ancestors().take(height + 1).last().unwrap_or(&self.dir).to_owned();
        let dir = relative(&bytes_of(&top), &bytes_of(&self.dir));
        let from_top = |path: &BString, rest: &dyn Fn(&[u8]) -> Vec<Part>| {
            let kept = components(&dir).count().saturating_sub(ups(path));
            let way: Vec<Part> = components(&dir).take(kept).map(|name| Part::Name(name.into())).collect();
            way.into_iter().chain(rest(&components(path).skip(ups(path)).collect::<Vec<_>>().join(&b'/'))).collect()
        };
        let mut rules = Globs::default();
        if self.inputs.globs.first().is_some_and(|(include, _)| !include) {
            rules.push(true, from_top(&BString::default(), &|_| Vec::new()));
        }
        for (include, pattern) in self
            .inputs
            .globs
            .iter()
            .map(|(include, pattern)| (*include, pattern))
            .chain(globs.into_iter().map(|glob| (true, glob)))
        {
            rules.push(include, from_top(pattern, &|rest| parts(rest, true)));
        }
        for path in &paths {
            rules.push(true, from_top(path, &|rest| components(rest).map(|name| Part::Name(name.into())).collect()));
        }
        Selection { top, dir, globs: rules, excluded, without_configurations: !self.build.commands.is_empty() }
    }
}

/// The path in `-Ipath`, `-Lpath` or a bare argument.
pub fn path_in_flag(flag: &str) -> Option<&str> {
    let attached = ["-I", "-L", "-isystem", "-iquote", "-idirafter", "-include"]
        .iter()
        .find_map(|option| flag.strip_prefix(option));
    attached.or((!flag.starts_with('-')).then_some(flag)).filter(|path| !path.is_empty())
}
