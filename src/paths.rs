//! Paths as bytes, since a file's name need not be UTF-8.

use bstr::{BString, ByteSlice};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn bytes_of(path: impl AsRef<Path>) -> BString {
    path.as_ref().as_os_str().as_bytes().into()
}

/// Joins relative paths, of which the empty one is the top folder.
pub fn join(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder, name].join(&b'/').into() }
}

/// A relative path's folder and last name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// Without `.`, repeated slashes, and any `..` that follows a name.
pub fn normalised(path: &[u8]) -> BString {
    let mut names: Vec<&[u8]> = Vec::new();
    for name in components(path) {
        if name == b".." && names.last().is_some_and(|last| *last != b"..") {
            names.pop();
        } else {
            names.push(name);
        }
    }
    names.join(&b'/').into()
}

pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !name.is_empty() && *name != b".")
}

/// The way from a folder to a path, both normalised and given from the same place.
pub fn relative(from: &[u8], to: &[u8]) -> BString {
    let shared = components(from).zip(components(to)).take_while(|(a, b)| a == b).count();
    let up = components(from).skip(shared).map(|_| &b".."[..]);
    up.chain(components(to).skip(shared)).collect::<Vec<_>>().join(&b'/').into()
}

/// For a line of text. `%`, control characters and the bytes that are not UTF-8 become `%XX`.
pub fn escaped(path: &[u8]) -> String {
    let chunk = |it: std::str::Utf8Chunk| {
        let coded = |byte: u8| format!("%{byte:02X}");
        let valid =
            it.valid().chars().map(|c| if c == '%' || c.is_ascii_control() { coded(c as u8) } else { c.into() });
        String::from_iter(valid.chain(it.invalid().iter().copied().map(coded)))
    };
    if path.is_empty() { ".".to_owned() } else { <[u8]>::utf8_chunks(path).map(chunk).collect() }
}

pub fn unescaped(text: &str) -> BString {
    Vec::from_iter(percent_encoding::percent_decode_str(text)).into()
}

/// How many folders a normalised path starts above its own.
pub fn ups(path: &[u8]) -> usize {
    components(path).take_while(|name| *name == b"..").count()
}

/// With its links followed as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned())
}
