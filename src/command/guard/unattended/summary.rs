//! The summary of an unattended run: its calls, its changed files, its verdict and their text.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use crate::command::base::display::{counted, plain};
use crate::command::base::fingerprint::Change;
use crate::command::base::process::supervisor::Ending;
use crate::command::guard::model::{Profile, Project};
use crate::command::guard::state::journal::{Entry, GateVerdict, Record};
use crate::command::guard::wording;

/// Calls that passed and changes that are allowed are listed up to this many each.
const MOST_LISTED: usize = 50;
const WIDEST: usize = 160;

#[derive(Debug)]
pub struct Summary {
    pub id: String,
    pub profile: Profile,
    pub sandboxed: bool,
    pub ending: Ending,
    /// The calls that the hook judged: `None` if it wrote no record, and an error if the journal could not be read.
    pub heard: Result<Option<Vec<JudgedCall>>, String>,
    /// The gate's verdict when the agent last stopped, if `check_on_stop` asked for one.
    pub gate: Option<GateVerdict>,
    pub changed: Vec<Changed>,
}

#[derive(Debug)]
pub struct JudgedCall {
    tool: String,
    subject: String,
    refused_by: Option<String>,
}

#[derive(Debug)]
pub struct Changed {
    pub path: PathBuf,
    pub change: Change,
    pub forbidden: Option<&'static str>,
    /// Where the file's uncommitted content was kept.
    pub copy: Option<PathBuf>,
}

/// Why a run may not change the file at `path`, if it may not.
pub fn forbids(
    project: &Project,
    path: &Path,
    is_protected: bool,
    had_uncommitted_work: bool,
) -> Option<&'static str> {
    if is_protected {
        Some("it is protected")
    } else if had_uncommitted_work {
        Some("it had uncommitted work")
    } else if project.profile == Profile::ReadOnly && !project.settings.writable.matches(path) {
        Some("it is outside `writable`")
    } else {
        None
    }
}

/// The last verdict of the gate among a run's records.
pub fn last_verdict(records: &[Record]) -> Option<GateVerdict> {
    records.iter().rev().find_map(|record| match record.entry {
        Entry::Stop { gate, .. } => Some(gate),
        _ => None,
    })
}

/// The calls among a run's records, if there is any record.
pub fn calls(records: Vec<Record>) -> Option<Vec<JudgedCall>> {
    if records.is_empty() {
        return None;
    }
    // An installed hook records the same call as the run's own.
    let (mut calls, mut seen) = (Vec::new(), HashSet::new());
    for record in records {
        if let Entry::Call {
            tool,
            subject,
            refusal,
            ..
        } = record.entry
            && record
                .call
                .is_none_or(|id| seen.insert((record.session, id, refusal.is_some())))
        {
            calls.push(JudgedCall {
                tool,
                subject,
                refused_by: refusal.map(|refusal| refusal.rule),
            });
        }
    }
    Some(calls)
}

/// Text from a run on one short line, with nothing that a terminal would obey.
pub fn shown(text: &str) -> String {
    plain(&wording::shortened(text, WIDEST)).into_owned()
}

impl Summary {
    pub fn exit_code(&self) -> u8 {
        if self.failures().is_empty() {
            self.ending.code
        } else {
            1
        }
    }

    fn failures(&self) -> Vec<String> {
        let mut failures = Vec::new();
        if self.changed.iter().any(|file| file.forbidden.is_some()) {
            failures.push(
                "the run changed files that it may not change. Inspect them with `git status` and \
                 `git diff`, and undo them with `git restore`."
                    .into(),
            );
        }
        match &self.heard {
            Ok(Some(_)) => {}
            Ok(None) => failures.push(
                "the hook was never heard from, so no call was judged. The command must start \
                 `claude` itself, or by that name from the PATH that it is given. \
                 `check-perf guard probe -- COMMAND` shows whether it does."
                    .into(),
            ),
            Err(error) => failures.push(format!("the run's calls are unknown: {error}")),
        }
        failures
    }
}

/// Lists every line that is marked as important, and the first of the rest.
fn list(
    out: &mut Formatter,
    lines: impl Iterator<Item = (bool, String)>,
    all: &str,
) -> fmt::Result {
    let mut ordinary = 0;
    for (important, line) in lines {
        ordinary += usize::from(!important);
        if important || ordinary <= MOST_LISTED {
            writeln!(out, "  {line}")?;
        }
    }
    if ordinary > MOST_LISTED {
        writeln!(out, "  and {} more: see `{all}`", ordinary - MOST_LISTED)?;
    }
    Ok(())
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let sandbox = if self.sandboxed {
            "sandboxed"
        } else {
            "no sandbox"
        };
        writeln!(out, "Run {} ({}, {sandbox})", self.id, self.profile)?;
        if let Ok(Some(calls)) = &self.heard {
            let refused = calls
                .iter()
                .filter(|call| call.refused_by.is_some())
                .count();
            writeln!(out, "{}, {refused} refused", counted(calls.len(), "call"))?;
            let lines = calls
                .iter()
                .map(|call| (call.refused_by.is_some(), call.to_string()));
            list(out, lines, "check-perf guard journal")?;
        }
        let forbidden = self
            .changed
            .iter()
            .filter(|file| file.forbidden.is_some())
            .count();
        let files = counted(self.changed.len(), "file");
        writeln!(out, "{files} changed, {forbidden} forbidden")?;
        let lines = self
            .changed
            .iter()
            .map(|file| (file.forbidden.is_some(), file.to_string()));
        list(out, lines, "git status")?;
        if let Some(gate) = self.gate {
            writeln!(out, "When the agent last stopped, {}.", gate.in_words())?;
        }
        let Ending {
            code,
            stopped_by,
            strays,
            ..
        } = self.ending;
        if let Some(signal) = stopped_by.and_then(signal_hook::low_level::signal_name) {
            writeln!(out, "{signal} was passed on to the command.")?;
        }
        writeln!(out, "The command exited with {code}.")?;
        if code != 0 && stopped_by.is_none() {
            writeln!(
                out,
                "If it lacked an environment variable, name that in `pass_env` under [guard] in check-perf.toml."
            )?;
        }
        if strays > 0 {
            writeln!(out, "Processes that it left behind were ended: {strays}.")?;
        }
        let failures = self.failures();
        failures
            .iter()
            .try_for_each(|why| writeln!(out, "FAILED: {why}"))
    }
}

impl Display for JudgedCall {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (tool, subject) = (shown(&self.tool), shown(&self.subject));
        match &self.refused_by {
            Some(rule) => write!(out, "refused   {tool}: {subject}  ({})", shown(rule)),
            None => write!(out, "passed    {tool}: {subject}"),
        }
    }
}

impl Display for Changed {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let change = match self.change {
            Change::Added => "added",
            Change::Modified => "modified",
            Change::Removed => "removed",
        };
        write!(out, "{change:9} {}", shown(&self.path.to_string_lossy()))?;
        if let Some(why) = self.forbidden {
            write!(out, "  (forbidden: {why})")?;
        }
        if let Some(copy) = &self.copy {
            write!(
                out,
                "\n            its earlier content is in {}",
                shown(&copy.to_string_lossy())
            )?;
        }
        Ok(())
    }
}
