//! Each thread's own counters, and the functions that LLVM makes every block call.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::trace::{self, Node, Tracer};
use super::{frame, stack};

/// The fewest bytes for which a call of `memcpy` or its like counts. The code generator copies up
/// to 32 without a call, and the optimiser adds and removes calls for many more.
const BULK: usize = if cfg!(check_perf_optimised) { 1024 } else { 33 };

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
    static HIDDEN: Cell<u64> = const { Cell::new(0) };
}

/// Whether `main` has begun. A static C library copies memory before thread-locals exist.
pub static STARTED: AtomicBool = AtomicBool::new(false);

/// Whether the window is open.
pub static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Called on entering each block of an instrumented crate. An optimised link inlines it, and then
/// merges the additions.
#[unsafe(no_mangle)]
pub extern "C" fn __sanitizer_cov_trace_pc() {
    STEPS.set(STEPS.get().wrapping_add(1));
    watch();
}

/// Called on entering each block of std's precompiled code. LLVM believes that many of those
/// functions write nothing, so their callers would overwrite a counter that they shared.
#[unsafe(no_mangle)]
pub extern "C" fn __sanitizer_cov_trace_pc_guard(_guard: *mut u32) {
    set_std_steps(std_steps().wrapping_add(1));
    watch();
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

/// Gives a step a closer look if it may be the deepest so far, or if its stack is wanted. Speed
/// shaped this: one comparison tells both.
#[inline(always)]
fn watch() {
    if cfg!(check_perf_optimised) {
        return;
    }
    let frame = frame::own();
    if frame < stack::own().alarm.load(Ordering::Relaxed) {
        look_closer(frame);
        // A tail call would give up the record at `frame`.
        std::hint::black_box(());
    }
}

#[cold]
#[inline(never)]
extern "C" fn look_closer(frame: usize) {
    if HIDDEN.get() > 0 {
        return;
    }
    let place = with_tracer(|tracer| {
        let place = place_of(frame, tracer);
        tracer.count_step(place);
        place
    });
    stack::own().reach(frame, STEPS.get(), place.unwrap_or(0));
    if place.is_none() {
        set_alarm();
    }
}

/// Has this thread look closer at the steps that need it now.
#[inline(always)]
pub fn set_alarm() {
    let stack = stack::own();
    let alarm = match is_open() {
        true if trace::is_wanted() => usize::MAX,
        true => stack.floor(),
        false => 0,
    };
    stack.alarm.store(alarm, Ordering::Relaxed);
}

/// Runs `work` with the thread's tracer, if stacks are being recorded. The thread must not have it already.
#[inline(always)]
pub fn with_tracer<T>(work: impl FnOnce(&mut Tracer) -> T) -> Option<T> {
    (trace::is_wanted() && is_open()).then(|| {
        HIDDEN.set(HIDDEN.get().wrapping_add(1));
        // SAFETY: stacks are wanted, and the thread is hidden.
        let result = work(unsafe { trace::own() });
        HIDDEN.set(HIDDEN.get().wrapping_sub(1));
        result
    })
}

/// The place that called the function of ours whose record is at `frame`.
#[inline(always)]
fn place_of(frame: usize, tracer: &mut Tracer) -> Node {
    // SAFETY: that function has not returned.
    let record = unsafe { frame::record_at(frame) };
    tracer.place(record, stack::own().above(frame))
}

/// If stacks are being recorded, gives `amount` of a counter to the caller of the wrapper whose
/// record is at `frame`.
#[inline(always)]
pub fn trace_call(frame: usize, counter: &'static str, amount: u64) {
    #[cold]
    #[inline(never)]
    fn record(frame: usize, counter: &str, amount: u64) {
        with_tracer(|tracer| {
            let place = place_of(frame, tracer);
            tracer.count(place, counter.as_bytes(), amount);
        });
    }
    if trace::is_wanted() && amount > 0 {
        record(frame, counter, amount);
        std::hint::black_box(());
    }
}

/// If stacks are being recorded, gives `amount` of a counter to the step that led to the present
/// hidden stretch. In a stretch within another, nothing counts.
#[inline(always)]
pub fn trace_event(counter: &[u8], amount: u64) {
    if HIDDEN.get() == 1 {
        with_tracer(|tracer| tracer.count(tracer.latest(), counter, amount));
    }
}

/// Takes the `entry` steps that came after number `steps` out of the stacks and the peak.
#[inline(always)]
pub fn take_back(steps: u64, entry: u64) {
    if cfg!(check_perf_optimised) || entry == 0 || HIDDEN.get() > 0 {
        return;
    }
    with_tracer(|tracer| tracer.take_back(entry));
    if stack::own().take_back(steps) {
        set_alarm();
    }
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
    take_back(STEPS.get(), entry);
}

/// Makes a call that is not the program's.
#[inline(always)]
pub fn unseen<T>(call: impl FnOnce() -> T) -> T {
    let hidden = hide();
    let result = call();
    show(hidden, 0);
    result
}

/// The address of the word that is not 0 while this thread is hidden.
pub fn hidden_flag() -> usize {
    HIDDEN.with(Cell::as_ptr).expose_provenance()
}

/// Whether `main` has begun, and the thread is not hidden.
#[inline(always)]
pub fn is_counting() -> bool {
    STARTED.load(Ordering::Relaxed) && HIDDEN.get() == 0
}

#[inline(always)]
pub fn is_open() -> bool {
    IS_OPEN.load(Ordering::Relaxed)
}

/// Counts a call of `memcpy` or its like.
#[inline(always)]
pub fn count_bytes(length: usize) {
    if STARTED.load(Ordering::Relaxed) {
        count_bytes_at(length, frame::own());
    }
}

/// Were this inlined, LLVM could look the thread-locals up before it asks whether they exist.
#[inline(never)]
fn count_bytes_at(length: usize, frame: usize) {
    if HIDDEN.get() > 0 {
        return;
    }
    if length < BULK {
        return SMALL_BYTES.set(SMALL_BYTES.get().wrapping_add(length as u64));
    }
    BULK_BYTES.set(BULK_BYTES.get().wrapping_add(length as u64));
    if trace::is_wanted() {
        trace_call(frame, "work.bulk_bytes", length as u64);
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
