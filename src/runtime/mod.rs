//! The *runtime*: the code that the command links into the build that counts steps.
//!
//! The command carries its source, and compiles that with the project's compiler as a crate of its
//! own, `check_perf_steps`, whose root is `root.rs`. It is the one crate that is not instrumented.
//! The library cannot be that crate: other crates reuse its copies of std's generic functions,
//! whose steps would then be lost.
//!
//! Three rules hold in it. What other crates call is `extern "C"` and not mangled, so that it adds
//! no block to its caller and is never copied into an instrumented crate. Nothing calls std's
//! compiled code, which is instrumented at the link. Nothing panics.

#[cfg(feature = "cli")]
pub mod source;
pub mod tree;

// They are modules here only so that the formatter and the linter see them.
#[cfg(all(check_perf_work, clippy))]
mod counters;
#[cfg(all(check_perf_work, clippy))]
mod frame;
#[cfg(all(check_perf_work, clippy))]
mod heap;
#[cfg(all(check_perf_work, clippy))]
mod memory;
#[cfg(all(check_perf_work, clippy))]
mod stack;
#[cfg(all(check_perf_work, clippy))]
mod threads;
#[cfg(all(check_perf_work, clippy))]
mod trace;
#[cfg(all(check_perf_work, clippy))]
pub mod window;
#[cfg(all(check_perf_work, clippy))]
mod wrapped;
