//! Keeping the journal within its bound, by dropping its oldest records.

use std::{fs, io};

use chrono::Utc;

use super::files::{BOUND, Error, Position};
use super::line;
use super::reader::Lines;
use super::record::{Entry, Record};
use super::writer::{self, Journal};
use crate::command::base::store::{atomic, seal};
use crate::command::guard::workflow::Task;

/// About how many of the newest bytes a trim keeps.
const KEPT: u64 = 8 << 20;

/// The dropped part of a journal, as far as it still matters.
#[derive(Default)]
struct Dropped {
    /// The records of the bans in force.
    bans: Vec<Record>,
    /// The last line that holds a task.
    task: Vec<u8>,
    /// Where it ends, and the checksum of its last record.
    end: Position,
}

impl Journal {
    pub fn is_full(&self) -> bool {
        self.end.offset > BOUND
    }

    /// Replaces the journal with its newest records, after some that carry the bans and the task
    /// over. The files in `summaries` point into the old journal, so they are removed.
    pub fn trim(mut self, summaries: &[&str]) -> Result<(), Error> {
        let content = self.trimmed().map_err(Error::reading(&self.path))?;
        let staged = atomic::stage(&self.path, &content)?;
        // Once the new file is in place, our lock keeps nobody out.
        for name in summaries {
            let path = self.path.with_file_name(name);
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                removed => removed.map_err(Error::writing(&path))?,
            }
        }
        self.end.offset = content.len() as u64;
        self.head.write(&self.end)?;
        Ok(staged.commit()?)
    }

    fn trimmed(&self) -> io::Result<Vec<u8>> {
        let Dropped { bans, task, end } = self.dropped()?;
        let marker = Record {
            task: match line::parse::<Record>(&task) {
                Ok(record) => record.data.task,
                Err(_) => (!task.is_empty()).then(Task::after_loss),
            },
            ..Record::new(Entry::Trimmed {
                resumes: end.checksum,
            })
        };
        let (mut content, mut previous) = (Vec::new(), None);
        for record in bans.into_iter().chain([marker]) {
            let sealed = seal::seal(Record { previous, ..record }).map_err(io::Error::other)?;
            serde_json::to_writer(&mut content, &sealed)?;
            content.push(b'\n');
            previous = Some(sealed.checksum);
        }
        content.extend(writer::bytes(&self.file, end.offset, self.end.offset)?);
        Ok(content)
    }

    /// Reads up to the first record that is kept. To meet the hook's deadline with a journal of
    /// any length, it parses only the lines that could matter.
    fn dropped(&self) -> io::Result<Dropped> {
        let mut dropped = Dropped::default();
        let mut lines = Lines::new(&self.file, 0, self.end.offset)?;
        while let Some(text) = lines.next()? {
            let is_kept = dropped.end.offset >= self.end.offset - KEPT;
            let holds = |word| str::from_utf8(text).is_ok_and(|text| text.contains(word));
            let record = (is_kept || holds("ban\"")).then(|| line::parse::<Record>(text));
            match record.and_then(Result::ok) {
                Some(first) if is_kept => {
                    dropped.end.checksum = first.data.previous;
                    return Ok(dropped);
                }
                Some(record) => dropped.follow_bans(record.data),
                None => {}
            }
            if holds("\"task\":") {
                text.clone_into(&mut dropped.task);
            }
            dropped.end.offset = lines.offset;
        }
        dropped.end.checksum.clone_from(&self.end.checksum);
        Ok(dropped)
    }
}

impl Dropped {
    fn follow_bans(&mut self, record: Record) {
        let target = match &record.entry {
            Entry::Ban(ban) => &ban.target,
            Entry::Unban(target) => target,
            _ => return,
        };
        self.bans
            .retain(|old| !matches!(&old.entry, Entry::Ban(ban) if ban.target == *target));
        if matches!(&record.entry, Entry::Ban(ban) if ban.until > Utc::now()) {
            self.bans.push(record);
        }
    }
}
