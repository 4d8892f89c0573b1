//! Unattended runs, and the probe of what a client permits.

mod current;

pub use current::{run_id, uncommitted_work};

/// The `[guard.sandbox]` table: paths that a run needs besides the project and the toolchain.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub read: Vec<std::path::PathBuf>,
    pub write: Vec<std::path::PathBuf>,
}
