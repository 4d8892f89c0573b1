//! Reading the journal from end to end, one line in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use super::files::{self, Error, FILE, HEAD, Position};
use super::line::{Chain, Damage, LONGEST};
use super::record::Record;
use super::sealed_file::{self, Held};
use crate::command::base::layout;

/// The lines between two offsets. Of one that is too long to be a record, only the start is kept.
pub(super) struct Lines<'a> {
    input: BufReader<Take<&'a File>>,
    line: Vec<u8>,
    /// Where the next line starts.
    pub offset: u64,
}

impl<'a> Lines<'a> {
    pub fn new(mut file: &'a File, from: u64, to: u64) -> io::Result<Self> {
        file.seek(SeekFrom::Start(from))?;
        let input = BufReader::new(file.take(to.saturating_sub(from)));
        Ok(Self {
            input,
            line: Vec::new(),
            offset: from,
        })
    }

    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let mut length = (&mut self.input)
            .take(LONGEST as u64 + 1)
            .read_until(b'\n', &mut self.line)?;
        if length > LONGEST && !self.line.ends_with(b"\n") {
            length += self.input.skip_until(b'\n')?;
        }
        self.offset += length as u64;
        Ok((length > 0).then_some(&self.line))
    }
}

/// One line of the journal: a record, damage, or a record that is out of place.
pub struct Line {
    pub number: usize,
    pub record: Option<Record>,
    pub damage: Option<Damage>,
}

/// Shows `visit` each line that the journal had when this was called. Hooks are not held up.
pub fn read<E: From<Error>>(
    root: &Path,
    mut visit: impl FnMut(Line) -> Result<(), E>,
) -> Result<(), E> {
    let folder = root.join(layout::STATE);
    let path = folder.join(FILE);
    let unreadable = |cause| Error::reading(&path)(cause);
    let file = match files::open_locked(&path, File::options().read(true), File::lock_shared) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        file => Some(file.map_err(unreadable)?),
    };
    let mut awaited = match sealed_file::peek::<Position>(&folder.join(HEAD))? {
        Held::Whole(head) => head.checksum,
        Held::Nothing | Held::Damaged(_) => None,
    };
    let (mut chain, mut number) = (Chain::default(), 1);
    if let Some((file, length)) = &file {
        file.unlock().map_err(unreadable)?;
        let mut lines = Lines::new(file, 0, *length).map_err(unreadable)?;
        while let Some(text) = lines.next().map_err(unreadable)? {
            let link = chain.link(text);
            awaited.take_if(|head| chain.last.as_ref() == Some(head));
            visit(Line {
                number,
                record: link.record,
                damage: link.damage,
            })?;
            number += 1;
        }
    }
    if awaited.is_some() && !chain.frayed {
        visit(Line {
            number,
            record: None,
            damage: Some(Damage::Cut),
        })?;
    }
    Ok(())
}

/// The intact records of one unattended run.
#[cfg(unix)]
pub fn of_run(root: &Path, run: &str) -> Result<Vec<Record>, Error> {
    let mut records = Vec::new();
    read(root, |line| {
        records.extend(
            line.record
                .filter(|record| record.run.as_deref() == Some(run)),
        );
        Ok::<(), Error>(())
    })?;
    Ok(records)
}
