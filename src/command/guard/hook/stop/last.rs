//! The last verdict at the end of a turn, kept with the tree that it was about.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::tree::Stamp;
use super::verdict::Verdict;
use crate::command::base::layout;
use crate::command::base::store::{atomic, seal, state, text};

const FILE: &str = "verdict.json";
/// How many sessions are remembered.
const SESSIONS: usize = 32;

/// The file needs no version: a stamp covers this program, so no other release reuses a verdict.
#[derive(Serialize, Deserialize)]
pub struct Last {
    pub tree: Stamp,
    pub verdict: Verdict,
    /// The sessions that have ended a turn on this tree and verdict, oldest first.
    pub sessions: Vec<String>,
}

impl Last {
    /// A file that is absent or damaged gives `None`, and the gate runs again.
    pub fn read(root: &Path) -> Option<Self> {
        let path = root.join(layout::STATE).join(FILE);
        let text = text::read(&path, text::SETTINGS_LIMIT).ok()?;
        Some(seal::unseal(&text).ok()?.data)
    }

    pub fn write(&self, root: &Path) -> Result<(), atomic::Error> {
        let path = state::folder(root)?.join(FILE);
        let content = seal::seal(self)
            .and_then(|sealed| Ok(serde_json::to_vec(&sealed)?))
            .map_err(io::Error::other)
            .map_err(atomic::Error::at(&path))?;
        atomic::write(&path, &content)
    }

    /// Remembers `session`, and says whether it is new.
    pub fn note_session(&mut self, session: &str) -> bool {
        if self.sessions.iter().any(|known| known == session) {
            return false;
        }
        self.sessions.push(session.to_owned());
        let excess = self.sessions.len().saturating_sub(SESSIONS);
        self.sessions.drain(..excess);
        true
    }
}
