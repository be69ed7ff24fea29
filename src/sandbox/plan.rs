//! The file from which a resident program takes its runs, and to which it logs them. `plan.h` has the other side.

use super::protocol::{Ending, Limits, Outcome, Output, Start};
use super::sweep::{End, Stay, Treatment, Visit};
use crate::digest::Digest;
use bstr::BString;
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

const HEADER_BYTES: usize = 7 * 8;
const PAGE: u64 = 4096;
/// Only what is written takes memory.
const LOG_BYTES: u64 = 4 << 30;
/// With more to read than this, a run costs more than a fork does.
const MOST_INPUT: u64 = 1 << 20;

/// Where some bytes start in the file, and how many they are.
type Part = [u64; 2];

pub struct Plan {
    file: File,
    limits: Limits,
    /// For each visit, the words of its record up to the slots. Nothing if its input does not suit.
    visits: Vec<Option<Vec<u64>>>,
    /// Where the part ends that all passes share.
    shared_end: u64,
    log_at: u64,
}

/// Bytes that are to stand in the file from an offset on.
struct Parts {
    start: u64,
    bytes: Vec<u8>,
}

impl Parts {
    fn add(&mut self, bytes: impl IntoIterator<Item = u8>) -> Part {
        let before = self.bytes.len();
        self.bytes.extend(bytes);
        let part = [self.start + before as u64, (self.bytes.len() - before) as u64];
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        part
    }

    fn add_words(&mut self, words: impl IntoIterator<Item = u64>) -> Part {
        self.add(words.into_iter().flat_map(u64::to_ne_bytes))
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

/// A visit with its words and paths as the sandbox has them.
pub struct Placed<'a, P> {
    pub visit: &'a Visit,
    pub args: Vec<BString>,
    pub stdin: Option<P>,
}

impl Plan {
    /// No pass has more than `flags`. Each visit's input is read before the next visit is taken.
    pub fn new<'a>(
        visits: impl Iterator<Item = io::Result<Placed<'a, impl AsRef<Path>>>>,
        flags: usize,
        limits: Limits,
    ) -> io::Result<Plan> {
        let mut parts = Parts { start: HEADER_BYTES as u64, bytes: Vec::new() };
        let visits = visits.map(|visit| Ok(record_of(&visit?, flags, &mut parts))).collect::<io::Result<_>>()?;
        let file = File::from(memfd_create("mutmake-plan", MemfdFlags::CLOEXEC)?);
        file.write_all_at(&parts.bytes, parts.start)?;
        Ok(Plan { file, limits, visits, shared_end: parts.end(), log_at: 0 })
    }

    pub fn can_pay(&self, visit: usize) -> bool {
        self.visits[visit].is_some()
    }

    /// Makes the file ready for one process, and returns a handle for it.
    pub fn prepare(&mut self, flags: usize, stays: &[&(usize, Vec<u32>)]) -> io::Result<OwnedFd> {
        let mut parts = Parts { start: self.shared_end, bytes: Vec::new() };
        let mut records = Vec::new();
        for (visit, slots) in stays {
            records.extend(self.visits[*visit].iter().flatten());
            records.extend(parts.add(slots.iter().flat_map(|slot| slot.to_ne_bytes())));
        }
        let [records_at, records_length] = parts.add_words(records);
        self.log_at = parts.end().next_multiple_of(PAGE);
        let Limits { memory_bytes, output_bytes, .. } = self.limits;
        let header = [self.log_at, LOG_BYTES, memory_bytes, output_bytes, flags as u64, records_at, records_length];
        self.file.set_len(self.shared_end)?;
        self.file.set_len(self.log_at + LOG_BYTES)?;
        self.file.write_all_at(header.map(u64::to_ne_bytes).as_flattened(), 0)?;
        self.file.write_all_at(&parts.bytes, parts.start)?;
        Ok(self.file.try_clone()?.into())
    }

    /// The stays that the process completed, each with the paths that its runs looked up.
    pub fn read_log(&self) -> io::Result<Vec<(Stay, Vec<BString>)>> {
        let mut length = [0; 8];
        self.file.read_exact_at(&mut length, self.log_at)?;
        let mut log = vec![0; u64::from_ne_bytes(length).min(LOG_BYTES - 8) as usize];
        self.file.read_exact_at(&mut log, self.log_at + 8)?;
        Ok(stays_in(&log).unwrap_or_default())
    }
}

fn record_of(placed: &Placed<impl AsRef<Path>>, flags: usize, parts: &mut Parts) -> Option<Vec<u64>> {
    let Placed { visit, args, stdin } = placed;
    let path = stdin.as_ref().map_or(Path::new("/dev/null"), AsRef::as_ref);
    let (status, mut input) = (path.metadata().ok()?, Vec::new());
    if stdin.is_some() {
        let suits = status.is_file() && status.len() <= MOST_INPUT;
        let length = suits.then(|| File::open(path)?.take(MOST_INPUT + 1).read_to_end(&mut input))?.ok()?;
        (length as u64 == status.len()).then_some(())?;
    }
    let mut record = vec![args.len() as u64];
    record.extend(parts.add(args.iter().flat_map(|arg| arg.iter().copied().chain([0]))));
    record.extend(parts.add(input));
    record.extend(parts.add_words(stat_of(&status)));
    for stream in &visit.streams {
        let (treatment, expected) = match stream {
            Treatment::Ignored => (0, &[][..]),
            Treatment::Compared(bytes) => (1, &bytes[..]),
            Treatment::Kept => (2, &[][..]),
        };
        record.push(treatment);
        record.extend(parts.add(expected.iter().copied()));
    }
    let mut usual = vec![0; if visit.keeps_runs { 0 } else { flags }];
    visit.usual_flags.iter().for_each(|&flag| usual[flag as usize] = 1);
    record.push(visit.keeps_runs.into());
    record.extend(parts.add(usual));
    record.extend([visit.usual_steps, visit.steps].map(|steps| steps.min(i64::MAX as u64)));
    record.push(visit.cpu.as_millis() as u64);
    Some(record)
}

/// The kernel's `struct stat` on x86-64.
fn stat_of(it: &Metadata) -> impl Iterator<Item = u64> {
    let (mode_and_user, group) = (u64::from(it.mode()) | u64::from(it.uid()) << 32, it.gid().into());
    let times = [it.atime(), it.atime_nsec(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec(), 0, 0, 0];
    [it.dev(), it.ino(), it.nlink(), mode_and_user, group, it.rdev(), it.size(), it.blksize(), it.blocks()]
        .into_iter()
        .chain(times.map(|time| time as u64))
}

fn end_of(code: u16) -> End {
    match code.to_be_bytes() {
        [0, 1] => End::Hangs,
        [0, 2] => End::OtherStdout,
        [0, 3] => End::OtherStderr,
        [1, status] => End::Exit(status),
        [2, signal] => End::Signal(signal),
        _ => End::Declined,
    }
}

/// Nothing if it is malformed, which only a mutant's wild write could make it.
fn stays_in(mut log: &[u8]) -> Option<Vec<(Stay, Vec<BString>)>> {
    const ENDS: u32 = 0;
    const PATH: u32 = 1;
    const DETOUR: u32 = 2;
    const OUTPUT: u32 = 3;
    const CONTROL: u32 = 4;
    let pair = |bytes: &[u8]| {
        let (&[first, second], _) = bytes.as_chunks().0.split_first_chunk()?;
        Some((u32::from_ne_bytes(first), u32::from_ne_bytes(second)))
    };
    let (mut stays, mut outputs, mut kept) = (Vec::<(Stay, Vec<BString>)>::new(), Vec::new(), 0);
    while let Some((kind, length)) = pair(log) {
        let bytes = log.get(8..8 + length as usize)?;
        log = log.get(8 + bytes.len().next_multiple_of(8)..)?;
        if kind == ENDS {
            let ends = bytes.as_chunks().0.iter().map(|&code| end_of(u16::from_ne_bytes(code))).collect();
            stays.push((Stay { ends, ..Stay::default() }, Vec::new()));
            kept = 0;
            continue;
        }
        let (stay, paths) = stays.last_mut()?;
        match kind {
            PATH => paths.push(bytes.into()),
            DETOUR => stay.detours.push(pair(bytes).filter(|&(run, _)| (run as usize) < stay.ends.len())?),
            OUTPUT => outputs.push(Output { digest: Digest::of_bytes(bytes), bytes: bytes.to_vec() }),
            CONTROL => {
                let streams = std::mem::take(&mut outputs).try_into().ok()?;
                stay.outcomes.extend(outcome_of(*stay.ends.get(kept)?, streams, bytes));
                kept += 1;
            }
            _ => return None,
        }
    }
    Some(stays)
}

fn outcome_of(end: End, [stdout, stderr]: [Output; 2], control: &[u8]) -> Option<Outcome> {
    let ending = match end {
        End::Exit(status) => Ending::Exit(status.into()),
        End::Signal(signal) => Ending::Signal(signal.into()),
        _ => return None,
    };
    let (files, control, zero) = (Digest::default(), control.to_vec(), Duration::ZERO);
    Some(Outcome {
        start: Start::Rewound,
        ending,
        stdout,
        stderr,
        files,
        control,
        collected: None,
        cpu: zero,
        blocked: zero,
    })
}
