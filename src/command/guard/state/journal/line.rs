//! Checking the journal's lines: that each matches its checksum, and names the line before it.
//! No I/O.

use serde::de::DeserializeOwned;

use crate::command::base::store::seal::{self, Sealed};

/// No record that the guard writes is longer, in bytes.
pub const LONGEST: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("torn: it ends in the middle of a record")]
    Torn,
    #[error("edited: its checksum does not match its content")]
    Edited,
    #[error("damaged: it is not a record")]
    Foreign,
    #[error("written by a later release of check-perf")]
    Later,
    #[error("out of place: the record before it was removed, or lines were reordered")]
    Unlinked,
    #[error("missing: the journal's last records were removed")]
    Cut,
}

/// A record that names the one before it.
pub trait Linked: DeserializeOwned {
    fn is_readable(&self) -> bool;
    fn previous(&self) -> Option<&str>;

    /// The checksum that the next record names, if this one stands in for dropped records.
    fn resumes(&self) -> Option<&str> {
        None
    }
}

/// The record on a line, if its seal is whole.
pub fn parse<T: Linked>(line: &[u8]) -> Result<Sealed<T>, Damage> {
    if line.len() > LONGEST {
        return Err(Damage::Foreign);
    }
    let text = str::from_utf8(line).map_err(|cause| match cause.error_len() {
        None => Damage::Torn,
        Some(_) => Damage::Foreign,
    })?;
    match seal::unseal::<T>(text.trim_start_matches('\u{feff}').trim_end()) {
        Ok(record) if record.data.is_readable() => Ok(record),
        Ok(_) => Err(Damage::Later),
        Err(seal::Error::Broken) => Err(Damage::Edited),
        Err(seal::Error::Json(cause)) if cause.is_eof() => Err(Damage::Torn),
        Err(seal::Error::Json(_)) => Err(Damage::Foreign),
    }
}

/// The result of checking one line against those before it.
#[derive(Debug)]
pub struct Link<T> {
    /// `None` when the line itself is damaged.
    pub record: Option<T>,
    pub damage: Option<Damage>,
    /// Whether a record that was once written whole is missing just before this one.
    pub after_loss: bool,
}

/// Follows the checksums from line to line.
#[derive(Debug, Default)]
pub struct Chain {
    /// The checksum of the last intact record.
    pub last: Option<String>,
    /// Whether damaged lines came after it.
    pub frayed: bool,
}

impl Chain {
    pub fn link<T: Linked>(&mut self, line: &[u8]) -> Link<T> {
        match parse::<T>(line) {
            Err(damage) => {
                self.frayed = true;
                Link {
                    record: None,
                    damage: Some(damage),
                    after_loss: false,
                }
            }
            Ok(Sealed { checksum, data }) => {
                let after_loss = data.previous() != self.last.as_deref();
                // A damaged line explains the gap after it, and has been reported.
                let damage = (after_loss && !self.frayed).then_some(Damage::Unlinked);
                *self = Self {
                    last: Some(data.resumes().map_or(checksum, String::from)),
                    frayed: false,
                };
                Link {
                    record: Some(data),
                    damage,
                    after_loss,
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Entry, Record};
    use super::*;

    fn lines(count: usize) -> Vec<Vec<u8>> {
        let mut previous = None;
        let line = |number| {
            let mut record = Record::new(Entry::Repair {
                why: format!("é {number}"),
            });
            record.previous = previous.take();
            let sealed = seal::seal(record).unwrap();
            previous = Some(sealed.checksum.clone());
            serde_json::to_vec(&sealed).unwrap()
        };
        (0..count).map(line).collect()
    }

    fn damage(lines: &[Vec<u8>]) -> Vec<(usize, Damage)> {
        let mut chain = Chain::default();
        let links = lines.iter().map(|line| chain.link::<Record>(line).damage);
        links
            .enumerate()
            .filter_map(|(index, damage)| Some((index, damage?)))
            .collect()
    }

    #[test]
    fn a_line_cut_anywhere_is_torn() {
        let line = &lines(1)[0];
        for end in 0..line.len() {
            assert_eq!(
                parse::<Record>(&line[..end]).unwrap_err(),
                Damage::Torn,
                "{end}"
            );
        }
    }

    #[test]
    fn any_changed_byte_costs_that_line_alone() {
        let mut random = fastrand::Rng::with_seed(5);
        let whole = lines(4);
        assert_eq!(damage(&whole), []);
        for _ in 0..500 {
            let (mut lines, index) = (whole.clone(), random.usize(..4));
            let place = random.usize(..lines[index].len());
            lines[index][place] ^= random.u8(1..);
            let found = damage(&lines);
            assert!(
                matches!(found[..], [(line, _)] if line == index),
                "{index}: {found:?}"
            );
        }
    }

    #[test]
    fn a_removed_or_moved_line_shows_at_the_next() {
        let mut moved = lines(4);
        let mut removed = moved.clone();
        removed.remove(1);
        moved.swap(2, 3);
        assert_eq!(damage(&removed), [(1, Damage::Unlinked)]);
        assert_eq!(
            damage(&moved),
            [(2, Damage::Unlinked), (3, Damage::Unlinked)]
        );
    }
}
