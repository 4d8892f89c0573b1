//! The folders in which another revision is built, and in which the working tree is built
//! with debug information. All are under Cargo's target folder, which git ignores and
//! `cargo clean` removes. The gate builds in none of them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;

use crate::layout;
use crate::store::atomic;

/// The folders of one project, locked for as long as this value lives.
pub struct BuildDirs {
    /// The project's root in the working tree.
    pub root: PathBuf,
    /// The folder of a package with a suite, in the working tree.
    pub package: PathBuf,
    cargo: Metadata,
    folder: PathBuf,
    /// Two runs would replace each other's builds.
    _lock: File,
}

#[derive(Deserialize)]
struct Metadata {
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`cargo metadata` did not name the target folder: {0}")]
    Metadata(#[from] io::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
}

impl BuildDirs {
    /// Finds and locks the folders, waiting for any other command that uses them. `package` is the
    /// folder of a package with a suite.
    pub fn open(root: &Path, package: &Path) -> Result<Self, Error> {
        let output = layout::cargo()
            .args(["metadata", "--no-deps", "--format-version=1"])
            .current_dir(package)
            .stderr(Stdio::inherit())
            .output()?;
        let cargo: Metadata = serde_json::from_slice(&output.stdout).map_err(io::Error::from)?;
        // Debug information holds absolute paths, yet cargo reuses a build from a project's copy or
        // former place. So each place has a folder of its own.
        let place = crc32fast::hash(root.as_os_str().as_encoded_bytes());
        let folder = cargo
            .target_directory
            .join(format!("check-perf/{place:08x}"));
        let path = folder.join("lock");
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(&path))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(atomic::Error::at(&path))?;
        Ok(Self {
            root: root.to_path_buf(),
            package: crate::paths::normal(package),
            cargo,
            folder,
            _lock: lock,
        })
    }

    /// Cargo's target folder, which holds all of the others.
    pub fn target(&self) -> &Path {
        &self.cargo.target_directory
    }

    /// Where the working tree is built with debug information.
    pub fn traced_target(&self) -> PathBuf {
        self.folder.join("traced")
    }

    /// Where the base is built, with and without debug information.
    pub fn base_target(&self) -> PathBuf {
        self.folder.join("base")
    }

    /// The record of the times that the last checkout's files had.
    pub fn times(&self) -> PathBuf {
        self.folder.join("times.json")
    }

    pub fn workspace_root(&self) -> &Path {
        &self.cargo.workspace_root
    }
}
