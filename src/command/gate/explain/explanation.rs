//! The result of `explain`, which the formats show.

use super::compare::{self, Pair};
use super::profile::Profile;
use super::sites::{self, Site};
use crate::command::gate::report::time::Timed;
use crate::command::gate::revision::commit::Revision;

/// Where one scenario's counts come from today and, with `--base`, at another revision.
pub struct Explanation {
    pub scenario: String,
    pub(super) now: Profile,
    pub(super) base: Option<Base>,
    /// What the reader must know to trust the result.
    pub notes: Vec<String>,
}

/// The explanations of all scenarios that were asked for, in order of name.
pub struct Found {
    pub explanations: Vec<Explanation>,
    pub time: Timed,
}

/// The revision that `--base` names, and what was measured there.
pub(super) struct Base {
    pub(super) revision: Revision,
    /// `None` when the revision has no such scenario.
    pub(super) profile: Option<Profile>,
}

impl Explanation {
    /// Whether the sites add up to what the gate measures, on each side.
    pub fn is_exact(&self) -> bool {
        self.now.is_exact() && self.base_profile().is_none_or(Profile::is_exact)
    }

    pub(super) fn base_profile(&self) -> Option<&Profile> {
        self.base.as_ref()?.profile.as_ref()
    }

    /// The sites that differ from the base, largest change first. With no base, that is all sites.
    pub(super) fn sites(&self) -> Vec<Pair<'_, Site>> {
        static NOTHING: sites::Sites = sites::Sites::new();
        let base = self.base_profile().map_or(&NOTHING, |base| &base.sites);
        let mut pairs = compare::sites(base, &self.now.sites);
        // A `count!` of 0 is a site, though it changes no total.
        pairs.retain(|pair| self.base.is_none() || pair.has_changed());
        pairs
    }
}
