//! Paths that are named inside other text: inline code, a patch, an unknown program's arguments.

use super::collector::Collector;
use crate::command::guard::shell::command::{Command, Source};
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::programs::output;
use crate::command::guard::shell::word::{self, UNKNOWN, Word};

/// The arguments that tell of an unknown program that it removes, moves or rewrites what it is given.
const CHANGING_WORDS: &str = "--write del delete move mv remove rename rimraf rm rmdir trash";

/// As in `npx rimraf baselines` and `prettier --write baselines`.
pub fn tells_of_change(word: &Word) -> bool {
    CHANGING_WORDS.split(' ').any(|name| word.may_be(name))
}

impl Collector<'_> {
    /// Notes the paths of `word` as only named, and not known to be written.
    fn mention(&mut self, word: &Word) -> Result<(), Error> {
        let before = self.found.len();
        self.file(word)?;
        self.found[before..]
            .iter_mut()
            .for_each(|change| change.mentioned = true);
        Ok(())
    }

    /// Notes each path that `code` names, since we cannot tell reading from writing in it.
    pub(super) fn named_in_code(&mut self, code: &[impl AsRef<str>]) -> Result<(), Error> {
        for line in code.iter().flat_map(|code| code.as_ref().lines()) {
            let is_path = |c: char| c.is_alphanumeric() || "._-/".contains(c);
            let mut quotes = [false; 3];
            for piece in line.split_inclusive(|c| !is_path(c)) {
                let token = piece.trim_end_matches(|c| !is_path(c));
                // Outside quotes, a bare word is a name of the language.
                if token.contains(char::is_alphanumeric)
                    && (quotes.contains(&true) || token.contains(['.', '/']))
                {
                    // `f"{root}/name"` and `root + "/name"` leave a slash in front.
                    let rooted = token.starts_with('/').then(|| format!("{UNKNOWN}{token}"));
                    let values = word::distinct(rooted.into_iter().chain([token.to_owned()]));
                    self.mention(&Word::new(token, values, false))?;
                }
                for (open, quote) in quotes.iter_mut().zip(['"', '\'', '`']) {
                    *open ^= piece.ends_with(quote);
                }
            }
        }
        Ok(())
    }

    /// Notes the paths that are named in what `command` hands on. The words of each statement of
    /// shell count as the arguments of an unknown program, and as a command until the folder changes.
    pub(super) fn handed_on(&mut self, command: &Command) -> Result<(), Error> {
        let (handed, mut has_moved) = (command.handed_on(), false);
        for statement in handed.statements() {
            let texts = statement.split(|c: char| c.is_whitespace() || "<>()\"'`,\\".contains(c));
            let words = Vec::from_iter(texts.filter(|text| !text.is_empty()).map(Word::plain));
            has_moved |= words.iter().any(|word| word.is_among(&["cd", "pushd"]));
            self.unknown_program(&words)?;
            if !has_moved {
                self.wrapped(
                    command,
                    &command.words[..command.words.len().min(16)],
                    &words,
                )?;
            }
        }
        self.named_in_code(&handed.code)
    }

    /// Notes the files that the patches in `files` and on standard input name, with and without
    /// their first folder. They are applied in `folder`, which is then entered.
    pub(super) fn patch<'w>(
        &mut self,
        command: &Command,
        files: impl Iterator<Item = &'w Word>,
        folder: Option<&Word>,
    ) -> Result<(), Error> {
        let files = files.map(|file| Source::File(file.clone()));
        let sources: Vec<Source> = files.chain(command.input.iter().cloned()).collect();
        let patches = output::of(&sources, self.commands, &self.folders, self.budget)?;
        self.made_patches(command)?;
        folder.map_or(Ok(()), |folder| self.enter(folder))?;
        let headers = [
            "+++ ",
            "--- ",
            "*** ",
            "rename from ",
            "rename to ",
            "copy to ",
        ];
        for line in patches.iter().flat_map(|patch| patch.lines()) {
            if let Some(rest) = headers.iter().find_map(|header| line.strip_prefix(header)) {
                let path = rest.split('\t').next().unwrap_or(rest).trim_matches('"');
                let stripped = path.split_once('/').map_or(path, |(_, stripped)| stripped);
                self.file(&Word::plain(path))?;
                self.file(&Word::plain(stripped))?;
            }
        }
        Ok(())
    }

    /// Notes each argument of an unknown program, and the value in `--name=value` or `-ovalue`.
    pub(super) fn unknown_program(&mut self, arguments: &[Word]) -> Result<(), Error> {
        match arguments.iter().any(tells_of_change) {
            true => self.arguments(arguments),
            false => self.sparing_folders(|changes| changes.arguments(arguments)),
        }
    }

    pub(super) fn arguments(&mut self, arguments: &[Word]) -> Result<(), Error> {
        for word in arguments {
            if !word.prefix().starts_with('-') {
                self.mention(word)?;
            }
            self.mention(&word.map(|value| {
                let attached = value.strip_prefix('-').and_then(|flag| flag.get(1..));
                let value = value.split_once('=').map(|(_, value)| value).or(attached);
                value.unwrap_or_default().to_owned()
            }))?;
        }
        Ok(())
    }

    /// Notes the arguments of an interpreter other than its code, unless it is known to read them.
    pub(super) fn interpreter(
        &mut self,
        program: &str,
        arguments: &[Word],
        has_code: bool,
    ) -> Result<(), Error> {
        let texts: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
        let bundles = || texts.iter().filter(|text| text.starts_with('-'));
        let filters = matches!(program, "perl" | "ruby")
            && bundles().any(|flags| flags.contains(['n', 'p']))
            && !bundles().any(|flags| flags.contains('i'));
        match texts[..] {
            ["-m", "json.tool", ..] | ["-I", "-m", "json.tool", ..] => {
                let files = arguments[2 + usize::from(texts[0] == "-I")..]
                    .iter()
                    .filter(|word| !word.text.starts_with('-') && word.text.parse::<u8>().is_err());
                self.files(files.skip(1))
            }
            _ if filters => Ok(()),
            _ if has_code => self.arguments(arguments),
            _ => self.unknown_program(arguments),
        }
    }
}
