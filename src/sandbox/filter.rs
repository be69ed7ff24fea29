//! The seccomp filter: which system calls are refused, and which are shown to the tracer.

use super::protocol::Sockets;
use libc::{c_long, sock_filter};

#[cfg(target_arch = "x86_64")]
pub const NATIVE_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
pub const NATIVE_ARCH: u32 = 0xc000_00b7;

/// What a call does with the path that it names.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Look,
    Execute,
    /// Looks or writes, by the flags in this argument.
    Open(usize),
    List,
    Write,
    /// Changes mode, owner, times or size, which Landlock does not govern.
    Alter,
    /// Gives the path's content a new name, under which the trace would not know it.
    Move,
    /// Makes a symbolic link, through which anything may be read.
    Alias,
}

/// A path among a call's arguments: the indexes of its folder's descriptor and of its text.
pub struct PathArgument {
    pub call: c_long,
    pub folder: Option<usize>,
    pub text: Option<usize>,
    pub effect: Effect,
}

const fn at(call: c_long, folder: usize, effect: Effect) -> PathArgument {
    PathArgument { call, folder: Some(folder), text: Some(folder + 1), effect }
}

const fn path(call: c_long, text: usize, effect: Effect) -> PathArgument {
    PathArgument { call, folder: None, text: Some(text), effect }
}

const fn descriptor(call: c_long, effect: Effect) -> PathArgument {
    PathArgument { call, folder: Some(0), text: None, effect }
}

// Calls too new for the `libc` crate, with one number on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;

use Effect::*;

const COMMON_CALLS: &[PathArgument] = &[
    at(libc::SYS_openat, 0, Open(2)),
    at(libc::SYS_newfstatat, 0, Look),
    at(libc::SYS_statx, 0, Look),
    at(libc::SYS_openat2, 0, Write),
    at(libc::SYS_faccessat, 0, Look),
    at(libc::SYS_faccessat2, 0, Look),
    at(libc::SYS_readlinkat, 0, Look),
    path(libc::SYS_chdir, 0, Look),
    path(libc::SYS_statfs, 0, Look),
    path(libc::SYS_getxattr, 0, Look),
    path(libc::SYS_lgetxattr, 0, Look),
    path(libc::SYS_execve, 0, Execute),
    at(libc::SYS_execveat, 0, Execute),
    descriptor(libc::SYS_getdents64, List),
    at(libc::SYS_mkdirat, 0, Write),
    at(libc::SYS_mknodat, 0, Write),
    at(libc::SYS_unlinkat, 0, Move),
    at(libc::SYS_renameat, 0, Move),
    at(libc::SYS_renameat, 2, Move),
    at(libc::SYS_renameat2, 0, Move),
    at(libc::SYS_renameat2, 2, Move),
    at(libc::SYS_linkat, 0, Move),
    at(libc::SYS_linkat, 2, Write),
    at(libc::SYS_symlinkat, 1, Alias),
    path(libc::SYS_truncate, 0, Alter),
    at(libc::SYS_fchmodat, 0, Alter),
    at(SYS_FCHMODAT2, 0, Alter),
    at(libc::SYS_fchownat, 0, Alter),
    at(libc::SYS_utimensat, 0, Alter),
    at(SYS_SETXATTRAT, 0, Alter),
    at(SYS_REMOVEXATTRAT, 0, Alter),
    path(libc::SYS_setxattr, 0, Alter),
    path(libc::SYS_lsetxattr, 0, Alter),
    path(libc::SYS_removexattr, 0, Alter),
    path(libc::SYS_lremovexattr, 0, Alter),
    descriptor(libc::SYS_fchmod, Alter),
    descriptor(libc::SYS_fchown, Alter),
    descriptor(libc::SYS_fsetxattr, Alter),
    descriptor(libc::SYS_fremovexattr, Alter),
    // A socket may be bound to a new file.
    descriptor(libc::SYS_bind, Write),
];

#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[PathArgument] = &[
    path(libc::SYS_open, 0, Open(1)),
    path(libc::SYS_creat, 0, Write),
    path(libc::SYS_stat, 0, Look),
    path(libc::SYS_lstat, 0, Look),
    path(libc::SYS_access, 0, Look),
    path(libc::SYS_readlink, 0, Look),
    descriptor(libc::SYS_getdents, List),
    path(libc::SYS_mkdir, 0, Write),
    path(libc::SYS_mknod, 0, Write),
    path(libc::SYS_unlink, 0, Write),
    path(libc::SYS_rmdir, 0, Move),
    path(libc::SYS_rename, 0, Move),
    path(libc::SYS_rename, 1, Move),
    path(libc::SYS_link, 0, Move),
    path(libc::SYS_link, 1, Write),
    path(libc::SYS_symlink, 1, Alias),
    path(libc::SYS_chmod, 0, Alter),
    path(libc::SYS_chown, 0, Alter),
    path(libc::SYS_lchown, 0, Alter),
    path(libc::SYS_utime, 0, Alter),
    path(libc::SYS_utimes, 0, Alter),
    at(libc::SYS_futimesat, 0, Alter),
];
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[PathArgument] = &[];

pub fn path_arguments() -> impl Iterator<Item = &'static PathArgument> {
    COMMON_CALLS.iter().chain(OLD_CALLS)
}

const LOAD: u32 = libc::BPF_LD | libc::BPF_W | libc::BPF_ABS;
const EQUALS: u32 = libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K;
const HAS_BITS: u32 = libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K;
const RETURN: u32 = libc::BPF_RET | libc::BPF_K;
const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;

fn op(code: u32, k: u32) -> sock_filter {
    skip_unless(code, k, 0)
}

fn skip_unless(test: u32, k: u32, skipped: u8) -> sock_filter {
    sock_filter { code: test as u16, jt: 0, jf: skipped, k }
}

pub fn program(sockets: Sockets, tracing: bool) -> Vec<sock_filter> {
    let show = if tracing { libc::SECCOMP_RET_USER_NOTIF } else { ALLOW };
    let refuse = |errno: i32| libc::SECCOMP_RET_ERRNO | errno as u32;
    let always = |call: c_long, action| [skip_unless(EQUALS, call as u32, 1), op(RETURN, action)];
    let by_argument = |call: c_long, argument: u32, test, k: i32, then, otherwise| {
        [
            skip_unless(EQUALS, call as u32, 4),
            op(LOAD, 16 + 8 * argument),
            skip_unless(test, k as u32, 1),
            op(RETURN, then),
            op(RETURN, otherwise),
        ]
    };
    let foreign = sock_filter { jt: 1, ..op(EQUALS, NATIVE_ARCH) };
    let mut program = vec![op(LOAD, 4), foreign, op(RETURN, show), op(LOAD, 0)];
    // With these flags the calls are `fstat`, of a file that the trace has seen opened.
    program.extend(by_argument(libc::SYS_newfstatat, 3, HAS_BITS, libc::AT_EMPTY_PATH, ALLOW, show));
    program.extend(by_argument(libc::SYS_statx, 2, HAS_BITS, libc::AT_EMPTY_PATH, ALLOW, show));
    program.extend(by_argument(libc::SYS_rt_sigaction, 0, EQUALS, libc::SIGCHLD, show, ALLOW));
    program.extend(by_argument(libc::SYS_getrandom, 2, EQUALS, libc::GRND_NONBLOCK as i32, show, ALLOW));
    program.extend(by_argument(libc::SYS_clone, 0, HAS_BITS, libc::CLONE_THREAD, show, ALLOW));
    program.extend(always(libc::SYS_clone3, show));
    // A ring opens files and sockets behind the filter's back.
    program.extend(always(libc::SYS_io_uring_setup, refuse(libc::ENOSYS)));
    match sockets {
        Sockets::None => program.extend(always(libc::SYS_socket, refuse(libc::EACCES))),
        Sockets::Local => {
            program.extend(by_argument(libc::SYS_socket, 0, EQUALS, libc::AF_UNIX, ALLOW, refuse(libc::EACCES)))
        }
        Sockets::All => {}
    }
    program.extend(path_arguments().flat_map(|argument| always(argument.call, show)));
    program.push(op(RETURN, ALLOW));
    program
}
