//! Starts, limits, traces and ends processes. Nothing else in mutmake does.
//!
//! Each worker talks to a *warden*: a copy of this executable that sets up a contained view of the
//! inputs once, and then runs jobs in it.

mod build;
mod confine;
mod control;
mod deadlock;
mod filter;
pub mod frames;
mod helper;
mod jail;
mod plan;
mod processes;
mod protocol;
mod recorder;
mod runner;
mod scratch;
mod sweep;
mod sys;
mod tracer;
mod warden;

pub use build::{Build, Built, Change, Started};
pub use confine::withheld;
pub use helper::{ask_tool, serve_if_helper, thread_cpu_time, time_helper};
pub use protocol::{
    Access, Bundle, Depth, Ending, Job, Launch, Limits, Means, Outcome, Place, Report, Run, Setup, Sockets, Start,
    Stdin,
};
pub use sweep::{End, Pass, Stay, Sweep, Swept, Treatment, Visit};
pub use sys::shell_pattern_matches;
pub use warden::serve_if_warden;

use crate::error::{Doing, Error, Result};
use bstr::BString;
use protocol::{ROOT_BY_FD, ROOT_MARK, Request, receive, send};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C end the work in order. A later one ends the process at once.
pub fn catch_interrupts() -> Result<()> {
    use signal_hook::{consts, flag, iterator::Signals, low_level};
    let (kinds, catching) = ([consts::SIGINT, consts::SIGTERM], || "catch Ctrl-C");
    kinds.iter().try_for_each(|&signal| flag::register(signal, INTERRUPTED.clone()).map(drop)).doing(catching)?;
    let (mut signals, mut first) = (Signals::new(kinds).doing(catching)?, None);
    // `timeout` sends one signal twice.
    let is_later = move |_| first.get_or_insert_with(Instant::now).elapsed() > Duration::from_millis(200);
    let watch = move || signals.forever().any(is_later).then(|| low_level::exit(130));
    std::thread::Builder::new().spawn(watch).map(drop).doing(catching)
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

/// In bytes.
pub fn machine_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram * u64::from(machine.mem_unit)
}

/// Where a job finds the program of its run.
pub fn program_path(name: &str) -> String {
    format!("{ROOT_MARK}/bin/{name}")
}

/// A path of the tree, as a job names it from anywhere.
pub fn tree_path(path: &[u8]) -> BString {
    [ROOT_MARK.as_bytes(), b"/subject/", path].concat().into()
}

/// The path of the tree that is meant by one from [`tree_path`], or by an absolute one from a project's own build.
pub fn path_in_tree(absolute: &[u8]) -> Option<BString> {
    let rest = [ROOT_MARK, jail::ROOT, ROOT_BY_FD].iter().find_map(|root| absolute.strip_prefix(root.as_bytes()))?;
    let plain = crate::paths::normalised(rest);
    (plain == "subject").then(BString::default).or_else(|| Some(plain.strip_prefix(b"subject/")?.into()))
}

/// A path in a job's temporary folder.
pub fn temporary_path(name: &str) -> BString {
    format!("{ROOT_MARK}/tmp/{name}").into()
}

impl Means {
    /// What a mutant can do for want of kernel support, in words for the user.
    pub fn gaps(&self) -> Vec<&'static str> {
        [
            (!self.namespaces, "/tmp is not private and paths differ from run to run (no user namespaces)"),
            (!self.namespaces && !self.write_rules, "writes outside the scratch folder are not stopped (no Landlock)"),
            (self.namespaces && !self.write_rules, "writes to devices are not stopped (no Landlock)"),
            (
                !self.namespaces && !self.signal_rules,
                "signals to other processes are not stopped (Landlock before Linux 6.12)",
            ),
            (!self.call_filter, "network connections are not stopped (no seccomp)"),
            (
                !self.tracing,
                "opened files are not traced, so every test depends on all inputs (no seccomp notifications)",
            ),
        ]
        .into_iter()
        .filter_map(|(missing, gap)| missing.then_some(gap))
        .collect()
    }
}

/// Runs jobs on one tree, from any number of threads.
pub struct Sandbox {
    setup: Setup,
    idle: Mutex<Vec<Warden>>,
    means: OnceLock<Means>,
}

impl Sandbox {
    pub fn new(setup: Setup) -> Sandbox {
        Sandbox { setup, idle: Mutex::default(), means: OnceLock::new() }
    }

    pub fn run(&self, job: &Job) -> Result<Report> {
        self.ask(&Request::Job(job))
    }

    pub fn sweep(&self, sweep: &Sweep) -> Result<Swept> {
        self.ask(&Request::Sweep(sweep))
    }

    /// Nothing if the kernel cannot show what a build does.
    pub fn build(&self, build: &Build) -> Result<Option<Built>> {
        self.ask(&Request::Build(build))
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request<&Job, &Sweep, &Build>) -> Result<T> {
        check_interrupt()?;
        let idle = self.idle.lock().unwrap().pop();
        let warden = idle.map_or_else(|| self.start_warden(), Ok)?;
        let report = warden.ask(request)?;
        self.idle.lock().unwrap().push(warden);
        Ok(report)
    }

    /// Known once a job has run.
    pub fn means(&self) -> Option<Means> {
        self.means.get().copied()
    }

    fn start_warden(&self) -> Result<Warden> {
        // Whether namespaces work shows only on trying, and a failed try cannot be undone.
        let try_namespaces = self.means().is_none_or(|means| means.namespaces);
        let start = |mode| -> Result<Warden> {
            let warden = Warden::spawn(mode)?;
            let means = warden.ask(&self.setup)?;
            self.means.get_or_init(|| means);
            Ok(warden)
        };
        match try_namespaces.then(|| start(warden::IN_NAMESPACES)) {
            None | Some(Err(Error::Setup(_))) => start(warden::ON_A_COPY),
            Some(result) => result,
        }
    }
}

struct Warden {
    process: Child,
    socket: UnixStream,
}

impl Warden {
    fn spawn(mode: &str) -> Result<Warden> {
        let starting = || "start a sandbox";
        let (socket, far_end) = UnixStream::pair().doing(starting)?;
        let process = Command::new("/proc/self/exe")
            .arg0(warden::NAME)
            .arg(mode)
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::null())
            .spawn()
            .doing(starting)?;
        Ok(Warden { process, socket })
    }

    fn ask<T: DeserializeOwned>(&self, question: &impl Serialize) -> Result<T> {
        const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
        let talking = || "talk to the sandbox";
        // Ctrl-C also hits a warden that is only just starting.
        send(&self.socket, question).doing(talking).or_else(|error| check_interrupt().and(Err(error)))?;
        while !matches!(poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&GLANCE)), Ok(1)) {
            check_interrupt()?;
        }
        check_interrupt()?;
        receive::<Result<T, String>>(&self.socket).doing(talking)?.map_err(Error::Setup)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // A warden ends its processes and itself when its socket closes.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}
