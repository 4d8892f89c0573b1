//! One baseline's files in a project: the baseline itself, its reviews and the retirements.

mod base;
mod name;
mod write;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use base::LostReview;
pub use name::BaselineName;

use crate::gate::baseline::Baseline;
use crate::gate::document;
use crate::gate::heads::Heads;
use crate::gate::retirement::Entries;
use crate::gate::review::Review;
use crate::store::seal::{self, Sealed};
use crate::store::{atomic, text};
use crate::{git, layout};

/// Paths are from the root, with `/`, as git and the reports write them.
#[derive(Debug)]
pub struct Ledger {
    root: PathBuf,
    pub baseline: String,
    reviews: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error("cannot seal the review: {0}")]
    Seal(#[from] seal::Error),
    #[error("cannot use {path}: {cause}.\n{}", baseline_cure(path, cause))]
    Baseline {
        path: String,
        cause: document::Error,
    },
    #[error("cannot use the review {path}: {cause}.\n{}", review_cure(path, cause))]
    Review {
        path: String,
        cause: document::Error,
    },
    #[error(
        "cannot use {}: {}\nCorrect it, then run the command again. An entry has `scenario`, `date` (as YYYY-MM-DD), `reviewer` and `reason`.",
        retirements_path(), .0.to_string().trim_end()
    )]
    Retirements(Box<toml::de::Error>),
}

const UPGRADE: &str = "Install a later release: `cargo install check-perf`.";

fn baseline_cure(path: &str, cause: &document::Error) -> String {
    match cause {
        document::Error::LaterVersion(_) => UPGRADE.into(),
        document::Error::Conflict { .. } => {
            "The reviews hold both sides of the conflict, so nothing is lost. \
            Write the file afresh with `check-perf --update --reason \"...\"`."
                .into()
        }
        _ => format!(
            "Restore it with `git checkout HEAD -- {path}`, or delete it and let \
             `check-perf --update --reason \"...\"` write it afresh from the reviews."
        ),
    }
}

fn review_cure(path: &str, cause: &document::Error) -> String {
    match cause {
        document::Error::LaterVersion(_) => UPGRADE.into(),
        _ => format!(
            "A review never changes once it is written. Find its original with `git log -- {path}`, and restore it with `git checkout COMMIT -- {path}`."
        ),
    }
}

pub fn retirements_path() -> String {
    format!("{}/retired.toml", layout::BASELINES)
}

impl Ledger {
    /// The default baseline, or a named one.
    pub fn new(root: &Path, name: Option<&BaselineName>) -> Self {
        let folder = layout::BASELINES;
        let (baseline, reviews) = match name {
            None => (layout::BASELINE.to_owned(), format!("{folder}/reviews")),
            Some(name) => (
                format!("{folder}/{name}.json"),
                format!("{folder}/reviews/{name}"),
            ),
        };
        Self {
            root: root.to_path_buf(),
            baseline,
            reviews,
        }
    }

    /// `None` where it is empty or absent.
    pub fn read_baseline(&self) -> Result<Option<Baseline>, Error> {
        match text::read_if_present(&self.root.join(&self.baseline), text::DATA_LIMIT)? {
            None => Ok(None),
            Some(text) => Baseline::parse(&text).map_err(|cause| Error::Baseline {
                path: self.baseline.clone(),
                cause,
            }),
        }
    }

    /// The heads of the reviews here, with `restored` in place of the files of those names.
    pub fn read_heads(&self, restored: &[LostReview]) -> Result<Heads, Error> {
        let mut heads = Heads::default();
        // Newest first, so that a superseded review's counters are dropped as soon as they are read.
        for path in self.review_paths()?.iter().rev() {
            if restored
                .binary_search_by_key(&path, |lost| &lost.path)
                .is_err()
            {
                heads.add(self.read_review(path)?);
            }
        }
        restored
            .iter()
            .for_each(|lost| heads.add(lost.review.clone()));
        Ok(heads)
    }

    pub fn read_reviews(&self) -> Result<Vec<Sealed<Review>>, Error> {
        self.review_paths()?
            .iter()
            .map(|path| self.read_review(path))
            .collect()
    }

    pub fn read_retirements(&self) -> Result<Entries, Error> {
        match text::read_if_present(&self.root.join(retirements_path()), text::SETTINGS_LIMIT)? {
            None => Ok(Entries::default()),
            Some(text) => {
                toml::from_str(&text).map_err(|cause| Error::Retirements(Box::new(cause)))
            }
        }
    }

    fn read_review(&self, path: &str) -> Result<Sealed<Review>, Error> {
        let text = text::read(&self.root.join(path), text::DATA_LIMIT)?;
        Review::parse(&text).map_err(|cause| Error::Review {
            path: path.to_owned(),
            cause,
        })
    }

    /// Sorted.
    fn review_paths(&self) -> Result<Vec<String>, Error> {
        let listed = fs::read_dir(self.root.join(&self.reviews)).and_then(|entries| {
            let path =
                |entry: fs::DirEntry| format!("{}/{}", self.reviews, entry.file_name().display());
            entries
                .map(|entry| entry.map(path))
                .collect::<io::Result<Vec<String>>>()
        });
        let mut paths = match listed {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|cause| text::Error::Io {
                name: self.reviews.clone(),
                cause,
            })?,
        };
        paths.retain(|path| is_review(path));
        paths.sort_unstable();
        Ok(paths)
    }
}

/// Editors and file managers leave other files in the folder, hidden ones above all.
fn is_review(path: &str) -> bool {
    path.ends_with(".json") && !path.contains("/.")
}
