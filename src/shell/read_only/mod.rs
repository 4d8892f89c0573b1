//! Decides whether a line of shell provably changes nothing.

mod allowlist;
mod gh_api;
mod help;
mod proof;

pub use allowlist::Allowlist;
