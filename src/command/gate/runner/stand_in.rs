//! Finds a free name in the temporary folder, for a path that must have a certain length.
//!
//! A scenario that builds a path from `CARGO_MANIFEST_DIR`, or from its current folder, allocates
//! as many bytes as that path has. So whatever stands in for a checkout needs the right length.

use std::io;
use std::path::{Path, PathBuf};

use crate::command::base::layout;
use crate::command::base::process::interrupt::TemporaryFolder;

/// How many names are tried.
const NAMES: u32 = 4096;
/// The longest name that file systems take.
const LONGEST_NAME: usize = 255;

/// The folder in which stand-ins for the checkout at `top` are made. It is outside the checkout,
/// since cargo and rustup read the settings of every folder above a crate.
pub fn parent(top: &Path) -> io::Result<PathBuf> {
    match layout::real_path(&std::env::temp_dir())? {
        inside if inside.starts_with(top) && cfg!(unix) => layout::real_path(Path::new("/tmp")),
        outside => Ok(outside),
    }
}

/// Has `create` make a path of `length` bytes in `parent`, or of any length if none there has that.
/// Its name follows from `real`, so that cargo finds its earlier build. A name for which `create`
/// says that it exists is passed over.
pub fn make(
    parent: &Path,
    real: &Path,
    length: usize,
    mut create: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<TemporaryFolder> {
    let room = length.checked_sub(parent.as_os_str().len() + 1);
    let room = room.filter(|room| (1..=LONGEST_NAME).contains(room));
    let first = crc32fast::hash(real.as_os_str().as_encoded_bytes());
    for number in (0..NAMES).map(|attempt| first.wrapping_add(attempt)) {
        let name = format!("check-perf-{number:08x}");
        let room = room.unwrap_or(name.len());
        let name = format!("{name:_>room$}");
        let path = parent.join(&name[name.len() - room..]);
        match TemporaryFolder::made_by(|| create(&path).map(|()| path)) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made,
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
