//! The paths that git changes because they are named to it. Commands that work on the whole tree,
//! such as `switch`, `stash`, `rebase` and `reset`, are daily work and name none.

use std::path::Path;

use super::collector::Collector;
use crate::command::base::layout::JOURNAL;
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::programs::handed_on::GIT_FLAGS;
use crate::command::guard::shell::programs::options::{self, Order};
use crate::command::guard::shell::word::{TOKEN, UNKNOWN, Word};

impl Collector<'_> {
    pub(super) fn git(&mut self, command: &Command) -> Result<(), Error> {
        let global = options::parse(command.arguments(), GIT_FLAGS, Order::FlagsFirst);
        let all = command.arguments();
        let [subcommand, arguments @ ..] = &all[all.len() - global.operands.len()..] else {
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
        let is_head = |revision: &Word| matches!(revision.literal(), Some("HEAD" | "@"));
        match subcommand.text.as_str() {
            "checkout" => {
                let parsed = parse("-b= -B= --orphan=");
                let revisions = parsed
                    .separator
                    .unwrap_or(parsed.operands.len().saturating_sub(1).min(1));
                let (revisions, paths) = parsed.operands.split_at(revisions);
                let mut from_other_commit = revisions.iter().any(|revision| !is_head(revision));
                if let (None, [first]) = (parsed.separator, revisions) {
                    // Without `--`, the first operand may be a path as well.
                    self.pathspecs(&[first], false)?;
                    from_other_commit &= !self
                        .paths(first)?
                        .iter()
                        .any(|path| self.budget.context.system.exists(path));
                }
                self.pathspecs(paths, from_other_commit)
            }
            "restore" => {
                let parsed = parse("-s= --source= --staged --worktree");
                let index_only =
                    parsed.has(&["-S", "--staged"]) && !parsed.has(&["-W", "--worktree"]);
                let from_other_commit = parsed
                    .values(&["-s", "--source"])
                    .any(|revision| !is_head(revision));
                self.pathspecs(
                    if index_only { &[] } else { &parsed.operands },
                    from_other_commit,
                )
            }
            "rm" => {
                let parsed = parse("--cached --dry-run");
                let kept = parsed.has(&["--cached", "-n", "--dry-run"]);
                self.pathspecs(if kept { &[] } else { &parsed.operands }, true)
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
                    false => Ok(()),
                }
            }
            "mv" => self.copy("mv", arguments),
            "clean" => {
                let (mut parsed, here) = (parse("-e= --exclude= --dry-run"), Word::plain("."));
                // Only with these does it remove what git ignores, as it does the guard's state.
                let ignored = parsed.has(&["-x", "-X"]);
                let dry = parsed.has(&["-n", "--dry-run"]);
                parsed
                    .operands
                    .extend(parsed.operands.is_empty().then_some(&here));
                self.pathspecs(if dry { &[] } else { &parsed.operands }, ignored)
            }
            "stash" => {
                let parsed = parse("-m= --message= --all");
                let names_paths = parsed.separator == Some(0)
                    || parsed
                        .operands
                        .first()
                        .is_some_and(|word| word.may_be("push"));
                let paths = if names_paths {
                    &parsed.operands[..]
                } else {
                    &[]
                };
                if parsed.has(&["-a", "--all"]) {
                    // The first operand is `push`, unless it follows `--`.
                    let first = usize::from(names_paths && parsed.separator != Some(0));
                    self.staged(&paths[first..])?;
                }
                self.pathspecs(paths, false)
            }
            "apply" | "am" => {
                let parsed = parse("-p= --directory= --cached --check");
                let patches = self.patches(command, parsed.operands.iter().copied())?;
                self.patch(if parsed.has(&["--cached", "--check"]) {
                    &[]
                } else {
                    &patches
                })
            }
            "checkout-index" | "merge-file" | "clone" | "init" | "worktree" | "bundle" => {
                self.arguments(arguments)
            }
            "config" => self.files(parse("-f= --file=").values(&["-f", "--file"])),
            "archive" | "format-patch" => {
                self.files(parse("-o= --output=").values(&["-o", "--output"]))
            }
            "commit" | "tag" | "notes" | "merge" => Ok(()),
            _ => self.files(parse("--output=").values(&["--output"])),
        }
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
                .for_each(|change| change.staged = true);
        }
        Ok(())
    }

    /// Notes the paths that git's pathspecs match. Unless `recursive`, naming a folder above a
    /// watched path is taken for work on the whole tree, as in `git restore .`, and passes.
    fn pathspecs(&mut self, specs: &[&Word], recursive: bool) -> Result<(), Error> {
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
