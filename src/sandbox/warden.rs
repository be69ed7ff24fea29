//! The life of a warden process: set up once, then run jobs until mutmake hangs up.

use super::build::Build;
use super::confine::withheld;
use super::jail::{self, Jail};
use super::protocol::{Job, Request, Setup, receive, send};
use super::runner::Runner;
use super::scratch::Scratch;
use super::sweep::Sweep;
use super::sys;
use crate::paths::as_path;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::{env, io};

pub const NAME: &str = "mutmake-warden";
pub const IN_NAMESPACES: &str = "namespaces";
pub const ON_A_COPY: &str = "copy";

/// Serves and returns true if this process was started as a warden.
pub fn serve_if_warden() -> bool {
    let mut args = env::args_os();
    if args.next().is_none_or(|name| name != NAME) {
        return false;
    }
    // Ctrl-C must reach only mutmake, so that we live to clean up; and no run gets the terminal.
    let _ = rustix::process::setsid();
    // A new session is scheduled as a group of its own, which would undo `nice`.
    if let Ok(nice @ 1..) = rustix::process::getpriority_process(None) {
        let _ = std::fs::write("/proc/self/autogroup", nice.to_string());
    }
    sys::forget_inheritance();
    // Any error left is the socket's, so there is nobody to tell.
    let _ = serve(args.next().is_some_and(|mode| mode == IN_NAMESPACES));
    true
}

fn serve(in_namespaces: bool) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut runner = match set_up(&receive(&socket)?, in_namespaces, &socket) {
        Ok(runner) => runner,
        Err(error) => return send(&socket, &Err::<(), _>(format!("cannot set up a sandbox: {error}"))),
    };
    send(&socket, &Ok::<_, String>(runner.means()))?;
    let failed = |error| format!("the sandbox failed: {error}");
    loop {
        match receive::<Request<Job, Sweep, Build>>(&socket)? {
            Request::Job(job) => send(&socket, &runner.run(&job).map_err(failed))?,
            Request::Build(build) => send(&socket, &runner.build(&build).map_err(failed))?,
            Request::Sweep(sweep) => send(&socket, &runner.sweep(&sweep).map_err(failed))?,
        }
    }
}

fn set_up<'a>(setup: &Setup, in_namespaces: bool, socket: &'a UnixStream) -> io::Result<Runner<'a>> {
    // Held open, since the namespaces may hide their paths or take away our right to walk them.
    let programs = File::open(as_path(&setup.programs))?;
    env::set_current_dir(as_path(&setup.tree))?;
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    sys::fix_addresses();
    let scratch = if !in_namespaces {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        Scratch::copy()?
    } else if withheld(IN_NAMESPACES) {
        return Err(io::ErrorKind::Unsupported.into());
    } else {
        jail::enter()?;
        Scratch::overlay(Jail::build(&setup.visible.iter().map(|path| as_path(path)).collect::<Vec<_>>())?)
    };
    Runner::new(scratch, programs, setup.sockets, socket.as_fd())
}
