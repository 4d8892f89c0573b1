//! `check-perf guard journal`.

use std::process::ExitCode;

use chrono::SecondsFormat;

use super::context;
use crate::command::base::display::{counted, plain};
use crate::command::cli::output::{Error, print};
use crate::command::guard::model::event::Outcome;
use crate::command::guard::state::journal::{self, Entry, Record, Refused};

/// Output is written in pieces of about this size, so that no journal has to fit in memory.
const PIECE: usize = 1 << 16;

const EXAMPLES: &str = "\
Examples:
  check-perf guard journal | tail    the latest calls and decisions
  check-perf guard journal --verify  exit 1 if a line was edited, removed or torn";

/// List the journal's records, or check them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// List only damaged lines, and exit 1 if there are any
    #[arg(long)]
    verify: bool,
}

pub fn run(flags: &Flags) -> Result<ExitCode, Error> {
    let (mut text, mut intact, mut damaged) = (String::new(), 0, 0);
    journal::read(&context::journal_root()?, |line| {
        if let Some(damage) = line.damage {
            damaged += 1;
            text += &format!("line {}: {damage}\n", line.number);
        }
        if let Some(record) = line.record {
            intact += 1;
            if !flags.verify {
                text += &listed(&record);
            }
        }
        if text.len() > PIECE {
            print(&std::mem::take(&mut text))?;
        }
        Ok::<(), Error>(())
    })?;
    if flags.verify || intact + damaged == 0 {
        text += &format!(
            "{}, {}.\n",
            counted(intact, "intact record"),
            counted(damaged, "damaged line")
        );
    }
    print(&text)?;
    Ok(u8::from(flags.verify && damaged > 0).into())
}

fn listed(record: &Record) -> String {
    let (what, detail) = match &record.entry {
        Entry::Start => ("start", String::new()),
        Entry::Prompt => ("prompt", String::new()),
        Entry::Call {
            tool,
            subject,
            refusal,
            audited,
        } => {
            let objected = |to: &Refused| format!("{tool} {subject}  [{}: {}]", to.rule, to.why);
            match (refusal, audited) {
                (Some(refusal), _) => ("refused", objected(refusal)),
                (None, Some(refusal)) => ("audited", objected(refusal)),
                (None, None) => ("passed", format!("{tool} {subject}")),
            }
        }
        Entry::Outcome {
            tool,
            subject,
            outcome,
            ..
        } => {
            let what = match outcome {
                Outcome::Succeeded => "succeeded",
                Outcome::Failed => "failed",
                Outcome::Unfinished => "unfinished",
            };
            (what, format!("{tool} {subject}"))
        }
        Entry::Phase { from, to, note, .. } => (
            "phase",
            format!("{from} -> {to}  {}", note.as_deref().unwrap_or("")),
        ),
        Entry::Ban(ban) => ("ban", ban.target.command.clone()),
        Entry::Unban(target) => ("unban", target.command.clone()),
        Entry::Trimmed { .. } => ("trimmed", "older records were dropped".to_owned()),
        Entry::Stop {
            gate, sent_back, ..
        } => (
            if *sent_back { "sent back" } else { "stopped" },
            gate.in_words().to_owned(),
        ),
        Entry::Changed { files } => ("changed", files.join(", ")),
        Entry::Repair { why } => ("repair", why.clone()),
        Entry::Unknown => ("unknown", "a record of a later release".to_owned()),
    };
    let time = record.time.to_rfc3339_opts(SecondsFormat::Secs, true);
    let line = format!(
        "{time}  {:8.8}  {what:10}  {detail}",
        record.session.as_deref().unwrap_or("-")
    );
    format!("{}\n", plain(line.trim_end()))
}
