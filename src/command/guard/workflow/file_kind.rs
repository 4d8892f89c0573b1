//! Sorting files into the kinds that the phases tell apart: tests, docs, source and so on.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::command::guard::model::Project;
use crate::command::guard::model::call::Target;
use crate::command::guard::wording::is_in;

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

/// The extensions of prose, images and fonts.
const PROSE: &str =
    "txt adoc markdown mdx org pdf png jpg jpeg gif svg webp ico woff woff2 ttf cff";
/// How the names of prose start that often has no extension, as in `LICENSE-MIT` and `LICENSE-2.0`.
const NOTICES: &str = "LICENSE LICENCE UNLICENSE COPY NOTICE PATENTS AUTHORS CONTRIBUT MAINTAINERS CODEOWNERS CHANGE NEWS README TODO";
/// The extensions of settings and data, which are not code, though a build or a test may read them.
const DATA: &str =
    "json jsonc jsonl json5 yml yaml toml ini cfg conf env csv tsv xml lock snap mk cmake";
const DATA_NAMES: &str =
    "Makefile Dockerfile Containerfile Justfile justfile CMakeLists.txt rust-toolchain";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    Requirements,
    Test,
    /// A Rust source file, in an edit that touches only its tests.
    InlineTest,
    /// Any file of code, in an edit that touches only its comments.
    Comments,
    /// Any file, in an edit that resolves a conflict of git's.
    Resolution,
    Manifest,
    Docs,
    Data,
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
            .map_or_else(
                || Self::by_name(relative, target.is_folder),
                |(_, kind)| kind,
            )
    }

    /// The kind of a file that no setting names. What is not known to be anything else is source.
    fn by_name(relative: &Path, is_folder: bool) -> Self {
        let name = relative.file_name().unwrap_or_default().to_string_lossy();
        let extension = relative
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_notice = NOTICES.split(' ').any(|start| name.starts_with(start))
            && extension.bytes().all(|c| c.is_ascii_digit());
        let is_data = is_in(DATA, &extension) || name.starts_with('.') && extension.is_empty();
        // Hidden settings are for git, editors and CI, but Cargo's and `.env` steer a build.
        let top = relative.iter().next().unwrap_or_default().to_string_lossy();
        let is_hidden = top.starts_with('.') && !is_in(".cargo .config .env", &top);
        if is_folder {
            Self::Source
        } else if is_in(DATA_NAMES, &name) || is_data && !is_hidden {
            Self::Data
        } else if is_data || is_notice || is_in(PROSE, &extension) {
            Self::Docs
        } else {
            Self::Source
        }
    }
}
