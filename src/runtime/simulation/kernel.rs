//! Linux's system calls, made without the C library, some of whose functions are ours.

use core::arch::asm;
use core::fmt::{self, Display, Write};

use super::super::marker::{self, Request};

pub type Arguments = [usize; 6];

/// The numbers of the calls, on x86-64 and on AArch64.
macro_rules! numbers {
    ($($name:ident $x86:literal $arm:literal,)*) => {
        $(pub const $name: usize = if cfg!(target_arch = "x86_64") { $x86 } else { $arm };)*
    };
}

#[rustfmt::skip]
pub mod number {
    numbers! {
        READ 0 63, WRITE 1 64, CLOSE 3 57, FSTAT 5 80, MMAP 9 222, SIGPROCMASK 14 135, IOCTL 16 29,
        READV 19 65, WRITEV 20 66, SCHED_YIELD 24 124, NANOSLEEP 35 101, GETPID 39 172,
        SENDFILE 40 71, CONNECT 42 203, ACCEPT 43 202, SENDTO 44 206, RECVFROM 45 207, SENDMSG 46 211,
        RECVMSG 47 212, BIND 49 200, LISTEN 50 201, GETSOCKNAME 51 204, SETSOCKOPT 54 208,
        GETSOCKOPT 55 209, WAIT4 61 260, FCNTL 72 25, FLOCK 73 32, GETTIMEOFDAY 96 169,
        SIGTIMEDWAIT 128 137, GETTID 186 178, FUTEX 202 98, SCHED_SETAFFINITY 203 122,
        SCHED_GETAFFINITY 204 123, CLOCK_GETTIME 228 113, CLOCK_NANOSLEEP 230 115, EXIT_GROUP 231 94,
        TGKILL 234 131, WAITID 247 95, OPENAT 257 56, FSTATAT 262 79, PSELECT 270 72, PPOLL 271 73,
        SPLICE 275 76, EPOLL_PWAIT 281 22, TIMERFD_CREATE 283 85, TIMERFD_SETTIME 286 86,
        TIMERFD_GETTIME 287 87, ACCEPT4 288 242, RECVMMSG 299 243, SENDMMSG 307 269, GETRANDOM 318 278,
        STATX 332 291, EPOLL_PWAIT2 441 441,
        // AArch64 has only the newer forms of these, and no call has the numbers that they get there.
        OPEN 2 9000, POLL 7 9001, EPOLL_WAIT 232 9002,
    }
}

/// The body of a naked function that aligns the stack, runs `$before` and calls `$function`.
#[cfg(target_arch = "x86_64")]
macro_rules! aligned_call {
    ($function:path $(, $before:literal)* $(,)?) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "and rsp, -16",
            $($before,)*
            "call {}",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            sym $function,
        )
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use aligned_call;

/// A call's result for each error.
pub const EINTR: isize = -4;
pub const EAGAIN: isize = -11;
pub const ECHILD: isize = -10;
pub const EINVAL: isize = -22;
pub const ETIMEDOUT: isize = -110;
pub const EINPROGRESS: isize = -115;

pub const MICROSECOND: u64 = 1_000;
pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000_000_000;

/// C's `struct timespec`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: i64,
    pub nanoseconds: i64,
}

/// C's `struct pollfd`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Awaited {
    pub file: i32,
    pub wanted: i16,
    pub found: i16,
}

pub const POLLIN: i16 = 1;
pub const POLLOUT: i16 = 4;

impl Time {
    pub fn of(nanoseconds: u64) -> Self {
        Self {
            seconds: (nanoseconds / SECOND) as i64,
            nanoseconds: (nanoseconds % SECOND) as i64,
        }
    }

    pub fn total(self) -> u64 {
        let whole = (self.seconds.max(0) as u64).saturating_mul(SECOND);
        whole.saturating_add(self.nanoseconds.max(0) as u64)
    }

    /// The nanoseconds at an address that the program has passed, unless that is null.
    pub fn at(address: usize) -> Option<u64> {
        (address != 0).then(|| read::<Self>(address).total())
    }
}

impl Awaited {
    pub fn new(file: usize, wanted: i16) -> Self {
        Self {
            file: file as i32,
            wanted,
            found: 0,
        }
    }
}

/// Makes a system call. Missing arguments are 0, and an error is its number, negated.
///
/// This and the next three are not marked unsafe, though they follow addresses: every one is either
/// that of a local of the caller's, or one that the program has passed for the kernel to follow.
#[inline(always)]
pub fn call<const N: usize>(number: usize, given: [usize; N]) -> isize {
    let [a, b, c, d, e, f]: Arguments =
        core::array::from_fn(|index| *given.get(index).unwrap_or(&0));
    let result;
    // SAFETY: see above.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c,
            in("x3") d, in("x4") e, in("x5") f, options(nostack));
    }
    result
}

pub fn read<T>(address: usize) -> T {
    // SAFETY: as in `call`.
    unsafe { core::ptr::with_exposed_provenance::<T>(address).read_unaligned() }
}

pub fn write<T>(address: usize, value: T) {
    // SAFETY: as in `call`.
    unsafe { core::ptr::with_exposed_provenance_mut::<T>(address).write_unaligned(value) }
}

pub fn items<'a, T>(address: usize, count: usize) -> &'a mut [T] {
    match count {
        0 => &mut [],
        // SAFETY: as in `call`.
        _ => unsafe {
            core::slice::from_raw_parts_mut(core::ptr::with_exposed_provenance_mut(address), count)
        },
    }
}

/// The address of something for the kernel to read.
pub fn of<T: ?Sized>(value: &T) -> usize {
    core::ptr::from_ref(value).expose_provenance()
}

/// The address of something for the kernel to write.
pub fn into<T: ?Sized>(value: &mut T) -> usize {
    core::ptr::from_mut(value).expose_provenance()
}

/// Makes calls that the `io` family must not count. It never counts those that wait or map memory.
pub fn uncounted<T>(calls: impl FnOnce() -> T) -> T {
    marker::mark(Request::LeaveOut);
    let result = calls();
    marker::mark(Request::CountAgain);
    result
}

/// Has the `io` family count a call that the program made, and that was not passed on as it was.
pub fn count_as(number: usize, result: isize) -> isize {
    marker::count_as(number, result);
    result
}

/// What tells this thread from the others: the address of its own storage.
#[inline(always)]
pub fn this_thread() -> usize {
    let address;
    // SAFETY: each reads a word that the C library has set up before any constructor runs.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) address, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) address, options(nostack, nomem, preserves_flags));
    }
    address
}

/// Waits really, for at most `nanoseconds`, until one of `files` is ready. Returns whether one is.
pub fn poll(files: &mut [Awaited], nanoseconds: u64) -> bool {
    let mut time = Time::of(nanoseconds);
    call(number::PPOLL, [into(files), files.len(), into(&mut time)]) > 0
}

pub fn real_time(clock: usize) -> u64 {
    let mut time = Time::default();
    call(number::CLOCK_GETTIME, [clock, into(&mut time)]);
    time.total()
}

/// The kind of an open file, as in `st_mode`, and the device that it stands for.
pub fn kind_of(file: usize) -> (u32, u64) {
    let (mode, device) = if cfg!(target_arch = "x86_64") {
        (3, 5)
    } else {
        (2, 4)
    };
    let mut status = [0_u64; 18];
    uncounted(|| call(number::FSTAT, [file, into(&mut status)]));
    (status[mode] as u32 & 0o170_000, status[device])
}

pub const FIFO: u32 = 0o010_000;
pub const REGULAR: u32 = 0o100_000;
pub const SOCKET: u32 = 0o140_000;

/// Has `handler` called for a signal, with C's flags for that.
pub fn handle(signal: usize, handler: extern "C" fn(i32, usize, usize), flags: usize) {
    const SA_SIGINFO: usize = 4;
    unsafe extern "C" {
        fn check_perf_simulated_sigaction(signal: usize, new: usize, old: usize) -> i32;
    }
    // C's `struct sigaction` has the handler, a mask of 128 bytes and the flags.
    let mut action = [0; 19];
    (action[0], action[17]) = (handler as usize, SA_SIGINFO | flags);
    // SAFETY: the handler has the type that the flags say.
    unsafe { check_perf_simulated_sigaction(signal, of(&action), 0) };
}

/// Writes a line to standard error. `format!` would bring in code that unwinds.
pub fn say(line: &dyn Display) {
    struct Errors;
    impl Write for Errors {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            call(number::WRITE, [2, of(text), text.len()]);
            Ok(())
        }
    }
    writeln!(Errors, "{line}").ok();
}

/// Ends the process, as one that could not be counted.
pub fn give_up(cause: &str) -> ! {
    say(&cause);
    loop {
        call(number::EXIT_GROUP, [2]);
    }
}

/// The same, for a scenario that may run outside the simulation.
pub fn refuse(cause: impl Display) -> ! {
    say(&cause);
    give_up(
        "To run it outside the simulation, call `s.unsimulated()` at its start, \
         or set `simulate = false` under its [scenario.\"…\"] in check-perf.toml.",
    )
}
