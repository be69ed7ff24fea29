//! Listens to the filtered calls of a warden's runs, and notes what they open and look for.

use super::control::STREAM_NAME;
use super::filter::{self, Effect, NATIVE_ARCH, PathArgument};
use super::protocol::{Depth, ROOT_BY_FD};
use super::recorder::Recorder;
use super::sys;
use bstr::BString;
use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::process::Pid;
use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, io, thread};

#[derive(Default)]
pub struct Trace {
    /// Absolute, and spelled as the run spelled them.
    pub paths: HashSet<(OsString, Depth)>,
    pub may_have_written: bool,
    /// The programs that have started a thread.
    pub threaded: HashSet<PathBuf>,
    /// Something happened that the paths do not show.
    pub incomplete: bool,
    /// Is told of them too, during a project's own build.
    pub recorder: Option<Recorder>,
    random_draws: u64,
}

pub struct Tracer {
    trace: Arc<Mutex<Trace>>,
    pub thread: Pid,
}

impl Tracer {
    /// Metadata can be altered below `guarded_root` only. Writes to `control` leave nothing to clean up.
    pub fn start(listener: OwnedFd, control: PathBuf, guarded_root: Option<PathBuf>) -> io::Result<Tracer> {
        let trace = Arc::<Mutex<Trace>>::default();
        let mut state = Listener { trace: trace.clone(), control, guarded_root, just_executed: HashSet::new() };
        let (tell, told) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = tell.send(rustix::thread::gettid());
            sys::prefer_synchronous_wakeups(listener.as_fd());
            loop {
                if let Ok(call) = sys::next_call(listener.as_fd()) {
                    sys::answer_call(listener.as_fd(), &state.answer(listener.as_fd(), &call));
                }
            }
        })?;
        Ok(Tracer { trace, thread: told.recv().map_err(io::Error::other)? })
    }

    /// Until the next [`Tracer::take`].
    pub fn record_commands(&self) {
        self.trace.lock().unwrap().recorder = Some(Recorder::default());
    }

    /// All since the last call.
    pub fn take(&self) -> Trace {
        std::mem::take(&mut self.trace.lock().unwrap())
    }
}

struct Listener {
    trace: Arc<Mutex<Trace>>,
    control: PathBuf,
    guarded_root: Option<PathBuf>,
    just_executed: HashSet<u32>,
}

impl Listener {
    fn answer(&mut self, listener: BorrowedFd, call: &seccomp_notif) -> seccomp_notif_resp {
        let finish = |val, error| seccomp_notif_resp { id: call.id, val, error, flags: 0 };
        let proceed = seccomp_notif_resp { flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32, ..finish(0, 0) };
        let mut trace = self.trace.lock().unwrap();
        let (number, args) = (libc::c_long::from(call.data.nr), call.data.args);
        if call.data.arch != NATIVE_ARCH {
            trace.incomplete = true;
            return proceed;
        }
        if self.just_executed.remove(&call.pid) {
            fix_start_up_randomness(call.pid);
        }
        if number == libc::SYS_rt_sigaction && args[1] != 0 {
            restart_after_signal(call.pid, args[1]);
        }
        if number == libc::SYS_clone || number == libc::SYS_clone3 && starts_a_thread(call.pid, args[0]) {
            trace.threaded.extend(fs::read_link(format!("/proc/{}/exe", call.pid)));
        }
        // glibc draws eight bytes this way and leaves them in freed memory, where mutants find them.
        if number == libc::SYS_getrandom && args[1] == 8 {
            trace.random_draws += 1;
            let drawn = trace.random_draws.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            if sys::write_memory(call.pid, args[0], &drawn.to_ne_bytes()).is_ok() {
                return finish(8, 0);
            }
        }
        for argument in filter::path_arguments().filter(|argument| argument.call == number) {
            let path = match named_path(call, argument) {
                Ok(path) => self
                    .guarded_root
                    .as_ref()
                    .zip(path.strip_prefix(ROOT_BY_FD).ok())
                    .map_or_else(|| path.clone(), |(root, rest)| root.join(rest)),
                Err(error) => {
                    // A bad pointer or descriptor fails the call too, and a dead caller reads nothing.
                    trace.incomplete |=
                        !matches!(error.raw_os_error(), Some(libc::EFAULT | libc::ENOENT | libc::ESRCH));
                    continue;
                }
            };
            let effect = argument.effect;
            if effect == Effect::Alter && !self.may_alter(&path) {
                return finish(0, -libc::EPERM);
            }
            if let Some(recorder) = &mut trace.recorder {
                if effect == Effect::Execute {
                    let words = args[argument.text.unwrap_or_default() + 1];
                    recorder.note_start(call.pid, &path, read_strings(call.pid, words));
                    interpreters(call.pid, &path).for_each(|path| recorder.note(call.pid, path, effect, 0));
                }
                let flags = if let Effect::Open(flags) = effect { args[flags] as i32 } else { 0 };
                recorder.note(call.pid, path.clone(), effect, flags);
            }
            if effect == Effect::Execute {
                self.just_executed.insert(call.pid);
                trace.paths.extend(interpreters(call.pid, &path).map(|path| (path.into(), Depth::Lookup)));
            }
            if let Effect::Open(flags) = effect
                && let Some(stream) = own_stream(call.pid, &path)
                && let Ok(number) = sys::lend_file(listener, call.id, &stream, args[flags] as i32 & libc::O_CLOEXEC)
            {
                return finish(number.into(), 0);
            }
            trace.incomplete |= effect == Effect::Alias;
            trace.may_have_written |= match effect {
                Effect::Look | Effect::Execute | Effect::List => false,
                Effect::Open(flags) => {
                    let writing = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
                    args[flags] as i32 & writing != 0 && path != self.control
                }
                Effect::Write | Effect::Alter | Effect::Move | Effect::Alias => true,
            };
            let depth = match effect {
                Effect::List => Depth::Listing,
                Effect::Move => Depth::Subtree,
                _ => Depth::Lookup,
            };
            trace.paths.insert((path.into(), depth));
        }
        proceed
    }

    fn may_alter(&self, path: &Path) -> bool {
        let Some(root) = &self.guarded_root else { return true };
        fs::canonicalize(path).map_or(true, |real| real.starts_with(root))
    }
}

/// The flags come first among the arguments of `clone3`.
fn starts_a_thread(pid: u32, arguments: u64) -> bool {
    let mut flags = [0; 8];
    sys::read_memory(pid, arguments, &mut flags).is_ok() && u64::from_ne_bytes(flags) & libc::CLONE_THREAD as u64 != 0
}

fn named_path(call: &seccomp_notif, argument: &PathArgument) -> io::Result<PathBuf> {
    let args = call.data.args;
    let text = match argument.text.map(|index| args[index]) {
        None | Some(0) => PathBuf::new(),
        Some(address) => read_string(call.pid, address, libc::PATH_MAX as usize)?.into(),
    };
    if text.is_absolute() {
        return Ok(text);
    }
    let folder = match argument.folder.map(|index| args[index] as i32) {
        None | Some(libc::AT_FDCWD) => fs::read_link(format!("/proc/{}/cwd", call.pid))?,
        Some(fd) => fs::read_link(format!("/proc/{}/fd/{fd}", call.pid))?,
    };
    Ok(if text.as_os_str().is_empty() { folder } else { folder.join(text) })
}

/// The kernel opens the programs on `#!` lines itself, with no call that we could see.
fn interpreters(pid: u32, script: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LEVELS: usize = 5;
    let of = move |script: &Path| {
        let mut head = Vec::new();
        script.is_file().then(|| fs::File::open(script))?.ok()?.take(256).read_to_end(&mut head).ok()?;
        let name = head.strip_prefix(b"#!")?.split(|byte| b" \t\n\0".contains(byte)).find(|word| !word.is_empty())?;
        Some(fs::read_link(format!("/proc/{pid}/cwd")).ok()?.join(crate::paths::as_path(name)))
    };
    std::iter::successors(of(script), move |interpreter| of(interpreter)).take(MOST_LEVELS)
}

/// A run's output is a file, which opening `/dev/stdout` would empty. It gets one that appends, as a pipe does.
fn own_stream(pid: u32, path: &Path) -> Option<fs::File> {
    let number = match path.to_str()? {
        "/dev/stdout" => "1",
        "/dev/stderr" => "2",
        other => other.strip_prefix("/dev/fd/").or_else(|| other.strip_prefix("/proc/self/fd/"))?,
    };
    let link = format!("/proc/{pid}/fd/{number}");
    let is_stream = fs::read_link(&link).ok()?.to_str()?.starts_with(&format!("/memfd:{STREAM_NAME} "));
    is_stream.then(|| fs::File::options().append(true).open(link))?.ok()
}

/// A list such as `argv`, as far as it can be read.
fn read_strings(pid: u32, list: u64) -> Vec<BString> {
    const MOST_BYTES: usize = 128 << 10;
    let string = |index: u64| {
        let mut pointer = [0; 8];
        sys::read_memory(pid, list.wrapping_add(8 * index), &mut pointer).ok()?;
        let address = Some(u64::from_ne_bytes(pointer)).filter(|&address| address != 0)?;
        Some(read_string(pid, address, MOST_BYTES).ok()?.into_vec().into())
    };
    (0..).map_while(string).collect()
}

fn read_string(pid: u32, address: u64, most_bytes: usize) -> io::Result<OsString> {
    // Aligned pieces never straddle the end of a mapping.
    const PIECE: u64 = 256;
    let mut text = Vec::new();
    while text.len() < most_bytes {
        let next = address.wrapping_add(text.len() as u64);
        let piece = &mut [0; PIECE as usize][..(PIECE - next % PIECE) as usize];
        sys::read_memory(pid, next, piece)?;
        let length = piece.iter().position(|&byte| byte == 0);
        text.extend_from_slice(&piece[..length.unwrap_or(piece.len())]);
        if length.is_some() {
            break;
        }
    }
    Ok(OsString::from_vec(text))
}

/// The loader turns the kernel's `AT_RANDOM` bytes into stack canaries, which a mutant that reads
/// out of bounds would see change from run to run. It does so after its first traced call.
fn fix_start_up_randomness(pid: u32) {
    let vector = fs::read(format!("/proc/{pid}/auxv")).unwrap_or_default();
    let (words, _) = vector.as_chunks::<8>();
    if let Some(entry) = words.chunks_exact(2).find(|entry| u64::from_ne_bytes(entry[0]) == libc::AT_RANDOM) {
        let _ = sys::write_memory(
            pid,
            u64::from_ne_bytes(entry[1]),
            b"\x8f\x3a\xd1\x67\x9c\x25\xe4\xb8\x51\xc6\x7d\x92\x0b\xf3\x48\xae",
        );
    }
}

/// A call that waits for the tracer can be interrupted, which `stat` otherwise never is: a shell
/// whose child ends just then would miss its next command. So `SIGCHLD` always restarts calls.
fn restart_after_signal(pid: u32, action: u64) {
    let (flags_address, mut flags) = (action.wrapping_add(8), [0; 8]);
    if sys::read_memory(pid, flags_address, &mut flags).is_ok() {
        let flags = u64::from_ne_bytes(flags) | libc::SA_RESTART as u64;
        let _ = sys::write_memory(pid, flags_address, &flags.to_ne_bytes());
    }
}
