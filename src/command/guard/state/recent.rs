//! Counts of recent edits and failures, for `fix-loop` and for learning bans.
//! No decision reads them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::attempts::Attempts;
use super::journal::{Entry, Record, Summary};
use super::latest::{KEPT, touch};
use crate::command::guard::model::ban::{self, Ban, Key, Pattern, Sighting};
use crate::command::guard::model::event::Outcome;

#[derive(Default, Serialize, Deserialize)]
pub struct Recent {
    #[serde(default)]
    pub attempts: Attempts,
    /// By session, the digests of the commands of lines that failed and have not succeeded since.
    failed: Vec<((String, String), ())>,
    /// For each command's digest and pattern, the sessions that showed it.
    habits: Vec<((String, Pattern), Vec<Sighting>)>,
    /// The last call that was counted.
    call: Option<String>,
}

impl Recent {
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
        if matches!(record.entry, Entry::Outcome { .. }) && record.is_repeat(&mut self.call) {
            return;
        }
        self.attempts.apply(record);
        match (&record.entry, &record.session) {
            (Entry::Ban(Ban { target, .. }) | Entry::Unban(target), _) => {
                let digest = key.digest(target.digest.as_ref().unwrap_or(&target.command));
                self.habits.retain(|((own, _), _)| *own != digest);
            }
            (
                Entry::Outcome {
                    outcome,
                    commands,
                    unforced,
                    alone,
                    ..
                },
                Some(session),
            ) => {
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
