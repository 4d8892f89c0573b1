//! Counts of recent edits and failures, for `fix-loop` and for learning bans.
//!
//! Each list keeps only its latest entries, so that the file stays small. No decision reads it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::journal::{Entry, Record, Summary};
use crate::command::guard::model::ban::{self, Ban, Key, Pattern, Sighting};
use crate::command::guard::model::event::Outcome;

/// The length of each list.
const KEPT: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Recent {
    /// By session and file.
    #[serde(default)]
    attempts: Vec<((String, String), Attempts)>,
    /// By session, the digests of the commands of lines that failed and have not succeeded since.
    failed: Vec<((String, String), ())>,
    /// For each command's digest and pattern, the sessions that showed it.
    habits: Vec<((String, Pattern), Vec<Sighting>)>,
    /// The last call that was counted.
    call: Option<String>,
}

/// A session's tries at getting one file right. Edits with no failed command between them are one.
#[derive(Default, Serialize, Deserialize)]
struct Attempts {
    count: u32,
    /// Whether no command has failed since the last edit.
    is_open: bool,
}

/// Returns the value under `key`, after creating it if need be and moving it to the front. The
/// oldest entry drops out of a full list.
fn touch<K: PartialEq, V: Default>(list: &mut Vec<(K, V)>, key: K) -> &mut V {
    let old = list
        .iter()
        .position(|(own, _)| *own == key)
        .map(|index| list.remove(index).1);
    list.truncate(KEPT - 1);
    list.insert(0, (key, old.unwrap_or_default()));
    &mut list[0].1
}

impl Recent {
    pub fn attempts(&self, session: &str, file: &str) -> u32 {
        let found = self
            .attempts
            .iter()
            .find(|((own, path), _)| own == session && path == file);
        found.map_or(0, |(_, attempts)| attempts.count)
    }

    /// The sessions in which `command` has shown `pattern` since `start`.
    pub fn sightings(
        &self,
        command: &str,
        pattern: Pattern,
        start: DateTime<Utc>,
    ) -> Vec<Sighting> {
        let habits = self
            .habits
            .iter()
            .filter(|((own, kind), _)| own == command && *kind == pattern);
        habits
            .flat_map(|(_, sightings)| sightings)
            .filter(|sighting| sighting.time > start)
            .cloned()
            .collect()
    }

    fn sight(&mut self, command: &str, pattern: Pattern, session: &str, time: DateTime<Utc>) {
        let sightings = touch(&mut self.habits, (command.to_owned(), pattern));
        sightings.retain(|old| old.session != session);
        sightings.drain(..sightings.len().saturating_sub(KEPT - 1));
        sightings.push(Sighting {
            session: session.to_owned(),
            time,
        });
    }
}

impl Summary for Recent {
    const FILE: &str = "tally.json";

    fn apply(&mut self, record: &Record, key: &Key) {
        // A file that release 0.1.1 or an earlier one wrote holds the commands themselves.
        let failed = self.failed.iter_mut().map(|((_, command), ())| command);
        let habits = self.habits.iter_mut().map(|((command, _), _)| command);
        for command in failed.chain(habits) {
            *command = key.digest(command);
        }
        match (&record.entry, &record.session) {
            (Entry::Ban(Ban { target, .. }) | Entry::Unban(target), _) => {
                let digest = key.digest(target.digest.as_ref().unwrap_or(&target.command));
                self.habits.retain(|((own, _), _)| *own != digest);
            }
            (Entry::Outcome { .. }, _) if record.is_repeat(&mut self.call) => {}
            (
                Entry::Outcome {
                    outcome,
                    shell,
                    read_only,
                    edited,
                    commands,
                    unforced,
                    alone,
                    ..
                },
                Some(session),
            ) => {
                for file in edited {
                    let attempts = touch(&mut self.attempts, (session.clone(), file.clone()));
                    attempts.count += u32::from(!attempts.is_open);
                    attempts.is_open = true;
                }
                // A read that fails, such as a `grep` with no match, says nothing about an edit.
                if *shell && !read_only && *outcome == Outcome::Failed {
                    for ((own, _), attempts) in &mut self.attempts {
                        attempts.is_open &= own != session;
                    }
                }
                for command in commands {
                    let plain = unforced.get(command).cloned();
                    let plain = plain.or_else(|| ban::unforced(command));
                    let plain = plain.map(|plain| ((session.clone(), key.digest(&plain)), ()));
                    let command = &key.digest(command);
                    if plain.is_some_and(|plain| self.failed.contains(&plain)) {
                        self.sight(command, Pattern::Override, session, record.time);
                    }
                    match outcome {
                        Outcome::Succeeded => {
                            self.failed
                                .retain(|((own, text), ())| own != session || text != command);
                            self.habits.retain(|((own, pattern), _)| {
                                own != command || *pattern != Pattern::Failing
                            });
                        }
                        Outcome::Failed => {
                            touch(&mut self.failed, (session.clone(), command.clone()));
                            if *alone {
                                self.sight(command, Pattern::Failing, session, record.time);
                            }
                        }
                        Outcome::Unfinished => {}
                    }
                }
            }
            _ => {}
        }
    }
}
