//! Unattended runs, and the probe of what a client permits.

mod current;

pub use current::{run_id, uncommitted_work};
