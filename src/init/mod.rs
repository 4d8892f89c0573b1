//! `check-perf init`: gives a crate a suite, and the manifest's lines that build it.

mod manifest;

use std::path::{Path, PathBuf};

pub use self::manifest::Origin;
use crate::store::{atomic, text};

/// What `init` did.
pub struct Done {
    /// The files that it wrote. There are none in a crate that was set up already.
    pub files: Vec<Written>,
    /// The suite's source, as a path from the manifest's folder.
    pub suite_path: String,
    pub origin: Option<Origin>,
}

pub struct Written {
    pub path: PathBuf,
    pub is_new: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no Cargo.toml here or above. Run `check-perf init` in a crate; `cargo new` makes one."
    )]
    NoCrate,
    #[error("--path {} holds no Cargo.toml. Name the folder of check-perf's source.", .0.display())]
    NoLibrary(PathBuf),
    #[error("--path is not UTF-8, as Cargo.toml needs")]
    PathNotText,
    #[error("{}: {cause}", path.display())]
    Manifest {
        path: PathBuf,
        cause: manifest::Error,
    },
    #[error("{} exists and is no check-perf suite. Rename it and its bench target, then run `check-perf init` again.", .0.display())]
    ForeignSuite(PathBuf),
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
}

/// Sets up the crate that the folder `here` is in. The library comes from the repository `git`,
/// else from the folder `path`, else from the registry.
pub fn init(here: &Path, git: Option<String>, path: Option<&Path>) -> Result<Done, Error> {
    let (folder, depth) = here
        .ancestors()
        .find(|folder| folder.join("Cargo.toml").is_file())
        .and_then(|folder| Some((folder, here.strip_prefix(folder).ok()?)))
        .ok_or(Error::NoCrate)?;
    let origin = match (git, path) {
        (Some(url), _) => Some(Origin::Git(url)),
        (None, Some(path)) => Some(Origin::Path(library_path(path, depth)?)),
        (None, None) => None,
    };

    let manifest_path = folder.join("Cargo.toml");
    let manifest = text::read(&manifest_path, text::SETTINGS_LIMIT)?;
    let setup = manifest::set_up(&manifest, origin.as_ref()).map_err(|cause| Error::Manifest {
        path: manifest_path.clone(),
        cause,
    })?;

    // The suite goes first: a manifest that names a missing file stops every cargo command.
    let mut contents = Vec::new();
    let suite_path = folder.join(&setup.suite_path);
    match text::read_if_present(&suite_path, text::SETTINGS_LIMIT)? {
        None => contents.push((suite_path, setup.suite)),
        Some(suite) if suite.contains("check_perf") => {}
        Some(_) => return Err(Error::ForeignSuite(suite_path)),
    }
    if setup.manifest != manifest {
        contents.push((manifest_path, setup.manifest));
    }
    Ok(Done {
        files: write_together(contents)?,
        suite_path: setup.suite_path,
        origin,
    })
}

/// Stages every file before it replaces any, so that a full disk changes none.
fn write_together(contents: Vec<(PathBuf, String)>) -> Result<Vec<Written>, atomic::Error> {
    let (mut staged, mut files) = (Vec::new(), Vec::new());
    for (path, content) in contents {
        staged.push(atomic::stage(&path, content.as_bytes())?);
        let is_new = !path.exists();
        files.push(Written { path, is_new });
    }
    staged.into_iter().try_for_each(atomic::Staged::commit)?;
    Ok(files)
}

/// The library's folder as the manifest must name it. The user `typed` it in a folder that is
/// `depth` below the manifest's.
fn library_path(typed: &Path, depth: &Path) -> Result<String, Error> {
    if !typed.join("Cargo.toml").is_file() {
        return Err(Error::NoLibrary(typed.to_path_buf()));
    }
    let path = depth.join(typed);
    let path = path.to_str().ok_or(Error::PathNotText)?;
    Ok(path.replace(std::path::MAIN_SEPARATOR, "/"))
}
