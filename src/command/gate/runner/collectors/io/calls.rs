//! How the `io` family counts each of Linux's system calls.
//!
//! Every call counts unless it is listed here as one that the program does not choose to make. So a
//! call that a later kernel adds is counted too.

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
const NOT_CHOSEN: &[c_long] = &[
    // Memory, which the allocator and the stacks of threads ask for.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, MAP_SHADOW_STACK,
    // Waiting and waking, which the scheduler decides.
    SYS_futex, FUTEX_WAITV, FUTEX_WAKE, FUTEX_WAIT, FUTEX_REQUEUE, SYS_sched_yield, SYS_membarrier,
    SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_io_getevents, IO_PGETEVENTS, SYS_wait4, SYS_waitid, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_rt_sigreturn, SYS_restart_syscall,
    // What some machines answer without a call.
    SYS_gettimeofday, SYS_clock_getres, SYS_getcpu,
    // The start and the end of a thread.
    SYS_rseq, SYS_set_robust_list, SYS_rt_sigprocmask, SYS_sigaltstack, SYS_sched_getaffinity, SYS_gettid,
];

/// The same, for the calls that newer processors have only in other forms.
#[cfg(target_arch = "x86_64")]
const OLDER_NOT_CHOSEN: &[c_long] = &[SYS_poll, SYS_select, SYS_epoll_wait, SYS_pause, SYS_time];
#[cfg(target_arch = "x86_64")]
const FORKS: &[c_long] = &[SYS_fork, SYS_vfork];
#[cfg(not(target_arch = "x86_64"))]
use {NONE as FORKS, NONE as OLDER_NOT_CHOSEN};
#[cfg(not(target_arch = "x86_64"))]
const NONE: &[c_long] = &[];

// The `libc` crate does not name these for every C library and processor.
const IS_X86: bool = cfg!(target_arch = "x86_64");
const SENDFILE: c_long = if IS_X86 { 40 } else { 71 };
const IO_PGETEVENTS: c_long = if IS_X86 { 333 } else { 292 };
const FUTEX_WAITV: c_long = 449;
const MAP_SHADOW_STACK: c_long = 453;
const FUTEX_WAKE: c_long = 454;
const FUTEX_WAIT: c_long = 455;
const FUTEX_REQUEUE: c_long = 456;
const MAP_DROPPABLE: c_int = 8;

/// `None` is a call that is not counted.
pub fn classify(number: c_long, arguments: [u64; 6]) -> Option<Class> {
    let classes: [(&[c_long], Class); 8] = [
        (READS, Class::Read),
        (WRITES, Class::Write),
        (TRANSFERS, Class::Transfer),
        (&[SYS_recvmmsg], Class::ReadMessages),
        (&[SYS_sendmmsg], Class::WriteMessages),
        (&[SYS_clone], Class::Clone),
        (&[SYS_clone3], Class::Clone3),
        (FORKS, Class::Fork),
    ];
    let found = classes
        .iter()
        .find(|(numbers, _)| numbers.contains(&number));
    match found {
        Some((_, class)) => Some(*class),
        None => is_chosen(number, arguments).then_some(Class::Other),
    }
}

#[allow(non_upper_case_globals)]
fn is_chosen(number: c_long, arguments: [u64; 6]) -> bool {
    let [first, second, third, fourth, ..] = arguments.map(|word| word as c_int);
    match number {
        SYS_mmap => fourth & MAP_ANONYMOUS == 0,
        // std asks for its hash seeds, and crates ask for nothing to learn whether the call exists.
        SYS_getrandom => second != 0 && (second, third as c_uint) != (16, GRND_INSECURE),
        // A new thread gets its name, and an allocator names its memory.
        SYS_prctl => ![PR_SET_NAME, PR_SET_VMA].contains(&first),
        // The C library takes these signals for itself as it starts its first thread.
        SYS_rt_sigaction => !(32..=33).contains(&first),
        // The clocks of processor time take a call on every machine.
        SYS_clock_gettime => {
            first < 0 || [CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID].contains(&first)
        }
        _ => !NOT_CHOSEN.contains(&number) && !OLDER_NOT_CHOSEN.contains(&number),
    }
}

/// Whether a call asks for the memory in which glibc, from 2.41 and on Linux 6.11, makes random
/// numbers by itself. It would then ask the kernel only now and then, by the clock. If it is
/// refused, as an older kernel does, it makes one call for each request, on every machine.
pub fn is_refused(number: c_long, arguments: [u64; 6]) -> bool {
    number == SYS_mmap && arguments[3] as c_int & MAP_TYPE == MAP_DROPPABLE
}
