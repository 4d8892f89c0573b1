//! Handling one parsed event: gathering what the pure rules need, asking them, and recording it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::Utc;

use super::error::Error;
use super::{edit, stop};
use crate::command::guard::clients::{self, Client};
use crate::command::guard::detectors::{fix_loop, memory_drift};
use crate::command::guard::model::ban;
use crate::command::guard::model::call::{self, Call};
use crate::command::guard::model::event::{Action, Event, Moment, Outcome, Request};
use crate::command::guard::model::outline::Outliner;
use crate::command::guard::model::repository::Repository;
use crate::command::guard::model::settings::ListedCommand;
use crate::command::guard::model::{Profile, Project, Rule, Settings, run};
use crate::command::guard::paths;
use crate::command::guard::rules::{self, Case, Refusal, Verdict};
use crate::command::guard::state::journal::{self, Entry, Mover, Refused};
use crate::command::guard::state::{self, Recorder};
use crate::command::guard::wording::{code, shortened};
use crate::command::guard::workflow::{
    Activity, FileKind, Task, Work, WorkItem, bannable, guide, progress,
};

/// How much of a command or a path a record keeps, in bytes.
const SUBJECT: usize = 4096;
/// How many edited files it keeps.
const EDITED: usize = 32;

#[derive(Default)]
pub struct Answer {
    pub refusal: Option<Refusal>,
    /// At the end of a turn: why the agent must go on.
    pub send_back: Option<String>,
    /// For the agent to read; at the end of a turn, for the person.
    pub notices: Vec<String>,
}

pub fn answer(
    client: &'static dyn Client,
    event: &Event,
    flag: Option<Profile>,
) -> Result<Answer, Error> {
    let root = paths::real_root(&event.root)?;
    let hook = |settings: Settings| {
        let profile = run::profile().unwrap_or(settings.profile_with(flag));
        let clients = clients::facts(client, &root);
        Hook {
            project: Project::new(root.clone(), settings, Some(profile), clients),
            session: event.session.as_deref(),
            folder: event.folder.clone(),
        }
    };
    let hook = Settings::load_despite_conflict(&root)
        .map(hook)
        .map_err(Error::from);
    match &event.moment {
        Moment::Before(request) => hook.and_then(|hook| hook.decide(request)).or_else(|error| {
            let verdict = Verdict::Refused(Refusal::from(&error));
            if !matches!(error, Error::Journal(_)) {
                let mut recorder =
                    Recorder::open(&root, event.session.as_deref(), request.id.as_deref())?;
                let outliner = Outliner::new(None, &event.folder);
                let subject = subject(&root, request, |line| outliner.text(line));
                recorder.record(decision(request, subject, &verdict, |_| {
                    error.for_journal()
                }))?;
            }
            Ok(Answer {
                refusal: verdict.into_refusal(),
                ..Answer::default()
            })
        }),
        Moment::After(request, outcome) => hook?.observe(request, *outcome),
        Moment::Start => {
            let hook = hook?;
            let mut answer = hook.greet(Entry::Start)?;
            hook.begin_turn(stop::Stage::Started)?;
            if hook.project.checks_on_stop()
                && let Some(file) = clients::installed(client, &root)
                && file.lacks_stop()
            {
                answer.notices.push(format!(
                    "`check_on_stop` is set, but has no effect: the installed hook is not called at the end of a turn. Ask the user to run `{}` again.",
                    clients::install_command(client, None)
                ));
            }
            Ok(answer)
        }
        Moment::Prompt { is_typed } => {
            let hook = hook?;
            let answer = is_typed.then(|| hook.greet(Entry::Prompt)).transpose()?;
            hook.begin_turn(stop::Stage::Prompted)?;
            Ok(answer.unwrap_or_default())
        }
        Moment::Stop { was_sent_back } => hook?.stop(*was_sent_back),
        Moment::Idle => Ok(Answer::default()),
    }
}

pub struct Hook<'a> {
    pub project: Project,
    pub session: Option<&'a str>,
    /// Where the agent is.
    pub folder: PathBuf,
}

impl Hook<'_> {
    fn open(&self, call: Option<&str>) -> Result<Recorder, Error> {
        let mut recorder = Recorder::open(&self.project.root, self.session, call)?;
        if self.project.needs_state() {
            recorder.load_state()?;
            self.settle(&mut recorder)?;
        }
        Ok(recorder)
    }

    /// The `verify` commands, if advice on `task` can name them. Finding them may read the disk.
    fn verify_for_advice(&self, task: &Task) -> &[ListedCommand] {
        if guide::names_verify(task) {
            self.project.verify()
        } else {
            &[]
        }
    }

    /// The same, but only if the phase may refuse `work`.
    fn verify_for_refusal(&self, task: &Task, work: &Work<'_>) -> &[ListedCommand] {
        let may_be_refused = work.has(|activity| {
            !activity.is_allowed_in(task.phase) || (activity == Activity::Commit && task.unverified)
        });
        if may_be_refused {
            self.verify_for_advice(task)
        } else {
            &[]
        }
    }

    fn status(&self, task: &Task) -> String {
        guide::status(task, &self.project, self.verify_for_advice(task))
    }

    fn settle(&self, recorder: &mut Recorder) -> Result<(), Error> {
        if self.project.has_phases() {
            recorder.settle(&self.project)?;
        }
        Ok(())
    }

    /// Judges a call that is about to run, and records the decision.
    pub fn decide(&self, request: &Request) -> Result<Answer, Error> {
        let call = Call::examine(&self.project, request, &self.folder)?;
        let mut recorder = self.open(request.id.as_deref())?;
        let work = planned_work(&call, &recorder.task);
        let bans = recorder.bans(Utc::now());
        let verdict = rules::judge(&Case {
            call: &call,
            work: &work,
            task: &recorder.task,
            verify: self.verify_for_refusal(&recorder.task, &work),
            bans: &bans,
            key: recorder.key.as_ref(),
        });
        let mut notices = std::mem::take(&mut recorder.repairs);
        if !matches!(verdict, Verdict::Refused(_)) && self.project.follows_task() {
            let go_back = |task: &mut Task| progress::return_for(task, &work);
            if self.project.has_phases() && recorder.move_task(Mover::Evidence, None, go_back)? {
                notices.push(self.status(&recorder.task));
            }
            progress::begin(&mut recorder.task, &work);
        }
        let outliner = outliner(&call);
        let subject = subject(&self.project.root, request, |_| outliner.line(&call.line));
        recorder.record(decision(request, subject, &verdict, |why| {
            match request.action {
                // The refusal of a file tool quotes only its paths and the settings.
                Action::Write(_) => why.to_owned(),
                _ => outliner.message(why),
            }
        }))?;
        Ok(Answer {
            refusal: verdict.into_refusal(),
            notices,
            ..Answer::default()
        })
    }

    /// The verdict that [`Hook::decide`] would reach now. Nothing is recorded.
    pub fn predict(&self, request: &Request) -> Result<Verdict, Error> {
        let call = match Call::examine(&self.project, request, &self.folder) {
            Ok(call) => call,
            Err(cause) => return Ok(Verdict::Refused(Refusal::from(&Error::from(cause)))),
        };
        let (task, bans) = match self.project.needs_state() {
            true => state::peek(&self.project.root)?,
            false => Default::default(),
        };
        let work = planned_work(&call, &task);
        Ok(rules::judge(&Case {
            call: &call,
            work: &work,
            verify: self.verify_for_refusal(&task, &work),
            task: &task,
            bans: &bans,
            key: journal::peek_key(&self.project.root)?.as_ref(),
        }))
    }

    /// Records how a call ended, moves the task, and asks the detectors.
    pub fn observe(&self, request: &Request, outcome: Outcome) -> Result<Answer, Error> {
        let project = &self.project;
        let call = Call::examine(project, request, &self.folder)?;
        let mut recorder = self.open(request.id.as_deref())?;
        let phase = recorder.task.phase;
        let mut work = Work::default();
        if project.needs_state() {
            let edits = &recorder.task.edits;
            work = Work::of(&call, phase, &|file, _| {
                edits.get(&project.shown(file)).copied()
            });
        }
        let is_tool_write = matches!(request.action, Action::Write(_));
        if project.follows_task() {
            let is_written = |item: &WorkItem<'_>| {
                item.path
                    .is_some_and(|file| edit::adds_content(&call, file))
            };
            progress::end(&mut recorder.task, &call, &work, outcome, is_written);
            if !project.has_phases() || project.only_audits(Rule::Phase) {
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
        let (commands, alone) = if project.learns_bans() {
            bannable::learnable(&work)
        } else {
            (Vec::new(), false)
        };
        let (mut digests, mut unforced) = (Vec::new(), BTreeMap::new());
        if !edited.is_empty() || !commands.is_empty() {
            recorder.load_recent()?;
            let key = recorder.load_key()?;
            for command in &commands {
                let plain = ban::unforced(command);
                unforced.extend(plain.map(|plain| (key.digest(command), key.digest(&plain))));
                digests.push(key.digest(command));
            }
        }
        let earlier: Vec<u32> = edited.iter().map(|file| recorder.attempts(file)).collect();
        let is_shell = matches!(request.action, Action::Shell { .. });
        let outliner = outliner(&call);
        recorder.record(Entry::Outcome {
            tool: shortened(&request.tool, SUBJECT),
            subject: subject(&project.root, request, |_| outliner.line(&call.line)),
            outcome,
            shell: is_shell,
            read_only: is_shell && call.fault.is_none(),
            edited: edited.clone(),
            commands: digests,
            unforced,
            alone,
        })?;
        self.settle(&mut recorder)?;

        let mut notices = std::mem::take(&mut recorder.repairs);
        let is_news = |activity: Activity<'_>| {
            activity.is_check()
                || matches!(
                    activity,
                    Activity::Write(FileKind::Data | FileKind::Resolution)
                )
        };
        if project.has_phases() && (recorder.task.phase != phase || work.has(is_news)) {
            notices.extend(guide::after_call(
                project,
                &recorder.task,
                self.verify_for_advice(&recorder.task),
                phase,
                &work,
                outcome,
            ));
        }
        for command in &commands {
            let ban = recorder.learn(command, &outliner, &project.settings)?;
            let ban = ban.filter(|_| !project.only_audits(Rule::LearnedBan));
            notices.extend(
                ban.map(|ban| format!("{} is now banned: {}.", code(command), ban.cause())),
            );
        }
        for (file, earlier) in edited.iter().zip(earlier) {
            let attempt = recorder.attempts(file);
            let session = self.session.filter(|_| attempt > earlier);
            let looping = session
                .and_then(|session| fix_loop::for_agent(&project.settings, session, file, attempt));
            let findings = looping
                .into_iter()
                .chain(memory_drift::find(file, project.read_budgeted(file)));
            notices.extend(findings.map(|finding| finding.for_agent()));
        }
        Ok(Answer {
            notices,
            ..Answer::default()
        })
    }

    /// The project's root in the working tree that the agent is in.
    fn tree(&self) -> Result<PathBuf, Error> {
        let root = &self.project.root;
        let folder = paths::resolve(root, &self.folder).map_err(call::Error::from)?;
        let tree = Repository::around(root).and_then(|all| all.counterpart_around(root, &folder));
        Ok(tree.unwrap_or_else(|| root.clone()))
    }

    fn begin_turn(&self, stage: stop::Stage) -> Result<(), Error> {
        let turn = stop::Turn::of(&self.project, self.session.unwrap_or_default());
        Ok(turn.begin(&self.project, &self.tree()?, stage)?)
    }

    /// The agent wants to end its turn.
    fn stop(&self, was_sent_back: bool) -> Result<Answer, Error> {
        let project = &self.project;
        let session = self.session.unwrap_or_default();
        let Some(_claim) = stop::Claim::take(&project.root, session) else {
            return Ok(Answer::default());
        };
        let mut checked = stop::check(project, &self.tree()?, session, was_sent_back);
        // The journal is locked only now, since other calls are judged while the gate runs. A
        // verdict that cannot be recorded is still given.
        let recorded = self.open(None).and_then(|mut recorder| {
            (checked.entries.into_iter()).try_for_each(|entry| recorder.record(entry))?;
            Ok(recorder.repairs)
        });
        checked
            .notices
            .extend(recorded.unwrap_or_else(|error| vec![error.to_string()]));
        Ok(Answer {
            send_back: checked.send_back,
            notices: checked.notices,
            ..Answer::default()
        })
    }

    /// Records the start of a session or a user's prompt, and tells the agent where the task stands.
    pub fn greet(&self, entry: Entry) -> Result<Answer, Error> {
        let mut recorder = self.open(None)?;
        let is_prompt = matches!(entry, Entry::Prompt);
        recorder.record(entry)?;
        if is_prompt && self.project.follows_task() {
            recorder.move_task(Mover::Prompt, None, Task::prompt)?;
        }
        let mut notices = recorder.repairs;
        notices.extend(
            self.project
                .has_phases()
                .then(|| self.status(&recorder.task)),
        );
        Ok(Answer {
            notices,
            ..Answer::default()
        })
    }
}

/// What a call that has yet to run would do, if a rule in force needs to know.
fn planned_work<'a>(call: &'a Call<'_>, task: &Task) -> Work<'a> {
    if !call.project.needs_state() {
        return Work::default();
    }
    Work::of(call, task.phase, &|file, kind| {
        edit::refine(call, task, file, kind)
    })
}

fn outliner<'a>(call: &'a Call<'_>) -> Outliner<'a> {
    Outliner::new(Some(&call.project.settings), &call.folder)
}

/// The record of a verdict. `outline` gives as much of a refusal's reason as may be kept.
fn decision(
    request: &Request,
    subject: String,
    verdict: &Verdict,
    outline: impl Fn(&str) -> String,
) -> Entry {
    let recorded = |refusal: &Refusal| Refused {
        rule: refusal.rule.to_owned(),
        why: shortened(&outline(&refusal.objection.why), SUBJECT),
    };
    let (refusal, audited) = match verdict {
        Verdict::Passed => (None, None),
        Verdict::Audited(refusal) => (None, Some(recorded(refusal))),
        Verdict::Refused(refusal) => (Some(recorded(refusal)), None),
    };
    Entry::Call {
        tool: shortened(&request.tool, SUBJECT),
        subject,
        refusal,
        audited,
    }
}

/// The call's paths, or what `outline` makes of its command.
fn subject(root: &Path, request: &Request, outline: impl Fn(&str) -> String) -> String {
    match &request.action {
        // What names no file may be a URL with a password.
        Action::Read(Some(path)) if !path.exists() => "…".to_owned(),
        Action::Read(Some(path)) => shortened(&paths::shown(root, path), SUBJECT),
        Action::Write(files) => {
            let names: Vec<_> = files
                .iter()
                .map(|file| paths::shown(root, &file.path))
                .collect();
            shortened(&names.join(", "), SUBJECT)
        }
        Action::Shell { line, .. } => shortened(&outline(line), SUBJECT),
        Action::Read(None)
        | Action::Search
        | Action::Plan
        | Action::Talk
        | Action::Unknown { .. } => String::new(),
    }
}
