//! How each session's turn and task began, to compare with at the end of the turn.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::saved::{self, SESSIONS};
use super::watched::{self, Trees};
use crate::command::base::store::{atomic, state};
use crate::command::base::{git, layout};
use crate::command::guard::model::Project;

const FILE: &str = "turns.json";

/// The latest event of a session.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Started,
    Prompted,
    Stopped,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    session: String,
    pub stage: Stage,
    /// Whether the gate has not passed at the last stop.
    is_red: bool,
    /// Whether the settings asked for the gate when the turn began.
    pub checks: bool,
    /// The commit that was checked out when the task began, and the time in seconds.
    task: Option<(String, i64)>,
    /// The commit that was checked out when `trees` were looked at.
    head: Option<String>,
    trees: Trees,
}

impl Turn {
    /// The turn that `session` is in. One whose start is not known has nothing to compare with.
    pub fn of(project: &Project, session: &str) -> Self {
        let all: Vec<Self> = saved::read(&project.root, FILE).unwrap_or_default();
        let own = all.into_iter().find(|turn| turn.session == session);
        own.unwrap_or_else(|| Self {
            session: session.to_owned(),
            ..Self::default()
        })
    }

    /// Notes how things stand at a prompt, or at the start of a session, for an agent in `tree`.
    ///
    /// A turn that was interrupted goes on. So does a task that ended on a red gate, unless a
    /// person has since moved to another commit.
    pub fn begin(self, project: &Project, tree: &Path, stage: Stage) -> Result<(), atomic::Error> {
        if self.stage == Stage::Prompted {
            return Ok(());
        }
        let mut turn = self.look(project, tree, watched::trees(project, tree));
        if let Some(head) = turn.head.clone().filter(|_| !turn.is_red) {
            turn.task = Some((head, Utc::now().timestamp()));
        }
        turn.stage = stage;
        turn.save(project)
    }

    /// Ends the turn. Another hook may still send the agent back, so how things stand `now` is kept.
    pub fn end(
        self,
        project: &Project,
        tree: &Path,
        now: Trees,
        has_passed: bool,
    ) -> Result<(), atomic::Error> {
        let mut turn = self.look(project, tree, now);
        turn.stage = Stage::Stopped;
        turn.is_red = !has_passed && turn.task.is_some();
        turn.save(project)
    }

    fn look(self, project: &Project, tree: &Path, trees: Trees) -> Self {
        let head = git::head(tree);
        Self {
            is_red: self.is_red && self.head == head,
            checks: project.checks_on_stop(),
            head,
            trees,
            ..self
        }
    }

    fn save(self, project: &Project) -> Result<(), atomic::Error> {
        let _lock = state::lock(&project.root, "turns")?;
        let mut all: Vec<Self> = saved::read(&project.root, FILE).unwrap_or_default();
        all.retain(|turn| turn.session != self.session);
        all.truncate(SESSIONS - 1);
        all.insert(0, self);
        saved::write(&project.root, FILE, &all)
    }

    /// The commit that the work in `tree` began from: the task's first, or an older one than the
    /// task that the agent has pulled or switched to. `None` where there is no commit.
    pub fn base(&self, tree: &Path) -> Option<String> {
        let Some((start, time)) = &self.task else {
            return git::head(tree);
        };
        let (before, others) = (format!("--min-age={}", time - 1), format!("^{start}"));
        let older = git::line(tree, &["rev-list", "-1", &before, "HEAD", &others]);
        // A side branch that the agent has merged is no base: it lacks what the task began with.
        let is_base = |commit: &String| {
            !commit.is_empty()
                && (git::is_ancestor(tree, start, commit) || !git::is_ancestor(tree, start, "HEAD"))
        };
        let older = older.ok().filter(is_base);
        (older.or_else(|| git::merge_base(tree, start).ok())).or_else(|| git::head(tree))
    }

    /// The watched files that have changed in this turn, which ends in `tree`. What git has only
    /// brought along from `base` is left out, unless it is the guard's own settings.
    pub fn changed(
        &self,
        project: &Project,
        tree: &Path,
        now: &Trees,
        base: Option<&str>,
    ) -> Vec<String> {
        let mut changed = BTreeSet::new();
        for (root, before) in &self.trees {
            changed.extend(match now.get(root) {
                Some(after) => watched::changed(before, after),
                // The agent has left that tree.
                None => watched::changed(before, &watched::digests(project, root)),
            });
        }
        let top = layout::checkout_top(tree).unwrap_or(tree);
        let is_among = |files: &[String], name: &str| {
            let path = project.root.join(name);
            files.iter().any(|file| top.join(file).starts_with(&path))
        };
        let (Some(base), Some(head)) = (base, &self.head) else {
            return changed.into_iter().collect();
        };
        let is_new_tree = !self.trees.is_empty() && !self.trees.contains_key(tree);
        if is_new_tree || !changed.is_empty() {
            let own = git::changed_since(tree, base).unwrap_or_default();
            let question = ["diff-tree", "-r", "-z", "--name-only", head, base];
            let brought = git::paths(top, &question).unwrap_or_default();
            changed.retain(|name| {
                name.ends_with(layout::SETTINGS)
                    || !is_among(&brought, name)
                    || is_among(&own, name)
            });
            if is_new_tree {
                let names = now[tree].keys().filter(|name| is_among(&own, name));
                changed.extend(names.cloned());
            }
        }
        changed.into_iter().collect()
    }
}
