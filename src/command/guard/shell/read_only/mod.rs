//! Decides whether a line of shell provably changes nothing.

mod allowlist;
mod gh_api;
mod help;
mod proof;
mod vocabulary;

pub use allowlist::Allowlist;
pub use vocabulary::is_built_in;
