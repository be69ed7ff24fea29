//! What the outside checkers share: finding them, starting them, and how a run of one can end.

use super::Finding;
use crate::error::Result;
use crate::manifest::{Checker, Property, Subject};
use crate::sandbox::{Ending, Outcome, temporary_path};
use crate::wording::shortened;
use crate::{text, toolchain};
use bstr::BString;
use std::path::{Path, PathBuf};

/// What a checker is asked about.
pub struct Setting<'a> {
    pub subject: &'a Subject,
    pub property: &'a Property,
    /// The checker's executable, as a run names it.
    pub tool: BString,
    /// The files to compile, from the subject's `dir`.
    pub units: Vec<BString>,
}

/// A command to run in the subject's `dir`.
#[derive(Default)]
pub struct Invocation {
    pub words: Vec<BString>,
    pub placed: Vec<(BString, Vec<u8>)>,
    /// A file to bring back.
    pub collect: Option<BString>,
}

impl Invocation {
    /// Runs one of our shell scripts.
    pub(super) fn of_script(script: &str) -> Invocation {
        let mut invocation = Invocation::default();
        invocation.words = vec!["/bin/sh".into(), invocation.place("check.sh", script)];
        invocation
    }

    /// Puts a file in the run's temporary folder, and gives its path.
    pub(super) fn place(&mut self, name: &str, content: impl Into<Vec<u8>>) -> BString {
        self.placed.push((temporary_path(name), content.into()));
        temporary_path(name)
    }

    /// Gives `@file`, by which a compiler reads its arguments past any shell.
    pub(super) fn place_flags<'f>(&mut self, name: &str, flags: impl IntoIterator<Item = &'f String>) -> BString {
        let escaped = |c: char| (!c.is_alphanumeric()).then_some('\\').into_iter().chain([c]);
        let lines: String = flags.into_iter().flat_map(|flag| flag.chars().flat_map(escaped).chain(['\n'])).collect();
        [b"@", &self.place(name, lines)[..]].concat().into()
    }

    pub(super) fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        self.words.extend(words.into_iter().map(|word| BString::from(word.as_ref())));
    }
}

/// The program of this machine that checks a property, if one does.
pub fn tool_of(subject: &Subject, property: &Property) -> Result<Option<PathBuf>> {
    let name = match &property.checker {
        Checker::Paths | Checker::Monitor => return Ok(None),
        Checker::Command { words, .. } if words[0].contains('{') => return Ok(None),
        Checker::Command { words, .. } if words[0].contains('/') && Path::new(&words[0]).is_relative() => {
            return Ok(None);
        }
        Checker::Command { words, .. } => &words[0],
        other => other.name(),
    };
    toolchain::require_program("checker", name, &subject.dir).map(Some)
}

/// `read` is given the exit status of a checker that has finished.
pub fn judge(outcome: &Outcome, read: impl FnOnce(i32) -> Finding) -> Finding {
    let finding = match &outcome.ending {
        Ending::Exit(status) => read(*status),
        Ending::NotStarted(reason) => Finding::refused(reason),
        other => Finding::cut_short(format!("the checker {other}")),
    };
    Finding { cpu: outcome.cpu, ..finding }
}

/// Standard output and then standard error.
pub(super) fn printed(outcome: &Outcome) -> String {
    text::decode(&[&outcome.stdout.bytes[..], &outcome.stderr.bytes[..]].concat())
}

/// As much of what a checker printed as is worth keeping for every mutant.
pub(super) fn excerpt(printed: &str) -> String {
    const ENDS: usize = 30;
    let mut lines: Vec<String> = printed.trim().lines().map(|line| shortened(line, 300)).collect();
    if lines.len() > 2 * ENDS {
        lines.splice(ENDS..lines.len() - ENDS, ["...".to_owned()]);
    }
    lines.join("\n")
}
