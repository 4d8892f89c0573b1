//! The sealed files in which the ends of turns keep what they know.

use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::command::base::layout;
use crate::command::base::store::{atomic, seal, state, text};

/// How many sessions are remembered.
pub const SESSIONS: usize = 32;

/// A file that is absent or damaged gives `None`.
pub fn read<T: DeserializeOwned>(root: &Path, name: &str) -> Option<T> {
    let text = text::read(&root.join(layout::STATE).join(name), text::DATA_LIMIT).ok()?;
    Some(seal::unseal(&text).ok()?.data)
}

pub fn write(root: &Path, name: &str, value: &impl Serialize) -> Result<(), atomic::Error> {
    let path = state::folder(root)?.join(name);
    let content = seal::seal(value)
        .and_then(|sealed| Ok(serde_json::to_vec(&sealed)?))
        .map_err(io::Error::other)
        .map_err(atomic::Error::at(&path))?;
    atomic::write(&path, &content)
}
