//! Learned bans: commands that failed, or were forced, in several sessions.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher24;

use super::outline::Outliner;
use super::settings::Settings;

/// A longer command is not learned from, in bytes.
const LONGEST: usize = 512;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ban {
    #[serde(flatten)]
    pub target: Banned,
    pub pattern: Pattern,
    pub until: DateTime<Utc>,
    /// One sighting for each session.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Sighting>,
}

/// The command that a ban is on, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Banned {
    /// Its outline. Where there is no digest, this is the whole command.
    pub command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// The secret key of a project's digests, which tell commands apart and do not show them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Key(pub [u8; 16]);

/// Starts a digest. [`canonical`] would quote it, so it starts no command.
const DIGEST: char = '#';

impl Key {
    /// The digest of a command as [`canonical`] writes it. A digest is its own.
    pub fn digest(&self, command: &str) -> String {
        if command.starts_with(DIGEST) {
            return command.to_owned();
        }
        let hash = SipHasher24::new_with_key(&self.0).hash(command.as_bytes());
        format!("{DIGEST}{:016x}", hash.h1)
    }
}

impl Banned {
    /// `command` is as [`canonical`] writes it.
    pub fn new(command: &str, outliner: &Outliner<'_>, key: &Key) -> Self {
        let words = shlex::split(command).unwrap_or_default();
        let outline = outliner.command(words.iter().map(String::as_str), None);
        Self {
            digest: (outline != command).then(|| key.digest(command)),
            command: outline,
        }
    }

    /// Whether this is `command`, which is as [`canonical`] writes it.
    pub fn is(&self, command: &str, key: Option<&Key>) -> bool {
        match &self.digest {
            Some(digest) => key.is_some_and(|key| key.digest(command) == *digest),
            None => self.command == command,
        }
    }

    /// The word by which a person can name it, if its outline does not.
    pub fn id(&self) -> Option<&str> {
        self.digest.as_ref()?.strip_prefix(DIGEST)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    /// It forced a command that had failed, as with `--no-verify`.
    Override,
    /// It has failed each time.
    Failing,
    /// A person banned it.
    Person,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub session: String,
    pub time: DateTime<Utc>,
}

impl Ban {
    pub fn new(
        target: Banned,
        pattern: Pattern,
        evidence: Vec<Sighting>,
        now: DateTime<Utc>,
        settings: &Settings,
    ) -> Self {
        Self {
            target,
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

/// `command` without `sudo`, `--force` or `--no-verify`, if it has any of them.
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
    canonical(plain.iter().copied()).filter(|_| plain.len() < words.len())
}

/// Joins a command's words into one line that is the same however they were quoted or spaced.
/// `None` if that is empty or too long.
pub fn canonical<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(words)
        .ok()
        .filter(|text| (1..=LONGEST).contains(&text.len()))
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
