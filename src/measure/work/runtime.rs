//! The counters behind `work.steps` and `work.bulk_bytes`, and the functions that LLVM and the
//! linker make every other crate call.
//!
//! In the build that counts steps, the command compiles this file as a crate of its own,
//! `check_perf_steps`. It is the one crate that is not instrumented. The library cannot be that
//! crate: other crates reuse its copies of std's generic functions, whose steps would then be lost.
//!
//! Three rules hold here. What other crates call is `extern "C"` and not mangled, so that it adds no
//! block to its caller and is never copied into an instrumented crate. Nothing calls std's compiled
//! code, which is instrumented at the link. Nothing panics.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::hint::black_box;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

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
    steps: u64,
    std_steps: u64,
}

/// A thread's entry in the list of live threads. It lies in that thread's own storage.
struct Thread {
    /// The thread's `STEPS`, `STD_STEPS`, `BULK_BYTES` and `SMALL_BYTES`.
    counters: Cell<[*const u64; 4]>,
    /// What other threads must take its counts for, while it is left out.
    frozen: Cell<Option<Counts>>,
    /// How many calls of `leave_out` it is inside.
    depth: Cell<u32>,
    /// The next in the list. Only the holder of `LOCKED` follows or changes it.
    older: Cell<*const Thread>,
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
    static THREAD: Thread = const {
        Thread {
            counters: Cell::new([ptr::null(); 4]),
            frozen: Cell::new(None),
            depth: Cell::new(0),
            older: Cell::new(ptr::null()),
        }
    };
}

const NOTHING: Counts = Counts {
    steps: 0,
    std_steps: 0,
    bulk_bytes: 0,
    small_bytes: 0,
};

/// Guards `NEWEST`, `ENDED`, and each thread's `frozen` and `older`.
static LOCKED: AtomicBool = AtomicBool::new(false);
static mut NEWEST: *const Thread = ptr::null();
/// What the threads that have ended counted.
static mut ENDED: Counts = NOTHING;
/// Whether `main` has begun. A static C library copies memory before thread-locals exist.
static STARTED: AtomicBool = AtomicBool::new(false);
static HAS_HAD_THREADS: AtomicBool = AtomicBool::new(false);
/// The key whose destructor tells that a thread ends.
static KEY: AtomicU32 = AtomicU32::new(0);

/// Is told of a sample of steps, by 0, or of the bytes in one bulk call.
pub type Observer = extern "C" fn(bulk_bytes: u64);
static mut OBSERVER: Option<Observer> = None;
/// The mean number of steps between samples. 0 turns sampling off.
static STRIDE: AtomicU64 = AtomicU64::new(0);

type Start = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    fn __real_main(count: c_int, arguments: *const *const c_char) -> c_int;
    fn __real_pthread_create(
        thread: *mut c_void,
        attributes: *const c_void,
        start: Start,
        argument: *mut c_void,
    ) -> c_int;
    fn pthread_key_create(key: *mut c_uint, destructor: extern "C" fn(usize)) -> c_int;
    fn pthread_setspecific(key: c_uint, value: usize) -> c_int;
    fn sched_yield() -> c_int;
    fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
    fn abort() -> !;
}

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
        let hidden = check_perf_hide();
        observer(bulk_bytes);
        check_perf_show(hidden, 0);
    }
}

/// Has `observer` told of samples and bulk calls, on every thread. Returns whether this build can.
///
/// # Safety
/// It is called at most once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn check_perf_observe(observer: Observer, stride: u64) -> bool {
    // SAFETY: no thread reads it before the store below.
    unsafe { OBSERVER = Some(observer) };
    STRIDE.store(stride, Ordering::Release);
    cfg!(check_perf_sampling)
}

/// Begins a short stretch of the harness's own code, in which nothing on this thread counts.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_hide() -> Hidden {
    HIDDEN.set(HIDDEN.get().wrapping_add(1));
    Hidden {
        steps: STEPS.get(),
        std_steps: std_steps(),
    }
}

/// Ends that stretch, and takes back the `entry` steps that led to its beginning.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_show(hidden: Hidden, entry: u64) {
    STEPS.set(hidden.steps.wrapping_sub(entry));
    set_std_steps(hidden.std_steps);
    HIDDEN.set(HIDDEN.get().wrapping_sub(1));
}

/// As `check_perf_hide`, for a stretch that may last beyond the window: other threads that add up
/// the counts in the meantime find this one's as they were, less `entry` steps.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_leave_out(entry: u64) {
    THREAD.with(|thread| {
        if thread.depth.replace(thread.depth.get().wrapping_add(1)) == 0 {
            let mut counts = check_perf_own_counts();
            counts.steps = counts.steps.wrapping_sub(entry);
            check_perf_hide();
            locked(|| thread.frozen.set(Some(counts)));
        }
    });
}

/// Ends what `check_perf_leave_out` began.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_count_again() {
    THREAD.with(|thread| {
        if thread.depth.replace(thread.depth.get().wrapping_sub(1)) == 1 {
            locked(|| {
                if let Some(Counts {
                    steps, std_steps, ..
                }) = thread.frozen.take()
                {
                    check_perf_show(Hidden { steps, std_steps }, 0);
                }
            });
        }
    });
}

/// What this thread has counted so far.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_own_counts() -> Counts {
    Counts {
        steps: STEPS.get(),
        std_steps: std_steps(),
        bulk_bytes: BULK_BYTES.get(),
        small_bytes: SMALL_BYTES.get(),
    }
}

/// Whether the process has started a thread.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_has_had_threads() -> bool {
    HAS_HAD_THREADS.load(Ordering::Relaxed)
}

/// What all threads have counted so far. It is exact for those that are at rest or left out.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_all_counts() -> Counts {
    // SAFETY: the lock is held, and a thread leaves the list before its storage goes.
    locked(|| unsafe {
        let (mut sum, mut next) = (ENDED, NEWEST);
        while let Some(thread) = next.as_ref() {
            sum = plus(sum, thread.counts());
            next = thread.older.get();
        }
        sum
    })
}

#[inline(always)]
fn plus(a: Counts, b: Counts) -> Counts {
    Counts {
        steps: a.steps.wrapping_add(b.steps),
        std_steps: a.std_steps.wrapping_add(b.std_steps),
        bulk_bytes: a.bulk_bytes.wrapping_add(b.bulk_bytes),
        small_bytes: a.small_bytes.wrapping_add(b.small_bytes),
    }
}

impl Thread {
    /// # Safety
    /// The thread is in the list, and the lock is held.
    #[inline(always)]
    unsafe fn counts(&self) -> Counts {
        let [steps, std_steps, bulk_bytes, small_bytes] = self.counters.get();
        // SAFETY: the storage is live. The reads are volatile, since a thread that never rests
        // writes there meanwhile: each then gives one of the values that the word has held.
        self.frozen.get().unwrap_or(unsafe {
            Counts {
                steps: steps.read_volatile(),
                std_steps: std_steps.read_volatile(),
                bulk_bytes: bulk_bytes.read_volatile(),
                small_bytes: small_bytes.read_volatile(),
            }
        })
    }
}

#[inline(always)]
fn locked<T>(work: impl FnOnce() -> T) -> T {
    while LOCKED.swap(true, Ordering::Acquire) {
        // SAFETY: it has no preconditions.
        unsafe { sched_yield() };
    }
    let result = work();
    LOCKED.store(false, Ordering::Release);
    result
}

/// Adds this thread to the list, and runs `work` on a stack that is aligned to 64 bytes. Steps
/// follow the alignment of buffers, and the system starts a stack wherever the environment ends.
#[inline(never)]
fn run_thread<T>(work: impl FnOnce() -> T) -> T {
    #[repr(align(64))]
    struct Aligned(u8);

    THREAD.with(|thread| {
        thread.counters.set([
            STEPS.with(Cell::as_ptr),
            STD_STEPS.with(Cell::as_ptr),
            BULK_BYTES.with(Cell::as_ptr),
            SMALL_BYTES.with(Cell::as_ptr),
        ]);
        // SAFETY: the lock is held, and the key was made before any thread started.
        locked(|| unsafe {
            thread.older.set(NEWEST);
            NEWEST = thread;
            pthread_setspecific(KEY.load(Ordering::Relaxed), 1);
        });
    });
    let aligned = Aligned(0);
    black_box(&aligned.0);
    let result = work();
    black_box(&aligned.0);
    result
}

/// Moves an ending thread's counts to `ENDED`. The C library runs destructors in up to four
/// rounds, and this one waits for the last, so that the steps of the others count.
extern "C" fn end_thread(round: usize) {
    if round < 4 {
        // SAFETY: the key exists, or its destructor would not run.
        unsafe { pthread_setspecific(KEY.load(Ordering::Relaxed), round + 1) };
        return;
    }
    THREAD.with(|thread| {
        // SAFETY: the lock is held, and this thread is in the list, so the search ends at it.
        locked(|| unsafe {
            ENDED = plus(ENDED, thread.counts());
            let mut link = &raw mut NEWEST;
            while !ptr::eq(*link, thread) {
                link = (**link).older.as_ptr();
            }
            *link = thread.older.get();
        });
    });
}

/// Runs before `main`, or before a thread that starts even earlier.
fn start_counting() {
    locked(|| {
        if !STARTED.load(Ordering::Relaxed) {
            let mut key = 0;
            // SAFETY: `key` is live. Without a key, an ended thread would stay in the list.
            unsafe {
                if pthread_key_create(&mut key, end_thread) != 0 {
                    abort();
                }
            }
            KEY.store(key, Ordering::Relaxed);
            STARTED.store(true, Ordering::Relaxed);
        }
    });
}

/// The linker sends the C library's call of `main` here.
///
/// # Safety
/// The arguments are the process's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __wrap_main(count: c_int, arguments: *const *const c_char) -> c_int {
    start_counting();
    // SAFETY: they are passed on unchanged.
    run_thread(|| unsafe { __real_main(count, arguments) })
}

/// The linker sends every call of `pthread_create` here.
///
/// # Safety
/// As for `pthread_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __wrap_pthread_create(
    thread: *mut c_void,
    attributes: *const c_void,
    start: Start,
    argument: *mut c_void,
) -> c_int {
    const EAGAIN: c_int = 11;
    type Job = (Start, *mut c_void);

    unsafe extern "C" fn begin(job: *mut c_void) -> *mut c_void {
        // SAFETY: the block holds a job, and is this thread's to free.
        unsafe {
            let (start, argument) = job.cast::<Job>().read();
            free(job);
            run_thread(|| start(argument))
        }
    }

    start_counting();
    HAS_HAD_THREADS.store(true, Ordering::Relaxed);
    // SAFETY: the block fits a job. It goes to the new thread or, if there is none, is freed.
    unsafe {
        let job = malloc(size_of::<Job>());
        if job.is_null() {
            return EAGAIN;
        }
        job.cast::<Job>().write((start, argument));
        let error = __real_pthread_create(thread, attributes, begin, job);
        if error != 0 {
            free(job);
        }
        error
    }
}

#[inline(always)]
fn count_bytes(length: usize) {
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

/// Defines the functions to which the linker sends the calls of `memcpy` and its like. Each takes
/// two words and a length, and returns at most a word.
macro_rules! count_bytes_of {
    ($($wrapper:ident $real:ident;)*) => {$(
        unsafe extern "C" {
            fn $real(first: usize, second: usize, length: usize) -> usize;
        }

        /// # Safety
        /// As for the function that it stands for.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $wrapper(first: usize, second: usize, length: usize) -> usize {
            count_bytes(length);
            // SAFETY: the arguments are passed on unchanged.
            unsafe { $real(first, second, length) }
        }
    )*};
}

count_bytes_of! {
    __wrap_memcpy __real_memcpy;
    __wrap_memmove __real_memmove;
    __wrap_memset __real_memset;
    __wrap_memcmp __real_memcmp;
    __wrap_bcmp __real_bcmp;
}
