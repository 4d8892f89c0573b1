//! Works out which watched files a search would name: `grep`, `rg`, `git grep`,
//! `git ls-files` or `fd`. Where it cannot be told, a file is taken to be named.

use std::path::{Path, PathBuf};

use super::fd;
use super::handed_on::git_subcommand;
use super::options::{self, Order};
use super::readers::{self, ReaderArguments};
use super::regex::may_match;
use crate::command::base::paths::normal;
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::word::{self, OPEN, Word};

const LISTING: [&str; 6] = [
    "-l",
    "-L",
    "--files",
    "--files-with-matches",
    "--files-without-match",
    "--name-only",
];
const INVERTING: [&str; 4] = ["-v", "--invert-match", "-L", "--files-without-match"];

/// In front of a file's name, stands for a line that a search prints as `name:text`. Such a line
/// is no path, until the name is cut from it.
pub const LINE_OF: &str = "\0:";

/// A watched path that a search comes to.
struct Met {
    /// The path as the search would print it.
    printed: String,
    /// The part of it below where the search started.
    below: PathBuf,
    whole: PathBuf,
    is_folder: bool,
    is_journal: bool,
    /// Whether git ignores it.
    is_ignored: bool,
}

impl Met {
    fn name(&self) -> &str {
        word::base_name(&self.printed)
    }

    /// Whether a name in it starts with a dot, and is not one that `globs` ask for.
    fn is_hidden(&self, globs: &[Pattern]) -> bool {
        let mut names = self.below.iter().map(|name| name.to_string_lossy());
        names.any(|name| name.starts_with('.') && !globs.iter().any(|glob| glob.matches(&name)))
    }
}

/// The watched paths below each of `starts`, or else below `folders`, which the search runs in.
fn meet(starts: &[&Word], folders: &[String], budget: &Budget) -> Result<Vec<Met>, Error> {
    let (here, journal, mut met) = (Word::plain(""), budget.context.journal, Vec::new());
    let starts = starts
        .iter()
        .copied()
        .chain(starts.is_empty().then_some(&here));
    for start in starts.flat_map(|word| word.values.iter()) {
        for folder in folders {
            let top = budget.resolve(&Path::new(folder).join(start))?;
            let mut paths = budget.watched_below(&top)?;
            // The first line of all makes the journal.
            let pending = journal.and_then(|journal| journal.strip_prefix(&top).ok());
            paths.extend(pending.map(Path::to_path_buf));
            for below in paths {
                let whole: PathBuf = top.iter().chain(&below).collect();
                let printed = word::join(start, &below.to_string_lossy());
                met.push(Met {
                    printed: printed.trim_end_matches('/').to_owned(),
                    is_folder: budget.disk(&whole)?.is_folder(&whole),
                    is_journal: journal == Some(&whole),
                    is_ignored: journal
                        .and_then(Path::parent)
                        .is_some_and(|state| whole.starts_with(state)),
                    below,
                    whole,
                });
            }
        }
    }
    Ok(met)
}

/// Whether a `grep` with these arguments prints the names of files.
pub fn lists_files(reading: &ReaderArguments) -> bool {
    reading.parsed.has(&LISTING)
}

/// Whether a `grep` with these arguments may select `text`.
pub fn selects(reading: &ReaderArguments, text: &str, budget: &Budget) -> Result<bool, Error> {
    let mut patterns = reading.scripts.iter().flat_map(|word| word.values.iter());
    budget.spend_each(patterns.clone().map(String::len).sum(), text.len() / 16)?;
    Ok(match reading.parsed.has(&INVERTING) {
        // `-lv` names a file if any one of its lines lacks the pattern.
        true if lists_files(reading) && reading.parsed.has(&INVERTING[..2]) => true,
        true => !patterns.any(|pattern| text.contains(pattern.as_str())),
        false => reading.scripts.is_empty() || patterns.any(|pattern| may_match(pattern, text)),
    })
}

/// What the search prints for those of `files` whose content it may select: the name, or else a
/// line of the file.
fn selected(
    files: Vec<Met>,
    reading: &ReaderArguments,
    budget: &Budget,
) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    for file in files.into_iter().filter(|file| !file.is_folder) {
        // The journal will hold the line's outline, and so perhaps the very pattern.
        let text = if file.is_journal {
            None
        } else {
            budget.read(&file.whole)?
        };
        if text.map_or(Ok(true), |text| selects(reading, &text, budget))? {
            let mark = if lists_files(reading) { "" } else { LINE_OF };
            found.push(format!("{mark}{}", file.printed));
        }
    }
    Ok(found)
}

/// The watched files that `grep` or `rg` names.
pub fn grep(
    command: &Command,
    reading: &ReaderArguments,
    budget: &Budget,
) -> Result<Vec<String>, Error> {
    let (parsed, is_rg) = (&reading.parsed, command.program() == Some("rg"));
    let globs = parsed
        .values(&["--include", "-g", "--glob"])
        .map(|glob| glob.text.clone());
    let types = parsed
        .values(&["-t", "--type"])
        .map(|kind| format!("*.{}", kind.text));
    let folded = parsed
        .values(&["--iglob"])
        .map(|glob| glob.text.to_lowercase());
    let included = globs
        .chain(folded)
        .chain(types)
        .filter(|glob| !glob.starts_with('!'));
    // Alternatives in braces, and what is not known, may match any name.
    let widen = |glob: String| {
        if glob.contains(['{', '$']) {
            "*".into()
        } else {
            glob
        }
    };
    let included: Vec<Pattern> = included
        .map(|glob| Pattern::new(word::base_name(&widen(glob))))
        .collect();
    let excluded = |flag: &str, name: &str| {
        let flags = [flag];
        let globs = parsed.values(&flags).filter_map(Word::literal);
        let mut patterns = globs.map(|glob| Pattern::new(glob.trim_end_matches('/')));
        patterns.any(|pattern| pattern.is_exact() && pattern.matches(name))
    };
    let skips_hidden = is_rg && !parsed.has(&["--hidden", "-.", "-u", "--unrestricted"]);
    let overrides_ignore = parsed.flags.iter().any(|flag| {
        flag.name.starts_with("--no-")
            || ["-u", "--unrestricted", "-g", "--glob"].contains(&&*flag.name)
    });
    // Before each line, a name is printed only when there are several files.
    let names_all = lists_files(reading)
        || reading.files.len() > 1
        || reading.files.iter().any(|file| file.spreads);
    let mut files = meet(&reading.files, &command.all_folders, budget)?;
    budget.spend_each(
        files.len(),
        command.words.iter().map(|word| word.text.len()).sum(),
    )?;
    files.retain(|file| {
        let mut folders = file.below.parent().into_iter().flatten();
        let is_skipped = skips_hidden && file.is_hidden(&included)
            || is_rg && file.is_ignored && !overrides_ignore
            || folders.any(|name| excluded("--exclude-dir", &name.to_string_lossy()))
            || match &included[..] {
                [] => excluded("--exclude", file.name()),
                included => !included.iter().any(|glob| glob.matches(file.name())),
            };
        // A file that is named outright is always searched.
        match file.below.as_os_str().is_empty() {
            true => names_all,
            false => !is_skipped,
        }
    });
    selected(files, reading, budget)
}

/// The watched files that `git grep` or `git ls-files` names.
pub fn git(command: &Command, budget: &Budget) -> Result<Vec<String>, Error> {
    let Some((global, subcommand, arguments)) = git_subcommand(command.arguments()) else {
        return Ok(Vec::new());
    };
    let mut folders = command.all_folders.clone();
    for folder in global.values(&["-C"]) {
        folders = budget.enter(&folders, folder)?;
    }
    let (reading, listed) = (
        readers::parse("grep", arguments),
        options::parse(arguments, "", Order::Mixed),
    );
    match subcommand.text.as_str() {
        "grep" => {
            let with_ignored = reading.parsed.has(&["--no-index", "--no-exclude-standard"]);
            let mut files = in_pathspecs(&reading.files, &folders, budget)?;
            files.retain(|file| with_ignored || !file.is_ignored);
            selected(files, &reading, budget)
        }
        "ls-files" => {
            let untracked = listed.has(&["-o", "--others"]);
            let only_ignored = listed.has(&["-i", "--ignored"]);
            let with_ignored = untracked && (only_ignored || !listed.has(&["--exclude-standard"]));
            let with_tracked = !untracked || listed.has(&["-c", "--cached"]);
            let files = in_pathspecs(&listed.operands, &folders, budget)?;
            let mut new = Vec::new();
            let may_list_new = untracked && !only_ignored && !files.is_empty();
            for folder in folders.iter().filter(|_| may_list_new) {
                let folder = budget.resolve(Path::new(folder))?;
                let question = ["ls-files", "-zo", "--exclude-standard"].map(String::from);
                let names = budget.git(&folder, &question)?.unwrap_or_default();
                new.extend(names.split_terminator('\0').map(|name| folder.join(name)));
            }
            let files = files.into_iter().filter(|file| match file.is_ignored {
                _ if file.is_folder => false,
                true => with_ignored,
                false => with_tracked || new.contains(&file.whole),
            });
            Ok(files.map(|file| file.printed).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// The watched paths that git's pathspecs `specs` cover.
fn in_pathspecs(specs: &[&Word], folders: &[String], budget: &Budget) -> Result<Vec<Met>, Error> {
    let exclusion = |spec: &Word| {
        let prefixes = [":!", ":^", ":(exclude)"];
        prefixes
            .iter()
            .find_map(|prefix| Some(spec.literal()?.strip_prefix(prefix)?.to_owned()))
    };
    let covers = |spec: &str, file: &Met| {
        let (spec, path) = (
            spec.trim_start_matches("./"),
            normal(Path::new(&file.printed)),
        );
        path.starts_with(spec)
            || Pattern::new(&spec.replace("**/", "*")).matches(&path.to_string_lossy())
    };
    let excluded: Vec<String> = specs.iter().filter_map(|spec| exclusion(spec)).collect();
    let included = specs
        .iter()
        .copied()
        .filter(|spec| exclusion(spec).is_none());
    let is_plain = |spec: &&Word| spec.always(|value| !value.contains(['*', '?', '[', ':']));
    let (plain, wild): (Vec<&Word>, Vec<&Word>) = included.partition(is_plain);
    let mut files = Vec::new();
    if !wild.is_empty() {
        let wild = wild.iter().flat_map(|spec| spec.values.iter());
        files = meet(&[], folders, budget)?;
        budget.spend_each(files.len(), wild.clone().map(String::len).sum())?;
        // A pathspec with other magic may cover anything. An unknown one is not guessed at.
        files.retain(|file| {
            wild.clone()
                .any(|spec| spec.starts_with(':') || !spec.contains(OPEN) && covers(spec, file))
        });
    }
    if wild.is_empty() || !plain.is_empty() {
        files.extend(meet(&plain, folders, budget)?);
    }
    budget.spend_each(files.len(), excluded.iter().map(String::len).sum())?;
    files.retain(|file| !excluded.iter().any(|spec| covers(spec, file)));
    Ok(files)
}

/// The watched paths that `fd` finds.
pub fn fd(command: &Command, budget: &Budget) -> Result<Vec<String>, Error> {
    let parsed = fd::parse(&command.words[1..command.own_words]);
    let is_regex = !parsed.has(&["-g", "--glob", "-p", "--full-path"]);
    let pattern = parsed.operands.first().filter(|_| is_regex);
    let with_hidden = parsed.has(&["-H", "--hidden", "-u", "--unrestricted"]);
    let extensions: Vec<&Word> = parsed.values(&["-e", "--extension"]).collect();
    let only_files = parsed.has(&["-t", "--type"])
        && parsed
            .values(&["-t", "--type"])
            .all(|kind| kind.may_be("f"));
    let mut paths = meet(
        parsed.operands.get(1..).unwrap_or_default(),
        &command.all_folders,
        budget,
    )?;
    budget.spend_each(
        paths.len(),
        command.words.iter().map(|word| word.text.len()).sum(),
    )?;
    paths.retain(|path| {
        let lacks =
            |extension: &&Word| extension.always(|end| !path.name().ends_with(&end.to_lowercase()));
        let is_skipped = path.below.as_os_str().is_empty()
            || path.is_hidden(&[]) && !with_hidden
            || path.is_folder && only_files
            || !extensions.is_empty() && extensions.iter().all(lacks)
            || pattern.is_some_and(|word| word.always(|regex| !may_match(regex, path.name())));
        !is_skipped
    });
    Ok(paths.into_iter().map(|path| path.printed).collect())
}
