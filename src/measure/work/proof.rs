//! Proves, on work whose size is known, that this toolchain counts steps. The flags that make it
//! do so are LLVM's internal ones, and a zero must never pass for a count.

use std::hint::black_box;

use super::runtime::{self, Counts};

const ROUNDS: u64 = 100;

/// Returns whether the steps of std's precompiled code are counted too, or else what is not.
pub fn prove() -> Result<bool, &'static str> {
    let steps = |counts: Counts| counts.steps;
    let [one, two, three] = [1, 2, 3].map(|size| during(steps, || known_loop(size * ROUNDS)));
    if two < one + ROUNDS || three.wrapping_sub(two) != two - one {
        return Err("a loop of known length did not count its steps");
    }

    let on_a_thread = || drop(std::thread::spawn(|| known_loop(1_000 * ROUNDS)).join());
    if during(steps, on_a_thread) < 1_000 * ROUNDS {
        return Err("the steps of a second thread were not counted");
    }

    let mut bytes = [0_u8; 4_000];
    let bulk = || black_box(&mut bytes[..]).copy_within(1.., 0);
    if during(|counts| counts.bulk_bytes, bulk) != 3_999 {
        return Err("a call of memmove was not counted");
    }

    let text = "é".repeat(ROUNDS as usize);
    let in_std = || {
        drop(black_box(String::from_utf8_lossy(black_box(
            text.as_bytes(),
        ))))
    };
    Ok(during(|counts| counts.std_steps, in_std) >= ROUNDS)
}

/// What one of the counts rose by while `work` ran.
fn during(count: fn(Counts) -> u64, work: impl FnOnce()) -> u64 {
    let before = count(runtime::check_perf_all_counts());
    black_box(work)();
    count(runtime::check_perf_all_counts()).wrapping_sub(before)
}

/// It calls nothing, so a toolchain that counts only the entries of functions fails on it.
#[inline(never)]
fn known_loop(rounds: u64) {
    let mut left = black_box(rounds);
    while left > 0 {
        left -= 1;
    }
}
