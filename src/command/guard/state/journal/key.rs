//! The file that holds the key of the journal's digests.

use std::io;
use std::path::Path;

use super::files::Error;
use super::sealed_file::{self, Held, SealedFile};
use super::writer::Journal;
use crate::command::base::layout;
use crate::command::guard::model::ban::Key;

pub const KEY: &str = "key.json";

impl Journal {
    /// The project's key, and whether it had to be made.
    pub fn key(&self) -> Result<(Key, bool), Error> {
        let path = self.path.with_file_name(KEY);
        let mut file = SealedFile::open(path.clone())?;
        if let Held::Whole(key) = file.read()? {
            return Ok((key, false));
        }
        let mut key = Key([0; 16]);
        getrandom::fill(&mut key.0)
            .map_err(|cause| Error::writing(&path)(io::Error::other(cause.to_string())))?;
        file.write(&key)?;
        Ok((key, true))
    }
}

/// The key of the project at `root`, if it has one. Nothing is written.
pub fn peek_key(root: &Path) -> Result<Option<Key>, Error> {
    match sealed_file::peek(&root.join(layout::STATE).join(KEY))? {
        Held::Whole(key) => Ok(Some(key)),
        Held::Nothing | Held::Damaged(_) => Ok(None),
    }
}
