//! Small questions about a folder's files.

use crate::bounds::SOURCE_BYTES;
use crate::text;
use regex::Regex;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// The paths below a folder, from it and sorted, without hidden ones.
pub fn entries(folder: &Path, depth: usize, enter: impl Fn(&DirEntry) -> bool) -> Vec<String> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let visible =
        walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".") && enter(entry)).flatten();
    visible.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned())).collect()
}

/// Empty if it is no file, or cannot be read.
pub fn read(folder: &Path, file: &str) -> String {
    let (path, mut bytes) = (folder.join(file), Vec::new());
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(SOURCE_BYTES.most).read_to_end(&mut bytes));
    }
    text::decode(&text::plain_bytes(&bytes))
}

/// The linker's flags that these sources need.
pub fn libraries(texts: impl Iterator<Item = impl AsRef<str>> + Clone) -> Vec<String> {
    let known = [(["math.h>", "complex.h>"], "-lm"), (["pthread.h>", "<thread>"], "-pthread")];
    let is_needed = |headers: &[&str]| texts.clone().any(|text| headers.iter().any(|it| text.as_ref().contains(it)));
    known.into_iter().filter(|(headers, _)| is_needed(headers)).map(|(_, flag)| flag.to_owned()).collect()
}

/// Empty at the top.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A path in a folder, which may be the top.
pub fn within(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A glob that matches just this path.
pub fn literal(path: &str) -> String {
    let glob = globset::escape(path);
    if glob.starts_with('!') { format!("./{glob}") } else { glob }
}

/// Of a pattern in our own code.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is a regular expression")
}
