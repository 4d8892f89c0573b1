//! Sorting files into the kinds that the phases tell apart: tests, docs, source and so on.

use crate::command::guard::model::Project;
use crate::command::guard::model::call::Target;

/// Folders at the root that tools fill, and that hold no source.
const GENERATED: [&str; 9] = [
    "target",
    "node_modules",
    ".venv",
    "__pycache__",
    ".pytest_cache",
    ".ruff_cache",
    ".mypy_cache",
    "dist",
    ".next",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Requirements,
    Test,
    /// A Rust source file, in an edit that touches only its tests.
    InlineTest,
    Manifest,
    Docs,
    Source,
    BuildOutput,
    /// A file that is not in the project.
    Outside,
    /// A plan or a memory in the client's own folder.
    Note,
}

impl FileKind {
    pub fn of(project: &Project, target: &Target) -> Self {
        let Some(relative) = project.relative(&target.path) else {
            return if target.is_note {
                Self::Note
            } else {
                Self::Outside
            };
        };
        let (_, relative) = project.clients.split_worktree(relative);
        let settings = &project.settings;
        let named = [
            (&settings.requirements, Self::Requirements),
            (&settings.tests, Self::Test),
            (&settings.manifests, Self::Manifest),
            (&settings.docs, Self::Docs),
        ];
        if GENERATED.iter().any(|name| relative.starts_with(name)) {
            return Self::BuildOutput;
        }
        named
            .into_iter()
            .find(|(globs, _)| globs.matches(relative))
            .map_or(Self::Source, |(_, kind)| kind)
    }
}
