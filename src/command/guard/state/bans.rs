//! Following the bans through the journal.

use super::journal::{Entry, Record};
use crate::command::guard::model::ban::Ban;

/// Applies `record` to a list of bans, and drops those that had lapsed by then.
pub fn apply(bans: &mut Vec<Ban>, record: &Record) {
    match &record.entry {
        Entry::Ban(ban) => {
            bans.retain(|old| old.target != ban.target);
            bans.push(ban.clone());
        }
        Entry::Unban(target) => bans.retain(|old| old.target != *target),
        _ => {}
    }
    bans.retain(|ban| ban.until > record.time);
}
