//! Counts each session's attempts at each file since the user's last prompt, for `fix-loop`.

use serde::{Deserialize, Serialize};

use super::journal::{Entry, Record};
use super::latest::touch;
use crate::command::guard::model::event::Outcome;

/// By session and file.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempts(Vec<((String, String), Tries)>);

/// Tries at getting one file right. Edits with no failed command between them are one.
#[derive(Default, Serialize, Deserialize)]
struct Tries {
    count: u32,
    /// Whether no command has failed since the last edit.
    is_open: bool,
}

impl Attempts {
    pub fn at(&self, session: &str, file: &str) -> u32 {
        let mut all = self.0.iter();
        let found = all.find(|((own, path), _)| own == session && path == file);
        found.map_or(0, |(_, tries)| tries.count)
    }

    pub fn apply(&mut self, record: &Record) {
        let Some(session) = &record.session else {
            return;
        };
        match &record.entry {
            Entry::Prompt => self.0.retain(|((own, _), _)| own != session),
            Entry::Outcome {
                outcome,
                shell,
                read_only,
                edited,
                ..
            } => {
                for file in edited {
                    let tries = touch(&mut self.0, (session.clone(), file.clone()));
                    tries.count += u32::from(!tries.is_open);
                    tries.is_open = true;
                }
                // A read that fails, such as a `grep` with no match, says nothing about an edit.
                if *shell && !read_only && *outcome == Outcome::Failed {
                    for ((own, _), tries) in &mut self.0 {
                        tries.is_open &= own != session;
                    }
                }
            }
            _ => {}
        }
    }
}
