//! Known faulty versions: a folder of replacement files, or a patch.

use super::builder::Builder;
use crate::error::{Error, Result};
use crate::graph::Name;
use crate::paths::{components, join, split};
use crate::store::{Entry, Inputs};
use crate::text;
use bstr::{BString, ByteSlice};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Fault {
    pub name: String,
    /// The subject's files as this version has them.
    pub files: Vec<(BString, Vec<u8>)>,
}

impl Fault {
    /// Each is named by its last name, or by its whole path where that is not enough.
    pub fn read_all(paths: &[BString], builder: &Builder) -> Result<Vec<Fault>> {
        let inputs = builder.compiler.make.inputs;
        let project = builder.project_files();
        let read = |path: &BString| {
            let files = match inputs.snapshot.find(&inputs.snapshot.in_dir(path)) {
                Some((real, Entry::Folder)) => replacements(inputs, path, &real, &project),
                _ => patched(inputs, path, &project),
            };
            let files = files?.map_err(|problem| {
                builder.compiler.subject.faults.origin().error(format!("the fault `{path}` {problem}"), "")
            })?;
            let is_ambiguous = paths.iter().filter(|other| split(other).1 == split(path).1).count() > 1;
            Ok(Fault { name: text::decode(if is_ambiguous { path } else { split(path).1 }), files })
        };
        paths.iter().map(read).collect::<Result<_, Error>>()
    }

    /// The inner error is the preprocessor's.
    pub fn builder<'a>(&self, original: &Builder<'a>, name: &str) -> Result<Result<Builder<'a>, String>> {
        let mut units = Vec::new();
        for unit in &original.units {
            let is_touched = self.files.iter().any(|(path, _)| unit.project_files.contains(path));
            match if is_touched {
                original.compiler.scan(Name::Glance(name), &unit.command, &self.files)?
            } else {
                Ok(unit.clone())
            } {
                Ok(unit) => units.push(unit),
                Err(messages) => return Ok(Err(messages)),
            }
        }
        Ok(Ok(Builder {
            units,
            products: original.products.clone(),
            replaced: self.files.clone(),
            ..original.checking(|_| false)
        }))
    }
}

type Files = Result<Vec<(BString, Vec<u8>)>, String>;

/// The project's file that a fault's file stands for: the one whose path ends most like it.
fn counterpart<'p>(path: &[u8], project: &BTreeSet<&'p BString>) -> Result<Option<&'p BString>, String> {
    let likeness = |file: &BString| {
        let shared = components(file).rev().zip(components(path).rev()).take_while(|(a, b)| a == b).count();
        (shared, shared == components(file).count())
    };
    let best = project.iter().map(|file| likeness(file)).max().filter(|(shared, _)| *shared > 0);
    match project.iter().filter(|file| Some(likeness(file)) == best).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [file] => Ok(Some(file)),
        [one, other, ..] => Err(format!("has `{}`, which could stand for `{one}` or for `{other}`", path.as_bstr())),
    }
}

/// Files that match none of the build's, such as notes and makefiles, are passed over.
fn replacements(inputs: &Inputs, folder: &[u8], real: &[u8], project: &BTreeSet<&BString>) -> Result<Files> {
    let mut files: Vec<(BString, Vec<u8>)> = Vec::new();
    let folders = inputs.snapshot.below(real).filter(|(_, entry)| **entry == Entry::Folder);
    folders.map(|(path, _)| join(real, path)).chain([real.into()]).for_each(|folder| inputs.lists(&folder));
    let mut inside: Vec<&[u8]> = inputs
        .snapshot
        .below(real)
        .map(|(path, _)| path)
        .filter(|path| inputs.snapshot.is_file(&join(real, path)))
        .collect();
    let rank = |path: &[u8]| (!project.contains(&&BString::from(path)), components(path).count());
    inside.sort_by_key(|path| rank(path));
    let mut taken: BTreeMap<&BString, &[u8]> = BTreeMap::new();
    for path in inside {
        match counterpart(path, project) {
            Ok(Some(file)) => match *taken.entry(file).or_insert(path) {
                first if first == path => files.push((file.clone(), inputs.read(&join(folder, path))?)),
                first if rank(first) == rank(path) => {
                    let (first, path, folder) = (first.as_bstr(), path.as_bstr(), folder.as_bstr());
                    return Ok(Err(format!(
                        "has both `{first}` and `{path}` for `{file}`; did you mean `{folder}/*`?"
                    )));
                }
                _ => {}
            },
            Ok(None) => {}
            Err(problem) => return Ok(Err(problem)),
        }
    }
    Ok(if files.is_empty() { Err("holds no file with the name of a source or a header".to_owned()) } else { Ok(files) })
}

fn patched(inputs: &Inputs, patch: &[u8], project: &BTreeSet<&BString>) -> Result<Files> {
    let mut diff = text::plain_bytes(&inputs.read(patch)?);
    if !diff.ends_with(b"\n") {
        diff.push(b'\n');
    }
    let mut files: Vec<(BString, Vec<u8>)> = Vec::new();
    for part in PatchSet::parse_bytes(&diff, ParseOptions::unidiff()) {
        let part = match part {
            Ok(part) => part,
            Err(cause) => return Ok(Err(format!("is neither a folder nor a unified diff: {cause}"))),
        };
        let (FileOperation::Modify { original, modified }, Some(hunks)) = (part.operation(), part.patch().as_text())
        else {
            return Ok(Err("adds or removes a file; give it as a folder of replacement files".to_owned()));
        };
        let (original, modified) = (original.trim_end(), modified.trim_end());
        let file =
            match counterpart(modified, project).transpose().or_else(|| counterpart(original, project).transpose()) {
                Some(Ok(file)) => file,
                Some(Err(problem)) => return Ok(Err(problem)),
                None => continue,
            };
        let earlier = files.iter().position(|(path, _)| path == file).map(|index| files.remove(index).1);
        let source = earlier.map_or_else(|| inputs.read(file), Ok)?.replace("\r\n", "\n");
        match diffy::apply_bytes(&source, hunks).or_else(|_| diffy::apply_bytes(&text::plain_bytes(&source), hunks)) {
            Ok(text) => files.push((file.clone(), text)),
            Err(cause) => return Ok(Err(format!("does not apply to {file}: {cause}"))),
        }
    }
    Ok(if files.is_empty() { Err("changes no source and no header".to_owned()) } else { Ok(files) })
}
