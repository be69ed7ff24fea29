//! Sorts a trace by the commands that made its calls.

use super::filter::Effect;
use super::processes::lineage;
use super::protocol::Depth;
use crate::paths::as_path;
use bstr::BString;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Recorded {
    pub parent: Option<usize>,
    pub program: PathBuf,
    pub cwd: PathBuf,
    pub args: Vec<BString>,
    pub paths: HashSet<(PathBuf, Depth)>,
}

#[derive(Default)]
pub struct Recorder {
    pub commands: Vec<Recorded>,
    pub written: HashSet<PathBuf>,
    /// The command that each process runs. Its id and its time of birth name it, as ids are used again.
    running: HashMap<(i32, u64), usize>,
}

impl Recorder {
    /// Before the call is carried out. A search along `PATH` also tries files that are not there.
    pub fn note_start(&mut self, pid: u32, program: &Path, args: Vec<BString>) {
        let (Some(process), Ok(cwd)) = (lineage(pid).next(), fs::read_link(format!("/proc/{pid}/cwd"))) else { return };
        if program.is_file() {
            let (parent, args) = (self.command_of(pid), args.into_iter().skip(1).flat_map(|it| unfolded(it, &cwd, 0)));
            let args = args.collect();
            self.commands.push(Recorded { parent, program: program.to_owned(), cwd, args, paths: HashSet::new() });
            self.running.insert(process, self.commands.len() - 1);
        }
    }

    /// `flags` are those of an `open`.
    pub fn note(&mut self, pid: u32, path: PathBuf, effect: Effect, flags: i32) {
        let depth = match effect {
            Effect::Open(_) if flags & libc::O_TRUNC == 0 => Depth::Lookup,
            Effect::Execute => Depth::Lookup,
            Effect::List => Depth::Listing,
            Effect::Move => Depth::Subtree,
            _ => Depth::Presence,
        };
        if flags & libc::O_ACCMODE != libc::O_RDONLY || effect == Effect::Write && !path.exists() {
            self.written.insert(path.clone());
        }
        if let Some(command) = self.command_of(pid) {
            self.commands[command].paths.insert((path, depth));
        }
    }

    fn command_of(&mut self, pid: u32) -> Option<usize> {
        let mut own = None;
        let command = lineage(pid).find_map(|process| {
            own.get_or_insert(process);
            self.running.get(&process).copied()
        })?;
        self.running.insert(own?, command);
        Some(command)
    }
}

/// The words of `@file`, which may be gone by the end of the build.
fn unfolded(word: BString, cwd: &Path, depth: u32) -> Vec<BString> {
    const MOST_DEPTH: u32 = 8;
    let file = word.strip_prefix(b"@").filter(|_| depth < MOST_DEPTH).map(|name| cwd.join(as_path(name)));
    let content = file.filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
    match content.and_then(|content| shlex::bytes::split(&content)) {
        Some(words) => words.into_iter().flat_map(|word| unfolded(word.into(), cwd, depth + 1)).collect(),
        None => vec![word],
    }
}
