//! What the gate and the guard both stand on. Nothing here imports either.

pub mod display;
pub mod fingerprint;
pub mod git;
pub mod layout;
pub mod paths;
pub mod process;
pub mod settings;
pub mod store;
