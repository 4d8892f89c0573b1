//! What `init` needs to know of a workspace's member.

use cargo_metadata::{Dependency, Package, Target};

use super::origin::LIBRARY;
use crate::command::gate::runner;

/// Its dependencies on the check-perf library.
pub fn uses_of_library(package: &Package) -> impl Iterator<Item = &Dependency> {
    (package.dependencies.iter()).filter(|dependency| dependency.name == LIBRARY)
}

/// The library target that other Rust code can call, if it has one.
pub fn library(package: &Package) -> Option<&Target> {
    let mut targets = package.targets.iter();
    targets.find(|own| own.is_lib() || own.is_rlib() || own.is_dylib() || own.is_proc_macro())
}

/// Whether it looks meant for a registry. crates.io takes no crate without a description.
pub fn is_published(package: &Package) -> bool {
    match &package.publish {
        Some(registries) => !registries.is_empty(),
        None => package.description.is_some(),
    }
}

/// The oldest Rust that it supports, if that is older than the library needs.
pub fn older_rust(package: &Package) -> Option<String> {
    let ours = concat!(env!("CARGO_PKG_RUST_VERSION"), ".0").parse().ok()?;
    runner::rust_version(package).filter(|_| package.rust_version < Some(ours))
}
