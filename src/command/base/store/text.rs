//! Reading text of a bounded size, however an editor or a shell encoded it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A size that an input may not exceed.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub mebibytes: u64,
}

/// The limit for a baseline, a measurement or a review.
pub const DATA_LIMIT: Limit = Limit { mebibytes: 256 };
/// The limit for the files that people write by hand.
pub const SETTINGS_LIMIT: Limit = Limit { mebibytes: 16 };

impl Limit {
    pub const fn bytes(self) -> u64 {
        self.mebibytes << 20
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {cause}. Check the path and its permissions, then try again.")]
    Io { name: String, cause: io::Error },
    #[error("{name} is larger than the limit of {} MiB. Check that it is the right input.", limit.mebibytes)]
    TooLarge { name: String, limit: Limit },
    #[error("{name} is not UTF-8 text. Save it as UTF-8, then try again.")]
    NotText { name: String },
}

/// The text of the file at `path`.
pub fn read(path: &Path, limit: Limit) -> Result<String, Error> {
    let name = path.display().to_string();
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    match opened {
        Ok((size, _)) if size > limit.bytes() => Err(Error::TooLarge { name, limit }),
        Ok((size, file)) => read_sized(file, &name, limit, size as usize),
        Err(cause) => Err(Error::Io { name, cause }),
    }
}

/// As [`read`], but an absent file is `None`. A link that leads nowhere is an error.
pub fn read_if_present(path: &Path, limit: Limit) -> Result<Option<String>, Error> {
    match read(path, limit) {
        Err(Error::Io { cause, .. })
            if cause.kind() == io::ErrorKind::NotFound && !path.is_symlink() =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// The text of a stream, which errors call `name`. An endless one is read only to the limit.
pub fn read_stream(stream: impl Read, name: &str, limit: Limit) -> Result<String, Error> {
    read_sized(stream, name, limit, 0)
}

fn read_sized(stream: impl Read, name: &str, limit: Limit, size: usize) -> Result<String, Error> {
    let name = name.to_owned();
    match read_at_most(stream, limit.bytes() as usize + 1, size) {
        Err(cause) => Err(Error::Io { name, cause }),
        Ok(bytes) if bytes.len() as u64 > limit.bytes() => Err(Error::TooLarge { name, limit }),
        Ok(bytes) => match encoding_rs::UTF_8.decode(&bytes) {
            // Nothing to convert or strip: spare a large file its copy.
            (Cow::Borrowed(text), _, false) if text.len() == bytes.len() => {
                String::from_utf8(bytes).or(Err(Error::NotText { name }))
            }
            (text, _, false) => Ok(text.into_owned()),
            (_, _, true) => Err(Error::NotText { name }),
        },
    }
}

/// Reads a stream into a buffer that never grows past `most` bytes.
/// `read_to_end` alone could reserve twice that.
fn read_at_most(mut stream: impl Read, most: usize, expected: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut step) = (Vec::new(), expected.max(4096) + 1);
    while step > 0 {
        bytes.try_reserve_exact(step)?;
        if stream.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
            break;
        }
        step = bytes.len().min(most.saturating_sub(bytes.len()));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: Limit = Limit { mebibytes: 1 };

    #[test]
    fn a_byte_order_mark_picks_the_encoding_and_is_dropped() {
        for bytes in [&b"\xEF\xBB\xBF{}"[..], b"\xFF\xFE{\0}\0", b"{}"] {
            assert_eq!(read_stream(bytes, "input", ONE).unwrap(), "{}");
        }
    }

    #[test]
    fn malformed_bytes_are_refused() {
        let result = read_stream(&b"caf\xE9"[..], "input", ONE);
        assert!(matches!(result, Err(Error::NotText { .. })));
    }

    #[test]
    fn the_limit_itself_is_read_and_an_endless_stream_is_refused() {
        let full = io::repeat(b' ').take(1 << 20);
        assert_eq!(read_stream(full, "input", ONE).unwrap().len(), 1 << 20);
        let result = read_stream(io::repeat(b' '), "input", ONE);
        assert!(matches!(result, Err(Error::TooLarge { .. })));
    }
}
