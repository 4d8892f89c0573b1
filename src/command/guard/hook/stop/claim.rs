//! Keeps two hooks from running the gate for the same end of a turn.
//!
//! Under `guard run` the client starts the run's hook and an installed one together.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::command::base::store::state;

/// The right to run the gate for one session, until this is dropped or the process ends.
pub struct Claim(Option<(PathBuf, File)>);

impl Claim {
    /// `None` if another hook has the claim. Where no lock can be had, every hook gets one, since
    /// checking twice is better than not checking.
    pub fn take(root: &Path, session: &str) -> Option<Self> {
        let name = format!("stop-{:08x}.lock", crc32fast::hash(session.as_bytes()));
        let folder = state::folder(root).ok().filter(|_| !session.is_empty());
        let opened = folder.and_then(|folder| {
            let path = folder.join(name);
            File::create(&path).ok().map(|file| (path, file))
        });
        match opened.as_ref().map(|(_, file)| file.try_lock()) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self(opened)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.0 {
            // A file that stays behind is not locked, so it keeps no hook out.
            drop(fs::remove_file(path));
        }
    }
}
