//! Judges a command that starts among the arguments of an unknown program, as in `mise x -- git …`.

use super::collector::Collector;
use super::mentions::tells_of_change;
use crate::command::guard::shell::command::{self, Command};
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::word::Word;

/// The programs that are looked for. Names such as `fmt`, `test` and `install` are left out, since
/// they are more often the unknown program's own subcommands.
const KNOWN: &str = "git gh rm mv cp ln rsync sed tee find cat head tail grep rg jq ls wc diff";
/// Programs that run their command on other files than these.
const ELSEWHERE: &str = "ssh docker podman nerdctl kubectl vagrant adb aws gcloud gsutil";

impl Collector<'_> {
    /// Notes what `outer`, which is not known, may change when it is given `words`.
    pub(super) fn wrapped(&mut self, outer: &Command, words: &[Word]) -> Result<(), Error> {
        let is_in = |list: &str, word: &Word| {
            command::program(word).is_some_and(|name| list.split(' ').any(|own| own == name))
        };
        let start = words.iter().position(|word| is_in(KNOWN, word));
        let Some(start) = start.filter(|_| !is_in(ELSEWHERE, &outer.words[0])) else {
            return self.unknown_program(words);
        };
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
        // The name may be the program's own subcommand after all, as in `hg rm`.
        let is_judged = inner.program() == Some("git") || inner.read_only(self.allowlist).is_ok();
        match is_judged && !words[..start].iter().any(tells_of_change) {
            true => self.unknown_program(&words[..start]),
            false => self.unknown_program(words),
        }
    }
}
