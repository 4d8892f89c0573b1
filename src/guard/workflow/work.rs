//! What a call amounts to in the workflow's terms, leaving out all that only looks.

use std::path::Path;

use super::inline_test;
use super::kind::Kind;
use super::phase::Phase;
use crate::guard::model::call::Call;
use crate::guard::model::event::{Action, Other};
use crate::guard::model::invocation::{PROGRAM, literals, subcommand, texts};
use crate::guard::model::settings::Listed;
use crate::guard::paths::tidy;
use crate::shell::{Command, FaultKind};

/// Programs that do nothing but change the paths that they are given.
const FILE_TOOLS: [&str; 7] = ["mkdir", "rmdir", "touch", "tee", "cp", "mv", "rm"];

#[derive(Default)]
pub struct Work<'a> {
    /// The commands in their order, then the files.
    pub items: Vec<WorkItem<'a>>,
}

pub struct WorkItem<'a> {
    pub deed: Deed<'a>,
    /// The command, path or tool, for messages.
    pub word: String,
    pub command: Option<&'a Command>,
    pub path: Option<&'a Path>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed<'a> {
    /// Committing or publishing what is there.
    Record,
    /// A `verify` command as listed, whose status is the line's.
    Check(&'a Listed),
    /// A `verify` command in any other way, which proves nothing.
    Trial(&'a Listed),
    Format,
    Maintain,
    Write(Kind),
    /// A command that may do anything.
    Run,
    /// Shell that is not read-only and changes no file by itself, such as `&`.
    Syntax,
    /// A tool that may do anything.
    Tool,
}

impl Deed<'_> {
    /// What the guard cannot see into may have changed source.
    pub fn may_edit_source(self, phase: Phase) -> bool {
        match self {
            Self::Write(Kind::Source) | Self::Run | Self::Tool => true,
            // Until then, a manifest changes for the tests' sake.
            Self::Write(Kind::Manifest) => phase != Phase::TestSpec,
            _ => false,
        }
    }
}

impl<'a> Work<'a> {
    /// `is_inline_test` is asked about a write to a Rust source file.
    pub fn of(call: &'a Call<'_>, phase: Phase, is_inline_test: impl Fn(&Path) -> bool) -> Self {
        let mut work = Self::default();
        match &call.request.action {
            Action::Shell { background, .. } => work.add_line(call, phase, *background),
            Action::Write(_) => work.add_files(call, is_inline_test),
            Action::Other(Other::Unknown { .. }) => work.add(Deed::Tool, &call.request.tool),
            Action::Read(_) | Action::Search | Action::Other(Other::Plan | Other::Talk) => {}
        }
        work
    }

    /// Whether the edits of a write action touch only inline tests of `file`, which holds `before`.
    pub fn is_inline_test(call: &Call<'_>, file: &Path, before: Option<&str>) -> bool {
        inline_test::only_writes_tests(before, call.edits(file))
    }

    fn add(&mut self, deed: Deed<'a>, word: &str) {
        self.items.push(WorkItem {
            deed,
            word: word.to_owned(),
            command: None,
            path: None,
        });
    }

    fn add_files(&mut self, call: &'a Call<'_>, is_inline_test: impl Fn(&Path) -> bool) {
        for target in &call.targets {
            let is_rust = target
                .path
                .extension()
                .is_some_and(|extension| extension == "rs");
            let kind = match Kind::of(call.project, target) {
                Kind::Source if is_rust && is_inline_test(&target.path) => Kind::InlineTest,
                kind => kind,
            };
            let word = call.project.shown(&target.path);
            self.items.push(WorkItem {
                deed: Deed::Write(kind),
                word,
                command: None,
                path: Some(&target.path),
            });
        }
    }

    fn add_line(&mut self, call: &'a Call<'_>, phase: Phase, background: bool) {
        let settings = &call.project.settings;
        let text = call.text().unwrap_or_default();
        let is_at_root = call.folder == call.tree;
        let maintenance = || settings.maintenance.iter().chain(&settings.ownership_fix);
        // The settings may list a whole line, such as `cd rust && cargo test`.
        let listed = call
            .project
            .verify()
            .iter()
            .find(|listed| listed.text == text);
        match listed {
            _ if maintenance().any(|own| own.text == text)
                && (listed.is_none() || phase == Phase::Maintenance) =>
            {
                return self.add(Deed::Maintain, text);
            }
            Some(listed) if is_at_root && !background => {
                return self.add(Deed::Check(listed), text);
            }
            Some(listed) => return self.add(Deed::Trial(listed), text),
            None => {}
        }

        let faults = |kind| {
            call.line
                .faults
                .iter()
                .filter(move |fault| fault.kind == kind)
        };
        // A variable or a function can make a command mean something else.
        let is_plain = !background
            && faults(FaultKind::Variable)
                .chain(faults(FaultKind::Syntax))
                .next()
                .is_none();
        let mut names_files = faults(FaultKind::Redirection).next().is_some();
        for command in &call.line.commands {
            let deed = verification(call, command, is_plain).or_else(|| {
                let is_file_tool = command
                    .program()
                    .is_some_and(|name| FILE_TOOLS.contains(&name))
                    && literals(&command.words).is_some()
                    && !call.targets.is_empty();
                let words = texts(&command.words);
                if call.is_read_only(command) || only_looks(command) {
                    None
                } else if records(command) {
                    Some(Deed::Record)
                } else if maintenance().any(|listed| listed.words == words) {
                    Some(Deed::Maintain)
                } else if settings
                    .formatters
                    .iter()
                    .any(|listed| starts(&words, listed))
                {
                    Some(Deed::Format)
                } else {
                    names_files = true;
                    (!is_file_tool).then_some(Deed::Run)
                }
            });
            let item = |deed| WorkItem {
                deed,
                word: texts(&command.words).join(" "),
                command: Some(command),
                path: None,
            };
            self.items.extend(deed.map(item));
        }
        let has_every_file = faults(FaultKind::Redirection).count() <= call.targets.len();
        for fault in &call.line.faults {
            match fault.kind {
                // Its commands are among the line's.
                FaultKind::Substitution => {}
                FaultKind::Redirection if has_every_file => {}
                FaultKind::Redirection => self.add(Deed::Run, &fault.word),
                _ => self.add(Deed::Syntax, &fault.word),
            }
        }
        // The files that a formatter or git is given are covered by what it is.
        if names_files {
            self.add_files(call, |_| false);
        }
    }
}

fn starts(words: &[&str], listed: &Listed) -> bool {
    words
        .get(..listed.words.len())
        .is_some_and(|start| listed.words == start)
}

fn verification<'a>(call: &'a Call<'_>, command: &Command, is_plain: bool) -> Option<Deed<'a>> {
    let words = texts(&command.words);
    let verify = call.project.verify();
    if let Some(listed) = verify.iter().find(|listed| listed.words == words) {
        let is_at_root = matches!(&command.folders[..], [folder] if tidy(folder) == call.tree);
        let is_bare = command.wrappers.is_empty() && command.assignments.is_empty();
        let counts = is_plain && is_at_root && is_bare && command.vouched;
        return Some(if counts {
            Deed::Check(listed)
        } else {
            Deed::Trial(listed)
        });
    }
    // `cargo clippy --fix` and `check-perf init` edit source, and the other subcommands verify nothing.
    let is_subcommand = command.program() == Some(PROGRAM)
        && words.get(1).is_some_and(|word| !word.starts_with('-'));
    let is_variant = !is_subcommand
        && !words.iter().any(|word| word.starts_with("--fix"))
        && !call.is_read_only(command);
    verify
        .iter()
        .find(|listed| is_variant && starts(&words, listed))
        .map(Deed::Trial)
}

/// What leaves the working tree as it is, though it is not read-only shell: stepping through the
/// phases, following a pull request, and starting a branch for one.
fn only_looks(command: &Command) -> bool {
    let own = (command.program() == Some(PROGRAM)).then(|| texts(command.arguments()));
    matches!(
        own.as_deref(),
        Some(["guard", "phase" | "journal" | "report" | "bans", ..] | ["explain" | "propose", ..])
    ) || matches!(
        subcommand(command, "git").as_deref(),
        Some(["fetch", ..] | ["switch", "-c", _] | ["checkout", "-b", _])
    ) || matches!(
        subcommand(command, "gh").as_deref(),
        Some([
            "pr" | "issue" | "run",
            "checks" | "view" | "list" | "status" | "diff" | "watch",
            ..
        ])
    )
}

fn records(command: &Command) -> bool {
    matches!(
        subcommand(command, "git").as_deref(),
        Some(["add" | "commit" | "push", ..])
    ) || matches!(subcommand(command, "gh").as_deref(), Some(["pr", verb, ..]) if *verb != "checkout")
}
