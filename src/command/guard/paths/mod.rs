//! Paths as the guard compares them: where one really leads, and whether a pattern covers it.

mod globs;
mod resolve;

pub use globs::{Glob, Globs};
#[cfg(unix)]
pub use resolve::resolve_noting;
pub use resolve::{Error, RootError, below, landings, real_root, resolve, shown};
