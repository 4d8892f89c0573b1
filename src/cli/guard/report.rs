//! `check-perf guard report`.

use std::process::ExitCode;

use crate::cli::{Error, print};
use crate::display::{counted, plain};
use crate::guard::detectors::Facts;
use crate::guard::survey::Survey;
use crate::guard::wording::code;

const EXAMPLES: &str = "\
Examples:
  check-perf guard report
  check-perf guard report --format json | jq .refusals";

/// Show refusals by rule, and the detectors' findings
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// For a person, or for a program
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

pub fn run(flags: &Flags) -> Result<ExitCode, Error> {
    let survey = Survey::of(&super::project(super::journal_root()?)?)?;
    print(&match flags.format {
        Format::Human => human(&survey),
        Format::Json => serde_json::to_string_pretty(&survey)? + "\n",
    })?;
    Ok(ExitCode::SUCCESS)
}

fn human(survey: &Survey) -> String {
    let refusals = survey
        .refusals
        .iter()
        .map(|(rule, count)| format!("{count:>5}  {rule}"));
    let findings = survey.findings.iter().map(|finding| match &finding.facts {
        Facts::Edits { session, .. } => format!("{finding} ({session})"),
        _ => finding.to_string(),
    });
    let bans = survey
        .bans
        .iter()
        .map(|ban| format!("{}: {}", code(&ban.command), ban.cause()));
    let mut damage = survey.repairs.clone();
    if !survey.damaged_lines.is_empty() {
        let lines = counted(survey.damaged_lines.len(), "damaged line");
        damage.push(format!(
            "the journal has {lines}; `check-perf guard journal --verify` names them"
        ));
    }

    let refused: usize = survey.refusals.values().sum();
    let mut text = format!(
        "{}, {refused} refused. {}.\n",
        counted(survey.calls, "call"),
        counted(survey.findings.len(), "finding")
    );
    for (title, lines) in [
        ("Refusals", refusals.collect()),
        ("Findings", findings.collect()),
        ("Bans", bans.collect()),
        ("Damage", damage),
    ] {
        if !lines.is_empty() {
            text += &format!("\n{title}\n");
            text.extend(lines.iter().map(|line| format!("  {}\n", plain(line))));
        }
    }
    text
}
