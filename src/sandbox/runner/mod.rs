//! Carries out a job's runs, each in a fresh process or forked from a waiting program.

mod build;
mod input;
mod install;
mod resident;
mod warm;

use super::confine::Spawner;
use super::control::{Control, Stream};
use super::processes::{self, Watch};
use super::protocol::{
    Access, Ending, Job, Launch, Limits, Means, Outcome, Output, Place, Report, Run, Sockets, Start, Stdin,
};
use super::scratch::Scratch;
use super::sys;
use super::tracer::{Trace, Tracer};
use crate::digest::Digest;
use crate::paths::{as_path, bytes_of};
use bstr::{BString, ByteSlice};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

pub struct Runner<'a> {
    scratch: Scratch,
    spawner: Spawner,
    tracer: Option<Tracer>,
    lifeline: BorrowedFd<'a>,
    programs: File,
    installed: Option<(String, Digest)>,
    installed_files: Vec<(BString, Digest)>,
    control: Control,
    stdout: Stream,
    stderr: Stream,
    server: Option<Server>,
    warm: Option<warm::Jvm>,
}

/// A program stopped before its constructors, which forks once for each byte that it is sent.
struct Server {
    pid: Pid,
    socket: UnixStream,
    stdin: File,
    start: Start,
}

struct Finish {
    ending: Ending,
    cpu: Duration,
    blocked: Duration,
}

impl<'a> Runner<'a> {
    pub fn new(scratch: Scratch, programs: File, sockets: Sockets, lifeline: BorrowedFd<'a>) -> io::Result<Runner<'a>> {
        let writable = scratch.writable();
        let guarded_root = (!scratch.is_private()).then(|| scratch.root.clone());
        let root = guarded_root.as_ref().map(File::open).transpose()?.map(OwnedFd::from);
        let (spawner, listener) =
            Spawner::start(&writable.iter().map(PathBuf::as_path).collect::<Vec<_>>(), sockets, root)?;
        let tracer = listener.map(|listener| Tracer::start(listener, scratch.control(), guarded_root)).transpose()?;
        let (control, stdout, stderr) = (Control::open(&scratch.control())?, Stream::new()?, Stream::new()?);
        Ok(Runner {
            scratch,
            spawner,
            tracer,
            lifeline,
            programs,
            installed: None,
            installed_files: Vec::new(),
            warm: None,
            control,
            stdout,
            stderr,
            server: None,
        })
    }

    pub fn means(&self) -> Means {
        Means {
            namespaces: self.scratch.is_private(),
            write_rules: self.spawner.write_rules(),
            signal_rules: self.spawner.signal_rules,
            call_filter: self.spawner.call_filter,
            tracing: self.tracer.is_some(),
        }
    }

    pub fn run(&mut self, job: &Job) -> io::Result<Report> {
        let mut seen = Trace::default();
        self.control.append(&job.appendix)?;
        let outcomes = job.runs.iter().map(|run| self.run_once(job, run, &mut seen)).collect::<io::Result<_>>();
        self.end_all_but_warm();
        let has_threads = seen.threaded.iter().any(|program| self.is_installed(program));
        let used_program = seen.incomplete
            || self.warm.is_some()
            || seen.paths.iter().any(|(path, _)| self.is_installed(Path::new(path)));
        Ok(Report { outcomes: outcomes?, accesses: self.accesses(seen, Some(&job.launch)), used_program, has_threads })
    }

    fn accesses(&self, mut seen: Trace, launch: Option<&Launch>) -> Vec<Access> {
        // We open standard input ourselves, unseen by the tracer.
        seen.paths.extend(launch.and_then(|it| self.named_stdin(it)).map(|path| (path.into(), super::Depth::Lookup)));
        let mut accesses: BTreeSet<Access> =
            seen.paths.iter().flat_map(|(path, depth)| self.scratch.accesses(Path::new(path), *depth)).collect();
        if seen.incomplete {
            accesses.retain(|access| access.place == Place::Host);
            accesses.insert(Access::whole_tree());
        }
        accesses.into_iter().collect()
    }

    fn run_once(&mut self, job: &Job, run: &Run, seen: &mut Trace) -> io::Result<Outcome> {
        if let Some(program) = run.program {
            self.install(&job.launch.program_name, program)?;
        } else if self.scratch.has_covers() {
            self.installed = None;
            self.scratch.clear_programs()?;
        }
        if run.start != Start::Afresh {
            self.place(job)?;
        }
        self.control.set(&run.control)?;
        let served = if run.start == Start::Warm {
            self.ask_jvm(job, run.limits, seen)?
        } else {
            self.ask_server(&job.launch, run)?
        };
        let (start, finish) = match served {
            Some(finish) => (run.start, finish),
            None => {
                if run.start != Start::Afresh {
                    // The first try may have left its marks.
                    self.end_processes();
                    self.clean_up(job, seen)?;
                    self.control.set(&run.control)?;
                }
                self.place(job)?;
                let mut launch = job.launch.clone();
                launch.env.extend((job.noise != 0).then(|| ("MUTMAKE_NOISE".to_owned(), job.noise.to_string())));
                (Start::Afresh, self.run_process(&launch, run.limits, None)?)
            }
        };
        let collected = job.collect.as_ref().and_then(|path| fs::read(self.in_tree(path)).ok());
        let (stdout, stderr, files) = self.clean_up(job, seen)?;
        let Finish { ending, cpu, blocked } = finish;
        Ok(Outcome { start, ending, stdout, stderr, files, control: self.control.get()?, collected, cpu, blocked })
    }

    fn place(&self, job: &Job) -> io::Result<()> {
        for (path, bytes) in &job.placed {
            let path = self.in_tree(path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, bytes)?;
        }
        Ok(())
    }

    /// Takes what a run left, and puts everything back for the next.
    fn clean_up(&mut self, job: &Job, seen: &mut Trace) -> io::Result<(Output, Output, Digest)> {
        let trace = self.tracer.as_ref().map(Tracer::take);
        let incomplete = trace.as_ref().is_none_or(|trace| trace.incomplete);
        let mut files = Digest::default();
        if incomplete || !job.placed.is_empty() || trace.as_ref().is_some_and(|trace| trace.may_have_written) {
            if job.digest_files {
                files = self.scratch.digest_changes()?;
            }
            if self.scratch.restore()? {
                self.end_processes();
            }
        }
        seen.incomplete |= incomplete;
        seen.may_have_written |= trace.as_ref().is_some_and(|trace| trace.may_have_written);
        if let Some(trace) = trace {
            self.warm.iter_mut().for_each(|jvm| jvm.note(&trace, &self.scratch.tree));
            seen.paths.extend(trace.paths);
            seen.threaded.extend(trace.threaded);
        }
        Ok((self.stdout.take(job.keep_output)?, self.stderr.take(job.keep_output)?, files))
    }

    fn run_process(&mut self, launch: &Launch, limits: Limits, plan: Option<OwnedFd>) -> io::Result<Finish> {
        self.end_processes();
        let pid = match self.start(launch, limits, plan) {
            Ok((pid, _)) => pid,
            Err(error) if is_the_jobs_own(&error) => {
                return Ok(Finish {
                    ending: Ending::NotStarted(error.to_string()),
                    cpu: Duration::ZERO,
                    blocked: Duration::ZERO,
                });
            }
            Err(error) => return Err(error),
        };
        let (passed, blocked) = self.watch(launch, limits).wait_for(pidfd_open(pid, PidfdFlags::empty())?.as_fd())?;
        let (ending, cpu) = match passed {
            Some(ending) => (ending, Duration::ZERO),
            None => sys::wait_with_usage(pid).map(|(status, cpu)| (ending_of(status), cpu))?,
        };
        processes::end_all();
        Ok(Finish { ending, cpu, blocked })
    }

    /// Gives no answer if the run needs a process of its own: it asks for one, has brought the server
    /// down, or has done what cannot be rewound.
    fn ask_server(&mut self, launch: &Launch, &Run { start, limits, .. }: &Run) -> io::Result<Option<Finish>> {
        if start == Start::Afresh {
            return Ok(None);
        }
        if self.server.as_ref().is_some_and(|server| server.start != start) {
            self.end_processes();
        }
        if self.server.is_none() {
            let (socket, far_end) = UnixStream::pair()?;
            let Ok((pid, stdin)) = self.start(launch, limits, Some(far_end.into())) else { return Ok(None) };
            self.server = Some(Server { pid, socket, stdin, start });
        }
        let (mut socket, mut stdin) =
            self.server.as_ref().map(|it| (&it.socket, &it.stdin)).expect("it was just started");
        let request = [u8::from(start == Start::Rewound)];
        if launch.stdin.is_some() && stdin.rewind().is_err() || socket.write_all(&request).is_err() {
            return Ok(None);
        }
        let (passed, blocked) = self.watch(launch, limits).wait_for(socket.as_fd())?;
        let mut reply = [[0; 4]; 2];
        if passed.is_none() && socket.read_exact(reply.as_flattened_mut()).is_err() {
            return Ok(None);
        }
        let [status, stragglers] = reply.map(i32::from_ne_bytes);
        if passed.is_some() || stragglers != 0 {
            self.end_processes();
        }
        let ending = passed.unwrap_or_else(|| ending_of(status));
        Ok((ending != Ending::Signal(libc::SIGSYS)).then_some(Finish { ending, cpu: Duration::ZERO, blocked }))
    }

    fn start(&self, launch: &Launch, limits: Limits, server_socket: Option<OwnedFd>) -> io::Result<(Pid, File)> {
        let stdin = match (self.ready_stdin(launch)?, &launch.stdin) {
            (Some(path), Some(Stdin::File(name))) => {
                File::open(path).map_err(failed(format!("its standard input {name} cannot be opened")))?
            }
            (path, _) => File::open(path.unwrap_or_else(|| "/dev/null".into()))?,
        };
        Ok((self.spawn(launch, limits, stdin.try_clone()?.into(), server_socket)?, stdin))
    }

    fn spawn(
        &self,
        launch: &Launch,
        limits: Limits,
        stdin: OwnedFd,
        server_socket: Option<OwnedFd>,
    ) -> io::Result<Pid> {
        let expand = |word: &[u8]| self.scratch.expand(word.as_bstr());
        let mut command = Command::new(expand(&launch.executable));
        if let Some((name, args)) = launch.args.split_first() {
            command.arg0(expand(name)).args(args.iter().map(|arg| expand(arg)));
        }
        command.env_clear().env("HOME", &self.scratch.tmp).env("TMPDIR", &self.scratch.tmp);
        command.env("MUTMAKE_CONTROL", self.scratch.control());
        command.envs(launch.env.iter().map(|(name, value)| (name, expand(value.as_bytes()))));
        command.current_dir(self.in_tree(&launch.cwd));
        command.stdin(stdin).stdout(self.stdout.handle()?).stderr(self.stderr.handle()?);
        let name = bytes_of(as_path(&launch.executable).file_name().unwrap_or_default());
        let limits = Limits { refuse_memory: limits.refuse_memory && !launch.is_sanitised, ..limits };
        self.spawner.spawn(command, limits, server_socket).map_err(failed(format!("{name} cannot be started")))
    }

    fn in_tree(&self, path: &[u8]) -> PathBuf {
        self.scratch.tree.join(self.scratch.expand(path.as_bstr()))
    }

    fn watch(&self, launch: &Launch, limits: Limits) -> Watch<'a> {
        let server = self.server.as_ref().map(|server| server.pid);
        let tracer = self.tracer.as_ref().map(|tracer| tracer.thread);
        Watch { limits, lifeline: self.lifeline, server, tracer, has_sanitizer: launch.has_thread_sanitizer }
    }

    fn end_all_but_warm(&mut self) {
        if self.warm.is_none() {
            self.end_processes();
        }
    }

    fn end_processes(&mut self) {
        self.warm = None;
        if let Some(Server { pid, .. }) = self.server.take() {
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
            let _ = sys::wait_with_usage(pid);
        }
        processes::end_all();
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.end_processes();
    }
}

fn failed(what: String) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{what}: {error}"))
}

/// Whether a failure to start comes from what the job names, and not from the machine's state.
fn is_the_jobs_own(error: &io::Error) -> bool {
    use libc::{E2BIG, EACCES, EINVAL, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, EPERM};
    let own = [ENOENT, EACCES, EPERM, ENOTDIR, ENAMETOOLONG, EINVAL, E2BIG, ELOOP];
    own.iter().any(|&code| io::Error::from_raw_os_error(code).kind() == error.kind())
}

fn ending_of(status: i32) -> Ending {
    let status = ExitStatus::from_raw(status);
    status.code().map_or_else(|| Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit)
}
