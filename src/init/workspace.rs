//! What Cargo knows of a workspace without resolving its dependencies.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::Error;
use super::origin::LIBRARY;
use crate::layout;

#[derive(Debug, Deserialize)]
pub struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    pub packages: Vec<Package>,
}

/// A member, with all that it inherits from the workspace filled in.
#[derive(Debug, Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub rust_version: Option<String>,
    pub edition: String,
    pub targets: Vec<Target>,
    dependencies: Vec<Dependency>,
    description: Option<String>,
    /// The registries that it may go to. `None` is any.
    publish: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

#[derive(Debug, Deserialize)]
pub struct Dependency {
    name: String,
    /// `dev` or `build`. `None` is a dependency of the shipped code.
    pub kind: Option<String>,
    pub optional: bool,
    pub uses_default_features: bool,
    pub features: Vec<String>,
}

impl Workspace {
    /// The workspace of the crate that `folder` is in.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let output = layout::cargo()
            .args(["metadata", "--no-deps", "--format-version=1"])
            .current_dir(folder)
            .output()?;
        serde_json::from_slice(&output.stdout)
            .map_err(|_| Error::Metadata(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }

    /// Whether any member has a bench target called `name`.
    pub fn has_bench(&self, name: &str) -> bool {
        let mut targets = self.packages.iter().flat_map(|package| &package.targets);
        targets.any(|target| target.name == name && target.is("bench"))
    }
}

impl Package {
    /// Its dependencies on the check-perf library.
    pub fn uses_of_library(&self) -> impl Iterator<Item = &Dependency> {
        let all = self.dependencies.iter();
        all.filter(|dependency| dependency.name == LIBRARY)
    }

    /// The library target that other Rust code can call, if it has one.
    pub fn library(&self) -> Option<&Target> {
        let kinds = ["lib", "rlib", "dylib", "proc-macro"];
        let mut targets = self.targets.iter();
        targets.find(|target| kinds.iter().any(|kind| target.is(kind)))
    }

    /// Whether it looks meant for a registry. crates.io takes no crate without a description.
    pub fn is_published(&self) -> bool {
        match &self.publish {
            Some(registries) => !registries.is_empty(),
            None => self.description.is_some(),
        }
    }

    /// The oldest Rust that it supports, if that is older than the library needs.
    pub fn older_rust(&self) -> Option<&str> {
        let numbers = |version: &str| -> Vec<u32> {
            let parts = version.split('.').take(2);
            parts.map_while(|part| part.parse().ok()).collect()
        };
        let oldest = self.rust_version.as_deref()?;
        (numbers(oldest) < numbers(env!("CARGO_PKG_RUST_VERSION"))).then_some(oldest)
    }
}

impl Target {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|own| own == kind)
    }
}
