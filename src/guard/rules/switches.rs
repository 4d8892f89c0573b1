//! The `[guard.rules]` table: single rules, switched on or off whatever the profile.

use std::collections::BTreeMap;

use super::{CHAIN, Rule, phase, tests_first};
use crate::guard::Profile;
use crate::guard::wording::{code, list};

#[derive(Debug, Default, serde::Deserialize)]
#[serde(try_from = "BTreeMap<String, bool>")]
pub struct Switches(BTreeMap<String, bool>);

impl Switches {
    pub fn is_on(&self, rule: &Rule, profile: Profile) -> bool {
        // An agent that may only read has no task, and could never bring one further.
        if profile == Profile::ReadOnly
            && [phase::RULE.name, tests_first::RULE.name].contains(&rule.name)
        {
            return false;
        }
        let switch = self.0.get(rule.name).copied();
        switch.unwrap_or(rule.profile.is_none_or(|own| own == profile))
    }
}

impl TryFrom<BTreeMap<String, bool>> for Switches {
    type Error = String;

    fn try_from(switches: BTreeMap<String, bool>) -> Result<Self, String> {
        for (name, on) in &switches {
            let Some(rule) = CHAIN.iter().find(|rule| rule.name == name) else {
                return Err(format!(
                    "{} is no rule; the rules are {}",
                    code(name),
                    list(CHAIN.map(|rule| rule.name))
                ));
            };
            if !on && rule.profile != Some(Profile::Workflow) {
                return Err(format!("{} cannot be switched off", code(name)));
            }
        }
        Ok(Self(switches))
    }
}
