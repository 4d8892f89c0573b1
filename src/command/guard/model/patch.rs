//! Reading the patches that Codex, Copilot CLI and Cursor apply, for the files that they change.
//!
//! ```text
//! *** Begin Patch
//! *** Update File: src/a.rs
//! *** Move to: src/b.rs
//! @@ fn main
//! -old line
//! +new line
//! *** Add File: src/c.rs
//! +its text
//! *** Delete File: src/d.rs
//! *** End Patch
//! ```
//!
//! The clients forgive stray spaces around a heading, so any line that could be one counts as one.

use super::event::{Edit, FileWrite};
use crate::command::guard::wording::code;

/// A patch of more files is refused.
const MOST_FILES: usize = 1_000;
/// Of one file's hunks, those past this many are read as one.
const MOST_HUNKS: usize = 1_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the patch names no file")]
    NoFile,
    #[error("the patch names more than {MOST_FILES} files")]
    TooMany,
    #[error("the patch has a heading that is not known: {}", code(.0))]
    Heading(String),
}

/// The files that `patch` adds, changes or removes. A move removes one and writes another.
pub fn files(patch: &str) -> Result<Vec<FileWrite>, Error> {
    let mut files: Vec<FileWrite> = Vec::new();
    for line in patch.lines() {
        let heading = line.trim().strip_prefix("*** ");
        let (kind, path) =
            heading.map_or(("", ""), |text| text.split_once(':').unwrap_or((text, "")));
        let written = |old| FileWrite {
            path: path.trim().into(),
            edits: vec![hunk(old)],
        };
        match kind {
            "Add File" => files.push(written(None)),
            "Update File" => files.push(written(Some(""))),
            "Delete File" => files.push(FileWrite::removal(path.trim().into())),
            "Move to" => {
                files.last_mut().ok_or(Error::NoFile)?.edits.clear();
                files.push(written(Some("")));
            }
            "Begin Patch" | "End Patch" | "End of File" | "Environment ID" => {}
            _ if line.starts_with("*** ") => return Err(Error::Heading(line.to_owned())),
            _ => files
                .last_mut()
                .into_iter()
                .for_each(|file| add_line(&mut file.edits, line)),
        }
        if files.len() > MOST_FILES {
            return Err(Error::TooMany);
        }
    }
    if files.is_empty() || files.iter().any(|file| file.path.as_os_str().is_empty()) {
        return Err(Error::NoFile);
    }
    Ok(files)
}

fn hunk(old: Option<&str>) -> Edit {
    Edit {
        old: old.map(String::from),
        new: String::new(),
        everywhere: false,
    }
}

fn add_line(edits: &mut Vec<Edit>, line: &str) {
    let has_room = edits.len() < MOST_HUNKS;
    let Some(edit) = edits.last_mut() else { return };
    if line.starts_with("@@") {
        if has_room && *edit != hunk(Some("")) {
            edits.push(hunk(Some("")));
        }
        return;
    }
    let text = line.strip_prefix(['+', '-', ' ']).unwrap_or(line);
    if let Some(old) = edit.old.as_mut().filter(|_| !line.starts_with('+')) {
        old.extend([text, "\n"]);
    }
    if !line.starts_with('-') {
        edit.new.extend([text, "\n"]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_comes_with_its_old_and_new_text() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ fn f\n same\n-old\n+new\n@@\n+more\n*** Add File: c d\n+*** Delete File: text\n*** Delete File: e\n*** End Patch\n";
        let edit = |old, new: &str| Edit {
            new: new.to_owned(),
            ..hunk(old)
        };
        let expected = [
            ("a", vec![]),
            (
                "b",
                vec![
                    edit(Some("same\nold\n"), "same\nnew\n"),
                    edit(Some(""), "more\n"),
                ],
            ),
            ("c d", vec![edit(None, "*** Delete File: text\n")]),
            ("e", vec![]),
        ]
        .map(|(path, edits)| FileWrite {
            path: path.into(),
            edits,
        });
        assert_eq!(files(patch).unwrap(), expected);
        assert_eq!(files(&patch.replace('\n', "\r\n")).unwrap(), expected);
    }

    #[test]
    fn a_file_is_found_whatever_stands_around_its_heading() {
        let mut random = fastrand::Rng::with_seed(11);
        let others = [
            "*** Add File: a",
            "*** Update File: b",
            "@@",
            "+x",
            "-y",
            " *** z",
            "",
            "*** End Patch",
        ];
        for _ in 0..1000 {
            let mut lines = vec!["*** Update File: first".to_owned()];
            lines.extend((0..random.usize(..8)).map(|_| random.choice(others).unwrap().to_owned()));
            let kind = random
                .choice(["Add File", "Update File", "Delete File", "Move to"])
                .unwrap();
            let space = random.choice(["", " ", "\t", "\u{a0}"]).unwrap();
            lines.insert(
                random.usize(1..=lines.len()),
                format!("{space}*** {kind}: wanted{space}"),
            );
            let found = files(&lines.join("\n")).unwrap();
            assert!(
                found.iter().any(|file| file.path.as_os_str() == "wanted"),
                "{lines:?}"
            );
        }
    }

    #[test]
    fn a_patch_that_cannot_be_followed_is_an_error() {
        for (patch, expected) in [
            ("--- a/x\n+++ b/x\n", Error::NoFile),
            ("*** Add File: \n", Error::NoFile),
            (
                "*** Add File: a\n*** Copy to: b",
                Error::Heading("*** Copy to: b".into()),
            ),
            (
                &"*** Delete File: a\n".repeat(MOST_FILES + 1),
                Error::TooMany,
            ),
        ] {
            assert_eq!(files(patch), Err(expected));
        }
    }
}
