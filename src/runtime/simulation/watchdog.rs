//! A thread outside the simulation, which notices when the one that has the turn will never pass it on.
//!
//! A long computation must not be taken for that. So a running thread is sampled by a signal, and
//! counts as spinning only if its registers and its whole stack keep returning to the same values,
//! or if it is mostly at the instruction that says so.

use core::fmt::Write;
use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use super::kernel::{self, MILLISECOND, number};
use super::world::{SHOWN, Turn};
use super::{processes, stuck};

/// SIGSTKFLT, which Linux never sends.
const SIGNAL: usize = 16;
const PERIOD: u64 = 25 * MILLISECOND;
/// How many periods a thread has the turn before it is watched, is sampled for one verdict, and
/// may sleep in the kernel.
const UNWATCHED: usize = 20;
const SAMPLES: usize = 60;
const ASLEEP: usize = 120;
const LARGEST_STACK: usize = 1 << 20;

/// The latest sample: 0 if there is none, [`AT_PAUSE`], or a hash of the thread's state.
static SAMPLE: AtomicU64 = AtomicU64::new(0);
const AT_PAUSE: u64 = 1;
/// If it is not 0, the handler reports the cause before this place in [`CAUSES`].
static VERDICT: AtomicU8 = AtomicU8::new(0);
const CAUSES: [&str; 2] = [stuck::SPINS, stuck::HELD];

pub extern "C" fn run(_: usize) -> usize {
    /// Signals 32 to 34, which every thread must answer, as for `setuid`.
    const OF_THE_C_LIBRARY: u64 = 0b111 << 31;
    const SIG_SETMASK: usize = 2;
    kernel::call(
        number::SIGPROCMASK,
        [SIG_SETMASK, kernel::of(&!OF_THE_C_LIBRARY), 0, 8],
    );
    kernel::uncounted(|| {
        loop {
            let switches = SHOWN.switches.load(Relaxed);
            kernel::poll(&mut [], UNWATCHED as u64 * PERIOD);
            let runner = || {
                let is_holding =
                    SHOWN.switches.load(Relaxed) == switches && SHOWN.threads.load(Relaxed) > 1;
                Some(SHOWN.runner.load(Relaxed) as usize).filter(|task| is_holding && *task != 0)
            };
            if let Some((cause, task)) = watch(runner).zip(runner()) {
                VERDICT.store(cause + 1, Relaxed);
                signal(task);
                // The thread may have blocked the signal. If not, it has begun its report by then.
                kernel::poll(&mut [], 40 * PERIOD);
                if VERDICT.load(Relaxed) != 0 {
                    kernel::refuse(CAUSES[usize::from(cause)]);
                }
                return 0;
            }
        }
    })
}

/// Watches the `runner` until the turn passes, or else returns the place of a cause.
fn watch(runner: impl Fn() -> Option<usize>) -> Option<u8> {
    let (mut samples, mut taken, mut asleep) = ([0; SAMPLES], 0, 0);
    SAMPLE.store(0, Relaxed);
    loop {
        let task = runner()?;
        match state_of(task) {
            b'S' => asleep += 1,
            state => {
                asleep = 0;
                if state == b'R' {
                    signal(task);
                }
            }
        }
        kernel::poll(&mut [], PERIOD);
        if let sample @ 1.. = SAMPLE.swap(0, Relaxed) {
            samples[taken % SAMPLES] = sample;
            taken += 1;
        }
        if taken >= SAMPLES && is_spinning(&samples) {
            return Some(0);
        }
        if asleep >= ASLEEP && !SHOWN.has_peer.load(Relaxed) && !processes::exist() {
            return Some(1);
        }
    }
}

fn is_spinning(samples: &[u64]) -> bool {
    let repeats = (0..samples.len()).filter(|&index| samples[..index].contains(&samples[index]));
    let pauses = samples.iter().filter(|sample| **sample == AT_PAUSE);
    3 * repeats.count() > samples.len() || 5 * pauses.count() > samples.len()
}

/// The letter that the kernel has for a thread's state. The watchdog may not allocate.
fn state_of(task: usize) -> u8 {
    struct Text([u8; 64], usize);
    impl Write for Text {
        fn write_str(&mut self, more: &str) -> core::fmt::Result {
            self.0[self.1..][..more.len()].copy_from_slice(more.as_bytes());
            self.1 += more.len();
            Ok(())
        }
    }
    const O_CLOEXEC: usize = 0o2_000_000;

    let (mut path, mut status) = (Text([0; 64], 0), [0_u8; 64]);
    write!(path, "/proc/self/task/{task}/stat").ok();
    let file = kernel::call(number::OPENAT, [0, kernel::of(&path.0), O_CLOEXEC]) as usize;
    kernel::call(
        number::READ,
        [file, kernel::into(&mut status), status.len()],
    );
    kernel::call(number::CLOSE, [file]);
    let name_end = status.iter().rposition(|byte| *byte == b')');
    name_end
        .and_then(|end| status.get(end + 2).copied())
        .unwrap_or(0)
}

fn signal(task: usize) {
    const SA_RESTART: usize = 0x1000_0000;
    kernel::handle(SIGNAL, on_signal_aligned, SA_RESTART);
    let process = kernel::call(number::GETPID, []) as usize;
    kernel::call(number::TGKILL, [process, task, SIGNAL]);
}

/// qemu 7 enters a handler on x86-64 with a stack that is not aligned, and SSE code faults there.
#[unsafe(naked)]
extern "C" fn on_signal_aligned(_: i32, _: usize, _: usize) {
    #[cfg(target_arch = "x86_64")]
    kernel::aligned_call!(on_signal);
    #[cfg(target_arch = "aarch64")]
    core::arch::naked_asm!("b {}", sym on_signal);
}

extern "C" fn on_signal(_: i32, _: usize, context: usize) {
    if let verdict @ 1.. = VERDICT.swap(0, Relaxed) {
        // SAFETY: this thread has the turn, and is either in the program's code or in a system call.
        let turn = unsafe { Turn::seize() };
        stuck::report(&turn, CAUSES[usize::from(verdict - 1)]);
    }
    if let Some(mut turn) = Turn::take() {
        let mut steps = [0; 2];
        turn.hooks.inspect(|hooks| (hooks.steps)(&mut steps));
        let top = turn.own().stack_top.load(Relaxed);
        SAMPLE.store(sample(context, top, steps).unwrap_or(0), Relaxed);
    }
}

/// Hashes the state in a signal's `context`, and the stack up to `top`. Copies of the counters of
/// `steps` are left out, since those rise in a spin too.
fn sample(context: usize, top: usize, steps: [u64; 2]) -> Option<u64> {
    const X86_PAUSE: [u8; 2] = [0xf3, 0x90];
    const ARM_ISB: u32 = 0xd503_3fdf;
    let words = |address: usize, count: usize| kernel::items::<u64>(address, count).iter().copied();
    let (general, count, vectors) = match cfg!(target_arch = "x86_64") {
        true => (
            context + 40,
            17,
            words(kernel::read::<usize>(context + 224) + 160, 32),
        ),
        false => (context + 184, 33, words(context + 480, 64)),
    };
    // Both keep the stack's pointer and the instruction's last.
    let [stack, next] = kernel::read::<[usize; 2]>(general + 8 * (count - 2));
    let is_at_pause = match cfg!(target_arch = "x86_64") {
        true => next % 4096 >= 2 && kernel::read::<[u8; 2]>(next - 2) == X86_PAUSE,
        false => next % 4096 >= 4 && kernel::read::<u32>(next - 4) == ARM_ISB,
    };
    if is_at_pause {
        return Some(AT_PAUSE);
    }
    // A function that calls nothing may keep its locals just below the pointer.
    let low = (stack & !7) - 128;
    let depth = top
        .checked_sub(low)
        .filter(|depth| *depth < LARGEST_STACK)?;
    let is_count = |word: &u64| {
        steps
            .iter()
            .any(|own| *own > 0 && own.abs_diff(*word) < 1 << 16)
    };
    let all = words(general, count)
        .chain(vectors)
        .chain(words(low, depth / 8));
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Some(all.filter(|word| !is_count(word)).fold(0, mix) | 2)
}
