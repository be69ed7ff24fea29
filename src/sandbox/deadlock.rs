//! Finds that every thread of a run waits for another, with no time-out to end that.

use std::fs;
use std::path::{Path, PathBuf};

/// `has_sanitizer` allows each process the thread with which ThreadSanitizer keeps house.
pub fn holds(processes: impl Fn() -> Vec<i32>, has_sanitizer: bool) -> bool {
    // No thread has run between two looks that agree, so all were asleep at one moment. Each lists the processes anew,
    // since one may have been born before its parent fell asleep.
    let look = || processes().into_iter().map(|pid| sleepers(pid, has_sanitizer)).collect::<Option<Vec<_>>>();
    look().is_some_and(|first| first.iter().flatten().any(|it| it.is_on_a_lock) && look() == Some(first))
}

#[derive(PartialEq)]
struct Sleeper {
    thread: PathBuf,
    switches: String,
    /// Or else it waits for a child.
    is_on_a_lock: bool,
}

/// Nothing if anything could wake one of the process's threads.
fn sleepers(pid: i32, has_sanitizer: bool) -> Option<Vec<Sleeper>> {
    let folder = PathBuf::from(format!("/proc/{pid}"));
    let caught = u64::from_str_radix(&field(&fs::read_to_string(folder.join("status")).ok()?, "SigCgt")?, 16).ok()?;
    let has_timers = fs::read(folder.join("timers")).is_ok_and(|timers| !timers.is_empty());
    (caught >> (libc::SIGALRM - 1) & 1 == 0 && !has_timers).then_some(())?;
    let mut found = Vec::new();
    // The kernel lists them in the order of their birth.
    for (position, thread) in fs::read_dir(folder.join("task")).ok()?.enumerate() {
        let thread = thread.ok()?.path();
        let status = fs::read_to_string(thread.join("status")).ok()?;
        if field(&status, "State")?.starts_with('Z') {
            continue;
        }
        let is_on_a_lock = match call_of(&thread)?[..] {
            [libc::SYS_futex, _, operation, _, 0, ..] if waits(operation) => true,
            [libc::SYS_wait4 | libc::SYS_waitid, ..] => false,
            [libc::SYS_nanosleep | libc::SYS_clock_nanosleep, ..]
                if has_sanitizer && position == 1 && sleeps_deaf(&status) =>
            {
                continue;
            }
            _ => return None,
        };
        field(&status, "State")?.starts_with('S').then_some(())?;
        found.push(Sleeper { thread, switches: field(&status, "voluntary_ctxt_switches")?, is_on_a_lock });
    }
    Some(found)
}

/// A sanitizer's own thread takes no signals.
fn sleeps_deaf(status: &str) -> bool {
    field(status, "SigBlk").is_some_and(|blocked| blocked.starts_with("ffff"))
}

fn waits(operation: libc::c_long) -> bool {
    [libc::FUTEX_WAIT, libc::FUTEX_WAIT_BITSET, libc::FUTEX_LOCK_PI]
        .contains(&(operation as i32 & libc::FUTEX_CMD_MASK))
}

/// Its number and its arguments.
fn call_of(thread: &Path) -> Option<Vec<libc::c_long>> {
    let number = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|it| it as libc::c_long),
        None => word.parse().ok(),
    };
    fs::read_to_string(thread.join("syscall")).ok()?.split_whitespace().map(number).collect()
}

fn field(status: &str, name: &str) -> Option<String> {
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}
