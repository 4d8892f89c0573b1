//! The hook: one event in, and a refusal or nothing out. Its I/O is here, around the pure rules.

use std::path::{Path, PathBuf};

use chrono::Utc;

use super::call::{self, Call};
use super::event::{Action, Event, Moment, Outcome, Request};
use super::journal::{self, Entry, Mover, Refused};
use super::recorder::Recorder;
use super::rules::{self, Case, Objection, Refusal};
use super::wording::{code, shortened};
use super::workflow::{Deed, Step, Task, Work, guide, progress};
use super::{Profile, Project, bans, claude, detectors, project};
use crate::display::plain;
use crate::store::text;

pub const EVENT_LIMIT: text::Limit = text::Limit { mebibytes: 32 };
/// Stands in a rule's place when no rule could be asked.
pub const FAIL_CLOSED: &str = "fail-closed";

/// How much of a command or a path a record keeps, in bytes.
const SUBJECT: usize = 4096;
/// How many edited files it keeps.
const EDITED: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] text::Error),
    #[error(transparent)]
    Event(#[from] claude::Error),
    #[error("cannot find the current folder: {0}")]
    Folder(std::io::Error),
    #[error(transparent)]
    Root(#[from] project::Error),
    #[error(transparent)]
    Settings(#[from] crate::settings::Error),
    #[error(transparent)]
    Call(#[from] call::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
}

impl From<&Error> for Refusal {
    fn from(error: &Error) -> Self {
        let instead = match error {
            Error::Input(_) | Error::Event(_) => {
                "send the call again, smaller if it was large. If that fails too, tell a person"
            }
            Error::Call(call::Error::Shell(_)) => {
                "split it into simpler commands, or put it in a script and run that"
            }
            Error::Call(call::Error::Path(_)) => "name the file by a path without that loop",
            _ => "stop, and ask a person to mend this: no call can pass until then",
        };
        let why = error
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let why = plain(&shortened(why.trim_end_matches('.'), 1000)).into_owned();
        Self {
            rule: FAIL_CLOSED,
            objection: Objection {
                why,
                instead: instead.to_owned(),
            },
        }
    }
}

#[derive(Default)]
pub struct Answer {
    pub refusal: Option<Refusal>,
    /// For the agent to read.
    pub notices: Vec<String>,
}

pub fn answer(event: &Event, profile: Option<Profile>) -> Result<Answer, Error> {
    let folder = match &event.folder {
        Some(folder) if folder.is_absolute() => folder.clone(),
        given => std::env::current_dir()
            .map_err(Error::Folder)?
            .join(given.as_deref().unwrap_or(Path::new(""))),
    };
    let root = Project::find_root(&folder)?;
    let hook = |settings: super::Settings| Hook {
        project: Project::new(root.clone(), settings, profile),
        session: event.session.as_deref(),
        folder,
    };
    let hook = super::Settings::load(&root).map(hook).map_err(Error::from);
    match &event.moment {
        Moment::Before(request) => hook.and_then(|hook| hook.decide(request)).or_else(|error| {
            let refusal = Refusal::from(&error);
            if !matches!(error, Error::Journal(_)) {
                let mut recorder =
                    Recorder::open(&root, event.session.as_deref(), request.id.as_deref())?;
                recorder.record(decision(&root, request, Some(&refusal)))?;
            }
            Ok(Answer {
                refusal: Some(refusal),
                notices: Vec::new(),
            })
        }),
        Moment::After(request, outcome) => hook?.observe(request, *outcome),
        Moment::Start => hook?.greet(Entry::Start),
        Moment::Prompt => hook?.greet(Entry::Prompt),
        Moment::Idle => Ok(Answer::default()),
    }
}

pub(super) struct Hook<'a> {
    pub project: Project,
    pub session: Option<&'a str>,
    /// Where the agent is.
    pub folder: PathBuf,
}

impl Hook<'_> {
    fn open(&self, call: Option<&str>) -> Result<Recorder, Error> {
        let mut recorder = Recorder::open(&self.project.root, self.session, call)?;
        if rules::needs_state(&self.project) {
            recorder.load_state()?;
            self.settle(&mut recorder)?;
        }
        Ok(recorder)
    }

    fn settle(&self, recorder: &mut Recorder) -> Result<(), Error> {
        if rules::has_phases(&self.project) {
            recorder.settle(&self.project)?;
        }
        Ok(())
    }

    pub fn decide(&self, request: &Request) -> Result<Answer, Error> {
        let call = Call::examine(&self.project, request, &self.folder)?;
        let mut recorder = self.open(request.id.as_deref())?;
        let mut work = Work::default();
        if rules::needs_state(&self.project) {
            // A file that is there but cannot be read cannot show that an edit is only a test.
            let is_inline_test = |file: &Path| {
                (file.is_file() || !file.exists())
                    && text::read_if_present(file, text::SETTINGS_LIMIT)
                        .is_ok_and(|text| Work::is_inline_test(&call, text.as_deref()))
            };
            work = Work::of(&call, recorder.task.phase, is_inline_test);
        }
        let bans = recorder.bans(Utc::now());
        let refusal = rules::judge(&Case {
            call: &call,
            work: &work,
            task: &recorder.task,
            bans: &bans,
        });
        if refusal.is_none() && rules::follows_task(&self.project) {
            progress::begin(&mut recorder.task, &work);
        }
        recorder.record(decision(&self.project.root, request, refusal.as_ref()))?;
        Ok(Answer {
            refusal,
            notices: recorder.repairs,
        })
    }

    pub fn observe(&self, request: &Request, outcome: Outcome) -> Result<Answer, Error> {
        let project = &self.project;
        let call = Call::examine(project, request, &self.folder)?;
        let mut recorder = self.open(request.id.as_deref())?;
        let phase = recorder.task.phase;
        let mut work = Work::default();
        if rules::needs_state(project) {
            let is_inline_test =
                |file: &Path| recorder.task.inline_tests.contains(&project.shown(file));
            work = Work::of(&call, phase, is_inline_test);
        }
        let is_tool_write = matches!(request.action, Action::Write { .. });
        if rules::follows_task(project) {
            let has_content = |file: &Path| {
                file.metadata()
                    .is_ok_and(|file| file.is_file() && file.len() > 0)
            };
            let is_written = |step: &Step<'_>| is_tool_write || step.path.is_some_and(has_content);
            progress::end(&mut recorder.task, &call, &work, outcome, is_written);
            if !rules::has_phases(project) {
                progress::end_unphased(&mut recorder.task, &work, outcome);
            }
        }

        let files = call.targets.iter().filter(|target| {
            outcome == Outcome::Succeeded && (is_tool_write || target.path.is_file())
        });
        let mut edited: Vec<String> = files
            .take(EDITED)
            .map(|target| shortened(&project.shown(&target.path), SUBJECT))
            .collect();
        edited.sort();
        edited.dedup();
        let (commands, alone) = if rules::learns_bans(project) {
            bans::lesson(&work)
        } else {
            (Vec::new(), false)
        };
        if !edited.is_empty() || !commands.is_empty() {
            recorder.load_tally()?;
        }
        recorder.record(Entry::Outcome {
            tool: shortened(&request.tool, SUBJECT),
            subject: subject(&project.root, request),
            outcome,
            edited: edited.clone(),
            commands: commands.clone(),
            alone,
        })?;
        self.settle(&mut recorder)?;

        let mut notices = std::mem::take(&mut recorder.repairs);
        if rules::has_phases(project) {
            notices.extend(progress_notice(
                project,
                &recorder.task,
                &work,
                outcome,
                recorder.task.phase != phase,
            ));
        }
        for command in &commands {
            let ban = recorder.learn(command, &project.settings)?;
            notices.extend(
                ban.map(|ban| format!("{} is now banned: {}.", code(&ban.command), ban.cause())),
            );
        }
        for file in &edited {
            let findings = detectors::after_edit(project, self.session, file, recorder.edits(file));
            notices.extend(findings.iter().map(detectors::Finding::for_agent));
        }
        Ok(Answer {
            refusal: None,
            notices,
        })
    }

    /// A session begins, or the user speaks: the agent hears where the task stands.
    pub fn greet(&self, entry: Entry) -> Result<Answer, Error> {
        let mut recorder = self.open(None)?;
        let is_prompt = matches!(entry, Entry::Prompt);
        recorder.record(entry)?;
        if is_prompt && rules::follows_task(&self.project) {
            recorder.move_task(Mover::Prompt, None, Task::prompt)?;
        }
        let mut notices = recorder.repairs;
        notices.extend(
            rules::has_phases(&self.project)
                .then(|| guide::standing(&recorder.task, &self.project)),
        );
        Ok(Answer {
            refusal: None,
            notices,
        })
    }
}

/// Says what the agent could not tell from a call's own result.
fn progress_notice(
    project: &Project,
    task: &Task,
    work: &Work<'_>,
    outcome: Outcome,
    has_moved: bool,
) -> Option<String> {
    if has_moved {
        return Some(guide::standing(task, project));
    }
    work.steps.iter().find_map(|step| match step.deed {
        Deed::Check(listed) if task.has_passed(listed) => Some(guide::standing(task, project)),
        Deed::Check(listed) | Deed::Trial(listed)
            if outcome != Outcome::Failed && !task.has_passed(listed) =>
        {
            Some(guide::uncounted(&listed.text))
        }
        _ => None,
    })
}

fn decision(root: &Path, request: &Request, refusal: Option<&Refusal>) -> Entry {
    Entry::Call {
        tool: shortened(&request.tool, SUBJECT),
        subject: subject(root, request),
        refusal: refusal.map(|refusal| Refused {
            rule: refusal.rule.to_owned(),
            why: shortened(&refusal.objection.why, SUBJECT),
        }),
    }
}

/// The call's path or command. A here-document is often a file's content, so the record ends
/// with the line that opens one.
fn subject(root: &Path, request: &Request) -> String {
    match &request.action {
        Action::Read(Some(path)) | Action::Write { path, .. } => {
            shortened(&super::path::shown(root, path), SUBJECT)
        }
        Action::Shell { line, .. } => {
            let body = line
                .find("<<")
                .and_then(|start| Some(start + line[start..].find('\n')?));
            shortened(line, body.unwrap_or(SUBJECT).min(SUBJECT))
        }
        Action::Read(None) | Action::Search | Action::Other(_) => String::new(),
    }
}
