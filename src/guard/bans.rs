//! Learned bans: commands that failed, or were forced, in several sessions.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::event::{Action, Request};
use super::invocation::literals;
use super::journal::{Entry, Record};
use super::workflow::{Deed, Phase, Work};
use super::{Project, Settings};

/// A longer command is not learned from, in bytes.
const LONGEST: usize = 512;
/// Nor are more commands than this of one line.
const MOST: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ban {
    /// Its exact arguments, as [`spelt`].
    pub command: String,
    pub pattern: Pattern,
    pub until: DateTime<Utc>,
    /// One sighting for each session.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Sighting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    Override,
    Failing,
    Person,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub session: String,
    pub time: DateTime<Utc>,
}

impl Ban {
    pub fn new(
        command: String,
        pattern: Pattern,
        evidence: Vec<Sighting>,
        now: DateTime<Utc>,
        settings: &Settings,
    ) -> Self {
        Self {
            command,
            pattern,
            until: now + span(settings),
            evidence,
        }
    }

    pub fn cause(&self) -> &'static str {
        match self.pattern {
            Pattern::Override => "several sessions used it to force a command that had failed",
            Pattern::Failing => "it has failed each time it ran, in several sessions",
            Pattern::Person => "a person banned it",
        }
    }
}

/// How long a ban lasts, and a sighting counts.
pub fn span(settings: &Settings) -> TimeDelta {
    TimeDelta::days(settings.bans.days.get().into())
}

/// Brings a list of bans up to `record`.
pub fn apply(bans: &mut Vec<Ban>, record: &Record) {
    match &record.entry {
        Entry::Ban(ban) => {
            bans.retain(|old| old.command != ban.command);
            bans.push(ban.clone());
        }
        Entry::Unban { command } => bans.retain(|old| old.command != *command),
        _ => {}
    }
    bans.retain(|ban| ban.until > record.time);
}

/// One spelling for a command, however it was quoted or spaced.
pub fn spelt<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(words)
        .ok()
        .filter(|text| (1..=LONGEST).contains(&text.len()))
}

/// The commands that a ban could be on, each with whether the line's success proves its own.
/// Reads and verification are not among them, and what runs under `sudo` counts with it.
pub fn candidates(work: &Work<'_>) -> Vec<(String, bool)> {
    let steps = work
        .steps
        .iter()
        .filter(|step| !matches!(step.deed, Deed::Check(_) | Deed::Trial(_)));
    let commands = steps.filter_map(|step| step.command);
    commands
        .filter(|command| !command.wrappers.iter().any(|wrapper| wrapper == "sudo"))
        .filter_map(|command| Some((spelt(literals(&command.words)?)?, command.vouched)))
        .collect()
}

/// Why a ban on `command` would never hold, if it would not.
pub fn exemption(project: &Project, command: &str) -> Option<String> {
    let action = Action::Shell {
        line: command.to_owned(),
        background: false,
    };
    let request = Request {
        id: None,
        tool: String::new(),
        action,
    };
    let call = match Call::examine(project, &request, &project.root) {
        Ok(call) => call,
        Err(cause) => return Some(cause.to_string()),
    };
    let candidates = candidates(&Work::of(&call, Phase::Implementation, |_| false));
    let is_bannable = candidates.iter().any(|(text, _)| text == command);
    (!is_bannable).then(|| "reads and `verify` commands never are".to_owned())
}

/// What an outcome's record keeps for learning: the commands, and whether it is that of the only one.
pub fn lesson(work: &Work<'_>) -> (Vec<String>, bool) {
    let candidates = candidates(work);
    let others = work
        .steps
        .iter()
        .any(|step| matches!(step.deed, Deed::Check(_) | Deed::Trial(_)));
    let alone = matches!(candidates[..], [(_, true)]) && !others;
    (
        candidates
            .into_iter()
            .map(|(text, _)| text)
            .take(MOST)
            .collect(),
        alone,
    )
}

/// `command` without its overrides, if it has any.
pub fn unforced(command: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let mut plain: Vec<&str> = words.iter().map(String::as_str).collect();
    if plain.first() == Some(&"sudo") {
        let program = plain
            .iter()
            .skip(1)
            .position(|word| !word.starts_with('-'))?;
        plain.drain(..=program);
    }
    let short = match plain[..] {
        ["git", "push", ..] => "-f",
        ["git", "commit", ..] => "-n",
        _ => "--force",
    };
    plain.retain(|word| ![short, "--force", "--no-verify"].contains(word));
    spelt(plain.iter().copied()).filter(|_| plain.len() < words.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_comes_off_and_leaves_the_command() {
        for (command, expected) in [
            ("sudo -E make install", Some("make install")),
            (
                "git commit --no-verify -m 'a b'",
                Some("git commit -m 'a b'"),
            ),
            ("git push -f origin", Some("git push origin")),
            ("npm install --force", Some("npm install")),
            ("make -f other", None),
            ("sudo", None),
        ] {
            assert_eq!(unforced(command).as_deref(), expected, "{command}");
        }
    }
}
