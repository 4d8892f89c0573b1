//! Following the bans through the journal, and recognising a command that forces a failed one.

use super::journal::{Entry, Record};
use crate::guard::model::ban::{Ban, canonical};

/// Applies `record` to a list of bans, and drops those that had lapsed by then.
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
