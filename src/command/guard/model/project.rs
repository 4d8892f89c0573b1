//! The project that the guard watches: its root, its settings and the profile in force.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::client_facts::ClientFacts;
use super::default_verify;
use super::profile::Profile;
use super::rule::Rule;
use super::settings::{ListedCommand, Settings};
use crate::command::base::store::text;
use crate::command::guard::paths;

#[derive(Debug)]
pub struct Project {
    /// Absolute, and without links.
    pub root: PathBuf,
    pub settings: Settings,
    pub profile: Profile,
    pub clients: ClientFacts,
    verify: OnceLock<Vec<ListedCommand>>,
}

/// A file that `line_budgets` names, as it is on the disk.
pub struct BudgetedFile {
    /// How many lines it may have.
    pub budget: usize,
    pub text: Result<String, text::Error>,
}

impl Project {
    /// The project at `root`, under `profile` if one is given, and else under that of its settings.
    pub fn new(
        root: PathBuf,
        settings: Settings,
        profile: Option<Profile>,
        clients: ClientFacts,
    ) -> Self {
        Self {
            profile: profile.or(settings.profile).unwrap_or_default(),
            verify: OnceLock::new(),
            root,
            settings,
            clients,
        }
    }

    /// The commands that verify the project, which may be none. The first call reads the disk, so
    /// no rule calls this: the hook puts them in its case.
    pub fn verify(&self) -> &[ListedCommand] {
        let find = || default_verify::find(&self.root, self.settings.listed_verify());
        self.verify.get_or_init(find)
    }

    pub fn applies(&self, rule: Rule) -> bool {
        self.settings.rules.is_on(rule, self.profile)
    }

    /// Whether `rule` records what it would refuse, and lets it pass.
    pub fn only_audits(&self, rule: Rule) -> bool {
        self.settings.audit && rule.is_optional()
    }

    /// The root of the working tree that holds `folder`: the project's, or a worktree's.
    pub fn tree_of(&self, folder: &Path) -> PathBuf {
        let relative = self.relative(folder);
        let worktree = relative.map(|rest| self.clients.split_worktree(rest).0);
        let names = self.root.iter().chain(worktree.into_iter().flatten());
        names.collect()
    }

    /// Whether the gate runs at the end of a turn. An agent that may only read has changed no
    /// count, and could mend none.
    pub fn checks_on_stop(&self) -> bool {
        self.settings.check_on_stop == Some(true) && self.profile != Profile::ReadOnly
    }

    /// Whether the phases hold the agent back, and are not only followed.
    pub fn has_phases(&self) -> bool {
        self.applies(Rule::Phase)
    }

    pub fn learns_bans(&self) -> bool {
        self.applies(Rule::LearnedBan)
    }

    /// Whether a rule in force depends on the task's evidence.
    pub fn follows_task(&self) -> bool {
        self.has_phases() || self.applies(Rule::TestsFirst)
    }

    /// Whether a rule in force depends on earlier calls.
    pub fn needs_state(&self) -> bool {
        self.follows_task() || self.learns_bans()
    }

    /// The part of `path` below the root, if it is in the project.
    pub fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        paths::below(&self.root, path)
    }

    /// `path` as messages and records show it.
    pub fn shown(&self, path: &Path) -> String {
        paths::shown(&self.root, path)
    }

    /// Reads `file`, if it exists and has a line budget. A budget under a bare name holds in every
    /// folder.
    pub fn read_budgeted(&self, file: &str) -> Option<BudgetedFile> {
        let budgets = &self.settings.line_budgets;
        let by_name = || budgets.get(Path::new(file).file_name()?.to_str()?);
        let budget = budgets.get(file).or_else(by_name)?.get();
        let path = self.root.join(file);
        path.is_file().then(|| BudgetedFile {
            budget,
            text: text::read(&path, text::SETTINGS_LIMIT),
        })
    }
}
