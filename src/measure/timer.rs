//! A window in which nothing is counted, and whose time is taken.

use std::time::Instant;

use super::protocol::NANOSECONDS;
use super::totals::Totals;

pub struct Timer(Instant);

impl Timer {
    pub fn start() -> Self {
        #[cfg(target_os = "linux")]
        load_code();
        Self(Instant::now())
    }

    pub fn stop(self) -> Totals {
        let nanoseconds = self.0.elapsed().as_nanos();
        Totals {
            counters: [(NANOSECONDS, nanoseconds)].into(),
            ..Totals::default()
        }
    }
}

/// Has the kernel map the pages of the program's files now. A window runs once, so its time would
/// otherwise follow the number of pages that the linker has spread its code over.
#[cfg(target_os = "linux")]
fn load_code() {
    use std::ffi::{c_int, c_void};

    const MADV_POPULATE_READ: c_int = 22;
    unsafe extern "C" {
        fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
    }

    let code = (load_code as *const ()).addr();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mappings = maps.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let (start, end) = words.next()?.split_once('-')?;
        let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).ok());
        Some((start?..end?, words.next()?.contains('x'), words.nth(2)?))
    });
    let own = mappings.clone().find(|(range, ..)| range.contains(&code));
    for (range, is_code, file) in mappings {
        if is_code || own.as_ref().is_some_and(|own| own.2 == file) {
            // SAFETY: this changes nothing that the program can see. If it fails, times are noisier.
            unsafe { madvise(range.start as *mut c_void, range.len(), MADV_POPULATE_READ) };
        }
    }
}
