//! Guesses at what commands print, for a substitution, `xargs` or `read` to receive.
//!
//! A guess can only lead to a refusal: each comes with an unknown value beside it, so nothing is
//! ever proved from one. `known_output` has the commands whose output can be proved.

use std::path::Path;

use super::find::Search;
use super::readers::{self, GREPS, ReaderArguments};
use super::{fd, searches};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::command::{Command, Source};
use crate::command::guard::shell::error::{Error, deeper};
use crate::command::guard::shell::syntax::unescape;
use crate::command::guard::shell::word::{self, UNKNOWN, Values, Word};

/// What `xargs` or `read` may take from `texts`: each line, each word, or something unknown.
pub fn items(texts: &[String]) -> Values {
    let lines = texts.iter().flat_map(|text| text.lines());
    let items = lines.flat_map(|line| line.split_whitespace().chain([line]));
    word::distinct(items.map(String::from).chain([UNKNOWN.into()]))
}

/// The texts that may come from `sources`.
pub fn of(
    sources: &[Source],
    commands: &[Command],
    folders: &Values,
    budget: &Budget,
) -> Result<Values, Error> {
    let guesser = Guesser { commands, budget };
    let mut texts = guesser.sources(sources, folders, 0)?;
    // What `mktemp` prints is new, so it cannot be a watched path and needs no unknown beside it.
    let temporary = matches!(sources, [Source::Command(index)]
        if commands.get(*index).and_then(Command::program) == Some("mktemp"));
    texts.extend((!temporary).then(|| UNKNOWN.into()));
    Ok(word::distinct(texts))
}

struct Guesser<'g> {
    commands: &'g [Command],
    budget: &'g Budget<'g>,
}

impl Guesser<'_> {
    fn sources(
        &self,
        sources: &[Source],
        folders: &Values,
        depth: usize,
    ) -> Result<Vec<String>, Error> {
        let mut texts = Vec::new();
        for source in sources {
            let more = match source {
                Source::Text(text) => text.values.to_vec(),
                Source::File(file) => self.contents(file, folders)?,
                Source::Unknown => Vec::new(),
                Source::Command(index) | Source::RestOf(index) => match self.commands.get(*index) {
                    Some(command) => self.command(command, deeper(depth)?)?,
                    None => Vec::new(),
                },
            };
            self.budget.spend(0)?;
            self.budget.spend_on(&more)?;
            texts.extend(more);
        }
        Ok(texts)
    }

    /// The text of each file that `file` may name.
    fn contents(&self, file: &Word, folders: &Values) -> Result<Vec<String>, Error> {
        let mut texts = Vec::new();
        for value in file.values.iter().take(16) {
            for folder in folders.iter() {
                texts.extend(match word::process_content(value) {
                    Some(content) => Some(content.to_owned()),
                    None => self.budget.read(&Path::new(folder).join(value))?,
                });
            }
        }
        Ok(texts)
    }

    fn command(&self, command: &Command, depth: usize) -> Result<Vec<String>, Error> {
        let program = command.program().unwrap_or_default();
        let reading = readers::parse(program, command.arguments());
        let operands = reading
            .files
            .iter()
            .flat_map(|word| word.values.iter().cloned());
        let (all_folders, input) = (&command.all_folders, || {
            self.sources(&command.input, &command.all_folders, depth)
        });
        Ok(match program {
            "echo" | "printf" => echoed(command),
            "pwd" => all_folders.to_vec(),
            "mktemp" => vec![format!("/tmp/{UNKNOWN}")],
            "basename" => operands
                .map(|path| word::base_name(&path).to_owned())
                .collect(),
            "dirname" => operands
                .map(|path| path.rsplit_once('/').map_or(".", |cut| cut.0).to_owned())
                .collect(),
            "realpath" | "readlink" => {
                self.budget.spend_each(
                    all_folders.len(),
                    command
                        .words
                        .iter()
                        .map(|word| word.values.len() * 64)
                        .sum(),
                )?;
                operands
                    .flat_map(|path| {
                        all_folders
                            .iter()
                            .map(move |folder| word::join(folder, &path))
                    })
                    .collect()
            }

            "find" => Search::parse(command.arguments())
                .printed(all_folders, self.budget)?
                .to_vec(),
            "ls" => self.ls(&reading, all_folders)?,
            "git" => searches::git(command, self.budget)?,
            _ if fd::NAMES.contains(&program) => searches::fd(command, self.budget)?,
            _ if GREPS.contains(&program)
                && (searches::lists_files(&reading)
                    || !reading.files.is_empty()
                    || command.input.is_empty()) =>
            {
                searches::grep(command, &reading, self.budget)?
            }
            _ if GREPS.contains(&program) => self.grep(&reading, &input()?)?,
            "cat" | "head" | "tail" | "sort" | "uniq" | "tac" if !reading.files.is_empty() => {
                let contents = reading
                    .files
                    .iter()
                    .map(|file| self.contents(file, all_folders));
                contents.collect::<Result<Vec<_>, _>>()?.concat()
            }
            "cut" | "sed" | "awk" if command.words.iter().any(|word| word.text.contains(':')) => {
                // This is how the names are taken from what `grep -r` prints.
                let texts = input()?.into_iter();
                texts
                    .map(|text| text.replace(searches::LINE_OF, ""))
                    .collect()
            }
            "cat" | "head" | "tail" | "sort" | "uniq" | "tac" | "tee" | "tr" | "cut" | "sed"
            | "awk" | "xargs" => input()?,
            _ => Vec::new(),
        })
    }

    /// The names that `ls` prints.
    fn ls(&self, reading: &ReaderArguments, all_folders: &Values) -> Result<Vec<String>, Error> {
        let (here, mut names) = (Word::plain("."), Vec::new());
        let operands = reading
            .files
            .iter()
            .copied()
            .chain(reading.files.is_empty().then_some(&here));
        for path in operands.flat_map(|word| word.values.iter()) {
            for folder in all_folders.iter() {
                let whole = Path::new(folder).join(path);
                if reading.parsed.has(&["-d"]) || !self.budget.disk(&whole)?.is_folder(&whole) {
                    names.push(path.clone());
                } else {
                    let all = reading.parsed.has(&["-a", "-A"]);
                    let found = self.budget.list(&whole)?.into_iter();
                    names.extend(found.filter(|name| all || !name.starts_with('.')));
                }
            }
        }
        Ok(names)
    }

    /// The lines of `input` that a `grep` passes on.
    fn grep(&self, reading: &ReaderArguments, input: &[String]) -> Result<Vec<String>, Error> {
        let mut found = Vec::new();
        for line in input.iter().flat_map(|text| text.lines()) {
            let passes = searches::selects(reading, line, self.budget)?;
            found.extend(passes.then(|| line.to_owned()));
        }
        Ok(found)
    }
}

/// What `echo` or `printf` prints: the whole line, and also each value of a word that varies.
fn echoed(command: &Command) -> Vec<String> {
    let is_flag = |word: &&Word| matches!(word.literal(), Some("-n" | "-e" | "--"));
    let mut words: Vec<&Word> = command.arguments().iter().skip_while(is_flag).collect();
    let is_printf = command.program() == Some("printf");
    if is_printf
        && words
            .first()
            .is_some_and(|format| format.text.starts_with('%'))
    {
        words.remove(0);
    }
    let texts = words.iter().map(|word| word.literal().unwrap_or("\0"));
    let mut line = texts
        .collect::<Vec<_>>()
        .join(if is_printf { "\n" } else { " " });
    if is_printf
        || command
            .arguments()
            .first()
            .is_some_and(|flag| flag.may_be("-e"))
    {
        line = unescape(&line.replace("\\0", "\n"));
    }
    let varying = words.iter().filter(|word| word.literal().is_none());
    varying
        .flat_map(|word| word.values.to_vec())
        .chain([line])
        .collect()
}
