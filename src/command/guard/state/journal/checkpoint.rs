//! A summary of the journal up to some record, kept so that nothing has to read the journal again.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{Error, Position};
use super::line::Chain;
use super::reader::Lines;
use super::record::Record;
use super::sealed_file::{Held, SealedFile};
use super::writer::Journal;
use crate::command::base::layout;
use crate::command::guard::model::ban::Key;

/// How many records a replay applies between two saves. With progress saved, a replay that meets
/// the hook's deadline goes on in the next hook.
const STRIDE: usize = 1_000;

/// What can be worked out from the journal's records alone.
pub trait Summary: Default + Serialize + DeserializeOwned {
    /// Its file in the state folder.
    const FILE: &str;

    fn apply(&mut self, record: &Record, key: &Key);

    /// Notes that the journal has lost a record at this point.
    fn lose(&mut self) {}
}

#[derive(Default, Serialize, Deserialize)]
struct Saved<T> {
    position: Position,
    summary: T,
}

pub struct Checkpoint<T> {
    file: SealedFile,
    saved: Saved<T>,
    key: Key,
    /// What was wrong with the saved file, if it had to be rebuilt.
    pub flaw: Option<String>,
}

impl<T: Summary> Checkpoint<T> {
    /// The summary of the whole journal. A damaged file is never loaded: the journal is replayed.
    pub fn load(journal: &Journal, key: Key) -> Result<Self, Error> {
        let file = SealedFile::open(journal.path.with_file_name(T::FILE))?;
        let (saved, mut flaw) = match file.read()? {
            Held::Nothing => (Saved::default(), None),
            Held::Whole(saved) => (saved, None),
            Held::Damaged(why) => (Saved::default(), Some(why)),
        };
        let mut checkpoint = Self {
            file,
            saved,
            key,
            flaw: None,
        };
        let anchor = checkpoint.saved.position.checksum.clone();
        if anchor.is_none() || anchor != journal.end.checksum {
            if !checkpoint.replay(journal, None)? {
                flaw = Some("it does not match the journal".to_owned());
                checkpoint.saved = Saved::default();
                checkpoint.replay(journal, anchor)?;
            }
            checkpoint.save(journal)?;
        }
        checkpoint.flaw =
            flaw.map(|why| format!("{}/{} is damaged ({why})", layout::STATE, T::FILE));
        Ok(checkpoint)
    }

    pub fn summary(&self) -> &T {
        &self.saved.summary
    }

    /// Takes in a record that was just appended.
    pub fn apply(&mut self, record: &Record) {
        self.saved.summary.apply(record, &self.key);
    }

    pub fn save(&mut self, journal: &Journal) -> Result<(), Error> {
        self.saved.position.clone_from(&journal.end);
        self.file.write(&self.saved)
    }

    /// Applies the records after the saved position; false if the journal does not go on from
    /// there. `awaited` is the checksum of a record that is known to have been written.
    fn replay(&mut self, journal: &Journal, mut awaited: Option<String>) -> Result<bool, Error> {
        let unreadable = |cause| Error::reading(&journal.path)(cause);
        let Position { offset, checksum } = self.saved.position.clone();
        let mut is_joined = checksum.is_none();
        let mut chain = Chain {
            last: checksum,
            frayed: false,
        };
        let mut lines =
            Lines::new(&journal.file, offset, journal.end.offset).map_err(unreadable)?;
        let mut unsaved = 0;
        while let Some(text) = lines.next().map_err(unreadable)? {
            let link = chain.link::<Record>(text);
            let Some(record) = link.record else { continue };
            if link.after_loss && !is_joined {
                return Ok(false);
            } else if link.after_loss {
                self.saved.summary.lose();
            } else if unsaved >= STRIDE && awaited.is_none() {
                // Only here is it certain that the journal goes on from the saved position.
                self.file.write(&self.saved)?;
                unsaved = 0;
            }
            awaited.take_if(|checksum| chain.last.as_ref() == Some(checksum) || link.after_loss);
            self.saved.summary.apply(&record, &self.key);
            self.saved.position = Position {
                offset: lines.offset,
                checksum: chain.last.clone(),
            };
            (is_joined, unsaved) = (true, unsaved + 1);
        }
        let is_cut = chain.last != journal.end.checksum || (chain.frayed && !journal.is_anchored);
        if is_cut || awaited.is_some() {
            self.saved.summary.lose();
        }
        Ok(is_joined)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::command::guard::state::journal::Entry;

    /// How many records can be applied before the deadline.
    static TIME: AtomicUsize = AtomicUsize::new(0);

    #[derive(Default, Serialize, Deserialize)]
    struct Count(usize);

    impl Summary for Count {
        const FILE: &str = "count.json";

        fn apply(&mut self, _: &Record, _: &Key) {
            assert!(TIME.fetch_sub(1, Relaxed) > 0, "the deadline");
            self.0 += 1;
        }
    }

    #[test]
    fn a_replay_that_meets_the_deadline_goes_on_where_it_was() {
        let root = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(root.path()).unwrap();
        for _ in 0..STRIDE + 200 {
            journal.append(&mut Record::new(Entry::Start)).unwrap();
        }
        let load = |time| {
            TIME.store(time, Relaxed);
            std::panic::catch_unwind(|| {
                Checkpoint::<Count>::load(&journal, Key([0; 16]))
                    .unwrap()
                    .summary()
                    .0
            })
            .ok()
        };
        assert_eq!(load(STRIDE + 100), None);
        assert_eq!(load(200), Some(STRIDE + 200));
        assert_eq!(load(0), Some(STRIDE + 200));
    }
}
