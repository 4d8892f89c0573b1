//! Looks at the file behind a write, to tell the workflow what kind of edit that is.

use std::path::Path;

use crate::command::base::git;
use crate::command::base::store::text;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::Action;
use crate::command::guard::model::invocation::texts;
use crate::command::guard::workflow::code::{self, Language};
use crate::command::guard::workflow::{Evidence, FileKind, Task, source_edit};

/// What the edit of `file`, which is of `kind`, amounts to, if that is less than its kind says.
pub fn refine(call: &Call<'_>, task: &Task, file: &Path, kind: FileKind) -> Option<FileKind> {
    use FileKind::{Comments, Data, InlineTest, Manifest, Resolution, Source, Test};

    if !matches!(kind, Source | Test | Manifest | Data) || file.exists() && !file.is_file() {
        return None;
    }
    // A file that is there but cannot be read shows nothing.
    let before = text::read_if_present(file, text::SETTINGS_LIMIT).ok()?;
    let (before, edits, language) = (before.as_deref(), call.edits(file), Language::of(file));
    let has_markers = |text: &str| {
        let has = |marker| text.lines().any(|line| line.starts_with(marker));
        has("<<<<<<< ") && has(">>>>>>> ")
    };
    // Git is asked only where the answer could spare a refusal.
    let is_unmerged = || {
        let question = [
            "--literal-pathspecs",
            "ls-files",
            "-u",
            "--",
            &file.to_string_lossy(),
        ];
        kind == Source
            && !task.has(Evidence::Test)
            && git::line(&call.tree, &question).is_ok_and(|stages| !stages.is_empty())
    };
    if before.is_some_and(has_markers) {
        Some(Resolution)
    } else if (before.zip(language))
        .is_some_and(|(text, own)| source_edit::only_comments(text, edits, own))
    {
        let is_prose =
            language != Some(Language::Rust) || source_edit::keeps_examples(before?, edits);
        Some(if is_prose { Comments } else { Data })
    } else if kind == Source
        && language == Some(Language::Rust)
        && source_edit::only_writes_tests(before, edits)
    {
        Some(InlineTest)
    } else {
        (task.is_resolving(&call.project.shown(file)) || is_unmerged()).then_some(Resolution)
    }
}

/// Whether `call`, which has ended, wrote more to `file` than spaces and comments.
pub fn adds_content(call: &Call<'_>, file: &Path) -> bool {
    if let Action::Write(_) = call.request.action {
        return (call.edits(file).iter()).any(|edit| code::has_code(file, &edit.new));
    }
    let mut programs = call.line.commands.iter().map(|own| texts(&own.words)[0]);
    !programs.all(|program| matches!(program, "touch" | "mkdir"))
        && file.is_file()
        && text::read(file, text::SETTINGS_LIMIT).map_or(true, |text| code::has_code(file, &text))
}
