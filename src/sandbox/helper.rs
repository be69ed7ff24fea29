//! Processes that are trusted, so that nothing contains them: a timed piece of mutmake's own work, and git.

use super::protocol::{receive, send};
use super::sys;
use crate::error::{Doing, Result};
use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The CPU time that this executable takes over a question, when started under another name.
pub fn time_helper(name: &str, question: &impl Serialize) -> Result<Duration> {
    let starting = || format!("run {name}");
    let mut command = Command::new("/proc/self/exe");
    let mut child = command.arg0(name).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().doing(starting)?;
    let sent = child.stdin.take().map_or(Ok(()), |stdin| send(stdin, question));
    let (_, cpu) = sys::wait_with_usage(Pid::from_child(&child)).doing(starting)?;
    super::check_interrupt()?;
    sent.doing(starting).map(|()| cpu)
}

/// Does the work and returns true if this process was started under that name.
pub fn serve_if_helper<Q: DeserializeOwned>(name: &str, work: impl FnOnce(Q) + Send) -> bool {
    if std::env::args_os().next().is_none_or(|own| own != name) {
        return false;
    }
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(crate::bounds::STACK_BYTES);
        worker.spawn_scoped(scope, || receive(std::io::stdin().lock()).map(work).is_ok()).is_ok()
    })
}

pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// The standard output of a tool that only reads. The inner error is what it says when it fails.
pub fn ask_tool(command: &mut Command) -> Result<Result<Vec<u8>, String>> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.doing(|| format!("run {}", command.get_program().display()))?;
    super::check_interrupt()?;
    Ok(if output.status.success() { Ok(output.stdout) } else { Err(crate::text::decode(output.stderr.trim_ascii())) })
}
