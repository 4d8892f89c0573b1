//! Which of Linux's system calls are I/O, and of what kind.

use std::ffi::c_long;

use libc::*;

/// How the `io` family counts a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Read,
    Write,
    /// Moves bytes from one file to another, so it is both a read and a write.
    Transfer,
    /// Reads several messages. Its result is their number, and each has its length beside it.
    ReadMessages,
    WriteMessages,
    /// Starts a thread or a process. Its flags tell which.
    Clone,
    /// The same, with the flags in a structure.
    Clone3,
    Fork,
    Other,
}

const READS: &[c_long] = &[
    SYS_read,
    SYS_readv,
    SYS_pread64,
    SYS_preadv,
    SYS_preadv2,
    SYS_recvfrom,
    SYS_recvmsg,
];
const WRITES: &[c_long] = &[
    SYS_write,
    SYS_writev,
    SYS_pwrite64,
    SYS_pwritev,
    SYS_pwritev2,
    SYS_sendto,
    SYS_sendmsg,
    SYS_vmsplice,
];
const TRANSFERS: &[c_long] = &[SENDFILE, SYS_splice, SYS_tee, SYS_copy_file_range];

#[rustfmt::skip]
const OTHERS: &[c_long] = &[
    // Descriptors.
    SYS_openat, SYS_openat2, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_memfd_create,
    SYS_fcntl, SYS_flock, SYS_ioctl, SYS_lseek,
    // What a file is.
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_readlinkat, SYS_getdents64, SYS_getcwd, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_flistxattr, SYS_inotify_add_watch, SYS_inotify_rm_watch,
    // Changes that write no content.
    SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, RENAMEAT, SYS_renameat2, SYS_linkat,
    SYS_symlinkat, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_truncate,
    SYS_ftruncate, SYS_fallocate, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
    SYS_lremovexattr, SYS_fremovexattr,
    // The disk and its cache.
    SYS_fsync, SYS_fdatasync, SYS_sync, SYS_syncfs, SYNC_FILE_RANGE, SYS_msync, FADVISE64, SYS_readahead,
    // Sockets.
    SYS_socket, SYS_socketpair, SYS_bind, SYS_listen, SYS_accept, SYS_accept4, SYS_connect, SYS_shutdown,
    SYS_getsockopt, SYS_setsockopt, SYS_getsockname, SYS_getpeername,
    // Queues, of which only the hand-over is seen.
    SYS_io_uring_enter, SYS_io_submit,
];

/// The calls that newer processors have only in their `…at` forms.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER_OTHERS: &[c_long] = &[
    SYS_open, SYS_creat, SYS_dup2, SYS_pipe, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents,
    SYS_mkdir, SYS_mknod, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link, SYS_symlink, SYS_chmod, SYS_chown,
    SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
];
#[cfg(target_arch = "x86_64")]
const FORKS: &[c_long] = &[SYS_fork, SYS_vfork];
#[cfg(not(target_arch = "x86_64"))]
use {NONE as FORKS, NONE as OLDER_OTHERS};
#[cfg(not(target_arch = "x86_64"))]
const NONE: &[c_long] = &[];

// The `libc` crate does not name these four for every C library on AArch64.
const IS_X86: bool = cfg!(target_arch = "x86_64");
const SENDFILE: c_long = if IS_X86 { 40 } else { 71 };
const RENAMEAT: c_long = if IS_X86 { 264 } else { 38 };
const SYNC_FILE_RANGE: c_long = if IS_X86 { 277 } else { 84 };
const FADVISE64: c_long = if IS_X86 { 221 } else { 223 };

/// `None` is a call that is not counted: memory, futexes, clocks and waiting, above all, which the
/// allocator and the scheduler decide.
pub fn classify(number: c_long) -> Option<Class> {
    let classes: [(&[c_long], Class); 10] = [
        (READS, Class::Read),
        (WRITES, Class::Write),
        (TRANSFERS, Class::Transfer),
        (&[SYS_recvmmsg], Class::ReadMessages),
        (&[SYS_sendmmsg], Class::WriteMessages),
        (&[SYS_clone], Class::Clone),
        (&[SYS_clone3], Class::Clone3),
        (FORKS, Class::Fork),
        (OTHERS, Class::Other),
        (OLDER_OTHERS, Class::Other),
    ];
    let found = classes
        .iter()
        .find(|(numbers, _)| numbers.contains(&number));
    found.map(|(_, class)| *class)
}
