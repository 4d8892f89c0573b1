//! Files that only save work. One that is absent or damaged is worked out again.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic;

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn write(path: &Path, cache: &impl Serialize) -> Result<(), atomic::Error> {
    let bytes = serde_json::to_vec(cache).map_err(io::Error::from);
    atomic::write_unsynced(path, &bytes.map_err(atomic::Error::at(path))?)
}
