//! Starts the simulation before `main`, and answers the program's side.

use core::ffi::{CStr, c_char};
use core::sync::atomic::Ordering::Relaxed;

use super::super::terms::{FIRST_PROCESS, Hooks, VARIABLE, level, request};
#[cfg(target_arch = "aarch64")]
use super::aarch64::pin;
use super::calls::{self, HAS_FIXED_HASHES};
use super::kernel::{self, MICROSECOND};
use super::random::Seeds;
use super::world::{SHOWN, SLEPT, Turn};
#[cfg(target_arch = "x86_64")]
use super::x86_64::pin;
use super::{clock, file_times, heap, processes, threads, turns};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    safe fn getauxval(kind: usize) -> usize;
}

/// It runs before the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00098")]
static CONSTRUCTOR: extern "C" fn() = start_if_asked;

extern "C" fn start_if_asked() {
    // SAFETY: no other thread changes the environment yet, and a value is a string.
    let value = unsafe {
        getenv(VARIABLE.as_ptr())
            .as_ref()
            .map(|value| CStr::from_ptr(value))
    };
    if let Some([digit @ b'0'..=b'3', process @ ..]) = value.map(CStr::to_bytes)
        && process.len() == FIRST_PROCESS.len()
        && let Some(number) = str::from_utf8(process)
            .ok()
            .and_then(|text| u32::from_str_radix(text, 16).ok())
    {
        start(digit - b'0', number, kernel::of(process));
    }
}

/// `next_child` is where the environment has the number of the `process`, or 0.
fn start(level: u8, process: u32, next_child: usize) {
    /// The kernel puts these bytes at the top of the first thread's stack.
    const AT_RANDOM: usize = 25;
    HAS_FIXED_HASHES.store(true, Relaxed);
    if level != level::OFF
        && let Some(mut turn) = Turn::first()
    {
        pin(level);
        (turn.level, turn.next_child) = (level, next_child);
        turn.seeds = Seeds::new(process, 0);
        file_times::begin_stretch(&mut turn);
        turn.own().introduce(getauxval(AT_RANDOM));
        turn.show_runner();
        SHOWN.has_peer.store(process != 0, Relaxed);
        processes::number_next(&mut turn);
        threads::follow_forks();
        threads::keep_std_from_sorting();
    }
}

#[unsafe(no_mangle)]
extern "C" fn check_perf_simulation(request: usize, first: usize, second: usize) -> usize {
    match request {
        request::OWNS => return heap::owns(first).into(),
        request::START => start(first as u8, second as u32, 0),
        request::RESUME => drop(Turn::resume().map(|mut turn| turn.show_runner())),
        _ => return Turn::take().map_or(0, |turn| answer(turn, request, first, second)),
    }
    0
}

#[inline(always)]
fn answer(mut turn: Turn, request: usize, first: usize, second: usize) -> usize {
    match request {
        request::ALLOCATE => return heap::allocate(first, second == 1),
        request::FREE => heap::free(first),
        request::LEVEL => return turn.level.into(),
        request::OWN_THREADS => return turn.has_watchdog.into(),
        request::HOOKS => {
            // SAFETY: they live for good.
            turn.hooks = unsafe { core::ptr::with_exposed_provenance::<Hooks>(first).as_ref() }
        }
        request::BEGIN => {
            move_on(&mut turn);
            clock::round_up(&mut turn);
            file_times::begin_stretch(&mut turn);
        }
        request::SETTLE => {
            turns::settle(&mut turn);
            processes::let_rest(&mut turn);
        }
        request::OPEN => {
            move_on(&mut turn);
            (turn.opener, turn.counts, turn.traced_sleep) = (Some(turn.current), [0; 3], 0);
        }
        request::CLOSE => {
            turn.opener = None;
            turn.counts[SLEPT] /= MICROSECOND;
            kernel::write(first, turn.counts);
        }
        request::LEAVE_OUT if first == 1 => turn.own().left_out += 1,
        request::LEAVE_OUT => turn.own().left_out -= 1,
        request::PAUSE => turn.pause(),
        _ => return 0,
    }
    1
}

fn move_on(turn: &mut Turn) {
    heap::move_on();
    turn.seeds.move_on();
    turn.passes = 0;
    processes::number_next(turn);
}

/// A patched hasher passes each address that it would mix in. In the simulation it gets 0 or, if
/// it wants one that `is_new`, the next of a fixed stream.
#[unsafe(no_mangle)]
extern "C" fn check_perf_address(address: u64, is_new: bool) -> u64 {
    // parking_lot must get the same answer on every thread, and in a handler.
    match is_new {
        true => Turn::take().map_or(address, |mut turn| turn.seeds.addresses.word()),
        false if Turn::has_begun() => 0,
        false => address,
    }
}

/// What a patched rustix calls in place of the instruction, with the registers set up for that.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn check_perf_syscall() {
    #[cfg(target_arch = "x86_64")]
    kernel::aligned_call! {
        calls::system_call,
        "push r9", "push r8", "push r10", "push rdx", "push rsi", "push rdi",
        "mov rdi, rax",
        "mov rsi, rsp",
    }
    #[cfg(target_arch = "aarch64")]
    core::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-64]!",
        ".cfi_def_cfa_offset 64",
        ".cfi_offset x29, -64",
        ".cfi_offset x30, -56",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]", "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]",
        "mov x0, x8",
        "add x1, sp, #16",
        "bl {}",
        "ldp x29, x30, [sp], #64",
        ".cfi_def_cfa_offset 0",
        "ret",
        ".cfi_endproc",
        sym calls::system_call,
    );
}
