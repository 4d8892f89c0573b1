//! What stands in for the counting of steps in a build that has none.

use std::hint::black_box;

use crate::measure::misuse::Fault;
use crate::measure::totals::Totals;

/// No such window can be opened here.
pub enum Window {}

impl Window {
    pub fn open(_families: [bool; 3]) -> Result<Self, Fault> {
        Err(Fault::Uncollectable(NOT_BUILT))
    }

    pub fn close(self) -> Totals {
        match self {}
    }
}

const NOT_BUILT: &str = "this build of the suite does not count steps";

pub fn calibrate() {}

pub fn not_counted() -> Vec<String> {
    Vec::new()
}

pub fn prove() -> Result<bool, &'static str> {
    Err(NOT_BUILT)
}

#[inline(always)]
pub fn enclose<T>(work: impl FnOnce() -> T) -> T {
    black_box(black_box(work)())
}

#[inline(always)]
pub fn aligned<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Runs code of the harness's own.
macro_rules! hide {
    ($code:expr) => {
        $code
    };
}
pub(crate) use {hide, hide as leave_out};
