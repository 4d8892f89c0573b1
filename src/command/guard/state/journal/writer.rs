//! Appending to the journal, under its lock, at a cost that does not depend on its length.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::files::{self, Error, FILE, HEAD, Position, private};
use super::line;
use super::reader::Lines;
use super::record::Record;
use super::sealed_file::{Held, SealedFile};
use crate::command::base::store::{seal, state};

/// The journal, locked until this is dropped.
pub struct Journal {
    pub(super) path: PathBuf,
    pub(super) file: File,
    pub(super) end: Position,
    /// Whether `journal.head` was intact, so that the true last record is known even if lines were
    /// removed.
    pub(super) is_anchored: bool,
    pub(super) head: SealedFile,
    /// Whether the last line lacks its newline, as after a write that was cut short.
    is_torn: bool,
}

impl Journal {
    pub fn open(root: &Path) -> Result<Self, Error> {
        let folder = state::folder(root)?;
        let path = folder.join(FILE);
        let (file, offset) =
            files::open_locked(&path, private().append(true).create(true), File::lock)
                .map_err(Error::writing(&path))?;
        let head = SealedFile::open(folder.join(HEAD))?;
        let (known, is_anchored) = match head.read()? {
            Held::Whole(position) => (position, true),
            Held::Nothing | Held::Damaged(_) => (Position::default(), false),
        };
        // The journal is ahead of its head after a crash between the two writes. Where it is
        // behind, records were removed: the next one names the last that was, and the gap shows.
        let from = known
            .offset
            .min(offset.saturating_sub(1))
            .max(offset.saturating_sub(2 * line::LONGEST as u64));
        let tail = bytes(&file, from, offset).map_err(Error::reading(&path))?;
        let last = tail
            .rsplit(|byte| *byte == b'\n')
            .filter(|text| !text.is_empty())
            .find_map(|text| line::parse::<Record>(text).ok());
        Ok(Self {
            end: Position {
                offset,
                checksum: last.map(|record| record.checksum).or(known.checksum),
            },
            is_torn: tail.last().is_some_and(|byte| *byte != b'\n'),
            path,
            file,
            is_anchored,
            head,
        })
    }

    pub fn append(&mut self, record: &mut Record) -> Result<(), Error> {
        record.previous.clone_from(&self.end.checksum);
        let mut appended = || {
            let sealed = seal::seal(&*record).map_err(io::Error::other)?;
            let mut text = Vec::with_capacity(512);
            text.extend(self.is_torn.then_some(b'\n'));
            serde_json::to_writer(&mut text, &sealed)?;
            text.push(b'\n');
            if text.len() > line::LONGEST {
                return Err(io::Error::other("the record is too long"));
            }
            self.file.write_all(&text)?;
            Ok(Position {
                offset: self.end.offset + text.len() as u64,
                checksum: Some(sealed.checksum),
            })
        };
        self.end = appended().map_err(Error::writing(&self.path))?;
        self.is_torn = false;
        self.head.write(&self.end)
    }

    /// Whether an intact record that holds one of the strings `texts` satisfies `wanted`. This reads the
    /// whole journal, so no decision calls it.
    pub fn any(&self, texts: &[&str], wanted: impl Fn(&Record) -> bool) -> Result<bool, Error> {
        let quoted = |text: &&str| serde_json::Value::from(*text).to_string();
        let needles: Vec<_> = texts.iter().map(quoted).collect();
        let searched = || {
            let mut lines = Lines::new(&self.file, 0, self.end.offset)?;
            while let Some(line) = lines.next()? {
                if str::from_utf8(line)
                    .is_ok_and(|line| needles.iter().any(|needle| line.contains(needle)))
                    && line::parse(line).is_ok_and(|record| wanted(&record.data))
                {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        searched().map_err(Error::reading(&self.path))
    }
}

pub(super) fn bytes(mut file: &File, from: u64, to: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (to - from) as usize];
    file.seek(SeekFrom::Start(from))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
