//! Keeps a JVM for many runs, of many jobs and many versions of a program.

use super::{Finish, Runner, ending_of};
use crate::digest::Digest;
use crate::paths::bytes_of;
use crate::sandbox::protocol::{Depth, Ending, Job, Launch, Limits};
use crate::sandbox::tracer::Trace;
use crate::sandbox::{frames, processes};
use bstr::ByteSlice;
use rustix::process::Pid;
use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub struct Jvm {
    pid: Pid,
    socket: UnixStream,
    /// Of all that its start depends on.
    key: Digest,
    /// What it has read and may have kept, so that every later run depends on it too.
    kept: HashSet<(OsString, Depth)>,
}

impl Jvm {
    pub fn note(&mut self, trace: &Trace, tree: &Path) {
        let is_kept = |path: &Path| !path.starts_with(tree) || path.extension().is_some_and(|it| it == "jar");
        let is_private = |path: &Path| path.starts_with("/proc");
        let paths = trace.paths.iter().filter(|(path, _)| is_kept(path.as_ref()) && !is_private(path.as_ref()));
        self.kept.extend(paths.cloned());
    }
}

impl Runner<'_> {
    /// Gives no answer if the run needs a JVM of its own.
    pub(super) fn ask_jvm(&mut self, job: &Job, limits: Limits, seen: &mut Trace) -> io::Result<Option<Finish>> {
        let launch = &job.launch;
        let launcher = self.installed_files.iter().find(|(path, _)| *path == launch.executable);
        let key = Digest::of(&(launcher, &launch.cwd, &launch.env, limits.output_bytes));
        if self.warm.as_ref().is_none_or(|jvm| jvm.key != key) {
            self.end_processes();
            let (socket, far_end) = UnixStream::pair()?;
            let env = launch.env.iter().cloned().chain([("MUTMAKE_WARM".to_owned(), "1".to_owned())]).collect();
            let bare = Launch { args: launch.args[..1].to_vec(), env, ..launch.clone() };
            let Ok(pid) = self.spawn(&bare, limits, far_end.into(), None) else { return Ok(None) };
            self.warm = Some(Jvm { pid, socket, key, kept: HashSet::new() });
        }
        let jvm = self.warm.as_ref().expect("it was just started");
        seen.paths.extend(jvm.kept.iter().cloned());
        let limits = Limits { cpu: limits.cpu + processes::cpu_time(jvm.pid), ..limits };
        if (&jvm.socket).write_all(&self.request(job)?).is_err() {
            return Ok(None);
        }
        let (passed, blocked) = self.watch(launch, limits).wait_for(jvm.socket.as_fd())?;
        let mut reply = [[0; 4]; 2];
        // Its memory may be what earlier runs have left.
        if passed == Some(Ending::OutOfMemory)
            || passed.is_none() && (&jvm.socket).read_exact(reply.as_flattened_mut()).is_err()
        {
            return Ok(None);
        }
        let [status, is_spent] = reply.map(i32::from_ne_bytes);
        if passed.is_some() || is_spent != 0 {
            self.end_processes();
        }
        Ok(Some(Finish { ending: passed.unwrap_or_else(|| ending_of(status)), cpu: Duration::ZERO, blocked }))
    }

    fn request(&self, job: &Job) -> io::Result<Vec<u8>> {
        let expand = |word: &[u8]| bytes_of(self.scratch.expand(word.as_bstr()));
        let files = self.installed_files.iter().flat_map(|(path, digest)| [expand(path), digest.to_string().into()]);
        Ok(frames::pack(&[
            frames::words(job.launch.args[1..].iter().map(|word| expand(word))),
            bytes_of(self.ready_stdin(&job.launch)?.unwrap_or_else(|| "/dev/null".into())).into(),
            job.noise.to_string().into(),
            frames::words(files),
        ]))
    }
}
