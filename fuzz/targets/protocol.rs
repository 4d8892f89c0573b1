//! Whatever a scenario prints, it cannot replace the counts that the suite reports after it.

#![no_main]

use check_perf::internal::protocol::{Counted, Listed, reply};

const REPLY: &[u8] =
    br#"@check-perf {"protocol":1,"scenario":"the real one","counters":{"a":1},"threads":7}"#;

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    std::hint::black_box(reply::<Listed>(output).is_ok());
    let answered = reply::<Counted>(output).is_ok();
    if let Ok(counted) = reply::<Counted>(&[output, b"\n", REPLY, b"\n"].concat()) {
        assert!(!answered);
        assert_eq!((&*counted.scenario, counted.threads), ("the real one", 7));
    }
});
