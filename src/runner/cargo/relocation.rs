//! Makes a folder appear at a path of another length, without copying it.
//!
//! A scenario that builds a path from `CARGO_MANIFEST_DIR`, or from its current folder, allocates
//! as many bytes as that path has. The stand-ins are made of symbolic links, in the temporary folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::runner::interrupt::TemporaryFolder;

/// How many names are tried for a stand-in. A command that was killed leaves its own behind.
const NAMES: u32 = 4096;
/// The longest name that file systems take.
const LONGEST_NAME: usize = 255;

/// A link to a folder, through which cargo builds what is in it.
#[derive(Debug)]
pub struct Relocation {
    top: PathBuf,
    link: TemporaryFolder,
}

/// A real folder in which a suite runs, since a process sees its own folder with links resolved.
#[derive(Debug)]
pub struct Mirror {
    /// The stand-in for the package's folder.
    pub folder: PathBuf,
    _top: TemporaryFolder,
}

impl Relocation {
    /// Makes `top` appear at a path of `length` bytes. That fails on Windows, and if the temporary
    /// folder's own path is too long.
    pub fn new(top: &Path, length: usize) -> io::Result<Self> {
        Ok(Self {
            link: stand_in(top, length, |path| symlink(top, path))?,
            top: top.to_path_buf(),
        })
    }

    /// Where `real` appears.
    pub fn apparent(&self, real: &Path) -> PathBuf {
        rebase(real, &self.top, self.link.path())
    }

    /// Where `apparent` really is.
    pub fn real(&self, apparent: &Path) -> PathBuf {
        rebase(apparent, self.link.path(), &self.top)
    }

    /// Makes real folders from the top down to `package`, and links all else that is in them.
    pub fn mirror(&self, package: &Path) -> io::Result<Mirror> {
        let length = self.link.path().as_os_str().len();
        let top = stand_in(package, length, |path| fs::create_dir(path))?;
        let way = package.strip_prefix(&self.top).map_err(io::Error::other)?;
        let (mut real, mut folder) = (self.top.clone(), top.path().to_path_buf());
        for step in way.iter().map(Some).chain([None]) {
            for entry in fs::read_dir(&real)? {
                let entry = entry?;
                if step != Some(&entry.file_name()) {
                    symlink(&entry.path(), &folder.join(entry.file_name()))?;
                }
            }
            if let Some(step) = step {
                real.push(step);
                folder.push(step);
                fs::create_dir(&folder)?;
            }
        }
        Ok(Mirror { folder, _top: top })
    }
}

/// Has `create` make a path of `length` bytes in the temporary folder. Its name follows from `real`,
/// so that cargo finds its earlier build. Whatever already has a name, whoever made it, is passed over.
fn stand_in(
    real: &Path,
    length: usize,
    create: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<TemporaryFolder> {
    let folder = std::env::temp_dir().canonicalize()?;
    let room = length.saturating_sub(folder.as_os_str().len() + 1);
    if !(1..=LONGEST_NAME).contains(&room) {
        return Err(io::Error::other(
            "no path in the temporary folder has that length",
        ));
    }
    let first = crc32fast::hash(real.as_os_str().as_encoded_bytes());
    for number in (0..NAMES).map(|attempt| first.wrapping_add(attempt)) {
        let name = format!("{:_>room$}", format!("check-perf-{number:08x}"));
        let path = folder.join(&name[name.len() - room..]);
        match TemporaryFolder::made_by(|| create(&path).map(|()| path)) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made,
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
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
