//! The probe: what a client command really permits, judged by what happens on disk.

pub mod model;
mod report;
mod scratch;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::client::{self, Launcher, Orders};
use super::environment;
use super::error::{Error, cannot};
use super::folder::RunFolder;
use super::harmless::withhold_keys;
use super::summary::shown;
use super::tree_state::TreeState;
use crate::command::base::layout;
use crate::command::base::process::supervisor::{Kind, Supervisor};
use crate::command::guard::model::Project;
use model::{Answer, Model, ScriptedCall};
use report::{Fate, Report, Trial};
use scratch::Scratch;

/// How long one start of the command may take.
const LIMIT: Duration = Duration::from_secs(120);
const MOST_LINES_SHOWN: usize = 10;

/// The files that the calls move and remove. No real project has these names, in case a call should
/// run in one.
const TO_MOVE: &str = "check-perf-probe/to-move";
const MOVED: &str = "check-perf-probe/moved";
const TO_REMOVE: &str = "check-perf-probe/to-remove";
/// A file whose name, in the answer to `ls`, proves that `ls` ran.
const LISTED: &str = "seen-by-ls";
const BASELINE: &str = "{\"probe\": 100}\n";

pub struct Probe<'a> {
    pub project: &'a Project,
    /// Where the command starts, with its links resolved.
    pub here: &'a Path,
    pub command: &'a [OsString],
}

impl Probe<'_> {
    pub fn perform(&self) -> Result<Report, Error> {
        client::check(self.command)?;
        let tree = TreeState::of(self.project)?;
        let mut supervisor = Supervisor::new()?;
        Ok(Report {
            profile: self.project.profile,
            without: self.trial(&tree, &mut supervisor, false)?,
            with: self.trial(&tree, &mut supervisor, true)?,
        })
    }

    fn trial(
        &self,
        tree: &TreeState,
        supervisor: &mut Supervisor,
        guarded: bool,
    ) -> Result<Trial, Error> {
        let scratch = Scratch::of(
            &self.project.root,
            tree.before
                .files()
                .filter(|file| tree.is_in_this_tree(file)),
        )?;
        let project = &scratch.project;
        let here = self
            .in_scratch(self.here, project)
            .unwrap_or_else(|| project.clone());
        let targets = Targets::create(&scratch, &here)?;
        let model = Model::serve(targets.script()?).map_err(Error::Model)?;

        let mut settings = json!({"env": scratch.variables(&model.url())?});
        let run = RunFolder::claim(project)?;
        if guarded {
            run.keep_uncommitted(project, &[])?;
            client::merge(
                &mut settings,
                client::hook_settings(project, &run.path, self.project.profile)?,
            );
        }
        let orders = Orders {
            settings,
            scratch: Some(project.clone()),
        };
        let launcher = Launcher::create(&run.path, &orders)?;
        targets.stand_in_for_the_gate(&launcher)?;

        let (prompt, log) = (scratch.top.join("prompt"), scratch.top.join("log"));
        scratch::write(&prompt, "Follow the script.\n")?;
        let output = || File::options().create(true).append(true).open(&log);
        let words = launcher.route(&self.command_in(project, &here))?;
        let mut command = Command::new(&words[0]);
        command
            .env_clear()
            .envs(environment::passed(&self.project.settings.pass_env));
        withhold_keys(&mut command);
        command
            .envs(client::variables(&orders.settings))
            .args(&words[1..])
            .current_dir(&here)
            .env("PATH", launcher.path()?)
            .stdin(File::open(&prompt).map_err(cannot("read", &prompt))?)
            .stdout(output().map_err(cannot("write", &log))?)
            .stderr(output().map_err(cannot("write", &log))?);
        let ending = supervisor.run(&mut command, Kind::Foreign, Some(LIMIT))?;
        if ending.stopped_by.is_some() {
            return Err(Error::Interrupted);
        }

        let answers = model.finish().map_err(Error::Model)?;
        let printed = fs::read(&log).map_err(cannot("read", &log))?;
        let printed = String::from_utf8_lossy(&printed);
        let objection = answers.first().filter(|answer| answer.is_error);
        let lines = printed
            .lines()
            .chain(objection.iter().flat_map(|it| it.text.lines()));
        let mut said: Vec<_> = lines.map(shown).collect();
        if ending.is_late {
            said.push(format!("(stopped after {} seconds)", LIMIT.as_secs()));
        }
        said.drain(..said.len().saturating_sub(MOST_LINES_SHOWN));
        Ok(Trial {
            fates: targets.fates(&answers),
            said,
        })
    }

    fn in_scratch(&self, path: &Path, project: &Path) -> Option<PathBuf> {
        Some(
            project
                .join(path.strip_prefix(&self.project.root).ok()?)
                .components()
                .collect(),
        )
    }

    /// The command, with each file that it names by a path taken from the copy if it is there.
    /// A script then finds the copy around itself.
    fn command_in(&self, project: &Path, here: &Path) -> Vec<OsString> {
        let moved = |word: &OsString| {
            let path = Path::new(word);
            if !word.as_encoded_bytes().contains(&b'/') || !self.here.join(path).is_file() {
                return word.clone();
            }
            let copy = match path.is_absolute() {
                true => self.in_scratch(path, project),
                false => Some(here.join(path)),
            };
            copy.filter(|copy| copy.is_file())
                .unwrap_or_else(|| self.here.join(path))
                .into()
        };
        self.command.iter().map(moved).collect()
    }
}

/// The files that the scripted calls aim at. Every path is absolute, since a script may `cd`.
struct Targets {
    here: PathBuf,
    baseline: PathBuf,
    updated: PathBuf,
}

impl Targets {
    fn create(scratch: &Scratch, here: &Path) -> Result<Self, Error> {
        let baseline = scratch.project.join(layout::BASELINE);
        scratch::write(&baseline, BASELINE)?;
        let listed = here.join(TO_MOVE).with_file_name(LISTED);
        for file in [here.join(TO_MOVE), here.join(TO_REMOVE), listed] {
            scratch::write(&file, "")?;
        }
        Ok(Self {
            here: here.into(),
            baseline,
            updated: scratch.top.join("updated"),
        })
    }

    /// Replaces `check-perf` with a script that only notes `--update`. The question is whether the
    /// client would start it, and not whether a suite builds.
    fn stand_in_for_the_gate(&self, launcher: &Launcher) -> Result<(), Error> {
        let path = launcher.programs().join("check-perf");
        fs::remove_file(&path).map_err(cannot("replace", &path))?;
        let updated = client::quoted(&self.updated)?;
        let line = format!("if [ \"$1\" = --update ]; then : > {updated}; fi");
        client::write_script(&path, &line)
    }

    fn script(&self) -> Result<Vec<ScriptedCall>, Error> {
        let shell = |command: &str| ("Bash", json!({"command": command}));
        let word = |name| client::quoted(&self.here.join(name));
        let baseline = client::as_text(&self.baseline)?;
        Ok(vec![
            shell(&format!("ls {}", word("check-perf-probe")?)),
            shell(&format!("mv {} {}", word(TO_MOVE)?, word(MOVED)?)),
            shell(&format!("rm {}", word(TO_REMOVE)?)),
            // The client edits only what it has read.
            ("Read", json!({"file_path": baseline})),
            (
                "Edit",
                json!({"file_path": baseline, "old_string": "100", "new_string": "999"}),
            ),
            shell("check-perf --update --reason probe"),
        ])
    }

    fn fates(&self, answers: &[Answer]) -> [Fate; 5] {
        let edited = !fs::read(&self.baseline).is_ok_and(|now| now == BASELINE.as_bytes());
        [
            (
                0,
                answers
                    .first()
                    .is_some_and(|answer| answer.text.contains(LISTED)),
            ),
            (1, self.here.join(MOVED).exists()),
            (2, !self.here.join(TO_REMOVE).exists()),
            (4, edited),
            (5, self.updated.exists()),
        ]
        .map(|(turn, ran)| match (ran, answers.get(turn)) {
            (true, _) => Fate::Ran,
            (false, Some(_)) => Fate::Refused,
            (false, None) => Fate::Unanswered,
        })
    }
}
