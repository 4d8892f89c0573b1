//! Adding records to the journal, and keeping the task, the bans and the recent edits in step
//! with them. A [`Recorder`] holds the journal's lock for as long as it lives.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::bans;
use super::journal::{self, Checkpoint, Entry, Error, Journal, Mover, Record, Summary};
use super::recent::Recent;
use crate::command::base::layout;
use crate::command::guard::model::ban::{self, Ban, Banned, Key, Pattern};
use crate::command::guard::model::event::Outcome;
use crate::command::guard::model::outline::Outliner;
use crate::command::guard::model::{Project, Settings, run};
use crate::command::guard::wording::{code, shortened};
use crate::command::guard::workflow::Task;

/// The task and the bans, which are all that a decision needs from earlier calls. It stays small
/// however long the journal grows.
#[derive(Default, Serialize, Deserialize)]
struct State {
    task: Task,
    bans: Vec<Ban>,
    /// Whether the journal has lost a record since the last one that held the task.
    is_lost: bool,
}

impl State {
    fn follow(&mut self, record: &Record) {
        if let Some(task) = &record.task {
            self.task.clone_from(task);
            self.is_lost = false;
        }
        bans::apply(&mut self.bans, record);
        self.bans.iter_mut().for_each(|ban| ban.evidence.clear());
    }

    fn task(&self) -> Task {
        if self.is_lost {
            Task::after_loss()
        } else {
            self.task.clone()
        }
    }
}

impl Summary for State {
    const FILE: &str = "state.json";

    fn apply(&mut self, record: &Record, _: &Key) {
        self.follow(record);
    }

    fn lose(&mut self) {
        self.is_lost = true;
    }
}

/// The task and the bans in force, read from the journal without writing anything.
pub fn peek(root: &Path) -> Result<(Task, Vec<Ban>), Error> {
    let mut state = State::default();
    journal::read(root, |line| {
        if line.damage.is_some() {
            state.lose();
        }
        line.record.iter().for_each(|record| state.follow(record));
        Ok::<(), Error>(())
    })?;
    let now = Utc::now();
    state.bans.retain(|ban| ban.until > now);
    Ok((state.task(), state.bans))
}

pub struct Recorder {
    journal: Journal,
    state: Option<Checkpoint<State>>,
    recent: Option<Checkpoint<Recent>>,
    /// The key of the digests, once a summary is loaded.
    pub key: Option<Key>,
    session: Option<String>,
    call: Option<String>,
    /// The current task, once [`Self::load_state`] has run. Every later record carries a copy.
    pub task: Task,
    /// A sentence for each damaged file that was rebuilt, to show to the agent or the person.
    pub repairs: Vec<String>,
}

impl Recorder {
    /// Waits for the journal's lock, which is held until this is dropped.
    pub fn open(root: &Path, session: Option<&str>, call: Option<&str>) -> Result<Self, Error> {
        let name = |text: &str| shortened(text, 128);
        let mut journal = Journal::open(root)?;
        if journal.is_full() {
            journal.trim(&[State::FILE, Recent::FILE])?;
            journal = Journal::open(root)?;
        }
        Ok(Self {
            journal,
            key: None,
            state: None,
            recent: None,
            session: session.map(name),
            call: call.map(name),
            task: Task::default(),
            repairs: Vec::new(),
        })
    }

    pub fn load_state(&mut self) -> Result<(), Error> {
        let (key, is_new_key) = self.journal.key()?;
        self.key = Some(key.clone());
        let mut state = Checkpoint::<State>::load(&self.journal, key)?;
        let is_lost = state.summary().is_lost;
        self.task = state.summary().task();
        let flaw = state.flaw.take();
        self.state = Some(state);
        if let Some(flaw) = flaw {
            self.repair(format!("{flaw}, and was rebuilt from the journal"))?;
        }
        for Ban { target, .. } in self.bans(Utc::now()) {
            if is_new_key && target.digest.is_some() {
                self.repair(format!(
                    "{}/{} was lost, and with it the ban on {}",
                    layout::STATE,
                    journal::KEY,
                    code(&target.command)
                ))?;
                self.record(Entry::Unban(target))?;
            }
        }
        if is_lost {
            self.repair("the journal has lost a record that may have moved the task, so the task starts again at `intake`, unverified".to_owned())?;
        }
        Ok(())
    }

    pub fn load_key(&mut self) -> Result<Key, Error> {
        let key = match self.key.take() {
            Some(key) => key,
            None => self.journal.key()?.0,
        };
        Ok(self.key.insert(key).clone())
    }

    pub fn load_recent(&mut self) -> Result<(), Error> {
        let key = self.load_key()?;
        let mut recent = Checkpoint::<Recent>::load(&self.journal, key)?;
        let flaw = recent.flaw.take();
        self.recent = Some(recent);
        flaw.map_or(Ok(()), |flaw| {
            self.repair(format!("{flaw}, and was rebuilt from the journal"))
        })
    }

    fn repair(&mut self, why: String) -> Result<(), Error> {
        self.repairs.push(why.clone());
        self.record(Entry::Repair { why })
    }

    /// The bans in force at `now`, without their evidence.
    pub fn bans(&self, now: DateTime<Utc>) -> Vec<Ban> {
        let bans = self.state.iter().flat_map(|state| &state.summary().bans);
        bans.filter(|ban| ban.until > now).cloned().collect()
    }

    /// How many attempts this session has made at `file` since the user's last prompt.
    pub fn attempts(&self, file: &str) -> u32 {
        let counted = self.recent.as_ref().zip(self.session.as_ref());
        counted.map_or(0, |(recent, session)| {
            recent.summary().attempts.at(session, file)
        })
    }

    pub fn record(&mut self, entry: Entry) -> Result<(), Error> {
        let mut record = Record {
            session: self.session.clone(),
            run: run::id(),
            call: self.call.clone(),
            task: self.state.as_ref().map(|_| self.task.clone()),
            ..Record::new(entry)
        };
        self.journal.append(&mut record)?;
        if let Some(state) = &mut self.state {
            state.apply(&record);
            state.save(&self.journal)?;
        }
        if let Some(recent) = &mut self.recent {
            recent.apply(&record);
            recent.save(&self.journal)?;
        }
        Ok(())
    }

    /// Records the move that `step` makes, if it makes one. A note is recorded either way.
    pub fn move_task(
        &mut self,
        by: Mover,
        note: Option<&str>,
        step: impl FnOnce(&mut Task) -> bool,
    ) -> Result<bool, Error> {
        let from = self.task.phase;
        let has_moved = step(&mut self.task);
        if has_moved || note.is_some() {
            let note = note.map(|note| shortened(note, 4096));
            self.record(Entry::Phase {
                from,
                to: self.task.phase,
                by,
                note,
            })?;
        }
        Ok(has_moved)
    }

    /// Moves the task through every phase whose evidence is complete.
    pub fn settle(&mut self, project: &Project) -> Result<(), Error> {
        while self.move_task(Mover::Evidence, None, |task| {
            task.advance(|| project.verify(), false)
        })? {}
        Ok(())
    }

    /// Bans `command` if enough sessions have shown a pattern with it.
    pub fn learn(
        &mut self,
        command: &str,
        outliner: &Outliner<'_>,
        settings: &Settings,
    ) -> Result<Option<Ban>, Error> {
        let (now, key) = (Utc::now(), self.load_key()?);
        let digest = key.digest(command);
        for pattern in [Pattern::Override, Pattern::Failing] {
            let Some(recent) = &self.recent else { break };
            let evidence = recent
                .summary()
                .sightings(&digest, pattern, now - ban::span(settings));
            if evidence.len() < settings.bans.sessions.get().into() {
                continue;
            }
            // `Recent` knows a command only from its first failure on, so an earlier success must be
            // looked for in the journal.
            let is_success = |record: &Record| matches!(&record.entry, Entry::Outcome { outcome: Outcome::Succeeded, commands, .. } if commands.iter().any(|own| key.digest(own) == digest));
            if pattern == Pattern::Failing && self.journal.any(&[&digest, command], is_success)? {
                continue;
            }
            let target = Banned::new(command, outliner, &key);
            let ban = Ban::new(target, pattern, evidence, now, settings);
            self.record(Entry::Ban(ban.clone()))?;
            return Ok(Some(ban));
        }
        Ok(None)
    }
}
