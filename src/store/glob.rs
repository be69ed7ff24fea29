//! Path patterns, matched one name at a time so that a walk can stop early.

use crate::paths::{as_path, components};
use bstr::{BString, ByteSlice};
use globset::GlobBuilder;

type NameTest = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

pub enum Part {
    Name(BString),
    Wildcard(NameTest),
    /// `**`: any number of folders.
    AnyDepth,
}

/// Patterns of which the last that matches decides. One that starts with `!` excludes.
#[derive(Default)]
pub struct Globs(Vec<(bool, Vec<Part>)>);

impl Globs {
    /// As in a shell, a wildcard matches a leading dot only if `hidden` says so.
    pub fn parts(pattern: &[u8], hidden: bool) -> Result<Vec<Part>, String> {
        let part = |name: &[u8]| {
            if name == b"**" {
                return Ok(Part::AnyDepth);
            }
            let Some(text) = name.to_str().ok().filter(|text| text.contains(['*', '?', '[', '{', '\\'])) else {
                return Ok(Part::Name(name.into()));
            };
            let glob =
                GlobBuilder::new(text).backslash_escape(true).build().map_err(|error| error.kind().to_string())?;
            let (matcher, literal) = (glob.compile_matcher(), name.to_vec());
            let dots = hidden || text.starts_with('.');
            Ok(Part::Wildcard(Box::new(move |name| {
                name == literal || (dots || !name.starts_with(b".")) && matcher.is_match(as_path(name))
            })))
        };
        components(pattern).map(part).collect()
    }

    pub fn push(&mut self, include: bool, parts: Vec<Part>) {
        self.0.push((include, parts));
    }

    /// A pattern that matches a folder matches all below it.
    pub fn includes(&self, path: &[u8]) -> bool {
        self.last_match(&components(path).collect::<Vec<_>>()).is_some_and(|rule| self.0[rule].0)
    }

    pub fn may_include_below(&self, folder: &[u8]) -> bool {
        let names: Vec<&[u8]> = components(folder).collect();
        let decisive = &self.0[self.last_match(&names).unwrap_or(0)..];
        decisive.iter().any(|(include, parts)| *include && leads(parts, &names, true))
    }

    fn last_match(&self, names: &[&[u8]]) -> Option<usize> {
        self.0.iter().rposition(|(_, parts)| leads(parts, names, false))
    }
}

/// Whether the parts match the first names; or, with `unfinished`, could if more names followed.
fn leads(parts: &[Part], names: &[&[u8]], unfinished: bool) -> bool {
    match (parts, names) {
        ([], _) => true,
        ([Part::AnyDepth, rest @ ..], _) => {
            unfinished || (0..=names.len()).any(|skipped| leads(rest, &names[skipped..], false))
        }
        (_, []) => unfinished,
        ([Part::Name(wanted), rest @ ..], [name, names @ ..]) => wanted == name && leads(rest, names, unfinished),
        ([Part::Wildcard(test), rest @ ..], [name, names @ ..]) => test(name) && leads(rest, names, unfinished),
    }
}
