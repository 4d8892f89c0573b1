//! Exact counts of steps, I/O, allocations and named events, for the `check-perf` merge gate.
//!
//! A *suite* is a bench target with `harness = false`. Each of its *scenarios* sets something up,
//! then measures one closure. The `check-perf` command holds the resulting *counters* to a
//! committed baseline, by exact equality.
//!
#![cfg_attr(feature = "harness", doc = "```standalone_crate")]
#![cfg_attr(not(feature = "harness"), doc = "```ignore")]
//! use check_perf::{CountingAllocator, Suite, count};
//!
//! #[global_allocator]
//! static ALLOCATOR: CountingAllocator = CountingAllocator::system();
//!
//! fn words(text: &str) -> Vec<&str> {
//!     count!("words.bytes_read", text.len());
//!     text.split(' ').collect()
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     Suite::new()
//!         .scenario("words/short", |s| {
//!             let text = ["word"; 100].join(" ");
//!             let found = s.measure(|| words(&text));
//!             assert_eq!(found.len(), 100);
//!         })
//!         .run()
//! }
//! ```
//!
//! | Feature | Gives | Dependencies |
//! |---|---|---|
//! | none | [`count!`] and [`uncounted`], which compile to nothing; `no_std` | none |
//! | `harness` | `CountingAllocator`, `Suite`, `counted` and a `count!` that counts | none |
//! | `cli` (default) | the `check-perf` command | many |
//!
//! So a project depends on this crate with `default-features = false`, and adds `harness` under
//! `[dev-dependencies]`.

#![cfg_attr(not(any(feature = "harness", test)), no_std)]

#[cfg(feature = "cli")]
#[doc(hidden)]
mod command;
mod measure;
#[cfg(feature = "harness")]
mod runtime;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use command::internal;
pub use measure::uncounted::uncounted;
#[cfg(feature = "harness")]
pub use measure::{
    allocator::CountingAllocator,
    counted::{Counts, counted},
    growth::Growth,
    scenario::Scenario,
    suite::Suite,
};

/// What `count!` expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::measure::count::{Amount, check_name};
    #[cfg(feature = "harness")]
    pub use {
        crate::measure::{named::SlotCache, site::Site},
        std::thread_local,
    };
}
