//! The paths that git changes in the tree or the index: those that are named to it, and those
//! that `git_tree` finds for its work on the whole tree.

use std::path::{Path, PathBuf};

use super::collector::{ByGit, Collector};
use super::git_tree::{Work, takes_in_all};
use crate::command::base::layout::JOURNAL;
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::programs::handed_on::git_subcommand;
use crate::command::guard::shell::programs::options::{self, Order, Parsed};
use crate::command::guard::shell::word::{TOKEN, UNKNOWN, Word};

/// The flags of `git checkout`, `switch` and `reset` that take a value, or that move the tree.
const MOVING: &str = "-b= -B= -c= -C= --create= --force-create= --orphan= --force --discard-changes \
    --hard --keep --merge";

impl Collector<'_> {
    pub(super) fn git(&mut self, command: &Command) -> Result<(), Error> {
        let Some((global, subcommand, arguments)) = git_subcommand(command.arguments()) else {
            return Ok(());
        };
        let settings: Vec<String> = global
            .values(&["-c"])
            .map(|setting| format!("'{}", setting.text))
            .collect();
        self.named_in_code(&settings)?;
        global
            .values(&["-C"])
            .try_for_each(|folder| self.enter(folder))?;
        self.handed_on(command)?;
        let parse = |flags| options::parse(arguments, flags, Order::Mixed);
        let word = &format!("git {}", subcommand.text);
        match subcommand.text.as_str() {
            name @ ("checkout" | "switch" | "reset" | "read-tree") => {
                self.checkout(word, name, &parse(MOVING))
            }
            "restore" => {
                let parsed = parse("-s= --source= --staged --worktree");
                let is_staged = parsed.has(&["-S", "--staged"]);
                if parsed.values(&["-s", "--source"]).any(is_other_commit) {
                    return self.pathspecs(&parsed.operands, true);
                } else if is_staged && !parsed.has(&["-W", "--worktree"]) {
                    return Ok(());
                }
                let is_whole = is_staged || parsed.has(&["-s", "--source"]);
                let work = if is_whole {
                    Work::Tracked
                } else {
                    Work::Unstaged
                };
                self.pathspecs(&parsed.operands, false)?;
                self.discards(word, work, &parsed.operands)
            }
            "rm" => {
                let parsed = parse("--dry-run --cached");
                // `git rm -r --cached . && git add .` only applies a new `.gitignore`.
                let kept = parsed.has(&["-n", "--dry-run"])
                    || parsed.has(&["--cached"]) && self.git_later().any(takes_in_all);
                self.pathspecs(if kept { &[] } else { &parsed.operands }, true)
            }
            name @ ("revert" | "cherry-pick" | "merge" | "rebase" | "bisect") => {
                let parsed = parse("-m= --mainline= --message= -s= -X= -x? --onto= --exec=");
                let revisions = self.revisions(&parsed.operands)?;
                if let Some(onto) = parsed.values(&["--onto"]).next() {
                    let from = revisions.first().map_or("HEAD", String::as_str);
                    return self.unhooks(word, &["diff"], &[from, &onto.text]).map(drop);
                }
                if let ("rebase", [_, branch]) = (name, &revisions[..]) {
                    self.goes_to(word, branch)?;
                }
                for revision in revisions.iter().skip(usize::from(name == "bisect")) {
                    let since_fork = format!("HEAD...{revision}");
                    match name {
                        "revert" => self.unhooks(word, &["show", "-m", "-R"], &[revision])?,
                        "cherry-pick" => self.unhooks(word, &["show"], &[revision])?,
                        "bisect" if revisions[0] == "run" => break,
                        "bisect" => self.unhooks(word, &["diff"], &["HEAD", revision])?,
                        _ => self.unhooks(word, &["diff"], &[&since_fork])?,
                    };
                }
                Ok(())
            }
            "add" | "stage" => {
                let parsed = parse("--force --dry-run --update --pathspec-from-file=");
                let adds_ignored = parsed.has(&["-f", "--force"])
                    && !parsed.has(&["-n", "--dry-run", "-u", "--update"]);
                match adds_ignored {
                    true => self.staged(&parsed.operands),
                    false => Ok(()),
                }
            }
            "update-index" => {
                let parsed = parse("--add");
                match parsed.has(&["--add"]) {
                    true => self.staged(&parsed.operands),
                    false => self.files(parsed.operands),
                }
            }
            "mv" => self.copy("mv", arguments),
            "clean" => {
                let (mut parsed, here) = (parse("-e= --exclude= --dry-run"), Word::plain("."));
                // Only with these does it remove what git ignores, as it does the guard's state.
                let ignored = parsed.has(&["-x", "-X"]);
                if parsed.has(&["-n", "--dry-run"]) {
                    return Ok(());
                }
                let kept = parsed.values(&["-e", "--exclude"]);
                let mut flags = Vec::from_iter(kept.map(|kept| format!("--exclude={}", kept.text)));
                let keeps_folders = parsed.operands.is_empty() && !parsed.has(&["-d"]);
                flags.extend(keeps_folders.then(|| "--directory".to_owned()));
                parsed
                    .operands
                    .extend(parsed.operands.is_empty().then_some(&here));
                self.pathspecs(&parsed.operands, ignored)?;
                self.discards(word, Work::Untracked(&flags), &parsed.operands)
            }
            "stash" => {
                let (parsed, everywhere) = (parse("-m= --message= --all"), Word::plain(":/"));
                let paths = match &parsed.operands[..] {
                    paths if parsed.separator == Some(0) => paths,
                    [first, paths @ ..] if first.may_be("push") => paths,
                    [first, ..] if !first.may_be("save") => return Ok(()),
                    _ => &[],
                };
                if parsed.has(&["-a", "--all"]) {
                    self.staged(paths)?;
                }
                self.pathspecs(paths, false)?;
                let brings_back =
                    |words: Vec<&str>| matches!(words[..], ["stash", "pop" | "apply", ..]);
                if self.git_later().any(brings_back) {
                    return Ok(());
                }
                let paths = if paths.is_empty() {
                    &[&everywhere]
                } else {
                    paths
                };
                if parsed.has(&["-u", "--include-untracked", "-a", "--all"]) {
                    self.discards(word, Work::Untracked(&[]), paths)?;
                }
                self.discards(word, Work::Tracked, paths)
            }
            "apply" | "am" => {
                let parsed = parse("-p= --directory= --check");
                match parsed.has(&["--check"]) {
                    true => Ok(()),
                    false => self.patch(command, parsed.operands.iter().copied(), None),
                }
            }
            "checkout-index" => {
                let parsed = parse("--all --force --prefix=");
                let is_forced = parsed.has(&["-f", "--force"]) && !parsed.has(&["--prefix"]);
                if is_forced && parsed.has(&["-a", "--all"]) {
                    self.discards(word, Work::Unstaged, &[&Word::plain(".")])?;
                }
                self.arguments(arguments)
            }
            "merge-file" | "clone" | "init" | "worktree" | "bundle" => self.arguments(arguments),
            "config" => self.files(parse("-f= --file=").values(&["-f", "--file"])),
            "archive" | "format-patch" => {
                self.files(parse("-o= --output=").values(&["-o", "--output"]))
            }
            "commit" | "tag" | "notes" => Ok(()),
            _ => self.files(parse("--output=").values(&["--output"])),
        }
    }

    /// `git checkout` and its like, which take a revision, or paths, or both.
    fn checkout(&mut self, word: &str, name: &str, parsed: &Parsed) -> Result<(), Error> {
        let is_path = |this: &Self, first: &Word| {
            let exists = |path: &PathBuf| this.budget.context.system.exists(path);
            Ok(name != "switch" && this.paths(first)?.iter().any(exists))
        };
        let revisions = match (parsed.separator, parsed.operands.first()) {
            (Some(count), _) => count,
            (None, Some(first)) if !is_path(self, first)? => 1,
            (None, _) => 0,
        };
        let (revisions, paths) = parsed.operands.split_at(revisions);
        if let ("checkout", None, [], [name]) = (name, parsed.separator, revisions, paths)
            && !name.text.contains('.')
        {
            // Where a branch has the name of a folder, git takes the branch.
            self.goes_to(word, &name.text)?;
        }
        if name == "checkout" && parsed.separator.is_none() {
            // A file that is gone from the tree looks like a revision.
            self.pathspecs(revisions, false)?;
        }
        if paths.is_empty() {
            if parsed.has(&["-f", "--force", "--discard-changes", "--hard", "--reset"]) {
                self.discards(word, Work::Tracked, &[])?;
            }
            if name == "switch" && parsed.has(&["--orphan"]) {
                return self.word(&Word::plain("."), true);
            }
            // After a plain reset, the difference is uncommitted work that a later command can drop.
            let drops =
                |words: Vec<&str>| matches!(words[0], "stash" | "clean" | "checkout" | "restore");
            let moves_tree = name != "reset"
                || parsed.has(&["--hard", "--keep", "--merge"])
                || self.git_later().any(drops);
            let others = revisions
                .iter()
                .copied()
                .filter(|own| moves_tree && is_other_commit(own));
            let others = self.revisions(&Vec::from_iter(others))?;
            return others
                .iter()
                .try_for_each(|revision| self.goes_to(word, revision));
        } else if revisions.iter().any(|revision| is_other_commit(revision)) {
            return self.pathspecs(paths, true);
        } else if name == "reset" {
            return Ok(());
        }
        let work = if revisions.is_empty() {
            Work::Unstaged
        } else {
            Work::Tracked
        };
        self.pathspecs(paths, false)?;
        self.discards(word, work, paths)
    }

    /// Notes that git takes in the journal's folder, if `specs` reach into it or into one of that
    /// name in another working tree. Without any, git works on the whole tree.
    fn staged(&mut self, specs: &[&Word]) -> Result<(), Error> {
        let context = self.budget.context;
        let Some(state) = context.journal.and_then(Path::parent) else {
            return Ok(());
        };
        let name = state.file_name().unwrap_or_default();
        let before = self.found.len();
        let (left_out, specs): (Vec<&Word>, Vec<&Word>) =
            (specs.iter()).partition(|spec| spec.literal().and_then(excluded).is_some());
        let mut left_out = left_out.iter().filter_map(|spec| excluded(spec.literal()?));
        if left_out.any(|path| Path::new(path) == name) {
            return Ok(());
        }
        self.pathspecs(&specs, true)?;
        let journal = Path::new(name).join(JOURNAL);
        let is_whole = |value: &String| {
            from_top(value).is_some_and(|rest| {
                matches!(rest, "" | ".") || Pattern::new(rest).matches(&journal.to_string_lossy())
            })
        };
        let mut is_reached = specs.is_empty()
            || (specs.iter()).any(|spec| spec.may_be(":/") || spec.values.iter().any(is_whole));
        for change in self.found.split_off(before) {
            let path = self.budget.resolve(&change.path)?;
            let mut states = context.watched.iter().filter(|own| own.ends_with(name));
            is_reached |=
                path.iter().any(|part| part == name) || states.any(|own| own.starts_with(&path));
        }
        if is_reached {
            self.add(state.into(), true, "git")?;
            self.found[before..]
                .iter_mut()
                .for_each(|change| change.by_git = Some(ByGit::Stages));
        }
        Ok(())
    }

    /// Notes the paths that git's pathspecs match. Unless `recursive`, a folder above a watched path,
    /// as in `git restore .`, does not count as that path.
    pub(super) fn pathspecs(&mut self, specs: &[&Word], recursive: bool) -> Result<(), Error> {
        for spec in specs {
            let plain = spec.map(|value| match value.strip_prefix(':') {
                Some(_) if excluded(value).is_some() => String::new(),
                Some("" | "/") => ".".to_owned(),
                Some(magic) if magic.starts_with('/') => format!("{UNKNOWN}{magic}"),
                Some(magic) => match magic.split_once(')') {
                    Some((words, rest)) if words.contains("top") => format!("{UNKNOWN}/{rest}"),
                    Some((_, rest)) => rest.to_owned(),
                    None => magic.to_owned(),
                },
                None => value.to_owned(),
            });
            self.word(&plain, recursive)?;
            for glob in plain
                .values
                .iter()
                .filter(|value| value.contains(['*', '?', '[']))
            {
                let pattern = Pattern::new(
                    glob.trim_start_matches([UNKNOWN, '/'])
                        .trim_start_matches("./")
                        .replace("**/", "*")
                        .as_str(),
                );
                for folder in self.folders.clone().iter() {
                    for below in self.budget.watched_below(Path::new(folder))? {
                        self.budget.spend(glob.len())?;
                        if pattern.matches(&below.to_string_lossy()) {
                            self.add(Path::new(folder).join(below), false, &spec.text)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn is_other_commit(revision: &Word) -> bool {
    !revision.is_among(&["HEAD", "@"])
}

/// The path that a pathspec leaves out, if it is an exclusion.
fn excluded(spec: &str) -> Option<&str> {
    let long = || Some(spec.strip_prefix(":(exclude")?.split_once(')')?.1);
    (spec.strip_prefix(":!").or(spec.strip_prefix(":^"))).or_else(long)
}

/// The rest of a pathspec that starts from the top of the repository. A folder that git itself has
/// printed is taken for that top.
fn from_top(spec: &str) -> Option<&str> {
    let long = || {
        spec.strip_prefix(":(")?
            .split_once(')')
            .filter(|(magic, _)| magic.contains("top"))
    };
    let printed = || {
        spec.strip_prefix(TOKEN)?
            .strip_prefix(UNKNOWN)
            .filter(|rest| rest.is_empty())
    };
    (spec.strip_prefix(":/").or_else(|| Some(long()?.1))).or_else(printed)
}
