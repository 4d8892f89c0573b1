//! Knows where a thread's stack is, and how deep its steps have gone in the window.

use std::cell::Cell;
use std::ffi::{c_int, c_ulong};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::trace::Node;

/// How many of a thread's latest peaks can be taken back.
const RECENT: usize = 8;

/// The deepest that a thread has gone.
#[derive(Clone, Copy)]
pub struct Peak {
    pub bytes: usize,
    /// Where that was, if stacks are recorded.
    pub place: Node,
}

pub struct Stack {
    /// A step whose frame is below this address gets a closer look. Other threads set it at the
    /// window's edges, and read the next two there.
    pub alarm: AtomicUsize,
    bytes: AtomicUsize,
    place: AtomicU32,
    /// What depths are taken from. It is 0 while they are not.
    start: Cell<usize>,
    bounds: Cell<(usize, usize)>,
    /// The peaks that were passed last, each with the thread's steps at that moment.
    passed: [Cell<(u64, Peak)>; RECENT],
    passes: Cell<usize>,
}

thread_local! {
    static STACK: Stack = const {
        Stack {
            alarm: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            place: AtomicU32::new(0),
            start: Cell::new(0),
            bounds: Cell::new((0, 0)),
            passed: [const { Cell::new((0, Peak::NONE)) }; RECENT],
            passes: Cell::new(0),
        }
    };
}

/// This thread's.
#[inline(always)]
pub fn own<'a>() -> &'a Stack {
    // SAFETY: it has no destructor, and the reference cannot leave the thread.
    STACK.with(|stack| unsafe { &*std::ptr::from_ref(stack) })
}

impl Peak {
    pub const NONE: Self = Self { bytes: 0, place: 0 };

    #[inline(always)]
    pub fn or_deeper(self, other: Self) -> Self {
        if other.bytes > self.bytes {
            other
        } else {
            self
        }
    }
}

impl Stack {
    /// Takes depths from `frame` on, or with 0 no longer.
    #[inline(always)]
    pub fn start_at(&self, frame: usize) {
        self.start.set(frame);
    }

    #[inline(always)]
    pub fn peak(&self) -> Peak {
        Peak {
            bytes: self.bytes.load(Relaxed),
            place: self.place.load(Relaxed),
        }
    }

    /// The address that a frame must be below to be a new peak.
    #[inline(always)]
    pub fn floor(&self) -> usize {
        self.start.get().saturating_sub(self.bytes.load(Relaxed))
    }

    /// The addresses of the records above `frame`. There are none if that is on another stack, as a
    /// coroutine's or a signal handler's may be.
    #[inline(always)]
    pub fn above(&self, frame: usize) -> Range<usize> {
        let (low, high) = self.bounds.get();
        frame..if low <= frame { high } else { 0 }
    }

    /// Takes note of the thread's step number `steps`, whose frame ends at `frame`.
    #[inline(always)]
    pub fn reach(&self, frame: usize, steps: u64, place: Node) {
        if frame < self.floor() && self.bounds.get().0 <= frame {
            let passes = self.passes.replace(self.passes.get() + 1);
            self.passed[passes % RECENT].set((steps, self.peak()));
            let bytes = self.start.get() - frame;
            self.set(Peak { bytes, place });
        }
    }

    /// Forgets the peaks of the steps after number `steps`. Returns whether there were any.
    #[inline(always)]
    pub fn take_back(&self, steps: u64) -> bool {
        let passes = self.passes.get();
        loop {
            let latest = &self.passed[self.passes.get().wrapping_sub(1) % RECENT];
            let (when, before) = latest.get();
            if when <= steps {
                return self.passes.get() < passes;
            }
            latest.set((0, Peak::NONE));
            self.passes.set(self.passes.get() - 1);
            self.set(before);
        }
    }

    #[inline(always)]
    fn set(&self, peak: Peak) {
        self.bytes.store(peak.bytes, Relaxed);
        self.place.store(peak.place, Relaxed);
    }

    /// Makes room on the main thread's stack, whose highest frame of ours is `frame`.
    pub fn set_up_main(&self, frame: usize) {
        const RLIMIT_STACK: c_int = 3;
        /// The kernel leaves at least this much below a stack.
        const GAP: usize = 120 << 20;
        unsafe extern "C" {
            fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
            fn setrlimit(resource: c_int, limits: *const [u64; 2]) -> c_int;
        }

        let mut limits = [8 << 20; 2];
        // SAFETY: there is room for the two limits. If they cannot be changed, they stay.
        unsafe {
            if size_of::<c_ulong>() == size_of::<u64>() && getrlimit(RLIMIT_STACK, &mut limits) == 0
            {
                let wanted = enlarged(limits[0] as usize).min(GAP) as u64;
                limits[0] = limits[0].max(wanted.min(limits[1]));
                setrlimit(RLIMIT_STACK, &limits);
            }
        }
        let size = limits[0].min(1 << 31) as usize;
        self.bounds.set((frame.saturating_sub(size), frame));
    }

    /// Asks where the stack of any other thread is.
    pub fn set_up_thread(&self, frame: usize) {
        type Attributes = [u64; 16];
        unsafe extern "C" {
            safe fn pthread_self() -> usize;
            fn pthread_getattr_np(thread: usize, into: *mut Attributes) -> c_int;
            fn pthread_attr_getstack(
                of: *const Attributes,
                low: *mut usize,
                size: *mut usize,
            ) -> c_int;
            fn pthread_attr_destroy(attributes: *mut Attributes) -> c_int;
        }

        let (mut attributes, mut low, mut size) = ([0; 16], 0, 0);
        // SAFETY: the array is larger than any C library's attributes, and is read only once it is filled.
        unsafe {
            if pthread_getattr_np(pthread_self(), &mut attributes) != 0 {
                super::memory::give_up("the stack of a new thread cannot be found\n");
            }
            pthread_attr_getstack(&attributes, &mut low, &mut size);
            pthread_attr_destroy(&mut attributes);
        }
        self.bounds.set((low, frame));
    }
}

/// The size that a stack of `size` bytes gets. Frames that are not optimised are many times larger,
/// and a scenario that fits its stack in a release must fit it here. Unused pages cost nothing.
pub fn enlarged(size: usize) -> usize {
    let most = match cfg!(check_perf_optimised) {
        true => 0,
        false => (usize::MAX >> 9).min(256 << 20),
    };
    size.saturating_add(size.saturating_mul(15).min(most))
}
