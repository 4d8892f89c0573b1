//! What git's work on a whole tree would reach. The command names no file, so git is asked.
//!
//! Most of that is daily work: another branch brings its own baseline along. Two things are not:
//! discarding a protected file that no commit has, and going to a commit that lacks the hook.

use std::path::{Path, PathBuf};

use super::collector::{ByGit, Collector};
use crate::command::base::layout;
use crate::command::guard::shell::command::{Command, Source};
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::programs::handed_on::git_subcommand;
use crate::command::guard::shell::programs::options::{self, Order};
use crate::command::guard::shell::word::{OPEN, Word};

/// How differences are asked for, whatever the user's settings say.
const PLAIN: &str = "--no-color --no-ext-diff --no-textconv --no-renames --no-relative";
/// What the hook's command has in a client's settings. With fewer of these, the guard is weaker.
const HOOK: [&str; 2] = [" guard hook", " --profile"];
/// The flags with which `git diff` and its like print no patch.
const SUMMARIES: [&str; 7] = [
    "--stat",
    "--numstat",
    "--shortstat",
    "--name-only",
    "--name-status",
    "--check",
    "--quiet",
];

/// The uncommitted work that a command discards.
#[derive(Clone, Copy, PartialEq)]
pub enum Work<'a> {
    /// The files that git does not track, by these further flags of `git ls-files`.
    Untracked(&'a [String]),
    /// The changes that are not staged.
    Unstaged,
    /// Those, and the staged ones.
    Tracked,
}

impl Collector<'_> {
    /// Notes the watched files with such `work` that `specs` cover, or in the whole tree.
    pub(super) fn discards(
        &mut self,
        word: &str,
        work: Work<'_>,
        specs: &[&Word],
    ) -> Result<(), Error> {
        // Git answers for the index as it is before the line.
        let (mut has_added, mut has_unstaged) = (false, false);
        for words in calls_of_git(&self.commands[..self.current]) {
            match words[..] {
                ["commit", ..] => return Ok(()),
                ["reset", ..] | ["restore", "--staged" | "-S", ..] => has_unstaged = true,
                _ => has_added |= takes_in_all(words),
            }
        }
        let also = match work {
            Work::Tracked => has_added.then_some(Work::Untracked(&[])),
            _ => has_unstaged.then_some(Work::Tracked),
        };
        let is_known = |spec: &&Word| spec.always(|_| true);
        let specs: Vec<&str> = match specs.iter().all(is_known) {
            true => specs.iter().flat_map(|spec| spec.known_values()).collect(),
            false => vec![":/"],
        };
        for work in [work].into_iter().chain(also) {
            for (top, listed) in self.ask(|top| self.listing(work, top, &specs))? {
                // A baseline that differs from the committed one can be written afresh from its reviews.
                let is_lost =
                    |file: &&str| matches!(work, Work::Untracked(_)) || !is_baseline(file);
                let files = listed.split_terminator('\0');
                for file in files.filter(|file| !file.ends_with('/')).filter(is_lost) {
                    self.by_git(top.join(file), word, ByGit::Discards)?;
                }
            }
        }
        Ok(())
    }

    /// The arguments with which git lists the files that have such `work`.
    fn listing(&self, work: Work<'_>, top: &Path, specs: &[&str]) -> Vec<String> {
        // To bring a deleted file back loses nothing, and what a merge has added is committed.
        let is_merging = self
            .budget
            .context
            .system
            .exists(&top.join(".git/MERGE_HEAD"));
        let kinds = if is_merging { "da" } else { "d" };
        let diff = format!("diff -z --name-only --diff-filter={kinds} {PLAIN}");
        let (command, flags) = match work {
            Work::Untracked(flags) => ("ls-files -zo --full-name --exclude-standard".into(), flags),
            Work::Unstaged => (diff, &[][..]),
            Work::Tracked => (diff + " HEAD", &[][..]),
        };
        let words = command.split(' ').chain(flags.iter().map(String::as_str));
        words
            .chain(["--"])
            .chain(specs.iter().copied())
            .map(String::from)
            .collect()
    }

    /// Notes the watched files that lose the hook when the tree goes from HEAD to `revision`.
    pub(super) fn goes_to(&mut self, word: &str, revision: &str) -> Result<(), Error> {
        let revision = if revision == "-" { "@{-1}" } else { revision };
        if !self.unhooks(word, &["diff"], &["HEAD", revision])? {
            // Git makes a branch of this name from a remote's.
            let remote = format!("refs/remotes/*/{revision}");
            let question = ["for-each-ref", "--count=1", "--format=%(refname)", &remote];
            for (_, remote) in self.ask(|_| question.map(String::from).into())? {
                self.unhooks(word, &["diff"], &["HEAD", &remote])?;
            }
        }
        Ok(())
    }

    /// The revisions that `words` may be. For one that the line computes, as with
    /// `$(git merge-base HEAD main)`, git is asked the same.
    pub(super) fn revisions(&self, words: &[&Word]) -> Result<Vec<String>, Error> {
        let known = words.iter().flat_map(|word| word.known_values());
        let mut revisions = Vec::from_iter(known.filter(|text| !text.is_empty()).map(String::from));
        if words.iter().all(|word| word.always(|_| true)) {
            return Ok(revisions);
        }
        for command in &self.commands[..self.current] {
            if let Some(words) = calls_of_git(std::slice::from_ref(command)).next()
                && matches!(
                    words[0],
                    "merge-base" | "rev-parse" | "rev-list" | "describe"
                )
                && command.read_only(self.allowlist).is_ok()
            {
                for (_, printed) in
                    self.ask(|_| words.iter().copied().map(String::from).collect())?
                {
                    // Of a list of commits, the oldest is the likeliest to lack the hook.
                    let ends = printed
                        .lines()
                        .take(1)
                        .chain(printed.lines().skip(1).last());
                    revisions.extend(ends.map(String::from));
                }
            }
        }
        Ok(revisions)
    }

    /// The calls of git that follow the current command.
    pub(super) fn git_later(&self) -> impl Iterator<Item = Vec<&str>> {
        calls_of_git(&self.commands[self.current + 1..])
    }

    /// Notes the watched files that lose the hook in the patch that `command` prints for
    /// `revisions`, and tells whether git knew those.
    pub(super) fn unhooks(
        &mut self,
        word: &str,
        command: &[&str],
        revisions: &[&str],
    ) -> Result<bool, Error> {
        let (state, watched) = (layout::STATE, self.budget.context.watched);
        let answers = self.ask(|top| {
            // Git refuses a path outside its tree.
            let inside = watched.iter().filter(|path| path.starts_with(top));
            let settings =
                inside.filter(|path| !path.ends_with(layout::BASELINES) && !path.ends_with(state));
            let flags = PLAIN
                .split(' ')
                .chain(["--no-prefix", "-U0", "--end-of-options"]);
            let words = command.iter().copied().chain(flags);
            (words.chain(revisions.iter().copied()).chain(["--"]))
                .map(String::from)
                .chain(settings.map(|path| path.to_string_lossy().into_owned()))
                .collect()
        })?;
        for (top, patch) in &answers {
            for file in patch.split("\n--- ").skip(1) {
                let count = |sign: char, mark: &str| -> usize {
                    let lines = file.lines().filter(|line| line.starts_with(sign));
                    lines.map(|line| line.matches(mark).count()).sum()
                };
                let path = top.join(file.split(['\n', '\t']).next().unwrap_or_default());
                let has_hook = |text: String| text.contains(HOOK[0]);
                if HOOK.iter().any(|mark| count('-', mark) > count('+', mark))
                    && self.budget.read(&path)?.is_some_and(has_hook)
                {
                    self.by_git(path, word, ByGit::Unhooks)?;
                }
            }
        }
        Ok(!answers.is_empty())
    }

    /// Notes the files of each patch that the line has git print before `command` applies one.
    pub(super) fn made_patches(&mut self, command: &Command) -> Result<(), Error> {
        let (commands, folders) = (self.commands, self.folders.clone());
        // Through a file or a filter, the patch can come from any earlier command.
        let earlier = match *command.input {
            [Source::Command(at)] if commands[at].program() == Some("git") => &commands[at..=at],
            _ => &commands[..self.current],
        };
        for maker in earlier
            .iter()
            .filter(|other| other.program() == Some("git"))
        {
            let Some((_, name, arguments)) = git_subcommand(maker.arguments()) else {
                continue;
            };
            let parsed = options::parse(arguments, "--cached --staged -# -n=", Order::Mixed);
            let count = parsed
                .named(&["-#", "-n"])
                .last()
                .map(|flag| flag.value.as_ref().unwrap_or(flag.word));
            let count =
                count.and_then(|count| count.text.trim_start_matches('-').parse::<u32>().ok());
            let asked = match (name.text.as_str(), count) {
                _ if parsed.has(&SUMMARIES) => continue,
                ("log", _) if !parsed.has(&["-p", "--patch"]) => continue,
                ("diff", _) if parsed.has(&["--cached", "--staged"]) => "diff --cached".to_owned(),
                ("diff", _) => "diff".to_owned(),
                ("log" | "format-patch", Some(count)) => format!("log --format= -{count}"),
                ("log" | "format-patch" | "show" | "diff-tree", _) => "show --format=".to_owned(),
                _ => continue,
            };
            self.folders = maker.all_folders.clone();
            self.pathspecs(&parsed.operands, false)?;
            let mut operands: Vec<&str> = parsed.operands.iter().map(|word| &*word.text).collect();
            if let Some(at) = parsed.separator {
                operands.insert(at, "--");
            }
            let flags = format!("{asked} -z --name-only {PLAIN} --end-of-options");
            let question = || flags.split(' ').chain(operands.iter().copied());
            for (top, listed) in self.ask(|_| question().map(String::from).collect())? {
                for file in listed.split_terminator('\0').map(|file| top.join(file)) {
                    if self.is_watched(&file) {
                        self.add(file, false, "the patch")?;
                    }
                }
            }
        }
        self.folders = folders;
        Ok(())
    }

    fn by_git(&mut self, path: PathBuf, word: &str, effect: ByGit) -> Result<(), Error> {
        let before = self.found.len();
        if self.is_watched(&path) {
            self.add(path, false, word)?;
        }
        (self.found[before..].iter_mut()).for_each(|change| change.by_git = Some(effect));
        Ok(())
    }

    /// A watched path that ends in `…` stands for the matches of a pattern in its folder.
    fn is_watched(&self, path: &Path) -> bool {
        self.budget.context.watched.iter().any(|watched| {
            let folder = watched.parent().filter(|_| watched.ends_with("…"));
            path.starts_with(folder.unwrap_or(watched))
        })
    }

    /// Asks git in each folder that the command may run in, if that is in a working tree with
    /// something watched. `question` is given the top of that tree, which comes with each answer.
    /// Where git fails, so would the command.
    fn ask(
        &self,
        question: impl Fn(&Path) -> Vec<String>,
    ) -> Result<Vec<(PathBuf, String)>, Error> {
        let (context, mut answers) = (self.budget.context, Vec::new());
        for folder in self.folders.iter().filter(|folder| !folder.contains(OPEN)) {
            let folder = self.budget.resolve(Path::new(folder))?;
            let top = (folder.ancestors()).find(|up| context.system.exists(&up.join(".git")));
            let holds = |top: &&Path| context.watched.iter().any(|path| path.starts_with(top));
            if let Some(top) = top.filter(holds) {
                let answer = self.budget.git(&folder, &question(top))?;
                answers.extend(answer.map(|answer| (top.to_path_buf(), answer)));
            }
        }
        Ok(answers)
    }
}

/// The words of each call of git among `commands`, from its subcommand on.
fn calls_of_git(commands: &[Command]) -> impl Iterator<Item = Vec<&str>> {
    let calls = commands
        .iter()
        .filter(|command| command.program() == Some("git"));
    calls.filter_map(|command| {
        let (_, name, arguments) = git_subcommand(command.arguments())?;
        Some(Vec::from_iter(
            [name].into_iter().chain(arguments).map(|word| &*word.text),
        ))
    })
}

/// Whether the call of git with these `words` stages every new file.
pub fn takes_in_all(words: Vec<&str>) -> bool {
    matches!(
        words[..],
        ["add", "-A" | "--all" | "." | ":/"] | ["add", "-A" | "--all", "." | ":/"]
    )
}

fn is_baseline(file: &str) -> bool {
    let folder = Path::new(file).with_file_name("");
    file.ends_with(layout::BASELINE)
        || file.ends_with(".json") && folder.ends_with(layout::BASELINES)
}
