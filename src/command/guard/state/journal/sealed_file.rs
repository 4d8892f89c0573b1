//! A small sealed file beside the journal, rewritten in place under the journal's lock.
//!
//! A rename and a sync would cost more than the rest of a decision. All that such a file holds
//! can be rebuilt from the journal, so it is enough that a write which was cut short breaks its
//! checksum.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{self, Error, private};
use super::record::VERSION;
use crate::command::base::store::{seal, text};

pub struct SealedFile {
    path: PathBuf,
    file: File,
    length: u64,
    is_new: bool,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    value: T,
}

/// What a sealed file was found to hold.
pub enum Held<T> {
    Nothing,
    Whole(T),
    /// It cannot be used, for this reason.
    Damaged(String),
}

impl SealedFile {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let opened = || {
            let (file, is_new) = match private().write(true).open(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    (private().write(true).create(true).open(&path)?, true)
                }
                file => (file?, false),
            };
            Ok((files::length(&file)?, file, is_new))
        };
        let (length, file, is_new) = opened().map_err(Error::writing(&path))?;
        Ok(Self {
            path,
            file,
            length,
            is_new,
        })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<Held<T>, Error> {
        if self.is_new {
            return Ok(Held::Nothing);
        }
        held(&self.file, self.length).map_err(Error::reading(&self.path))
    }

    pub fn write(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let mut written = || {
            let sealed = seal::seal(Versioned {
                version: VERSION,
                value,
            })
            .map_err(io::Error::other)?;
            let mut bytes = serde_json::to_vec(&sealed)?;
            // Padding covers the old content in the same write, unless much of it is left over.
            let length = bytes.len().next_multiple_of(256);
            bytes.resize(length, b' ');
            self.file.rewind()?;
            self.file.write_all(&bytes)?;
            if self.length > length as u64 {
                self.file.set_len(length as u64)?;
            }
            self.length = length as u64;
            Ok(())
        };
        written().map_err(Error::writing(&self.path))
    }
}

/// Reads the sealed file at `path` without creating it or opening it for writing.
pub fn peek<T: DeserializeOwned>(path: &Path) -> Result<Held<T>, Error> {
    match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Held::Nothing),
        file => file
            .and_then(|file| held(&file, files::length(&file)?))
            .map_err(Error::reading(path)),
    }
}

fn held<T: DeserializeOwned>(mut file: &File, length: u64) -> io::Result<Held<T>> {
    if length > text::SETTINGS_LIMIT.bytes() {
        return Ok(Held::Damaged("it is far too large".to_owned()));
    }
    let mut bytes = vec![0; length as usize];
    file.read_exact(&mut bytes)?;
    Ok(
        match seal::unseal::<Versioned<T>>(&String::from_utf8_lossy(&bytes)) {
            Ok(sealed) if sealed.data.version == VERSION => Held::Whole(sealed.data.value),
            Ok(_) => Held::Damaged("another release wrote it".to_owned()),
            Err(seal::Error::Json(cause)) if cause.is_eof() => {
                Held::Damaged("it was cut short".to_owned())
            }
            Err(seal::Error::Json(_)) => Held::Damaged("it is not a sealed record".to_owned()),
            Err(broken) => Held::Damaged(broken.to_string()),
        },
    )
}
