//! `check-perf guard report`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use super::context;
use crate::command::base::display::{counted, plain};
use crate::command::cli::output::{Error, HumanOrJson, print};
use crate::command::guard::detectors::Facts;
use crate::command::guard::state::Overview;
use crate::command::guard::wording::code;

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
    format: HumanOrJson,
}

pub fn run(flags: &Flags) -> Result<ExitCode, Error> {
    let overview = Overview::of(&context::project(context::journal_root()?)?)?;
    print(&match flags.format {
        HumanOrJson::Human => human(&overview),
        HumanOrJson::Json => serde_json::to_string_pretty(&overview)? + "\n",
    })?;
    Ok(ExitCode::SUCCESS)
}

fn human(overview: &Overview) -> String {
    let by_rule = |counts: &BTreeMap<String, usize>| -> Vec<String> {
        let rows = counts.iter();
        rows.map(|(rule, count)| format!("{count:>5}  {rule}"))
            .collect()
    };
    let findings = overview
        .findings
        .iter()
        .map(|finding| match &finding.facts {
            Facts::Edits { session, .. } => format!("{finding} ({session})"),
            _ => finding.to_string(),
        });
    let bans = overview
        .bans
        .iter()
        .map(|ban| format!("{}: {}", code(&ban.target.command), ban.cause()));
    let mut damage = overview.repairs.clone();
    if !overview.damaged_lines.is_empty() {
        let lines = counted(overview.damaged_lines.len(), "damaged line");
        damage.push(format!(
            "the journal has {lines}; `check-perf guard journal --verify` names them"
        ));
    }

    let refused: usize = overview.refusals.values().sum();
    let mut text = format!(
        "{}, {refused} refused. {}.\n",
        counted(overview.calls, "call"),
        counted(overview.findings.len(), "finding")
    );
    for (title, lines) in [
        ("Refusals", by_rule(&overview.refusals)),
        (
            "Would be refused without `audit`",
            by_rule(&overview.audited),
        ),
        ("Findings", findings.collect()),
        (
            "Changed during a turn",
            overview.changed.iter().cloned().collect(),
        ),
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
