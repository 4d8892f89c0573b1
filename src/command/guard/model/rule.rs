//! The names of the rules, and which of them are in force under a profile and `[guard.rules]`.

use std::collections::BTreeMap;

use super::profile::Profile;
use crate::command::guard::wording::{code, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    ProtectedPath,
    HumanOnly,
    Denied,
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
    /// Every rule, in the order in which they are asked. The optional ones come last, so that
    /// under `audit` none of them hides a refusal that still holds.
    pub const ALL: [Self; 11] = [
        Self::ProtectedPath,
        Self::HumanOnly,
        Self::Denied,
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
            Self::Denied => "denied",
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

    /// Whether the settings can switch it off, or have it only audited.
    pub fn is_optional(self) -> bool {
        self.profile() == Some(Profile::Workflow)
    }

    /// The profile that has it; `None` if all of them do.
    fn profile(self) -> Option<Profile> {
        match self {
            Self::ProtectedPath | Self::HumanOnly | Self::Denied => None,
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
    /// Every optional rule, switched off.
    pub fn all_off() -> Self {
        let optional = Rule::ALL.into_iter().filter(|rule| rule.is_optional());
        Self(
            optional
                .map(|rule| (rule.name().to_owned(), false))
                .collect(),
        )
    }

    pub fn is_on(&self, rule: Rule, profile: Profile) -> bool {
        // An agent that may only read could never move a task on, so it is given none.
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
            if !on && !rule.is_optional() {
                return Err(format!("{} cannot be switched off", code(name)));
            }
        }
        Ok(Self(switches))
    }
}
