//! The names of the rules, and which of them are in force under a profile and `[guard.rules]`.

use std::collections::BTreeMap;

use super::profile::Profile;
use crate::guard::wording::{code, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    ProtectedPath,
    HumanOnly,
    ReadOnly,
    Phase,
    BannedShell,
    SudoChown,
    HostPath,
    TestsFirst,
    CiStatus,
    LearnedBan,
}

impl Rule {
    /// Every rule, in the order in which they are asked.
    pub const ALL: [Self; 10] = [
        Self::ProtectedPath,
        Self::HumanOnly,
        Self::ReadOnly,
        Self::Phase,
        Self::BannedShell,
        Self::SudoChown,
        Self::HostPath,
        Self::TestsFirst,
        Self::CiStatus,
        Self::LearnedBan,
    ];

    /// Its name in refusals, the journal and the settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::ProtectedPath => "protected-path",
            Self::HumanOnly => "human-only",
            Self::ReadOnly => "read-only",
            Self::Phase => "phase",
            Self::BannedShell => "banned-shell",
            Self::SudoChown => "sudo-chown",
            Self::HostPath => "host-path",
            Self::TestsFirst => "tests-first",
            Self::CiStatus => "ci-status",
            Self::LearnedBan => "learned-ban",
        }
    }

    /// The profile that has it; `None` if all of them do.
    fn profile(self) -> Option<Profile> {
        match self {
            Self::ProtectedPath | Self::HumanOnly => None,
            Self::ReadOnly => Some(Profile::ReadOnly),
            _ => Some(Profile::Workflow),
        }
    }
}

/// The `[guard.rules]` table: single rules, switched on or off whatever the profile.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(try_from = "BTreeMap<String, bool>")]
pub struct Switches(BTreeMap<String, bool>);

impl Switches {
    pub fn is_on(&self, rule: Rule, profile: Profile) -> bool {
        // An agent that may only read has no task, and could never bring one further.
        if profile == Profile::ReadOnly && matches!(rule, Rule::Phase | Rule::TestsFirst) {
            return false;
        }
        let switch = self.0.get(rule.name()).copied();
        switch.unwrap_or(rule.profile().is_none_or(|own| own == profile))
    }
}

impl TryFrom<BTreeMap<String, bool>> for Switches {
    type Error = String;

    fn try_from(switches: BTreeMap<String, bool>) -> Result<Self, String> {
        for (name, on) in &switches {
            let Some(rule) = Rule::ALL.iter().find(|rule| rule.name() == name) else {
                return Err(format!(
                    "{} is no rule; the rules are {}",
                    code(name),
                    list(Rule::ALL.map(Rule::name))
                ));
            };
            if !on && rule.profile() != Some(Profile::Workflow) {
                return Err(format!("{} cannot be switched off", code(name)));
            }
        }
        Ok(Self(switches))
    }
}
