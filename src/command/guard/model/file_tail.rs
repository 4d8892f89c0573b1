//! Reading the end of a file that another program wrote, and that may be of any size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// The last `limit` bytes of `file`, as text.
pub fn read(mut file: File, limit: u64) -> io::Result<String> {
    let start = file.metadata()?.len().saturating_sub(limit);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
