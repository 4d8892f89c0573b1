//! The hook: one event in, and one answer out.

mod edit;
mod error;
pub mod fail_closed;
pub(super) mod judge;
mod respond;
mod stop;

pub use judge::Hook;
pub use respond::respond;
