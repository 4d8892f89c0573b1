//! The folders in which another revision is built, and in which the working tree is built with
//! debug information. They lie beside the gate's own, in Cargo's target folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::command::base::paths;
use crate::command::gate::runner::{BuildError, Workspace, place};

/// The folders of one project, locked for as long as this value lives.
pub struct BuildDirs {
    /// The project's root in the working tree.
    pub root: PathBuf,
    /// The folder of a package with a suite, in the working tree.
    pub package: PathBuf,
    pub workspace: Workspace,
    folder: PathBuf,
    /// The name of the base's folder. It is as long as that of the gate's own, since a count can hold
    /// the length of `OUT_DIR`.
    base: &'static str,
    /// Two runs would replace each other's builds.
    _lock: File,
}

impl BuildDirs {
    /// Finds and locks the folders, waiting for any other command that uses them.
    pub fn open(root: &Path, package: &Path) -> Result<Self, BuildError> {
        let workspace = Workspace::read(package)?;
        let folder = place::open(&workspace)?;
        Ok(Self {
            root: root.to_path_buf(),
            package: paths::normal(package),
            _lock: place::lock(&folder.join("revisions"))?,
            workspace,
            folder,
            base: "base",
        })
    }

    /// Where the working tree is built with debug information.
    pub fn traced_target(&self) -> PathBuf {
        self.folder.join("traced")
    }

    /// The same for the base. Its name is as long as that of the base's other folder.
    pub fn traced_base_target(&self) -> PathBuf {
        self.folder.join("past")
    }

    /// Where the base is built.
    pub fn base_target(&self) -> PathBuf {
        self.folder.join(self.base)
    }

    /// Has revisions built in a second folder from now on.
    pub fn use_second(&mut self) {
        self.base = "next";
    }

    /// The record of the times that the last checkout's files had.
    pub fn times(&self) -> PathBuf {
        self.folder.join(format!("{}.times.json", self.base))
    }
}
