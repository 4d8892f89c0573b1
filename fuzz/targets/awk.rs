//! No awk program panics the reader, or hides a write on a later line.

#![no_main]

use check_perf::internal::shell::awk::offence;

libfuzzer_sys::fuzz_target!(|program: &str| {
    std::hint::black_box(offence(program));
    for writer in ["system(1)", "print 1 > 2"] {
        assert!(offence(&format!("{program}\n\n;{writer}")).is_some());
    }
});
