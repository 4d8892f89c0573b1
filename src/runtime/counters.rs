//! Each thread's own counters, and the functions that LLVM makes every block call.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Calls of `memcpy` and its like for fewer bytes come and go with the optimiser.
const BULK: usize = 1024;

/// What one thread has counted, or several. The numbers wrap, and only differences mean anything.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Counts {
    /// Blocks of the crates that cargo compiled, and of C code.
    pub steps: u64,
    /// Blocks of std's precompiled code.
    pub std_steps: u64,
    pub bulk_bytes: u64,
    /// Bytes in the calls that were too small for `bulk_bytes`.
    pub small_bytes: u64,
}

/// A thread's steps at the moment that it began to run the harness's own code.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hidden {
    pub(super) steps: u64,
    pub(super) std_steps: u64,
}

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static STD_STEPS: Cell<u64> = const { Cell::new(0) };
    static BULK_BYTES: Cell<u64> = const { Cell::new(0) };
    static SMALL_BYTES: Cell<u64> = const { Cell::new(0) };
    /// How many calls of `hide` the thread is inside.
    static HIDDEN: Cell<u32> = const { Cell::new(0) };
    /// The steps until the next sample, and the state of the generator that spaces samples.
    static SAMPLER: Cell<(u64, u64)> = const { Cell::new((0, 1)) };
}

/// Whether `main` has begun. A static C library copies memory before thread-locals exist.
pub static STARTED: AtomicBool = AtomicBool::new(false);

/// Is told of a sample of steps, by 0, or of the bytes in one bulk call.
pub type Observer = extern "C" fn(bulk_bytes: u64);
static mut OBSERVER: Option<Observer> = None;
/// The mean number of steps between samples. 0 turns sampling off.
static STRIDE: AtomicU64 = AtomicU64::new(0);

/// Called on entering each block of an instrumented crate. The link inlines it, and then merges
/// the additions.
#[unsafe(no_mangle)]
#[cfg_attr(check_perf_sampling, inline(never))]
pub extern "C" fn __sanitizer_cov_trace_pc() {
    STEPS.set(STEPS.get().wrapping_add(1));
    sample();
}

/// Called on entering each block of std's precompiled code. LLVM believes that many of those
/// functions write nothing, so their callers would overwrite a counter that they shared.
#[unsafe(no_mangle)]
#[cfg_attr(check_perf_sampling, inline(never))]
pub extern "C" fn __sanitizer_cov_trace_pc_guard(_guard: *mut u32) {
    set_std_steps(std_steps().wrapping_add(1));
    sample();
}

/// Called at start-up with the guards of the function above, which needs none.
#[unsafe(no_mangle)]
pub extern "C" fn __sanitizer_cov_trace_pc_guard_init(_start: *mut u32, _end: *mut u32) {}

/// Keeps the three functions above alive until the link has added its calls of them.
#[used]
static CALLBACKS: (
    extern "C" fn(),
    extern "C" fn(*mut u32),
    extern "C" fn(*mut u32, *mut u32),
) = (
    __sanitizer_cov_trace_pc,
    __sanitizer_cov_trace_pc_guard,
    __sanitizer_cov_trace_pc_guard_init,
);

#[inline(always)]
fn std_steps() -> u64 {
    // SAFETY: the pointer is to this thread's own live cell.
    STD_STEPS.with(|steps| unsafe { steps.as_ptr().read_volatile() })
}

#[inline(always)]
fn set_std_steps(value: u64) {
    // SAFETY: as in `std_steps`.
    STD_STEPS.with(|steps| unsafe { steps.as_ptr().write_volatile(value) });
}

/// Tells the observer of every `STRIDE`th step on average. The gaps are random, since even ones
/// could meet the same block of a loop every time.
#[inline(always)]
fn sample() {
    if !cfg!(check_perf_sampling) {
        return;
    }
    let stride = STRIDE.load(Ordering::Acquire);
    if stride == 0 || HIDDEN.get() > 0 {
        return;
    }
    let (left, state) = SAMPLER.get();
    if left > 0 {
        return SAMPLER.set((left - 1, state));
    }
    let state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
    let gap = (state >> 24).checked_rem(stride.wrapping_mul(2) - 1);
    SAMPLER.set((gap.unwrap_or(0), state));
    observe(0);
}

#[inline(always)]
fn observe(bulk_bytes: u64) {
    // SAFETY: it is written once, before `STRIDE` lets any thread come here.
    if let Some(observer) = unsafe { OBSERVER } {
        let hidden = hide();
        observer(bulk_bytes);
        show(hidden, 0);
    }
}

/// # Safety
/// It is called at most once.
#[inline(always)]
pub unsafe fn set_observer(observer: Observer, stride: u64) {
    // SAFETY: no thread reads it before the store below.
    unsafe { OBSERVER = Some(observer) };
    STRIDE.store(stride, Ordering::Release);
}

/// Begins a stretch in which nothing on this thread counts.
#[inline(always)]
pub fn hide() -> Hidden {
    HIDDEN.set(HIDDEN.get().wrapping_add(1));
    Hidden {
        steps: STEPS.get(),
        std_steps: std_steps(),
    }
}

/// Ends that stretch, and takes back the `entry` steps that led to its beginning.
#[inline(always)]
pub fn show(hidden: Hidden, entry: u64) {
    STEPS.set(hidden.steps.wrapping_sub(entry));
    set_std_steps(hidden.std_steps);
    HIDDEN.set(HIDDEN.get().wrapping_sub(1));
}

#[inline(always)]
pub fn is_hidden() -> bool {
    HIDDEN.get() > 0
}

/// Counts a call of `memcpy` or its like.
#[inline(always)]
pub fn count_bytes(length: usize) {
    if !STARTED.load(Ordering::Relaxed) || HIDDEN.get() > 0 {
        return;
    }
    if length < BULK {
        return SMALL_BYTES.set(SMALL_BYTES.get().wrapping_add(length as u64));
    }
    BULK_BYTES.set(BULK_BYTES.get().wrapping_add(length as u64));
    if cfg!(check_perf_sampling) && STRIDE.load(Ordering::Acquire) > 0 {
        observe(length as u64);
    }
}

/// Where this thread's counters are, in the order of [`Counts`].
#[inline(always)]
pub fn places() -> [*mut u64; 4] {
    [
        STEPS.with(Cell::as_ptr),
        STD_STEPS.with(Cell::as_ptr),
        BULK_BYTES.with(Cell::as_ptr),
        SMALL_BYTES.with(Cell::as_ptr),
    ]
}

impl Counts {
    pub(super) const NOTHING: Self = Self {
        steps: 0,
        std_steps: 0,
        bulk_bytes: 0,
        small_bytes: 0,
    };

    /// What this thread has counted so far.
    #[inline(always)]
    pub(super) fn own() -> Self {
        Self {
            steps: STEPS.get(),
            std_steps: std_steps(),
            bulk_bytes: BULK_BYTES.get(),
            small_bytes: SMALL_BYTES.get(),
        }
    }

    /// Has this thread count from zero again.
    #[inline(always)]
    pub(super) fn reset_own() {
        STEPS.set(0);
        set_std_steps(0);
        BULK_BYTES.set(0);
        SMALL_BYTES.set(0);
    }

    #[inline(always)]
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            steps: self.steps.wrapping_add(other.steps),
            std_steps: self.std_steps.wrapping_add(other.std_steps),
            bulk_bytes: self.bulk_bytes.wrapping_add(other.bulk_bytes),
            small_bytes: self.small_bytes.wrapping_add(other.small_bytes),
        }
    }
}
