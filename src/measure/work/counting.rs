//! Opens and closes a window on steps, and keeps the harness's own steps out of it.
//!
//! A block counts its step as it is entered. So a function that calls into the runtime first and
//! last, with no branch outside those two calls, has counted exactly one step, which it takes back.

use std::hint::black_box;

use super::{allocator, outside, runtime};
use crate::measure::family::work::{BULK_BYTES, STEPS};
use crate::measure::misuse::Fault;
use crate::measure::totals::Totals;
use crate::measure::{settle, trace};

/// Does what must come before a scenario's set-up.
pub fn calibrate() {
    allocator::calibrate();
    outside::watch();
}

/// An open window, with what all threads had counted before it.
pub struct Window(runtime::Counts);

impl Window {
    /// Opens the window for other threads. This one joins in [`enclose`]. With a `stride`, a stack
    /// is recorded at about every so many steps.
    pub fn open(stride: Option<u64>) -> Result<Self, Fault> {
        extern "C" fn observer(bulk_bytes: u64) {
            let event = match bulk_bytes {
                0 => trace::Event::Step,
                _ => trace::Event::Bulk(bulk_bytes),
            };
            trace::record(event, &|| {});
        }

        runtime::check_perf_leave_out(0);
        settle::wait_for_other_threads();
        outside::open().or(Err(Fault::Uncollectable(
            "/proc/self cannot be read. Mount /proc, or take \"work\" out of `collect` in check-perf.toml",
        )))?;
        // SAFETY: a process has one window.
        if stride.is_some_and(|stride| !unsafe { runtime::check_perf_observe(observer, stride) }) {
            return Err(Fault::Uncollectable("this build does not sample steps"));
        }
        Ok(Self(runtime::check_perf_all_counts()))
    }

    pub fn close(self) -> Totals {
        settle::wait_for_other_threads();
        let (before, after) = (self.0, runtime::check_perf_all_counts());
        outside::close();
        let since = |count: fn(&runtime::Counts) -> u64| count(&after).wrapping_sub(count(&before));
        let steps = since(|counts| counts.steps.wrapping_add(counts.std_steps));
        let bulk_bytes = since(|counts| counts.bulk_bytes);
        Totals {
            counters: [(STEPS, steps.into()), (BULK_BYTES, bulk_bytes.into())].into(),
            small_bytes: Some(since(|counts| counts.small_bytes)),
            threads: 1 + usize::from(runtime::check_perf_has_had_threads()),
            stacks: trace::finish(),
        }
    }
}

/// Runs the measured closure, and counts this thread's steps only while it does.
#[inline(never)]
pub fn enclose<T>(work: impl FnOnce() -> T) -> T {
    let frame = Aligned(0);
    black_box(&frame.0);
    runtime::check_perf_count_again();
    let result = black_box(black_box(work)());
    runtime::check_perf_leave_out(0);
    result
}

/// Runs `work` on a stack that is aligned whatever the frames above it hold.
#[inline(never)]
pub fn aligned<T>(work: impl FnOnce() -> T) -> T {
    let frame = Aligned(0);
    black_box(&frame.0);
    work()
}

/// A local of this type aligns its function's frame, and so the frames of all that it calls.
#[repr(align(64))]
struct Aligned(u8);

/// Runs a short piece of the harness's own code, which must not unwind. It is the whole body of a
/// function that is not inlined before it is instrumented.
macro_rules! hide {
    ($code:expr) => {{
        let hidden = $crate::measure::work::runtime::check_perf_hide();
        let result = $code;
        $crate::measure::work::runtime::check_perf_show(hidden, 1);
        result
    }};
}

/// As `hide!`, for code that may unwind, or go on after the window has closed.
macro_rules! leave_out {
    ($code:expr) => {{
        $crate::measure::work::runtime::check_perf_leave_out(1);
        let result = {
            let on_panic = $crate::measure::work::counting::CountAgainOnPanic;
            let result = $code;
            std::mem::forget(on_panic);
            result
        };
        $crate::measure::work::runtime::check_perf_count_again();
        result
    }};
}

pub(crate) use {hide, leave_out};

/// Ends a `leave_out!` whose code unwinds.
pub struct CountAgainOnPanic;

impl Drop for CountAgainOnPanic {
    fn drop(&mut self) {
        runtime::check_perf_count_again();
    }
}
