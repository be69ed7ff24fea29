//! Starts processes under the filter, Landlock's rules and resource limits.

use super::protocol::{Limits, ROOT_FD, Sockets};
use super::{filter, sys};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setpgid, setrlimit};
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
use std::os::fd::{OwnedFd, RawFd};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::{io, thread};

/// Where a fork server finds its socket. `server.h` has the same number.
const SERVER_FD: RawFd = 198;
const STACK_BYTES: u64 = 8 << 20;
const HARMLESS_DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/ptmx"];

/// Whether `MUTMAKE_WITHOUT` asks us to act as if the kernel lacked a means.
pub fn withheld(means: &str) -> bool {
    std::env::var("MUTMAKE_WITHOUT").is_ok_and(|list| list.split(',').any(|name| name == means))
}

/// A thread that is filtered once, so that every process it starts inherits the filter for free.
pub struct Spawner {
    commands: mpsc::Sender<Command>,
    started: mpsc::Receiver<io::Result<Pid>>,
    rules: Option<Arc<OwnedFd>>,
    root: Option<Arc<OwnedFd>>,
    pub call_filter: bool,
    pub signal_rules: bool,
}

impl Spawner {
    /// Also returns the listener on which a tracer must answer, if there is one.
    pub fn start(
        writable: &[&Path],
        sockets: Sockets,
        root: Option<OwnedFd>,
    ) -> io::Result<(Spawner, Option<OwnedFd>)> {
        let (commands, to_start) = mpsc::channel::<Command>();
        let (report, started) = mpsc::channel();
        let (tell, told) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = tell.send(restrict_this_thread(sockets));
            for mut command in to_start {
                let child = command.spawn();
                drop(command);
                let _ = report.send(child.map(|child| Pid::from_child(&child)));
            }
        })?;
        let filtered = told.recv().map_err(io::Error::other)?;
        let rules = if withheld("landlock") { None } else { write_rules(writable).map(Arc::new) };
        let scoped = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal);
        let signal_rules = rules.is_some() && scoped.is_ok();
        let spawner =
            Spawner { commands, started, rules, root: root.map(Arc::new), call_filter: filtered.is_ok(), signal_rules };
        Ok((spawner, filtered.unwrap_or(None)))
    }

    pub fn write_rules(&self) -> bool {
        self.rules.is_some()
    }

    pub fn spawn(&self, mut command: Command, limits: Limits, server_socket: Option<OwnedFd>) -> io::Result<Pid> {
        let (rules, root) = (self.rules.clone(), self.root.clone());
        sys::before_exec(&mut command, move || {
            setpgid(None, None)?;
            server_socket.iter().try_for_each(|socket| sys::hand_down(socket, SERVER_FD))?;
            root.iter().try_for_each(|root| sys::hand_down(root, ROOT_FD))?;
            // One byte turns off core dumps to a pipe too, which zero does not.
            limit(Resource::Core, 1)?;
            limit(Resource::Stack, STACK_BYTES)?;
            limit(Resource::Fsize, limits.output_bytes)?;
            if limits.refuse_memory {
                limit(Resource::Data, limits.memory_bytes)?;
            }
            rules.as_deref().map_or(Ok(()), sys::enforce_landlock)
        });
        self.commands.send(command).map_err(|_| io::Error::other("the spawner is gone"))?;
        self.started.recv().map_err(io::Error::other)?
    }
}

fn limit(resource: Resource, wanted: u64) -> rustix::io::Result<()> {
    let most = Some(getrlimit(resource).maximum.map_or(wanted, |hard| hard.min(wanted)));
    setrlimit(resource, Rlimit { current: most, maximum: most })
}

fn restrict_this_thread(sockets: Sockets) -> io::Result<Option<OwnedFd>> {
    // Only a privileged thread can give these up, and only it needs to.
    let _ = rustix::thread::set_capabilities_secure_bits(
        CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED,
    );
    let none = CapabilitySet::empty();
    let _ =
        rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none });
    rustix::thread::set_no_new_privs(true)?;
    if withheld("seccomp") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let (plain, listening) = (libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    let traced = filter::program(sockets, true);
    sys::install_filter(&traced, plain | listening | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| sys::install_filter(&traced, plain | listening))
        .or_else(|_| sys::install_filter(&filter::program(sockets, false), plain))
}

fn write_rules(writable: &[&Path]) -> Option<OwnedFd> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default().handle_access(writes).and_then(|rules| rules.scope(Scope::Signal)?.create());
    let folders = path_beneath_rules(writable, writes);
    let devices = path_beneath_rules(HARMLESS_DEVICES, writes);
    ruleset.and_then(|rules| rules.add_rules(folders)?.add_rules(devices)).ok()?.into()
}
