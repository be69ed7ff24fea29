//! System calls that no safe library offers. All of the sandbox's `unsafe` is here.
#![allow(unsafe_code)]

use rustix::process::Pid;
use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}

/// Undoes what our own caller may have left us: ignored or blocked signals and open descriptors.
pub fn forget_inheritance() {
    // SAFETY: called first in a warden, which owns no descriptor above 2 and has no handlers yet.
    unsafe {
        for signal in (1..libc::SIGRTMIN()).filter(|&signal| signal != libc::SIGPIPE) {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
    }
}

/// Programs started from now on get the same addresses in every run.
pub fn fix_addresses() {
    // SAFETY: takes no pointers.
    unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong) };
}

pub fn unshare_namespaces() -> io::Result<()> {
    let kinds = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    // SAFETY: takes no pointers, and leaves the descriptor table alone.
    checked(unsafe { libc::unshare(kinds) }).map(drop)
}

/// Returns the child's id in the parent. The process must have one thread.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a warden forks before it starts any thread.
    checked(unsafe { libc::fork() }).map(|pid| Pid::from_raw(pid as i32))
}

pub fn make_mounts_read_only(below: &CStr) -> io::Result<()> {
    let attributes = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let size = size_of_val(&attributes);
    // SAFETY: the path and the attributes outlive the call.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, below.as_ptr(), libc::AT_RECURSIVE, &attributes, size)
    };
    checked(result).map(drop)
}

/// Kills every other process of our PID namespace at once, if we are its first.
pub fn kill_namespace() {
    if rustix::process::getpid().is_init() {
        // SAFETY: takes no pointers.
        unsafe { libc::kill(-1, libc::SIGKILL) };
    }
}

/// Waits for a child, and returns its raw status and the CPU time of it and its children.
pub fn wait_with_usage(child: Pid) -> io::Result<(i32, Duration)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        checked(libc::wait4(child.as_raw_pid(), &mut status, 0, &mut usage))?;
        usage
    };
    let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
    Ok((status, time(usage.ru_utime) + time(usage.ru_stime)))
}

/// Runs `prepare` in the child between `fork` and `exec`. It must neither allocate nor lock.
pub fn before_exec(command: &mut Command, prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static) {
    // SAFETY: the one caller's closure only makes system calls.
    unsafe { command.pre_exec(prepare) };
}

/// Passes a descriptor on to the next program under a number that it knows.
pub fn hand_down(fd: &OwnedFd, number: RawFd) -> io::Result<()> {
    // SAFETY: called just before `exec`, so no owner of `number` runs again.
    checked(unsafe { libc::dup2(fd.as_raw_fd(), number) }).map(drop)
}

pub fn enforce_landlock(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: takes no pointers.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }).map(drop)
}

/// Filters the calls of this thread and all that it starts. Returns the listener, if `flags` ask for one.
pub fn install_filter(program: &[libc::sock_filter], flags: libc::c_ulong) -> io::Result<Option<OwnedFd>> {
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads the program, and a listener is a new descriptor that we own.
    unsafe {
        let fd = checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))?;
        Ok((flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0).then(|| OwnedFd::from_raw_fd(fd as RawFd)))
    }
}

/// Asks that caller and listener take turns on one CPU. Older kernels decline, at a cost in speed only.
pub fn prefer_synchronous_wakeups(listener: BorrowedFd) {
    // SAFETY: the argument is a flag, not a pointer.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, 1) };
}

pub fn next_call(listener: BorrowedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: the kernel fills a zeroed struct of the size that the request names.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call))?;
        Ok(call)
    }
}

/// The caller may have died meanwhile, which is no error.
pub fn answer_call(listener: BorrowedFd, answer: &libc::seccomp_notif_resp) {
    // SAFETY: the kernel only reads the answer.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, answer) };
}

fn span(address: u64, length: usize) -> libc::iovec {
    libc::iovec { iov_base: address as *mut libc::c_void, iov_len: length }
}

/// Puts a file among the descriptors of a waiting call's process, and returns its number there.
pub fn lend_file(listener: BorrowedFd, call: u64, file: &impl AsRawFd, flags: i32) -> io::Result<i32> {
    let (srcfd, newfd_flags) = (file.as_raw_fd() as u32, flags as u32);
    let request = libc::seccomp_notif_addfd { id: call, flags: 0, srcfd, newfd: 0, newfd_flags };
    // SAFETY: the request is of the type that this ioctl reads.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) })
        .map(|number| number as i32)
}

pub fn read_memory(pid: u32, address: u64, into: &mut [u8]) -> io::Result<()> {
    let (here, there) = (span(into.as_mut_ptr() as u64, into.len()), span(address, into.len()));
    // SAFETY: the kernel writes within `into`, and checks the other process's range itself.
    checked(unsafe { libc::process_vm_readv(pid as i32, &here, 1, &there, 1, 0) } as i64).map(drop)
}

pub fn write_memory(pid: u32, address: u64, bytes: &[u8]) -> io::Result<()> {
    let (here, there) = (span(bytes.as_ptr() as u64, bytes.len()), span(address, bytes.len()));
    // SAFETY: the kernel only reads our memory; `pid` is a traced process, never ourselves.
    checked(unsafe { libc::process_vm_writev(pid as i32, &here, 1, &there, 1, 0) } as i64).map(drop)
}

/// Matches one file name as a shell does. Glob libraries lack its classes and its rule for dots.
pub fn shell_pattern_matches(pattern: &[u8], name: &[u8]) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both strings end in NUL and outlive the call.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), libc::FNM_PERIOD) == 0 }
}
