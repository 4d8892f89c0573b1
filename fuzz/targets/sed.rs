//! No sed script panics the reader, or hides a `w` on a later line.

#![no_main]

use check_perf::internal::shell::sed::effects;

libfuzzer_sys::fuzz_target!(|script: &str| {
    std::hint::black_box(effects(script));
    assert!(!effects(&format!("{script}\n\nw file")).is_empty());
});
