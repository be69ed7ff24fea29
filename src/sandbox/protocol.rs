//! What mutmake and a warden say to each other.

use crate::digest::{Digest, encode};
use bstr::BString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::io::{self, Read, Write};
use std::time::Duration;

/// Stands for the sandbox's own folder in a job's words and paths. No real word holds a NUL.
pub const ROOT_MARK: &str = "\0";

/// Without namespaces each warden's folder has another path. So every run holds it open under one number, and this
/// path stands for it in all that a project's own build leaves behind.
pub const ROOT_FD: i32 = 197;
pub const ROOT_BY_FD: &str = "/proc/self/fd/197";

/// The first message to a warden.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    /// The frozen copy of the inputs, which every run sees afresh.
    pub tree: BString,
    /// The folder in which programs are found by their digest.
    pub programs: BString,
    /// Paths that must stay readable although `/tmp` is private.
    pub visible: Vec<BString>,
    pub sockets: Sockets,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sockets {
    None,
    /// Unix sockets, by which the parts of a checker talk.
    Local,
    All,
}

/// The means of containment that the kernel granted.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Means {
    pub namespaces: bool,
    pub write_rules: bool,
    pub signal_rules: bool,
    pub call_filter: bool,
    pub tracing: bool,
}

/// Every later message. The sender borrows what the warden then owns.
#[derive(Serialize, Deserialize)]
pub enum Request<J, S, B> {
    Job(J),
    Sweep(S),
    Build(B),
}

/// One command, run once or many times.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub launch: Launch,
    /// Files written before each run, relative to the tree.
    pub placed: Vec<(BString, Vec<u8>)>,
    /// A file to bring back from each run.
    pub collect: Option<BString>,
    pub runs: Vec<Run>,
    /// Bytes that every run finds in its control file, 64 KiB from the start.
    pub appendix: Vec<u8>,
    pub keep_output: bool,
    pub digest_files: bool,
    /// The seed of the delays that the runs' threads meet. Zero for none.
    pub noise: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Launch {
    pub executable: BString,
    /// From `argv[0]` on.
    pub args: Vec<BString>,
    pub env: Vec<(String, String)>,
    /// Relative to the tree.
    pub cwd: BString,
    pub stdin: Option<Stdin>,
    /// The name under which each run's program is installed.
    pub program_name: String,
    /// A sanitizer reserves terabytes of addresses, and may have a thread of its own.
    pub is_sanitised: bool,
    pub has_thread_sanitizer: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Stdin {
    /// Relative to `cwd`.
    File(BString),
    Bytes(BString),
}

impl Stdin {
    pub fn bytes(&self) -> Option<&BString> {
        if let Stdin::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

/// Several programs and libraries that go together, each with the path at which a run finds it.
#[derive(Serialize, Deserialize)]
pub struct Bundle(pub Vec<(BString, Digest)>);

impl Bundle {
    /// No executable starts like this.
    pub const MARK: &[u8] = b"mutmake bundle\n";

    pub fn to_bytes(&self) -> Vec<u8> {
        [Bundle::MARK, &encode(self)].concat()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    /// Of an executable, or of a [`Bundle`].
    pub program: Option<Digest>,
    /// The bytes of the control file, which the run may map and change.
    pub control: Vec<u8>,
    pub start: Start,
    pub limits: Limits,
}

/// How a run gets its process. Where a server fails it, it is started afresh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    Afresh,
    /// From a waiting copy of the program, which must have a fork server.
    Forked,
    /// The same, but in the server's own memory, which is rewound afterwards.
    Rewound,
    /// In a JVM that outlives the job. The launcher of the run's bundle starts one when it finds `MUTMAKE_WARM`.
    Warm,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub cpu: Duration,
    /// Time in which no process of the run was ready to compute.
    pub blocked: Duration,
    pub memory_bytes: u64,
    /// Refuse allocations past the limit too. Sanitizers reserve terabytes and cannot bear that.
    pub refuse_memory: bool,
    pub output_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    OutOfCpu,
    Blocked,
    Deadlocked,
    OutOfMemory,
    TooManyProcesses,
    /// The reason why the command could not be started.
    NotStarted(String),
}

impl fmt::Display for Ending {
    /// Completes a sentence about the process.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exit(status) => write!(f, "exited with status {status}"),
            Ending::Signal(libc::SIGXFSZ) => f.write_str("wrote more than the output limit"),
            Ending::Signal(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "died of {name}"),
                None => write!(f, "died of signal {signal}"),
            },
            Ending::OutOfCpu => f.write_str("ran past the time limit"),
            Ending::Blocked => f.write_str("was blocked past the time limit"),
            Ending::Deadlocked => f.write_str("deadlocked"),
            Ending::OutOfMemory => f.write_str("used more than the memory limit"),
            Ending::TooManyProcesses => f.write_str("started too many processes"),
            Ending::NotStarted(reason) => write!(f, "did not start: {reason}"),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Output {
    pub digest: Digest,
    /// Empty unless the job keeps output.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    /// As it was in the end.
    pub start: Start,
    pub ending: Ending,
    pub stdout: Output,
    pub stderr: Output,
    /// Of all that the run changed in the tree, if the job asks for it.
    pub files: Digest,
    pub control: Vec<u8>,
    pub collected: Option<Vec<u8>>,
    /// Zero unless it was started afresh.
    pub cpu: Duration,
    pub blocked: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// Relative to the subject's folder.
    Tree,
    /// An absolute path of this machine.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Depth {
    /// What the path names: nothing, a folder, or a file with its content.
    Lookup,
    /// The names in a folder.
    Listing,
    /// Everything below a folder.
    Subtree,
    /// Only whether the path names nothing, a folder or a file, and in the tree whether that is empty.
    Presence,
}

/// Something that a run opened or looked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access {
    pub place: Place,
    pub path: BString,
    pub depth: Depth,
}

impl Access {
    pub fn lookup(place: Place, path: impl Into<BString>) -> Access {
        Access { place, path: path.into(), depth: Depth::Lookup }
    }

    /// Of a path in the tree.
    pub fn presence(path: impl Into<BString>) -> Access {
        Access { place: Place::Tree, path: path.into(), depth: Depth::Presence }
    }

    /// What a run may have read when it could not be traced.
    pub fn whole_tree() -> Access {
        Access { place: Place::Tree, path: BString::default(), depth: Depth::Subtree }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub outcomes: Vec<Outcome>,
    /// Of all the runs together.
    pub accesses: Vec<Access>,
    /// False only when the trace shows that no run touched its program.
    pub used_program: bool,
    /// Whether the trace shows that the program has started a thread.
    pub has_threads: bool,
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = encode(message);
    to.write_all(&[&(body.len() as u64).to_le_bytes(), &body[..]].concat())
}

pub fn receive<T: DeserializeOwned>(mut from: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut body = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
