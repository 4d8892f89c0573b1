//! The outline of a command: as much of it as may be written to the disk.
//!
//! No rule can tell a secret from other text. So a word is kept only if it is already to be found
//! elsewhere: in this program, in the project's settings, or as the name of a file.

use std::path::{Path, PathBuf};

use super::protected;
use super::settings::Settings;
use crate::command::guard::shell::{self, Line};
use crate::command::guard::wording::is_in;

/// Stands for what is left out.
const GAP: &str = "…";
/// How many words of a line, and commands of it, are looked at.
const MOST_WORDS: usize = 64;
const MOST_COMMANDS: usize = 32;
/// The most letters after the dash of short flags, and digits of a number, that are kept unlisted.
const SHORT_FLAGS: usize = 3;
const SHORT_NUMBER: usize = 2;

pub struct Outliner<'a> {
    /// The words of the commands that the settings list.
    listed: Vec<&'a str>,
    /// Where a relative path starts.
    folder: &'a Path,
}

impl<'a> Outliner<'a> {
    pub fn new(settings: Option<&'a Settings>, folder: &'a Path) -> Self {
        let listed = settings.into_iter().flat_map(Settings::command_words);
        Self {
            listed: listed.collect(),
            folder,
        }
    }

    /// The commands that `line` runs, and the files that it redirects to. Variables' values and
    /// here-documents are no part of either.
    pub fn line(&self, line: &Line) -> String {
        let (mut text, mut joint) = (String::new(), "");
        for command in line.commands.iter().take(MOST_COMMANDS) {
            let words = command.own_words().iter().map(|word| word.text.as_str());
            text += joint;
            text += &self.command(words, command.folders.first());
            joint = if command.is_wrapper { " " } else { "; " };
        }
        if line.commands.len() > MOST_COMMANDS {
            text.extend([joint, GAP]);
        }
        for file in line.written().take(MOST_COMMANDS) {
            text.extend([" > ", &self.word(&file.text, self.folder)]);
        }
        text.trim_start().to_owned()
    }

    /// A program and its arguments. A relative path starts at `folder`, if one is given.
    pub fn command<'w>(
        &self,
        words: impl IntoIterator<Item = &'w str>,
        folder: Option<&PathBuf>,
    ) -> String {
        let folder = folder.map_or(self.folder, PathBuf::as_path);
        let mut kept = Vec::new();
        for (index, word) in words.into_iter().enumerate().take(MOST_WORDS + 1) {
            let outline = match index {
                MOST_WORDS => GAP.to_owned(),
                _ => self.word(word, folder),
            };
            let is_installed = outline == GAP && index == 0 && which::which(word).is_ok();
            kept.push(if is_installed { word.into() } else { outline });
        }
        kept.dedup_by(|next, last| next == GAP && last == GAP);
        kept.join(" ")
    }

    /// Text that was not read as shell, and so may be anything after its first word.
    pub fn text(&self, text: &str) -> String {
        let whole = self.command(text.split(' '), None);
        match whole.split_once(' ') {
            _ if self.is_known(text, self.folder) => text.to_owned(),
            Some((first, _)) if whole != text && first != GAP => format!("{first} {GAP}"),
            Some(_) if whole != text => GAP.to_owned(),
            _ => whole,
        }
    }

    /// One of the guard's messages, with the outline of each text that it quotes.
    pub fn message(&self, message: &str) -> String {
        let parts = message.split('`').enumerate();
        let parts = parts.map(|(index, part)| match index % 2 {
            0 => part.to_owned(),
            _ => self.text(part),
        });
        parts.collect::<Vec<_>>().join("`")
    }

    fn word(&self, word: &str, folder: &Path) -> String {
        match word.split_once('=') {
            _ if self.is_known(word, folder) => match word.contains(' ') || word.is_empty() {
                true => format!("'{word}'"),
                false => word.to_owned(),
            },
            Some((flag, _)) if flag.starts_with("--") && self.is_known(flag, folder) => {
                format!("{flag}={GAP}")
            }
            _ => GAP.to_owned(),
        }
    }

    fn is_known(&self, word: &str, folder: &Path) -> bool {
        let is_short = |text: &str, most, kind: fn(&u8) -> bool| {
            text.len() <= most && text.as_bytes().iter().all(kind)
        };
        let flags = word.strip_prefix('-');
        flags.is_some_and(|flags| is_short(flags, SHORT_FLAGS, u8::is_ascii_alphabetic))
            || is_short(flags.unwrap_or(word), SHORT_NUMBER, u8::is_ascii_digit)
            || self.listed.contains(&word)
            || is_in(OWN_NAMES, word)
            || protected::OWN.contains(&word)
            || folder.join(word).symlink_metadata().is_ok()
            || shell::is_built_in(word)
    }
}

/// The phases, which refusals quote.
const OWN_NAMES: &str =
    "intake requirements plan test-spec implementation verification done maintenance";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::guard::wording::code;

    fn outline(folder: &Path, text: &str) -> String {
        let settings = toml::from_str("deny = ['pulumi up']").unwrap();
        let outliner = Outliner::new(Some(&settings), folder);
        match shell::analyse(text, &shell::Context::new(folder, &[], &shell::Host)) {
            Ok(line) => outliner.line(&line),
            Err(_) => outliner.text(text),
        }
    }

    #[test]
    fn an_outline_keeps_programs_flags_and_the_files_that_exist() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("my notes"), "").unwrap();
        for (line, expected) in [
            ("git log --oneline -n 10", "git log --oneline -n 10"),
            (
                "A=b4x sudo rm -rf 'my notes' x9 y9",
                "sudo rm -rf 'my notes' …",
            ),
            (
                "pulumi up && git commit -m 'Add it'",
                "pulumi up; git commit -m …",
            ),
            (
                "git log --grep=x9 > 'my notes'",
                "git log --grep=… > 'my notes'",
            ),
            ("echo 'never closed", "echo …"),
        ] {
            assert_eq!(outline(folder.path(), line), expected);
        }
    }

    #[test]
    fn no_place_in_a_line_or_a_message_keeps_a_random_word() {
        let folder = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(11);
        let pieces: Vec<_> =
            "curl ,env ,bash -c ,A=,$A,--token=,--,-p,./,>,<<<,<<E\n,\nE\n,',\",`,$(,),;,|, , ,#"
                .split(',')
                .collect();
        for _ in 0..1000 {
            let secret: String = (0..8).map(|_| random.lowercase()).collect();
            let mut parts: Vec<&str> = (0..random.usize(..6))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            parts.insert(random.usize(..=parts.len()), &secret);
            let line = parts.concat();
            let message = format!("{} is not {}", code(&line), code(&line));
            let kept = outline(folder.path(), &line)
                + &Outliner::new(None, folder.path()).message(&message);
            assert!(!kept.contains(&secret[..5]), "{line}: {kept}");
            assert!(kept.contains("` is not `"), "{line}: {kept}");
        }
    }
}
