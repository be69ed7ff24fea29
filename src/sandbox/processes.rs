//! Watches the processes below a warden against their limits, and ends them.

use super::protocol::{Ending, Limits};
use super::{deadlock, sys};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};
use std::collections::HashMap;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

const TICK: Duration = Duration::from_millis(20);
const MOST_PROCESSES: usize = 512;

struct Process {
    pid: i32,
    parent: i32,
    state: u8,
    threads: u64,
    birth: u64,
    cpu_ticks: u64,
    resident_pages: u64,
}

impl Process {
    fn read(folder: &Path) -> Option<Process> {
        let pid = folder.file_name()?.to_str()?.parse().ok()?;
        let stat = fs::read(folder.join("stat")).ok()?;
        // The name before the last parenthesis may hold any byte.
        let after_name = &stat[stat.iter().rposition(|&byte| byte == b')')? + 1..];
        let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        Some(Process {
            pid,
            parent: field(4)? as i32,
            state: *fields.first()?.as_bytes().first()?,
            threads: field(20)?,
            birth: field(22)?,
            cpu_ticks: (14..=17).map(field).sum::<Option<u64>>()?,
            resident_pages: field(24)?,
        })
    }

    fn all_in(folder: &str) -> impl Iterator<Item = Process> + use<> {
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| Process::read(&entry.path()))
    }

    /// Computing, ready to, or waiting for a disk.
    fn is_busy(&self) -> bool {
        matches!(self.state, b'R' | b'D')
    }

    fn any_thread_busy(&self) -> bool {
        self.is_busy()
            || self.threads > 1 && Process::all_in(&format!("/proc/{}/task", self.pid)).any(|thread| thread.is_busy())
    }
}

/// A process and its forebears, each by its id and its time of birth.
pub fn lineage(pid: u32) -> impl Iterator<Item = (i32, u64)> {
    let (mut next, mut is_over) = (pid as i32, false);
    std::iter::from_fn(move || {
        let process = Process::read(Path::new(&format!("/proc/{next}"))).filter(|_| !is_over)?;
        (next, is_over) = (process.parent, process.parent <= 1);
        Some((process.pid, process.birth))
    })
}

/// All that a process has used so far.
pub fn cpu_time(pid: Pid) -> Duration {
    let process = Process::read(Path::new(&format!("/proc/{}", pid.as_raw_pid())));
    duration_of(process.map_or(0, |it| it.cpu_ticks))
}

fn duration_of(ticks: u64) -> Duration {
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

fn descendants() -> Vec<Process> {
    let mut by_parent: HashMap<i32, Vec<Process>> = HashMap::new();
    for process in Process::all_in("/proc") {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut found = by_parent.remove(&getpid().as_raw_pid()).unwrap_or_default();
    let mut next = 0;
    while next < found.len() {
        found.extend(by_parent.remove(&found[next].pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// Ends and reaps every process below this one. Orphans come to us, also after `setsid`.
pub fn end_all() {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => {
                sys::kill_namespace();
                for pid in descendants().iter().filter_map(|process| Pid::from_raw(process.pid)) {
                    let _ = kill_process(pid, Signal::KILL);
                }
                let _ = wait(WaitOptions::empty());
            }
            Err(_) => return,
        }
    }
}

pub struct Watch<'a> {
    pub limits: Limits,
    /// Closes when mutmake is gone or wants us to stop.
    pub lifeline: BorrowedFd<'a>,
    /// A fork server's own use does not count.
    pub server: Option<Pid>,
    /// A run that waits for a busy tracer is not blocked.
    pub tracer: Option<Pid>,
    pub has_sanitizer: bool,
}

impl Watch<'_> {
    /// Waits until `done` is readable, or a limit is passed. Also returns the time spent blocked.
    pub fn wait_for(&self, done: BorrowedFd) -> io::Result<(Option<Ending>, Duration)> {
        let tick = Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() };
        let mut blocked = Duration::ZERO;
        loop {
            let mut awaited = [PollFd::new(&done, PollFlags::IN), PollFd::new(&self.lifeline, PollFlags::IN)];
            match poll(&mut awaited, Some(&tick)) {
                Ok(0) | Err(Errno::INTR) => {}
                Ok(_) if awaited[1].revents().is_empty() => return Ok((None, blocked)),
                Ok(_) => return Err(io::ErrorKind::BrokenPipe.into()),
                Err(error) => return Err(error.into()),
            }
            let (server, run): (Vec<_>, Vec<_>) =
                descendants().into_iter().partition(|it| Pid::from_raw(it.pid) == self.server);
            // A server that lends a run its memory shows as waiting for a disk.
            let serving = server.iter().any(|server| server.state == b'R') || self.tracer_busy();
            // Counting samples, not the clock, keeps a loaded or suspended machine out of the verdict.
            if !serving && !run.iter().any(Process::any_thread_busy) {
                blocked += TICK;
                let pids =
                    || descendants().iter().map(|it| it.pid).filter(|&it| Pid::from_raw(it) != self.server).collect();
                if deadlock::holds(pids, self.has_sanitizer) {
                    return Ok((Some(Ending::Deadlocked), blocked));
                }
            }
            if let Some(ending) = self.passed_limit(&run, blocked) {
                return Ok((Some(ending), blocked));
            }
        }
    }

    fn tracer_busy(&self) -> bool {
        let thread = |id: Pid| Process::read(Path::new(&format!("/proc/self/task/{}", id.as_raw_pid())));
        self.tracer.and_then(thread).is_some_and(|thread| thread.is_busy())
    }

    fn passed_limit(&self, run: &[Process], blocked: Duration) -> Option<Ending> {
        let total = |of: fn(&Process) -> u64| run.iter().map(of).sum::<u64>();

        let memory = total(|process| process.resident_pages) * rustix::param::page_size() as u64;
        if duration_of(total(|process| process.cpu_ticks)) > self.limits.cpu {
            Some(Ending::OutOfCpu)
        } else if blocked > self.limits.blocked {
            Some(Ending::Blocked)
        } else if memory > self.limits.memory_bytes {
            Some(Ending::OutOfMemory)
        } else {
            (run.len() > MOST_PROCESSES).then_some(Ending::TooManyProcesses)
        }
    }
}
