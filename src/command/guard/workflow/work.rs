//! Sorting a call into the activities that the workflow knows. What only reads is left out.

use std::collections::HashSet;
use std::path::Path;

use super::activity::{Activity, Shortfall};
use super::file_kind::FileKind;
use super::phase::Phase;
use super::tool_command::ToolCommand;
use super::{known_commands, verify};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::Action;
use crate::command::guard::model::invocation::{literals, subcommand, texts};
use crate::command::guard::model::settings::ListedCommand;
use crate::command::guard::shell::{Command, FaultKind};

/// Programs that do nothing but change the paths that they are given.
const FILE_TOOLS: [&str; 7] = ["rmdir", "touch", "tee", "cp", "mv", "rm", "sed"];

/// Given a written file and its kind, tells what the edit amounts to, if that is less.
type Refine<'r> = &'r dyn Fn(&Path, FileKind) -> Option<FileKind>;

/// All that one call does.
#[derive(Default)]
pub struct Work<'a> {
    /// The commands in their order, then the files.
    pub items: Vec<WorkItem<'a>>,
}

/// One command that a call runs, or one file that it writes.
pub struct WorkItem<'a> {
    pub activity: Activity<'a>,
    /// The command, path or tool, for messages.
    pub word: String,
    pub command: Option<&'a Command>,
    pub path: Option<&'a Path>,
}

impl<'a> Work<'a> {
    pub fn of(call: &'a Call<'_>, phase: Phase, refine: Refine<'_>) -> Self {
        let mut work = Self::default();
        match &call.request.action {
            Action::Shell { background, .. } => work.add_line(call, phase, *background, refine),
            Action::Write(_) => work.add_files(call, refine),
            Action::Unknown { .. } => work.add(Activity::Tool, &call.request.tool),
            Action::Read(_) | Action::Search | Action::Plan | Action::Talk => {}
        }
        work
    }

    fn add(&mut self, activity: Activity<'a>, word: &str) {
        self.items.push(WorkItem {
            activity,
            word: word.to_owned(),
            command: None,
            path: None,
        });
    }

    fn add_files(&mut self, call: &'a Call<'_>, refine: Refine<'_>) {
        // To make a folder, or to copy into one, writes only the files that are listed as well.
        for target in call.targets.iter().filter(|target| !target.spares_folder) {
            let kind = FileKind::of(call.project, target);
            let kind = refine(&target.path, kind).unwrap_or(kind);
            let word = call.project.shown(&target.path);
            self.items.push(WorkItem {
                activity: Activity::Write(kind),
                word,
                command: None,
                path: Some(&target.path),
            });
        }
    }

    fn add_line(&mut self, call: &'a Call<'_>, phase: Phase, background: bool, refine: Refine<'_>) {
        if let Some(activity) = listed_line(call, phase, background) {
            return self.add(activity, call.text().unwrap_or_default());
        }
        let faults = &call.line.faults;
        let redirections = faults
            .iter()
            .filter(|fault| fault.kind == FaultKind::Redirection)
            .count();
        let mut commands = call.line.commands.iter();
        let has_output_file = commands.any(known_commands::has_output_file);
        // The files that git or a formatter is given are covered by the command's own activity.
        let mut names_files = redirections > 0 || has_output_file;
        // The arguments of the commands that change files for their own sake.
        let mut operands = Vec::new();
        for command in &call.line.commands {
            let Some(activity) = classify(call, command, background) else {
                continue;
            };
            if activity == Activity::Run {
                names_files = true;
                if command.program() != Some("tee") {
                    operands.extend(texts(command.arguments()));
                }
                if only_changes_named_files(call, command) {
                    continue;
                }
            }
            self.items.push(WorkItem {
                activity,
                word: texts(&command.words).join(" "),
                command: Some(command),
                path: None,
            });
        }
        // Tests and builds run the project's code in any case, so they may also be given
        // variables, and have their output kept in a file outside the project.
        let runs_code = self.has(|activity| activity.is_check() || activity == Activity::Build);
        // Without `GIT_EDITOR`, `git rebase --continue` would wait for a person.
        let asks_git = self.has(|activity| matches!(activity, Activity::Switch | Activity::Commit));
        for fault in faults {
            match fault.kind {
                FaultKind::Variable if runs_code || asks_git && fault.word.contains("EDITOR") => {}
                FaultKind::Redirection if redirections <= call.targets.len() => {}
                // It writes to a file that the line does not show.
                FaultKind::Redirection => self.add(Activity::Run, &fault.word),
                _ => self.add(Activity::Syntax, &fault.word),
            }
        }
        if names_files {
            self.add_files(call, refine);
            self.drop_branch_names(call);
        }
        if runs_code || has_output_file {
            self.drop_output_files(call, &operands);
        }
    }

    /// Takes out the writes outside the project, except to the files that are among `operands`.
    fn drop_output_files(&mut self, call: &Call<'_>, operands: &[&str]) {
        // In `--target-directory=DIR`, the path is only the value.
        let values = operands
            .iter()
            .filter_map(|word| Some(word.split_once('=')?.1));
        let words: HashSet<&str> = values.chain(operands.iter().copied()).collect();
        let changed = paths_named(call, &words);
        self.items.retain(|item| {
            item.activity != Activity::Write(FileKind::Outside)
                || item.path.is_some_and(|path| changed.contains(path))
        });
    }

    /// Takes out the "file" that `git checkout main` seems to write.
    fn drop_branch_names(&mut self, call: &Call<'_>) {
        let switches = self
            .items
            .iter()
            .filter(|item| item.activity == Activity::Switch);
        let words: HashSet<&str> = switches
            .filter_map(|item| item.command)
            .flat_map(|command| texts(command.arguments()))
            .collect();
        let branches = paths_named(call, &words);
        self.items
            .retain(|item| item.path.is_none_or(|path| !branches.contains(path)));
    }

    /// Whether any of its activities passes `test`.
    pub fn has(&self, test: impl Fn(Activity<'a>) -> bool) -> bool {
        self.items.iter().any(|item| test(item.activity))
    }
}

/// The paths that `call` changes under one of the names in `words`.
fn paths_named<'a>(call: &'a Call<'_>, words: &HashSet<&str>) -> HashSet<&'a Path> {
    let targets = call.targets.iter();
    let named = targets.filter(|target| words.contains(target.word.as_str()));
    named.map(|target| target.path.as_path()).collect()
}

/// The activity of a line that the settings list as a whole, such as `cd rust && cargo test`.
fn listed_line<'a>(call: &'a Call<'_>, phase: Phase, background: bool) -> Option<Activity<'a>> {
    let settings = &call.project.settings;
    let line = call.text()?;
    let verify = settings.verify_named(line);
    let maintenance = settings
        .maintenance_commands()
        .find(|listed| listed.text == line);
    if maintenance.is_some() && (verify.is_none() || phase == Phase::Maintenance) {
        Some(Activity::Maintain)
    } else if call.folder == call.tree && !background {
        verify.map(Activity::Verify)
    } else {
        verify.map(|listed| Activity::UncountedVerify(listed, Shortfall::Setting))
    }
}

/// The activity of one command, unless it leaves the working tree and the task as they are.
fn classify<'a>(call: &'a Call<'_>, command: &Command, background: bool) -> Option<Activity<'a>> {
    let settings = &call.project.settings;
    let words = texts(&command.words);
    let tool = ToolCommand::of(words.iter().copied());
    let only_looks = call.is_read_only(command) || known_commands::only_looks(command);
    let version_control = known_commands::version_control(call, command);
    let is_formatter = |listed: &ListedCommand| {
        tool.starts_with(&ToolCommand::of(listed.words.iter().map(String::as_str)))
    };
    if let Some(activity) = verify::classify(call, command, &tool, background) {
        Some(activity)
    } else if only_looks || activates_venv(command) || command.program() == Some("mkdir") {
        None
    } else if settings
        .maintenance_commands()
        .any(|listed| listed.words == words)
    {
        Some(Activity::Maintain)
    } else if settings.formatters.iter().any(is_formatter) {
        let only_reports = words
            .iter()
            .any(|word| matches!(*word, "--check" | "--diff"));
        Some(if only_reports {
            Activity::Test
        } else {
            Activity::Format
        })
    } else {
        version_control
            .or_else(|| known_commands::tooling(&tool))
            .or(Some(Activity::Run))
    }
}

fn activates_venv(command: &Command) -> bool {
    matches!(command.program(), Some("source" | "."))
        && matches!(command.arguments(), [script] if script.is_venv_activation())
}

fn only_changes_named_files(call: &Call<'_>, command: &Command) -> bool {
    let is_gits = matches!(
        subcommand(command, "git").as_deref(),
        Some(["rm" | "mv" | "restore", ..] | ["checkout", "--", ..] | ["checkout", _, "--", ..])
    );
    (is_gits
        || command
            .program()
            .is_some_and(|name| FILE_TOOLS.contains(&name)))
        && literals(&command.words).is_some()
        && !call.targets.is_empty()
}
