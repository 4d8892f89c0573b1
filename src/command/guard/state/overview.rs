//! Reading the whole journal into counts, findings and bans, for `guard report` and `guard bans`.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;
use serde::Serialize;

use super::attempts::Attempts;
use super::bans;
use super::journal::{self, Entry};
use crate::command::guard::detectors::{Finding, fix_loop, memory_drift};
use crate::command::guard::model::Project;
use crate::command::guard::model::ban::Ban;

/// What the journal amounts to. `guard report --format json` prints it as it is.
#[derive(Debug, Default, Serialize)]
pub struct Overview {
    version: u32,
    pub calls: usize,
    /// By rule.
    pub refusals: BTreeMap<String, usize>,
    /// By rule, the calls that passed only because of `audit`.
    pub audited: BTreeMap<String, usize>,
    pub findings: Vec<Finding>,
    /// The protected files, code owners and CI jobs that changed during a turn.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changed: BTreeSet<String>,
    /// The bans that are in force.
    pub bans: Vec<Ban>,
    /// Why a state file was rebuilt, for each time that one was.
    pub repairs: Vec<String>,
    pub damaged_lines: Vec<usize>,
}

impl Overview {
    pub fn of(project: &Project) -> Result<Self, journal::Error> {
        let mut overview = Self {
            version: 1,
            ..Self::default()
        };
        // The most attempts that each session has made at each file after one prompt.
        let (mut attempts, mut most) = (Attempts::default(), BTreeMap::new());
        let mut files: BTreeSet<String> = project.settings.line_budgets.keys().cloned().collect();
        let (mut last_call, mut last_outcome) = (None, None);
        journal::read(&project.root, |line| {
            overview
                .damaged_lines
                .extend(line.damage.map(|_| line.number));
            let Some(record) = line.record else {
                return Ok(());
            };
            bans::apply(&mut overview.bans, &record);
            match &record.entry {
                Entry::Call {
                    refusal, audited, ..
                } if !record.is_repeat(&mut last_call) => {
                    overview.calls += 1;
                    if let Some(refusal) = refusal {
                        *overview.refusals.entry(refusal.rule.clone()).or_default() += 1;
                    }
                    if let Some(refusal) = audited {
                        *overview.audited.entry(refusal.rule.clone()).or_default() += 1;
                    }
                }
                Entry::Outcome { edited, .. } if !record.is_repeat(&mut last_outcome) => {
                    files.extend(edited.iter().cloned());
                    attempts.apply(&record);
                    for (session, file) in record.session.iter().cycle().zip(edited) {
                        let most: &mut u32 =
                            most.entry((session.clone(), file.clone())).or_default();
                        *most = attempts.at(session, file).max(*most);
                    }
                }
                Entry::Prompt => attempts.apply(&record),
                Entry::Changed { files } => overview.changed.extend(files.iter().cloned()),
                Entry::Repair { why } => overview.repairs.push(why.clone()),
                _ => {}
            }
            Ok::<(), journal::Error>(())
        })?;
        let now = Utc::now();
        overview.bans.retain(|ban| ban.until > now);
        let loops = most.iter().filter_map(|((session, file), count)| {
            fix_loop::finding(&project.settings, session, file, *count)
        });
        let drifts = files
            .iter()
            .flat_map(|file| memory_drift::find(file, project.read_budgeted(file)));
        overview.findings = loops.chain(drifts).collect();
        Ok(overview)
    }
}
