//! The kinds of work that a call can be, and the phases that allow each.

use super::file_kind::FileKind;
use super::phase::Phase;
use super::task::Task;
use crate::command::guard::model::settings::ListedCommand;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity<'a> {
    Stage,
    /// Committing or publishing what is there.
    Commit,
    /// A `verify` command, run so that the line's success shows that it passed.
    Verify(&'a ListedCommand),
    /// A `verify` command, run in a way that proves nothing.
    UncountedVerify(&'a ListedCommand, Shortfall),
    /// Any other run of tests, a linter or a type checker that rewrites no file.
    Test,
    /// Building, or installing the dependencies that the project declares.
    Build,
    Format,
    /// Bringing other commits into the working tree, as `git switch` and `git pull` do.
    Switch,
    /// Putting uncommitted changes aside.
    Stash,
    /// Bringing such changes back.
    Unstash,
    /// A command that the settings list under `maintenance` or as `ownership_fix`.
    Maintain,
    Write(FileKind),
    /// A command that may do anything.
    Run,
    /// Shell that is not read-only and changes no file by itself, such as `&`.
    Syntax,
    /// A client's tool that may do anything.
    Tool,
}

/// Why a run of a `verify` command does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// It has arguments that could make it check less.
    Arguments,
    /// The line can succeed even if the command fails.
    HiddenStatus,
    /// It ran in another folder, in the background, or with a changed environment.
    Setting,
}

impl Activity<'_> {
    pub fn is_allowed_in(self, phase: Phase) -> bool {
        use FileKind::{
            BuildOutput, Comments, Data, Docs, InlineTest, Manifest, Note, Outside, Requirements,
            Resolution, Test,
        };

        match self {
            _ if phase == Phase::Implementation => true,
            Self::Stage | Self::Commit | Self::Write(Note) => true,
            Self::Verify(_) | Self::UncountedVerify(..) | Self::Test => true,
            _ if phase == Phase::Maintenance => self == Self::Maintain,
            Self::Build | Self::Switch | Self::Stash | Self::Unstash => true,
            Self::Write(Docs | Comments | Data | Resolution | BuildOutput) => true,
            Self::Write(Requirements) => !matches!(phase, Phase::Intake | Phase::Done),
            Self::Write(Test | InlineTest | Manifest) => phase == Phase::TestSpec,
            Self::Write(Outside) => phase == Phase::Verification,
            Self::Format => phase != Phase::Done,
            Self::Write(FileKind::Source)
            | Self::Maintain
            | Self::Run
            | Self::Syntax
            | Self::Tool => false,
        }
    }

    /// Whether the source needs verifying afterwards. What the guard cannot see into may have
    /// changed it.
    pub fn may_edit_source(self, task: &Task) -> bool {
        let is_under_way =
            task.unverified || matches!(task.phase, Phase::Implementation | Phase::Verification);
        match self {
            Self::Write(FileKind::Source | FileKind::Data | FileKind::Resolution) => true,
            Self::Run | Self::Tool => true,
            // In `test-spec`, a manifest changes for the tests' sake.
            Self::Write(FileKind::Manifest) => task.phase != Phase::TestSpec,
            Self::Format => task.phase == Phase::Done,
            Self::Switch | Self::Stash => is_under_way,
            Self::Unstash => is_under_way || task.has_stashed_edits,
            _ => false,
        }
    }

    /// Whether it runs the project's tests or other checks.
    pub fn is_check(self) -> bool {
        matches!(
            self,
            Self::Verify(_) | Self::UncountedVerify(..) | Self::Test
        )
    }
}
