//! Decides whether a line of shell provably changes nothing.

mod allowlist;
mod proof;

pub use allowlist::Allowlist;
