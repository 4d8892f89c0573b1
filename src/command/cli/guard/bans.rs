//! `check-perf guard bans`.

use std::process::ExitCode;

use chrono::{SecondsFormat, Utc};

use super::context;
use crate::command::base::display::plain;
use crate::command::cli::output::{Error, print};
use crate::command::guard::model::ban::{self, Ban, Banned, Pattern};
use crate::command::guard::model::outline::Outliner;
use crate::command::guard::model::{Project, Rule};
use crate::command::guard::state::Overview;
use crate::command::guard::state::journal::Entry;
use crate::command::guard::wording::code;
use crate::command::guard::workflow::bannable;

const EXAMPLES: &str = "\
Examples:
  check-perf guard bans
  check-perf guard bans add git push --force
  check-perf guard bans remove 'make deploy'";

/// List the learned bans with their evidence, or change them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(Debug, clap::Subcommand)]
enum Change {
    /// Ban a command with these exact arguments. Only a person may
    Add(Command),
    /// Lift a ban, given its command or its id. Only a person may
    Remove(Command),
}

#[derive(Debug, clap::Args)]
struct Command {
    /// One command: its words, or all of it in quotes
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "COMMAND"
    )]
    words: Vec<String>,
}

impl Command {
    fn canonical(self) -> Result<String, Error> {
        let words = match &self.words[..] {
            [line] => shlex::split(line).unwrap_or_default(),
            _ => self.words,
        };
        let is_simple = !words
            .iter()
            .any(|word| matches!(word.as_str(), "|" | "||" | "&&" | ";" | "&" | ">"));
        let text = ban::canonical(words.iter().map(String::as_str)).filter(|_| is_simple);
        Ok(text.ok_or(
            "a ban is on one simple command of at most 512 bytes, such as 'git push --force'",
        )?)
    }
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let root = context::journal_root()?;
    let mut project = context::project(root)?;
    project.profile = context::hook_profile(
        &project.root,
        &project.settings,
        crate::command::guard::clients::ALL,
    )?;
    print(&match flags.change {
        None => list(&project)?,
        Some(Change::Add(command)) => add(&project, command.canonical()?)?,
        Some(Change::Remove(command)) => remove(&project, command.canonical()?)?,
    })?;
    Ok(ExitCode::SUCCESS)
}

fn list(project: &Project) -> Result<String, Error> {
    let mut text = String::new();
    for ban in Overview::of(project)?.bans {
        text += &format!(
            "{}{}\n  until {}: {}\n",
            plain(&ban.target.command),
            ban.target
                .id()
                .map(|id| format!("  (id {id})"))
                .unwrap_or_default(),
            ban.until.date_naive(),
            ban.cause()
        );
        for sighting in &ban.evidence {
            let time = sighting.time.to_rfc3339_opts(SecondsFormat::Secs, true);
            text += &format!("  {time}  session {}\n", plain(&sighting.session));
        }
    }
    Ok(if text.is_empty() {
        "No command is banned.\n".to_owned()
    } else if let Some(why) = why_bans_do_nothing(project) {
        format!("{text}These bans have no effect, because {why}.\n")
    } else {
        text
    })
}

fn why_bans_do_nothing(project: &Project) -> Option<String> {
    if !project.learns_bans() {
        let profile = project.profile;
        Some(format!(
            "the rule `learned-ban` is off here, under the {profile} profile"
        ))
    } else {
        let is_audited = project.only_audits(Rule::LearnedBan);
        is_audited.then(|| "`audit` is on".to_owned())
    }
}

fn add(project: &Project, command: String) -> Result<String, Error> {
    context::require_person(&project.root, "bans add")?;
    if let Some(why) = bannable::exemption(project, &command) {
        return Err(format!("{} cannot be banned: {why}.", code(&command)).into());
    }
    let mut recorder = context::recorder(project)?;
    let outliner = Outliner::new(Some(&project.settings), &project.root);
    let ban = Ban::new(
        Banned::new(&command, &outliner, &recorder.load_key()?),
        Pattern::Person,
        Vec::new(),
        Utc::now(),
        &project.settings,
    );
    let (shown, until) = (code(&command), ban.until.date_naive());
    let text = match why_bans_do_nothing(project) {
        None => format!("Banned {shown} until {until}.\n"),
        Some(why) => format!(
            "The ban on {shown} is recorded, but has no effect, because {why}.\nTo refuse the command in every profile, add this under [guard] in check-perf.toml:\n  deny = [{}]\n",
            serde_json::to_string(&command)?
        ),
    };
    recorder.record(Entry::Ban(ban))?;
    Ok(text)
}

fn remove(project: &Project, command: String) -> Result<String, Error> {
    context::require_person(&project.root, "bans remove")?;
    let mut recorder = context::recorder(project)?;
    let shown = code(&command);
    let mut bans = recorder.bans(Utc::now());
    bans.retain(|Ban { target, .. }| {
        target.is(&command, recorder.key.as_ref()) || target.id() == Some(&command)
    });
    if bans.is_empty() {
        return Err(
            format!("{shown} is not banned. `check-perf guard bans` lists what is.").into(),
        );
    }
    for ban in bans {
        recorder.record(Entry::Unban(ban.target))?;
    }
    Ok(format!("Lifted the ban on {shown}.\n"))
}
