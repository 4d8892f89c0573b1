//! `protected-path`: nothing changes the baseline, or what holds the guard in place.

use std::path::{Path, PathBuf};

use super::case::{Case, Objection};
use crate::command::base::layout;
use crate::command::base::paths::normal;
use crate::command::guard::model::call::{Call, Target};
use crate::command::guard::model::event::Action;
use crate::command::guard::paths::below;
use crate::command::guard::shell::ByGit;
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let changed = call.targets.iter().find_map(|target| changed(call, target));
    changed
        .or_else(|| {
            call.targets
                .iter()
                .find_map(|target| overwritten(call, target))
        })
        .or_else(|| named(call))
        .or_else(|| by_git(call))
}

fn by_git(call: &Call<'_>) -> Option<Objection> {
    let mut all = call.by_git.iter();
    let (effect, target) = all.find(|(_, target)| call.is_protected(&target.path))?;
    let (command, file) = (code(&target.word), code(call.project.shown(&target.path)));
    let (why, instead) = match effect {
        ByGit::Stages => (
            format!("it would put {file} into git, and that folder is private to this machine"),
            "name only the files that git should take, or do not include ignored files",
        ),
        ByGit::Discards => (
            format!("{command} would discard uncommitted work in {file}, which is protected"),
            "name only the paths that should change, or commit that file first. To undo a merge, use `--abort`",
        ),
        ByGit::Unhooks => (
            format!("{command} would remove or weaken the guard's hook in {file}"),
            "read that commit with `git show` or in a new worktree, or ask a person to run this",
        ),
    };
    let instead = instead.to_owned();
    Some(Objection { why, instead })
}

/// The protected path that a change of `target` reaches.
fn reached<'a>(call: &'a Call<'_>, target: &'a Target) -> Option<&'a PathBuf> {
    let held = || {
        call.protected
            .iter()
            .find(|place| target.recursive && below(&target.path, place).is_some())
    };
    // `baselines` may hold the project's own files too, so naming it is no change of ours.
    let is_listed = |rest| call.project.settings.protect.matches(rest);
    let is_spared = target.spares_folder
        && call.is_baselines(&target.path)
        && !call.in_any_tree(&target.path).is_some_and(is_listed);
    let own = Some(&target.path).filter(|path| !is_spared && call.is_protected(path));
    own.or(target.twin.as_ref()).or_else(held)
}

fn changed(call: &Call<'_>, target: &Target) -> Option<Objection> {
    let reached = reached(call, target)?;
    let path = call.project.shown(reached);
    let why = if call.project.shown(Path::new(&target.word)) == path {
        format!("{} is protected", code(&path))
    } else {
        format!(
            "{} would change {}, which is protected",
            code(&target.word),
            code(&path)
        )
    };
    let instead = if *reached != target.path && target.twin.is_none() {
        "name only the files that should change"
    } else {
        advice(&path)
    };
    Some(Objection {
        why,
        instead: instead.to_owned(),
    })
}

fn advice(path: &str) -> &'static str {
    if [layout::BASELINE, layout::BASELINES]
        .iter()
        .any(|name| Path::new(path).starts_with(name))
    {
        "change the code until `check-perf` passes. If the new counts are right, run `check-perf propose --reason \"…\"`, or ask a person to accept them with `check-perf --update --reason \"…\"`"
    } else if Path::new(path).starts_with(layout::STATE) {
        "leave `.check-perf` as it is. To keep a search out of it, use `git grep`, or `grep --exclude-dir=.check-perf`"
    } else {
        "leave it as it is, and tell a person what should change in it"
    }
}

fn overwritten(call: &Call<'_>, target: &Target) -> Option<Objection> {
    Some(Objection {
        why: format!(
            "{} had uncommitted work when this run began",
            code(call.project.shown(target.uncommitted.as_ref()?))
        ),
        instead: "leave it as it is, and write to a new file".to_owned(),
    })
}

/// What an unknown program or tool does with a path cannot be known, so it may not be given a
/// protected one.
fn named(call: &Call<'_>) -> Option<Objection> {
    let separates = |letter: char| letter.is_whitespace() || "\"'`()[]{},;=<>|&+".contains(letter);
    // What PowerShell names is among the mentions.
    let is_powershell = matches!(
        call.request.action,
        Action::Unknown {
            is_powershell: true,
            ..
        }
    );
    let mut words = call
        .foreign_code()
        .iter()
        .filter(|_| !is_powershell)
        .flat_map(|text| text.split(separates).chain(text.split(['"', '\''])));
    let in_code =
        words.find(|word| !word.is_empty() && call.is_protected(&normal(&call.folder.join(word))));
    let word = in_code.or_else(|| {
        Some(
            &call
                .mentions
                .iter()
                .find(|target| reached(call, target).is_some())?
                .word,
        )
    })?;
    Some(Objection {
        why: format!("{} names a protected path, to something that is not known to only read it", code(word)),
        instead: "read it with a file tool or a reading command such as `jq`, or redirect it to standard input. Only a person changes it".to_owned(),
    })
}
