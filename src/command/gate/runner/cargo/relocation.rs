//! Makes a checkout appear at a longer path, without copying it, to see whether a count depends on
//! that path. The stand-ins are made of symbolic links, which never lead out of the checkout.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::command::base::layout;
use crate::command::base::process::interrupt::TemporaryFolder;
use crate::command::gate::runner::stand_in;

/// The checkout at another path.
#[derive(Debug)]
pub struct Relocation {
    real_top: PathBuf,
    top: PathBuf,
    _holder: TemporaryFolder,
}

impl Relocation {
    /// One link to the checkout that `package` is in, at a path that is longer by at least `extra`
    /// bytes. That fails on Windows.
    pub fn link(package: &Path, extra: usize) -> io::Result<Self> {
        let relocation = Self::holder(package, extra)?;
        symlink(&relocation.real_top, &relocation.top)?;
        Ok(relocation)
    }

    /// As [`Self::link`], with real folders down to `package` and links to all else that is in
    /// them. A process needs that, since it sees its own folder with links resolved.
    pub fn mirror(package: &Path, extra: usize) -> io::Result<Self> {
        let relocation = Self::holder(package, extra)?;
        fs::create_dir_all(relocation.apparent(package))?;
        let way = package.ancestors();
        for folder in way.take_while(|up| up.starts_with(&relocation.real_top)) {
            for entry in fs::read_dir(folder)? {
                let real = entry?.path();
                if !package.starts_with(&real) {
                    symlink(&real, &relocation.apparent(&real))?;
                }
            }
        }
        Ok(relocation)
    }

    /// The stand-in is inside a folder of its own, which takes what a scenario writes to `..`.
    fn holder(package: &Path, extra: usize) -> io::Result<Self> {
        let workspace = layout::workspace_root(package).ok_or(io::ErrorKind::NotFound)?;
        let real_top = layout::checkout_top(package).unwrap_or(&workspace);
        if !package.starts_with(real_top) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let parent = stand_in::parent(real_top)?;
        let length = real_top.as_os_str().len().max(parent.as_os_str().len()) + extra;
        let holder = stand_in::make(&parent, real_top, length, |path| fs::create_dir(path))?;
        Ok(Self {
            real_top: real_top.to_path_buf(),
            top: holder.path().join("checkout"),
            _holder: holder,
        })
    }

    /// Where `real` appears.
    pub fn apparent(&self, real: &Path) -> PathBuf {
        rebase(real, &self.real_top, &self.top)
    }

    /// Where `apparent` really is.
    pub fn real(&self, apparent: &Path) -> PathBuf {
        rebase(apparent, &self.top, &self.real_top)
    }
}

fn rebase(path: &Path, from: &Path, to: &Path) -> PathBuf {
    match path.strip_prefix(from) {
        Ok(rest) => to.components().chain(rest.components()).collect(),
        Err(_) => path.to_path_buf(),
    }
}

#[cfg(unix)]
fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
