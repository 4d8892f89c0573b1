//! Judges a command that starts among the arguments of an unknown program, as in `mise x -- git …`.

use super::collector::Collector;
use super::mentions::tells_of_change;
use crate::command::guard::shell::command::{self, Command};
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::word::Word;
use crate::command::guard::wording::is_in;

/// The programs that are looked for. Names such as `fmt`, `diff` and `install` are left out, since
/// they are more often the unknown program's own subcommands.
const KNOWN: &str = "git gh rm mv cp ln rsync sed tee find cat head tail grep rg jq ls wc";
/// The words after which a command surely starts.
const BEFORE_COMMAND: [&str; 4] = ["--", "-c", "run", "exec"];
/// Words that have the command run on other files than these.
const ELSEWHERE: &str =
    "ssh docker docker-compose podman nerdctl kubectl vagrant adb aws gcloud gsutil foreach";
/// How many possible starts are tried.
const STARTS: usize = 8;

impl Collector<'_> {
    /// Notes what `outer` may change with `words`, which follow its own words `before`.
    pub(super) fn wrapped(
        &mut self,
        outer: &Command,
        before: &[Word],
        words: &[Word],
    ) -> Result<(), Error> {
        let names =
            |list: &str, word: &Word| command::program(word).is_some_and(|name| is_in(list, name));
        let is_elsewhere = |word: &Word| names(ELSEWHERE, word);
        let is_here = !before.iter().any(is_elsewhere);
        let here = words
            .iter()
            .take_while(|word| is_here && !is_elsewhere(word));
        let starts = here.enumerate().filter(|(_, word)| names(KNOWN, word));
        let mut starts = Vec::from_iter(starts.map(|(start, _)| start).take(STARTS));
        // Elsewhere the name may be a flag's value, and a project's own script wraps nothing.
        let is_sure = |start: &usize| match &words[..*start] {
            own if own.iter().any(tells_of_change) => false,
            [] => !before[0].text.contains('/'),
            [.., last] => last.is_among(&BEFORE_COMMAND),
        };
        let sure = starts.iter().copied().find(is_sure);
        starts.retain(|start| sure.is_none_or(|sure| *start <= sure));
        for start in starts {
            let inner = Command {
                words: words[start..].to_vec(),
                own_words: words.len() - start,
                ..outer.clone()
            };
            if inner.read_only(self.allowlist).is_err() {
                let folders = self.folders.clone();
                self.command(&inner)?;
                self.folders = folders;
            }
        }
        self.unknown_program(&words[..sure.unwrap_or(words.len())])
    }
}
